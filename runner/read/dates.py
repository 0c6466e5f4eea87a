"""Read a column of dates, as days since 1970. A word's shape gives its format, and pandas does the rest."""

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

_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ][\d:.]+ ?(Z|[-+][\d:]+)?)?)?|\d{8}(T\d+Z?)?")
_CLOCK = re.compile(
    r"(?P<day>.*?)(?:(?P<gap>,? |T)\d\d?:\d\d(?P<seconds>:\d\d)?(?P<fraction>\.\d+)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|[-+]\d\d:?\d\d))?(?P<utc> UTC| GMT)?)?"
)
#: A weekday, and the ending of 1st, 22nd or Sept.
_ORNAMENT = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |((?<=\d)(st|nd|rd|th)|(?<=sep)t)\b", re.IGNORECASE
)
_FIELD = re.compile(r"(\d+|[^\W\d_]+)")
#: In any hundred years between March 1900 and February 2100.
_CENTURY_DAYS = 36_525
#: No more formats than this are tried on one column.
_MOST_FORMATS = 20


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
    words = [clean(word) for word in sample]
    if not date_format:  # Bare digits are dates only if all are: see are_compact_dates.
        words = [word for word in words if not word.isdecimal() and _format(word, "day first")]
    return len(words) > len(sample) / 2 and any(
        np.isfinite(_read(words, order, date_format)[0]).sum() > len(sample) / 2
        for order in _orders(date_format)
    )


