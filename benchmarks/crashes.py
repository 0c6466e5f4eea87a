"""End runs in every rough way, resume them, and compare with a run that was left alone.

uv run python benchmarks/crashes.py [--kills 6]
"""

import argparse
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
from inputs import data
from measure import ERRBAR, heading, row

import errbar
from errbar.runs.verify import table_differences

QUIET: dict[str, Any] = {
    "stdout": subprocess.DEVNULL,
    "stderr": subprocess.DEVNULL,
    "start_new_session": True,
}
End = Callable[[psutil.Popen], object]


def press_ctrl_c(process: psutil.Popen) -> None:
    os.killpg(process.pid, signal.SIGINT)


def kill_a_worker(process: psutil.Popen) -> None:
    while process.poll() is None:
        for child in process.children():
            if "resource_tracker" not in " ".join(child.cmdline()):
                child.kill()
                return
        time.sleep(0.01)


def fill_the_disk(process: psutil.Popen) -> None:
    """From now on no file of this process can grow."""
    process.rlimit(resource.RLIMIT_FSIZE, (4096, 4096))


def left_behind(session: int) -> list[psutil.Process]:
    found = []
    for each in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(each.pid) == session and each.status() != psutil.STATUS_ZOMBIE:
                found.append(each)
    return psutil.wait_procs(found, timeout=5)[1]


@dataclass(frozen=True)
class Started:
    """A command whose run folder has just appeared."""

    process: psutil.Popen
    run: errbar.Run

    def seconds_to_exit(self) -> float:
        since = time.perf_counter()
        self.process.wait()
        return time.perf_counter() - since


def start(command: list[str]) -> Started:
    output = Path(tempfile.mkdtemp(dir="."))
    process = psutil.Popen([*command, f"output_dir={output}"], **QUIET)
    while not (folders := list(output.glob("*/[!.]*"))):
        if process.poll():
            raise subprocess.CalledProcessError(process.returncode, command)
        time.sleep(0.01)
    return Started(process, errbar.load(folders[0]))


def crash(command: list[str], whole: errbar.Run, end: End, delay: float) -> tuple[bool, int] | None:
    """Whether the resumed run is identical, and the processes and files left; None if it had ended."""
    shared, started = set(Path("/dev/shm").glob("*")), start(command)
    time.sleep(delay)
    with suppress(psutil.NoSuchProcess, ProcessLookupError):
        end(started.process)
    started.process.wait()
    left = len(left_behind(started.process.pid)) + len(set(Path("/dev/shm").glob("*")) - shared)
    if started.run.status == "complete":
        return None
    return not table_differences(whole.folder, errbar.resume(started.run).folder), left


def crashes(kills: int) -> None:
    study = ["experiment=learning_curve", *data("numeric", 10_000), "models=[logistic,tree]"]
    common = ["n_jobs=2", "report=false", "cache=false"]
    commands = {
        "run": [*ERRBAR, *study, *common],
        "sweep": [*ERRBAR, "-m", "study=demo", "experiment.repeats=5", "seed=range(10)", *common],
    }
    ends: dict[str, list[tuple[str, End, int]]] = {
        "run": [
            ("kill -9", psutil.Popen.kill, kills),
            ("SIGTERM", psutil.Popen.terminate, 1),
            ("Ctrl-C", press_ctrl_c, 1),
            ("a killed worker", kill_a_worker, 1),
            ("a full disk", fill_the_disk, 1),
        ],
        "sweep": [("kill -9", psutil.Popen.kill, max(kills // 3, 1)), ("Ctrl-C", press_ctrl_c, 1)],
    }
    heading("Crashes", "of a", "ended by", "runs cut short", "identical after resume", "left behind")
    rng = random.Random(0)
    for name, command in commands.items():
        whole = start(command)
        seconds = whole.seconds_to_exit()
        for how, end, trials in ends[name]:
            tries = (crash(command, whole.run, end, rng.uniform(0, 0.8 * seconds)) for _ in range(3 * trials))
            outcomes = list(islice(filter(None, tries), trials))
            row(name, how, len(outcomes), *map(sum, zip(*outcomes, strict=True)))


def long_fits() -> None:
    """One kernel SVM, which would take many minutes, at n_jobs=1."""
    study = ["experiment=compare", *data("numeric", 100_000), "models=[svm,baseline]", "n_jobs=1"]
    from_python = [sys.executable, "-c", "import errbar, sys; errbar.run(None, sys.argv[1:])"]
    heading("Inside one long fit", "from", "ended by", "seconds to end", "status")
    for name, program, how, end in (
        ("the command", ERRBAR, "Ctrl-C", press_ctrl_c),
        ("Python", from_python, "SIGTERM", psutil.Popen.terminate),
    ):
        started = start([*program, *study])
        time.sleep(2)
        end(started.process)
        row(name, how, f"{started.seconds_to_exit():.1f}", started.run.status)


def at_once(count: int) -> None:
    command = [*ERRBAR, "study=demo", "experiment.repeats=5", "output_dir=together"]
    statuses = [each.wait() for each in [subprocess.Popen(command, **QUIET) for _ in range(count)]]
    runs = [errbar.load(each) for each in Path("together").glob("*/*")]
    whole = sum(run.status == "complete" and run.folder.has("report.html") for run in runs)
    print(f"\n{count} runs at once: {statuses.count(0)} ended well, in {whole} whole folders.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=6)
    arguments = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # children would inherit an ignored one
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        crashes(arguments.kills)
        long_fits()
        at_once(8)
