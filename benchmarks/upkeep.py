"""The parts of speed.py that have no peer: the other commands, and how time and memory grow."""

import signal
import subprocess
import sys
import time
from pathlib import Path

from inputs import ROWS, data
from measure import ERRBAR, heading, measure, row

NO_HALVES = """
import gc, os
os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000)
import errbar.cli.front, errbar.evaluation.halves
errbar.evaluation.halves.ROWS_TO_SPEND = 0
errbar.cli.front.main()
"""
TINY_TASKS = """
import errbar, pandas

@errbar.register("tiny_tasks")
class TinyTasks(errbar.Experiment):
    data = "unused"

    class Settings(errbar.Settings):
        count: int

    def run(self, context):
        draw = lambda data, task: errbar.stream(0, "tiny", task).random()
        total = sum(context.map("tiny", draw, range(self.settings.count), seconds=1e-5))
        return errbar.Result("What is the sum?", [], {"sum": pandas.DataFrame({"sum": [total]})})
"""


def commands() -> None:
    unit = measure([sys.executable, "-c", "import sklearn"], 5).seconds
    heading("Commands", "command", "seconds", "MB", f"/ import sklearn ({unit:.2f} s)")

    def show(name: str, command: list, best_of: int = 3) -> Path:
        took = measure(command, best_of)
        row(
            name,
            f"{took.seconds:.2f}",
            f"{took.megabytes:.0f}" if took.megabytes else "",
            f"{took.seconds / unit:.2f}",
        )
        return took.folder if "Report: " in took.out else Path()

    for args in (["--help"], ["list"], ["study=demo"], ["study=accuracy_gap"], ["study=polynomials"]):
        show(" ".join(args), [*ERRBAR, *args], 5)
    for size, rows in ROWS.items():
        study = ["experiment=learning_curve", *data("categorical", rows), "models=logistic", "cache=false"]
        show(f"check, {size}", [*ERRBAR, "check", *study])
        folder = show(f"run, {size}", [*ERRBAR, *study], 1)
        show(f"rerun, {size}", [*ERRBAR, "rerun", folder], 1)
        show(f"report, {size}", [*ERRBAR, "report", folder])
        show(
            f"errbar.load, {size}",
            [sys.executable, "-c", f"import errbar; errbar.load({str(folder)!r}).tables"],
        )
    long = [*ERRBAR, *study, "experiment.repeats=100"]
    whole = measure(long).seconds
    row("run, large, 100 repeats", f"{whole:.2f}", "", f"{whole / unit:.2f}")
    process = subprocess.Popen([*long, "output_dir=cut"], stderr=subprocess.DEVNULL)
    time.sleep(0.7 * whole)
    process.send_signal(signal.SIGTERM)
    process.wait()
    show("resume of that, stopped at 70% of its time", [*ERRBAR, "resume", next(Path("cut").glob("*/*"))], 1)


def fifty_jobs() -> list[str]:
    return ["-m", "study=demo", "experiment.repeats=5", "seed=range(50)"]


def halves() -> None:
    """What the extra fits of the intervals cost: the default command, and the same without them."""
    heading("The fits on halves", "command", "rows", "with, s", "without, s", "ratio")
    for name, rows in (("compare", 300), ("compare", 1000), ("threshold", 1000), ("compare", 3000)):
        study = [f"experiment={name}", *data("categorical", rows), "cache=false"]
        whole, bare = (
            measure([*command, *study], 2).seconds for command in (ERRBAR, [sys.executable, "-c", NO_HALVES])
        )
        row(name, f"{rows:,}", f"{whole:.1f}", f"{bare:.1f}", f"{whole / bare:.2f}")


def scaling() -> None:
    heading("Growth", "change", "seconds", "ratio", "MB")

    def pair(name: str, before: list[str], after: list[str]) -> None:
        a, b = (measure([*ERRBAR, *args, "report=false", "cache=false"]) for args in (before, after))
        row(
            name,
            f"{a.seconds:.1f} to {b.seconds:.1f}",
            f"{b.seconds / a.seconds:.2f}",
            f"{a.megabytes:.0f} to {b.megabytes:.0f}",
        )

    curve = ["experiment=learning_curve", *data("numeric", ROWS["usual"]), "models=[logistic,linear_svm]"]
    pair("200 to 2,000 repeats", [*curve, "experiment.repeats=200"], [*curve, "experiment.repeats=2000"])
    tests = [
        data("numeric", rows, seed=3)[0].replace("data.path", "data.test_path") for rows in (50_000, 500_000)
    ]
    pair("50,000 to 500,000 test rows", *([*curve, test, "experiment.repeats=100"] for test in tests))
    forests = [*curve, "models=forest", "experiment.repeats=180"]
    pair("two cores to one", [*forests, "n_jobs=2"], [*forests, "n_jobs=1"])
    Path("plugins").mkdir()
    Path("plugins/tiny_tasks.py").write_text(TINY_TASKS)
    tiny = ["plugins=plugins", "experiment=tiny_tasks", "n_jobs=1"]
    pair(
        "10,000 to 100,000 tiny tasks", [*tiny, "experiment.count=10000"], [*tiny, "experiment.count=100000"]
    )
    for models, repeats in (("logistic", 20), ("logistic,boosting", 2)):
        table = data("numeric", 10**6, width=30)
        took = measure(
            [*ERRBAR, *table, f"models=[{models}]", f"experiment.repeats={repeats}", "cache=false"]
        )
        row(
            f"a million rows by 30: {models}, {repeats} repeats",
            f"{took.seconds:.1f}",
            "",
            f"{took.megabytes:.0f}",
        )
