"""The shortcut for SVC and SVR: kernel values by matrix products, in place of libsvm's one pair at a time.

libsvm still solves the problem. Models that differ in anything but the kernel, such as C, are given one
matrix of the training sample, and every model predicts through its support vectors alone.
"""

import copy
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.svm import SVC, SVR

from ..data.dataset import Dataset
from ..models.model import Model
from ..models.preprocess import layout_of
from .fitted import Fitted, Needs
from .plain import Target, is_sparse, needs_calibration, seeded
from .sample import Encoded, Sample

MAX_MATRIX_BYTES = 2**28  # 5,792 rows, in each worker
KERNEL_PARAMETERS = ("kernel", "gamma", "degree", "coef0")
_BLOCK_CELLS = 2**16  # kernel values worked on at once, which stay in the processor's cache
_PILOT_ROWS = 200


def family(model: Model) -> str:
    return repr([getattr(model.estimator, name) for name in KERNEL_PARAMETERS])


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    encoded = sample.encode(model.preprocess)
    estimator = seeded(model.estimator, sample.seed)
    target = Target(model, estimator, sample)
    svm, reused = fit_svm(estimator, encoded, target.y, shares)
    n_classes = len(sample.data.classes)
    return Fitted(encoded.encoder, target.restored(svm), reused_seconds=reused, n_classes=n_classes)


def seconds(model: Model, data: Dataset, rows: float) -> float:
    width = layout_of(data).width(model.preprocess)
    return 1e-3 + rows**2 * (1.3e-8 + 1.5e-10 * width)


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    estimator = model.estimator
    return (
        type(estimator) in (SVC, SVR)
        and model.transformer is None
        and model.preprocess.impute != "none"
        and not needs_calibration(estimator, data, needs)
        and estimator.kernel in ("linear", "poly", "rbf", "sigmoid")
        and getattr(estimator, "probability", False) is not True
        and not getattr(estimator, "break_ties", False)
        and not (estimator.kernel == "linear" and is_sparse(model, layout_of(data)))
    )


