import json

FILE = "nama;Preis;was\nMug;1,50;a\n;2;b\n"


def test_it_shows_how_the_file_is_read(prodsim, saved):
    result = prodsim("inspect", saved(FILE), "--column", "brand=was", "--format", "json")
    rows = {row["role"]: (row["column"], row["example"]) for row in json.loads(result.out)}
    assert (rows["title"], rows["price"], rows["brand"]) == (("nama", "Mug"), ("Preis", "1.5"), ("was", "a"))
    assert "Read 2 rows: 1 products, 1 left out." in result.err


def test_it_writes_the_clean_table_and_the_left_out_rows(prodsim, saved, tmp_path):
    clean, left_out = tmp_path / "clean.csv", tmp_path / "left.csv"
    assert prodsim("inspect", saved(FILE), "--out", clean, "--left-out", left_out).code == 0
    assert clean.read_text().startswith("id,title,description,brand,category,price,")
    assert left_out.read_text().splitlines() == ["line,reason,nama,Preis,was", "3,has no title,,2,b"]


def test_it_never_overwrites_the_file_that_it_reads(prodsim, saved):
    path = saved(FILE)
    assert prodsim("inspect", path, "--out", path).code != 0
    assert path.read_text() == FILE
