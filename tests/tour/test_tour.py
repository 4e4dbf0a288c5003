import shutil

import pandas as pd
import pytest

from prodsim_core import ProdsimError, Workspace
from prodsim_core.methods.registry import METHODS
from prodsim_core.tour import map_scenes
from prodsim_core.tour.audience import Audience
from prodsim_core.tour.scenes import Showdown
from prodsim_core.tour.slides import slides_of
from prodsim_core.tour.vote import Vote, draw_ballot, read_votes, tally

pytestmark = pytest.mark.usefixtures("jobs_in_this_process")


@pytest.fixture(scope="module", autouse=True)
def without_maps():
    """The browser tests draw them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(map_scenes, "default_map_scenes", lambda maps, categories, progress: [])
        yield


@pytest.fixture(scope="module")
def prepared(built_folder, tmp_path_factory, without_maps):
    workspace = Workspace(shutil.copytree(built_folder, tmp_path_factory.mktemp("tour") / "workspace"))
    workspace.tour.prepare()
    return workspace


def ticks(column):
    return sum(hit.right is True for hit in column.hits)


def test_each_method_wins_and_loses_by_what_the_slide_shows(prepared):
    story = prepared.tour.prepared()
    assert [cases.method for cases in story.cases] == prepared.current.methods
    held_out = set(prepared.current.column("title")[prepared.current.held_out])
    for cases in story.cases:
        for showdown, sign in (cases.win, 1), (cases.loss, -1):
            own, rival = showdown.columns
            assert own.method == cases.method and sign * (ticks(own) - ticks(rival)) > 0
            assert showdown.query.title in held_out
            for hit in own.hits + rival.hits:
                assert hit.right == (hit.facts == showdown.query.facts if hit.facts else None)
                assert hit.title != showdown.query.title


def test_the_conclusion_is_the_leaderboards(prepared):
    story, results = prepared.tour.prepared(), prepared.evaluate()
    assert (
        story.conclusion.sentence == results.conclusion and story.conclusion.board == results.triplets.board
    )
    kinds = [slide.kind for slide in slides_of(story, [])]
    assert kinds[:3] == ["question", "showdown", "cases"] and kinds[-1] == "conclusion"


def test_a_prepared_tour_opens_no_method(prepared):
    fresh = Workspace(prepared.folder)
    fresh.current.method = fresh.current.encoding = None
    assert fresh.tour.prepare() == prepared.tour.prepared()


def test_the_conclusion_moves_to_the_teams_labels_once_there_are_enough(prepared, tmp_path):
    workspace = Workspace(shutil.copytree(prepared.folder, tmp_path / "copy"))
    titles = workspace.current.column("title").drop_duplicates().to_numpy()[:180].reshape(60, 3)
    labels = pd.DataFrame(titles, columns=["anchor", "positive", "negative"]).assign(stream="representative")
    workspace.labels.import_file(labels.head(5))
    assert not workspace.tour.is_up_to_date(workspace.tour.prepared())
    assert workspace.tour.prepare().conclusion.derived
    workspace.labels.import_file(labels.tail(55))
    assert "60 representative triplets labelled by the team" in workspace.tour.report_html()


@pytest.mark.parametrize(("products", "methods"), [(1, ["tfidf"]), (200, ["tfidf", "cbow-avg"])])
def test_a_catalog_of_bare_titles_still_gets_a_tour_and_a_report(catalog, tmp_path, products, methods):
    catalog.products[["title"]].head(products).to_csv(tmp_path / "titles.csv", index=False)
    workspace = Workspace(tmp_path / "workspace")
    workspace.build(tmp_path / "titles.csv", methods=methods)
    story = workspace.tour.prepare()
    assert (
        story.conclusion is None and "typo" in story.judged_by and ticks(story.side_by_side.columns[0]) <= 1
    )
    assert "has no categories" in workspace.report(tmp_path / "report.html").read_text()


def test_categories_that_are_too_small_are_not_called_missing(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.build(pd.DataFrame({"title": ["Mug", "Lamp"], "category": ["Mugs", "Lamps"]}), methods="tfidf")
    assert "2 categories hold too few products" in workspace.tour.report_html()


def test_a_read_only_workspace_gets_its_tour_without_a_write(workspace):
    before = set(workspace.folder.rglob("*"))
    read_only = Workspace(workspace.folder, read_only=True)
    assert read_only.tour.prepare() == read_only.tour.prepared()
    with pytest.raises(ProdsimError, match="read-only"):
        read_only.views.save("explore", {})
    assert set(workspace.folder.rglob("*")) == before


def test_saved_views_are_snapshots_that_outlive_the_build(workspace, catalog_file):
    shown = Showdown.of(workspace.similar("wireless speaker", methods=["tfidf", "cbow-wc"]), "$")
    views = workspace.views
    views.rename(views.save("compare", {"q": ["wireless speaker"]}, shown), "Look at this")
    views.save("compare", {"q": ["wireless speaker"]}, shown)
    (workspace.folder / "views" / "damaged.json").write_text("{")
    workspace.update(catalog_file)
    (view,) = workspace.views.all()
    assert (view.heading, view.showdown) == ("Look at this", shown)
    views.remove(view)
    assert views.all() == []


def test_the_report_command_names_a_wrong_file(prodsim, prepared, tmp_path):
    assert ".html" in prodsim("report", "-w", prepared.folder, "--out", tmp_path / "report.pdf").err
    (tmp_path / "folder.html").mkdir()
    assert "Cannot write" in prodsim("report", "-w", prepared.folder, "--out", tmp_path / "folder.html").err


def test_ballots_shuffle_the_sides_and_survive_a_refresh(build):
    pair = ["tfidf", "cbow-wc"]
    ballots = [draw_ballot(Audience(build), str(seed), pair) for seed in range(8)]
    assert {ballot.columns[0].method for ballot in ballots} == set(pair)
    assert draw_ballot(Audience(build), "0", pair) == ballots[0]
    assert all(ballot.columns[0].hits != ballot.columns[1].hits for ballot in ballots)


def test_a_method_without_an_answer_is_not_on_the_ballot(prepared):
    audience, misspelt = prepared.tour.audience, prepared.query("speacker")
    for seed in "012":
        ballot = draw_ballot(audience, seed, ["tfidf", "cbow-wc", "hybrid"], misspelt)
        assert {column.method for column in ballot.columns if column.hits} == {"tfidf", "hybrid"}
    with pytest.raises(ProdsimError, match="nothing to vote on"):
        draw_ballot(audience, "0", ["tfidf", "cbow-wc"], misspelt)


def test_examples_suit_a_room_and_come_from_the_presenters_categories(catalog, tmp_path):
    def examples():
        story = workspace.tour.prepared()
        ballots = [draw_ballot(workspace.tour.audience, seed, story.methods) for seed in "012"]
        cases = [case for cases in story.cases for case in (cases.win, cases.loss) if case]
        shown = [story.side_by_side, *cases, *ballots]
        hits = [hit.title for one in shown for column in one.columns for hit in column.hits]
        return [story.question.anchor, *(one.query.title for one in shown)], hits + story.question.candidates

    products, workspace = catalog.products[["id", "title", "category"]].copy(), Workspace(tmp_path)
    # Only every third title there gives the department away.
    awkward = products["category"].str.startswith("Women")
    products.loc[awkward & (products.index % 3 == 0), "title"] += " sexy"
    workspace.build(products, methods=["tfidf", "cbow-wc"])
    workspace.tour.prepare()
    queries, hits = examples()
    assert set(queries + hits).isdisjoint(products["title"][awkward])
    assert not any(path.startswith("Women") for path in workspace.tour.audience.map_categories)

    workspace.tour.prepare(categories=["electronics"])
    assert set(examples()[0]) <= set(products["title"][products["category"].str.startswith("Electronics")])
    shutil.rmtree(tmp_path / "cache")
    assert Workspace(tmp_path).tour.audience.map_categories == ["Electronics"]


def test_the_tally_counts_wins_and_ties_and_ignores_nonsense():
    votes = [Vote("tfidf", "hybrid", "b"), Vote("hybrid", "tfidf", "a"), Vote("tfidf", "sg-wc", "tie")]
    assert read_votes([*map(str, votes), "x.y.a", "tfidf.hybrid.c", ""], list(METHODS)) == votes
    assert [tuple(vars(score).values()) for score in tally(votes)] == [
        ("hybrid", 2, 0, 0),
        ("sg-wc", 0, 1, 0),
        ("tfidf", 0, 1, 2),
    ]
