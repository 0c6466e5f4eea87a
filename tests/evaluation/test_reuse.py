"""Slow fits are made once, and reusing them changes no table."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from made_up import customers

import errbar
from errbar import engines
from errbar.evaluation import fitting
from errbar.runs.verify import table_differences
from errbar.store import cache

STUDY = {
    "experiment": {"name": "compare", "repeats": 2},
    "data": {"target": "y", "test_size": 0.5},
    "models": {"knn": None, "tree": {"grid": {"max_depth": [2, 4]}}},
    "report": False,
    "n_jobs": 1,
}
STORE = Path("outputs", cache.NAME)


@pytest.fixture(autouse=True)
def fitted(monkeypatch):
    """The label of each model that is fitted. Every fit counts as slow."""
    labels, fit = [], engines.fit
    monkeypatch.setattr(engines, "fit", lambda model, *rest: labels.append(model.label) or fit(model, *rest))
    monkeypatch.setattr(fitting, "SLOW_SECONDS", -1)
    monkeypatch.setattr("errbar.experiment.context.add_halves", lambda *args: None)
    return labels


def run(fitted, *overrides, frame=None):
    fitted.clear()
    return errbar.run(STUDY, overrides, data=customers(120) if frame is None else frame)


@pytest.mark.parametrize(
    ("change", "refitted"),
    [("models.knn.n_neighbors=9", {"knn"}), ("other_metrics=brier", set()), ("seed=1", {"knn", "tree"})],
)
def test_only_what_changed_is_refitted_and_the_tables_are_a_cold_runs(fitted, change, refitted):
    run(fitted)
    warm = run(fitted, change)
    assert set(fitted) == refitted
    cold = run(fitted, change, "cache=false")
    assert set(fitted) == {"knn", "tree"}
    assert table_differences(warm.folder, cold.folder) == []
    assert warm.predictions.equals(cold.predictions)


def test_another_metric_refits_at_most_a_setting_that_it_newly_chooses(fitted):
    run(fitted)
    warm = run(fitted, "metric=log_loss")
    assert set(fitted) <= {"tree"} and len(fitted) <= 2
    assert table_differences(warm.folder, run(fitted, "metric=log_loss", "cache=false").folder) == []


@pytest.mark.parametrize("column", ["age", "y"])
def test_one_changed_cell_is_another_table(fitted, column):
    run(fitted)
    frame = customers(120)
    frame.loc[0, column] = frame[column][frame[column] != frame[column][0]].iloc[0]
    run(fitted, frame=frame)
    assert fitted.count("knn") == 2


def test_a_rerun_reads_no_reused_work(fitted):
    first, count = run(fitted), len(fitted)
    assert errbar.rerun(first, data=customers(120)).differences == []
    assert len(fitted) == 2 * count


def test_a_users_own_class_is_never_reused(fitted):
    Path("own").mkdir()
    Path("own/mine.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB): pass\n"
    )
    for _ in range(2):
        run(fitted, "plugins=own", "models.knn.kind=mine.Mine")
    assert fitted == ["knn"] * 2


def flip_a_byte():
    with closing(sqlite3.connect(STORE)) as database, database:
        for name, record in database.execute("SELECT name, record FROM fits").fetchall():
            database.execute(
                "UPDATE fits SET record = ? WHERE name = ?",
                (record[:-2] + bytes([record[-2] ^ 4, record[-1]]), name),
            )


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_byte,
        lambda: STORE.write_text("no database" * 99),
        lambda: STORE.write_bytes(STORE.read_bytes()[:9000]),
    ],
)
def test_a_damaged_store_is_rebuilt(fitted, damage):
    first = run(fitted)
    damage()
    assert table_differences(first.folder, run(fitted).folder) == []
    assert fitted
    run(fitted)
    assert not fitted


def test_the_store_is_bounded_and_drops_what_was_used_longest_ago(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "MAX_BYTES", 400_000)
    store = cache.Cache(tmp_path / cache.NAME)
    for i in range(100):
        store.write(str(i), {"x": np.full(2000, i)})
        assert store.read("0")["x"][0] == 0
        assert store.path.stat().st_size <= 400_000
    assert store.read("1") is None and store.read("99") is not None


def test_the_questions_of_a_sweep_share_their_fits(fitted, cli):
    customers(200).to_csv("table.csv", index=False)
    study = "data.path=table.csv", "data.target=y", "models=[knn,tree]", "experiment.repeats=2", "n_jobs=1"
    done = cli("-m", *study, "experiment=compare,threshold,calibration,segments", "report=false")
    assert done.status == 0
    assert fitted.count("knn") == 2 * (1 + errbar.Model.TUNING_FOLDS)
