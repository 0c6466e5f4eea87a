"""One forest, fitted on four fifths of a table and scored on the rest, on one core: errbar and its peers."""

import importlib
import importlib.util
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from inputs import real, table
from measure import heading, row
from sklearn.datasets import load_digits, make_classification, make_friedman1
from threadpoolctl import threadpool_limits

from errbar import Dataset, Model, engines
from errbar.engines.sample import Sample
from errbar.runs.api import plan_of

#: scikit-learn grows only about this many cells x trees. Its time is scaled up, as its trees share no work.
_SKLEARN_CELLS = 2_000_000


def _tables() -> Iterator[tuple[str, pd.DataFrame, int]]:
    """A name, a table whose last column is the target, and the number of trees."""
    for rows in (200, 2_000, 20_000, 200_000):
        yield "numeric", table("numeric", rows), 100
    yield "Higgs", pd.read_csv(real("boson_testing_cut.csv"), na_values=[-999]).drop(columns="EventId"), 100
    yield "mammography", pd.read_csv(real("mammography.csv"), header=None), 100
    yield (
        "Telco",
        pd.read_csv(real("Telco-Customer-Churn.csv"), na_values=" ").drop(columns="customerID"),
        100,
    )
    yield "adult", pd.read_csv(real("adult.data"), header=None), 100
    yield "categorical", table("categorical", 200_000), 20
    yield "wide", table("wide", 2_000), 100
    yield "digits, 10 classes", _joined(*load_digits(return_X_y=True)).astype({"y": str}), 100
    X, y = make_classification(20_000, 12, n_informative=8, n_classes=10, random_state=0)
    yield "10 classes", _joined(X, y).astype({"y": str}), 100
    yield "abalone, regression", pd.read_csv(real("abalone.csv"), header=None), 100
    for rows, trees in ((20_000, 100), (200_000, 20)):
        yield "regression", _joined(*make_friedman1(rows, 12, noise=1, random_state=0)), trees


def _joined(X: np.ndarray, y: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(X).assign(y=y)


def _ours(model: Model, data: Dataset, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    data = replace(data, X=data.X.view())  # a new table, so that its sorting is timed too
    return engines.fit(model, Sample(data, train, 0), ("value",)).predict(data, test).value


def _theirs(
    library: str, trees: int, data: Dataset, X: np.ndarray, y: np.ndarray, asked: np.ndarray
) -> np.ndarray:
    kind = "RandomForestClassifier" if data.classes else "RandomForestRegressor"
    forest = getattr(importlib.import_module(f"{library}.ensemble"), kind)(trees, n_jobs=1, random_state=0)
    return forest.fit(X, y).predict(asked)


def _timed(work: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    """The least CPU seconds of as many runs as fit in half a second."""
    seconds: list[float] = []
    while sum(seconds) < 0.5:
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def _race(name: str, frame: pd.DataFrame, trees: int) -> float:
    """The peers get their columns ready made, whereas errbar's time includes its preprocessing."""
    frame = frame.rename(columns=str)
    settings = {"target": frame.columns[-1], "order": "none", "duplicates": "independent"}
    if "regression" in name:
        settings["task"] = "regression"
    models = {"forest": {"kind": "forest", "n_estimators": trees}}
    plan = plan_of({"experiment": "learning_curve", "data": settings, "models": models}, [], frame)
    data, (model,) = plan.data, plan.models
    test, train = np.split(np.random.default_rng(0).permutation(data.pool), [len(data.pool) // 5])
    engines.prepare([model], data)
    encoded = Sample(data, train, 0).encode(model.preprocess)
    columns = data, encoded.X, encoded.y, encoded.encoder.encode(data, test)

    def loss(predicted: np.ndarray) -> str:
        errors = predicted != data.y[test] if data.classes else (predicted - data.y[test]) ** 2
        return f"{errors.mean():.3f}"

    ours, predicted = _timed(partial(_ours, model, data, np.sort(train), test))
    fewer = int(np.clip(_SKLEARN_CELLS // data.X.size, 2, trees))
    peers, losses = (
        [_timed(partial(_theirs, "sklearn", fewer, *columns))[0] * trees / fewer],
        [loss(predicted)],
    )
    if importlib.util.find_spec("sklearnex"):
        seconds, predicted = _timed(partial(_theirs, "sklearnex", trees, *columns))
        peers, losses = [*peers, seconds], [*losses, loss(predicted)]
    times = [f"{1000 * seconds:,.0f}" for seconds in (ours, *peers)] + [""] * (2 - len(peers))
    shape = f"{len(data.pool):,} × {len(data.columns):,}"
    row(name, shape, trees, *times, f"{min(peers) / ours:.1f}", ", ".join(losses))
    return min(peers) / ours


def forests() -> None:
    times = ("errbar, ms", "scikit-learn, ms", "intelex, ms")
    heading("One forest", "table", "shape", "trees", *times, "ratio", "error or MSE: errbar, intelex")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ratios = [_race(*each) for each in _tables()]
    print(f"\nGeometric mean {statistics.geometric_mean(ratios):.1f}, least {min(ratios):.1f}.", flush=True)
