"""A search over a subspace forest's grid by its out-of-bag score, and the test of the winner."""

from functools import partial

import numpy as np

from .context import Context
from .data.splits import Split
from .errors import RunError
from .evaluation.forest_grid import families
from .evaluation.out_of_bag import Family, refit_winner, score_family
from .models.model import Model
from .stats.choice import first_best
from .stats.interval import Interval
from .stats.metrics import Prediction

_SECONDS_PER_CELL = 2e-7  # of one tree's training rows
_LIKE_COVERAGE = 0.9


class OutOfBag:
    """Making one costs nothing; `run` does the work."""

    def __init__(self, context: Context, model: Model) -> None:
        self.context, self.model, self.settings = context, model, model.settings()
        self._positions = families(self.settings)
        #: The forests that are grown: one for each family of settings, and the winner again.
        self.fits = len(self._positions) + 1

    def run(self, stage: str, split: Split) -> "OutOfBag":
        context, data, metric = self.context, self.context.data, self.context.metric
        self._rows = split.train
        tasks = [
            Family(self.model, [self.settings[i] for i in positions], split.train, context.seed)
            for positions in self._positions
        ]
        trees = max(self.model.grid.get("n_estimators", [self.model.estimator.n_estimators]))
        seconds = trees * (3e-4 + _SECONDS_PER_CELL * len(split.train) * len(data.columns))
        found = context.map(stage, partial(score_family, metric), tasks, seconds)
        records = [record for family in found for record in family]
        self._records = [records[i] for i in np.argsort(np.concatenate(self._positions))]
        #: For each setting; NaN, 0 rows and a reason where it failed.
        self.errors = np.array([record.get("error", np.nan) for record in self._records])
        self.scores = np.array([record.get("score", np.nan) for record in self._records])
        self.covered = np.array([np.sum(record.get("covered", 0)) for record in self._records])
        self.failures = [record.get("failure") for record in self._records]
        context.note_failures(self.model.label, filter(None, self.failures))
        if np.isnan(self.scores).all():
            reason = self.failures[0] or f"{metric.label} is undefined"
            raise RunError(f"models.{self.model.label} failed at every setting: {reason}")
        self.winner = first_best(metric.sign * self.scores)
        family = next(i for i, positions in enumerate(self._positions) if self.winner in positions)
        self._test(stage, split, (tasks[family], self._positions[family].index(self.winner)))
        return self

    def corrected(self) -> Interval:
        """The winner's score without its luck. Forests that cover far fewer rows take no part."""
        least = _LIKE_COVERAGE * self.covered[self.winner]
        rivals = [self._records[i] for i in np.flatnonzero(self.covered >= least)]
        common = np.logical_and.reduce([rival["covered"] for rival in rivals])
        needs = self.context.metric.needs
        predictions = [Prediction(**{needs: rival["output"][common]}) for rival in rivals]
        return self.context.corrected_winner(self._rows[common], predictions)

    def _test(self, stage: str, split: Split, winner: tuple[Family, int]) -> None:
        context, data = self.context, self.context.data
        asked = np.concatenate([split.test, data.seen_test])
        (record,) = context.map(f"{stage}, winner", partial(refit_winner, context.metric, asked), [winner])
        #: After each of the winner's trees: its error, and the rows that is measured on.
        self.errors_by_tree, self.covered_by_tree = record["errors"], record["covered"]
        with_seen = Prediction(**record["prediction"])
        #: The winner's, of the test rows.
        self.prediction = with_seen.take(slice(len(split.test)))
        if len(data.seen_test):
            score = partial(context.metric.score, n_classes=len(data.classes))
            context.note_seen(
                self.model.label, score(data.y[split.test], self.prediction), score(data.y[asked], with_seen)
            )
