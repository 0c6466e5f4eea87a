"""The coverage study's cells as the tables of the docs."""

import numpy as np
import pandas as pd
from measure import heading, row

LEAST_COVERAGE, MOST_WRONG = 0.92, 0.05
GAINS = ["difference", "gain"]


def print_tables(cells: pd.DataFrame) -> None:
    is_forecast = cells["interval"] == "forecast gain"
    intervals = cells[~is_forecast & (cells["trials"] > 0)]
    _coverage(intervals)
    _misses(intervals)
    _noise(cells[cells["part"] == "compare, noise"])
    _verdicts(cells)
    _forecasts(cells[is_forecast])


def _percent(share: float) -> str:
    return "" if np.isnan(share) else f"{share:.1%}"


def _ratio(ratio: float) -> str:
    return "" if np.isnan(ratio) else f"{ratio:.2f}"


def _name(cell: pd.Series) -> str:
    return f"{cell['world']}, {cell['rows']:,} rows"


def _coverage(cells: pd.DataFrame) -> None:
    heading("Coverage", "Part", "Interval", "Cells", "Coverage", "Lowest cell", "Width")
    is_gain, is_default = cells["interval"].isin(GAINS), cells["part"] == "compare"
    kind = cells["interval"].where(~cells["part"].str.startswith("learning_curve"), "score")
    groups = [
        *cells.groupby(["part", kind], sort=False),
        (("all", "scores"), cells[~is_gain]),
        (("all", "differences"), cells[is_gain]),
        (("all", "all"), cells),
        *((("compare", f"{rows:,} rows"), own) for rows, own in cells[is_default].groupby("rows")),
        *((("compare", metric), own) for metric, own in cells[is_default].groupby("metric", sort=False)),
    ]
    for names, own in groups:
        coverage = np.average(own["coverage"], weights=own["trials"])
        row(
            *names,
            len(own),
            _percent(coverage),
            _percent(own["coverage"].min()),
            _ratio(own["width"].median()),
        )


def _misses(cells: pd.DataFrame) -> None:
    low = cells[cells["coverage"] < LEAST_COVERAGE]
    title = f"{len(low)} of {len(cells)} cells are under 92%, and these by more than twice their error"
    heading(title, "Part", "Table", "Interval", "Model", "Metric", "Coverage", "Error")
    for _, cell in low[low["coverage"] < LEAST_COVERAGE - 2 * low["error"]].fillna({"metric": ""}).iterrows():
        about = cell[["interval", "model", "metric"]]
        row(cell["part"], _name(cell), *about, _percent(cell["coverage"]), f"{100 * cell['error']:.1f}")


def _noise(cells: pd.DataFrame) -> None:
    heading("Pure noise", "Table", "Each score's coverage", "Says yes")
    for _, own in cells.groupby("world", sort=False):
        scores = own[own["interval"] == "score"]["coverage"]
        row(_name(own.iloc[0]), ", ".join(map(_percent, scores)), _percent(own["yes"].max()))


def _verdicts(cells: pd.DataFrame) -> None:
    if "wrong" not in cells:
        return
    judged = cells.dropna(subset="wrong")
    heading("Verdicts", "Part", "Cells", "Wrong", "Wrong, worst cell", "Finds 3 × min_effect")
    for part, own in judged.groupby("part", sort=False):
        row(part, len(own), *map(_percent, (own["wrong"].mean(), own["wrong"].max(), own["found"].mean())))
    heading("Wrong more than 5% of the time", "Part", "Table", "Model", "Metric", "Wrong")
    for _, cell in judged[judged["wrong"] > MOST_WRONG].iterrows():
        row(cell["part"], _name(cell), cell["model"], cell["metric"], _percent(cell["wrong"]))
    heading("A known gap", "Table", "True gap", "p < 0.05", "Says yes")
    for _, cell in judged[judged["part"] == "compare, a known gap"].iterrows():
        row(_name(cell), f"{cell['truth']:.3f}", _percent(cell["not_zero"]), _percent(cell["yes"]))


def _forecasts(cells: pd.DataFrame) -> None:
    shares = {"coverage": "Band holds it", "yes": "Yes", "no": "No", "wrong": "Wrong"}
    heading("Forecasts", "Part", "Table", "Model", "Bands", "True gain", *shares.values(), "Width")
    for _, cell in cells.iterrows():
        about = cell["part"], _name(cell), cell["model"], cell["trials"], f"{cell['truth']:.3f}"
        row(*about, *(_percent(cell[name]) for name in shares), _ratio(cell["width"]))
