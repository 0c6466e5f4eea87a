"""Intervals about a procedure, against worlds simple enough to have an exact answer."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from errbar.stats.intervals.bounds import Variance, score_interval
from errbar.stats.intervals.cases import too_few
from errbar.stats.intervals.evidence import Evidence
from errbar.stats.intervals.interval import Interval
from errbar.stats.intervals.procedure import HALVES, expected_difference, expected_score
from errbar.stats.metrics import Metric, get_metric

MAE = get_metric("mae")


def evidence_of(estimator, rows, rng, halves=HALVES):
    """`estimator` gives each row's held-out loss, the same in both passes."""
    loss, n = estimator(rows), len(rows)
    pairs = [np.split(rng.permutation(rows), 2) for _ in range(halves // 2)]
    return Evidence(
        scores=np.full(2, loss.mean()),
        weights=np.full(2, n),
        sketches=np.tile((loss - loss.mean()) / n, (2, 1)),
        sketched=2,
        halves=np.array([estimator(half).mean() for pair in pairs for half in pair]),
        size=n - 1,
        pool=n - 1,
        folds=n,
        bootstrap=False,
        cases=n,
        df=np.inf,
    )


def agreement(rows):
    """A linear model on noise, one row left out at a time. Every pair counts twice, and the truth is 0."""
    others = rows.sum(axis=0) - rows
    return np.sum(rows * others, axis=1) / np.linalg.norm(others, axis=1)


def test_a_model_that_learns_nothing_from_the_rows_gets_about_the_t_interval():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=400)
    found = expected_difference(evidence_of(np.negative, rows, rng, halves=400), MAE, 0.95)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(rows, 0).confidence_interval(), abs=0.01
    )


@pytest.mark.parametrize("halves", [HALVES, 0])
def test_rows_that_train_for_each_other_are_covered_where_the_t_interval_is_not(halves):
    rng, held, naive = np.random.default_rng(0), [], []
    for _ in range(400):
        rows = rng.normal(size=(100, 10))
        found = expected_difference(evidence_of(agreement, rows, rng, halves), MAE, 0.95)
        held.append(found.low <= 0 <= found.high)
        naive.append(abs(agreement(rows).mean()) <= 1.984 * stats.sem(agreement(rows)))
    assert np.mean(naive) < 0.88
    assert np.mean(held) >= (0.92 if halves else 0.89)


@pytest.mark.parametrize("size", [50, 200])
def test_draws_from_one_pool_are_covered_on_one_test_set(size):
    """The score is the training rows' mean plus the test rows', so its expectation is 0."""
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        pool, test = rng.normal(size=200), rng.normal(size=500)
        scores = test.mean() + np.array([rng.choice(pool, size, replace=False).mean() for _ in range(20)])
        halves = np.ravel([rng.permutation(pool).reshape(2, -1).mean(axis=1) for _ in range(12)])
        own = evidence_of(np.positive, test, rng, 0)
        own = replace(own, scores=scores, weights=np.ones(20), halves=halves, size=size, pool=200, folds=1)
        found = expected_difference(own, MAE, 0.95)
        held.append(found.low <= 0 <= found.high)
    assert 0.92 <= np.mean(held) <= 0.98


@given(st.integers(0, 999), st.floats(-0.5, 0.5), st.sampled_from([0.8, 0.95, 0.999]))
def test_p_agrees_with_the_interval(seed, shift, level):
    rng = np.random.default_rng(seed)
    found = expected_difference(evidence_of(np.positive, shift + rng.normal(size=40), rng), MAE, level)
    assert (found.p < 1 - level) == (found.low > 0 or found.high < 0)


@pytest.mark.parametrize("needs", ["value", "proba"])
def test_intervals_of_a_cost_scale_with_it(needs):
    def found(cost):
        metric = Metric.mean_loss("cost", np.subtract, needs, cost)
        own = evidence_of(np.positive, cost * (np.arange(200) < 1), np.random.default_rng(0))
        return [*expected_score(own, metric, 0.95).ends, *expected_difference(own - own, metric, 0.95).ends]

    assert found(250.0) == pytest.approx(250 * np.array(found(1.0)))


def test_evidence_survives_its_record():
    own = evidence_of(np.abs, np.linspace(-1, 2, 30), np.random.default_rng(0))
    own = replace(own, halves=np.append(np.nan, own.halves[1:]), too_few="three are too few")
    assert expected_score(Evidence.of(own.record()), MAE, 0.95) == expected_score(own, MAE, 0.95)


@pytest.mark.parametrize(
    ("counts", "per_group", "lacking"),
    [
        ([195, 5], 1, "5 rows of 'b'"),
        ([1, 300], 1, "1 row of 'a'"),
        ([100, 4, 4], 1, "8 rows outside 'a'"),
        ([100, 100], 25, "8 rows to test on"),
        ([400, 60], 20, "3 rows of 'b'"),
        ([190, 10], 1, ""),
        ([8] * 5, 1, ""),
    ],
)
def test_too_few_names_what_is_lacking(counts, per_group, lacking):
    y = np.repeat(range(len(counts)), counts)
    clause = too_few(y, "abcde"[: len(counts)], np.arange(len(y)) // per_group, "row")
    assert clause.startswith(lacking) and bool(clause) == bool(lacking)
    assert Interval(0.3, 0.2, 0.4).lacking(clause).verdict(0.01) == ("unclear" if lacking else "yes")


def test_a_score_near_its_limit_does_not_get_the_whole_range():
    """One hit among 145 positives. The exact interval for that count ends at 0.038."""
    found = score_interval(1 / 145, Variance(1 / 145**2, 2), get_metric("recall"), 145, 0.95, "")
    assert stats.binomtest(1, 145).proportion_ci().high < found.high < 0.1
