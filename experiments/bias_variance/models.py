"""Bias and variance on real data: each model refitted on bootstrap samples, and scored on one test set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

import errbar
from errbar import Answer, Context, Finding, Headline, InputError, Interval, Model, Result, RunError, wording

from . import decomposition, refits

SMALL_PART, LARGE_PART = 0.05, 0.25  # of the loss
MAX_VALUES = 100
#: The most predictions that are held at once, unless one model alone has more.
MAX_KEPT = 10_000_000
#: The metrics that a loss stands for, and AUC, which is in force without being asked for.
_ANSWERED = {"rmse", "r2", "brier", "accuracy", "error", "roc_auc"}
#: The answers are in the loss, so the page explains that and not the study's metric.
_MEANINGS = {
    "error rate": "The error rate is the share of rows predicted wrong.",
    "Brier score": "The Brier score is the mean squared error of the probabilities. Lower is better.",
    "mean squared error": "The mean squared error is in the target's units, squared. Lower is better.",
}


@dataclass(frozen=True)
class Variant:
    """A model at one value of the varied parameter; or as it is, with no `parameter`."""

    model: Model
    parameter: str | None = None
    value: Any = None

    @property
    def name(self) -> str:
        return self.model.label + f" at {self.parameter}={self.value}" * bool(self.parameter)


@dataclass(frozen=True)
class ModelStudy:
    repeats: int
    vary: dict[str, list[Any]]
    squared: bool

    def check(self, context: Context) -> int:
        if not self.squared and not context.data.classes:
            raise InputError(
                f"experiment.loss: zero_one needs classes, but '{context.data.target}' is read as a number. "
                "Choose squared, or set data.task."
            )
        if context.data.size_of((split := context.holdout()).train) < 2:
            raise InputError(f"data: bias_variance needs two or more training {context.data.size_unit}.")
        models = [variant.model for variant in self._variants(context)]
        return context.count_fits(models, **refits.design(context, split, self.repeats))

    def run(self, context: Context) -> Result:
        split, variants = context.holdout(), self._variants(context)
        metric, design = refits.loss_of(context, self.squared), refits.design(context, split, self.repeats)
        found = []
        step = max(MAX_KEPT // (self.repeats * len(split.test)), 1)
        for start in range(0, len(variants), step):
            models = [replace(each.model, label=each.name) for each in variants[start : start + step]]
            stage = "bootstrap" if not start else f"bootstrap from {models[0].label}"
            refitted = context.evaluate(
                stage, models, keep=[metric.needs], metrics=[metric], may_fail=True, **design
            )
            found += [refits.decompose(context, refitted, i, self.squared) for i in range(len(models))]
        table = _labels(variants).join(pd.DataFrame([each.row for each in found]))
        resampled = context.resampled_means(
            "wins", split.test, np.column_stack([each.losses for each in found])
        )
        loss, answers, headlines = self._loss(context), [], []
        for label, group in table.groupby("model", sort=False):
            if group["total"].isna().all():
                raise RunError(f"models.{label} was fitted on fewer than two draws.")
            if len(group) > 1:
                table.loc[group.index, "wins_total"] = decomposition.win_shares(resampled[:, group.index])
            at = group.index[decomposition.least(group["total"].to_numpy())]
            best = table.loc[at]
            answers.append(
                Answer(label, None, _answer(context, loss, best, variants[at], group["total"].count()))
            )
            headlines.append(Headline(label, loss, best["total"], best["low"], best["high"]))
        bias = "bias² + noise" if self.squared else "bias + noise"
        return Result(
            question="Does the error come from bias or from variance?",
            decision=_decision(table, variants),
            answers=answers,
            tables={"decomposition": table},
            method=self._method(context, split),
            headlines=headlines,
            findings=list(self._findings(context, variants)),
            captions={
                "decomposition": f"The {loss} (total, with its interval) is bias_squared ({bias}) plus "
                + ("variance." if self.squared else "variance (variance_unbiased − variance_biased).")
            },
            facts={"loss": loss, "bias": bias, "variance": "variance" if self.squared else "net variance"}
            | {"metric_meaning": _MEANINGS[loss]},
        )

    def _variants(self, context: Context) -> list[Variant]:
        # An override lower-cases its key, so `C` and `c` are one parameter, and the later stands.
        vary = {name.casefold(): (name, values) for name, values in self.vary.items()}
        if len(vary) > 1:
            raise InputError(f"experiment.vary: it takes one parameter, and has {', '.join(self.vary)}.")
        if not vary:
            return [Variant(model) for model in context.models]
        ((name, values),) = vary.values()
        values = list({repr(value): value for value in values}.values())
        if len(values) > MAX_VALUES:
            raise InputError(f"experiment.vary.{name}: {len(values):,} values; the limit is {MAX_VALUES}.")
        known = [{key.casefold(): key for key in model.estimator.get_params()} for model in context.models]
        if not any(name.casefold() in keys for keys in known):
            advice = errbar.suggest(name, [key for keys in known for key in keys.values()])
            raise InputError(f"experiment.vary.{name}: none of the models has this parameter. {advice}")
        variants = []
        for model, keys in zip(context.models, known, strict=True):
            if (key := keys.get(name.casefold())) is None:
                variants.append(Variant(model))
                continue
            checked = errbar.check_values(model.estimator, key, values, context.data, "experiment.vary")
            variants += [Variant(model.at(**{key: c}), key, v) for c, v in zip(checked, values, strict=True)]
        return variants

    def _loss(self, context: Context) -> str:
        if not self.squared:
            return "error rate"
        return "Brier score" if context.data.classes else "mean squared error"

    def _findings(self, context: Context, variants: list[Variant]) -> Iterator[Finding]:
        if context.metric.name not in _ANSWERED:
            yield Finding(
                "metric_not_decomposed",
                f"There is no split of {context.metric.label} into bias and variance. The "
                f"{self._loss(context)} is split, and the metric only tunes models that have a grid.",
            )
        if self.vary and (fixed := [each.model.label for each in variants if not each.parameter]):
            name = next(each.parameter for each in variants if each.parameter)
            text = f"Run as they are, for lack of the parameter '{name}': {', '.join(fixed)}."
            yield Finding("not_varied", text)

    def _method(self, context: Context, split: errbar.Split) -> str:
        data = context.data
        if self.squared:
            terms = (
                "Bias² + noise is the squared error of the mean prediction, and variance is the spread of "
                "the fits around that mean."
            )
        else:
            terms = (
                "Following Domingos (2000), bias + noise is the share of rows whose commonest prediction "
                "is wrong. Variance adds errors on the other rows and removes some on those, so its net "
                "can be negative."
            )
        text = (
            f"Every model was fitted on the same {self.repeats:,} bootstrap samples of the "
            f"{data.size_of(split.train):,} training {data.size_unit}, and scored on {len(split.test):,} "
            f"test rows. {terms} The true function is unknown, so noise cannot be told from bias. The "
            f"{wording.percent(context.level)} interval of the total allows for the test {data.size_unit} "
            "and the training data. It is about bootstrap samples, which score a little under fresh "
            "samples of the same size."
        )
        wins = " wins_total is the share of resamples of the test set in which a value is its model's best."
        wins += " The best of many values owes a little of its lead to this test set."
        return text + wins * bool(self.vary)


def _decision(table: pd.DataFrame, variants: list[Variant]) -> str:
    at = int(decomposition.least(table["total"].to_numpy()))
    best, name = table.loc[at], variants[at].name
    whom = f"{name}, which errs least," if len(variants) > 1 else name
    if best["variance"] > LARGE_PART * best["total"]:
        return f"For {whom} the luck of the training sample matters: get more rows, or average many fits."
    return f"For {whom} the error is mostly bias and noise: look for better features before more rows."


def _labels(variants: list[Variant]) -> pd.DataFrame:
    """`order` holds the varied values: as numbers if they all are, else as text."""
    kinds = {type(each.value) for each in variants if each.parameter}
    numbers = kinds <= {int, float}
    values = [None if not each.parameter else each.value if numbers else str(each.value) for each in variants]
    table = pd.DataFrame({"model": [each.model.label for each in variants]})
    if kinds:
        table["parameter"] = [each.parameter for each in variants]
    return table.assign(order=pd.array(values, "Int64" if kinds <= {int} else float if numbers else "str"))


def _answer(context: Context, loss: str, best: pd.Series, variant: Variant, tried: int) -> str:
    places = wording.decimals(best["total"], best["low"], best["high"])
    bias, variance = (wording.number(best[name], places) for name in ("bias_squared", "variance"))
    total = wording.span(Interval(best["total"], best["low"], best["high"], context.level))
    text = f"Its {loss} is {total}."
    if tried > 1:
        text = (
            f"Of {tried} values, {variant.parameter}={variant.value} has the least {loss}, {total}, and "
            f"comes first in {best['wins_total']:.0%} of resamples of the test set."
        )
    if math.isclose(best["total"], 0, abs_tol=1e-20):
        return text
    text += f" Bias and noise make {bias} of it, and the luck of the training sample (variance) {variance}."
    if round(best["variance"], places) < 0:
        text += " It is below zero because chance sometimes corrects a prediction that is usually wrong."
    if best["variance"] > LARGE_PART * best["total"]:
        return f"{text} That luck is a large part: more rows or an average of many fits should lower it."
    if best["variance"] > SMALL_PART * best["total"]:
        return (
            f"{text} That luck is the lesser part, but if the rest is noise it is all that can be won: more "
            "rows, a simpler model or an average of many fits should lower it."
        )
    return (
        f"{text} That luck is a small part. Better features or another model may lower the bias, but no "
        "model lowers the noise."
    )
