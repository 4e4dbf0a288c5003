"""Catalogs keep apart, a user's files are left alone, and damage is noticed."""

import os

import pandas as pd
import pytest

from prodsim_core import ProdsimError, Workspace
from prodsim_core.builds import integrity
from prodsim_core.search.lookup import find_rows
from prodsim_core.search.typed_query import shopper_search

KITCHEN = "id,title\n1,Blue mug\n2,Steel pan\n3,Oak spoon\n"
GARDEN = "id,title\n1,Green hose\n2,Leaf rake\n3,Clay pot\n"


def make_things(workspace):
    workspace.labels.start_campaign("Spring")
    workspace.views.save("explore", {"q": ["mug"]})


def things(workspace):
    return workspace.labels.campaign_names(), len(workspace.views.all())


def test_a_catalog_is_known_by_its_products_and_not_its_file(shop):
    workspace = shop(KITCHEN)
    make_things(workspace)
    first = workspace.current.name
    shop(GARDEN)
    assert (workspace.current.manifest.catalog.name, things(workspace)) == ("shop (2)", ([], 0))
    workspace.delete(first)
    shop(KITCHEN.replace("Blue mug", "Blue mug 300 ml") + "4,Tin cup\n", "export-2.csv")
    assert (workspace.current.manifest.catalog.name, things(workspace)) == ("shop", (["Spring"], 1))


def test_naming_and_separating(shop, csv_file, prodsim):
    workspace = shop(KITCHEN)
    make_things(workspace)
    prodsim("builds", "-w", workspace.folder, "--rename", "Kitchen")
    assert workspace.current.manifest.catalog.name == "Kitchen"
    workspace.build(csv_file(KITCHEN), methods="tfidf", name="Trial", separate=True)
    assert things(workspace) == ([], 0)
    with pytest.raises(ProdsimError, match="already"):
        workspace.rename("kitchen")
    workspace.build(csv_file(GARDEN), methods="tfidf", name="Kitchen")
    assert things(workspace) == (["Spring"], 1)
    assert workspace.builds()["catalog"].tolist() == ["Kitchen", "Trial", "Kitchen"]


def test_building_after_damage_finds_the_labels_again(shop):
    shop(GARDEN)
    workspace = shop(KITCHEN)
    make_things(workspace)
    (workspace.current.folder / "manifest.json").write_text("{")
    assert things(shop(KITCHEN, "other.csv")) == (["Spring"], 1)


def test_a_folder_of_the_users_own_keeps_its_files(tmp_path, shop):
    own = [
        tmp_path / "shop" / name
        for name in ("drafts/essay/a.txt", "drafts/b.txt", "builds/site/manifest.json")
    ]
    for path in own:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")
    first = shop(KITCHEN).current.name
    workspace = shop(KITCHEN)
    workspace.delete(first)
    with pytest.raises(ProdsimError, match="no build"):
        workspace.delete("site")
    assert all(path.exists() for path in own)


def test_a_strangers_pointer_is_not_overwritten(tmp_path, csv_file):
    (tmp_path / "current.json").write_text('{"amps": 3}')
    with pytest.raises(ProdsimError, match="not prodsim's"):
        Workspace(tmp_path).build(csv_file(KITCHEN), methods="tfidf")


@pytest.mark.parametrize(
    "command",
    [
        "neighbours -w shop --out shop.csv",
        "similar mug -w shop --out link.csv",
        "map -w shop --out shop/current.json",
        "match t.csv -w shop --out t.csv",
        "evaluate -w shop --triplets t.csv --out t.csv",
        "evaluate -w shop --triplets t.csv --scores shop.csv",
        "labels export -w shop --out shop.csv",
        "inspect shop.csv --left-out shop.csv",
        "inspect shop.csv --left-out t.csv --out t.csv",
    ],
)
def test_no_result_overwrites_an_input(shop, csv_file, prodsim, tmp_path, monkeypatch, command):
    shop(KITCHEN)
    csv_file("anchor,positive,negative\nmug,pan,spoon\n", "t.csv")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link.csv").symlink_to("shop.csv")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.csv")}
    ran = prodsim(*command.split())
    assert ran.code == 1 and "Choose another" in ran.err
    assert {path: path.read_bytes() for path in before} == before


def test_damage_that_keeps_size_and_time_is_found_in_every_file(workspace):
    whole = workspace.current.name
    workspace.update(pd.DataFrame({"id": ["new"], "title": ["Walnut turntable"]}))
    build = workspace.current

    def use_all_of_it():
        opened = Workspace(workspace.folder).current
        for name in [name for name in build.methods if name in path.parts]:
            opened.searcher(name)
        find_rows(opened, "mug"), opened.facets, opened.held_out, shopper_search(opened)
        opened.rows_file("left_out"), opened.rows_file("changed"), opened.reading_of(), opened.reader
        if path.parent.name not in ("model", "vectors", "index") and "catalog" not in path.parts:
            opened.verify()

    for path in [path for path in build.folder.rglob("*") if path.is_file()]:
        content, times = path.read_bytes(), path.stat()
        middle = len(content) // 2
        path.write_bytes(content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :])
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        with pytest.raises(ProdsimError, match=f"damaged.*{whole} is whole"):
            use_all_of_it()
        path.write_bytes(content)
    assert workspace.builds()["whole"].all()


def test_a_damaged_build_is_listed_and_not_built_upon(shop, csv_file):
    shop(KITCHEN)
    workspace = shop(KITCHEN)
    path = workspace.current.folder / "catalog" / "left_out.parquet"
    path.write_bytes(path.read_bytes()[::-1])
    assert workspace.builds()["whole"].tolist() == [False, True]
    with pytest.raises(ProdsimError, match="damaged"):
        workspace.update(csv_file(KITCHEN))


def test_a_verified_file_is_not_read_again(shop, monkeypatch):
    folder = shop(KITCHEN).folder
    monkeypatch.setattr(integrity, "checksum", lambda path: pytest.fail(f"{path} was read"))
    assert Workspace(folder).similar("mug").table["id"][0] == "1"
