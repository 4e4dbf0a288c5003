"""Learning from labels, in a new build: `hybrid` from triplets, the decision from pairs, the search from ratings."""

import shutil
import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from prodsim_core.builds import stages
from prodsim_core.builds.build import SEARCH_WEIGHTS, Build
from prodsim_core.builds.derived_builds import add_method, derived_draft
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.catalog.notebook import table_html
from prodsim_core.catalog.schema import CATEGORY_LEVELS, other_columns
from prodsim_core.evaluation.judgments import Judgments
from prodsim_core.evaluation.leaderboard import leaderboard
from prodsim_core.evaluation.marks import full_products, mark, score_triplets
from prodsim_core.evaluation.pairs import KnownPairs, answered_pairs
from prodsim_core.evaluation.search_scores import DEPTH, measure
from prodsim_core.evaluation.search_weights import learn_search_weights
from prodsim_core.evaluation.statistics import ALPHA, sign_flip_test
from prodsim_core.evaluation.triplet_scores import headline_stream
from prodsim_core.evaluation.triplet_sources import file_triplets, frozen_triplets, team_triplets
from prodsim_core.evaluation.triplets import Triplets
from prodsim_core.features.splits import Split, hold_back
from prodsim_core.features.text import title_key
from prodsim_core.labels.files.reader import read_labels
from prodsim_core.labels.store import LabelStore
from prodsim_core.matching.frozen import freeze
from prodsim_core.matching.matcher import Matcher
from prodsim_core.methods.contract import Method, TrainingReport
from prodsim_core.methods.registry import METHODS
from prodsim_core.methods.tuned.method import tune
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.files import share_file, write_text
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.query_words import Synonyms
from prodsim_core.search.typed_query import shopper_search

TUNED = next(entry for entry in METHODS.values() if entry.built == "from labels")
FEWEST_TRIPLETS, _FEWEST_PAIRS, _FEWEST_QUERIES = 50, 20, 30
TUNING_FIGURES = ("Accuracy on unseen triplets before tuning", "Accuracy on unseen triplets after tuning")
_FEWEST_TO_LEARN_FROM = 20
_COLUMNS = ["method", "accuracy", "low", "high", "cases"]


@dataclass(frozen=True)
class Tuning:
    """What came of learning from triplets, pairs or ratings. Printed, it says so in a sentence."""

    learnt_from: int
    unseen: int
    """The cases that test it. Pairs take turns: each is judged by a fit that left it out."""
    before: float
    after: float
    """On those cases: the share of triplets or pairs that are right, or the searches' nDCG@10."""
    table: pd.DataFrame
    """A row for before, and one for after."""
    conclusion: str
    notes: list[str]

    def __str__(self) -> str:
        return self.conclusion

    def _repr_html_(self) -> str:
        return table_html(self.table, self.conclusion, *self.notes)


