"""The Higgs curve by errbar's shortcuts and by a plain scikit-learn pipeline, on the very same draws.

    ERRBAR_DATA=folder uv run python benchmarks/agreement.py [--repeats 200]

Both sides keep their default tolerances. The tests compare single draws at tight ones.
"""

import argparse
from functools import partial

from measure import heading, row
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import errbar
from errbar.engines.plain import seeded
from errbar.experiment.stages import Stages
from errbar.runs.api import plan_of


def plain_prediction(model: errbar.Model, trial: errbar.Trial) -> errbar.Prediction:
    X, y = trial.data.X, trial.data.y
    estimator = seeded(model.estimator, trial.seed)
    pipeline = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), estimator)
    pipeline.fit(X[trial.train], y[trial.train])
    return errbar.Prediction(rank=pipeline.decision_function(X[trial.test]))


def main(repeats: int) -> None:
    plan = plan_of("higgs", ["cache=false"])
    context, sizes = (
        errbar.Context(plan.config, plan.data, plan.models, Stages()),
        plan.config.experiment["sizes"],
    )
    plain = [errbar.Procedure(f"plain {each.label}", partial(plain_prediction, each)) for each in plan.models]
    found = context.evaluate(
        "curve", [*plan.models, *plain], sizes=sizes, repeats=repeats, sampling="bootstrap"
    )
    heading("Mean AUC, errbar's less the pipeline's", "model", *(f"{size:,}" for size in sizes))
    for model, twin in zip(plan.models, plain, strict=True):
        row(model.label, *(f"{found.difference(model, twin, size=size).estimate:.5f}" for size in sizes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=200)
    main(parser.parse_args().repeats)
