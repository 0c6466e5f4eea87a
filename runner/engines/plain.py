"""The plain engine: the estimator's own `fit`. It serves whatever no other engine does."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..data.splits import fold_numbers, stream
from ..models import boosters
from ..models.estimators import defaults_of, package_of, parts, takes_sparse, unfitted_copy, wants_sentences
from ..models.frame import FrameEncoder
from ..models.model import Model
from ..models.preprocess import Layout, layout_of
from ..models.references import with_positions
from ..models.units import InUnits, settle_units
from .fitted import Fitted, Needs
from .sample import Sample

#: Rough seconds for a fit and its predictions, by the start of the class's name: a fixed part, a part for
#: each cell of the training sample, and one for each pair of its rows.
_COSTS = {
    "Dummy": (3e-4, 2e-9, 0.0),
    "KNeighbors": (2e-3, 2e-8, 1.2e-9),
    "DecisionTree": (1e-3, 4e-7, 0.0),
    "RandomForest": (0.1, 1e-5, 0.0),
    "ExtraTrees": (0.08, 4e-6, 0.0),
    "GradientBoosting": (0.05, 1.5e-5, 0.0),
    "HistGradientBoosting": (0.1, 1e-6, 0.0),
    "LGBM": (0.03, 5e-7, 0.0),
    "XGB": (0.04, 6e-7, 0.0),
    "CatBoost": (1.0, 2e-5, 0.0),
    "MLP": (0.2, 1e-5, 0.0),
    "SV": (1e-3, 1e-7, 3e-8),
    "NuSV": (1e-3, 1e-7, 3e-8),
    "GaussianProcess": (2e-3, 1e-7, 1e-7),
}
_USUAL_COST = (3e-3, 1e-7, 0.0)


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    return True


def family(model: Model) -> None:
    return None


def seconds(model: Model, data: Dataset, rows: float) -> float:
    cells, total = rows * layout_of(data).width(model.preprocess), 0.0
    for part in parts(model.estimator):
        name, trees = type(part).__name__, getattr(part, "n_estimators", None)
        fixed, per_cell, per_pair = next(
            (c for key, c in _COSTS.items() if name.startswith(key)), _USUAL_COST
        )
        total += (fixed + per_cell * cells + per_pair * rows**2) * (trees / 100 if trees else 1)
    return total


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    data, estimator, transformer = sample.data, seeded(model.estimator, sample.seed), None
    if model.raw:
        encoder: Any = FrameEncoder(sample.layout, as_series=wants_sentences(estimator))
        X = encoder.encode(data, sample.rows)
    else:
        encoded = sample.encode(
            model.preprocess, form="sparse" if is_sparse(model, sample.layout) else "dense"
        )
        encoder, X = encoded.encoder, encoded.X
        estimator.set_params(**with_positions(estimator, data, encoder))
    if model.transformer is not None:
        transformer = seeded(model.transformer, sample.seed)
        X = transformer.fit_transform(X, sample.y)
    target = Target(model, estimator, sample)
    if needs_calibration(estimator, data, needs):
        estimator = Calibrated(estimator, X, sample)
    elif data.clusters is not None and "groups" in inspect.signature(estimator.fit).parameters:
        estimator.fit(X, target.y, groups=data.clusters_of(sample.rows))
    else:
        estimator.fit(X, target.y)
    return Fitted(encoder, target.restored(estimator), transformer, n_classes=len(data.classes))


def is_sparse(model: Model, layout: Layout) -> bool:
    """Whether the model gets a column for every category and every word."""
    return not layout.is_plain and model.transformer is None and takes_sparse(model.estimator)


def needs_calibration(estimator: Any, data: Dataset, needs: Needs) -> bool:
    ranks = len(data.classes) == 2 and hasattr(estimator, "decision_function")
    wanted = "proba" in needs or ("rank" in needs and not ranks)
    return wanted and bool(data.classes) and not hasattr(estimator, "predict_proba")


def seeded(estimator: Any, seed: int) -> Any:
    """An unfitted copy that uses one core, in which every `random_state` that was left open is `seed`."""
    # An estimator of plain values holds nothing that a fit could change, and this copy is far quicker.
    is_simple = package_of(estimator) in ("sklearn", "errbar") and all(
        _is_plain(getattr(estimator, name)) for name in defaults_of(estimator)
    )
    fresh = copy.copy(estimator) if is_simple else unfitted_copy(estimator)
    for part in [fresh] if is_simple else parts(fresh):
        params = vars(part) if is_simple else part.get_params(deep=False)
        if boosters.library_of(part):
            boosters.tame(part, seed)
            continue
        changes: dict[str, Any] = {"random_state": seed} if params.get("random_state", seed) is None else {}
        if params.get("n_jobs") not in (None, 1):
            changes["n_jobs"] = 1
        if type(part).__name__ == "LogisticRegression" and "alpha" in params and params["C"] != "deprecated":
            changes |= {"alpha": 1 / params["C"], "C": "deprecated"}  # as scikit-learn has it from 1.10 on
        if is_simple:
            params.update(changes)
        else:
            part.set_params(**changes)
    return fresh


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


class Target:
    """The sample's target as one unfitted estimator must get it, and the way back from its predictions."""

    def __init__(self, model: Model, estimator: Any, sample: Sample) -> None:
        self.y, self.centre, self.unit = sample.y, 0.0, 1.0
        self.present: np.ndarray | None = None
        n_classes = len(sample.data.classes)
        if not n_classes and not model.raw:
            self.centre, self.unit = settle_units(estimator, model.given, sample.y)
            self.y = (sample.y - self.centre) / self.unit
        elif n_classes > 2 and not np.bincount(sample.y, minlength=n_classes).all():
            if found := [part for part in parts(estimator) if boosters.library_of(part)]:
                self.present, self.y = np.unique(sample.y, return_inverse=True)
            for booster in found:
                boosters.keep_classes(booster, np.unique(sample.y))

    def restored(self, estimator: Any) -> Any:
        if self.present is not None:
            return _Recoded(estimator, self.present)
        return estimator if (self.centre, self.unit) == (0, 1) else InUnits(estimator, self.centre, self.unit)


@dataclass(frozen=True, eq=False)
class _Recoded:
    """A classifier that learnt the sample's classes as 0, 1, 2 ..., without a gap for any that it lacks."""

    estimator: Any
    classes_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[np.ravel(self.estimator.predict(X)).astype(np.intp)]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(X)


class Calibrated:
    """A classifier that has no probabilities, with those of Platt scaling on folds of whole clusters.

    Its classes and decision values stay its own, whether or not probabilities are asked of it.
    """

    def __init__(self, estimator: Any, X: Any, sample: Sample) -> None:
        from sklearn.calibration import CalibratedClassifierCV

        y = sample.y
        fold = fold_numbers(sample.data, sample.rows, Model.TUNING_FOLDS, stream(sample.seed, "calibration"))
        splits = [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)]
        if any(len(np.unique(y[train])) < len(np.unique(y)) for train, _ in splits):
            raise ValueError("a class has too few rows to calibrate probabilities")
        calibrated = CalibratedClassifierCV(estimator, cv=splits, ensemble=False).fit(X, y)
        own = calibrated.calibrated_classifiers_[0].estimator
        self.classes_, self.predict_proba = calibrated.classes_, calibrated.predict_proba
        self.predict, self.decision_function = own.predict, own.decision_function
