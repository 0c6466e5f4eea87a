import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import errbar


def run(*overrides, data=None):
    target = [] if data is None else ["data.target=y"]
    return errbar.run(None, ["experiment=pca", "report=false", "n_jobs=1", *target, *overrides], data)


def codes(done):
    return {finding["code"] for finding in done.answers["findings"]}


def frame(rows=200, columns=4):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return table.assign(y=table["x0"] + rng.normal(size=rows))


@pytest.fixture
def wine(real_data):
    train, test = real_data("wine_course_train.csv"), real_data("wine_course_test.csv")
    return [f"data.path={train}", f"data.test_path={test}", "data.target=label"]


def test_the_published_wine_values(wine):
    tables = run(*wine, "data.duplicates=independent").tables
    scores = tables["scores"].set_index("features")
    assert scores["components"].to_dict() == {"all": 11, "pca": 9}
    # The published 0.8800 is where scikit-learn's default tolerance stops; at the optimum it is 0.87985.
    assert scores["score"].tolist() == pytest.approx([0.8800, 0.8834], abs=2e-4)
    first = tables["loadings"].query("component == 1").set_index("feature")["loading"].abs().nlargest(4)
    published = {"fixed acidity": 0.4906, "citric acid": 0.4675, "pH": 0.4316, "density": 0.3945}
    assert first.to_dict() == pytest.approx(published, abs=5e-5)
    for features, curve in tables["roc"].groupby("features"):
        assert np.trapezoid(curve["tpr"], curve["fpr"]) == pytest.approx(scores["score"][features])
    eight = run(*wine, "data.duplicates=independent", "experiment.components=8").tables["scores"]
    assert eight["score"][1] == pytest.approx(0.9019, abs=2e-4)


def test_test_rows_that_training_holds_are_left_out_and_shown(wine):
    assert {"seen_test", "score_with_seen"} <= codes(run(*wine))


def test_regression_equals_a_plain_pipeline_fitted_on_the_training_rows():
    train, test, y_train, y_test = train_test_split(
        *datasets.load_diabetes(return_X_y=True), test_size=0.2, random_state=0
    )
    whole = make_pipeline(StandardScaler(), LinearRegression()).fit(train, y_train)
    reduced = make_pipeline(StandardScaler(), PCA(0.8), LinearRegression()).fit(train, y_train)
    expected = [root_mean_squared_error(y_test, each.predict(test)) for each in (whole, reduced)]
    tables, count = (
        run("data=diabetes", "models=linear", "experiment.variance=0.8").tables,
        reduced[1].n_components_,
    )
    assert tables["scores"]["score"].tolist() == pytest.approx(expected)
    assert tables["scores"]["components"][1] == count
    assert tables["components"]["explained"][:count].tolist() == pytest.approx(
        reduced[1].explained_variance_ratio_
    )
    assert tables["differences"]["difference"][0] == pytest.approx(expected[1] - expected[0])
    assert "roc" not in tables


@pytest.mark.parametrize(("target", "verdict"), [("x0 - x1", "yes"), ("x0 + x1", "no")])
def test_it_costs_only_where_the_target_lies_along_a_dropped_component(target, verdict):
    table = frame(4000, 2)
    noise = table["y"] - table["x0"]
    table["x1"] = table["x0"] + 0.2 * table["x1"]
    signal = table.eval(target)
    done = run(data=table.assign(y=signal / signal.std() + noise))
    assert done.tables["scores"]["components"].tolist() == [2, 1]
    assert done.answers["answers"][0]["answer"] == verdict


def test_several_classes_get_the_mean_roc_curve():
    tables = run("data=iris", "metric=roc_auc", "experiment.components=1", "models=[logistic]").tables
    areas = [np.trapezoid(curve["tpr"], curve["fpr"]) for _, curve in tables["roc"].groupby("features")]
    assert areas == pytest.approx(tables["scores"]["score"].tolist(), abs=0.002)


def test_categories_on_telco(real_data):
    done = run(f"data.path={real_data('Telco-Customer-Churn.csv')}", "data.target=Churn")
    assert "Contract = Two year" in set(done.tables["loadings"]["feature"])
    assert done.tables["components"]["cumulative"].iloc[-1] == pytest.approx(1)
    assert done.tables["scores"]["score"].between(0.82, 0.87).all()


@pytest.mark.parametrize(("key", "method"), [("group", "cluster jackknife"), ("time", "block bootstrap")])
def test_groups_and_time_choose_the_interval(key, method):
    done = run(f"data.{key}=visit", data=frame().assign(visit=np.arange(200) // 4))
    assert method in done.answers["method"]
    assert (done.tables["differences"]["low"] <= done.tables["differences"]["high"]).all()


def test_a_grid_on_a_wide_table_whose_folds_have_fewer_rows_than_components():
    done = run("models=[knn]", "models.knn.grid={n_neighbors:[1,3]}", data=frame(30, 200))
    assert done.tables["scores"]["components"][1] > 0.8 * 24
    assert "failed_draws" not in codes(done)


def test_components_without_variance_are_not_kept():
    table = frame().assign(x4=lambda t: t["x1"] + t["x2"])
    done = run("experiment.components=5", "preprocess.scale=none", data=table)
    assert done.tables["scores"]["components"].tolist() == [5, 4]
    assert {"fewer_components", "unscaled_components"} <= codes(done)
    assert run("experiment.variance=1", data=table).tables["scores"]["components"][1] == 4


@pytest.mark.parametrize(
    ("table", "override", "message"),
    [
        (frame(), "experiment.components=5", "more than the 4"),
        (frame(), "experiment.variance=95", "experiment.variance"),
        (frame(columns=1), "seed=0", "two or more columns"),
        (
            frame().assign(x1=lambda t: t["x1"].where(t["x2"] < 1)),
            "preprocess.impute=none",
            "missing numbers",
        ),
    ],
)
def test_refusals(table, override, message):
    with pytest.raises(errbar.InputError, match=message):
        run(override, data=table)


def test_the_packaged_study_and_its_figures(real_data):
    real_data("winequality-red.csv")
    done = errbar.run("wine_pca", ["n_jobs=1"])
    assert done.config.models == {"logistic": {"kind": "logistic", "C": np.inf}}
    drawn = {file.stem for file in done.path.glob("figures/*.png")}
    assert drawn == {"difference", "explained_variance", "loadings", "roc"}
