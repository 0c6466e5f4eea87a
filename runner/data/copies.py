"""Find identical rows, and tie them and groups into units that no split may cut."""

import numpy as np
from numpy.typing import NDArray

from .dataset import Rows

_BLOCK_CELLS = 2**16
#: A record far outnumbers the usual one at 2% of the rows, but at no under 10 and no over 50 times its size.
_COMMON_SHARE, _COMMON_TIMES = 0.02, (10, 50)


def identical_rows(X: NDArray[np.float64]) -> Rows | None:
    """For each row, a number shared with its copies, counted in order of appearance. None without copies."""
    # Each value's bits are folded, so that its high ones reach the low end of the product, and then weighed.
    weights = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(X), dtype=np.uint64)
    step = _BLOCK_CELLS // X.shape[1] + 1
    for start in range(0, len(X), step):
        bits = _bits(X[start : start + step])
        bits ^= bits >> 32
        hashes[start : start + step] = bits @ weights
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(shared):
        return None
    suspects = np.flatnonzero(np.isin(hashes, shared))
    rows = _bits(X[suspects]).view(f"V{8 * X.shape[1]}").ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    originals = np.arange(len(X))
    originals[suspects] = suspects[first][inverse]
    return np.unique(originals, return_inverse=True)[1]


def _bits(block: NDArray[np.float64]) -> NDArray[np.uint64]:
    """A copy in which equal values have equal bits: one zero, and one NaN."""
    block = block + 0.0
    block[np.isnan(block)] = np.nan
    return block.view(np.uint64)


def chance_explains(X: NDArray[np.float64], copies: Rows) -> bool:
    """Whether independent columns with these values would give about as many pairs of identical rows."""
    pairs = len(X) * (len(X) - 1) / 2
    expected = pairs
    for column in X.T:
        expected *= _pairs(column) / pairs
        if expected < 1e-3:
            return False
    # Where every row has twins by chance alone, a copy tells a model nothing new.
    return bool(expected >= len(X) or _pairs(copies) <= 1.25 * expected + 4 * np.sqrt(expected))


def _pairs(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1.0)) / 2


def frequent_cases(copies: Rows, y: np.ndarray, labelled: np.ndarray, *, classes: bool) -> NDArray[np.bool_]:
    """Which rows belong to a record that is simply common, such as a customer who has bought nothing.

    Copies of one row share its label, so a record with several labels is no copy. Nor is one that far
    outnumbers the usual record of its class; in an oversampled class the usual record is large too.
    """
    record, label = copies[labelled], y[labelled].astype(float)
    size = np.bincount(record, minlength=copies.max() + 1)
    one_label = np.full(len(size), np.nan)
    one_label[record] = label
    frequent = np.bincount(record, label != one_label[record], len(size)) > 0
    times = np.clip(_COMMON_SHARE * len(record), *_COMMON_TIMES)
    stratum = one_label if classes else np.where(size > 0, 0.0, np.nan)
    for each in np.unique(stratum[size > times]):
        members = stratum == each
        frequent |= members & (size > times * np.median(size[members]))
    return frequent[copies]


def set_apart(copies: Rows, alone: NDArray[np.bool_]) -> Rows | None:
    """`copies` with these rows standing alone. None if no two rows are left together."""
    first = np.unique(copies, return_index=True)[1][copies]
    kept, numbers = np.unique(np.where(alone, np.arange(len(copies)), first), return_inverse=True)
    return numbers if len(kept) < len(copies) else None


def tie(groups: Rows | None, copies: Rows | None) -> Rows | None:
    """Units in which rows are linked by sharing a group or by being identical."""
    if groups is None or copies is None:
        return copies if groups is None else groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = groups.max() + 1
    size = offset + copies.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, offset + copies)), shape=(size, size))
    return connected_components(links, directed=False)[1][groups].astype(np.intp)
