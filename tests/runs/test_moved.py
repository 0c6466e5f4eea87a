"""A run that was moved or sent together with its data."""

import shutil
from pathlib import Path

import pytest
from made_up import customers

import errbar
from errbar.store.journal import Journal

STUDY = ["experiment=compare", "experiment.repeats=2", "data.target=y", "models=[logistic,baseline]"]
STUDY += ["report=false", "n_jobs=1"]


@pytest.fixture(autouse=True)
def project(in_scratch_folder):
    for seed, place in enumerate(["north", "south"]):
        Path("project/data", place).mkdir(parents=True)
        customers(seed=seed).to_csv(f"project/data/{place}/t.csv", index=False)


def sent():
    """The project in another place, and its one run."""
    shutil.move("project", "sent")
    (run,) = Path("sent/results").glob("*/*")
    return run


def test_a_sweep_over_files_of_one_name_reruns_as_identical_and_so_does_a_job(cli):
    files = "data.path=project/data/north/t.csv,project/data/south/t.csv"
    assert cli("-m", *STUDY, files, "output_dir=project/results").status == 0
    sweep = sent()
    again = errbar.rerun(sweep)
    assert again.differences == []
    assert again.jobs[1].config.data.path == str(Path("sent/data/south/t.csv").absolute())
    assert errbar.rerun(sweep / "1").differences == []
    assert cli(sweep / "1/config.yaml").status == 0
    assert not Path("project").exists()


def test_a_moved_run_resumes(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "write", lambda *args: (_ for _ in ()).throw(KeyboardInterrupt))
        assert cli(*STUDY, "data.path=project/data/north/t.csv", "output_dir=project/results").status == 1
    assert errbar.resume(sent()).status == "complete"
    assert not Path("project").exists()


@pytest.mark.parametrize("place", ["mail/run", "mail", "mail/data", "."])
def test_data_is_found_by_its_name_and_content(place):
    run = errbar.run(None, [*STUDY, "data.path=project/data/north/t.csv"])
    shutil.copytree(run.path, "mail/run")
    Path(place).mkdir(exist_ok=True)
    shutil.move("project/data/north/t.csv", place)
    shutil.move("project/data/south/t.csv", "project/data/north")  # other data, in the place that was saved
    assert errbar.rerun("mail/run").differences == []


def test_another_file_of_that_name_is_not_taken(cli):
    run = errbar.run(None, [*STUDY, "data.path=project/data/north/t.csv"])
    shutil.move("project/data/south/t.csv", run.path)
    shutil.rmtree("project")
    done = cli("rerun", run.path)
    assert (done.status, "none of that name and content" in done.err) == (2, True)
