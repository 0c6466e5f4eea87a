import numpy as np
import pandas as pd
import pytest
from made_up import customers

import errbar

STUDY = {"experiment": "segments", "data": {"target": "y"}, "report": False, "n_jobs": 1}


def table(n=1200, seed=0, worse=1.0):
    """The noise is `worse` times as large in the north."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"x": rng.normal(size=n), "region": rng.choice(["north", "south", "east", "west"], n)}
    )
    noise = rng.normal(size=n) * np.where(frame["region"] == "north", worse, 1)
    return frame.assign(children=rng.integers(4, size=n), y=frame["x"] + noise)


def test_the_weak_segment_is_named_and_its_numbers_are_those_of_its_rows():
    frame = table(worse=1.6)
    done = errbar.run(STUDY, ["models=linear", "metric=mae"], data=frame)
    found = done.tables["segments"].set_index(["column", "value"])
    assert list(found.index[found["worse"]]) == [("region", "north")]
    assert "region is north" in done.answers["decision"] and len(found) == 8
    kept = errbar.run(STUDY, ["experiment=compare", "models=[linear,baseline]"], data=frame).predictions
    kept = kept.query("model == 'linear'").join(frame, on="row")
    errors = (kept["prediction"] - kept["y"]).abs().groupby(kept["region"] == "north").mean()
    north = found.loc["region", "north"]
    assert [north["score"], north["gap"]] == pytest.approx([errors[True], errors[False] - errors[True]])
    assert north["rows"] == (frame["region"] == "north").sum()


def test_without_a_real_gap_hardly_any_table_has_a_segment_flagged():
    answers = []
    for seed in range(20):
        frame = table(600, seed)
        answers += errbar.run(STUDY, ["data.predictions=guess"], data=frame.assign(guess=frame["x"])).answers[
            "answers"
        ]
    assert [each["answer"] for each in answers].count("yes") <= 1


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_a_number_is_cut_into_bands_beside_its_missing_rows(task):
    frame = customers(600, task=task)
    found = errbar.run(STUDY, ["models=logistic", "experiment.by=Spend"], data=frame).tables["segments"]
    assert found["value"].iloc[-1] == "missing" and found["rows"].iloc[-1] == frame["spend"].isna().sum()
    assert found["rows"].sum() == 600 and np.ptp(found["rows"][:4]) <= 2
    assert ("positives" in found) == (task == "binary")


def test_an_unknown_column_is_refused():
    with pytest.raises(errbar.InputError, match="Did you mean 'region'"):
        errbar.run(STUDY, ["experiment.by=regoin"], data=table())


def test_a_dropped_column_makes_segments_that_the_model_cannot_see():
    frame = table(worse=1.6)
    frame["y"] += 5 * (frame["region"] == "north")
    overrides = ["models=linear", "data.drop=[region]", "experiment.by=region"]
    found = errbar.run(STUDY, overrides, data=frame).tables["segments"].set_index("value")
    assert list(found.index[found["worse"]]) == ["north"]
    assert found["score"]["north"] == pytest.approx(np.hypot(0.75 * 5, 1.6), rel=0.1)


def test_a_segment_with_too_few_positives_gets_no_interval_and_is_not_quoted():
    frame = table().assign(y=lambda rows: (rows["y"] > 0.5) & (rows["region"] != "north"))
    north = frame[frame["region"] == "north"]
    frame.loc[north["x"].idxmin(), "y"] = True
    done = errbar.run(STUDY, ["models=logistic", "experiment.by=region", "report=true"], data=frame)
    found, text = done.tables["segments"].set_index("value"), done.answers["answers"][0]["text"]
    assert list(found.index[found["gap_low"].isna()]) == ["north"]
    assert "north" not in text and "too few" in text
