"""A table for models that take gaps and categories as they are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from .preprocess import FARTHEST, Layout, Preprocess, Summary, gather, summary_labels

#: Boosters work in single precision. Numbers whose typical size is within this factor of 1 stay as they are.
_USUAL_SIZE = 1e20


class NativeEncoder:
    """The output has the categories' codes, the numbers and then the summaries. A gap is NaN.

    Categories come first because scikit-learn's boosting moves them there, and then applies `interaction_cst`
    to the moved columns. A category that the sample lacks counts as missing.
    """

    def __init__(self, layout: Layout, settings: Preprocess, summaries: Sequence[Summary] = ()) -> None:
        self.layout, self.settings, self.summaries = layout, settings, summaries

    def fit_encode(self, X: np.ndarray, counts: np.ndarray, summarised: Sequence[Any] = ()) -> np.ndarray:
        offsets = self.layout.offsets
        numbers, slots = self.layout.split(X)
        seen = self.layout.seen_slots(slots, counts, self.settings.max_categories)
        seen = np.setdiff1d(seen, offsets[1:] - 1, assume_unique=True)
        first = seen.searchsorted(offsets)
        self.codes = np.full(offsets[-1], np.nan)
        self.codes[seen] = np.arange(len(seen)) - np.repeat(first[:-1], np.diff(first))
        self.kept = np.flatnonzero(~np.isnan(numbers).all(axis=0))
        self.scale = np.array([_unit(numbers[:, j]) for j in self.kept])
        return self._join(numbers, slots, summarised)

    def encode(self, data: Dataset, rows: Rows) -> np.ndarray:
        summarised = [summary.encode(data, rows) for summary in self.summaries]
        return self._join(*self.layout.split(gather(data, rows)), summarised)

    def labels(self) -> list[tuple[str, str]]:
        """For each output column, the name of the table's column that it comes from, and its own."""
        columns = self.layout.columns
        names = [columns[j].name for j in (*self.layout.coded, *self.layout.numeric[self.kept])]
        return [(name, name) for name in names] + summary_labels(self.summaries, columns)

    def _join(self, numbers: np.ndarray, slots: np.ndarray, summarised: Sequence[Any]) -> np.ndarray:
        with np.errstate(over="ignore"):
            numbers = (numbers.take(self.kept, axis=1) / self.scale).clip(-FARTHEST, FARTHEST)
        encoded = np.hstack([self.codes[slots], numbers, *summarised])
        encoded.flags.writeable = False  # the next model must find it as it is
        return encoded


def _unit(numbers: np.ndarray) -> float:
    sizes = np.abs(numbers)
    sizes = sizes[sizes > 0][:101]
    typical = float(np.sort(sizes)[len(sizes) // 2]) if len(sizes) else 1.0
    return 1.0 if 1 / _USUAL_SIZE < typical < _USUAL_SIZE else typical
