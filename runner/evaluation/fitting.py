"""Fit one model on one sample: by a shortcut where one holds, else by the plain path."""

import copy
import inspect
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone

from ..data.dataset import Dataset, Rows
from ..data.splits import fold_numbers, folds, stream
from ..models.model import Model
from ..stats.choice import first_best, scored_folds
from ..stats.metrics import Metric
from . import kernel_svm, linear
from .fitted import Fitted, Needs
from .sample import Encoded, Sample
from .sharing import families, forest_key, is_random_forest

#: What is no fault of the draw, and so ends the run rather than counting as a failed draw.
FATAL = (MemoryError, OSError)


def fit(model: Model, data: Dataset, rows: Rows, metric: Metric, seed: int, needs: Needs = ()) -> Fitted:
    """Fit `model` and its preprocessing on `rows` alone. A grid is tuned by `metric` inside those rows.

    `needs` names what will be predicted beyond the metric's need. One class raises ValueError.
    """
    return fit_sample(model, Sample(data, rows, seed), metric, {metric.needs, *needs})


def fit_sample(model: Model, sample: Sample, metric: Metric, needs: Needs, shares: bool = False) -> Fitted:
    """`shares`: the model is one of a family (see `families`), whose members are fitted in turn."""
    data = sample.data
    if data.classes and np.ptp(data.y[sample.rows]) == 0:
        raise ValueError("the training sample has only one class")
    if model.grid:
        model = _tuned(model, sample, metric)
    with config_context(assume_finite=model.preprocess.impute != "none"):
        if linear.holds_for(model, data, needs):
            return linear.fit_linear(model, sample.encode(model.preprocess, counted=True))
        if _takes_counts(model) and sample.distinct:
            encoded = sample.encode(model.preprocess, counted=True)
            tree = seeded(model.estimator, sample.seed)
            return Fitted(encoded.encoder, tree.fit(encoded.X, encoded.y, sample_weight=encoded.counts))
        return _fit_encoded(model, sample, sample.encode(model.preprocess), needs, shares)


def _takes_counts(model: Model) -> bool:
    """Whether counts as weights grow the very tree that repeated rows do: no rule of it counts rows."""
    tree = model.estimator
    if type(tree).__module__ != "sklearn.tree._classes" or type(tree).__name__ != "DecisionTreeClassifier":
        return False
    rules = (tree.min_samples_leaf, tree.min_samples_split, tree.class_weight, tree.splitter)
    return rules == (1, 2, None, "best") and model.transformer is None and model.preprocess.impute != "none"


def _fit_encoded(model: Model, sample: Sample, encoded: Encoded, needs: Needs, shares: bool) -> Fitted:
    X, y, transformer = encoded.X, encoded.y, None
    if model.transformer is not None:
        transformer = seeded(model.transformer, sample.seed)
        X = transformer.fit_transform(X, y)
    estimator = seeded(model.estimator, sample.seed)
    ranks = len(sample.data.classes) == 2 and hasattr(estimator, "decision_function")
    if ("proba" in needs or ("rank" in needs and not ranks)) and not hasattr(estimator, "predict_proba"):
        estimator = _calibrated(estimator, sample)
    if transformer is None and model.preprocess.impute != "none" and kernel_svm.holds_for(estimator):
        svm, reused = kernel_svm.fit_svm(estimator, encoded, shares)
        return Fitted(encoded.encoder, svm, reused_seconds=reused)
    if shares and is_random_forest(estimator):
        largest, reused = encoded.reuse(
            forest_key(estimator), lambda: _fit_estimator(estimator, X, y, sample)
        )
        forest = replace(largest, trees=largest.trees[: estimator.n_estimators])
        return Fitted(encoded.encoder, forest, reused_seconds=reused * len(forest.trees) / len(largest.trees))
    return Fitted(encoded.encoder, _fit_estimator(estimator, X, y, sample), transformer)


def _fit_estimator(estimator: Any, X: np.ndarray, y: np.ndarray, sample: Sample) -> Any:
    if is_random_forest(estimator):
        from .random_forest import fit_forest

        return fit_forest(estimator, X, y)
    if sample.data.units is not None and "groups" in inspect.signature(estimator.fit).parameters:
        estimator.fit(X, y, groups=sample.data.units_of(sample.rows))
    else:
        estimator.fit(X, y)
    return estimator


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy in which every `random_state` that the user left open is `seed`."""
    if is_random_forest(estimator) or (
        type(estimator).__module__.startswith("sklearn.") and all(map(_is_plain, vars(estimator).values()))
    ):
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


def _tuned(model: Model, sample: Sample, metric: Metric) -> Model:
    """The grid's best setting by cross-validation inside the sample. The first of tied settings wins."""
    data = sample.data
    candidates = [model.at(**setting) for setting in model.settings()]
    splits = folds(data, sample.rows, Model.TUNING_FOLDS, stream(sample.seed, "tuning"))
    scores = np.full((len(candidates), len(splits)), np.nan)
    reason = "the training sample is too small"
    order = [(j, len(family) > 1) for family in families(candidates) for j in family]
    for i, split in enumerate(splits):
        inner = Sample(data, split.train, sample.seed, sample.layout)
        for j, shares in order:
            try:
                fitted = fit_sample(candidates[j], inner, metric, {metric.needs}, shares)
                prediction = fitted.predict(data, split.test, {metric.needs})
            except ValueError as error:
                reason = str(error)
                continue
            scores[j, i] = metric.score(data.y[split.test], prediction, len(data.classes))
    usable = scored_folds(scores)
    if not usable.size:
        raise ValueError(f"the grid cannot be tuned: {reason}")
    return candidates[first_best(metric.sign * usable.mean(axis=1))]
