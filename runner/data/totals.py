"""Leave out the rows that sum up others: subtotals, totals and statistics, and the footnotes among them."""

import re

import numpy as np
from numpy.typing import NDArray

from .numbers import looks_numeric
from .table import Cells, Notes, Table
from .words import counted

_SUM = r"totals?|totale|totaal|sum|summe|suma|gesamt|ergebnis"
_TOTAL = re.compile(rf"(grand |sub)?({_SUM}|average|mean)( \(?\w+\)?)?:?|合计|合計|итого")
_SUBTOTAL = re.compile(rf"(.+) (?:sub)?(?:{_SUM})|(?:sub)?(?:{_SUM}):? (.+)")
#: Alone, one of these may be a name.
_STATISTIC = re.compile(
    r"(avg|sd|std|st(d|andard)\.? ?dev(iation)?|stdev|se|median|min(imum)?|max(imum)?|count|n):?"
)


def without_totals(table: Table, notes: Notes) -> Table:
    what = None
    while len(table) > 2 and (what := _footer(table, above_totals=what == "a row of totals")):
        notes.step(f"Left out {table.line_noun} {table.lines[-1]} of {table.label}, which is {what}.")
        table = table.take(slice(-1))
    subtotals = np.zeros(len(table), dtype=bool)
    for cells in table.columns:
        if cells.words is not None and not cells.declared:
            subtotals |= _subtotals(table, cells)
    if not 0 < subtotals.sum() <= len(table) / 2:
        return table
    rows, first = counted(int(subtotals.sum()), "row"), table.lines[subtotals.argmax()]
    notes.step(f"Left out {rows} of subtotals in {table.label}, from {table.line_noun} {first} on.")
    return table.take(~subtotals)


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
    numbers = [cells.values for cells in filled if cells.words is None and cells.values[-1] != 0]
    if len(texts) <= 1 and len(numbers) >= 2 and len(table) > 5:
        with np.errstate(over="ignore", invalid="ignore"):
            sums = (np.isclose(np.nansum(x[:-1]), x[-1], rtol=1e-4, atol=0) for x in numbers)
            return "a row of totals" if all(sums) else None
    return None


def _subtotals(table: Table, cells: Cells) -> NDArray[np.bool_]:
    """The rows that this column calls `Subtotal` or, once, `North Total`; or `Total`, if they add up."""
    keys, named, bare = set(cells.keys), [], []
    for position, key in enumerate(cells.keys):
        if key.replace("-", "").rstrip(":") in ("subtotal", "sub total"):
            named.append(position)
        elif key in ("total", "total:"):
            bare.append(position)
        elif (found := _SUBTOTAL.fullmatch(key)) and (found[1] or found[2]) in keys:
            named += [position] * int(cells.counts[position] == 1)
    if bare and _add_up(table, np.flatnonzero(np.isin(cells.values, bare))):
        named += bare
    return np.isin(cells.values, named)


def _add_up(table: Table, rows: NDArray[np.intp]) -> bool:
    """Whether, in some column, each of these rows holds the sum of those since the one before."""
    starts = np.r_[0, rows[:-1] + 1]
    for x in (cells.values for cells in table.columns if cells.words is None):
        with np.errstate(over="ignore", invalid="ignore"):
            running = np.r_[0, np.nancumsum(x)]
            if x[rows].any() and np.allclose(running[rows] - running[starts], x[rows], rtol=1e-4, atol=0):
                return bool((rows - starts).max() > 1)
    return False
