"""A search over a subspace forest's grid by its out-of-bag score, and the test of the winner."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.splits import Split
from ..engines.trees.out_of_bag import Search, as_prediction, group_settings
from ..errors import RunError
from ..models.model import Model
from ..stats.choice import first_best
from ..stats.intervals.interval import Interval
from ..stats.intervals.selection import score_gap
from ..stats.metrics import Prediction
from .context import Context

_SECONDS_PER_CELL = 2e-7  # of one tree's training rows
_PREDICTIONS_PER_FIT = 25  # rows that a tree predicts in the time that it learns from one
_LIKE_COVERAGE = 0.9


class OutOfBag:
    """Making one costs nothing; `run` does the work."""

    def __init__(self, context: Context, model: Model) -> None:
        self.context, self.model, self.settings = context, model, model.settings()
        self._positions = group_settings(self.settings)
        #: The forests that are grown: one for each family of settings.
        self.fits = len(self._positions)

    def run(self, stage: str, split: Split) -> "OutOfBag":
        context, data, metric = self.context, self.context.data, self.context.metric
        self._rows, asked = split.train, np.concatenate([split.test, data.seen_test])
        tasks = [[self.settings[i] for i in positions] for positions in self._positions]
        trees = max(self.model.grid.get("n_estimators", [self.model.estimator.n_estimators]))
        seconds = trees * (3e-4 + _SECONDS_PER_CELL * len(split.train) * len(data.columns))
        # Either every family's best predicts the test rows, or the winning family is grown a second time.
        at_once = (len(tasks) - 1) * len(asked) <= _PREDICTIONS_PER_FIT * len(split.train)
        search = Search(self.model, metric, context.seed, split.train, asked if at_once else None)
        found = context.map(stage, search, tasks, seconds)
        records = [record for family in found for record in family]
        self._records = [records[i] for i in np.argsort(np.concatenate(self._positions))]
        #: For each setting; NaN, 0 rows and a reason where it failed.
        self.errors = np.array([record.get("error", np.nan) for record in self._records])
        self.scores = np.array([record.get("score", np.nan) for record in self._records])
        self.covered = np.array([np.sum(record.get("covered", 0)) for record in self._records])
        self.failures = [record.get("failure") for record in self._records]
        context.remarks.on_failures(self.model.label, filter(None, self.failures))
        if np.isnan(self.scores).all():
            reason = self.failures[0] or f"{metric.label} is undefined"
            raise RunError(f"models.{self.model.label} failed at every setting: {reason}")
        self.winner = first_best(metric.sign * self.scores)
        winner = self._records[self.winner]
        if "asked" not in winner:
            family = next(
                task for task, own in zip(tasks, self._positions, strict=True) if self.winner in own
            )
            (again,) = context.map(f"{stage}, winner", replace(search, asked=asked), [family])
            winner = next(record for record in again if "asked" in record)
        #: After each of the winner's trees: its error, and the rows that is measured on.
        self.errors_by_tree, self.covered_by_tree = winner["curve"]
        with_seen = as_prediction(winner["asked"])
        #: The winner's, of the test rows.
        self.prediction = with_seen.take(slice(len(split.test)))
        thinned = [Prediction(**{metric.needs: each[: len(split.test)]}) for each in winner["thinned"]]
        tested = data.y[split.test], self.prediction, thinned, len(data.classes), data.units_of(split.test)
        self._gap = score_gap(metric, *tested)
        if len(data.seen_test):
            score = partial(metric.score, n_classes=len(data.classes))
            unseen = score(data.y[split.test], self.prediction)
            context.remarks.on_seen(self.model.label, unseen, score(data.y[asked], with_seen))
        return self

    def corrected(self) -> Interval:
        """The winner's score without its luck. Forests that cover far fewer rows take no part.

        Only about 37% of the trees predict an out-of-bag row, and they do worse than the whole forest. What
        that costs is measured by thinning the forest likewise on the test rows, and is given back.
        """
        least = _LIKE_COVERAGE * self.covered[self.winner]
        rivals = [self._records[i] for i in np.flatnonzero(self.covered >= least)]
        common = np.logical_and.reduce([rival["covered"] for rival in rivals])
        needs = self.context.metric.needs
        predictions = [Prediction(**{needs: rival["output"][common]}) for rival in rivals]
        return self.context.corrected_winner(self._rows[common], predictions, self._gap)
