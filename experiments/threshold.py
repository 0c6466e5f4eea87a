"""Where should the probabilities be cut, given what each kind of mistake costs?"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

import errbar
from errbar import (
    Answer,
    Context,
    Evaluation,
    Headline,
    Metric,
    Model,
    Plot,
    Prediction,
    Procedure,
    Result,
    plots,
    wording,
)

USUAL = np.nextafter(0.5, 1)  # a row is flagged from its cut upwards, and a tie is not flagged by default
NO_ONE = np.nextafter(1.0, 2)
#: The cuts that the curve shows, closer together near 0 and 1.
CURVE = np.round(np.sin(np.linspace(0, np.pi / 2, 33)) ** 2, 3)
RESAMPLES = 200
_CAPTIONS = {
    "thresholds": "The cut to use, a row's mean cost with it, and what that saves over a cut at 0.5. flagged "
    "is the share of rows that it flags, precision the share of those that are positive, and recall the "
    "share of positives that it catches.",
    "cost_curve": "A row's mean cost at each fixed cut, on held-out predictions.",
}


@errbar.register("threshold")
class Threshold(errbar.Experiment):
    class Settings(errbar.Settings):
        false_negative: float = Field(gt=0, le=1e12)
        false_positive: float = Field(gt=0, le=1e12)
        repeats: int | None = Field(ge=2)

    settings: Settings
    given_predictions = True
    minimise = True

    def check(self, context: Context) -> int:
        context.require_probabilities()
        return context.count_fits(self._procedures(context), repeats=self.settings.repeats)

    def run(self, context: Context) -> Result:
        settings, procedures = self.settings, self._procedures(context)
        found = context.evaluate(
            "threshold", procedures, keep=["proba"], metrics=[self._cost()], repeats=settings.repeats
        )
        share = context.data.y[found.tested].mean()
        extremes = {
            "everyone": (1 - share) * settings.false_positive,
            "no one": share * settings.false_negative,
        }
        rows, answers = zip(
            *(_answer(context, found, model.label, extremes) for model in context.models), strict=True
        )
        curve = [
            (model.label, cut, *found.score(f"{model.label} at 0.5", metric=self._cost(cut)).ends)
            for model in context.models
            for cut in CURVE
        ]
        best = int(np.argmin([row["cost"] for row in rows]))
        headlines = [Headline.of(model.label, "mean cost", found, model.label) for model in context.models]
        costs = (
            f"a missed positive costs {settings.false_negative:g} and a false alarm "
            f"{settings.false_positive:g}"
        )
        return Result(
            question="Would another cut than 0.5 cost less?",
            decision=f"If {costs}, {_decision(rows[best], answers[best], extremes)}",
            answers=answers,
            tables={
                "thresholds": pd.DataFrame(rows),
                "cost_curve": pd.DataFrame(curve, columns=["model", "threshold", "cost", "low", "high"]),
            },
            method=(
                f"Here {costs}. In each training sample the cheapest cut was chosen on predictions held out "
                "inside it, averaged over resamples of them, and its cost was paid on the test rows. The cut "
                "to use is the median of those choices. It was compared with a cut at 0.5. "
                f"{found.describe()}"
            ),
            headlines=sorted(headlines, key=lambda headline: headline.value),
            captions=dict(_CAPTIONS),
            facts={"extremes": extremes, "metric_meaning": f"Cost is the mean over rows, where {costs}."},
        )

    def adjustment(self, result: Result, label: str) -> Callable[[Prediction], Prediction] | None:
        row = result.tables["thresholds"].set_index("model").loc[label]
        return None if row["gain_high"] < 0 else partial(cut_at, float(row["threshold"]))

    def _procedures(self, context: Context) -> list[Procedure]:
        costs = self.settings.false_negative, self.settings.false_positive
        return [
            procedure
            for model in context.models
            for procedure in (
                Procedure(model.label, partial(_tuned, model, *costs), model, fits=Model.TUNING_FOLDS),
                Procedure(f"{model.label} at 0.5", partial(_untuned, model), model),
            )
        ]

    def _cost(self, cut: float | None = None) -> Metric:
        """Of the predicted classes or, with `cut`, of the probabilities cut there."""
        costs = self.settings.false_negative, self.settings.false_positive
        return Metric.mean_loss(
            "cost", partial(_costs, *costs, cut), "value" if cut is None else "proba", max(costs)
        )

    def figures(self, result: Result) -> Iterator[Plot]:
        made, axes = plots.figure()
        chosen, entries = result.tables["thresholds"].set_index("model"), []
        for i, (model, own) in enumerate(result.tables["cost_curve"].groupby("model", sort=False)):
            style = plots.series(i)
            axes.plot(own["threshold"], own["cost"], color=style["color"])
            axes.fill_between(
                own["threshold"], own["low"], own["high"], color=style["color"], alpha=0.15, lw=0
            )
            (mark,) = axes.plot(*chosen.loc[model, ["threshold", "cost"]], markersize=9, mec="white", **style)
            entries.append((mark, f"{model}, cut at {_in_words(chosen['threshold'][model])}"))
        extremes, curve = result.facts["extremes"], result.tables["cost_curve"]
        top = 1.25 * max(min(extremes.values()), curve["cost"][curve["threshold"] == 0.5].max())
        if 0 < top < axes.get_ylim()[1]:  # a cut that costs more than that is of no interest
            axes.set_ylim(0, top)
        for (who, cost), dashes in zip(extremes.items(), (":", "-."), strict=True):
            if cost <= axes.get_ylim()[1]:
                entries.append((axes.axhline(cost, color=plots.GREY, linestyle=dashes), f"flag {who}"))
        axes.axvline(0.5, color=plots.GREY, linewidth=1)
        axes.set(xlabel="Flag a row from this probability", ylabel="Mean cost of a row", xlim=(-0.02, 1.02))
        plots.legend(made, entries)
        level = wording.percent(result.facts["level"])
        yield Plot(
            "cost_curve",
            made,
            f"The cost at each cut, with {level} intervals. A marker is the cut to use, at its honest cost.",
        )


def cheapest_cut(y: np.ndarray, p: np.ndarray, costs: tuple[float, float], rng: np.random.Generator) -> float:
    """The best cut of one sample follows its noise, so this averages that of many resamples."""
    shares = np.linspace(0, 1, 101)
    marks = np.unique(
        np.quantile(p, shares, method="lower").tolist()
        + np.quantile(p[y == 1], shares, method="lower").tolist()
    )
    distinct = np.unique(p)
    below = distinct[np.maximum(distinct.searchsorted(marks) - 1, 0)]
    cuts = np.r_[0, ((marks + below) / 2)[1:], NO_ONE]
    band = np.searchsorted(marks, p, "right") - 1
    positives, negatives = (
        rng.poisson(np.bincount(band[y == c], minlength=len(marks)), (RESAMPLES, len(marks))) for c in (1, 0)
    )
    spared = np.pad((costs[0] * positives - costs[1] * negatives).cumsum(axis=1), ((0, 0), (1, 0)))
    best = cuts[spared.argmin(axis=1)]
    return float(np.median(best) if np.median(best) in (0, NO_ONE) else best.mean())


def cut_at(cut: float, prediction: Prediction) -> Prediction:
    return replace(prediction, value=(prediction.fields()["proba"][:, 1] >= cut).astype(np.intp))


def _tuned(model: Model, false_negative: float, false_positive: float, trial: "errbar.Trial") -> Prediction:
    rows, held_out = trial.held_out(model)
    cut = cheapest_cut(
        trial.data.y[rows], held_out.fields()["proba"][:, 1], (false_negative, false_positive), trial.rng
    )
    trial.note(cut=cut)
    return cut_at(cut, trial.predict(model))


def _untuned(model: Model, trial: "errbar.Trial") -> Prediction:
    return cut_at(USUAL, trial.predict(model))


def _costs(
    false_negative: float, false_positive: float, cut: float | None, y: np.ndarray, output: np.ndarray
) -> np.ndarray:
    flagged = output == 1 if cut is None else output[:, 1] >= cut
    return np.where(y == 1, false_negative * ~flagged, false_positive * flagged)


def _answer(
    context: Context, found: Evaluation, label: str, extremes: dict[str, float]
) -> tuple[dict[str, Any], Answer]:
    cut = float(np.median([note["cut"] for note in found.notes(label).values()]))
    cost, usual = found.score(label), found.score(f"{label} at 0.5")
    gain = found.difference(label, f"{label} at 0.5")
    precision, recall = (found.score(label, metric=name).estimate for name in ("precision", "recall"))
    flagged = found.held_out(label)[2].fields()["value"].mean()
    row = dict(zip(("model", "threshold", "cost", "low", "high"), (label, cut, *cost.ends), strict=True))
    row |= dict(zip(("gain", "gain_low", "gain_high"), gain.ends, strict=True))
    bar = context.min_effect(usual.estimate)
    row |= {"precision": precision, "recall": recall, "flagged": flagged, "min_effect": bar}
    verdict, reason = context.judge(gain, bar, found)
    text = (
        f"A cut at {_in_words(cut)} flags {flagged:.1%} of the rows and catches {recall:.1%} of the "
        f"positives. A row then costs {wording.number(cost.estimate)} in place of "
        f"{wording.number(usual.estimate)} at 0.5: {wording.change(gain)}. {reason} Flagging everyone would "
        f"cost {wording.number(extremes['everyone'])}, and flagging no one "
        f"{wording.number(extremes['no one'])}."
    )
    return row, Answer(label, verdict, text)


def _decision(best: dict[str, Any], answer: Answer, extremes: dict[str, float]) -> str:
    simplest = min(extremes, key=extremes.__getitem__)
    if best["high"] >= extremes[simplest]:
        return f"flag {simplest} for now: no model has been shown to do better than that."
    cut = f"the rows to which {best['model']} gives a probability of {_in_words(best['threshold'])} or more"
    if answer.answer == "yes":
        return (
            f"flag {cut}. That saves {best['gain'] / (best['cost'] + best['gain']):.0%} of the cost at 0.5."
        )
    if answer.answer == "unclear" and best["gain_low"] > 0:
        return f"flag {cut} for now. That is cheaper than a cut at 0.5, though perhaps by little."
    if answer.answer == "unclear" and best["gain"] > best["min_effect"]:
        return f"flag {cut} for now. That looks cheaper than a cut at 0.5, but it is not proven."
    return f"keep the cut at 0.5 for {best['model']}: no other has been shown to save anything that matters."


def _in_words(cut: float) -> str:
    return "1" if cut >= 1 else f"{cut:.2g}" if cut < 0.9 else f"{cut:.4g}"
