"""Penalised logistic regression for wide or sparse tables, and for many classes.

Newton's method, each step found by conjugate gradients, so that the table is only ever multiplied by a few
vectors. Parameters have a row for each class (one row for two classes), and the intercept comes last.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

MAX_STEPS = 60
MAX_INNER_STEPS = 200
#: A step is found well enough when the squared residual has fallen to this share.
INNER_SHARE = 0.03
#: The search ends with a step that gains less than this share of the loss. It leaves far less.
LAST_GAIN = 1e-6

Operator = Callable[[np.ndarray], np.ndarray]


def solve_logistic(
    X: Any, y: np.ndarray, weights: np.ndarray, C: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """The `coef_` and `intercept_` of `LogisticRegression(C=C).fit(X, y, weights)`, for y in 0, 1, 2 ...

    None if the method does not converge.
    """
    problem = _Problem(X, y, weights, C)
    totals = np.log(np.bincount(y, weights))
    theta = np.zeros((len(problem.wanted), X.shape[1] + 1))
    theta[:, -1] = totals[1] - totals[0] if len(theta) == 1 else totals - totals.mean()
    decisions = problem.table.decisions(theta)
    loss, proba = problem.loss(theta, decisions)
    for _ in range(MAX_STEPS):
        descent = problem.table.totals(weights * (problem.wanted - proba)) - problem.penalty * theta
        step = _conjugate_gradients(*problem.curvature(proba), descent)
        gain, move = np.vdot(step, descent), problem.table.decisions(step)
        if gain < LAST_GAIN * loss:
            theta += step
            return theta[:, :-1], theta[:, -1]
        for length in 0.5 ** np.arange(30):
            new_loss, proba = problem.loss(theta + length * step, decisions + length * move)
            if new_loss < loss:
                break
        else:
            return None
        theta, decisions, loss = theta + length * step, decisions + length * move, new_loss
    return None


class _Table:
    """X with a column of ones, in one precision. It is multiplied by a row of numbers for each class."""

    def __init__(self, X: Any, precision: type) -> None:
        self.X, self.precision = X.astype(precision, copy=False), precision
        self.transposed = self.X.T

    def decisions(self, theta: np.ndarray) -> np.ndarray:
        theta = theta.astype(self.precision, copy=False)
        return _product(theta[:, :-1], self.X) + theta[:, -1:]

    def totals(self, weights: np.ndarray) -> np.ndarray:
        return np.hstack([_product(weights, self.transposed), weights.sum(axis=1, keepdims=True)])


class _Problem:
    def __init__(self, X: Any, y: np.ndarray, weights: np.ndarray, C: float) -> None:
        self.table, self.weights = _Table(X, np.float64), weights
        # The curvature only steers, so single precision serves, and is far faster on a dense table.
        self.rough = self.table if sparse.issparse(X) else _Table(X, np.float32)
        self.squares = (X.power(2) if sparse.issparse(X) else np.square(X)).T
        classes = np.arange(y.max() + 1) if y.max() > 1 else np.array([1])
        self.wanted = (y == classes[:, None]).astype(float)
        self.penalty = np.append(np.full(X.shape[1], 1 / C), 0.0)

    def loss(self, theta: np.ndarray, decisions: np.ndarray) -> tuple[float, np.ndarray]:
        """The penalised loss, and the probabilities."""
        if len(theta) == 1:
            proba = expit(decisions)
            normaliser = np.maximum(decisions[0], 0) + np.log1p(np.exp(-np.abs(decisions[0])))
        else:
            top = decisions.max(axis=0)
            proba = np.exp(decisions - top)
            total = proba.sum(axis=0)
            proba /= total
            normaliser = top + np.log(total)
        errors = normaliser - (self.wanted * decisions).sum(axis=0)
        return self.weights @ errors + np.vdot(self.penalty * theta, theta) / 2, proba

    def curvature(self, proba: np.ndarray) -> tuple[Operator, Operator]:
        """The product with the Hessian, and with a cheap likeness of its inverse."""
        own = self.weights * proba * (1 - proba)
        shares: np.ndarray = proba.astype(self.rough.precision)
        weighted = (own if len(proba) == 1 else self.weights * proba).astype(self.rough.precision)

        def times(direction: np.ndarray) -> np.ndarray:
            move = self.rough.decisions(direction)
            if len(move) > 1:
                move -= (shares * move).sum(axis=0)
            return self.rough.totals(weighted * move) + self.penalty * direction

        total = own.sum(axis=1, keepdims=True) + 1e-12
        centre = _product(own, self.table.transposed) / total
        diagonal = np.maximum(_product(own, self.squares) - total * centre**2, 0) + self.penalty[:-1]

        def undo(residual: np.ndarray) -> np.ndarray:
            coef = (residual[:, :-1] - centre * residual[:, -1:]) / diagonal
            step = np.hstack([coef, residual[:, -1:] / total - (centre * coef).sum(axis=1, keepdims=True)])
            return step - step.mean(axis=0) if len(step) > 1 else step  # to move all classes does nothing

        return times, undo


def _product(vectors: np.ndarray, matrix: Any) -> np.ndarray:
    """vectors @ matrix.T, in the way that is fast for a sparse matrix too."""
    return np.ascontiguousarray((matrix @ vectors.T).T) if sparse.issparse(matrix) else vectors @ matrix.T


def _conjugate_gradients(times: Operator, undo: Operator, residual: np.ndarray) -> np.ndarray:
    """A rough solution of times(step) = residual."""
    step, direction = np.zeros_like(residual), undo(residual)
    size = first = np.vdot(residual, direction)
    for _ in range(MAX_INNER_STEPS):
        if size <= INNER_SHARE * first:
            break
        product = times(direction)
        length = size / np.vdot(direction, product)
        step += length * direction
        residual = residual - length * product
        scaled = undo(residual)
        size, before = np.vdot(residual, scaled), size
        direction = scaled + size / before * direction
    return step
