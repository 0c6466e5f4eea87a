"""Choosing among settings. Each is listed before the less simple ones, so the first of tied settings wins.

Scores on folds have a row for each setting and a column for each fold. A merit is signed: more is better.
"""

import numpy as np

from .intervals.bounds import critical


def ranks(merit: np.ndarray) -> np.ndarray:
    """1 for the largest. Values that differ only by rounding share a rank, and NaN comes last."""
    loss = np.where(np.isnan(merit), np.inf, -merit)
    return np.searchsorted(np.sort(loss), loss - 1e-12 * np.abs(np.nan_to_num(merit))) + 1


def first_best(merit: np.ndarray) -> int:
    return int(ranks(merit).argmin())


def scored_folds(scores: np.ndarray) -> np.ndarray:
    """The folds that some setting has a score on. A NaN in those is a setting's fault."""
    return scores[:, np.isfinite(scores).any(axis=0)]


def first_within_one_se(merit: np.ndarray) -> int:
    """The first setting whose mean is within a standard error of the best (Breiman, 1984)."""
    mean, folds = merit.mean(axis=1), merit.shape[1]
    best = first_best(mean)
    error = merit[best].std(ddof=1) / np.sqrt(folds) if folds > 1 else 0.0
    return int(np.argmax(mean >= mean[best] - error))


def like_the_best(merit: np.ndarray, test_to_train: float, level: float) -> np.ndarray:
    """The settings that the corrected t test (Nadeau and Bengio, 2003) cannot tell from the best.

    It allows neither for the number of settings nor for the best having been chosen, so it is a guide.
    """
    behind, folds = merit[first_best(merit.mean(axis=1))] - merit, merit.shape[1]
    if folds < 2:
        return np.isfinite(behind[:, 0])
    error = behind.std(axis=1, ddof=1) * np.sqrt(1 / folds + test_to_train)
    return behind.mean(axis=1) <= critical(level, folds - 1) * error
