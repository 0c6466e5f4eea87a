import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import errbar

KNN = {"knn": {"kind": "knn", "grid": {"n_neighbors": [25, 5, 1]}}}


def run(data=None, overrides=(), **study):
    study = {"experiment": "grid_search", "data": {"target": "y"} | study.pop("options", {})} | study
    if isinstance(data, str):
        study, data = study | {"data": data}, None
    return errbar.run({"report": False, "n_jobs": 1} | study, list(overrides), data=data)


def noise(rows, seed=0, columns=3):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x").assign(y=rng.permutation(rows) % 2)


def test_the_iris_study_gives_the_published_table():
    done = errbar.run("iris_svm")
    table, test = done.tables["cv_results"], done.tables["test"].iloc[0]
    assert table["param_C"].tolist() == [0.5, 0.5, 1, 1, 10, 10]
    assert table["param_kernel"].tolist() == ["linear", "rbf"] * 3
    assert table["mean_test_score"].round(6).tolist() == [0.958333, 0.941667, 0.95, 0.958333, 0.958333, 0.95]
    assert table["rank_test_score"].tolist() == [1, 6, 4, 1, 1, 4]
    assert table["best"].tolist() == table["one_se"].tolist() == [True] + [False] * 5
    assert (test.score, round(test.low, 3), test.high) == (1, 0.886, 1)
    assert test.corrected < test.cv_score
    assert {file.stem for file in done.path.glob("figures/*.png")} == {
        "score_against_time",
        "parameters",
        "winner",
    }


@pytest.mark.parametrize(("interval", "low"), [("wald", 1), ("exact", 0.025 ** (1 / 30))])
def test_the_other_intervals(interval, low):
    done = errbar.run("iris_svm", [f"experiment.interval={interval}", "report=false"])
    assert done.tables["test"]["low"][0] == pytest.approx(low)


def test_scores_equal_grid_search_cv():
    grid = {"C": [0.1, 1, 10], "gamma": [0.01, "scale"]}
    done = run("breast_cancer", models={"svm": {"kind": "svm", "grid": grid}}, metric="roc_auc")
    X, y = load_breast_cancer(return_X_y=True)
    y = y if errbar.load(done.path).answers["facts"]["positive"] == "benign" else 1 - y
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=0, stratify=y)
    piped = {f"svc__{name}": values for name, values in grid.items()}
    plain = GridSearchCV(make_pipeline(StandardScaler(), SVC()), piped, scoring="roc_auc").fit(X, y)
    table = done.tables["cv_results"]
    for name, expected in plain.cv_results_.items():
        assert name.replace("svc__", "") in table
        if name.endswith("test_score"):
            np.testing.assert_allclose(table[name], expected, atol=1e-12)
    assert done.tables["test"]["score"][0] == pytest.approx(plain.score(X_test, y_test))


def test_a_loss_is_minimised_and_none_stays_a_value():
    grid = {"max_depth": [1, 3, None], "n_estimators": [2, 8]}
    forest = {"kind": "sklearn.ensemble.RandomForestRegressor", "random_state": 0, "grid": grid}
    done = run("diabetes", models={"forest": forest}, preprocess={"scale": "none"})
    X, y = load_diabetes(return_X_y=True)
    X, _, y, _ = train_test_split(X, y, test_size=0.2, random_state=0)
    plain = GridSearchCV(RandomForestRegressor(random_state=0), grid, scoring="neg_root_mean_squared_error")
    expected, table = plain.fit(X, y).cv_results_, done.tables["cv_results"]
    np.testing.assert_allclose(table["mean_test_score"], -expected["mean_test_score"])
    np.testing.assert_array_equal(table["rank_test_score"], expected["rank_test_score"])
    assert table["param_max_depth"].tolist() == ["1", "1", "3", "3", "None", "None"]


def test_on_noise_the_winner_looks_good_and_its_corrected_score_does_not():
    models = {"tree": {"kind": "tree", "splitter": "random", "grid": {"random_state": list(range(25))}}}
    tests = [run(noise(100, seed, 10), models=models, metric="accuracy").tables["test"] for seed in range(8)]
    means = pd.concat(tests)[["cv_score", "corrected"]].mean()
    assert means["cv_score"] > 0.57
    assert means["corrected"] == pytest.approx(0.5, abs=0.04)


def test_a_corrected_auc_pools_folds_that_rank_on_different_scales():
    test = run("breast_cancer", models={"m": {"kind": "logistic", "grid": {"C": [1]}}}).tables["test"]
    assert test["corrected"][0] == pytest.approx(test["cv_score"][0], abs=0.005)


def test_settings_are_shown_as_written():
    grid = {"class_weight": [None, {"malignant": 5}]}
    table = run("breast_cancer", models={"tree": {"kind": "tree", "grid": grid}}).tables["cv_results"]
    assert table["param_class_weight"].tolist() == ["None", "{'malignant': 5}"]


