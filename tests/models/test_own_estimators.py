"""The user's own estimators: as objects and in YAML, with parameters that name labels and columns."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from made_up import context_of, customers
from model_checks import held_out
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import errbar
from errbar.models.specs import spec_of

pytestmark = pytest.mark.usefixtures("one_core")

IN_YAML = """
kind: sklearn.pipeline.Pipeline
steps:
  - - prepare
    - kind: sklearn.compose.ColumnTransformer
      transformers:
        - [numbers, {kind: sklearn.impute.SimpleImputer, strategy: median}, [age, spend]]
        - [plans, {kind: sklearn.preprocessing.OneHotEncoder}, [plan]]
  - {kind: sklearn.preprocessing.MinMaxScaler, feature_range: [-1, 1]}
  - - vote
    - kind: sklearn.ensemble.VotingClassifier
      voting: soft
      estimators: [[a, {kind: logistic}], [b, {kind: tree, max_depth: 2, random_state: 0}]]
vote__b__max_depth: 3
"""


def by_name():
    picked = [
        ("numbers", SimpleImputer(strategy="median"), ["age", "spend"]),
        ("plans", OneHotEncoder(), ["plan"]),
    ]
    voters = [("a", LogisticRegression()), ("b", DecisionTreeClassifier(max_depth=3, random_state=0))]
    vote = VotingClassifier(voters, voting="soft")
    return Pipeline(
        [("prepare", ColumnTransformer(picked)), ("scale", MinMaxScaler((-1, 1))), ("vote", vote)]
    )


def by_type():
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    words = OneHotEncoder(), make_column_selector(dtype_include=["str", "bool"])
    return make_pipeline(make_column_transformer(numbers, words), LogisticRegression())


def stacked():
    return StackingClassifier([("p", by_type())], cv=2)


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (by_name(), by_name()),
        (yaml.safe_load(IN_YAML), by_name()),
        (by_type(), by_type()),
        (stacked(), stacked()),
    ],
    ids=["object", "yaml", "by type", "stacked"],
)
def test_a_pipeline_gives_exactly_scikit_learns_predictions(given, plain):
    frame = customers().assign(old=lambda t: t["age"] > 45, visits=np.arange(300) * 7 % 11)
    X = frame.drop(columns="y")
    expected = plain.fit(X[:225], frame["y"][:225]).predict_proba(X[225:])
    np.testing.assert_array_equal(held_out(frame, given, needs="proba")[1], expected)


def test_each_split_has_scikit_learns_score_with_two_jobs_and_a_notebooks_class():
    class Older(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            self.classes_, self.inner_ = np.unique(y), GaussianNB().fit(X[["age"]], y)
            return self

        def predict(self, X):
            return self.inner_.predict(X[["age"]])

        def predict_proba(self, X):
            return self.inner_.predict_proba(X[["age"]])

    columns = make_column_transformer((SimpleImputer(), ["age", "spend"]), (OneHotEncoder(), ["plan"]))
    frame, own = customers(120), {"picked": make_pipeline(columns, GaussianNB()), "older": Older()}
    models = own | {"older": {"kind": own["older"], "raw": True}}
    study = {"experiment": "compare", "data": {"target": "y"}, "models": models, "report": False}
    run = errbar.run(study, ["experiment.repeats=4", "data.test_size=0.25", "n_jobs=2"], frame)
    scores = run.tables["splits"].set_index(["model", "repeat"])["score"]
    assert len(scores) == 8
    for (label, repeat), tested in run.predictions.groupby(["model", "repeat"]):
        test = frame.iloc[tested["row"]]
        train = frame.drop(test.index)
        proba = clone(own[label]).fit(train, train["y"]).predict_proba(test)[:, 1]
        assert scores[label, repeat] == pytest.approx(roc_auc_score(test["y"], proba), abs=1e-12)
    assert not hasattr(own["older"], "classes_")


def test_a_raw_model_gets_the_types_that_the_user_had():
    seen = []

    def look(X):
        seen.append(X)
        return X[["age"]]

    frame = customers(80).assign(
        kind=lambda t: t["plan"].astype("category"),
        old=lambda t: t["age"] > 45,
        band=lambda t: pd.cut(t["age"], [0, 30, 45, 100]),
        size=pd.Categorical.from_codes(np.arange(80) % 3, ["small", "medium", "large"], ordered=True),
        doors=pd.Categorical([2, 10, 4, 2] * 20),
        town=["Bern ", "Thun", "Thun", "New  York", "Thun"] * 16,
        visits=np.arange(80) * 7 % 11,
        rooms=np.arange(80) * 5 % 3,
        joined=pd.Timestamp("2020-01-01 06:00") + pd.to_timedelta(np.arange(80) * 13 % 17, unit="D"),
    )
    frame.loc[3, "plan"] = np.nan
    pipeline = make_pipeline(FunctionTransformer(look), GaussianNB())
    held_out(frame, pipeline, "data.categories=[rooms]", "data.order=none")
    pd.testing.assert_frame_equal(seen[-1], frame.drop(columns="y")[60:].reset_index(drop=True))
    pd.testing.assert_frame_equal(seen[-2], frame.drop(columns="y")[:60])


def test_columns_are_picked_by_position_only_where_none_is_left_out():
    frame = customers(80)
    first = make_pipeline(make_column_transformer(("passthrough", [0])), GaussianNB())
    expected = clone(first).fit(frame[:60], frame["y"][:60] == "Yes").predict(frame[60:])
    np.testing.assert_array_equal(held_out(frame, first)[1], expected)
    frame.insert(0, "id", range(80))
    with pytest.raises(errbar.InputError, match="positions change without 'id'"):
        held_out(frame, first)


@pytest.mark.parametrize(
    "estimator", [by_name(), BaggingClassifier(GaussianNB(), 3), LogisticRegression(tol=1)]
)
def test_a_written_estimator_is_built_again(estimator):
    written = yaml.safe_load(yaml.safe_dump(spec_of(estimator)))
    assert "._" not in written["kind"]
    built = context_of(customers(), models={"m": written}).models[0]
    assert built.estimator.__repr__(N_CHAR_MAX=10_000) == estimator.__repr__(N_CHAR_MAX=10_000)
    assert built.fingerprint is not None


def test_what_cannot_be_written_is_neither_saved_nor_reused():
    class Own(GaussianNB):
        pass

    framed = make_pipeline(StandardScaler().set_output(transform="pandas"), GaussianNB())
    for estimator in (Own(), by_type(), framed, make_pipeline(FunctionTransformer(np.log1p), GaussianNB())):
        assert spec_of(estimator) is None
        assert context_of(customers(), models={"m": estimator}).models[0].fingerprint is None


def test_a_fingerprint_changes_with_all_that_changes_a_fit():
    def named(spec, *overrides):
        return context_of(customers(), *overrides, models={"m": spec}).models[0].fingerprint

    forest = {"kind": "forest"}
    others = [forest | {"max_features": 1}, forest | {"max_features": 1.0}, forest | {"raw": True}]
    others.append({"kind": "sklearn.ensemble.RandomForestClassifier"})
    assert len({named(forest), named(forest, "preprocess.impute=median"), *map(named, others)}) == 6
    assert named(forest) == named(forest, "seed=3")


def test_a_pipeline_keeps_no_cache():
    held_out(customers(), yaml.safe_load(IN_YAML) | {"memory": "cached"})
    assert not Path("cached").exists()


def ones_and_twos():
    return customers().assign(y=lambda t: np.where(t["y"] == "Yes", 1, 2))


@pytest.mark.parametrize("label", [1, 2])
def test_a_constant_is_the_users_label(label):
    classes = context_of(ones_and_twos()).data.classes
    as_object = DummyClassifier(strategy="constant", constant=label)
    for spec in ({"kind": "baseline", "strategy": "constant", "constant": label}, as_object):
        assert {classes[code] for code in held_out(ones_and_twos(), spec)[1]} == {str(label)}
    assert as_object.constant == label


@pytest.mark.parametrize(
    "plain", [GaussianNB(priors=[0.9, 0.1]), LogisticRegression(class_weight={1: 7, 2: 1}, tol=1e-9)]
)
@pytest.mark.parametrize("positive", [1, 2])
def test_weights_and_priors_follow_the_labels(plain, positive):
    frame = ones_and_twos()[["age", "y"]]
    pipeline = make_pipeline(StandardScaler(), plain)
    got = held_out(
        frame, pipeline, f"data.positive={positive}", "data.duplicates=independent", needs="proba"
    )[1]
    expected = clone(pipeline).fit(frame[["age"]][:225], frame["y"][:225]).predict_proba(frame[["age"]][225:])
    np.testing.assert_allclose(got[:, 1], expected[:, positive - 1], atol=1e-6)


def product(n=800):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": rng.normal(size=n), "kind": rng.choice(list("uvw"), n), "b": rng.normal(size=n)}
    )
    return frame.assign(y=np.sign(frame["a"]) * np.where(frame["kind"] == "u", 2, -1) + rng.normal(0, 0.1, n))


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("boosting", "interaction_cst"),
        *((each, "interaction_constraints") for each in ("lightgbm", "xgboost")),
    ],
)
def test_interactions_are_between_the_named_columns(kind, name):
    if kind != "boosting":
        pytest.importorskip(kind)
    for sets, is_learnt in (([["a", "kind"], ["b"]], True), ([["a", "b"], ["kind"]], False)):
        y, predicted = held_out(product(), {"kind": kind, name: sets})
        assert (np.abs(y - predicted).mean() < 0.3) == is_learnt


@pytest.mark.parametrize(
    ("kind", "name"),
    [("boosting", "monotonic_cst"), ("tree", "monotonic_cst")]
    + [(each, "monotone_constraints") for each in ("lightgbm", "xgboost", "catboost")],
)
def test_a_constraint_holds_for_the_named_column(kind, name):
    spec = {"kind": kind}
    if name == "monotone_constraints":
        pytest.importorskip(kind)
        spec |= {"n_estimators": 30, "learning_rate": 0.3}
    frame = product().assign(y=lambda t: t["b"] + t["a"] / 10)
    errors = [
        np.abs(np.subtract(*held_out(frame, spec | {name: way}))).mean()
        for way in ({"b": 1}, {"b": -1}, [0, 0, -1])
    ]
    assert errors[0] < 0.2 < 0.6 < errors[1] == errors[2]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"kind": "logistic", "C": -1}, r"models.m.C: The 'C' parameter"),
        ({"kind": "forest", "grid": {"max_depth": [2, 0]}}, r"models.m.grid.max_depth: The 'max_depth'"),
        ({"kind": "subspace_forest", "n_estimators": 0}, r"models.m.n_estimators"),
        ({"kind": by_name(), "vote__b__depth": 1}, "has no parameter 'depth'. Did you mean 'max_depth'"),
        ({"kind": by_name(), "vote__b__max_depth": 0}, "models.m.vote__b__max_depth: The"),
        ({"kind": "sklearn.pipeline.Pipeline"}, "needs the parameter 'steps'"),
        ({"kind": "sklearn.pipeline.Pipeline", "steps": ["logistic"]}, r"steps.0: expected \[name, "),
        ({"kind": "logistic", "raw": "maybe"}, "expected true or false"),
        ({"kind": "ridge"}, "ridge predicts a number"),
        ({"kind": "baseline", "strategy": "constant", "constant": 1}, "no class is '1'"),
        ({"kind": "boosting", "interaction_cst": [[0, 1]]}, "Name columns"),
        ({"kind": "boosting", "monotonic_cst": {"ages": 1}}, "Did you mean 'age'"),
        ({"kind": "boosting", "monotonic_cst": {"plan": 1}}, "'plan' is no number"),
        ({"kind": "boosting", "categorical_features": ["age"]}, "data.categories"),
        (BaggingClassifier(DecisionTreeClassifier(monotonic_cst=[1, 0, 0])), "Set raw: true"),
        (make_pipeline(make_column_transformer(("passthrough", ["Age"])), GaussianNB()), "mean 'age'"),
        (VotingClassifier([("a", GaussianNB())]), "gives only classes. Set voting: soft"),
        ({"kind": "lightgbm", "forcedbins_filename": "bins.json"}, "would reach a file"),
        (make_pipeline(CountVectorizer(input="filename"), GaussianNB()), "input would reach a file"),
        (GridSearchCV(by_name(), {"memory": ["cached"]}), "memory would reach a file"),
        (make_pipeline(StandardScaler()), "needs a classifier"),
        (FrozenEstimator(GaussianNB().fit([[0], [1], [2]], [0, 1, 1])), "data.predictions"),
    ],
)
def test_a_fault_is_named_before_work_starts(spec, message):
    with pytest.raises(errbar.InputError, match=message):
        context_of(customers(), models={"m": spec})


@pytest.mark.parametrize("module", ["this", "json.tool", "pytest.__main__", "__main__", "test.autotest"])
def test_a_dotted_kind_imports_no_program_and_no_module_of_pythons(module):
    before = module in sys.modules
    with pytest.raises(errbar.InputError, match="is not imported"):
        context_of(customers(), models={"m": {"kind": f"{module}.Model"}})
    assert (module in sys.modules) == before
