"""Do unlabelled rows help? Add those that the model is sure of, round by round, and compare with round 0."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

import errbar
from errbar import (
    Answer,
    Context,
    Evaluation,
    Headline,
    InputError,
    Interval,
    Plot,
    Procedure,
    Result,
    wording,
)

from .chain import COLUMNS, self_trained, supervised
from .drawing import draw

USUAL_FRACTION, FEWEST_OF_A_CLASS, FEWEST_GROUPS = 0.1, 10, 5

_CAPTIONS = {
    "gains": "The score with labelled rows alone and after the last round, and the gain with its interval. "
    "added counts all rows added; added_right is the share of them whose hidden label was guessed right.",
    "rounds": "Means over the repetitions. Round 0 is the supervised control; added counts new rows.",
    "chains": "Every round of every repetition.",
}

Threshold = Annotated[float, Field(gt=0, lt=1)]


@errbar.register("self_training")
class SelfTraining(errbar.Experiment):
    class Settings(errbar.Settings):
        thresholds: Annotated[list[Threshold], errbar.Listed, Field(min_length=1)]
        rounds: int = Field(ge=1, le=1000)
        folds: int = Field(ge=2)
        test_folds: int = Field(ge=1)
        add: Literal["positive", "all"] | None
        labelled_fraction: float | None = Field(gt=0, le=1)

    settings: Settings
    minimise = False

    def check(self, context: Context) -> int:
        settings, data = self.settings, context.data
        if not data.classes:
            raise InputError(
                f"experiment: self_training adds rows whose class is near certain, but '{data.target}' is "
                "read as a number. Set data.task or data.positive if it stands for classes."
            )
        if settings.add == "positive" and data.task != "binary":
            raise InputError(
                f"experiment.add: none of the {len(data.classes)} classes is the positive one. "
                "Set experiment.add=all, or data.positive."
            )
        if data.test is None and settings.test_folds >= settings.folds:
            raise InputError(
                f"experiment.test_folds: {settings.test_folds} of {settings.folds} folds leaves none to "
                "train on."
            )
        settings.thresholds = sorted(set(settings.thresholds))
        settings.add = settings.add or ("positive" if data.task == "binary" else "all")
        settings.labelled_fraction = settings.labelled_fraction or _default_fraction(data)
        design = self._design(context)
        if data.test is None and data.size_of(data.pool) < settings.folds:
            raise InputError(
                f"experiment.folds: {data.size_of(data.pool):,} labelled {data.size_unit} are too few for "
                f"{settings.folds} folds. Ask for fewer."
            )
        too_few = design["sizes"] is not None and design["sizes"][0] * len(data.pool) < 2 * data.size_of(
            data.pool
        )
        if too_few or (design["sizes"] is None and not len(data.unlabelled)):
            lack = "fewer than two labelled rows" if too_few else "no unlabelled rows to add"
            raise InputError(
                f"experiment.labelled_fraction: {settings.labelled_fraction:g} leaves {lack}. Change it, or "
                "give unlabelled rows in data.unlabelled_path."
            )
        return context.count_fits(self._procedures(context), **design)

    def run(self, context: Context) -> Result:
        settings, metric = self.settings, context.metric
        found = context.evaluate("self-training", self._procedures(context), **self._design(context))
        answers, headlines, rows, chains = [], [], [], []
        for model, threshold in itertools.product(context.models, settings.thresholds):
            label = f"{model.label} at {threshold:g}"
            gain = found.difference(label, model.label, among=len(settings.thresholds))
            chains.append(_chain_table(model.label, threshold, found.notes(label)))
            before, after = (found.score(each).estimate for each in (model.label, label))
            rows.append(
                {"model": model.label, "threshold": threshold, "supervised": before, "self_trained": after}
                | {"gain": gain.estimate, "low": gain.low, "high": gain.high}
                | _added(chains[-1])
                | {"min_effect": context.min_effect(before), "failed": found.failed(label)}
            )
            answers.append(_answer(context, found, label, rows[-1], gain, settings.labelled_fraction))
            name = label if len(settings.thresholds) > 1 else model.label
            headlines.append(Headline(name, f"gain in {metric.label}", *gain.ends))
        every = pd.concat(chains, ignore_index=True)
        means = every.groupby(["model", "threshold", "round"], sort=False).mean().reset_index()
        return Result(
            question="Do unlabelled rows help?",
            decision=_decision(answers, rows),
            answers=answers,
            tables={
                "gains": pd.DataFrame(rows),
                "rounds": _with_share_right(means.drop(columns="repetition")),
                "chains": _with_share_right(every),
            },
            method=self._method(context, found),
            headlines=headlines,
            captions=dict(_CAPTIONS),
        )

    def _procedures(self, context: Context) -> list[Procedure]:
        settings, procedures = self.settings, []
        for model in context.models:
            procedures.append(Procedure(model.label, partial(supervised, model), model))
            for threshold in settings.thresholds:
                chain = partial(self_trained, model, threshold, settings.rounds, settings.add == "positive")
                procedures.append(Procedure(f"{model.label} at {threshold:g}", chain, model, settings.rounds))
        return procedures

    def _design(self, context: Context) -> dict[str, Any]:
        """The repetitions, and how many of a repetition's training rows keep their labels."""
        settings, data, fraction = self.settings, context.data, self.settings.labelled_fraction or 1
        folds = math.ceil(settings.folds / settings.test_folds)
        side = data.size_of(data.pool) * (1 if data.test is not None else 1 - 1 / folds)
        sizes = [round(fraction * side)] if fraction < 1 else None
        return {"sizes": sizes, "repeats": settings.folds, "test_size": 1 / folds}

    def _method(self, context: Context, found: Evaluation) -> str:
        settings, data, fraction = self.settings, context.data, self.settings.labelled_fraction or 1
        text = ""
        if fraction < 1:
            why = "" if len(data.unlabelled) else ", because the table has no unlabelled rows"
            text = (
                f"A random {fraction:.0%} of the training {data.size_unit} keep their labels, and the "
                f"other labels are hidden{why}. "
            )
        added = "being positive" if settings.add == "positive" else "their likeliest class"
        return (
            f"{text}Round 0 fits the labelled rows alone. Each of {settings.rounds} rounds then adds, "
            f"under that label, the unlabelled rows whose probability of {added} exceeds the threshold, and "
            "fits again. No test row, nor any row of its group or with its values, is ever added. The gain "
            f"is the last round against round 0. {found.describe()} A model's intervals hold together at "
            f"{wording.percent(context.level)} over the thresholds (Bonferroni)."
        )

    def figures(self, result: Result) -> Iterator[Plot]:
        return draw(result)


