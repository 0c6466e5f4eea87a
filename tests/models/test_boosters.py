"""LightGBM, XGBoost and CatBoost, against the libraries used by hand."""

import sys
from pathlib import Path

import numpy as np
import pytest
from made_up import context_of, customers
from model_checks import held_out
from sklearn.compose import make_column_transformer
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

import errbar
from errbar.engines.plain import seeded

QUIET = {
    "lightgbm": {"n_jobs": 1, "verbose": -1},
    "xgboost": {"n_jobs": 1, "enable_categorical": True},
    "catboost": {"thread_count": 1, "verbose": 0, "allow_writing_files": False, "cat_features": ["plan"]},
}
PREFIX = {"lightgbm": "LGBM", "xgboost": "XGB", "catboost": "CatBoost"}


@pytest.fixture(params=list(QUIET))
def kind(request):
    pytest.importorskip(request.param)
    return request.param


def booster(kind, suffix="Classifier", **params):
    return getattr(sys.modules[kind], PREFIX[kind] + suffix)(**params)


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_it_predicts_as_it_does_by_hand_and_leaves_no_trace(kind, task, capfd):
    frame = customers(600, task=task)[["plan", "age", "spend", "y"]]
    params = {"n_estimators": 10, "max_bin": 31, "random_state": 5}
    _, got = held_out(frame, {"kind": kind, **params}, needs="proba" if task == "binary" else "value")
    assert capfd.readouterr() == ("", "")
    assert not list(Path().iterdir())
    X = frame.drop(columns="y").astype({"plan": "category"})
    plain = booster(kind, "Classifier" if task == "binary" else "Regressor", **params, **QUIET[kind])
    plain.fit(X[:450], frame["y"][:450] == "Yes" if task == "binary" else frame["y"][:450])
    expected = plain.predict_proba(X[450:]) if task == "binary" else plain.predict(X[450:])
    np.testing.assert_allclose(got, expected, atol=1e-6)


def test_it_is_seeded_and_has_one_thread_inside_a_pipeline_too(kind, capfd):
    threads = "thread_count" if kind == "catboost" else "n_jobs"
    numbers = make_column_transformer(("passthrough", ["age", "spend"]))
    pipeline = make_pipeline(numbers, booster(kind, n_estimators=3, **{threads: -1}))
    params = seeded(pipeline, 7)[-1].get_params()
    assert (params[threads], params["random_state"]) == (1, 7)
    y, predicted = held_out(customers(), pipeline)
    assert np.mean(y == predicted) > 0.55
    assert capfd.readouterr() == ("", "")
    assert not list(Path().iterdir())


def test_an_object_with_its_own_categories_weights_and_noise_works(kind, capfd):
    own = {
        "lightgbm": {"verbosity": 1, "num_threads": 4, "class_weight": {"Yes": 50}},
        "xgboost": {"verbosity": 2, "scale_pos_weight": 50},
        "catboost": {"verbose": 1, "cat_features": ["plan"], "class_weights": {"No": 1, "Yes": 50}},
    }
    y, predicted = held_out(customers(), booster(kind, n_estimators=5, learning_rate=0.1, **own[kind]))
    assert predicted.mean() > y.mean() + 0.2
    assert capfd.readouterr() == ("", "")


def test_a_sample_may_lack_a_class(kind):
    weights = {"lightgbm": {"class_weight": {"low": 2, "high": 1}}, "catboost": {"class_weights": [1, 2, 1]}}
    spec = {"kind": kind, "n_estimators": 10, **weights.get(kind, {})}
    context = context_of(customers(task="multiclass"), models={"m": spec})
    data = context.data
    rows = data.pool[data.y[data.pool] != 1]
    fitted = errbar.fit(context.models[0], data, rows, context.metric, 0)
    got = fitted.predict(data, rows, fitted.offers)
    assert not got.proba[:, 1].any()
    assert np.mean(got.value == data.y[rows]) > 0.6
    np.testing.assert_array_equal(got.value, got.proba.argmax(axis=1))


def test_early_stopping_is_judged_inside_the_sample(kind):
    frame = customers(400).assign(y=np.random.default_rng(1).integers(2, size=400))
    spec = {"kind": kind, "n_estimators": 100, "learning_rate": 0.5}
    whole = held_out(frame, spec, needs="proba")
    stopped = held_out(frame, spec | {"early_stopping_rounds": 3}, needs="proba")
    assert log_loss(*stopped) < log_loss(*whole) - 0.1  # on noise, every further round does harm


def test_a_bad_parameter_is_named_before_work_starts(kind, capfd):
    with pytest.raises(errbar.InputError, match=r"models.m.max_dept: .* has no parameter 'max_dept'"):
        context_of(customers(), models={"m": {"kind": kind, "max_dept": 3}})
    assert capfd.readouterr() == ("", "")
    with pytest.raises(errbar.InputError, match=r"models.m.grid.subsample: "):
        context_of(customers(), models={"m": {"kind": kind, "grid": {"subsample": [0.5, 7]}}})


def test_a_missing_library_gives_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(errbar.InputError, match="pip install xgboost"):
        context_of(customers(), models=["xgboost"])
