"""How often errbar's 95% intervals hold the truth, and how often its verdicts are right.

    ERRBAR_DATA=folder uv run python benchmarks/coverage_study.py [--jobs 2]

It writes a line for each cell to benchmarks/coverage.csv, and prints the tables of docs/intervals.md and
docs/forecast.md. `--tables` only prints them, from that file. To try a change, give another `--csv` with
`--only` or `--scale`.
"""

import argparse
import re
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from coverage_scenarios import PARTS
from coverage_tables import print_tables
from coverage_trials import Printed
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from errbar import InputError, RunError


def measure(name: str, number: int, scale: float, seed: int) -> pd.DataFrame:
    """The cells of one scenario of a part."""
    part, scenario, started = PARTS[name], PARTS[name].scenarios[number], time.process_time()
    rng = np.random.default_rng([seed, zlib.crc32(name.encode()), number])
    trials, printed = max(round(scenario.trials * scale), 2), []
    with threadpool_limits(1):
        for trial in range(trials):
            with suppress(InputError, RunError):  # a refusal prints no interval, and is counted as withheld
                printed += [(trial, *each) for each in part.trial(scenario, rng, trial)]
    lines = pd.DataFrame(printed, columns=["trial", *Printed._fields])
    if not part.fitted:
        lines["truth"] = lines.groupby(["interval", "model", "metric", "member"])["truth"].transform("mean")
    cells = [
        {"part": name, "interval": interval, "world": str(scenario.world), "rows": scenario.rows}
        | {"model": model, "metric": metric}
        | coverage(own, trials)
        | verdicts(own, either_way=interval == "difference")
        for (interval, model, metric), own in lines.groupby(["interval", "model", "metric"], sort=False)
    ]
    seconds = time.process_time() - started
    print(f"{name}; {scenario.world}; {scenario.rows} rows: {seconds:.1f} s for {trials}", file=sys.stderr)
    return pd.DataFrame(cells)


def coverage(lines: pd.DataFrame, trials: int) -> dict[str, float]:
    """`width` is the median width over that of the narrowest estimate ± constant that holds 95% of truths.

    A family of intervals holds in a trial if all its members do, and has no width to compare.
    """
    lines = lines.dropna(subset=["low", "high", "truth"])
    held = lines["truth"].between(lines["low"], lines["high"]).groupby(lines["trial"]).all()
    if not len(held):
        return {"trials": 0, "withheld": trials}
    needed = 2 * np.quantile(abs(lines["estimate"] - lines["truth"]), 0.95, method="weibull")
    comparable = needed > 0 and len(held) == len(lines) >= 19
    return {
        "trials": len(held),
        "withheld": trials - len(held),
        "truth": lines["truth"].mean() if len(held) == len(lines) else np.nan,
        "coverage": held.mean(),
        "error": np.sqrt(0.95 * 0.05 / len(held)),
        "width": (lines["high"] - lines["low"]).median() / needed if comparable else np.nan,
    }


def verdicts(lines: pd.DataFrame, *, either_way: bool) -> dict[str, float]:
    """Shares of the trials. `found` is the share of yes where the true gain is three times the bar or more.

    A difference is judged `either_way`, as a gain of whichever model seems to lead.
    """
    if lines["bar"].isna().all():
        return {}
    truth = lines["truth"] * (np.where(lines["estimate"] < 0, -1, 1) if either_way else 1)
    yes, no, worthwhile = lines["verdict"] == "yes", lines["verdict"] == "no", truth > lines["bar"]
    large = (lines["truth"].abs() if either_way else truth) >= 3 * lines["bar"]
    return {
        "yes": yes.mean(),
        "no": no.mean(),
        "wrong": (yes & ~worthwhile | no & worthwhile).mean(),
        "found": (yes & worthwhile)[large].mean() if large.mean() > 0.5 else np.nan,
        "not_zero": ((lines["low"] > 0) | (lines["high"] < 0)).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", default="", help="a regular expression for the parts to run")
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on every number of trials")
    parser.add_argument("--csv", type=Path, default=Path(__file__).with_name("coverage.csv"))
    parser.add_argument("--tables", action="store_true")
    args = parser.parse_args()
    if not args.tables:
        work = [
            delayed(measure)(name, number, args.scale, args.seed)
            for name, part in PARTS.items()
            for number in range(len(part.scenarios))
            if re.search(args.only, name)
        ]
        cells = []
        for own in Parallel(args.jobs, return_as="generator", batch_size=1)(work):
            cells.append(own)
            pd.concat(cells).to_csv(args.csv, index=False, float_format="%.4g")
    print_tables(pd.read_csv(args.csv))


if __name__ == "__main__":
    main()
