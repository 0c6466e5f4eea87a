"""Imputation, scaling and one-hot encoding, fitted on one training sample.

The result equals scikit-learn's SimpleImputer(add_indicator=True) and scaler for numbers, beside its
OneHotEncoder(handle_unknown="ignore") for categories. Written out, it costs a small part of those, takes
counts in place of repeated rows, and can be folded into a linear model's coefficients.
"""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from ..data.dataset import Column, Dataset, Rows

#: A column with more categories than this is crowded: only a sparse matrix gives each a column of its own.
FEW_CATEGORIES = 100
#: The components that a column of text is reduced to, for a model that takes no sparse matrix.
TEXT_COMPONENTS = 50
#: A wild cell is held within this many spreads of the centre, which single precision can still write.
FARTHEST = 1e30


class Preprocess(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scale: Literal["standard", "minmax", "none"]
    impute: Literal["mean", "median", "none"]
    #: If set, every column is one-hot encoded, and its rarer categories beyond this many count as unseen.
    max_categories: int | None = Field(default=None, ge=1)

    @field_validator("scale", "impute", mode="before")
    @classmethod
    def _off(cls, value: object) -> object:
        return "none" if value is None or value is False else value


def gather(data: Dataset, rows: Rows) -> np.ndarray:
    """A copy of these rows' features, as a plain array even where the table is memory-mapped."""
    return np.asarray(data.X).take(rows, axis=0)


class Layout:
    """The positions of the numbers, categories, crowded categories and texts that a model may see.

    Each category of a column in `coded`, and that column's missing, has a slot.
    """

    def __init__(
        self, columns: Sequence[Column], without: frozenset[int] = frozenset(), *, crowds: bool = True
    ) -> None:
        # A fitted model keeps its layout, and may be pickled and sent on: it must not keep the sentences.
        self.columns = [replace(each, levels=()) if each.kind == "text" else each for each in columns]
        self.without = without
        roles = np.array([_role(column, crowds) for column in columns], dtype=object)
        roles[list(without)] = None
        self.numeric: np.ndarray = np.flatnonzero(roles == "numeric")
        self.coded: np.ndarray = np.flatnonzero(roles == "coded")
        self.crowded: np.ndarray = np.flatnonzero(roles == "crowded")
        self.text: np.ndarray = np.flatnonzero(roles == "text")
        slots = [len(columns[j].levels) + 1 for j in self.coded.tolist()]
        self.offsets: np.ndarray = np.cumsum([0, *slots])
        #: Whether every column that is used is in `numeric` or `coded`.
        self.is_plain = not len(self.crowded) and not len(self.text)
        self.is_empty = self.is_plain and not len(self.numeric) and not len(self.coded)

    @cached_property
    def uncrowded(self) -> "Layout":
        """This layout with a slot for every category, however many there are."""
        return Layout(self.columns, self.without, crowds=False) if len(self.crowded) else self

    def split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, which may be X itself, and each category cell's slot."""
        slots = X[:, self.coded].astype(np.intp) + self.offsets[:-1]
        return (X if len(self.numeric) == X.shape[1] else X.take(self.numeric, axis=1)), slots

    def width(self, settings: Preprocess) -> int:
        """About how many columns a dense encoding gives."""
        layout = self.uncrowded if settings.max_categories else self
        one_hot = (np.diff(layout.offsets) - 1).clip(max=settings.max_categories or FEW_CATEGORIES)
        return len(self.numeric) + int(one_hot.sum()) + len(layout.crowded) + TEXT_COMPONENTS * len(self.text)

    def seen_slots(self, slots: np.ndarray, weights: np.ndarray, most: int | None) -> np.ndarray:
        """The slots that these rows fill; of each column, only the `most` commonest."""
        offsets = self.offsets
        tally = np.bincount(slots.ravel(), np.repeat(weights, slots.shape[1]), minlength=offsets[-1])
        for j in np.flatnonzero(np.diff(offsets) > most) if most else ():
            levels = tally[offsets[j] : offsets[j + 1]]
            levels[np.argsort(-levels, kind="stable")[most:]] = 0
        return np.flatnonzero(tally)


_layouts: weakref.WeakKeyDictionary[Dataset, Layout] = weakref.WeakKeyDictionary()


def layout_of(data: Dataset) -> Layout:
    """The layout of all its columns, which is made once for all the samples of a table."""
    if data not in _layouts:
        _layouts[data] = Layout(data.columns)
    return _layouts[data]


def _role(column: Column, crowds: bool) -> str:
    if column.kind == "text":
        return "text"
    if not column.is_coded:
        return "numeric"
    return "crowded" if crowds and len(column.levels) > FEW_CATEGORIES else "coded"


class Summary(Protocol):
    """Numbers that stand for one column of text or of many categories, fitted on a training sample."""

    position: int

    def encode(self, data: Dataset, rows: Rows) -> Any: ...

    def names(self, column: Column) -> list[str]: ...


def summary_labels(summaries: Sequence[Summary], columns: Sequence[Column]) -> list[tuple[str, str]]:
    return [
        (columns[summary.position].name, name)
        for summary in summaries
        for name in summary.names(columns[summary.position])
    ]


class Encoder:
    """The output has the numbers, a flag for each that the sample missed, the categories seen, and then the
    summaries.
    """

    def __init__(
        self, layout: Layout, settings: Preprocess, summaries: Sequence[Summary] = (), *, sparse: bool = False
    ) -> None:
        self.layout, self.settings, self.summaries, self.sparse = layout, settings, summaries, sparse

    def fit_encode(self, X: np.ndarray, counts: np.ndarray, summarised: Sequence[Any] = ()) -> Any:
        """Fit on rows that each occur `counts` times, and encode them. X is overwritten."""
        numbers, slots = self.layout.split(X)
        missing = np.isnan(numbers)
        self._fit_imputation(numbers, missing, counts)
        self.seen = self.layout.seen_slots(slots, counts, self.settings.max_categories)
        block = self._impute(numbers, missing)
        self._fit_scale(block, counts)
        block /= self.scale
        return self._join(block, slots, summarised)

    def encode(self, data: Dataset, rows: Rows) -> Any:
        numbers, slots = self.layout.split(gather(data, rows))
        block = self._impute(numbers, np.isnan(numbers))
        if self.settings.scale != "none":
            with np.errstate(over="ignore"):
                block -= self.centre
                block /= self.scale
            block.clip(-FARTHEST, FARTHEST, out=block)
        return self._join(block, slots, [summary.encode(data, rows) for summary in self.summaries])

    def labels(self) -> list[tuple[str, str]]:
        """For each output column, the name of the table's column that it comes from, and its own."""
        columns, numeric = self.layout.columns, self.layout.numeric
        coded = [columns[j] for j in self.layout.coded]
        slots = [(c.name, f"{c.name} = {level}") for c in coded for level in (*c.levels, "(missing)")]
        return (
            [(columns[j].name, columns[j].name) for j in numeric[self.kept]]
            + [(columns[j].name, f"{columns[j].name} is missing") for j in numeric[self.flagged]]
            + [slots[slot] for slot in self.seen]
            + summary_labels(self.summaries, columns)
        )

    def names(self) -> list[str]:
        """The name of each output column."""
        return [name for _, name in self.labels()]

    def _fit_imputation(self, numbers: np.ndarray, missing: np.ndarray, weights: np.ndarray) -> None:
        self.kept, self.flagged = np.arange(numbers.shape[1]), np.empty(0, dtype=np.intp)
        if self.settings.impute == "none":
            return
        total = weights.sum()
        present = np.full(numbers.shape[1], total)
        if missing.any():
            absent = np.einsum("i,ij->j", weights, missing)
            present -= absent
            self.kept, self.flagged = np.flatnonzero(present), np.flatnonzero(absent)
        if self.settings.impute == "median":
            self.fill = np.nanmedian(np.repeat(numbers[:, self.kept], weights.astype(int), axis=0), axis=0)
            return
        if len(self.flagged):
            np.copyto(numbers, 0.0, where=missing)
        self.fill = (weights / total @ numbers)[self.kept] * (total / present[self.kept])

    def _impute(self, numbers: np.ndarray, missing: np.ndarray) -> np.ndarray:
        if self.settings.impute == "none":
            return numbers
        gaps = missing
        if len(self.kept) < numbers.shape[1]:
            numbers, gaps = numbers.take(self.kept, axis=1), missing[:, self.kept]
        if gaps.any():
            np.copyto(numbers, self.fill, where=gaps)
        return np.hstack([numbers, missing.take(self.flagged, axis=1)]) if len(self.flagged) else numbers

    def _fit_scale(self, block: np.ndarray, weights: np.ndarray) -> None:
        """Leaves `block` centred. A constant column is not stretched."""
        self.centre, self.scale = np.zeros(block.shape[1]), np.ones(block.shape[1])
        if self.settings.scale == "none":
            return
        shares = weights / weights.sum()
        if self.settings.scale == "minmax":
            self.centre = np.nan_to_num(np.fmin.reduce(block, axis=0))
            block -= self.centre
            spread = np.nan_to_num(np.fmax.reduce(block, axis=0))
        elif self.settings.impute == "none":
            present = np.maximum(shares @ ~np.isnan(block), shares.min())
            self.centre = shares @ np.nan_to_num(block) / present
            block -= self.centre
            spread = root_mean_square(np.nan_to_num(block), shares) / np.sqrt(present)
        else:
            self.centre = shares @ block
            block -= self.centre
            spread = root_mean_square(block, shares)
        rounding = (weights.sum() + 2) * np.finfo(float).eps * np.abs(self.centre)
        self.scale = np.where(spread > rounding, spread, np.maximum(spread, 1.0))

    def _join(self, block: np.ndarray, slots: np.ndarray, summarised: Sequence[Any]) -> Any:
        place = np.full(self.layout.offsets[-1], -1, dtype=np.int32)
        place[self.seen] = block.shape[1] + np.arange(len(self.seen))
        width = block.shape[1] + len(self.seen)
        if self.sparse:
            return _sparse_rows(block, place[slots], width, summarised)
        encoded = _dense_rows(block, place[slots], width) if len(self.seen) else block
        if summarised:
            encoded = np.hstack([encoded, *summarised])
        encoded.flags.writeable = False  # the next model must find it as it is
        return encoded


def root_mean_square(block: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Of each column, also where its squares are too large or too small to be written."""
    with np.errstate(over="ignore"):
        result = np.sqrt(np.einsum("i,ij,ij->j", shares, block, block))
    if len(extreme := np.flatnonzero((result < 1e-140) | (result > 1e140))):
        largest = np.abs(block[:, extreme]).max(axis=0, initial=np.finfo(float).tiny)
        result[extreme] = largest * np.sqrt(shares @ (block[:, extreme] / largest) ** 2)
    return result


def _dense_rows(block: np.ndarray, ones: np.ndarray, width: int) -> np.ndarray:
    """`block`, and then a 1 in each column that `ones` names. -1 names none."""
    encoded = np.zeros((len(block), width))
    encoded[np.arange(len(block))[:, None], ones] = 1.0
    encoded[:, -1] = ones[:, -1] == width - 1  # every -1 wrote here
    encoded[:, : block.shape[1]] = block
    return encoded


def _sparse_rows(block: np.ndarray, ones: np.ndarray, width: int, summarised: Sequence[Any]) -> Any:
    from scipy import sparse

    if not width and len(summarised) == 1:
        return summarised[0]
    places = np.hstack([np.broadcast_to(np.arange(block.shape[1], dtype=np.int32), block.shape), ones])
    values, filled = np.hstack([block, np.ones(ones.shape)]), places >= 0
    starts = np.append(0, filled.sum(axis=1).cumsum())
    encoded = sparse.csr_matrix((values[filled], places[filled], starts), shape=(len(block), width))
    return sparse.hstack([encoded, *summarised], format="csr") if summarised else encoded
