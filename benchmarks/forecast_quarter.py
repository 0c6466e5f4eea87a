"""Forecast from a quarter of a real table, beside what the whole then gives.

    ERRBAR_DATA=folder uv run python benchmarks/forecast_quarter.py

The quarter is a random quarter of the training rows. Both curves are scored on the same test rows.
"""

import os
import tempfile
from pathlib import Path

import pandas as pd
from measure import heading, row
from sklearn.model_selection import train_test_split

import errbar

DATA = Path(os.environ.get("ERRBAR_DATA", "")).absolute()


def tables() -> dict[str, tuple[pd.DataFrame, Path, dict]]:
    """Each set's training rows, test file and `data` keys."""
    telco, telco_test = train_test_split(
        pd.read_csv(DATA / "Telco-Customer-Churn.csv"), test_size=0.2, random_state=0
    )
    telco_test.to_csv("telco_test.csv", index=False)
    pd.read_csv(DATA / "adult.test", header=None).add_prefix("c").to_csv("adult_test.csv", index=False)
    higgs = {"target": "Label", "missing": -999, "drop": "EventId"}
    return {
        "adult": (
            pd.read_csv(DATA / "adult.data", header=None).add_prefix("c"),
            Path("adult_test.csv"),
            {"target": -1},
        ),
        "Telco": (telco, Path("telco_test.csv"), {"target": "Churn"}),
        "Higgs": (pd.read_csv(DATA / "boson_training_cut_2000.csv"), DATA / "boson_testing_cut.csv", higgs),
    }


def main() -> None:
    heading("AUC", "data", "model", "rows", "at a quarter", "forecast", "95% band", "the whole gives")
    for name, (train, test, keys) in tables().items():
        data = keys | {
            "test_path": test,
            "duplicates": "independent",
        }  # so that both runs keep every test row
        study = {"experiment": "learning_curve", "data": data, "report": False}
        quarter = errbar.run(
            study, [f"experiment.forecast={len(train)}"], data=train.sample(frac=0.25, random_state=0)
        )
        sizes = [f"experiment.sizes={len(train)}", "experiment.forecast=[]", "experiment.repeats=3"]
        whole = errbar.run(study, sizes, data=train).tables["curve"].set_index("model")["mean"]
        ahead = quarter.tables["forecast"].set_index("model")
        for last in quarter.tables["curve"].groupby("model", sort=False).tail(1).itertuples():
            said = ["declined", ""]
            if last.model in ahead.index:
                estimate, low, high = ahead.loc[last.model, ["estimate", "low", "high"]]
                said = [f"{estimate:.4f}", f"{low:.4f} to {high:.4f}"]
            row(
                name,
                last.model,
                f"{last.size:,} to {len(train):,}",
                f"{last.mean:.4f}",
                *said,
                f"{whole[last.model]:.4f}",
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
