"""One training sample, preprocessed once for all the models that are fitted on it."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ..data.dataset import Dataset, Rows
from ..data.splits import fold_numbers, stream
from ..models import target_means
from ..models.native import NativeEncoder
from ..models.preprocess import Encoder, Layout, Preprocess, Summary, gather, layout_of
from ..models.text import Components, TfIdf

#: How a model takes a table.
#: dense: one-hot columns, target means for crowded categories, and components for text.
#: sparse: a column for every category and every word.
#: native: numbers and categories' codes as they are, and the rest as in dense.
#: all_native: the same, with codes for crowded categories too.
Form = Literal["dense", "sparse", "native", "all_native"]


@dataclass(eq=False)
class Encoded:
    """A sample as estimators see it. `counts` says how often each of `rows` stands in the sample."""

    encoder: Any
    X: Any
    y: np.ndarray
    counts: np.ndarray
    rows: Rows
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
        self.layout = layout or layout_of(data)
        self._encoded: dict[tuple[Preprocess, Form, bool], Encoded] = {}
        self._summaries: dict[tuple[int, bool], tuple[Any, Any]] = {}
        self._narrower: Sample | None = None

    def without(self, columns: frozenset[int]) -> "Sample":
        """The same rows, for a model that must not see these columns."""
        if columns == self.layout.without:
            return self
        if self._narrower is None or self._narrower.layout.without != columns:
            self._narrower = Sample(self.data, self.rows, self.seed, Layout(self.data.columns, columns))
            self._narrower._summaries = self._summaries
        return self._narrower

    @cached_property
    def y(self) -> np.ndarray:
        """What models learn for each of `rows`."""
        return self._targets(self.rows)

    @cached_property
    def distinct(self) -> tuple[Rows, np.ndarray] | None:
        """The distinct rows and their counts, if any row is repeated."""
        rows, counts = np.unique(self.rows, return_counts=True)
        return (rows, counts.astype(float)) if len(rows) < len(self.rows) else None

    def encode(self, preprocess: Preprocess, *, counted: bool = False, form: Form = "dense") -> Encoded:
        """With `counted`, a repeated row stands once, and the estimator must take the counts as weights."""
        distinct = self.distinct if counted else None
        key = (preprocess, form, distinct is not None)
        if key not in self._encoded:
            rows, counts = distinct or (self.rows, np.ones(len(self.rows)))
            encoder, summarised = self._encoder(preprocess, form)
            if distinct and summarised:
                first = np.unique(self.rows, return_index=True)[1]
                summarised = [block[first] for block in summarised]
            X = encoder.fit_encode(gather(self.data, rows), counts, summarised)
            self._encoded[key] = Encoded(encoder, X, self._targets(rows), counts, rows)
        return self._encoded[key]

    def _targets(self, rows: Rows) -> np.ndarray:
        y = np.asarray(self.data.y)[rows]
        return np.log1p(y) if self.data.transform == "log" else y

    def _encoder(self, preprocess: Preprocess, form: Form) -> tuple[Encoder | NativeEncoder, list[Any]]:
        """An unfitted encoder, and its summaries' columns for `rows`."""
        has_all = form in ("sparse", "all_native") or (form == "dense" and preprocess.max_categories)
        layout = self.layout.uncrowded if has_all else self.layout
        fitted = [self._summary(j, form == "sparse") for j in (*layout.crowded, *layout.text)]
        summaries, blocks = [summary for summary, _ in fitted], [block for _, block in fitted]
        if form in ("native", "all_native"):
            return NativeEncoder(layout, preprocess, summaries), blocks
        return Encoder(layout, preprocess, summaries, sparse=form == "sparse"), blocks

    def _summary(self, position: int, sparse: bool) -> tuple[Any, Any]:
        if (position, sparse) not in self._summaries:
            self._summaries[position, sparse] = self._summarise(position, sparse)
        return self._summaries[position, sparse]

    def _summarise(self, position: int, sparse: bool) -> tuple[Summary, Any]:
        data, rows = self.data, self.rows
        if data.columns[position].kind != "text":
            means = target_means.TargetMeans(position)
            fold = fold_numbers(data, rows, target_means.FOLDS, stream(self.seed, "target means"))
            return means, means.fit_encode(data, rows, self.y, fold)
        if sparse:
            words = TfIdf(position)
            return words, words.fit_encode(data, rows)
        words, weighted = self._summary(position, sparse=True)
        components = Components(words)
        return components, components.fit_encode(weighted, self.seed)
