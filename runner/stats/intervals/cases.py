"""How many independent cases a score rests on, and when they are too few for a verdict."""

from collections.abc import Sequence

import numpy as np

from ..metrics import Metric, Prediction
from ..metrics.losses import MeanLoss

#: With fewer clusters than this, or fewer outside the commonest class, no variance is known well enough.
FEWEST = 10


def weighs_classes(metric: Metric) -> bool:
    """Whether a rare class counts for as much as a common one, so that its few rows decide the score."""
    return not isinstance(metric.formula, MeanLoss) and "regression" not in metric.tasks


def count_cases(metric: Metric, y: np.ndarray, clusters: np.ndarray | None) -> float:
    """All the rows or, for a metric that weighs classes, those of the rarest class.

    A cluster's rows are neither one case nor all separate ones, so they count as the geometric mean of both.
    """
    sets = [y == label for label in np.unique(y)] if weighs_classes(metric) else [np.ones(len(y), dtype=bool)]
    counts = np.sqrt([rows.sum() * _clusters_among(rows, clusters) for rows in sets])
    if len(counts) > 2:  # Each class is only its part of an average, and could miss about 4 / (count + 4).
        return float(1 / np.mean(1 / (counts + 4)) - 4)
    return float(min(counts, default=0.0))


def count_flagged(metric: Metric, prediction: Prediction, n_classes: int) -> float:
    """Precision rests on the rows that were flagged, which may be fewer still. No limit for other metrics."""
    if metric.name != "precision" or n_classes != 2:
        return np.inf
    return float(np.count_nonzero(np.asarray(prediction.value)))


def clusters_df(clusters: np.ndarray) -> float:
    """The most degrees of freedom that rows in these clusters can give: Kish's effective number, less one.

    It is at least 2, since a jackknife already overstates the variance where one cluster holds most rows.
    """
    sizes = np.unique(clusters, return_counts=True)[1]
    return max(len(clusters) ** 2 / float(sizes @ sizes) - 1, 2.0)


def too_few(y: np.ndarray, classes: Sequence[str], clusters: np.ndarray | None, noun: str) -> str:
    """What a verdict on these rows would lack, as a clause; else nothing. `noun` names one cluster.

    Without `classes`, only the number of clusters counts.
    """
    count, which = _clusters_among(np.ones(len(y), dtype=bool), clusters), ""
    if count >= FEWEST and classes:
        commonest = int(np.bincount(y).argmax())
        count = _clusters_among(y != commonest, clusters)
        which = f" of '{classes[1 - commonest]}'" if len(classes) == 2 else f" outside '{classes[commonest]}'"
    if count >= FEWEST:
        return ""
    tested = f"{count} {noun}{'' if count == 1 else 's'}{which}"
    return f"{tested} to test on {'is' if count == 1 else 'are'} too few, as it takes at least {FEWEST}"


def _clusters_among(rows: np.ndarray, clusters: np.ndarray | None) -> int:
    return int(rows.sum()) if clusters is None else int(np.count_nonzero(np.bincount(clusters[rows])))
