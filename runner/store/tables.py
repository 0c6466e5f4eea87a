"""Tables as CSV at full precision, in which text stays text: for pandas, and for a spreadsheet."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import IO, Any

import pandas as pd

# A spreadsheet would run a cell that starts like this, so it gets an apostrophe. So does one that already
# starts that way, which makes the change reversible. Plain numbers such as -1 are safe as they are.
_FORMULA = re.compile(r"'*(?![-+][\d.]+([eE][-+]?\d+)?\Z)[=+\-@\t\r]")


def is_time(column: str) -> bool:
    """Columns of measured time differ from run to run."""
    return column.endswith(("fit_time", "score_time", "seconds"))


def text_columns(table: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in table.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]


def to_csv(table: pd.DataFrame, separator: str = ",", decimal: str = ".") -> str:
    safe = table.rename(columns=str)
    for name in text_columns(safe):
        safe[name] = safe[name].map(_guard, na_action="ignore", decimal=decimal)
    return safe.rename(columns=_guard).to_csv(
        index=False, sep=separator, decimal=decimal, lineterminator="\n"
    )


def read_csv(file: Path | IO[bytes], text: Collection[str]) -> pd.DataFrame:
    table = pd.read_csv(
        file,
        dtype={_guard(name): str for name in text},
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    ).rename(columns=_unguard)
    for name in set(text) & set(table.columns):
        if table[name].str.startswith("'").any():
            table[name] = table[name].map(_unguard, na_action="ignore")
    return table


def _guard(value: Any, decimal: str = ".") -> str:
    text = str(value)
    return f"'{text}" if _FORMULA.match(text.replace(decimal, ".")) else text


def _unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
