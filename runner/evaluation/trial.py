"""What a procedure is given: one training sample, and the means to fit models on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..data.dataset import Rows
from ..data.splits import Split, stream
from ..engines.fitted import Needs
from ..engines.predictor import Predictor
from ..engines.sample import Sample
from ..models.model import Model
from ..stats.metrics import Metric, Prediction, get_metric
from .fitting import Fitter, inner_folds


class Trial:
    def __init__(
        self,
        fitter: Fitter,
        sample: Sample,
        split: Split,
        asked: Predictor,
        needs: Needs,
        shared: dict[Any, Any],
    ) -> None:
        self.data, self.metric, self.seed = fitter.data, fitter.metric, sample.seed
        self.train, self.test = sample.rows, asked.rows
        self.notes: dict[str, Any] = {}
        self._fitter, self._sample, self._split, self._asked = fitter, sample, split, asked
        self._needs, self._shared = frozenset(needs), shared

    @cached_property
    def rng(self) -> np.random.Generator:
        """Every procedure gets the same stream on the same sample, so that their luck is paired."""
        return stream(self.seed, "procedure")

    @cached_property
    def unlabelled(self) -> Rows:
        """The rows that may be used without their labels: none is kin to a test row."""
        data = self.data
        strangers = data.unlabelled[
            ~np.isin(data.clusters_of(data.unlabelled), data.clusters_of(self._split.test))
        ]
        return np.union1d(np.setdiff1d(self._split.train, self.train), strangers)

    def predict(
        self,
        model: Model,
        *,
        train: Rows | None = None,
        y: np.ndarray | None = None,
        rows: Rows | None = None,
        needs: Needs = (),
    ) -> Prediction:
        """Fit `model` on `train` with the labels `y`, one for each of those rows, and predict `rows`.

        By default these are the trial's own training rows, their true labels and its test rows.
        """
        wanted, sample = self._needs | {self.metric.needs, *needs}, self._sample
        asked = self._asked if rows is None else Predictor(self.data, rows)
        if train is None and y is None:
            key = model, wanted, asked.rows.tobytes()
            return self._once(key, lambda: self._fitter.predict(model, sample, asked, wanted))
        data, train = self.data, self.train if train is None else np.asarray(train)
        if y is not None:
            labels = data.y.copy()
            labels[train] = y
            data = replace(data, y=labels)
        return self._fitter.predict(model, Sample(data, np.sort(train), self.seed), asked, wanted)

    def held_out(self, model: Model, needs: Needs = ()) -> tuple[Rows, Prediction]:
        """Training rows, and their predictions by fits on the others: something fair to choose on."""
        if model.kind == "given":
            return self.train, self.predict(model, rows=self.train, needs=needs)
        return self._once((model, frozenset(needs)), lambda: self._cross_fit(model, needs))

    def score(self, prediction: Prediction, metric: Metric | str | None = None) -> float:
        """The score of a prediction that starts with the test rows. It is for notes: choose nothing by it."""
        test = self._split.test
        metric = get_metric(metric) if isinstance(metric, str) else metric or self.metric
        return metric.score(self.data.y[test], prediction.take(slice(len(test))), len(self.data.classes))

    def note(self, **values: Any) -> None:
        """Keep JSON values or NumPy arrays, which `Evaluation.notes` gives back."""
        self.notes |= values

    def _cross_fit(self, model: Model, needs: Needs) -> tuple[Rows, Prediction]:
        y = self.data.y
        splits = [s for s in inner_folds(self._sample) if not self.data.classes or np.ptp(y[s.train])]
        if not splits:
            raise ValueError("the training sample is too small to hold any of it out")
        parts = [self.predict(model, train=split.train, rows=split.test, needs=needs) for split in splits]
        return np.concatenate([split.test for split in splits]), Prediction.joined(parts)

    def _once(self, key: Any, make: Callable[[], Any]) -> Any:
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]
