"""Learning curves: a few in one frame, and more in a panel each."""

from typing import Any

import pandas as pd

from errbar import plots, wording

MOST_IN_ONE_FRAME = 4


def draw_curves(facts: dict[str, Any], curve: pd.DataFrame, forecast: pd.DataFrame | None) -> Any:
    models = list(dict.fromkeys(curve["model"]))
    apart = len(models) > MOST_IN_ONE_FRAME
    made, frames = plots.panels(len(models) if apart else 1, sharex=True, sharey=True)
    first = frames[0]
    entries: list[tuple[Any, str]] = []
    for i, model in enumerate(models):
        axes, later = frames[i * apart], None if forecast is None else forecast[forecast["model"] == model]
        if apart:
            others = curve.pivot(index="size", columns="model", values="mean")
            entries = [(axes.plot(others.index, others, color="#c9d1d9", linewidth=0.8)[0], "other models")]
            axes.set_title(plots.wrap(model, 28), fontsize=10)
        shift = 1 if apart else 1 + 0.06 * (2 * i + 1 - len(models)) / len(models)  # no bar hides another
        line = _draw_one(axes, curve[curve["model"] == model], later, plots.series(0 if apart else i), shift)
        entries += [] if apart else [(line, model)]
    band = first.fill_between([], [], color=plots.GREY, alpha=0.25, linewidth=0)
    entries.append((band, f"{wording.percent(facts['level'])} interval"))
    entries.append((first.plot([], [], "|", color=plots.GREY, markersize=12)[0], "± 1 sd"))
    if forecast is not None:
        entries.append((first.plot([], [], "--", color=plots.GREY)[0], "forecast"))
    plots.rein_in(first, [*curve["mean"], *([] if forecast is None else forecast["estimate"])])
    marks = [plots.baseline(axes, facts["baseline"]) for axes in frames]
    entries += marks[0]
    plots.log_axis(
        first, [*curve["size"], *([] if forecast is None else forecast["size"])], 3 if apart else 7
    )
    for axes in frames[-2:]:
        axes.set_xlabel(f"Training {facts['size_unit']} (log scale)")
    for axes in frames[::2]:
        axes.set_ylabel(facts["metric_label"])
    plots.legend(made, entries)
    return made


def _draw_one(
    axes: Any, own: pd.DataFrame, later: pd.DataFrame | None, style: dict[str, Any], shift: float
) -> Any:
    band = {"color": style["color"], "linewidth": 0}
    (line,) = axes.plot(own["size"], own["mean"], **style)
    axes.fill_between(own["size"], own["low"], own["high"], alpha=0.18, **band)
    spread = own["mean"] - own["sd"], own["mean"] + own["sd"]
    axes.vlines(own["size"] * shift, *spread, color=style["color"], linewidth=0.8)
    if later is not None and len(later):
        ahead = pd.concat([own.dropna(subset="mean").tail(1), later.rename(columns={"estimate": "mean"})])
        axes.plot(
            ahead["size"], ahead["mean"], "--", markerfacecolor="white", markevery=slice(1, None), **style
        )
        axes.fill_between(ahead["size"], ahead["low"], ahead["high"], alpha=0.09, **band)
    return line
