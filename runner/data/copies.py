"""Find identical rows, and tie them and groups into clusters that no split may cut."""

import numpy as np
from numpy.typing import NDArray

from .dataset import Rows

_BLOCK_CELLS = 2**16
_ASKED = 20_000
#: Rows whose hashes begin with the bits of a repeated hash are compared in full.
_SLOTS, _SLOT_SHIFT = 2**22, 64 - 22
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
    slots = np.zeros(_SLOTS, dtype=bool)
    slots[shared >> _SLOT_SHIFT] = True
    suspects = np.flatnonzero(slots[hashes >> _SLOT_SHIFT])
    rows = _bits(X[suspects]).view(f"V{8 * X.shape[1]}").ravel()
    _, first, inverse = np.unique(rows, return_index=True, return_inverse=True)
    originals = np.arange(len(X))
    originals[suspects] = suspects[first][inverse]
    return _numbered(originals)


def _numbered(originals: Rows) -> Rows:
    """From each row's first identical row to numbers 0, 1, 2 ... in order of appearance."""
    return (np.cumsum(originals == np.arange(len(originals))) - 1)[originals]


def count_records(copies: Rows) -> int:
    return int(np.count_nonzero(np.bincount(copies)))


def _bits(block: NDArray[np.float64]) -> NDArray[np.uint64]:
    """A copy in which equal values have equal bits: one zero, and one NaN."""
    block = block + 0.0
    block[np.isnan(block)] = np.nan
    return block.view(np.uint64)


def chance_explains(X: NDArray[np.float64], copies: Rows, rows: Rows) -> bool:
    """Whether independent columns with these values would give these rows about as many identical ones."""
    if not len(rows):
        return True
    asked = rows[:: len(rows) // _ASKED + 1]
    twins = np.full(len(asked), len(X) - 1.0)
    for column in X.T:
        ordered, values = np.sort(column), column[asked]
        twins *= (ordered.searchsorted(values, "right") - ordered.searchsorted(values) - 1) / (len(X) - 1)
        if twins.sum() < 1e-3:
            return False
    expected, found = twins.sum() / 2, (np.bincount(copies)[copies[asked]] - 1).sum() / 2
    # Where rows at large have twins by chance alone, a copy tells a model nothing new.
    crowded = expected >= len(asked) and np.quantile(twins, 0.25) > 0.05
    return bool(crowded or found <= 1.25 * expected + 4 * np.sqrt(expected))


def with_several_labels(copies: Rows, y: np.ndarray, labelled: np.ndarray) -> NDArray[np.bool_]:
    """Which rows share their features with rows of different labels. Copies would share the label too."""
    differs = y[labelled] != _a_label(copies, y, labelled)[copies[labelled]]
    return (np.bincount(copies[labelled], differs, copies.max() + 1) > 0)[copies]


def very_common(copies: Rows, y: np.ndarray, labelled: np.ndarray) -> NDArray[np.bool_]:
    """Which rows belong to a record that far outnumbers the usual one of its class `y`.

    A customer who has bought nothing is such a record. In an oversampled class the usual one is large too.
    """
    size, label = np.bincount(copies[labelled], minlength=copies.max() + 1), _a_label(copies, y, labelled)
    times = np.clip(_COMMON_SHARE * labelled.sum(), *_COMMON_TIMES)
    common = np.zeros(len(size), dtype=bool)
    for each in np.unique(label[size > times]):
        members = label == each
        common |= members & (size > times * np.median(size[members]))
    return common[copies]


def _a_label(copies: Rows, y: np.ndarray, labelled: np.ndarray) -> NDArray[np.float64]:
    """For each record, the label of one of its rows; NaN if none has any."""
    label = np.full(copies.max() + 1, np.nan)
    label[copies[labelled]] = y[labelled]
    return label


def set_apart(copies: Rows, alone: NDArray[np.bool_]) -> Rows | None:
    """`copies` with these rows standing alone. None if no two rows are left together."""
    first = np.flatnonzero(np.diff(np.maximum.accumulate(copies), prepend=-1))[copies]
    numbers = _numbered(np.where(alone, np.arange(len(copies)), first))
    return numbers if numbers.max() + 1 < len(numbers) else None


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
