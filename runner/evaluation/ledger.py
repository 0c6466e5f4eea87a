"""The results of an evaluation's draws as they come in from the workers, and its passes' summaries."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..stats.metrics import Metric, Prediction
from .design import Design
from .scoring import NUMBERS, Scoring
from .summary import Summary, summarise

if TYPE_CHECKING:
    from .cutting import Cut


class Ledger:
    """Cells are (procedure, draw), by position."""

    def __init__(self, data: Dataset, count: int, design: Design, scoring: Scoring) -> None:
        self.data, self.count, self.design, self.scoring = data, count, design, scoring
        self.numbers = {name: np.full((count, len(design.draws)), np.nan) for name in NUMBERS}
        self.rows = np.zeros(len(design.draws), dtype=np.intp)
        self.checksums = np.zeros(len(design.draws), dtype=np.uint32)
        self.predictions: dict[tuple[int, int], Prediction] = {}
        self.notes: dict[tuple[int, int], dict[str, Any]] = {}
        self.failures: dict[tuple[int, int], str] = {}
        self.failed = np.zeros((count, len(design.draws)), dtype=bool)
        self.pass_of = {j: number for number, each in enumerate(design.passes) for j in each.draws}
        #: By procedure and pass: a summary for each metric of `scoring`.
        self._summaries: dict[tuple[int, int], list[Summary]] = {}
        self._tests: dict[int, list[Rows]] = {}
        self._arrived: Counter[int] = Counter()

    def add(self, cut: "Cut", record: dict[str, Any]) -> None:
        for name, numbers in self.numbers.items():
            numbers[cut.procedures, cut.draws] = record[name]
        self.rows[cut.draws], self.checksums[cut.draws] = record["rows"], record["checksums"]

        def cells(name: str) -> dict[tuple[int, int], Any]:
            return {(cut.procedures[i], cut.draws.start + j): value for i, j, value in record[name]}

        self.predictions |= {cell: Prediction(**fields) for cell, fields in cells("predictions").items()}
        self.notes |= cells("notes")
        for cell, reason in cells("failures").items():
            self.failures[cell], self.failed[cell] = reason, True
        for (i, j), found in cells("summaries").items():
            self._summaries[i, self.pass_of[j]] = [Summary(*each) for each in found]
        for j in range(cut.draws.start, cut.draws.stop):
            self._arrived[number := self.pass_of[j]] += len(cut.procedures)
            which = self.design.passes[number]
            whole = self._arrived[number] == self.count * len(which.draws)
            if whole and not self.scoring.keep and not self.scoring.reduces(which):
                self._reduce(number)

    def summary(
        self, procedure: int, number: int, metric: Metric, chosen: np.ndarray | None = None
    ) -> Summary:
        """Of one pass. `chosen` marks the rows of the table to score, if not all."""
        if not self.scoring.keep:
            if chosen is not None or metric not in self.scoring.metrics:
                raise ValueError("to score other rows, or in another metric, evaluate with keep=True")
            found = self._summaries.get((procedure, number))
            return found[self.scoring.metrics.index(metric)] if found else Summary()
        return self._summarise(procedure, number, metric, self.tests(number), chosen)

    def tests(self, number: int) -> list[Rows]:
        """The test rows of each draw of a pass."""
        if (tests := self._tests.get(number)) is None:
            tests = [
                self.design.draws[j].split.make(self.data).test for j in self.design.passes[number].draws
            ]
        if self.scoring.keep:  # kept predictions are scored again and again
            self._tests[number] = tests
        return tests

    def _reduce(self, number: int) -> None:
        tests = self.tests(number)
        for i in range(self.count):
            self._summaries[i, number] = [
                self._summarise(i, number, each, tests) for each in self.scoring.metrics
            ]
            for j in self.design.passes[number].draws:
                self.predictions.pop((i, j), None)

    def _summarise(
        self, procedure: int, number: int, metric: Metric, tests: list[Rows], chosen: np.ndarray | None = None
    ) -> Summary:
        """On the draws that every procedure completed, those aside that failed on most of the pass."""
        which = self.design.passes[number]
        failed = self.failed[:, which.draws]
        left_out = failed[procedure] | failed[failed.mean(axis=1) <= 0.5].any(axis=0)
        found = [
            None if out else self.predictions[procedure, j]
            for j, out in zip(which.draws, left_out, strict=True)
        ]
        if chosen is not None:
            found = [each and each.take(chosen[test]) for each, test in zip(found, tests, strict=True)]
            tests = [test[chosen[test]] for test in tests]
        return summarise(self.data, metric, which, tests, found, self.scoring.buckets)
