"""A target's units must not pick the winner in silence."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import errbar
from errbar.runs.api import plan_of


def table(spread, n=200):
    x = np.random.default_rng(0).normal(size=(n, 2))
    y = np.sin(2 * x[:, 0]) + x[:, 1]
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": spread * y / y.std()})


def plan(frame, *overrides):
    return plan_of({"data": {"target": "y"}}, overrides, frame)


def cures(frame, *overrides):
    texts = [each.text for each in plan(frame, *overrides).data.findings if each.code == "target_units"]
    return re.findall(r"models\.\S+=\S*\d", " ".join(texts))


def r2(estimator, frame):
    return estimator.fit(frame[["a", "b"]], frame["y"]).score(frame[["a", "b"]], frame["y"])


@pytest.mark.parametrize("kind", ["tree", "forest", "sklearn.ensemble.GradientBoostingRegressor"])
def test_trees_are_refused_where_they_cannot_split(kind):
    assert r2(DecisionTreeRegressor(), table(2e-9)) < 1e-9
    with pytest.raises(errbar.InputError, match=r"Multiply that column by 1e\+09"):
        plan(table(2e-9), f"models=[{kind}]")
    assert r2(DecisionTreeRegressor(), table(2e-6)) > 0.999
    plan(table(2e-6), f"models=[{kind}]")


def test_models_that_take_any_units_run():
    assert cures(table(2e-9), "models=[linear,boosting,knn]") == []


@pytest.mark.parametrize("spread", [0.01, 3e5])
def test_the_cure_for_an_svm_is_the_fit_on_a_standardised_target(spread):
    frame = table(spread)
    assert r2(SVR(), frame) < 0.01
    cure = cures(frame, "models=[svm]")
    cured = plan(frame, "models=[svm]", *cure).models[0].estimator
    assert r2(cured, frame) == pytest.approx(r2(SVR(), table(1)), abs=0.005)
    assert cures(frame, "models=[svm]", *cure) == []


def test_an_svm_is_left_alone_where_its_settings_suit_or_are_the_users():
    assert cures(table(2), "models=[svm,linear_svm]") == []
    for own in (
        ["models.svm.C=1"],
        ["models.svm.grid.C=[1,1e5]"],
        ["experiment=bias_variance", "experiment.vary.C=[1,9]"],
    ):
        assert cures(table(3e5), "models=[svm]", *own) == []
    assert cures(table(0.01), "models=[svm]", "models.svm.C=1") == ["models.svm.epsilon=0.001"]


def test_the_warning_reaches_the_answer():
    study = {"experiment": "compare", "data": {"target": "y"}, "models": ["linear", "svm"], "report": False}
    first = errbar.run(study, ["experiment.repeats=3", "n_jobs=1"], table(3e5)).answers["findings"][0]
    assert (first["code"], first["severity"]) == ("target_units", "warning")


def test_boosting_is_warned_of_where_it_stops_early():
    frame, own = table(1e-4, 1000), ["models=[boosting]", "models.boosting.early_stopping=true"]
    assert r2(HistGradientBoostingRegressor(early_stopping=True, random_state=0), frame) < 0.9
    assert r2(plan(frame, *own, *cures(frame, *own)).models[0].estimator, frame) > 0.98
    assert cures(frame, "models=[boosting]") == []
