import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

import errbar

STUDY = {"experiment": "calibration", "data": {"target": "y"}, "report": False, "n_jobs": 1}


def systems(n, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.normal(-0.5, 1.2, n)
    return pd.DataFrame(
        {"honest": expit(z), "bold": expit(2.5 * z), "y": (rng.random(n) < expit(z)).astype(int)}
    )


def judge(frame):
    return errbar.run(STUDY, ["data.predictions=[honest,bold]"], data=frame)


def test_an_overconfident_model_is_caught_and_an_honest_one_is_not():
    verdicts = [
        {each["about"]: each["answer"] for each in judge(systems(2000, seed)).answers["answers"]}
        for seed in range(8)
    ]
    assert [each["bold"] for each in verdicts] == ["yes"] * 8
    assert "yes" not in [each["honest"] for each in verdicts]


def test_the_numbers_are_scikit_learns():
    done = judge(frame := systems(4000))
    observed, predicted = calibration_curve(frame["y"], frame["bold"], n_bins=10, strategy="quantile")
    curve = done.tables["reliability"].query("model == 'bold'")
    np.testing.assert_allclose(curve[["predicted", "observed"]].T, [predicted, observed])
    assert curve["rows"].sum() == 4000
    x = logit(frame[["bold"]].to_numpy())
    line, row = LogisticRegression(tol=1e-8).fit(x, frame["y"]), done.tables["calibration"].iloc[1]
    assert [row["slope"], row["intercept"]] == pytest.approx(
        [line.coef_[0, 0], line.intercept_[0]], abs=0.005
    )
    gain = brier_score_loss(frame["y"], frame["bold"]) - brier_score_loss(
        frame["y"], line.predict_proba(x)[:, 1]
    )
    assert row["gain"] == pytest.approx(gain, abs=5e-4)
    text = done.answers["answers"][1]["text"]
    assert "too high near" in text and "too low near" in text


def test_the_fitted_model_carries_the_recalibration():
    """Naive Bayes counts five copies of one column as five witnesses."""
    old, new = (
        pd.DataFrame({f"x{i}": logit(table["honest"]) for i in range(5)}).assign(y=table["y"])
        for table in (systems(3000), systems(20_000, 1))
    )
    done = errbar.run(STUDY, ["models=[sklearn.naive_bayes.GaussianNB]"], data=old)
    assert done.answers["answers"][0]["answer"] == "yes"
    assert np.abs(done.fit(data=old).predict_proba(new)[:, 1] - expit(new["x0"])).mean() < 0.03


def test_probabilities_of_exactly_zero_and_one_can_be_mended():
    frame = systems(1500)
    done = errbar.run(STUDY, ["models=[tree]"], data=frame[["honest", "y"]])
    assert done.answers["answers"][0]["answer"] == "yes"
    assert 0 < done.tables["calibration"]["slope"][0] < 0.3


def test_probabilities_that_are_off_on_the_test_rows_are_not_called_fit_for_use():
    """Training holds half of the negatives only, so no recalibration on it can find the true share."""
    train, test = (systems(4000, seed)[["honest", "y"]] for seed in (0, 1))
    train[(train["y"] == 1) | (train.index % 2 == 0)].to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    done = errbar.run(STUDY, ["data.path=train.csv", "data.test_path=test.csv", "models=logistic"])
    assert done.answers["answers"][0]["answer"] != "yes"
    assert done.answers["decision"].startswith("Do not take the probabilities of logistic at face value")


@pytest.mark.parametrize("experiment", ["calibration", "columns", "segments"])
def test_a_model_without_skill_is_not_recommended(experiment):
    frame = systems(300).assign(bold=np.arange(300) % 3, y=systems(300, 1)["y"])
    done = errbar.run(STUDY, [f"experiment={experiment}", "models=logistic"], data=frame)
    assert "not clearly better than" in done.answers["decision"]
