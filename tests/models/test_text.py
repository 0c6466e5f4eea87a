"""Sentences as features, against scikit-learn's TfidfVectorizer fitted on each training sample."""

import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import context_of
from model_checks import held_out
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import errbar
from errbar.data.dataset import Column
from errbar.models.text import TfIdf, count_words

pytestmark = pytest.mark.usefixtures("one_core")

TEXT = "data.text=[review]"
sentences = st.lists(st.sampled_from(["good", "Good!", "bad", "é", "naïve", "42", "so-so"]), max_size=5).map(
    " ".join
)


def reviews(n=400, seed=0):
    rng = np.random.default_rng(seed)
    words, mood = np.array([f"word{i}" for i in range(300)]), rng.normal(size=n)
    leaning = np.zeros(300)
    leaning[:20] = np.linspace(-2, 2, 20)
    odds = np.exp(mood[:, None] * leaning) / np.arange(5, 305)
    texts = [" ".join(rng.choice(words, 12, p=each / each.sum())) for each in odds]
    return pd.DataFrame({"review": texts, "stars": mood + rng.normal(0, 3, n), "y": mood})


def as_table(texts):
    levels = sorted({text for text in texts if text})
    codes = [levels.index(text) if text else len(levels) for text in texts]
    return SimpleNamespace(X=np.array(codes, float)[:, None], columns=[Column("t", "text", tuple(levels))])


@given(st.lists(sentences, min_size=1, max_size=12), st.lists(sentences, min_size=1, max_size=5))
def test_tf_idf_is_scikit_learns_for_this_table_and_for_another(train, test):
    train = [*train, "good", train[0]]
    plain, ours, table = TfidfVectorizer().fit(train), TfIdf(0), as_table(train + test)
    got = ours.fit_encode(table, np.arange(len(train)))
    np.testing.assert_allclose(got.toarray(), plain.transform(train).toarray())
    expected = plain.transform(test).toarray()
    np.testing.assert_allclose(ours.encode(table, len(train) + np.arange(len(test))).toarray(), expected)
    again = pickle.loads(pickle.dumps(ours)).encode(as_table(test), np.arange(len(test)))
    np.testing.assert_allclose(again.toarray(), expected)


@pytest.mark.parametrize("as_pipeline", [False, True])
def test_logistic_regression_on_text_beside_a_number(as_pipeline):
    frame = reviews().eval("y = y > 0")
    columns = make_column_transformer((StandardScaler(), ["stars"]), (TfidfVectorizer(), "review"))
    plain = make_pipeline(columns, LogisticRegression(tol=1e-9, max_iter=1000))
    got = held_out(frame, plain if as_pipeline else "logistic", TEXT, needs="proba")[1]
    np.testing.assert_allclose(
        got, plain.fit(frame[:300], frame["y"][:300]).predict_proba(frame[300:]), atol=1e-4
    )


@pytest.mark.parametrize(
    "kind", ["linear_svm", "sklearn.naive_bayes.MultinomialNB", "forest", "boosting", "svm", "lightgbm"]
)
def test_every_family_learns_from_text_alone(kind):
    frame = reviews().eval("y = y > 0").drop(columns="stars")
    assert roc_auc_score(*held_out(frame, kind, TEXT, needs="rank")) > 0.85


def test_ridge_learns_a_number_from_text():
    assert r2_score(*held_out(reviews(1200), "ridge", TEXT)) > 0.6


@pytest.mark.parametrize("kind", ["logistic", "forest"])
def test_a_sample_without_a_word_learns_from_the_other_columns(kind):
    frame = reviews().eval("y = stars > 0")
    frame.loc[:299, "review"] = "?"
    assert roc_auc_score(*held_out(frame, kind, TEXT, "data.keep=[stars]", needs="rank")) > 0.95


def test_a_table_is_cut_into_words_once():
    count_words.cache_clear()
    context = context_of(reviews().eval("y = y > 0"), TEXT, "n_jobs=1", models=["logistic", "knn"])
    context.evaluate("s", context.models, sizes=[50, 100], repeats=2)
    assert count_words.cache_info().misses == 1


def test_spam_from_its_path_and_target_alone(real_data):
    study = {"experiment": "compare", "data": {"path": str(real_data("sms_spam.csv")), "target": "type"}}
    quick = ["models=[logistic,baseline]", "experiment.repeats=10", "report=false", "n_jobs=1"]
    scores = errbar.run(study, quick).tables["scores"].set_index("model")["mean"]
    assert scores["logistic"] == pytest.approx(0.990, abs=0.004)


def test_a_pipeline_that_starts_with_a_vectoriser_gets_the_sentences():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=120)
    texts = [f"the parcel number {i} came and was {'fine' if each else 'awful'}" for i, each in enumerate(y)]
    frame = pd.DataFrame({"text": texts, "y": y})
    models = {"mine": make_pipeline(TfidfVectorizer(), LogisticRegression()), "baseline": {}}
    study = {"experiment": "compare", "data": {"target": "y", "text": ["text"]}, "models": models}
    assert errbar.run(study, ["report=false"], frame).tables["scores"]["mean"][0] == 1
    with pytest.raises(errbar.InputError, match="ColumnTransformer"):
        errbar.run(study, ["report=false"], frame.assign(age=rng.normal(size=120)))
