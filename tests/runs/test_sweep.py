from pathlib import Path

import pandas as pd
import pytest
import yaml
from made_up import QUICK, customers

import errbar
from errbar.parallel import pool
from errbar.runs.verify import table_differences

DEMO = ["-m", "study=demo", *QUICK[:3], "models=logistic"]
#: Optuna 2 uses what SQLAlchemy has renamed.
with_optuna = pytest.mark.filterwarnings("ignore:.*declarative_base")


def sweep(cli, *args, status=0):
    before = set(Path("outputs").glob("*/*"))
    done = cli(*args)
    assert done.status == status, done.err
    (folder,) = set(Path("outputs").glob("*/*")) - before
    return errbar.load(folder)


def test_a_sweep_is_one_folder_whose_jobs_equal_single_runs(cli):
    run = sweep(cli, *DEMO, "models.logistic.C=0.01,inf", "seed=range(3)")
    table = pd.read_csv(run.path / "sweep.csv")
    assert table[["models.logistic.C", "seed"]].values.tolist() == [
        [c, s] for c in (0.01, float("inf")) for s in range(3)
    ]
    assert set(table["status"]) == {"complete"}
    single = errbar.run("demo", [*DEMO[2:], "models.logistic.C=inf", "seed=1", "report=false"])
    assert table_differences(single.folder, run.jobs[4].folder) == []
    assert run.tables["sweep"]["value"][4] == single.tables["curve"]["mean"].iloc[-1]
    assert (run.path / "figures/sweep.png").exists()
    assert (run.path / "report.html").read_text().count('class="job"') == 6
    assert "identical" in cli("rerun", run.path, "report=false").out
    assert errbar.rerun(run.path, ["level=0.9", "report=false"]).record["parent"]["changed"] == ["level"]


def test_small_jobs_go_to_the_workers_whole(cli, monkeypatch):
    args = [*DEMO, "seed=range(6)", "report=false"]
    here = sweep(cli, *args, "n_jobs=1")
    monkeypatch.setattr(pool, "COLD_SECONDS", 0)
    monkeypatch.setattr(pool, "WARM_SECONDS", 0)
    assert table_differences(here.folder, sweep(cli, *args, "n_jobs=2").folder) == []


def test_over_data_sets_models_and_study_files(cli):
    customers().to_csv("a b.csv", index=False)
    customers(seed=1).to_csv("é.csv", index=False)
    run = sweep(cli, *DEMO, "data.path=a b.csv,é.csv", "data.target=y", "models=tree,knn", "report=false")
    assert [(Path(job.config.data.path).name, *job.config.models) for job in run.jobs] == [
        ("a b.csv", "tree"), ("é.csv", "tree"), ("a b.csv", "knn"), ("é.csv", "knn"),
    ]  # fmt: skip
    for name in ("iris", "diabetes"):
        Path(f"{name}.yaml").write_text(f"experiment: learning_curve\ndata: {name}\nmodels: [linear]")
    run = sweep(cli, "-m", "iris.yaml", "diabetes.yaml", *QUICK)
    assert [job.config.metric for job in run.jobs] == ["accuracy", "rmse"]


def test_values_that_are_equal_but_mean_different_things_are_both_saved(cli):
    run = sweep(cli, *DEMO, "models=tree", "models.tree.max_features=1,1.0", "report=false")
    assert run.tables["sweep"]["value"].nunique() == 2
    assert errbar.rerun(run.path).differences == []


def test_a_failing_job_does_not_stop_the_rest(cli):
    done = cli(*DEMO, "models=knn", "models.knn.n_neighbors=500,3,600")
    (folder,) = Path("outputs").glob("*/*")
    assert done.status == 1
    assert list(errbar.load(folder).tables["sweep"]["status"]) == ["failed", "complete", "failed"]
    assert "Job 0 (models.knn.n_neighbors=500)" in done.err and "Job 2 (" in done.err
    assert "Job 2 (" in (folder / "report.html").read_text()


def test_an_interrupted_sweep_resumes(cli, monkeypatch):
    whole = sweep(cli, *DEMO, "seed=range(3)", "n_jobs=1", "report=false")
    perform = errbar.runs.plan.Plan.perform

    def stop_at_the_second(plan, stages, **options):
        if plan.config.seed == 1:
            raise KeyboardInterrupt
        return perform(plan, stages, **options)

    with monkeypatch.context() as patch:
        patch.setattr(errbar.runs.plan.Plan, "perform", stop_at_the_second)
        cut = sweep(cli, *DEMO, "seed=range(3)", "n_jobs=1", "report=false", status=1)
    assert (cut.status, [job.status for job in cut.jobs]) == ("interrupted", ["complete", "interrupted"])
    log = (cut.path / "0/run.log").read_text()
    assert cli("resume", cut.path).status == 0
    assert table_differences(whole.folder, cut.folder) == []
    assert (cut.path / "0/run.log").read_text() == log


