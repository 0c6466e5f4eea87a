"""A sweep's headline numbers against its swept keys."""

import re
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
    series = list(_series(rows, key, others))
    joined = not others or (len(series) <= MAX_SERIES and rows[key].duplicated().any())
    made, axes = plots.figure()
    entries = []
    for i, (label, line) in enumerate(series if joined else _series(rows, key, [])):
        (artist,) = axes.plot(line[key], line["value"], linestyle="-" if joined else "", **plots.series(i))
        axes.vlines(line[key], line["low"], line["high"], color=artist.get_color(), alpha=0.5)
        entries.append((artist, label))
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


def _series(rows: pd.DataFrame, key: str, others: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each line and its label. A model's lines are one where only other models' parameters part them."""
    for model, own in rows.groupby("model", sort=False):
        by = [
            each for each in others if each.startswith(f"models.{model}.") or not each.startswith("models.")
        ]
        if own.groupby([key, *by], dropna=False)["value"].nunique().max() > 1:
            by = others
        for values, line in own.groupby(["model", *by], sort=False, dropna=False):
            label = _label(str(model), dict(zip(by, values[1:], strict=True)))
            yield label, line.drop_duplicates([key, "value", "low", "high"]).sort_values(key)


def _label(model: str, swept: dict[str, object]) -> str:
    """Keys lose their section, but another model's parameter keeps that model's label."""
    section = rf"^(models\.{re.escape(model)}|models|experiment|data|preprocess)\."
    return ", ".join([model, *(f"{re.sub(section, '', key)}={value}" for key, value in swept.items())])


def _by_job(rows: pd.DataFrame, varied: list[str], name: str) -> tuple["plots.Figure", str]:
    labels = [_label(str(row["model"]), {key: row[key] for key in varied}) for _, row in rows.iterrows()]
    made, _ = plots.interval_rows(labels, rows["value"], rows["low"], rows["high"], name)
    return made, f"{name} for each model and each value of {' and '.join(varied)}."
