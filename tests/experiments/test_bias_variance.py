import subprocess
import sys
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import run_in_memory
from numpy.polynomial import Polynomial
from sklearn import datasets
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import errbar
from errbar.experiments.bias_variance.decomposition import zero_one_terms
from errbar.experiments.bias_variance.least_squares import basis, fit_orders

TERMS = ["bias_squared", "variance", "total"]
BAYES = "models=[sklearn.naive_bayes.GaussianNB]"


def polynomials(*overrides, seed=0):
    return run_in_memory("polynomials", [f"seed={seed}", *(f"experiment.{each}" for each in overrides)])


def run(*overrides, data=None):
    common = ["experiment=bias_variance", "experiment.repeats=11", "report=false", "n_jobs=1"]
    return errbar.run(None, [*common, *["data.target=y"] * (data is not None), *overrides], data)


def findings(done):
    return {finding["code"]: finding["text"] for finding in done.answers["findings"]}


def frame(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return table.assign(y=table["a"] + rng.normal(size=rows))


def refitted(estimator, load, stratified, method="predict"):
    """The test targets, and a plain pipeline's predictions from each of the 11 bootstrap samples."""
    X, y = load(return_X_y=True)
    train, test = train_test_split(
        np.arange(len(y)), test_size=0.2, random_state=0, stratify=y if stratified else None
    )
    predictions = []
    for repeat in range(11):
        rng = errbar.stream(0, "curve", len(train), repeat)
        rng.integers(2**31)  # the model's seed
        rows = train[np.sort(rng.integers(len(train), size=len(train)))]
        fitted = make_pipeline(StandardScaler(), estimator).fit(X[rows], y[rows])
        predictions.append(getattr(fitted, method)(X[test]))
    return y[test], np.array(predictions)


def test_many_repeats_give_the_reference_values():
    table = errbar.run("polynomials", ["experiment.repeats=200000", "report=false", "n_jobs=1"]).tables[
        "decomposition"
    ]
    assert table["bias_squared"].tolist() == pytest.approx([1.96, 1.65, 0.53, 0.31, 0.05], abs=0.01)
    assert table["variance"][:3].tolist() == pytest.approx([0.35, 0.78, 0.89], abs=0.02)
    assert (table["wins_variance"][0], table["wins_bias"][4], table["wins_total"][2]) == (1, 1, 1)


@pytest.mark.parametrize(("repeats", "points"), [(100, 20), (601, 100), (3, 30_000)])
def test_polynomials_equal_a_polyfit_loop(repeats, points):
    block = min(40_000 // points, 2000)
    x, noise = (
        np.vstack([draw(errbar.stream(0, name, i)) for i in range(-(-repeats // block))])[:repeats]
        for name, draw in [
            ("x", lambda rng: rng.uniform(0, 5, (block, points))),
            ("noise", lambda rng: rng.standard_normal((block, points))),
        ]
    )
    y, at = 2 * np.sin(1.5 * x) + noise, np.linspace(0, 5, 10)
    tables = polynomials(f"repeats={repeats}", f"points={points}", "orders=[4,0,1]").tables
    for row in tables["decomposition"].itertuples():
        fits = [Polynomial.fit(*pair, row.order) for pair in zip(x, y, strict=True)]
        predictions = np.array([fit(at) for fit in fits])
        bias = np.mean((predictions.mean(axis=0) - 2 * np.sin(1.5 * at)) ** 2)
        variance = predictions.var(axis=0).mean()
        assert [row.bias_squared, row.variance, row.total] == pytest.approx([bias, variance, bias + variance])
        means, curves = (tables[name].query(f"order == {row.order}") for name in ("mean_predictions", "fits"))
        assert means["prediction"].tolist() == pytest.approx(predictions.mean(axis=0))
        assert curves["fit_3"].tolist() == pytest.approx(fits[2](curves["x"].to_numpy()))
        assert curves["mean"].tolist() == pytest.approx(np.mean([f(curves["x"].to_numpy()) for f in fits], 0))


@given(st.integers(0, 8), st.integers(0, 30), st.floats(-1e6, 1e6), st.integers(0, 2**32))
def test_each_order_is_least_squares_on_any_domain(order, spare, low, seed):
    rng, domain = np.random.default_rng(seed), (low, low + 3)
    x = rng.uniform(*domain, (2, order + 1 + spare))
    y = rng.normal(size=x.shape)
    fitted = fit_orders(x, y, list(range(order + 1)), domain)[1] @ basis(x[1], order, domain).T
    for k in range(order + 1):
        assert fitted[k] == pytest.approx(Polynomial.fit(x[1], y[1], k)(x[1]), abs=1e-5)


def test_the_corrected_bias_of_an_unbiased_fit_averages_zero():
    tables = [polynomials("function=x", "orders=1", "repeats=3", seed=i).tables for i in range(150)]
    table = pd.concat(each["decomposition"] for each in tables)
    error = table["bias_squared_corrected"].sem()
    assert abs(table["bias_squared_corrected"].mean()) < 3 * error < table["bias_squared"].mean()


def test_of_exact_fits_the_lowest_order_wins():
    table = polynomials("function=x^2 + 1", "noise=0").tables["decomposition"]
    assert table["wins_total"].tolist() == [0, 1, 0, 0, 0]


def test_memory_is_flat_in_repeats():
    def peak(repeats):
        tracemalloc.start()
        polynomials(f"repeats={repeats}")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(10_000) * 1.2 > peak(100_000)


def test_the_polynomial_study_needs_no_scikit_learn():
    code = "import errbar, sys; errbar.run('polynomials', ['report=false']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "numpy" in loaded.split()
    assert not {"sklearn", "matplotlib", "scipy.stats"} & set(loaded.split())


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2*x^2+1", lambda x: 2 * x**2 + 1),
        ("-x^2", lambda x: -(x**2)),
        ("3", lambda x: 3 + 0 * x),
        ("2^-1*exp(-x)*cos(pi*x)", lambda x: np.exp(-x) * np.cos(np.pi * x) / 2),
        ("where(x<2, 0, log(x))", lambda x: np.log(np.where(x < 2, 1, x))),
        ("(x>1)+(x>3)", lambda x: 1.0 * (x > 1) + (x > 3)),
    ],
)
def test_formulas(formula, expected):
    table = polynomials(f"function={formula}", "repeats=2").tables["mean_predictions"]
    assert table["truth"].tolist() == pytest.approx(expected(table["x"].to_numpy()))


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("function=log(x)", "-inf at x = 0"),
        ("function=sqrt(x-1)", "nan at x = 0"),
        ("function=1/(x-2)", "inf at x = 2"),
        ("function=9^9^9^9", "is inf"),
        ("function=2x", "cannot be read"),
        ("function=sin(x, x)", "cannot be read"),
        ("function=x.T", "cannot be read"),
        ("function=x*'2'", "cannot be read"),
        ("function=t+1", "unknown name 't'"),
        ("function=ln(x)", "unknown function 'ln'"),
        ("function=" + "x+" * 200 + "x", "limit is 300"),
        ("orders=[1,20]", "needs at least 21 points"),
        ("domain=[5,0]", "lower and then a higher"),
        ("repeats=1", "experiment.repeats"),
        ("repeats=100000000", "limit"),
        ("noise=-1", "experiment.noise"),
        ("vary.degree=[1,2]", "needs a table"),
    ],
)
def test_refusals_without_data(override, message):
    with pytest.raises(errbar.InputError, match=message):
        polynomials(override)


def test_squared_loss_equals_brute_force():
    table = run("data=diabetes", "models=[knn]", "experiment.vary.n_neighbors=[1,20]").tables["decomposition"]
    assert table["order"].tolist() == [1, 20]
    for row in table.itertuples():
        y, predictions = refitted(KNeighborsRegressor(row.order), datasets.load_diabetes, stratified=False)
        bias, total = np.mean((predictions.mean(axis=0) - y) ** 2), np.mean((predictions - y) ** 2)
        expected = [bias, predictions.var(axis=0).mean(), total]
        assert [row.bias_squared, row.variance, row.total] == pytest.approx(expected)


def test_zero_one_loss_equals_brute_force():
    row = run("data=digits", BAYES, "data.duplicates=independent").tables["decomposition"].iloc[0]
    y, predictions = refitted(GaussianNB(), datasets.load_digits, stratified=True)
    main = np.array([max(sorted(votes := Counter(column)), key=votes.get) for column in predictions.T])
    hurts = np.mean((main == y) & (predictions != main))
    helps = np.mean((main != y) & (predictions == y))
    assert min(hurts, helps) > 0
    assert row[TERMS].tolist() == pytest.approx(
        [np.mean(main != y), hurts - helps, np.mean(predictions != y)]
    )
    assert [row["variance_unbiased"], row["variance_biased"]] == pytest.approx([hurts, helps])


@pytest.mark.parametrize("name", ["breast_cancer", "iris"])
def test_the_brier_score_equals_brute_force(name):
    done = run(f"data={name}", BAYES, "metric=brier", "data.duplicates=independent")
    y, proba = refitted(GaussianNB(), getattr(datasets, f"load_{name}"), True, "predict_proba")
    bias, total = brier_score_loss(y, proba.mean(axis=0)), np.mean([brier_score_loss(y, p) for p in proba])
    assert done.tables["decomposition"].loc[0, TERMS].tolist() == pytest.approx([bias, total - bias, total])


@given(st.integers(2, 5), st.integers(2, 9), st.integers(0, 2**32))
def test_zero_one_terms_add_up_to_the_loss(classes, fits, seed):
    y, *predictions = np.random.default_rng(seed).integers(classes, size=(fits + 1, 20))
    terms = zero_one_terms(np.eye(classes)[np.array(predictions)].mean(axis=0), y)
    loss = np.mean(np.array(predictions) != y, axis=0)
    assert terms["bias_squared"] + terms["variance_unbiased"] - terms["variance_biased"] == pytest.approx(
        loss
    )


def test_depth_trades_bias_for_variance_on_telco(real_data):
    path = real_data("Telco-Customer-Churn.csv")
    done = run(f"data.path={path}", "data.target=Churn", "experiment.vary.max_depth=[1,5,None]")
    tree = done.tables["decomposition"].query("model == 'tree'").set_index("order")
    assert tree["variance_unbiased"].is_monotonic_increasing
    assert tree["total"].idxmin() == tree["wins_total"].idxmax() == "5"
    assert "logistic" in findings(done)["not_varied"]


def test_test_rows_that_training_holds_are_left_out_and_shown():
    table = frame()
    table[:150].to_csv("train.csv", index=False)
    table[100:].to_csv("test.csv", index=False)
    files = ["data.path=train.csv", "data.test_path=test.csv", "data.target=y", "models=[tree]"]
    done = run(*files)
    counted = run(*files, "data.duplicates=independent").tables["decomposition"]["total"][0]
    row = done.tables["decomposition"].iloc[0]
    assert row["total_with_seen"] == pytest.approx(counted)
    assert row["total"] > counted
    assert "score_with_seen" in findings(done)


@pytest.mark.parametrize("key", ["group", "time"])
def test_near_copies_of_a_test_row_do_not_narrow_the_interval(key):
    table = frame(500).assign(visit=range(500))
    copies = table.loc[table.index.repeat(16)].assign(b=np.random.default_rng(1).normal(size=8000))

    def width(override):
        row = run("models=[linear]", override, data=copies).tables["decomposition"].iloc[0]
        return row["high"] - row["low"]

    assert width(f"data.{key}=visit") > 2.5 * width("data.drop=[visit]")  # in theory, 4 times


def test_a_grid_is_tuned_beside_the_varied_parameter_in_any_letter_case():
    grid = "models.svm.grid={C:[5,50],kernel:[linear,rbf]}"
    done = run(
        "data=iris", "models=[svm]", grid, "experiment.vary.C=[0.001,1]", "experiment.repeats=3", "metric=f1"
    )
    table = done.tables["decomposition"]
    assert table["parameter"].tolist() == ["C", "C"]
    assert table["total"][0] > 0.3 > table["total"][1]
    assert "F1" in findings(done)["metric_not_decomposed"]


def test_a_value_that_cannot_be_fitted_is_counted_and_left_out():
    done = run("models=[knn]", "experiment.vary.n_neighbors=[999,5]", data=frame())
    table = done.tables["decomposition"]
    assert table["failed"].tolist() == [11, 0]
    assert table["wins_total"].tolist() == [0, 1]
    assert "n_neighbors=999: 11 of its fits failed" in findings(done)["failed_draws"]
    with pytest.raises(errbar.RunError, match="n_neighbors"):
        run("models=[knn]", "models.knn.n_neighbors=999", data=frame())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("vary.max_dept=[1]", "Did you mean 'max_depth'"),
        ("vary.max_depth=[-1]", "experiment.vary.max_depth"),
        ("vary.max_depth=[]", "empty"),
        ("vary={max_depth:[1],min_samples_leaf:[1]}", "one parameter"),
        ("loss=zero_one", "needs classes"),
    ],
)
def test_refusals_with_data(override, message):
    with pytest.raises(errbar.InputError, match=message):
        run("data=diabetes", f"experiment.{override}")


def test_a_tree_that_fits_noise_is_not_told_to_seek_better_features():
    """With a logistic truth, all of a full-grown tree's avoidable error is variance."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 3))).add_prefix("x")
    frame["y"] = frame["x0"] * 1.3 + rng.logistic(size=2000) > 0
    study = {"experiment": "bias_variance", "data": {"target": "y"}, "models": ["tree", "logistic"]}
    tree, logistic = errbar.run(study, ["report=false"], data=frame).answers["answers"]
    assert "an average of many fits should lower it" in tree["text"]
    assert "a small part" in logistic["text"]


def test_the_page_explains_the_loss_that_the_answers_are_in():
    done = errbar.run(
        {"experiment": "bias_variance", "data": "iris", "models": "knn"}, ["experiment.repeats=3"]
    )
    page = (done.path / "report.html").read_text()
    assert "Its error rate is" in page and "The error rate is the share" in page and "Accuracy is" not in page
