"""What each interval is about, worked out from new rows; and the naive intervals to set beside errbar's."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from coverage_world import Sample, Scenario, population
from scipy import stats

import errbar
from errbar.models.model import Model
from errbar.runs.plan import Loader, make_plan
from errbar.stats.metrics import Metric, get_metric

Bounds = tuple[float, float]


def metric_of(scenario: Scenario, name: str | None = None) -> Metric:
    return get_metric(name or {0: "rmse", 2: "roc_auc"}.get(scenario.classes, "accuracy"))


def build(scenario: Scenario, spec: dict[str, Any]) -> Model:
    class Given(Loader):
        def __call__(self, settings: object) -> errbar.Dataset:
            return scenario.table(np.random.default_rng(0))

    study = {"experiment": "learning_curve", "data": {"target": "y"}, "models": {"model": spec}}
    return make_plan(study, {}, Given()).models[0]


@cache
def model_of(scenario: Scenario, kind: str) -> Model:
    return build(scenario, {"kind": kind})


@dataclass(frozen=True)
class Tested:
    """A fitted model's true score, and its score and per-row influence on one test set."""

    truth: float
    score: float
    influence: np.ndarray

    def over(self, other: "Tested", metric: Metric) -> "Tested":
        pairs = (self.truth, other.truth), (self.score, other.score), (self.influence, other.influence)
        return Tested(*(metric.sign * (a - b) for a, b in pairs))

    @property
    def wald(self) -> Bounds:
        """The estimate ± 1.96 standard errors, taking the rows as independent."""
        reach = 1.96 * self.influence.std() / np.sqrt(len(self.influence))
        return self.score - reach, self.score + reach


def refit(
    scenario: Scenario, model: Model, data: errbar.Dataset, split: errbar.Split, metric: Metric, seed: int
) -> Tested:
    """Fit the model again as the experiment did, and try it on the population."""
    fitted, world, k = (
        errbar.fit(model, data, split.train, metric, seed),
        population(scenario),
        len(data.classes),
    )
    truth = metric.score(world.y, errbar.Predictor(world, world.pool).predict(fitted, [metric.needs]), k)
    seen = data.y[split.test], fitted.predict(data, split.test, [metric.needs]), k
    return Tested(truth, metric.score(*seen), metric.influence(*seen))


def scores_on_new_rows(
    scenario: Scenario,
    kind: str,
    metric: Metric,
    size: int,
    bootstrap: bool,
    pool: Sample | None = None,
) -> np.ndarray:
    """Many fits' scores, each on test rows of its own. Each has a new training sample too, or `pool`."""
    rng, scores = np.random.default_rng([2, size]), []
    # Average precision is too high even on 1,000 rows, if few are positive.
    tested = 20_000 if metric.name == "average_precision" else max(2 * scenario.rows, 1000)
    for seed in range(150 if scenario.rows > 1000 and not scenario.uneven else 600):
        sample = pool or scenario.sample(size, rng)
        times = np.bincount(rng.integers(size, size=size) if bootstrap else np.arange(size), minlength=size)
        data = scenario.dataset(sample)
        rows = data.pool.repeat(times[sample.unit])
        if data.classes and not np.ptp(data.y[rows]):
            continue
        test = scenario.new_rows(tested, rng)
        fitted = errbar.fit(model_of(scenario, kind), data, rows, metric, seed)
        scores.append(
            metric.score(test.y, fitted.predict(test, test.pool, [metric.needs]), len(data.classes))
        )
    return np.array(scores)


@cache
def expected(scenario: Scenario, kind: str, metric: Metric, size: int, bootstrap: bool = False) -> float:
    """A procedure's expected score at a size."""
    return float(scores_on_new_rows(scenario, kind, metric, size, bootstrap).mean())


def naive_t(scores: Any) -> Bounds:
    """The t interval that takes draws or folds for independent experiments."""
    scores = np.asarray(scores, dtype=float)
    scores = scores[np.isfinite(scores)]
    if len(scores) < 2:
        return np.nan, np.nan
    reach = stats.t.ppf(0.975, len(scores) - 1) * scores.std(ddof=1) / np.sqrt(len(scores))
    return scores.mean() - reach, scores.mean() + reach
