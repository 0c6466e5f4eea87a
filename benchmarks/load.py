"""Time and peak memory of loading a large CSV file, beside pandas.read_csv.

    python benchmarks/load.py [--rows 1000000] [--columns 30] [--repeats 3]

Every measurement has a fresh process, whose imports are done before the clock starts.
"""

import argparse
import importlib
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from errbar.data.load import load_dataset
from errbar.read.settings import DataSettings
from errbar.read.sources import read_sources
from errbar.read.table import Notes


def with_pandas(path: Path) -> None:
    pd.read_csv(path)


def with_errbar_reading(path: Path) -> None:
    read_sources(DataSettings(path=str(path), target="label"), None, Notes())


def with_errbar(path: Path) -> None:
    load_dataset(DataSettings(path=str(path), target="label"))


READERS = {
    "pandas.read_csv": with_pandas,
    "errbar, reading and hashing": with_errbar_reading,
    "errbar, with typing and every check": with_errbar,
}


def write_table(path: Path, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    features = {f"x{j}": random.uniform(-5, 5, rows).round(6) for j in range(columns - 1)}
    csv.write_csv(pa.table(features | {"label": random.binomial(1, 0.3, rows)}), path)


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(reader: str, path: Path) -> tuple[float, float, int]:
    """Seconds on the clock and of the processor, and peak bytes above the idle process."""
    for module in ("errbar.read.delimited", "errbar.read.formats", "charset_normalizer"):
        importlib.import_module(module)
    idle, start, spent = peak_bytes(), time.perf_counter(), time.process_time()
    READERS[reader](path)
    return time.perf_counter() - start, time.process_time() - spent, peak_bytes() - idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    results: dict[str, list[tuple[float, float, int]]] = {reader: [] for reader in READERS}
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        path = Path(folder, "table.csv")
        fresh.submit(write_table, path, args.rows, args.columns).result()
        for _ in range(args.repeats):
            for reader in READERS:
                results[reader].append(fresh.submit(measure, reader, path).result())

    array = args.rows * args.columns * 8
    best = {reader: np.min(runs, axis=0) for reader, runs in results.items()}
    print(f"{args.rows:,} rows by {args.columns} columns, pandas {pd.__version__}, best of {args.repeats}\n")
    print(
        "| Reader | Seconds | Time / pandas | CPU / pandas | Peak memory / array |\n|---|---:|---:|---:|---:|"
    )
    for reader, (seconds, _, peak) in best.items():
        clock, processor, _ = best[reader] / best["pandas.read_csv"]
        print(f"| {reader} | {seconds:.2f} | {clock:.2f} | {processor:.2f} | {peak / array:.2f} |")


if __name__ == "__main__":
    main()
