"""The tree engine against scikit-learn: the very tree without chance or ties, the same trees on average."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from made_up import context_of, plain_pipeline, plain_preprocessing
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from errbar import engines
from errbar.data.dataset import Column, Dataset
from errbar.engines import plain, trees
from errbar.engines.sample import Sample
from errbar.engines.trees import fitting, ranks
from errbar.models.model import Model
from errbar.models.preprocess import Preprocess

ALL = ("value", "rank", "proba")


def table(seed, rows, n_classes, *, mixed=True):
    """Numbers, one rounded and two with gaps, and categories. With `n_classes` 0, a regression."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 6)).astype(np.float32).astype(float)
    signal = X[:, 0] + X[:, 1] * X[:, 2] + (X[:, 4] > 0) + rng.normal(size=rows)
    columns = [Column(f"x{j}") for j in range(6)]
    if mixed:
        X[:, 1] = (X[:, 1] * 2).round()
        X[rng.random(rows) < 0.2, 2] = X[rng.random(rows) < 0.02, 3] = np.nan
        X[:, 4], X[:, 5] = np.digitize(X[:, 4], [-2.5, -1, 0, 0.5, 2]), X[:, 5] > 0
        columns[4:] = Column("x4", "category", tuple("abcde")), Column("x5", "boolean", ("no", "yes"))
    cuts = np.quantile(signal, np.linspace(0.2, 1, n_classes + 1)[1:-1])
    task = {0: "regression", 2: "binary"}.get(n_classes, "multiclass")
    y, classes = np.digitize(signal, cuts) if n_classes else signal, tuple(map(str, range(n_classes)))
    return Dataset("made up", X, y, tuple(columns), "y", task, classes, np.arange(rows))


def model_of(kind, data, impute="mean", **params):
    pair = {
        "tree": (DecisionTreeRegressor, DecisionTreeClassifier),
        "forest": (RandomForestRegressor, RandomForestClassifier),
    }[kind]
    preprocess = Preprocess(scale="standard", impute=impute, max_categories=100)
    return Model(kind, kind, pair[bool(data.classes)](**params), preprocess)


def fit(model, data, rows=None, seed=0):
    assert engines.engine_for(model, data, ("value",)) is trees
    return engines.fit(model, Sample(data, data.pool if rows is None else rows, seed), ("value",))


def output(fitted, data, rows=None):
    rows = data.pool if rows is None else rows
    return fitted.predict(data, rows, ALL).proba if data.classes else fitted.predict(data, rows).value


def impurity(y, weights, n_classes, criterion):
    if not n_classes:
        return weights @ (y - np.average(y, weights=weights)) ** 2
    totals = np.bincount(y, weights)
    shares = totals[totals > 0] / totals.sum()
    return totals.sum() * (-shares @ np.log2(shares) if criterion == "entropy" else 1 - shares @ shares)


def nodes_with_rows(fitted, data, rows):
    """Each node of the first tree: its depth, its rows' positions, and those that go right or None."""
    X, nodes = fitted.features(data, rows), fitted.estimator.groves[0].nodes
    pending = [(0, 0, np.arange(len(rows)))]
    while pending:
        number, depth, held = pending.pop()
        threshold, column, child = nodes[number].item()
        right = X[held, ~column] == threshold if column < 0 else X[held, column] > threshold
        yield depth, held, right if child else None
        if child:
            pending += [(child, depth + 1, held[~right]), (child + 1, depth + 1, held[right])]


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(2, 70) | st.integers(300, 2000),
    n_classes=st.sampled_from([0, 2, 3, 7]),
    entropy=st.booleans(),
    leaf=st.sampled_from([1, 1, 2, 5]),
    weighted=st.booleans(),
    impute=st.sampled_from(["mean", "median"]),
)
def test_every_split_is_as_good_as_scikit_learns_best(seed, rows, n_classes, entropy, leaf, weighted, impute):
    """This holds however ties are broken, and on a bootstrap sample with gaps and categories."""
    data, params = table(seed, 2 * rows, n_classes), {"min_samples_leaf": leaf}
    train = np.random.default_rng(seed).integers(2 * rows, size=rows)
    y, weights = data.y[train], np.ones(rows)
    if n_classes:
        params["criterion"] = "entropy" if entropy else "gini"
    model = model_of("tree", data, impute, **params)
    stump, deepest = model.at(max_depth=1).estimator, 3 if rows > 70 else rows
    model = model.at(max_depth=deepest)
    if n_classes and weighted:
        model, weights = model.at(class_weight={0: 0.3, 1: 2.7}), np.select([y == 0, y == 1], [0.3, 2.7], 1)
    X = plain_preprocessing(data, "none", impute).fit_transform(data.X[train]) if rows > 9 else None
    fitted = fit(model, data, train)
    predicted = output(fitted, data, train)

    def cost(*parts):
        return sum(impurity(y[part], weights[part], n_classes, params.get("criterion")) for part in parts)

    for depth, held, right in nodes_with_rows(fitted, data, train):
        if right is None:
            target = np.eye(n_classes)[y[held]] if n_classes else y[held]
            assert_allclose(predicted[held[0]], np.average(target, axis=0, weights=weights[held]), atol=1e-12)
        else:
            assert min(right.sum(), (~right).sum()) >= leaf
        if X is not None and depth < deepest:
            sides = stump.fit(X[held], y[held], weights[held]).apply(X[held])
            theirs = [held[sides == side] for side in np.unique(sides)]
            ours = [held] if right is None else [held[right], held[~right]]
            assert cost(*ours) == pytest.approx(cost(*theirs), abs=1e-9)


