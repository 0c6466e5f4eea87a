"""Read a column of dates, as days since 1970.

pandas reads each date. What it cannot tell from one alone is settled here for the whole column: whether the
day or the month comes first, and which century two digits mean.
"""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .stack import Parts, joined
from .table import Cells, Notes, Table
from .words import MISSING_NUMBER, clean, quoted

Order = Literal["day first", "month first"]
Days = NDArray[np.float64]

_ORDERS: tuple[Order, ...] = ("day first", "month first")
_TIME_OF_DAY = re.compile(r"(?:,? |T)(?=\d\d?:\d\d|\d\d?\.\d\d\.\d\d$)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
#: The other words that give a month and a year. pandas would make a date of far less, such as `3rd`.
_WHOLE_DATE = re.compile(
    r"\d{4}([-/.])\d\d?\1\d\d?|\d{4}-\d\d|\d\d/\d{4}|\d{8}(T\d+Z?)?"
    r"|(?=.*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(.*\d{4}|\d\d?\D{3,}\d\d)",
    re.IGNORECASE,
)
_FULL_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)|\d{8}")
#: In any hundred years between March 1900 and February 2100.
_CENTURY_DAYS = 36_525


@dataclass(frozen=True)
class DateRule:
    """What the training file shows of how a column's dates are written."""

    order: Order | None = None
    #: The first of the hundred years that two digits stand for.
    first_year: int | None = None
    #: The key of the number that stands among days such as 20240131 for a missing one.
    mark: str = ""


def holds_dates(cells: Cells, missing: frozenset[str], date_format: str | None) -> bool:
    """Whether most of a sample of the column's words are dates."""
    pairs = zip(cells.words or (), cells.keys, strict=True)
    sample = [word for word, key in pairs if key not in MISSING_NUMBER and key not in missing][:200]
    # Bare digits are dates only if all are: see are_compact_dates.
    words = [clean(word) for word in sample if date_format or not word.strip().isdecimal()]
    if not date_format and not any(_plain(_split(word)[0], "day first") for word in words):
        return False
    return any(np.isfinite(days).sum() > len(sample) / 2 for days in _readings(words, date_format).values())


