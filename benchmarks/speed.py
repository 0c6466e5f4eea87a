"""errbar beside what a user would do instead, in one run and on the same cores.

    uv run --group peers python benchmarks/speed.py [PART ...] [--match TEXT]

The parts are higgs, shortcuts, experiments, models, commands and scaling; all of them by default. `higgs`
needs the Higgs files. Ratios above 1 mean that errbar is faster.
"""

import argparse
import compileall
import importlib.util
import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import upkeep
from inputs import ROWS, SHAPES, data
from measure import ERRBAR, heading, measure, row

HERE = Path(__file__).absolute().parent
COLUMNS = (
    "case",
    "command, s",
    "MB",
    "best peer",
    "peer, MB",
    "command / plain",
    "command / best",
    "API / plain",
    "API / best",
)

#: For each experiment its peers, the plain loop first.
PEERS = {
    "learning_curve": ["plain_learning_curve", "sklearn_learning_curve", "plain_learning_curve+intelex"],
    "compare": ["plain_compare", "plain_compare+intelex"],
    "bias_variance": ["plain_bias_variance", "mlxtend_bias_variance"],
    "self_training": ["plain_self_training", "plain_self_training+intelex"],
    "pca": ["plain_pca+serial"],
    "grid_search": ["grid_search_cv", "grid_search_cv+intelex"],
    "oob_search": ["bagging_loop"],
}
#: On large tables both sides repeat less, which changes no ratio and saves an hour.
FEWER = {
    "learning_curve": ["experiment.repeats=4"],
    "compare": ["experiment.repeats=4"],
    "bias_variance": ["experiment.repeats=30"],
    "self_training": ["experiment.folds=4", "experiment.test_folds=1", "experiment.rounds=5"],
    "grid_search": ["experiment.folds=2"],
}
match = ""


def race(name: str, overrides: Sequence[str], peers: Sequence[str], best_of: int = 1) -> None:
    """Whole commands against whole scripts; and the API against the peers, both without start-up."""
    if match not in name:
        return
    command = measure([*ERRBAR, *overrides], best_of)
    api = float(measure([sys.executable, HERE / "through_api.py", *overrides], best_of).out)
    usable = [peer for peer in peers if "intelex" not in peer or importlib.util.find_spec("sklearnex")]
    rivals = {
        peer: measure([sys.executable, HERE / "peers.py", peer, command.folder / "config.yaml"])
        for peer in usable
    }
    plain, best = rivals[peers[0]], min(rivals, key=lambda peer: rivals[peer].seconds)
    whole = [plain.seconds / command.seconds, rivals[best].seconds / command.seconds]
    work = [float(plain.out) / api, min(float(each.out) for each in rivals.values()) / api]
    memory = [f"{each.megabytes:.0f}" for each in (command, rivals[best])]
    row(
        name,
        f"{command.seconds:.1f}",
        memory[0],
        best,
        memory[1],
        *(f"{ratio:.2f}" for ratio in whole + work),
    )


def higgs() -> None:
    heading("The Higgs curve", *COLUMNS)
    study = ["study=higgs", "experiment.repeats=200", "experiment.forecast=[]"]
    race("200 repeats", study, PEERS["learning_curve"], best_of=3)


def shortcuts() -> None:
    heading("Shared work", *COLUMNS)
    table = data("numeric", ROWS["usual"])
    for name, more in (("2 × 6 depths", ""), ("6 × 6 depths", ",min_samples_leaf:[10,3,1]")):
        grid = f"{{n_estimators:[100],max_features:[3,6],max_depth:[2,4,6,10,15,25]{more}}}"
        forests = f"models={{m:{{kind:subspace_forest,grid:{grid}}}}}"
        race(f"forest search, {name}", ["experiment=oob_search", *table, forests], PEERS["oob_search"])
    race(
        "polynomials, 100,000 data sets", ["study=polynomials", "experiment.repeats=100000"], ["polyfit_loop"]
    )
    svm = "models={m:{kind:svm,grid:{C:[0.03,0.1,0.3,1,3,10],gamma:[0.01,0.1]}}}"
    race("SVC grid", ["experiment=grid_search", *table, svm], PEERS["grid_search"])
    chains = ["experiment=self_training", *table, "models=logistic", "experiment.rounds=20"]
    race("self-training, logistic", chains, PEERS["self_training"])


def experiments() -> None:
    heading("Every experiment with its default models", *COLUMNS)
    for name, peers in PEERS.items():
        for size, rows in ROWS.items():
            overrides = [
                f"experiment={name}",
                *data("categorical", rows, seed=1),
                *FEWER.get(name, []) * (size == "large"),
            ]
            race(f"{name}, {size}", overrides, [peers[0], f"{peers[0]}+serial"] if size == "tiny" else peers)


def models() -> None:
    heading("Learning curves by model and shape of table", *COLUMNS)
    for model in ("logistic", "linear_svm", "tree", "forest", "boosting", "knn"):
        for shape in SHAPES:
            repeats = 4 if shape == "wide" else 10
            overrides = [
                *data(shape, ROWS["usual"], seed=2),
                f"models={model}",
                f"experiment.repeats={repeats}",
            ]
            peers = PEERS["learning_curve"][:: 3 if model in ("tree", "boosting") else 2]
            race(f"{model}, {shape}", ["experiment=learning_curve", *overrides], peers)


PARTS = {
    part.__name__: part for part in (higgs, shortcuts, experiments, models, upkeep.commands, upkeep.scaling)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--match", default="", help="only the races whose name holds this text")
    arguments = parser.parse_args()
    match = arguments.match
    for folder in ("runner", "experiments", "conf"):
        compileall.compile_dir(HERE.parent / folder, quiet=1)
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in arguments.parts or PARTS:
            PARTS[part]()
