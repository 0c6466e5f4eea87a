"""A score that came out all but perfect, although the quick checks on loading saw no reason for it."""

from collections.abc import Sequence

import numpy as np

from ..data.dataset import Dataset, Rows
from ..data.quick import are_kind, balanced_rows, sample_size
from ..read.finding import Finding
from ..read.words import listed
from ..report.wording import number
from ..stats.metrics import Metric
from ..store.result import Headline

#: The share of doing nothing's loss that an all but perfect score leaves, and its interval's worse end.
_LEFT, _AT_WORST = 0.005, 0.05
#: The share of the target's variation that a tree on a few columns must explain in held-out rows.
_EXPLAINED = 0.9
_MOST_COLUMNS = 5
_REASONS = {"give_away", "near_perfect", "near_copies"}


def suspect_score(
    data: Dataset, metric: Metric, baseline: float, scores: Sequence[Headline]
) -> list[Finding]:
    if data.predictions or _REASONS & {finding.code for finding in data.findings}:
        return []
    perfect = [each for each in scores if each.name == metric.label and _is_perfect(each, metric, baseline)]
    if not perfect:
        return []
    best = max(perfect, key=lambda each: metric.sign * each.value)
    text = f"{best.model} scores all but perfectly on held-out rows ({metric.label} {number(best.value)})"
    if names := _few_columns(data):
        text += (
            f", and trees do nearly as well from {listed(names)} alone. Add to data.drop whatever would not "
            "be known when a prediction is needed."
        )
        return [Finding("near_perfect", text, "warning")]
    text += (
        ", though no few columns or near-copies account for it. Unless the task is known to be easy, look "
        "for columns that were filled in after the outcome, or for rows that come from the same source."
    )
    return [Finding("near_perfect", text, "warning")]


def _is_perfect(score: Headline, metric: Metric, baseline: float) -> bool:
    if score.low is None or score.high is None:
        return False
    ideal, worst = (metric.high, score.low) if metric.greater_is_better else (metric.low, score.high)
    power = 2 if metric.in_target_units else 1  # so that RMSE is judged as R² is
    left, at_worst, whole = (abs(each - ideal) ** power for each in (score.value, worst, baseline))
    return 0 < whole < np.inf and left <= _LEFT * whole and at_worst <= _AT_WORST * whole


def _few_columns(data: Dataset) -> list[str]:
    """The fewest of the columns that trees rely on most with which they predict held-out rows well."""
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    usable = np.flatnonzero(~are_kind(data, "text"))
    rows = balanced_rows(data, data.pool, sample_size(data) // 2)
    X, y = np.clip(data.X[rows][:, usable], -1e30, 1e30), data.y[rows]
    train = np.unique(data.clusters_of(rows), return_inverse=True)[1] % 3 > 0
    if not len(usable) or min(train.sum(), (~train).sum()) < 5:
        return []
    kind = ExtraTreesClassifier if data.classes else ExtraTreesRegressor

    def fitted(columns: Rows) -> ExtraTreesClassifier | ExtraTreesRegressor:
        return kind(10, max_features=None, random_state=0).fit(X[train][:, columns], y[train])

    ranked = np.argsort(-fitted(np.arange(len(usable))).feature_importances_, kind="stable")
    by_chance = np.bincount(y).max() / len(y) if data.classes else 0.0
    for count in range(1, min(_MOST_COLUMNS, len(usable)) + 1):
        columns = np.sort(ranked[:count])
        if fitted(columns).score(X[~train][:, columns], y[~train]) >= 1 - (1 - _EXPLAINED) * (1 - by_chance):
            return [data.columns[j].name for j in usable[columns]]
    return []
