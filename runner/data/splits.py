"""Training and test sides that keep groups and identical rows whole, and the future out of training."""

import itertools
import math
import zlib
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from .dataset import Dataset, Rows
from .dealing import deal, keep_whole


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
class Fold:
    """One split of a pass, made when it is needed. The `count` folds of a pass hold out every row once."""

    seed: int
    #: The pass, and which of its folds is held out.
    number: int
    position: int
    count: int
    #: A pass may cover only half of the pool. Halves 2i and 2i + 1 share no row.
    half: int | None = None

    def make(self, data: Dataset) -> Split:
        rows, fold = _pass(data, replace(self, position=0))
        return Split(rows[fold != self.position], rows[fold == self.position])


#: Each table's latest passes, since the folds of one are asked for in turn.
_passes: WeakKeyDictionary[Dataset, dict[Fold, tuple[Rows, Rows]]] = WeakKeyDictionary()


def _pass(data: Dataset, first: Fold) -> tuple[Rows, Rows]:
    known = _passes.setdefault(data, {})
    if (found := known.get(first)) is None:
        rows, rng = data.pool, stream(first.seed, "pass", first.number)
        if first.half is not None:
            rows, rng = (
                half_of(data, first.seed, first.half),
                stream(first.seed, "half", first.half, first.number),
            )
        found = rows, fold_numbers(data, rows, first.count, rng, stratify=data.stratify)
        _passes[data] = dict([*known.items()][-3:]) | {first: found}
    return found


def half_of(data: Dataset, seed: int, half: int, rows: Rows | None = None) -> Rows:
    """Half of the pool, or of `rows`, in whole clusters. Halves 2i and 2i + 1 share no row.

    They are not stratified, because the shares of the classes are part of a table's luck.
    """
    rows = data.pool if rows is None else rows
    return rows[fold_numbers(data, rows, 2, stream(seed, "halves", half // 2), stratify=False) == half % 2]


def fold_count(data: Dataset, test_size: float) -> int:
    """The folds of a pass: the fewest that hold out no more than `test_size`, and at most one a cluster."""
    clusters = len(data.pool) if data.clusters is None else len(np.unique(data.clusters[data.pool]))
    return max(min(math.ceil(round(1 / test_size, 1)), clusters), 2)


def holdout(data: Dataset, seed: int) -> Split:
    """The one split of an experiment that needs only one. Plain rows get `train_test_split`'s own."""
    if data.test is not None:
        return Split(data.pool, data.test)
    from sklearn.model_selection import train_test_split

    rows, strata = data.pool, _strata(data, data.pool, data.stratify)
    size = min(math.ceil(data.test_size * len(rows)), len(rows) - 1)
    stratify = (
        data.stratify and _smallest_class(strata) > 1 and min(size, len(rows) - size) >= len(data.classes) > 0
    )
    train, test = train_test_split(
        rows, test_size=size, random_state=seed, stratify=strata if stratify else None
    )
    if data.clusters is None:
        return Split(train, test)
    clusters = data.clusters[rows]
    tested = keep_whole(np.isin(rows, test).astype(np.intp), clusters, strata, stream(seed, "holdout")) == 1
    if data.task == "binary":
        tested = _with_both_classes(tested, clusters, data.y[rows])
    return Split(rows[~tested], rows[tested])


def _with_both_classes(tested: np.ndarray, clusters: Rows, y: np.ndarray) -> np.ndarray:
    """However rare a class is, it is on both sides if two clusters hold it."""
    for label, side in itertools.product((0, 1), (True, False)):
        holders = np.unique(clusters[y == label])
        if len(holders) > 1 and not (tested[y == label] == side).any():
            tested = np.where(clusters == holders[np.bincount(clusters)[holders].argmin()], side, tested)
    return tested


def fold_numbers(
    data: Dataset, rows: Rows, count: int, rng: np.random.Generator, *, stratify: bool = True
) -> Rows:
    """A shuffled, stratified fold for each row. Copies of a row, as in a bootstrap sample, share theirs."""
    strata = _strata(data, rows, stratify)
    return keep_whole(deal(strata, count, rng), data.clusters_of(rows), strata, rng)


def folds(
    data: Dataset, rows: Rows, count: int, rng: np.random.Generator, *, shuffle: bool = True
) -> list[Split]:
    """Cross-validation on `rows`; fewer than `count` splits where there are too few clusters.

    With `data.time`, each split tests on one period and trains on all earlier ones. `shuffle=False` gives
    plain rows the folds of `GridSearchCV(cv=count)`.
    """
    if data.time is not None:
        return _forward(data, rows, count)
    y, classes = data.y[rows], data.task != "regression"
    if not shuffle and data.clusters is None and (_smallest_class(y) if classes else len(rows)) >= count:
        from sklearn.model_selection import check_cv

        return [Split(rows[a], rows[b]) for a, b in check_cv(count, y, classifier=classes).split(y, y)]
    number = fold_numbers(data, rows, count, rng)
    used = np.unique(number)
    return [Split(rows[number != fold], rows[number == fold]) for fold in used] if len(used) > 1 else []


def _strata(data: Dataset, rows: Rows, stratify: bool) -> Rows:
    return data.y[rows].astype(np.intp) if stratify and data.classes else np.zeros(len(rows), dtype=np.intp)


def _smallest_class(y: np.ndarray) -> int:
    return int(np.unique(y, return_counts=True)[1].min())


def _forward(data: Dataset, rows: Rows, count: int) -> list[Split]:
    when = np.zeros(len(data.y), dtype=np.intp)
    when[data.pool] = np.arange(len(data.pool))
    rows = rows[np.argsort(when[rows], kind="stable")]
    moment = np.unique(when[rows], return_inverse=True)[1]
    period = moment * (count + 1) // (moment[-1] + 1)
    splits = []
    for each in range(1, count + 1):
        train, test = rows[period < each], rows[period == each]
        test = test[~np.isin(data.clusters_of(test), data.clusters_of(train))]
        if len(train) and len(test):
            splits.append(Split(train, test))
    return splits