def tune_neighbours(
    build: Build,
    labels: LabelStore,
    store: BuildStore,
    triplets: TableSource | None,
    campaign: str | None,
    progress: Progress,
) -> Tuning:
    """Make a new build that also has the method `tuned`. It always starts from `hybrid`."""
    require_writable(store.read_only)
    base, stored = build.method(TUNED.adapts), build.encoding(TUNED.adapts)
    given, split = _split(build, labels, triplets, campaign)
    training, unseen = given.take(split.training), _fairest(given.take(split.unseen))
    products = full_products(build.table, training)
    anchors, positives, negatives = (products.take(side) for side in training.members.T)
    # The rest of a large catalog is slow to read, and hybrid's encoding holds what is needed of it.
    columns = [*CATEGORY_LEVELS[:2], *other_columns(build.table.columns)]
    catalog = pd.DataFrame({name: build.column(name) for name in columns}, copy=False)
    seed = build.manifest.seed
    tuned = tune(base, anchors, positives, negatives, catalog, stored, seed, progress)
    marks = {
        TUNED.adapts: mark(unseen, score_triplets(build, base, unseen, stored)),
        TUNED.name: mark(unseen, score_triplets(build, tuned, unseen), tuned.tuned_on),
    }
    board = leaderboard(marks, unseen.key_codes[:, 0])
    table = board.table.set_index("method").loc[list(marks)].reset_index()[_COLUMNS]
    before, after = table["accuracy"].tolist()
    was_right, is_right = round(before * len(unseen)), round(after * len(unseen))
    change = "a real gain" if after > before else "a real loss"
    outcome = f"against {was_right:,} before: {change if board.duels[0].settled else 'too close to call'}"
    conclusion = (
        f"Tuned on {len(training):,} triplets. Of {len(unseen):,} others, none of whose products it saw, "
        f"it gets {is_right:,} right, {'as many as before' if is_right == was_right else outcome}."
    )
    notes = tuned.report.notes
    if idle := int((~split.training & ~split.unseen).sum()):
        notes.append(
            f"{idle:,} triplets did neither job: they are frozen, or share products with both parts."
        )
    figures = dict(zip(TUNING_FIGURES, (before, after), strict=True))
    report = replace(tuned.report, notes=[conclusion, *notes], figures=figures)
    if tuned.preferences.depart_from_hybrid:
        add_method(store, build, TUNED.name, tuned, report, progress, catalog)
    else:
        _add_over_hybrids_vectors(store, build, tuned, report, progress)
    return Tuning(len(training), len(unseen), before, after, table, conclusion, notes)


def tune_decision(
    build: Build,
    labels: LabelStore,
    store: BuildStore,
    given: KnownPairs,
    progress: Progress,
) -> Tuning:
    """Make a new build that holds the refit. It always starts from the weights without one."""
    require_writable(store.read_only)
    started, matcher = time.perf_counter(), build.kept(Matcher.of)
    frozen = [
        key for name in labels.test_sets()["name"] for key in answered_pairs(build, labels, None, name).keys
    ]
    pairs = given.take(~np.isin(given.keys, frozen))
    notes = [f"{count:,} frozen pairs were not tuned on."] if (count := len(given) - len(pairs)) else []
    if len(pairs) < _FEWEST_PAIRS:
        raise ProdsimError(
            f"Tuning the same-product decision needs {_FEWEST_PAIRS} pairs or more, and works best with 200. "
            f"There are {len(pairs):,} {given.name}. {' '.join(notes)}".strip()
        )
    refit = matcher.refit([answers for _, answers in pairs.questions()], progress)
    if refit.weights or matcher.tuning.weights:
        with derived_draft(store, build, [], progress) as draft:
            freeze(draft, replace(refit, seen=pairs.keys if refit.weights else []))
            stages.write_manifest_like(draft, "decision tuned", build.manifest, started)
    count, errors = refit.answers, [refit.errors_before, refit.errors_after]
    conclusion = (
        f"Tuned the same-product decision on {count:,} answers. On answers that a fit did not see, "
        f"it gets {refit.errors_after:,} wrong, against {refit.errors_before:,} before."
        if refit.weights
        else f"These {count:,} answers teach nothing that holds beyond them, so the weights stay."
    )
    before, after = (1 - wrong / max(count, 1) for wrong in errors)
    table = pd.DataFrame({"decision": ["before", "after"], "errors": errors, "pairs": count})
    return Tuning(count, count, before, after, table, conclusion, notes)


