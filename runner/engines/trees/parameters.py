"""Which values of scikit-learn's parameters the grower serves, and what they mean."""

import copy
import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np


def is_count(value: Any, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def _is_share(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(0 < value <= 1)


def _is_between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high


def _is_class_weight(value: Any) -> bool:
    if isinstance(value, dict):
        return all(_is_between(weight, 1e-4, 1e4) for weight in value.values())
    return value in (None, "balanced")


#: For each parameter, a test of its value, and that test in words.
SERVED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "n_estimators": (is_count, "a whole number from 1"),
    "criterion": (lambda value: value in ("gini", "entropy", "log_loss"), "gini, entropy or log_loss"),
    "max_depth": (lambda value: value is None or is_count(value), "a whole number from 1, or null"),
    "max_features": (
        lambda value: value in (None, "sqrt", "log2") or is_count(value) or _is_share(value),
        "a whole number from 1, a share up to 1.0, sqrt, log2 or null",
    ),
    "min_samples_leaf": (
        lambda value: is_count(value) or (_is_share(value) and value < 1),
        "a whole number from 1, or a share under 1",
    ),
    "min_samples_split": (
        lambda value: is_count(value, 2) or _is_share(value),
        "a whole number from 2, or a share up to 1.0",
    ),
    "min_weight_fraction_leaf": (lambda value: _is_between(value, 0, 0.5), "0 to 0.5"),
    "min_impurity_decrease": (lambda value: _is_between(value, 0, math.inf), "0 or more"),
    "class_weight": (_is_class_weight, "balanced, a weight for each class, or null"),
    "bootstrap": (lambda value: isinstance(value, bool), "true or false"),
    "n_jobs": (lambda value: value is None or isinstance(value, Integral), "a whole number, or null"),
    "random_state": (lambda value: value is None or is_count(value, 0), "a whole number from 0, or null"),
}


def serves(estimator: Any, defaults: dict[str, Any]) -> bool:
    """Whether each parameter of a scikit-learn tree or forest is one that is served, or at its default."""
    params = {name: getattr(estimator, name) for name in defaults}
    if params.get("bootstrap"):
        size = params["max_samples"]
        if is_count(size) or _is_share(size):
            del params["max_samples"]
        if params.get("class_weight") == "balanced_subsample":
            del params["class_weight"]
    if defaults["criterion"] != "gini" and params["criterion"] != defaults["criterion"]:
        return False
    return all(
        (type(value) is type(defaults[name]) and value == defaults[name])
        or (name in SERVED and SERVED[name][0](value))
        for name, value in params.items()
    )


def with_seed(estimator: Any, seed: int) -> Any:
    """A copy whose `random_state` is set. It is only read, so it need not be a clone, which is far slower."""
    fresh = copy.copy(estimator)
    fresh.random_state = seed if estimator.random_state is None else copy.deepcopy(estimator.random_state)
    return fresh


def feature_count(max_features: float | str | None, n_features: int) -> int:
    """The number of features that scikit-learn means by `max_features`."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        return max(1, int({"sqrt": math.sqrt, "log2": math.log2}[max_features](n_features)))
    return max(1, int(max_features if is_count(max_features) else max_features * n_features))


def row_count(count_or_share: float, n_rows: int) -> int:
    """The number of rows that scikit-learn means by `min_samples_leaf` or `min_samples_split`."""
    return math.ceil(count_or_share if is_count(count_or_share) else count_or_share * n_rows)