@pytest.mark.parametrize(
    ("n_classes", "params"),
    [
        (0, {"min_samples_leaf": 30}),
        (0, {"min_samples_split": 0.03, "min_weight_fraction_leaf": 0.005}),
        (0, {"min_impurity_decrease": 0.004, "min_samples_leaf": 10}),
        (2, {"max_depth": 4, "min_samples_leaf": 0.02}),
        (2, {"min_impurity_decrease": 0.002, "class_weight": "balanced"}),
        (2, {"min_impurity_decrease": 0.004, "criterion": "entropy"}),
        (5, {"min_impurity_decrease": 0.001}),
        (5, {"max_depth": 4, "criterion": "log_loss", "class_weight": "balanced"}),
    ],
)
def test_without_chance_or_ties_it_grows_scikit_learns_very_tree(n_classes, params):
    data, train, test = table(1, 9000, n_classes), np.arange(6000), np.arange(6000, 9000)
    model = model_of("tree", data, **params)
    fitted, theirs = fit(model, data, train), plain_pipeline(data, model.estimator)
    theirs.fit(data.X[train], data.y[train])
    assert len(fitted.estimator.groves[0].nodes) == theirs[-1].tree_.node_count > 9
    expected = theirs.predict_proba(data.X[test]) if n_classes else theirs.predict(data.X[test])
    assert_allclose(output(fitted, data, test), expected, atol=1e-12)


def test_a_deep_tree_on_many_rows_parts_them_as_scikit_learn_does():
    data = table(2, 20_000, 0, mixed=False)
    X = (data.X.argsort(axis=0).argsort(axis=0)).astype(float)  # scikit-learn merges values within 1e-7
    data = replace(data, X=X)
    model = model_of("tree", data, min_samples_leaf=2)
    assert_allclose(output(fit(model, data), data), model.estimator.fit(X, data.y).predict(X), atol=1e-9)


@pytest.mark.parametrize(
    ("n_classes", "params"),
    [
        (2, {}),
        (4, {"criterion": "entropy", "min_samples_leaf": 3}),
        (2, {"class_weight": "balanced", "max_samples": 0.5}),
        (3, {"class_weight": "balanced_subsample", "max_depth": 5}),
        (2, {"bootstrap": False, "max_features": 1, "class_weight": {0: 4}, "min_samples_split": 9}),
        (0, {"max_features": 0.3}),
    ],
)
def test_with_chance_its_trees_have_scikit_learns_mean_score_depth_and_leaves(n_classes, params):
    data, train, test, count = table(3, 600, n_classes), np.arange(200), np.arange(200, 600), 150
    model = model_of("forest", data, n_estimators=count, random_state=0, **params)
    pipeline = plain_pipeline(data, model.estimator).fit(data.X[train], data.y[train])
    X, truth = pipeline[0].transform(data.X[test]), np.eye(n_classes)[data.y] if n_classes else data.y
    theirs, ours = [], []
    for seed, tree in enumerate(pipeline[-1].estimators_):
        predicted = tree.predict_proba(X) if n_classes else tree.predict(X)
        theirs.append([np.mean((predicted - truth[test]) ** 2), tree.get_depth(), tree.get_n_leaves()])
        fitted = fit(model.at(n_estimators=1, random_state=seed), data, train)
        nodes = fitted.estimator.groves[0].nodes
        depths = np.zeros(len(nodes), int)
        for parent in np.flatnonzero(nodes["child"]):
            depths[nodes["child"][parent] :][:2] = depths[parent] + 1
        loss = np.mean((output(fitted, data, test) - truth[test]) ** 2)
        ours.append([loss, depths.max(), (len(nodes) + 1) / 2])
    error = np.sqrt((np.var(ours, axis=0) + np.var(theirs, axis=0)) / count)
    assert (np.abs(np.mean(ours, axis=0) - np.mean(theirs, axis=0)) <= 4 * error).all()


