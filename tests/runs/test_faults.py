"""Things that go wrong around a run: its cluster, its journal, its streams, its folder, its neighbours."""

import errno
import os
import re
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from made_up import customers
from threadpoolctl import threadpool_info

import errbar
from errbar.runs.verify import table_differences

# What its tasks do is chosen by files, so that a resume can find the fault gone.
PLUGIN = """
import os, sys, time, warnings
from pathlib import Path

import numpy as np
import pandas as pd

import errbar

from .sums import total


@errbar.register("tasks")
class Tasks(errbar.Experiment):
    data = "unused"

    def run(self, context):
        here, seed = Path(__file__).parents[2], context.seed
        extra = __import__("only_here").Thing() if (here / "only_here.py").exists() else None

        def task(data, number):
            if number == 3 and (here / "interrupt").exists():
                raise KeyboardInterrupt
            if (here / "die").exists():
                os._exit(1)
            if (here / "warn").exists():
                time.sleep(0.01 * (1 + seed))
                warnings.warn(f"from run {seed}")
            if (here / "long fit").exists():
                from sklearn.svm import SVC

                rng = np.random.default_rng(0)
                X, y = rng.random((100_000, 20)), rng.integers(2, size=100_000)
                (here / "fitting").touch()
                SVC().fit(X, y)
            return extra or total(number)

        seconds = float((here / "guess").read_text()) if (here / "guess").exists() else 0.001
        table = pd.DataFrame({"sum": context.map("tasks", task, range(8), seconds=seconds)})
        return errbar.Result("Größe?", [errbar.Answer("it", None, "≈ done.")], {"sums": table})
"""
ARGS = ["plugins=plugins", "experiment=tasks", "report=false", "n_jobs=1"]


@pytest.fixture
def whole():
    Path("plugins/tasks").mkdir(parents=True)
    Path("plugins/tasks/__init__.py").write_text(PLUGIN, encoding="utf-8")
    Path("plugins/tasks/sums.py").write_text("def total(number):\n    return sum(range(number))\n")
    return errbar.run(None, [*ARGS, "output_dir=whole"])


def the_run():
    (folder,) = Path("outputs").glob("*/*")
    return errbar.load(folder)


def assert_resumes_as(whole):
    assert table_differences(whole.folder, errbar.resume(the_run(), ARGS[0]).folder) == []


