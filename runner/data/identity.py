"""Columns that name things: where one thing has several rows, a random split would flatter the scores."""

import numpy as np

from ..errors import InputError
from ..read.columns import ColumnReader
from ..read.identifiers import Role, names_entities
from ..read.settings import DataSettings
from ..read.table import Cells, Table
from ..read.words import quoted
from .dataset import Dataset, Rows
from .open_choice import OpenChoiceError

_REASONS = {
    "identifier": "it names rows rather than describing them",
    "counter": "it counts the rows",
    "unique words": "its values seldom repeat, and are not numbers or dates in a known form",
}


def settle_identifiers(
    table: Table, left_out: dict[int, Role], groups: Rows | None, reader: ColumnReader
) -> None:
    """Say why each of these columns is no feature, or stop where that alone would not end its leak."""
    settings = reader.settings
    repeated = [table.columns[j] for j, role in left_out.items() if role == "repeated identifier"]
    repeated.sort(key=lambda cells: (not names_entities(cells.name), _runs_up(cells)))
    for cells in repeated:
        reason = _why_harmless(table, cells, groups, settings)
        if reason is not None:
            reader.notes.find("identifier", _left_out(cells, reason))
        elif settings.predictions:
            text = (
                f"{quoted(cells.name)} looks like an identifier with several rows each. If so, the intervals "
                f"are too narrow: set data.group={quoted(cells.name)}."
            )
            reader.notes.find("repeated_identifier", text, "warning")
        else:
            filled = _codes(cells)
            sign = f"with {len(np.unique(filled)):,} values in {len(filled):,} rows"
            raise repeated_identifier(table.label, cells, sign, groups, settings)
    for j, role in left_out.items():
        if role != "repeated identifier":
            cells = table.columns[j]
            if groups is None and names_entities(cells.name) and not settings.predictions:
                _require_filled_down(table.label, cells)
            reader.notes.find("identifier", _left_out(cells, _REASONS[role]))


def repeated_identifier(
    label: str, cells: Cells, sign: str, groups: Rows | None, settings: DataSettings
) -> OpenChoiceError:
    name = quoted(cells.name)
    # Another group is a cure only if it keeps today's groups whole too.
    may_group = groups is None or _nested(_filled(groups, cells), _codes(cells))
    grouping = f"data.group={name} to score on unseen ones, " if may_group else ""
    message = (
        f"{label}, column {name}: this looks like an identifier, {sign}. "
        "If rows that share one fall on both sides of a split, scores will flatter. "
        f"Choose: {grouping}data.keep={name} to use it as a feature, or data.drop={name} to ignore it."
    )
    if may_group:
        reason = (
            f"{name} looks like an identifier, {sign}. Rows that share one stay on one side of every split, "
            "and no model sees it. If it is a feature, write `keep` in place of `group`."
        )
        return OpenChoiceError(message, {"group": cells.name}, reason)
    reason = (
        f"{name} looks like an identifier too, but a study has only one group, so it is dropped. To score on "
        "unseen ones of these, make it the group and drop the other."
    )
    return OpenChoiceError(message, {"drop": [*settings.drop, cells.name]}, reason)


def require_idle_counters(table: Table, counters: list[Cells], data: Dataset, reader: ColumnReader) -> None:
    """A counter that predicts the target may be a measurement, unless the target is just sorted by it."""
    for cells in counters:
        rows = data.pool[:: len(data.pool) // 20_000 + 1]
        y = data.y[rows[np.argsort(reader.numbers([(table, cells)])[rows])]]
        steps = np.diff(y)
        if np.count_nonzero(steps) < len(data.classes) or (steps >= 0).all() or (steps <= 0).all():
            continue
        trend = abs(np.corrcoef(np.arange(len(y)), np.searchsorted(np.sort(y), y))[0, 1])
        if trend > max(0.3, 3.5 / np.sqrt(len(y))):
            name = quoted(cells.name)
            raise OpenChoiceError(
                f"{table.label}, column {name}: this counts up as a row number does, yet the target follows "
                f"it. Choose: data.keep={name} if it is a measurement, data.time={name} if it is the order "
                "in time, or data.order=none if it only numbers the rows.",
                {"time": cells.name},
                f"{name} counts up, and the target follows it, so the test rows are the last. If it is a "
                "measurement, write `keep` in place of `time`.",
            )


def _why_harmless(table: Table, cells: Cells, groups: Rows | None, settings: DataSettings) -> str | None:
    if groups is not None and _nested(_codes(cells), _filled(groups, cells)):
        return "it is an identifier within the groups"
    names_others = groups is not None or any(names_entities(other.name) for other in table.columns)
    if names_others and _runs_up(cells) and not names_entities(cells.name):
        return "it is a running number that starts again"
    if groups is None and (settings.time_columns or settings.order == "time") and not settings.predictions:
        return "it is an identifier; the split is by time, so the scores are for later rows of known ones too"
    return None


def _left_out(cells: Cells, reason: str) -> str:
    text = f"{quoted(cells.name)} is left out, as {reason}. data.keep overrules"
    has_phrases = any(" " in word.strip() for word in (cells.words or [])[:100])
    return f"{text}, and data.text would use its words." if has_phrases else f"{text}."


def _codes(cells: Cells) -> np.ndarray:
    return cells.values[~cells.blank()]


def _filled(groups: Rows, cells: Cells) -> Rows:
    return groups[: len(cells.values)][~cells.blank()]


def _nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether the rows that share a value of `inner` share one of `outer` too."""
    _, first, level = np.unique(inner, return_index=True, return_inverse=True)
    return bool((outer[first][level] == outer).all())


def _runs_up(cells: Cells) -> bool:
    return cells.words is None and bool(np.mean(np.diff(cells.values) == 1) > 0.8)


def _require_filled_down(label: str, cells: Cells) -> None:
    """A report names each person once and leaves their other rows blank, which hides that they repeat."""
    blank, name = cells.blank(), quoted(cells.name)
    if blank.mean() >= 0.25 and not blank[0]:
        raise InputError(
            f"{label}, column {name}: this identifier is blank in {blank.sum():,} of {len(blank):,} rows. "
            f"If a blank means 'as above', fill those in and set data.group={name}; else add it to data.drop."
        )
