"""How often the checks on loading stop independent rows, and how often they miss a series.

    python benchmarks/false_stops.py [--tables 500] [--seed 0]

With ERRBAR_DATA set, it also lists what the checks say of each public table there.
"""

import argparse
import os
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from errbar.data.load import load_dataset
from errbar.errors import InputError
from errbar.read.settings import DataSettings

SORTS = ("none", "target", "number", "category", "category, target", "category, number", "date")
REAL: dict[str, dict[str, Any]] = {
    "boson_training_cut_2000.csv": {"target": "Label"},
    "boson_testing_cut.csv": {"target": "Label"},
    "winequality-red.csv": {"target": "quality"},
    "wine_course_train.csv": {"target": "label"},
    "wine_course_test.csv": {"target": "label"},
    "Telco-Customer-Churn.csv": {"target": "Churn"},
    "adult.data": {"target": -1},
    "adult.test": {"target": -1},
    "parkinsons_updrs.data": {"target": "total_UPDRS", "group": "subject#"},
    "mammography.csv": {"target": -1},
    "abalone.csv": {"target": -1},
    "bike_hour.csv": {"target": "cnt"},
    "sms_spam.csv": {"target": "type"},
}


def independent_table(rng: np.random.Generator, sort: str, most_rows: int = 8_000) -> pd.DataFrame:
    """Independent rows of mixed columns, whose target may be bent, skewed, all but exact, or pure noise."""
    n = int(np.exp(rng.uniform(np.log(50), np.log(most_rows))))
    shapes = [
        lambda: rng.normal(size=n),
        lambda: rng.uniform(-2, 2, n),
        lambda: rng.lognormal(0, 1, n),
        lambda: rng.poisson(rng.uniform(1, 30), n) * 1.0,
        lambda: rng.normal(40, 12, n).round(),
        lambda: rng.exponential(50, n).round(2) * (rng.random(n) < 0.4),
    ]
    X = np.column_stack([shapes[rng.integers(len(shapes))]() for _ in range(rng.integers(2, 15))])
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    levels = int(rng.integers(2, 15))
    level = rng.integers(levels, size=n)
    bends = [Z[:, 0], Z[:, 0] ** 2, np.sin(3 * Z[:, 0]), Z[:, 0] * Z[:, 1], Z[:, 0] > 0, 0 * Z[:, 0]]
    signal = 2 * bends[rng.integers(len(bends))] + Z[:, 1:] @ rng.normal(0, 0.3, Z.shape[1] - 1)
    signal += rng.normal(0, rng.choice([0, 1, 3]), levels)[level]
    y = signal + rng.normal(0, rng.choice([0.1, 1, 3]), n)
    targets = [
        y,
        np.exp(y / y.std()),
        (y > np.quantile(y, rng.choice([0.5, 0.9]))) * 1,
        np.array(["low", "middle", "high"])[np.digitize(y, np.quantile(y, [0.3, 0.7]))],
    ]
    table = pd.DataFrame(X).add_prefix("v").rename(columns={"v0": "number"})
    table["category"] = [f"kind {chr(97 + each)}" for each in level]
    table["target"] = targets[rng.integers(len(targets))]
    if sort == "date" or rng.random() < 0.2:
        table["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(700, size=n), "D")
    if sort != "none":
        table = table.sort_values(sort.split(", "), ascending=bool(rng.integers(2)), kind="stable")
    return table.assign(id=np.arange(n)) if rng.random() < 0.3 else table


def series_table(rng: np.random.Generator, memory: float, task: str, clock: str) -> pd.DataFrame:
    """Features explain half of the variance. The rest keeps `memory` of its last value."""
    from scipy.signal import lfilter

    n = int(np.exp(rng.uniform(np.log(200), np.log(8_000))))
    X = rng.normal(size=(n, 4))
    y = X.sum(axis=1) / 2 + lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=n))
    table = pd.DataFrame(X).add_prefix("v").assign(target=y if task == "number" else (y > 0) * 1)
    if clock == "day and hour":
        return table.assign(day=np.arange(n) // 24, hour=np.arange(n) % 24)
    if clock == "month":
        return table.assign(year=np.arange(n) // 360, month=np.arange(n) // 30 % 12)
    if clock == "seconds":
        return table.assign(time=np.cumsum(rng.exponential(60, n)))
    if clock != "none":
        table["date"] = pd.date_range("2000-01-01", periods=n)
    return table.sample(frac=1, random_state=rng) if clock == "shuffled date" else table


def outcome(table: pd.DataFrame | None, **settings: Any) -> list[str]:
    """`stop`, or else the codes of the warnings and `series` for a split by date."""
    try:
        data = load_dataset(DataSettings(**{"target": "target"} | settings), table)
    except InputError:
        return ["stop"]
    return sorted(
        {each.code for each in data.findings if each.severity == "warning" or each.code == "series"}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)

    print("Independent tables, by what they are sorted by")
    for i, sort in enumerate(SORTS):
        count = len(range(i, options.tables, len(SORTS)))
        found = Counter(code for _ in range(count) for code in outcome(independent_table(rng, sort)))
        print(f"  {sort:<18}{count:>4} tables, {found.pop('stop', 0)} stops  {dict(found)}")
    print("Series that are stopped or split by date, of 20, at a memory of 0.5, 0.7, 0.9 and 0.99")
    for task in ("number", "classes"):
        for clock in ("none", "day and hour", "month", "seconds", "date", "shuffled date"):
            caught = [
                sum(
                    bool({"stop", "series"} & set(outcome(series_table(rng, memory, task, clock))))
                    for _ in range(20)
                )
                for memory in (0.5, 0.7, 0.9, 0.99)
            ]
            print(f"  {task:<9}{clock:<15}{caught}")
    if folder := os.environ.get("ERRBAR_DATA"):
        print("Public tables")
        for name, settings in REAL.items():
            print(f"  {name:<30}{', '.join(outcome(None, path=str(Path(folder, name)), **settings))}")


if __name__ == "__main__":
    main()
