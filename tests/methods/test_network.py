"""The price network: its sizes, targets, inputs and training."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings, strategies as st
from scipy.sparse import csr_array, random_array

from prodsim_core.catalog.schema import as_products
from prodsim_core.features.relistings import title_groups
from prodsim_core.methods.concat_layer import ConcatLayer
from prodsim_core.methods.contract import Training
from prodsim_core.methods.holdout import hold_out
from prodsim_core.methods.network.columns import InputColumns, choose_columns
from prodsim_core.methods.network.fit import new_trainer, prepare, trained_network
from prodsim_core.methods.network.inputs import Cells, TokenInput
from prodsim_core.methods.network.layout import NetworkLayout
from prodsim_core.methods.network.model import Bag, Dropout, PriceNetwork
from prodsim_core.methods.network.recurrent import Recurrent
from prodsim_core.methods.network.target import choose_target
from prodsim_core.methods.settings import Branch, Settings
from prodsim_core.runtime.errors import CannotTrain, ProdsimError
from prodsim_core.runtime.progress import silent


@pytest.fixture(scope="module")
def products(catalog):
    return catalog.products


def training_on(products, **changes):
    return Training(products, hold_out(title_groups(products["title"]), 0), Settings(**changes))


def columns_of(products, target=None, **network):
    chosen = choose_target(products, np.zeros(len(products), dtype=bool), target)
    return choose_columns(products, chosen, Settings(network=network).network_settings())


def test_the_article_preset_is_787_wide_at_mercaris_cardinalities():
    products = as_products(
        {
            "title": "red dress",
            "description": "worn once" * (row % 2),
            "brand": f"b{row}",
            "category": f"a{row % 11} > b{row % 114} > c{row % 865}",
            "price": 3.0 + row * 7 % 50,
            "item_condition_id": 1.0 + row // 7 % 5,
            "shipping": float(row // 3 % 2),
        }
        for row in range(4_521)
    )
    article, cells = Settings(preset="article").network_settings(), Cells(products)
    layout = NetworkLayout.fit(cells, columns_of(products), article)
    network = PriceNetwork(layout, article)
    assert network.concatenated(layout.read(cells).take(slice(4))).shape == (4, 787)
    assert sorted(one.branch.width for one in layout.tokens) == [4, 6, 23, 50, 50, 71, 178, 200, 200]
    assert NetworkLayout.fit(cells, columns_of(products), Settings().network_settings()).width <= 256


@settings(max_examples=15)
@given(
    lengths=st.lists(st.integers(0, 9), min_size=1, max_size=5),
    encoder=st.sampled_from(["gru", "lstm"]),
    layers=st.integers(1, 2),
    both=st.booleans(),
)
def test_a_recurrent_branch_equals_pytorchs_on_each_row_alone(lengths, encoder, layers, both):
    branch = Branch(encoder=encoder, embedding=4, hidden=3, layers=layers, bidirectional=both)
    ours = Recurrent(TokenInput(column="title", unit="words", branch=branch, entries=list("abcde")))
    theirs = getattr(torch.nn, encoder.upper())(4, 3, layers, bidirectional=both)
    weights = [weight for cell in ours.cells for weight in cell.parameters()]
    theirs.load_state_dict(dict(zip(theirs.state_dict(), weights, strict=True)))
    tokens, offsets = np.random.default_rng(0).integers(0, 6, sum(lengths)), np.cumsum([0, *lengths])
    states = ours(csr_array((np.ones(len(tokens)), tokens, offsets), shape=(len(lengths), 6)))
    for state, row in zip(states, np.split(tokens, offsets[1:-1]), strict=True):
        expected = torch.zeros(branch.width)
        if len(row):
            last = theirs(ours.table(torch.as_tensor(row)))[1]
            expected = (last[0] if encoder == "lstm" else last)[-1 - both :].flatten()
        torch.testing.assert_close(state, expected)


def test_it_learns_prices_and_nothing_from_shuffled_ones(products):
    report = trained_network(training_on(products)).report
    assert report.learnt_from == ["price"]
    assert report.figures["RMSLE"] < 0.8 * report.figures["RMSLE of always guessing the average"]
    shuffled = products.assign(price=np.random.default_rng(0).permutation(products["price"]))
    figures = trained_network(training_on(shuffled)).report.figures
    assert figures["RMSLE"] > 0.95 * figures["RMSLE of always guessing the average"]


def test_training_stops_early_and_keeps_the_best_epoch(products):
    shuffled = products.assign(price=np.random.default_rng(0).permutation(products["price"]))
    training = training_on(shuffled, network={"epochs": 50})
    chosen = training.settings.network_settings()
    data = prepare(training, chosen)
    trainer = new_trainer(data, chosen, 0)
    curve = trainer.train(data.validation, silent)["Validation loss"]
    assert len(curve) == np.argmin(curve) + 1 + chosen.patience < 50
    assert trainer.loss(data.validation) == pytest.approx(min(curve))
    assert len({*data.train, *data.validation, *data.held_out}) == (shuffled["price"] > 0).sum()


@pytest.mark.parametrize("target", ["price", "category"])
def test_held_out_prices_and_categories_change_nothing_but_the_figures(products, target):
    training = training_on(products.iloc[:300], target=target, network={"epochs": 3})
    altered = training.products.copy()
    altered.loc[training.held_out, ["price", "category"]] = [
        9_999.0,
        altered["category"][~training.held_out].iloc[0],
    ]
    first, _ = ConcatLayer.fit(training)
    second, _ = ConcatLayer.fit(Training(as_products(altered), training.held_out, training.settings))
    assert np.array_equal(first.encode(products).vectors, second.encode(products).vectors)


@pytest.mark.parametrize("power_transform", [False, True])
def test_a_target_may_have_zeros_and_negatives(products, power_transform):
    demand = products["category_1"].rank(method="dense") * 10 - 30
    assert (demand == 0).any()
    training = training_on(
        products.assign(Demand=demand), target="demand", network={"power_transform": power_transform}
    )
    report = trained_network(training).report
    assert report.learnt_from == ["Demand"]
    assert "Demand" not in report.inputs
    assert report.figures["RMSLE"] < 0.5 * report.figures["RMSLE of always guessing the average"]


def test_without_prices_it_learns_the_category_which_is_then_no_input(products):
    unpriced = products.assign(price=np.nan, kind=products["category"].str.upper())
    report = trained_network(training_on(unpriced)).report
    assert report.learnt_from == ["category"]
    assert not {"category", "kind"} & set(report.inputs)
    assert report.figures["Accuracy"] > 0.5 > report.figures["Accuracy of always guessing the commonest"]


def test_with_neither_it_gives_the_reason(products):
    with pytest.raises(CannotTrain, match="prices or categories"):
        trained_network(training_on(as_products(products[["title"]])))


def test_a_large_catalog_is_sampled_and_the_notes_say_so(products):
    report = trained_network(training_on(products, network={"most_rows": 200, "epochs": 1})).report
    assert "a random 200 of the 800" in " ".join(report.notes)


def test_ids_links_and_restated_prices_are_no_inputs(products):
    random, count = np.random.default_rng(0), len(products)
    extras = {
        "actual_price": random.random(count),
        "gross": products["price"] * 1.2,
        "band": pd.qcut(products["price"], 8).astype("str"),
        "Unnamed: 0": np.arange(count, dtype=float),
        "EAN": random.integers(10**12, 10**13, count).astype(float),
        "sku": [f"A-{row}" for row in range(count)],
        "link": [f"https://shop.example/{row % 9}" for row in range(count)],
        "rating": random.integers(1, 6, count).astype(float),
        "colour": random.choice(["red", "blue"], count),
        "review": [f"arrived after {row} days and works as the seller said" for row in range(count)],
    }
    assert columns_of(products.assign(**extras)) == InputColumns(
        numeric=["rating"],
        categorical=["brand", "category_1", "category_2", "category_3", "condition", "shipping", "colour"],
        text=["description", "review"],
        restating=["actual_price", "gross", "band"],
    )


def test_the_settings_choose_the_columns(products):
    columns = columns_of(products, categorical=["Category"], text=["title", "brand"])
    assert columns == InputColumns(categorical=["category_1", "category_2", "category_3"], text=["brand"])


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"target": "cost"}, "no column 'cost'"),
        ({"target": "title"}, "cannot be the target"),
        ({"numeric": ["price"]}, "is the target"),
        ({"numeric": ["brand"]}, "does not hold numbers"),
        ({"text": ["brand"], "categorical": ["brand"]}, "two kinds"),
    ],
)
def test_a_wrong_column_is_named(products, choice, message):
    with pytest.raises(ProdsimError, match=message):
        columns_of(products, **choice)


@given(st.integers(0, 999))
def test_a_bag_and_its_gradient_are_those_of_a_dense_product(seed):
    bag = Bag(SimpleNamespace(entries=list("abcde"), branch=SimpleNamespace(embedding=3)))
    bags = random_array((8, 6), density=0.2, format="csr", dtype=np.float32, rng=seed)
    dense = torch.tensor(bags.toarray())
    dense[:, 0] += ~dense.bool().any(dim=1)
    table = bag.table.weight
    ours, theirs = bag(bags), dense @ table
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(each.square().sum(), table) for each in (ours, theirs)))


@pytest.mark.parametrize("share", [0.05, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean_only_in_training(share):
    torch.manual_seed(0)
    dropout, ones = Dropout(share), torch.ones(999, 101)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean() == pytest.approx(share, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)
    assert torch.equal(dropout.eval()(ones), ones)
