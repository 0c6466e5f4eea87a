"""A draw: one training sample from a split. It is a short description until a worker needs its rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .dataset import Dataset, Rows
from .splits import RepeatedSplit, Split, stream

#: With `halves`, repeats 2i and 2i + 1 share no row.
Sampling = Literal["subsample", "bootstrap", "halves"]


@dataclass(frozen=True, slots=True)
class Draw:
    split: Split | RepeatedSplit
    seed: int = 0
    #: In rows, or in groups where there are any. None takes the split's training side as it is.
    size: int | None = None
    repeat: int = 0
    sampling: Sampling = "subsample"
    stage: str = ""

    def take(self, data: Dataset, pool: Rows) -> tuple[Rows, int]:
        """The training rows from `pool`, the split's training side, and a seed for the models."""
        if self.size is None:
            return pool, (self.seed + self.repeat) % 2**32
        rng = stream(self.seed, self.stage, self.size, self.repeat)
        seed = int(rng.integers(2**31))
        if data.groups is None:
            return pool[self._pick(len(pool), self.size, rng)], seed
        group = np.unique(data.groups[pool], return_inverse=True)[1]
        total = int(group.max()) + 1
        times = np.bincount(self._pick(total, self.size, rng), minlength=total)
        return np.repeat(pool, times[group]), seed

    def _pick(self, total: int, size: int, rng: np.random.Generator) -> Rows:
        if self.sampling == "bootstrap":
            return np.sort(rng.integers(total, size=size))
        if self.sampling == "halves":
            order = stream(self.seed, self.stage, 0, self.repeat // 2).permutation(total)
            return np.sort(order[self.repeat % 2 :: 2][:size])
        return np.sort(rng.choice(total, min(size, total), replace=False, shuffle=False))


def repeated_draws(
    data: Dataset, seed: int, stage: str, sizes: list[int], repeats: int, sampling: Sampling
) -> list[Draw]:
    """Every size of the first repeat, then of the second, and so on. A repeat's sizes share its split."""
    draws = []
    for repeat in range(repeats):
        number = 0 if data.test is not None else repeat // 2 if sampling == "halves" else repeat
        split = RepeatedSplit(seed, number)
        draws += [Draw(split, seed, size, repeat, sampling, stage) for size in sizes]
    return draws