@pytest.mark.parametrize("metric", ["accuracy", "error"])
def test_a_winner_no_better_than_doing_nothing_is_called_so(metric):
    texts = [
        run(data, models=KNN, metric=metric).answers["answers"][0]["text"] for data in (noise(200), "iris")
    ]
    assert ["doing nothing" in text for text in texts] == [True, False]


def test_a_setting_that_fails_is_shown_and_cannot_win():
    done = run("iris", models={"knn": {"kind": "knn", "grid": {"n_neighbors": [500, 5]}}}, report=True)
    table = done.tables["cv_results"]
    assert table["best"].tolist() == [False, True]
    assert np.isnan(table["mean_test_score"][0])
    assert "n_neighbors" in table["failure"][0]
    assert "1 of the settings failed" in done.answers["answers"][0]["text"]


def test_when_predictions_would_not_fit_only_the_leaders_are_kept(monkeypatch):
    whole = run("breast_cancer", models=KNN).tables
    monkeypatch.setattr("errbar.experiment.cross_validation.MAX_KEPT_CELLS", 1)
    bounded = run("breast_cancer", models=KNN).tables
    pd.testing.assert_series_equal(
        bounded["cv_results"]["mean_test_score"], whole["cv_results"]["mean_test_score"]
    )
    assert bounded["test"]["corrected"][0] == pytest.approx(whole["test"]["corrected"][0], abs=0.002)


def test_groups_stay_whole_in_the_folds():
    people = noise(80).assign(person=range(80)).loc[np.repeat(range(80), 4)].reset_index(drop=True)
    people["x0"] += np.random.default_rng(1).normal(0, 1e-3, len(people))
    by_row = run(people.drop(columns="person"), models=KNN, metric="accuracy").tables["test"]
    by_person = run(people, models=KNN, metric="accuracy", options={"group": "person"}).tables["test"]
    assert by_row["cv_score"][0] > 0.95
    assert by_person["cv_score"][0] < 0.7


def test_with_time_no_fold_sees_the_future():
    walk = noise(300).assign(day=range(300), x0=np.arange(300) * 1.01, y=np.arange(300) + 0.5)
    tree = {"tree": {"kind": "tree", "grid": {"max_depth": [2, None]}}}
    test = run(walk, models=tree, options={"time": "day"}).tables["test"]
    assert test["cv_score"][0] > 20  # a tree cannot follow a trend; between known rows it would be near 1


def test_a_sorted_file_beside_a_test_file_is_shuffled():
    line = noise(200).assign(x0=np.arange(200) * 1.01, y=np.arange(200) + 0.5)
    line.iloc[::2].to_csv("train.csv", index=False)
    line.iloc[1::2].to_csv("test.csv", index=False)
    tree = {"tree": {"kind": "tree", "grid": {"max_depth": [2, None]}}}
    test = run(models=tree, options={"path": "train.csv", "test_path": "test.csv"}).tables["test"]
    assert test["cv_score"][0] < 8


@pytest.mark.parametrize("data", ["iris", "diabetes"])
def test_the_default_models_have_grids(data):
    done = run(data, ["experiment.folds=2"])
    assert done.tables["cv_results"].groupby("model").size().min() > 1
    assert done.tables["test"][["low", "high", "corrected"]].notna().all(axis=None)


def test_telco(real_data):
    options = {"path": str(real_data("Telco-Customer-Churn.csv")), "target": "Churn"}
    test = run(models={"m": {"kind": "logistic", "grid": {"C": [0.01, 1]}}}, options=options).tables["test"]
    assert 0.82 < test["corrected"][0] < 0.87


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        (["models=[logistic]"], "nothing to search"),
        (["experiment.folds=500"], "not 500"),
        (["experiment.interval=wald", "metric=log_loss"], "share of rows"),
    ],
)
def test_refusals(overrides, reason):
    with pytest.raises(errbar.InputError, match=reason):
        run("iris", overrides)


@pytest.mark.parametrize("experiment", ["grid_search", "oob_search"])
def test_test_rows_of_one_class_are_refused_before_the_search(experiment):
    with pytest.raises(errbar.InputError, match="undefined on the 13 test rows, which are all 'a'"):
        run(noise(62).assign(y=["a"] * 60 + ["b"] * 2), experiment=experiment, metric="roc_auc")


@pytest.mark.parametrize("experiment", ["grid_search", "oob_search"])
def test_the_default_grids_find_a_good_model(experiment):
    done = errbar.run(
        {"experiment": experiment, "data": "iris"}, ["metric=accuracy", "report=false", "n_jobs=1"]
    )
    assert done.tables["test"]["score"].min() > 0.85
