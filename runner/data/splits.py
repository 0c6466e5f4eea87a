"""Training and test sides that keep groups and identical rows whole, and the future out of training."""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from .dataset import Dataset, Rows


def stream(seed: int, stage: str, *keys: int) -> np.random.Generator:
    """The random stream of one named piece of work, which no other work disturbs."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(stage.encode()), *keys)))


@dataclass(frozen=True, eq=False)
class Split:
    train: Rows
    test: Rows

    def make(self, data: Dataset) -> "Split":
        return self


@dataclass(frozen=True)
class RepeatedSplit:
    """The split of one repeat, made when it is needed. With one fixed test set, all repeats have that."""

    seed: int
    repeat: int

    def make(self, data: Dataset) -> Split:
        if data.test is not None:
            return Split(data.pool, data.test)
        position, total = _deal(data, data.pool, stream(self.seed, "split", self.repeat))
        # The first unit always goes to the test side, and the last never.
        in_test = (position < max(_test_size(data, total), position.min() + 0.25)) & (
            position < position.max()
        )
        return Split(data.pool[~in_test], data.pool[in_test])


def split_sizes(data: Dataset) -> tuple[int, int]:
    """The size of a split's training side and of its test side."""
    total = data.size_of(data.pool)
    if data.test is not None:
        return total, data.size_of(data.test)
    return total - _test_size(data, total), _test_size(data, total)


def holdout(data: Dataset, seed: int) -> Split:
    """The one split of an experiment that needs only one. Plain rows get `train_test_split`'s own."""
    if data.test is not None or data.units is not None:
        return RepeatedSplit(seed, 0).make(data)
    from sklearn.model_selection import train_test_split

    y, sizes = data.y[data.pool], split_sizes(data)
    stratify = _is_stratified(data) and _smallest_class(y) > 1 and min(sizes) >= len(data.classes)
    return Split(
        *train_test_split(data.pool, test_size=sizes[1], random_state=seed, stratify=y if stratify else None)
    )


def fold_numbers(data: Dataset, rows: Rows, count: int, rng: np.random.Generator) -> Rows:
    """A shuffled, stratified fold for each row. Copies of a row, as in a bootstrap sample, share theirs."""
    position, total = _deal(data, rows, rng, stratify=data.task != "regression")
    return (position * count / total).astype(np.intp)


def folds(
    data: Dataset, rows: Rows, count: int, rng: np.random.Generator, *, shuffle: bool = True
) -> list[Split]:
    """Cross-validation on `rows`; fewer than `count` splits where there are too few units.

    With `data.time`, each split tests on one period and trains on all earlier ones. `shuffle=False` gives
    plain rows the folds of `GridSearchCV(cv=count)`.
    """
    if data.time is not None:
        return _forward(data, rows, count)
    y, classes = data.y[rows], data.task != "regression"
    if not shuffle and data.units is None and (_smallest_class(y) if classes else len(rows)) >= count:
        from sklearn.model_selection import check_cv

        return [Split(rows[a], rows[b]) for a, b in check_cv(count, y, classifier=classes).split(y, y)]
    number = fold_numbers(data, rows, count, rng)
    used = np.unique(number)
    return [Split(rows[number != fold], rows[number == fold]) for fold in used] if len(used) > 1 else []


def _test_size(data: Dataset, total: int) -> int:
    return min(math.ceil(data.test_size * total), total - 1)


def _is_stratified(data: Dataset) -> bool:
    return data.stratify and data.task != "regression"


def _smallest_class(y: np.ndarray) -> int:
    return int(np.unique(y, return_counts=True)[1].min())


def _deal(
    data: Dataset, rows: Rows, rng: np.random.Generator, stratify: bool | None = None
) -> tuple[np.ndarray, int]:
    """Lay the units of `rows` along a line in random order, each class spread evenly along it.

    Returns the middle of each row's unit on that line, and the line's length: `data.size_of(rows)`.
    """
    unit = np.unique(data.units_of(rows), return_inverse=True)[1]
    members = unit if data.groups is None else unit[np.unique(data.groups[rows], return_index=True)[1]]
    length = np.bincount(members)
    order = rng.permutation(len(length))
    if _is_stratified(data) if stratify is None else stratify:
        y = data.y[rows]
        rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))
        stratum = np.full(len(length), len(rarity))
        np.minimum.at(stratum, unit, rarity[y])  # a unit counts as its rarest class
        share = np.empty(len(order))
        for each in range(len(rarity)):
            if len(among := np.flatnonzero(stratum[order] == each)):
                lengths = length[order[among]]
                share[among] = (np.cumsum(lengths) - rng.random() * lengths) / lengths.sum()
                if data.task == "binary" and len(among) > 1:  # however rare, it is on both sides of a split
                    share[among[[0, -1]]] = -1, 2
        order = order[np.argsort(share, kind="stable")]
    middle = np.empty(len(order))
    middle[order] = np.cumsum(length[order]) - length[order] / 2
    return middle[unit], int(length.sum())


def _forward(data: Dataset, rows: Rows, count: int) -> list[Split]:
    when = np.zeros(len(data.y), dtype=np.intp)
    when[data.pool] = np.arange(len(data.pool))
    rows = rows[np.argsort(when[rows], kind="stable")]
    moment = np.unique(when[rows], return_inverse=True)[1]
    period = moment * (count + 1) // (moment[-1] + 1)
    splits = []
    for each in range(1, count + 1):
        train, test = rows[period < each], rows[period == each]
        test = test[~np.isin(data.units_of(test), data.units_of(train))]
        if len(train) and len(test):
            splits.append(Split(train, test))
    return splits
