"""What a reader must know to trust a leaderboard."""

from prodsim_core.builds.build import Build
from prodsim_core.evaluation.leaderboard import Leaderboard
from prodsim_core.evaluation.triplet_scores import Evaluation
from prodsim_core.methods.registry import method_entry, method_label

_UNDECIDED = {"equal": "equally close", "neither": "neither", "bad": "bad listing", "conflict": "in conflict"}


def caveats(build: Build, evaluation: Evaluation) -> list[str]:
    triplets = evaluation.triplets
    notes = []
    if triplets.origin == "derived":
        seen = "title and the picture" if build.pictures else "title"
        notes.append(
            "Nobody labelled these: the closer product is simply the one in the anchor's category, so some are "
            f"noise. They use held-out products, read from the {seen} alone."
        )
    favoured = [
        name
        for name in evaluation.methods
        if any(column.startswith("category") for column in build.manifest.methods[name].training.learnt_from)
    ]
    if triplets.origin != "labels" and favoured:
        effect = "which helps here" if triplets.origin == "derived" else "which the others did not"
        *firsts, last = map(method_label, favoured)
        names = f"{', '.join(firsts)} and {last}" if firsts else last
        notes.append(f"{names} learnt from the catalog's categories, {effect}.")
    if evaluation.stream in ("imported", "composed") and "representative" not in evaluation.streams:
        notes.append(f"There are no representative labels yet, so these are the {evaluation.stream} ones.")
    if apart := int((~evaluation.chosen).sum()):
        others = ", ".join(stream for stream in evaluation.streams if stream != evaluation.stream)
        notes.append(f"Reported apart: {apart:,} more ({others}).")
    if triplets.undecided:
        counts = ", ".join(
            f"{count:,} {_UNDECIDED[verdict]}" for verdict, count in triplets.undecided.items()
        )
        notes.append(f"Not counted, as they chose neither side: {counts}.")
    return notes + tuning_caveats(evaluation.board)


def tuning_caveats(board: Leaderboard) -> list[str]:
    """On the methods that are scored on some cases only."""
    notes = [
        f"{method_label(standing.method)} is scored, and compared, only on the {standing.cases:,} cases "
        + (
            "that it answered."
            if method_entry(standing.method).supplied
            else "none of whose products it was tuned on."
        )
        for standing in board.standings
        if standing.cases < board.cases
    ]
    for name in board.unranked if board.cases else ():
        cause = (
            "it answered none of the cases"
            if method_entry(name).supplied
            else "it was tuned on a product of every case"
        )
        notes.append(f"{method_label(name)} has no figure: {cause}.")
    return notes
