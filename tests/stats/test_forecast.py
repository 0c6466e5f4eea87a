import math
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from errbar.errors import InputError
from errbar.stats.forecast import HORIZON, fit_curve, forecast
from errbar.stats.metrics import METRICS

SIZES = np.geomspace(32, 4096, 8)
TRUTHS = {
    "power law": lambda n: 0.1 + 2 * n**-0.5,
    "no floor": lambda n: 2 * n**-0.25,
    "levelled off": lambda n: 0.2 + 4 / n,
    "slow start": lambda n: 0.1 + 0.6 / (1 + (n / 300) ** 0.8),
    "flat": lambda n: 0.2 + 0 * n,
}
ERRORS = TRUTHS["power law"](SIZES)


def noisy_curves(truth, sd, told, count=100):
    rng = np.random.default_rng(0)
    errors = np.full(len(SIZES), sd) if told else None
    return [fit_curve(SIZES, rng.normal(truth(SIZES), sd), "error", errors) for _ in range(count)]


def bounds(interval):
    return [interval.low, interval.estimate, interval.high]


@pytest.mark.parametrize("name", ["power law", "no floor", "slow start"])
@pytest.mark.parametrize("times", [2, 4, 16])
def test_a_known_curve_is_forecast_far_better_than_by_no_change(name, times):
    truth = TRUTHS[name]
    size = times * SIZES[-1]
    result = forecast(SIZES, truth(SIZES), size)
    assert result.low < truth(size) < result.high
    assert abs(result.estimate - truth(size)) < 0.7 * (truth(SIZES[-1]) - truth(size))


@pytest.mark.parametrize("truth", TRUTHS.values(), ids=TRUTHS)
@pytest.mark.parametrize("told", [False, True])
def test_bands_cover_the_truth_through_noise(truth, told):
    curves = noisy_curves(truth, 0.005, told)
    scores = [curve.at(16384, 0.9) for curve in curves]
    gains = [curve.gain(10240, 0.9, start=5120) for curve in curves]
    assert np.mean([band.low <= truth(16384) <= band.high for band in scores]) >= 0.87
    assert np.mean([band.low <= truth(5120) - truth(10240) <= band.high for band in gains]) >= 0.87


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize(
    ("name", "sd", "answer"),
    [
        ("flat", 0.001, "no"),
        ("levelled off", 0.001, "no"),
        ("no floor", 0.001, "yes"),
        ("flat", 0.02, "unclear"),
    ],
)
def test_the_gain_says_whether_more_data_would_help(name, sd, answer, told):
    answers = [c.gain(10240, start=5120).verdict(0.01) for c in noisy_curves(TRUTHS[name], sd, told)]
    assert answers.count(answer) >= 90


def test_gains_add_up_and_agree_with_the_scores():
    curve = fit_curve(SIZES, ERRORS, "error")
    first, second = curve.gain(8192), curve.gain(16384, start=8192)
    assert first.estimate + second.estimate == pytest.approx(curve.gain(16384).estimate)
    assert second.estimate == pytest.approx(curve.at(8192).estimate - curve.at(16384).estimate)
    assert bounds(curve.gain(SIZES[-1])) == [0, 0, 0]


def test_a_point_with_a_large_standard_error_counts_for_little():
    scores, errors = ERRORS.copy(), np.full(8, 0.001)
    scores[-1] -= 0.02
    trusting = fit_curve(SIZES, scores, "error", errors).at(8192).estimate
    errors[-1] = 0.03
    wary = fit_curve(SIZES, scores, "error", errors).at(8192).estimate
    truth = TRUTHS["power law"](8192)
    assert abs(wary - truth) < abs(trusting - truth) / 2


def test_a_precise_curve_that_slowly_worsens_promises_nothing():
    curve = fit_curve(SIZES, 0.2 + 0.002 * np.log2(SIZES), "error", np.full(8, 0.0003))
    assert curve.gain(8192).low < -0.002


