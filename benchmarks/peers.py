"""What a user would write in errbar's place, for the study in a saved config. It imports nothing of errbar.

    python benchmarks/peers.py PEER config.yaml

Prints the seconds of the work alone, once the imports are done and the workers are up. A peer fits and
scores the same models as often as the question needs, but gives no interval, figure or report.
"""

import importlib
import itertools
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from joblib import Parallel, delayed
from sklearn import model_selection as selection
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV, calibration_curve
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import brier_score_loss, get_scorer, make_scorer, roc_auc_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

CLASSES = {
    "logistic": "linear_model.LogisticRegression",
    "linear_svm": "svm.SVC",
    "svm": "svm.SVC",
    "forest": "ensemble.RandomForestClassifier",
    "boosting": "ensemble.HistGradientBoostingClassifier",
    "tree": "tree.DecisionTreeClassifier",
    "knn": "neighbors.KNeighborsClassifier",
}
INTELEX = ("logistic", "linear_svm", "svm", "forest", "knn")


class Study:
    def __init__(self, config: dict[str, Any], library: str, n_jobs: int, share: float) -> None:
        self.share = share
        self.config, self.settings, self.library, self.n_jobs = config, config["experiment"], library, n_jobs
        if not (data := config["data"]):
            return
        frames = [
            pd.read_csv(data[key], na_values=[" ", *data["missing"]])
            for key in ("path", "test_path")
            if data[key]
        ]
        table = pd.concat(frames, ignore_index=True)
        self.pool, self.test = np.arange(len(frames[0])), np.arange(len(frames[0]), len(table))
        self.y = table.pop(data["target"]).isin(data["positive"] or [1]).to_numpy(int)
        self.groups = table.pop(data["group"]).to_numpy() if data["group"] else None
        table = table.drop(columns=data["drop"])
        self.coded = [j for j, dtype in enumerate(table.dtypes) if dtype.kind not in "if"]
        self.X = table.apply(
            lambda column: column if column.dtype.kind in "if" else column.factorize()[0]
        ).to_numpy(float)

    def preprocessing(self) -> list[Any]:
        numbers = [*[SimpleImputer(add_indicator=True)] * bool(np.isnan(self.X).any()), StandardScaler()]
        if not self.coded:
            return numbers
        categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        return [make_column_transformer((categories, self.coded), remainder=make_pipeline(*numbers))]

    def models(self) -> Iterator[tuple[Pipeline, dict[str, Any]]]:
        for spec in self.config["models"].values():
            params = {key: value for key, value in spec.items() if key not in ("kind", "grid")}
            module, name = CLASSES[spec["kind"]].split(".")
            library = self.library if spec["kind"] in INTELEX else "sklearn"
            estimator = getattr(importlib.import_module(f"{library}.{module}"), name)(**params)
            estimator.set_params(**{"kernel": "linear"} if spec["kind"] == "linear_svm" else {})
            if library == "sklearnex":
                estimator.set_params(n_jobs=1)  # joblib already fills the cores
            yield (
                Pipeline([*make_pipeline(*self.preprocessing()).steps, ("model", estimator)]),
                spec.get("grid", {}),
            )

    def splits(self, count: int, folds: int | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
        """The first `count` splits of repeated cross-validation."""
        if len(self.test):
            return [(self.pool, self.test)] * count
        folds = folds or math.ceil(1 / self.config["data"]["test_size"])
        kind = selection.StratifiedKFold if self.groups is None else selection.GroupKFold
        passes = (kind(folds, shuffle=True, random_state=seed) for seed in itertools.count())
        splits = (split for each in passes for split in each.split(self.X, self.y, self.groups))
        return list(itertools.islice(splits, count))

    @property
    def repeats(self) -> int:
        usual = 10 if self.settings["name"] != "learning_curve" and len(self.pool) >= 5000 else 20
        return round((self.settings.get("repeats") or usual) * self.share)

    def draws(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        rng, per_group = np.random.default_rng(0), 1 if self.groups is None else 5
        resampled = self.settings["sampling"] == "bootstrap"
        for (train, test), size in itertools.product(self.splits(self.repeats), self.settings["sizes"]):
            rows = size * per_group if resampled else min(size * per_group, len(train))
            yield rng.choice(train, rows, replace=resampled), test

    def each(self, function: Callable[..., Any], tasks: Any) -> list[Any]:
        """`function(model, X, y, *task)` for every model and task."""
        pairs = itertools.product(tasks, [model for model, _ in self.models()])
        return Parallel(self.n_jobs)(
            delayed(function)(clone(model), self.X, self.y, *task) for task, model in pairs
        )


def score(model: Pipeline, X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    if len(np.unique(y[train])) < 2:
        return np.nan
    return get_scorer("roc_auc")(model.fit(X[train], y[train]), X[test], y[test])


def predict(model: Pipeline, X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    return model.fit(X[train], y[train]).predict(X[test])


def chain(
    model: Pipeline, X: np.ndarray, y: np.ndarray, rows: tuple, threshold: float, rounds: int
) -> list[float]:
    (train, test, unlabelled), y, scores = rows, y.copy(), []
    for _ in range(rounds + 1):
        model.fit(X[train], y[train])
        scores.append(roc_auc_score(y[test], model.predict_proba(X[test])[:, 1]))
        sure = model.predict_proba(X[unlabelled])[:, 1] > threshold if len(unlabelled) else np.zeros(0, bool)
        if not sure.any():
            break
        y[unlabelled[sure]] = 1
        train, unlabelled = np.concatenate([train, unlabelled[sure]]), unlabelled[~sure]
    return scores


def plain_learning_curve(study: Study) -> Any:
    return study.each(score, study.draws())


def sklearn_learning_curve(study: Study) -> Any:
    rng, cv = np.random.default_rng(0), study.splits(study.repeats)
    sizes = np.minimum(study.settings["sizes"], min(len(train) for train, _ in cv))
    resampled = study.settings["sampling"] == "bootstrap"
    cv = [(rng.choice(train, sizes[-1], replace=resampled), test) for train, test in cv]
    options = {"train_sizes": sizes, "cv": cv, "scoring": "roc_auc", "n_jobs": study.n_jobs}
    return [selection.learning_curve(model, study.X, study.y, **options) for model, _ in study.models()]


def plain_compare(study: Study) -> Any:
    return study.each(score, study.splits(study.repeats))


def plain_pca(study: Study) -> Any:
    ((train, test),) = study.splits(1)
    reduced = [Pipeline([*m.steps[:-1], ("pca", PCA(0.95)), m.steps[-1]]) for m, _ in study.models()]
    return [
        score(model, study.X, study.y, train, test) for model in [*reduced, *(m for m, _ in study.models())]
    ]


def grid_search_cv(study: Study) -> Any:
    ((train, test),) = study.splits(1)
    options = {"cv": study.settings["folds"], "scoring": study.config["metric"], "n_jobs": study.n_jobs}
    searches = [
        selection.GridSearchCV(m, {f"model__{k}": v for k, v in grid.items()}, **options)
        for m, grid in study.models()
    ]
    return [score(search, study.X, study.y, train, test) for search in searches]


def bagging(X: np.ndarray, y: np.ndarray, setting: dict[str, Any]) -> BaggingClassifier:
    outer = {key: setting.pop(key) for key in ("n_estimators", "max_features") if key in setting}
    return BaggingClassifier(DecisionTreeClassifier(**setting), oob_score=True, **outer).fit(X, y)


def bagging_oob(X: np.ndarray, y: np.ndarray, setting: dict[str, Any]) -> float:
    return bagging(X, y, setting).oob_score_


def bagging_loop(study: Study) -> Any:
    ((train, test),) = study.splits(1)
    prepare = make_pipeline(*study.preprocessing())
    X, y = prepare.fit_transform(study.X[train]), study.y[train]
    grid = selection.ParameterGrid(next(iter(study.config["models"].values()))["grid"])
    scores = Parallel(study.n_jobs)(delayed(bagging_oob)(X, y, setting) for setting in grid)
    return bagging(X, y, grid[int(np.argmax(scores))]).score(prepare.transform(study.X[test]), study.y[test])


def plain_self_training(study: Study) -> Any:
    settings, rng = study.settings, np.random.default_rng(0)
    folds, tasks = math.ceil(settings["folds"] / settings["test_folds"]), []
    for train, test in study.splits(round(settings["folds"] * study.share), folds):
        order, known = rng.permutation(train), round(settings["labelled_fraction"] * len(train))
        tasks += [
            ((order[:known], test, order[known:]), each, settings["rounds"])
            for each in settings["thresholds"]
        ]
    return study.each(chain, tasks)


def plain_bias_variance(study: Study) -> Any:
    ((train, test),), rng = study.splits(1), np.random.default_rng(0)
    return study.each(predict, [(rng.choice(train, len(train)), test) for _ in range(study.repeats)])


def mlxtend_bias_variance(study: Study) -> Any:
    from mlxtend.evaluate import bias_variance_decomp

    ((train, test),) = study.splits(1)
    sides = (study.X[train], study.y[train], study.X[test], study.y[test])
    rounds = study.repeats
    return Parallel(study.n_jobs)(
        delayed(bias_variance_decomp)(m, *sides, num_rounds=rounds) for m, _ in study.models()
    )


def tuned_cost(model: Pipeline, X: np.ndarray, y: np.ndarray, split: tuple, false_negative: float) -> float:
    def cost(y: np.ndarray, flagged: np.ndarray) -> float:
        return np.mean(np.where(flagged, 1 - y, false_negative * y))

    (train, test), scoring = split, make_scorer(cost, greater_is_better=False)
    tuned = selection.TunedThresholdClassifierCV(model, scoring=scoring).fit(X[train], y[train])
    return cost(y[test], tuned.estimator_.predict(X[test])) - cost(y[test], tuned.predict(X[test]))


def tuned_threshold_cv(study: Study) -> Any:
    cost = study.settings["false_negative"]
    return study.each(tuned_cost, [(split, cost) for split in study.splits(study.repeats)])


def recalibrated(model: Pipeline, X: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Any:
    mended = CalibratedClassifierCV(model, ensemble=False).fit(X[train], y[train])
    before, after = (
        each.predict_proba(X[test])[:, 1] for each in (mended.calibrated_classifiers_[0].estimator, mended)
    )
    gain = brier_score_loss(y[test], before) - brier_score_loss(y[test], after)
    return gain, calibration_curve(y[test], before, n_bins=10, strategy="quantile")


def calibrated_cv(study: Study) -> Any:
    return study.each(recalibrated, study.splits(study.repeats))


def plain_columns(study: Study) -> Any:
    """The loss without each column. It looks for no set of columns that could go together."""
    X, coded, scores = study.X, study.coded, [plain_compare(study)]
    for gone in range(X.shape[1]):
        study.X, study.coded = np.delete(X, gone, axis=1), [j - (j > gone) for j in coded if j != gone]
        scores.append(plain_compare(study))
    return scores


def by_segment(model: Pipeline, X: np.ndarray, y: np.ndarray, split: tuple, coded: list[int]) -> list[float]:
    train, test = split
    p, y = model.fit(X[train], y[train]).predict_proba(X[test])[:, 1], y[test]
    inside = [X[test, j] == value for j in coded for value in np.unique(X[test, j])]
    sides = [side for mask in inside for side in (mask, ~mask)]
    return [roc_auc_score(y[side], p[side]) for side in sides if len(np.unique(y[side])) == 2]


def plain_segments(study: Study) -> Any:
    return study.each(by_segment, [(split, study.coded) for split in study.splits(study.repeats)])


def polyfits(repeats: int, orders: list[int], points: int, seed: int) -> np.ndarray:
    rng, at, fits = np.random.default_rng(seed), np.linspace(0, 5, 10), []
    for _ in range(repeats):
        x = rng.uniform(0, 5, points)
        y = 2 * np.sin(1.5 * x) + rng.normal(size=points)
        fits.append([np.polyval(np.polyfit(x, y, order), at) for order in orders])
    return np.array(fits)


def polyfit_loop(study: Study) -> Any:
    repeats, orders, points = (study.settings[key] for key in ("repeats", "orders", "points"))
    fits = np.concatenate(
        Parallel(study.n_jobs)(delayed(polyfits)(repeats // 4, orders, points, i) for i in range(4))
    )
    return fits.mean(axis=0), fits.var(axis=0)


def warm_up(library: str) -> None:
    importlib.import_module(f"{library}.ensemble")
    time.sleep(0.05)  # so that each worker gets one


def main(peer: str, path: str) -> None:
    """`peer` is a function here. `+intelex` takes Intel's estimators, `+serial` one core, and `+fifth` a
    fifth of the repeats."""
    warnings.simplefilter("ignore")
    name, *options = peer.split("+")
    config = yaml.safe_load(Path(path).read_bytes())
    library = "sklearnex" if "intelex" in options else "sklearn"
    n_jobs = 1 if "serial" in options else config["n_jobs"]
    Parallel(n_jobs)(delayed(warm_up)(library) for _ in range(2))
    if "intelex" in options:
        warm_up(library)
    started = time.perf_counter()
    globals()[name](Study(config, library, n_jobs, 0.2 if "fifth" in options else 1))
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
