"""Studies that would give a confident answer to the wrong question."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import QUICK, customers
from scipy.stats import binomtest

import errbar
from errbar.runs.api import plan_of

COMPARE = {"experiment": "compare", "data": {"target": "y"}, "models": ["logistic", "tree"], "report": False}


def codes(plan):
    return [finding.code for finding in plan.data.findings]


def people(column, values):
    """Sixty people with five rows each, and a label that is noise."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({column: values, "y": rng.integers(2, size=60)}).loc[np.repeat(range(60), 5)]
    return frame.assign(x=rng.normal(size=300))


NAMES = [f"{first}{last}" for first in ("an", "bo", "cy", "di", "ed", "flo") for last in "bcdfghjklm"]


@pytest.mark.parametrize(
    ("column", "values"), [("Name", NAMES), ("who", [f"{name}@example.org" for name in NAMES])]
)
def test_repeated_names_and_addresses_need_a_choice(column, values):
    with pytest.raises(errbar.InputError, match=r"data\.group"):
        plan_of(COMPARE, [], people(column, values))


def test_a_category_that_fixes_the_target_is_a_give_away():
    with pytest.raises(errbar.InputError, match="'tag': this looks like an identifier"):
        plan_of(COMPARE, [], people("tag", NAMES))
    assert "give_away" in codes(plan_of(COMPARE, ["data.keep=tag"], people("tag", NAMES)))


@pytest.mark.parametrize(
    "change", [{"plan": lambda t: t["plan"] + " plan"}, {"age": np.nan}, {"age": lambda t: 12 * t["age"]}, {}]
)
def test_a_test_file_unlike_training_is_a_finding(change):
    customers(seed=1).assign(**change).to_csv("test.csv", index=False)
    assert ("test_mismatch" in codes(plan_of(COMPARE, ["data.test_path=test.csv"], customers()))) == bool(
        change
    )


def test_a_test_file_of_one_class_is_refused():
    customers(seed=1).assign(y="No").to_csv("test.csv", index=False)
    with pytest.raises(errbar.InputError, match="test rows, which are all 'No'"):
        plan_of(COMPARE, ["data.test_path=test.csv"], customers())


def test_a_winner_that_does_not_beat_doing_nothing_says_so():
    noise = customers(task="regression").assign(y=np.random.default_rng(1).normal(size=300))
    for overrides in (["models=[knn,tree]"], ["experiment=learning_curve", "models=knn", *QUICK]):
        (answer,) = errbar.run(COMPARE, overrides, data=noise).answers["answers"]
        assert "not clearly better than doing nothing" in answer["text"]


def test_time_keeps_the_usual_test_share():
    assert len(plan_of(COMPARE, ["data.time=day"], customers().assign(day=range(300))).data.test) == 60


@pytest.mark.parametrize(
    ("study", "overrides", "message"),
    [
        ("demo_compare", ["min_effect=5"], "For points write 0.05"),
        ("polynomials", ["data=diabetes", "experiment.noise=5"], "not for a table"),
        (
            None,
            ["experiment=pca", "data=iris", "experiment.components=2", "experiment.variance=0.5"],
            "not both",
        ),
        (None, ["experiment=oob_search", "data=diabetes"], "predicts classes"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(study, overrides, message):
    with pytest.raises(errbar.InputError, match=message):
        plan_of(study, overrides)


def test_models_without_data_are_not_ignored_in_silence():
    findings = errbar.run("polynomials", ["models=tree", "report=false"]).answers["findings"]
    assert [each["code"] for each in findings] == ["unused_settings"]


def test_a_row_of_dashes_is_no_unlabelled_example():
    header, _, rows = customers().to_csv(index=False).partition("\n")
    Path("t.csv").write_text(f"{header}\n-,-,,\n{rows}41.5,,pro,\n")
    assert len(plan_of(COMPARE, ["data.path=t.csv"]).data.unlabelled) == 1


def test_unlabelled_rows_from_the_test_period_never_reach_training():
    frame = customers().assign(day=range(300))
    frame.loc[[5, 290], "y"] = None
    assert list(plan_of(COMPARE, ["data.time=day"], frame).data.unlabelled) == [5]


@pytest.mark.parametrize("metric", ["recall", "precision", "f1"])
def test_a_handful_of_missed_positives_settles_nothing(metric):
    frame = customers(800).assign(y=np.arange(800) % 100 == 0)
    run = errbar.run(COMPARE, ["models=[logistic,baseline]", f"metric={metric}"], data=frame)
    (answer,) = run.answers["answers"]
    assert answer["answer"] == "unclear" and "8 rows of 'True' to test on are too few" in answer["text"]
    room = binomtest(0, 8).proportion_ci(method="wilson").high
    assert run.tables["scores"]["high"].min() >= 0.999 * room


def test_one_rare_class_does_not_unbound_a_macro_average():
    frame = customers(1000).assign(y=np.digitize(np.arange(1000), [5, 200, 400, 600, 800]))
    study = COMPARE | {
        "experiment": "grid_search",
        "models": {"tree": {"grid": {"max_depth": [1]}}},
        "metric": "recall",
    }
    assert (
        errbar.run(study, data=frame).tables["test"]["high"][0] < 0.4
    )  # a stump finds two of six classes at most


def test_a_dominant_group_is_a_finding():
    frame = customers().assign(site=np.repeat(np.arange(22), [200, 40, *[3] * 20]))
    assert "uneven_groups" in codes(plan_of(COMPARE, ["data.group=site"], frame))
    assert "uneven_groups" not in codes(
        plan_of(COMPARE, ["data.group=site"], frame.assign(site=np.arange(300) % 8))
    )


@pytest.mark.parametrize(
    ("experiment", "words"),
    [
        ("compare", "worse than"),
        ("pca", "worse than"),
        ("grid_search", "worse than"),
        ("self_training", "no better than"),
    ],
)
def test_a_model_that_has_it_backwards_is_called_so(experiment, words):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3))).add_prefix("x").assign(t=np.arange(400))
    frame["y"] = (frame["x0"] + rng.normal(0, 0.3, 400) > 0) == (frame["t"] < 320)
    study = {"experiment": experiment, "data": {"target": "y", "time": "t"}, "report": False}
    models = {"grid_search": "{logistic:{grid:{C:[0.1,1]}}}", "compare": "[logistic,tree]"}.get(
        experiment, "[logistic]"
    )
    for answer in errbar.run(study, [f"models={models}"], data=frame).answers["answers"]:
        assert f"{words} doing nothing (0.500)" in answer["text"]
