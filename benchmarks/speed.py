"""errbar beside what a user would do instead, in one run and on the same cores.

    ERRBAR_DATA=folder uv run --group peers python benchmarks/speed.py [PART ...]

Each part prints a Markdown table. Ratios above 1 mean that errbar is faster. No fit is reused between runs.
"""

import argparse
import compileall
import importlib.metadata
import importlib.util
import os
import platform
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import upkeep
from forests import forests
from inputs import ROWS, SHAPES, data, real
from measure import ERRBAR, heading, measure, row

HERE = Path(__file__).absolute().parent
COLUMNS = ("case", "errbar, s", "MB", "plain, s", "best peer", "best, s", "plain / errbar", "best / errbar")
#: For each experiment its peers, the plain loop first.
PEERS = {
    "learning_curve": ["plain_learning_curve", "plain_learning_curve+intelex"],
    "compare": ["plain_compare", "plain_compare+intelex"],
    "grid_search": ["grid_search_cv", "grid_search_cv+intelex"],
    "self_training": ["plain_self_training", "plain_self_training+intelex"],
    "bias_variance": ["plain_bias_variance", "plain_bias_variance+intelex"],
}
options = argparse.Namespace(match="", old=None)


class Peer(NamedTuple):
    whole: float
    #: Without start-up.
    work: float


def race(
    name: str, overrides: Sequence[str], peers: Sequence[str], best_of: int = 1, api: bool = False
) -> None:
    """The whole command against whole scripts. With `api`, also `errbar.run`, all without start-up."""
    if options.match not in name:
        return
    command = measure([*ERRBAR, *overrides, "cache=false"], best_of)
    usable = [peer for peer in peers if "intelex" not in peer or importlib.util.find_spec("sklearnex")]
    rivals = {peer: _peer(peer, command.folder / "config.yaml") for peer in usable}
    _show(
        name, command.seconds, f"{command.megabytes:.0f}", {peer: own.whole for peer, own in rivals.items()}
    )
    if api:
        seconds = float(measure([sys.executable, HERE / "through_api.py", *overrides]).out)
        _show(f"{name}, without start-up", seconds, "", {peer: own.work for peer, own in rivals.items()})


def _peer(peer: str, config: Path) -> Peer:
    """A peer that does a fifth of the repeats is charged five times its work, and its start-up once."""
    took = measure([sys.executable, HERE / "peers.py", peer, config])
    work = float(took.out)
    unmeasured = 4 * work if "+fifth" in peer else 0
    return Peer(took.seconds + unmeasured, work + unmeasured)


def _show(name: str, seconds: float, memory: str, rivals: dict[str, float]) -> None:
    first, best = next(iter(rivals)), min(rivals, key=rivals.__getitem__)
    plain = f"{rivals[first]:.1f}" + (" (5 × a fifth)" if "+fifth" in first else "")
    ratios = (f"{rivals[peer] / seconds:.1f}" for peer in (first, best))
    row(name, f"{seconds:.2f}", memory, plain, best, f"{rivals[best]:.1f}", *ratios)


def _telco() -> list[str]:
    path = real("Telco-Customer-Churn.csv")
    return [f"data.path={path}", "data.target=Churn", "data.positive=Yes", "data.drop=[customerID]"]


def experiments() -> None:
    heading("Whole commands with the default models", *COLUMNS)
    for name, (plain, *others) in PEERS.items():
        race(
            f"{name}, 2,000 rows", [f"experiment={name}", *data("categorical", 2_000, 1)], [plain, *others], 2
        )
        shorter = plain if name == "grid_search" else f"{plain}+fifth"
        race(f"{name}, Telco", [f"experiment={name}", *_telco()], [shorter, *others])
        race(
            f"{name}, 20,000 rows",
            [f"experiment={name}", *data("categorical", 20_000, 1)],
            [shorter, *others],
        )


def decisions() -> None:
    heading("The four decisions on Telco", *COLUMNS)
    race(
        "threshold",
        ["experiment=threshold", "experiment.false_negative=5", *_telco()],
        ["tuned_threshold_cv+fifth"],
    )
    race("calibration", ["experiment=calibration", *_telco()], ["calibrated_cv+fifth"])
    race("columns", ["experiment=columns", *_telco()], ["plain_columns+fifth"])
    race("segments", ["experiment=segments", *_telco()], ["plain_segments"])


def out_of_bag() -> None:
    heading("Out-of-bag search", *COLUMNS)
    race(
        "default grid, 2,000 rows",
        ["experiment=oob_search", *data("numeric", 2_000)],
        ["bagging_loop"],
        api=True,
    )
    race("default grid, Telco", ["experiment=oob_search", *_telco()], ["bagging_loop"], api=True)


