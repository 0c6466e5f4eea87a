from concurrent.futures import ThreadPoolExecutor

import pytest
from made_up import customers

import errbar
from errbar.parallel import pool

STUDY = {
    "experiment": {
        "name": "learning_curve",
        "sizes": [100, 400, 2000],
        "repeats": 3,
        "sampling": "bootstrap",
    },
    "data": {"target": "y"},
    "models": {"logistic": None, "linear_svm": None, "forest": {"n_estimators": 5}},
    "report": False,
    "cache": False,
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
    linear = "~models.forest"  # each worker would have to load the tree engine
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        far = table_bytes(linear, "backend=dask", f"scheduler={cluster.scheduler_address}")
    assert far == table_bytes(linear, "n_jobs=1")
    assert len(sent) == 1


def test_runs_started_at_once_get_whole_folders_of_their_own():
    with ThreadPoolExecutor(4) as threads:
        runs = list(threads.map(lambda _: errbar.run("accuracy_gap", ["report=false"]), range(4)))
    assert len({run.path for run in runs}) == 4
    assert [errbar.load(run.path).status for run in runs] == ["complete"] * 4
