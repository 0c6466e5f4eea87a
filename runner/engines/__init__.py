"""Ways to fit a model, behind one protocol. The first engine that holds for a model fits it."""

import math
from collections.abc import Hashable, Sequence

from sklearn import config_context

from ..data.dataset import Dataset
from ..models.model import Model
from ..models.preprocess import layout_of
from ..models.text import count_words
from . import boosting, kernel, linear, plain, trees
from .fitted import Fitted, Needs, Unlogged
from .protocol import Engine
from .sample import Sample

ENGINES: tuple[Engine, ...] = (linear, kernel, trees, boosting, plain)
#: To reduce the words of one row to components.
_SECONDS_A_TEXT = 1e-5


def engine_for(model: Model, data: Dataset, needs: Needs) -> Engine:
    return plain if model.raw else next(engine for engine in ENGINES if engine.holds_for(model, data, needs))


def fit(model: Model, sample: Sample, needs: Needs, shares: bool = False) -> Fitted:
    """Fit a model without a grid. `shares`: it is one of a family, whose members are fitted in turn."""
    data, sample = sample.data, sample.without(model.without)
    if sample.layout.is_empty:
        model = _without_columns(model, data)
    with config_context(assume_finite=model.preprocess.impute != "none" and not model.raw):
        fitted = engine_for(model, data, needs).fit(model, sample, needs, shares)
    return Unlogged(None, fitted, reused_seconds=fitted.reused_seconds) if data.transform else fitted


def _without_columns(model: Model, data: Dataset) -> Model:
    from sklearn.dummy import DummyClassifier, DummyRegressor

    return Model(
        model.label, "baseline", DummyClassifier() if data.classes else DummyRegressor(), model.preprocess
    )


def prepare(models: Sequence[Model], data: Dataset) -> None:
    """Load or compile what these models need, once, so that forked workers find it done."""
    for model in models:
        engine = engine_for(model, data, ())
        if hasattr(engine, "prepare"):
            engine.prepare(model, data)
    if any(not model.raw for model in models):
        for position in layout_of(data).text:
            count_words(data.columns[position].levels)


def seconds(model: Model, data: Dataset, rows: float) -> float:
    """A guess at one fit on this many rows. It depends on the work alone, never on the clock."""
    engine = engine_for(model, data, ())
    texts = 0 if engine is linear else len(layout_of(data).text)
    return engine.seconds(model, data, rows) + texts * (5e-3 + _SECONDS_A_TEXT * rows)


def families(models: Sequence[Model], data: Dataset, needs: Needs) -> list[list[int]]:
    """The models' positions, grouped. Fitted in this order, the first of a family does the shared work."""
    groups: dict[Hashable, list[int]] = {}
    for position, model in enumerate(models):
        shared = None if model.grid else engine_for(model, data, needs).family(model)
        key = position if shared is None else (model.preprocess, model.without, shared)
        groups.setdefault(key, []).append(position)
    return [sorted(group, key=lambda i: _largest_first(models[i])) for group in groups.values()]


def _largest_first(model: Model) -> tuple[float, float]:
    trees, depth = getattr(model.estimator, "n_estimators", 0), getattr(model.estimator, "max_depth", 0)
    return -(trees or 0), -(depth or math.inf)
