from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, r2_score

from errbar.data.dataset import Column, Dataset
from errbar.stats.intervals.resampled import (
    Repeats,
    expected_difference,
    expected_score,
    needs_half,
    small_test_bias,
)
from errbar.stats.metrics import Prediction, get_metric
from errbar.testing import run_in_memory

ACCURACY, ERROR = get_metric("accuracy"), get_metric("error")


def same_model_every_time(right, repeats=25, size=100):
    """Draws that all get the same test rows right."""
    sketches = np.tile((right - right.mean()) / len(right), (min(repeats, 25), 1))
    return Repeats(np.full(repeats, right.mean()), sketches, size, 1000, len(right), True)


@pytest.mark.parametrize(("repeats", "hits"), [(25, 320), (5000, 320), (25, 400)])
def test_repeats_do_not_shrink_the_test_sets_own_error(repeats, hits):
    found = expected_score(same_model_every_time((np.arange(400) < hits) * 1.0, repeats), ACCURACY, 0.95)
    wilson = stats.binomtest(hits, 400).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(wilson, abs=0.001)


def test_a_difference_is_paired_and_signed():
    a, b = (np.random.default_rng(0).random((2, 400)) < [[0.8], [0.74]]) * 1.0
    pair, expected = (same_model_every_time(a), same_model_every_time(b)), stats.ttest_rel(a, b)
    found = expected_difference(*pair, ACCURACY, 0.95)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(), abs=0.001)
    assert found.p == pytest.approx(expected.pvalue, abs=0.003)
    assert expected_difference(*pair, ERROR, 0.95).estimate == -found.estimate


def test_a_model_is_no_better_than_itself():
    repeats = same_model_every_time((np.arange(400) < 300) * 1.0)
    found = expected_difference(repeats, repeats, ACCURACY, 0.95)
    assert found.low < 0 < found.high
    assert found.p == 1


@pytest.mark.parametrize("good", [0, 1])
def test_fewer_than_two_draws_give_no_bounds(good):
    repeats = same_model_every_time((np.arange(400) < 300) * 1.0)
    repeats.scores[good:], repeats.sketches[good:] = np.nan, np.nan
    found = expected_score(repeats, ACCURACY, 0.95)
    assert np.isnan([found.low, found.high]).all()
    assert np.isnan(found.estimate) == (not good)


def test_the_whole_pool_takes_its_training_variance_from_halves():
    whole = same_model_every_time((np.arange(400) < 300) * 1.0, size=1000)
    assert needs_half(1000, 1000, True, False)
    assert np.isnan(expected_score(whole, ACCURACY, 0.95).low)
    steady = replace(whole, size=500)
    shaky = replace(steady, scores=steady.scores + np.linspace(-0.1, 0.1, 25))
    assert (
        expected_score(whole, ACCURACY, 0.95, shaky).low < expected_score(whole, ACCURACY, 0.95, steady).low
    )


@pytest.mark.parametrize("test_rows", [0, 1000])
def test_the_learning_curve_covers_the_known_error_of_least_squares(test_rows):
    """Least squares on n rows of d normal features has the test MSE (1 + 1/n)(n - 2)/(n - d - 2)."""
    rng, d, n, held = np.random.default_rng(0), 4, 100 + test_rows, []
    sizes = np.array([30, 100 if test_rows else 80])
    truth = np.sqrt((1 + 1 / sizes) * (sizes - 2) / (sizes - d - 2))  # within 0.005 of the mean RMSE
    study = {"experiment": {"name": "learning_curve", "sizes": sizes.tolist(), "forecast": []}}
    columns, rows = tuple(Column(f"x{i}") for i in range(d)), np.arange(n)
    for seed in range(150):
        X = rng.normal(size=(n, d))
        y, test = X.sum(axis=1) + rng.normal(size=n), rows[100:] if test_rows else None
        data = Dataset("simulated", X, y, columns, "y", "regression", (), rows[:100], test)
        curve = run_in_memory(data, study | {"models": ["linear"], "seed": seed}).tables["curve"]
        held.append((curve["low"] <= truth) & (truth <= curve["high"]))
    assert np.mean(held, axis=0).min() >= 0.92


