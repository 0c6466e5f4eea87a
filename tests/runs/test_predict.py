"""A run's model, taken away by `Run.fit` or applied by `errbar predict`."""

import io
import pickle
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import errbar
from errbar.models.kinds import KINDS

#: The cheapest run that leaves a model to take away.
BRIEF = {"name": "learning_curve", "sizes": [40], "repeats": 2, "forecast": []}


def flats(count=90, seed=0):
    rng = np.random.default_rng(seed)
    size, town = rng.normal(80, 20, count).round(1), rng.choice(["Bern", "Basel", "Chur"], count)
    price = 5 * size + 60 * (town == "Bern") + rng.normal(0, 40, count)
    return pd.DataFrame(
        {"size": size, "town": town, "y": np.where(price > 450, "dear", "fair"), "price": price.round(1)}
    )


def study(models, target="y", experiment=None, **data):
    other = "price" if target == "y" else "y"
    return {
        "experiment": experiment or {"name": "compare", "repeats": 4},
        "data": {"target": target, "drop": [other], "test_size": 0.5} | data,
        "models": models,
        "report": False,
        "n_jobs": 1,
    }


def saved(models, table=None, **settings):
    (flats() if table is None else table).to_csv("flats.csv", index=False)
    return errbar.load(errbar.run(study(models, path="flats.csv", **settings)).path)


def by_hand(estimator):
    columns = make_column_transformer(
        (StandardScaler(), ["size"]), (OneHotEncoder(handle_unknown="ignore"), ["town"])
    )
    return make_pipeline(columns, estimator)


def test_the_leader_is_fitted_on_all_rows_as_scikit_learn_would():
    table, new = flats(), flats(20, seed=1)
    new.loc[0, "town"] = "Thun"
    table[60:].to_csv("test.csv", index=False)
    model = saved(["baseline", "logistic"], table[:60], test_path="test.csv").fit()
    expected = by_hand(LogisticRegression(tol=1e-8)).fit(table, table.y)
    assert_array_equal(model.classes_, expected.classes_)
    assert_allclose(model.predict_proba(new[["town", "size"]]), expected.predict_proba(new), atol=1e-3)
    assert_array_equal(model.predict(new), expected.predict(new))


def test_a_number_is_predicted_in_its_units():
    table, new = flats(), flats(20, seed=1)
    model = saved(["baseline", "linear"], target="price").fit()
    assert is_regressor(model)
    assert_allclose(model.predict(new), by_hand(LinearRegression()).fit(table, table.price).predict(new))


@pytest.mark.parametrize("labels", [[False, True], [2, 1], [-1.0, 1.0], ["0", "1"], [" low", " high"]])
def test_labels_come_back_as_they_were_given(labels):
    table = flats().assign(y=lambda table: np.array(labels)[(table.y == "dear").astype(int)])
    model = errbar.run(study(["logistic", "baseline"]), data=table).fit()
    assert model.classes_.tolist() == sorted(labels)
    assert (model.predict(table) == table.y).mean() > 0.8
    assert cross_val_score(model, table, table.y, cv=2, scoring="roc_auc").min() > 0.8


@pytest.mark.parametrize("target", ["y", "price"])
def test_every_kind_pickles_and_agrees_with_the_command(cli, target):
    classes = {kind: name for kind, names in KINDS.items() if (name := names[target == "price"])}
    kinds = {kind: {} for kind, name in classes.items() if find_spec(name.partition(".")[0])}
    kinds |= {kind: {"n_estimators": 5} for kind in kinds if kind.endswith(("forest", "gbm", "boost"))}
    run = saved(kinds | {"boosting": {"max_iter": 5}}, target=target, experiment=BRIEF)
    new = flats(12, seed=1)[["town", "size"]]
    new.to_csv("new.csv", index=False)
    models = {kind: run.fit(kind) for kind in kinds}
    for kind, model in models.items():
        written = pd.read_csv(io.StringIO(cli("predict", run.path, "new.csv", "--model", kind).out))
        assert_array_equal(written[["town", "size"]], new)
        if not is_classifier(model):
            assert_allclose(written.prediction, model.predict(new))
            continue
        assert_array_equal(written.prediction, model.predict(new))
        if hasattr(model, "predict_proba"):
            assert_allclose(written[["probability_dear", "probability_fair"]], model.predict_proba(new))
    Path("models").write_bytes(pickle.dumps((models, new, {k: m.predict(new) for k, m in models.items()})))
    code = "import pickle; models, X, y = pickle.load(open('models', 'rb'))\n"
    code += "assert all(all(models[kind].predict(X) == y[kind]) for kind in models)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", ["logistic", "svm"])
