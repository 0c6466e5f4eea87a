"""The extra draws, on disjoint halves of the pool, that measure how much the luck of one table matters."""

import numpy as np

from ..data.dataset import Dataset
from ..data.draws import Draw
from ..data.splits import Fold, Split, half_of
from ..stats.intervals.procedure import HALVES, overlap_too_much
from .design import Design

#: The folds of the one pass on each half.
FOLDS = 4
#: Pairs of halves times the pool's rows. At 1,000 rows they then train on as many rows as 20 splits do.
ROWS_TO_SPEND = 6000
#: With one test set a half takes one fit, so there can be more.
HALVES_ON_ONE_TEST_SET = 24


def add_halves(design: Design, data: Dataset, seed: int) -> None:
    size = max(design.sizes)
    if design.folds > 1:
        for half in range(_halves_for_passes(design, data)):
            draws = [Draw(Fold(seed, 0, j, FOLDS, half), seed, repeat=j) for j in range(FOLDS)]
            design.add_half(size, half, draws)
    elif not design.is_one_fit and overlap_too_much(size, design.pool, design.sampling == "bootstrap"):
        split = design.draws[0].split.make(data)
        for half in range(HALVES_ON_ONE_TEST_SET):
            rows = half_of(data, seed, half, split.train)
            design.add_half(size, half, [Draw(Split(rows, split.test), seed, repeat=half)])


def _halves_for_passes(design: Design, data: Dataset) -> int:
    """Only procedures that train on most of a small table get any. A single pair would tell too little."""
    on_most = design.sizes == [design.pool] and design.sampling == "subsample" and design.pool >= design.test
    halves = min(2 * (ROWS_TO_SPEND // len(data.pool)), HALVES)
    return (
        halves if on_most and halves > 2 and len(np.unique(data.clusters_of(data.pool))) >= 2 * FOLDS else 0
    )
