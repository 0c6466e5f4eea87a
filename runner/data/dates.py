"""Read a column of dates, as days since 1970."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .stack import Parts, joined
from .table import Cells, Table
from .words import MISSING_NUMBER, clean

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?[-/]\d\d?[-/](\d\d){{1,2}}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|(19|20)\d\d-(0\d|1[0-2])|(\d\d?[- ])?{_MONTH}[- ]\d{{4}}|\d\d?-{_MONTH}-\d\d|{_MONTH} \d\d?,? \d{{4}}"
    rf"|\d{{8}}t\d{{6}}z?)([t ]\d\d?:\d\d.*)?"
)
_DAYS = [
    *("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y", "%b-%Y"),
    *(
        mark.join((*order, year))
        for mark in "/-"
        for order in (("%d", "%m"), ("%m", "%d"))
        for year in ("%Y", "%y")
    ),
    *(
        form.replace("M", month)
        for form in ("%d M %Y", "M %d, %Y", "M %d %Y", "M %Y")
        for month in ("%b", "%B")
    ),
]
_CLOCKS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]


def holds_dates(cells: Cells, missing: frozenset[str], date_format: str | None) -> bool:
    """Whether most of a sample of the column's words are dates."""
    pairs = zip(cells.words or (), cells.keys, strict=True)
    sample = [(word, key) for word, key in pairs if key not in MISSING_NUMBER and key not in missing][:200]
    if sum(bool(_DATE.fullmatch(key)) for _, key in sample) > len(sample) / 2:
        return True
    if date_format is None or not sample:
        return False
    return bool(np.mean(~np.isnan(_parse([clean(word) for word, _ in sample], date_format))) > 0.5)


def read_dates(parts: Parts, missing: frozenset[str], date_format: str | None) -> NDArray[np.float64]:
    columns = []
    settled = date_format
    for table, cells in parts:
        cells = cells.as_text()
        present = np.array([key not in MISSING_NUMBER and key not in missing for key in cells.keys])
        words = [
            clean(word) if is_present else ""
            for word, is_present in zip(cells.words or (), present, strict=True)
        ]
        readings = _readings(words, date_format)
        form = min(readings, key=lambda form: (np.isnan(readings[form]).sum(), form != settled))
        days = readings[form]
        if (unread := present & np.isnan(days)).any():
            raise InputError(
                f"{table.place(cells, cells.first_row(unread))} is not a date like the others in its "
                "column. Mend it, add it to data.missing, or set data.date_format, as in '%d/%m/%Y'."
            )
        if form != settled:
            _refuse_ambiguity(table, cells, form, readings)
        settled = settled or form
        columns.append(days[cells.values])
    return joined(columns)


def _readings(words: list[str], date_format: str | None) -> dict[str, NDArray[np.float64]]:
    """The words as days, by each format that suits a sample of them. The user's format has no rivals."""
    present = [word for word in words if word]
    clocks = _CLOCKS if any(":" in word for word in present) else [""]

    def read(day: str) -> NDArray[np.float64]:
        # Spreadsheets leave out the time at midnight, and the seconds where they are zero.
        endings = [""] if "%M" in day or "%H" in day else clocks
        return np.fmax.reduce([_parse(words, day + clock) for clock in endings])

    if date_format and not np.isnan(days := read(date_format)).all():
        return {date_format: days}
    readings = {"ISO8601": _parse(words, "ISO8601")}
    if np.isfinite(readings["ISO8601"]).sum() < len(present):
        for word, day, clock in product(present[:3], _DAYS, clocks):
            with suppress(ValueError):
                if day not in readings and datetime.strptime(word, day + clock):
                    readings[day] = read(day)
    return readings


def _refuse_ambiguity(
    table: Table, cells: Cells, form: str, readings: dict[str, NDArray[np.float64]]
) -> None:
    days = readings[form]
    for other, rival in readings.items():
        differs = ~np.isnan(days) & (rival != days)
        if differs.any() and not np.isnan(rival[differs]).any():
            raise InputError(
                f"{table.place(cells, cells.first_row(differs))} may have the day or the month first. "
                f"Set data.date_format to '{form}' or '{other}'."
            )


def _parse(words: list[str], form: str) -> NDArray[np.float64]:
    import pandas as pd

    try:
        moments = pd.to_datetime(words, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"data.date_format: {error}. Give a format such as '%d/%m/%Y'.") from None
    return ((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)).to_numpy(np.float64)
