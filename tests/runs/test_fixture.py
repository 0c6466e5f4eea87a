"""A run folder of format 1, as it was stored. Every later release must open it; never make it anew."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import errbar


@pytest.fixture
def stored():
    return Path(shutil.copytree(Path(__file__).parents[1] / "fixtures/format_1", "stored"))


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


def test_rerun(stored):
    """Another processor may round the last digits otherwise, so this allows what `rerun` itself does not."""
    old, new = errbar.load(stored), errbar.rerun(stored)
    assert new.differences is not None
    assert new.record["splits"] == old.record["splits"]
    pd.testing.assert_frame_equal(new.tables["draws"], old.tables["draws"], atol=1e-9, rtol=0)
