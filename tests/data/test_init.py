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
    assert "# models: [linear, forest]" in (tmp_path / "studies" / "a.yaml").read_text()


@pytest.mark.parametrize("word", ["${a}", "Yes", "=1+1", "a: b # c", "two\nlines", "null", "1e3", "é'\"\\"])
def test_users_text_stays_text(frame, word):
    frame.replace("Yes", f"{word}!").rename(columns={"y": word}).to_csv("t.csv", index=False)
    main(["t.csv", "--target", "-1", "data.header=true"])
    settings = load_study("t.yaml")["data"]
    shown = word.replace("\n", " ")
    data = load_dataset(DataSettings(**settings))
    assert (settings["target"], data.target, data.positive) == (shown, shown, f"{shown}!")
