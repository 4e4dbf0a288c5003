import pytest

from prodsim_core import Workspace


@pytest.fixture
def csv_file(tmp_path):
    def save(text, name="later.csv"):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8")
        return path

    return save


@pytest.fixture
def shop(tmp_path, csv_file):
    """`shop(text, title="a + b")` builds that file, and gives the workspace."""

    def build(text, file="shop.csv", **columns):
        opened = Workspace(tmp_path / "shop")
        opened.build(csv_file(text, file), methods="tfidf", columns=columns)
        return opened

    return build
