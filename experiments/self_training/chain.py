"""One repetition of self-training: a supervised fit, then a chain of rounds for each threshold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import errbar
from errbar import Dataset, Draw, Model
from errbar.stats.intervals.resampled import sketch_and_bias
from errbar.stats.metrics import METRICS, Metric, Prediction

CLASSIC = ("accuracy", "precision", "recall", "f1")
#: What each round records. Of the rows added so far, `checked` had a hidden label and `right` were given it.
COLUMNS = ("added", "checked", "right", "score", *CLASSIC)


@dataclass(frozen=True)
class Chains:
    thresholds: list[float]
    rounds: int
    positives_only: bool
    metric: Metric
    #: Each row's bucket and their number, for an interval over repetitions. Without, predictions are kept.
    buckets: tuple[np.ndarray, int] | None

    def __call__(self, data: Dataset, task: tuple[Model, Draw]) -> dict[str, Any]:
        try:
            return _Repetition(self, data, *task).record()
        except ValueError as error:
            return {"failure": (str(error) or repr(error)).strip().splitlines()[0][:300]}


def sides(data: Dataset, draw: Draw) -> tuple[np.ndarray, np.ndarray, int]:
    """The rows that keep their labels, the unlabelled rows that are no kin of a test row, and a seed."""
    split = draw.split.make(data)
    labelled, seed = draw.take(data, split.train)
    strangers = data.unlabelled[~np.isin(data.units_of(data.unlabelled), data.units_of(split.test))]
    return np.sort(labelled), np.union1d(np.setdiff1d(split.train, labelled), strangers), seed


class _Repetition:
    def __init__(self, chains: Chains, data: Dataset, model: Model, draw: Draw) -> None:
        self.chains, self.data, self.model = chains, data, model
        self.labelled, self.unlabelled, self.seed = sides(data, draw)
        self.test = draw.split.make(data).test
        self.y_test, self.tester = data.y[self.test], errbar.Predictor(data, self.test)
        #: The only labels that a fit can see.
        self.known = np.full(len(data.y), -1)
        self.known[self.labelled] = data.y[self.labelled]

    def record(self) -> dict[str, Any]:
        control = self._fit(self.known)
        first, guesses = self._test(control), self._guess(control, self.unlabelled)
        if not np.isfinite(self._scores(first)[0]):
            raise ValueError(f"{self.chains.metric.label} is undefined on the test rows")
        rounds, last = zip(
            *(self._chain(each, control, first, guesses) for each in self.chains.thresholds), strict=True
        )
        record = {
            "rounds": np.array(rounds),
            "labelled": len(self.labelled),
            "unlabelled": len(self.unlabelled),
        }
        record["kept"] = [self._keep(prediction) for prediction in (first, *last)]
        if len(self.data.seen_test):
            asked = np.concatenate([self.test, self.data.seen_test])
            metric, n_classes = self.chains.metric, len(self.data.classes)
            prediction = control.predict(self.data, asked, [metric.needs])
            record["with_seen"] = metric.score(self.data.y[asked], prediction, n_classes)
        return record

    def _chain(
        self, threshold: float, fitted: Any, prediction: Prediction, proba: np.ndarray
    ) -> tuple[np.ndarray, Prediction]:
        """Each round's COLUMNS, and the last prediction. After a round that adds nothing, none differs."""
        labels, left = self.known.copy(), self.unlabelled
        rounds = np.zeros((self.chains.rounds + 1, len(COLUMNS)))
        rounds[:, 3:] = self._scores(prediction)
        for number in range(1, len(rounds)):
            if number > 1:
                proba = self._guess(fitted, left)
            guess = np.ones(len(left), np.intp) if self.chains.positives_only else proba.argmax(axis=1)
            sure = proba[np.arange(len(left)), guess] > threshold
            if not sure.any():
                break
            labels[left[sure]], truth, left = guess[sure], self.data.y[left[sure]], left[~sure]
            fitted = self._fit(labels)
            prediction = self._test(fitted)
            rounds[number, 0] = sure.sum()
            rounds[number:, 1:3] += np.sum(truth >= 0), np.sum(truth == guess[sure])
            rounds[number:, 3:] = self._scores(prediction)
        return rounds, prediction

    def _fit(self, labels: np.ndarray) -> Any:
        seen, rows = replace(self.data, y=labels), np.flatnonzero(labels >= 0)
        return errbar.fit(self.model, seen, rows, self.chains.metric, self.seed, ["proba"])

    def _guess(self, fitted: Any, rows: np.ndarray) -> Any:
        if not len(rows):
            return np.empty((0, len(self.data.classes)))
        return fitted.predict(self.data, rows, ["proba"]).proba

    def _test(self, fitted: Any) -> Prediction:
        return self.tester.predict(fitted, {"value", self.chains.metric.needs})

    def _scores(self, prediction: Prediction) -> list[float]:
        metrics = [self.chains.metric, *(METRICS[name] for name in CLASSIC)]
        return [metric.score(self.y_test, prediction, len(self.data.classes)) for metric in metrics]

    def _keep(self, prediction: Prediction) -> Any:
        if self.chains.buckets is None:
            return vars(prediction)
        (buckets, count), metric, data = self.chains.buckets, self.chains.metric, self.data
        tested = self.y_test, prediction, len(data.classes), buckets[self.test], count
        return list(
            sketch_and_bias(metric, *tested, grouped=data.units is not None, fixed_test=data.test is not None)
        )
