"""The evaluation door against a plain scikit-learn pipeline on the same draws."""

import warnings

import numpy as np
import pandas as pd
import pytest
from made_up import context_of, customers, plain_pipeline
from sklearn.base import clone
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import errbar
from errbar.data.splits import folds, stream
from errbar.engines import linear
from errbar.evaluation.design import in_passes, on_one_split
from errbar.experiment.context import Context
from errbar.experiment.stages import Stages
from errbar.runs.api import plan_of

SCORERS = {
    "roc_auc": "roc_auc",
    "accuracy": "accuracy",
    "f1": "f1",
    "log_loss": "neg_log_loss",
    "rmse": "neg_root_mean_squared_error",
}
TIGHT = {
    "logistic": {"kind": "logistic", "tol": 1e-10, "max_iter": 10_000},
    "linear_svm": {"kind": "linear_svm", "C": 0.1, "tol": 1e-7},
}


def plain_scores(context, draws):
    data, scorer = context.data, get_scorer(SCORERS[context.metric.name])
    scores = np.empty((len(context.models), len(draws)))
    for j, draw in enumerate(draws):
        split = draw.split.make(data)
        rows, seed = draw.take(data, split.train)
        for i, model in enumerate(context.models):
            estimator = clone(model.estimator)
            if "random_state" in estimator.get_params():
                estimator.set_params(random_state=seed)
            with warnings.catch_warnings(action="ignore"):
                pipeline = plain_pipeline(data, estimator).fit(data.X[rows], data.y[rows])
                scores[i, j] = context.metric.sign * scorer(pipeline, data.X[split.test], data.y[split.test])
    return scores


def assert_agrees(context, sizes, tolerance, sampling="bootstrap"):
    data, design = context.data, {"sizes": sizes, "repeats": 3, "sampling": sampling}
    if data.test is None:
        draws = in_passes(data, context.seed, data.test_size, **design).draws
    else:
        draws = on_one_split(data, context.seed, context.holdout(), **design).draws
    got = context.evaluate("s", context.models, **design).scores
    np.testing.assert_allclose(got, plain_scores(context, draws), atol=tolerance, rtol=0)


@pytest.mark.parametrize("metric", ["roc_auc", "accuracy", "f1"])
def test_linear_shortcut_with_constant_and_all_missing_columns(metric):
    frame = customers(400).assign(nearly_constant=0.1, nearly_empty=np.nan)
    frame.loc[:1, ["nearly_constant", "nearly_empty"]] = [[5.0, 1.5], [7.0, 2.5]]  # so most draws lack them
    context = context_of(frame, f"metric={metric}", "data.keep=[nearly_constant,nearly_empty]", models=TIGHT)
    assert len(context.data.columns) == 5
    assert all(linear.holds_for(model, context.data, ["rank"]) for model in context.models)
    assert_agrees(context, [80, 200], 1e-4)


def test_linear_shortcut_keeps_tied_scores_tied():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.integers(3, size=1003) * 0.37 for name in "abc"}).assign(
        d=rng.choice(["u", "v"], 1003)
    )
    frame["y"] = (frame["a"] + frame["b"] + rng.normal(0, 0.4, 1003) > 0.8).astype(int)
    context = context_of(frame, "data.duplicates=independent", models={"logistic": TIGHT["logistic"]})
    assert_agrees(context, [150, 600], 1e-12)


def test_linear_shortcut_for_probabilities_and_numbers():
    assert_agrees(context_of(customers(), "metric=log_loss", models={"m": TIGHT["logistic"]}), [100], 1e-6)
    assert_agrees(context_of(customers(task="regression"), models=["linear"]), [50, 200], 1e-8)


def test_parameters_outside_the_shortcut_take_the_plain_path():
    models = {
        "m": {"kind": "logistic", "class_weight": "balanced"},
        "t": {"kind": "tree", "min_samples_leaf": 5, "ccp_alpha": 0.001},
    }
    context = context_of(customers(), models=models)
    assert not linear.holds_for(context.models[0], context.data, ["rank"])
    assert_agrees(context, [100], 1e-9)


def test_higgs_agrees_with_the_plain_pipeline(real_data):
    real_data("boson_testing_cut.csv")
    tight = ["models.logistic.tol=1e-10", "models.logistic.max_iter=10000", "models.linear_svm.tol=1e-7"]
    plan = plan_of("higgs", tight)
    assert_agrees(Context(plan.config, plan.data, plan.models, Stages()), [1000], 1e-4)


def test_a_grid_is_tuned_inside_the_sample_as_grid_search_cv_would():
    context = context_of(customers(), models={"m": {"kind": "knn", "grid": {"n_neighbors": [1, 5, 25, 75]}}})
    data, rows = context.data, context.data.pool
    cv = [(each.train, each.test) for each in folds(data, rows, 5, stream(3, "tuning"))]
    grid = {"kneighborsclassifier__n_neighbors": [1, 5, 25, 75]}
    search = GridSearchCV(plain_pipeline(data, KNeighborsClassifier()), grid, cv=cv, scoring="roc_auc").fit(
        data.X, data.y
    )
    fitted = errbar.fit(context.models[0], data, rows, context.metric, 3)
    assert fitted.estimator.n_neighbors == search.best_estimator_[-1].n_neighbors


def test_a_sample_that_lacks_a_class_still_gives_every_probability():
    frame = pd.DataFrame({"x": np.arange(21) / 3, "y": ["a"] * 10 + ["c"] * 10 + ["b"]})
    context = context_of(frame, "metric=log_loss", models=["logistic"])
    fitted = errbar.fit(context.models[0], context.data, np.arange(20), context.metric, 0)
    proba = fitted.predict(context.data, np.array([0, 19]), ["proba"]).proba
    assert proba.argmax(axis=1).tolist() == [0, 2]
    assert not proba[:, 1].any()


def test_an_svm_gives_probabilities_with_four_rows_a_class():
    frame = pd.DataFrame({"x": [0.1, 0.5, 0.9, 1.2, 5.1, 5.5, 5.9, 6.2], "y": [0] * 4 + [1] * 4})
    context = context_of(frame, "metric=brier", models=["svm"])
    fitted = errbar.fit(context.models[0], context.data, context.data.pool, context.metric, 0)
    assert fitted.predict(context.data, context.data.pool, ["proba"]).proba.argmax(axis=1).tolist() == list(
        frame["y"]
    )


def test_class_weights_follow_the_labels():
    context = context_of(
        customers(), "data.positive=No", models={"m": {"kind": "tree", "class_weight": {"Yes": 5, "No": 1}}}
    )
    assert context.models[0].estimator.class_weight == {0: 5, 1: 1}


def test_a_model_that_always_fails_ends_the_run():
    context = context_of(customers(), models={"m": {"kind": "knn", "n_neighbors": 500}})
    with pytest.raises(errbar.RunError, match=r"models\.m failed on every draw: .*n_neighbors"):
        context.evaluate("s", context.models, sizes=[50], repeats=2)


def test_warnings_are_grouped_and_counted():
    context = context_of(customers(), models={"m": {"kind": "logistic", "max_iter": 1}})
    context.evaluate("s", context.models, sizes=[50], repeats=4)
    (finding,) = context.findings()
    assert finding.text.startswith("4× ConvergenceWarning")


def test_an_empty_list_of_splits_is_refused():
    context = context_of(customers(), models=["logistic"])
    with pytest.raises(ValueError, match="splits is empty"):
        context.evaluate("s", context.models, [])
