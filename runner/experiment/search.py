"""What searches over a grid have in common: their settings as columns, words and a figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..models.model import Model
from ..report import plots, wording
from ..stats.intervals.interval import Interval
from ..store.result import Result
from .cross_validation import CrossValidated as CrossValidated
from .cross_validation import cross_validate as cross_validate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .context import Context

MAX_TICKS = 7


def varied(model: Model) -> list[str]:
    """The parameters that take more than one value."""
    return [name for name, values in model.grid.items() if len(values) > 1]


def in_words(setting: Mapping[str, Any]) -> str:
    """Such as `C=0.5, kernel=linear`."""
    return ", ".join(f"{name}={_text(value)}" for name, value in setting.items()) or "as given"


def as_table(settings: Sequence[Mapping[str, Any]], prefix: str = "") -> pd.DataFrame:
    """A column for each parameter: of numbers if they tell its values apart, else of text, `None` too.

    A cell is empty only where a setting lacks the parameter.
    """
    table = {}
    for name in dict.fromkeys(name for setting in settings for name in setting):
        given = {row: setting[name] for row, setting in enumerate(settings) if name in setting}
        values, texts = list(given.values()), [_text(value) for value in given.values()]
        numeric = all(type(value) in (int, float) for value in values) and len({*values}) == len({*texts})
        table[prefix + name] = pd.Series(values if numeric else texts, index=list(given))
    return pd.DataFrame(table, index=range(len(settings)))


def written(context: "Context", model: Model) -> list[dict[str, Any]]:
    """`model.settings()` in the study's own words: class weights by label, and estimators by kind."""
    grid = context.config.models[model.label].get("grid", {})
    listed = {name: values if isinstance(values, list) else [values] for name, values in grid.items()}
    return replace(model, grid=listed).settings()


def winner_text(
    context: "Context", model: Model, winner: int, how: str, own: float, corrected: Interval, test: Interval
) -> str:
    """The setting at position `winner`: its `own` score, that without its luck, and its test score."""
    settings, metric = written(context, model), context.metric
    score = f"{how} {metric.label} is {wording.number(own)}"
    whole = " with all its trees and" * (how == "out-of-bag")
    text = f"There was one setting to try. Its {score}."
    if len(settings) > 1:
        text = (
            f"The best of {len(settings):,} settings is {in_words(settings[winner])}. Its {score}, or "
            f"{wording.span(corrected)}{whole} without the luck of having been picked."
        )
    return f"{text} On the test rows it is {wording.span(test)}{context.against_nothing(test)}."


def plot_of(model: str, result: Result, name: str, made: "Figure", caption: str) -> plots.Plot:
    """One model's figure. Among several models it gets a number and a title."""
    models = list(result.facts["searched"])
    if len(models) > 1:
        name = f"{name}_{models.index(model) + 1}"
        plots.title(made, model)
    return plots.Plot(name, made, f"{model}: {caption}")


def effect_plots(
    result: Result, table: str, score: str, ylabel: str, prefix: str = ""
) -> Iterator[plots.Plot]:
    """For each model, a panel for each parameter: the winner as that alone changes, among all settings.

    The table has the columns `model`, `best` and `score`, and `facts["searched"]` each model's `varied`.
    """
    settings, searched = result.tables[table], result.facts["searched"]
    for model, names in searched.items():
        if names:
            own = settings[settings["model"] == model]
            made = _effects(own, {prefix + name: name for name in names}, score, ylabel)
            caption = f"the effect of {names[0]}."
            if len(names) > 1:
                caption = (
                    "the effect of each parameter. The line changes it alone, with the others as in the "
                    "winner; a grey bar runs from the best to the worst of all settings with that value."
                )
            yield plot_of(model, result, "parameters", made, caption)


def _effects(table: pd.DataFrame, names: Mapping[str, str], score: str, ylabel: str) -> "Figure":
    winner = int(table["best"].to_numpy().argmax())
    made, panels = plots.panels(len(names), sharey=True)
    codes = {column: pd.factorize(table[column]) for column in names}
    differs = {column: code != code[winner] for column, (code, _) in codes.items()}
    changes, scores = np.sum(list(differs.values()), axis=0), table[score].to_numpy()
    for axes, (column, (code, values)) in zip(panels, codes.items(), strict=True):
        spread, alone = pd.Series(scores).groupby(code), changes == differs[column]
        bars = axes.vlines(range(len(values)), spread.min(), spread.max(), color="#c9d1d9", linewidth=6)
        (line,) = axes.plot(code[alone], scores[alone], **plots.series(0))
        (star,) = axes.plot(code[winner], scores[winner], "*", color=plots.COLOURS[1], markersize=13)
        ticks = range(0, len(values), -(-len(values) // MAX_TICKS))
        labels = [f"{values[i]:g}" if isinstance(values[i], float) else values[i] for i in ticks]
        room = (48 if len(names) == 1 else 22) // len(ticks)
        tilted = room < max(len(str(label)) for label in labels) <= 12
        style: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if tilted else {}
        axes.set_xticks(
            ticks, [plots.wrap(label, 12 if tilted else room + 1, 4) for label in labels], **style
        )
        axes.set(xlabel=plots.wrap(names[column], 24), xlim=(-0.5, len(values) - 0.5))
        axes.grid(axis="x", visible=False)
        axes.margins(y=0.1)
    for axes in panels[::2]:
        axes.set_ylabel(plots.wrap(ylabel, 40 if len(names) == 1 else 20))
    entries = [(star, "winner"), (line, "others as in the winner"), (bars, "range of all settings")]
    plots.legend(made, entries if len(names) > 1 else [entries[0], (line, "each setting")])
    return made


def _text(value: Any) -> str:
    return " ".join(str(value).split())
