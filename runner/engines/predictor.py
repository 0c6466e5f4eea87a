"""Predictions of the same rows by one fitted model after another."""

from functools import cached_property

from ..data.dataset import Dataset, Rows
from ..models.preprocess import Layout
from ..stats.metrics import Prediction
from .fitted import Fitted, Needs
from .linear import FittedLinear, LinearScorer


class Predictor:
    """`predict(fitted, needs)` is `fitted.predict(data, rows, needs)`, with what all share done once."""

    def __init__(self, data: Dataset, rows: Rows) -> None:
        self.data, self.rows = data, rows

    def predict(self, fitted: Fitted, needs: Needs = ("value",)) -> Prediction:
        if isinstance(fitted, FittedLinear):
            return next(self._linear.predict([fitted], needs))
        return fitted.predict(self.data, self.rows, needs)

    @cached_property
    def _linear(self) -> LinearScorer:
        return LinearScorer(self.data, Layout(self.data.columns), self.rows)