def test_a_test_file_of_uneven_groups_is_covered():
    """A constant 0 has a mean absolute error of sqrt(2 / pi) on standard normal targets."""
    rng, sizes, held = np.random.default_rng(0), np.ceil(150 * np.arange(1, 31) ** -1.5).astype(int), []
    groups = np.arange(40).repeat([*[2] * 10, *sizes])
    rows, columns = np.arange(len(groups)), (Column("x"),)
    zero = {"kind": "sklearn.dummy.DummyRegressor", "strategy": "constant", "constant": 0}
    curve = {"name": "learning_curve", "sizes": [4], "repeats": 3, "forecast": []}
    study = {"experiment": curve, "models": {"zero": zero}, "metric": "mae"}
    for _ in range(200):
        y = (rng.normal(size=40)[groups] + rng.normal(size=len(rows))) / np.sqrt(2)
        data = Dataset(
            "simulated", rows[:, None] * 1.0, y, columns, "y", "regression", (), *np.split(rows, [20])
        )
        found = run_in_memory(replace(data, group="g", groups=groups, units=groups), study).tables["curve"]
        held.append(found["low"][0] <= np.sqrt(2 / np.pi) <= found["high"][0])
    assert np.mean(held) >= 0.92


@pytest.mark.parametrize("name", ["average_precision", "r2"])
def test_the_bias_of_small_test_sets_is_roughly_found(name):
    rng, metric, regression = np.random.default_rng(0), get_metric(name), name == "r2"
    rows, n_classes, oracle = (20, 0, r2_score) if regression else (60, 2, average_precision_score)
    signal, noise = rng.normal(size=(2, 1000 * rows))
    y = signal + noise if regression else (np.arange(len(signal)) % 20 == 0) * 1
    output = signal if regression else y + noise
    sets = np.arange(len(y)).reshape(-1, rows)
    bias = np.mean([oracle(y[each], output[each]) for each in sets]) - oracle(y, output)
    prediction = Prediction(output, output)
    found = [
        small_test_bias(metric, y[each], prediction.take(each), n_classes, rng.permutation(rows))
        for each in sets
    ]
    assert abs(bias) > 0.05
    assert np.mean(found) == pytest.approx(bias, rel=0.4)


def test_the_average_precision_of_guessing_is_the_share_of_positives():
    """On test sets of 40 rows, guessing averages about 0.13."""
    rng, rows, held = np.random.default_rng(0), np.arange(400), []
    study = {"experiment": "compare", "models": ["logistic", "baseline"], "metric": "average_precision"}
    for seed in range(40):
        X, y = rng.normal(size=(400, 1)), (rows % 20 == 0) * 1
        data = Dataset("simulated", X, y, (Column("x"),), "y", "binary", ("no", "yes"), rows)
        found = run_in_memory(data, study | {"seed": seed}).tables
        held.append(found["scores"]["low"].max() <= 0.05 <= found["scores"]["high"].min())
        (gain,) = found["differences"].itertuples()
        assert (gain.low <= 0 <= gain.high) == (gain.p >= 0.05)
    assert np.mean(held) >= 0.92


@pytest.mark.parametrize("test", [20, 5])
def test_splits_that_agree_do_not_hide_a_large_groups_error(test):
    """Nadeau and Bengio's variance, from the sketches' spread, with one of five effective groups held out."""
    noise = np.random.default_rng(0).normal(0, 0.01, (25, 100))
    sketches = noise - noise.mean(axis=0)
    found = expected_score(
        Repeats(np.full(25, 10.0), sketches, 100 - test, 100 - test, test, False, df=4),
        get_metric("mae"),
        0.95,
    )
    least = stats.t.ppf(0.975, 4) * np.sqrt(sketches.var(axis=0).sum() / 4)
    assert least < found.estimate - found.low < 1.5 * least
