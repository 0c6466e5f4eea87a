"""The plain engine: the estimator's own `fit`. It serves whatever no other engine does."""

import copy
import inspect
from typing import Any

import numpy as np
from sklearn.base import clone

from ..data.dataset import Dataset
from ..data.splits import fold_numbers, stream
from ..models.model import Model
from .fitted import Fitted, Needs
from .sample import Sample


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    return True


def family(model: Model) -> None:
    return None


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    encoded = sample.encode(model.preprocess)
    X, y, transformer = encoded.X, encoded.y, None
    if model.transformer is not None:
        transformer = seeded(model.transformer, sample.seed)
        X = transformer.fit_transform(X, y)
    estimator = seeded(model.estimator, sample.seed)
    if needs_calibration(estimator, sample.data, needs):
        estimator = _calibrated(estimator, sample)
    if sample.data.units is not None and "groups" in inspect.signature(estimator.fit).parameters:
        estimator.fit(X, y, groups=sample.data.units_of(sample.rows))
    else:
        estimator.fit(X, y)
    return Fitted(encoded.encoder, estimator, transformer, n_classes=len(sample.data.classes))


def needs_calibration(estimator: Any, data: Dataset, needs: Needs) -> bool:
    ranks = len(data.classes) == 2 and hasattr(estimator, "decision_function")
    return ("proba" in needs or ("rank" in needs and not ranks)) and not hasattr(estimator, "predict_proba")


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` that the user left open is `seed`."""
    if type(estimator).__module__.startswith("sklearn.") and all(map(_is_plain, vars(estimator).values())):
        fresh = copy.copy(estimator)  # it holds nothing that a fit could change, and this is far quicker
        if getattr(fresh, "random_state", seed) is None:
            fresh.random_state = seed
        return fresh
    fresh = clone(estimator)
    params = fresh.get_params()
    unset = [name for name, value in params.items() if name.endswith("random_state") and value is None]
    return fresh.set_params(**dict.fromkeys(unset, seed))


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def _calibrated(estimator: Any, sample: Sample) -> Any:
    """Probabilities for an estimator that has none: Platt scaling, on folds of whole units."""
    from sklearn.calibration import CalibratedClassifierCV

    y = sample.data.y[sample.rows]
    fold = fold_numbers(sample.data, sample.rows, Model.TUNING_FOLDS, stream(sample.seed, "calibration"))
    splits = [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)]
    if any(len(np.unique(y[train])) < len(np.unique(y)) for train, _ in splits):
        raise ValueError("a class has too few rows to calibrate probabilities")
    return CalibratedClassifierCV(estimator, cv=splits, ensemble=False)
