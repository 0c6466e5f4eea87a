"""What `Context.evaluate` returns: held-out predictions, with their scores and intervals."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Rows
from ..models.model import Model
from ..stats.intervals import fitted, paired
from ..stats.intervals.cases import clusters_df, count_cases, weighs_classes
from ..stats.intervals.evidence import Evidence, mean_score
from ..stats.intervals.interval import Interval
from ..stats.intervals.procedure import expected_difference, expected_score
from ..stats.metrics import Metric, Prediction, get_metric
from .ledger import Ledger
from .procedure import Procedure
from .summary import Summary, too_few

#: A procedure: itself, its label, or its position.
Who = Model | Procedure | str | int


class Evaluation:
    """Where a `size` is left out it is the largest. `rows` are row numbers, or a mask over the table."""

    def __init__(
        self, procedures: Sequence[Model | Procedure], ledger: Ledger, tested: Rows, level: float
    ) -> None:
        self.procedures, self.labels = list(procedures), [each.label for each in procedures]
        self._ledger, self._data, self._design = ledger, ledger.data, ledger.design
        #: The rows that some draw holds out.
        self.tested, self._level = tested, level
        design, main = ledger.design, slice(ledger.design.repeats * len(ledger.design.sizes))
        self.sizes, self.repeats, self.folds = design.sizes, design.repeats, design.folds
        #: Whether each procedure was fitted once, so that the intervals are about those fitted models.
        self.is_one_fit = design.is_one_fit
        #: By procedure and draw; NaN where a draw failed, or its own test rows are too few for the metric.
        self.scores, self.fit_time, self.score_time = (
            ledger.numbers[name][:, main] for name in ("scores", "fit_time", "score_time")
        )
        self.failures = {cell: why for cell, why in sorted(ledger.failures.items()) if cell[1] < main.stop}
        #: With `keep`, by the procedure's position and the draw.
        self.predictions = {cell: each for cell, each in ledger.predictions.items() if cell[1] < main.stop}

    def score(
        self,
        who: Who,
        size: int | None = None,
        *,
        metric: Metric | str | None = None,
        rows: np.ndarray | None = None,
        method: str = "wilson",
    ) -> Interval:
        """`method` is that for a fitted model's share of independent rows."""
        i, metric, chosen = self._position(who), self._metric(metric), self._mask(rows)
        if self.is_one_fit and not self.failed(i):
            y, prediction, n_classes, clusters, ordered = self._one_fit(i, chosen)
            found = fitted.fitted_score(
                metric, y, prediction, n_classes, self._level, clusters, ordered, method
            )
            return found.lacking(self._too_few(metric, chosen))
        found = expected_score(self._evidence(i, size, metric, chosen), metric, self._level)
        return _no_bounds(found) if self.fails_most(i, size) else found

    def estimate(self, who: Who, size: int | None = None) -> float:
        """The score alone, without the work of an interval."""
        passes = self._summaries(self._position(who), size, self._metric(None), None)
        return mean_score(np.array([each.score for each in passes]), np.array([each.rows for each in passes]))

    def difference(
        self,
        a: Who,
        b: Who,
        size: int | None = None,
        *,
        metric: Metric | str | None = None,
        rows: np.ndarray | None = None,
        against: np.ndarray | None = None,
        among: int = 1,
    ) -> Interval:
        """The gain of `a` over `b`, signed so that more is better. `b` is scored on `against`, if given.

        The intervals of `among` such differences hold together, and p agrees with them (Bonferroni).
        """
        i, j, metric = self._position(a), self._position(b), self._metric(metric)
        chosen, level = self._mask(rows), 1 - (1 - self._level) / among
        if self.is_one_fit and against is None and not (self.failed(i) or self.failed(j)):
            (y, first, n_classes, *about), second = self._one_fit(i, chosen), self._one_fit(j, chosen)[1]
            found = fitted.fitted_difference(metric, y, first, second, n_classes, level, *about)
            found = found.lacking(self._too_few(metric, chosen))
        else:
            others = chosen if against is None else self._mask(against)
            gap = self._evidence(i, size, metric, chosen) - self._evidence(j, size, metric, others)
            found = expected_difference(gap, metric, level)
        found = replace(found, level=self._level, p=found.p and float(np.minimum(found.p * among, 1)))
        return _no_bounds(found) if self.fails_most(i, size) or self.fails_most(j, size) else found

    def describe(self) -> str:
        """The draws and what the intervals are about, for a method's paragraph."""
        data, design, tested = self._data, self._design, f"the same {len(self.tested):,} test rows"
        if data.predictions and all(isinstance(each, Model) for each in self.procedures):
            return (
                f"Nothing was fitted: the given predictions were scored on {tested}. The intervals are "
                "about the models that made them."
            )
        if self.is_one_fit:
            return (
                f"Each was fitted once on all training data and scored on {tested}. The intervals are about "
                "these fitted models; another training set could give another answer."
            )
        if design.folds == 1:
            text = (
                f"Each was fitted on the same {self.repeats:,} training samples a size, and scored on "
                f"{tested}."
            )
        else:
            text = (
                f"Each was fitted and scored on the same {self.repeats:,} splits. They come in passes of "
                f"{design.folds:,} folds, which hold out every row once and train on up to {design.pool:,} "
                f"{data.size_unit}, and a pass's held-out predictions are scored together."
            )
        return (
            f"{text} The intervals are about what the procedure is expected to score with new data of that "
            "size. They allow for the luck of this one table, so more repeats do not shrink them to nothing."
        )

    def failed(self, who: Who, size: int | None = None) -> int:
        """How many draws could not be fitted or predicted."""
        return int(self._ledger.failed[self._position(who), self._draws(size)].sum())

    def fails_most(self, who: Who, size: int | None = None) -> bool:
        """Such a procedure gets no interval, and the others are not held to the draws that it completed."""
        return self.failed(who, size) > self.repeats / 2

    def with_seen(self, who: Who, size: int | None = None) -> float:
        """The score on the whole test file, with the rows that training also holds. NaN if there are none."""
        return float(
            pd.Series(self._ledger.numbers["with_seen"][self._position(who), self._draws(size)]).mean()
        )

    def notes(self, who: Who, size: int | None = None) -> dict[int, dict[str, Any]]:
        """What a procedure noted, by repeat."""
        i, notes = self._position(who), self._ledger.notes
        return {repeat: notes[i, j] for repeat, j in enumerate(self._draws(size)) if (i, j) in notes}

    def held_out(self, who: Who, size: int | None = None) -> tuple[Rows, Rows, Prediction]:
        """All of a procedure's kept predictions, each with its row and its repeat."""
        i, draws = self._position(who), self._design.draws
        if not (done := [j for j in self._draws(size) if (i, j) in self.predictions]):
            raise ValueError(f"'{self.labels[i]}' has no predictions here: evaluate with keep=True")
        tests = [draws[j].split.make(self._data).test for j in done]
        repeats = np.repeat([draws[j].repeat for j in done], list(map(len, tests)))
        return np.concatenate(tests), repeats, Prediction.joined([self.predictions[i, j] for j in done])

    def splits(self) -> pd.DataFrame:
        """A line for each fit: `model`, `size`, `repeat`, its training `rows` and its own `score`."""
        order = [j for size in self.sizes for j in self._draws(size)]
        axes = [self.labels, self.sizes, range(self.repeats)]
        table = pd.MultiIndex.from_product(axes, names=["model", "size", "repeat"]).to_frame(index=False)
        return table.assign(
            rows=np.tile(self._ledger.rows[order], len(self.labels)), score=self.scores[:, order].ravel()
        )

    def table_of_predictions(self) -> pd.DataFrame:
        """For `Result.predictions`: `row`, `model`, `repeat`, `prediction`, and each class's probability."""
        data, parts = self._data, []
        for i in (i for i in range(len(self.labels)) if self.failed(i) < self.repeats):
            rows, repeats, prediction = self.held_out(i)
            own = {
                "row": np.where(rows >= data.first_test_row, rows - data.first_test_row, rows),
                "model": pd.Categorical.from_codes(np.full(len(rows), i), self.labels),
                "repeat": repeats,
            }
            value = prediction.value
            if data.classes:
                value = pd.Categorical.from_codes(
                    np.full(len(rows), -1) if value is None else value, data.classes
                )
            own["prediction"] = value
            if prediction.proba is not None:
                names = (f"probability_{label}" for label in data.classes)
                own |= dict(zip(names, prediction.proba.T, strict=True))
            elif prediction.rank is not None and data.task == "binary":
                own["decision"] = prediction.rank
            parts.append(pd.DataFrame(own))
        return pd.concat(parts, ignore_index=True)

    def evidence(self, who: Who, size: int | None = None) -> dict[str, Any]:
        """For a Headline: what lets a sweep pair this score with other jobs' on the same test rows."""
        data, metric, digest = self._data, self._metric(None), hashlib.sha256()
        tests = [test for number in self._passes(size)[:2] for test in self._ledger.tests(number)]
        for part in (self.tested, data.y[self.tested], [self.repeats, self._design.folds, len(tests)]):
            digest.update(np.asarray(part, dtype=float).tobytes())
        digest.update(self._ledger.scoring.buckets.of_row[self.tested].tobytes())
        digest.update(b"".join(test.astype(np.int64).tobytes() for test in tests))
        return paired.record(
            self._evidence(self._position(who), size, metric, None), metric, digest.hexdigest()
        )

    def _evidence(self, i: int, size: int | None, metric: Metric, chosen: np.ndarray | None) -> Evidence:
        data, design, ledger = self._data, self._design, self._ledger
        passes = self._summaries(i, size, metric, chosen)
        halves = [ledger.summary(i, number, metric, chosen) for number in self._halves()]
        sketches = [each.sketch for each in passes if each.sketch is not None]
        flagged = [each.flagged for each in passes if each.flagged is not None]
        tested = self._among_tested(chosen)
        clusters = data.ties_among(tested)
        return Evidence(
            scores=np.array([each.score for each in passes]),
            weights=np.array([each.rows for each in passes], dtype=float),
            sketches=_two_means(sketches, ledger.scoring.buckets.count),
            sketched=len(sketches),
            halves=np.array([each.score for each in halves]),
            size=size or max(self.sizes),
            pool=design.pool,
            folds=design.folds,
            bootstrap=design.sampling == "bootstrap",
            cases=min(count_cases(metric, data.y[tested], clusters), float(np.mean(flagged or math.inf))),
            df=math.inf if clusters is None or not len(tested) else clusters_df(clusters),
            too_few=self._too_few(metric, chosen),
        )

    def _summaries(
        self, i: int, size: int | None, metric: Metric, chosen: np.ndarray | None
    ) -> list[Summary]:
        return [
            self._ledger.summary(i, number, metric, chosen) if self._counts(number, size) else Summary()
            for number in self._passes(size)
        ]

    def _too_few(self, metric: Metric, chosen: np.ndarray | None) -> str:
        """Some of the rows may well be all of one class, unless the metric weighs classes."""
        if (lacking := too_few(self._data, self.tested)) or chosen is None:
            return lacking
        return too_few(self._data, self._among_tested(chosen), by_class=weighs_classes(metric))

    def _among_tested(self, chosen: np.ndarray | None) -> Rows:
        return self.tested if chosen is None else self.tested[chosen[self.tested]]

    def _counts(self, number: int, size: int | None) -> bool:
        """A pass counts unless some procedure that mostly works failed on most of it."""
        failed = self._ledger.failed
        lost = np.flatnonzero(failed[:, self._design.passes[number].draws].mean(axis=1) > 0.5)
        return all(self.fails_most(int(i), size) for i in lost)

    def _passes(self, size: int | None) -> list[int]:
        key = size or max(self.sizes), False
        return [number for number, each in enumerate(self._design.passes) if (each.size, each.on_half) == key]

    def _halves(self) -> list[int]:
        return [number for number, each in enumerate(self._design.passes) if each.on_half]

    def _draws(self, size: int | None) -> range:
        return self._design.positions(size or max(self.sizes))

    def _one_fit(self, i: int, chosen: np.ndarray | None) -> tuple[Any, ...]:
        data, test, prediction = self._data, self.tested, self.predictions[i, 0]
        if chosen is not None:
            test, prediction = test[chosen[test]], prediction.take(chosen[test])
        clusters = data.ties_among(test)
        return data.y[test], prediction, len(data.classes), clusters, bool(data.time)

    def _position(self, who: Who) -> int:
        return who if isinstance(who, int) else self.labels.index(who if isinstance(who, str) else who.label)

    def _metric(self, metric: Metric | str | None) -> Metric:
        return get_metric(metric) if isinstance(metric, str) else metric or self._ledger.scoring.metrics[0]

    def _mask(self, rows: np.ndarray | None) -> np.ndarray | None:
        if rows is None:
            return None
        chosen = np.zeros(len(self._data.y), dtype=bool)
        chosen[rows] = True
        return chosen


def _two_means(sketches: list[np.ndarray], count: int) -> np.ndarray:
    if not sketches:
        return np.full((2, count), np.nan)
    return np.array([np.mean(sketches[::2], axis=0), np.mean(sketches[1::2] or sketches, axis=0)])


def _no_bounds(found: Interval) -> Interval:
    return replace(found, low=np.nan, high=np.nan, p=None if found.p is None else np.nan)
