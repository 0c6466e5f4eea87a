"""A table's cells as people read them, for the terminal and the page."""

import re

import numpy as np
import pandas as pd

from .wording import decimals, number

#: The columns that `low` and `high` are about.
_CENTRES = ("mean", "sd", "score", "estimate", "difference", "value", "actual")


def cells(table: pd.DataFrame) -> list[list[str]]:
    """Row by row. The numbers of a column share their decimals, and an interval's ends share theirs."""
    return [list(row) for row in zip(*(_column(table, str(name)) for name in table.columns), strict=True)]


def is_numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def _column(table: pd.DataFrame, name: str) -> list[str]:
    column = table[name]
    if column.dtype.kind not in "iuf":
        words = {True: "yes", False: "no"} if column.dtype.kind == "b" else {}
        return ["" if pd.isna(value) else words.get(value, str(value)) for value in column]
    values = column.to_numpy(dtype=float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    if name == "p":
        return ["" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in values]
    if name.startswith(("param_", "models.")):
        return ["" if np.isnan(value) else f"{value:g}" for value in values]
    whole = column.dtype.kind != "f" or (np.all(finite == finite.round()) and np.any(np.abs(finite) > 1))
    stem = re.sub(r"_?(low|high)$", "", name)
    family = [each for each in (f"{stem}_low", f"{stem}_high") if each in table]
    if not family and (not stem or name in _CENTRES):
        family = [each for each in ("low", "high") if each in table]
    if family:
        finite = pd.to_numeric(table[family].stack(), errors="coerce").dropna().to_numpy(dtype=float)
    places = (
        0 if whole else decimals(np.quantile(np.abs(finite), 0.75, method="higher") if len(finite) else 0)
    )
    return ["" if np.isnan(value) else number(value, places) for value in values]
