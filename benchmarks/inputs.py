"""Real tables, and made-up ones whose target depends on the features in a curved and noisy way."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = {"tiny": 200, "usual": 2_000, "large": 20_000}
SHAPES = ("numeric", "categorical", "wide", "grouped")


def real(name: str) -> Path:
    """A public table in the folder that ERRBAR_DATA names."""
    return Path(os.environ["ERRBAR_DATA"], name)


def table(shape: str, rows: int, seed: int = 0, width: int = 12) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 1000 if shape == "wide" else width))
    X[:, 1:] += 0.5 * X[:, :-1]
    family = np.arange(rows) // 5
    if shape == "grouped":
        X += rng.normal(size=(family[-1] + 1, width))[family]
    signal = X[:, :8] @ rng.normal(0, 0.5, 8) + np.sin(2 * X[:, 0]) + 0.5 * X[:, 2] * X[:, 5]
    frame = pd.DataFrame(X.round(4)).add_prefix("x")
    if shape == "categorical":
        for j in range(3, width):
            frame[f"x{j}"] = pd.cut(frame[f"x{j}"], j, labels=[f"level {chr(97 + k)}" for k in range(j)])
        frame.loc[rng.random(rows) < 0.05, "x1"] = np.nan
    if shape == "grouped":
        frame["family"] = family
    return frame.assign(y=(signal + rng.logistic(size=rows) > 0.7).astype(int))


def data(shape: str, rows: int, seed: int = 0, width: int = 12) -> list[str]:
    """The overrides for such a table, which is written to the working folder once."""
    path = Path(f"{shape}-{rows}-{seed}-{width}.csv").absolute()
    if not path.exists():
        table(shape, rows, seed, width).to_csv(path, index=False)
    return [f"data.path={path}", "data.target=y", *["data.group=family"] * (shape == "grouped")]
