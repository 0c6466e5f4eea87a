"""Calibrate the learning-curve forecast on LCDB, and score it on data sets left out of the calibration.

    ERRBAR_DATA=folder python benchmarks/forecast_lcdb.py

Prints the constants for runner/stats/forecast/__init__.py and the tables in docs/forecast.md.
The curves are LCDB 1.1's (Yan, Mohr and Viering, arXiv:2505.15657, CC BY 4.0).
"""

import os
from collections.abc import Iterator
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import brentq, least_squares, minimize

from errbar.stats.forecast import Curve, fit_curve
from errbar.stats.forecast.band import Band, Doubt
from errbar.stats.forecast.forms import Prior

FOLDS = 4
LEVELS = (0.5, 0.8, 0.9, 0.95, 0.99)
MIN_EFFECT = 0.01
#: A level, and what its band is stretched to cover. A score's has a little to spare for other data sets. A
#: gain's has none, since the gains that LCDB measured are noisy themselves.
SCORE_COVERAGE, GAIN_COVERAGE = (0.9, 0.905), (0.95, 0.95)
#: Every fold starts from these, not from the shipped constants, which have seen all the data sets.
FIRST_PRIOR = Prior(0.05, 1.5, 0.03, 1.5, 0.2, 0.2, 0.3, 1, 1)
FIRST_BAND = Band(0.2, 0.2, 0.5, 0.1, 0.5)


@dataclass(frozen=True)
class Scenario:
    """Forecast the last point of a curve from the sizes up to 1/k of it."""

    k: int
    thinned: bool = False
    #: The sd of the noise added to each point: a number, or "stderr" for the point's own standard error.
    noise: float | str = 0
    #: How much its errors count in the calibration of the prior.
    weight: float = 0

    def __str__(self) -> str:
        return ("8 sizes" if self.thinned else "all sizes") + (f", noise {self.noise}" if self.noise else "")


SCENARIOS = (
    Scenario(4, weight=1),
    Scenario(4, True),
    Scenario(4, True, "stderr", weight=0.5),
    Scenario(4, True, 0.005),
    Scenario(4, True, 0.01, weight=0.5),
    Scenario(2),
    Scenario(2, True, 0.005),
    Scenario(16, weight=0.25),
    Scenario(16, True, 0.005),
)


@dataclass(frozen=True)
class Case:
    """The truth is the error at `size` or, with `start`, the gain between the two."""

    data_set: int
    curve: Curve
    size: float
    truth: float
    scenario: Scenario
    start: float | None = None


def observe(points: pd.DataFrame, scenario: Scenario, rng: np.random.Generator, tell: bool = False) -> Curve:
    """The curve that a forecast sees; with `tell`, it is given the sd of the added noise too."""
    if scenario.thinned:
        points = points.iloc[np.linspace(0, len(points) - 1, 8).round().astype(int)]
    sd = points.val_stderr if scenario.noise == "stderr" else np.full(len(points), scenario.noise)
    return fit_curve(
        points.n_train, rng.normal(points.val_error, sd).clip(0, 1), "error", sd if tell else None
    )


def make_cases(table: pd.DataFrame, rng: np.random.Generator) -> Iterator[Case]:
    for (data_set, _), points in table.sort_values("n_train").groupby(["openml_id", "learner"]):
        sizes, errors = points.n_train.to_numpy(), points.val_error.to_numpy()
        if sizes[-1] < 1024:
            continue
        for scenario in SCENARIOS:
            curve = observe(points[sizes <= sizes[-1] / scenario.k], scenario, rng)
            yield Case(data_set, curve, sizes[-1], errors[-1], scenario)
        # LCDB has eight sizes to a doubling: see up to 0.77 N, and forecast the gain from N to 2 N. Each end
        # of the true gain is a mean of three neighbours.
        for stop, noise in zip(len(sizes) - np.array([2, 10, 18]), ("stderr", 0.005, "stderr"), strict=True):
            start, scenario = stop - 8, Scenario(2, True, noise)
            truth = errors[start - 1 : start + 2].mean() - errors[stop - 1 : stop + 2].mean()
            for tell in (False, True):
                curve = observe(points.iloc[: start - 2], scenario, rng, tell)
                yield Case(data_set, curve, sizes[stop], truth, scenario, sizes[start])


def calibrate_prior(cases: list[Case]) -> Prior:
    """Minimise the absolute error, with a weak pull towards the first guess."""
    cases = [case for case in cases if case.scenario.weight and not case.curve.declined]
    first = np.log(astuple(FIRST_PRIOR))
    weights = np.array([100 * case.scenario.weight for case in cases])

    def residuals(change: np.ndarray) -> np.ndarray:
        prior = Prior(*np.exp(first + change))
        misses = weights * [
            replace(case.curve, prior=prior).expected(case.size) - case.truth for case in cases
        ]
        return np.append(misses / (misses**2 + 0.1) ** 0.25, change)

    return Prior(*np.exp(first + least_squares(residuals, 0 * first, max_nfev=7, ftol=5e-4).x))


