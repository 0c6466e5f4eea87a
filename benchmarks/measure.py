"""Time a command and watch its memory; print results as Markdown."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ERRBAR = [sys.executable, "-m", "errbar"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    #: The peak of the whole process tree, shared pages counted once (PSS where the system gives it).
    megabytes: float
    out: str

    @property
    def folder(self) -> Path:
        """The run folder that an errbar command names at its end."""
        path = Path(
            next(
                line for line in self.out.splitlines()[::-1] if line.startswith(("Report: ", "Run folder: "))
            ).partition(": ")[2]
        )
        return path if path.is_dir() else path.parent


def measure(command: Sequence[object], best_of: int = 1) -> Measured:
    return min(
        (_once([str(word) for word in command]) for _ in range(best_of)), key=lambda each: each.seconds
    )


def _once(command: list[str]) -> Measured:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started, peak, ended = time.perf_counter(), 0, threading.Event()
        process = psutil.Popen(command, stdout=out, stderr=err)

        def watch() -> None:
            nonlocal peak
            while not ended.wait(0.25):
                with suppress(psutil.Error):
                    family = [
                        each.memory_full_info() for each in (process, *process.children(recursive=True))
                    ]
                    peak = max(peak, sum(getattr(each, "pss", each.rss) for each in family))

        threading.Thread(target=watch, daemon=True).start()
        process.communicate()
        seconds = time.perf_counter() - started
        ended.set()
        out.seek(0), err.seek(0)
        if process.returncode:
            print(err.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, command)
        return Measured(seconds, peak / 1e6, out.read())


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
