import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier

import errbar
from errbar import engines
from errbar.evaluation.trial import Trial

BAYES = {"kind": "sklearn.naive_bayes.GaussianNB"}
FILES = {"path": "train.csv", "test_path": "test.csv"}


def run(data=None, options=(), model=BAYES, study=(), **experiment):
    whole = {
        "experiment": {"name": "self_training"} | experiment,
        "data": {"target": "y"} | dict(options),
        "models": {"m": model},
        "report": False,
        "n_jobs": 1,
    }
    return errbar.run(whole | dict(study), data=data)


def frame(X, y):
    return pd.DataFrame(X).add_prefix("x").assign(y=pd.Series(y).where(y >= 0).astype("Int64"))


def files(n_classes=2, seed=0):
    """60 labelled and 240 unlabelled rows in one file, and 200 test rows in another."""
    X, y = make_classification(500, 5, n_informative=4, n_redundant=0, n_classes=n_classes, random_state=seed)
    y[60:300] = -1
    frame(X[:300], y[:300]).to_csv("train.csv", index=False)
    frame(X[300:], y[300:]).to_csv("test.csv", index=False)
    return X[:300], y[:300], X[300:], y[300:]


@pytest.fixture
def fits(monkeypatch):
    """The rows and labels of every fit."""
    seen, fit = [], engines.fit

    def watched(model, sample, *rest):
        seen.append((sample.data.X[sample.rows], sample.data.y[sample.rows]))
        return fit(model, sample, *rest)

    monkeypatch.setattr(engines, "fit", watched)
    return seen


@pytest.mark.parametrize(
    ("spec", "estimator", "n_classes"),
    [
        (BAYES, GaussianNB(), 3),
        ({"kind": "logistic", "tol": 1e-10}, LogisticRegression(tol=1e-10), 2),
        (
            {"kind": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 9},
            RandomForestClassifier(9, random_state=5),
            2,
        ),
    ],
)
def test_adding_all_classes_agrees_with_scikit_learn(spec, estimator, n_classes):
    X, y, X_test, y_test = files(n_classes)
    spec = spec | {"random_state": 5} if "n_estimators" in spec else spec
    rounds = run(None, FILES, spec, add="all", rounds=6).tables["rounds"]
    for threshold, own in rounds.groupby("threshold"):
        plain = SelfTrainingClassifier(
            make_pipeline(StandardScaler(), estimator), threshold=threshold, max_iter=6
        )
        when = plain.fit(X, y).labeled_iter_
        assert own["added"].tolist() == [0] + [np.sum(when == each) for each in range(1, 7)]
        assert own["added"].sum() > 0
        found, last = plain.predict(X_test), own.iloc[-1]
        average = "binary" if n_classes == 2 else "macro"
        expected = metrics.precision_recall_fscore_support(y_test, found, average=average)[:3]
        assert last[["precision", "recall", "f1"]].tolist() == pytest.approx(expected)
        assert last["accuracy"] == pytest.approx(metrics.accuracy_score(y_test, found))


def test_adding_positives_follows_the_plain_loop():
    X, y, X_test, y_test = files()
    rounds = run(None, FILES, thresholds=[0.8], rounds=5).tables["rounds"]
    added, scores = [0], []
    for _ in range(6):
        plain = make_pipeline(StandardScaler(), GaussianNB()).fit(X[y >= 0], y[y >= 0])
        scores.append(metrics.roc_auc_score(y_test, plain.predict_proba(X_test)[:, 1]))
        sure = (y < 0) & (plain.predict_proba(X)[:, 1] > 0.8)
        y[sure] = 1
        added.append(sure.sum())
    assert rounds["added"].tolist() == added[:-1]
    np.testing.assert_allclose(rounds["score"], scores)


@pytest.mark.parametrize("fraction", [None, 0.5])
def test_the_test_labels_change_no_fit(fits, fraction):
    *_, X_test, y_test = files()
    first = run(None, FILES, rounds=3, folds=3, labelled_fraction=fraction).tables["gains"]
    count = len(fits)
    frame(X_test, 1 - y_test).to_csv("test.csv", index=False)
    second = run(None, FILES, rounds=3, folds=3, labelled_fraction=fraction).tables["gains"]
    np.testing.assert_equal(fits[:count], fits[count:])
    np.testing.assert_allclose(first["self_trained"], 1 - second["self_trained"])


@pytest.mark.parametrize("grouped", [True, False])
def test_no_kin_of_a_test_row_reaches_training(fits, monkeypatch, grouped):
    """Each person has a labelled row and an unlabelled twin. x0 names the person."""
    X, y = make_classification(90, 4, class_sep=3, random_state=0)
    table = frame(np.vstack([X, X]), np.concatenate([y, np.full(90, -1)]))
    if grouped:
        table = table.assign(x1=table["x1"] + np.arange(180) / 1000, person=np.arange(180) % 90)
    tested, start = [], Trial.__init__

    def watched(trial, *args):
        start(trial, *args)
        tested.append((len(fits), trial.data.X[trial.test, 0]))

    monkeypatch.setattr(Trial, "__init__", watched)
    done = run(
        table, {"group": "person"} if grouped else {}, add="all", labelled_fraction=0.5, folds=5, rounds=2
    )
    assert done.tables["gains"]["added"].min() > 60
    assert len(np.unique(np.concatenate([x for _, x in tested]))) == 90
    for (first, people), (end, _) in zip(tested, [*tested[1:], (len(fits), None)], strict=True):
        assert not any(np.isin(rows[:, 0], people).any() for rows, _ in fits[first:end])


