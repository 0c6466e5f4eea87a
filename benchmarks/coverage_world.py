"""Made-up tables whose truth is known, because more rows can always be drawn."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from errbar.data.dataset import Column, Dataset

#: Columns 0 and 2 are exactly as useful as 1 and 3. Columns 0 and 1 give 0.05 AUC more than either pair.
WEIGHTS = np.array([0.6, 0.6, 0.37, 0.37])
#: The standard normal's quantiles that part the classes, by the percentage of rows in the last. The four
#: classes hold 40%, 30%, 20% and 10%.
THRESHOLDS = {50: [0.0], 5: [1.644854], 10: [-0.253347, 0.524401, 1.281552]}
#: The k-th largest of uneven groups has a share of k ** -ZIPF: the largest holds over a third of the rows,
#: and three hold over half.
ZIPF = 1.5


class Sample(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    #: Each row's group as 0, 1, 2 ...; without groups, its own number.
    unit: np.ndarray


@dataclass(frozen=True)
class Scenario:
    rows: int
    #: In percent, a key of THRESHOLDS; 0 for regression.
    positives: int
    #: A group's rows share half the variance of every feature and of the noise.
    per_group: int = 1
    #: Whether `per_group` is only the mean.
    uneven: bool = False

    def __str__(self) -> str:
        target = {0: "regression", 2: f"{self.positives}% positive"}.get(
            self.classes, f"{self.classes} classes"
        )
        rows = "uneven groups" if self.uneven else "grouped" if self.per_group > 1 else "independent"
        return f"{self.rows} rows; {target}; {rows}"

    @property
    def classes(self) -> int:
        return len(THRESHOLDS[self.positives]) + 1 if self.positives else 0

    @property
    def units(self) -> int:
        return self.rows // self.per_group

    @property
    def stable(self) -> str:
        return "logistic" if self.positives else "linear"

    def sizes(self, units: int, rng: np.random.Generator) -> np.ndarray:
        """Each table's worth of uneven groups has the same sizes, in an order of its own."""
        if not self.uneven:
            return np.full(units, self.per_group)
        shares = np.cumsum(np.arange(1, self.units + 1) ** -ZIPF)
        sizes = 1 + np.diff(np.round(shares / shares[-1] * (self.rows - self.units)), prepend=0).astype(int)
        return np.concatenate([rng.permutation(sizes) for _ in range(0, units, self.units)])[:units]

    def sample(self, units: int, rng: np.random.Generator) -> Sample:
        unit = np.arange(units).repeat(self.sizes(units, rng))
        values = rng.normal(size=(len(unit), len(WEIGHTS) + 1))
        if self.per_group > 1:
            values += rng.normal(size=(units, len(WEIGHTS) + 1))[unit]
            values /= np.sqrt(2)
        X = np.ascontiguousarray(values[:, :-1])
        y = (X @ WEIGHTS + values[:, -1]) / np.sqrt(WEIGHTS @ WEIGHTS + 1)
        return Sample(X, np.searchsorted(THRESHOLDS[self.positives], y) if self.positives else y, unit)

    def table(self, rng: np.random.Generator, test_file: bool = False) -> Dataset:
        """A test file has as many rows as the table."""
        return self.dataset(self.sample(self.units * (1 + test_file), rng), self.rows)

    def new_rows(self, count: int, rng: np.random.Generator) -> Dataset:
        """Rows that each come from a group of their own, which is all that a true score needs."""
        return Scenario(count, self.positives).table(rng)

    def dataset(self, sample: Sample, pool: int | None = None) -> Dataset:
        """The rows after the first `pool` are its test file."""
        rows, groups = np.arange(len(sample.y)), sample.unit if self.per_group > 1 else None
        return Dataset(
            name="simulated",
            X=sample.X,
            y=sample.y,
            columns=tuple(Column(f"x{i}") for i in range(len(WEIGHTS))),
            target="y",
            task="multiclass" if self.classes > 2 else "binary" if self.classes else "regression",
            classes=tuple("abcd"[: self.classes]),
            pool=rows[:pool],
            test=rows[pool:] if pool and pool < len(rows) else None,
            group=None if groups is None else "group",
            groups=groups,
            units=groups,
        )


SCENARIOS = [
    *(
        Scenario(rows, positives, per_group)
        for rows in (100, 500, 5000)
        for positives in (50, 5, 0)
        for per_group in (1, 5)
        if not positives or rows * positives >= 2000
    ),
    *(Scenario(rows, positives, 10, uneven=True) for rows in (500, 5000) for positives in (50, 0)),
    *(Scenario(rows, 10, per_group) for rows, per_group in ((100, 1), (500, 1), (500, 5))),
    Scenario(500, 10, 10, uneven=True),
]


@cache
def population(scenario: Scenario) -> Dataset:
    """Enough new rows that a fitted model's score on them is as good as its true score."""
    return scenario.new_rows(max(30 * scenario.rows, 20_000), np.random.default_rng(1))


class OnColumns(ClassifierMixin, BaseEstimator):
    """Least squares, or a tree, on two columns: a way to make models that differ by a known amount."""

    def __init__(self, columns: tuple[int, ...] = (0, 1), tree: bool = False) -> None:
        self.columns, self.tree = columns, tree

    def fit(self, X: np.ndarray, y: np.ndarray) -> "OnColumns":
        X, self.classes_ = X[:, list(self.columns)], np.unique(y)
        if self.tree:
            self.tree_ = DecisionTreeClassifier(random_state=0).fit(X.astype("f4"), y, check_input=False)
        else:
            self.slopes_ = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        X = X[:, list(self.columns)]
        return self.tree_.predict(X.astype("f4"), check_input=False) - 0.5 if self.tree else X @ self.slopes_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)
