"""The engine for the kinds `tree`, `forest` and `subspace_forest`. numba is imported when a tree is grown."""

import math

from ...data.dataset import Dataset
from ...models.estimators import defaults_of
from ...models.model import Model
from ...models.preprocess import layout_of
from ..fitted import Fitted, Needs
from ..sample import Sample
from .parameters import feature_count, serves

#: Smaller and shallower forests are read off a larger one.
READ_OFF = ("n_estimators", "max_depth")
_SECONDS_A_FIT = 4e-4
#: For each row, feature that a node draws, and level of a balanced tree.
_SECONDS_A_STEP = 2.4e-9


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    if model.kind not in ("tree", "forest", "subspace_forest") or model.preprocess.impute == "none":
        return False
    if model.kind == "subspace_forest":
        return True
    return serves(model.estimator, defaults_of(model.estimator))


def family(model: Model) -> str | None:
    """By repr, because max_features=1 and max_features=1.0 are equal but mean different things."""
    if model.transformer is not None:
        return None
    names = [name for name in defaults_of(model.estimator) if name not in READ_OFF]
    return repr([model.kind, *(getattr(model.estimator, name) for name in names)])


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    from .fitting import fit_trees

    return fit_trees(model, sample, family(model) if shares else None)


def prepare(model: Model, data: Dataset) -> None:
    from .fitting import warm_up

    warm_up(data)


def seconds(model: Model, data: Dataset, rows: float) -> float:
    estimator, width = model.estimator, max(1, layout_of(data).width(model.preprocess))
    try:
        drawn = min(feature_count(estimator.max_features, width), len(data.columns))
        levels = min(math.log2(rows + 1), estimator.max_depth or math.inf)
        steps = getattr(estimator, "n_estimators", 1) * rows * levels * (drawn + 1)
    except (KeyError, TypeError):  # a value that the fit will refuse
        return _SECONDS_A_FIT
    return _SECONDS_A_FIT + _SECONDS_A_STEP * steps * math.sqrt(max(len(data.classes) / 2, 1))
