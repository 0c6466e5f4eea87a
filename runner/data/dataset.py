"""A table as every experiment sees it: one matrix, and sets of row numbers into it."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..read.finding import Finding
from ..read.schema import Schema
from ..stats.metrics import Prediction

Rows = NDArray[np.intp]
Task = Literal["binary", "multiclass", "regression"]


def no_rows() -> Rows:
    return np.empty(0, dtype=np.intp)


@dataclass(frozen=True)
class Column:
    """One feature.

    Numbers, and dates as days since 1970, stand in the matrix as they are, with NaN where missing. Booleans,
    categories and texts stand as positions in `levels`, and as `len(levels)` where missing. The levels of a
    text are the user's own sentences, and must not reach a run folder.
    """

    name: str
    kind: Literal["number", "date", "boolean", "category", "text"] = "number"
    levels: tuple[str, ...] = ()
    #: The name of the pandas dtype that the column had, where the table was a DataFrame.
    dtype: str | None = None
    #: Where that column held categories, its own value for each level that it has: a Series, by position.
    originals: Any = field(default=None, compare=False, repr=False)

    @property
    def is_coded(self) -> bool:
        return self.kind in ("boolean", "category", "text")


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows of the training, test and unlabelled files, stacked."""

    name: str
    X: NDArray[np.float64]
    #: Positions in `classes` (1 is the positive of two; -1 is unlabelled), or numbers (NaN is unlabelled).
    y: np.ndarray
    columns: tuple[Column, ...]
    target: str
    task: Task
    classes: tuple[str, ...]
    #: The labelled rows that splits and draws come from: in file order, or in time order with `time`.
    pool: Rows
    #: The one test set, where there is one: a test file's unseen rows, or the last period in time order.
    test: Rows | None = None
    #: The test file's rows that training also holds, or whose group it holds. They are not in `test`.
    seen_test: Rows = field(default_factory=no_rows)
    #: Where the test file starts among the stacked rows; 0 without one.
    first_test_row: int = 0
    unlabelled: Rows = field(default_factory=no_rows)
    #: The group column's name, and each row's group as 0, 1, 2 ... Sizes count groups where there are any.
    group: str | None = None
    groups: Rows | None = None
    #: For each row, what it must stay with on one side of a split (its group, its identical rows), as
    #: 0, 1, 2 ... None where every row stands alone.
    clusters: Rows | None = None
    #: What gives the order in time: a column's name, several, or `row order`.
    time: str | None = None
    #: The columns of `data.predictions` by name, over all rows. They are judged on the whole pool.
    predictions: dict[str, Prediction] = field(default_factory=dict)
    #: Columns of `data.drop`, with their values as they would stand in `X`. No model sees them.
    dropped: tuple[tuple[Column, np.ndarray], ...] = ()
    #: How the features were read, by which new rows can be read too.
    schema: Schema | None = None
    #: With `log`, models learn log(1 + y). `y` and all predictions stay in the target's own units.
    transform: Literal["log"] | None = None
    test_size: float = 0.2
    stratify: bool = True
    findings: tuple[Finding, ...] = ()
    #: What was done to the data, a sentence each.
    steps: tuple[str, ...] = ()
    #: The SHA-256 of each input, by its key under `data` (`path`, `test_path`, `unlabelled_path`), or
    #: under `frame` for a DataFrame and `name` for a bundled set.
    inputs: dict[str, str] = field(default_factory=dict)
    #: Values for keys under `data` that were left open and that the table decided, such as `time`.
    settled: dict[str, Any] = field(default_factory=dict)
    #: Settings under `data` that would cure a warning, and why. `errbar init` writes them in.
    advice: tuple[dict[str, Any], str] | None = None

    @property
    def positive(self) -> str | None:
        return self.classes[1] if self.task == "binary" else None

    @property
    def size_unit(self) -> str:
        return "rows" if self.groups is None else "groups"

    def size_of(self, rows: Rows) -> int:
        """How many rows these are or, with groups, how many groups."""
        return len(rows) if self.groups is None else len(np.unique(self.groups[rows]))

    def ties_among(self, rows: Rows) -> Rows | None:
        """As `clusters_of`, but None where every row of the table stands alone."""
        return None if self.clusters is None else self.clusters[rows]

    def clusters_of(self, rows: Rows) -> Rows:
        """For each of these rows, a number that it shares with all that it must stay with."""
        return rows if self.clusters is None else self.clusters[rows]
