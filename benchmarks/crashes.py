"""End runs in every rough way, resume them, and compare with a run that was left alone.

uv run python benchmarks/crashes.py [--kills 20]
"""

import argparse
import os
import random
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
from inputs import data
from measure import ERRBAR, heading, measure, row

import errbar
from errbar.runs.verify import table_differences

QUIET: dict[str, Any] = {
    "stdout": subprocess.DEVNULL,
    "stderr": subprocess.DEVNULL,
    "start_new_session": True,
}
End = Callable[[psutil.Popen], object]


def kill_a_worker(process: psutil.Popen) -> None:
    next(each for each in process.children() if "resource_tracker" not in " ".join(each.cmdline())).kill()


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


def crash(command: list[str], whole: Path, end: End, delay: float) -> tuple[bool, int] | None:
    """Whether the resumed run is identical, and the processes and files left; None if it had ended."""
    output, shared = Path(tempfile.mkdtemp(dir=".")), set(Path("/dev/shm").glob("*"))
    process = psutil.Popen([*command, f"output_dir={output}"], **QUIET)
    while not list(output.glob("*/[!.]*")):
        time.sleep(0.01)
    time.sleep(delay)
    with suppress(psutil.NoSuchProcess):
        end(process)
    process.wait()
    left = len(left_behind(process.pid)) + len(set(Path("/dev/shm").glob("*")) - shared)
    run = errbar.load(next(output.glob("*/[!.]*")))
    if run.status == "complete":
        return None
    measure([*ERRBAR, "resume", run.path])
    return not table_differences(errbar.load(whole).folder, run.folder), left


def main(kills: int) -> None:
    signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # so that children do not inherit an ignored Ctrl-C
    study = ["experiment=learning_curve", *data("numeric", 20_000), "models=[logistic,tree]", "n_jobs=2"]
    commands = {
        "run": [*ERRBAR, *study],
        "sweep": [*ERRBAR, "-m", "study=demo", "seed=range(30)", "n_jobs=2"],
    }
    wholes = {name: measure(command) for name, command in commands.items()}
    ends: list[tuple[str, str, End, int]] = [
        ("run", "kill -9", psutil.Popen.kill, kills),
        ("run", "SIGTERM", psutil.Popen.terminate, 2),
        ("run", "Ctrl-C", lambda process: os.killpg(process.pid, signal.SIGINT), 2),
        ("run", "a killed worker", kill_a_worker, 2),
        ("run", "a full disk", fill_the_disk, 2),
        ("sweep", "kill -9", psutil.Popen.kill, max(kills // 4, 1)),
        ("sweep", "Ctrl-C", lambda process: os.killpg(process.pid, signal.SIGINT), 2),
    ]
    heading("Crashes", "of a", "ended by", "runs cut short", "identical after resume", "left behind")
    rng = random.Random(0)
    for name, how, end, trials in ends:
        span = (0, wholes[name].seconds - 1.5) if how == "kill -9" else (1.5, wholes[name].seconds / 2)
        tries = (
            crash(commands[name], wholes[name].folder, end, rng.uniform(*span)) for _ in range(3 * trials)
        )
        outcomes = list(islice((each for each in tries if each is not None), trials))
        row(name, how, len(outcomes), *map(sum, zip(*outcomes, strict=True)))
    together = [subprocess.Popen([*ERRBAR, "study=demo", "output_dir=twenty"], **QUIET) for _ in range(20)]
    statuses = [each.wait() for each in together]
    runs = [errbar.load(each) for each in Path("twenty").glob("*/*")]
    whole = sum(run.status == "complete" and (run.path / "report.html").exists() for run in runs)
    print(f"\nTwenty runs at once: {statuses.count(0)} ended well, in {whole} whole folders.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(arguments.kills)
