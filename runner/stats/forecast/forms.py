"""The shapes that a learning curve may take, each weighted by how well it explains the points.

A position is the log2 of a size over the last size. A loss is a distance from the best possible score, in
units of the last one. The loss falls at the rate `slope * shape(position) * (1 + drift(position))`: `shape`
is the derivative of the MMF form (a logistic curve in log size, whose tail is a power law), and `drift` is
a Gaussian process that stands for the form being wrong. Given shape, slope and noise all is Gaussian, so
the posterior is a weighted sum over a grid of the three, with no optimiser to fail.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

#: The rate is constant within a cell of positions, and zero outside them all.
CELL = 0.5
EDGES = np.arange(-14, 10 + CELL, CELL)
CENTRES = EDGES[:-1] + CELL / 2

#: A shape is steepest at its peak (long ago, lately or now), and its tail falls like size ** -(decay / ln 2).
DECAYS = np.tile([0.15, 0.5, 1.0], 3)[:, None]
PEAKS = np.repeat([-14.0, -5.0, 0.0], 3)[:, None]
SHAPES = (np.cosh(DECAYS * PEAKS / 2) / np.cosh(DECAYS * (CENTRES - PEAKS) / 2)) ** 2
# Real curves go on falling for longer than the form that fits their past, above all the slow ones.
SHAPES = np.where(CENTRES > 0, SHAPES ** (0.8 * DECAYS), SHAPES)

SLOPES = np.geomspace(3e-4, 2, 16)[:, None]
#: The noise's grid, in standard deviations of its log.
NOISE_STEPS = np.linspace(-3, 3, 13)
#: In logs, how far out the caller's standard errors may be: mostly little, but without the long tail a
#: precise curve of an unforeseen shape would be forced onto a wrong one.
KNOWN_NOISE_FACTORS = 0.15 * NOISE_STEPS + 0.15 * NOISE_STEPS.clip(0) ** 3
#: Doublings over which the smooth part of the drift forgets itself.
DRIFT_LENGTH = 16
MOST_POINTS = 12


@dataclass(frozen=True)
class Prior:
    """What learning curves are like, before this one is seen. `*_spread` is the sd of a log."""

    #: The share of the loss that a doubling removes at the last size.
    slope: float
    slope_spread: float
    #: The last point's noise, as a share of its loss.
    noise: float
    noise_spread: float
    #: The drift's smooth and rough parts, and its growth in logs for each halving of the size.
    drift: float
    roughness: float
    forgetting: float
    #: The odds of a curve being steepest lately, and now, against long ago.
    steepest_lately: float
    steepest_now: float

    @cached_property
    def drift_covariance(self) -> np.ndarray:
        smooth = self.drift**2 * np.exp(-np.abs(CENTRES[:, None] - CENTRES) / DRIFT_LENGTH)
        growth = np.exp(-self.forgetting * CENTRES.clip(max=0))
        return (smooth + self.roughness**2 / CELL * np.eye(len(CENTRES))) * np.outer(growth, growth)

    @cached_property
    def log_weight(self) -> np.ndarray:
        """With the axes shape, slope and noise."""
        shape = np.log(np.repeat([1, self.steepest_lately, self.steepest_now], 3))[:, None, None]
        return shape - (np.log(SLOPES / self.slope) / self.slope_spread) ** 2 / 2 - NOISE_STEPS**2 / 2


@dataclass(frozen=True)
class Posterior:
    #: The expected loss at each of `EDGES`.
    path: np.ndarray
    #: The standard error of a point at the last size, and that of the fitted curve there.
    noise: float
    height_error: float


def weigh_shapes(
    positions: np.ndarray, losses: np.ndarray, errors: np.ndarray | None, prior: Prior
) -> Posterior:
    """What the points say about the curve. Arrays run over shape, slope, noise and step, in that order."""
    if errors is None:
        errors = prior.noise * losses.clip(1) * 2 ** (-positions / 4)
        noise, factors = prior.noise, prior.noise_spread * NOISE_STEPS
    else:
        noise, factors = float(errors[-3:].mean()), KNOWN_NOISE_FACTORS
    positions, losses, variances = _pool(positions, losses, errors**2)
    inflation = np.exp(2 * factors)

    # Steps between neighbours do not depend on the curve's height. For each shape, find the basis in which
    # they are independent, whatever the slope and the noise.
    to_steps = -np.diff(np.eye(len(losses)), axis=0)
    whiten = np.linalg.inv(np.linalg.cholesky(to_steps * variances @ to_steps.T))
    cells = whiten @ np.diff((positions[:, None] - EDGES[:-1]).clip(0, CELL), axis=0) * SHAPES[:, None]
    with_drift = cells @ prior.drift_covariance
    strength, basis = np.linalg.eigh(with_drift @ cells.mT)
    observe = basis.mT @ whiten @ to_steps

    surprise = (observe @ losses)[:, None] - SLOPES * (basis.mT @ cells).sum(-1)[:, None]
    variance = (SLOPES**2 * strength.clip(0)[:, None])[:, :, None] + inflation[:, None]
    pull = surprise[:, :, None] / variance
    log_weight = (
        prior.log_weight - (np.einsum("sanp,sap->san", pull, surprise) + np.log(variance).sum(-1)) / 2
    )
    weight = np.exp(log_weight - log_weight.max())
    weight /= weight.sum()

    # The part of the last point that is noise: its mean and variance at each node of the grid, then overall.
    last = inflation * variances[-1]
    means = last * np.einsum("sanp,sp->san", pull, observe[..., -1])
    unexplained = last - last**2 * np.einsum("sanp,sp->san", 1 / variance, observe[..., -1] ** 2)
    last_error = np.vdot(weight, means)
    height_variance = np.vdot(weight, unexplained.clip(0) + (means - last_error) ** 2)

    slopes = (weight * SLOPES).sum((1, 2))[:, None]
    drifts = np.einsum("san,sanp->sp", weight * SLOPES**2, pull)[:, None] @ basis.mT @ with_drift
    rates = (SHAPES * (slopes + drifts[:, 0])).sum(0)
    return Posterior(
        path=_follow(rates, positions[-1], losses[-1] - last_error),
        noise=noise * math.exp((weight * factors).sum()),
        height_error=math.sqrt(height_variance),
    )


def _pool(
    positions: np.ndarray, losses: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Average the neighbours of a dense curve, most finely near its end, to bound the cost."""
    if len(positions) <= MOST_POINTS:
        return positions, losses, variances
    from_end = (MOST_POINTS * np.sqrt(positions / positions[0])).astype(int).clip(max=MOST_POINTS - 1)
    _, bins, counts = np.unique(-from_end, return_inverse=True, return_counts=True)
    return (
        np.bincount(bins, positions) / counts,
        np.bincount(bins, losses) / counts,
        np.bincount(bins, variances) / counts**2,
    )


def _follow(rates: np.ndarray, position: float, loss: float) -> np.ndarray:
    """The loss at each edge, from its rate of fall and one point on it.

    Beyond the last size it never rises, and the rate shrinks with the square of the loss that is left.
    """
    fallen = np.append(0, CELL * np.where(CENTRES > 0, rates.clip(0), rates).cumsum())
    today = max(loss + np.interp(position, EDGES, fallen) - fallen[EDGES == 0].item(), 1e-12)
    fallen -= fallen[EDGES == 0]
    return np.where(EDGES > 0, today**2 / (today + fallen.clip(0)), today - fallen)
