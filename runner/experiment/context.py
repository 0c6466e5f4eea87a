"""What the runner hands an experiment: the data, the models, and two ways to do work."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from ..config.schema import Config
from ..data import splits
from ..data.dataset import Dataset, Rows
from ..data.draws import Sampling
from ..data.splits import Split
from ..errors import InputError, RunError
from ..evaluation import design as designs
from ..evaluation.baseline import baseline_score
from ..evaluation.halves import add_halves
from ..evaluation.summary import too_few
from ..models.model import Model
from ..read.finding import Finding
from ..report import wording
from ..report.wording import number
from ..stats.intervals import fitted, selection
from ..stats.intervals.interval import Interval, Verdict
from ..stats.intervals.sketch import assign_buckets
from ..stats.metrics import FIELDS, Metric, Prediction, get_metric
from .remarks import Remarks
from .stages import Stages

if TYPE_CHECKING:
    from ..evaluation.evaluation import Evaluation
    from ..evaluation.procedure import Procedure
    from ..evaluation.reuse import Store

Task = TypeVar("Task")
MAX_TASKS = 5_000_000


class Context:
    def __init__(
        self,
        config: Config,
        data: Dataset | None,
        models: Sequence[Model],
        stages: Stages,
        store: "Store | None" = None,
    ) -> None:
        self.config, self.models, self.level, self.seed = config, list(models), config.level, config.seed
        self.has_data = data is not None
        self._data, self._stages, self._store = data, stages, store
        self._splits = hashlib.sha256()
        self.remarks = Remarks()
        #: A guess at the work that `count_fits` was asked about, on one core.
        self.planned_seconds = 0.0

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

    def baseline_of(self, rows: Rows) -> float:
        """The score of doing nothing on these rows."""
        return baseline_score(self.data, self.metric, rows)

    def require_probabilities(self) -> None:
        """For `check`: refuse unless there are two classes, and every model can say how likely each is."""
        data, name = self.data, self.config.experiment["name"]
        if data.task != "binary":
            found = f"has {len(data.classes)}" if data.classes else "is read as a number"
            raise InputError(
                f"experiment: {name} is for two classes, but '{data.target}' {found}. Name the values that "
                "count as positive in data.positive."
            )
        given = [model.label for model in self.models if model.kind == "given"]
        if lacking := [label for label in given if data.predictions[label].proba is None]:
            raise InputError(
                f"data.predictions: {name} needs probabilities, from 0 to 1, which '{lacking[0]}' does not "
                "hold. Take it off the list."
            )

    def against_nothing(self, score: Interval) -> str:
        """A clause for a score whose interval reaches that of doing nothing; else nothing."""
        worst, best = sorted(self.metric.sign * (end - self.baseline) for end in (score.low, score.high))
        how = "worse" if best < 0 else "not clearly better"
        return f", which is {how} than doing nothing ({number(self.baseline)})" * bool(worst <= 0)

    def distrust(self, label: str, score: Interval) -> str:
        """The decision where the best model is not clearly better than doing nothing; else nothing."""
        weak, what = self.against_nothing(score), f"{self.metric.label} {wording.span(score)}"
        return weak and f"Rely on none of these models yet. The best, {label}, has {what}{weak}."

    @property
    def training_size(self) -> int:
        """The largest size that `evaluate` can draw, in groups where there are any."""
        return designs.training_size(self.data, self.data.test_size)

    def judge(self, gain: Interval, min_effect: float, found: "Evaluation") -> tuple[Verdict, str]:
        """The verdict on a gain that was measured in `found`, and the sentence that backs it."""
        unit = self.data.size_unit if found.folds > 1 else f"test {self.data.size_unit}"
        return wording.judge(gain, min_effect, self.data.size_of(found.tested), unit)

    def min_effect(self, score: float) -> float:
        """The smallest gain worth acting on. `score` is what a share, such as 1%, is a share of."""
        given = self.config.min_effect
        return abs(score) * float(given[:-1]) / 100 if isinstance(given, str) else float(given or 0)

    def rng(self, stage: str, *keys: int) -> np.random.Generator:
        return splits.stream(self.seed, stage, *keys)

    def holdout(self) -> Split:
        """The run's one split: the test file or last period if there is one, else a random one."""
        data, (split,) = self.data, self._noted([splits.holdout(self.data, self.seed)])
        if math.isnan(baseline_score(data, self.metric, split.test)):
            same = f"are all '{data.classes[data.y[split.test[0]]]}'" if data.classes else "have one value"
            raise InputError(
                f"metric: {self.metric.label} is undefined on the {len(split.test):,} test rows, which "
                f"{same}. Raise data.test_size, or choose another metric."
            )
        self.remarks.on_holdout(data, split)
        return split

    def folds(self, stage: str, rows: Rows, count: int, *, shuffle: bool = True) -> list[Split]:
        return self._noted(splits.folds(self.data, rows, count, self.rng(stage), shuffle=shuffle))

    def preprocessed(self, rows: Rows, model: Model | None = None) -> pd.DataFrame:
        """These rows as a model that is fitted on them sees them."""
        from ..engines.sample import Sample

        encoded = Sample(self.data, rows, self.seed).encode(
            model.preprocess if model else self.config.preprocess
        )
        return pd.DataFrame(encoded.X, columns=encoded.encoder.names(), copy=False)

    def evaluate(
        self,
        stage: str,
        procedures: Sequence["Model | Procedure"],
        splits: Sequence[Split] | None = None,
        keep: Collection[str] | bool = False,
        *,
        metrics: Sequence[Metric] = (),
        auxiliary: bool = False,
        may_fail: bool = False,
        **design: Any,
    ) -> "Evaluation":
        """Run every procedure on the same draws. docs/plugins.md explains the arguments.

        An `auxiliary` evaluation only serves another, and adds nothing to the findings or to `metrics`.
        """
        if not isinstance(keep, bool) and (unknown := set(keep) - set(FIELDS)):
            raise ValueError(f"keep takes True, or some of {FIELDS}, not {sorted(unknown)}")
        shown = [] if auxiliary else [get_metric(name) for name in self.config.other_metrics]
        scored = list(dict.fromkeys([*(metrics or [self.metric]), *shown]))
        found = self.run_design(stage, procedures, self._design(procedures, splits, **design), scored, keep)
        _require_fits(found, of_each=not may_fail)
        if not auxiliary:
            self.remarks.on_evaluation(found, scored if shown else [])
        return found

    def count_fits(
        self, procedures: Sequence["Model | Procedure"], splits: Sequence[Split] | None = None, **design: Any
    ) -> int:
        """For `check`: the fits that `evaluate` would make. It refuses what `evaluate` would."""
        return self.count_design(procedures, self._design(procedures, splits, **design))

    def count_design(self, procedures: Sequence["Model | Procedure"], design: designs.Design) -> int:
        from ..evaluation.cutting import fits_of, total_seconds

        self.planned_seconds += total_seconds(self.data, procedures, design)
        return round(sum(map(fits_of, procedures)) * len(design.draws))

    def run_design(
        self,
        stage: str,
        procedures: Sequence["Model | Procedure"],
        design: designs.Design,
        metrics: Sequence[Metric],
        keep: Collection[str] | bool,
    ) -> "Evaluation":
        from .evaluating import evaluate

        found, checksums = evaluate(
            self, self._stages, self._store, stage, list(procedures), design, metrics, keep
        )
        self._splits.update(checksums.tobytes())
        return found

    def _design(
        self,
        procedures: Sequence["Model | Procedure"],
        given: Sequence[Split] | None,
        *,
        repeats: int | None = None,
        sizes: Sequence[int] | None = None,
        sampling: Sampling = "subsample",
        test_size: float | None = None,
    ) -> designs.Design:
        check_tasks(len(procedures) * len(sizes or [0]) * (repeats or len(given or [0])))
        data, only_models = self.data, all(isinstance(each, Model) for each in procedures)
        if given is None:
            given = designs.fixed_splits(data, nothing_learns=bool(data.predictions) and only_models)
        elif not given:  # as `folds` gives for too few rows; passes over the whole table must not stand in
            raise ValueError("splits is empty; give one or more, or leave it out")
        if len(given) > 1:
            return designs.on_splits(data, self.seed, given)
        if given:
            design = designs.on_one_split(data, self.seed, given[0], sizes, repeats, sampling)
        else:
            design = designs.in_passes(data, self.seed, test_size or data.test_size, sizes, repeats, sampling)
        add_halves(design, data, self.seed)
        return design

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
        self,
        test: Rows,
        prediction: Prediction,
        method: str = "wilson",
        metric: Metric | str | None = None,
        among: int = 1,
    ) -> Interval:
        """One fitted model's score on these test rows, with an interval that respects groups and time."""
        y, n_classes, clusters, ordered = self._about(test)
        metric = get_metric(metric) if isinstance(metric, str) else metric or self.metric
        level = 1 - (1 - self.level) / among
        found = fitted.fitted_score(metric, y, prediction, n_classes, level, clusters, ordered, method)
        return found.lacking(too_few(self.data, test))

    def fitted_difference(
        self, test: Rows, a: Prediction, b: Prediction, level: float | None = None
    ) -> Interval:
        """The gain of fitted model `a` over `b` on the same test rows, signed so that more is better."""
        y, n_classes, clusters, ordered = self._about(test)
        found = fitted.fitted_difference(
            self.metric, y, a, b, n_classes, level or self.level, clusters, ordered
        )
        return found.lacking(too_few(self.data, test))

    def corrected_winner(
        self, rows: Rows, predictions: list[Prediction], gap: selection.Gap | None = None
    ) -> Interval:
        """A search's best score without its luck, from each setting's held-out predictions of `rows`."""
        y, n_classes, clusters, ordered = self._about(rows)
        if ordered and len(rows):
            clusters = assign_buckets(self.data.clusters_of(rows), ordered=True)[0]
        rng = self.rng("corrected winner")
        return selection.corrected_winner(
            self.metric, y, predictions, n_classes, self.level, rng, clusters, gap
        )

    def resampled_means(self, stage: str, rows: Rows, values: np.ndarray) -> np.ndarray:
        """The mean of each column of `values`, which has a line a row, in 1,000 resamples of the rows."""
        buckets, count = assign_buckets(self.data.clusters_of(rows), ordered=self.data.time is not None)
        weights = self.rng(stage).multinomial(count, np.full(count, 1 / count), 1000)
        sums = np.column_stack([np.bincount(buckets, column, count) for column in values.T])
        return weights @ sums / (weights @ np.bincount(buckets))[:, None]

    @property
    def splits_digest(self) -> str:
        return self._splits.hexdigest()

    def findings(self) -> list[Finding]:
        """What the work itself brought to light."""
        found = self.remarks.findings(self._data)
        common = sorted(self._stages.warnings.items(), key=lambda pair: (-pair[1], pair[0]))[:5]
        return found + [Finding("library_warning", f"{count:,}× {text}") for text, count in common]

    def _about(self, test: Rows) -> tuple[np.ndarray, int, Rows | None, bool]:
        data = self.data
        return data.y[test], len(data.classes), data.ties_among(test), bool(data.time)

    def _noted(self, made: list[Split]) -> list[Split]:
        for split in made:
            self._splits.update(
                split.train.astype(np.int64).tobytes() + split.test.astype(np.int64).tobytes()
            )
        return made


def _require_fits(found: "Evaluation", *, of_each: bool) -> None:
    """End the run if all procedures failed on every draw or, with `of_each`, if one did."""
    counts = Counter(i for i, _ in found.failures)
    hopeless = [i for i, count in counts.items() if count == found.scores.shape[1]]
    if hopeless and (of_each or len(hopeless) == len(found.labels)):
        reason = found.failures[hopeless[0], 0]
        raise RunError(f"models.{found.labels[hopeless[0]]} failed on every draw: {reason}")


def _each(function: Callable[[Any, Any], Any], data: Any, tasks: Sequence[Any]) -> list[Any]:
    return [function(data, task) for task in tasks]


def check_tasks(count: int) -> None:
    if count > MAX_TASKS:
        raise InputError(
            f"This needs {count:,} fits or tasks; the limit is {MAX_TASKS:,}. Ask for fewer repeats."
        )
