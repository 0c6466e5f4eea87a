"""Would more data help? The score at several training sizes, and a forecast beyond them."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

import errbar
from errbar import Answer, Context, Evaluation, Headline, InputError, Plot, Result, wording

from .drawing import draw_curves
from .forecast import add_forecast

DEFAULT_SIZES, FORECAST_SIZES = 8, 6  # how many sizes a curve has by default, and a forecast at least
FORECAST_REPEATS = 50  # more would not narrow a forecast
MAX_BOOTSTRAP = 100  # times the training data

_CAPTIONS = {
    "curve": "The mean score at each size, the spread of single fits (sd), and the interval for the mean.",
    "forecast": "The score to expect at larger sizes, and the gain over today's data, each with its band.",
    "backtest": "What the curve's smaller sizes would have forecast for its largest, beside what they gave.",
    "forecast_curve": "The draws without replacement that the forecast rests on.",
    "draws": "Every fit's score; an empty one failed, or had too few test rows to be scored alone.",
}

Sizes = Annotated[list[PositiveInt], errbar.Listed]


@errbar.register("learning_curve")
class LearningCurve(errbar.Experiment):
    class Settings(errbar.Settings):
        sizes: Annotated[Sizes, Field(min_length=1)] | None
        repeats: PositiveInt | None
        sampling: Literal["subsample", "bootstrap"]
        forecast: Sizes | None
        target_score: float | None

    settings: Settings

    def check(self, context: Context) -> int:
        settings, data, metric = self.settings, context.data, context.metric
        pool, today = context.training_size, data.size_of(data.pool)
        settings.sizes = sorted(set(settings.sizes or default_sizes(data, pool)))
        settings.forecast = (
            [2 * today, 4 * today] if settings.forecast is None else sorted(set(settings.forecast))
        )
        largest, resampled = settings.sizes[-1], settings.sampling == "bootstrap"
        if largest > pool * (MAX_BOOTSTRAP if resampled else 1):
            held = "" if data.test is not None else f" once {today - pool:,} are held out for testing"
            cure = f"A bootstrap sample may be at most {MAX_BOOTSTRAP} times that."
            raise InputError(
                f"experiment.sizes: {largest:,} is more than the {pool:,} training {data.size_unit} there "
                f"are{held}. " + (cure if resampled else "Lower it, or put it in experiment.forecast.")
            )
        if settings.forecast and settings.forecast[0] <= min(largest, pool):
            raise InputError(
                f"experiment.forecast: {settings.forecast[0]:,} is within the measured curve. "
                f"Forecast sizes above {min(largest, pool):,}, or [] for none."
            )
        if settings.target_score is not None and not metric.low <= settings.target_score <= metric.high:
            raise InputError(
                f"experiment.target_score: {metric.label} lies between {metric.low:g} and {metric.high:g}."
            )
        return sum(context.count_fits(context.models, **design) for design in self._stages(context).values())

    def run(self, context: Context) -> Result:
        settings = self.settings
        designs = self._stages(context)
        stages = {
            name: context.evaluate(name, context.models, auxiliary=name != "curve", **design)
            for name, design in designs.items()
        }
        curves = {name: _curve_table(context, each) for name, each in stages.items()}
        last = curves["curve"].dropna(subset="mean").groupby("model", sort=False).tail(1)
        name = f"{context.metric.label} at the largest size"
        result = Result(
            question="Would more data help?" if settings.forecast else "How does the score grow with data?",
            answers=[_plain_answer(context, row) for row in last.itertuples()],
            tables={"curve": curves["curve"]},
            method=self._method(context, stages["curve"]),
            headlines=[
                Headline.of(row.model, name, stages["curve"], row.model, row.size)
                for row in last.itertuples()
            ],
            captions=dict(_CAPTIONS),
        )
        if settings.forecast:
            plain = {name: each for name, each in stages.items() if designs[name]["sampling"] == "subsample"}
            points = pd.concat(curves[name] for name in plain)
            draws = pd.concat(_draws_table(context, each) for each in plain.values())
            too_few = stages["curve"].score(0).too_few
            add_forecast(context, result, points, draws, settings.forecast, settings.target_score, too_few)
            if "forecast" in stages:
                result.tables["forecast_curve"] = points.iloc[
                    np.lexsort((points["size"], points["model"].factorize()[0]))
                ]
        result.tables["draws"] = _draws_table(context, stages["curve"])
        result.decision = _decision(context, result, last)
        return result

    def _stages(self, context: Context) -> dict[str, dict[str, Any]]:
        """The curve that was asked for, and whatever more a forecast needs: draws without replacement."""
        settings, data = self.settings, context.data
        assert settings.sizes is not None
        stages = {"curve": settings.model_dump(include={"sizes", "repeats", "sampling"})}
        if not settings.forecast:
            return stages
        pool = context.training_size
        have = settings.sizes if settings.sampling == "subsample" else []
        top = pool if settings.forecast[0] > pool else min(settings.sizes[-1], pool)
        if len(have) < FORECAST_SIZES or have[-1] < 0.75 * top:
            more = [
                size for size in default_sizes(data, top) if all(abs(math.log(size / n)) > 0.15 for n in have)
            ]
            if more:
                repeats = settings.repeats and min(settings.repeats, math.inf if have else FORECAST_REPEATS)
                stages["forecast"] = {"sizes": more, "repeats": repeats, "sampling": "subsample"}
        return stages

    def _method(self, context: Context, main: Evaluation) -> str:
        resampled = self.settings.sampling == "bootstrap"
        text = (
            f"At each size, training samples of {context.data.size_unit} were drawn "
            f"{'with' if resampled else 'without'} replacement, and every model was fitted on them with its "
            f"preprocessing. {main.describe()} sd is the spread between single fits."
        )
        if resampled:
            text += (
                " The intervals are about bootstrap samples, which score a little under fresh samples of "
                "the same size."
            )
        if self.settings.forecast:
            text += (
                " The forecast averages learning-curve shapes fitted to draws without replacement, and its "
                "band is calibrated on forecasts of public curves. It assumes that new data would be like "
                "today's."
            )
        return text

    def figures(self, result: Result) -> Iterator[Plot]:
        facts, level = result.facts, wording.percent(result.facts["level"])
        curve, forecast = result.tables["curve"], result.tables.get("forecast")
        ahead = forecast if forecast is not None and len(forecast) else None
        apart = "forecast_curve" in result.tables
        kind = "bootstrap samples" if self.settings.sampling == "bootstrap" else "training samples"
        dashed = f" Dashed lines are the forecast, with its {level} band."
        yield Plot(
            "learning_curve",
            draw_curves(facts, curve, None if apart else ahead),
            f"Mean {facts['metric_label']} over {curve['repeats'].max():,} {kind} of each size. Bands are "
            f"{level} intervals for the expected score; bars are ± 1 sd of single fits."
            + ("" if ahead is None or apart else dashed),
        )
        if ahead is not None and apart:
            made = draw_curves(facts, result.tables["forecast_curve"], ahead)
            yield Plot(
                "forecast", made, f"The curve of draws without replacement, with {level} intervals.{dashed}"
            )


def default_sizes(data: errbar.Dataset, top: int) -> list[int]:
    """Evenly spaced on a log scale, from where a sample is likely to hold every class up to `top`."""
    rows = max(20, len(data.pool) / 100)
    if data.classes:
        counts = np.bincount(data.y[data.pool])
        rows = max(rows, 5 * len(data.pool) / np.sort(counts[counts > 0])[(len(data.classes) - 1) // 2])
    start = min(max(rows * data.size_of(data.pool) / len(data.pool), 4), max(top / 8, 2), top)
    return sorted({min(wording.round_up(size), top) for size in np.geomspace(start, top, DEFAULT_SIZES)})


def _curve_table(context: Context, found: Evaluation) -> pd.DataFrame:
    rows = []
    for (label, size), fits in found.splits().groupby(["model", "size"], sort=False):
        score = found.score(label, size)
        row = {"model": label, "size": size} | ({"rows": fits["rows"].mean()} if context.data.group else {})
        row |= {"mean": score.estimate, "sd": fits["score"].std(ddof=0), "low": score.low, "high": score.high}
        if len(context.data.seen_test):
            row["mean_with_seen"] = found.with_seen(label, size)
        rows.append(row | {"failed": found.failed(label, size), "repeats": found.repeats})
    return pd.DataFrame(rows)


def _draws_table(context: Context, found: Evaluation) -> pd.DataFrame:
    return found.splits()[["model", "size", *(["rows"] if context.data.group else []), "repeat", "score"]]


def _decision(context: Context, result: Result, last: pd.DataFrame) -> str:
    """About the model that leads at the largest size, and any other that more data would help."""
    best = last.iloc[(context.metric.sign * last["mean"]).argmax()]
    verdicts = {answer.about: answer.answer for answer in result.answers}
    if verdicts[best["model"]] is None:
        score = errbar.Interval(best["mean"], best["low"], best["high"], context.level)
        reached = f"{context.metric.label} {wording.span(score)}"
        return f"With {best['size']:,} {context.data.size_unit}, {best['model']} reaches {reached}."
    whom = f"{best['model']}, the best model so far" if len(last) > 1 else best["model"]
    helped = [label for label, verdict in verdicts.items() if verdict == "yes" and label != best["model"]]
    text = {
        "yes": f"Get more labelled data: it should pay for {whom}.",
        "no": f"More labelled data would not pay for {whom}.",
        "unclear": f"It is unclear whether more labelled data would pay for {whom}. Add a small batch and "
        "measure again before you commit to more.",
    }[str(verdicts[best["model"]])]
    return f"{text} It should help {wording.listed(helped)}." if helped else text


def _plain_answer(context: Context, row: Any) -> Answer:
    score = errbar.Interval(row.mean, row.low, row.high, context.level)
    text = f"Trained on {row.size:,} {context.data.size_unit}, its {context.metric.label} is"
    return Answer(row.model, None, f"{text} {wording.span(score)}{context.against_nothing(score)}.")
