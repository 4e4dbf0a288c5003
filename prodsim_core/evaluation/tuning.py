"""Adapting `hybrid` to the team's labels."""

from dataclasses import dataclass, replace

import pandas as pd

from prodsim_core.builds.build import Build
from prodsim_core.builds.store import BuildStore
from prodsim_core.catalog.formats.any_file import TableSource
from prodsim_core.catalog.notebook import table_html
from prodsim_core.evaluation.evaluation import headline_stream
from prodsim_core.evaluation.evaluator import team_triplets
from prodsim_core.evaluation.leaderboard import Leaderboard, leaderboard
from prodsim_core.evaluation.marks import full_products, mark, score_triplets
from prodsim_core.evaluation.sources import frozen_triplets, read_triplets
from prodsim_core.evaluation.split import Split, split_triplets
from prodsim_core.evaluation.triplets import Triplets
from prodsim_core.labels.store import LabelStore
from prodsim_core.methods.registry import METHODS
from prodsim_core.runtime.errors import ProdsimError, require_writable
from prodsim_core.runtime.progress import Progress, silent

TUNED = next(entry for entry in METHODS.values() if entry.built == "from labels")
FEWEST_TRIPLETS = 50
TUNING_FIGURES = ("Accuracy on unseen triplets before tuning", "Accuracy on unseen triplets after tuning")
_FEWEST_TO_LEARN_FROM = 20
_COLUMNS = ["method", "accuracy", "low", "high", "cases"]


@dataclass(frozen=True)
class Tuning:
    """Accuracy `before` and `after` tuning, on triplets whose products it did not see."""

    learnt_from: int
    set_aside: int
    """Triplets that are neither trained on nor unseen: they share products with both parts."""
    board: Leaderboard
    """The method as it was and as tuned, on the unseen triplets."""
    notes: list[str]

    @property
    def before(self) -> float:
        return float(self.table["accuracy"].iloc[0])

    @property
    def after(self) -> float:
        return float(self.table["accuracy"].iloc[1])

    @property
    def table(self) -> pd.DataFrame:
        """Before, then after."""
        return self.board.table.set_index("method").loc[[TUNED.adapts, TUNED.name], :].reset_index()[_COLUMNS]

    def __str__(self) -> str:
        cases = self.board.cases
        before, after = round(self.before * cases), round(self.after * cases)
        change = "a real gain" if after > before else "a real loss"
        outcome = (
            f"against {before:,} before: {change if self.board.duels[0].settled else 'too close to call'}"
        )
        return (
            f"Tuned on {self.learnt_from:,} triplets. Of {cases:,} others, none of whose products it saw, "
            f"it gets {after:,} right, {'as many as before' if after == before else outcome}."
        )

    def _repr_html_(self) -> str:
        return table_html(self.table, str(self), *self.notes)


def tune(
    build: Build,
    labels: LabelStore,
    store: BuildStore,
    triplets: TableSource | None = None,
    campaign: str | None = None,
    progress: Progress = silent,
) -> Tuning:
    """Make a new build that also has the method `tuned`. It always starts from `hybrid`."""
    from prodsim_core.builds.derived_builds import add_method
    from prodsim_core.methods.tuned.method import tune as learn

    require_writable(store.read_only)
    base, stored = build.method(TUNED.adapts), build.encoding(TUNED.adapts)
    given, split = _split(build, labels, triplets, campaign)
    training, unseen = given.take(split.training), _fairest(given.take(split.unseen))
    products = full_products(build, training)
    anchors, positives, negatives = (
        products.take(side).reset_index(drop=True) for side in training.members.T
    )
    seed = build.manifest.settings.get("seed", 0)
    tuned = learn(base, anchors, positives, negatives, build.products, seed, progress, stored)
    marks = {
        TUNED.adapts: mark(unseen, score_triplets(build, base, unseen, stored)),
        TUNED.name: mark(unseen, score_triplets(build, tuned, unseen), tuned.tuned_on),
    }
    set_aside = int((~split.training & ~split.unseen).sum())
    idle = f"{set_aside:,} triplets did neither job: they are frozen, or share products with both parts."
    notes = tuned.report.notes + [idle] * bool(set_aside)
    result = Tuning(len(training), set_aside, leaderboard(marks, unseen.key_codes[:, 0]), notes)
    figures = dict(zip(TUNING_FIGURES, (result.before, result.after), strict=True))
    report = replace(tuned.report, notes=[str(result), *result.notes], figures=figures)
    add_method(store, build, TUNED.name, tuned, report, progress)
    return result


def _split(
    build: Build, labels: LabelStore, file: TableSource | None, campaign: str | None
) -> tuple[Triplets, Split]:
    if file is not None and campaign is not None:
        raise ProdsimError("Tune on a file or on a campaign, not both.")
    given = team_triplets(build, labels, campaign) if file is None else read_triplets(build, file)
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
    split = split_triplets(given.key_codes, frozen, given.stream == headline_stream(given))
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