def churn() -> None:
    """The README's example on the Telco table, and a sweep of 50 small jobs."""
    heading("Beside an earlier release", "release", "two questions, s", "six questions, s", "50 jobs, s")
    shutil.copy(real("Telco-Customer-Churn.csv"), "churn.csv")
    two = ["-m", "churn.yaml", "experiment=learning_curve,compare"]
    six = ["-m", "churn.yaml", "experiment=compare,learning_curve,threshold,calibration,columns,segments"]
    for command in [ERRBAR, *[[options.old]] * bool(options.old)]:
        is_new = command is ERRBAR
        Path("churn.yaml").unlink(missing_ok=True)
        measure([*command, "init", "churn.csv", "--target", "Churn"])
        # Its jobs share fits with each other, but with no earlier run.
        six_questions = f"{measure([*command, *six, 'output_dir=six']).seconds:.1f}" if is_new else ""
        two_questions = measure([*command, *two, *["cache=false"] * is_new], best_of=2).seconds
        jobs = measure([*command, *upkeep.fifty_jobs()], best_of=2).seconds
        row("this one" if is_new else "--old", f"{two_questions:.1f}", six_questions, f"{jobs:.1f}")


def higgs() -> None:
    heading("The Higgs curve", *COLUMNS)
    study = ["study=higgs", "experiment.repeats=200", "experiment.forecast=[]"]
    race("200 repeats", study, ["plain_learning_curve", "plain_learning_curve+intelex+fifth"], best_of=3)


def small() -> None:
    heading("Whole commands on 200 rows", *COLUMNS)
    for name, (plain, _) in (PEERS | {"pca": ["plain_pca", ""], "oob_search": ["bagging_loop", ""]}).items():
        race(name, [f"experiment={name}", *data("categorical", ROWS["tiny"], 1)], [plain, f"{plain}+serial"])


def shortcuts() -> None:
    heading("Other shared work", *COLUMNS)
    table = data("numeric", ROWS["usual"])
    polynomials = ["study=polynomials", "experiment.repeats=100000"]
    race("polynomials, 100,000 data sets", polynomials, ["polyfit_loop"], api=True)
    svm = "models={m:{kind:svm,grid:{C:[0.03,0.1,0.3,1,3,10],gamma:[0.01,0.1]}}}"
    race("SVC grid", ["experiment=grid_search", *table, svm], PEERS["grid_search"], api=True)
    chains = ["experiment=self_training", *table, "models=logistic", "experiment.rounds=20"]
    race("self-training, logistic", chains, PEERS["self_training"], api=True)
    race(
        "bias and variance",
        ["experiment=bias_variance", *table],
        ["plain_bias_variance", "mlxtend_bias_variance"],
    )
    race("learning curve", table, ["plain_learning_curve", "sklearn_learning_curve"])


def models() -> None:
    heading("Learning curves by model and shape of table", *COLUMNS)
    for model in ("logistic", "linear_svm", "tree", "forest", "boosting", "knn"):
        peers = PEERS["learning_curve"][: 1 if model in ("tree", "boosting") else 2]
        for shape in SHAPES:
            repeats = f"experiment.repeats={5 if shape == 'wide' else 10}"
            race(
                f"{model}, {shape}", [*data(shape, ROWS["usual"], seed=2), f"models={model}", repeats], peers
            )


USUAL_PARTS = (forests, experiments, decisions, out_of_bag, churn, higgs)
PARTS = {
    part.__name__: part
    for part in (*USUAL_PARTS, small, shortcuts, models, upkeep.halves, upkeep.commands, upkeep.scaling)
}


def main() -> None:
    usual = [part.__name__ for part in USUAL_PARTS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default {', '.join(usual)}"
    )
    parser.add_argument("--match", default="", help="only the commands whose case holds this text")
    parser.add_argument("--old", help="the full path of an earlier release's command, for `churn`")
    parser.parse_args(namespace=options)
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if "ERRBAR_DATA" not in os.environ:
        parser.error("set ERRBAR_DATA to the folder of public tables")
    os.environ["ERRBAR_DATA"] = str(Path(os.environ["ERRBAR_DATA"]).absolute())
    for folder in ("runner", "experiments", "conf"):
        compileall.compile_dir(HERE.parent / folder, quiet=1)
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("scikit-learn", "pyarrow"))
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {versions}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        measure([*ERRBAR, "experiment=compare", "data=iris"])  # the tree engine is compiled once for good
        for part in options.parts or usual:
            started = time.perf_counter()
            PARTS[part]()
            print(f"{part} took {time.perf_counter() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
