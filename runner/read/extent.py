"""Find the table among a sheet's rows: past the titles, under the header, above the totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

import numpy as np

from ..errors import InputError
from .numbers import looks_numeric
from .settings import DataSettings
from .table import Notes, Table
from .totals import without_totals
from .words import MISSING_NUMBER, clean, counted, key_of, name_key, quoted

#: How many rows at the top of a file decide its extent.
HEAD_ROWS = 200
_ROWS_COMPARED = 50
_MOST_SUBHEADERS = 2
#: A `new word` stands over a few words that repeat; over words that seldom do, it is `unclear`.
Fit = Literal["missing", "number", "word over numbers", "known word", "new word", "unclear"]
_YEAR = re.compile(r"(19|20)[0-9]{2}")
#: A rule under the header, or a row of units where no column has one.
_DASHES = re.compile(r"[-–—=: ]+")


@dataclass(frozen=True)
class Extent:
    #: The first row of data, counted from 0.
    start: int
    #: The header's cells; empty where there is none.
    names: list[str]


def find_extent(rows: Sequence[list[str]], label: str, settings: DataSettings, notes: Notes) -> Extent:
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    candidates = [i for i in range(settings.skip_rows or 0, len(rows)) if filled[i]]
    if not candidates:
        raise InputError(f"{label} is empty. Give a table with a row for each example.")
    top, named = candidates[0], False
    if settings.skip_rows is None:
        usual = sorted(filled[i] for i in candidates)[len(candidates) // 2]
        full = [i for i in candidates if filled[i] > usual / 2 and (filled[i] > 2 or usual <= 3)]
        top, named = _top_row(rows, full, settings)
        if titles := sum(i < top for i in candidates):
            notes.step(f"Skipped {counted(titles, 'row')} of titles above the table in {label}.")
    header = settings.header
    if header is None:
        header = named or _is_header(rows[top], [rows[i] for i in candidates if i > top])
    if not header:
        notes.step(f"{label} has no header, so its columns are named by position, from 0.")
        return Extent(top, [])
    under = [i for i in candidates if i > top]
    body = [rows[i] for i in under[_MOST_SUBHEADERS:]]
    more = list(takewhile(lambda i: _is_subheader(rows[i], body), under[:_MOST_SUBHEADERS]))
    if more:
        notes.step(
            f"Skipped {counted(len(more), 'more header row')}, such as units or questions, in {label}."
        )
    return Extent(max(more, default=top) + 1, rows[top])


def _top_row(rows: Sequence[list[str]], full: list[int], settings: DataSettings) -> tuple[int, bool]:
    """The table's first row, and whether it names the target."""
    target = name_key(str(settings.target or 0))
    if looks_numeric(target):
        if _YEAR.fullmatch(target) and len(rows[full[0]]) < int(target) and target in rows[full[0]]:
            return full[0], True
    else:
        mentioning = (i for i in full[:20] if target in name_key(" ".join(rows[i])))  # Quick on wide rows.
        naming = [i for i in mentioning if target in map(name_key, rows[i])]
        if 0 < len(naming) <= 2:  # More often than that, the word is a label.
            return max(naming, key=lambda i: sum(map(bool, rows[i]))), True
    usual_length = Counter(len(rows[i]) for i in full).most_common(1)[0][0]
    return next(i for i in full if len(rows[i]) >= usual_length - 1), False


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    names = [name for name in map(key_of, first) if name]
    if len(names) > 2 and names == [str(i) for i in range(len(names))]:
        return True
    fits = Counter(_fit(cell, j, body) for j, cell in enumerate(first))
    # Years and wavelengths may be names, so a word over numbers outweighs any number over numbers.
    return fits["word over numbers"] > fits["known word"] or not (fits["number"] or fits["known word"])


def _is_subheader(row: list[str], body: list[list[str]]) -> bool:
    """Whether no cell of the row is like those under it, and two, or the only one, are plainly unlike."""
    if _DASHES.fullmatch("".join(row)):
        return True
    fits = []
    for j, cell in enumerate(row):
        fits.append(_fit(cell, j, body))
        if fits[-1] in ("number", "known word"):
            return False
    told = [fit for fit in fits if fit != "missing"]
    return told == ["word over numbers"] or told.count("word over numbers") + told.count("new word") >= 2


def _fit(cell: str, column: int, body: list[list[str]]) -> Fit:
    """How a cell compares with the cells under it."""
    key = key_of(cell)
    if key in MISSING_NUMBER:
        return "missing"
    keys = (key_of(row[column]) for row in body[:_ROWS_COMPARED] if column < len(row))
    below = [other for other in keys if other not in MISSING_NUMBER]
    if below and sum(map(looks_numeric, below)) > 0.9 * len(below):
        return "number" if looks_numeric(key) else "word over numbers"
    if key in below:
        return "known word"
    return "new word" if below and len(set(below)) <= len(below) / 4 else "unclear"


def tidy(table: Table, notes: Notes) -> Table:
    """The table without empty rows, nameless empty columns, totals and footnotes; every column named once."""
    table = without_empty_columns(table)
    empty = np.arange(len(table))
    for i, cells in enumerate(table.columns):
        empty = empty[cells.blank(empty if i else slice(None))] if len(empty) else empty
    if len(empty):
        kept = np.ones(len(table), dtype=bool)
        kept[empty] = False
        table = table.take(kept)
    if not len(table):
        raise InputError(f"{table.label} has no rows of data. Give a table with a row for each example.")
    if len(table.columns) > 1:
        table = without_totals(_without_repeated_header(table, notes), notes)
    return _named(table)


def _without_repeated_header(table: Table, notes: Notes) -> Table:
    """Files that were joined end to end keep their headers."""
    if not all(cells.words and cells.name in cells.words for cells in table.columns):
        return table
    found = [cells.values == (cells.words or []).index(cells.name) for cells in table.columns]
    repeats = np.logical_and.reduce(found)
    if not repeats.any() or repeats.all():
        return table
    notes.step(f"Left out {counted(int(repeats.sum()), 'row')} where {table.label} repeats its header.")
    return table.take(~repeats)


def without_empty_columns(table: Table) -> Table:
    """Only the nameless ones go."""
    columns = [c for c in table.columns if clean(c.name) or not (c.blank(slice(1)).all() and c.blank().all())]
    return replace(table, columns=columns)


def _named(table: Table) -> Table:
    columns = [replace(cells, name=clean(cells.name) or str(i)) for i, cells in enumerate(table.columns)]
    if table.has_header and not clean(table.columns[0].name):
        columns[0] = replace(columns[0], name="Unnamed: 0")
    first: dict[str, int] = {}
    for i, cells in enumerate(columns):
        if (other := first.setdefault(name_key(cells.name), i)) != i:
            raise InputError(
                f"{table.label}: the columns at positions {other} and {i} are both named "
                f"{quoted(cells.name)}. Rename one or, if that row is not the header, set data.header or "
                "data.skip_rows."
            )
    return replace(table, columns=columns)
