"""Estimator objects from Python, and estimators nested in a study file."""

import math
from pathlib import Path

import numpy as np
import pytest
from made_up import customers
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import errbar
from errbar import InputError
from errbar.runs.api import plan_of

TABLE = customers(120).rename(columns={"age": "2019", "plan": "None"})
STUDY = {
    "experiment": {"name": "learning_curve", "sizes": [60], "repeats": 2, "forecast": []},
    "data": {"target": "y"},
    "report": False,
    "n_jobs": 1,
}


def run(models, *overrides):
    return errbar.run(STUDY | {"models": models}, overrides, TABLE)


def planned(models, *overrides):
    return plan_of(STUDY | {"models": models}, overrides, TABLE)


def pipeline(first=None, **parameters):
    columns = make_column_transformer((first or StandardScaler(), ["2019"]), (OneHotEncoder(), ["None"]))
    return make_pipeline(columns, LogisticRegression(**parameters))


def unwritable(**parameters):
    return pipeline(FunctionTransformer(lambda table: table / 10), **parameters)


def scores(run):
    return list(run.tables["draws"]["score"])


def test_an_object_is_saved_as_its_parameters_and_reruns_without_it():
    first = run({"mine": LogisticRegression(C=0.5), "piped": pipeline(C=2)})
    assert first.config.models.mine == {"kind": "sklearn.linear_model.LogisticRegression", "C": 0.5}
    assert errbar.rerun(first, data=TABLE).differences == []
    with pytest.raises(InputError, match="differs from it"):
        errbar.rerun(first, data=TABLE, models={"mine": LogisticRegression(C=3)})


def test_an_object_that_cannot_be_written_is_asked_for_again():
    first = run({"mine": unwritable()})
    assert "lambda" not in (first.path / "config.yaml").read_text()
    assert errbar.rerun(first, data=TABLE, models={"mine": unwritable()}).differences == []
    other_function = pipeline(FunctionTransformer(lambda table: table / 11))
    for models, message in [
        (None, "models={'mine': estimator}"),
        ({"mine": unwritable(C=2)}, "not the estimator that the run used"),
        ({"mine": other_function}, "not the estimator that the run used"),
        ({"mien": unwritable()}, "Did you mean 'mine'?"),
    ]:
        with pytest.raises(InputError) as refusal:
            errbar.rerun(first, data=TABLE, models=models)
        assert message in str(refusal.value)


def test_a_notebooks_class_is_known_by_its_code():
    def defined(cut):
        notebook = {"__name__": "__main__", "Base": LogisticRegression}
        exec(f"class Mine(Base):\n def predict(self, X): return self.decision_function(X) > {cut}", notebook)
        return planned({"mine": notebook["Mine"]()}).config.saved()

    assert defined(0) == defined(0) != defined(1)


def test_a_run_with_such_an_object_resumes(monkeypatch):
    def interrupt(*args, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(errbar.runs.plan.Plan, "perform", interrupt)
        run({"mine": unwritable()})
    (cut,) = Path("outputs").glob("2*/*")
    resumed = errbar.resume(cut, data=TABLE, models={"mine": unwritable()})
    assert scores(resumed) == scores(run({"mine": unwritable()}))


@pytest.mark.parametrize("make", [pipeline, unwritable])
def test_overrides_reach_an_objects_parameters_and_leave_the_object_alone(make):
    mine = make(C=5)
    changed = run({"mine": mine}, "models.mine.logisticregression__C=1e-4", "metric=log_loss")
    assert scores(changed) == scores(run({"mine": make(C=1e-4)}, "metric=log_loss"))
    assert scores(changed) != scores(run({"mine": mine}, "metric=log_loss"))
    assert mine[-1].C == 5 and not hasattr(mine[-1], "coef_")
    again = errbar.rerun(changed, data=TABLE, models={"mine": mine} if make is unwritable else None)
    assert again.differences == []


def test_the_forms_in_which_objects_may_come():
    assert list(planned(RandomForestClassifier()).config.models) == ["RandomForestClassifier"]
    assert list(planned([LogisticRegression(), "tree"]).config.models) == ["LogisticRegression", "tree"]
    (tuned,) = planned({"m": {"kind": LogisticRegression(C=3), "grid": {"C": np.array([1, 2])}}}).models
    assert tuned.grid == {"C": [1, 2]}
    bagging = {"kind": "sklearn.ensemble.BaggingClassifier", "estimator": DecisionTreeClassifier(max_depth=2)}
    assert planned({"m": bagging}).models[0].estimator.estimator.max_depth == 2
    referring = planned({"m": unwritable(), "tree": {"max_depth": "${experiment.repeats}"}})
    assert referring.config.models["tree"]["max_depth"] == 2


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"m": LogisticRegression}, r"as in LogisticRegression\(\)"),
        ([LogisticRegression(), LogisticRegression(C=2)], "Label them"),
        ({"m": {"kind": "svm", "kernel": max}}, "the whole model as an object"),
    ],
)
def test_what_is_no_model_is_refused(models, message):
    with pytest.raises(InputError, match=message):
        planned(models)


def test_a_pipeline_in_a_file_keeps_its_column_names_as_text():
    Path("s.yaml").write_text("""
experiment: {name: learning_curve, sizes: [60], repeats: 2, forecast: []}
data: {target: y}
report: false
models:
  mine:
    kind: sklearn.pipeline.Pipeline
    Raw: true
    steps:
      - - columns
        - kind: sklearn.compose.ColumnTransformer
          transformers:
            - [numbers, {kind: sklearn.preprocessing.StandardScaler}, ["2019"]]
            - [words, {kind: sklearn.preprocessing.OneHotEncoder}, [None]]
      - [model, {kind: sklearn.linear_model.LogisticRegression, C: inf}]
""")
    first = errbar.run("s.yaml", data=TABLE)
    assert scores(first) == scores(run({"mine": pipeline(C=math.inf)}))
    assert errbar.rerun(first, data=TABLE).differences == []
