"""Read each row's place in time, from one column, from several, or from the order of the rows."""

import calendar
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..read.columns import ColumnReader
from ..read.stack import Parts, joined, place
from ..read.table import Notes
from ..read.words import quoted

#: What `Dataset.time` says with `data.order=time`.
ROW_ORDER = "row order"
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_name, calendar.month_abbr)
    for number, name in enumerate(names)
    if name
}


def read_times(columns: list[Parts], reader: ColumnReader, labelled: np.ndarray) -> NDArray[np.float64]:
    """Numbers that rise with time. Of several columns the first counts most, as the year in a date does."""
    values = [_read_column(parts, reader) for parts in columns]
    for parts, each in zip(columns, values, strict=True):
        require_filled(parts, np.isnan(each) & labelled, "time")
    if len(values) == 1:
        return values[0]
    stacked = np.array(values)
    _note_other_order(stacked[:, labelled], [parts[0][1].name for parts in columns], reader.notes)
    order = np.lexsort(stacked[::-1])
    times = np.empty(len(order))
    times[order] = np.r_[0, np.cumsum(np.diff(stacked[:, order]).any(axis=0))]
    return np.where(np.isnan(stacked).any(axis=0), np.nan, times)


def require_filled(parts: Parts, gaps: np.ndarray, setting: str) -> None:
    if gaps.any():
        raise InputError(
            f"{place(parts, int(gaps.argmax()))} is missing, but data.{setting} needs a value in every "
            f"labelled row ({gaps.sum():,} lack one). Fill them in, or delete those rows."
        )


def _read_column(parts: Parts, reader: ColumnReader) -> NDArray[np.float64]:
    first = parts[0][1]
    holding = reader.holding(first)
    if holding == "numbers":
        return reader.numbers(parts)
    if first.words and set(first.keys) - {""} <= _MONTHS.keys():
        texts = [cells.as_text() for _, cells in parts]
        return joined(
            [np.array([_MONTHS.get(key, np.nan) for key in c.keys], float)[c.values] for c in texts]
        )
    if holding == "dates" or reader.settings.date_format:
        return reader.dates(parts)[0]
    raise InputError(
        f"{place(parts, 0)} is not a date or a number, as data.time needs. Set data.date_format."
    )


def _note_other_order(values: NDArray[np.float64], names: list[str], notes: Notes) -> None:
    """`[day, month, year]` would hold out the ends of the months, and the file's own order shows that."""
    steps = np.sign(np.diff(values[:, :50_000]))
    if len(names) > 6 or _is_sorted_by(steps):
        return
    for order in map(list, permutations(range(len(names)))):
        if _is_sorted_by(steps[order]):
            better = ",".join(quoted(names[j]) for j in order)
            text = (
                f"data.time sorts the rows by {quoted(names[0])} first, but the file is sorted otherwise. "
                f"The largest unit must come first, so you may mean data.time=[{better}]."
            )
            notes.find("time_order", text, "warning")
            return


def _is_sorted_by(steps: NDArray[np.float64]) -> bool:
    """Whether, in each step from a row to the next, the first column that moves goes the same way."""
    first = steps[np.abs(steps).argmax(axis=0), np.arange(steps.shape[1])]
    return bool((first >= 0).all() or (first <= 0).all())
