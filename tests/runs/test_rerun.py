import json
import shutil
from pathlib import Path

import pytest
from made_up import QUICK, customers

import errbar
from errbar.config import catalogue
from errbar.read.packaged import DOWNLOADS

STUDY = {
    "experiment": "learning_curve",
    "data": {"target": "y"},
    "models": ["logistic", "tree"],
    "report": False,
}
#: The slow studies are cut short.
FEWER = {
    "demo_calibration": ["experiment.repeats=10"],
    "demo_threshold": ["experiment.repeats=10", "models=[logistic]"],
    "higgs": ["experiment.repeats=2"],
    "higgs_self_training": ["experiment.folds=3", "experiment.rounds=3"],
}


@pytest.fixture
def run():
    customers().to_csv("t.csv", index=False)
    return errbar.run(STUDY, [*QUICK, "data.path=t.csv"])


def runs():
    return len(list(Path("outputs").glob("*/*")))


@pytest.mark.parametrize("study", catalogue.names("study"))
def test_every_packaged_study_reruns_as_identical(study, real_data):
    text = catalogue.find("study", study).read_text()
    for name in (file for data, files in DOWNLOADS.items() if data in text for file in files):
        real_data(name)
    first = errbar.run(study, ["report=false", "n_jobs=1", *FEWER.get(study, ())])
    assert errbar.rerun(first.path).differences == []


def test_from_any_folder_and_from_its_config(run, cli, monkeypatch):
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    done = cli("rerun", run.path / "config.yaml", "n_jobs=2")
    assert (done.status, "identical" in done.out) == (0, True)


def test_a_saved_config_is_a_study(run):
    assert errbar.run(run.path / "config.yaml").tables["draws"].equals(run.tables["draws"])


def test_one_changed_cell_is_refused_before_any_work(run, cli):
    table = customers()
    table.loc[7, "age"] += 0.01
    table.to_csv("t.csv", index=False)
    done = cli("rerun", run.path)
    assert (done.status, runs()) == (2, 1)
    assert "t.csv is not the data that this run used" in done.err


def test_moved_data_is_accepted_by_its_hash(run, cli):
    shutil.move("t.csv", "moved.csv")
    assert cli("rerun", run.path).status == 2
    assert "identical" in cli("rerun", run.path, "data.path=moved.csv").out


def test_one_edited_number_is_caught(run, cli):
    path = run.path / "tables/draws.csv"
    lines = path.read_text().splitlines()
    lines[3] = lines[3].rpartition(",")[0] + ",0.5"
    path.write_text("\n".join(lines) + "\n")
    done = cli("rerun", run.path)
    assert done.status == 1
    assert "draws.csv: 1 cell differs in line 4, 'score': 0.5 against" in done.out
    assert "draws.csv was edited after its run" in done.out
    cli("report", run.path)
    assert "draws.csv was changed after the run" in (run.path / "report.html").read_text()


def test_other_splits_and_versions_are_named_as_causes(run, cli, monkeypatch):
    record = run.record
    record["versions"]["numpy"] = "1.0"
    (run.path / "run.json").write_text(json.dumps(record))
    monkeypatch.setattr("errbar.data.draws.stream", lambda seed, *keys: errbar.stream(seed + 1, *keys))
    done = cli("rerun", run.path)
    assert done.status == 1
    assert "the splits differ" in done.out and "numpy was 1.0" in done.out


def test_an_override_of_the_study_makes_a_child(run):
    child = errbar.rerun(run.path, ["models.tree.max_depth=2"])
    assert child.differences is None
    assert child.record["parent"] == {"path": str(run.path), "changed": ["models.tree.max_depth"]}


def test_a_dataframe_is_needed_again_and_checked():
    run = errbar.run(STUDY, QUICK, data=customers())
    assert errbar.rerun(run.path, data=customers()).differences == []
    with pytest.raises(errbar.InputError, match="made from a DataFrame"):
        errbar.rerun(run.path)
    with pytest.raises(errbar.InputError, match="SHA-256 has changed"):
        errbar.rerun(run.path, data=customers(seed=1))


def test_report_redraws_from_the_tables_alone(run, cli):
    Path("t.csv").unlink()
    assert cli("report", run.path).status == 0
    assert (run.path / "figures/learning_curve.png").exists() and (run.path / "report.html").exists()


def test_a_run_stands_for_its_folder(run):
    assert errbar.load(run).path == errbar.resume(run).path == run.path
    assert errbar.rerun(run, "n_jobs=2").differences == []
    with pytest.raises(errbar.InputError, match="is a run, not a study"):
        errbar.run(run)