def calibrate_band(cases: list[Case], prior: Prior, level: float, coverage: float) -> Band:
    """Minimise the interval score over `LEVELS`, then stretch the band to `coverage` at `level`."""
    doubts, shortfalls = [], []
    for case in cases:
        curve = replace(case.curve, prior=prior)
        if curve.declined:
            continue
        doubts.append(curve.doubt(case.size, case.start))
        if case.start is None:
            shortfalls.append(case.truth - curve.at(case.size).estimate)
        else:
            shortfalls.append(curve.gain(case.size, start=case.start).estimate - case.truth)
    doubt, shortfall = Doubt(*np.transpose(doubts)), np.array(shortfalls)

    def interval_score(logs: np.ndarray) -> float:
        total = 0
        for each in LEVELS:
            worse, better = Band(*np.exp(logs)).margins(doubt, each)
            outside = (shortfall - worse).clip(0) + (-shortfall - better).clip(0)
            total += ((worse + better) * (1 - each) / 2 + outside) / np.sqrt(1 - each)
        return np.mean(total / np.sqrt(doubt.gain + doubt.noise))

    constants = np.exp(minimize(interval_score, np.log(astuple(FIRST_BAND))).x)

    def spare_coverage(stretch: float) -> float:
        worse, better = Band(*stretch * constants).margins(doubt, level)
        return np.mean((-better <= shortfall) & (shortfall <= worse)) - coverage

    return Band(*constants * brentq(spare_coverage, 0.5, 2))


def calibrate(cases: list[Case]) -> dict[str, Prior | Band]:
    """A gain's band is for curves whose noise is given, as that of `learning_curve` is."""
    prior, scores = calibrate_prior(cases), [case for case in cases if case.start is None]
    gains = [case for case in cases if case.start is not None and case.curve.errors is not None]
    return {
        "prior": prior,
        "score_band": calibrate_band(scores, prior, *SCORE_COVERAGE),
        "gain_band": calibrate_band(gains, prior, *GAIN_COVERAGE),
    }


def mmf4(curve: Curve, size: float) -> float:
    """(ab + c n^d) / (b + n^d) by least squares, with the final error c kept within 0 and 1.

    It is the best of a fine grid of b and d, with a and c solved exactly, so no fit fails.
    """
    midpoint, power = (
        a.reshape(-1, 1) for a in np.meshgrid(np.linspace(-20, 6, 66), np.geomspace(0.03, 5, 50))
    )
    learnt = 1 / (1 + np.exp(-power * (np.log(np.append(curve.sizes, size) / curve.sizes[-1]) - midpoint)))
    centre, mean = learnt[:, :-1].mean(axis=1), curve.scores.mean()
    learnt -= centre[:, None]
    covariance = learnt[:, :-1] @ (curve.scores - mean)
    slope = covariance / ((learnt[:, :-1] ** 2).sum(axis=1) + 1e-24)
    final = mean + slope * (1 - centre)
    best = np.argmax(slope * covariance * ((final >= 0) & (final <= 1)))
    return np.clip(mean + slope[best] * learnt[best, -1], 0, 1)


def judge(case: Case, constants: dict[str, Prior | Band]) -> dict[str, object]:
    curve = replace(case.curve, **constants)
    row = {"data_set": case.data_set, "declined": bool(curve.declined), "truth": case.truth}
    if case.start is None:
        bands = {level: curve.at(case.size, level) for level in LEVELS}
        row |= {"curves": str(case.scenario), "k": case.scenario.k}
        row |= {
            "no change": abs(curve.scores[-1] - case.truth),
            "mmf4": abs(mmf4(curve, case.size) - case.truth),
        }
    else:
        bands = {level: curve.gain(case.size, level, case.start) for level in LEVELS}
        row |= {"noise": "estimated" if curve.errors is None else "given"}
        row |= {"answer": bands[0.95].verdict(MIN_EFFECT)}
    row["errbar"] = abs(bands[0.95].estimate - case.truth)
    return row | {f"{level:.0%} band": band.low <= case.truth <= band.high for level, band in bands.items()}


def print_table(rows: list[dict[str, object]]) -> None:
    lines = [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]
    print("", *("| " + " | ".join(map(str, line)) + " |" for line in lines), sep="\n")


def report(results: pd.DataFrame, rng: np.random.Generator) -> None:
    shares = [f"{level:.0%} band" for level in LEVELS] + ["declined"]
    scores, gains = [], []
    for (k, curves), rows in results.groupby(["k", "curves"], sort=False):
        sums = rows.groupby("data_set")[["errbar", "no change"]].sum().to_numpy()
        resampled = rng.choice(sums, (2000, len(sums))).sum(axis=1)
        ratio = f"{np.divide(*sums.sum(axis=0)):.2f} ± {np.divide(*resampled.T).std():.2f}"
        scores.append(
            {"Curves": curves, "k": int(k)}
            | {name: f"{100 * rows[name].mean():.2f}" for name in ("no change", "mmf4", "errbar")}
            | {"errbar / no change": ratio}
            | {name: f"{rows[name].mean():.1%}" for name in shares}
        )
    for noise, rows in results.groupby("noise"):
        row = {"Noise": noise} | {name: f"{rows[name].mean():.1%}" for name in shares}
        for answer, right in (("yes", rows.truth > MIN_EFFECT), ("no", rows.truth < MIN_EFFECT)):
            said = rows.answer == answer
            row |= {f"says {answer}": f"{said.mean():.1%}", f"{answer} is right": f"{right[said].mean():.1%}"}
        gains.append(row)
    print_table(scores)
    print_table(gains)


def main() -> None:
    rng = np.random.default_rng(0)
    cases = list(make_cases(pd.read_csv(Path(os.environ["ERRBAR_DATA"]) / "lcdb_curves.csv.gz"), rng))
    for name, constants in calibrate(cases).items():
        values = ", ".join(f"{key}={value:.3g}" for key, value in asdict(constants).items())
        print(f"{name.upper()} = {type(constants).__name__}({values})", flush=True)
    results = []
    for left_out in np.array_split(rng.permutation(sorted({case.data_set for case in cases})), FOLDS):
        fitted = calibrate([case for case in cases if case.data_set not in left_out])
        results += [judge(case, fitted) for case in cases if case.data_set in left_out]
    report(pd.DataFrame(results), rng)


if __name__ == "__main__":
    main()
