"""Can the probabilities be trusted? What recalibrating them would add, and where they are off."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit, logit

import errbar
from errbar import (
    Answer,
    Context,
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

MAX_BANDS, BAND_ROWS = 10, 20
#: A probability of exactly 0 or 1 counts as no further from it than this, which is half a vote in a hundred.
MOST_DOUBT = 0.005
_CAPTIONS = {
    "calibration": "What recalibrating takes off the Brier score. Honest probabilities have a slope of 1 "
    "and an intercept of 0; a slope under 1 is overconfident.",
    "reliability": "Bands of predicted probability, and the share of each band that is positive.",
}


@errbar.register("calibration")
class Calibration(errbar.Experiment):
    class Settings(errbar.Settings):
        repeats: int | None = Field(ge=2)

    settings: Settings
    given_predictions = True
    minimise = True

    def check(self, context: Context) -> int:
        context.require_probabilities()
        return context.count_fits(_procedures(context), repeats=self.settings.repeats)

    def run(self, context: Context) -> Result:
        brier, labels = Metric.named("brier"), [model.label for model in context.models]
        found = context.evaluate(
            "calibration", _procedures(context), metrics=[brier], keep=True, repeats=self.settings.repeats
        )
        rows, bands, answers, mendings, advice = [], [], [], {}, {}
        for label in labels:
            score, gain = found.score(label), found.difference(f"{label}, recalibrated", label)
            tested, _, prediction = found.held_out(label)
            p, once = prediction.fields()["proba"][:, 1], np.sort(np.unique(tested, return_index=True)[1])
            slope, intercept, _ = fit_line(context.data.y[tested], p)
            own, off, least_miss = _reliability(context, tested[once], p[once])
            verdict, reason = context.judge(gain, bar := context.min_effect(score.estimate), found)
            advice[label] = _advice(context, verdict, score, is_off=least_miss > bar)
            text = (
                f"Its Brier score is {wording.number(score.estimate)}, and recalibrating brings "
                f"{wording.change(gain)}. {reason} {off}"
            )
            rows.append((label, *gain.ends, slope, intercept))
            bands.append(own.assign(model=label)[["model", *own.columns]])
            answers.append(Answer(label, verdict, text))
            mendings[label] = np.median(
                [note["line"] for note in found.notes(f"{label}, recalibrated").values()], axis=0
            )
        headlines = [Headline.of(label, brier.label, found, label) for label in labels]
        return Result(
            question="Would recalibrating the probabilities help?",
            decision=_decision(advice),
            answers=answers,
            tables={
                "calibration": pd.DataFrame(
                    rows, columns=["model", "gain", "low", "high", "slope", "intercept"]
                ),
                "reliability": pd.concat(bands, ignore_index=True),
            },
            method=(
                "In each training sample a logistic curve was fitted to the log odds of predictions held out "
                "inside it (Platt scaling), and applied to the test rows. The model was compared with and "
                f"without it in Brier score. {found.describe()} The reliability curve has each row's first "
                "held-out prediction, in bands of about equally many rows."
            ),
            headlines=sorted(headlines, key=lambda headline: headline.value),
            captions=dict(_CAPTIONS),
            facts={"lines": mendings, "metric_meaning": brier.meaning},
        )

    def adjustment(self, result: Result, label: str) -> Callable[[Prediction], Prediction] | None:
        harms = result.tables["calibration"].set_index("model")["high"][label] < 0
        return None if harms else partial(recalibrate, tuple(result.facts["lines"][label]))

    def figures(self, result: Result) -> Iterator[Plot]:
        made, axes = plots.figure(height=4.2)
        table, entries = result.tables["reliability"], []
        for i, (model, own) in enumerate(table.groupby("model", sort=False)):
            (line,) = axes.plot(own["predicted"], own["observed"], **plots.series(i))
            axes.fill_between(
                own["predicted"], own["low"], own["high"], color=line.get_color(), alpha=0.15, lw=0
            )
            entries.append((line, model))
        top = min(1.1 * table[["predicted", "high"]].max(axis=None), 1)
        entries.append((axes.plot([0, top], [0, top], ":", color=plots.GREY)[0], "honest"))
        axes.set(xlabel="Predicted probability", ylabel="Share that is positive")
        plots.legend(made, entries)
        level = wording.percent(result.facts["level"])
        yield Plot(
            "reliability",
            made,
            "Below the dotted line the probabilities are too high, and above it too low. Bands are "
            f"{level} intervals.",
        )


def fit_line(y: np.ndarray, p: np.ndarray) -> tuple[float, float, float]:
    """The slope and intercept of a logistic regression on the log odds, and the doubt given to 0 and 1.

    The labels are drawn in by one row each (Platt, 1999), so that there is a line even for a perfect model.
    """
    from scipy.optimize import minimize

    unsure = np.minimum(p, 1 - p)
    doubt = min(float(np.quantile(unsure[unsure > 0], 0.01)) / 2, MOST_DOUBT) if unsure.any() else MOST_DOUBT
    x, target = _log_odds(p, doubt), np.where(y == 1, 1 - 1 / (y.sum() + 2), 1 / (len(y) - y.sum() + 2))

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        z = line[0] * x + line[1]
        errors = expit(z) - target
        return np.mean(np.logaddexp(0, z) - target * z), np.array([errors @ x, errors.sum()]) / len(x)

    slope, intercept = minimize(loss, [1.0, 0.0], jac=True, method="L-BFGS-B").x
    return slope, intercept, doubt


def recalibrate(line: tuple[float, ...], prediction: Prediction) -> Prediction:
    slope, intercept, doubt = line
    z = slope * _log_odds(prediction.fields()["proba"][:, 1], doubt) + intercept
    return replace(
        prediction, value=(z > 0).astype(np.intp), rank=z, proba=np.column_stack([expit(-z), expit(z)])
    )


def _log_odds(p: np.ndarray, doubt: float) -> np.ndarray:
    doubt = max(doubt, 1e-15)
    return logit(np.where((p == 0) | (p == 1), np.clip(p, doubt, 1 - doubt), np.clip(p, 1e-15, 1 - 1e-15)))


def _procedures(context: Context) -> list[Procedure]:
    return [
        procedure
        for model in context.models
        for procedure in (
            Procedure(model.label, partial(_as_it_is, model), model),
            Procedure(
                f"{model.label}, recalibrated", partial(_recalibrated, model), model, Model.TUNING_FOLDS
            ),
        )
    ]


def _as_it_is(model: Model, trial: "errbar.Trial") -> Prediction:
    return trial.predict(model)


def _recalibrated(model: Model, trial: "errbar.Trial") -> Prediction:
    rows, held_out = trial.held_out(model)
    trial.note(line=(line := fit_line(trial.data.y[rows], held_out.fields()["proba"][:, 1])))
    return recalibrate(line, trial.predict(model))


def _reliability(context: Context, rows: np.ndarray, p: np.ndarray) -> tuple[pd.DataFrame, str, float]:
    """The curve, a sentence on the bands that clearly miss, and the least Brier score that they cost."""
    count = int(np.clip(len(rows) // BAND_ROWS, 2, MAX_BANDS))
    band = np.searchsorted(np.quantile(p, np.linspace(0, 1, count + 1)[1:-1]), p)
    lines, least_miss = [], 0.0
    for inside in (band == each for each in np.unique(band)):
        all_positive, predicted = Prediction(np.ones(inside.sum(), dtype=np.intp)), p[inside].mean()
        share, wide = (
            context.fitted_score(rows[inside], all_positive, method, "accuracy", among)
            for method, among in (("wilson", 1), ("exact", count))
        )
        how = "too high" if predicted > wide.high else "too low" if predicted < wide.low else None
        least_miss += inside.mean() * np.nanmax([predicted - wide.high, wide.low - predicted, 0]) ** 2
        lines.append((predicted, *share.ends, inside.sum(), how))
    curve = pd.DataFrame(lines, columns=["predicted", "observed", "low", "high", "rows", "how"])
    places: dict[str, list[str]] = {}
    for (how, percent), alike in curve.groupby([curve.pop("how"), (100 * curve["predicted"]).round(1)]):
        observed = np.average(alike["observed"], weights=alike["rows"])
        places.setdefault(how, []).append(f"{percent:g}% (really {observed:.1%})")
    if not places:
        return curve, "No band of its probabilities is clearly off.", 0.0
    parts = [f"{how} near {wording.listed(own, 4)}" for how, own in places.items()]
    return curve, f"Its probabilities are {', and '.join(parts)}.", least_miss


def _advice(context: Context, verdict: str, score: errbar.Interval, *, is_off: bool) -> str:
    """What to do, with a place for the models' names. That recalibrating fails does not make them honest."""
    if verdict == "yes":
        return "Recalibrate {} before you rely on the probabilities."
    if context.metric.name == "brier" and context.against_nothing(score):
        return "Do not rely on the probabilities of {} yet: they are not clearly better than a constant."
    if is_off:
        return (
            "Do not take the probabilities of {} at face value: they are clearly off, and recalibrating on "
            "the training rows has not been shown to mend that."
        )
    if verdict == "no":
        return "Use the probabilities of {} as they are."
    return "For now, use the probabilities of {} as they are: no gain from recalibrating is proven."


def _decision(advice: dict[str, str]) -> str:
    alike = {text: [label for label in advice if advice[label] == text] for text in advice.values()}
    return " ".join(text.format(wording.listed(labels)) for text, labels in alike.items())
