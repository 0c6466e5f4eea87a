"""Whether neighbouring rows are alike, and whether the way the table is sorted is the reason."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .quick import Floats, level_means, standardised

Steps = NDArray[np.bool_]

#: A smooth function of the column that a table is sorted by is a cubic over this many rows.
_PIECE = 100
#: With fewer values, a column that counts up in each block is as likely a factor of a designed experiment.
_CLOCK_VALUES = 12
#: So many steps may go against a sorted target, as where sorted files were joined.
_SLACK = 3
#: The standard errors by which a correlation must exceed chance.
_SURE = 3.5


def correlation(errors: Floats, steps: Steps) -> float:
    """How alike the errors are over these steps from one row to the next; 0 where chance could explain it."""
    before, after = errors[:-1][steps], errors[1:][steps]
    products = (before * after).sum(axis=1)
    if products.sum() <= _SURE * np.sqrt(products @ products):
        return 0.0
    return float(2 * products.sum() / (np.square(before).sum() + np.square(after).sum()))


def roughness(X: Floats, steps: np.ndarray) -> Floats:
    """Half von Neumann's ratio for each column: 1 for rows in random order, near 0 for a smooth series."""
    Z = standardised(X)
    return np.where(Z.any(axis=0), np.square(np.diff(Z, axis=0)[steps]).mean(axis=0) / 2, 1.0)


def goes_one_way(values: np.ndarray, slack: float = 0.0) -> bool:
    """Whether they rise, or fall, in all but this share of the steps in which they move."""
    steps = np.diff(values)
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(up, down) <= slack * (up + down))


@dataclass(frozen=True)
class Sorting:
    """How some rows are sorted."""

    #: The steps that stay inside a block, which is a run of rows that share the values of `keys`.
    inside: Steps
    #: The positions of the columns that make the blocks.
    keys: list[int]
    #: A number by which the rows inside each block are sorted.
    number: Floats | None
    by_target: bool
    #: Whether a column ticks up evenly and starts again in each block, as the hour does each day.
    has_clock: bool

    def take_out(self, errors: Floats) -> Floats:
        """The errors without what follows from the sorting: each block's mean, and a curve in the number."""
        if self.number is None:
            return errors - level_means(np.r_[0, np.cumsum(~self.inside)], errors)
        x = standardised(self.number[:, None])
        if self.keys:  # all the blocks together show a curve better than each alone
            order = np.argsort(x[:, 0], kind="stable")
            errors = errors - level_means(np.r_[0, np.cumsum(~self.inside)], errors)
            errors[order] = _without_cubics(errors[order], x[order], np.ones_like(self.inside))
        return _without_cubics(errors, x, self.inside)


def find_sorting(X: Floats, numeric: NDArray[np.bool_], y: np.ndarray, inside: Steps) -> Sorting:
    """Look for a column that the rows are sorted by, then for one within its blocks, and so on."""
    moves = np.diff(X, axis=0)
    changed, keys, by_target, has_clock = np.abs(moves) > 0, list[int](), False, False
    for _ in range(4):
        found = _block_keys(X, changed, inside)
        sorted_target = not by_target and _is_sorted_target(y, inside)
        by_target |= sorted_target
        up, down = (moves[inside] > 0).sum(axis=0), (moves[inside] < 0).sum(axis=0)
        fine = np.flatnonzero(numeric & (np.minimum(up, down) == 0) & (up + down > inside.sum() / 2))
        has_clock |= bool(keys) and any(_ticks(X[:, j], inside) for j in (*found, *fine[:5]) if numeric[j])
        if len(fine) or not (found or sorted_target):
            return Sorting(inside, keys, X[:, fine[0]] if len(fine) else None, by_target, has_clock)
        keys += found
        inside = inside & ~changed[:, found].any(axis=1) & ((np.diff(y) == 0) | (not sorted_target))
    return Sorting(inside, keys, None, by_target, has_clock)


def _ticks(values: Floats, inside: Steps) -> bool:
    """Whether they move by one at a time, after about the same number of rows each time."""
    steps = np.abs(np.diff(values))
    moments = np.flatnonzero(inside & (steps > 0))
    if len(np.unique(values)) < _CLOCK_VALUES or len(moments) < _CLOCK_VALUES:
        return False
    low, high = np.quantile(np.diff(moments), [0.2, 0.8])
    return bool(np.mean(steps[moments] == 1) > 0.9 and high <= 1.1 * low)


def _block_keys(X: Floats, changed: Steps, inside: Steps) -> list[int]:
    """The columns in which, inside each block, the rows of each value stand together."""
    changes = changed[inside].sum(axis=0)
    slow = np.flatnonzero((changes > 0) & (changes <= inside.sum() / 2))
    slowest = slow[np.argsort(changes[slow], kind="stable")][:30]
    return [int(j) for j in slowest if not _returns(X[:, j], changed[:, j], inside)]


def _returns(values: np.ndarray, changed: Steps, inside: Steps) -> int:
    """How often a value comes back, inside a block, after another one."""
    starts = np.r_[True, changed | ~inside]
    runs = np.r_[0, np.cumsum(~inside)][starts] + 1j * np.nan_to_num(values[starts])
    return len(runs) - len(np.unique(runs))


def _is_sorted_target(y: np.ndarray, inside: Steps) -> bool:
    if y.dtype.kind == "i":  # classes may stand in any order
        return _returns(y, np.diff(y) != 0, inside) <= 2 * _SLACK
    steps = np.diff(y)[inside]
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(up, down) <= max(_SLACK, (up + down) / 100))


def _without_cubics(errors: Floats, x: Floats, inside: Steps) -> Floats:
    """Cut the blocks into pieces, and take a polynomial in `x` out of each. Short ones get lower degrees."""
    block = np.r_[0, np.cumsum(~inside)]
    sizes = np.bincount(block)
    place = np.arange(len(block)) - (np.cumsum(sizes) - sizes)[block]
    pieces = np.ceil(sizes / min(_PIECE, len(block) / 4))[block]
    piece = np.cumsum(np.r_[False, (np.diff(place * pieces // sizes[block]) != 0) | ~inside])
    errors, x = errors - level_means(piece, errors), x - level_means(piece, x)
    size = np.bincount(piece)[piece, None]
    basis: list[Floats] = []
    for degree in (1, 2, 3):
        term = x**degree - level_means(piece, x**degree)
        for each in basis:
            term = term - each * level_means(piece, each * term)
        term = term * (size >= 10 * (degree - 1)) / np.sqrt(level_means(piece, term * term) + 1e-30)
        errors = errors - term * level_means(piece, term * errors)
        basis.append(term)
    return errors