@dataclass(frozen=True)
class Kernel:
    name: str
    gamma: float
    degree: int
    coef0: float

    @classmethod
    def of(cls, estimator: Any, X: np.ndarray) -> "Kernel":
        gamma = estimator.gamma
        if isinstance(gamma, str):
            spread = X.var() if gamma == "scale" else 1.0
            gamma = 1 / (X.shape[1] * spread) if spread else 1.0
        return cls(estimator.kernel, gamma, estimator.degree, estimator.coef0)

    def matrix(self, A: np.ndarray, B: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """The kernel of A's rows with B's or, without ever holding that, its product with `weights`."""
        A, right = self._factors(A, B)
        out = np.empty((len(A), len(B) if weights is None else weights.shape[1]))
        step = max(_BLOCK_CELLS // max(len(B), 1), A.shape[1], 16)
        for start in range(0, len(A), step):
            rows = slice(start, start + step)
            block = np.matmul(A[rows], right, out=out[rows] if weights is None else None)
            if self.name == "poly":
                np.power(block, self.degree, out=block)
            elif self.name != "linear":
                (np.exp if self.name == "rbf" else np.tanh)(block, out=block)
            if weights is not None:
                out[rows] = block @ weights
        return out

    def square(self, X: np.ndarray) -> np.ndarray:
        matrix = self.matrix(X, X)
        if self.name == "rbf":
            np.fill_diagonal(matrix, 1.0)  # rounding here would break ties in libsvm's first steps
        return matrix

    def _factors(self, A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two matrices whose product is the argument of the kernel's function."""
        if self.name == "linear":
            return A, B.T
        if self.name != "rbf":
            left, right = [A, np.ones(len(A))], [self.gamma * B, np.full(len(B), self.coef0)]
        else:
            if len(B):
                A, B = A - B[0], B - B[0]  # distances stay, and far less cancels
            left = [A, np.square(A).sum(axis=1), np.ones(len(A))]
            right = [2 * self.gamma * B, np.full(len(B), -self.gamma), -self.gamma * np.square(B).sum(axis=1)]
        return np.column_stack(left), np.column_stack(right).T


@dataclass(frozen=True, eq=False)
class KernelRegressor:
    kernel: Kernel
    support: np.ndarray
    #: A row for each support vector, and a column for each pair of classes.
    weights: np.ndarray
    intercept: np.ndarray

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self._sums(X) + self.intercept)[:, 0]

    def _sums(self, X: np.ndarray) -> np.ndarray:
        if self.kernel.name == "linear":
            return X @ (self.support.T @ self.weights)
        return self.kernel.matrix(X, self.support, self.weights)


@dataclass(frozen=True, eq=False)
class KernelClassifier(KernelRegressor):
    classes_: np.ndarray

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Of two classes. A matrix product may round equal rows differently, so each is computed once."""
        rows = np.ascontiguousarray(X).view(np.dtype((np.void, X.itemsize * X.shape[1]))).ravel()
        _, first, copies = np.unique(rows, return_index=True, return_inverse=True)
        return -super().predict(X[first])[copies]

    def predict(self, X: np.ndarray) -> np.ndarray:
        first, second = np.triu_indices(len(self.classes_), 1)
        wins, one_hot = self._sums(X) + self.intercept > 0, np.eye(len(self.classes_))
        return self.classes_[(wins @ one_hot[first] + ~wins @ one_hot[second]).argmax(axis=1)]


def fit_svm(estimator: Any, sample: Encoded, y: np.ndarray, shares: bool) -> tuple[KernelRegressor, float]:
    """A model that predicts as `estimator.fit` would, and the seconds of earlier work that it reused.

    `shares` says that other models with this kernel come just before or after it.
    """
    X, reused = sample.X, 0.0
    kernel = Kernel.of(estimator, X)
    if 8 * len(X) ** 2 > MAX_MATRIX_BYTES or not (shares or _has_many_supports(estimator, kernel, X, y)):
        estimator.fit(X, y)
    else:
        matrix, reused = sample.reuse(kernel, lambda: kernel.square(X))
        estimator.kernel = "precomputed"
        estimator.fit(matrix, y)
    support = X[estimator.support_]
    if type(estimator) is SVR:
        return KernelRegressor(kernel, support, estimator.dual_coef_.T, estimator.intercept_), reused
    return KernelClassifier(kernel, support, *_pair_weights(estimator), estimator.classes_), reused


def _has_many_supports(estimator: Any, kernel: Kernel, X: np.ndarray, y: np.ndarray) -> bool:
    """libsvm needs little but its support vectors' rows, so the whole matrix pays only if they are many."""
    step = len(X) // _PILOT_ROWS
    if step < 4 or kernel.name != "rbf" or np.ptp(y[::step]) == 0:
        return False
    pilot = copy.copy(estimator)
    pilot.gamma, pilot.class_weight = kernel.gamma, None
    return len(pilot.fit(X[::step], y[::step]).support_) > _PILOT_ROWS / 2


def _pair_weights(fitted: SVC) -> tuple[np.ndarray, np.ndarray]:
    """libsvm's coefficients, as one column for each pair of classes. Above zero votes for the first."""
    count, ends = len(fitted.classes_), np.cumsum([0, *fitted.n_support_])
    weights = np.zeros((ends[-1], len(fitted.intercept_)))
    for pair, (i, j) in enumerate(itertools.combinations(range(count), 2)):
        for own, other in ((i, j - 1), (j, i)):
            weights[ends[own] : ends[own + 1], pair] = fitted.dual_coef_[other, ends[own] : ends[own + 1]]
    sign = -1 if count == 2 else 1  # scikit-learn turns the signs round for two classes
    return sign * weights, sign * fitted.intercept_
