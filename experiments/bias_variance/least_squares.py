"""Least-squares polynomials of every order on many data sets at once."""

import numpy as np
from numpy.polynomial.legendre import legvander


def basis(x: np.ndarray, order: int, domain: tuple[float, float]) -> np.ndarray:
    """Legendre's polynomials up to `order`, on a last axis. Powers of x would be nearly collinear."""
    low, high = domain
    return legvander((x - low) * (2 / (high - low)) - 1, order)


def fit_orders(x: np.ndarray, y: np.ndarray, orders: list[int], domain: tuple[float, float]) -> np.ndarray:
    """Coefficients in `basis`, by data set, order and term, for x and y of shape (data sets, points).

    The QR factors of a lower order are the leading part of the highest order's, so one factorisation serves
    them all. With y as a last column, R also holds Q'y, and Q need not be formed.
    """
    terms = max(orders) + 1
    columns = np.concatenate([basis(x, terms - 1, domain), y[..., None]], axis=-1)
    r = np.ascontiguousarray(np.moveaxis(np.asarray(np.linalg.qr(columns, mode="r")), 0, -1))
    used = np.arange(terms)[:, None] <= np.array(orders)
    solved = r[:terms, -1, None] * used[..., None]
    for j in reversed(range(terms)):  # back-substitution, for all orders and data sets together
        solved[j] /= r[j, j]
        solved[:j] -= r[:j, j, None] * solved[j]
    return solved.transpose(2, 1, 0)
