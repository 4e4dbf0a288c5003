"""Whatever is done in whatever order, nothing that a person made is lost, doubled or put on another product."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import Phase, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from prodsim_core import Workspace
from prodsim_core.catalog.exports import write_table
from prodsim_core.labels.tasks.content import TaskContent, snapshots

pytestmark = [pytest.mark.slow("long random sequences"), pytest.mark.usefixtures("jobs_in_this_process")]

TITLES = {
    "kitchen": "Blue mug,Steel pan,Oak spoon,Tin cup,Glass jar,Linen apron,Bread knife,Egg timer",
    "garden": "Green hose,Leaf rake,Clay pot,Bird feeder,Seed tray,Lawn mower,Rain barrel,Wicker chair",
}
# Both shops number their products alike, and each uses some numbers twice.
FILE_IDS = ["1", "2", "3", "4", "4", "4", "5", "5"]
ALWAYS_LISTED = {0, 1, 2}
PRODUCTS = st.sets(st.integers(0, 7), min_size=1)
PICKS = st.randoms(use_true_random=False)


@dataclass
class Shop:
    """What a catalog should hold."""

    name: str
    prices: dict = field(default_factory=dict)
    ids: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)
    frozen: dict = field(default_factory=dict)
    accepted: dict = field(default_factory=dict)
    views: set = field(default_factory=set)
    exports: list = field(default_factory=list)

    def file(self, numbers, price, picks):
        titles = TITLES[self.name].split(",")
        rows = [(FILE_IDS[number], titles[number], price) for number in sorted(numbers)]
        picks.shuffle(rows)
        return pd.DataFrame(rows, columns=["id", "title", "price"])


class SecondDay(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.workspace = Workspace(self.folder / "workspace")
        self.shops = {name: Shop(name) for name in TITLES}

    def teardown(self):
        shutil.rmtree(self.folder)

    @initialize(picks=PICKS)
    def start(self, picks):
        self.build("kitchen", set(range(8)), 5, picks)
        self.label(picks)

    @rule(name=st.sampled_from(list(TITLES)), numbers=PRODUCTS, price=st.integers(5, 6), picks=PICKS)
    def build(self, name, numbers, price, picks):
        self.shop = self.shops[name]
        # At first each repeated number is seen with all its products; one alone would be a new title for it.
        file = self.shop.file(numbers | ALWAYS_LISTED if self.shop.ids else range(8), price, picks)
        self.workspace.build(file, methods="tfidf")
        self.shop.prices = dict.fromkeys(file["title"], price)

    @rule(numbers=PRODUCTS, price=st.integers(5, 6), keep=st.booleans(), picks=PICKS)
    def update(self, numbers, price, keep, picks):
        file = self.shop.file(numbers if keep else numbers | ALWAYS_LISTED, price, picks)
        self.workspace.update(file, keep_missing=keep)
        self.shop.prices = (self.shop.prices if keep else {}) | dict.fromkeys(file["title"], price)

    @rule()
    def delete_old_builds(self):
        for name in self.workspace.builds().query("not current")["build"]:
            self.workspace.delete(name)

    @rule(picks=PICKS)
    def label(self, picks):
        products = snapshots(self.workspace.current.products.sort_values("title"))
        anchor, positive, negative = picks.sample(products, 3)
        person = picks.choice(["labeler-1", "labeler-2"])
        self.workspace.labels.history(person).add(TaskContent(anchor, positive, negative, "composed"))
        self.shop.answers[person, anchor.title, frozenset([positive.title, negative.title])] = positive.title

    @precondition(lambda self: self.workspace.labels.consensus()["verdict"].eq("closer").any())
    @rule()
    def freeze(self):
        name = f"set {len(self.shop.frozen)}"
        self.workspace.labels.freeze(name)
        self.shop.frozen[name] = self.test_set(name)

    @rule(picks=PICKS, accept=st.booleans())
    def decide(self, picks, accept):
        title = picks.choice(sorted(self.shop.prices))
        price = str(self.shop.prices[title])
        correction = {
            "id": self.shop.ids[title],
            "title": title,
            "field": "price",
            "current": price,
            "suggested": "9",
        }
        decision = "accepted" if accept else "dismissed"
        self.workspace.labels.decisions.record(
            f"{title} {price}", decision, [correction], self.shop.name, "lead"
        )
        self.shop.accepted[title, price] = accept

    @rule(query=st.sampled_from(["mug", "pot"]))
    def save_view(self, query):
        self.workspace.views.save("explore", {"q": [query]})
        self.shop.views.add(query)

    @precondition(lambda self: self.shop.answers)
    @rule(kind=st.sampled_from(["raw", "consensus", "titles"]), ending=st.sampled_from(["csv", "jsonl"]))
    def export(self, kind, ending):
        labels = self.workspace.labels
        table = labels.export_answers() if kind == "raw" else labels.export_consensus()
        if len(table):
            path = self.folder / f"{self.shop.name}-{len(self.shop.exports)}.{ending}"
            write_table(table[["anchor", "positive", "negative"]] if kind == "titles" else table, path)
            self.shop.exports.append(path)

    @precondition(lambda self: self.shop.exports)
    @rule(picks=PICKS)
    def import_an_earlier_export(self, picks):
        self.workspace.labels.import_file(picks.choice(self.shop.exports))

    @precondition(lambda self: self.shop.answers)
    @rule()
    def move_to_an_empty_store(self):
        write_table(self.workspace.labels.export_answers(), moved := self.folder / "moved.csv")
        partition = self.workspace.current.manifest.catalog.partition
        (self.workspace.folder / f"labels{'-' * bool(partition)}{partition}.sqlite").unlink()
        self.workspace = Workspace(self.workspace.folder)
        self.workspace.labels.import_file(moved)

    def test_set(self, name):
        rows = self.workspace.labels.consensus(test_set=name).query("verdict == 'closer'")
        return sorted(zip(rows["anchor_id"], rows["positive_id"], rows["negative_id"], strict=True))

    @invariant()
    def nothing_is_lost_doubled_or_moved(self):
        self.products_keep_their_ids()
        self.each_answer_is_there_once_on_its_own_products()
        self.test_sets_decisions_and_views_last()

    def products_keep_their_ids(self):
        products = self.workspace.current.products
        assert sorted(zip(products["title"], products["price"], strict=True)) == sorted(
            self.shop.prices.items()
        )
        for title, key in zip(products["title"], products["id"], strict=True):
            assert self.shop.ids.setdefault(title, key) == key
        assert len(set(self.shop.ids.values())) == len(self.shop.ids)

    def each_answer_is_there_once_on_its_own_products(self):
        rows = self.workspace.labels.export_answers().query("verdict == 'closer'")
        found = [
            ((row.labeler, row.anchor, frozenset([row.positive, row.negative])), row.positive)
            for row in rows.itertuples()
        ]
        assert len(found) == len(self.shop.answers) and dict(found) == self.shop.answers
        for role in ("anchor", "positive", "negative"):
            assert [self.shop.ids[title] for title in rows[role]] == rows[f"{role}_id"].tolist()

    def test_sets_decisions_and_views_last(self):
        assert {
            name: self.test_set(name) for name in self.workspace.labels.test_sets()["name"]
        } == self.shop.frozen
        due = [
            title for title, price in self.shop.prices.items() if self.shop.accepted.get((title, str(price)))
        ]
        corrections = self.workspace.insights.corrections()
        assert sorted(corrections["id"]) == sorted(self.shop.ids[title] for title in due)
        assert {view.parameters["q"][0] for view in self.workspace.views.all()} == self.shop.views


TestSecondDay = SecondDay.TestCase
TestSecondDay.settings = settings(max_examples=8, phases=[Phase.generate], stateful_step_count=16)
