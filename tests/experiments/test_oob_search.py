import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import train_test_split

import errbar

FIVE = ["n_estimators", "max_features", "criterion", "max_depth", "min_samples_leaf"]


def run(data=None, forest=(), options=(), **study):
    study = {
        "experiment": "oob_search",
        "data": {"target": "y"} | dict(options),
        "models": {"forest": {"kind": "subspace_forest"} | dict(forest)},
        "preprocess": {"scale": "none"},
        "report": False,
        "n_jobs": 1,
    } | study
    return errbar.run(study, data=data)


def table(n_classes=2):
    X, y = make_classification(200, 6, n_informative=4, n_classes=n_classes, flip_y=0.1, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    return frame, train_test_split(X, y, test_size=0.2, random_state=0, stratify=y)


def brute_force(forest, X, trees):
    """The rows that one of the first trees did not draw, and those trees' mean probabilities for them."""
    votes = [[] for _ in X]
    for i in range(trees):
        proba = np.zeros((len(X), len(forest.classes_)))
        forest.forest_.add_votes(X, proba, range(i, i + 1))
        for row in np.flatnonzero(forest.forest_.left_out()[i]):
            votes[row].append(proba[row])
    rows = [row for row, own in enumerate(votes) if own]
    return rows, np.array([np.mean(votes[row], axis=0) for row in rows])


def test_every_error_equals_a_brute_force_calculation():
    frame, (X, X_test, y, y_test) = table(3)
    grid = {"n_estimators": [2, 9], "max_features": [2, 4], "criterion": ["gini", "entropy"]}
    done = run(frame, {"grid": grid | {"min_samples_leaf": [5, 1]}})
    settings = done.tables["grid"]
    assert len(settings) == 16
    assert settings["best"].tolist().index(True) == settings["oob_error"].idxmin()
    for setting in settings.to_dict("records"):
        params = {name: setting[name] for name in FIVE if name != "max_depth"}
        forest = errbar.SubspaceForest(random_state=0, **params).fit(X, y)
        curve = []
        for trees in range(1, forest.n_estimators + 1):
            rows, proba = brute_force(forest, X, trees)
            curve.append((trees, np.mean(proba.argmax(axis=1) != y[rows]), len(rows)))
        assert (setting["oob_error"], setting["covered"]) == pytest.approx(curve[-1][1:])
        if setting["best"]:
            np.testing.assert_allclose(done.tables["oob"][["trees", "oob_error", "covered"]], curve)
            assert done.tables["test"]["test_error"][0] == pytest.approx(1 - forest.score(X_test, y_test))


def test_the_forest_tested_is_the_one_that_won():
    done = run(table()[0], {"n_estimators": 15, "grid": {"max_depth": [2, 4, 6, None]}})
    lowest = done.tables["grid"]["oob_error"].min()
    assert done.tables["oob"]["oob_error"].iloc[-1] == done.tables["test"]["oob_error"][0] == lowest
    assert done.tables["grid"]["max_depth"].tolist() == ["2", "4", "6", "None"]


def test_a_forest_read_off_a_deeper_one_scores_as_one_grown_to_that_depth():
    frame, (X, _, y, _) = table()
    grid = run(frame, {"n_estimators": 9, "grid": {"max_depth": [1, 3, 6, None]}}).tables["grid"]
    grown = [errbar.SubspaceForest(9, max_depth=depth, random_state=0).fit(X, y) for depth in (1, 3, 6, None)]
    assert grid["oob_error"].tolist() == [forest.oob_error_ for forest in grown]


def test_other_metrics_are_those_of_the_winner_on_the_test_rows():
    frame, (X, X_test, y, y_test) = table()
    metrics = run(frame, {"n_estimators": 9}, other_metrics=["brier"]).tables["metrics"].set_index("metric")
    proba = errbar.SubspaceForest(9, random_state=0).fit(X, y).predict_proba(X_test)
    assert metrics["score"]["brier"] == pytest.approx(brier_score_loss(y_test, proba[:, 1]))


@pytest.mark.parametrize(
    ("rows", "copies", "verdict", "words"),
    [(8000, 1, "yes", "holds on new"), (150, 1, "unclear", "agrees with"), (150, 4, "no", "does worse")],
)
def test_it_says_whether_the_out_of_bag_error_holds(tmp_path, rows, copies, verdict, words):
    """Near-copies among the training rows flatter the out-of-bag error."""
    X, y = make_classification(2 * rows, 6, flip_y=0.3, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    train = pd.concat([frame[:rows]] * copies)
    train.iloc[:, :6] += np.random.default_rng(0).normal(0, 1e-3, (len(train), 6))
    frame[rows:].to_csv(tmp_path / "test.csv", index=False)
    options = {"test_path": str(tmp_path / "test.csv"), "order": "none"}
    done = run(train, {"n_estimators": 20}, options, min_effect=0.02)
    (answer,), (found,) = done.answers["answers"], done.tables["test"].itertuples()
    assert (answer["answer"], words in done.answers["decision"]) == (verdict, True)
    assert found.shortfall == pytest.approx(found.test_error - found.oob_error)


def test_another_metric_picks_the_winner():
    frame, (X, X_test, y, y_test) = table()
    done = run(frame, {"grid": {"n_estimators": [3, 12]}}, metric="roc_auc", report=True)
    forest = errbar.SubspaceForest(12, random_state=0).fit(X, y)
    expected = [roc_auc_score(y[rows], p[:, 1]) for rows, p in (brute_force(forest, X, t) for t in (3, 12))]
    np.testing.assert_allclose(done.tables["grid"]["oob_score"], expected)
    assert done.tables["grid"]["best"].tolist() == [False, True]
    tested = roc_auc_score(y_test, forest.predict_proba(X_test)[:, 1])
    assert done.tables["test"]["score"][0] == pytest.approx(tested)


def course(real_data, **options):
    paths = {"path": "wine_course_train.csv", "test_path": "wine_course_test.csv"}
    return {key: str(real_data(name)) for key, name in paths.items()} | {"target": "label"} | options


def test_the_course_split_gives_the_reference_range(real_data):
    forest = dict(zip(FIVE, [35, 5, "gini", 25, 2], strict=True))
    options = course(real_data, duplicates="independent")
    tests = pd.concat(run(None, forest, options, seed=seed).tables["test"] for seed in range(10))
    assert 0.102 <= tests["oob_error"].median() <= 0.118
    assert 0.085 <= tests["test_error"].median() <= 0.106


def test_test_rows_that_training_holds_are_reported_apart(real_data):
    findings = run(None, {"n_estimators": 5}, course(real_data)).answers["findings"]
    assert "score_with_seen" in [finding["code"] for finding in findings]


def test_the_wine_study_searches_and_draws_all_five(real_data):
    real_data("winequality-red.csv")
    done = errbar.run("wine_forest", ["models.subspace_forest.grid.n_estimators=[3,6]", "n_jobs=1"])
    assert (done.tables["grid"][FIVE].nunique() > 1).all()
    drawn = (done.path / "figures" / "parameters.svg").read_text()
    assert all(name in drawn for name in FIVE)


def people(jitter):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 4)).repeat(4, axis=0) + rng.normal(0, jitter, (400, 4))
    return pd.DataFrame(X).add_prefix("x").assign(y=np.arange(400) // 4 % 2, person=np.arange(400) // 4)


@pytest.mark.parametrize(
    ("jitter", "leaky", "whole"),
    [
        (1e-3, {"drop": ["person"]}, {"group": "person"}),
        (0, {"drop": ["person"], "duplicates": "independent"}, {"drop": ["person"]}),
    ],
)
def test_the_bootstrap_draws_groups_and_identical_rows_whole(jitter, leaky, whole):
    errors = [
        run(people(jitter), {"n_estimators": 20}, each).tables["test"]["oob_error"][0]
        for each in (leaky, whole)
    ]
    assert errors[0] < 0.15
    assert errors[1] > 0.35  # the labels are noise


def test_on_noise_the_corrected_error_is_a_coin_toss():
    tests = []
    for rng in map(np.random.default_rng, range(24)):
        frame = pd.DataFrame(rng.normal(size=(150, 30))).add_prefix("x").assign(y=np.arange(150) % 2)
        grid = {"random_state": list(range(10)), "max_depth": [2, 4]}
        tests.append(run(frame, {"n_estimators": 8, "max_features": 2, "grid": grid}).tables["test"])
    means = pd.concat(tests)[["oob_error", "corrected"]].mean()
    assert means["oob_error"] < 0.46
    assert means["corrected"] == pytest.approx(0.5, abs=0.04)


def test_a_setting_that_fails_is_shown_and_cannot_win():
    grid = run(table()[0], {"n_estimators": 3, "grid": {"max_features": [50, 2]}}).tables["grid"]
    assert grid["best"].tolist() == [False, True]
    assert "only 6 features" in grid["failure"][0]
    with pytest.raises(errbar.RunError, match="failed at every setting"):
        run(table()[0], {"max_features": 50})


def test_with_time_it_chooses_on_later_rows_and_tests_a_forest_grown_on_all():
    """The label comes in spells that a drifting column tells apart, which helps only with hindsight."""
    rng, day = np.random.default_rng(0), np.arange(1000)
    y = (rng.random(50) < 0.5).astype(int)[day // 20]
    X = np.column_stack([np.sqrt(day) + rng.normal(0, 0.01, 1000), y + rng.normal(size=1000)])
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y, day=day)
    forest = {"n_estimators": 20, "max_features": 2, "grid": {"max_depth": [1, None]}}
    done = run(frame, forest, {"time": "day"}, report=True)

    def grown(depth, end):
        return errbar.SubspaceForest(20, max_features=2, max_depth=depth, random_state=0).fit(
            X[:end], y[:end]
        )

    assert grown(None, 800).oob_error_ < 0.1
    expected = [1 - grown(depth, 640).score(X[640:800], y[640:800]) for depth in (1, None)]
    np.testing.assert_allclose(done.tables["grid"]["oob_error"], expected)
    assert min(expected) > 0.2
    winner = grown([1, None][np.argmin(expected)], 800)
    assert done.tables["test"]["test_error"][0] == pytest.approx(1 - winner.score(X[800:], y[800:]))


def test_telco_with_the_default_model(real_data):
    data = {"path": str(real_data("Telco-Customer-Churn.csv")), "target": "Churn"}
    smaller = ["models.subspace_forest.n_estimators=10", "report=false", "n_jobs=1"]
    test = errbar.run({"experiment": "oob_search", "data": data}, smaller).tables["test"]
    assert 0.17 < test["test_error"][0] < 0.25  # doing nothing gives 0.265


@pytest.mark.parametrize(
    ("study", "reason"),
    [({"data": "diabetes"}, "read as a number"), ({"data": "iris", "models": ["knn"]}, "subspace_forest")],
)
def test_refusals(study, reason):
    with pytest.raises(errbar.InputError, match=reason):
        errbar.run({"experiment": "oob_search"} | study)


@pytest.mark.parametrize("metric", ["roc_auc", "brier"])
def test_the_corrected_score_is_that_of_all_the_trees(metric):
    X, y = make_classification(40_000, 6, n_informative=4, flip_y=0.2, random_state=0)
    X_train, _, y_train, _ = train_test_split(
        X[:4000], y[:4000], test_size=0.2, random_state=0, stratify=y[:4000]
    )
    proba = errbar.SubspaceForest(10, random_state=0).fit(X_train, y_train).predict_proba(X[4000:])
    truth = (roc_auc_score if metric == "roc_auc" else brier_score_loss)(y[4000:], proba[:, 1])
    frame = pd.DataFrame(X[:4000]).add_prefix("x").assign(y=y[:4000])
    (found,) = run(frame, {"n_estimators": 10}, metric=metric).tables["test"].itertuples()
    assert found.corrected_low < truth < found.corrected_high
    assert not found.corrected_low < found.oob_score < found.corrected_high
