"""The figures of self-training."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from errbar import Plot, Result, plots, wording

from .chain import CLASSIC


def draw(result: Result) -> Iterator[Plot]:
    facts, gains, chains = result.facts, result.tables["gains"], result.tables["chains"]
    yield _gains(gains, facts["metric_label"], wording.percent(facts["level"]))
    repeated, models = chains["repetition"].nunique() > 1, list(dict.fromkeys(gains["model"]))
    bands = " Lines are means over the repetitions, and bands ± 1 sd between them." * repeated

    made, panels = plots.panels(len(models), sharey=True)
    for i, (axes, model) in enumerate(zip(panels, models, strict=True)):
        entries = _lines(axes, chains[(chains["model"] == model) & (chains["round"] > 0)], "added", repeated)
        axes.set(title=plots.wrap(model, 26, 2), ylabel="" if i % 2 else "Rows added")
    panels[0].set_ylim(bottom=0)
    plots.legend(made, entries)
    yield Plot("added", made, f"The unlabelled rows added in each round.{bands}")

    labels = CLASSIC
    if facts["metric"] not in labels:
        labels = {"score": facts["metric_label"]} | labels
    whose = "of the positive class" if facts["task"] == "binary" else "averaged over the classes"
    for number, model in enumerate(models, start=1):
        made, panels = plots.panels(len(labels), height=1.9)
        for axes, (column, label) in zip(panels, labels.items(), strict=True):
            entries = _lines(axes, chains[chains["model"] == model], column, repeated)
            axes.set(ylabel=wording.upper_first(label))
        plots.legend(made, entries)
        plots.title(made, model)
        yield Plot(
            "scores" + f"_{number}" * (len(models) > 1),
            made,
            f"{model}: test scores after each round; round 0 uses labelled rows alone. Precision, recall "
            f"and F1 are {whose}.{bands}",
        )


def _gains(gains: pd.DataFrame, label: str, level: str) -> Plot:
    names = [f"{model} at {at:g}" for model, at in zip(gains["model"], gains["threshold"], strict=True)]
    made = plots.gain_rows(names, gains, "gain", f"Gain in {label}")
    caption = (
        f"The last round against round 0, with {level} intervals that hold together over the thresholds."
    )
    return Plot("gains", made, caption)


def _lines(axes: Any, chains: pd.DataFrame, column: str, repeated: bool) -> list[tuple[Any, str]]:
    entries = []
    for i, (threshold, own) in enumerate(chains.groupby("threshold")):
        values, style = own.groupby("round")[column], plots.series(i)
        mean, sd = values.mean(), values.std(ddof=0)
        (line,) = axes.plot(mean.index, mean, markersize=3.5, markevery=len(mean) // 30 + 1, **style)
        axes.fill_between(mean.index, mean - sd, mean + sd, color=style["color"], alpha=0.12, linewidth=0)
        entries.append((line, f"threshold {threshold:g}"))
    axes.set(xlabel="Round")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    band = axes.fill_between([], [], color=plots.GREY, alpha=0.25, linewidth=0)
    return entries + [(band, "± 1 sd")] * repeated
