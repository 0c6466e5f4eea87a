"""A table's cells as people read them, for the terminal and the page."""

import re

import numpy as np
import pandas as pd

from .wording import decimals, interval_decimals, number

#: The columns that `low` and `high` are about.
_CENTRES = (
    *("mean", "sd", "score", "estimate", "value", "actual"),
    *("difference", "gain", "loss", "cost", "effect"),
)


def cells(table: pd.DataFrame) -> list[list[str]]:
    """Row by row. The numbers of a column share their decimals, and an interval's ends share theirs."""
    return [list(row) for row in zip(*(_column(table, str(name)) for name in table.columns), strict=True)]


def filled(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that hold nothing, which only the CSV file needs."""
    return table.dropna(axis=1, how="all") if len(table) else table


def is_numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def _column(table: pd.DataFrame, name: str) -> list[str]:
    column = table[name]
    if column.dtype.kind not in "iuf":
        words = {True: "yes", False: "no"} if column.dtype.kind == "b" else {}
        return ["" if pd.isna(value) else words.get(value, str(value)) for value in column]
    values = _floats(column)
    if name == "p":
        return ["" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in values]
    if name == "mean_rank":
        return [number(value, 2) for value in values]
    if name.startswith("param_") or "." in name:  # a setting, as it was typed
        return ["" if np.isnan(value) else f"{value:g}" for value in values]
    places = _places(table, name, values)
    return ["" if np.isnan(value) else number(value, n) for value, n in zip(values, places, strict=True)]


def _places(table: pd.DataFrame, name: str, values: np.ndarray) -> list[int]:
    """Each row's decimals: the column's, or more where those would hide the row's whole interval."""
    finite = values[np.isfinite(values)]
    if table[name].dtype.kind != "f" or (np.all(finite == finite.round()) and np.any(np.abs(finite) > 1)):
        return [0] * len(values)
    ends = _ends(table, name)
    sizes = np.abs(np.concatenate(ends)) if ends else np.abs(finite)
    sizes = sizes[np.isfinite(sizes)] if np.isfinite(sizes).any() else np.abs(finite)
    usual = decimals(np.quantile(sizes, 0.75, method="higher") if len(sizes) else 0)
    if not ends:
        return [usual] * len(values)
    return [
        max(usual, interval_decimals(low, low, high)) if high - low < 2 * 10**-usual else usual
        for low, high in zip(*(end.tolist() for end in ends), strict=True)
    ]


def _ends(table: pd.DataFrame, name: str) -> list[np.ndarray]:
    """The lows and the highs of the interval that a column is part of, if it is part of one."""
    stem = re.sub(r"_?(low|high)$", "", name)
    pairs = [(f"{stem}_low", f"{stem}_high")]
    if not stem or name in _CENTRES:
        pairs.append(("low", "high"))
    for pair in pairs:
        if all(end in table and table[end].dtype.kind in "iuf" for end in pair):
            return [_floats(table[end]) for end in pair]
    return []


def _floats(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=float, na_value=np.nan)
