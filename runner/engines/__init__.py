"""Ways to fit a model, behind one protocol. The first engine that holds for a model fits it."""

import math
from collections.abc import Hashable, Sequence

from sklearn import config_context

from ..data.dataset import Dataset
from ..models.model import Model
from ..models.preprocess import Layout
from . import kernel, linear, plain, trees
from .fitted import Fitted, Needs
from .protocol import Engine
from .sample import Sample

ENGINES: tuple[Engine, ...] = (linear, kernel, trees, plain)
#: Rough seconds for a fit: a fixed part, and a part for each cell of the training sample.
_COSTS = {
    "logistic": (4e-4, 2e-8),
    "linear": (6e-4, 2e-8),
    "linear_svm": (1e-3, 1e-7),
    "baseline": (3e-4, 5e-9),
    "tree": (1e-3, 3e-7),
    "knn": (2e-3, 2e-7),
    "svm": (1e-3, 5e-7),
    "forest": (1e-2, 2e-6),
    "subspace_forest": (1e-2, 1e-6),
    "boosting": (5e-2, 1e-6),
}
_UNKNOWN_COST = (1e-2, 5e-7)


def engine_for(model: Model, data: Dataset, needs: Needs) -> Engine:
    return next(engine for engine in ENGINES if engine.holds_for(model, data, needs))


def fit(model: Model, sample: Sample, needs: Needs, shares: bool = False) -> Fitted:
    """Fit a model without a grid. `shares`: it is one of a family, whose members are fitted in turn."""
    sample = sample.without(model.without)
    with config_context(assume_finite=model.preprocess.impute != "none"):
        return engine_for(model, sample.data, needs).fit(model, sample, needs, shares)


def prepare(models: Sequence[Model], data: Dataset) -> None:
    """Load or compile what these models need, once, so that forked workers find it done."""
    for model in models:
        engine = engine_for(model, data, ())
        if hasattr(engine, "prepare"):
            engine.prepare(model, data)


def seconds(model: Model, data: Dataset, rows: float) -> float:
    """A guess at one fit on this many rows. It depends on the work alone, never on the clock."""
    if hasattr(engine := engine_for(model, data, ()), "seconds"):
        return engine.seconds(model, data, rows)
    fixed, per_cell = _COSTS.get(model.kind, _UNKNOWN_COST)
    return fixed + per_cell * rows * Layout(data.columns).width(model.preprocess)


def families(models: Sequence[Model], data: Dataset, needs: Needs) -> list[list[int]]:
    """The models' positions, grouped. Fitted in this order, the first of a family does the shared work."""
    groups: dict[Hashable, list[int]] = {}
    for position, model in enumerate(models):
        shared = None if model.grid else engine_for(model, data, needs).family(model)
        groups.setdefault(
            position if shared is None else (model.preprocess, model.without, shared), []
        ).append(position)
    return [sorted(group, key=lambda i: _largest_first(models[i])) for group in groups.values()]


def _largest_first(model: Model) -> tuple[float, float]:
    trees, depth = getattr(model.estimator, "n_estimators", 0), getattr(model.estimator, "max_depth", 0)
    return -(trees or 0), -(depth or math.inf)
