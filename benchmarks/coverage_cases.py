"""One trial of each experiment on a new table: every interval that it prints, beside the truth."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from coverage_truth import Bounds, build, expected, metric_of, model_of, naive_t, refit, scores_on_new_rows
from coverage_world import Sample, Scenario
from sklearn.decomposition import PCA

import errbar
from errbar.data.splits import holdout
from errbar.stats.intervals.fitted import proportion
from errbar.testing import run_in_memory

GRIDS = {"logistic": ("C", [0.01, 0.1, 1.0]), "tree": ("max_depth", [1, 2, 4, 8])}
FOREST = {"kind": "subspace_forest", "n_estimators": 25, "max_features": 2}


class Printed(NamedTuple):
    interval: str
    model: str
    estimate: float
    low: float
    high: float
    #: NaN where the truth is the mean estimate of the other trials.
    truth: float
    naive: Bounds


Trial = Iterator[Printed]


def tables(data: errbar.Dataset, seed: int, experiment: Any, models: Any, **more: Any) -> dict[str, Any]:
    return run_in_memory(data, {"experiment": experiment, "models": models, "seed": seed} | more).tables


def compared(data: errbar.Dataset, seed: int, models: Any, **more: Any) -> tuple[dict[str, Any], np.ndarray]:
    """compare's tables, and each model's score on each split, which they do not hold."""
    with patch.object(errbar.Resampling, "run", autospec=True, side_effect=errbar.Resampling.run) as run:
        found = tables(data, seed, "compare", models, **more)
    return found, run.call_args.args[0].scores[:, 0] if run.called else np.empty(0)


def curve(scenario: Scenario, rng: np.random.Generator, seed: int, test_file: bool, bootstrap: bool) -> Trial:
    data = scenario.table(rng, test_file)
    pool, sampling = errbar.split_sizes(data)[0], "bootstrap" if bootstrap else "subsample"
    sizes = [pool] if bootstrap else [pool // 4, pool]
    settings = {"name": "learning_curve", "sizes": sizes, "sampling": sampling, "forecast": []}
    found = tables(data, seed, settings, [scenario.stable, "tree"])
    draws = found["draws"].groupby(["model", "size"])["score"]
    for row in found["curve"].itertuples():
        which = "bootstrap" if bootstrap else "whole pool" if row.size == pool else "quarter of the pool"
        name = f"learning_curve: {which}{', test file' * test_file}"
        truth = expected(scenario, row.model, metric_of(scenario), row.size, bootstrap)
        yield Printed(
            name,
            row.model,
            row.mean,
            row.low,
            row.high,
            truth,
            naive_t(draws.get_group((row.model, row.size))),
        )


def compare(scenario: Scenario, rng: np.random.Generator, seed: int, metric_name: str | None = None) -> Trial:
    data, kinds, metric = scenario.table(rng), [scenario.stable, "tree"], metric_of(scenario, metric_name)
    found, splits = compared(data, seed, kinds, metric=metric.name)
    size = errbar.split_sizes(replace(data, test_size=0.1))[0]
    truths = [expected(scenario, kind, metric, size) for kind in kinds]
    suffix = f", {metric_name}" if metric_name else ""
    for kind, truth, scores in zip(kinds, truths, splits, strict=True):
        row = found["scores"].set_index("model").loc[kind]
        yield Printed(f"compare: score{suffix}", kind, *row, truth, naive_t(scores))
    gain, naive = metric.sign * (truths[0] - truths[1]), naive_t(metric.sign * (splits[0] - splits[1]))
    yield Printed(f"compare: difference{suffix}", "both", *_first_over_second(found, kinds), gain, naive)


def other_metrics(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    for name in ("accuracy", "f1", "average_precision") if scenario.positives else ("r2",):
        yield from compare(scenario, rng, seed, name)


def compare_fitted(
    scenario: Scenario,
    rng: np.random.Generator,
    seed: int,
    metric_name: str | None = None,
    time: bool = False,
) -> Trial:
    data, kinds, metric = (
        scenario.table(rng, True),
        [scenario.stable, "tree"],
        metric_of(scenario, metric_name),
    )
    if time:  # the groups are not declared, so they are runs of like rows in time
        data = replace(data, group=None, groups=None, units=None, time="when")
    found = tables(data, seed, "compare", kinds, metric=metric.name)
    fits = [
        refit(scenario, model_of(scenario, kind), data, holdout(data, seed), metric, seed) for kind in kinds
    ]
    suffix = (", last period" if time else ", test file") + (f", {metric_name}" if metric_name else "")
    for kind, fit in zip(kinds, fits, strict=True):
        row = found["scores"].set_index("model").loc[kind]
        yield Printed(f"compare: score{suffix}", kind, *row, fit.truth, fit.wald)
    gain = fits[0].over(fits[1], metric)
    yield Printed(
        f"compare: difference{suffix}", "both", *_first_over_second(found, kinds), gain.truth, gain.wald
    )


def _first_over_second(found: dict[str, Any], kinds: list[str]) -> tuple[float, float, float]:
    (row,) = found["differences"].itertuples()
    return (
        (row.difference, row.low, row.high) if row.a == kinds[0] else (-row.difference, -row.high, -row.low)
    )


def pca(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    data, kinds, metric = scenario.table(rng), [scenario.stable, "tree"], metric_of(scenario)
    found, split = tables(data, seed, {"name": "pca", "components": 2}, kinds), holdout(data, seed)
    for kind in kinds:
        model = model_of(scenario, kind)
        models = model, replace(model, transformer=PCA(2))
        whole, reduced = (refit(scenario, each, data, split, metric, seed) for each in models)
        row = found["scores"].set_index(["model", "features"]).loc[kind, "pca"]
        yield Printed("pca: score", kind, *row[["score", "low", "high"]], reduced.truth, reduced.wald)
        row, gain = found["differences"].set_index("model").loc[kind], whole.over(reduced, metric)
        yield Printed("pca: difference", kind, *row[["difference", "low", "high"]], gain.truth, gain.wald)


def grid_search(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    data, kinds = scenario.table(rng), list(GRIDS) if scenario.positives else ["tree"]
    found = tables(data, seed, "grid_search", {k: {"kind": k, "grid": dict([GRIDS[k]])} for k in kinds})
    for row in found["test"].itertuples():
        (name, values), own = GRIDS[row.model], found["cv_results"].query("model == @row.model")
        best = own["best"].argmax()
        winner = model_of(scenario, row.model).at(**{name: values[best]})
        fit = refit(scenario, winner, data, holdout(data, seed), metric_of(scenario), seed)
        yield Printed("grid_search: test score", row.model, row.score, row.low, row.high, fit.truth, fit.wald)
        corrected = row.corrected, row.corrected_low, row.corrected_high
        naive = naive_t(own.filter(regex="^split").iloc[best])
        yield Printed("grid_search: corrected score", row.model, *corrected, fit.truth, naive)


def oob_search(scenario: Scenario, rng: np.random.Generator, seed: int, metric_name: str = "error") -> Trial:
    data, models = scenario.table(rng), {"forest": FOREST | {"grid": {"max_depth": [2, 4, 8]}}}
    (row,) = tables(data, seed, "oob_search", models, metric=metric_name)["test"].itertuples()
    split, winner = holdout(data, seed), build(scenario, FOREST | {"max_depth": int(row.setting[-1])})
    fit = refit(scenario, winner, data, split, metric_of(scenario, metric_name), seed)
    if metric_name == "error":
        yield Printed(
            "oob_search: test error", "forest", row.test_error, row.low, row.high, fit.truth, fit.wald
        )
    own = row.oob_error if metric_name == "error" else row.oob_score
    reach = 1.96 * fit.influence.std() / np.sqrt(len(split.train))
    corrected, naive = (row.corrected, row.corrected_low, row.corrected_high), (own - reach, own + reach)
    yield Printed(f"oob_search: corrected {metric_name}", "forest", *corrected, fit.truth, naive)


def oob_metrics(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    for name in ("roc_auc", "log_loss", "brier"):
        yield from oob_search(scenario, rng, seed, name)


def self_training(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    settings = {"name": "self_training", "thresholds": [0.8], "rounds": 3}
    found = tables(scenario.table(rng), seed, settings, ["logistic", "tree"])
    scores = found["chains"].pivot(index=["model", "repetition"], columns="round", values="score")
    for row in found["gains"].itertuples():
        naive = naive_t((scores[3] - scores[0])[row.model])
        yield Printed("self_training: gain", row.model, row.gain, row.low, row.high, np.nan, naive)


def bias_variance(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    """Its interval is about given training rows, so all trials share theirs."""
    train, test, repeats = _training_rows(scenario), scenario.sample(scenario.units, rng), 20
    both = zip(train, test._replace(unit=test.unit + scenario.units), strict=True)
    data = scenario.dataset(Sample(*map(np.concatenate, both)), scenario.rows)
    found = tables(data, seed, {"name": "bias_variance", "repeats": repeats}, [scenario.stable, "tree"])
    for row in found["decomposition"].itertuples():
        losses = _losses(scenario, row.model)
        reach = 1.96 * losses.std() / np.sqrt(repeats)
        naive = row.total - reach, row.total + reach
        yield Printed("bias_variance: total", row.model, row.total, row.low, row.high, losses.mean(), naive)


@cache
def _training_rows(scenario: Scenario) -> Sample:
    return scenario.sample(scenario.units, np.random.default_rng(3))


@cache
def _losses(scenario: Scenario, kind: str) -> np.ndarray:
    metric = metric_of(scenario, "error" if scenario.positives else "rmse")
    scores = scores_on_new_rows(scenario, kind, metric, scenario.units, True, _training_rows(scenario))
    return scores if scenario.positives else scores**2


def sample_size(scenario: Scenario, rng: np.random.Generator, seed: int) -> Trial:
    n, truths = scenario.rows // 5, (0.85, 0.93)
    seen = [int(rng.binomial(n, truth)) / n for truth in truths]
    for accuracy, truth in zip(seen, truths, strict=True):
        found, wald = (proportion(accuracy, n, 0.95, method) for method in ("wilson", "wald"))
        yield Printed(
            "sample_size: Wilson", str(truth), accuracy, found.low, found.high, truth, (wald.low, wald.high)
        )


class Case(NamedTuple):
    trial: Callable[[Scenario, np.random.Generator, int], Trial]
    applies: Callable[[Scenario], object] = lambda scenario: True


def _classes(scenario: Scenario) -> bool:
    return scenario.positives > 0


CASES = {
    "curve": Case(partial(curve, test_file=False, bootstrap=False)),
    "curve_file": Case(partial(curve, test_file=True, bootstrap=False)),
    "bootstrap": Case(partial(curve, test_file=False, bootstrap=True)),
    "bootstrap_file": Case(partial(curve, test_file=True, bootstrap=True)),
    "compare": Case(compare),
    "other_metrics": Case(other_metrics, lambda s: s.rows <= 500 and s.per_group == 1),
    "compare_file": Case(compare_fitted),
    "accuracy_file": Case(partial(compare_fitted, metric_name="accuracy"), lambda s: s.positives == 50),
    "time": Case(partial(compare_fitted, time=True), lambda s: s.per_group > 1 and not s.uneven),
    "pca": Case(pca),
    "grid_search": Case(grid_search),
    "oob_search": Case(oob_search, _classes),
    "oob_metrics": Case(oob_metrics, lambda s: s.classes == 2 and s.per_group == 1),
    "self_training": Case(self_training, _classes),
    "bias_variance": Case(bias_variance),
    "sample_size": Case(sample_size, lambda s: s.positives == 50 and s.per_group == 1),
}