@pytest.mark.parametrize("n_classes", [0, 2, 5])
def test_a_forest_read_off_a_larger_one_is_the_one_that_would_be_grown(monkeypatch, n_classes):
    data = table(4, 300, n_classes)
    shapes = [(30, None), (30, 3), (7, None), (7, 1)]
    models = [model_of("forest", data, n_estimators=count, max_depth=depth) for count, depth in shapes]
    alone = [output(fit(model, data), data) for model in models]
    grown, grow = [], fitting.grow
    monkeypatch.setattr(fitting, "grow", lambda *args: grown.append(1) or grow(*args))
    for order, growths in [([0, 1, 2, 3], 1), ([3, 1, 2, 0], 4)]:
        sample = Sample(data, data.pool, 0)
        grown.clear()
        for i in order:
            assert_array_equal(output(engines.fit(models[i], sample, ("value",), True), data), alone[i])
        assert len(grown) == growths
    assert engines.families(models[::-1], data, ("value",)) == [[3, 2, 1, 0]]


@given(seed=st.integers(0, 10**6), rows=st.integers(1, 40), fill=st.sampled_from([-9, -1, 0, 0.5, 9]))
@example(seed=0, rows=1, fill=0)
def test_a_samples_ranks_are_those_of_sorting_it(seed, rows, fill):
    rng = np.random.default_rng(seed)
    X = rng.choice([-1, 0, 1, 2, np.nan], size=(60, 3))
    sample, columns = rng.integers(60, size=rows), np.array([2, 0])
    found = ranks.sort_sample(X, sample, columns, np.full(2, float(fill)))
    for j, column in enumerate(np.nan_to_num(X[sample][:, columns], nan=fill).T):
        values, positions = np.unique(column, return_inverse=True)
        assert_array_equal(found.ranks[j], positions)
        assert_array_equal(found.values[found.first_value[j] : found.first_value[j + 1]], values)


def test_a_table_is_sorted_once_for_all_its_draws_and_targets(monkeypatch):
    data, sorts, sort = table(5, 200, 2, mixed=False), [], ranks.sort
    monkeypatch.setattr(ranks, "sort", lambda X: sorts.append(X.shape) or sort(X))
    for each in (data, replace(data, y=1 - data.y)):
        for start in (0, 50):
            fit(model_of("tree", data), each, np.arange(start, start + 100))
    assert sorts == [(200, 6)]


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e-12, 0), (1e200, 0), (1, 1e9)])
def test_the_targets_units_change_nothing(scale, offset):
    data = table(6, 300, 0)
    model = model_of("forest", data, n_estimators=5, min_samples_leaf=3)
    other = replace(data, y=data.y * scale + offset)
    assert_allclose(
        (output(fit(model, other), other) - offset) / scale, output(fit(model, data), data), atol=1e-5
    )


def test_a_wild_cell_hides_no_other_difference():
    data = table(7, 200, 0, mixed=False)
    data.X[0], data.y[1] = 1e300, 1e15
    assert_array_equal(output(fit(model_of("tree", data), data), data), data.y)


