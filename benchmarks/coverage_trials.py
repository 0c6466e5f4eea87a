"""One trial on a new table: every interval that an experiment prints, beside the truth.

The truth comes from running the same experiment again, with very many new rows as its test file. For an
interval about a fitted model, that run has the same training rows. For one about a procedure it has a
training sample of the procedure's size, and the truth is the mean of such runs over all the trials.
"""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from coverage_worlds import Real, Sample, World, table

from errbar import Context, Dataset, Metric, Result, Split
from errbar.data.splits import holdout
from errbar.experiment.stages import Stages
from errbar.runs.loader import Loader
from errbar.runs.plan import Plan, make_plan

#: The new rows that score a procedure in one trial, and those that score a fitted model.
FOR_A_PROCEDURE, FOR_A_FIT = 3000, 12_000
#: The share of a table that trains, in the passes of `compare` and in those of a learning curve.
OF_TEN_FOLDS, OF_FIVE_FOLDS = 0.9, 0.8


@dataclass(frozen=True)
class Scenario:
    world: World
    rows: int
    trials: int
    #: Keys of a study, such as `models`.
    study: dict[str, Any] = field(default_factory=dict)
    #: By default, all that suit the target.
    metrics: tuple[str, ...] = ()


class Printed(NamedTuple):
    interval: str
    model: str
    metric: str
    estimate: float
    low: float
    high: float
    #: A procedure's is the mean of this over the trials.
    truth: float
    #: For a gain: the smallest worth acting on, and the verdict.
    bar: float = np.nan
    verdict: str = ""
    #: Which of a family of intervals that claim to hold together.
    member: str = ""


Trial = Iterator[Printed]
_plans: dict[str, Plan] = {}


class _Given(Loader):
    def __init__(self, data: Dataset) -> None:
        super().__init__()
        self.data = data

    def __call__(self, settings: Any) -> Dataset:
        return replace(self.data, test_size=settings.test_size)


def _planned(data: Dataset, study: dict[str, Any], seed: int) -> Plan:
    """Tables of one shape share a plan, which would take as long to make as a small run does."""
    key = json.dumps([study, data.name, data.task, data.group, data.size_of(data.pool), data.test is None])
    if key not in _plans:
        _plans[key] = make_plan({"data": {"target": data.target}} | study, {}, _Given(data))
    plan = _plans[key]
    config = plan.config.model_copy(update={"seed": seed})
    return replace(plan, config=config, data=replace(data, test_size=plan.data.test_size))


def run(data: Dataset, study: dict[str, Any], seed: int) -> Result:
    return _planned(data, study, seed).perform(Stages())[0]


def _context(data: Dataset, scenario: Scenario, seed: int) -> Context:
    plan = _planned(data, {"experiment": "compare"} | scenario.study, seed)
    return Context(plan.config, plan.data, plan.models, Stages())


def _metrics(scenario: Scenario, data: Dataset) -> list[Metric]:
    of_classes = "roc_auc accuracy balanced_accuracy precision recall f1 average_precision log_loss brier"
    names = scenario.metrics or (of_classes if data.classes else "rmse mae r2 rmsle mape").split()
    return [Metric.named(name) for name in names]


def _with_new_rows(world: World, train: Sample, count: int, rng: np.random.Generator) -> Dataset:
    return table(world, train, world.new_rows(count, rng))


def _true_scores(data: Dataset, scenario: Scenario, seed: int) -> dict[tuple[str, str], float]:
    """By model and metric: the score on the table's test rows of one fit on its pool."""
    context, metrics = _context(data, scenario, seed), _metrics(scenario, data)
    needs = {metric.needs for metric in metrics}
    found = context.evaluate("truth", context.models, [Split(data.pool, data.test)], keep=needs)
    return {
        (label, metric.name): metric.score(data.y[data.test], found.predictions[i, 0], len(data.classes))
        for i, label in enumerate(found.labels)
        for metric in metrics
    }


def _compared(data: Dataset, scenario: Scenario, seed: int, truths: dict[tuple[str, str], float]) -> Trial:
    """The evaluation of `compare`, read in every metric. The first model is set against the others."""
    context, metrics = _context(data, scenario, seed), _metrics(scenario, data)
    needs = {metric.needs for metric in metrics} if data.test is not None else False
    found = context.evaluate("compare", context.models, metrics=metrics, keep=needs)
    first = found.labels[0]
    for metric, label in itertools.product(metrics, found.labels):
        score, truth = found.score(label, metric=metric), truths[label, metric.name]
        yield Printed("score", label, metric.name, *score.ends, truth)
        if label != first:
            gain = found.difference(first, label, metric=metric)
            bar = 0.01 * (abs(score.estimate) if metric.in_target_units else 1)
            true_gain = metric.sign * (truths[first, metric.name] - truth)
            verdict = (gain if gain.estimate >= 0 else gain.reversed()).verdict(bar)
            yield Printed("difference", f"{first}, {label}", metric.name, *gain.ends, true_gain, bar, verdict)


