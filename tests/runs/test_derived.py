"""A rerun with overrides is the run that the first command would have made with them."""

from pathlib import Path

import pytest
import yaml
from made_up import customers

import errbar

BASE = ["data.path=t.csv", "data.target=y", "experiment.repeats=2", "n_jobs=1", "report=false"]
LINEAR = [*BASE, "models=[linear]"]


@pytest.fixture(autouse=True)
def table():
    table = customers(100, task="regression")
    table.assign(high=table["y"] > 0, day=range(100)).to_csv("t.csv", index=False)


def newest():
    return errbar.load(max(Path("outputs").glob("*/*"), key=lambda path: path.stat().st_mtime_ns))


@pytest.mark.parametrize(
    ("first", "then", "expected"),
    [
        (["metric=r2"], "metric=rmse", "1%"),
        ([], "metric=r2", 0.01),
        (["metric=r2", "min_effect=0.01"], "metric=rmse", 0.01),
    ],
)
def test_min_effect_follows_the_metric_unless_it_was_set(first, then, expected, cli):
    run = errbar.run(None, [*LINEAR, *first])
    assert errbar.rerun(run, [then]).config.min_effect == expected
    assert errbar.run(run.path / "config.yaml", [then]).config.min_effect == expected
    assert cli(run.path / "config.yaml", then).status == 0
    assert newest().config.min_effect == expected


def test_sizes_follow_the_test_share_unless_they_were_set():
    run = errbar.run(None, LINEAR)
    assert run.config.experiment.sizes[-1] == 80
    assert errbar.rerun(run, ["data.test_size=0.5"]).config.experiment.sizes[-1] == 50
    own = errbar.run(None, [*LINEAR, "experiment.sizes=[20,80]"])
    with pytest.raises(errbar.InputError, match=r"experiment\.sizes: 80 is more than the 50"):
        errbar.rerun(own, ["data.test_size=0.5"])


def test_another_target_brings_its_own_metric_and_models():
    run = errbar.run(None, [*BASE, "experiment=compare", "models.forest.n_estimators=3"])
    config = errbar.rerun(run, ["data.target=high"]).config
    assert (config.metric, config.min_effect) == ("roc_auc", 0.01)
    assert config.models == {
        "logistic": {"kind": "logistic"},
        "forest": {"kind": "forest", "n_estimators": 3},
    }


def test_a_model_that_was_taken_out_stays_out():
    run = errbar.run(None, [*BASE, "~models.forest"])
    assert list(errbar.rerun(run, ["seed=1"]).config.models) == ["ridge"]
    path = errbar.run(None, [*BASE, "experiment=compare"]).path / "config.yaml"
    path.write_text(path.read_text().replace("  forest:\n    kind: forest\n", ""))
    assert list(errbar.run(path, ["experiment=pca"]).config.models) == ["ridge"]


def test_a_choice_of_models_is_among_the_runs_own():
    run = errbar.run(None, ["experiment=pca", "data=iris", "report=false"])
    assert float("inf") == errbar.rerun(run, ["models=[logistic]"]).config.models.logistic.C


def test_the_test_share_follows_the_experiment_and_time():
    run = errbar.run(None, [*BASE, "models=[linear,baseline]", "experiment=compare"])
    assert run.config.data.test_size == 0.1
    for change in ("experiment=pca", "data.time=day"):
        assert errbar.rerun(run, [change]).config.data.test_size == 0.2


def test_reruns_hand_down_what_was_derived():
    run = errbar.run(None, LINEAR)
    Path("t.csv").rename("moved.csv")
    same = errbar.rerun(run, ["data.path=moved.csv"])
    assert (same.differences, same.record["derived"]) == ([], run.record["derived"])
    assert errbar.rerun(errbar.rerun(same, ["seed=1"]), ["metric=r2"]).config.min_effect == 0.01


def test_a_plain_rerun_derives_nothing(monkeypatch):
    run = errbar.run(None, LINEAR)
    monkeypatch.setattr("errbar.experiments.learning_curve.DEFAULT_SIZES", 7)
    Path("t.csv").rename("moved.csv")
    assert errbar.rerun(run, ["data.path=moved.csv"]).differences == []


def test_a_value_edited_in_the_saved_config_is_the_users():
    path = errbar.run(None, LINEAR).path / "config.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | {"min_effect": "5%"}))
    assert errbar.run(path, ["metric=r2"]).config.min_effect == "5%"


def test_each_job_of_a_sweep_is_derived_anew(cli):
    assert cli("-m", *LINEAR, "min_effect=null,0.01").status == 0
    sweep = newest()
    assert [job.config.min_effect for job in sweep.jobs] == ["1%", 0.01]
    again = errbar.rerun(sweep, ["data.test_size=0.5"])
    assert [job.config.experiment.sizes[-1] for job in again.jobs] == [50, 50]
    assert errbar.rerun(again.jobs[0], ["metric=r2"]).config.min_effect == 0.01
