"""Read the columns of `data.predictions`: finished labels, probabilities, scores or numbers."""

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, suggest
from ..read.categories import read_categories
from ..read.columns import ColumnReader
from ..read.stack import Parts, place
from ..read.table import Cells
from ..read.words import listed, quoted
from ..stats.metrics import Prediction
from .target import Target

#: Whole numbers that are labels in this share of the rows are labels with slips, and no scores.
_MOSTLY = 0.9


def read_predictions(
    columns: list[Parts], labels: Parts, target: Target, reader: ColumnReader
) -> dict[str, Prediction]:
    """Each column's predictions by its name. `labels` is the target's own column."""
    predictions = {parts[0][1].name: _read(parts, labels, target, reader) for parts in columns}
    _check_direction(predictions, target, reader)
    return predictions


def _read(parts: Parts, labels: Parts, target: Target, reader: ColumnReader) -> Prediction:
    cells = parts[0][1]
    if target.task == "regression":
        numbers = reader.numbers(parts)
        _require_predictions(parts, np.isnan(numbers), target)
        return Prediction(value=numbers)
    if reader.holding(cells) != "numbers":
        return _labels(parts, *_classes(parts, labels, target, reader), target, reader)
    numbers = reader.numbers(parts)
    _require_predictions(parts, np.isnan(numbers), target)
    known = numbers[target.labelled]
    if len(np.unique(known)) <= 2 * len(target.classes) + 100:
        classes, absent = _classes([(parts[0][0], Cells(cells.name, numbers))], labels, target, reader)
        matched = np.mean(classes[target.labelled] >= 0)
        if matched == 1 or ((known % 1 == 0).all() and (matched >= _MOSTLY or target.task == "multiclass")):
            return _labels(parts, classes, absent, target, reader)
    if target.task == "multiclass":
        raise InputError(
            f"data.predictions: {quoted(cells.name)} holds numbers that are not labels, but one number "
            f"cannot speak for {len(target.classes)} classes. Give a column of predicted labels, or name the "
            "class that the numbers are about in data.positive."
        )
    return _scores(cells.name, numbers, target, reader)


def _classes(
    parts: Parts, labels: Parts, target: Target, reader: ColumnReader
) -> tuple[np.ndarray, NDArray[np.bool_]]:
    """The class that each cell spells (-1 if none), and which cells are blank."""
    spelled = read_categories([*labels, *parts], reader.missing, literal=True)
    true, said = np.split(spelled.codes, 2)
    class_of = np.full(len(spelled.levels) + 1, -1)
    class_of[true[target.labelled]] = target.y[target.labelled]
    return class_of[said], said == len(spelled.levels)


def _labels(
    parts: Parts, classes: np.ndarray, absent: NDArray[np.bool_], target: Target, reader: ColumnReader
) -> Prediction:
    cells = parts[0][1]
    _require_predictions(parts, absent, target)
    if (strays := (classes < 0) & target.labelled).any():
        row = int(strays.argmax())
        raise InputError(
            f"{place(parts, row)} is none of the target's labels ({strays.sum():,} such cells). Write a "
            f"label in every row, spelled as the target has it. {suggest(cells.text(row), target.classes)}"
        )
    reader.notes.step(f"Read {quoted(cells.name)} as predicted labels.")
    return Prediction(value=np.maximum(classes, 0))


def _scores(name: str, numbers: NDArray[np.float64], target: Target, reader: ColumnReader) -> Prediction:
    """Numbers about the positive one of two classes."""
    known, positive = numbers[target.labelled], quoted(target.classes[1])
    if np.isin(known, (0, 1)).all():
        if not reader.settings.positive:
            raise InputError(
                f"data.predictions: {quoted(name)} holds 0 and 1, but the labels are "
                f"{listed(target.classes)}. Say which of them 1 stands for, as in data.positive={positive}."
            )
        reader.notes.step(f"Read {quoted(name)} as predicted labels, with 1 for {positive}.")
        return Prediction(value=(numbers == 1).astype(np.intp))
    if known.min() < 0 or known.max() > 1:
        reader.notes.step(
            f"Read {quoted(name)} as scores, higher for {positive}. They lie outside 0 to 1, so they rank "
            "the rows but are no probabilities."
        )
        return Prediction(rank=numbers)
    reader.notes.step(f"Read {quoted(name)} as probabilities of {positive}, which is predicted above 0.5.")
    return Prediction((numbers > 0.5).astype(np.intp), numbers, np.column_stack([1 - numbers, numbers]))


def _require_predictions(parts: Parts, absent: NDArray[np.bool_], target: Target) -> None:
    if (gaps := absent & target.labelled).any():
        raise InputError(
            f"{place(parts, int(gaps.argmax()))} is missing, but data.predictions needs a prediction in "
            f"every labelled row ({gaps.sum():,} lack one). Fill them in with what the system falls back on, "
            "or delete those rows."
        )


def _check_direction(predictions: dict[str, Prediction], target: Target, reader: ColumnReader) -> None:
    """Numbers that are clearly lower for the positive class are probably about the other class."""
    y = target.y[target.labelled]
    ranks = {name: each.rank[target.labelled] for name, each in predictions.items() if each.rank is not None}
    backward = [name for name, rank in ranks.items() if _rises_with(rank, y) < -4]
    if not backward:
        return
    negative, positive = map(quoted, target.classes)
    text = f"The numbers in {listed(backward)} are clearly higher for {negative} than for {positive}"
    if len(backward) == len(ranks) and not reader.settings.positive:
        raise InputError(
            f"data.predictions: {text}, the positive class. Say which class they are about, as in "
            f"data.positive={negative}."
        )
    text += f", yet they are read as being about {positive}. If they are not, reverse them in the file."
    reader.notes.find("reversed_predictions", text, "warning")


def _rises_with(rank: np.ndarray, y: np.ndarray) -> float:
    """The rank correlation with the labels, in standard errors."""
    ranks = np.searchsorted(np.sort(rank), rank)
    return float(np.corrcoef(ranks, y)[0, 1] * np.sqrt(len(y))) if ranks.any() else 0.0
