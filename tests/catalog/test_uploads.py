import pytest

from prodsim_core.catalog.uploads import Uploads


@pytest.mark.parametrize(
    "name", ["../../up.csv", "/up.csv", "C:\\up.csv", "..", ".hidden", "a\0b.csv", "靴" * 300 + ".csv"]
)
def test_a_name_never_decides_where_an_upload_goes(tmp_path, name):
    uploads = Uploads(tmp_path / "uploads")
    token = uploads.add(name, b"title")
    (stored,) = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert stored == uploads.path_of(token)
    assert stored.parent == tmp_path / "uploads" / token


def test_only_a_token_finds_a_file(tmp_path):
    (tmp_path / "private.csv").write_text("title")
    uploads = Uploads(tmp_path / "uploads")
    uploads.add("a.csv", b"title")
    assert [uploads.path_of(token) for token in ("..", str(tmp_path), "", "*", "0" * 20)] == [None] * 5


def test_old_uploads_make_room(tmp_path):
    uploads = Uploads(tmp_path)
    for number in range(8):
        uploads.add("a.csv", b"%d" % number)
    assert len(list(tmp_path.iterdir())) == 5
