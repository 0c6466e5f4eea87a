"""Made-up tables whose truth is known, because more rows can always be drawn."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from errbar.data.dataset import Column, Dataset

#: Columns 0 and 2 are exactly as useful as 1 and 3. Columns 0 and 1 give 0.05 AUC more than either pair.
WEIGHTS = np.array([0.6, 0.6, 0.37, 0.37])
#: The standard normal's quantile above which a row is positive, by the percentage of positives.
THRESHOLDS = {50: 0.0, 5: 1.644854}


@dataclass(frozen=True)
class Scenario:
    rows: int
    #: In percent; 0 for regression.
    positives: int
    #: A group's rows share half the variance of every feature and of the noise.
    per_group: int = 1

    def __str__(self) -> str:
        target = f"{self.positives}% positive" if self.positives else "regression"
        return f"{self.rows} rows; {target}; {'grouped' if self.per_group > 1 else 'independent'}"

    @property
    def units(self) -> int:
        return self.rows // self.per_group

    @property
    def stable(self) -> str:
        return "logistic" if self.positives else "linear"

    def sample(self, units: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        values = rng.normal(size=(units * self.per_group, len(WEIGHTS) + 1))
        if self.per_group > 1:
            values += rng.normal(size=(units, len(WEIGHTS) + 1)).repeat(self.per_group, axis=0)
            values /= np.sqrt(2)
        X = np.ascontiguousarray(values[:, :-1])
        y = (X @ WEIGHTS + values[:, -1]) / np.sqrt(WEIGHTS @ WEIGHTS + 1)
        return X, (y > THRESHOLDS[self.positives]).astype(np.intp) if self.positives else y

    def table(self, rng: np.random.Generator, test_file: bool = False) -> Dataset:
        """A test file has as many rows as the table."""
        return self.dataset(*self.sample(self.units * (1 + test_file), rng), self.rows)

    def dataset(self, X: np.ndarray, y: np.ndarray, pool: int) -> Dataset:
        """The rows after the first `pool` are its test file."""
        rows = np.arange(len(y))
        groups = rows // self.per_group if self.per_group > 1 else None
        return Dataset(
            name="simulated",
            X=X,
            y=y,
            columns=tuple(Column(f"x{i}") for i in range(len(WEIGHTS))),
            target="y",
            task="binary" if self.positives else "regression",
            classes=("no", "yes") if self.positives else (),
            pool=rows[:pool],
            test=rows[pool:] if pool < len(y) else None,
            group=None if groups is None else "group",
            groups=groups,
            units=groups,
        )


SCENARIOS = [
    Scenario(rows, positives, per_group)
    for rows in (100, 500, 5000)
    for positives in (50, 5, 0)
    for per_group in (1, 5)
    if not positives or rows * positives >= 2000
]


@cache
def population(scenario: Scenario) -> Dataset:
    """Enough new rows that a fitted model's score on them is as good as its true score."""
    X, y = scenario.sample(max(30 * scenario.rows, 20_000) // scenario.per_group, np.random.default_rng(1))
    return scenario.dataset(X, y, len(y))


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
