"""Split a loss into bias and variance, from sums over fits, so that no single fit need be kept."""

import numpy as np

Terms = dict[str, np.ndarray]

RESAMPLES = 1000


def squared_terms(mean_error: np.ndarray, mean_square: np.ndarray) -> Terms:
    """From means over fits of the error, with outputs on a last axis, and of its squared length."""
    bias = np.square(mean_error).sum(axis=-1)
    return {"bias_squared": bias, "variance": np.maximum(mean_square - bias, 0), "total": mean_square}


def corrected_bias(bias_squared: np.ndarray, variance: np.ndarray, fits: np.ndarray | int) -> np.ndarray:
    """Less the variance that a mean of only so many fits still has. It is unbiased, so it can be negative."""
    return bias_squared - variance / (fits - 1)


def zero_one_terms(shares: np.ndarray, y: np.ndarray) -> Terms:
    """Each row's terms (Domingos, 2000), from the share of fits that gave it each class.

    A row is biased if its commonest prediction, the first of tied ones, is wrong. Departures from that
    prediction hurt on other rows; on biased rows they help when they hit the true class.
    `variance` is the net of the two.
    """
    right, biased = shares[np.arange(len(y)), y], shares.argmax(axis=1) != y
    hurts, helps = np.where(biased, 0, 1 - right), np.where(biased, right, 0)
    return {
        "bias_squared": biased.astype(float),
        "variance": hurts - helps,
        "total": 1 - right,
        "variance_unbiased": hurts,
        "variance_biased": helps,
    }


def resampled_means(sums: np.ndarray, counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean in each resample, from the sums and counts of buckets along the first axis."""
    return np.tensordot(weights / (weights @ counts)[:, None], sums, axes=1)


def bootstrap_weights(buckets: int, rng: np.random.Generator) -> np.ndarray:
    """How often each resample draws each bucket."""
    cells = rng.integers(buckets, size=(RESAMPLES, buckets)) + buckets * np.arange(RESAMPLES)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)


def least(values: np.ndarray, rounding: float = 0.0) -> np.ndarray:
    """Where the last axis has its least value: the first of those that differ by rounding alone."""
    lowest = np.nanmin(values, axis=-1, keepdims=True)
    return np.argmax(values <= lowest + 1e-12 * np.abs(lowest) + rounding, axis=-1)


def win_shares(resampled: np.ndarray, rounding: float = 0.0) -> np.ndarray:
    """How often each column is the least of its row."""
    return np.bincount(least(resampled, rounding), minlength=resampled.shape[1]) / len(resampled)