def test_scikit_learns_tools_take_it(kind):
    table = flats().assign(noise=np.random.default_rng(2).normal(size=90))
    model, X = saved([kind, "baseline"], table).fit(), table[["noise", "size", "town"]]
    assert_array_equal(clone(model).fit(X, table.y).predict(X), model.predict(X))
    assert (sorted(model.feature_names_in_), model.n_features_in_) == (["noise", "size", "town"], 3)
    with pytest.raises(errbar.InputError, match="no rows"):
        model.predict(X[:0])
    assert (
        cross_val_score(clone(model).set_params(estimator__C=2), X, table.y, cv=2, scoring="roc_auc").min()
        > 0.8
    )
    assert (
        permutation_importance(model, X, table.y, n_repeats=2, random_state=0).importances_mean.argmax() == 1
    )


def test_a_search_gives_its_winner():
    models = {"knn": {"grid": {"n_neighbors": [1, 3, 9, 15]}}}
    run = saved(models, experiment={"name": "grid_search", "folds": 3})
    assert run.tables["test"].setting[0] == f"n_neighbors={run.fit().estimator.n_neighbors}"
    assert not run.fit().recipe.model.grid


def test_a_stored_run_asks_for_its_frame_again():
    table = flats()
    run = errbar.load(errbar.run(study(["logistic", "tree"]), data=table).path)
    with pytest.raises(errbar.InputError, match="give the same one again as data="):
        run.fit()
    with pytest.raises(errbar.InputError, match=r"changed|differ"):
        run.fit(data=flats(seed=3))
    assert len(run.fit("tree", data=table).predict(table)) == 90


def test_a_file_keeps_its_cells_and_no_text_becomes_a_formula(cli):
    run = saved(["logistic", "baseline"])
    Path("new.csv").write_text(
        "New flats\n\nnote;TOWN;size;change\n=1+1;Bern;120,50;-1,5\n007;thun;NA;2\n;Chur;40,0;\n"
    )
    assert cli("predict", run.path, "new.csv", "--output", "out/scored.csv").status == 0
    lines = Path("out/scored.csv").read_text().splitlines()
    assert lines[0] == "note;TOWN;size;change;prediction;probability_fair;probability_dear"
    assert [line.rsplit(";", 3)[0] for line in lines[1:]] == [
        "'=1+1;Bern;120,50;-1,5",
        "007;thun;NA;2",
        ";Chur;40,0;",
    ]
    assert pd.read_csv("out/scored.csv", sep=";", decimal=",").probability_dear[0] > 0.9


def test_parquet_output_keeps_numbers(cli):
    flats(5, seed=1).to_csv("new.csv", index=False)
    cli("predict", saved(["logistic", "baseline"]).path, "new.csv", "--output", "scored.parquet")
    assert pd.read_parquet("scored.parquet")["size"].tolist() == flats(5, seed=1)["size"].tolist()


def test_new_rows_are_read_by_the_rules_of_the_training_file():
    days = pd.date_range("1995-01-01", periods=90, freq="29D")[np.random.default_rng(0).permutation(90)]
    table = pd.DataFrame({"built": days.strftime("%d/%m/%y"), "y": "a", "price": (days - days.min()).days})
    model = saved(["linear", "baseline"], table, target="price", order="none").fit()
    assert_allclose(model.predict(pd.DataFrame({"built": ["01/02/95", "1995-01-03"]})), [31, 2], atol=1e-6)


