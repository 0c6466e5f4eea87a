import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold, train_test_split

from errbar.data.dataset import Column, Dataset
from errbar.data.splits import Fold, fold_count, folds, half_of, holdout, stream
from errbar.evaluation.design import in_passes


def dataset(y, groups=None, **fields):
    y = np.asarray(y)
    fields = {"groups": groups, "clusters": groups, "pool": np.arange(len(y))} | fields
    return Dataset("t", np.zeros((len(y), 1)), y, (Column("x"),), "y", "binary", ("no", "yes"), **fields)


def rows_of(data, sizes, repeats, sampling, seed=0):
    draws = in_passes(data, seed, 0.2, sizes, repeats, sampling).draws
    return [draw.take(data, draw.split.make(data).train)[0] for draw in draws]


def a_pass(data, seed=0, number=0):
    count = fold_count(data, data.test_size)
    return [Fold(seed, number, position, count).make(data) for position in range(count)]


@st.composite
def grouped_tables(draw):
    """Groups of very different sizes, some of one class and some mixed, with a class that may be rare."""
    sizes = draw(st.lists(st.sampled_from([1, 1, 1, 2, 3, 10, 60]), min_size=2, max_size=60))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    share = rng.choice([0, draw(st.sampled_from([0.02, 0.3])), 1], len(sizes), p=[0.3, 0.6, 0.1])
    return (rng.random(len(groups)) < share[groups]).astype(int), groups


@given(grouped_tables(), st.integers(0, 99), st.floats(0.01, 0.99))
def test_a_pass_holds_out_each_row_once_and_cuts_no_group(table, seed, test_size):
    y, groups = table
    data = dataset(y, groups, test_size=test_size)
    outer, inner = a_pass(data, seed), folds(data, data.pool, 5, stream(seed, "folds"))
    for each in [holdout(data, seed), *outer, *inner]:
        assert len(each.train) and len(each.test)
        assert sorted([*each.train, *each.test]) == list(data.pool)
        assert not set(groups[each.train]) & set(groups[each.test])
    for splits in (outer, inner):
        assert sorted(np.concatenate([each.test for each in splits])) == list(data.pool)


@pytest.mark.parametrize("seed", range(5))
def test_a_holdout_keeps_its_size_and_class_shares_beside_one_huge_group(seed):
    rng = np.random.default_rng(seed)
    groups = np.r_[np.zeros(1000, int), np.repeat(np.arange(1, 401), rng.integers(1, 12, 400))]
    y = (rng.random(len(groups)) < np.where(groups == 0, 0.002, 0.1)).astype(int)
    test = holdout(dataset(y, groups), seed).test
    assert len(test) == pytest.approx(0.2 * len(y), rel=0.02)
    assert y[test].sum() == pytest.approx(0.2 * y.sum(), abs=2)


def test_a_few_more_copies_leave_the_other_rows_where_they_were():
    y = (np.random.default_rng(0).random(3000) < 0.3).astype(int)
    copies = np.arange(3000)
    copies[100:130] = np.arange(30)
    plain, tied = dataset(y), dataset(y, clusters=copies)
    for a, b in [*zip(a_pass(plain), a_pass(tied), strict=True), (holdout(plain, 0), holdout(tied, 0))]:
        assert len(np.setdiff1d(a.test, b.test)) <= 20
    for a, b in zip(*(rows_of(data, [300], 3, "subsample") for data in (plain, tied)), strict=True):
        assert len(np.setdiff1d(a, b)) <= 10


@pytest.mark.parametrize("stratify", [True, False])
def test_a_plain_holdout_is_train_test_splits(stratify):
    y = np.arange(103) % 3 == 0
    split = holdout(dataset(y.astype(int), stratify=stratify), 7)
    train, test = train_test_split(
        np.arange(103), test_size=0.2, random_state=7, stratify=y if stratify else None
    )
    assert (list(split.train), list(split.test)) == (list(train), list(test))


def test_unshuffled_folds_are_grid_search_cvs():
    data = dataset(np.arange(50) % 4 // 3)
    expected = [list(test) for _, test in StratifiedKFold(5).split(data.X, data.y)]
    assert [list(each.test) for each in folds(data, data.pool, 5, stream(0, "f"), shuffle=False)] == expected


def test_a_file_sorted_by_label_is_split_evenly_and_fairly():
    data = dataset([0] * 180 + [1] * 20)
    tests = [a_pass(data, 0, number)[0].test for number in range(500)]
    assert {int(data.y[test].sum()) for test in tests} == {4}
    share = np.bincount(np.concatenate(tests)) / 500
    assert np.abs(share - 0.2).max() < 4.5 * np.sqrt(0.2 * 0.8 / 500)


def test_a_rare_class_is_in_every_training_side_and_in_a_holdout():
    data = dataset([0] * 798 + [1] * 2, np.arange(800) % 400, test_size=0.1)
    for seed in range(20):
        assert data.y[holdout(data, seed).test].sum() == 1
        assert min(data.y[split.train].sum() for split in a_pass(data, seed)) == 1


def test_copies_in_a_bootstrap_sample_share_their_fold():
    data = dataset(np.arange(60) % 2)
    (rows,) = rows_of(data, [100], 1, "bootstrap")
    assert all(not set(each.train) & set(each.test) for each in folds(data, rows, 5, stream(0, "f")))


def test_folds_in_time_only_look_back():
    order = np.random.default_rng(0).permutation(60)
    data = dataset(np.arange(60) % 2, pool=order, time="day")
    when = np.argsort(order)
    splits = folds(data, np.arange(60), 5, stream(0, "f"))
    assert len(splits) == 5
    assert all(when[each.train].max() < when[each.test].min() for each in splits)


@pytest.mark.parametrize("sampling", ["subsample", "bootstrap"])
def test_draws_take_whole_groups(sampling):
    groups = np.arange(120) // 4
    for rows in rows_of(dataset(groups % 2, groups), [10], 5, sampling):
        assert len(rows) == 40
        assert all(len(set(np.bincount(rows, minlength=120)[groups == each])) == 1 for each in range(30))


def test_more_repeats_or_sizes_leave_earlier_draws_as_they_were():
    data = dataset(np.arange(100) % 2)
    few, more = rows_of(data, [20], 2, "bootstrap"), rows_of(data, [20, 50], 4, "bootstrap")
    assert np.array_equal(few, more[0:4:2])
    assert not np.array_equal(few[0], few[1])


def test_halves_share_no_row():
    data = dataset(np.arange(100) % 2)
    assert sorted([*half_of(data, 0, 2), *half_of(data, 0, 3)]) == list(range(100))