def are_compact_dates(cells: Cells, missing: frozenset[str]) -> bool:
    """Whether the column holds days such as 20240131, and at most one other number, such as 0."""
    if cells.words is None:
        sample = cells.values[:: len(cells.values) // 1000 + 1]
        if not ((sample >= 19000101) & (sample <= 20991231) & (sample == np.floor(sample))).any():
            return False
    days, others = _compact(cells.as_text(), missing)
    enough = len(days) >= (5 if others else 1)
    return (
        enough
        and len(others) <= 1
        and all(map(_is_whole, others))
        and not np.isnan(_parse(days, "%Y%m%d")).any()
    )


def _is_whole(key: str) -> bool:
    return key.removeprefix("-").isdecimal()


def _compact(cells: Cells, missing: frozenset[str]) -> tuple[list[str], list[str]]:
    """The keys that have the shape of 20240131, and the others."""
    keys = set(cells.keys) - MISSING_NUMBER - missing
    days = {key for key in keys if len(key) == 8 and key.isdecimal() and key[:2] in ("19", "20")}
    return sorted(days), sorted(keys - days)


def read_dates(parts: Parts, missing: frozenset[str], date_format: str | None, notes: Notes) -> Days:
    return apply_dates(parts, missing, date_format, notes, DateRule())[0]


def apply_dates(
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
        days, short, order = _read_in_one_order(table, cells, words, date_format, rule.order)
        rule = replace(rule, order=rule.order or order)
        if short.any():
            years = np.floor(days[short]).astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
            first = rule.first_year or _first_year(years, table, cells, notes)
            days[short] += (first + (years - first) % 100 - years) // 100 * _CENTURY_DAYS
            rule = replace(rule, first_year=first)
        columns.append(days[cells.values])
    return joined(columns), rule


def _read_in_one_order(
    table: Table, cells: Cells, words: list[str], date_format: str | None, usual: Order | None
) -> tuple[Days, NDArray[np.bool_], Order | None]:
    """The words' days, which have two-digit years, and the order of day and month if the words show it."""
    readings = {order: _read(words, order, date_format) for order in _orders(date_format)}
    order = min(readings, key=lambda order: (np.isnan(readings[order][0]).sum(), order != usual))
    days, short = readings[order]
    if (unread := np.isnan(days) & np.array([bool(word) for word in words])).any():
        row = cells.first_row(unread)
        kinds = (
            " If these are no dates, add the column to data.categories." if cells.counts.mean() >= 2 else ""
        )
        raise InputError(
            f"{table.place(cells, row)} is not a date like the others in its column. Mend it, or add it to "
            f"data.missing.{kinds}{table.header_hint(row)}"
        )
    for rival, _ in readings.values():
        differs = ~np.isnan(days) & (rival != days)
        if not differs.any():
            continue
        if order != usual and not np.isnan(rival[differs]).any():
            row = cells.first_row(differs)
            day = _CLOCK.fullmatch(_ORNAMENT.sub("", words[cells.values[row]]))
            first, second = (_day_format(day["day"] if day else "", each) for each in readings)
            raise InputError(
                f"{table.place(cells, row)} may have the day or the month first. "
                f"Set data.date_format to '{first}' or '{second}'."
            )
        return days, short, order
    return days, short, None


def _orders(date_format: str | None) -> tuple[Order, ...]:
    """A format that ends in its year settles the order for every column."""
    fields = "".join(re.findall("%([dmyY])", date_format or "")).lower()
    return (
        ("day first",)
        if fields == "dmy"
        else ("month first",)
        if fields == "mdy"
        else ("day first", "month first")
    )


def _read(words: list[str], order: Order, date_format: str | None) -> tuple[Days, NDArray[np.bool_]]:
    """The words as days, NaN where they are none, and which of them have two-digit years."""
    days, short = np.full(len(words), np.nan), np.zeros(len(words), dtype=bool)
    texts, tried = np.array(words, dtype=object), set()

    def attempt(form: str | None) -> None:
        if form and form not in tried and len(tried) < _MOST_FORMATS:
            tried.add(form)
            unread = np.flatnonzero(np.isnan(days))
            days[unread] = _parse(texts[unread].tolist(), form)
            short[unread] = ~np.isnan(days[unread]) & ("%y" in form)

    attempt(date_format)
    texts[:] = [word if _ISO.fullmatch(word) else _ORNAMENT.sub("", word) for word in words]
    for i, text in enumerate(texts):
        if text and np.isnan(days[i]):
            if date_format and not re.search("%[HIMSfpzZ]", date_format):
                attempt(_format(text, order, date_format))
            attempt(_format(text, order))
    return days, short


def _format(word: str, order: Order, day_format: str | None = None) -> str | None:
    """The format that a date of this shape has, with its time of day."""
    if not day_format and _ISO.fullmatch(word):
        return "ISO8601"
    parts = _CLOCK.fullmatch(_ORNAMENT.sub("", word)) if len(word) < 60 else None
    if parts is None or not (day := day_format or _day_format(parts["day"], order)):
        return None
    if not parts["gap"]:
        return day
    clock = ("%I" if parts["half"] else "%H") + ":%M"
    for name, code in (
        ("seconds", ":%S"),
        ("fraction", ".%f"),
        ("half", "%p"),
        ("zone", "%z"),
        ("utc", "%Z"),
    ):
        if parts[name]:
            clock += f" {code}" if parts[name].startswith(" ") else code
    return day + parts["gap"] + clock


def _day_format(day: str, order: Order) -> str | None:
    """Letters are the month and four digits the year; else the year is last. Points put the day first."""
    pieces = _FIELD.split(day)
    fields, marks = pieces[1::2], "".join(pieces[::2])
    codes = [
        ("%b" if len(field) == 3 else "%B") if field.isalpha() else "%Y" if len(field) == 4 else ""
        for field in fields
    ]
    named = any(field.isalpha() for field in fields)
    if (
        len(fields) not in (2, 3)
        or marks.strip("-/., ")
        or (not named and marks not in ("-", "/", "--", "//", ".."))
    ):
        return None
    if "%Y" not in codes:
        if (
            len(fields) == 2 or codes[-1] or (marks == ".." and len(day) < 8)
        ):  # Jan-24 and 1.2.10 are no dates.
            return None
        codes[-1] = "%y"
    if named:
        rest = ["%d"] * (len(fields) - 2)
    elif len(fields) == 2:
        rest = ["%m"]
    else:
        month_first = codes[0] == "%Y" or (order == "month first" and marks != "..")
        rest = ["%m", "%d"] if month_first else ["%d", "%m"]
    if codes.count("") != len(rest) or len(set(codes) - {""}) != len(fields) - len(rest):
        return None
    pieces[1::2] = [code or rest.pop(0) for code in codes]
    return "".join(pieces)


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
        moments = pd.to_datetime(words, format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"data.date_format: {error}. Give a format such as '%d/%m/%Y'.") from None
    return ((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)).to_numpy(np.float64)
