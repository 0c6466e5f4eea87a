"""The boosters and text through errbar, beside loops that a user would write, on one core.

    ERRBAR_DATA=folder uv run --group boosters python benchmarks/own_models.py [boosters] [text] [memory]

Times are CPU seconds from the file to the scores, without start-up. No fit is reused between runs.
"""

import importlib
import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from typing import Any

import numpy as np
import pandas as pd
from inputs import real
from measure import ERRBAR, heading, measure, row
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import errbar
from errbar.evaluation.design import in_passes
from errbar.models.text import count_words
from errbar.runs.api import plan_of

ALONE = ["n_jobs=1", "report=false", "cache=false"]
ADULT_CATEGORIES = [1, 3, 5, 6, 7, 8, 9, 13]
#: The class, the parameters for both sides, and those that a hand-written loop needs as well.
BOOSTERS: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "lightgbm": ("LGBMClassifier", {}, {"n_jobs": 1, "verbose": -1}),
    "xgboost": ("XGBClassifier", {}, {"n_jobs": 1, "enable_categorical": True}),
    "catboost": (
        "CatBoostClassifier",
        {"iterations": 30},
        {"thread_count": 1, "verbose": 0, "allow_writing_files": False, "cat_features": ADULT_CATEGORIES},
    ),
}


def timed(work: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    before = sum(os.times()[:4])
    with threadpool_limits(1):
        return work(*args), sum(os.times()[:4]) - before


def boosters() -> None:
    heading("Boosters on adult, best of 3", "model", "errbar, s", "loop, s", "errbar / loop", "AUC", "loop's")
    for kind in filter(importlib.util.find_spec, BOOSTERS):
        importlib.import_module(kind)
        study = {
            "experiment": {"name": "compare", "repeats": 20},
            "data": {"path": str(real("adult.data")), "target": 14},
            "models": {kind: BOOSTERS[kind][1], "baseline": {}},
        }
        rounds = [(timed(_booster_loop, kind), timed(errbar.run, study, ALONE)) for _ in range(3)]
        (theirs, loop), (run, ours) = (
            min(side, key=lambda each: each[1]) for side in zip(*rounds, strict=True)
        )
        score = run.tables["scores"].set_index("model")["mean"][kind]
        row(kind, f"{ours:.2f}", f"{loop:.2f}", f"{ours / loop:.2f}", f"{score:.4f}", f"{theirs:.4f}")


def _booster_loop(kind: str) -> float:
    name, shared, own = BOOSTERS[kind]
    options = {"header": None, "dtype": dict.fromkeys(ADULT_CATEGORIES, "category")}
    # As in errbar, a question mark is a missing value. CatBoost takes none in a category.
    table = pd.read_csv(real("adult.data"), na_values=[] if kind == "catboost" else [" ?"], **options)
    X, y, scores = table.drop(columns=14), table[14].str.contains(">"), []
    for train, test in RepeatedStratifiedKFold(n_splits=10, n_repeats=2, random_state=0).split(X, y):
        model = getattr(sys.modules[kind], name)(**shared, **own).fit(X.iloc[train], y[train])
        scores.append(roc_auc_score(y[test], model.predict_proba(X.iloc[test])[:, 1]))
    return float(np.mean(scores))


def text() -> None:
    heading("Learning curve on SMS", "models", "errbar, s", "loop, s", "loop / errbar", "largest AUC gap")
    for models, repeats in ((["logistic"], 20), (["logistic", "forest"], 5)):
        study = {
            "experiment": {"name": "learning_curve", "repeats": repeats},
            "data": {"path": str(real("sms_spam.csv")), "target": "type"},
            "models": models,
        }
        errbar.run(study, [*ALONE, "experiment.sizes=[100]", "experiment.repeats=2"])  # start-up
        count_words.cache_clear()
        run, ours = timed(errbar.run, study, ALONE)
        curve = run.tables["curve"].pivot(index="size", columns="model", values="mean")
        plan = plan_of(study, ALONE)
        design = {"sizes": list(curve.index), "repeats": repeats, "sampling": "subsample"}
        draws = in_passes(plan.data, 0, plan.data.test_size, **design).draws
        splits = [(draw, draw.split.make(plan.data)) for draw in draws]
        drawn = [(draw.size, draw.take(plan.data, split.train)[0], split.test) for draw, split in splits]
        theirs, loop = timed(_text_loop, models, drawn)
        gaps = ", ".join(f"{(curve[model] - theirs[model]).abs().max():.4f}" for model in models)
        row(" and ".join(models), f"{ours:.2f}", f"{loop:.2f}", f"{loop / ours:.1f}", gaps)


def _text_loop(models: list[str], drawn: list[tuple[int, np.ndarray, np.ndarray]]) -> pd.DataFrame:
    table = pd.read_csv(real("sms_spam.csv"))
    texts, y, scores = table["text"].to_numpy(), (table["type"] == "spam").to_numpy(), []
    pipelines = {
        "logistic": make_pipeline(TfidfVectorizer(), LogisticRegression()),
        "forest": make_pipeline(TfidfVectorizer(), TruncatedSVD(50), RandomForestClassifier()),
    }
    for size, train, test in drawn:
        for model in models if y[train].any() else ():
            proba = pipelines[model].fit(texts[train], y[train]).predict_proba(texts[test])[:, 1]
            scores.append({"size": size, "model": model, "score": roc_auc_score(y[test], proba)})
    return pd.DataFrame(scores).pivot_table("score", "size", "model")


def memory() -> None:
    heading("100,000 made-up short texts, default models, all cores", "experiment", "wall time, s", "MB")
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=100_000)
    words = rng.zipf(1.2, size=(len(y), 15)) % 150_000
    words[:, :3] = 2 * rng.integers(10, 500, size=(len(y), 3)) + (y ^ (rng.random((3, len(y))) < 0.2)).T
    texts = [" ".join(f"w{word}" for word in each) for each in words]
    pd.DataFrame({"text": texts, "y": y}).to_csv("texts.csv", index=False)
    overrides = ["data.path=texts.csv", "data.target=y", "experiment.repeats=2", "cache=false"]
    found = measure([*ERRBAR, "experiment=compare", *overrides])
    row("compare, two splits", f"{found.seconds:.1f}", f"{found.megabytes:.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for part in sys.argv[1:] or ["boosters", "text", "memory"]:
            globals()[part]()
