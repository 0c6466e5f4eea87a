"""What the training rows look like, to tell when others are respelled, blank or in other units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .dataset import Column, Rows

_SAMPLE = 4_000
#: Among fewer rows than the first, a column stands out only if every cell does; below the second, never.
_ENOUGH_ROWS, _FEWEST_ROWS = 10, 3


@dataclass(frozen=True)
class Familiar:
    names: tuple[str, ...]
    #: Each number's least and greatest value, and whether it is seldom blank.
    low: np.ndarray
    high: np.ndarray
    filled: np.ndarray
    #: For each coded column's position, the codes that occur. Text is expected to be new, and has None.
    codes: dict[int, np.ndarray | None]

    @classmethod
    def of(cls, columns: Sequence[Column], X: np.ndarray, rows: Rows) -> Self:
        sample = X[rows[:: len(rows) // _SAMPLE + 1]]
        codes = {
            j: None if column.kind == "text" else np.unique(X[rows, j])
            for j, column in enumerate(columns)
            if column.is_coded
        }
        names = tuple(column.name for column in columns)
        return cls(
            names, np.fmin.reduce(sample), np.fmax.reduce(sample), np.isnan(sample).mean(0) < 0.1, codes
        )

    def unlike(self, X: np.ndarray) -> list[str]:
        """The columns in which most of these rows' cells are new."""
        if len(X) < _FEWEST_ROWS:
            return []
        X = X[:: len(X) // _SAMPLE + 1]
        new = (self.low > X) | (self.high < X) | (np.isnan(X) & self.filled)
        for j, known in self.codes.items():
            new[:, j] = False if known is None else ~np.isin(X[:, j], known)
        unlike = new.mean(axis=0) > 0.5 if len(X) >= _ENOUGH_ROWS else new.all(axis=0)
        return [self.names[j] for j in np.flatnonzero(unlike)]
