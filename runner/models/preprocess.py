"""Imputation, scaling and one-hot encoding, fitted on one training sample.

The result equals scikit-learn's SimpleImputer(add_indicator=True) and scaler for numbers, beside its
OneHotEncoder(handle_unknown="ignore") for categories. Written out, it costs a small part of those, takes
counts in place of repeated rows, and can be folded into a linear model's coefficients.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, field_validator

from ..data.dataset import Column, Dataset, Rows


class Preprocess(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scale: Literal["standard", "minmax", "none"]
    impute: Literal["mean", "median", "none"]
    #: A column's rarer categories beyond this many are encoded as unseen ones are: all zeros.
    max_categories: int = Field(ge=1)

    @field_validator("scale", "impute", mode="before")
    @classmethod
    def _off(cls, value: object) -> object:
        return "none" if value is None or value is False else value

    def describe(self, columns: Sequence[Column]) -> list[str]:
        filled = "stay missing" if self.impute == "none" else f"get the {self.impute} and a flag"
        scaled = {"standard": "standardised", "minmax": "scaled to 0 to 1", "none": "not scaled"}[self.scale]
        coded = "; categories are one-hot encoded" if any(column.is_coded for column in columns) else ""
        return [
            f"Fitted on each training sample alone: missing numbers {filled}; numbers are {scaled}{coded}."
        ] + [
            f"Only the {self.max_categories:,} commonest categories of '{column.name}' are told apart."
            for column in columns
            if len(column.levels) > self.max_categories
        ]


def gather(data: Dataset, rows: Rows) -> np.ndarray:
    """A copy of these rows' features, as a plain array even where the table is memory-mapped."""
    return np.asarray(data.X).take(rows, axis=0)


class Layout:
    """Where a table's numbers and categories stand. Each category, and each column's missing, has a slot."""

    def __init__(self, columns: Sequence[Column], without: frozenset[int] = frozenset()) -> None:
        self.columns, self.without = columns, without
        is_coded = np.array([column.is_coded for column in columns], dtype=bool)
        used = ~np.isin(np.arange(len(columns)), list(without))
        self.numeric, self.coded = np.flatnonzero(used & ~is_coded), np.flatnonzero(used & is_coded)
        self.offsets = np.cumsum([0] + [len(columns[j].levels) + 1 for j in self.coded])
        #: Whether every column that is used is in `numeric` or `coded`.
        self.is_plain = True

    def split(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, which may be X itself, and each category cell's slot."""
        slots = X[:, self.coded].astype(np.intp) + self.offsets[:-1]
        return (X if len(self.numeric) == X.shape[1] else X.take(self.numeric, axis=1)), slots

    def width(self, settings: Preprocess) -> int:
        """The most columns that encoding can give, missing flags aside."""
        return len(self.numeric) + int(np.minimum(np.diff(self.offsets) - 1, settings.max_categories).sum())


class Encoder:
    """The output has the numbers, then a flag for each that the sample missed, then the categories seen."""

    def __init__(self, layout: Layout, settings: Preprocess) -> None:
        self.layout, self.settings = layout, settings

    def fit_transform(self, X: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
        """Fit on rows that each occur `counts` times, and encode them. X is overwritten."""
        weights = np.ones(len(X)) if counts is None else counts
        numbers, slots = self.layout.split(X)
        missing = np.isnan(numbers)
        self._fit_imputation(numbers, missing, weights)
        self._fit_categories(slots, weights)
        block = self._impute(numbers, missing)
        self._fit_scale(block, weights)
        return self._join(block, slots)

    def transform(self, X: np.ndarray) -> np.ndarray:
        """X is overwritten."""
        numbers, slots = self.layout.split(X)
        block = self._impute(numbers, np.isnan(numbers))
        block -= self.centre
        return self._join(block, slots)

    def encode(self, data: Dataset, rows: Rows) -> np.ndarray:
        X = self.transform(gather(data, rows))
        X.flags.writeable = False
        return X

    def names(self) -> list[str]:
        """The name of each output column."""
        columns, numeric = self.layout.columns, self.layout.numeric
        coded = [columns[j] for j in self.layout.coded]
        slots = [f"{column.name} = {level}" for column in coded for level in (*column.levels, "(missing)")]
        return (
            [columns[j].name for j in numeric[self.kept]]
            + [f"{columns[j].name} is missing" for j in numeric[self.flagged]]
            + [slots[slot] for slot in self.seen]
        )

    def _fit_imputation(self, numbers: np.ndarray, missing: np.ndarray, weights: np.ndarray) -> None:
        self.kept, self.flagged = np.arange(numbers.shape[1]), np.empty(0, dtype=np.intp)
        if self.settings.impute == "none":
            return
        present = np.full(numbers.shape[1], weights.sum())
        if missing.any():
            absent = np.einsum("i,ij->j", weights, missing)
            present -= absent
            self.kept, self.flagged = np.flatnonzero(present), np.flatnonzero(absent)
        if self.settings.impute == "median":
            self.fill = np.nanmedian(np.repeat(numbers[:, self.kept], weights.astype(int), axis=0), axis=0)
            return
        if len(self.flagged):
            np.copyto(numbers, 0.0, where=missing)
        self.fill = (weights @ numbers)[self.kept] / present[self.kept]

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
        if self.settings.scale == "minmax":
            self.centre = np.nan_to_num(np.fmin.reduce(block, axis=0))
            block -= self.centre
            spread = np.nan_to_num(np.fmax.reduce(block, axis=0))
        elif self.settings.impute == "none":
            total = np.maximum(weights @ ~np.isnan(block), 1)
            self.centre = weights @ np.nan_to_num(block) / total
            block -= self.centre
            spread = np.sqrt(weights @ np.nan_to_num(block) ** 2 / total)
        else:
            self.centre = weights @ block / weights.sum()
            block -= self.centre
            spread = np.sqrt(np.einsum("i,ij,ij->j", weights, block, block) / weights.sum())
        rounding = weights.sum() * np.finfo(float).eps * np.abs(self.centre)
        self.scale = np.where(spread > rounding, spread, 1.0)

    def _fit_categories(self, slots: np.ndarray, weights: np.ndarray) -> None:
        offsets, most = self.layout.offsets, self.settings.max_categories
        tally = np.bincount(slots.ravel(), np.repeat(weights, slots.shape[1]), minlength=offsets[-1])
        for crowded in np.flatnonzero(np.diff(offsets) > most):
            levels = tally[offsets[crowded] : offsets[crowded + 1]]
            levels[np.argsort(-levels, kind="stable")[most:]] = 0
        self.seen = np.flatnonzero(tally)

    def _join(self, block: np.ndarray, slots: np.ndarray) -> np.ndarray:
        block /= self.scale
        if not len(self.seen):
            return block
        start = block.shape[1]
        encoded = np.zeros((len(block), start + len(self.seen)))
        place = np.zeros(self.layout.offsets[-1], dtype=np.intp)  # unseen slots write to column 0 ...
        place[self.seen] = start + np.arange(len(self.seen))
        encoded[np.arange(len(block))[:, None], place[slots]] = 1.0
        if start:
            encoded[:, :start] = block  # ... which is set right here
        else:
            encoded[:, 0] = slots[:, 0] == self.seen[0]
        return encoded
