"""A campaign's leaderboard: people's answers with a model's, and whether people can stop."""

from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from prodsim_core.evaluation.conclusion import ACCURACY, F1, NDCG, Measure, mean_conclusion
from prodsim_core.evaluation.evaluator import Evaluator
from prodsim_core.evaluation.judgments import Judgments, read_judgments
from prodsim_core.evaluation.pair_scores import PairScores, f1_outcomes, score_pairs
from prodsim_core.evaluation.pairs import answered_pairs, known_pairs
from prodsim_core.evaluation.prediction_powered import FEWEST_TO_COMBINE, NEGLIGIBLE, Outcomes
from prodsim_core.evaluation.results import EvaluationResults, Stopping
from prodsim_core.evaluation.search_scores import SearchScores, score_searches
from prodsim_core.evaluation.triplet_scores import Evaluation, WithModel
from prodsim_core.evaluation.triplet_sources import labelled_triplets
from prodsim_core.evaluation.triplets import NothingToScore
from prodsim_core.labels.answers.model_labels import ModelLabels
from prodsim_core.labels.answers.rated_queries import as_ratings
from prodsim_core.labels.tasks.content import DIFFERENT, ROLES, SAME, SIDES, products_of
from prodsim_core.methods.registry import method_label
from prodsim_core.runtime.progress import Progress
from prodsim_core.search.query_words import Synonyms

Scores = TypeVar("Scores", PairScores, SearchScores)
_NEARLY_WHOLE = 0.9
"""A model's search counts when it has rated this share of the results: it may refuse a few."""


def score_campaign(
    evaluator: Evaluator, labels: ModelLabels, methods: list[str], synonyms: Synonyms, progress: Progress
) -> EvaluationResults:
    if labels.campaign.kind.has_query:
        return _score_ratings(evaluator, labels, methods, synonyms, progress)
    score = _score_triplets if labels.campaign.kind.has_anchor else _score_pairs
    return score(evaluator, labels, methods, progress)


def _score_triplets(
    evaluator: Evaluator, labels: ModelLabels, methods: list[str], progress: Progress
) -> EvaluationResults:
    tasks, name = labels.representative, labels.campaign.name
    tasks = tasks[(tasks["people"] != "") | (tasks["model"] != "")]
    by_people, by_model = (tasks[who].isin(SIDES).to_numpy() for who in ("people", "model"))
    if not (by_people.any() or by_model.any()):
        if labels.model:
            raise NothingToScore(f"There are no answers to score. {labels}")
        return evaluator.results(evaluator.labelled(name), methods, progress)
    asked = evaluator.score(labelled_triplets(evaluator.build, tasks), methods, progress)
    outcomes = Outcomes(
        _right(asked, tasks["people"]), _right(asked, tasks["model"]), (tasks["people"] != "").to_numpy()
    )
    if by_people.any():
        evaluation = evaluator.score(evaluator.labelled(name), methods, progress)
        if _helps(labels, outcomes):
            board = outcomes.leaderboard({one.method: one.coverage for one in evaluation.board.standings})
            basis = f"{evaluation.basis}, with {labels.answered:,} answers of the model {labels.model}"
            with_model = WithModel(board, basis, mean_conclusion(board.table, ACCURACY))
            evaluation = replace(evaluation, with_model=with_model)
    else:
        chosen, is_second = asked.triplets.take(by_model), (tasks["model"] == SIDES[1]).to_numpy()[by_model]
        members = np.where(is_second[:, None], chosen.members[:, [0, 2, 1]], chosen.members)
        its_own = replace(chosen, members=members, name=f"that the model {labels.model} labelled")
        alone = evaluator.score(its_own, methods, progress)
        conclusion = _models_own(alone.conclusion, labels)
        evaluation = replace(alone, with_model=WithModel(alone.board, alone.basis, conclusion, alone=True))
    return _with_verdict(EvaluationResults.of_triplets(evaluator.build, evaluation), labels, outcomes)


def _score_ratings(
    evaluator: Evaluator, labels: ModelLabels, methods: list[str], synonyms: Synonyms, progress: Progress
) -> EvaluationResults:
    def scored(judgments: Judgments) -> tuple[SearchScores, pd.DataFrame]:
        scores = score_searches(evaluator.build, judgments, methods, synonyms, progress)
        return scores, scores.score_table.pivot(index="query", columns="method", values="ndcg_at_10")

    tasks, ratings = labels.representative, evaluator.labels.ratings(labels.campaign.name)
    whole = (tasks["model"] != "").groupby(tasks["positive"]).transform("mean") >= _NEARLY_WHOLE
    its_ratings = as_ratings(tasks, tasks["model"])[whole].dropna()
    of_model, by_model, by_people = None, pd.DataFrame(), pd.DataFrame()
    if its_ratings["relevance"].any():
        of_model, by_model = scored(
            read_judgments(evaluator.build, its_ratings, f"the ratings of {labels.model}")
        )
    if of_model and not ratings.loc[ratings["finished"], "relevance"].any():
        scores = replace(of_model, conclusion=_models_own(of_model.conclusion, labels))
    else:
        scores, by_people = scored(evaluator.judgments(labels.campaign.name))
    queries = by_people.index.union(by_model.index)
    finished = [" ".join(query.split()) for query in ratings.loc[ratings["finished"], "query"]]
    outcomes = Outcomes(
        by_people.reindex(index=queries, columns=scores.table["method"]),
        by_model.reindex(index=queries, columns=scores.table["method"]),
        queries.isin([*finished, *by_people.index]),
    )
    if _helps(labels, outcomes):
        scores = _combined(scores, outcomes, NDCG, labels)
    return _with_verdict(EvaluationResults.of(scores), labels, outcomes)


