"""The `ridge` kind: penalised least squares that chooses its own penalty."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

#: The penalties that are tried, strongest first. The first of tied ones wins.
PENALTIES = np.logspace(6, -4, 21)
FOLDS = 5
#: A fit that nearly passes through every row is erratic, and so is its held-out error. That error is
#: multiplied by 1 + CAUTION / (the share of the rows' degrees of freedom that the fit leaves).
CAUTION = 0.1
#: A sparse table is solved exactly while rows x columns x the fewer of the two stays below this.
MAX_EXACT_WORK = 3e8
#: The iterative search stops using further folds once it has judged on this many rows.
ENOUGH_HELD_OUT = 4000


class Ridge(RegressorMixin, BaseEstimator):
    """scikit-learn's Ridge. With `alpha=None`, the penalty is chosen by held-out error.

    Each row is left out in turn. Where `groups` ties rows together, five folds of whole groups are.
    """

    def __init__(self, alpha: float | None = None) -> None:
        self.alpha = alpha

    def check_parameters(self) -> None:
        if self.alpha is not None and not (isinstance(self.alpha, Real) and 0 <= float(self.alpha) < np.inf):
            raise ValueError(f"alpha must be a number that is 0 or more, or None. Got {self.alpha!r}.")

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        self.check_parameters()
        X, target = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=True)
        weights = np.ones(len(target)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        self.coef_, self.intercept_, self.alpha_ = solve_ridge(X, target, weights, self.alpha, groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", reset=False) @ self.coef_ + self.intercept_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def solve_ridge(
    X: Any, y: np.ndarray, weights: np.ndarray, alpha: float | None, groups: ArrayLike | None = None
) -> tuple[np.ndarray, float, float]:
    """The coefficients, the intercept and the penalty. A row is left out with all its weight."""
    if sparse.issparse(X) and X.shape[0] * X.shape[1] * min(X.shape) < MAX_EXACT_WORK:
        X = X.toarray()
    unit = float(np.abs(y).max()) or 1.0  # so that no squared error overflows
    y = y / unit
    problem = _Iterative(X, y, weights) if sparse.issparse(X) else _Exact(X, y, weights)
    if alpha is None:
        names, group = np.unique(np.arange(len(y)) if groups is None else groups, return_inverse=True)
        fold = np.random.default_rng(0).permutation(len(names))[group] % FOLDS
        if len(names) == 1:
            alpha = 1.0  # nothing can be held out
        elif isinstance(problem, _Iterative):
            alpha = _descend(X, y, weights, fold)
        else:
            errors = problem.left_out_errors() if len(names) == len(y) else _fold_errors(X, y, weights, fold)
            alpha = float(PENALTIES[np.argmin(errors * (1 + CAUTION / problem.freedom_left()))])
    coef = problem.coefficients(alpha)
    return coef * unit, float(problem.mean - problem.centre @ coef) * unit, alpha


class _Exact:
    """One eigendecomposition, from which the fit for any penalty follows."""

    def __init__(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.shares, roots = weights / weights.sum(), np.sqrt(weights)
        self.centre, self.mean = self.shares @ X, self.shares @ y
        self.rows, self.target = (X - self.centre) * roots[:, None], (y - self.mean) * roots
        is_wide = X.shape[1] > len(X)
        values, vectors = np.linalg.eigh(self.rows @ self.rows.T if is_wide else self.rows.T @ self.rows)
        real = values > 1e-15 * len(values) * values[-1]
        self.values = values[real]
        self.axes = self.rows.T @ vectors[:, real] / np.sqrt(self.values) if is_wide else vectors[:, real]
        self.pull = self.target @ self.rows @ self.axes

    def coefficients(self, alpha: float) -> np.ndarray:
        return self.axes @ (self.pull / (self.values + alpha))

    def path(self) -> np.ndarray:
        """A column of coefficients for each of the penalties."""
        return self.axes @ (self.pull[:, None] / (self.values[:, None] + PENALTIES))

    def freedom_left(self) -> np.ndarray:
        used = 1 + (self.values[:, None] / (self.values[:, None] + PENALTIES)).sum(axis=0)
        return np.maximum(1 - used / len(self.target), 1e-12)

    def left_out_errors(self) -> np.ndarray:
        """For each of the penalties, the weighted squared error of every row under the fit without it."""
        scores, give = self.rows @ self.axes, 1 / (self.values[:, None] + PENALTIES)
        residuals = self.target[:, None] - scores @ (self.pull[:, None] * give)
        leverage = self.shares[:, None] + np.square(scores, out=scores) @ give
        return np.square(residuals / np.maximum(1 - leverage, 1e-12)).sum(axis=0)


def _fold_errors(X: np.ndarray, y: np.ndarray, weights: np.ndarray, fold: np.ndarray) -> np.ndarray:
    errors = np.zeros(len(PENALTIES))
    for each in np.unique(fold):
        held = fold == each
        problem = _Exact(X[~held], y[~held], weights[~held])
        predicted = (X[held] - problem.centre) @ problem.path() + problem.mean
        errors += weights[held] @ np.square(y[held, None] - predicted)
    return errors


class _Iterative:
    """Conjugate gradients on a sparse table. Each solution starts from the one before."""

    def __init__(self, X: Any, y: np.ndarray, weights: np.ndarray) -> None:
        self.X, self.transposed, self.weights = X, X.T, weights
        total = weights.sum()
        self.centre, self.mean = self.transposed @ weights / total, weights @ y / total
        self.squares = np.maximum(X.power(2).T @ weights - total * self.centre**2, 1e-9)
        self.pull = self.transposed @ (weights * (y - self.mean))
        self.latest = np.zeros(X.shape[1])

    def coefficients(self, alpha: float, tolerance: float = 1e-7) -> np.ndarray:
        def curvature(coef: np.ndarray) -> np.ndarray:
            return self.transposed @ (self.weights * (self.X @ coef - self.centre @ coef)) + alpha * coef

        shape, diagonal = (len(self.pull),) * 2, self.squares + alpha
        system = LinearOperator(shape, curvature, dtype=float)
        scaling = LinearOperator(shape, lambda residual: residual / diagonal, dtype=float)
        self.latest = cg(system, self.pull, self.latest, rtol=tolerance, maxiter=1000, M=scaling)[0]
        return self.latest


def _descend(X: Any, y: np.ndarray, weights: np.ndarray, fold: np.ndarray) -> float:
    """Weaken the penalty to below 1, and then until the best lies two steps back: weak ones are slow."""
    used = np.unique(fold)[: -(-FOLDS * ENOUGH_HELD_OUT // len(y))]
    trials = [
        (_Iterative(X[~held], y[~held], weights[~held]), X[held], y[held], weights[held])
        for held in fold == used[:, None]
    ]
    errors: list[float] = []
    for alpha in PENALTIES:
        errors.append(0.0)
        for problem, X_held, y_held, weights_held in trials:
            coef = problem.coefficients(alpha, tolerance=1e-4)
            errors[-1] += weights_held @ np.square(
                y_held - X_held @ coef - problem.mean + problem.centre @ coef
            )
        if alpha < 1 and np.argmin(errors) < len(errors) - 2:
            break
    return float(PENALTIES[np.argmin(errors)])
