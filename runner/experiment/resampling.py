"""Repeated draws at given sizes, and intervals for the expected score of a procedure at each size."""

from collections.abc import Sequence

import numpy as np

from ..data.draws import Sampling
from ..data.splits import split_sizes
from ..models.model import Model
from ..stats.intervals.interval import Interval
from ..stats.intervals.resampled import (
    HALF_REPEATS,
    SKETCHED_REPEATS,
    Repeats,
    expected_difference,
    expected_score,
    needs_half,
)
from .context import Context


class Resampling:
    """All models on the same draws. Making one costs nothing; `run` does the work."""

    def __init__(
        self,
        context: Context,
        models: Sequence[Model],
        sizes: Sequence[int],
        repeats: int,
        sampling: Sampling,
    ) -> None:
        self.context, self.models, self.sizes = context, models, list(sizes)
        self.repeats, self.sampling = repeats, sampling
        self.pool, self.test = split_sizes(context.data)
        self._fixed = context.data.test is not None
        self._half: Resampling | None = None
        if sampling != "halves" and self.pool > 3 and any(map(self._needs_half, sizes)):
            self._half = Resampling(context, models, [self.pool // 2], HALF_REPEATS, "halves")

    @property
    def fits(self) -> int:
        own = sum(model.fits for model in self.models) * len(self.sizes) * self.repeats
        return own + (self._half.fits if self._half else 0)

    def run(self, stage: str) -> "Resampling":
        draws = self.context.draws(stage, self.sizes, self.repeats, self.sampling)
        self._evaluation = self.context.evaluate(stage, self.models, draws, keep=["influence"])
        shape = (len(self.models), self.repeats, len(self.sizes))
        #: By model, size and repeat.
        self.scores = self._evaluation.scores.reshape(shape).swapaxes(1, 2)
        self.with_seen = self._evaluation.with_seen.reshape(shape).swapaxes(1, 2)
        #: The training rows, by size and repeat.
        self.rows = self._evaluation.rows.reshape(shape[1:]).T
        if self._half:
            self._half.run(f"{stage}, halves")
        return self

    def score(self, model: int, size: int) -> Interval:
        """The expected score of the model at this position in `models`."""
        half = self._half_of(model, size)
        return expected_score(self._repeats(model, size), self.context.metric, self.context.level, half)

    def difference(self, a: int, b: int, size: int, level: float) -> Interval:
        """The expected gain of model `a` over `b`, signed so that more is better."""
        half_a, half_b = self._half_of(a, size), self._half_of(b, size)
        half = (half_a, half_b) if half_a and half_b else None
        return expected_difference(
            self._repeats(a, size), self._repeats(b, size), self.context.metric, level, half
        )

    def _needs_half(self, size: int) -> bool:
        return needs_half(size, self.pool, self._fixed, self.sampling == "bootstrap")

    def _half_of(self, model: int, size: int) -> Repeats | None:
        return (
            self._half._repeats(model, self._half.sizes[0]) if self._half and self._needs_half(size) else None
        )

    def _repeats(self, model: int, size: int) -> Repeats:
        column, kept = self.sizes.index(size), self._evaluation.sketches
        failed = np.full_like(next(iter(kept.values()), np.zeros(1)), np.nan)
        cells = [(model, r * len(self.sizes) + column) for r in range(min(self.repeats, SKETCHED_REPEATS))]
        sketches = np.array([kept.get(cell, failed) for cell in cells])
        biases = [self._evaluation.biases[cell] for cell in cells if cell in kept]
        bootstrap = self.sampling == "bootstrap"
        return Repeats(
            self.scores[model, column],
            sketches,
            size,
            self.pool,
            self.test,
            self._fixed,
            bootstrap,
            self.context.evidence,
            self.context.df,
            float(np.mean(biases or 0)),
        )
