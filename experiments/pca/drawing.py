"""The figures of the pca experiment."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from errbar import Plot, Result, plots, wording

MAX_FEATURES = 15


def draw(result: Result) -> Iterator[Plot]:
    tables, count = result.tables, result.facts["components"]
    yield _cost(tables["differences"], result.facts["metric_label"], wording.percent(result.facts["level"]))
    yield _variance(tables["components"], count)
    yield _loadings(tables["loadings"], tables["components"]["explained"])
    if len(tables.get("roc", ())):
        yield _roc(tables["roc"], count, result.facts["task"] == "multiclass")


def _cost(table: pd.DataFrame, label: str, level: str) -> Plot:
    made = plots.gain_rows(table["model"], table, "difference", f"{label} lost by the reduction")
    caption = f"The loss in {label} from all features to the components, with its paired {level} interval."
    return Plot("difference", made, f"{caption} Left of zero, the components do better.")


def _variance(table: pd.DataFrame, count: int) -> Plot:
    made, axes = plots.figure(height=3.4)
    x, few = table["component"], len(table) <= 40
    if few:
        own = axes.bar(x, 100 * table["explained"], color=plots.COLOURS[5])
    else:
        own = axes.fill_between(x, 100 * table["explained"], step="mid", color=plots.COLOURS[5])
    (total,) = axes.plot(x, 100 * table["cumulative"], color=plots.COLOURS[0], marker="o" if few else "")
    kept = axes.axvline(count, color=plots.COLOURS[1], linestyle="--")
    axes.set(xlabel="Component", ylabel="Share of the variance (%)", ylim=(0, 103))
    axes.locator_params(axis="x", integer=True)
    held = f"{count:,} kept: {table['cumulative'].iloc[count - 1]:.1%}"
    plots.legend(made, [(own, "each component"), (total, "running total"), (kept, held)])
    return Plot("explained_variance", made, "The share of the training rows' variance in each component.")


def _loadings(table: pd.DataFrame, explained: pd.Series) -> Plot:
    first = table[table["component"] <= 3]
    names = first.loc[first["component"] == 1, "feature"].to_numpy()
    weights = first["loading"].to_numpy().reshape(-1, len(names))
    shown = np.argsort(-np.abs(weights).max(axis=0), kind="stable")[:MAX_FEATURES]
    shown = shown[np.argsort(-np.abs(weights[0, shown]), kind="stable")]
    labels, rows = [plots.wrap(name, 28, 2) for name in names[shown]], np.arange(len(shown))
    height = 1.3 + len(shown) * (0.36 if any("\n" in label for label in labels) else 0.24)
    made, panels = plots.figure(1, len(weights), height, sharex=True, sharey=True, squeeze=False)
    for i, axes in enumerate(panels[0]):
        axes.barh(rows, weights[i, shown], color=plots.COLOURS[0])
        axes.axvline(0, color=plots.INK, linewidth=1)
        axes.set_title(f"Component {i + 1}\n{explained[i]:.1%}", fontsize=10)
        axes.set(xlabel="Loading", ylim=(len(shown) - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=3)
        axes.grid(axis="y", visible=False)
    panels[0, 0].set_yticks(rows, labels)
    which = "each column" if len(shown) == len(names) else f"the {len(shown)} heaviest columns"
    caption = f"The weight of {which} in the first components. Above each is its share of the variance."
    return Plot("loadings", made, caption)


def _roc(table: pd.DataFrame, count: int, averaged: bool) -> Plot:
    made, axes = plots.figure(height=4.2)
    entries = []
    for i, (model, own) in enumerate(table.groupby("model", sort=False)):
        for j, (features, curve) in enumerate(own.groupby("features", sort=False)):
            colour = plots.series(i if table["model"].nunique() > 1 else j)["color"]
            (line,) = axes.plot(curve["fpr"], curve["tpr"], "--" if j else "-", color=colour)
            name = "all features" if features == "all" else f"{count:,} component{'s' * (count > 1)}"
            entries.append((line, f"{model}, {name}"))
    entries.append((axes.plot([0, 1], [0, 1], ":", color=plots.GREY)[0], "guessing"))
    axes.set(xlabel="False positive rate", ylabel="True positive rate")
    plots.legend(made, entries)
    how = ", averaged over each class against the rest" * averaged
    return Plot("roc", made, f"ROC curves on the test rows{how}.")
