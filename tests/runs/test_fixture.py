"""Run folders that release 0.1.0 stored. Every later release must open them; never make them anew.

format_1 is whole. Those in format_1_more are kept without their figures and pages, which are drawn here.
"""

import html
import shutil
from pathlib import Path

import pandas as pd
import pytest

import errbar

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def stored():
    return Path(shutil.copytree(FIXTURES / "format_1", "stored"))


def test_load(stored):
    run = errbar.load(stored)
    assert (run.status, run.record["format"], run.config.data.name) == ("complete", 1, "breast_cancer")
    assert run.answers["question"] == "Would more data help?"
    assert set(run.tables) == {path.stem for path in (stored / "tables").iterdir()}
    pd.testing.assert_frame_equal(run.tables["curve"], pd.read_csv(stored / "tables/curve.csv"))


def test_report(stored, cli):
    shutil.rmtree(stored / "figures")
    (stored / "report.html").unlink()
    assert cli("report", stored).status == 0
    assert errbar.load(stored).answers["answers"][0]["text"] in (stored / "report.html").read_text()
    assert (stored / "figures/learning_curve.png").exists()


@pytest.mark.parametrize("name", sorted(path.name for path in (FIXTURES / "format_1_more").iterdir()))
def test_every_experiment_and_sweep_opens_and_redraws(name, cli):
    run = errbar.load(shutil.copytree(FIXTURES / "format_1_more" / name, "stored"))
    done = cli("report", run.path)
    assert (done.status, done.err) == (0, "")
    page = html.unescape((run.path / "report.html").read_text())
    for each in run.jobs or [run]:
        assert set(each.tables) == {path.stem for path in (each.path / "tables").iterdir()}
        assert each.answers["answers"][0]["text"] in page
    assert list(run.path.rglob("*.svg"))
    assert "identical" in cli("diff", run.path, FIXTURES / "format_1_more" / name).out


def test_a_rerun_says_that_the_method_changed_and_how_to_get_the_old_numbers(stored, cli):
    done = cli("rerun", stored, "report=false")
    assert errbar.load(next(Path("outputs").glob("*/*"))).status == "complete"
    assert "errbar 0.1.0" in done.out and "method" in done.out and "errbar==0.1.0" in done.out
