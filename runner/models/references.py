"""Parameters that name the user's labels or columns.

An estimator sees classes as 0, 1, 2 ..., and columns as preprocessing leaves them, so these are translated.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..errors import InputError, suggest
from .boosters import library_of

_ONE_LABEL = ("constant", "pos_label", "outlier_label")
_BY_LABEL = ("class_weight", "class_weights")
_IN_LABEL_ORDER = ("priors", "class_prior")
_SEARCHES = ("param_grid", "param_distributions")

#: A value for each column, and the value of a column that is not named.
_BY_COLUMN = {
    "monotonic_cst": 0,
    "monotone_constraints": 0,
    "monotone_constraint": 0,
    "mc": 0,
    "feature_weights": 1,
    "feature_contri": 1,
    "feature_penalty": 1,
    "first_feature_use_penalties": 0,
    "per_object_feature_penalties": 0,
    "cegb_penalty_feature_lazy": 0,
    "cegb_penalty_feature_coupled": 0,
    "max_bin_by_feature": 255,
}
_COLUMN_SETS = ("interaction_cst", "interaction_constraints")
_CATEGORY_LISTS = ("categorical_features", "categorical_feature", "cat_feature", "cat_features")
_ONLY_RAW = (
    "feature_types",
    "text_features",
    "embedding_features",
    "ignored_features",
    "per_float_feature_quantization",
    "per_feature_ctr",
)
NAMING_COLUMNS = (*_BY_COLUMN, *_COLUMN_SETS, *_CATEGORY_LISTS, *_ONLY_RAW)


def with_codes(name: str, value: Any, data: Dataset, place: str) -> Any:
    """The value of a parameter, with the classes' codes in place of the user's labels."""
    name = name.rpartition("__")[2]
    if value is None or not data.classes:
        return value
    if name in _ONE_LABEL and value != "most_frequent":
        return _code(value, data, place)
    if name in _BY_LABEL and isinstance(value, dict):
        return {_code(label, data, place): weight for label, weight in value.items()}
    if name in (*_BY_LABEL, *_IN_LABEL_ORDER) and isinstance(value, dict | list | tuple | np.ndarray):
        return _for_each_class(value, data, place)
    if name in _SEARCHES and isinstance(value, list):
        return [with_codes(name, grid, data, place) for grid in value]
    if name in _SEARCHES and isinstance(value, dict):
        listed = {key: tried for key, tried in value.items() if isinstance(tried, list | tuple)}
        return value | {
            key: [with_codes(key, v, data, place) for v in tried] for key, tried in listed.items()
        }
    return value


def _code(label: Any, data: Dataset, place: str) -> int:
    keys = [_key(each) for each in data.classes]
    if _key(label) not in keys:
        raise InputError(f"{place}: no class is '{label}'. {suggest(label, data.classes)}")
    return keys.index(_key(label))


def _key(label: Any) -> float | str:
    """1, 1.0, "1" and True are one label, as they are in Python."""
    text = str(label).casefold()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text


def _for_each_class(values: Any, data: Dataset, place: str) -> list[Any]:
    """A list is in the order of the sorted labels, as it is in scikit-learn."""
    if len(values) != len(data.classes):
        raise InputError(f"{place}: expected a value for each class: {', '.join(data.classes)}.")
    if not isinstance(values, dict):
        are_numbers = all(isinstance(_key(label), float) for label in data.classes)
        values = dict(zip(sorted(data.classes, key=_key if are_numbers else str), values, strict=True))
    by_code = {_code(label, data, place): value for label, value in values.items()}
    return [by_code[code] for code in range(len(data.classes))]


def names_columns(name: str, value: Any) -> bool:
    words = (None, "from_dtype", "auto", "pairwise", "no_interactions")
    return name in NAMING_COLUMNS and not (isinstance(value, str | None) and value in words)


def check_columns(name: str, value: Any, data: Dataset, place: str) -> None:
    """Refuse a parameter that names columns, unless `with_positions` can give it the user's meaning."""
    columns = {column.name: column for column in data.columns}
    first = next(iter(columns))
    if name in _ONLY_RAW:
        raise InputError(f"{place}: errbar prepares this model's columns. Set raw: true to do so yourself.")
    if name in _BY_COLUMN:
        if not isinstance(value, dict) and not (_is_list(value) and len(value) == len(columns)):
            raise InputError(f"{place}: expected columns with their values, as in {{{first}: 1}}.")
        named = [key for key, each in _by_name(value, data).items() if each != _BY_COLUMN[name]]
    elif name in _COLUMN_SETS:
        if not _is_list(value) or not all(map(_is_list, value)):
            raise InputError(f"{place}: expected lists of columns' names, as in [[{first}], ...].")
        named = [column for each in value for column in each]
    else:
        named = list(value) if _is_list(value) else [value]
    for column in named:
        if str(column) not in columns:
            what = "Name columns: their positions change" if isinstance(column, int | np.integer) else None
            raise InputError(
                f"{place}: {what or f'no feature is called {column!r}'}. {suggest(column, columns)}"
            )
        is_coded = columns[str(column)].is_coded
        if name in _CATEGORY_LISTS and not is_coded:
            raise InputError(f"{place}: '{column}' is read as a number. Add it to data.categories.")
        if is_coded and name.startswith(("monoton", "mc")):
            raise InputError(f"{place}: '{column}' is no number, so it has no order to follow.")


def with_positions(estimator: Any, data: Dataset, encoder: Any) -> dict[str, Any]:
    """The estimator's parameters that name columns, as they apply to the encoder's output."""
    named = {name: v for name, v in estimator.get_params(deep=False).items() if names_columns(name, v)}
    labels = encoder.labels() if named else []
    for name, value in named.items():
        check_columns(name, value, data, name)
        if name in _BY_COLUMN:
            given, usual = _by_name(value, data), _BY_COLUMN[name]
            is_order = name.startswith(("monoton", "mc"))  # which says nothing of a flag for missing
            values = [given.get(own if is_order else source, usual) for source, own in labels]
            named[name] = tuple(values) if library_of(estimator) == "xgboost" and is_order else values
        elif name in _COLUMN_SETS:
            sets = [_positions(labels, [str(column) for column in each]) for each in value]
            sets = [each for each in sets if each]
            named[name] = str(sets) if library_of(estimator) == "xgboost" else sets
        else:
            named[name] = None  # every category is passed as one
    return named


def _positions(labels: Sequence[tuple[str, str]], columns: Sequence[str]) -> list[int]:
    return [j for j, (source, _) in enumerate(labels) if source in columns]


def _by_name(value: Any, data: Dataset) -> dict[str, Any]:
    """A list has a value for each feature, in the table's order."""
    if isinstance(value, dict):
        return {str(column): each for column, each in value.items()}
    return {column.name: each for column, each in zip(data.columns, value, strict=True)}


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | np.ndarray)
