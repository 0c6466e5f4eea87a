"""An estimator object as the plain settings that config.yaml can hold."""

import sys
from typing import Any

import numpy as np

from .estimators import NAMED_LISTS, changed_parameters, has_hidden_settings, is_estimator
from .kinds import may_import

#: What a study would take for something else: keys of its own, and text that it reads as another value.
_RESERVED = ("kind", "grid", "raw")
_WORDS = ("none", "null", "inf", ".inf", "-inf", "infinity")


class _Unwritable(Exception):
    pass


def spec_of(estimator: Any) -> dict[str, Any] | None:
    """Its dotted name and the parameters that differ from their defaults, or None if they would lose any."""
    try:
        return _spec(estimator)
    except _Unwritable:
        return None


def _spec(estimator: Any) -> dict[str, Any]:
    if not is_estimator(estimator) or not hasattr(estimator, "fit"):
        raise _Unwritable
    spec: dict[str, Any] = {"kind": _public_name(type(estimator))}
    if has_hidden_settings(estimator) or type(estimator).__name__ == "FrozenEstimator":
        raise _Unwritable
    for name, value in changed_parameters(estimator).items():
        if name in _RESERVED or (isinstance(value, str) and _reads_as_another_value(value)):
            raise _Unwritable
        is_entries = name in NAMED_LISTS and isinstance(value, list | tuple)
        spec[name] = [_plain(list(entry)) for entry in value] if is_entries else _plain(value)
    return spec


def _public_name(kind: type) -> str:
    """The shortest dotted name that leads to this class from a module that a later run can import."""
    path = kind.__module__.split(".")
    for module in (".".join(path[: i + 1]) for i in range(len(path))):
        loaded = sys.modules.get(module)
        if (
            may_import(module)
            and getattr(loaded, "__spec__", None)
            and vars(loaded).get(kind.__name__) is kind
        ):
            return f"{module}.{kind.__name__}"
    raise _Unwritable


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist())
    if value is None or type(value) in (bool, int, float) or (type(value) is str and "${" not in value):
        return value
    if type(value) in (list, tuple):
        return [_plain(each) for each in value]
    if type(value) is dict and "kind" not in value and all(type(key) in (str, int) for key in value):
        return {key: _plain(each) for key, each in value.items()}
    return _spec(value)


def _reads_as_another_value(text: str) -> bool:
    return text != "none" and (text.lower() in _WORDS or text.lstrip("-")[:1].isdigit())
