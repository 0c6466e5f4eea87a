"""What the coverage study runs. The trials go where a cell's own error matters, and where fits are cheap."""

from collections.abc import Callable
from typing import Any, NamedTuple

import coverage_trials as trials
import numpy as np
from coverage_trials import Scenario, Trial
from coverage_worlds import MadeUp, Real

HIGGS, ADULT, MAMMOGRAPHY, ABALONE, TELCO = map(Real, ["Higgs", "adult", "mammography", "abalone", "Telco"])
AUC, RMSE = ("roc_auc",), ("rmse",)
USUAL = ("roc_auc", "accuracy", "f1", "brier")
#: With this many trials, a coverage of 95% has an error of under 1.5 points.
ENOUGH = 220


class Part(NamedTuple):
    trial: Callable[[Scenario, np.random.Generator, int], Trial]
    scenarios: list[Scenario]
    #: Whether its intervals are about fitted models, each of which has a truth of its own.
    fitted: bool = False


def _on_columns(**columns: list[int]) -> dict[str, Any]:
    kind = "coverage_worlds.OnColumns"
    return {"models": {label: {"kind": kind, "columns": own} for label, own in columns.items()}}


def _experiment(name: str, models: Any = None, **settings: Any) -> dict[str, Any]:
    return {"experiment": {"name": name} | settings} | ({"models": models} if models else {})


_TUNED = {"logistic": None, "tuned": {"kind": "logistic", "grid": {"C": [0.01, 1]}}}
_GRIDS = {"logistic": {"kind": "logistic", "grid": {"C": [0.001, 0.01, 0.1, 1, 10]}}} | {
    "tree": {"kind": "tree", "grid": {"max_depth": [1, 2, 4, 8]}}
}
_NOISE = [("Higgs", 3), ("Telco", 5), ("adult", 8), ("mammography", 25), ("Higgs", 100)]

PARTS = {
    "compare": Part(
        trials.compare,
        [
            *(
                Scenario(world, n, ENOUGH)
                for world in (HIGGS, ADULT, ABALONE, TELCO)
                for n in (100, 300, 1000)
            ),
            # These hold 5, 10 and 25 positives on average.
            *(Scenario(MAMMOGRAPHY, n, ENOUGH) for n in (215, 430, 1075)),
        ],
    ),
    "compare, one pass": Part(
        trials.compare, [Scenario(world, 5000, 100, metrics=USUAL) for world in (HIGGS, MAMMOGRAPHY)]
    ),
    "compare, other models": Part(
        trials.compare,
        [
            Scenario(ADULT, 300, 150, {"models": ["logistic", "knn", "tree"]}, USUAL),
            Scenario(HIGGS, 150, 60, {"models": ["logistic", "boosting"]}, USUAL),
            Scenario(HIGGS, 200, 80, {"models": _TUNED}, AUC),
            Scenario(MadeUp(4), 200, 100, metrics=("roc_auc", "accuracy", "balanced_accuracy", "f1")),
        ],
    ),
    "compare, noise": Part(
        trials.compare,
        [
            *(Scenario(Real(name, True, count), 200, ENOUGH, metrics=AUC) for name, count in _NOISE),
            Scenario(Real("abalone", True), 100, ENOUGH, metrics=RMSE),
        ],
    ),
    "compare, groups": Part(
        trials.compare,
        [
            Scenario(MadeUp(2, 5), 100, ENOUGH, metrics=USUAL),
            Scenario(MadeUp(0, 10), 200, ENOUGH, metrics=("rmse", "mae")),
            Scenario(MadeUp(2, 10, uneven=True), 300, 120, metrics=USUAL),
            Scenario(MadeUp(0, 10, uneven=True), 300, 120, metrics=("rmse", "mae")),
        ],
    ),
    "compare, a known gap": Part(
        trials.compare,
        [
            Scenario(MadeUp(), 200, ENOUGH, _on_columns(one=[0, 2], equal=[1, 3]), AUC),
            Scenario(MadeUp(), 2000, ENOUGH, _on_columns(better=[0, 1], worse=[0, 2]), AUC),
        ],
    ),
    "test file": Part(
        trials.compare_fitted,
        [
            Scenario(HIGGS, 100, ENOUGH),
            Scenario(TELCO, 300, ENOUGH),
            Scenario(ABALONE, 300, ENOUGH),
            Scenario(MAMMOGRAPHY, 600, ENOUGH, metrics=USUAL),
            Scenario(MadeUp(2, 5), 200, ENOUGH, metrics=USUAL),
            Scenario(MadeUp(0, 10, uneven=True), 300, ENOUGH, metrics=("rmse", "mae")),
        ],
        fitted=True,
    ),
    "last period": Part(
        trials.compare_fitted,
        [
            Scenario(MadeUp(2, ordered=True), 400, ENOUGH, metrics=USUAL),
            Scenario(MadeUp(0, ordered=True), 400, ENOUGH, metrics=("rmse", "mae")),
        ],
        fitted=True,
    ),
    "learning_curve": Part(
        trials.curve,
        [
            *(Scenario(HIGGS, n, 100, metrics=AUC) for n in (100, 300, 1000)),
            Scenario(TELCO, 300, 100, metrics=AUC),
            Scenario(ABALONE, 100, 100, metrics=RMSE),
        ],
    ),
    "learning_curve, test file": Part(
        trials.curve_on_test_file,
        [Scenario(HIGGS, 300, 120, metrics=AUC), Scenario(ABALONE, 200, 120, metrics=RMSE)],
    ),
    "from a quarter": Part(
        trials.from_a_quarter,
        [
            Scenario(HIGGS, 10_000, 3, metrics=AUC),
            Scenario(ADULT, 6500, 5, metrics=AUC),
            Scenario(MAMMOGRAPHY, 2200, 15, metrics=AUC),
            Scenario(TELCO, 1400, 15, metrics=AUC),
            Scenario(ABALONE, 830, 15, metrics=RMSE),
        ],
    ),
    "pca": Part(trials.on_a_holdout, [Scenario(HIGGS, 500, ENOUGH, _experiment("pca", components=3))], True),
    "grid_search": Part(
        trials.on_a_holdout, [Scenario(HIGGS, 300, 150, _experiment("grid_search", _GRIDS))], True
    ),
    "oob_search": Part(trials.on_a_holdout, [Scenario(HIGGS, 300, 100, _experiment("oob_search"))], True),
    "bias_variance": Part(
        trials.bias_variance, [Scenario(HIGGS, 300, ENOUGH, _experiment("bias_variance", repeats=20))]
    ),
    "self_training": Part(
        trials.in_passes,
        [Scenario(HIGGS, 400, 120, _experiment("self_training", thresholds=[0.8], rounds=3))],
    ),
    "threshold": Part(
        trials.in_passes,
        [Scenario(ADULT, 300, 100, _experiment("threshold", ["logistic"], false_negative=4))],
    ),
    "calibration": Part(trials.in_passes, [Scenario(HIGGS, 200, 80, _experiment("calibration"))]),
    "columns": Part(trials.in_passes, [Scenario(MadeUp(), 200, 100, _experiment("columns", ["logistic"]))]),
    "segments": Part(
        trials.in_passes,
        [Scenario(TELCO, 400, 120, _experiment("segments", by=["Partner", "PaperlessBilling"]))],
    ),
}
