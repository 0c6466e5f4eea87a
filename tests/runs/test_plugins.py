import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from made_up import QUICK

import errbar
from errbar.config import catalogue
from errbar.testing import check_experiment

PAGE = (Path(__file__).parents[2] / "docs/plugins.md").read_text()
EXAMPLE, CONTRACT_TEST = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
ARGS = ["plugins=my_experiments", "experiment=label_noise", "data=breast_cancer"]


@pytest.fixture(autouse=True)
def plugin(in_scratch_folder):
    Path("my_experiments").mkdir()
    path = Path("my_experiments/label_noise.py")
    path.write_text(EXAMPLE)
    return path


def test_the_documented_example_runs_and_keeps_the_contract(cli):
    run, listing = (
        cli(*shlex.split(line)[1:]) for line in re.search(r"```sh\n(.*?)```", PAGE, re.DOTALL)[1].splitlines()
    )
    assert (run.status, listing.status) == (0, 0)
    assert "What do wrong labels cost?" in run.out and "label_noise" in listing.out
    exec(CONTRACT_TEST, {})


def test_a_plugin_can_be_swept_and_its_typos_are_caught(cli):
    assert cli("-m", *ARGS, "experiment.shares=[0],[0.5]", "report=false").status == 0
    assert "Did you mean 'shares'?" in cli(*ARGS, "experiment.share=[0]").err
    assert "there is none called 'label_noise'" in cli(*ARGS[1:]).err


def test_opening_a_run_imports_no_plugin_and_keeps_its_figures(plugin):
    run = errbar.run(None, ARGS)
    plugin.write_text("raise SystemExit('imported')")
    (run.path / "report.html").unlink()
    subprocess.run([sys.executable, "-m", "errbar", "report", run.path], check=True, capture_output=True)
    assert "as training labels are shuffled" in (run.path / "report.html").read_text()


def test_a_changed_plugin_is_named_as_the_cause(plugin, cli):
    run = errbar.run(None, [*ARGS, "report=false"])
    plugin.write_text(EXAMPLE.replace("share * len(y)", "share * len(y) / 2"))
    done = cli("rerun", run.path, ARGS[0])
    assert (done.status, "the plug-in label_noise.py has changed" in done.out) == (1, True)


def test_a_broken_plugin_is_bad_input(plugin, cli):
    plugin.write_text("import errbar\n1 / 0")
    done = cli(*ARGS)
    assert (done.status, "label_noise.py, line 2: ZeroDivisionError" in done.err) == (2, True)


def test_an_estimator_from_a_plugin_file():
    Path("my_experiments/mine.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB): pass"
    )
    check_experiment("demo", [*QUICK, "plugins=my_experiments", "models=[mine.Mine]"])


def test_the_contract_suite_catches_randomness_of_ones_own(plugin):
    plugin.write_text(EXAMPLE.replace("trial.rng", "__import__('numpy').random.default_rng()"))
    with pytest.raises(AssertionError, match="the tables differ"):
        check_experiment(None, ARGS)


SMALL = {
    "learning_curve": ["data=iris", "models=[logistic,tree]", "experiment.repeats=3"],
    "compare": ["data=diabetes", "models=[linear,tree]", "experiment.repeats=4"],
    "threshold": ["study=demo_threshold", "models=[logistic]", "experiment.repeats=3"],
    "calibration": ["study=demo_calibration", "experiment.repeats=3"],
    "columns": ["data=iris", "models=[logistic]", "experiment.repeats=3"],
    "segments": ["study=demo_segments", "models=[linear]"],
    "sample_size": [],
    "bias_variance": ["data=iris", "experiment.repeats=4", "experiment.vary.max_depth=[1,null]"],
    "pca": ["data=iris", "models=[logistic,tree]"],
    "grid_search": [
        *("data=iris", "experiment.folds=3", "models=[knn,svm,tree]"),
        *("models.knn.grid.n_neighbors=[15,1]", "models.svm.grid.C=[1,10]"),
    ],
    "oob_search": [
        *("data=iris", "models=[a,b]", "models.b={kind:subspace_forest,n_estimators:4}"),
        "models.a={kind:subspace_forest,grid:{n_estimators:[3,6],max_features:[1,sqrt],max_depth:[2,null]}}",
    ],
    "self_training": [
        *("data=iris", "models=[logistic,tree]"),
        *("experiment.folds=3", "experiment.test_folds=1", "experiment.rounds=2"),
    ],
}


@pytest.mark.parametrize("name", catalogue.names("experiment"))
def test_every_built_in_experiment_keeps_the_contract(name):
    check_experiment({"experiment": name}, SMALL[name])


def test_polynomials_keep_the_contract_over_several_blocks():
    check_experiment("polynomials", ["experiment.repeats=4100"])


@pytest.mark.parametrize("call", ['context.map("quit", lambda data, task: sys.exit(0), [1])', "sys.exit(0)"])
def test_a_plugin_that_exits_is_a_failure(plugin, cli, call):
    plugin.write_text(
        "import sys, errbar\n"
        "@errbar.register('label_noise')\n"
        "class Quits(errbar.Experiment):\n"
        f"    def run(self, context): {call}\n"
    )
    done = cli(*ARGS)
    assert (done.status, "SystemExit" in done.err) == (1, True)
    assert [errbar.load(each).status for each in Path("outputs").glob("*/*")] == ["failed"]


def test_the_example_of_the_first_release_runs_unchanged(plugin, cli):
    plugin.write_text((Path(__file__).parents[1] / "fixtures/plugin_0_1_0.txt").read_text())
    done = cli(*ARGS, "experiment.shares=[0,0.4]")
    assert done.status == 0 and "AUC goes from 0.9" in done.out
