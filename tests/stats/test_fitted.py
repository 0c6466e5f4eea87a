import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from errbar.stats.intervals.fitted import fitted_difference, fitted_score, proportion
from errbar.stats.intervals.multiple import holm
from errbar.stats.intervals.selection import corrected_winner
from errbar.stats.intervals.sketch import sketch
from errbar.stats.metrics import Prediction, get_metric

AUC, ACCURACY, ERROR, MAE = map(get_metric, ["roc_auc", "accuracy", "error", "mae"])


def width(interval):
    return interval.high - interval.low


@pytest.mark.parametrize(
    ("p", "n", "low", "high"),
    [
        (0.85, 30, 0.722224, 0.977776),
        (0.93, 30, 0.838697, 1),
        (0.85, 50, 0.751025, 0.948975),
        (0.93, 50, 0.859277, 1),
        (1.0, 30, 1, 1),
    ],
)
def test_wald_gives_the_published_values(p, n, low, high):
    found = proportion(p, n, 0.95, "wald")
    assert (found.low, found.high) == pytest.approx((low, high), abs=5e-7)


@given(st.integers(0, 200), st.integers(1, 200), st.booleans(), st.sampled_from(["wilson", "exact"]))
def test_wilson_and_exact_are_scipys(some, others, swap, method):
    hits, n = others if swap else some, some + others
    found = proportion(hits / n, n, 0.9, method)
    assert (found.low, found.high) == pytest.approx(stats.binomtest(hits, n).proportion_ci(0.9, method))


def test_delong_agrees_with_the_table_of_all_pairs():
    rng, y = np.random.default_rng(0), np.repeat([1, 0], [400, 700])
    a = np.round(y + rng.normal(size=len(y)), 1)
    b = a + 0.3 * rng.normal(size=len(y))
    pairs = np.subtract(*(np.sign(s[:400, None] - s[400:]) / 2 for s in (a, b)))
    error = np.hypot(stats.sem(pairs.mean(axis=0)), stats.sem(pairs.mean(axis=1)))
    found = fitted_difference(AUC, y, Prediction(rank=a), Prediction(rank=b), 2, 0.95)
    assert found.estimate == pytest.approx(pairs.mean())
    assert width(found) == pytest.approx(2 * 1.96 * error, rel=0.01)
    assert found.p == pytest.approx(2 * stats.norm.sf(abs(pairs.mean()) / error), abs=0.003)


@pytest.mark.parametrize("metric", [ACCURACY, ERROR])
def test_mcnemar_is_the_binomial_mid_p(metric):
    a, b = (Prediction(np.repeat(right, [12, 4, 50])) for right in ([1, 0, 1], [0, 1, 1]))
    found = fitted_difference(metric, np.ones(66, int), a, b, 2, 0.95)
    assert found.estimate == pytest.approx(8 / 66)
    assert found.p == pytest.approx(stats.binomtest(4, 16).pvalue - stats.binom.pmf(4, 16, 0.5))


def test_the_paired_bootstrap_of_a_mean_is_the_paired_t():
    a, b = np.random.default_rng(0).normal(size=(2, 400)) * [[1], [1.2]]
    found = fitted_difference(MAE, np.zeros(400), Prediction(a), Prediction(b), 0, 0.95)
    expected = stats.ttest_rel(abs(b), abs(a)).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("ordered", [False, True])
def test_copies_of_rows_add_no_certainty(ordered):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    prediction, copies = Prediction(rank=y + rng.normal(size=400)), np.arange(400).repeat(5)
    found = fitted_score(
        AUC, y[copies], prediction.take(copies), 2, 0.95, None if ordered else copies, ordered
    )
    assert width(found) == pytest.approx(width(fitted_score(AUC, y, prediction, 2, 0.95)), rel=0.25)


def test_a_perfect_auc_is_as_unsure_as_its_few_positives():
    y = np.repeat([1, 0], [8, 500])
    found = fitted_score(AUC, y, Prediction(rank=y * 1.0), 2, 0.95)
    assert (found.low, found.high) == pytest.approx(stats.binomtest(8, 8).proportion_ci(method="wilson"))


def test_hard_predictions_of_five_positives_are_covered():
    rng, y, held = np.random.default_rng(0), np.repeat([1, 0], [5, 95]), []
    for _ in range(300):
        flagged = rng.random(100) < np.where(y, 0.25, 0.05)
        found = fitted_score(AUC, y, Prediction(rank=flagged * 1.0), 2, 0.95)
        held.append(found.low <= (0.25 + 0.95) / 2 <= found.high)
    assert np.mean(held) >= 0.92


def test_one_group_or_one_class_gives_no_bounds():
    y, prediction = np.array([0, 1, 0, 1]), Prediction(rank=np.array([0.1, 0.4, 0.5, 0.9]))
    assert np.isnan(fitted_score(AUC, y, prediction, 2, 0.95, np.zeros(4, int)).low)
    assert np.isnan(fitted_difference(AUC, 0 * y, prediction, prediction, 2, 0.95).p)


