"""Real processes, ended in real ways. benchmarks/crashes.py does the same at many random moments."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import errbar
from errbar.runs.verify import table_differences

# Each task leaves a mark, and the later ones wait while a file called `hold` exists.
PLUGIN = """
import threading
import time
from pathlib import Path

import pandas as pd

import errbar


@errbar.register("marks")
class Marks(errbar.Experiment):
    data = "unused"

    def run(self, context):
        here = Path(__file__).parent.parent
        if (here / "spawned").exists():  # a process with a second thread does not fork
            threading.Thread(target=threading.Event().wait, daemon=True).start()

        def task(data, number):
            while number < 20 and (here / "hold").exists():
                time.sleep(0.02)
            with (here / "marks").open("a") as marks:
                print(number, file=marks)
            if (here / "raise").exists() and number in (3, 4):
                raise OSError("the drive is gone")
            return {"number": number, "values": errbar.stream(0, "marks", number).random(1000)}

        records = context.map("marks", task, range(40), seconds=1)
        table = pd.DataFrame({"sum": [each["values"].sum() for each in records]})
        return errbar.Result("?", [errbar.Answer("it", None, "Done.")], {"sums": table})
"""
ARGS = ["plugins=plugins", "experiment=marks", "report=false"]


@pytest.fixture
def whole():
    Path("plugins").mkdir()
    Path("plugins/marks.py").write_text(PLUGIN)
    run = errbar.run(None, [*ARGS, "n_jobs=1", "output_dir=whole"])
    Path("marks").unlink()
    return run


def marks():
    return Path("marks").read_text().split() if Path("marks").exists() else []


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(*args, **options):
    command = [sys.executable, "-m", "errbar", *ARGS, *args]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True, **options
    )


def the_run():
    (folder,) = Path("outputs").glob("*/*")
    return errbar.load(folder)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("workers", ["forked", "spawned"])
@pytest.mark.parametrize("end", ["kill -9", "SIGTERM", "Ctrl-C", "killed worker"])
def test_resume_gives_the_tables_of_an_uninterrupted_run(whole, cli, end, workers):
    Path("hold").touch()
    Path(workers).touch()
    process = start("n_jobs=2", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: len(marks()) == 20)
    assert "still running" in cli("resume", the_run().path, ARGS[0]).err
    Path(workers).unlink()
    time.sleep(0.5)  # for the last records to reach the journal
    family = psutil.Process(process.pid).children(recursive=True)
    if end == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    elif end == "killed worker":
        next(each for each in family if "resource_tracker" not in " ".join(each.cmdline())).kill()
    else:
        process.send_signal(signal.SIGKILL if end == "kill -9" else signal.SIGTERM)
    err = process.communicate(timeout=90)[1]
    wait_until(lambda: all(map(is_gone, family)))
    run = the_run()
    assert run.status == ("failed" if end == "killed worker" else "interrupted")
    if end != "kill -9":
        assert process.returncode == 1, err
        assert f"errbar resume {run.path}" in err
        assert "Traceback" not in err, err
    Path("hold").unlink()
    assert cli("resume", run.path, "n_jobs=1", ARGS[0]).status == 0
    assert table_differences(whole.folder, run.folder) == []
    assert sorted(map(int, marks())) == list(range(40))  # no task ran twice
    assert run.status == "complete"


def test_a_full_disk_loses_nothing(whole, cli):
    process = start(
        "n_jobs=1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
    )
    err = process.communicate(timeout=90)[1]
    assert (process.returncode, "errbar resume" in err, the_run().status) == (1, True, "failed")
    assert cli("resume", the_run().path, ARGS[0]).status == 0
    assert table_differences(whole.folder, the_run().folder) == []
    assert len(marks()) == 41  # only the task whose record did not fit ran again


def test_raising_tasks_are_counted_and_the_others_kept(whole, cli):
    Path("raise").touch()
    done = cli(*ARGS, "n_jobs=1")
    assert (done.status, "OSError: the drive is gone (2×)" in done.err) == (1, True)
    Path("raise").unlink()
    assert cli("resume", the_run().path, ARGS[0]).status == 0
    assert len(marks()) == 42


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("plugins/marks.py", "Done.", "Over.", "plug-in marks.py has changed"),
        ("config.yaml", "seed: 0", "seed: 1", "config.yaml has changed"),
        ("run.json", '"numpy": "', '"numpy": "0', "numpy was"),
    ],
)
def test_resume_refuses_changed_inputs(whole, cli, file, old, new, message):
    Path("raise").touch()
    cli(*ARGS, "n_jobs=1")
    path = Path(file) if Path(file).exists() else the_run().path / file
    path.write_text(path.read_text().replace(old, new))
    done = cli("resume", the_run().path, ARGS[0])
    assert (done.status, message in done.err) == (2, True)
    assert "cannot change" in cli("resume", the_run().path, "seed=3").err
