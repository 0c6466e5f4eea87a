from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from errbar.cli.init import main
from errbar.config.study import load_study
from errbar.data.load import load_dataset
from errbar.errors import InputError
from errbar.read.settings import DataSettings

ROW = np.arange(60)


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pd.DataFrame({"dose": np.sin(ROW), "y": np.where(ROW % 3, "No", "Yes")})


def test_writes_a_study_and_the_reading(frame, tmp_path, capsys):
    frame.assign(patient_id=ROW // 6, device_id=ROW % 4).to_csv("visits.csv", index=False)
    assert main(["visits.csv", "--target", "Y"]) == 0
    data = {"path": "visits.csv", "target": "y"}
    assert yaml.safe_load((tmp_path / "visits.yaml").read_text()) == {
        "experiment": "learning_curve",
        "data": data | {"group": "patient_id", "drop": ["device_id"]},
    }
    printed = capsys.readouterr().out
    for fact in (
        "60 labelled",
        "positive class 'Yes'",
        "'No' 40 (66.7%)",
        "10 in 'patient_id'",
        "errbar visits.yaml",
    ):
        assert fact in printed
    with pytest.raises(InputError, match="exists already"):
        main(["visits.csv", "--target", "y"])


def test_path_is_relative_to_the_study_and_settings_carry_over(frame, tmp_path):
    frame.assign(y=np.cos(ROW**2)).to_csv("t.csv", index=False, sep=";", decimal=",")
    main(["t.csv", "--target", "-1", "data.decimal=,", "--output", "studies/a.yaml"])
    study = yaml.safe_load((tmp_path / "studies" / "a.yaml").read_text())
    assert study["data"] == {"path": "../t.csv", "target": "y", "decimal": ","}
    assert "# models: [ridge, forest]" in (tmp_path / "studies" / "a.yaml").read_text()


@pytest.mark.parametrize("word", ["${a}", "Yes", "=1+1", "a: b # c", "two\nlines", "null", "1e3", "é'\"\\"])
def test_users_text_stays_text(frame, word):
    frame.replace("Yes", f"{word}!").rename(columns={"y": word}).to_csv("t.csv", index=False)
    main(["t.csv", "--target", "-1", "data.header=true"])
    settings = load_study("t.yaml")["data"]
    shown = word.replace("\n", " ")
    data = load_dataset(DataSettings(**settings))
    assert (settings["target"], data.target, data.positive) == (shown, shown, f"{shown}!")


def study_data(*settings):
    main(["t.csv", "--target", "y", *settings])
    return yaml.safe_load(Path("t.yaml").read_text())["data"]


def test_individuals_make_the_group_and_not_a_running_number(frame, capsys):
    people = [f"N{i * 7 % 25}A" for i in ROW]
    frame.assign(**{"Sample Number": ROW % 30 + 1, "Individual ID": people}).to_csv("t.csv", index=False)
    settings = study_data()
    assert (settings["group"], "drop" in settings) == ("Individual ID", False)
    assert "data.group: 'Individual ID' looks like an identifier" in capsys.readouterr().out
    assert load_dataset(DataSettings(path="t.csv", target="y", keep="Individual ID")).group is None


def test_a_panel_with_a_time_gets_no_group(frame):
    frame.assign(customer_id=ROW % 6, month=ROW // 6).to_csv("t.csv", index=False)
    assert set(study_data("data.time=month")) == {"path", "target", "time"}


def test_missing_codes_are_written_in(frame):
    coded = frame.assign(y=np.where(ROW % 7, np.cos(ROW**2), -200), dose=frame.dose.where(ROW % 5 > 0, 777))
    coded.to_csv("t.csv", index=False)
    assert study_data("data.missing=x")["missing"] == ["x", -200, 777]


@pytest.mark.parametrize(("dated", "choice"), [(False, {"order": "time"}), (True, {"time": "day"})])
def test_the_choice_for_a_series_is_written_in(frame, dated, choice):
    frame = frame.assign(y=np.sin(ROW / 4))
    (frame.assign(day=pd.date_range("2024-01-01", periods=60)) if dated else frame).to_csv(
        "t.csv", index=False
    )
    assert study_data().items() >= choice.items()


@pytest.mark.parametrize(
    ("grades", "override", "task"),
    [(4, {"positive": [1, 2, 3]}, "binary"), (2, {"task": "regression"}, "regression")],
)
def test_nothing_inferred_blocks_an_override(frame, grades, override, task):
    frame.assign(y=ROW % grades).to_csv("t.csv", index=False)
    assert load_dataset(DataSettings(**study_data() | override)).task == task


def test_an_override_wins_over_a_choice_that_init_made(frame, cli):
    series = frame.assign(y=np.sin(ROW / 4), day=pd.date_range("2024-01-01", periods=60))
    series.to_csv("series.csv", index=False)
    frame.assign(patient_id=ROW // 6, device_id=ROW % 4).to_csv("visits.csv", index=False)
    for name, override, shown in (
        ("series", "data.order=none", "60 labelled"),
        ("visits", "data.keep=device_id", "2 features"),
    ):
        cli("init", f"{name}.csv", "--target", "y")
        done = cli("check", f"{name}.yaml", override)
        assert (done.status, shown in done.out) == (0, True)