def tune_search(
    build: Build, store: BuildStore, judgments: Judgments, synonyms: Synonyms, progress: Progress
) -> Tuning:
    """Make a new build with the fitted weights, if they do better on the fifth of the queries that is kept unseen."""
    require_writable(store.read_only)
    started, search = time.perf_counter(), shopper_search(build)
    queries = [one for one in judgments.queries if one.is_typed and search.suits(one.name)]
    if len(queries) < _FEWEST_QUERIES:
        raise ProdsimError(
            f"Tuning the search needs ratings for {_FEWEST_QUERIES} typed queries or more. There are {len(queries):,}."
        )
    queries.sort(key=lambda one: one.name)
    keys = pd.Series([title_key(one.name) for one in queries])
    split = hold_back(pd.factorize(keys)[0][:, None], spent=keys.isin(search.weights.seen).to_numpy())
    training, unseen = ([queries[place] for place in np.flatnonzero(part)] for part in split)
    if not unseen:
        raise ProdsimError(
            "The search was tuned on all of these queries, so a new tuning cannot be tested. Rate some others."
        )
    weights = learn_search_weights(search, training, synonyms, progress)
    ndcg = np.array(
        [
            [measure(each.search(one.name, DEPTH, None, synonyms).rows, one.gains)[0] for one in unseen]
            for each in (search, replace(search, weights=weights))
        ]
    )
    before, after = ndcg.mean(axis=1).tolist()
    outcome = "no gain, so the weights stay"
    if after > before:
        outcome = "a real gain" if sign_flip_test(ndcg[1] - ndcg[0]) < ALPHA else "too close to call"
        with derived_draft(store, build, [], progress) as draft:
            write_text(draft / SEARCH_WEIGHTS, weights.model_dump_json())
            stages.write_manifest_like(draft, "search tuned", build.manifest, started)
    conclusion = (
        f"Tuned the search on {len(training):,} queries. On {len(unseen):,} others its nDCG@10 is "
        f"{after:.3f}, against {before:.3f} before: {outcome}."
    )
    table = pd.DataFrame(
        {"search": ["before", "after"], "ndcg_at_10": [before, after], "queries": len(unseen)}
    )
    return Tuning(len(training), len(unseen), before, after, table, conclusion, judgments.notes[1:])


def _add_over_hybrids_vectors(
    store: BuildStore, build: Build, tuned: Method, report: TrainingReport, progress: Progress
) -> None:
    """It shares their files and their index, so nothing is written for each product."""
    started, hybrids = time.perf_counter(), build.manifest.methods[TUNED.adapts]
    with derived_draft(store, build, [f"methods/{TUNED.name}"], progress) as draft:
        folder, own = draft / "methods" / TUNED.name, shutil.ignore_patterns("model", stages.RECORD)
        shutil.copytree(folder.with_name(TUNED.adapts), folder, ignore=own, copy_function=share_file)
        (folder / "model").mkdir()
        tuned.save(folder / "model")
        build.verifier.restamp()
        vectors = stages.Vectors(hybrids.search, hybrids.represented, hybrids.dimensions)
        stages.write_record(folder, tuned, report, vectors, started)
        stages.write_manifest_like(draft, f"{TUNED.name} added", build.manifest, started)


def _split(
    build: Build, labels: LabelStore, source: TableSource | None, campaign: str | None
) -> tuple[Triplets, Split]:
    if source is not None and campaign is not None:
        raise ProdsimError("Tune on a file or on a campaign, not both.")
    file = None if source is None else read_labels(source, build, any_stream=True)
    given = team_triplets(build, labels, campaign) if file is None else file_triplets(build, file)
    frozen = given.among(frozen_triplets(build, labels, file))
    if (free := int((~frozen).sum())) < FEWEST_TRIPLETS:
        in_sets = (
            f", besides {frozen.sum():,} in frozen test sets, which are never tuned on"
            if frozen.any()
            else ""
        )
        raise ProdsimError(
            f"Tuning needs {FEWEST_TRIPLETS} triplets or more that say which product is closer, and works best "
            f"with a few hundred. There are {free:,} {given.name}{in_sets}."
        )
    split = hold_back(given.key_codes, frozen, given.stream == headline_stream(given))
    if split.training.sum() < _FEWEST_TO_LEARN_FROM:
        raise ProdsimError(
            "These triplets keep using the same few products, so too few are left to learn from once some "
            "products are kept unseen to test on. Label triplets of other products."
        )
    return given, split


def _fairest(unseen: Triplets) -> Triplets:
    """The stream that the leaderboard counts, unless most are from others."""
    headline = unseen.stream == headline_stream(unseen)
    return unseen.take(headline) if headline.mean() >= 0.5 else unseen
