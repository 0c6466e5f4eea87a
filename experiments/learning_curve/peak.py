"""The peak in a least-squares model's learning curve, across which no forecast holds.

With p independent terms and n rows, its excess error goes as p / (n - p - 1): it has a pole at n = p. The
forecast's shapes only ever fall, and sizes short of the pole do not show what lies behind it.
"""

import math
from dataclasses import replace

import numpy as np

from errbar import Context, Model

#: The peak bends the curve within this factor of its place.
REACH = 1.5


def peak_between(context: Context, model: Model, measured: float, ahead: float) -> int | None:
    """The rows at the model's peak, if that is between the largest `measured` rows and those `ahead`."""
    if not _is_least_squares(model, measured):
        return None
    data, degree = context.data, getattr(model.estimator, "degree", 1)
    widest = sum(len(column.levels) + 1 if column.is_coded else 2 for column in data.columns)
    if REACH * math.comb(widest + degree, degree) <= measured:
        return None
    from sklearn.preprocessing import PolynomialFeatures

    rows = context.rng("peak").permutation(data.pool)[: math.ceil(2 * measured)]
    if degree == 1 and not model.preprocess.max_categories:  # a linear model has a term for each category
        model = replace(model, preprocess=model.preprocess.model_copy(update={"max_categories": 1000}))
    X = PolynomialFeatures(degree).fit_transform(context.preprocessed(rows, model).to_numpy())
    rank = int(np.linalg.matrix_rank(X))
    terms = rank if rank < len(X) else X.shape[1]  # else there are too few rows to show the rank
    return terms if measured < REACH * terms and terms < REACH * ahead else None


def _is_least_squares(model: Model, rows: float) -> bool:
    """Whether it is fitted by least squares, with no penalty that is tuned or large enough to matter."""
    name, params = type(model.estimator).__name__, model.estimator.get_params()
    if model.grid or params.get("shrinkage") or params.get("positive"):
        return False
    if name in ("Ridge", "RidgeClassifier") and params["alpha"] is not None:
        return bool(np.max(params["alpha"]) < rows / 10)  # a standardised column's sum of squares is `rows`
    return name in ("LinearRegression", "PolynomialRegressor", "LinearDiscriminantAnalysis")
