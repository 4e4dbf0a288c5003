"""A model beside people in a campaign, and campaigns of ratings."""

import io
import itertools
import json

import pandas as pd
import pytest

from prodsim_core import Plan, ProdsimError, Question, Workspace
from prodsim_core.labels.store import LabelStore

TWO = ["tfidf", "cbow-wc"]
PLAIN = {"overlap_share": 0, "gold_share": 0, "practice": 0, "no_shared_word_share": 0}


def overlap(one, other):
    return len(set(one["title"].lower().split()) & set(other["title"].lower().split()))


def careful(question):
    if question.kind == "rating":
        return 3 * (overlap(*question.listings) > 0)
    if question.kind == "pair":
        return "same" if overlap(*question.listings) > 2 else "different"
    anchor, *sides = question.listings
    # The methods miss a third of these. If they missed none of people's few, a model could narrow nothing.
    left, right = ((overlap(anchor, side) > 0, side["title"]) for side in sides)
    return "left" if left > right else "right"


def right_half_the_time():
    """As good as a coin. A real one passes the 5% test of chance now and then, as tasks are drawn at random."""
    turns = itertools.count()

    def judge(question):
        is_left = careful(question) == "left"
        return "left" if is_left == bool(next(turns) % 2) else "right"

    return judge


def question_in(request):
    shown = json.loads(request["messages"][-1]["content"].splitlines()[0])
    return Question("triplet", tuple(shown.values()))


@pytest.fixture
def shop(built_folder, tmp_path):
    """The shared build, with labels of its own."""
    workspace = Workspace(built_folder, labels_url=str(tmp_path / "labels.sqlite"))
    yield workspace
    workspace.labels.close()


def people_answer(shop, campaign, count):
    desk = shop.labels.desk(campaign, "labeler-1")
    while count and (task := shop.labels.next_task(desk, shop.current)):
        if campaign.kind.has_query:
            relevance = careful(Question("rating", (task.left._asdict(), task.right._asdict())))
            desk.answer(task.id, "perfect" if relevance else "irrelevant")
        elif not campaign.kind.has_anchor:
            desk.answer(task.id, careful(Question("pair", (task.left._asdict(), task.right._asdict()))))
        else:
            shown = tuple(product._asdict() for product in (task.anchor, task.left, task.right))
            desk.answer(task.id, careful(Question("triplet", shown)))
        count -= 1


def test_a_model_labels_people_check_and_the_intervals_narrow(shop, tmp_path):
    campaign = shop.labels.start_campaign("Spring", Plan(target=40, disagreement_share=0, **PLAIN))
    asked = []

    def judge(question):
        asked.append(question)
        return careful(question)

    alone = shop.evaluate(methods=TWO, judge=judge, ask=300)
    assert len(asked) == 300 and asked[0].guidelines == campaign.plan.guidelines
    assert alone.conclusion.startswith("This verdict is the model's alone") and not alone.stopping.settled
    assert shop.labels.consensus().empty and shop.labels.oversight().quality().people.empty
    assert shop.evaluate(methods=TWO).triplets.stream == "derived"

    people_answer(shop, campaign, 100)
    assert len(shop.labels.consensus()) == 40
    people, both = (shop.evaluate(methods=TWO, campaign="Spring", judge=who) for who in (None, judge))
    assert len(asked) == 300 and "agrees with people in 40 of 40" in " ".join(both.notes)
    assert (both.table["high"] - both.table["low"]).max() < (people.table["high"] - people.table["low"]).min()
    accuracy = both.table.set_index("method")["accuracy"].to_dict()
    assert accuracy == pytest.approx(alone.table.set_index("method")["accuracy"].to_dict(), abs=0.01)

    moved = Workspace(shop.folder, labels_url=str(tmp_path / "moved.sqlite"))
    moved.labels.import_file(shop.labels.export_answers())
    pd.testing.assert_frame_equal(moved.evaluate(methods=TWO, judge="judge").table, both.table)
    assert (
        set(moved.labels.model_answers.table()["model"]) == {"judge"} and len(moved.labels.consensus()) == 40
    )

    guessing = shop.evaluate(methods=TWO, judge=right_half_the_time(), ask=100)
    assert "no better than chance" in " ".join(guessing.notes)
    pd.testing.assert_frame_equal(guessing.table, people.table)


def test_the_command_says_what_it_sends_and_gives_no_verdict_from_a_guessing_model(
    prodsim, shop, chat_server
):
    guess = right_half_the_time()
    chat_server.reply = lambda request: f"{guess(question_in(request)).title()}."
    where = "-w", shop.folder, "--labels", shop.labels_url, "--judge", "tiny"
    assert "give both" in prodsim("evaluate", *where).err
    ran = prodsim("evaluate", *where, "--judge-url", chat_server.url, "--ask", 70, "-m", "tfidf")
    assert ran.err.startswith("Up to 70 questions go to tiny") and "No conclusion: only the model" in ran.err
    again = prodsim("labels", "ask", "Campaign 1", *where, "--judge-url", chat_server.url, "--ask", 72)
    assert "72 of 72 questions, 70 of them on an earlier run" in again.err and len(chat_server.requests) == 72
    assert "No conclusion" in prodsim("evaluate", *where, "--ask", 0, "-m", "tfidf").err
    exported = prodsim("labels", "export", *where[:4], "--models").out
    assert pd.read_csv(io.StringIO(exported))["model"].tolist() == ["tiny"] * 72


