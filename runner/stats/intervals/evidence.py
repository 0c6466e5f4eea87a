"""What an interval needs to know of a procedure's held-out predictions. It is small, and it subtracts."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

_ARRAYS = ("scores", "weights", "sketches", "halves")


def mean_score(scores: np.ndarray, weights: np.ndarray) -> float:
    """Over the passes that have a score."""
    known = np.isfinite(scores)
    return float(np.average(scores[known], weights=weights[known])) if known.any() else np.nan


@dataclass(frozen=True, eq=False)
class Evidence:
    """One procedure at one size, or the difference of two. Sizes count groups where there are any."""

    #: Each pass's score, NaN where it has none, and its held-out rows. With one test set a pass is a draw.
    scores: np.ndarray
    weights: np.ndarray
    #: (2, buckets): the mean sketch of the even passes and that of the odd ones, of `sketched` in all.
    sketches: np.ndarray
    sketched: int
    #: The score of the same estimator on halves of the pool. Halves 2i and 2i + 1 share no row.
    halves: np.ndarray
    size: int
    #: The training side of a split, and the folds of a pass: 1 where there is one test set.
    pool: int
    folds: int
    bootstrap: bool
    #: The independent cases behind the score, and the most degrees of freedom that the clusters allow.
    cases: float
    df: float
    #: As in an Interval.
    too_few: str = ""

    @property
    def estimate(self) -> float:
        return mean_score(self.scores, self.weights)

    def __sub__(self, other: "Evidence") -> "Evidence":
        return replace(
            self,
            scores=self.scores - other.scores,
            sketches=self.sketches - other.sketches,
            sketched=min(self.sketched, other.sketched),
            halves=self.halves - other.halves,
            cases=min(self.cases, other.cases),
            df=min(self.df, other.df),
            too_few=self.too_few or other.too_few,
        )

    def record(self) -> dict[str, Any]:
        """As JSON values, in which null stands for NaN and for an infinite `df`."""
        values = asdict(self)
        for name in (*_ARRAYS, "df"):
            numbers = np.array(values[name], dtype=object)
            numbers[~np.isfinite(values[name])] = None
            values[name] = numbers.tolist()
        return values

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Evidence":
        values: dict[str, Any] = dict(record, df=record["df"] or np.inf)
        values.update({name: np.array(record[name], dtype=float) for name in _ARRAYS})
        return cls(**values)
