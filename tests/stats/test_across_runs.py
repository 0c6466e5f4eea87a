import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from errbar import Interval
from errbar.stats.across_runs import unpaired_gain, winners_luck
from errbar.stats.several_tables import cliques, fewest_tables, signed_rank_pairs


@pytest.mark.parametrize("truth", [np.zeros(20), np.linspace(0, 3, 20), np.array([0, 0, 8.0])], ids=str)
def test_the_corrected_winner_scores_what_the_winner_truly_does(truth):
    rng, errors = np.random.default_rng(0), np.sqrt(2) * (1 - np.eye(len(truth)))
    read = truth + rng.normal(size=(150, len(truth)))
    excess = read.max(axis=1) - truth[read.argmax(axis=1)]
    assert abs(np.mean(excess - [winners_luck(merits, errors) for merits in read])) < 0.35


def test_settings_that_err_alike_leave_no_luck():
    assert winners_luck(np.array([0.9, 0.8, 0.7]), np.zeros((3, 3))) == pytest.approx(0)


def test_an_unpaired_gain_is_newcombes():
    """Newcombe (1998), method 10, for 56/70 against 48/80."""
    a, b = (
        Interval(k / n, *stats.binomtest(k, n).proportion_ci(method="wilson"))
        for k, n in [(56, 70), (48, 80)]
    )
    assert unpaired_gain(a, b, 1, 0.95).ends == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)
    assert unpaired_gain(a, b, -1, 0.95).ends == pytest.approx((-0.2, -0.3339, -0.0524), abs=1e-4)


def test_a_pairs_interval_holds_the_shifts_that_scipy_does_not_reject():
    gaps = np.random.default_rng(0).normal(1, 1, 15)
    (found,) = signed_rank_pairs(np.column_stack([gaps, 0 * gaps]), 0.95).values()
    shifts = [found.low - 1e-9, found.low + 1e-9, found.high - 1e-9, found.high + 1e-9]
    assert [stats.wilcoxon(gaps - shift).pvalue < 0.05 for shift in shifts] == [True, False, False, True]


@given(arrays(float, st.tuples(st.sampled_from([2, 7, 16]), st.integers(2, 3)), elements=st.integers(0, 4)))
def test_p_values_and_intervals_never_disagree(noise):
    for gain in signed_rank_pairs(noise - np.arange(noise.shape[1]), 0.95).values():
        assert gain.low <= gain.estimate <= gain.high
        assert (gain.low >= 0 or gain.high <= 0) if gain.p < 0.05 else gain.low <= 0 <= gain.high


@pytest.mark.parametrize(("pairs", "tables"), [(1, 6), (3, 7), (10, 9)])
def test_the_fewest_tables_are_those_at_which_a_clean_sweep_counts(pairs, tables):
    assert fewest_tables(pairs, 0.95) == tables
    best = [pairs * stats.wilcoxon(np.arange(1, n + 1)).pvalue for n in (tables - 1, tables)]
    assert best[0] >= 0.05 > best[1]


def test_a_clique_holds_no_pair_that_differs():
    apart = np.zeros((5, 5), dtype=bool)
    apart[[0, 0, 0, 1, 2, 3], [2, 3, 4, 4, 4, 4]] = True
    assert cliques(apart) == [(0, 1), (1, 3)]
