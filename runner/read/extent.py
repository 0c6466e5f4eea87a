"""Find the table among a sheet's rows: past the titles, under the header, above the totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from .numbers import looks_numeric
from .settings import DataSettings
from .table import Notes, Table
from .totals import without_totals
from .words import MISSING_NUMBER, clean, counted, key_of, name_key, quoted

#: How many rows at the top of a file decide its layout.
HEAD_ROWS = 200
_YEAR = re.compile(r"(19|20)[0-9]{2}")


@dataclass(frozen=True)
class Layout:
    #: The first row of data, counted from 0.
    start: int
    #: The header's cells; empty where there is none.
    names: list[str]


def find_layout(rows: Sequence[list[str]], label: str, settings: DataSettings, notes: Notes) -> Layout:
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    candidates = [i for i in range(settings.skip_rows or 0, len(rows)) if filled[i]]
    if not candidates:
        raise InputError(f"{label} is empty. Give a table with a row for each example.")
    if settings.skip_rows is None and len(rows) > 2 and "".join(rows[2]).startswith('{"ImportId"'):
        notes.step(f"Skipped the two rows that Qualtrics puts under the header of {label}.")
        return Layout(3, rows[0])
    top, named = candidates[0], False
    if settings.skip_rows is None:
        usual = sorted(filled[i] for i in candidates)[len(candidates) // 2]
        full = [i for i in candidates if filled[i] > usual / 2 and (filled[i] > 2 or usual <= 3)]
        top, named = _top_row(rows, full, settings)
        if titles := sum(i < top for i in candidates):
            notes.step(f"Skipped {counted(titles, 'row')} of titles above the table in {label}.")
    header = settings.header
    if header is None:
        header = named or _is_header(rows[top], [rows[i] for i in candidates if i > top][:50])
    if not header:
        notes.step(f"{label} has no header, so its columns are named by position, from 0.")
    return Layout(top + 1, rows[top]) if header else Layout(top, [])


def _top_row(rows: Sequence[list[str]], full: list[int], settings: DataSettings) -> tuple[int, bool]:
    """The table's first row, and whether it names the target."""
    target = name_key(str(settings.target or 0))
    if looks_numeric(target):
        if _YEAR.fullmatch(target) and len(rows[full[0]]) < int(target) and target in rows[full[0]]:
            return full[0], True
    else:
        naming = [i for i in full[:20] if target in map(name_key, rows[i])]
        if 0 < len(naming) <= 2:  # More often than that, the word is a label.
            return max(naming, key=lambda i: sum(map(bool, rows[i]))), True
    usual_length = Counter(len(rows[i]) for i in full).most_common(1)[0][0]
    return next(i for i in full if len(rows[i]) >= usual_length - 1), False


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    names = [key_of(cell) for cell in first]
    numbered = [name for name in names if name]
    if len(numbered) > 2 and numbered == [str(i) for i in range(len(numbered))]:
        return True
    like_data = False
    for j, name in enumerate(names):
        below = [key for row in body if j < len(row) and (key := key_of(row[j])) not in MISSING_NUMBER]
        if name in MISSING_NUMBER or not below:
            continue
        numeric = sum(map(looks_numeric, below)) > 0.9 * len(below)
        if numeric and not looks_numeric(name):
            return True
        like_data = like_data or numeric or name in below
    return not like_data


def tidy(table: Table, notes: Notes) -> Table:
    """The table without empty rows, nameless empty columns, totals and footnotes; every column named once."""
    columns = [c for c in table.columns if clean(c.name) or not (c.blank(slice(1)).all() and c.blank().all())]
    table = replace(table, columns=columns)
    empty = np.arange(len(table))
    for i, cells in enumerate(columns):
        empty = empty[cells.blank(empty if i else slice(None))] if len(empty) else empty
    if len(empty):
        kept = np.ones(len(table), dtype=bool)
        kept[empty] = False
        table = table.take(kept)
    if not len(table):
        raise InputError(f"{table.label} has no rows of data. Give a table with a row for each example.")
    return _named(without_totals(table, notes))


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
