"""Cross-validate every setting of a model's grid, and correct the winner's score for having been picked."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.splits import Split
from ..errors import RunError
from ..evaluation.design import on_splits
from ..models.model import Model
from ..stats import choice
from ..stats.intervals.interval import Interval
from ..stats.metrics import Prediction
from .context import Context

#: Out-of-fold predictions held for one model: a cell for each setting, row and (unless labels) class.
MAX_KEPT_CELLS = 30_000_000


@dataclass(frozen=True)
class CrossValidated:
    #: A line for each of `model.settings()`, under scikit-learn's column names.
    table: pd.DataFrame
    best: int
    simplest: int
    corrected: Interval


def cross_validate(context: Context, model: Model, folds: list[Split]) -> CrossValidated:
    data, metric, stage = context.data, context.metric, f"search {model.label}"
    candidates = [model.at(**setting) for setting in model.settings()]
    design = on_splits(data, context.seed, folds, pooled=False)
    width = 1 if metric.needs == "value" else len(data.classes)
    room = max(MAX_KEPT_CELLS // (width * sum(len(fold.test) for fold in folds)), 2)
    all_kept = len(candidates) <= room
    scored = context.run_design(stage, candidates, design, [metric], [metric.needs] if all_kept else False)
    if len(scored.failures) == scored.scores.size:
        raise RunError(f"models.{model.label} failed on every draw: {scored.failures[0, 0]}")
    context.remarks.on_failures(model.label, scored.failures.values())
    scores = choice.scored_folds(scored.scores)
    if not scores.size or np.isnan(mean := scores.mean(axis=1)).all():
        reason = next(iter(scored.failures.values()), f"{metric.label} is undefined on its test rows")
        raise RunError(f"models.{model.label}: every setting failed on some fold: {reason}")
    merit, ranks = metric.sign * scores, choice.ranks(metric.sign * mean)
    best, simplest, positions = int(ranks.argmin()), choice.first_within_one_se(merit), np.arange(len(mean))
    test_to_train = float(np.mean([len(fold.test) / len(fold.train) for fold in folds]))
    failures = {i: reason for (i, _), reason in scored.failures.items() if np.isnan(mean[i])}
    table = pd.DataFrame(
        {"mean_test_score": mean, "std_test_score": scores.std(axis=1), "rank_test_score": ranks}
        | {"best": positions == best, "one_se": positions == simplest}
        | {"like_best": choice.like_the_best(merit, test_to_train, context.level)}
        | {
            f"{statistic}_{name}": pd.DataFrame(getattr(scored, name)).agg(statistic, axis=1, **options)
            for name in ("fit_time", "score_time")
            for statistic, options in (("mean", {}), ("std", {"ddof": 0}))
        }
        | {f"split{j}_test_score": column for j, column in enumerate(scored.scores.T)}
        | {"failure": [failures.get(i) for i in range(len(candidates))]}
    )
    rivals = np.sort(np.argsort(ranks, kind="stable")[: min(room, np.isfinite(mean).sum())]).tolist()
    if not all_kept:  # only the leaders' predictions fit in memory, so those are fitted again
        leaders = [candidates[i] for i in rivals]
        scored = context.run_design(f"{stage}, leaders", leaders, design, [metric], [metric.needs])
        rivals = list(range(len(rivals)))
    used = np.flatnonzero(np.isfinite(scored.scores[rivals[0]])).tolist()
    pooled = [_pooled([scored.predictions[i, j] for j in used], metric.needs) for i in rivals]
    rows = np.concatenate([folds[j].test for j in used])
    return CrossValidated(table, best, simplest, context.corrected_winner(rows, pooled))


def _pooled(folds: list[Prediction], field: str) -> Prediction:
    """One setting's predictions of all folds. Each fit ranks on its own scale, so ranks become shares."""
    parts = [getattr(prediction, field) for prediction in folds]
    if field == "rank":
        parts = [
            (pd.DataFrame(part).rank().to_numpy().reshape(part.shape) - 0.5) / len(part) for part in parts
        ]
    return Prediction(**{field: np.concatenate(parts)})