def compare(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    world, sample = scenario.world, scenario.world.sample(scenario.rows, rng)
    data = table(world, sample)
    if isinstance(world, Real) and world.shuffled and scenario.metrics == ("roc_auc",):
        truths = {(model.label, "roc_auc"): 0.5 for model in _context(data, scenario, seed).models}
    else:
        fresh = _with_new_rows(world, sample.share(OF_TEN_FOLDS, rng), FOR_A_PROCEDURE, rng)
        truths = _true_scores(fresh, scenario, seed)
    return _compared(data, scenario, seed, truths)


def compare_fitted(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    """The test file, or the last period, is as large as the table."""
    world = scenario.world
    train, test = world.sample(scenario.rows, rng), world.sample(scenario.rows, rng)
    truths = _true_scores(
        _with_new_rows(world, train, max(FOR_A_FIT, 30 * scenario.rows), rng), scenario, seed
    )
    return _compared(table(world, train, test), scenario, seed, truths)


def _curve_truths(
    scenario: Scenario, sizes: list[int], rng: np.random.Generator, seed: int
) -> dict[Any, Any]:
    """By size, model and metric. The samples are nested and share their test rows, which steadies a gain."""
    world, rows = scenario.world, scenario.world.sample(max(sizes), rng)
    data = _with_new_rows(world, rows, FOR_A_PROCEDURE, rng)
    return {size: _true_scores(replace(data, pool=np.arange(size)), scenario, seed) for size in sizes}


def _forecasts(result: Result, metric: Metric, today: dict[Any, float], ahead: dict[Any, float]) -> Trial:
    """For the first size that is forecast. A declined forecast prints no band."""
    bands = result.tables["forecast"].groupby("model").first()
    for answer in result.answers:
        key = answer.about, metric.name
        gain = bands.reindex([answer.about])[["gain", "gain_low", "gain_high"]].astype(float).iloc[0]
        bar = 0.01 * (abs(today[key]) if metric.in_target_units else 1)
        yield Printed(
            "forecast gain", *key, *gain, metric.sign * (ahead[key] - today[key]), bar, answer.answer
        )


def curve(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    """The default learning curve: three of its sizes, and its forecast of twice the table."""
    world, rows, (metric,) = scenario.world, scenario.rows, map(Metric.named, scenario.metrics)
    study = {"experiment": "learning_curve", "metric": metric.name} | scenario.study
    result = run(table(world, world.sample(rows, rng)), study, seed)
    points = result.tables["curve"].set_index(["size", "model"])
    sizes = points.index.unique("size")
    shown = {"smallest": sizes[0], "middle": sizes[len(sizes) // 2], "largest": sizes[-1]}
    truths = _curve_truths(scenario, [*shown.values(), rows, 2 * rows], rng, seed)
    for (name, size), model in itertools.product(shown.items(), points.index.unique("model")):
        ends = points.loc[(size, model), ["mean", "low", "high"]]
        yield Printed(f"{name} size", model, metric.name, *ends, truths[size][model, metric.name])
    yield from _forecasts(result, metric, truths[rows], truths[2 * rows])


def curve_on_test_file(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    """A quarter of the pool and all of it, and a bootstrap sample of it, on a test file of the same size."""
    world, rows, (name,) = scenario.world, scenario.rows, scenario.metrics
    train = world.sample(rows, rng)
    data = table(world, train, world.sample(rows, rng))
    fresh = _with_new_rows(world, train, FOR_A_PROCEDURE, rng)
    designs = {"subsample": {"quarter": rows // 4, "whole pool": rows}, "bootstrap": {"bootstrap": rows}}
    for sampling, sizes in designs.items():
        context = _context(data, scenario, seed)
        found = context.evaluate(
            "curve",
            context.models,
            sizes=list(sizes.values()),
            sampling=sampling,
            metrics=_metrics(scenario, data),
        )
        for interval, size in sizes.items():
            drawn = np.sort(rng.choice(rows, size, replace=sampling == "bootstrap"))
            truths = _true_scores(replace(fresh, pool=drawn), scenario, seed)
            for label in found.labels:
                yield Printed(interval, label, name, *found.score(label, size).ends, truths[label, name])


def from_a_quarter(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    """The forecast from a quarter of a real table's training rows, against what all of them then give."""
    world, data, (metric,) = scenario.world, scenario.world.template, map(Metric.named, scenario.metrics)
    rows = Sample(data.X, data.y, np.arange(len(data.y))).take(rng.permutation(data.pool))
    whole = table(
        world, rows.take(np.arange(4 * scenario.rows)), rows.take(np.arange(4 * scenario.rows, len(rows.y)))
    )
    quarter = np.arange(scenario.rows)
    experiment = {"name": "learning_curve", "forecast": [4 * scenario.rows]}
    result = run(table(world, rows.take(quarter)), {"experiment": experiment, "metric": metric.name}, seed)
    today, ahead = (_true_scores(each, scenario, seed) for each in (replace(whole, pool=quarter), whole))
    return _forecasts(result, metric, today, ahead)


class Reading(NamedTuple):
    """Where an experiment prints an interval: its table, its three columns, and those that name a line."""

    table: str
    columns: str
    keys: tuple[str, ...] = ("model",)
    #: The column that holds the truth, where that is not the estimate's own.
    truth: str | None = None
    #: Whether the intervals of a model's lines claim to hold together.
    together: bool = False
    #: Whether it is the gain that each answer judges.
    judged: bool = False


READINGS = {
    "pca": [
        Reading("scores", "score low high", ("model", "features")),
        Reading("differences", "difference low high"),
    ],
    "grid_search": [
        Reading("test", "score low high"),
        Reading("test", "corrected corrected_low corrected_high", truth="score"),
    ],
    "oob_search": [
        Reading("test", "test_error low high"),
        Reading("test", "corrected corrected_low corrected_high", truth="test_error"),
    ],
    "bias_variance": [Reading("decomposition", "total low high")],
    "self_training": [Reading("gains", "gain low high", judged=True)],
    "threshold": [
        Reading("thresholds", "cost low high"),
        Reading("thresholds", "gain gain_low gain_high", judged=True),
    ],
    "calibration": [Reading("calibration", "gain low high", judged=True)],
    "columns": [Reading("columns", "loss low high", ("model", "column"), together=True)],
    "segments": [
        Reading("segments", "score low high", ("model", "column", "value")),
        Reading("segments", "gap gap_low gap_high", ("model", "column", "value"), together=True),
    ],
}


def _read(data: Dataset, fresh: Dataset, scenario: Scenario, seed: int, **for_truth: Any) -> Trial:
    """`for_truth` changes the experiment's settings in the run on `fresh`, to spare work."""
    experiment = scenario.study["experiment"]
    result = run(data, scenario.study, seed)
    truths = run(fresh, scenario.study | {"experiment": experiment | for_truth}, seed).tables
    verdicts = [answer.answer for answer in result.answers]
    for reading in READINGS[experiment["name"]]:
        columns, keys = reading.columns.split(), list(reading.keys)
        true = truths[reading.table].set_index(keys)[reading.truth or columns[0]]
        for i, (key, line) in enumerate(result.tables[reading.table].set_index(keys).iterrows()):
            model, *rest = key if len(keys) > 1 else [key]
            member = " ".join(map(str, rest))
            printed = Printed(columns[0], model, "", *line[columns], true.get(key, np.nan))
            if reading.judged:
                printed = printed._replace(bar=_bar(result, line, model), verdict=verdicts[i])
            yield (
                printed._replace(member=member)
                if reading.together
                else printed._replace(model=f"{model} {member}".strip())
            )


def _bar(result: Result, line: Any, model: str) -> float:
    """A `min_effect` of 1% is of the score that the gain starts from."""
    if "min_effect" in line:
        return line["min_effect"]
    return 0.01 * next(each.value for each in result.headlines if each.model == model)


def in_passes(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    """Any experiment whose intervals are about procedures, from passes of folds."""
    world, sample = scenario.world, scenario.world.sample(scenario.rows, rng)
    self_training = scenario.study["experiment"]["name"] == "self_training"
    train = sample.share(OF_FIVE_FOLDS if self_training else OF_TEN_FOLDS, rng)
    fresh = _with_new_rows(world, train, FOR_A_PROCEDURE, rng)
    return _read(table(world, sample), fresh, scenario, seed, **{"folds": 3} if self_training else {})


def on_a_holdout(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    """Any experiment that holds out a fifth of the table once."""
    world, sample = scenario.world, scenario.world.sample(scenario.rows, rng)
    split = holdout(replace(table(world, sample), test_size=0.2), seed)
    train, test = sample.take(split.train), sample.take(split.test)
    return _read(table(world, train, test), _with_new_rows(world, train, FOR_A_FIT, rng), scenario, seed)


def bias_variance(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    world, sample = scenario.world, scenario.world.sample(scenario.rows, rng)
    fresh = _with_new_rows(world, sample.share(OF_FIVE_FOLDS, rng), FOR_A_PROCEDURE, rng)
    return _read(table(world, sample), fresh, scenario, seed, repeats=2)
