"""Scores read off the confusion matrix, and each row's influence on them.

Each is a mean over classes of hits / (a * rows of the class + (1 - a) * rows predicted as it): recall has
a = 1, precision a = 0 and F1 a = 1/2.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class HitRate:
    #: The `a` above.
    actual_weight: float
    #: Average over the classes that occur in y, even of two. Otherwise take the positive class of two, and
    #: of more all that occur or are predicted.
    balanced: bool = False

    def score(self, y: np.ndarray, value: np.ndarray, n_classes: int) -> float:
        rate, _, counted = self._rates(y, value, n_classes)
        return float(rate[counted].mean()) if counted.any() else np.nan

    def influence(self, y: np.ndarray, value: np.ndarray, n_classes: int) -> np.ndarray:
        y, value = y.astype(np.intp), value.astype(np.intp)
        rate, base, counted = self._rates(y, value, n_classes)
        slope = np.divide(counted * len(y) / counted.sum(), base, out=np.zeros(n_classes), where=base > 0)
        cost, a = slope * rate, self.actual_weight
        return (y == value) * slope[y] - a * cost[y] - (1 - a) * cost[value]

    def _rates(
        self, y: np.ndarray, value: np.ndarray, n_classes: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each class its rate, the rate's denominator, and whether it counts in the mean."""
        y, value = y.astype(np.intp, copy=False), value.astype(np.intp, copy=False)
        actual, predicted = np.bincount(y, minlength=n_classes), np.bincount(value, minlength=n_classes)
        base = self.actual_weight * actual + (1 - self.actual_weight) * predicted
        hits = np.bincount(y, y == value, minlength=n_classes)
        if self.balanced:
            counted = actual > 0
        elif n_classes == 2:
            # Flagging none of the positives is the model's fault and scores 0; having none is not.
            counted = np.array([False, actual[1] + base[1] > 0])
        else:
            counted = actual + predicted > 0
        return np.divide(hits, base, out=np.zeros(n_classes), where=base > 0), base, counted
