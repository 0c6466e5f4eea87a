"""Estimator objects from Python, and what stands for them in a saved config."""

import hashlib
import re
from collections.abc import Mapping
from types import CodeType, FunctionType
from typing import Any

from ..errors import InputError, suggest
from ..models.estimators import is_estimator
from .tree import Tree

_MARK = "<object "


def as_spec(estimator: Any) -> Tree:
    """Its kind and parameters where they can be written. Otherwise the object itself is the kind."""
    from ..models.specs import spec_of

    return spec_of(estimator) or {"kind": estimator}


def saved_models(models: Mapping[str, Tree]) -> dict[str, Tree]:
    return {
        label: spec | {"kind": _mark(spec["kind"])} if is_estimator(spec.get("kind")) else spec
        for label, spec in models.items()
    }


def with_objects(models: Mapping[str, Tree], objects: Mapping[str, Any]) -> dict[str, Tree]:
    """A saved config's models, with the objects that it could not hold put back."""
    if unknown := [label for label in objects if label not in models]:
        raise InputError(f"models=: this run has no model '{unknown[0]}'. {suggest(unknown[0], models)}")
    return {label: _with_object(label, spec, objects.get(label)) for label, spec in models.items()}


def _with_object(label: str, spec: Tree, given: Any) -> Tree:
    given = given.get("kind") if isinstance(given, Mapping) else given
    if not (isinstance(spec["kind"], str) and spec["kind"].startswith(_MARK)):
        if is_estimator(given) and any(spec.get(key) != value for key, value in as_spec(given).items()):
            raise InputError(
                f"models.{label}: config.yaml holds this model, and the object given differs from it. "
                "Leave it out of models=, or start a new run."
            )
        return spec
    if not is_estimator(given):
        raise InputError(
            f"models.{label}: this run was given an estimator object that config.yaml cannot hold. From "
            f"Python, give the same one again, as in errbar.rerun(run, models={{'{label}': estimator}})."
        )
    if _mark(given) != spec["kind"]:
        raise InputError(
            f"models.{label}: this is not the estimator that the run used: its code or its parameters "
            "differ. Give the original, or start a new run."
        )
    return spec | {"kind": given}


def _mark(estimator: Any) -> str:
    """Its class, and a hash by which the same estimator is known in another process."""
    digest = hashlib.sha256(repr(_described(estimator)).encode()).hexdigest()[:12]
    return f"{_MARK}{type(estimator).__module__}.{type(estimator).__name__} {digest}>"


def _described(value: Any) -> Any:
    if is_estimator(value):
        own = vars(type(value)).values() if type(value).__module__ == "__main__" else ()  # as in a notebook
        methods = [each for each in own if isinstance(each, FunctionType)]
        return type(value).__name__, _described([value.get_params(deep=False), methods])
    if isinstance(value, Mapping):
        return sorted((repr(key), repr(_described(each))) for key, each in value.items())
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, list | tuple):
        return [_described(each) for each in value]
    if hasattr(value, "tolist") and not isinstance(value, type):
        return value.tolist()
    if code := getattr(value, "__code__", value if isinstance(value, CodeType) else None):
        return code.co_code, code.co_names, _described(code.co_consts)
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
