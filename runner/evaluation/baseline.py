"""The score of doing nothing: always the commonest class, the class shares, or the mean."""

import numpy as np

from ..data.dataset import Dataset
from ..stats.metrics import Metric, Prediction


def baseline_score(data: Dataset, metric: Metric) -> float:
    learned = data.y[data.pool]
    y = learned if data.test is None else data.y[data.test]
    if not data.classes:
        return metric.score(y, Prediction(np.full(len(y), learned.mean())), 0)
    shares = np.bincount(learned, minlength=len(data.classes)) / len(learned)
    proba = np.broadcast_to(shares, (len(y), len(shares)))
    rank = proba[:, 1] if len(shares) == 2 else proba
    return metric.score(y, Prediction(np.full(len(y), shares.argmax()), rank, proba), len(shares))
