"""What to do about a series: split it by its date, or stop and ask how to split it."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..read.columns import ColumnReader
from ..read.identifiers import names_entities
from ..read.table import Cells, Notes, Table
from ..read.words import counted, quoted
from .dataset import Column, Dataset
from .neighbours import goes_one_way
from .open_choice import OpenChoiceError
from .partition import last_period
from .quick import Floats
from .series import RowOrder, along_date, in_row_order

#: The usual share of test rows. The study's own plays no part, so that it cannot change the kind of split.
_LATE = 0.2
_FLATTERS = "so a random split would flatter the scores"


def find_time(
    data: Dataset, table: Table, counters: list[Cells], ignored: Collection[str], reader: ColumnReader
) -> str | None:
    """The date by which a table with a random split must be split instead, if there is one.

    `ignored` are columns that give the target away.
    """
    settings = reader.settings
    dropped = [table.columns[table.find(value, "drop")] for value in settings.drop]
    dates = {column.name: data.X[:, j] for j, column in enumerate(data.columns) if column.kind == "date"}
    others = {}
    for cells in dropped:
        if reader.holding(cells) == "dates":
            with suppress(InputError):  # a dropped column need not be readable
                dates[cells.name] = ColumnReader(settings, Notes()).dates([(table, cells)])[0]
        elif not (np.diff(cells.values[:64]) == 1).all():  # a counter follows any order, and explains none
            others[cells.name] = _filled_down(cells)
    dates = dict([each for each in dates.items() if np.isnan(each[1][data.pool]).mean() <= 0.1][:5])

    # A column that gives the target away leaves no errors to judge by, but without it they may be all noise.
    views = dict.fromkeys(map(frozenset, [[], ignored, *([name] for name in sorted(ignored)[:3])]))

    def order_of(data: Dataset) -> RowOrder:
        orders = (in_row_order(data, {*hidden, *dates}, others) for hidden in views)
        return next((order for order in orders if order.is_series), RowOrder())

    order = order_of(data) if data.group is None else RowOrder()
    strengths = {
        name: 1.0
        if order.is_series and _orders_the_file(days[data.pool])
        else max(along_date(data, days, hidden) for hidden in views)
        for name, days in dates.items()
    }
    obstacles = {
        name: _obstacle(data, dates[name])
        for name in sorted(strengths, key=lambda name: -strengths[name])
        if strengths[name]
    }
    for name, obstacle in obstacles.items():
        if obstacle is None:
            return name
    if order.is_series:
        named = {table.columns[table.find(value, "keep")].name for value in settings.keep} | set(others)
        if not (known := [key for key in order.keys if key in named and names_entities(key)]):
            if not counters:
                raise _series_in_order(data, "COLUMN", may_keep=False)
            numbers = reader.numbers([(table, counters[0])])
            may_keep = not order_of(_with_feature(data, counters[0].name, numbers)).is_series
            raise _series_in_order(data, quoted(counters[0].name), may_keep=may_keep)
        text = (
            f"The rows of each {quoted(known[0])} form a series, so a random split tests on rows that "
            f"training has all but seen. To score on unseen ones, set data.group={quoted(known[0])}."
        )
        reader.notes.find("alike_neighbours", text, "warning")
    elif obstacles:
        name, obstacle = next(iter(obstacles.items()))
        text = f"Rows that are close in {quoted(name)} are alike, which may flatter the scores. {obstacle}"
        reader.notes.find("alike_neighbours", text, "warning")
    return None


def note_series(date: str, notes: Notes) -> None:
    notes.find(
        "series",
        f"Rows that are close in {quoted(date)} are alike, {_FLATTERS}. The split is by that date, and the "
        "test rows are the latest. For a random split, set data.order=none.",
    )


def _filled_down(cells: Cells) -> np.ndarray:
    """A blank may mean "as above"."""
    return cells.values[np.maximum.accumulate(np.where(cells.blank(), 0, np.arange(len(cells.values))))]


def _orders_the_file(days: Floats) -> bool:
    return len(np.unique(days[:: len(days) // 1000 + 1])) >= 5 and goes_one_way(days, 0.02)


def _obstacle(data: Dataset, days: Floats) -> str | None:
    """Why the rows cannot simply be split by this date."""
    days = days[data.pool]
    if data.group is not None:
        return (
            f"The split keeps to {quoted(data.group)}, so the scores are for new groups in the same period. "
            "For a later period, set that date as data.time, and data.group=null."
        )
    if gaps := int(np.isnan(days).sum()):
        return f"To split by that date, fill in its {counted(gaps, 'gap')}."
    if data.classes:
        ordered = np.sort(days)
        is_late = days >= ordered[last_period(ordered, _LATE)]
        if any(np.ptp(data.y[data.pool[side]]) == 0 for side in (is_late, ~is_late)):
            return (
                "A split by that date would leave one class alone on a side. If the classes were collected "
                "at different times, models may learn the time and not the class."
            )
    return None


def _with_feature(data: Dataset, name: str, numbers: Floats) -> Dataset:
    """The training file's rows, with this column beside the features."""
    X = np.column_stack([data.X[: len(numbers)], numbers])
    return replace(data, X=X, columns=(*data.columns, Column(name)))


def _series_in_order(data: Dataset, column: str, *, may_keep: bool) -> OpenChoiceError:
    sign = f"Neighbouring rows are much alike, as in a series or in repeated measurements, {_FLATTERS}."
    measured = f" Or set data.keep={column} if it is a measurement." if may_keep else ""
    return OpenChoiceError(
        f"{data.name}: {sign} Choose: data.order=time if the rows run from oldest to newest; "
        f"data.time={column}, or a list such as [year,month,day], if columns give the time; "
        "data.group=COLUMN if a column names what the rows share; or data.order=none if the rows are "
        f"independent all the same.{measured}",
        {"order": "time"},
        f"{sign} The rows are taken to run from oldest to newest, and the test rows are the last. If a "
        "column gives the time or names what the rows share, write `time` or `group` in place of `order`.",
    )