def test_a_campaign_of_pairs_joins_a_models_answers_with_peoples(shop):
    campaign = shop.labels.start_campaign("Twins", Plan(kind="pair", target=50, **PLAIN))
    scored = {"campaign": "Twins", "methods": ["hybrid", "tfidf"]}
    alone = shop.evaluate(**scored, judge=careful, ask=220)
    assert alone.conclusion.startswith("This verdict is the model's alone") and not alone.stopping.settled

    people_answer(shop, campaign, 50)
    people, both = (shop.evaluate(**scored, judge=who) for who in (None, "careful"))
    assert people.stopping and "intervals hold" in " ".join(both.notes) and "an F1 of" in both.conclusion
    truth, few, joined = (one.table.set_index("method").loc["hybrid"] for one in (alone, people, both))
    assert (few["pairs"], joined["pairs"]) == (50, truth["pairs"]) and list(both.table) == list(people.table)
    assert joined["f1"] == pytest.approx(truth["f1"], abs=0.03)
    assert joined["high"] - joined["low"] < few["high"] - few["low"]

    guessing = shop.evaluate(**scored, judge=lambda question: "same", ask=100)
    pd.testing.assert_frame_equal(guessing.table, people.table)


def test_a_model_answers_pairs_and_is_tried_on_a_file(shop):
    shop.labels.start_campaign("Twins", Plan(kind="pair", **PLAIN))
    answered = shop.labels.ask("Twins", careful, 40)
    assert answered.answered == 30 and answered.with_checks.beats_chance and shop.labels.pairs.settled().empty
    rows = [(f"red mug {n}", f"red cup {n}", f"{'az'[n % 2] * 3} lamp") for n in range(30)]
    file = pd.DataFrame(rows, columns=["anchor", "positive", "negative"])
    notes = shop.evaluate(file, methods="tfidf", judge=careful, ask=20).notes
    assert "It agrees with these labels in 20 of 20 cases (100%)." in notes


@pytest.fixture
def queries(build):
    return tuple(
        build.column("title").str.lower().str.extract(r"([a-z]{5,})[^a-z]*$")[0].value_counts().index[:14]
    )


def test_ratings_are_planned_and_scored_in_whole_queries(shop, queries, tmp_path):
    store = shop.labels
    campaign = store.start_campaign("Search", Plan(kind="rating", queries=queries[:4], target=3, **PLAIN))
    people_answer(shop, campaign, 3)
    with pytest.raises(ProdsimError, match="rated whole"):
        shop.evaluate(campaign="Search")
    while not store.labels_made(campaign):
        people_answer(shop, campaign, 3)
    people_answer(shop, campaign, 1)
    store.freeze("early")
    for source in ({"campaign": "Search"}, {"test_set": "early"}, {"judgments": store.ratings()}):
        results = shop.evaluate(methods="hybrid", **source)
        assert results.table[["queries", "judged_at_10"]].values.tolist() == [[1, 1]]
    assert "half rated, unclear or in conflict: 1." in " ".join(results.notes)

    elsewhere = LabelStore(tmp_path / "elsewhere.sqlite")
    elsewhere.import_file(store.ratings())
    pd.testing.assert_frame_equal(elsewhere.ratings(), store.ratings())

    people_answer(shop, campaign, 1000)
    elsewhere.import_file(store.ratings())
    assert elsewhere.ratings()["finished"].all()
    assert store.oversight(campaign).searches().value_counts().to_dict() == {"rated": 3, "not asked": 1}
    assert "not been asked about 1 of" in " ".join(shop.evaluate(campaign="Search", methods="hybrid").notes)

    ratings = store.ratings()
    assert store.import_file(ratings).added == 0
    for number, table in enumerate((ratings, ratings[["query", "id", "relevance"]])):
        other = LabelStore(tmp_path / f"{number}.sqlite", current_build=lambda: shop.current)
        other.import_file(table)
        pd.testing.assert_frame_equal(other.ratings(), ratings)
    with pytest.raises(ProdsimError, match="is none of 0, 1, 2 and 3"):
        other.import_file(ratings.assign(relevance=2.5))


def test_a_model_rates_the_queries_that_people_do_not(shop, queries):
    campaign = shop.labels.start_campaign("Search", Plan(kind="rating", queries=queries, target=11, **PLAIN))
    alone = shop.evaluate(judgments=True, methods=TWO, judge=careful, ask=1000)
    assert alone.conclusion.startswith("This verdict is the model's") and shop.labels.ratings().empty
    tasks = shop.labels.model_labels("Search")["careful"].representative
    first = tasks[tasks["positive"].isin(tasks["positive"].unique()[:11])]
    fields = [name for name in first if name.startswith(("positive", "negative", "stream", "campaign"))]
    shop.labels.import_file(
        first[fields].assign(anchor="", task_kind="rating", verdict=first["model"], labeler="labeler-1")
    )
    people, both = (
        shop.evaluate(campaign=campaign.name, methods=TWO, judge=who) for who in (None, "careful")
    )
    assert people.table["queries"][0] <= 11 < both.table["queries"][0] == alone.table["queries"][0]
    assert list(both.table) == list(people.table) and "intervals hold" in " ".join(both.notes)
