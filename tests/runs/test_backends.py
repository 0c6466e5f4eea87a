"""Local workers, each kind in a process of its own."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from made_up import customers

from errbar.parallel.backends import can_fork

forking = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux only")

INTERRUPTED = """
import os, signal, threading, time
from pathlib import Path
from errbar.parallel.pool import Pool

def work(shared, number):
    Path(f"started {number}").touch()
    time.sleep(600)

def interrupt():
    while len(list(Path().glob("started *"))) < 2:
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
try:
    list(Pool(2).map(work, None, int, dict.fromkeys(range(20), 10.0)))
except KeyboardInterrupt:
    print("interrupted")
"""


def python(script):
    alone = {"LOKY_MAX_CPU_COUNT": "2", "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120, env=os.environ | alone
    )
    return done.stdout.strip(), done.stderr


def test_an_interruption_with_batches_waiting_is_quiet():
    assert python(INTERRUPTED) == ("interrupted", "")


def test_a_process_with_a_second_thread_does_not_fork():
    ended = threading.Event()
    threading.Thread(target=ended.wait).start()
    answer = can_fork()
    ended.set()
    assert not answer


@forking
def test_every_call_forks_anew_and_no_two_copies_draw_alike():
    script = """
import os, threading, numpy as np
from errbar.parallel.pool import Pool

def work(unpicklable, number):
    return os.getpid(), np.random.random()

np.random.seed(0)
guesses = dict.fromkeys(range(4), 10.0)
done = [each.value for _ in range(20) for each in Pool(2).map(work, threading.Lock(), int, guesses)]
pids, draws = map(set, zip(*done))
print(os.getpid() in pids, len(pids) >= 20, len(draws))
"""
    assert python(script) == ("False True 80", "")


@forking
def test_a_worker_that_dies_in_the_middle_of_an_answer_is_noticed():
    script = """
import os, signal
from multiprocessing.connection import Connection
from errbar.errors import WorkerError
from errbar.parallel.pool import Pool

def work(shared, number):
    def half(pipe, answer):
        os.write(pipe.fileno(), (1000).to_bytes(4) + bytes(500))
        os.kill(os.getpid(), signal.SIGKILL)
    if number == 3:
        Connection.send = half

try:
    list(Pool(2).map(work, None, int, dict.fromkeys(range(8), 10.0)))
except WorkerError as error:
    print(str(error)[:21])
"""
    assert python(script) == ("A worker process died", "")


@forking
def test_a_copy_can_use_openmp_after_its_parent_did():
    script = """
import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits
from errbar.parallel.pool import Pool

def work(shared, number):
    with threadpool_limits(2):
        return HistGradientBoostingRegressor(max_iter=2).fit(np.eye(50), np.arange(50)).n_iter_

work(None, 0)
print([each.value for each in Pool(2).map(work, None, int, {0: 10.0, 1: 10.0})], Pool._warm)
"""
    assert python(script) == ("[2, 2] False", "")


@forking
def test_a_command_on_a_terminal_forks_and_gives_the_tables_of_one_process():
    """Neither reading the file nor the progress bar may leave a thread, or workers would be spawned."""
    customers(600).to_csv("customers.csv", index=False)
    script = """
import io, sys
from errbar.cli.front import route
from errbar.parallel import pool

class Terminal(io.StringIO):
    def isatty(self):
        return True

pool.COLD_SECONDS = pool.WARM_SECONDS = 0
forked, pool.Forked = [], lambda job, kind=pool.Forked: forked.append(job) or kind(job)
sys.stdout, sys.stderr = io.StringIO(), Terminal()
study = ["data.path=customers.csv", "data.target=y", "experiment.repeats=4", "models=[logistic,tree]"]
statuses = [route([*study, "report=false", f"n_jobs={n}", f"output_dir=on_{n}"]) for n in (1, 2)]
print(statuses, bool(forked), pool.Pool._warm, file=sys.__stdout__)
"""
    assert python(script) == ("[0, 0] True False", "")
    one, two = ({f.name: f.read_bytes() for f in Path(f"on_{n}").rglob("*.csv")} for n in (1, 2))
    assert "draws.csv" in one
    assert one == two


@forking
def test_a_second_process_draws_the_page_and_is_not_missed_if_it_dies():
    script = """
import multiprocessing, sys
import errbar
from errbar.parallel import standby
from errbar.runs import reporting

reporting.cores = lambda n_jobs: 2
standby.allow()
errbar.run("accuracy_gap")
print("matplotlib" in sys.modules, end=" ")
for child in multiprocessing.active_children():
    child.kill()
errbar.run("accuracy_gap")
print("matplotlib" in sys.modules)
"""
    assert python(script)[0] == "False True"
    there, here = (
        {f.name: f.read_bytes() for f in run.glob("figures/*")} for run in Path("outputs").glob("*/*")
    )
    assert len(here) > 1 and there == here
