"""Finished predictions, from the file to the verdict."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import roc_auc_score

import errbar
from errbar.errors import InputError

N = 1000


@pytest.fixture
def systems():
    rng = np.random.default_rng(0)
    y, shared = (rng.random(N) < 0.4) * 1, rng.normal(size=N)
    skills = {"old": 1.2, "net": 1.6, "llm": 1.7}
    scores = {name: skill * (y - 0.5) + 0.7 * (shared + rng.normal(size=N)) for name, skill in skills.items()}
    return pd.DataFrame({name: (1 / (1 + np.exp(-z))).round(2) for name, z in scores.items()}).assign(y=y)


def judge(frame, *overrides, columns=("old", "net", "llm")):
    study = {"data": {"target": "y", "predictions": list(columns)}}
    return errbar.run(study, [*overrides, "n_jobs=1", "report=false"], data=frame)


def placements(y, score):
    wins = np.sign(score[y == 1, None] - score[y == 0]) / 2 + 0.5
    return wins.mean(axis=1), wins.mean(axis=0)


def test_auc_differences_are_delongs(systems):
    run = judge(systems)
    y = systems.y.to_numpy()
    for model, score in run.tables["scores"][["model", "mean"]].itertuples(index=False):
        assert score == pytest.approx(roc_auc_score(y, systems[model]))
    assert len(run.tables["differences"]) == 3
    for pair in run.tables["differences"].itertuples():
        a, b = (placements(y, systems[name].to_numpy()) for name in (pair.a, pair.b))
        gain = (a[0] - b[0]).mean()
        error = np.sqrt(sum((one - other).var(ddof=1) / len(one) for one, other in zip(a, b, strict=True)))
        reach = stats.norm.isf(0.025 / 3) * error
        assert_allclose([pair.difference, pair.low, pair.high], [gain, gain - reach, gain + reach], atol=1e-4)
        assert pair.p == pytest.approx(min(1, 6 * stats.norm.sf(gain / error)), rel=0.02)


def test_accuracy_differences_are_mcnemars(systems):
    labels = (systems > 0.5).replace({True: "spam", False: "ham"})
    run = judge(labels.assign(net=labels.net.str.upper()))
    assert run.answers["facts"]["metric"] == "accuracy"
    for pair in run.tables["differences"].itertuples():
        a, b = (labels[name] == labels.y for name in (pair.a, pair.b))
        wins, losses = (a & ~b).sum(), (b & ~a).sum()
        split = stats.binom(wins + losses, 0.5)
        assert pair.difference == pytest.approx((wins - losses) / N)
        assert pair.p == pytest.approx(min(1, 3 * (2 * split.cdf(losses) - split.pmf(losses))))


def test_groups_and_time_widen_the_intervals(systems):
    """Five copies of each row hold no more than the row itself."""

    def width(frame, *overrides):
        pair = judge(frame, *overrides, columns=["old", "net"]).tables["differences"].iloc[0]
        return pair.high - pair.low

    fivefold = systems.loc[np.repeat(np.arange(N), 5)].assign(k=np.repeat(np.arange(N), 5))
    fivefold = fivefold.sample(frac=1, random_state=0)
    assert width(fivefold) == pytest.approx(width(systems) / np.sqrt(5), rel=0.01)
    assert width(fivefold, "data.group=k") == pytest.approx(width(systems), rel=0.05)
    assert width(fivefold, "data.time=k") == pytest.approx(width(systems), rel=0.4)


def test_what_each_kind_of_column_offers(load, systems):
    frame = systems.assign(y=np.where(systems.y, "Yes", "No"), net=systems.net * 100, llm=systems.llm > 0.5)
    data = load(frame.assign(site=["a", "b"] * 500), predictions=["old", "NET", 2])
    old, net, llm = data.predictions.values()
    assert (list(data.predictions), [c.name for c in data.columns]) == (["old", "net", "llm"], ["site"])
    assert_array_equal(old.proba[:, 1], systems.old)
    assert_array_equal(old.value, systems.old > 0.5)
    assert (net.value, net.proba, llm.rank, llm.proba, data.clusters) == (None,) * 5
    assert_array_equal(llm.value, frame.llm)


def test_labels_follow_the_targets_classes(load):
    frame = pd.DataFrame({"y": [1, 2, 3, 3] * 10, "a": [2, 2, 1, 3] * 10})
    assert_array_equal(load(frame, predictions="a").predictions["a"].value, frame.a - 1)
    assert_array_equal(load(frame, predictions="a", positive=[2, 3]).predictions["a"].value, frame.a > 1)
    assert_array_equal(load(frame, predictions="a", task="regression").predictions["a"].value, frame.a)


def test_unclear_columns_are_refused_and_the_cures_work(load, refusal, systems):
    first = np.arange(N) == 0
    words = systems.assign(y=np.where(systems.y, "cat", "dog"))
    assert "row 1: '' is missing" in refusal(systems.assign(old=systems.old.mask(first)), predictions="old")
    assert "'unsure' is none of" in refusal(words.assign(a=words.y.mask(first, "unsure")), predictions="a")
    assert "'2' is none of" in refusal(systems.assign(a=systems.y.mask(first, 2)), predictions="a")
    assert "3 classes" in refusal(words.assign(y=words.y.mask(first, "hen")), predictions="old")
    for column, cure in ((systems.y, "cat"), (1 - systems.old, "dog")):
        assert f"data.positive='{cure}'" in refusal(words.assign(a=column), predictions="a")
        assert load(words.assign(a=column), predictions="a", positive=cure).findings == ()
    mixed = load(systems.assign(a=1 - systems.old), predictions=["a", "net"])
    assert [finding.code for finding in mixed.findings] == ["reversed_predictions"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("metric=roc_auc", "does not have in 'llm'. Choose from accuracy"),
        ("other_metrics=[brier]", "brier needs probabilities"),
        ("experiment=learning_curve", "has to fit models"),
        ("models=[old,forest]", "nothing is fitted"),
    ],
)
def test_what_predictions_cannot_answer(systems, override, message):
    with pytest.raises(InputError, match=message):
        judge(systems.assign(llm=(systems.llm > 0.5) * 1), override)


def test_init_writes_a_comparison(systems, cli):
    systems.to_csv("t.csv", index=False)
    assert cli("init", "t.csv", "--target", "y", "data.predictions=[old,net]").status == 0
    done = cli("t.yaml", "n_jobs=1", "report=false")
    assert (done.status, "net over old" in done.out) == (0, True)
