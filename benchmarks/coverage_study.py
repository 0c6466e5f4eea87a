"""How often errbar's 95% intervals hold the truth, and how often its tests cry wolf.

uv run python benchmarks/coverage_study.py [--trials 200] [--only curve compare null] [--csv FILE]
"""

import argparse
import re
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn
from coverage_cases import CASES, Printed, compared
from coverage_truth import naive_t
from coverage_world import SCENARIOS, Scenario
from threadpoolctl import threadpool_limits

from errbar.errors import InputError, RunError

LEAST_COVERAGE, MOST_WIDTH = 0.92, 1.5
#: Tables of 5,000 rows get this many times fewer trials, and tests of equal models this many times more.
FEWER, MORE = 4, 10
#: The scenario, whether it has a test file, and whether the models are trees.
NULLS = [
    (Scenario(100, 50), False, False),
    (Scenario(100, 50, 5), False, False),
    (Scenario(500, 5), False, False),
    (Scenario(500, 5, 5), False, False),
    (Scenario(100, 50), False, True),
    (Scenario(100, 50), True, False),
    (Scenario(500, 50, 10, uneven=True), False, False),
    (Scenario(500, 50, 10, uneven=True), True, False),
]


def measure(name: str, scenario: Scenario, trials: int, seed: int) -> Iterator[dict[str, object]]:
    rng = np.random.default_rng([seed, zlib.crc32(f"{name} {scenario}".encode())])
    printed: list[Printed] = []
    for trial in range(trials):
        with suppress(InputError, RunError):  # a refusal prints no interval, and is counted as such
            printed += CASES[name].trial(scenario, rng, trial)
    for (interval, model), own in pd.DataFrame(printed).groupby(["interval", "model"], sort=False):
        yield {"interval": interval, "scenario": str(scenario), "model": model} | judge(own, trials)


def judge(printed: pd.DataFrame, trials: int) -> dict[str, float]:
    """`width` is the mean width over that of the narrowest estimate ± constant that holds 95% of truths."""
    printed = printed.dropna(subset=["low", "high"])
    estimate, (naive_low, naive_high) = printed["estimate"], np.array(printed["naive"].tolist()).T
    truth = printed["truth"].fillna((estimate.sum() - estimate) / (len(estimate) - 1))
    return {
        "trials": len(printed),
        "withheld": trials - len(printed),
        "coverage": truth.between(printed["low"], printed["high"]).mean(),
        "error": np.sqrt(0.95 * 0.05 / len(printed)),
        "naive": truth.between(naive_low, naive_high).mean(),
        "width": (printed["high"] - printed["low"]).mean()
        / (2 * np.quantile(abs(estimate - truth), 0.95, method="weibull")),
    }


def rejections(
    scenario: Scenario, test_file: bool, tree: bool, other: list[int], trials: int, seed: int
) -> dict[str, object]:
    """How often compare gives p < 0.05 for a model on columns 0 and 2 against one on the `other` two."""
    rng, kind = np.random.default_rng([seed, zlib.crc32(str(scenario).encode())]), "coverage_world.OnColumns"
    models = {label: {"kind": kind, "columns": c, "tree": tree} for label, c in (("a", [0, 2]), ("b", other))}
    p, naive = [], []
    for trial in range(trials):
        with suppress(InputError, RunError):
            found, splits = compared(scenario.table(rng, test_file), trial, models)
            p.append(found["differences"]["p"][0])
            low, high = (np.nan, np.nan) if test_file else naive_t(splits[0] - splits[1])
            naive.append(np.nan if test_file else low > 0 or high < 0)
    share, count = np.mean(np.array(p)[np.isfinite(p)] < 0.05), np.isfinite(p).sum()
    return {
        "scenario": f"{scenario}{'; test file' * test_file}",
        "models": "trees" if tree else "linear",
        "trials": count,
        "p < 0.05": share,
        "error": np.sqrt(share * (1 - share) / count),
        "naive": np.mean(naive),
    }


def summary(cells: pd.DataFrame) -> pd.DataFrame:
    """A line for each kind of interval, over all its scenarios and models."""
    weighted = cells.assign(
        held=cells["coverage"] * cells["trials"], naively=cells["naive"] * cells["trials"]
    )
    by = weighted.groupby("interval", sort=False)
    trials = by["trials"].sum()
    return pd.DataFrame(
        {"cells": by.size(), "coverage": by["held"].sum() / trials, "lowest": by["coverage"].min()}
        | {"naive": by["naively"].sum() / trials, "naive lowest": by["naive"].min()}
        | {"width": by["width"].median(), "widest": by["width"].max()}
    ).reset_index()


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n\n{table.to_string(index=False, float_format='{:.3f}'.format)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*CASES, "null", "power"]
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--scenarios", default="", help="a regular expression, such as '^500 .*uneven'")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", type=Path, help="where to write a line for each scenario and model")
    args = parser.parse_args()

    rows: list[dict[str, object]] = []
    for name in filter(CASES.__contains__, args.only):
        start = time.process_time()
        for scenario in SCENARIOS:
            if re.search(args.scenarios, str(scenario)) and CASES[name].applies(scenario):
                trials = max(args.trials // (FEWER if scenario.rows > 1000 else 1), 2)
                rows += measure(name, scenario, trials, args.seed)
        print(f"{name}: {time.process_time() - start:.0f} s", file=sys.stderr)
        if args.csv:
            pd.DataFrame(rows).to_csv(args.csv, index=False, float_format="%.3f")
    if rows:
        cells = pd.DataFrame(rows)
        show("Coverage", summary(cells))
        show("Coverage under 92%", cells[cells["coverage"] < LEAST_COVERAGE])
        show("Wider than 1.5 times the narrowest", cells[cells["width"] > MOST_WIDTH])
    if "null" in args.only:
        found = [rejections(*null, [1, 3], args.trials * MORE, args.seed) for null in NULLS]
        show("Two equally good models", pd.DataFrame(found))
    if "power" in args.only:
        found = [
            rejections(Scenario(2000, 50), file, False, [0, 1], args.trials, args.seed)
            for file in (False, True)
        ]
        show("A true gap of 0.05 AUC", pd.DataFrame(found))


if __name__ == "__main__":
    with threadpool_limits(1), sklearn.config_context(skip_parameter_validation=True):
        main()
