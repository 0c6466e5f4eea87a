"""A training sample as the grower takes it, and other rows as its trees read them.

Trees split as they would on the plain pipeline's columns: filled numbers, missing flags and one-hot
categories. But scaling changes no split and a category's code says as much as its one-hot columns, so
neither is made, and the ranks come from the table's own.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.dataset import Dataset, Rows
from ...models.model import Model
from ..plain import seeded
from ..sample import Sample
from . import ranks
from .compiling import noticed


@dataclass(frozen=True, eq=False)
class Filler:
    """Gives the table's `columns` with `fills` in their gaps, then a missing flag for each of `flagged`."""

    columns: np.ndarray
    fills: np.ndarray
    flagged: np.ndarray

    def encode(self, data: Dataset, rows: Rows) -> np.ndarray:
        cells = np.asarray(data.X).take(rows, axis=0)
        X = cells.take(self.columns, axis=1)
        np.copyto(X, self.fills, where=np.isnan(X))
        return np.hstack([X, np.isnan(cells[:, self.flagged])]) if len(self.flagged) else X


@dataclass(frozen=True, eq=False)
class Inputs:
    table: ranks.Ranked
    #: What turns other rows into the columns of `table`.
    encoder: Any
    transformer: Any = None


def reads_table(model: Model, sample: Sample) -> bool:
    """Whether the sample's columns are the table's own, and not ones that an encoder must compute."""
    layout, most = sample.layout, model.preprocess.max_categories
    is_capped = most is not None and bool((np.diff(layout.offsets) > most).any())
    return layout.is_plain and not is_capped and model.transformer is None


def make_inputs(model: Model, sample: Sample) -> Inputs:
    with noticed():
        inputs = _from_table(model, sample) if reads_table(model, sample) else _from_encoder(model, sample)
    if not len(inputs.table.feature_column):
        raise ValueError("no column is left to learn from")
    return inputs


def rank_matrix(X: np.ndarray) -> ranks.Ranked:
    """Any matrix of numbers without gaps."""
    with noticed():
        return ranks.with_features(ranks.sort(X), np.zeros(X.shape[1], bool))


def _from_table(model: Model, sample: Sample) -> Inputs:
    layout, X = sample.layout, sample.data.X
    numbers = np.asarray(X).take(sample.rows, axis=0).take(layout.numeric, axis=1)
    gaps = np.isnan(numbers)
    flagged, kept = gaps.any(axis=0), ~gaps.all(axis=0)
    fills = _fills(numbers if kept.all() else numbers[:, kept], bool(flagged.any()), model.preprocess.impute)
    columns = np.concatenate([layout.numeric[kept], layout.coded])
    filler = Filler(columns, np.concatenate([fills, np.zeros(len(layout.coded))]), layout.numeric[flagged])
    table = ranks.sort_sample(X, sample.rows, columns, filler.fills)
    if flagged.any():
        table = ranks.join(table, ranks.sort(gaps[:, flagged]))
    is_category = np.repeat([False, True, False], [len(fills), len(layout.coded), flagged.sum()])
    return Inputs(ranks.with_features(table, is_category), filler)


def _fills(numbers: np.ndarray, has_gaps: bool, impute: str) -> np.ndarray:
    if impute == "median":
        return np.nanmedian(numbers, axis=0) if numbers.size else np.empty(0)
    mean = np.nanmean(numbers, axis=0) if has_gaps else numbers.mean(axis=0)
    # Rounding must not give a constant column a second value.
    return mean.clip(np.fmin.reduce(numbers, axis=0), np.fmax.reduce(numbers, axis=0))


def _from_encoder(model: Model, sample: Sample) -> Inputs:
    encoded = sample.encode(model.preprocess)
    if model.transformer is None:
        return Inputs(rank_matrix(encoded.X), encoded.encoder)
    transformer = seeded(model.transformer, sample.seed)
    return Inputs(rank_matrix(transformer.fit_transform(encoded.X, encoded.y)), encoded.encoder, transformer)
