"""What the runner hands an experiment: the data, the models, and two ways to do work."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from ..config.schema import Config
from ..data import splits
from ..data.dataset import Dataset, Rows
from ..data.draws import Draw, Sampling, repeated_draws
from ..data.splits import Split
from ..errors import InputError, RunError
from ..evaluation.baseline import baseline_score
from ..evaluation.cutting import cut
from ..evaluation.scores import Evaluation
from ..models.model import Model
from ..read.finding import Finding
from ..report.wording import number
from ..stats.intervals import fitted, selection
from ..stats.intervals.bounds import units_df
from ..stats.intervals.interval import Interval
from ..stats.intervals.sketch import assign_buckets
from ..stats.metrics import Metric, Prediction, get_metric
from .stages import Stages

Task = TypeVar("Task")

MAX_TASKS = 5_000_000
_KEEPS = {"influence", "value", "rank", "proba"}


class Context:
    def __init__(self, config: Config, data: Dataset | None, models: Sequence[Model], stages: Stages) -> None:
        self.config, self.models, self.level, self.seed = config, list(models), config.level, config.seed
        self.has_data = data is not None
        self._data, self._stages = data, stages
        self._splits = hashlib.sha256()
        self._failures: Counter[tuple[str, str]] = Counter()
        self._seen: dict[str, tuple[float, float]] = {}

    @property
    def data(self) -> Dataset:
        if self._data is None:
            raise InputError("data: none is given. Set data.path and data.target, or data=NAME.")
        return self._data

    @cached_property
    def metric(self) -> Metric:
        return get_metric(self.config.metric or "rmse")

    @cached_property
    def baseline(self) -> float:
        """The score of a model that ignores the features."""
        return baseline_score(self.data, self.metric)

    def against_nothing(self, score: Interval) -> str:
        """A clause for a score whose interval reaches that of doing nothing; else nothing."""
        worst, best = sorted(self.metric.sign * (end - self.baseline) for end in (score.low, score.high))
        how = "worse" if best < 0 else "not clearly better"
        return f", which is {how} than doing nothing ({number(self.baseline)})" * bool(worst <= 0)

    @cached_property
    def evidence(self) -> float | None:
        """For `Repeats`: the cases behind a score of predicted classes, such as the positives for recall."""
        data, metric = self.data, self.metric
        if not data.classes or metric.needs != "value" or metric.name in ("accuracy", "error"):
            return None
        rows = data.pool if data.test is None else data.test
        return fitted.evidence(metric, data.y[rows], data.units_of(rows))

    @cached_property
    def df(self) -> float:
        """For `Repeats`: the most degrees of freedom that the sizes of the tested groups allow."""
        data = self.data
        if data.units is None:
            return math.inf
        return units_df(data.units[data.pool if data.test is None else data.test])

    def min_effect(self, score: float) -> float:
        """The smallest gain worth acting on. `score` is what a share, such as 1%, is a share of."""
        given = self.config.min_effect
        return abs(score) * float(given[:-1]) / 100 if isinstance(given, str) else float(given or 0)

    def rng(self, stage: str, *keys: int) -> np.random.Generator:
        return splits.stream(self.seed, stage, *keys)

    def holdout(self) -> Split:
        """The run's one split: the test file or last period if there is one, else a random one."""
        return self._noted([splits.holdout(self.data, self.seed)])[0]

    def folds(self, stage: str, rows: Rows, count: int, *, shuffle: bool = True) -> list[Split]:
        return self._noted(splits.folds(self.data, rows, count, self.rng(stage), shuffle=shuffle))

    def draws(
        self, stage: str, sizes: Sequence[int], repeats: int, sampling: Sampling = "subsample"
    ) -> list[Draw]:
        """Every size of the first repeat, then of the second, and so on."""
        check_tasks(len(sizes) * repeats)
        return repeated_draws(self.data, self.seed, stage, list(sizes), repeats, sampling)

    def evaluate(
        self, stage: str, models: Sequence[Model], draws: Sequence[Draw | Split], keep: Collection[str] = ()
    ) -> Evaluation:
        """Fit every model on every draw, or on the whole of a split's training side, and score it.

        `keep` may name a Prediction's fields (`value`, `rank`, `proba`), and `influence` for intervals.
        """
        from ..evaluation.batch import Batch, Scoring, score_batch

        if unknown := set(keep) - _KEEPS:
            raise ValueError(f"keep takes {sorted(_KEEPS)}, not {sorted(unknown)}")
        check_tasks(len(models) * len(draws))
        models = list(models)
        drawn = [each if isinstance(each, Draw) else Draw(each, self.seed) for each in draws]
        scoring = Scoring(self.metric, frozenset(keep), *(self.buckets if "influence" in keep else (None, 0)))
        cuts, evaluation = cut(self.data, models, drawn), Evaluation(models, drawn)

        def batch(i: int) -> Batch:
            return Batch([models[each] for each in cuts[i].models], drawn[cuts[i].draws])

        seconds = [each.seconds for each in cuts]
        for i, record in self._stages.run(stage, partial(score_batch, scoring), self.data, batch, seconds):
            evaluation.add(cuts[i], record)
        self._splits.update(evaluation.checksums.tobytes())
        self._review(evaluation)
        return evaluation

    def map(
        self, stage: str, function: Callable[[Any, Task], Any], tasks: Sequence[Task], seconds: float = 0.001
    ) -> list[Any]:
        """`function(data, task)` for each task, in order; `data` is None without any.

        It returns a record: JSON values and NumPy arrays. `seconds` is a guess at one task's time, which
        lets long work go to the workers at once.
        """
        check_tasks(len(tasks))
        size = min(max(math.ceil(len(tasks) / 200), 1), 1000)
        starts = range(0, len(tasks), size)
        costs = [seconds * min(size, len(tasks) - start) for start in starts]
        results: list[Any] = [None] * len(tasks)

        def batch(i: int) -> Sequence[Task]:
            return tasks[starts[i] : starts[i] + size]

        for i, records in self._stages.run(stage, partial(_each, function), self._data, batch, costs):
            results[starts[i] : starts[i] + size] = records
        return results

    def fitted_score(
        self, test: Rows, prediction: Prediction, method: str = "wilson", metric: Metric | None = None
    ) -> Interval:
        """One fitted model's score on these test rows, with an interval that respects groups and time."""
        y, n_classes, units, ordered = self._about(test)
        metric = metric or self.metric
        return fitted.fitted_score(metric, y, prediction, n_classes, self.level, units, ordered, method)

    def fitted_difference(
        self, test: Rows, a: Prediction, b: Prediction, level: float | None = None
    ) -> Interval:
        """The gain of fitted model `a` over `b` on the same test rows, signed so that more is better."""
        y, n_classes, units, ordered = self._about(test)
        return fitted.fitted_difference(self.metric, y, a, b, n_classes, level or self.level, units, ordered)

    def corrected_winner(
        self, rows: Rows, predictions: list[Prediction], gap: selection.Gap | None = None
    ) -> Interval:
        """A search's best score without its luck, from each setting's held-out predictions of `rows`."""
        y, n_classes, units, ordered = self._about(rows)
        if ordered and len(rows):
            units = assign_buckets(self.data.units_of(rows), ordered=True)[0]
        rng = self.rng("corrected winner")
        return selection.corrected_winner(self.metric, y, predictions, n_classes, self.level, rng, units, gap)

    def note_failures(self, label: str, reasons: Iterable[str]) -> None:
        """Count a model's fits that failed and are left out, by reason."""
        self._failures.update((label, reason.rstrip(".")) for reason in reasons)

    def note_seen(self, label: str, score: float, with_seen: float) -> None:
        """Show what a model scores once the test rows that training also holds are counted too."""
        if np.isfinite(with_seen):
            self._seen.setdefault(label, (score, with_seen))

    @property
    def splits_digest(self) -> str:
        return self._splits.hexdigest()

    def findings(self) -> list[Finding]:
        """What the work itself brought to light."""
        found = [
            Finding("failed_draws", f"{label}: {count:,} of its fits failed and are left out: {reason}.")
            for (label, reason), count in sorted(self._failures.items())[:10]
        ]
        if self._seen:
            scores = "; ".join(f"{k} {number(b)} in place of {number(a)}" for k, (a, b) in self._seen.items())
            text = f"Counting the {len(self.data.seen_test):,} test rows that training has seen would give"
            found.append(Finding("score_with_seen", f"{text} these scores: {scores}."))
        common = sorted(self._stages.warnings.items(), key=lambda pair: (-pair[1], pair[0]))[:5]
        return found + [Finding("library_warning", f"{count:,}× {text}") for text, count in common]

    @cached_property
    def buckets(self) -> tuple[np.ndarray, int]:
        """Each row's bucket and the number of buckets, for sketches of a test set's influence."""
        data = self.data
        rows = data.pool if data.test is None else data.test
        buckets = np.zeros(len(data.y), dtype=np.int16)
        buckets[rows], count = assign_buckets(data.units_of(rows), ordered=data.time is not None)
        return buckets, count

    def _about(self, test: Rows) -> tuple[np.ndarray, int, Rows | None, bool]:
        data = self.data
        return (
            data.y[test],
            len(data.classes),
            None if data.units is None else data.units[test],
            bool(data.time),
        )

    def _noted(self, made: list[Split]) -> list[Split]:
        for split in made:
            self._splits.update(
                split.train.astype(np.int64).tobytes() + split.test.astype(np.int64).tobytes()
            )
        return made

    def _review(self, evaluation: Evaluation) -> None:
        labels = np.array([model.label for model in evaluation.models])
        for (i, _), why in evaluation.failures.items():
            self.note_failures(str(labels[i]), [why])
        sizes = np.array([draw.size or 0 for draw in evaluation.draws])
        for label in dict.fromkeys(labels.tolist()):
            scores = evaluation.scores[labels == label]
            if scores.size and np.isnan(scores).all():
                reason = next(
                    why for (i, _), why in sorted(evaluation.failures.items()) if labels[i] == label
                )
                raise RunError(f"models.{label} failed on every draw: {reason}")
            largest = np.isfinite(scores) & (sizes == sizes.max(initial=0))
            if largest.any():
                self.note_seen(
                    label, scores[largest].mean(), evaluation.with_seen[labels == label][largest].mean()
                )


def _each(function: Callable[[Any, Any], Any], data: Any, tasks: Sequence[Any]) -> list[Any]:
    return [function(data, task) for task in tasks]


def check_tasks(count: int) -> None:
    if count > MAX_TASKS:
        raise InputError(
            f"This needs {count:,} fits or tasks; the limit is {MAX_TASKS:,}. Ask for fewer repeats."
        )
