"""LightGBM, XGBoost and CatBoost: how each is seeded, silenced, held to one thread and given categories."""

import contextlib
import inspect
import io
import re
import warnings
from typing import Any

import numpy as np

from .estimators import package_of

#: For each library, the names of a setting. The first gets the value, and the others are cleared.
_FORCED: dict[str, dict[tuple[str, ...], Any]] = {
    "lightgbm": {
        ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"): 1,
        ("verbose", "verbosity"): -1,
    },
    "xgboost": {("n_jobs", "nthread"): 1, ("verbosity",): 0},
    "catboost": {
        ("thread_count",): 1,
        ("logging_level", "verbose", "silent"): "Silent",
        ("allow_writing_files",): False,
    },
}
_SEEDS = ("random_state", "random_seed", "seed")
_ROUNDS = ("n_estimators", "iterations", "num_iterations", "num_boost_round", "num_trees", "num_round")
_PATIENCE = ("early_stopping_rounds", "early_stopping_round", "early_stopping", "n_iter_no_change", "od_wait")


def library_of(estimator: Any) -> str | None:
    """The booster that this estimator is, or is a subclass of."""
    packages = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    return next((package for package in packages if package in _FORCED), None)


def is_boosting(estimator: Any) -> bool:
    """Whether it is one of these, or scikit-learn's own of their kind."""
    is_histogram = package_of(estimator) == "sklearn" and type(estimator).__name__.startswith("HistGradient")
    return is_histogram or library_of(estimator) is not None


def parameter_names(estimator: Any) -> list[str] | None:
    """None where only the library can tell, as it takes more parameters than its class lists."""
    library = library_of(estimator)
    if library == "catboost":
        return list(inspect.signature(type(estimator)).parameters)
    return None if library else list(estimator.get_params())


def tame(booster: Any, seed: int) -> None:
    """Give it one thread, no output, no files and, unless it has one, this seed."""
    params, library = booster.get_params(), library_of(booster)
    assert library
    is_seeded = any(params.get(name) is not None for name in _SEEDS)
    changes: dict[str, Any] = {} if is_seeded else {"random_state": seed}
    for (name, *others), value in _FORCED[library].items():
        changes |= {name: value} | {other: None for other in others if other in params}
    if library == "lightgbm" and not params.get("force_col_wise"):
        changes["force_row_wise"] = True  # or it times both ways, and the clock decides the last bits
    booster.set_params(**changes)


def rounds(booster: Any) -> int:
    params = booster.get_params()
    given = [params[name] for name in _ROUNDS if params.get(name)]
    return given[-1] if given else 1000 if library_of(booster) == "catboost" else 100


def stops_early(booster: Any) -> bool:
    return any(map(booster.get_params().get, _PATIENCE))


def with_whole_codes(X: np.ndarray, n_categories: int) -> Any:
    """X as CatBoost takes it: its first columns, which are categories' codes, as integers."""
    if not n_categories:
        return X
    import pandas as pd

    codes = pd.DataFrame(np.nan_to_num(X[:, :n_categories], nan=-1).astype(np.int32))
    return pd.concat([codes, pd.DataFrame(X[:, n_categories:])], axis=1, ignore_index=True)


def fit_booster(
    booster: Any, X: np.ndarray, y: np.ndarray, n_categories: int, held: np.ndarray | None
) -> None:
    """The first columns of X are categories' codes. `held` marks the rows that judge early stopping."""
    library, categories = library_of(booster), list(range(n_categories))
    options: dict[str, Any] = {}
    if library == "xgboost":
        kinds = ["c"] * n_categories + ["q"] * (X.shape[1] - n_categories)
        booster.set_params(enable_categorical=True, feature_types=kinds)
        options["verbose"] = False
    elif library == "lightgbm":
        options["categorical_feature"] = categories or "auto"
    else:
        booster.set_params(cat_features=categories)
        X = with_whole_codes(X, n_categories)
    if held is not None:
        judged, X, y = (X[held], y[held]), X[~held], y[~held]
        if "eval_X" in inspect.signature(booster.fit).parameters:
            options["eval_X"], options["eval_y"] = judged
        else:
            options["eval_set"] = [judged]
    booster.fit(X, y, **options)


def complaint(booster: Any, n_classes: int, ignored: list[str]) -> str | None:
    """What the library says against these parameters, when it is given one round on a few made-up rows."""
    library = library_of(booster)
    params = {name: value for name, value in booster.get_params().items() if name not in ignored}
    trial = type(booster)(**params)
    tame(trial, 0)
    counts = [name for name in _ROUNDS if params.get(name) is not None] or ["n_estimators"]
    changes = {name: 1 for name in counts if _is_count(params.get(name))}
    changes |= {"lightgbm": {"verbose": 0}, "xgboost": {"verbosity": 1}}.get(str(library), {})
    rows = np.arange(40 * max(n_classes, 2))
    X, y = (
        np.column_stack([rows, rows % 7]).astype(float),
        rows % n_classes if n_classes else rows / 100 + 0.1,
    )
    held = rows >= len(rows) / 2 if stops_early(booster) else None
    said = io.StringIO()
    with warnings.catch_warnings(record=True) as caught, contextlib.redirect_stdout(said):
        warnings.simplefilter("always")
        try:
            fit_booster(trial.set_params(**changes), X, y, 0, held)
        except Exception as error:
            return re.sub(r"^(\[[\d:]+\] )?\S+:\d+: ", "", str(error).strip().partition("\n")[0])
    heard = " ".join([said.getvalue(), *(str(each.message) for each in caught)])
    unknown = re.search(r'(?:Unknown parameter: |Parameters: \{ ")(\w+)', heard)
    return f"{package_of(booster)} has no parameter '{unknown[1]}'." if unknown else None


def _is_count(value: Any) -> bool:
    return value is None or (isinstance(value, int) and value > 0)


def keep_classes(booster: Any, present: np.ndarray) -> None:
    """Renumber its class weights for a sample that has only these classes."""
    for name, weights in booster.get_params().items():
        if name in ("class_weight", "class_weights") and isinstance(weights, dict | list):
            by_code = weights if isinstance(weights, dict) else dict(enumerate(weights))
            booster.set_params(**{name: {i: by_code.get(code, 1) for i, code in enumerate(present)}})
