"""How often threshold, calibration, columns and segments are right, on made-up tables whose truth is known.

    uv run python benchmarks/decisions.py [--trials 200] [--jobs 2]

Each trial is a whole run of logistic regression, which is the true model unless the table says otherwise.
"""

import argparse
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measure import heading, row
from scipy.special import expit

import errbar

Rng = np.random.Generator
FALSE_NEGATIVE = 5


def table(rows: int, rng: Rng) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and each row's true probability."""
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    p = expit(1.5 * frame["a"] + frame["b"] - 1.5).to_numpy()
    return frame.assign(y=(rng.random(rows) < p).astype(int)), p


def run(frame: pd.DataFrame, experiment: Any, **study: Any) -> tuple[dict[str, pd.DataFrame], list[str], Any]:
    """The tables, the verdicts and, of a threshold, the model that carries the cut."""
    study = {"experiment": experiment, "data": {"target": "y"}, "models": ["logistic"]} | study
    with tempfile.TemporaryDirectory() as folder:
        done = errbar.run(study | {"output_dir": folder}, ["report=false", "n_jobs=1"], frame)
        tables = dict(done.tables)
        model = done.fit(data=frame) if "thresholds" in tables else None
        return tables, [each["answer"] for each in done.answers["answers"]], model


def threshold(rng: Rng) -> dict[str, bool]:
    *_, model = run(table(5000, rng)[0], {"name": "threshold", "false_negative": FALSE_NEGATIVE})
    new, p = table(100_000, rng)
    cost = np.where(model.predict(new) == 1, 1 - p, FALSE_NEGATIVE * p).mean()
    best = np.minimum(1 - p, FALSE_NEGATIVE * p).mean()
    return {"5,000 rows: the model and its cut cost within 2% of the best possible": cost <= 1.02 * best}


def calibration(rng: Rng) -> dict[str, bool]:
    frame, p = table(1000, rng)
    given = frame[["y"]].assign(honest=p, bold=p**2.5 / (p**2.5 + (1 - p) ** 2.5))
    data = {"target": "y", "predictions": ["honest", "bold"]}
    honest, bold = run(given, "calibration", data=data, models=["honest", "bold"])[1]
    return {
        "1,000 rows: true probabilities are told to recalibrate": honest == "yes",
        "1,000 rows: those with 2.5 times the true log odds are": bold == "yes",
    }


def columns(rng: Rng) -> dict[str, bool]:
    frame = table(3500, rng)[0]
    idle = pd.DataFrame(rng.normal(size=(len(frame), 3))).add_prefix("idle")
    found = run(frame.join(idle).assign(copy=3 * frame["a"]), "columns")[0]["columns"].set_index("column")
    return {
        "3,500 rows: any of three idle columns is called needed": found["needed"][idle.columns].any(),
        "3,500 rows: both copies of a useful column may go": found["dispensable"][["a", "copy"]].all(),
        "3,500 rows: the other useful column is called needed": found["needed"]["b"],
    }


def segments(rng: Rng) -> dict[str, bool]:
    frame = table(3500, rng)[0]
    frame = frame.assign(**{f"kind{j}": rng.choice(list("uvwx"), len(frame)) for j in range(5)})
    return {"3,500 rows: any of 20 equal segments is flagged": run(frame, "segments")[1] == ["yes"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    heading(f"Of {args.trials} tables", "Experiment", "What happens", "Share")
    parts: list[Callable[[Rng], dict[str, bool]]] = [threshold, calibration, columns, segments]
    for number, part in enumerate(parts):
        trials = (delayed(part)(np.random.default_rng([number, trial])) for trial in range(args.trials))
        for what, share in pd.DataFrame(Parallel(args.jobs)(trials)).mean().items():
            row(f"`{part.__name__}`", what, f"{share:.1%}")


if __name__ == "__main__":
    main()
