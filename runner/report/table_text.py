"""A table's cells as people read them, for the terminal and the page."""

import numpy as np
import pandas as pd

from .wording import decimals, number


def cells(table: pd.DataFrame) -> list[list[str]]:
    """Row by row. The numbers of a column share their decimals."""
    return [list(row) for row in zip(*(_column(name, column) for name, column in table.items()), strict=True)]


def is_numeric(table: pd.DataFrame) -> list[bool]:
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def _column(name: object, column: pd.Series) -> list[str]:
    if column.dtype.kind not in "iuf":
        words = {True: "yes", False: "no"} if column.dtype.kind == "b" else {}
        return ["" if pd.isna(value) else words.get(value, str(value)) for value in column]
    values = column.to_numpy(dtype=float, na_value=np.nan)
    finite = values[np.isfinite(values)]
    if name == "p":
        return ["" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in values]
    if str(name).startswith(("param_", "models.")):
        return ["" if np.isnan(value) else f"{value:g}" for value in values]
    whole = column.dtype.kind != "f" or (np.all(finite == finite.round()) and np.any(np.abs(finite) > 1))
    places = 0 if whole else decimals(np.median(np.abs(finite)) if len(finite) else 0)
    return ["" if np.isnan(value) else number(value, places) for value in values]