def test_a_wild_first_point_does_not_spoil_the_rest():
    scores = 0.9 - ERRORS
    usual = forecast(SIZES, scores, 16384, "r2")
    scores[0] = -1e12
    assert usual.low < forecast(SIZES, scores, 16384, "r2").estimate < usual.high


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc", "f1"])
def test_scores_where_more_is_better_mirror_errors(metric):
    error, score = fit_curve(SIZES, ERRORS, "error"), fit_curve(SIZES, 1 - ERRORS, metric)
    assert bounds(score.at(9000)) == pytest.approx([1 - x for x in reversed(bounds(error.at(9000)))])
    assert bounds(score.gain(9000)) == pytest.approx(bounds(error.gain(9000)))


def test_size_for_inverts_the_estimate():
    curve = fit_curve(SIZES, 1 - ERRORS, "accuracy")
    for size in (100, 3000, 10_000, 200_000):
        assert curve.size_for(curve.at(size).estimate) == pytest.approx(size)
    assert curve.size_for(1 - TRUTHS["power law"](1000)) == pytest.approx(1000, rel=0.1)
    assert curve.size_for(0.1) == SIZES[0]
    assert curve.size_for(1) is None
    assert curve.size_for(curve.at(2 * HORIZON * SIZES[-1]).estimate) is None


def test_the_backtest_is_the_forecast_from_the_smaller_sizes():
    tests = fit_curve(SIZES, ERRORS, "error").backtest
    assert [test.size for test in tests] == pytest.approx([2048, 4096])
    for test, actual in zip(tests, ERRORS[-2:], strict=True):
        assert test.fitted_up_to == pytest.approx(1024)
        assert test.estimate == pytest.approx(forecast(SIZES[:6], ERRORS[:6], test.size).estimate)
        assert test.low < test.actual == actual < test.high
    assert fit_curve(SIZES[:4], ERRORS[:4], "error").backtest == ()


@pytest.mark.parametrize(
    ("sizes", "scores", "reason"),
    [
        ([100], [0.3], "fewer than 4 sizes"),
        ([100, 200, 400, 400], [0.3, 0.25, 0.22, 0.22], "fewer than 4 sizes"),
        ([100, 110, 120, 130], [0.3, 0.29, 0.28, 0.27], "less than twice"),
        (SIZES, np.linspace(0.1, 0.3, 8), "gets worse"),
        (SIZES, [0.5, 0.4, 0.33, 0.28, 0.25, 0.23, 0.22, 0.4], "gets worse"),
        (SIZES, [0.1, 0.5] * 4, "scatter"),
        (SIZES, [0.5] * 7 + [0.1], "jumps"),
    ],
)
def test_an_unfit_curve_is_declined_with_no_change_in_a_wide_band(sizes, scores, reason):
    curve = fit_curve(sizes, scores, "error")
    result = curve.at(4 * sizes[-1])
    assert reason in curve.declined
    assert "declined" in result.method and reason in result.method
    assert result.estimate == scores[-1]
    assert result.high - result.low > 0.1
    assert curve.gain(2 * sizes[-1]).estimate == 0
    assert curve.gain(2 * sizes[-1]).verdict(0.01) == "unclear"
    assert curve.size_for(0.05) is None


def test_a_curve_that_has_passed_its_peak_is_forecast():
    curve = fit_curve(SIZES, [0.2, 0.2, 0.22, 0.3, 0.45, 0.4, 0.33, 0.28], "error")
    assert curve.declined is None


def test_order_containers_and_repeats_do_not_matter():
    table = pd.DataFrame({"size": np.tile(SIZES, 2), "score": np.append(ERRORS - 0.01, ERRORS + 0.01)})[::-1]
    expected = bounds(forecast(SIZES.tolist(), tuple(ERRORS), 9000))
    assert bounds(forecast(table["size"], table["score"], np.int64(9000))) == pytest.approx(expected)


