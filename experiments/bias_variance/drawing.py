"""The figures of the bias_variance experiment."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from errbar import Plot, Result, plots, wording

MAX_PANELS, MAX_TICKS = 7, 8
WIDE_RANGE = 50  # the ratio of totals from which the axis is logarithmic
TERMS = ("bias_squared", "variance", "total")


def of_polynomials(result: Result) -> Iterator[Plot]:
    table, repeats = result.tables["decomposition"], result.facts["repeats"]
    made, axes = plots.figure()
    lines = _terms(axes, table["order"], table)
    axes.set(xlabel="Order of the polynomial", ylabel="Mean squared error" + _scale(axes, table))
    axes.set_xticks(_spread(table["order"].to_numpy(), 2 * MAX_TICKS))
    plots.legend(made, list(zip(lines, ("bias²", "variance", "total"), strict=True)))
    yield Plot("decomposition", made, f"Bias², variance and their sum by order, over {repeats:,} data sets.")
    yield _fits(result.tables["fits"], result.tables["first_data_set"], repeats)


def of_models(result: Result) -> Iterator[Plot]:
    table, facts = result.tables["decomposition"], result.facts
    varied = table["order"].notna()
    if varied.any():
        yield _along(table[varied], facts)
    if not varied.all() or table["model"].nunique() > 1:
        yield _side_by_side(table.loc[table.groupby("model", sort=False)["total"].idxmin()], facts)


def _terms(axes: Any, x: Any, table: pd.DataFrame) -> list[Any]:
    return [axes.plot(x, table[term], **plots.series(i))[0] for i, term in enumerate(TERMS)]


def _scale(axes: Any, table: pd.DataFrame) -> str:
    """A log axis where one wild total would flatten the rest; returns what the axis label must add."""
    if not table["total"].max() > WIDE_RANGE * table["total"].min() > 0 or (table["variance"] < 0).any():
        return ""
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    return " (log scale)"


def _spread(values: np.ndarray, most: int) -> np.ndarray:
    return values[:: -(-len(values) // most)]


def _fits(fits: pd.DataFrame, points: pd.DataFrame, repeats: int) -> Plot:
    orders = _spread(fits["order"].unique(), MAX_PANELS)
    made, panels = plots.panels(len(orders) + 1, 1.9, sharex=True, sharey=True)
    (dots,) = panels[0].plot(points["x"], points["y"], "o", color=plots.GREY, markersize=3)
    panels[0].set_title("One data set")
    for axes, order in zip(panels[1:], orders, strict=True):
        own = fits[fits["order"] == order]
        single = axes.plot(own["x"], own.filter(like="fit_"), color=plots.COLOURS[5], linewidth=0.8)
        (mean,) = axes.plot(own["x"], own["mean"], "--", color=plots.COLOURS[1], linewidth=2, zorder=3)
        axes.set_title(f"Order {order}")
    for axes in panels:
        (truth,) = axes.plot(own["x"], own["truth"], color=plots.INK)
    values = np.r_[points["y"], own["truth"]]
    margin = 0.25 * (np.ptp(values) or max(abs(values[0]), 1))
    panels[0].set_ylim(values.min() - margin, values.max() + margin)
    for axes in panels[-2:]:
        axes.set_xlabel("x")
    for axes in panels[::2]:
        axes.set_ylabel("y")
    plots.legend(made, [(truth, "truth"), (dots, "data"), (single[0], "single fits"), (mean, "mean fit")])
    caption = (
        f"Fits to the first {len(single)} data sets, and the mean of all {repeats:,} fits. The gap between "
        "that mean and the truth is bias; the scatter of the single fits is variance."
    )
    return Plot("fits", made, caption)


def _along(table: pd.DataFrame, facts: dict[str, Any]) -> Plot:
    groups, level = table.groupby("model", sort=False), wording.percent(facts["level"])
    made, panels = plots.panels(len(groups), 2.6, sharey=True)
    ylabel = plots.wrap(
        wording.upper_first(facts["loss"]) + _scale(panels[0], table), 22 if len(groups) > 1 else 40
    )
    for axes, (model, own) in zip(panels, groups, strict=True):
        x = np.arange(len(own))
        lines = _terms(axes, x, own)
        band = axes.fill_between(x, own["low"], own["high"], color=plots.COLOURS[2], alpha=0.18, linewidth=0)
        ticks = _spread(x, MAX_TICKS if len(groups) > 1 else 2 * MAX_TICKS)
        labels = [plots.wrap(_value(value), 12, 2) for value in own["order"].iloc[ticks]]
        crowded = len(labels) * max(map(len, labels)) > (22 if len(groups) > 1 else 50)
        axes.set_xticks(ticks, labels, rotation=40 * crowded, ha="right" if crowded else "center")
        axes.set(xlabel=plots.wrap(own["parameter"].iloc[0]), title=plots.wrap(model))
    for axes in panels[::2]:
        axes.set_ylabel(ylabel)
    names = (facts["bias"], facts["variance"], "total", f"{level} interval")
    plots.legend(made, list(zip([*lines, band], names, strict=True)))
    caption = (
        f"The {facts['loss']} and its two parts at each value. The band is the total's {level} interval."
    )
    return Plot("decomposition", made, caption)


def _side_by_side(best: pd.DataFrame, facts: dict[str, Any]) -> Plot:
    level, rows = wording.percent(facts["level"]), np.arange(len(best))
    names = [
        plots.wrap(row.model if pd.isna(row.order) else f"{row.model}, {row.parameter}={_value(row.order)}")
        for row in best.itertuples()
    ]
    made, axes = plots.figure(height=1.1 + 0.65 * len(best))
    bars = [
        axes.barh(rows + 0.25 * (i - 1), best[term], 0.23, color=plots.COLOURS[i])
        for i, term in enumerate(TERMS)
    ]
    interval = axes.hlines(rows + 0.25, best["low"], best["high"], color=plots.INK)
    axes.set_yticks(rows, names)
    axes.set(xlabel=wording.upper_first(facts["loss"]), ylim=(len(best) - 0.4, -0.6))
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="y", visible=False)
    labels = (facts["bias"], facts["variance"], "total", f"{level} interval")
    plots.legend(made, list(zip([*bars, interval], labels, strict=True)))
    at = ", at its best value" * bool(best["order"].notna().any())
    caption = f"Each model's {facts['loss']} and its two parts{at}. The line is the total's {level} interval."
    return Plot("models", made, caption)


def _value(value: Any) -> str:
    return value if isinstance(value, str) else f"{value:g}"
