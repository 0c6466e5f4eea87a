import pickle

import numpy as np
import pandas as pd
import pytest
from made_up import customers
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_score

import errbar

STUDY = {
    "experiment": {"name": "threshold", "false_negative": 5},
    "data": {"target": "y"},
    "models": ["logistic"],
}


def run(frame, *overrides):
    return errbar.run(STUDY, ["report=false", "n_jobs=1", *overrides], data=frame)


def world(n, seed=0):
    """A table, and each row's true probability."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 2))
    p = expit(1.5 * x[:, 0] + x[:, 1] - 1.5)
    return pd.DataFrame(x, columns=["a", "b"]).assign(y=(rng.random(n) < p).astype(int)), p


def cost(y, flagged):
    return np.mean(np.where(flagged, 1 - y, 5 * y))


@pytest.mark.parametrize("seed", range(5))
def test_the_chosen_cut_costs_within_two_percent_of_the_best(seed):
    frame, p = world(5000, seed)
    done = run(frame[["y"]].assign(p=p), "data.predictions=p", "models=p")
    everyone = world(400_000, 99)[1]
    chosen = done.tables["thresholds"]["threshold"][0]
    assert cost(everyone, everyone >= chosen) <= 1.02 * cost(everyone, everyone >= 1 / 6)
    assert done.answers["answers"][0]["answer"] == "yes"


def test_a_test_file_agrees_with_scikit_learns_tuned_threshold():
    train, test = world(5000)[0], world(20_000, 1)[0]
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    done = run(None, "data.path=train.csv", "data.test_path=test.csv")
    (row,) = done.tables["thresholds"].itertuples()
    scorer = make_scorer(cost, greater_is_better=False)
    plain = TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer).fit(
        train[["a", "b"]], train["y"]
    )
    p, y = plain.predict_proba(test[["a", "b"]])[:, 1], test["y"].to_numpy()
    assert row.threshold == pytest.approx(plain.best_threshold_, abs=0.04)
    assert row.cost == pytest.approx(cost(y, p >= plain.best_threshold_), rel=0.02)
    flagged = p >= row.threshold
    expected = (
        cost(y, flagged),
        cost(y, p > 0.5) - cost(y, flagged),
        y[flagged].mean(),
        flagged[y == 1].mean(),
    )
    assert (row.cost, row.gain, row.precision, row.recall) == pytest.approx(expected, abs=2e-3)
    assert row.low < row.cost < row.high


def test_results_scale_with_the_costs():
    one, thousand = (
        run(customers(), f"experiment.false_negative={5 * unit}", f"experiment.false_positive={unit}").tables[
            "thresholds"
        ]
        for unit in (1, 1000)
    )
    amounts = ["cost", "low", "high", "gain", "gain_low", "gain_high"]
    np.testing.assert_allclose(thousand[amounts], 1000 * one[amounts])
    assert thousand["threshold"][0] == pytest.approx(one["threshold"][0])


def test_on_noise_no_model_is_recommended():
    frame = world(400)[0].assign(y=np.random.default_rng(5).integers(2, size=400))
    decision = run(frame, "models=forest").answers["decision"]
    assert decision.startswith("If a missed positive costs 5 and a false alarm 1, flag everyone")


def test_an_unproven_saving_is_still_taken_meanwhile():
    done = errbar.run("demo_threshold", ["models=logistic", "report=false", "n_jobs=1"])
    assert done.answers["answers"][0]["answer"] == "unclear"
    assert "flag the rows to which logistic gives" in done.answers["decision"]


def test_the_fitted_model_carries_the_cut():
    done = run(frame := customers(600))
    model = pickle.loads(pickle.dumps(done.fit(data=frame)))
    flagged = model.predict_proba(frame)[:, 1] >= done.tables["thresholds"]["threshold"][0]
    assert (model.predict(frame) == np.where(flagged, "Yes", "No")).all()
    assert flagged.mean() > 1.3 * (frame["y"] == "Yes").mean()


def test_with_time_given_predictions_are_cut_on_the_past_and_paid_on_what_follows():
    frame, p = world(1000)
    frame = frame[["y"]].assign(p=p, day=range(1000))
    done = run(frame, "data.predictions=p", "models=p", "data.time=day")
    (row,), last = done.tables["thresholds"].itertuples(), frame[800:]
    assert row.cost == pytest.approx(cost(last["y"], last["p"] >= row.threshold))


@pytest.mark.parametrize("experiment", ["threshold", "calibration"])
def test_refusals(experiment):
    with pytest.raises(errbar.InputError, match=r"for two classes, but 'y' has 3.*data.positive"):
        run(customers(task="multiclass"), f"experiment={experiment}")
    labels = customers().assign(guess=lambda table: table["y"][::-1].to_numpy())
    with pytest.raises(errbar.InputError, match="probabilities"):
        run(labels, f"experiment={experiment}", "data.predictions=guess", "models=guess")


def test_a_cut_that_proved_to_cost_more_is_not_applied():
    """The test rows have far fewer positives than the training rows, for which a low cut is best."""
    test = world(6000, 1)[0]
    world(2000)[0].to_csv("train.csv", index=False)
    test[(test["y"] == 0) | (test.index % 20 == 0)].to_csv("test.csv", index=False)
    done = run(None, "data.path=train.csv", "data.test_path=test.csv")
    model = done.fit()
    assert done.tables["thresholds"]["gain_high"][0] < 0
    assert (model.predict(test) == (model.predict_proba(test)[:, 1] > 0.5)).all()


def test_a_clone_joins_the_labels_as_the_run_did():
    frame = world(600)[0]
    frame["y"] = np.digitize(frame["a"], [-1, 0, 1])
    model = run(frame, "data.positive=[2,3]", "experiment.repeats=10").fit(data=frame)
    assert cross_val_score(model, frame, frame["y"], cv=3).min() > 0.9


def test_a_sweep_over_costs_gives_each_cut_and_no_best_cost(cli):
    customers().to_csv("t.csv", index=False)
    study = ["experiment=threshold", "data.path=t.csv", "data.target=y", "models=logistic", "report=false"]
    out = cli("-m", *study, "experiment.false_negative=1,5").out
    assert "positive costs 1 and" in out and "positive costs 5 and" in out and "mattered" not in out
