"""Which models can share work on one training sample: a kernel matrix, or the trees of the largest forest."""

from collections.abc import Hashable, Sequence
from typing import Any

from ..models.model import Model
from . import kernel_svm


def families(models: Sequence[Model]) -> list[list[int]]:
    """The models' positions, grouped. Fitted in this order, the first of a family does the shared work."""
    groups: dict[Hashable, list[int]] = {}
    for position, model in enumerate(models):
        shared = None if model.grid or model.transformer is not None else _shared(model.estimator)
        groups.setdefault(position if shared is None else (model.preprocess, shared), []).append(position)
    return [
        group
        if len(group) == 1
        else sorted(group, key=lambda i: -getattr(models[i].estimator, "n_estimators", 0))
        for group in groups.values()
    ]


def is_random_forest(estimator: Any) -> bool:
    """Whether its shortcut holds. Other runs need not import the forests."""
    if not type(estimator).__name__.startswith("RandomForest"):
        return False
    from . import random_forest

    return random_forest.holds_for(estimator)


def _shared(estimator: Any) -> str | None:
    if kernel_svm.holds_for(estimator):
        return repr([getattr(estimator, name) for name in kernel_svm.KERNEL_PARAMETERS])
    return forest_key(estimator) if is_random_forest(estimator) else None


def forest_key(forest: Any) -> str:
    """By repr, because max_features=1 and max_features=1.0 are equal but mean different things."""
    return repr(vars(forest) | {"n_estimators": None, "estimator": None})
