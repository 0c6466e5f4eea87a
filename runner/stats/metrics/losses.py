"""Scores made of a mean over rows, and each row's influence on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


def correct(y: np.ndarray, value: np.ndarray) -> np.ndarray:
    return y == value


def wrong(y: np.ndarray, value: np.ndarray) -> np.ndarray:
    return y != value


def absolute(y: np.ndarray, value: np.ndarray) -> np.ndarray:
    return np.abs(np.subtract(y, value, dtype=float))


def squared(y: np.ndarray, value: np.ndarray | float) -> np.ndarray:
    return np.square(np.subtract(y, value, dtype=float))


def squared_log(y: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The target is never negative, so a prediction below zero counts as zero."""
    return squared(np.log1p(y), np.log1p(np.maximum(value, 0)))


def log_centre(y: np.ndarray) -> float:
    return float(np.expm1(np.log1p(y).mean()))


def relative(y: np.ndarray, value: np.ndarray) -> np.ndarray:
    return absolute(y, value) / np.abs(y)


def relative_centre(y: np.ndarray) -> float:
    return float(np.quantile(y, 0.5, weights=1 / np.abs(y), method="inverted_cdf"))


def log_loss(y: np.ndarray, proba: np.ndarray) -> np.ndarray:
    eps = np.finfo(float).eps
    return -np.log(np.clip(proba[np.arange(len(y)), y.astype(np.intp)], eps, 1 - eps, dtype=float))


def brier(y: np.ndarray, proba: np.ndarray) -> np.ndarray:
    if proba.shape[1] == 2:
        return squared(y, proba[:, 1])
    return squared(y[:, None] == np.arange(proba.shape[1]), proba).sum(axis=1)


@dataclass(frozen=True)
class MeanLoss:
    per_row: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def score(self, y: np.ndarray, output: np.ndarray, n_classes: int) -> float:
        return float(self.per_row(y, output).mean())

    def influence(self, y: np.ndarray, output: np.ndarray, n_classes: int) -> np.ndarray:
        loss = self.per_row(y, output)
        return loss - loss.mean()


@dataclass(frozen=True)
class RootMeanSquare:
    per_row: Callable[[np.ndarray, np.ndarray], np.ndarray] = squared

    def score(self, y: np.ndarray, value: np.ndarray, n_classes: int) -> float:
        return float(np.sqrt(self.per_row(y, value).mean()))

    def influence(self, y: np.ndarray, value: np.ndarray, n_classes: int) -> np.ndarray:
        loss = self.per_row(y, value)
        mean = loss.mean()
        return (loss - mean) / (2 * np.sqrt(mean)) if mean else loss


@dataclass(frozen=True)
class RSquared:
    """Undefined for a constant target."""

    def score(self, y: np.ndarray, value: np.ndarray, n_classes: int) -> float:
        return float(1 - squared(y, value).mean() / y.var()) if np.ptp(y) else np.nan

    def influence(self, y: np.ndarray, value: np.ndarray, n_classes: int) -> np.ndarray:
        loss, spread = squared(y, value), squared(y, y.mean())
        return (spread * loss.mean() / spread.mean() - loss) / spread.mean()
