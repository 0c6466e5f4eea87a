"""What can be found wrong with a model before any work starts."""

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from ..data.dataset import Dataset
from ..errors import InputError, suggest
from ..read.words import listed
from ..stats.metrics import Metric
from . import boosters
from .estimators import changed_parameters, package_of, parts, unfitted_copy, wants_sentences
from .model import Model
from .references import NAMING_COLUMNS, check_columns, names_columns

#: The caches and inputs of scikit-learn, and the files and networks of the boosters with their aliases.
_OUTSIDE = re.compile(
    r"memory|input|\w*_(file|filename|dir)|(in|out)put_(borders|model)|model_(in|out)(put)?"
    r"|fs|forced_splits|machines|machine_list|mlist|workers|nodes"
)


def check_parameters(estimator: Any, data: Dataset, place: str, keys: Sequence[str]) -> None:
    """Refuse a value that the estimator would. The message names the one of `keys` that is to blame."""
    if not (complaint := _complaint(estimator, data)):
        return
    blamed = [key for key in keys if re.search(rf"\b{re.escape(key.rpartition('__')[2])}\b", complaint)]
    raise InputError(f"{'.'.join([place, *(keys if len(keys) == 1 else blamed[:1])])}: {complaint}")


def _complaint(estimator: Any, data: Dataset) -> str | None:
    if name := next(_reaching_outside(estimator.get_params(deep=False)), None):
        return f"{name} would reach a file or another machine, which a model may not. Remove it."
    if boosters.library_of(estimator):
        is_set = bool(changed_parameters(estimator))
        return boosters.complaint(estimator, len(data.classes), list(NAMING_COLUMNS)) if is_set else None
    if hasattr(estimator, "check_parameters"):
        try:
            estimator.check_parameters()
        except ValueError as error:
            return str(error)
    elif hasattr(estimator, "fit") and all(package_of(part) == "sklearn" for part in parts(estimator)):
        # scikit-learn checks parameters as a fit begins, and only that check raises an error of both types.
        try:
            with warnings.catch_warnings(action="ignore"):
                unfitted_copy(estimator).fit(None, None)
        except Exception as error:
            if isinstance(error, ValueError) and isinstance(error, TypeError):
                return str(error)
    return None


def _reaching_outside(value: Any, name: str = "") -> Iterator[str]:
    """Parameters with which a received study could read or write elsewhere, also inside a search's grid."""
    if isinstance(value, dict) and not names_columns(name, value) and "weight" not in name:
        for key, each in value.items():
            yield from _reaching_outside(each, str(key).rpartition("__")[2])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _reaching_outside(each, name)
    elif isinstance(value, str) and value and _OUTSIDE.fullmatch(name) and value != "content":
        yield name


def check_model(model: Model, data: Dataset, place: str) -> None:
    _check_task(model.estimator, data, place)
    if wants_sentences(model.estimator) and (
        not model.raw or [each.kind for each in data.columns] != ["text"]
    ):
        raise InputError(
            f"{place}: it starts with a text vectoriser, which needs a raw table whose only feature is text. "
            "Put the vectoriser in a ColumnTransformer that names its column, and that column in data.text."
        )
    if model.raw:
        _check_selected_columns(model.estimator, data, place)
        return
    own = list(model.estimator.get_params(deep=False).items())
    for name, value in own + [(name, value) for name, values in model.grid.items() for value in values]:
        if names_columns(name, value):
            check_columns(name, value, data, f"{place}.{name}")
    inner = [
        each for part in list(parts(model.estimator))[1:] for each in part.get_params(deep=False).items()
    ]
    inner += [(name.rpartition("__")[2], values[0]) for name, values in model.grid.items() if "__" in name]
    if named := [name for name, value in inner if names_columns(name, value)]:
        raise InputError(
            f"{place}: {named[0]} names columns inside another estimator, where they have been changed by "
            "preprocessing. Set raw: true, and prepare the columns in a Pipeline."
        )


def check_metric(model: Model, metric: Metric) -> None:
    """Refuse a classifier that gives classes alone, where the metric needs more."""
    has_scores = any(hasattr(model.estimator, name) for name in ("predict_proba", "decision_function"))
    if metric.needs != "value" and not has_scores:
        cure = "Set voting: soft, or choose" if hasattr(model.estimator, "voting") else "Choose"
        raise InputError(
            f"models.{model.label}: {metric.label} needs probabilities or decision values, but "
            f"{type(model.estimator).__name__} gives only classes. {cure} a metric such as accuracy."
        )


def _check_task(estimator: Any, data: Dataset, place: str) -> None:
    from sklearn.base import is_classifier, is_regressor

    wrong = is_classifier if data.task == "regression" else is_regressor
    if not hasattr(estimator, "predict") or (hasattr(estimator, "__sklearn_tags__") and wrong(estimator)):
        needed = "a regressor" if data.task == "regression" else "a classifier"
        raise InputError(
            f"{place}.kind: '{data.target}' needs {needed}, and {type(estimator).__name__} is none."
        )


def _check_selected_columns(estimator: Any, data: Dataset, place: str) -> None:
    names = [column.name for column in data.columns]
    used = {*names, data.target}
    left_out = [name for name in data.schema.header.names if name not in used] if data.schema else []
    for column in _selected_columns(estimator):
        if isinstance(column, str) and column not in names:
            raise InputError(
                f"{place}: it picks the column '{column}', which is not among the features. "
                f"{suggest(column, names)} If errbar left that column out, name it in data.keep."
            )
        if isinstance(column, int | np.integer) and left_out:
            raise InputError(
                f"{place}: it picks a column by its position, {column}, but positions change without "
                f"{listed(left_out)}, which no model sees. Pick the columns by name."
            )


def _selected_columns(estimator: Any) -> Iterator[Any]:
    """What a ColumnTransformer picks from the table itself, not from an earlier step's output."""
    if package_of(estimator) != "sklearn":
        return
    params = estimator.get_params(deep=False)
    for _, _, *picked in params.get("transformers", ()):
        for columns in picked:
            ends = [columns.start, columns.stop] if isinstance(columns, slice) else [columns]
            yield from columns if is_list_like(columns) else ends
    for _, first in (*params.get("steps", ())[:1], *params.get("estimators", ())):
        yield from _selected_columns(first)
    yield from _selected_columns(params.get("estimator", params.get("regressor")))
