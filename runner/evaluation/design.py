"""Which draws an evaluation makes, and which of them are scored together as a pass."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..data.dataset import Dataset
from ..data.draws import Draw, Sampling
from ..data.splits import Fold, Split, fold_count
from ..errors import InputError

#: By default there are the fewest whole passes that have this many splits.
USUAL_SPLITS = 20
#: From this size on, procedures that train on all they can get half as many. The intervals are hardly
#: wider for it. A curve keeps them all, since its small samples are as unsteady on a large table.
LARGE = 5000


@dataclass(frozen=True)
class Pass:
    #: Positions among the design's draws.
    draws: list[int]
    #: The training size that it tells of, and its place among the passes, or halves, of that size.
    size: int
    number: int
    on_half: bool = False


@dataclass
class Design:
    """Sizes count groups where there are any, and else rows."""

    sizes: list[int]
    #: The splits, each of which is drawn from at every size.
    repeats: int
    #: The folds of a pass; 1 where all draws share one test set.
    folds: int
    #: A split's training side, and its test side.
    pool: int
    test: int
    sampling: Sampling = "subsample"
    #: Every size of the first repeat, then of the second, and so on; then the draws on halves.
    draws: list[Draw] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)

    @property
    def is_one_fit(self) -> bool:
        """Whether each procedure is fitted once, so that intervals are about those fitted models."""
        return (
            self.repeats == 1
            and self.folds == 1
            and self.sampling == "subsample"
            and self.sizes == [self.pool]
        )

    def positions(self, size: int) -> range:
        """The draws of this size, by repeat."""
        return range(self.sizes.index(size), self.repeats * len(self.sizes), len(self.sizes))

    def add_half(self, size: int, number: int, draws: Sequence[Draw]) -> None:
        self.passes.append(
            Pass(list(range(len(self.draws), len(self.draws) + len(draws))), size, number, True)
        )
        self.draws += draws


def training_size(data: Dataset, test_size: float) -> int:
    """The largest training sample of a pass, or all of the pool where there is one test set."""
    total = data.size_of(data.pool)
    if data.test is not None:
        return total
    return max(
        total - math.ceil(total * max(1 / fold_count(data, test_size), test_size * (test_size > 0.5))), 1
    )


def fixed_splits(data: Dataset, *, nothing_learns: bool) -> list[Split]:
    """The one split that the table dictates, if it does."""
    if nothing_learns:
        return [Split(data.pool, data.pool)]
    if data.test is not None:
        return [Split(data.pool, data.test)]
    if data.time:  # finished predictions: choose on the past, and test on what follows
        cut = min(max(round((1 - data.test_size) * len(data.pool)), 1), len(data.pool) - 1)
        return [Split(data.pool[:cut], data.pool[cut:])]
    return []


def in_passes(
    data: Dataset,
    seed: int,
    test_size: float,
    sizes: Sequence[int] | None,
    repeats: int | None,
    sampling: Sampling,
) -> Design:
    """A last pass that is not whole is scored together with the one before it, so that no class drops out."""
    _check_enough(data, test_size)
    count, whole = fold_count(data, test_size), training_size(data, test_size)
    wanted = USUAL_SPLITS / 2 if sizes is None and data.size_of(data.pool) >= LARGE else USUAL_SPLITS
    repeats = repeats or math.ceil(wanted / count) * count
    design = Design(list(sizes or [whole]), repeats, count, whole, data.size_of(data.pool) - whole, sampling)
    as_it_is = whole if sampling == "subsample" and test_size <= 0.5 else None
    for repeat in range(repeats):
        fold = Fold(seed, *divmod(repeat, count), count)
        design.draws += [
            Draw(fold, seed, None if n == as_it_is else n, repeat, sampling) for n in design.sizes
        ]
    starts = [*range(0, max(repeats - count, 0) + 1, count), repeats]
    for size in design.sizes:
        own, bounds = design.positions(size), itertools.pairwise(starts)
        design.passes += [Pass(list(own[a:b]), size, i) for i, (a, b) in enumerate(bounds)]
    return design


def on_one_split(
    data: Dataset,
    seed: int,
    split: Split,
    sizes: Sequence[int] | None,
    repeats: int | None,
    sampling: Sampling,
) -> Design:
    """Without `sizes`, one fit on the whole training side."""
    whole, tested = data.size_of(split.train), data.size_of(split.test)
    if sizes is None:
        return Design([whole], 1, 1, whole, tested, draws=[Draw(split, seed)], passes=[Pass([0], whole, 0)])
    design = Design(list(sizes), repeats or USUAL_SPLITS, 1, whole, tested, sampling)
    design.draws = [Draw(split, seed, n, repeat, sampling) for repeat in range(design.repeats) for n in sizes]
    design.passes = [Pass([j], draw.size or whole, draw.repeat) for j, draw in enumerate(design.draws)]
    return design


def on_splits(data: Dataset, seed: int, splits: Sequence[Split], *, pooled: bool = True) -> Design:
    """Splits that are given. If `pooled`, neighbours are one pass for as long as no row is held out twice."""
    whole, tested = (
        round(np.mean([data.size_of(getattr(s, side)) for s in splits])) for side in ("train", "test")
    )
    passes: list[Pass] = []
    held_out = np.zeros(len(data.y), dtype=bool)
    for j, split in enumerate(splits):
        if not passes or not pooled or held_out[split.test].any():
            passes.append(Pass([], whole, len(passes)))
            held_out[:] = False
        passes[-1].draws.append(j)
        held_out[split.test] = True
    folds = max(round(1 + whole / max(tested, 1)), 2) if pooled else 1
    return Design(
        [whole], len(splits), folds, whole, tested, draws=[Draw(s, seed) for s in splits], passes=passes
    )


def _check_enough(data: Dataset, test_size: float) -> None:
    if len(data.pool) < (wanted := math.ceil(round(1 / test_size, 1))):
        cure = "Add rows, or set data.test_size=0.5." if len(data.pool) >= 4 else "Add rows."
        raise InputError(
            f"data: {len(data.pool):,} labelled rows are too few for the {wanted:,} folds that "
            f"data.test_size={test_size:g} makes. {cure}"
        )
    for label, name in enumerate(data.classes if data.task == "binary" else ()):
        holders = data.clusters_of(data.pool[data.y[data.pool] == label])
        if len(holders) and holders.min() == holders.max():
            where = "one row" if len(holders) == 1 else "one group" if data.group else "copies of one row"
            raise InputError(
                f"data.target: '{name}' occurs in only {where}, so a model cannot both learn it and be "
                "tested on it. Add more cases of it."
            )
