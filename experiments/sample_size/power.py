"""How many test rows it takes to tell two accuracies apart, by the normal approximation."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri


@dataclass(frozen=True)
class GapTest:
    """A rule that finds the gap when the measured one, on n rows, exceeds `hurdle` / sqrt(n)."""

    gap: float
    hurdle: float
    #: The measured gap's standard deviation, times sqrt(n).
    spread: float

    def power(self, n: ArrayLike) -> np.ndarray:
        """The chance that the truly better model is found better."""
        margin = self.gap * np.sqrt(n) - self.hurdle
        return ndtr(margin / self.spread) if self.spread else np.heaviside(margin, 0)

    def rows(self, power: float) -> int:
        """The fewest rows that give this power."""
        return max(math.ceil((max(self.hurdle + ndtri(power) * self.spread, 0) / self.gap) ** 2), 1)


def no_overlap(a: float, b: float, level: float) -> GapTest:
    """The two Wald intervals, from separate test sets, do not overlap."""
    return GapTest(abs(a - b), _z(level) * (_sd(a) + _sd(b)), math.hypot(_sd(a), _sd(b)))


def unpaired(a: float, b: float, level: float) -> GapTest:
    """The two-sided z test of two proportions with a pooled variance, n rows each."""
    return GapTest(abs(a - b), _z(level) * math.sqrt(2) * _sd((a + b) / 2), math.hypot(_sd(a), _sd(b)))


def paired(a: float, b: float, level: float, disagreement: float) -> GapTest:
    """McNemar's two-sided test on the same n rows (Connor, 1987).

    `disagreement` is the share of rows that exactly one of the models gets right.
    """
    spread = math.sqrt(max(disagreement - (a - b) ** 2, 0))
    return GapTest(abs(a - b), _z(level) * math.sqrt(disagreement), spread)


def disagreements(a: float, b: float) -> tuple[float, float, float]:
    """The least that these accuracies allow, that of independent errors, and the most."""
    least, independent, most = abs(a - b), a * (1 - b) + b * (1 - a), min(a + b, 2 - a - b)
    return round(least, 12), round(independent, 12), round(most, 12)


def _z(level: float) -> float:
    return float(ndtri((1 + level) / 2))


def _sd(share: float) -> float:
    return math.sqrt(share * (1 - share))
