"""The Higgs curve by errbar's shortcuts and by a plain scikit-learn pipeline, on the very same draws.

    ERRBAR_DATA=folder uv run python benchmarks/agreement.py [--repeats 200]

Both sides keep their default tolerances. The tests compare single draws at tight ones.
"""

import argparse
import warnings

import numpy as np
from joblib import Parallel, delayed
from measure import heading, row
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import errbar
from errbar.experiment.stages import Stages
from errbar.runs.api import plan_of


def plain_score(data: errbar.Dataset, model: errbar.Model, draw: errbar.Draw) -> float:
    rows = draw.take(data, data.pool)[0]
    pipeline = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), clone(model.estimator))
    with warnings.catch_warnings(action="ignore"):
        pipeline.fit(data.X[rows], data.y[rows])
        return roc_auc_score(data.y[data.test], pipeline.decision_function(data.X[data.test]))


def main(repeats: int) -> None:
    plan = plan_of("higgs", [])
    context, sizes = (
        errbar.Context(plan.config, plan.data, plan.models, Stages()),
        plan.config.experiment["sizes"],
    )
    draws = context.draws("curve", sizes, repeats, "bootstrap")
    ours = context.evaluate("curve", plan.models, draws).scores
    heading("Mean AUC, errbar's less the pipeline's", "model", *(f"{size:,}" for size in sizes))
    for model, scores in zip(plan.models, ours, strict=True):
        plain = Parallel(-1)(delayed(plain_score)(plan.data, model, draw) for draw in draws)
        row(
            model.label,
            *(f"{gap:.5f}" for gap in (scores - np.array(plain)).reshape(repeats, -1).mean(axis=0)),
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    main(parser.parse_args().repeats)
