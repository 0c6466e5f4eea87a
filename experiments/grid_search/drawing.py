"""The figures of a grid search."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from errbar import Plot, Result, plots, search, wording

MAX_NAMED, MAX_BARS = 10, 40


def score_against_time(result: Result) -> Iterator[Plot]:
    label, table = result.facts["metric_label"], result.tables["cv_results"]
    for model, searched in result.facts["searched"].items():
        if not searched:
            continue
        own = table[table["model"] == model].dropna(subset="mean_test_score")
        made, axes = plots.figure()
        own = own.assign(ms=1000 * own["mean_score_time"])
        entries = _named(axes, own, searched) if len(own) <= MAX_NAMED else _crowd(axes, own)
        for column, marker, size, name in (
            ("best", "o", 15, "best"),
            ("one_se", "s", 19, "simplest within 1 SE"),
        ):
            style = {"markerfacecolor": "none", "color": plots.INK, "markersize": size, "zorder": 4}
            (mark,) = axes.plot("ms", "mean_test_score", marker, data=own[own[column]], **style)
            entries.append((axes.plot([], [], mark.get_marker(), **style | {"markersize": 10})[0], name))
        axes.margins(0.08)
        plots.rein_in(axes, own["mean_test_score"])
        axes.set(xlabel="Mean time to score a fold (ms)", ylabel=plots.wrap(f"Cross-validated {label}", 36))
        axes.locator_params(axis="x", nbins=6)
        plots.legend(made, entries)
        which = "" if len(own) <= MAX_BARS else ", for the two ringed settings"
        caption = (
            f"each setting's mean {label} against its scoring time. Bars are ± 1 sd over the folds{which}. "
            "Filled points cannot be told from the best; hollow ones are worse."
        )
        yield search.plot_of(model, result, "score_against_time", made, caption)


def winner_scores(result: Result) -> Plot:
    label, level, table = result.facts["metric_label"], result.facts["level"], result.tables["test"]
    made, axes = plots.interval_rows(
        table["model"], table["score"], table["low"], table["high"], f"The winner's {label}"
    )
    made.set_figheight(made.get_figheight() + 0.25 * len(table))
    rows, style = np.arange(len(table)), plots.series(1)
    axes.hlines(rows - 0.3, table["corrected_low"], table["corrected_high"], color=style["color"])
    (corrected,) = axes.plot(table["corrected"], rows - 0.3, linestyle="", **style)
    (own,) = axes.plot(table["cv_score"], rows - 0.3, "|", color=plots.INK, markersize=12)
    plots.legend(made, [(own, "cross-validated"), (corrected, "corrected"), (axes.lines[0], "test rows")])
    return Plot(
        "winner",
        made,
        f"The winner's own cross-validated {label}, the same corrected for having been picked, and its test "
        f"score. Bars are {wording.percent(level)} intervals.",
    )


def _named(axes: Any, settings: pd.DataFrame, searched: list[str]) -> list[tuple[Any, str]]:
    entries = []
    for i in range(len(settings)):
        row, style = settings.iloc[i : i + 1], plots.series(i)
        values = [(name, row[f"param_{name}"].iloc[0]) for name in searched]
        name = ", ".join(f"{k}={v:g}" if isinstance(v, float) else f"{k}={v}" for k, v in values)
        _bars(axes, row, style["color"])
        face = style["color"] if row["like_best"].all() else "white"
        (point,) = axes.plot(row["ms"], row["mean_test_score"], linestyle="", markerfacecolor=face, **style)
        entries.append((point, name))
    return entries


def _crowd(axes: Any, settings: pd.DataFrame) -> list[tuple[Any, str]]:
    few = len(settings) <= MAX_BARS
    _bars(axes, settings if few else settings[settings["best"] | settings["one_se"]], plots.GREY)
    entries = []
    for alike, name, colour, face in (
        (False, "worse than the best", plots.GREY, "white"),
        (True, "cannot be told from it", plots.COLOURS[0], plots.COLOURS[0]),
    ):
        own = settings[settings["like_best"] == alike]
        style = {"color": colour, "markerfacecolor": face, "markersize": 5 if few else 3.5}
        entries.append((axes.plot(own["ms"], own["mean_test_score"], "o", **style)[0], name))
    return entries


def _bars(axes: Any, settings: pd.DataFrame, colour: str) -> None:
    mean, sd = settings["mean_test_score"], settings["std_test_score"]
    axes.vlines(settings["ms"], mean - sd, mean + sd, color=colour, linewidth=1)
