"""Least squares on p Gaussian features has a squared error of 1 + p / (n - p - 1) times the noise."""

import numpy as np
import pandas as pd
import pytest

import errbar


def run(rows, features, model="linear", *overrides, copies=1):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    y = 3 * X.sum(axis=1) / features**0.5 + rng.normal(size=rows)
    frame = pd.DataFrame(np.hstack([X * (i + 1) for i in range(copies)])).add_prefix("x").assign(y=y)
    study = {"data": {"target": "y"}, "models": {"m": model}, "n_jobs": 1, "report": False}
    return errbar.run(study, ["experiment.repeats=10", *overrides], frame)


def at_peak(done):
    return "least-squares fit" in done.answers["answers"][0]["text"]


@pytest.mark.parametrize(
    ("rows", "features", "model", "terms"),
    [
        (64, 60, "linear", 61),
        (40, 100, "linear", 101),
        (64, 60, "sklearn.linear_model.Ridge", 61),
        (70, 10, "polynomial", 66),
    ],
)
def test_no_forecast_crosses_the_peak(rows, features, model, terms):
    done = run(rows, features, model)
    (answer,) = done.answers["answers"]
    assert answer["answer"] == "unclear" and f"at its worst near {terms} rows" in answer["text"]
    assert done.tables["forecast"].empty


def test_well_past_the_peak_the_band_holds_the_true_gain():
    def rmse(n):
        return (1 + 1 / n + 20 / (n - 22)) ** 0.5

    row = run(200, 20).tables["forecast"].iloc[0]
    assert row["gain_low"] <= rmse(200) - rmse(400) <= row["gain_high"]


def test_a_peak_that_is_far_off_or_absent_is_no_reason():
    assert not at_peak(run(30, 400))
    assert not at_peak(run(64, 5, copies=12))
    assert not at_peak(run(64, 60, "knn"))
    assert not at_peak(run(64, 60, "sklearn.linear_model.Ridge", "models.m.alpha=30"))
