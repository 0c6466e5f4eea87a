"""Small tables with a known truth, and the plain scikit-learn pipeline that errbar is checked against."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from errbar.experiment.context import Context
from errbar.experiment.stages import Stages
from errbar.runs.api import plan_of

#: Overrides for a learning curve that takes a fraction of a second.
QUICK = ["experiment.sizes=[30,60]", "experiment.repeats=3", "experiment.forecast=[]", "n_jobs=1"]


def customers(n=300, seed=0, task="binary"):
    """Numbers with gaps, a category and a target `y` that depends on both."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.normal(40, 10, n).round(2), "spend": rng.lognormal(3, 1, n).round(2)})
    table["plan"] = rng.choice(["basic", "plus", "pro"], n)
    signal = (table["age"] - 40) / 10 + (table["plan"] == "pro") + rng.normal(size=n)
    table.loc[rng.random(n) < 0.1, "spend"] = np.nan
    labels = {
        "binary": np.where(signal > 0.8, "Yes", "No"),
        "multiclass": np.array(["low", "mid", "high"])[np.digitize(signal, [-0.3, 0.9])],
        "regression": (10 * signal).round(3),
    }
    return table.assign(y=labels[task])


def context_of(frame, *overrides, models=None):
    study = {"experiment": "learning_curve", "data": {"target": "y"}, "models": models or ["baseline"]}
    plan = plan_of(study, ["experiment.forecast=[]", *overrides], frame)
    return Context(plan.config, plan.data, plan.models, Stages())


def plain_preprocessing(data, scale="standard", impute="mean"):
    coded = [j for j, column in enumerate(data.columns) if column.is_coded]
    numeric = [j for j in range(len(data.columns)) if j not in coded]
    steps = [] if impute == "none" else [SimpleImputer(strategy=impute, add_indicator=True)]
    steps.append({"standard": StandardScaler(), "minmax": MinMaxScaler(), "none": "passthrough"}[scale])
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((make_pipeline(*steps), numeric), (categories, coded))


def plain_pipeline(data, estimator):
    return make_pipeline(plain_preprocessing(data), estimator)


def run_in_memory(study, overrides=()):
    """The result of a study, without a run folder."""
    return plan_of(study, overrides).perform(Stages())[0]
