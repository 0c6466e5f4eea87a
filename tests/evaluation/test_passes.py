"""Scores of passes against scikit-learn on the pooled predictions, and what follows from keeping them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import context_of, customers
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import errbar
from errbar.stats.intervals import paired
from errbar.stats.metrics import METRICS, Prediction
from errbar.stats.metrics.passes import score_pass

STUDY = {"experiment": "compare", "data": {"target": "y"}, "report": False, "n_jobs": 1}


def compare(frame, *overrides):
    return errbar.run(STUDY, overrides, data=frame)


def scores(run):
    return run.tables["scores"].set_index("model")["mean"]


def test_scores_are_scikit_learns_on_the_stored_predictions():
    frame = customers()
    others = "other_metrics=[balanced_accuracy,f1,log_loss,average_precision]"
    run = errbar.load(compare(frame, "models=[logistic,knn]", others))
    table, kept = run.tables["metrics"].set_index(["model", "metric"])["score"], run.predictions
    assert list(kept) == ["row", "model", "repeat", "prediction", "probability_No", "probability_Yes"]
    for model, own in kept.assign(y=frame["y"].to_numpy()[kept["row"]]).groupby("model"):
        passes = [part for _, part in own.groupby(own["repeat"] // 10)]
        assert [sorted(part["row"]) for part in passes] == [list(range(300))] * 2
        for name, score in {
            "balanced_accuracy": lambda p: sk.balanced_accuracy_score(p["y"], p["prediction"]),
            "f1": lambda p: sk.f1_score(p["y"], p["prediction"], pos_label="Yes"),
            "log_loss": lambda p: sk.log_loss(p["y"], p["probability_Yes"]),
            "average_precision": lambda p: sk.average_precision_score(p["y"] == "Yes", p["probability_Yes"]),
        }.items():
            assert table[model, name] == pytest.approx(np.mean([score(part) for part in passes]))
        folds = [part for _, part in own.groupby("repeat")]
        aucs = [sk.roc_auc_score(part["y"], part["probability_Yes"]) for part in folds]
        pairs = [part["y"].value_counts().prod() for part in folds]
        assert scores(run)[model] == table[model, "roc_auc"] == pytest.approx(np.average(aucs, weights=pairs))
        assert run.tables["splits"].query("model == @model")["score"].tolist() == pytest.approx(aucs)


@pytest.mark.parametrize("k", [2, 3])
def test_the_influence_of_auc_within_folds_is_its_slope_in_the_rows_weights(k):
    rng, sizes = np.random.default_rng(0), [30, 12, 50]
    y, fold, rank = rng.integers(k, size=92), np.repeat(range(3), sizes), rng.normal(size=(92, k)).round(1)

    def weighted(w):
        each = []
        for c in [1] if k == 2 else range(k):
            pairs = np.outer(w * (y == c), w * (y != c)) * (fold[:, None] == fold)
            each.append(np.sum(pairs * (np.sign(rank[:, c, None] - rank[:, c]) + 1) / 2) / pairs.sum())
        return np.mean(each)

    prediction = Prediction(rank=rank[:, 1] if k == 2 else rank)
    found, step = (
        score_pass(METRICS["roc_auc"], y, prediction, sizes, k, influence=True),
        rng.normal(size=92) / 1e5,
    )
    assert found.score == pytest.approx(weighted(np.ones(92)))
    assert np.mean(found.influence * step) == pytest.approx((weighted(1 + step) - weighted(1 - step)) / 2)


@settings(max_examples=25)
@given(st.sampled_from(sorted(METRICS)), st.integers(0, 999), st.sampled_from([2, 5]), st.booleans())
def test_the_baseline_model_scores_what_doing_nothing_does(name, seed, k, grouped):
    rng = np.random.default_rng(seed)
    y = np.r_[np.repeat(range(k), 3), rng.choice(k, 80, p=rng.dirichlet(np.full(k, 0.5)))]
    frame = pd.DataFrame({"x": rng.integers(60, size=len(y)) / 7, "y": [f"c{label}" for label in y]})
    if METRICS[name].tasks == ("regression",):
        frame["y"] = rng.lognormal(size=len(y))
    frame["g"] = np.r_[range(3 * k), rng.geometric(0.2, 80)]
    context = context_of(frame, f"metric={name}", "data.group=g" if grouped else "data.drop=g")
    assert context.evaluate("s", context.models).score("baseline").estimate == pytest.approx(context.baseline)


@pytest.mark.parametrize("repeats", [None, 25])
def test_rare_classes_do_not_drop_out_of_balanced_accuracy(repeats):
    y = np.repeat(list("abcde"), [150, 130, 6, 5, 5])
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=len(y)) + 9 * (y == "b"), "y": y})
    found = scores(
        compare(
            frame, "metric=balanced_accuracy", "models=[logistic,baseline]", f"experiment.repeats={repeats}"
        )
    )
    assert found.tolist() == pytest.approx([2 / 5, 1 / 5], abs=1e-3)


def test_mammography_agrees_with_pooled_ten_folds(real_data):
    table = pd.read_csv(path := real_data("mammography.csv"), header=None)
    X, y = table.iloc[:, :-1], table.iloc[:, -1] == table.iloc[:, -1].value_counts().idxmin()
    plain = make_pipeline(StandardScaler(), LogisticRegression())
    for seed in range(5):
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        proba = cross_val_predict(plain, X, y, cv=folds, method="predict_proba")[:, 1]
        overrides = [f"data.path={path}", "data.target=-1", f"seed={seed}", "models=[logistic,baseline]"]
        run = errbar.run(STUDY, [*overrides, "metric=accuracy", "other_metrics=log_loss"])
        found = run.tables["metrics"].query("model == 'logistic'")["score"].tolist()
        assert found == pytest.approx([np.mean((proba > 0.5) == y), sk.log_loss(y, proba)], abs=0.003)


def flaky(model, fails, trial):
    if fails(trial.seed):
        raise ValueError("not today")
    return trial.predict(model)


def test_procedures_are_compared_on_the_draws_that_all_completed():
    context = context_of(customers(), "metric=brier", models=["logistic"])
    (model,) = context.models
    sometimes, mostly = (
        errbar.Procedure(label, lambda trial, fails=fails: flaky(model, fails, trial))
        for label, fails in {"sometimes": lambda seed: seed % 5 == 1, "mostly": lambda seed: seed % 5}.items()
    )
    found = context.evaluate("s", [model, sometimes, mostly])
    assert [found.failed(each) for each in found.labels] == [0, 4, 16]
    assert found.difference(model, sometimes).estimate == pytest.approx(0, abs=1e-12)
    completed = np.isfinite(found.scores[1])
    assert found.score(model).estimate == pytest.approx(found.scores[0, completed].mean())
    assert np.isfinite(found.score(sometimes).low) and np.isnan(found.score(mostly).low)
    assert found.difference(model, mostly).verdict(0.01) == "unclear"


def test_a_note_counts_the_failures_that_the_table_does():
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=100), "y": [1] * 2 + [0] * 98})
    study = STUDY | {"experiment": {"name": "learning_curve", "sizes": [5, 40]}, "models": ["tree"]}
    run = errbar.run(study, ["metric=log_loss"], data=frame)
    (note,) = [each["text"] for each in run.answers["findings"] if each["code"] == "failed_draws"]
    assert f"tree: {run.tables['curve']['failed'].sum()} of its fits failed" in note


def test_too_few_rows_are_refused_before_there_is_a_folder(tmp_path):
    frame = pd.DataFrame({"x": np.arange(8) ** 2 / 3, "y": [0, 1] * 4})
    with pytest.raises(errbar.InputError, match=r"8 labelled rows .* data.test_size=0.5"):
        compare(frame, "models=[logistic,tree]")
    assert not (tmp_path / "outputs").exists()
    assert compare(frame, "models=[logistic,tree]", "data.test_size=0.5").status == "complete"


def test_other_metrics_leave_the_answer_as_it_was():
    alone, more = (
        compare(customers(), "models=[svm,logistic]", "metric=f1", f"other_metrics={each}")
        for each in ([], ["brier"])
    )
    pd.testing.assert_frame_equal(alone.tables["differences"], more.tables["differences"])
    assert more.tables["metrics"].query("metric == 'brier'")["score"].between(0.1, 0.25).all()


def test_the_settings_that_tuning_chose_are_stored():
    models = {"tuned": {"kind": "logistic", "grid": {"C": [1e-6, 1]}}, "baseline": None}
    splits = errbar.run(STUDY | {"models": models, "metric": "brier"}, data=customers()).tables["splits"]
    assert splits.groupby("model", sort=False)["setting"].agg(lambda each: set(each.dropna())).tolist() == [
        {"C=1"},
        set(),
    ]


def test_two_runs_on_the_same_splits_pair_as_two_models_of_one_run_do():
    frame = customers()
    both = compare(frame, "models=[logistic,knn]").tables["differences"].iloc[0]
    a, b, other = (
        next(
            h.evidence
            for h in compare(frame, f"models=[{model},baseline]", *more).result.headlines
            if h.model == model
        )
        for model, more in ((both["a"], []), (both["b"], []), (both["b"], ["seed=1"]))
    )
    assert paired.difference(a, b, 0.95).ends == pytest.approx(tuple(both[["difference", "low", "high"]]))
    assert paired.difference(a, other, 0.95) is None


def test_a_holdout_that_cannot_keep_its_size_says_why():
    frame = customers().assign(site=np.repeat(list("abc"), [140, 150, 10]))
    run = errbar.run(STUDY, ["experiment=pca", "data.group=site", "models=logistic"], data=frame)
    assert any("10 of the 300 rows and not about 60" in each["text"] for each in run.answers["findings"])


@pytest.mark.parametrize(("rows", "splits"), [(4999, 20), (5000, 10)])
def test_a_large_table_gets_one_pass_by_default(rows, splits):
    study = {"experiment": "compare", "data": {"target": "y"}, "models": ["logistic", "baseline"]}
    done = errbar.run(study, ["report=false", "n_jobs=1"], customers(rows))
    assert done.tables["splits"]["repeat"].nunique() == splits


def test_a_baseline_with_a_strategy_follows_it():
    models = {"best": {"kind": "baseline"}, "mean": {"kind": "baseline", "strategy": "mean"}}
    frame = customers(task="regression").assign(y=np.random.default_rng(0).lognormal(size=300) ** 2)
    kept = errbar.run(STUDY | {"models": models, "metric": "mae"}, data=frame).predictions
    guesses = kept.groupby("model", observed=True)["prediction"].mean()
    assert [guesses["best"], guesses["mean"]] == pytest.approx([frame["y"].median(), frame["y"].mean()])