def test_a_launcher_gives_the_tables_of_a_local_sweep(cli):
    pytest.importorskip("hydra_plugins.hydra_submitit_launcher")
    customers().to_csv("t.csv", index=False)
    Path("s.yaml").write_text(
        "experiment: learning_curve\ndata: {path: t.csv, target: y}\nmodels: [logistic, knn]"
    )
    args = ["-m", "s.yaml", *QUICK, "seed=0,1", "report=false"]
    local = sweep(cli, *args)
    done = cli(*args, "hydra/launcher=submitit_local", "output_dir=far")
    assert done.status == 0, done.err
    assert table_differences(local.folder, errbar.load(next(Path("far").glob("*/*"))).folder) == []
    assert not list(Path("far").rglob("*.pkl"))


@with_optuna
@pytest.mark.parametrize(("metric", "best"), [("roc_auc", max), ("log_loss", min)])
def test_optuna_optimises_the_headline_in_the_metrics_direction(cli, metric, best):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = [
        "models.logistic.C=tag(log,interval(0.0001,10))",
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=4",
    ]
    run = sweep(cli, *DEMO, *search, f"metric={metric}", "report=false", "n_jobs=1")
    found = yaml.safe_load((run.path / "optimization_results.yaml").read_text())
    assert found["best_value"] == best(run.tables["sweep"]["value"])
    assert errbar.rerun(run.path).differences == []


@pytest.mark.parametrize(
    ("swept", "refused"),
    [
        ("seed=0,1", ["seed=5", "~seed"]),
        (
            "models.logistic.C=0.1,1",
            [
                "models=[tree]",
                "models.logistic=tree",
                "models.logistic.kind=svm",
                "models.logistic.grid.C=[1]",
            ],
        ),
        ("models.logistic={C:0.1},{C:1}", ["models.logistic.C=3"]),
        ("experiment.repeats=2,3", ["experiment=compare"]),
        ("data=iris,breast_cancer", ["data=digits", "data.name=digits", "data.path=t.csv"]),
        ("study=a.yaml,b.yaml", ["seed=5"]),
    ],
)
def test_a_rerun_may_not_belie_the_labels_of_the_jobs(cli, swept, refused):
    for seed, name in enumerate("ab"):
        Path(f"{name}.yaml").write_text(f"data: iris\nseed: {seed}")
    run = sweep(cli, *DEMO, "report=false", "n_jobs=1", swept)
    for override in refused:
        done = cli("rerun", run.path, override)
        assert (done.status, f"this sweep varies {swept.partition('=')[0]}," in done.err) == (2, True), (
            override
        )
    assert "a stored run has its own" in cli("rerun", run.path, "study=demo").err
    assert sweep(cli, "rerun", run.path, "level=0.9").jobs[1].config.level == 0.9


@with_optuna
@pytest.mark.parametrize("sampler", ["grid", "random"])
def test_a_range_under_optuna_stops_short_of_its_end(cli, sampler):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    search = ["hydra/sweeper=optuna", f"hydra/sweeper/sampler={sampler}", "hydra.sweeper.n_trials=6"]
    ranges = ["models.tree.max_features=range(0.5,1.5,0.5)", "models.tree.max_depth=range(2,0,-1)"]
    run = sweep(cli, *DEMO, "models=tree", "report=false", "n_jobs=1", *search, *ranges)
    tried = [(job.config.models.tree.max_features, job.config.models.tree.max_depth) for job in run.jobs]
    grid = [(0.5, 1), (0.5, 2), (1.0, 1), (1.0, 2)]
    assert sorted(tried) == grid if sampler == "grid" else set(tried) <= set(grid)


def test_each_job_is_planned_once_and_experiments_run_one_after_another(cli, monkeypatch):
    steps = []
    make_request, perform = errbar.runs.plan.make_request, errbar.runs.plan.Plan.perform

    def planning(*args, **options):
        steps.append("plan")
        return make_request(*args, **options)

    def performing(plan, *args, **options):
        steps.append(plan.experiment.name)
        return perform(plan, *args, **options)

    monkeypatch.setattr(errbar.runs.plan, "make_request", planning)
    monkeypatch.setattr(errbar.runs.plan.Plan, "perform", performing)
    common = ["data=iris", "models=[logistic,baseline]", "n_jobs=1", "report=false"]
    run = sweep(cli, "-m", *common, "seed=0,1", "experiment=compare,pca")
    assert errbar.rerun(run).differences == []
    assert steps == (["plan"] * 4 + ["compare", "compare", "pca", "pca"]) * 2
