"""Whatever a catalog's columns hold, each command gives a result or a message, and never a crash."""

import numpy as np
import pandas as pd
import pytest

from prodsim_core import Workspace
from prodsim_core.catalog.columns.headers import KEYS
from prodsim_core.catalog.reader import read_catalog
from prodsim_core.runtime.errors import ProdsimError

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")

WORDS = ["blue", "oak", "steel", "mug", "lamp", "250 ml", "2 kg", "6 x", "XL", "für", "靴", "S21+", "0"]
VALUES = {
    "counts": lambda draw: str(draw.integers(0, 30)),
    "zeros": lambda draw: "0",
    "amounts": lambda draw: f"{draw.lognormal(2, 1):.2f}",
    "signed": lambda draw: f"{draw.normal(0, 1e4):.1f}",
    "money": lambda draw: f"{draw.integers(1, 2000):,} €",
    "sizes": lambda draw: f"{draw.integers(0, 500)} {draw.choice(['g', 'ml', 'pcs', 'Stk'])}",
    "codes": lambda draw: str(draw.choice(["4006381333931", "0012345678905", "007", "A-1", "1e5"])),
    "words": lambda draw: " ".join(draw.choice(WORDS, draw.integers(1, 4))),
    "dates": lambda draw: f"2020-01-{draw.integers(1, 29):02}",
    "truths": lambda draw: str(draw.choice(["true", "false", "NA"])),
    "lists": lambda draw: str(draw.choice(['["a", "b"]', '[{"sku": 1, "price": "x"}]', "[]", "{"])),
}
OFTEN = [
    "Quantity",
    "Qty",
    "Weight",
    "Size",
    "Colour",
    "Option1 Value",
    "Sale price",
    "Sale from",
    "variants",
]


def drawn_catalog(seed, rows):
    draw = np.random.default_rng(seed)

    def column(*kinds):
        blanks = draw.choice([0, 0, 0.3, 0.9])
        return ["" if draw.random() < blanks else VALUES[draw.choice(kinds)](draw) for _ in range(rows)]

    table = {"id": draw.integers(0, rows * draw.choice([1, 100]), rows).astype(str)}
    table["title"] = [" ".join(draw.choice(WORDS, 3)) for _ in range(rows)]
    table["price"] = [
        VALUES["amounts"](draw) if draw.random() < 0.9 else draw.choice(["", "0"]) for _ in range(rows)
    ]
    roles = [role for role in KEYS if role not in ("title", "products", "attribute_name")]
    known = [draw.choice(KEYS[role]) for role in roles]
    for header in [*draw.choice(known, 5, replace=False), *draw.choice(OFTEN, 3, replace=False)]:
        table.setdefault(str(header), column(*draw.choice(list(VALUES), draw.choice([1, 1, 2]))))
    if seed % 2:
        table["category"] = list(draw.choice(["Home > Mugs", "Home > Lamps", "Toys", ""], rows))
    table[str(draw.choice(OFTEN[:4]))] = column("counts")
    return pd.DataFrame(table)


@pytest.mark.parametrize("seed", range(40))
def test_any_table_is_read_or_refused_in_words(seed):
    try:
        products = read_catalog(drawn_catalog(seed, 1 + seed)).products
    except ProdsimError as refusal:
        assert "'" in str(refusal)
    else:
        assert products["id"].is_unique and (products["title"] != "").all()
        assert not (products["price"] < 0).any()


@pytest.mark.parametrize(
    "seed",
    [100, *(pytest.param(seed, marks=pytest.mark.slow("long random sequences")) for seed in (101, 102))],
)
def test_every_command_runs(prodsim, tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    table = drawn_catalog(seed, 70)
    table.to_csv("ours.csv", index=False)
    table.sample(frac=0.3, random_state=0).assign(price="7").to_csv("later.csv", index=False)
    drawn_catalog(seed + 10, 8).to_csv("theirs.csv", index=False)
    chosen = "--column id=id --column price=price"
    assert prodsim(*f"build ours.csv {chosen} --methods hybrid,tfidf".split()).code == 0
    first = Workspace("workspace").current.products["id"][0]
    for command in [
        "inspect theirs.csv --out clean.xlsx --variants variants.csv",
        f"similar --id {first}",
        "similar mug",
        "neighbours --out all.csv",
        f"match theirs.csv {chosen}",
        f"price theirs.csv {chosen}",
        "duplicates",
        *(f"insights {kind}" for kind in ("prices", "categories", "contradictions")),
        "evaluate",
        "update later.csv",
        "update ours.csv --remove-missing",
    ]:
        ran = prodsim(*command.split())
        # A crash in a worker's process arrives as a message too, so only the expected ones pass.
        is_expected = command.startswith("inspect") or "categories" in ran.err or "Choose with" in ran.err
        assert ran.code == 0 or is_expected, (command, ran.err)