def test_a_chain_that_adds_nothing_is_fitted_once(fits):
    files()
    done = run(None, FILES, {"kind": "baseline", "strategy": "uniform"}, rounds=20)
    assert len(fits) == 1
    assert len(done.tables["rounds"]) == 2 * 21
    assert [answer["answer"] for answer in done.answers["answers"]] == ["no", "no"]


def test_rows_that_truly_help_get_a_yes():
    """Two far clusters in many dimensions: few labels place them roughly, and the other rows exactly."""
    rng, y = np.random.default_rng(0), np.arange(2000) % 2
    table = frame(rng.normal(size=(2000, 40)) + 0.7 * y[:, None], y)
    done = run(table, study={"metric": "error"}, add="all", labelled_fraction=0.02, rounds=4)
    gains = done.tables["gains"]
    assert [answer["answer"] for answer in done.answers["answers"]] == ["yes", "yes"]
    np.testing.assert_allclose(gains["gain"], gains["supervised"] - gains["self_trained"])
    assert gains["added_right"].between(0.85, 1).all()
    assert "hiding labels" in done.answers["answers"][0]["text"]


def test_more_thresholds_widen_each_interval():
    files()
    one, three = (
        run(None, FILES, thresholds=each).tables["gains"].iloc[0] for each in ([0.8], [0.8, 0.9, 0.95])
    )
    assert one["gain"] == three["gain"]
    assert (three["high"] - three["low"]) / (one["high"] - one["low"]) == pytest.approx(
        2.394 / 1.960, rel=0.04
    )


@settings(max_examples=6)
@given(seed=st.integers(0, 99), fraction=st.floats(0.2, 0.9), add=st.sampled_from(["positive", "all"]))
def test_the_rounds_add_up(seed, fraction, add):
    table = frame(*make_classification(120, 4, random_state=seed))
    chains = run(table, folds=3, test_folds=1, rounds=4, labelled_fraction=fraction, add=add).tables["chains"]
    assert chains.groupby(["threshold", "repetition"])["added"].sum().max() <= 80 - round(80 * fraction) + 1
    control = chains[chains["round"] == 0]
    assert (control["added"] == 0).all()
    assert (control.groupby("repetition")["score"].nunique() == 1).all()


def test_with_time_the_last_period_is_never_added(fits):
    X, y = make_classification(200, 4, random_state=0)
    done = run(frame(X, y).assign(day=range(200)), {"time": "day"}, add="all", folds=3, rounds=2)
    assert done.tables["gains"]["added"].min() > 0
    assert not any(np.isin(rows[:, 0], X[160:, 0]).any() for rows, _ in fits)


def test_failed_repetitions_are_counted():
    done = run(
        frame(*make_classification(100, 4, random_state=0)), model={"kind": "tree"}, labelled_fraction=0.03
    )
    assert 0 < done.tables["gains"]["failed"][0] < 10
    assert "failed_draws" in [finding["code"] for finding in done.answers["findings"]]


def test_an_svm_gets_probabilities():
    files()
    assert run(None, FILES, {"kind": "svm"}, thresholds=[0.6], rounds=2).tables["gains"]["added"][0] > 0


def test_the_higgs_study(real_data):
    real_data("boson_testing_cut.csv")
    done = errbar.run("higgs_self_training", ["experiment.folds=4", "n_jobs=1"])
    added = done.tables["rounds"].groupby("threshold")["added"]
    assert added.size().tolist() == [21, 21]
    assert added.sum()[0.8] > added.sum()[0.9] > 0
    assert {file.stem for file in done.path.glob("figures/*.png")} == {"gains", "added", "scores"}


def test_telco_hides_labels_and_says_so(real_data):
    options = {"path": str(real_data("Telco-Customer-Churn.csv")), "target": "Churn"}
    done = run(None, options, {"kind": "logistic"})
    assert done.config.experiment["labelled_fraction"] == 0.1
    assert "no unlabelled rows" in done.answers["method"]
    assert done.tables["gains"]["supervised"].between(0.8, 0.85).all()


@pytest.mark.parametrize(
    ("data", "experiment", "reason"),
    [
        ("diabetes", {}, "read as a number"),
        ("iris", {"add": "positive"}, "positive one"),
        ("iris", {"test_folds": 10}, "none to train on"),
        ("iris", {"folds": 500}, "too few for 500 folds"),
        ("iris", {"labelled_fraction": 1}, "no unlabelled rows"),
        ("iris", {"labelled_fraction": 0.001}, "fewer than two"),
        ("iris", {"thresholds": [1.5]}, "less than 1"),
    ],
)
def test_refusals(data, experiment, reason):
    with pytest.raises(errbar.InputError, match=reason):
        errbar.run({"experiment": {"name": "self_training"} | experiment, "data": data})
