"""Score a pass: the held-out predictions of several fits, which between them cover the rows.

Counts and mean losses are taken over all the rows at once, so that each row weighs the same and no class
drops out. AUC counts only the pairs within a fold, because two fits rank on different scales and pooling
them reads too low (Forman and Scholz, 2010).
"""

from typing import NamedTuple

import numpy as np

from . import Metric, Prediction, ranking


class Scored(NamedTuple):
    score: float
    influence: np.ndarray | None = None


def score_pass(
    metric: Metric,
    y: np.ndarray,
    prediction: Prediction,
    sizes: list[int],
    n_classes: int,
    *,
    influence: bool,
) -> Scored:
    """`sizes` are the rows of each fold, which come one after the other."""
    by_fold = metric.name == "roc_auc" and len(sizes) > 1 and len(y)
    if by_fold and prediction.rank is not None:
        found = _within_folds(y, prediction.rank, np.cumsum([0, *sizes]), n_classes, influence)
        if found is not None:
            return Scored(*found)
    score = metric.score(y, prediction, n_classes)
    return Scored(
        score, metric.influence(y, prediction, n_classes) if influence and np.isfinite(score) else None
    )


def _within_folds(
    y: np.ndarray, rank: np.ndarray, ends: np.ndarray, n_classes: int, influence: bool
) -> tuple[float, np.ndarray | None] | None:
    """The mean over classes. None where most rows meet no rival in their fold, as with one group a fold."""
    rivals = [(y == 1, rank)] if n_classes == 2 else [(y == c, rank[:, c]) for c in np.unique(y)]
    found = [_paired(positive, own, ends, influence) for positive, own in rivals]
    if any(each is None for each in found):
        return None
    scores, influences = zip(*filter(None, found), strict=True)
    return float(np.mean(scores)), np.mean(influences, axis=0) if influence else None


def _paired(
    positive: np.ndarray, rank: np.ndarray, ends: np.ndarray, with_influence: bool
) -> tuple[float, np.ndarray] | None:
    hits = np.diff(np.concatenate([[0], positive.cumsum()])[ends])
    misses = np.diff(ends) - hits
    pairs = hits * misses.astype(float)
    rarer = hits if hits.sum() <= misses.sum() else misses
    if 2 * rarer[pairs > 0].sum() <= rarer.sum():
        return None
    folds = {j: slice(ends[j], ends[j + 1]) for j in np.flatnonzero(pairs)}
    scores = {j: ranking.auc(positive[rows], rank[rows]) for j, rows in folds.items()}
    score = sum(pairs[j] * scores[j] for j in folds) / pairs.sum()
    influence = np.zeros(len(rank))
    for j, rows in folds.items() if with_influence else ():
        own = ranking.auc_influence(positive[rows], rank[rows]) * pairs[j] / (hits[j] + misses[j])
        influence[rows] = own + (scores[j] - score) * np.where(positive[rows], misses[j], hits[j])
    return float(score), influence * len(rank) / pairs.sum()
