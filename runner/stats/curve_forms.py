"""The shapes that a learning curve may take, each weighted by how well it explains the points.

Positions are doublings of the size, with the last point at 0. Losses fall as the model learns and are in
units of today's loss. The loss falls at the rate `slope * shape(position) * (1 + drift(position))`, where
`shape` is the derivative of a logistic curve (the MMF form, whose tail is a power law) and `drift` is a
Gaussian process that stands for the form being wrong. Given shape, slope and noise all is Gaussian, so the
posterior is a weighted sum over a grid of the three, with no optimiser to fail.
"""


import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

#: The rate is constant within a cell, and zero outside them all.
CELL = 0.25
EDGES = np.arange(-14, 10 + CELL, CELL)
CENTRES = EDGES[:-1] + CELL / 2

DECAYS, PEAKS = (axis.reshape(-1, 1) for axis in np.meshgrid([0.25, 0.45, 0.75, 1.2], [-14, -5, -2.5, -0.5]))
SHAPES = (np.cosh(DECAYS * PEAKS / 2) / np.cosh(DECAYS * (CENTRES - PEAKS) / 2)) ** 2
SLOPES = np.geomspace(2e-4, 2, 16).reshape(-1, 1, 1)
NOISES = np.geomspace(2e-4, 2, 11).reshape(-1, 1)
DRIFT = 0.6**2 * np.exp(-np.abs(CENTRES[:, None] - CENTRES) / 2)


def overlap(start: Array, stop: Array) -> Array:
    """The signed length of each cell that lies between each start and its stop."""
    return np.clip(stop[:, None] - EDGES[:-1], 0, CELL) - np.clip(start[:, None] - EDGES[:-1], 0, CELL)


class Posterior:
    """What the points say of the curve. Arrays have the axes shape, slope, noise and step."""

    def __init__(self, positions: Array, losses: Array, noise: Array) -> None:
        differencing = -np.diff(np.eye(len(losses)), axis=0)
        whiten = np.linalg.inv(np.linalg.cholesky(differencing * noise**2 @ differencing.T))
        steps = whiten @ overlap(positions[:-1], positions[1:]) * SHAPES[:, None]
        drift = steps @ DRIFT
        strength, basis = np.linalg.eigh(drift @ steps.mT)
        observe = basis.mT @ whiten @ differencing
        surprise = (observe @ losses)[:, None, None] - SLOPES * (basis.mT @ steps).sum(-1)[:, None, None]
        variance = SLOPES**2 * strength.clip(0)[:, None, None] + NOISES**2
        log_weight = -0.5 * (surprise**2 / variance + np.log(variance)).sum(-1)
        log_weight -= 0.5 * (np.log(SLOPES[..., 0] / 0.05) / 1.3) ** 2
        weight = np.exp(log_weight - log_weight.max())
        self.weight = weight / weight.sum()
        self.surprise, self.variance = surprise, variance
        self.drift = basis.mT @ drift
        self.last_noise = observe[..., -1] * noise[-1] ** 2
        self.last_variance = noise[-1] ** 2

    def fall(self, start: float | None, stop: float) -> tuple[float, float]:
        """Mean and variance of the fall in loss; with no `start`, from the last point as it was measured."""
        cells = overlap(np.array([start or 0.0]), np.array([stop])) * SHAPES
        shared = SLOPES**2 * (self.drift @ cells[..., None])[:, None, None, :, 0]
        own = SLOPES[..., 0] ** 2 * (cells @ DRIFT * cells).sum(-1)[:, None, None]
        if start is None:
            shared = shared + NOISES**2 * self.last_noise[:, None, None]
            own = own + NOISES[:, 0] ** 2 * self.last_variance
        means = SLOPES[..., 0] * cells.sum(-1)[:, None, None] + (shared * self.surprise / self.variance).sum(
            -1
        )
        variances = (own - (shared**2 / self.variance).sum(-1)).clip(0)
        mean = float((self.weight * means).sum())
        return mean, float((self.weight * (variances + (means - mean) ** 2)).sum())
