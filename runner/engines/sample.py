"""One training sample, preprocessed once for all the models that are fitted on it."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..models.preprocess import Encoder, Layout, Preprocess, gather


@dataclass(eq=False)
class Encoded:
    """A sample as estimators see it. `counts` says how often each row stands in the sample."""

    encoder: Encoder
    X: np.ndarray
    y: np.ndarray
    counts: np.ndarray
    #: The latest work that models fitted on this sample share, and the seconds that it took.
    shared: dict[Hashable, tuple[Any, float]] = field(default_factory=dict)

    def reuse(self, key: Hashable, make: Callable[[], Any]) -> tuple[Any, float]:
        """What `make` gives, and the seconds saved if it was there. A new key frees the last one's memory."""
        if key in self.shared:
            return self.shared[key]
        self.shared.clear()
        started = time.perf_counter()
        self.shared[key] = make(), time.perf_counter() - started
        return self.shared[key][0], 0.0


class Sample:
    def __init__(self, data: Dataset, rows: Rows, seed: int, layout: Layout | None = None) -> None:
        self.data, self.rows, self.seed = data, rows, seed
        self.layout = layout or Layout(data.columns)
        #: The only rows that will be predicted, where the caller knows them.
        self.asked: Rows | None = None
        self._encoded: dict[tuple[Preprocess, bool], Encoded] = {}
        self._narrower: Sample | None = None

    def without(self, columns: frozenset[int]) -> "Sample":
        """The same rows, for a model that must not see these columns."""
        if columns == self.layout.without:
            return self
        if self._narrower is None or self._narrower.layout.without != columns:
            self._narrower = Sample(self.data, self.rows, self.seed, Layout(self.data.columns, columns))
        return self._narrower

    @cached_property
    def y(self) -> np.ndarray:
        """What models learn for each of `rows`."""
        return np.asarray(self.data.y)[self.rows]

    @cached_property
    def distinct(self) -> tuple[Rows, np.ndarray] | None:
        """The distinct rows and their counts, if any row is repeated."""
        rows, counts = np.unique(self.rows, return_counts=True)
        return (rows, counts.astype(float)) if len(rows) < len(self.rows) else None

    def encode(self, preprocess: Preprocess, *, counted: bool = False) -> Encoded:
        """With `counted`, a repeated row stands once, and the estimator must take the counts as weights."""
        distinct = self.distinct if counted else None
        key = (preprocess, distinct is not None)
        if key not in self._encoded:
            rows, counts = distinct or (self.rows, np.ones(len(self.rows)))
            encoder = Encoder(self.layout, preprocess)
            X = encoder.fit_transform(gather(self.data, rows), counts)
            X.flags.writeable = False  # the next model must find it as it is
            self._encoded[key] = Encoded(encoder, X, np.asarray(self.data.y)[rows], counts)
        return self._encoded[key]
