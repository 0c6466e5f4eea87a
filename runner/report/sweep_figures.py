"""A sweep's figures: its ranking or its effects, and then its headline numbers against each swept key."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..config.tree import Tree
from ..store.result import Result
from . import plots
from .opening import capital, setting_name
from .plots import Plot
from .ranking_figure import critical_difference
from .wording import listed, upper_first

#: With more scores than this in a figure, their bars would hide each other.
MOST_BARS = 60
#: Up to this many amounts are joined by a line.
MOST_JOINED = 12


def sweep_figures(sweep: Result, swept: Mapping[int, Tree]) -> Iterator[Plot]:
    """`swept` has each job's values. Every job that has a number is in the figures of every key."""
    if "ranking" in sweep.tables:
        yield critical_difference(sweep)
    if "effects" in sweep.tables and "ranking" not in sweep.tables:
        yield from _effects(sweep.tables["effects"])
    table, count = sweep.tables["sweep"], 0
    unscored = sorted(set(table["job"][table["value"].isna()]))
    missing = f" Jobs without a number: {listed(unscored, 12)}." if unscored else ""
    for key in sweep.facts["keys"]:
        if key == "experiment":  # each experiment has its own kind of number, and its own figures
            continue
        for name, rows in table.dropna(subset="value").groupby("headline", sort=False):
            count += 1
            rows = rows.assign(at=pd.Series([swept[job][key] for job in rows["job"]], rows.index, object))
            made, marks = _against(rows, key, upper_first(str(name)))
            caption = f"{upper_first(name)} against {setting_name(key)}. {marks}{missing}"
            yield Plot("sweep" if count == 1 else f"sweep_{count}", made, caption)


def _effects(table: pd.DataFrame) -> Iterator[Plot]:
    """Where the jobs share one table and one metric, and so one scale."""
    if table.columns[0] != "setting" or len(table) < 2 or not np.isfinite(table["low"]).any():
        return
    table = table.sort_values("effect", ascending=False, kind="stable")
    labels = [
        capital(setting_name(key)) + ("" if pd.isna(model) or key.startswith("models.") else f", for {model}")
        for key, model in zip(table["setting"], table["model"], strict=True)
    ]
    made = plots.gain_rows(
        labels, table.replace([np.inf, -np.inf], np.nan), "effect", "Gain from worst to best"
    )
    yield Plot("effects", made, "What each setting's best value gains over its worst, with its interval.")


def _against(rows: pd.DataFrame, key: str, name: str) -> tuple["plots.Figure", str]:
    """Amounts lie along the x axis. Other values, and any mix with them, get a line of the figure each."""
    is_scale = all(isinstance(value, int | float) and np.isfinite(value) for value in rows["at"])
    is_scale &= key != "seed" or rows["at"].nunique() > MOST_JOINED  # a line through seeds shows no trend
    setting, models = setting_name(key), list(rows.groupby("model", sort=False))
    if is_scale:
        made, axes = plots.figure(height=3.0)
        places = rows["at"].astype(float)
        _scale(axes, places)
        axes.set(xlabel=plots.wrap(capital(setting), 50), ylabel=plots.wrap(name, 30))
    else:
        codes, labels = rows["at"].astype(str).factorize()
        made, axes = plots.labelled_rows(list(labels), name, room=min(len(models), 6) / 2)
        axes.set_title(plots.wrap(capital(setting), 34, 1), loc="left")
        made.set_figheight(made.get_figheight() + 0.25)
        shifts = (rows["model"].factorize()[0] - (len(models) - 1) / 2) * 0.7 / len(models)
        places = pd.Series(codes + shifts, rows.index)
    several = rows.assign(place=places).duplicated(["model", "place"]).any()
    has_bars = not several and len(rows) <= MOST_BARS and rows["low"].notna().any()
    entries = [
        (_series(axes, own.assign(place=places), plots.series(i), is_scale, has_bars), model)
        for i, (model, own) in enumerate(models)
    ]
    plots.legend(made, entries)
    if several:
        return made, "Small dots are single jobs, and large marks are their mean."
    return made, f"Each mark is one job{', and its bar is its own interval' if has_bars else ''}."


def _series(axes: Any, own: pd.DataFrame, style: dict[str, Any], is_scale: bool, has_bars: bool) -> Any:
    def points(places: Any, values: Any) -> tuple[Any, Any]:
        return (places, values) if is_scale else (values, places)

    if has_bars:
        bars = axes.vlines if is_scale else axes.hlines
        bars(own["place"], own["low"], own["high"], color=style["color"], alpha=0.45)
    mean = own.groupby("place")["value"].mean()
    if len(mean) < len(own):
        axes.plot(*points(own["place"], own["value"]), ".", color=style["color"], alpha=0.6, markersize=6)
    return axes.plot(
        *points(mean.index, mean), linestyle="-" if is_scale and len(mean) <= MOST_JOINED else "", **style
    )[0]


def _scale(axes: Any, places: pd.Series) -> None:
    if (
        places.min() > 0
        and places.max() >= 50 * places.min()
        and places.drop_duplicates().median() < places.max() / 4
    ):
        plots.log_axis(axes, places)
    elif places.nunique() <= 6 and np.diff(np.unique(places)).min(initial=np.inf) >= np.ptp(places) / 8:
        axes.set_xticks(places.unique(), [f"{place:.4g}" for place in places.unique()])
    elif (places == places.round()).all():
        axes.locator_params(axis="x", integer=True)
