import numpy as np
import pandas as pd
import pytest
from made_up import customers, plain_pipeline
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import errbar
from errbar.runs.api import plan_of

STUDY = {"experiment": "compare", "data": {"target": "y"}, "report": False, "n_jobs": 1}


def test_a_real_gap_is_yes_and_none_is_no():
    models = {"baseline": None, "logistic": None, "twin": {"kind": "logistic", "C": 0.9}}
    run = errbar.run(STUDY | {"models": models}, data=customers(1500))
    verdicts = {frozenset(each["about"].split(" over ")): each["answer"] for each in run.answers["answers"]}
    assert verdicts[frozenset(["logistic", "baseline"])] == "yes"
    assert verdicts[frozenset(["logistic", "twin"])] == "no"
    mean, pairs = run.tables["scores"].set_index("model")["mean"], run.tables["differences"]
    np.testing.assert_allclose(
        pairs["difference"], mean[pairs["a"]].to_numpy() - mean[pairs["b"]].to_numpy(), atol=1e-12
    )


def test_less_error_is_better_and_the_bar_is_a_share_of_it():
    run = errbar.run(STUDY, ["models=[baseline,linear]"], data=customers(task="regression"))
    (pair,) = run.tables["differences"].itertuples()
    assert (pair.a, pair.b, run.answers["answers"][0]["answer"]) == ("linear", "baseline", "yes")
    assert pair.min_effect == pytest.approx(0.01 * run.tables["scores"]["mean"].max())


def test_more_models_widen_the_intervals_and_raise_p():
    two, three = (
        errbar.run(STUDY, [f"models={models}"], data=customers()).tables["differences"].set_index(["a", "b"])
        for models in ("[logistic,tree]", "[logistic,tree,baseline]")
    )
    alone, among = two.loc["logistic", "tree"], three.loc["logistic", "tree"]
    assert among["low"] < alone["low"] and among["high"] > alone["high"] and among["p"] >= alone["p"]


def test_an_unclear_answer_says_how_many_rows_would_settle_it():
    gain = errbar.Interval(0.03, 0.03 - 1.96 * 0.02, 0.03 + 1.96 * 0.02)
    # For 80% power the standard error must be (0.03 - 0.01) / (1.96 + 0.8416): 7.85 times the rows.
    assert errbar.wording.judge(gain, 0.01, 1000, "rows") == (
        "unclear",
        "It may be more or less than the 0.010 worth acting on; about 7,900 rows in place of 1,000 should "
        "settle it.",
    )


def test_a_test_file_gets_mcnemars_test():
    frame = customers(700)
    frame[:300].to_csv("train.csv", index=False)
    frame[300:].to_csv("test.csv", index=False)
    overrides = ["data.path=train.csv", "data.test_path=test.csv", "models=[logistic,knn]", "metric=accuracy"]
    data = plan_of(STUDY, overrides).data
    right = pd.DataFrame(
        plain_pipeline(data, model).fit(data.X[data.pool], data.y[data.pool]).predict(data.X[data.test])
        == data.y[data.test]
        for model in (LogisticRegression(tol=1e-10), KNeighborsClassifier())
    ).T
    only = sorted([(right[0] & ~right[1]).sum(), (right[1] & ~right[0]).sum()])
    mid_p = 2 * binom.cdf(only[0], sum(only), 0.5) - binom.pmf(only[0], sum(only), 0.5)
    assert errbar.run(STUDY, overrides).tables["differences"]["p"][0] == pytest.approx(mid_p)


def test_one_model_is_refused():
    with pytest.raises(errbar.InputError, match="two or more"):
        errbar.run("demo_compare", ["models=tree"])


def test_a_lead_between_two_models_that_lose_to_doing_nothing_is_no_yes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 3))).add_prefix("x").assign(y=np.arange(600) % 3 == 0)
    run = errbar.run(
        STUDY, ["metric=f1", "models=[logistic,tree]"], data=frame.sample(frac=1, random_state=0)
    )
    (answer,) = run.answers["answers"]
    assert run.answers["facts"]["baseline"] == pytest.approx(2 * (1 / 3) / (1 + 1 / 3))
    assert answer["answer"] == "unclear" and "worse than doing nothing" in answer["text"]
    assert run.answers["decision"].startswith("Rely on none")


def test_a_model_that_fails_most_draws_neither_leads_nor_gets_a_verdict():
    models = {"wide": {"kind": "knn", "n_neighbors": 279}, "tree": None}  # one training side in ten has 279
    run = errbar.run(STUDY | {"models": models}, data=customers(309))
    (answer,) = run.answers["answers"]
    assert (answer["about"], answer["answer"]) == ("tree over wide", "unclear")


def test_one_column_of_predictions_is_set_against_doing_nothing():
    frame = customers()
    frame["guess"] = np.where(frame["age"] > 45, "Yes", "No")
    (pair,) = errbar.run(STUDY, ["data.predictions=guess"], data=frame).tables["differences"].itertuples()
    assert (pair.a, pair.b) == ("guess", "doing nothing")
    assert pair.difference == pytest.approx(
        (frame["guess"] == frame["y"]).mean() - (frame["y"] == "No").mean()
    )
