"""What an interval needs to know of a procedure's held-out predictions. It is small, and it subtracts."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

_LINEAR = ("scores", "sketches", "splits", "halves", "half_noise")


@dataclass(frozen=True, eq=False)
class Evidence:
    """One procedure at one size, or the difference of two. Sizes count groups where there are any."""

    #: Each pass's score, NaN where it has none, and its held-out rows. With one test set a pass is a draw.
    scores: np.ndarray
    weights: np.ndarray
    #: (2, buckets): the mean sketch of the even passes, and that of the odd ones.
    sketches: np.ndarray
    #: The score of each split of the first passes, to first order; NaN where it has none.
    splits: np.ndarray
    #: The score of the same estimator on halves of the pool. Halves 2i and 2i + 1 share no row.
    halves: np.ndarray
    #: (halves, folds): each half's splits, less its score.
    half_noise: np.ndarray
    size: int
    #: The training side of a split, and the folds of a pass: 1 where there is one test set.
    pool: int
    folds: int
    bootstrap: bool
    #: The independent cases behind the score, and the most degrees of freedom that the clusters allow.
    cases: float
    df: float

    @property
    def estimate(self) -> float:
        known = np.isfinite(self.scores)
        return float(np.average(self.scores[known], weights=self.weights[known])) if known.any() else np.nan

    def __sub__(self, other: "Evidence") -> "Evidence":
        gaps: Any = {name: getattr(self, name) - getattr(other, name) for name in _LINEAR}
        return replace(self, **gaps, cases=min(self.cases, other.cases), df=min(self.df, other.df))

    def record(self) -> dict[str, Any]:
        """As JSON values, in which null stands for NaN and for an infinite `df`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            k: np.where(np.isfinite(v), v, None).tolist() if k != "bootstrap" else v
            for k, v in values.items()
        }

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Evidence":
        arrays = {name: np.array(record[name], dtype=float) for name in (*_LINEAR, "weights")}
        return cls(**record | arrays | {"df": record["df"] or np.inf})
