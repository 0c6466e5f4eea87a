import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics as sk

from errbar.errors import InputError
from errbar.stats.intervals.sketch import MAX_BUCKETS, assign_buckets, sketch
from errbar.stats.metrics import METRICS, Prediction, get_metric

CLASSES = {"binary": 2, "multiclass": 4, "regression": 0}
EACH = [(name, CLASSES[task]) for name, metric in METRICS.items() for task in metric.tasks]


def example(k, n=300):
    rng = np.random.default_rng(k)
    if not k:
        y = rng.lognormal(size=n)
        return y, Prediction(value=0.7 * y + rng.lognormal(size=n))
    y = rng.choice(k, n, p=np.arange(k, 0, -1) / np.arange(k + 1).sum())
    proba = softmax(np.round(np.eye(k)[y] + rng.normal(size=(n, k))), axis=1)  # rounded, so there are ties
    return y, Prediction(proba.argmax(axis=1), proba[:, 1] if k == 2 else proba, proba)


def reference(name, k):
    average = "binary" if k == 2 else "macro"
    return {
        "roc_auc": partial(sk.roc_auc_score, multi_class="ovr"),
        "accuracy": sk.accuracy_score,
        "error": sk.zero_one_loss,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "precision": partial(sk.precision_score, average=average, zero_division=0),
        "recall": partial(sk.recall_score, average=average, zero_division=0),
        "f1": partial(sk.f1_score, average=average, zero_division=0),
        "average_precision": sk.average_precision_score,
        "log_loss": sk.log_loss,
        "brier": lambda y, p, **more: sk.brier_score_loss(y, p[:, 1] if k == 2 else p, **more),
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
        "rmsle": sk.root_mean_squared_log_error,
        "mape": sk.mean_absolute_percentage_error,
        "r2": sk.r2_score,
    }[name]


@pytest.mark.parametrize(("name", "k"), EACH)
def test_score_is_scikit_learns(name, k):
    metric, (y, prediction) = pickle.loads(pickle.dumps(get_metric(name))), example(k)
    output = getattr(prediction, metric.needs)
    score = metric.score(y, Prediction(**{metric.needs: output}), k)
    assert score == pytest.approx(reference(name, k)(y, output), abs=1e-12)
    assert metric.low <= score <= metric.high


@pytest.mark.parametrize(("name", "k"), EACH)
def test_influence_is_the_slope_of_scikit_learns_score_in_the_rows_weights(name, k):
    metric, (y, prediction) = get_metric(name), example(k)
    score = partial(reference(name, k), y, getattr(prediction, metric.needs))
    influence = metric.influence(y, prediction, k)
    for step in 1e-5 * np.random.default_rng(0).normal(size=(2, len(y))):
        change = (score(sample_weight=1 + step) - score(sample_weight=1 - step)) / 2
        assert np.mean(influence * step) == pytest.approx(change, rel=1e-5)
    assert influence.mean() == pytest.approx(0, abs=1e-12)


AWKWARD = st.sampled_from([0.0, -0.0, 5e-324, -5e-324, 1.0, np.nextafter(1, 2), -1.0, np.inf, -np.inf])


@given(*[st.lists(AWKWARD | st.floats(allow_nan=False), min_size=1, max_size=8)] * 2)
def test_auc_counts_pairs_exactly(positives, negatives):
    pairs = np.array([[(p > n) + (p == n) / 2 for n in negatives] for p in positives])
    y, rank = np.repeat([1, 0], pairs.shape), np.array(positives + negatives)
    auc, before = get_metric("roc_auc"), rank.copy()
    assert auc.score(y, Prediction(rank=rank), 2) == pytest.approx(pairs.mean())
    placements = [(pairs.mean(axis=1 - i) - pairs.mean()) * len(y) / pairs.shape[i] for i in (0, 1)]
    assert auc.influence(y, Prediction(rank=rank), 2) == pytest.approx(np.concatenate(placements))
    assert rank.tobytes() == before.tobytes()


@given(st.lists(AWKWARD, max_size=6), st.sampled_from([1e-300, 1.0, 1e300]), st.integers(0, 99))
def test_auc_of_many_rows_is_exact_with_late_ties_and_extremes(tail, scale, seed):
    rng = np.random.default_rng(seed)
    rank = np.concatenate([scale * rng.normal(size=600), tail])
    y = rng.integers(2, size=len(rank))
    above, below = rank[y == 1, None], rank[y == 0]
    pairs = (above > below) + (above == below) / 2
    assert get_metric("roc_auc").score(y, Prediction(rank=rank), 2) == pairs.mean()


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "recall"])
def test_no_positives_give_nan(name):
    y, prediction = np.zeros(3, int), Prediction(np.array([0, 1, 0]), np.array([0.1, 0.9, 0.2]))
    assert np.isnan(get_metric(name).score(y, prediction, 2))
    assert np.isnan(get_metric(name).influence(y, prediction, 2)).all()


@pytest.mark.parametrize("nan", [np.nan, -np.nan])
def test_a_nan_rank_gives_nan(nan):
    assert np.isnan(
        get_metric("roc_auc").score(np.array([0, 1, 1]), Prediction(rank=np.array([0, nan, 1])), 2)
    )


@pytest.mark.parametrize("name", ["precision", "recall", "f1"])
@pytest.mark.parametrize(("y", "value", "k"), [([0, 1, 1], [0, 0, 0], 2), ([0, 1, 1, 1], [0, 1, 3, 0], 5)])
def test_classes_that_are_never_predicted_or_never_occur(name, y, value, k):
    score = get_metric(name).score(np.array(y), Prediction(np.array(value)), k)
    assert score == pytest.approx(reference(name, k)(y, value))


def test_an_unknown_metric_gets_the_nearest_spelling():
    with pytest.raises(InputError, match="Did you mean 'roc_auc'"):
        get_metric("rocauc")


@given(st.integers(1, 2000), st.booleans())
def test_buckets_hold_whole_units_evenly(count, ordered):
    clusters = 7 * np.random.default_rng(count).permutation(count).repeat(2)
    buckets, k = assign_buckets(clusters, ordered)
    assert (buckets[::2] == buckets[1::2]).all()
    assert np.ptp(np.bincount(buckets[::2], minlength=k)) <= 1
    assert (np.diff(buckets) >= 0).all() if ordered else k == min(count, MAX_BUCKETS)


def test_a_sketch_keeps_the_variance_of_a_mean_of_grouped_rows():
    rng, clusters = np.random.default_rng(0), np.arange(4000).repeat(5)
    buckets, k = assign_buckets(clusters)
    found = [np.square(sketch(rng.normal(size=4000)[clusters], buckets, k)).sum() for _ in range(30)]
    assert np.mean(found) == pytest.approx(1 / 4000, rel=0.05)


@pytest.mark.parametrize(("name", "k"), EACH)
def test_no_constant_beats_doing_nothing(name, k):
    metric, (y, _), rng = get_metric(name), example(k), np.random.default_rng(0)
    everyone = np.zeros(len(y), dtype=int)
    best = metric.score(y, metric.best_constant(y, k).take(everyone), k)
    for i in range(60):
        proba = rng.dirichlet(np.ones(k or 1), 1)
        rival = Prediction(np.array([i % k if k else y[i]]), proba[:, 1] if k == 2 else proba, proba)
        assert metric.sign * (metric.score(y, rival.take(everyone), k) - best) <= 1e-12