def are_compact_dates(cells: Cells, missing: frozenset[str]) -> bool:
    """Whether the column holds days such as 20240131, and at most one other number, such as 0."""
    if cells.words is None:
        sample = cells.values[:: len(cells.values) // 1000 + 1]
        if not ((sample >= 19000101) & (sample <= 20991231) & (sample == np.floor(sample))).any():
            return False
    days, others = _compact(cells.as_text(), missing)
    if len(days) < (5 if others else 1) or len(others) > 1:
        return False
    return all(key.lstrip("-").isdecimal() for key in others) and not np.isnan(_parse(days, "%Y%m%d")).any()


def _compact(cells: Cells, missing: frozenset[str]) -> tuple[list[str], list[str]]:
    """The keys that have the shape of 20240131, and the others."""
    keys = set(cells.keys) - MISSING_NUMBER - missing
    days = {key for key in keys if len(key) == 8 and key.isdecimal() and key[:2] in ("19", "20")}
    return sorted(days), sorted(keys - days)


def read_dates(
    parts: Parts, missing: frozenset[str], date_format: str | None, notes: Notes, rule: DateRule
) -> tuple[Days, DateRule]:
    """The column in every file, and the rule with what the first of them settles."""
    columns = []
    for table, cells in parts:
        cells = cells.as_text()
        if not rule.mark and are_compact_dates(cells, missing) and (others := _compact(cells, missing)[1]):
            rule = replace(rule, mark=others[0])
            notes.step(f"Among the dates of {quoted(cells.name)}, read {quoted(rule.mark)} as missing.")
        absent = MISSING_NUMBER | missing | {rule.mark}
        words = [
            "" if key in absent else clean(word)
            for word, key in zip(cells.words or (), cells.keys, strict=True)
        ]
        days, order = _in_one_order(table, cells, words, date_format, rule.order)
        rule = replace(rule, order=rule.order or order)
        short = np.isfinite(days) & [not _FULL_YEAR.search(_split(word)[0]) for word in words]
        if short.any() and "%y" in (date_format or "%y").lower():
            years = np.floor(days[short]).astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
            first = rule.first_year or _first_year(years, table, cells, notes)
            days[short] += (first + (years - first) % 100 - years) // 100 * _CENTURY_DAYS
            rule = replace(rule, first_year=first)
        columns.append(days[cells.values])
    return joined(columns), rule


def _in_one_order(
    table: Table, cells: Cells, words: list[str], date_format: str | None, usual: Order | None
) -> tuple[Days, Order | None]:
    """The words' days, and the order of day and month if it matters to them."""
    readings = _readings(words, date_format)
    order, *others = sorted(readings, key=lambda order: (np.isnan(readings[order]).sum(), order != usual))
    days, rival = readings[order], readings[others[0] if others else order]
    if (unread := np.isnan(days) & np.array([bool(word) for word in words])).any():
        row = cells.first_row(unread)
        cure = "Mend it, or add it to data.missing."
        if cells.counts.mean() >= 2:
            cure += " If these are no dates, add the column to data.categories."
        raise InputError(
            f"{table.place(cells, row)} is not a date like the others in its column. "
            f"{cure}{table.header_hint(row)}"
        )
    differs = ~np.isnan(days) & (rival != days)
    if differs.any() and order != usual and not np.isnan(rival[differs]).any():
        row = cells.first_row(differs)
        _, mark, _, digits = _YEAR_LAST.findall(words[cells.values[row]])[0]
        year = "%Y" if len(digits) == 4 else "%y"
        raise InputError(
            f"{table.place(cells, row)} may have the day or the month first. "
            f"Set data.date_format to '%d{mark}%m{mark}{year}' or '%m{mark}%d{mark}{year}'."
        )
    return days, order if differs.any() else None


def _readings(words: list[str], date_format: str | None) -> dict[Order, Days]:
    """The words as days, NaN where they are none, in each order that the user's format leaves open."""
    fields = "".join(re.findall("%([dmyY])", date_format or "")).lower()
    orders = {"dmy": _ORDERS[:1], "mdy": _ORDERS[1:]}.get(fields, _ORDERS)
    # Days and times of day repeat far more often than whole moments, and each is read only once.
    dates, clocks = zip(*map(_split, words), strict=True) if words else ((), ())
    time = _parse([f"1970-01-01 {clock}" for clock in clocks], "mixed")
    given = np.full(len(words), np.nan)
    if date_format:
        given = np.fmax(_parse(words, date_format), _parse(list(dates), date_format) + time)
    readings = {}
    for order in orders:
        plain = {date: _plain(date, order) for date in set(dates)}
        readings[order] = np.where(np.isnan(given), _parse([plain[d] for d in dates], "mixed") + time, given)
    return readings


def _split(word: str) -> tuple[str, str]:
    """The date and the time of day."""
    date, clock = (*_TIME_OF_DAY.split(word, maxsplit=1), "00:00")[:2]
    return date, clock if ":" in clock else clock.replace(".", ":")


def _plain(date: str, order: Order) -> str:
    """The date in a form that leaves pandas nothing to guess; empty if it is none."""
    if not (found := _YEAR_LAST.fullmatch(date)):
        return date if len(date) < 40 and _WHOLE_DATE.fullmatch(date) else ""
    day, mark, month, year = found.groups()
    if mark == "." and len(date) < 8:  # A version, such as 1.2.10.
        return ""
    if order == "month first" and mark != ".":  # Whoever writes points puts the day first.
        day, month = month, day
    return f"{year if len(year) == 4 else '20' + year}-{month:0>2}-{day:0>2}"


def _first_year(years: np.ndarray, table: Table, cells: Cells, notes: Notes) -> int:
    """Two-digit years begin within the longest run of years that none of them has.

    A fixed cut, such as strptime's between 68 and 69, would make the oldest dates the latest.
    """
    used = np.unique(years % 100)
    gaps = (used - np.roll(used, 1) - 1) % 100
    name = quoted(cells.name)
    if gaps.max() < max(5, 2 * np.sort(gaps)[:-1].max(initial=0)):
        raise InputError(
            f"{table.label}, column {name}: its two-digit years do not show where one century ends and "
            "the next begins. Write the years in full, or add the column to data.drop."
        )
    start, length = int(used[gaps.argmax()]), 99 - int(gaps.max())
    first = start + (1900 if start + length / 2 >= 40 else 2000)
    notes.step(f"Read the two-digit years of {name} as {first} to {first + length}.")
    return first - int(gaps.max()) // 2


def _parse(words: list[str], form: str) -> Days:
    import pandas as pd

    try:
        codes, distinct = pd.factorize(np.array(words, dtype=object))
        moments = pd.to_datetime(distinct, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"data.date_format: {error}. Give a format such as '%d/%m/%Y'.") from None
    days = (moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)
    return days.to_numpy(np.float64)[codes]
