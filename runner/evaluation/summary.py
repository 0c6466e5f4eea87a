"""A pass, reduced from its predictions to what an interval needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.dataset import Dataset, Rows
from ..stats.intervals import cases
from ..stats.intervals.sketch import assign_buckets, sketch
from ..stats.metrics import Metric, Prediction
from ..stats.metrics.passes import score_pass
from .design import Pass

#: Only this many passes of a size are sketched: more would not change the mean sketch.
SKETCHED = 24


class Summary(NamedTuple):
    score: float = np.nan
    rows: int = 0
    sketch: np.ndarray | None = None
    #: The rows that it flagged, where the metric rests on those alone.
    flagged: float | None = None


@dataclass(frozen=True)
class Buckets:
    """Each tested row's bucket, for sketches."""

    of_row: np.ndarray
    count: int

    @classmethod
    def of(cls, data: Dataset, tested: Rows) -> "Buckets":
        of_row = np.zeros(len(data.y), dtype=np.int16)
        of_row[tested], count = assign_buckets(data.clusters_of(tested), ordered=data.time is not None)
        return cls(of_row, count)


def summarise(
    data: Dataset,
    metric: Metric,
    which: Pass,
    tests: Sequence[Rows],
    predictions: Sequence[Prediction | None],
    buckets: Buckets,
) -> Summary:
    """`tests` and `predictions` are those of each draw of the pass; None leaves a draw out."""
    used = [(test, each) for test, each in zip(tests, predictions, strict=True) if each and len(test)]
    if not used:
        return Summary()
    rows, joined = np.concatenate([test for test, _ in used]), Prediction.joined([each for _, each in used])
    detailed = not which.on_half and which.number < SKETCHED
    sizes = [len(test) for test, _ in used]
    found = score_pass(metric, data.y[rows], joined, sizes, len(data.classes), influence=detailed)
    if found.influence is None:
        return Summary(found.score, len(rows))
    sketched = sketch(found.influence, buckets.of_row[rows], buckets.count, grouped=data.clusters is not None)
    flagged = cases.count_flagged(metric, joined, len(data.classes))
    return Summary(found.score, len(rows), sketched, flagged if flagged < len(rows) else None)


def too_few(data: Dataset, tested: Rows, *, by_class: bool = True) -> str:
    """What a verdict on these held-out rows would lack, as a clause; else nothing."""
    noun = "group" if data.group else "row" if data.clusters is None else "distinct row"
    clusters = data.ties_among(tested)
    return cases.too_few(data.y[tested], data.classes if by_class else (), clusters, noun)
