"""A sweep's headline numbers against its swept keys."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from . import plots
from .plots import Plot

MAX_SERIES, MAX_ROWS = 10, 60


def sweep_figures(table: pd.DataFrame, keys: Sequence[str]) -> Iterator[Plot]:
    """For each kind of headline, a figure for each numeric key, or else one with a row for each job."""
    count = 0
    for name, rows in table.dropna(subset="value").groupby("headline", sort=False):
        varied = [key for key in keys if rows[key].nunique(dropna=False) > 1]
        numeric = [key for key in varied if rows[key].dtype.kind in "if" and np.isfinite(rows[key]).all()]
        drawn = [_against(rows, key, varied, str(name)) for key in numeric]
        if varied and not numeric and varied != ["experiment"]:
            drawn = [_by_job(rows.head(MAX_ROWS), varied, str(name))]
        for made, caption in drawn:
            count += 1
            bars = " Bars are each job's interval." if rows["low"].notna().any() else ""
            yield Plot("sweep" if count == 1 else f"sweep_{count}", made, caption + bars)


def _against(rows: pd.DataFrame, key: str, varied: list[str], name: str) -> tuple["plots.Figure", str]:
    others = [each for each in varied if each != key]
    joined = (
        rows.groupby(["model", *others], dropna=False).ngroups <= MAX_SERIES and rows[key].duplicated().any()
    )
    joined = joined or not others
    made, axes = plots.figure()
    entries = []
    grouped = rows.groupby(["model", *others] if joined else ["model"], sort=False, dropna=False)
    for i, (values, line) in enumerate(grouped):
        line = line.sort_values(key)
        (artist,) = axes.plot(line[key], line["value"], linestyle="-" if joined else "", **plots.series(i))
        axes.vlines(line[key], line["low"], line["high"], color=artist.get_color(), alpha=0.5)
        entries.append(
            (
                artist,
                ", ".join(
                    [
                        str(values[0]),
                        *(f"{k.rpartition('.')[2]}={v}" for k, v in zip(others, values[1:], strict=False)),
                    ]
                ),
            )
        )
    if (
        rows[key].min() > 0
        and rows[key].max() >= 50 * rows[key].min()
        and rows[key].median() < rows[key].max() / 4
    ):
        plots.log_axis(axes, rows[key])
    elif rows[key].dtype.kind == "i":
        axes.locator_params(axis="x", integer=True)
    axes.set(xlabel=plots.wrap(key, 60), ylabel=plots.wrap(name, 36))
    plots.legend(made, entries)
    return made, f"{name} against {key}."


def _by_job(rows: pd.DataFrame, varied: list[str], name: str) -> tuple["plots.Figure", str]:
    labels = [f"{row['model']}: " + ", ".join(str(row[key]) for key in varied) for _, row in rows.iterrows()]
    made, _ = plots.interval_rows(labels, rows["value"], rows["low"], rows["high"], name)
    return made, f"{name} for each model and each value of {' and '.join(varied)}."
