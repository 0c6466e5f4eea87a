"""Regressors whose defaults take the target's spread to be near 1, and so learn it in standard units."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from .estimators import changed_parameters
from .preprocess import root_mean_square

_SVM = {"C", "epsilon"}
_TREE = {"min_impurity_decrease", "ccp_alpha", "init", "estimator"}
#: Each with the parameters that mean something in the target's units. These learn a standardised target.
_STANDARDISED = {
    "SVR": _SVM,
    "NuSVR": {"C"},
    "LinearSVR": _SVM,
    "Lasso": {"alpha"},
    "LassoLars": {"alpha"},
    "ElasticNet": {"alpha"},
    "SGDRegressor": {"epsilon", "tol", "loss", "penalty"},
    "MLPRegressor": {"loss", "tol"},
    "GaussianProcessRegressor": {"kernel", "alpha", "normalize_y"},
}
#: These depend on the units only through rounding and small thresholds, so an ordinary target is left alone.
_RESCALED = {
    "DecisionTreeRegressor": _TREE,
    "ExtraTreeRegressor": _TREE,
    "RandomForestRegressor": _TREE,
    "ExtraTreesRegressor": _TREE,
    "AdaBoostRegressor": _TREE,
    "BaggingRegressor": _TREE,
    "GradientBoostingRegressor": {*_TREE, "tol"},
    "HistGradientBoostingRegressor": {"tol", "scoring"},
    "LGBMRegressor": {"objective", "reg_alpha", "lambda_l1", "min_split_gain", "min_gain_to_split"},
    "XGBRegressor": {"objective", "reg_alpha", "alpha", "gamma", "base_score", "max_delta_step"},
    "CatBoostRegressor": {"objective", "loss_function"},
}
_ORDINARY_SPREADS = (0.1, 1e9)
#: Single precision loses a target that lies this many spreads from zero.
_FAR_FROM_ZERO = 1e4


@dataclass(frozen=True, eq=False)
class InUnits:
    """A regressor that learnt (y - centre) / unit."""

    estimator: Any
    centre: float
    unit: float

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.estimator.predict(X), dtype=float) * self.unit + self.centre


def settle_units(estimator: Any, given: Collection[str], y: np.ndarray) -> tuple[float, float]:
    """The centre and the unit in which this unfitted estimator should learn `y`.

    They are 0 and 1 if the user has set a parameter that is in the target's units. An SVM's other such
    parameter is then changed to suit the target. `given` names parameters that were set, be it to a default.
    """
    name = type(estimator).__name__
    if name not in _STANDARDISED | _RESCALED:
        return 0.0, 1.0
    mean = float(y.mean())
    spread = float(root_mean_square((y - mean)[:, None], np.full(len(y), 1 / len(y)))[0]) or 1.0
    in_units = (_STANDARDISED | _RESCALED)[name]
    if chosen := in_units & {*given, *changed_parameters(estimator)}:
        if in_units == _SVM and chosen == {"C"}:
            estimator.epsilon *= min(spread, 1.0)
        elif in_units == _SVM and chosen == {"epsilon"}:
            estimator.C *= spread
        return 0.0, 1.0
    if name in _STANDARDISED:
        return mean, spread
    must_be_positive = {getattr(estimator, key, None) for key in ("loss", "criterion")} & {"poisson", "gamma"}
    centre = mean if abs(mean) > _FAR_FROM_ZERO * spread and not must_be_positive else 0.0
    return centre, 1.0 if _ORDINARY_SPREADS[0] < spread < _ORDINARY_SPREADS[1] else spread