def test_gaps_and_levels_that_the_sample_never_saw_go_as_in_the_plain_pipeline():
    data = table(8, 3000, 0)
    data.y[:] += 3 * data.X[:, 4] + 3 * np.nan_to_num(data.X[:, 3])
    is_usual = ~np.isnan(data.X[:, 3]) & (data.X[:, 4] < 5)
    train, test = np.flatnonzero(is_usual), np.flatnonzero(~is_usual)
    model = model_of("tree", data, max_depth=3)
    theirs = plain_pipeline(data, model.estimator).fit(data.X[train], data.y[train])
    assert_allclose(output(fit(model, data, train), data, test), theirs.predict(data.X[test]))


def test_it_grows_on_a_transformers_output():
    data = table(9, 2000, 0)
    model = replace(model_of("tree", data, min_samples_leaf=40), transformer=PCA(3))
    theirs = plain_pipeline(data, make_pipeline(PCA(3), model.estimator)).fit(data.X, data.y)
    assert_allclose(output(fit(model, data), data), theirs.predict(data.X))


def test_a_fitted_forest_pickles_and_keeps_a_column_for_a_class_that_it_never_saw():
    data, other = table(10, 200, 3), table(11, 50, 3)
    fitted = fit(model_of("forest", data, n_estimators=5), data, np.flatnonzero(data.y != 1))
    prediction = pickle.loads(pickle.dumps(fitted)).predict(other, other.pool, ALL)
    assert_array_equal(prediction.proba, output(fitted, other))
    assert_array_equal(prediction.value, prediction.proba.argmax(axis=1))
    assert_allclose(prediction.proba.sum(axis=1), 1)
    assert not prediction.proba[:, 1].any()


@pytest.mark.parametrize(
    "params", [{"ccp_alpha": 0.1}, {"max_leaf_nodes": 5}, {"max_depth": 0}, {"criterion": "poisson"}]
)
@pytest.mark.parametrize("n_classes", [0, 2])
def test_other_parameters_take_the_plain_engine(params, n_classes):
    data = table(0, 20, n_classes)
    assert engines.engine_for(model_of("forest", data, **params), data, ("value",)) is plain


def test_the_dotted_name_stays_scikit_learns_own():
    data = table(0, 20, 2)
    model = replace(model_of("forest", data), kind="sklearn.ensemble.RandomForestClassifier")
    assert engines.engine_for(model, data, ("value",)) is plain


def test_numba_comes_with_the_first_tree_from_its_cache_and_starts_no_thread():
    fitting.warm_up(table(0, 20, 2))
    script = (
        "import sys, threading, errbar, errbar.engines; forest = errbar.SubspaceForest(2)\n"
        "assert 'numba' not in sys.modules\n"
        "forest.fit([[0, 1], [1, 0]], [0, 1]); assert threading.active_count() == 1"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_code_is_compiled_once_with_a_notice_where_the_install_is_read_only(tmp_path):
    (tmp_path / "__pycache__").write_text("a file, so that not even root can cache here")
    (tmp_path / "loop.py").write_text(
        "from errbar.engines.trees.compiling import compiled, noticed\n"
        "@compiled\ndef double(x): return 2 * x\n"
        "with noticed(): print(double(2))"
    )
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}

    def compiles(cache):
        own = environment | {"XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
        done = subprocess.run([sys.executable, "loop.py"], capture_output=True, text=True, env=own)
        assert done.stdout == "4\n", done.stderr
        return "Compiling" in done.stderr

    assert [compiles(tmp_path / "home"), compiles(tmp_path / "home")] == [True, False]
    assert compiles(tmp_path / "__pycache__" / "nowhere")


def test_it_grows_on_what_the_encoder_makes_of_text_and_crowded_categories():
    rng = np.random.default_rng(0)
    shop, is_glad = rng.integers(150, size=1500), rng.random(1500) < 0.5
    words = rng.choice(["parcel", "came", "today", "box", "again", "order", "the", "late"], (1500, 6))
    frame = pd.DataFrame({"shop": [f"shop {each}" for each in shop], "y": (shop % 2 == 0) & is_glad})
    frame["note"] = [
        " ".join([*some, "fine" if glad else "awful"]) for some, glad in zip(words, is_glad, strict=True)
    ]
    context = context_of(frame, "data.text=[note]", "data.categories=[shop]", models=["forest"])
    data, test = context.data, np.arange(1200, 1500)
    predicted = fit(context.models[0].at(n_estimators=20), data, np.arange(1200)).predict(data, test).value
    assert np.mean(predicted == data.y[test]) > 0.95  # either column alone gives 0.75
