"""The learning curve's forecast: its tables, and its answer to "would more data help?"."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from errbar import Answer, Context, Result, wording
from errbar.stats.forecast import Curve, fit_curve

from .peak import peak_between

_COLUMNS = ["model", "size", "estimate", "low", "high", "gain", "gain_low", "gain_high"]
_THAN = {"yes": "is more than", "no": "is less than", "unclear": "may be more or less than"}


def add_forecast(
    context: Context,
    result: Result,
    points: pd.DataFrame,
    draws: pd.DataFrame,
    sizes: list[int],
    target: float | None,
    too_few: str,
) -> None:
    """`points` is the curve of `draws` made without replacement. Verdicts replace the plain answers.

    `too_few` is the clause of the curve's intervals, where the table can support no verdict.
    """
    data, today = context.data, context.data.size_of(context.data.pool)
    usable = points[points["failed"] <= points["repeats"] / 2].sort_values("size")
    rows, backtests, answers = [], [], []
    for plain in result.answers:
        own = usable[usable["model"] == plain.about]
        if too_few:
            answers.append(_declined(plain, too_few, "Collect more of them."))
            continue
        # A rise from the worst possible score says nothing of when, or whether, it will come.
        if own.empty or (context.metric.sign > 0 and own["mean"].iloc[-1] == context.metric.low):
            answers.append(
                _declined(plain, "too many draws failed" if own.empty else "it has not begun to rise")
            )
            continue
        model = next(each for each in context.models if each.label == plain.about)
        rows_each = len(data.pool) / today
        if peak := peak_between(context, model, own["size"].iloc[-1] * rows_each, sizes[-1] * rows_each):
            reason = (
                f"a least-squares fit of {peak:,} terms is at its worst near {peak:,} rows and improves "
                "fast after that, which the sizes measured do not show"
            )
            cure = f"Use fewer features or a tuned penalty, or measure beyond {2 * peak:,} rows."
            answers.append(_declined(plain, reason, cure))
            continue
        errors = _errors(draws[draws["model"] == plain.about], own["size"])
        curve = fit_curve(own["size"], own["mean"], context.metric.name, errors)
        backtests += [{"model": plain.about} | asdict(each) for each in curve.backtest]
        if curve.declined:
            answers.append(_declined(plain, curve.declined))
            continue
        start = today if sizes[0] > today else int(own["size"].iloc[-1])
        rows += [_row(context, curve, own.iloc[-1], start, size) for size in sizes]
        answers.append(_answer(context, plain, curve, start, sizes[0], target))
    result.answers = answers
    result.tables["forecast"] = table = pd.DataFrame(rows, columns=_COLUMNS)
    if data.group:
        table.insert(2, "rows", table["size"] * len(data.pool) / today)
    if backtests:
        result.tables["backtest"] = pd.DataFrame(backtests)


def _errors(draws: pd.DataFrame, sizes: pd.Series) -> pd.Series | None:
    """Each mean's noise against its neighbour's. The luck of a split moves all sizes alike, and cancels."""
    steps = draws.pivot(index="repeat", columns="size", values="score")[sizes].diff(axis=1)
    errors = (steps.sem() / math.sqrt(2)).shift(-1).ffill()
    return errors if errors.notna().all() else None


def _declined(plain: Answer, reason: str, cure: str = "More repeats or more data may settle it.") -> Answer:
    text = f"This curve cannot be forecast: {reason}. {cure} {plain.text}"
    return Answer(plain.about, "unclear", text)


def _row(context: Context, curve: Curve, end: pd.Series, start: int, size: int) -> list[Any]:
    """A forecast score is unsure of the curve's future, and also of where the measured curve stands."""
    ahead, gain, metric = (
        curve.at(size, context.level),
        curve.gain(size, context.level, start),
        context.metric,
    )
    low = ahead.estimate - math.hypot(ahead.estimate - ahead.low, end["mean"] - end["low"])
    high = ahead.estimate + math.hypot(ahead.high - ahead.estimate, end["high"] - end["mean"])
    bounds = np.clip([low, high], metric.low, metric.high)
    return [end["model"], size, ahead.estimate, *bounds, gain.estimate, gain.low, gain.high]


def _answer(
    context: Context, plain: Answer, curve: Curve, start: int, size: int, target: float | None
) -> Answer:
    metric, unit = context.metric, context.data.size_unit
    score, gain = curve.at(start, context.level).estimate, curve.gain(size, context.level, start)
    bar = context.min_effect(score)
    verdict = gain.verdict(bar)
    text = (
        f"Going from {start:,} to {size:,} {unit} should {'raise' if metric.sign > 0 else 'lower'} its "
        f"{metric.label} by {wording.span(gain)}. That {_THAN[verdict]} the {wording.number(bar)} worth "
        "acting on."
    )
    if verdict == "unclear":
        for level in (each for each in (0.9, 0.8) if each < context.level):
            if (lean := curve.gain(size, level, start).verdict(bar)) != "unclear":
                side = "more" if lean == "yes" else "less"
                text += f" It is probably {side}: all of the {level:.0%} interval is."
                break
        text += f" To settle it, add some of those {unit} and run this again."
    text += f" {plain.text}"
    if target is not None and metric.sign * (score - target) >= 0:
        text += f" The target of {target:g} is already met."
    elif target is not None and (needed := curve.size_for(target)):
        text += f" The target of {target:g} would take about {wording.round_up(needed):,} {unit}."
    elif target is not None:
        text += f" The target of {target:g} is beyond what this curve is forecast to reach."
    return Answer(plain.about, verdict, text)
