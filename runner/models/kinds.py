"""From a model's kind and parameters to a checked, unfitted estimator."""

import importlib
import math
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..data.dataset import Dataset
from ..errors import InputError, no_brackets, suggest
from .model import Model
from .preprocess import Preprocess

MAX_SETTINGS = 100_000

_LOGISTIC = "sklearn.linear_model.LogisticRegression"
#: The classifier and the regressor of each kind.
KINDS: dict[str, tuple[str, str | None]] = {
    "logistic": (_LOGISTIC, None),
    "linear": (_LOGISTIC, "sklearn.linear_model.LinearRegression"),
    "linear_svm": ("sklearn.svm.SVC", "sklearn.svm.SVR"),
    "svm": ("sklearn.svm.SVC", "sklearn.svm.SVR"),
    "subspace_forest": ("errbar.SubspaceForest", None),
    "forest": ("sklearn.ensemble.RandomForestClassifier", "sklearn.ensemble.RandomForestRegressor"),
    "boosting": (
        "sklearn.ensemble.HistGradientBoostingClassifier",
        "sklearn.ensemble.HistGradientBoostingRegressor",
    ),
    "tree": ("sklearn.tree.DecisionTreeClassifier", "sklearn.tree.DecisionTreeRegressor"),
    "knn": ("sklearn.neighbors.KNeighborsClassifier", "sklearn.neighbors.KNeighborsRegressor"),
    "polynomial": (
        "errbar.models.polynomial.PolynomialClassifier",
        "errbar.models.polynomial.PolynomialRegressor",
    ),
    "baseline": ("sklearn.dummy.DummyClassifier", "sklearn.dummy.DummyRegressor"),
}
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}

Importer = Callable[[str], ModuleType]


def build_model(
    label: str,
    spec: dict[str, Any],
    preprocess: Preprocess,
    data: Dataset,
    importer: Importer = importlib.import_module,
) -> Model:
    place = f"models.{label}"
    params = {name: value for name, value in spec.items() if name != "grid"}
    estimator = _estimator(params, data, importer, place)
    _check_task(estimator, data, place)
    given = spec.get("grid", {})
    if not isinstance(given, dict):
        raise InputError(f"{place}.grid: expected parameters with lists of values, as in {{C: [0.1, 1]}}.")
    grid = {}
    for name, values in given.items():
        if name in params:
            raise InputError(f"{place}.{name}: it is both fixed and in the grid; keep one.")
        grid[name] = check_values(estimator, name, values, data, f"{place}.grid", importer)
    if (count := math.prod(map(len, grid.values()))) > MAX_SETTINGS:
        raise InputError(f"{place}.grid has {count:,} settings; the limit is {MAX_SETTINGS:,}.")
    return Model(label, spec["kind"], estimator, preprocess, grid)


def check_values(
    estimator: Any,
    name: str,
    values: Any,
    data: Dataset,
    place: str,
    importer: Importer = importlib.import_module,
) -> list[Any]:
    """Values to try for one parameter, each as the estimator accepts it."""
    from sklearn.base import clone

    if values == []:
        raise InputError(f"{place}.{name}: the list of values is empty.")
    if isinstance(values, str) and "," in values:
        raise InputError(f"{place}.{name}: {no_brackets(values)}")
    trial = clone(estimator)
    listed = values if isinstance(values, list) else [values]
    return [_set(trial, name, value, data, importer, place) for value in listed]


def _estimator(spec: dict[str, Any], data: Dataset, importer: Importer, place: str) -> Any:
    params = dict(spec)
    kind = str(params.pop("kind"))
    estimator_class = _estimator_class(kind, data, importer, place)
    try:
        estimator = estimator_class()
    except TypeError:  # it has parameters without defaults
        try:
            estimator = estimator_class(**{name: None for name in params if "__" not in name})
        except TypeError as error:
            raise InputError(f"{place}: {error}.") from None
        for name, value in params.items():
            estimator.set_params(**{name: _value(estimator, name, value, data, importer, place)})
    if kind == "linear_svm":
        if params.get("kernel", "linear") != "linear":
            raise InputError(f"{place}.kernel: linear_svm has no other kernel. Use kind: svm.")
        estimator.set_params(kernel="linear")
    for name, value in params.items():
        _set(estimator, name, value, data, importer, place)
    return estimator


def _estimator_class(kind: str, data: Dataset, importer: Importer, place: str) -> type:
    dotted = KINDS[kind][data.task == "regression"] if kind in KINDS else kind
    if dotted is None:
        raise InputError(
            f"{place}: {kind} predicts classes, but '{data.target}' is read as a number. "
            "Use linear or forest, or set data.task or data.positive."
        )
    module, _, name = dotted.rpartition(".")
    if not module:
        raise InputError(f"{place}: there is no kind of model called '{kind}'. {suggest(kind, KINDS)}")
    try:
        found = getattr(importer(module), name, None)
    except (ImportError, TypeError) as error:
        raise InputError(f"{place}.kind: cannot import '{kind}' ({error}).") from None
    methods = ("fit", "get_params", "set_params")
    if not isinstance(found, type) or not all(hasattr(found, method) for method in methods):
        raise InputError(f"{place}.kind: '{kind}' is not a scikit-learn-compatible estimator class.")
    return found


def _set(estimator: Any, name: str, value: Any, data: Dataset, importer: Importer, place: str) -> Any:
    known = estimator.get_params()
    owner = type(estimator).__name__
    if name not in known:
        raise InputError(f"{place}.{name}: {owner} has no parameter '{name}'. {suggest(name, known)}")
    if isinstance(value, str) and re.fullmatch(r"-?[\d.]+(e-?\d+)?(, *-?[\d.]+(e-?\d+)?)+", value):
        raise InputError(f"{place}.{name}: {no_brackets(value)} Values to try in turn go under grid.")
    value = _value(estimator, name, value, data, importer, place)
    estimator.set_params(**{name: value})
    if hasattr(estimator, "_parameter_constraints"):
        try:
            estimator._validate_params()
        except ValueError as error:
            raise InputError(f"{place}.{name}: {error}") from None
    return value


def _value(estimator: Any, name: str, value: Any, data: Dataset, importer: Importer, place: str) -> Any:
    if isinstance(value, dict) and "kind" in value:
        return _estimator(value, data, importer, f"{place}.{name}")
    if isinstance(value, dict) and name.endswith("class_weight"):
        # Estimators see classes as 0, 1, 2 ..., so weights given by label must follow.
        codes = {label.casefold(): code for code, label in enumerate(data.classes)}
        if unknown := [label for label in value if str(label).casefold() not in codes]:
            raise InputError(
                f"{place}.{name}: no class is '{unknown[0]}'. {suggest(unknown[0], data.classes)}"
            )
        return {codes[str(label).casefold()]: weight for label, weight in value.items()}
    if isinstance(value, str) and isinstance(getattr(estimator, name, None), bool):
        return _SWITCHES.get(value.lower(), value)
    return value


def _check_task(estimator: Any, data: Dataset, place: str) -> None:
    from sklearn.base import is_classifier, is_regressor

    wrong = is_classifier if data.task == "regression" else is_regressor
    if not hasattr(estimator, "predict") or (hasattr(estimator, "__sklearn_tags__") and wrong(estimator)):
        needed = "a regressor" if data.task == "regression" else "a classifier"
        raise InputError(
            f"{place}.kind: '{data.target}' needs {needed}, and {type(estimator).__name__} is none."
        )
