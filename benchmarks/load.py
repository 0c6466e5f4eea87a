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

import duckdb
import pandas as pd

from errbar.data.load import load_dataset
from errbar.read.settings import DataSettings


def with_pandas(path: Path) -> None:
    pd.read_csv(path)


def with_pandas_on_one_thread(path: Path) -> None:
    with pd.option_context("mode.max_threads", 1):
        pd.read_csv(path)


def with_errbar(path: Path) -> None:
    load_dataset(DataSettings(path=str(path), target="label"))


READERS = {
    "pandas.read_csv": with_pandas,
    "pandas.read_csv, one thread": with_pandas_on_one_thread,
    "errbar": with_errbar,
}


def write_table(path: Path, rows: int, columns: int) -> None:
    features = ", ".join(f"round(random() * 10 - 5, 6) as x{j}" for j in range(columns - 1))
    duckdb.execute("set enable_progress_bar = false")
    duckdb.sql(f"select {features}, (random() < 0.3)::int as label from range({rows})").write_csv(str(path))


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def measure(reader: str, path: Path) -> tuple[float, int]:
    """Seconds, and peak bytes above the idle process."""
    importlib.import_module("errbar.read.delimited")
    idle, start = peak_bytes(), time.perf_counter()
    READERS[reader](path)
    return time.perf_counter() - start, peak_bytes() - idle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    results: dict[str, list[tuple[float, int]]] = {reader: [] for reader in READERS}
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
    best = {reader: min(seconds for seconds, _ in runs) for reader, runs in results.items()}
    print(f"{args.rows:,} rows by {args.columns} columns, pandas {pd.__version__}, best of {args.repeats}\n")
    print("| Reader | Seconds | Time / pandas | Peak memory / array |\n|---|---:|---:|---:|")
    for reader, runs in results.items():
        ratio, peak = best[reader] / best["pandas.read_csv"], max(peak for _, peak in runs) / array
        print(f"| {reader} | {best[reader]:.2f} | {ratio:.2f} | {peak:.2f} |")


if __name__ == "__main__":
    main()
