"""The seconds of one `errbar.run` without its report, once the imports are done and the workers are up.

python benchmarks/through_api.py OVERRIDE ...
"""

import importlib
import sys
import time

import errbar
from errbar.parallel.pool import Pool


def warm_up(shared: None, batch: int) -> None:
    for module in ("errbar.evaluation.batch", "sklearn.ensemble"):
        importlib.import_module(module)
    time.sleep(0.05)  # so that each worker gets one


if __name__ == "__main__":
    errbar.run("demo", ["experiment.repeats=2", "report=false"])
    warm_up(None, 0)
    list(Pool(-1).map(warm_up, None, int, dict.fromkeys(range(4), 10.0)))
    started = time.perf_counter()
    errbar.run(None, [*sys.argv[1:], "report=false"])
    print(time.perf_counter() - started)