def _default_fraction(data: errbar.Dataset) -> float:
    """All labels if there are unlabelled rows; else a tenth, or up to half where a tenth would be too few."""
    if len(data.unlabelled):
        return 1.0
    rarest = np.unique(data.y[data.pool], return_counts=True)[1].min()
    needed = max(USUAL_FRACTION, FEWEST_OF_A_CLASS / rarest, FEWEST_GROUPS / data.size_of(data.pool))
    return round(float(min(needed, 0.5)), 2)


def _chain_table(model: str, threshold: float, notes: dict[int, dict[str, Any]]) -> pd.DataFrame:
    rounds = [note["rounds"] for note in notes.values()]
    axes = [[model], [threshold], list(notes), range(len(rounds[0]))]
    index = pd.MultiIndex.from_product(axes, names=["model", "threshold", "repetition", "round"])
    return pd.DataFrame(np.concatenate(rounds), index, list(COLUMNS)).reset_index()


def _with_share_right(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(added_right=table["right"] / table["checked"]).drop(columns=["right", "checked"])


def _added(chain: pd.DataFrame) -> dict[str, float]:
    means = chain.groupby("round")[list(COLUMNS)].mean()
    last = means.iloc[-1]
    return {
        "added": means["added"].sum(),
        "added_right": last["right"] / last["checked"] if last["checked"] else np.nan,
    }


def _answer(
    context: Context, found: Evaluation, label: str, row: dict[str, Any], gain: Interval, kept: float | None
) -> Answer:
    note = next(iter(found.notes(label).values()))
    hidden = (
        "" if kept == 1 else f", {'some made' if len(context.data.unlabelled) else 'made'} by hiding labels"
    )
    rows = f"{note['unlabelled']:,} unlabelled rows{hidden}"
    if not row["added"] and not found.fails_most(label):
        return Answer(label, "no", f"It was not sure enough of any of the {rows}, so nothing changed.")
    right = "" if np.isnan(row["added_right"]) else f" ({row['added_right']:.0%} labelled right)"
    verdict, reason = context.judge(gain, row["min_effect"], found)
    added = f"{row['added']:,.0f}" if row["added"] >= 1 else f"{row['added']:.1g} on average"
    before, after = wording.number(row["supervised"]), wording.number(row["self_trained"])
    move = f"stayed at {after}" if before == after else f"went from {before} to {after}"
    text = (
        f"From {note['labelled']:,} labelled and {rows}, it added {added}{right}. Its "
        f"{context.metric.label} {move}, {wording.change(gain)}. "
        + ("So it does harm." if verdict == "no" and gain.high < 0 else reason)
    )
    if context.metric.sign * (row["self_trained"] - context.baseline) <= 0:
        text += f" It ends no better than doing nothing ({wording.number(context.baseline)})."
    return Answer(label, verdict, text)


def _decision(answers: list[Answer], rows: list[dict[str, Any]]) -> str:
    if helped := [row for answer, row in zip(answers, rows, strict=True) if answer.answer == "yes"]:
        best = max(helped, key=lambda row: row["gain"])
        return (
            f"Use the unlabelled rows: they help {best['model']} most, at a threshold of "
            f"{best['threshold']:g}."
        )
    if all(answer.answer == "no" for answer in answers):
        return "Train on the labelled rows alone: self-training does not pay."
    return "Train on the labelled rows alone for now: self-training has not been shown to pay."
