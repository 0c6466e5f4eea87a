"""Local workers, each kind in a process of its own."""

import os
import subprocess
import sys

# More batches are handed over than loky's queue holds before a worker is up, so some still wait at the end.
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
