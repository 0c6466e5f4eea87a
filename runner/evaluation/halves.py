"""The extra draws, on disjoint halves of the pool, that measure how much the luck of one table matters."""

import numpy as np

from ..data.dataset import Dataset
from ..data.draws import Draw
from ..data.splits import Fold, Split, half_of
from .design import Design

#: Pairs of halves, and the folds of the one pass on each half.
PAIRS, FOLDS = 4, 5
#: With one test set a half takes one fit, so there can be more.
PAIRS_ON_ONE_TEST_SET = 12
#: From this many rows on, halves no longer change an interval.
LARGE = 5000


def add_halves(design: Design, data: Dataset, seed: int) -> None:
    size = max(design.sizes)
    if design.is_one_fit or len(np.unique(data.units_of(data.pool))) < 2 * FOLDS:
        return
    if design.folds > 1 and size == design.pool and len(data.pool) < LARGE:
        for half in range(2 * PAIRS):
            design.add_half(
                size, half, [Draw(Fold(seed, 0, j, FOLDS, half), seed, repeat=j) for j in range(FOLDS)]
            )
    elif (
        design.folds == 1
        and data.test is not None
        and design.sampling == "subsample"
        and size > design.pool / 2
    ):
        for half in range(2 * PAIRS_ON_ONE_TEST_SET):
            design.add_half(
                size, half, [Draw(Split(half_of(data, seed, half), data.test), seed, repeat=half)]
            )