def test_holm_by_hand():
    assert holm([0.01, 0.04, np.nan, 0.03, 0.005]) == pytest.approx(
        [0.03, 0.06, np.nan, 0.06, 0.02], nan_ok=True
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12).map(np.array))
def test_holm_lies_between_no_correction_and_bonferroni(p):
    assert (p <= holm(p)).all()
    assert (holm(p) <= np.minimum(p * len(p), 1)).all()


def test_the_winner_among_equals_loses_its_luck():
    rng, y, best, found = np.random.default_rng(0), np.ones(120, int), [], []
    for _ in range(40):
        right = (rng.random((50, 120)) < 0.8).astype(int)
        best.append(right.mean(axis=1).max())
        found.append(corrected_winner(ACCURACY, y, list(map(Prediction, right)), 2, 0.95, rng))
    assert np.mean(best) > 0.86
    assert np.mean([each.estimate for each in found]) == pytest.approx(0.8, abs=0.012)
    assert np.mean([each.low <= 0.8 <= each.high for each in found]) >= 0.92


def test_a_clear_winner_keeps_its_score_when_less_is_better():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(3, 600)) * [[3], [1], [2]]
    found = corrected_winner(MAE, np.zeros(600), list(map(Prediction, errors)), 0, 0.95, rng)
    assert found.estimate == pytest.approx(abs(errors[1]).mean(), abs=0.01)


def uneven_groups(rng, count=30):
    """Each row's group, the k-th holding a share of k ** -1.5, and values that share a group's effect."""
    clusters = np.arange(count).repeat(np.ceil(150 * np.arange(1, count + 1) ** -1.5).astype(int))
    return clusters, (rng.normal(size=count)[clusters] + rng.normal(size=len(clusters))) / np.sqrt(2)


def test_equal_groups_give_the_t_interval_of_their_means():
    rng, clusters = np.random.default_rng(0), np.arange(8).repeat(6)
    gains = np.tile([0.5, -0.3], 4)[clusters] + rng.normal(0, 0.01, len(clusters))
    found = fitted_difference(
        MAE, 0 * gains, Prediction(0 * gains + 1), Prediction(1 + gains), 0, 0.95, clusters
    )
    expected = stats.ttest_1samp(gains.reshape(8, 6).mean(axis=1), 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_accuracy_on_uneven_groups_is_covered():
    rng, held = np.random.default_rng(0), []
    for _ in range(400):
        clusters, values = uneven_groups(rng)
        found = fitted_score(ACCURACY, 0 * clusters, Prediction(values > 0.5), 2, 0.95, clusters)
        held.append(found.low <= stats.norm.cdf(0.5) <= found.high)
    assert np.mean(held) >= 0.92


def test_rmse_on_four_groups_is_covered():
    rng, clusters, held = np.random.default_rng(0), np.arange(4).repeat(5), []
    for _ in range(400):
        errors = (rng.normal(size=4)[clusters] + rng.normal(size=20)) / np.sqrt(2)
        found = fitted_score(get_metric("rmse"), 0 * errors, Prediction(errors), 0, 0.95, clusters)
        held.append(found.low <= 1 <= found.high)
    assert np.mean(held) >= 0.92


def test_a_grouped_sketch_is_the_change_from_leaving_each_group_out():
    clusters, values = uneven_groups(np.random.default_rng(0))
    changes = np.array([values.mean() - values[clusters != each].mean() for each in range(30)])
    assert sketch(values - values.mean(), clusters, 30, grouped=True) == pytest.approx(changes * 29 / 30)


@pytest.mark.parametrize("level", [0.9, 0.95, 0.99])
def test_mcnemar_s_interval_and_p_agree(level):
    for wins, losses in itertools.product(range(22), repeat=2):
        a, b = (Prediction(np.repeat(right, [wins, losses, 30])) for right in ([1, 0, 1], [0, 1, 1]))
        found = fitted_difference(ACCURACY, np.ones(wins + losses + 30, int), a, b, 2, level)
        assert (found.p < 1 - level) == (found.low > 0 or found.high < 0)
        assert found.low <= found.estimate <= found.high


@pytest.mark.parametrize("name", ["f1", "average_precision", "balanced_accuracy"])
def test_the_linearised_bootstrap_is_as_wide_as_the_bootstrap(name):
    rng, metric = np.random.default_rng(0), get_metric(name)
    y = (rng.random(1000) < 0.3).astype(int)
    rank = y + rng.normal(size=1000)
    prediction = Prediction((rank > 0.6).astype(int), rank)
    scores = [
        metric.score(y[rows], prediction.take(rows), 2) for rows in rng.integers(1000, size=(1000, 1000))
    ]
    assert width(fitted_score(metric, y, prediction, 2, 0.95)) == pytest.approx(
        3.92 * np.std(scores), rel=0.07
    )
