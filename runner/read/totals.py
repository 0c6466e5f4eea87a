"""Leave out the rows that sum up others: subtotals, totals and statistics, and the footnotes among them."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .numbers import looks_numeric, read_numbers
from .table import Cells, Notes, Table
from .words import counted

_SUM = r"totals?|totale|totaal|sum|summe|suma|gesamt|ergebnis"
_TOTAL = re.compile(rf"(grand |sub)?({_SUM}|average|mean)( \(\w+\))?:?|合计|合計|итого")
#: This may be `Total sales`, or `Total Recall`.
_TOTAL_OF = re.compile(rf"(grand |sub)?({_SUM}|average|mean) \w+:?")
#: The labels of sums within a table, the innermost first.
_LEVELS = [
    re.compile(form)
    for form in (rf"(.+ )?sub[- ]?({_SUM})\b.*", rf".+ ({_SUM}):?|({_SUM}):? .+", rf"({_SUM}):?")
]
#: Alone, one of these may be a name.
_STATISTIC = re.compile(
    r"(avg|sd|std|st(d|andard)\.? ?dev(iation)?|stdev|se|median|min(imum)?|max(imum)?|count|n):?"
)


def without_totals(table: Table, notes: Notes) -> Table:
    what = None
    while len(table) > 2 and (what := _footer(table, above_totals=what == "a row of totals")):
        notes.step(f"Left out {table.line_noun} {table.lines[-1]} of {table.label}, which is {what}.")
        table = table.take(slice(-1))
    for label in _LEVELS:
        worded = (cells for cells in table.columns if cells.words is not None and not cells.declared)
        rows = next(
            filter(len, (_subtotals(table, cells, label) for cells in worded)), np.empty(0, dtype=np.intp)
        )
        if len(rows):
            first = f"{table.line_noun} {table.lines[rows[0]]}"
            notes.step(
                f"Left out {counted(len(rows), 'row')} of subtotals in {table.label}, from {first} on."
            )
            table = table.take(~np.isin(np.arange(len(table)), rows))
    return table


def _footer(table: Table, *, above_totals: bool) -> str | None:
    """What the last row is, if it is not data."""
    filled = [cells for cells in table.columns if cells.text(-1).strip()]
    lone = [cells for cells in filled if cells.words is not None and cells.counts[cells.values[-1]] == 1]
    if len(filled) == 1 and lone == table.columns[:1] and not looks_numeric(lone[0].text(-1)):
        return "a footnote"
    texts = [cells for cells in filled if not looks_numeric(cells.text(-1))]
    if len(texts) == 1 and texts[0] in lone:
        above, last = (texts[0].keys[position] for position in texts[0].values[-2:])
        in_company = above_totals or _TOTAL.fullmatch(above) or _STATISTIC.fullmatch(above)
        if _TOTAL.fullmatch(last) or (_STATISTIC.fullmatch(last) and in_company):
            return "a row of totals"
        if _TOTAL_OF.fullmatch(last) and _add_up(table, np.array([len(table) - 1]), or_average=True):
            return "a row of totals"
    numbers = [cells.values for cells in filled if cells.words is None and cells.values[-1] != 0]
    if len(texts) <= 1 and len(numbers) >= 2 and len(table) > 5:
        with np.errstate(over="ignore", invalid="ignore"):
            sums = (np.isclose(np.nansum(x[:-1]), x[-1], rtol=1e-4, atol=0) for x in numbers)
            return "a row of totals" if all(sums) else None
    return None


def _subtotals(table: Table, cells: Cells, label: re.Pattern[str]) -> NDArray[np.intp]:
    """The rows that this column labels so, if they add up: `Subtotal` is also a kind of operation."""
    labelled = [position for position, key in enumerate(cells.keys) if label.fullmatch(key)]
    rows = np.flatnonzero(np.isin(cells.values, labelled)) if labelled else np.empty(0, dtype=np.intp)
    return rows if len(rows) and _add_up(table, rows) else np.empty(0, dtype=np.intp)


def _add_up(table: Table, rows: NDArray[np.intp], *, or_average: bool = False) -> bool:
    """Whether, in some column, each of these rows holds the sum of those since the one before."""
    starts = np.r_[0, rows[:-1] + 1]
    if (rows - starts).max() < 2:
        return False
    for x in _numbers(table, rows[0]):
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            sums, counts = (each[rows] - each[starts] for each in map(_running, (x, ~np.isnan(x))))
            expected = [sums, sums / counts] if or_average else [sums]
            if x[rows].any() and any(np.allclose(each, x[rows], rtol=1e-3, atol=0) for each in expected):
                return True
    return False


def _running(x: np.ndarray) -> np.ndarray:
    return np.r_[0, np.nancumsum(x)]


def _numbers(table: Table, row: int) -> Iterator[NDArray[np.float64]]:
    """The columns that have a number in this row; those written as words, under either decimal mark."""
    for cells in table.columns:
        if cells.words is None:
            yield cells.values
        elif looks_numeric(cells.text(row)):
            yield from (each[cells.values] for each in read_numbers(cells.words).by_mark.values())
