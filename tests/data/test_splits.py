import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold, train_test_split

from errbar.data.dataset import Column, Dataset
from errbar.data.draws import repeated_draws
from errbar.data.splits import RepeatedSplit, folds, holdout, split_sizes, stream


def dataset(y, groups=None, **fields):
    y = np.asarray(y)
    fields = {"groups": groups, "units": groups, "pool": np.arange(len(y))} | fields
    return Dataset("t", np.zeros((len(y), 1)), y, (Column("x"),), "y", "binary", ("no", "yes"), **fields)


def rows_of(data, sizes, repeats, sampling, seed=0):
    draws = repeated_draws(data, seed, "curve", sizes, repeats, sampling)
    return [draw.take(data, draw.split.make(data).train)[0] for draw in draws]


grouped_tables = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 12)), min_size=2, max_size=80).filter(
    lambda rows: len({group for _, group in rows}) > 1
)


@given(grouped_tables, st.integers(0, 99), st.floats(0.01, 0.99))
def test_splits_and_folds_keep_groups_whole(rows, seed, test_size):
    y, groups = np.array(rows).T
    data = dataset(y, groups, test_size=test_size)
    split, inner = RepeatedSplit(seed, 0).make(data), folds(data, data.pool, 5, stream(seed, "folds"))
    for each in [split, *inner]:
        assert sorted([*each.train, *each.test]) == list(data.pool)
        assert not set(groups[each.train]) & set(groups[each.test])
    assert (data.size_of(split.train), data.size_of(split.test)) == split_sizes(data)
    assert sorted(np.concatenate([each.test for each in inner])) == list(data.pool)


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
    tests = [RepeatedSplit(0, repeat).make(data).test for repeat in range(500)]
    assert {int(data.y[test].sum()) for test in tests} <= {3, 4, 5}
    share = np.bincount(np.concatenate(tests)) / 500
    assert np.abs(share - 0.2).max() < 4.5 * np.sqrt(0.2 * 0.8 / 500)


def test_a_rare_class_is_on_both_sides_of_every_split():
    data = dataset([0] * 798 + [1] * 2, test_size=0.1)
    assert {int(data.y[RepeatedSplit(0, repeat).make(data).test].sum()) for repeat in range(50)} == {1}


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
    first, second = rows_of(dataset(np.arange(100) % 2), [40], 2, "halves")
    assert len(set(first) | set(second)) == 80
