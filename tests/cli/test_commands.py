import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from made_up import QUICK, customers

import errbar
from errbar.config import catalogue


def only_run():
    (folder,) = Path("outputs").glob("*/*")
    return errbar.load(folder)


def test_the_demo_fills_a_run_folder(cli):
    done = cli("study=demo")
    run = only_run()
    assert done.status == 0
    assert done.out.splitlines()[2] == "Would more data help?"  # after the decision
    assert done.out.endswith(f"Report: {run.path}/report.html\n")
    names = {str(path.relative_to(run.path)) for path in run.path.rglob("*") if path.is_file()}
    assert names >= {"config.yaml", "run.json", "requirements.txt", "answers.json", "report.html", "run.log"}
    assert names >= {
        "tables/curve.csv",
        "tables/draws.csv",
        "figures/learning_curve.png",
        "figures/learning_curve.svg",
    }
    assert not [name for name in names if name.endswith((".part", ".sqlite", ".pkl"))]
    record = json.loads((run.path / "run.json").read_text())
    assert (record["format"], record["status"]) == (1, "complete")
    assert {
        "started",
        "finished",
        "command",
        "versions",
        "platform",
        "git_commit",
        "inputs",
        "splits",
    } <= set(record)
    assert (run.config.metric, len(run.config.experiment.sizes)) == ("roc_auc", 8)
    assert "<iframe" in run._repr_html_()
    assert [path.name for path in Path().iterdir()] == ["outputs"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (
            "study=demo experiment.repeat=3",
            "experiment.repeat: there is no such setting. Did you mean 'repeats'?",
        ),
        ("study=demo ++sead=3", "Did you mean 'seed'?"),
        ("study=demo data.targt=x", "Did you mean 'target'?"),
        ("study=demo preprocess.scale=big", "preprocess.scale: input should be"),
        ("study=demo models.logistic.c=3", "LogisticRegression has no parameter 'c'. Did you mean 'C'?"),
        ("study=demo models.logistic.C=-1", "models.logistic.C"),
        ("study=demo models.logistc.C=1", "Did you mean 'logistic'?"),
        ("study=demo models=[forrest]", "Did you mean 'forest'?"),
        ("study=demo models=[]", "none is left"),
        ("study=demo models.x.kind=builtins.open", "hold no estimator class"),
        ("study=demo models.x.kind=no.such.Thing", "cannot import"),
        ("study=demo models.x.kind=sklearn.linear_model.Ridge", "needs a classifier"),
        ("study=demo data=diabetes", "logistic predicts classes"),
        ("study=demo metric=rmse", "does not suit"),
        ("study=demo experiment.sizes=[0,50]", "experiment.sizes: input should be greater than 0"),
        ("study=demo experiment.sizes=[5000]", "more than the 455 training rows"),
        ("study=demo experiment.repeats=1000000", "the limit is 5,000,000"),
        ("study=demo level=95", "level: input should be less than 1"),
        ("study=demo min_effect=big", "min_effect"),
        ("study=demo n_jobs=0", "n_jobs"),
        ("study=demo seed=1,2", "Add -m"),
        ("study=demo backend=dask", "scheduler"),
        ("study=demo hydra.run.dir=here", "output_dir"),
        ("study=demo output_dir=t.csv/runs", "cannot write"),
        ("study=demo --fast", "no such option"),
        ("study=dmeo", "Did you mean 'demo'?"),
        ("rerun nowhere", "not a run folder"),
        ("chekc", "Did you mean 'check'?"),
        ("nothing.yaml", "nothing.yaml: No such file"),
        ("t.csv", "errbar init"),
        ("experiment=learning_curve", "needs a table"),
        ("experiment=lerning_curve data=iris", "Did you mean 'learning_curve'?"),
        ("seed=1", "none is named"),
        ("experiment=compare data=t.csv", "data.path"),
        ("experiment=compare data.path=gone.csv data.target=y", "gone.csv"),
        ("experiment=compare data.path=t.csv data.target=churn", "'churn'"),
        ("-m study=demo models.logistic.C=1,-1", "In the job with models.logistic.C=-1"),
        ("-m study=demo seed=interval(0,1)", "needs a sweeper"),
        ("-m study=demo seed=0,1 hydra/launcher=nope", "nope"),
    ],
)
def test_bad_input_gives_one_message_and_no_folder(cli, args, message):
    customers(60).to_csv("t.csv", index=False)
    done = cli(*args.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert len(done.err.splitlines()) == 1 or "hydra/launcher" in args  # Hydra lists its launchers
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize("name", ["config.yaml", "errbar.yaml", "demo.yml", "é, a=[b] ('#&~)/my study.YAML"])
def test_a_study_file_of_any_name(cli, name):
    study = Path(name)
    study.parent.mkdir(exist_ok=True)
    customers().to_csv(study.parent / "t.csv", index=False)
    study.write_text(
        "experiment: learning_curve\ndata: {path: t.csv, target: y, positive: No}\nmodels: [logistic]"
    )
    assert cli(name, *QUICK, "models.logistic.C=3", "report=false").status == 0
    run = only_run()
    assert run.config.models == {"logistic": {"kind": "logistic", "C": 3}}
    assert run.answers["facts"]["positive"] == "No"
    assert not (run.path / "report.html").exists()


def test_odd_paths_on_the_command_line(cli):
    folder = Path("é, a=[b] ('#&~) ${x} \\")
    folder.mkdir()
    customers().to_csv(folder / "t.csv", index=False)
    args = ["experiment=learning_curve", f"data.path={folder}/t.csv", "data.target=y", f"output_dir={folder}"]
    assert cli(*args, "models=logistic", *QUICK, "report=false").status == 0
    (run,) = folder.glob("*/*")
    assert cli("rerun", run).status == 0


def test_cfg_shows_the_settled_study_and_info_is_hydras(cli):
    shown = yaml.safe_load(cli("study=higgs", "models=logistic", "experiment.repeats=5", "--cfg", "job").out)
    assert (list(shown["models"]), shown["experiment"]["repeats"]) == (["logistic"], 5)
    assert yaml.safe_load(cli("study=higgs", "-c", "job", "-p", "data").out)["target"] == "Label"
    with pytest.raises(SystemExit) as hydra_help:
        cli("--hydra-help")
    assert hydra_help.value.code == 0
    assert "study/demo" in cli("study=demo", "--info", "defaults").out
    assert not Path("outputs").exists()


def test_check_counts_fits_and_runs_nothing(cli):
    done = cli("check", "study=demo", *QUICK, "models.logistic.grid.C=[1,10]")
    assert f"{2 * 3 * (1 + 11)} fits" in done.out  # sizes, repeats, and a tuned model's 2 x 5 + 1 fits
    assert "569" in done.out
    assert not Path("outputs").exists()


def test_list_names_everything_packaged(cli):
    words = cli("list").out.split()
    assert all(
        name in words
        for group in ("experiment", "study", "data", "models")
        for name in catalogue.names(group)
    )


@pytest.mark.parametrize("command", ["--help", "list", "runs"])
def test_light_commands_import_no_numerical_library(command):
    code = f"import sys, errbar.cli.front as f; f.route([{command!r}]); print(*sys.modules, file=sys.stderr)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stderr.split()
    assert not {"numpy", "sklearn", "pandas", "hydra"} & set(modules)


def test_runs_and_diff(cli):
    a, b = (errbar.run("demo", [*QUICK, "report=false", f"seed={seed}"]) for seed in (0, 1))
    listed = cli("runs").out
    assert a.path.name in listed and b.path.name in listed and listed.count("complete") == 2
    assert "identical" in cli("diff", a.path, a.path).out
    different = cli("diff", a.path, b.path).out
    assert "seed: 0 -> 1" in different and "draws.csv" in different and "splits differ" in different