def test_unlike_rows_get_a_warning(cli):
    run, new = (
        saved(["logistic", "baseline"]),
        flats(20, seed=1).assign(size=lambda table: table["size"] * 10.76),
    )
    with pytest.warns(UserWarning, match=r"test_mismatch.*'size'"):
        run.fit().predict(new)
    new.to_csv("new.csv", index=False)
    done = cli("predict", run.path, "new.csv")
    assert done.status == 0
    assert "warning [test_mismatch]: In 'size'" in done.err


@pytest.mark.parametrize(
    ("content", "words", "expected"),
    [
        ("town,area\nBern,3\n", [], "has no column 'size'"),
        ("town,size\nBern,3\nChur,big\n", [], "line 3: 'big' is not a number"),
        ("town,size\nBern,3\n", ["--model", "logistc"], "Did you mean 'logistic'?"),
        ("town,size\nBern,3\n", ["--output", "new.csv"], "is one of the inputs"),
        ("town,size\nBern,3\n", ["--output", "flats.csv"], "is one of the inputs"),
        ("town,size\nBern,3\n", ["seed=2"], "run it again first"),
    ],
)
def test_refusals(cli, content, words, expected):
    Path("new.csv").write_text(content)
    done = cli("predict", saved(["logistic", "baseline"]).path, "new.csv", *words)
    assert (done.status, done.out, Path("new.csv").read_text()) == (2, "", content)
    assert expected in done.err


def test_a_logged_target_comes_back_in_its_units():
    table, new = flats(), flats(20, seed=1)
    model = saved(["linear", "baseline"], target="price", transform="log").fit()
    expected = np.expm1(by_hand(LinearRegression()).fit(table, np.log1p(table.price)).predict(new))
    assert_allclose(model.predict(new), expected)
    assert_allclose(clone(model).fit(table, table.price).predict(new), expected)


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_a_raw_pipeline_is_that_pipeline(dtype):
    table, new, pipeline = flats().astype({"town": dtype}), flats(20, seed=1), by_hand(LogisticRegression())
    new.loc[0, "town"] = "Thun"
    model = errbar.run(study({"own": pipeline}, experiment=BRIEF), data=table).fit()
    assert_allclose(model.predict_proba(new), pipeline.fit(table, table.y).predict_proba(new), atol=1e-9)


def test_new_sentences_are_read_by_their_words_and_old_ones_are_not_kept(cli):
    rng, kinds = np.random.default_rng(0), ["win cash prize now free", "see you at home later"]
    texts = [" ".join([*rng.choice(kinds[i % 2].split(), 4), "and", f"thing{i % 9}"]) for i in range(80)]
    run = saved(
        ["logistic", "baseline"], pd.DataFrame({"note": texts, "y": ["spam", "ham"] * 40, "price": 0})
    )
    new = pd.DataFrame({"note": ["a free prize, with cash", "home to see you", "you win free cash"]})
    assert run.fit().predict(new).tolist() == ["spam", "ham", "spam"]
    assert texts[0].encode() not in pickle.dumps(run.fit())
    new.to_csv("new.csv", index=False)
    assert pd.read_csv(io.StringIO(cli("predict", run.path, "new.csv").out)).prediction.tolist() == [
        "spam",
        "ham",
        "spam",
    ]


def test_a_threshold_run_carries_its_cut():
    run = saved(["logistic"], experiment={"name": "threshold", "false_negative": 9, "repeats": 2})
    model, new, cut = (
        pickle.loads(pickle.dumps(run.fit())),
        flats(200, seed=1),
        run.tables["thresholds"].threshold[0],
    )
    assert cut < 0.4
    assert_array_equal(model.predict(new) == "dear", model.predict_proba(new)[:, 0] >= cut)


def test_a_calibration_run_carries_its_line():
    models, new = {"logistic": {"C": 0.01}}, flats(50, seed=1)
    run = saved(models, experiment={"name": "calibration", "repeats": 2})
    plain = saved(models | {"baseline": {}}).fit("logistic").predict_proba(new)[:, 0]
    slope, intercept = np.polyfit(logit(plain), logit(run.fit().predict_proba(new)[:, 0]), 1)
    assert slope > 2
    assert_allclose([slope, intercept], run.result.facts["lines"]["logistic"][:2], rtol=0.05)
