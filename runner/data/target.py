"""Read the target: the task, the classes, and which class is positive."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError, suggest
from ..read.categories import Categories, code_length, read_categories
from ..read.columns import ColumnReader
from ..read.limits import MAX_CLASSES
from ..read.settings import Value
from ..read.stack import Parts, place
from ..read.table import Cells, Notes
from ..read.words import FALSE, MISSING_NUMBER, TRUE, counted, key_of, listed, quoted
from .dataset import Task

#: Whole numbers with no more distinct values than this are taken for classes.
_MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True)
class Target:
    y: np.ndarray
    task: Task
    classes: tuple[str, ...] = ()

    @property
    def labelled(self) -> np.ndarray:
        return ~np.isnan(self.y) if self.task == "regression" else self.y >= 0


def read_target(parts: Parts, reader: ColumnReader, *, literal: bool, keep_order: bool) -> Target:
    """With `literal` the column is in data.categories; with `keep_order` its words stand in class order."""
    settings, (table, cells) = reader.settings, parts[0]
    name, holding = quoted(cells.name), reader.holding(cells)
    if holding == "nothing":
        raise InputError(
            f"data.target: column {name} of {table.label} is empty. Name a column that has labels."
        )
    if settings.positive and settings.task in ("regression", "multiclass"):
        raise InputError(
            f"data.positive makes two classes, but data.task is {settings.task}. Remove one of them."
        )
    if settings.task == "regression":
        return _regression(parts, reader)
    if (
        settings.task is None
        and holding == "numbers"
        and not (settings.positive or literal or _is_pair(cells))
    ):
        values = reader.numbers(parts[:1])
        distinct = np.unique(values[~np.isnan(values)])
        whole = bool((distinct % 1 == 0).all())
        if len(distinct) > 2 and not (
            whole and len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(values) / 2)
        ):
            if whole and len(distinct) <= 30:
                text = f"{name} holds {len(distinct)} whole numbers, read as amounts."
                reader.notes.find("task", f"{text} If they name classes, set data.task=multiclass.")
            return _regression(parts, reader)
        if len(distinct) > 2:
            text = f"{name} holds {len(distinct)} whole numbers, read as classes."
            reader.notes.find("task", f"{text} If they are amounts or grades, set data.task=regression.")
    named = any(key[-1:].isalpha() for key in set(cells.keys) - MISSING_NUMBER)  # As in 3G, 4G and 5G.
    if holding == "numbers" and not (literal or named or _is_pair(cells)):
        parts = [(t, Cells(c.name, reader.numbers([(t, c)]))) for t, c in parts]
    return _classes(parts, reader, literal=literal, keep_order=keep_order)


def _is_pair(cells: Cells) -> bool:
    """Two labels are two classes, even if one of them is a number: 0 and `fraud`."""
    return len(set(cells.keys) - {""}) == 2


def _regression(parts: Parts, reader: ColumnReader) -> Target:
    y = reader.numbers(parts)
    known = y[: len(parts[0][0])]
    known = known[~np.isnan(known)]
    if not len(known) or known.min() == known.max():
        raise InputError(f"data.target: {quoted(parts[0][1].name)} never varies. Name a column that does.")
    return Target(y, "regression")


def _classes(parts: Parts, reader: ColumnReader, *, literal: bool, keep_order: bool) -> Target:
    settings, notes, (table, cells) = reader.settings, reader.notes, parts[0]
    name = quoted(cells.name)
    if not literal and "na" not in reader.missing and code_length(cells) > 2:
        raise InputError(
            f"data.target: in {name}, 'NA' may be a label like the other codes, or mean that there is none. "
            f"Set data.categories={name} for the first, or data.missing=NA for the second."
        )
    labels = read_categories(parts, reader.missing, literal=literal)
    counts = np.bincount(labels.codes[: len(table)], minlength=len(labels.levels) + 1)[:-1]
    known = np.flatnonzero(counts).tolist()
    if keep_order:
        known.sort(key=lambda i: (cells.words or []).index(labels.levels[i]))
    names = [labels.levels[i] for i in known]
    if len(known) < 2:
        cure = (
            "Check data.missing, which holds for the target too."
            if settings.missing
            else "Name another column."
        )
        raise InputError(
            f"data.target: {name} needs two classes or more, but has only {listed(names) or 'blanks'}. {cure}"
        )
    if len(known) > MAX_CLASSES or len(known) > max(20, counts.sum() / 2):
        raise InputError(
            f"data.target: {name} has {len(known):,} different labels in {counts.sum():,} rows, too many for "
            f"classes (the limit is {MAX_CLASSES:,}, and half the rows). Name a column of classes or numbers."
        )
    if len(known) < len(labels.levels) and not (settings.positive and len(known) > 2):
        row = int(np.argmax(np.append(counts == 0, False)[labels.codes]))
        raise InputError(
            f"{place(parts, row)} is a class that {table.label} lacks. Mend it, or add it to data.missing. "
            f"{suggest(labels.levels[labels.codes[row]], names)}"
        )
    if "na" in cells.keys and "na" not in labels.rule.positions and "na" not in reader.missing:
        notes.step(f"In {name}, read 'NA' as missing. If it is a label, add the column to data.categories.")
    if labels.merged:
        notes.step(f"In {name}, read {listed(labels.merged)} as other spellings of its labels.")

    recode = np.full(len(labels.levels) + 1, -1)
    if len(known) > 2 and not settings.positive:
        if settings.task == "binary":
            raise InputError(
                f"data.task is binary, but {name} has the labels {listed(names)}. Set data.positive."
            )
        recode[known] = range(len(known))
        target = Target(recode[labels.codes], "multiclass", tuple(names))
    else:
        if settings.positive:
            positive = sorted({_position(value, labels, known, name) for value in settings.positive})
        else:
            positive = [known[1] if keep_order else _default_positive(labels, known, counts, notes)]
        negative = [i for i in known if i not in positive]
        if not negative:
            raise InputError(f"data.positive names every label of {name}. Leave some for the other class.")
        recode[:-1], recode[positive] = 0, 1
        sides = [[labels.levels[i] for i in side] for side in (negative, positive)]
        classes = (" or ".join(sides[0]) if len(negative) <= 4 else "the rest", " or ".join(sides[1]))
        target = Target(recode[labels.codes], "binary", classes)
    _note_rare_classes(target, parts, notes)
    return target


def _position(value: Value, labels: Categories, known: list[int], name: str) -> int:
    """The label that an entry of data.positive means. YAML turns `Yes` into true, so those match."""
    key = key_of(value)
    alike = TRUE if key in TRUE else FALSE if key in FALSE else set()
    for spellings in ([str(value)], [key], alike):
        if len(matches := {labels.rule.positions.get(spelling) for spelling in spellings} & set(known)) == 1:
            return int(matches.pop() or 0)
    cure = suggest(value, (labels.levels[i] for i in known))
    raise InputError(f"data.positive: {name} has no label {quoted(value)}. {cure}")


def _default_positive(labels: Categories, known: list[int], counts: np.ndarray, notes: Notes) -> int:
    keys = [key_of(labels.levels[i]) for i in known]
    if labels.is_boolean or keys in (["-1", "1"], ["negative", "positive"], ["neg", "pos"]):
        return known[1]
    rarer = min(reversed(known), key=counts.__getitem__)
    why = "the last of two equally common" if counts[known[0]] == counts[known[1]] else "the rarer one"
    notes.step(f"Took {quoted(labels.levels[rarer])} as the positive class, {why}; data.positive overrules.")
    return rarer


def _note_rare_classes(target: Target, parts: Parts, notes: Notes) -> None:
    y = target.y[: len(parts[0][0])]
    counts = np.bincount(y[y >= 0], minlength=len(target.classes))
    if counts.min() < 5:
        rarest = int(counts.argmin())
        notes.find(
            "rare_class",
            f"{place(parts, int(np.argmax(y == rarest)))} is a class with only "
            f"{counted(counts[rarest], 'row')}, too few to learn or to score. If it is a slip, mend it or "
            "add it to data.missing.",
            "warning",
        )
