"""Is one model really better than another? Paired differences on the same splits."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field

import errbar
from errbar import Answer, Context, Headline, InputError, Interval, Plot, Resampling, Result, plots, wording
from errbar.stats.intervals.multiple import holm

MAX_DRAWN_PAIRS = 15

#: Each model's score, and the gain of one model over another at a given level.
Evidence = tuple[list[Interval], Callable[[int, int, float], Interval]]


@errbar.register("compare")
class Compare(errbar.Experiment):
    class Settings(errbar.Settings):
        repeats: int = Field(ge=2)

    settings: Settings

    def check(self, context: Context) -> int:
        if len(context.models) < 2:
            raise InputError("models: compare needs two or more, as in models=[logistic,forest].")
        if context.data.test is not None:
            return sum(model.fits for model in context.models)
        return self._resampling(context).fits

    def run(self, context: Context) -> Result:
        data, metric, labels = context.data, context.metric, [model.label for model in context.models]
        scores, difference = self._procedures(context) if data.test is None else self._fitted(context)
        ranked = sorted(range(len(labels)), key=lambda i: -metric.sign * scores[i].estimate)
        pairs = list(itertools.combinations(ranked, 2))
        level = 1 - (1 - context.level) / len(pairs)  # Bonferroni: all the intervals hold together
        gains = [difference(a, b, level) for a, b in pairs]
        bars = [context.min_effect(scores[b].estimate) for _, b in pairs]
        differences = pd.DataFrame(
            [
                (labels[a], labels[b], g.estimate, g.low, g.high)
                for (a, b), g in zip(pairs, gains, strict=True)
            ],
            columns=["a", "b", "difference", "low", "high"],
        ).assign(p=holm(np.array([gain.p for gain in gains], dtype=float)), min_effect=bars)
        means = [(labels[i], scores[i].estimate, scores[i].low, scores[i].high) for i in ranked]
        return Result(
            question="Is one model really better than another?",
            answers=[
                _answer(context, labels[a], labels[b], gain, bar, scores[a])
                for (a, b), gain, bar in zip(pairs, gains, bars, strict=True)
            ],
            tables={
                "differences": differences,
                "scores": pd.DataFrame(means, columns=["model", "mean", "low", "high"]),
            },
            method=self._method(context, gains),
            headlines=[Headline(label, metric.label, *numbers) for label, *numbers in means],
            captions={
                "differences": f"How much better a's {metric.label} is than b's; p tests for no difference.",
                "scores": f"Each model's {metric.label}. Overlap says little: the differences are paired.",
            },
        )

    def _resampling(self, context: Context) -> Resampling:
        whole = errbar.split_sizes(context.data)[0]
        return Resampling(context, context.models, [whole], self.settings.repeats, "subsample")

    def _procedures(self, context: Context) -> Evidence:
        draws = self._resampling(context).run("compare")
        scores = [draws.score(i, draws.pool) for i in range(len(context.models))]
        return scores, lambda a, b, level: draws.difference(a, b, draws.pool, level)

    def _fitted(self, context: Context) -> Evidence:
        split = context.holdout()
        kept = context.evaluate("compare", context.models, [split], keep=[context.metric.needs]).predictions
        scores = [context.fitted_score(split.test, kept[i, 0]) for i in range(len(context.models))]
        return scores, lambda a, b, level: context.fitted_difference(
            split.test, kept[a, 0], kept[b, 0], level
        )

    def _method(self, context: Context, gains: list[Interval]) -> str:
        data, (train, test) = context.data, errbar.split_sizes(context.data)
        if data.test is None:
            text = (
                f"Every model was fitted and scored on the same {self.settings.repeats:,} random splits of "
                f"{train:,} training and {test:,} test {data.size_unit}. The intervals ({gains[0].method}) "
                "are about each procedure at that size, and allow for the splits sharing their data."
            )
        else:
            text = (
                "Every model was fitted once on all training data and scored on the same "
                f"{len(data.test):,} test rows. The intervals ({gains[0].method}) are about these fitted "
                "models; another training set could rank them otherwise."
            )
        if len(gains) > 1:
            text += (
                f" For {len(gains)} pairs, the differences' intervals are widened to hold together at "
                f"{wording.percent(context.level)} (Bonferroni), and p is corrected by Holm's method."
            )
        return f"{text} A yes needs the whole interval above the smallest difference worth acting on."

    def figures(self, result: Result) -> Iterator[Plot]:
        label, level = result.facts["metric_label"], wording.percent(result.facts["level"])
        pairs, scores = result.tables["differences"], result.tables["scores"]
        which = "each pair"
        if len(pairs) > MAX_DRAWN_PAIRS:
            pairs, which = (
                pairs[pairs["a"] == scores["model"][0]],
                "the leading model over each of the others",
            )
        one_leader = pairs["a"].nunique() == 1 and len(pairs) > 1
        names = [
            f"over {b}" if one_leader else f"{a} over {b}"
            for a, b in zip(pairs["a"], pairs["b"], strict=True)
        ]
        xlabel = f"Gain in {label}" + f" of {pairs['a'].iloc[0]}" * one_leader
        made = plots.gain_rows(names, pairs, "difference", xlabel)
        yield Plot(
            "differences",
            made,
            f"The gain in {label} for {which}, with {level} intervals that hold together.",
        )
        made, _ = plots.interval_rows(scores["model"], scores["mean"], scores["low"], scores["high"], label)
        yield Plot("scores", made, f"Each model's {label} with its {level} interval, best first.")


def _answer(context: Context, a: str, b: str, gain: Interval, bar: float, best: Interval) -> Answer:
    data = context.data
    tested = data.pool if data.test is None else data.test
    unit = data.size_unit if data.test is None else f"test {data.size_unit}"
    verdict, reason = wording.judge(gain, bar, data.size_of(tested), unit)
    lead = wording.span(replace(gain, level=context.level))
    text = f"{a} leads {b} in {context.metric.label} by {lead}. {reason}"
    if verdict != "yes" and gain.low > 0:
        text += " The lead is more than chance."
    if weak := context.against_nothing(best):
        text += f" But {a} scores {wording.span(best)}{weak}."
    return Answer(f"{a} over {b}", verdict, text)
