import subprocess
import sys
from pathlib import Path

import pytest
from made_up import customers

import errbar
from errbar.parallel import pool

STUDY = {
    "experiment": {
        "name": "learning_curve",
        "sizes": [100, 400, 2000],
        "repeats": 12,
        "sampling": "bootstrap",
    },
    "data": {"target": "y"},
    "models": {"logistic": None, "linear_svm": None, "forest": {"n_estimators": 5}},
    "report": False,
}


def table_bytes(*overrides):
    run = errbar.run(STUDY, overrides, data=customers(2000))
    return {path.name: path.read_bytes() for path in (run.path / "tables").iterdir()}


def test_tables_are_byte_identical_in_spawned_workers(monkeypatch):
    here = table_bytes("n_jobs=1")
    monkeypatch.setattr(pool, "can_fork", lambda: False)
    monkeypatch.setattr(pool, "COLD_SECONDS", 0)
    monkeypatch.setattr(pool, "WARM_SECONDS", 0)
    assert table_bytes("n_jobs=2") == here
    assert pool.Pool._warm


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_dask_cluster_gives_the_same_tables_and_gets_the_data_once(monkeypatch):
    distributed = pytest.importorskip("distributed")
    sent, scatter = [], distributed.Client.scatter

    def counting(client, data, **options):
        sent.append(data)
        return scatter(client, data, **options)

    monkeypatch.setattr(distributed.Client, "scatter", counting)
    options = {"processes": True, "host": "127.0.0.1", "threads_per_worker": 1}
    # Even without a dashboard the scheduler serves HTTP, by default on a fixed port.
    options |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        far = table_bytes("backend=dask", f"scheduler={cluster.scheduler_address}")
    assert far == table_bytes("n_jobs=1")
    assert len(sent) == 1


def test_runs_started_at_once_get_whole_folders_of_their_own():
    command = [sys.executable, "-m", "errbar", "study=accuracy_gap", "report=false"]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [each.wait() for each in processes] == [0] * 4
    assert [errbar.load(each).status for each in Path("outputs").glob("*/*")] == ["complete"] * 4
