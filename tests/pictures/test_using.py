"""The method `picture`, and pictures as evidence elsewhere."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import ImageDraw

from prodsim_core import ProdsimError, Workspace
from prodsim_core.methods.tuned.method import tune
from prodsim_core.pictures.alignment import is_same_photo
from tests.drawing import drawn, saved, write_model, write_shop

UNLIKE = ("Kettle", "Garden hose", "Novel", "Tyre", "Violin bow")


def edited(picture):
    copy = picture.crop((8, 14, 228, 230)).resize((170, 167))
    ImageDraw.Draw(copy).text((100, 145), "shop.test", "purple")
    return copy


@pytest.fixture(scope="module")
def pictured(picture_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictured")
    more = [
        ("copy", "Kissen mit Punkten", edited(drawn("red", 0))),
        ("small", "Throw pillow size S", drawn("purple")),
        ("large", "Throw pillow size XL", drawn("purple")),
        ("vanilla", "Soy dessert vanilla", drawn("yellow")),
        ("caramel", "Soy dessert caramel", drawn("yellow")),
        ("one", "Check shirt", drawn("pink", 1)),
        ("other", "Check shirt", drawn("pink", 2)),
        ("missing", "Red cushion", None),
        *((title, title, drawn("grey")) for title in UNLIKE),
    ]
    file = write_shop(folder / "shop", more)
    Workspace(folder / "workspace").build(file, methods="hybrid,tfidf", picture_model=picture_model)
    return folder


@pytest.fixture
def workspace(pictured, tmp_path):
    return Workspace(shutil.copytree(pictured / "workspace", tmp_path / "workspace"))


def test_one_photo_is_told_from_a_look_alike():
    assert is_same_photo(drawn(), edited(drawn())) and is_same_photo(drawn().resize((90, 90)), drawn())
    assert not is_same_photo(drawn(), drawn(seed=1))
    assert not is_same_photo(drawn(), drawn().convert("L").convert("RGB"))


def test_neighbours_look_alike_and_a_missing_picture_or_a_placeholder_gives_none(workspace):
    lists = workspace.neighbours("picture", k=3)
    assert lists[lists["query_id"] == "blue-2"]["id"].str.startswith("blue").tolist() == [True] * 3
    assert not {*lists["query_id"], *lists["id"]} & {"missing", *UNLIKE}
    assert "no usable picture" in workspace.similar(id="missing", methods="picture").reasons["picture"]
    notes = " ".join(workspace.current.manifest.notes)
    assert "is not beside the catalog file: 1" in notes and "many others have too: 5" in notes


def test_browsing_by_id_loads_no_torch(workspace):
    script = (
        "import sys; from prodsim_core import Workspace; "
        "Workspace(sys.argv[1]).similar(id='red-1', methods='picture,hybrid', explain=True); "
        "Workspace(sys.argv[1]).similar('cushion'); print('torch' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, workspace.folder], text=True).strip()
        == "False"
    )


def test_a_photo_finds_its_product_and_is_not_stored(workspace, prodsim, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    (photos / "a.png").write_bytes(saved(drawn("green", 3), "PNG"))
    (photos / "b.jpg").write_bytes(saved(drawn("blue", 99)))
    (photos / "c.jpg").write_bytes(b"broken")
    before = sorted((workspace.folder / "thumbnails").rglob("*"))
    assert "green-3" in prodsim("similar", "--photo", photos / "a.png", "-k", 1, "-w", workspace.folder).out
    assert "needs a title" in workspace.similar(photo=photos / "a.png", methods="hybrid").reasons["hybrid"]
    ran = prodsim(
        "match", photos, "-m", "picture", "-k", 1, "-w", workspace.folder, "--out", tmp_path / "m.csv"
    )
    table = pd.read_csv(tmp_path / "m.csv").set_index("query_id")
    assert table.loc["a.png", ["id", "decision"]].tolist() == ["green-3", "same"]
    assert table.loc["b.jpg", "decision"] == "review"
    assert pd.isna(table.loc["c.jpg", "id"]) and "is damaged" in ran.err
    assert sorted((workspace.folder / "thumbnails").rglob("*")) == before
    with pytest.raises(ProdsimError, match="The photo is damaged"):
        workspace.similar(photo=b"broken")


def test_an_encoding_is_the_stored_one_in_any_batch(workspace):
    build = workspace.current
    for name in ("picture", "hybrid"):
        for rows in ([], [5], [31, 2, 2]):
            encoded, stored = (
                build.method(name).encode(build.take(rows)),
                build.encoding(name).take(np.array(rows, int)),
            )
            assert encoded.known.tolist() == stored.known.tolist()
            assert encoded.vectors == pytest.approx(stored.vectors, abs=1e-5)


def test_words_find_pictures(workspace):
    red, blue = (workspace.similar(text, methods="picture").table for text in ("red", "blue"))
    assert len(red) == 10 and red["score"].tolist() != blue["score"].tolist()


def test_hybrid_shows_the_pictures_share(workspace):
    ranking = workspace.similar(id="one", explain=True).rankings["hybrid"]
    blocks = ranking.explanations[0].blocks
    assert blocks["Picture"] > 0.2
    assert sum(blocks.values()) == pytest.approx(ranking.hits["score"][0], abs=1e-4)
    assert (
        "Picture"
        not in workspace.similar(id="missing", explain=True).rankings["hybrid"].explanations[0].blocks
    )


def test_the_same_photo_links_listings_but_not_sizes_flavours_or_placeholders(workspace):
    ids, groups = workspace.current.column("id"), workspace.matcher.duplicates().groups
    assert sorted(ids[groups["row"]]) == ["copy", "red-0"]
    assert set(groups["reason"]) == {"same photo"}
    left, right = (
        workspace.current.rows_of(side)
        for side in (["small", "vanilla", "one"], ["large", "caramel", "other"])
    )
    pairs = workspace.matcher.pairs(left, right)
    assert "same" not in set(pairs["decision"])
    assert pairs["variant"][0] and "the pictures differ" in pairs["reason"][2]


def test_another_shops_listing_is_matched_by_its_photo(workspace, tmp_path):
    (tmp_path / "x.jpg").write_bytes(saved(edited(drawn("orange", 4))))
    (tmp_path / "theirs.csv").write_text("id,title,image\nx,Coussin décoratif,x.jpg\n", encoding="utf-8")
    best = workspace.match(tmp_path / "theirs.csv").best.iloc[0]
    assert best[["id", "decision", "reason"]].tolist() == ["orange-4", "same", "same photo"]


def test_an_update_fetches_and_looks_at_new_pictures_only(workspace, shop, monkeypatch):
    model, seen = workspace.current.pictures.model, []
    look = model.of_pictures
    monkeypatch.setattr(model, "of_pictures", lambda pictures: seen.extend(pictures) or look(pictures))
    shop.pages["/new"] = saved(drawn("blue", 50))
    before = workspace.similar(id="red-1", methods="picture").table
    workspace.update(
        pd.DataFrame(
            {"id": ["new", "red-1"], "title": "Cushion", "image": [f"{shop.url}/new", "images/red-1.jpg"]}
        )
    )
    assert len(seen) == 1
    assert workspace.similar(id="new", methods="picture").table["id"][0].startswith("blue")
    assert workspace.similar(id="red-1", methods="picture").table["score"][0] == before["score"][0]


def test_tuned_keeps_the_pictures(workspace):
    ids = [[f"red-{n}", f"red-{(n + step) % 6}", f"blue-{n}"] for n in range(6) for step in range(1, 6)]
    build = workspace.current
    sides = [build.take(build.rows_of(side)) for side in zip(*ids, strict=True)]
    tuned = tune(build.method("hybrid"), *sides, build.products, build.encoding("hybrid"))
    assert tuned.encode(sides[0]).parts["picture"].any()


def test_the_report_carries_its_thumbnails(workspace, prodsim, tmp_path):
    assert prodsim("report", "-w", workspace.folder, "--out", tmp_path / "r.html").code == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '<img src="data:image/jpeg' in page and '"source": "data:image/jpeg' in page
    assert "thumbnails/" not in page


def test_what_stops_the_method_is_named(picture_model, build, tmp_path):
    file, workspace = write_shop(tmp_path / "shop"), Workspace(tmp_path / "workspace")
    with pytest.raises(ProdsimError, match="Cannot load the picture model"):
        workspace.build(file, methods="picture", picture_model=str(tmp_path))
    with pytest.raises(ProdsimError, match="cannot search by photo"):
        Workspace(build.folder.parent.parent).similar(photo=saved(drawn()))
    workspace.build(file, methods="picture", picture_model=write_model(tmp_path / "model"))
    write_model(tmp_path / "model", seed=1)
    from prodsim_core.pictures.model import open_model

    open_model.cache_clear()  # As in a new process.
    with pytest.raises(ProdsimError, match="no longer the one"):
        workspace.similar(photo=saved(drawn("brown")))
    shutil.rmtree(file.parent / "images")
    with pytest.raises(ProdsimError, match=r"no product has a picture.*not beside the catalog file: 24"):
        Workspace(tmp_path / "other").build(file, methods="picture", picture_model=picture_model)
