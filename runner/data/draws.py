"""A draw: one training sample from a split. It is a short description until a worker needs its rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .dataset import Dataset, Rows
from .splits import Fold, Split, stream

Sampling = Literal["subsample", "bootstrap"]
#: All stages share one stream, so a size and a repeat name the same sample wherever they are asked for.
_STREAM = "curve"


@dataclass(frozen=True, slots=True)
class Draw:
    split: Split | Fold
    seed: int = 0
    #: In rows, or in groups where there are any. None takes the split's training side as it is.
    size: int | None = None
    repeat: int = 0
    sampling: Sampling = "subsample"

    def take(self, data: Dataset, side: Rows) -> tuple[Rows, int]:
        """The training rows from `side`, the split's training side, and a seed for the models."""
        if self.size is None:
            return side, (self.seed + self.repeat) % 2**32
        rng = stream(self.seed, _STREAM, self.size, self.repeat)
        seed = int(rng.integers(2**31))
        if data.groups is None:
            return side[self._pick(side, len(data.y), self.size, rng)], seed
        groups, group = np.unique(data.groups[side], return_inverse=True)
        times = np.bincount(self._pick(groups, data.groups.max() + 1, self.size, rng), minlength=len(groups))
        return np.repeat(side, times[group]), seed

    def _pick(self, offered: Rows, everyone: int, size: int, rng: np.random.Generator) -> Rows:
        """Positions in `offered`, which are numbers below `everyone`."""
        if self.sampling == "bootstrap":
            return np.sort(rng.integers(len(offered), size=size))
        if size >= len(offered):
            return np.arange(len(offered))
        if isinstance(self.split, Split):
            return np.sort(rng.choice(len(offered), size, replace=False, shuffle=False))
        # Everyone draws a lot, so that a fold which differs by a few rows gives nearly the same sample.
        return np.sort(np.argpartition(rng.random(everyone)[offered], size)[:size])
