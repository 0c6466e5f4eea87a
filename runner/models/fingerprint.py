"""Stable text for a model's settings, by which a stored fit is known again."""

import importlib.metadata
from functools import cache
from typing import Any

import numpy as np

from .estimators import has_hidden_settings, is_estimator, package_of

#: The packages whose code changes only with their version, and the distributions that may install each.
_RELEASED = {
    "errbar": ("errbar",),
    "sklearn": ("scikit-learn",),
    "lightgbm": ("lightgbm",),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "catboost": ("catboost",),
}
_ALWAYS_USED = ("errbar", "numpy", "scipy", "scikit-learn", "numba", "pandas")


class _Opaque(Exception):
    """No text names all that this value does."""


def fingerprint(settings: Any) -> str | None:
    try:
        return f"{_spell(settings)} with {_versions(_ALWAYS_USED)}"
    except _Opaque:
        return None


def _spell(value: Any) -> str:
    if value is None or isinstance(value, bool | int | float | str | np.generic):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spell, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(f"{_spell(key)}: {_spell(each)}" for key, each in value.items())) + "}"
    if isinstance(value, np.ndarray):
        return f"array({_spell(value.tolist())})"
    if isinstance(value, type) and issubclass(value, np.generic):
        return value.__name__
    kind, package = type(value), package_of(value)
    if package not in _RELEASED or not is_estimator(value) or has_hidden_settings(value):
        raise _Opaque
    parameters = _spell(value.get_params(deep=False))
    return f"{kind.__module__}.{kind.__qualname__}({parameters}) of {_versions(_RELEASED[package])}"


@cache
def _versions(names: tuple[str, ...]) -> str:
    installed = ((name, each) for name in names for each in importlib.metadata.distributions(name=name))
    return " ".join(sorted({f"{name}=={distribution.version}" for name, distribution in installed}))
