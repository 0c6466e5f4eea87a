import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import plain_preprocessing

from errbar.data.dataset import Column
from errbar.models.preprocess import Encoder, Layout, Preprocess

COLUMNS = (
    Column("kind", "category", ("a", "b", "c", "d")),
    Column("whole"),
    Column("gappy"),
    Column("constant"),
    Column("empty in training"),
    Column("flag", "boolean", ("no", "yes")),
)


def table(rng, n, training):
    gappy = np.where(rng.random(n) < 0.3, np.nan, rng.normal(1e4, 3, n))
    empty = np.full(n, np.nan) if training else rng.normal(size=n)
    whole = np.where(rng.random(n) < 0.2 * (not training), np.nan, rng.normal(size=n))
    return np.column_stack(
        [rng.integers(1, 5, n), whole, gappy, np.full(n, 0.1), empty, rng.integers(2, size=n)]
    )


def encoder(scale="standard", impute="mean", columns=COLUMNS, most=None):
    return Encoder(Layout(columns), Preprocess(scale=scale, impute=impute, max_categories=most))


def encoded(encoder, X):
    return encoder.encode(SimpleNamespace(X=X), np.arange(len(X)))


@pytest.mark.parametrize("impute", ["mean", "median", "none"])
@pytest.mark.parametrize("scale", ["standard", "minmax", "none"])
@given(st.integers(0, 10**6), st.integers(3, 30))
def test_counts_give_scikit_learns_result_on_repeated_rows(scale, impute, seed, n):
    rng = np.random.default_rng(seed)
    train, test, counts = table(rng, n, True), table(rng, 20, False), rng.integers(1, 4, n)
    with warnings.catch_warnings(action="ignore"):  # about the empty column
        plain = plain_preprocessing(SimpleNamespace(columns=COLUMNS), scale, impute).fit(
            np.repeat(train, counts, 0)
        )
        expected = plain.transform(np.vstack([train, test]))
    ours = encoder(scale, impute)
    got = np.vstack([ours.fit_encode(train.copy(), counts.astype(float)), encoded(ours, test)])
    known = ~np.isnan(expected)  # scikit-learn cannot scale a column that it has never seen filled
    assert got.shape == expected.shape == (n + 20, len(ours.names()))
    np.testing.assert_allclose(got[known], expected[known], atol=1e-8)


def test_unseen_and_crowded_out_categories_are_all_zeros():
    ours = encoder(columns=COLUMNS[:1], most=2)
    ours.fit_encode(np.array([[1.0], [1], [2], [3], [3]]), np.ones(5))
    assert ours.names() == ["kind = b", "kind = d"]
    assert encoded(ours, np.arange(5.0)[:, None]).tolist() == [[0, 0], [1, 0], [0, 0], [0, 1], [0, 0]]
