"""What a table's columns are like before any model is fitted: related to the target, alike, or in parts."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from .dataset import Dataset, Rows

#: Relations are measured on at most this many rows.
SAMPLE_ROWS = 4000
#: Columns stand in for each other from this rank correlation. A category counts from this share of the rows.
ALIKE, COMMON = 0.9, 0.05
#: A column has few values up to this many. A number with more is cut into bands of equally many rows.
FEW_VALUES, BANDS = 12, 4
MAX_LEVELS = 300


def relevance(data: Dataset, rows: Rows, position: int) -> float:
    """How far a column's bands and the target's are from independent, in standard deviations of chance."""
    if data.columns[position].kind == "text":
        return np.inf
    rows = _thinned(rows)
    x, y = (
        _bands(data.X[rows, position], data.columns[position].is_coded),
        _bands(data.y[rows], bool(data.classes)),
    )
    counts = np.bincount(x * (y.max() + 1) + y, minlength=(x.max() + 1) * (y.max() + 1)).reshape(
        x.max() + 1, -1
    )
    expected, df = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(x), max(x.max() * y.max(), 1)
    return float((np.sum((counts - expected) ** 2 / expected) - df) / np.sqrt(2 * df))


def stand_ins(data: Dataset, rows: Rows, positions: Sequence[int]) -> list[list[int]]:
    """Those of these columns that are linked by a high correlation, of their values or of some categories."""
    from scipy.sparse.csgraph import connected_components

    parts: dict[tuple[int, float], pd.Series] = {}
    for j in positions:
        x = pd.Series(data.X[_thinned(rows), j])
        if data.columns[j].is_coded:
            shares = x.value_counts(normalize=True)
            parts |= {(j, code): x == code for code in shares.index[shares >= COMMON]}
        else:
            parts[j, 0] = x.rank().fillna(0)
    owns = np.equal.outer(positions, [owner for owner, _ in parts])
    _, family = connected_components(owns @ (pd.DataFrame(parts).corr().abs().to_numpy() >= ALIKE) @ owns.T)
    families = [np.array(positions)[family == each].tolist() for each in np.unique(family)]
    return [each for each in families if len(each) > 1]


def with_dropped(data: Dataset) -> Dataset:
    """The table with the columns that the study drops, to describe its rows by. Fit nothing on it."""
    if not data.dropped:
        return data
    columns, values = zip(*data.dropped, strict=True)
    return replace(data, X=np.column_stack([data.X, *values]), columns=data.columns + columns)


def has_few_values(data: Dataset, rows: Rows, position: int) -> bool:
    return 2 <= len(pd.unique(data.X[rows, position])) <= FEW_VALUES


def segments(data: Dataset, rows: Rows, position: int) -> Iterator[tuple[str, np.ndarray]]:
    """A category's levels, a number's few values or its bands, and its gaps: each one's name, and a mask."""
    column, x = data.columns[position], data.X[:, position]
    known = x[rows][~np.isnan(x[rows])]
    values, counts = np.unique(known, return_counts=True)

    def in_words(value: float, digits: int = 6) -> str:
        if column.is_coded:
            return (*column.levels, "missing")[int(value)]
        return str(np.datetime64(int(value // 1), "D")) if column.kind == "date" else _rounded(value, digits)

    if column.is_coded or len(values) <= FEW_VALUES:
        common = values[np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])]
        yield from ((in_words(value), x == value) for value in common)
    else:
        cuts = np.unique(np.quantile(known, np.arange(1, BANDS) / BANDS, method="lower"))
        digits = next((n for n in range(4, 17) if len({_rounded(cut, n) for cut in cuts}) == len(cuts)), 17)
        words = [in_words(cut, digits) for cut in cuts]
        names = [
            f"up to {words[0]}",
            *(f"over {a}, up to {b}" for a, b in itertools.pairwise(words)),
            f"over {words[-1]}",
        ]
        yield from ((name, (cuts.searchsorted(x) == i) & ~np.isnan(x)) for i, name in enumerate(names))
    if not column.is_coded:
        yield "missing", np.isnan(x)


def _rounded(value: float, digits: int) -> str:
    """To that many significant digits, but never rounding a whole part."""
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _thinned(rows: Rows) -> Rows:
    return rows[:: len(rows) // SAMPLE_ROWS + 1]


def _bands(values: np.ndarray, coded: bool) -> np.ndarray:
    if not coded:
        values = np.unique(np.sort(values)[len(values) // 5 :: len(values) // 5 + 1]).searchsorted(values)
    return np.unique(values, return_inverse=True)[1]
