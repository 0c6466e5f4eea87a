import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from errbar.stats import choice


@given(st.lists(st.integers(-5, 5), min_size=1, max_size=20))
def test_ranks_are_scipys_and_the_first_of_the_best_wins(values):
    merit = np.array(values) / 7
    np.testing.assert_array_equal(choice.ranks(merit), stats.rankdata(-merit, method="min"))
    assert choice.first_best(merit) == values.index(max(values))


def test_rounding_breaks_no_tie_and_a_failure_comes_last():
    assert choice.ranks(np.array([np.nan, 0.3, 0.1 + 0.2, -4])).tolist() == [4, 1, 1, 3]


def test_the_simplest_within_one_standard_error():
    # The best has mean 0.9 and standard error 0.1.
    merit = np.array([[np.nan, 1], [0.79, 0.79], [0.81, 0.81], [0.8, 1.0]])
    assert choice.first_within_one_se(merit) == 2


@given(st.integers(0, 1000))
def test_without_overlap_the_test_against_the_best_is_the_paired_t_test(seed):
    merit = np.random.default_rng(seed).normal(np.arange(6)[:, None], size=(6, 5))
    best = merit.mean(axis=1).argmax()
    expected = [i == best or stats.ttest_rel(merit[best], merit[i]).pvalue > 0.05 for i in range(6)]
    assert choice.like_the_best(merit, 0, 0.95).tolist() == expected
    assert choice.like_the_best(merit, 0.25, 0.95)[expected].all()
