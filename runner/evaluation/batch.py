"""What a worker does: run a batch's procedures on its draws, and return one record."""

import itertools
import time
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..data.draws import Draw
from ..data.splits import Split
from ..engines.plain import needs_calibration
from ..engines.predictor import Predictor
from ..engines.sample import Sample
from ..models.model import Model
from ..stats.metrics import Prediction
from .baseline import learns
from .cutting import run_together
from .design import Pass
from .fitting import FATAL, Fitter, Outcome
from .procedure import Procedure
from .scoring import NUMBERS, Scoring
from .summary import summarise
from .trial import Trial

Cell = tuple[int, int]  # a procedure's and a draw's position in the batch


@dataclass(frozen=True)
class Batch:
    procedures: list[Model | Procedure]
    draws: list[Draw]
    #: The pass of each draw.
    passes: list[Pass]


def run_draws(scoring: Scoring, data: Dataset, batch: Batch) -> dict[str, Any]:
    sheet = _Sheet(scoring, data, batch)
    for source, numbered in itertools.groupby(enumerate(batch.draws), lambda pair: pair[1].split):
        sheet.run_split(source.make(data), list(numbered))
    return {"rows": sheet.rows, "checksums": sheet.checksums} | sheet.numbers | sheet.kept


class _Sheet:
    """The results of one batch, as they come in."""

    def __init__(self, scoring: Scoring, data: Dataset, batch: Batch) -> None:
        self.scoring, self.data, self.batch = scoring, data, batch
        self.fitter = Fitter(data, scoring.tuning, scoring.reuse)
        self.order = [
            (i, len(group) > 1)
            for group in run_together(batch.procedures, data, scoring.needs)
            for i in group
        ]
        self.numbers = {name: np.full((len(batch.procedures), len(batch.draws)), np.nan) for name in NUMBERS}
        self.rows = np.zeros(len(batch.draws), dtype=np.intp)
        self.checksums = np.zeros(len(batch.draws), dtype=np.uint32)
        self.kept: dict[str, list[Any]] = {"failures": [], "summaries": [], "predictions": [], "notes": []}

    def run_split(self, split: Split, draws: list[tuple[int, Draw]]) -> None:
        data, _scoring = self.data, self.scoring
        self.split, self.asked = split, Predictor(data, _asked(data, split.test))
        self.y = np.asarray(data.y)[self.asked.rows]
        test_sum = zlib.crc32(split.test.astype(np.int64).data)
        #: Light models are predicted together, once all of the split's are fitted.
        self.waiting: dict[Cell, Outcome] = {}
        for j, draw in draws:
            rows, seed = draw.take(data, split.train)
            self.rows[j], self.checksums[j] = len(rows), zlib.crc32(rows.astype(np.int64).data, test_sum)
            self._run_draw(Sample(data, rows, seed), j)
        self._finish(self.waiting)

    def _run_draw(self, sample: Sample, j: int) -> None:
        shared: dict[Any, Any] = {}
        for i, shares in self.order:
            try:
                outcome = self._start(self.batch.procedures[i], sample, (i, j), shares, shared)
            except FATAL:
                raise
            except Exception as error:
                self.kept["failures"].append(
                    [i, j, (str(error) or repr(error)).strip().splitlines()[0][:300]]
                )
                continue
            if isinstance(outcome.prediction, Prediction):
                self._finish({(i, j): outcome})
            else:
                self.waiting[i, j] = outcome

    def _start(
        self, procedure: Model | Procedure, sample: Sample, cell: Cell, shares: bool, shared: dict[Any, Any]
    ) -> Outcome:
        scoring, fitter = self.scoring, self.fitter
        if isinstance(procedure, Procedure):
            trial = Trial(fitter, sample, self.split, self.asked, scoring.needs | scoring.other_needs, shared)
            started = time.perf_counter()
            prediction = _checked(procedure.function(trial), len(trial.test), scoring)
            if trial.notes and not self.batch.passes[cell[1]].on_half:
                self.kept["notes"].append([*cell, trial.notes])
            return Outcome(prediction, time.perf_counter() - started)
        outcome = fitter.start(
            procedure, sample, self.asked, scoring.needs, shares=shares, extra=scoring.extra
        )
        if learns(procedure) and needs_calibration(procedure.estimator, self.data, scoring.other_needs):
            # The other metrics' probabilities come from a second fit, so they cannot change the answer.
            (own,) = fitter.finish([outcome], self.asked, scoring.needs, scoring.extra)
            calibrated = fitter.predict(procedure, sample, self.asked, scoring.other_needs)
            outcome.prediction = Prediction(**calibrated.fields() | own.fields())
        if outcome.setting is not None:
            self.kept["notes"].append([*cell, {"setting": outcome.setting}])
        return outcome

    def _finish(self, outcomes: dict[Cell, Outcome]) -> None:
        predictions = self.fitter.finish(
            list(outcomes.values()), self.asked, self.scoring.needs, self.scoring.extra
        )
        for (cell, outcome), prediction in zip(outcomes.items(), predictions, strict=True):
            started = time.perf_counter()
            self._score(cell, prediction)
            self.numbers["fit_time"][cell] = outcome.fit_time
            self.numbers["score_time"][cell] = outcome.score_time + time.perf_counter() - started

    def _score(self, cell: Cell, prediction: Prediction) -> None:
        scoring, test, n_classes = self.scoring, self.split.test, len(self.data.classes)
        metric, which = scoring.metrics[0], self.batch.passes[cell[1]]
        if not np.isfinite(getattr(prediction, metric.needs)).all():
            self.kept["failures"].append([*cell, "its predictions are not all finite numbers"])
            return
        if len(test) < len(self.y):
            self.numbers["with_seen"][cell] = metric.score(self.y, prediction, n_classes)
            prediction = prediction.take(slice(len(test)))
        if scoring.reduces(which):
            found = [
                summarise(self.data, each, which, [test], [prediction], scoring.buckets)
                for each in scoring.metrics
            ]
            self.kept["summaries"].append([*cell, found])
            self.numbers["scores"][cell] = found[0].score
        else:
            self.kept["predictions"].append([*cell, prediction.fields()])
            self.numbers["scores"][cell] = metric.score(self.y[: len(test)], prediction, n_classes)


def _asked(data: Dataset, test: Rows) -> Rows:
    """The test rows and then, for a test file, those of its rows that training has seen."""
    is_the_test_set = len(data.seen_test) and data.test is not None and np.array_equal(test, data.test)
    return np.concatenate([test, data.seen_test]) if is_the_test_set else test


def _checked(prediction: Any, rows: int, scoring: Scoring) -> Prediction:
    for need in sorted(scoring.needs | scoring.other_needs):
        if not isinstance(prediction, Prediction) or len(prediction.fields().get(need, ())) != rows:
            raise TypeError(
                f"a procedure must return a Prediction with a `{need}` for each row of trial.test"
            )
    return prediction
