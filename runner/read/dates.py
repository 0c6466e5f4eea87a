"""Read a column of dates, as days since 1970."""

import re
from contextlib import suppress
from datetime import datetime
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .stack import Parts, joined
from .table import Cells, Notes, Table
from .words import MISSING_NUMBER, clean, quoted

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
#: A weekday, and the ending of 1st or 22nd.
_ORNAMENT = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(st|nd|rd|th)\b", re.IGNORECASE)
#: In any hundred years between March 1900 and February 2100.
_CENTURY_DAYS = 36_525


def holds_dates(cells: Cells, missing: frozenset[str], date_format: str | None) -> bool:
    """Whether most of a sample of the column's words are dates."""
    pairs = zip(cells.words or (), cells.keys, strict=True)
    sample = [(word, key) for word, key in pairs if key not in MISSING_NUMBER and key not in missing][:200]
    if sum(bool(_DATE.fullmatch(_ORNAMENT.sub("", key))) for _, key in sample) > len(sample) / 2:
        return True
    if date_format is None or not sample:
        return False
    return bool(np.mean(~np.isnan(_parse([clean(word) for word, _ in sample], date_format))) > 0.5)


def are_compact_dates(numbers: NDArray[np.float64]) -> bool:
    """Whether all these numbers are days such as 20240131."""
    for values in (numbers[:64], numbers):
        if ((values < 19000101) | (values > 20991231) | (values % 1 > 0)).any():
            return False
    words = np.unique(numbers[~np.isnan(numbers)]).astype(int).astype(str).tolist()
    return not np.isnan(_parse(words, "%Y%m%d")).any()


def read_dates(
    parts: Parts, missing: frozenset[str], date_format: str | None, notes: Notes
) -> NDArray[np.float64]:
    columns, short_years = [], []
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
            row = cells.first_row(unread)
            raise InputError(
                f"{table.place(cells, row)} is not a date like the others in its column. Mend it, add it to "
                f"data.missing, or set data.date_format, as in '%d/%m/%Y'.{table.header_hint(row)}"
            )
        if form != settled:
            _refuse_ambiguity(table, cells, form, readings)
        settled = settled or form
        columns.append(days[cells.values])
        short_years.append(present[cells.values] & ("%y" in form))
    days, short = joined(columns), joined(short_years)
    if short.any():
        days[short] = _in_one_span(days[short], parts[0], notes)
    return days


def _in_one_span(days: NDArray[np.float64], column: tuple[Table, Cells], notes: Notes) -> NDArray[np.float64]:
    """Dates with two-digit years, which begin after the longest run of years that none of them has.

    A fixed cut, such as strptime's between 68 and 69, would make the oldest dates the latest.
    """
    years = np.floor(days).astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    used = np.unique(years % 100)
    gaps = (used - np.roll(used, 1) - 1) % 100
    name = quoted(column[1].name)
    if gaps.max() < max(5, 2 * np.sort(gaps)[:-1].max(initial=0)):
        raise InputError(
            f"{column[0].label}, column {name}: its two-digit years do not show where one century ends and "
            "the next begins. Write the years in full, or add the column to data.drop."
        )
    start, length = int(used[gaps.argmax()]), 99 - int(gaps.max())
    first = start + (1900 if start + length / 2 >= 40 else 2000)
    notes.step(f"Read the two-digit years of {name} as {first} to {first + length}.")
    return days + (first + (years - first) % 100 - years) // 100 * _CENTURY_DAYS


def _readings(words: list[str], date_format: str | None) -> dict[str, NDArray[np.float64]]:
    """The words as days, by each format that suits a sample of them. The user's format has no rivals."""
    clocks = _CLOCKS if any(":" in word for word in words) else [""]

    def read(day: str) -> NDArray[np.float64]:
        # Spreadsheets leave out the time at midnight, and the seconds where they are zero.
        endings = [""] if "%M" in day or "%H" in day else clocks
        return np.fmax.reduce([_parse(words, day + clock) for clock in endings])

    if date_format and not np.isnan(days := read(date_format)).all():
        return {date_format: days}
    words = [_ORNAMENT.sub("", word) for word in words]
    present = [word for word in words if word]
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
