"""A search over a subspace forest's grid by its out-of-bag score, and the test of the winner."""

from functools import partial

import numpy as np

from .. import engines
from ..data.splits import Split
from ..engines.trees.out_of_bag import Search, Setting, group_settings
from ..errors import InputError, RunError
from ..evaluation.evaluation import Evaluation
from ..evaluation.procedure import Procedure
from ..evaluation.trial import Trial
from ..models.model import Model
from ..stats.choice import first_best
from ..stats.intervals.interval import Interval
from ..stats.intervals.selection import score_gap
from ..stats.metrics import Prediction
from .context import Context

MAX_KEPT_BYTES = 2 * 10**9
_LIKE_COVERAGE = 0.9
#: With `data.time`, the last of this many blocks of the training period scores the settings.
_BLOCKS = 5


class OutOfBag:
    """Making one only checks the search; `run` does the work.

    An out-of-bag row is predicted by trees that saw later rows. So with `data.time` the forests are grown on
    the earlier training rows and scored on the later ones, and the winner is grown anew on both.
    """

    def __init__(self, context: Context, model: Model, split: Split) -> None:
        self.context, self.model, self.settings = context, model, model.settings()
        self._search = Search(model, context.metric, context.seed, *_search_rows(context, split))
        self._positions = group_settings(self.settings)
        #: The rows that score the settings, and whether they do so out of bag.
        self.rows, self.is_out_of_bag = self._search.scored, self._search.later is None
        #: The forests that are grown: one for each family of settings, and the winner.
        self.fits = len(self._positions) + (1 if self.is_out_of_bag else 2)
        row_bytes = 2 if context.metric.needs == "value" else 1 + 8 * len(context.data.classes)
        if len(self.settings) * len(self.rows) * row_bytes > MAX_KEPT_BYTES:
            raise InputError(
                f"models.{model.label}: the predictions of {len(self.settings):,} settings for "
                f"{len(self.rows):,} rows need more than {MAX_KEPT_BYTES / 1e9:g} GB. Search a smaller grid."
            )
        largest = max(self._first_family(), key=lambda each: each.estimator.n_estimators)
        self._seconds = 2 * engines.seconds(largest, context.data, len(split.train))
        context.planned_seconds += self._seconds * self.fits

    def run(self, stage: str) -> "OutOfBag":
        context, metric = self.context, self.context.metric
        engines.prepare(self._first_family()[:1], context.data)
        tasks = [[self.settings[i] for i in positions] for positions in self._positions]
        records = [
            each for family in context.map(stage, self._search, tasks, self._seconds) for each in family
        ]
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
        setting = self.settings[self.winner]
        #: The winner, for `context.evaluate` on the split with `keep=True`.
        self.best = Procedure(
            self.model.label, partial(_test, self._search, setting), self.model.at(**setting)
        )
        return self

    def curve(self, tested: Evaluation) -> tuple[np.ndarray, np.ndarray]:
        """After each of the winner's trees: its error, and the number of rows that is measured on."""
        (notes,) = tested.notes(self.best).values()
        return notes["errors"], notes["covered"]

    def corrected(self, tested: Evaluation) -> Interval:
        """The winner's score without its luck. Forests that cover far fewer rows take no part.

        Only about 37% of the trees predict an out-of-bag row, and they do worse than the whole forest. What
        that costs is measured by thinning the forest likewise on the test rows, and is given back.
        """
        data, metric, gap = self.context.data, self.context.metric, None
        least = _LIKE_COVERAGE * self.covered[self.winner]
        rivals = [self._records[i] for i in np.flatnonzero(self.covered >= least)]
        common = np.logical_and.reduce([rival["covered"] for rival in rivals])
        predictions = [Prediction(**{metric.needs: rival["output"][common]}) for rival in rivals]
        if self.is_out_of_bag:
            (notes,), (test, _, whole) = tested.notes(self.best).values(), tested.held_out(self.best)
            thinned = [Prediction(**{metric.needs: each[: len(test)]}) for each in notes["thinned"]]
            gap = score_gap(metric, data.y[test], whole, thinned, len(data.classes), data.clusters_of(test))
        return self.context.corrected_winner(self.rows[common], predictions, gap)

    def _first_family(self) -> list[Model]:
        return [self.model.at(**self.settings[i]) for i in self._positions[0]]


def _search_rows(context: Context, split: Split) -> tuple[np.ndarray, np.ndarray | None]:
    if context.data.time is None:
        return split.train, None
    blocks = context.folds("later block", split.train, _BLOCKS - 1)
    if not blocks:
        raise InputError(
            "data.time: the training period has no later rows to choose a forest on. It is too short, or "
            "its groups all start early."
        )
    return blocks[-1].train, blocks[-1].test


def _test(search: Search, setting: Setting, trial: Trial) -> Prediction:
    prediction, notes = search.test(setting, trial.data, trial.train, trial.test)
    trial.note(**notes)
    return prediction