def _score_pairs(
    evaluator: Evaluator, labels: ModelLabels, methods: list[str], progress: Progress
) -> EvaluationResults:
    build, tasks = evaluator.build, labels.representative
    tasks = tasks[(tasks["people"] != "") | (tasks["model"] != "")]
    left, right = (products_of(tasks, role) for role in ROLES[1:])
    asked = known_pairs(build, left, right, (tasks["people"] == SAME).to_numpy(), "")
    tasks = tasks.iloc[asked.numbers]
    people, model = (
        tasks[who].map({SAME: 1, DIFFERENT: 0}).to_numpy(np.float64) for who in ("people", "model")
    )
    if np.isnan(people).all() and np.isfinite(model).any():
        its_own = replace(asked, same=model == 1, name=f"that the model {labels.model} labelled")
        scores = score_pairs(build, its_own.take(np.isfinite(model)), methods, progress)
        scores = replace(scores, conclusion=_models_own(scores.conclusion, labels))
    else:
        answered = answered_pairs(build, evaluator.labels, labels.campaign.name)
        scores = score_pairs(build, answered, methods, progress)
    if not len(asked):
        return EvaluationResults.of(scores)
    scores.notes.append("A campaign asks about doubtful pairs, so every figure is lower than on all pairs.")
    parts = f1_outcomes(build, asked, people, model, methods, progress)
    outcomes = Outcomes(*parts, (tasks["people"] != "").to_numpy())
    if _helps(labels, outcomes):
        scores = _combined(scores, outcomes, F1, labels)
    return _with_verdict(EvaluationResults.of(scores), labels, outcomes)


def _combined(scores: Scores, outcomes: Outcomes, measure: Measure, labels: ModelLabels) -> Scores:
    """The measure and its interval from both, best first. The other columns stay people's."""
    own = scores.table.set_index("method")
    table = outcomes.leaderboard().table.drop(columns="coverage")
    table = table.rename(columns={"accuracy": measure.column, "cases": measure.cases})
    table = table.join(own[own.columns.difference(table.columns)], on="method")
    count = outcomes.by_model.count().max()
    part = f"{measure.name} also rests on {count:,} {measure.cases} that the model {labels.model} answered."
    conclusion = mean_conclusion(table, measure)
    return replace(
        scores, table=table[scores.table.columns], conclusion=conclusion, notes=[*scores.notes, part]
    )


def _right(asked: Evaluation, choices: pd.Series) -> pd.DataFrame:
    side = choices.map(dict(zip(SIDES, (1, -1), strict=True))).to_numpy(np.float64)
    return pd.DataFrame(
        {
            name: np.where(
                asked.marks[name].counted & np.isfinite(side), side * (one[:, 0] - one[:, 1]) > 0, np.nan
            )
            for name, one in asked.scores.items()
        }
    )


def _helps(labels: ModelLabels, outcomes: Outcomes) -> bool:
    return (
        labels.with_people.beats_chance
        and outcomes.by_people.count().max() >= FEWEST_TO_COMBINE
        and bool(outcomes.by_model[~outcomes.finished].count().any())
    )


def _models_own(conclusion: str, labels: ModelLabels) -> str:
    if labels.is_chance:
        return f"No conclusion: only the model {labels.model} has answered, and it is no better than chance."
    return f"This verdict is the model's alone; no person has checked {labels.model}. {conclusion}"


def _with_verdict(results: EvaluationResults, labels: ModelLabels, outcomes: Outcomes) -> EvaluationResults:
    remarks = labels.notes if labels.model else []
    if _helps(labels, outcomes):
        remarks.append("People's answers correct for its errors, so the intervals hold even if it is biased.")
    elif labels.model and outcomes.finished.any():
        outcomes = replace(outcomes, by_model=outcomes.by_model * np.nan)
        remarks.append(
            "These figures are people's alone. A model counts once it has beaten chance on "
            f"{FEWEST_TO_COMBINE} or more of their {labels.campaign.kind.unit}, and has answered others too."
        )
    stopping = _stopping(outcomes) if len(outcomes.by_people.columns) > 1 else None
    remarks += [stopping.reason] if stopping else []
    return replace(results, notes=results.notes + remarks, stopping=stopping, campaign_notes=tuple(remarks))


def _stopping(outcomes: Outcomes) -> Stopping:
    lead = outcomes.assured_lead()
    if lead <= -NEGLIGIBLE:
        return Stopping(False, "The verdict is not settled: it needs more answers from people.")
    leader = method_label(outcomes.ranked[0])
    found = f"{leader} is best" if lead > 0 else f"no method beats {leader} by a whole point"
    return Stopping(True, f"The verdict is settled, and people can stop: {found}.")
