import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

import errbar

STUDY = {"experiment": "columns", "data": {"target": "y"}, "models": ["linear"], "report": False, "n_jobs": 1}


def table(n=1500, idle=3, seed=0):
    """`y` depends on `own`, and on what `twin` and `copy` both measure."""
    rng = np.random.default_rng(seed)
    frame = (
        pd.DataFrame(rng.normal(size=(n, idle)))
        .add_prefix("idle")
        .assign(own=rng.normal(size=n), twin=rng.normal(size=n))
    )
    return frame.assign(copy=frame["twin"] * 3 + 1, y=frame["own"] + frame["twin"] + rng.normal(size=n))


def test_losses_are_those_of_a_refit_loop_on_the_same_splits():
    frame = table(400)
    found = errbar.run(STUDY, data=frame).tables["columns"].set_index("column")["loss"]
    kept = errbar.run(
        STUDY, ["experiment=compare", "experiment.repeats=10", "models=[linear,baseline]"], data=frame
    ).predictions
    tests = [part["row"].to_numpy() for _, part in kept.query("model == 'linear'").groupby("repeat")]

    def score(*dropped):
        X, guesses = frame.drop(columns=["y", *dropped]), np.empty((1, len(frame)))
        for repeat, test in enumerate(tests):
            guesses[repeat // 10, test] = (
                LinearRegression().fit(X.drop(test), frame["y"].drop(test)).predict(X.iloc[test])
            )
        return np.mean([root_mean_squared_error(frame["y"], each) for each in guesses])

    for name in ("own", "idle0", "twin + copy"):
        assert found[name] == pytest.approx(score(*name.split(" + ")) - score(), abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_idle_columns_can_go_but_not_both_copies_of_a_useful_one(seed):
    done = errbar.run(STUDY, data=table(seed=seed))
    found = done.tables["columns"].set_index("column")
    assert set(found.index[found["needed"]]) == {"own", "twin + copy"}
    assert found["dispensable"][["idle0", "idle1", "idle2"]].all()
    assert found["dispensable"][["twin", "copy"]].sum() == 1
    assert done.answers["answers"][0]["answer"] == "yes"


def test_a_group_is_left_out_as_one_and_typos_are_caught():
    study = STUDY | {"experiment": {"name": "columns", "groups": {"noise": ["IDLE0", "idle1", "idle2"]}}}
    found = errbar.run(study, data=table(300)).tables["columns"]
    assert set(found["column"]) == {"noise", "own", "twin", "copy", "twin + copy"}
    with pytest.raises(errbar.InputError, match=r"groups.noise: .*Did you mean 'twin'"):
        errbar.run(study, ["experiment.groups.noise=[twim]"], data=table(300))


def test_many_columns_are_screened_first():
    done = errbar.run(STUDY, ["experiment.repeats=5", "data.test_size=0.2"], data=table(1000, idle=60))
    found = done.tables["columns"].set_index("column")
    assert set(found.index[found["needed"]]) == {"own", "twin + copy"}
    assert len(found) == 27 and "the other 38 columns" in found.index
    assert "screened_columns" in [each["code"] for each in done.answers["findings"]]


@pytest.mark.parametrize("split", ["data.time=key", "data.group=key"])
def test_several_classes_with_time_or_groups(split):
    frame = table(2000, idle=1)
    frame = frame.assign(y=pd.cut(frame["y"], [-99, -1, 1, 99], labels=list("abc")), key=np.arange(2000) // 5)
    found = errbar.run(STUDY, [split, "experiment.repeats=10"], data=frame).tables["columns"]
    assert set(found["column"][found["needed"]]) == {"own", "twin + copy"}