def test_noise_may_carry_a_score_just_out_of_range():
    assert forecast(SIZES, [0.3, 0.15, 0.08, 0.03, 0.01, -0.004, 0.003, -0.01], 9000).estimate < 0.01


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sizes": []}, r"sizes: got shape \(0,\)"),
        ({"sizes": [SIZES]}, r"sizes: got shape \(1, 8\)"),
        ({"sizes": SIZES - 32}, r"sizes\[0\]: 0 is not positive"),
        ({"scores": ERRORS[1:]}, "scores: there are 7 for 8 sizes"),
        ({"scores": ["high"] * 8}, "scores: .*'high'"),
        ({"scores": [*ERRORS[:7], None]}, r"scores\[7\]: nan is not a finite number"),
        ({"scores": 100 * ERRORS}, "outside the range of error.*percentages"),
        ({"scores": -ERRORS, "metric": "rmse"}, "outside the range of rmse"),
        ({"at": 0}, "at: 0 is not a training size"),
        ({"at": math.inf}, "at: inf"),
        ({"at": [100, 200]}, "one positive number"),
        ({"level": 95}, "level: 95 is not between 0 and 1"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        forecast(**{"sizes": SIZES, "scores": ERRORS, "at": 9000} | change)


def test_negative_standard_errors_are_refused():
    with pytest.raises(InputError, match=r"errors\[0\]: -1 is negative"):
        fit_curve(SIZES, ERRORS, "error", [-1] * 8)


points = st.lists(
    st.tuples(st.integers(1, 10**7), st.floats(0, 1), st.floats(0, 0.1)), min_size=1, max_size=30
)
wobbles = st.lists(st.floats(-0.02, 0.02), min_size=8, max_size=8)


@given(points, st.sampled_from(sorted(METRICS)), st.floats(0.01, 1e5), st.booleans())
def test_any_curve_gets_nested_finite_bands_within_the_range(points, metric, times, told):
    sizes, scores, errors = zip(*points, strict=True)
    curve = fit_curve(sizes, scores, metric, errors if told else None)
    size = times * max(sizes)
    for ask in (curve.at, curve.gain):
        narrow, wide = ask(size, 0.5), ask(size, 0.99)
        assert -math.inf < wide.low <= narrow.low <= narrow.estimate <= narrow.high <= wide.high < math.inf
    assert METRICS[metric].low <= curve.at(size).low <= curve.at(size).high <= METRICS[metric].high


@given(wobbles, st.floats(1e-9, 1e9), st.floats(0.01, 1000))
def test_neither_the_unit_of_the_target_nor_that_of_size_matters(wobble, unit, rows):
    scores = ERRORS + wobble
    plain = forecast(SIZES, scores, 9000, "rmse")
    scaled = forecast(rows * SIZES, unit * scores, rows * 9000, "rmse")
    assert np.divide(bounds(scaled), unit) == pytest.approx(bounds(plain))


@given(wobbles)
def test_looking_further_never_lowers_the_gain_or_narrows_its_band(wobble):
    curve = fit_curve(SIZES, ERRORS + wobble, "error")
    for near, far in pairwise(curve.gain(times * SIZES[-1]) for times in (1, 2, 4, 16)):
        assert far.estimate >= near.estimate
        assert far.high - far.low >= near.high - near.low


@pytest.mark.parametrize(("noise", "share"), [(0, 0.5), (0.005, 0.7), (0.01, 0.7)])
def test_the_shipped_constants_meet_the_targets_on_lcdb(real_data, noise, share):
    """These curves set the constants: this guards the code, and the benchmark judges on others."""
    rng = np.random.default_rng(0)
    rows = []
    for _, curve in pd.read_csv(real_data("lcdb_curves.csv.gz")).groupby(["openml_id", "learner"]):
        sizes, errors = curve.n_train.to_numpy(), curve.val_error.to_numpy()
        if sizes[-1] < 1024:
            continue
        seen = np.flatnonzero(sizes <= sizes[-1] / 4)
        seen = np.linspace(0, seen[-1], 8).round().astype(int) if noise else seen
        scores = rng.normal(errors[seen], noise)
        result = forecast(sizes[seen], scores, sizes[-1], level=0.9)
        truth = errors[-1]
        rows.append(
            [abs(result.estimate - truth), abs(scores[-1] - truth), result.low <= truth <= result.high]
        )
    error, no_change, coverage = np.mean(rows, axis=0)
    assert len(rows) == 772
    assert error <= share * no_change
    assert 0.87 <= coverage <= 0.94
    if not noise:
        assert no_change == pytest.approx(0.0273, abs=5e-5)
        assert error <= 0.75 * 0.0191  # mmf4's error, computed with another implementation