@pytest.fixture
def scheduler():
    distributed = pytest.importorskip("distributed")
    options = {"processes": True, "host": "127.0.0.1", "threads_per_worker": 1, "silence_logs": 60}
    options |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with distributed.LocalCluster(n_workers=1, **options) as cluster:
        yield cluster


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_dask_worker_that_lacks_a_module_or_dies_or_is_gone(whole, scheduler, cli, monkeypatch):
    on_dask = [*ARGS, "backend=dask", f"scheduler={scheduler.scheduler_address}"]
    assert table_differences(whole.folder, errbar.run(None, [*on_dask, "output_dir=far"]).folder) == []

    Path("only_here.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(Path.cwd())
    done = cli(*on_dask)
    assert (done.status, "No module named 'only_here'" in done.err, "errbar resume" in done.err) == (
        1,
        True,
        True,
    )

    Path("only_here.py").unlink()
    Path("die").touch()
    done = cli("resume", the_run().path, *on_dask[:1], on_dask[-1])
    assert (done.status, "died" in done.err, the_run().status) == (1, True, "failed")

    scheduler.scale(0)
    monkeypatch.setattr("errbar.parallel.cluster.CONNECT_SECONDS", 1)
    assert cli("resume", the_run().path, *on_dask[:1], on_dask[-1]).status == 1

    Path("die").unlink()
    assert_resumes_as(whole)


def test_a_plugin_folder_works_in_spawned_workers_and_every_file_of_it_counts(whole, monkeypatch):
    monkeypatch.setattr("errbar.parallel.pool.can_fork", lambda: False)
    Path("guess").write_text("2")
    assert errbar.rerun(whole, [ARGS[0], "n_jobs=2"]).differences == []
    Path("plugins/tasks/sums.py").write_text("def total(number):\n    return len(range(number))\n")
    assert "the plug-in tasks has changed" in errbar.rerun(whole, ARGS[0]).record["parent"]["causes"]


@pytest.mark.parametrize("damage", ["cut short", "cut in half", "a changed record", "other bytes"])
def test_a_damaged_journal_costs_only_time(whole, cli, damage):
    Path("interrupt").touch()
    assert cli(*ARGS).status == 1
    Path("interrupt").unlink()
    journal = the_run().path / "journal.sqlite"
    content = journal.read_bytes()
    assert b"[21]" in content
    damaged = {
        "cut short": content[:50],
        "cut in half": content[: len(content) // 2],
        "other bytes": b"x" * 5000,
    }
    journal.write_bytes(damaged.get(damage, content.replace(b"[21]", b"[99]")))
    assert_resumes_as(whole)


def test_resume_and_rerun_never_point_at_each_other(whole, cli):
    Path("interrupt").touch()
    cli(*ARGS)
    Path("interrupt").unlink()
    run = the_run()
    run.folder.update(versions=run.record["versions"] | {"errbar": "0.0.1"})
    assert "errbar rerun" in cli("resume", run.path, ARGS[0]).err
    assert cli("rerun", run.path, ARGS[0]).status == 0


def command(*args, **options):
    return subprocess.Popen([sys.executable, "-m", "errbar", *args], **options)


@pytest.mark.parametrize("stderr", ["closed", "unread"])
def test_a_run_needs_no_stderr_and_no_utf8_locale(whole, stderr):
    Path("warn").touch()
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    reader, writer = os.pipe()
    os.close(reader)
    close = (lambda: os.close(2)) if stderr == "closed" else None
    process = command(
        *ARGS, "report=true", stdout=subprocess.PIPE, stderr=writer, preexec_fn=close, env=ascii_only
    )
    os.close(writer)
    out = process.communicate(timeout=90)[0]
    assert (process.returncode, b"done." in out, b"from run" in out) == (0, True, False)
    assert "≈ done." in (the_run().path / "report.html").read_text(encoding="utf-8")


def test_a_read_only_folder_opens_and_says_why_it_cannot_be_redrawn(whole, cli, monkeypatch):
    def refusing(original, writes):
        def call(path, *args, **options):
            if writes(*args) and Path(path).is_relative_to(whole.path):  # permissions would not stop root
                raise OSError(errno.EROFS, "Read-only file system")
            return original(path, *args, **options)

        return call

    monkeypatch.setattr(Path, "open", refusing(Path.open, lambda mode="r", *rest: "r" not in mode))
    monkeypatch.setattr(os, "open", refusing(os.open, lambda flags, *rest: flags & os.O_CREAT))
    assert [cli(name, whole.path, ARGS[0]).status for name in ("resume", "rerun")] == [0, 0]
    done = cli("report", whole.path)
    assert (done.status, "Read-only file system" in done.err) == (2, True)


def test_runs_in_several_threads_keep_their_own_warnings_and_leave_the_settings_alone(whole):
    import matplotlib

    def settings():
        return (
            list(warnings.filters),
            warnings.showwarning,
            dict(matplotlib.rcParams.copy()),
            {library["filepath"]: library["num_threads"] for library in threadpool_info()},
        )

    def run(seed):
        figures = errbar.run("accuracy_gap")
        return errbar.run(None, [*ARGS, f"seed={seed}"]), figures

    Path("warn").touch()
    run(0)  # imports add filters of their own
    before = settings()
    with ThreadPoolExecutor(3) as threads:
        runs = [each for each, _ in threads.map(run, range(3))]
    texts = [[finding["text"] for finding in each.answers["findings"]] for each in runs]
    assert texts == [[f"8× UserWarning: from run {seed}"] for seed in range(3)]
    assert settings() == before


FROM_PYTHON = f"""
import errbar
try:
    errbar.run(None, {ARGS!r})
except KeyboardInterrupt as error:
    raise SystemExit(str(error))
"""


@pytest.mark.parametrize(
    ("how", "end", "guess"),
    [
        (["-m", "errbar", *ARGS], signal.SIGINT, 0.001),
        (["-m", "errbar", *ARGS], signal.SIGTERM, 600),
        (["-c", FROM_PYTHON], signal.SIGINT, 0.001),
    ],
    ids=["command", "foreseen", "python"],
)
def test_one_long_compiled_fit_shows_progress_and_can_be_ended(whole, how, end, guess):
    """The fit takes many minutes."""
    Path("long fit").touch()
    Path("guess").write_text(str(guess))
    with subprocess.Popen(
        [sys.executable, *how],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        assert any(re.match(r"tasks: 0%, \S+ so far", line) for line in process.stderr)
        while not Path("fitting").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.3)
        process.send_signal(end)
        err = process.stderr.read()
        watchdog.cancel()
    assert (process.returncode, the_run().status) == (1, "interrupted")
    assert "errbar resume" in err and "Traceback" not in err
    for name in ("long fit", "guess"):
        Path(name).unlink()
    assert_resumes_as(whole)


def test_check_and_a_long_run_give_the_expected_time(cli, monkeypatch):
    study = ["data=iris", "experiment=compare", "models=[logistic,baseline]", "n_jobs=1", "report=false"]
    assert "should take" not in cli(*study).err
    monkeypatch.setattr("errbar.engines.seconds", lambda model, data, rows: 6.0)
    monkeypatch.setattr("errbar.parallel.pool.LONG_SECONDS", 1e9)
    checked = cli("check", *study).out
    minutes = int(re.search(r"([\d,]+) fits", checked)[1]) / 10
    said = re.search(r"The fits should take about (\d+) minutes on 1 core\.", checked)
    assert int(said[1]) == pytest.approx(minutes, rel=0.2)
    assert said[0] in cli(*study).err


def test_a_class_from_a_notebook_works_in_spawned_workers():
    script = """
import threading, errbar
from sklearn.naive_bayes import GaussianNB
from errbar.parallel import pool

class Mine(GaussianNB):
    pass

threading.Thread(target=threading.Event().wait, daemon=True).start()  # as a notebook's kernel has
pool.COLD_SECONDS = pool.WARM_SECONDS = 0
study = {"experiment": "compare", "data": "iris", "models": {"mine": Mine(), "theirs": GaussianNB()}}
run = errbar.run(study, ["n_jobs=2", "report=false", "cache=false"])
mine, theirs = (each["value"] for each in run.answers["headlines"])
assert pool.Pool._warm and mine == theirs > 0.9
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_names_and_labels_are_read_alike_in_a_c_locale():
    customers(80).replace({"Yes": "sí"}).to_csv("größe.csv", index=False)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    args = ["check", "data.path=größe.csv", "data.target=y", "data.positive=sí", "models=[logistic]"]
    out = command(*args, stdout=subprocess.PIPE, env=ascii_only).communicate(timeout=90)[0]
    assert "größe.csv" in out.decode() and "positive 'sí'" in out.decode()
