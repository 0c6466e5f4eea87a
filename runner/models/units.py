"""Regressors whose defaults take the target's spread to be near 1. The target is never rescaled for them."""

from collections.abc import Collection

from ..data.dataset import Dataset
from ..errors import InputError
from ..read.finding import Finding
from .model import Model

#: scikit-learn's trees do not split a node whose sd is under 1.5e-8, and nodes vary less than the whole does.
TREE_SPREAD = 1e-6
#: Within this factor of 1, SVR's defaults do about as well as they do on a standardised target.
SVM_FACTOR = 5
#: Early stopping wants the squared error to fall by 1e-7, which below this spread is a real share of it.
BOOSTING_SPREAD = 0.01

_TREES = {
    "DecisionTreeRegressor",
    "ExtraTreeRegressor",
    "RandomForestRegressor",
    "ExtraTreesRegressor",
    "GradientBoostingRegressor",
    "AdaBoostRegressor",
    "BaggingRegressor",
}


def check_units(model: Model, given: Collection[str], data: Dataset) -> list[Finding]:
    """Refuse a model that the target's units disable, or warn of one that they hamper.

    `given` names the parameters that the user has fixed or varies.
    """
    if data.task != "regression":
        return []
    spread, name = float(data.y[data.pool].std()), type(model.estimator).__name__
    given = {key.lower() for key in given}  # as an override of experiment.vary spells them
    params, place = model.estimator.get_params(deep=False), f"models.{model.label}"
    cause = f"{place}: '{data.target}' has a standard deviation of {spread:.2g}"
    effect = "It may lose to other models for that reason alone."
    if name in _TREES and spread < TREE_SPREAD and params.get("criterion") != "absolute_error":
        raise InputError(
            f"{cause}, and scikit-learn's trees take differences that small for none. Multiply that column "
            f"by {10.0 ** -int(f'{spread:e}'.partition('e')[2]):g}, or use boosting in its place."
        )
    if name in ("SVR", "LinearSVR", "NuSVR"):
        # These make the fit that the defaults make on a standardised target.
        scaled = {
            key: params[key] * spread
            for key in ("C", "epsilon")
            if key.lower() not in given and params.get(key)
        }
        if (spread > SVM_FACTOR and "C" in scaled) or (spread < 1 / SVM_FACTOR and scaled):
            cure = " ".join(f"{place}.{key}={float(f'{value:.2g}'):g}" for key, value in scaled.items())
            text = (
                f"{cause}, but an SVM's C and epsilon are in the target's units, and their defaults suit 1."
            )
            return [Finding("target_units", f"{text} {effect} Set {cure}.", "warning")]
    if name == "HistGradientBoostingRegressor" and spread < BOOSTING_SPREAD and "tol" not in given:
        stops = len(data.pool) > 10_000 if params["early_stopping"] == "auto" else params["early_stopping"]
        if stops:
            text = f"{cause}, but boosting's tol is in the target's units, so it stops too early."
            cure = f"{place}.tol={params['tol'] * spread**2:.0e}"
            return [Finding("target_units", f"{text} {effect} Set {cure}.", "warning")]
    return []
