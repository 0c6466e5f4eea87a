"""Predictions of the same rows by one fitted model after another."""

import itertools
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from ..data.dataset import Dataset, Rows
from ..stats.metrics import Prediction
from .fitted import Fitted, Needs, Unlogged, unlogged
from .linear_scoring import FoldedLinear, LinearScorer


class Predictor:
    """`predict(fitted, needs)` is `fitted.predict(data, rows, needs)`, with what all share done once."""

    def __init__(self, data: Dataset, rows: Rows) -> None:
        self.data, self.rows = data, rows
        # The latest of each, since fits that share one come in turn.
        self._scorer: tuple[Hashable, LinearScorer] | None = None
        self._features: tuple[Any, Any] | None = None

    def predict(self, fitted: Fitted, needs: Needs = ("value",)) -> Prediction:
        return next(self.each([fitted], needs))

    def each(self, fits: Iterable[Fitted], needs: Needs = ("value",)) -> Iterator[Prediction]:
        """A Prediction for each, in order. Linear models that come in turn are predicted by one product."""
        if self.data.transform is None:
            return self._each(fits, needs)
        fits, again = itertools.tee(fits)
        inner = self._each((each.estimator if isinstance(each, Unlogged) else each for each in fits), needs)
        return (
            unlogged(p) if isinstance(each, Unlogged) else p for each, p in zip(again, inner, strict=True)
        )

    def _each(self, fits: Iterable[Fitted], needs: Needs) -> Iterator[Prediction]:
        for columns, run in itertools.groupby(fits, _linear_columns):
            if columns is None:
                yield from (self._alone(fitted, needs) for fitted in run)
                continue
            linear = [fitted for fitted in run if isinstance(fitted, FoldedLinear)]
            if self._scorer is None or self._scorer[0] != columns:
                self._scorer = columns, LinearScorer(self.data, linear[0].encoder.layout, self.rows)
            yield from self._scorer[1].predict(linear, needs)

    def _alone(self, fitted: Fitted, needs: Needs) -> Prediction:
        if type(fitted).predict is not Fitted.predict:  # it reads the rows in a way of its own
            return fitted.predict(self.data, self.rows, needs)
        if self._features is None or self._features[0] is not fitted.encoder:
            self._features = fitted.encoder, fitted.features(self.data, self.rows)
        return fitted.predict_features(self._features[1], len(self.data.classes), needs)


def _linear_columns(fitted: Fitted) -> Hashable | None:
    """What linear models have in common if they read the same columns in the same way."""
    if not isinstance(fitted, FoldedLinear):
        return None
    return fitted.encoder.layout.without, len(fitted.encoder.layout.coded)
