"""Worlds whose truth is known, because more rows can always be drawn: real tables, and made-up ones."""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from sklearn.base import BaseEstimator, ClassifierMixin

from errbar.data.dataset import Column, Dataset
from errbar.read.settings import DataSettings
from errbar.runs.loader import Loader

#: Each real table's file, and how to read it.
TABLES = {
    "Higgs": ("boson_testing_cut.csv", {"target": "Label", "positive": "s", "missing": [-999]}),
    "adult": ("adult.data", {"target": -1}),
    "mammography": ("mammography.csv", {"target": -1}),
    "abalone": ("abalone.csv", {"target": -1, "task": "regression"}),
    "Telco": ("Telco-Customer-Churn.csv", {"target": "Churn"}),
}
#: Of the made-up columns, 0 and 2 are exactly as useful as 1 and 3. Columns 0 and 1 give 0.05 AUC more.
WEIGHTS = np.array([0.6, 0.6, 0.37, 0.37])
#: The standard normal's quantiles that part the classes. The four hold 40%, 30%, 20% and 10% of the rows.
THRESHOLDS = {2: [0.0], 4: [-0.253347, 0.524401, 1.281552]}
#: The k-th largest of uneven groups has a share of k ** -ZIPF, so the largest holds over a third of the rows.
ZIPF = 1.5
#: In a series, the correlation of every column and of the noise with the row before.
MEMORY = 0.7


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    #: Each row's group; without groups, its own number.
    group: np.ndarray

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(*(part[rows] for part in self))

    def share(self, share: float, rng: np.random.Generator) -> "Sample":
        """That share of the groups, or of the rows."""
        groups = np.unique(self.group)
        return self.take(np.isin(self.group, rng.choice(groups, int(share * len(groups)), replace=False)))


@cache
def population(name: str) -> Dataset:
    file, keys = TABLES[name]
    path = Path(os.environ["ERRBAR_DATA"], file)
    return Loader()(DataSettings(path=str(path), duplicates="independent", order="none", **keys))


@dataclass(frozen=True)
class Real:
    """A real table as a population. Rows are drawn with replacement, so samples are exactly independent."""

    name: str
    #: Labels are drawn apart from the features, so that there is nothing to learn.
    shuffled: bool = False
    #: A table has exactly this many positives.
    positives: int | None = None
    grouped = ordered = False

    def __str__(self) -> str:
        name = f"{self.name}, shuffled" if self.shuffled else self.name
        return f"{name}, {self.positives} positives" if self.positives else name

    @property
    def template(self) -> Dataset:
        return population(self.name)

    def sample(self, count: int, rng: np.random.Generator) -> Sample:
        if not self.positives:
            return self.new_rows(count, rng)
        y = rng.permutation(count) < self.positives
        return self.new_rows(count, rng)._replace(y=y.astype(self.template.y.dtype))

    def new_rows(self, count: int, rng: np.random.Generator) -> Sample:
        data = self.template
        rows, others = rng.choice(data.pool, (2, count))
        return Sample(data.X[rows], data.y[others if self.shuffled else rows], np.arange(count))


@dataclass(frozen=True)
class MadeUp:
    """Four normal columns and a target that is linear in them. A group shares half of every variance."""

    #: 0 for a number.
    classes: int = 2
    per_group: int = 1
    #: Whether `per_group` is only the mean.
    uneven: bool = False
    ordered: bool = False

    def __str__(self) -> str:
        groups = "uneven groups" if self.uneven else f"groups of {self.per_group}"
        rows = "a series" if self.ordered else groups if self.grouped else "made up"
        return f"{rows}, {self.classes} classes" if self.classes else f"{rows}, a number"

    @property
    def grouped(self) -> bool:
        return self.per_group > 1

    @property
    def template(self) -> Dataset:
        task = {0: "regression", 2: "binary"}.get(self.classes, "multiclass")
        columns, classes = tuple(Column(f"x{i}") for i in range(len(WEIGHTS))), tuple("abcd"[: self.classes])
        return Dataset("made up", np.empty(0), np.empty(0), columns, "y", task, classes, np.arange(0))

    def sample(self, count: int, rng: np.random.Generator) -> Sample:
        group = np.arange(count // self.per_group).repeat(self._sizes(count, rng))
        values = rng.normal(size=(len(group), len(WEIGHTS) + 1))
        if self.grouped:
            values = (values + rng.normal(size=values.shape)[group]) / np.sqrt(2)
        if self.ordered:
            values[1:] *= np.sqrt(1 - MEMORY**2)
            values = lfilter([1], [1, -MEMORY], values, axis=0)
        X = np.ascontiguousarray(values[:, :-1])
        y = (X @ WEIGHTS + values[:, -1]) / np.sqrt(WEIGHTS @ WEIGHTS + 1)
        return Sample(X, np.searchsorted(THRESHOLDS[self.classes], y) if self.classes else y, group)

    def new_rows(self, count: int, rng: np.random.Generator) -> Sample:
        """Each from a group and a time of its own, which is all that a true score needs."""
        return MadeUp(self.classes).sample(count, rng)

    def _sizes(self, count: int, rng: np.random.Generator) -> np.ndarray:
        groups = count // self.per_group
        if not self.uneven:
            return np.full(groups, self.per_group)
        shares = np.cumsum(np.arange(1, groups + 1) ** -ZIPF)
        extra = np.diff(np.round(shares / shares[-1] * (count - groups)), prepend=0)
        return rng.permutation(1 + extra.astype(int))


World = Real | MadeUp


def table(world: World, train: Sample, test: Sample | None = None) -> Dataset:
    """As errbar would have read it. `test` is its test file or, in a series, its last period."""
    parts = [train] if test is None else [train, test._replace(group=test.group + train.group.max() + 1)]
    X, y, group = map(np.concatenate, zip(*parts, strict=True))
    groups = np.unique(group, return_inverse=True)[1] if world.grouped else None
    return replace(
        world.template,
        X=X,
        y=y,
        pool=np.arange(len(train.y)),
        test=None if test is None else np.arange(len(train.y), len(y)),
        group="group" if world.grouped else None,
        groups=groups,
        clusters=groups,
        time="when" if world.ordered else None,
    )


class OnColumns(ClassifierMixin, BaseEstimator):
    """Least squares on two of the made-up columns: a way to make models that differ by a known amount."""

    def __init__(self, columns: tuple[int, ...] = (0, 1)) -> None:
        self.columns = columns

    def fit(self, X: np.ndarray, y: np.ndarray) -> "OnColumns":
        X, self.classes_ = X[:, list(self.columns)], np.unique(y)
        self.slopes_ = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return X[:, list(self.columns)] @ self.slopes_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)
