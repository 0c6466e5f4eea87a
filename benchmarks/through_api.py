"""The seconds of one `errbar.run` without its report, once the imports are done and the workers are up.

python benchmarks/through_api.py OVERRIDE ...
"""

import sys
import time

import errbar

if __name__ == "__main__":
    overrides = [*sys.argv[1:], "report=false", "cache=false"]
    errbar.run(None, overrides)
    started = time.perf_counter()
    errbar.run(None, overrides)
    print(time.perf_counter() - started)
