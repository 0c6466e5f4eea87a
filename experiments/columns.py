"""Which columns does the model need? What refitting without each one costs, and a set that could all go."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

import errbar
from errbar import (
    Answer,
    Context,
    Finding,
    Headline,
    InputError,
    Interval,
    Model,
    Plot,
    Result,
    plots,
    profile,
    wording,
)

#: Beyond this many columns, only those that look most promising are left out one by one.
MOST_COLUMNS, SCREENED_TO = 40, 25
CHOOSING_FOLDS, MAX_DRAWN = 3, 15
#: A spare set is checked in this many steps, from a part of it up to the whole.
STEPS = 3
_CAPTIONS = {
    "columns": "What refitting without a column costs. A model's intervals hold together. Names "
    "joined by + stand in for each other, and were also left out together.",
    "dispensable": "Columns that could go together, and what that costs on rows that did not choose them.",
}
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
#: By name, the positions of columns that are left out together.
Sets = dict[str, frozenset[int]]
#: By a model's label and some of those names, the model without them.
Variants = dict[tuple[str, tuple[str, ...]], Model]


@errbar.register("columns")
class Columns(errbar.Experiment):
    class Settings(errbar.Settings):
        groups: dict[Name, Annotated[list[Name], errbar.Listed, Field(min_length=1)]] | None
        repeats: int | None = Field(ge=2)

    settings: Settings

    def check(self, context: Context) -> int:
        choosing, _ = _sides(context)
        sets, _ = self._sets(context.data, choosing)
        if len(sets) < 2:
            raise InputError(
                "data: columns needs two or more columns, or groups of them, to leave out in turn."
            )
        models = context.models * (len(sets) + 1 + STEPS)
        folds = context.folds("choose", choosing, CHOOSING_FOLDS)
        if not folds:
            raise InputError(f"data: there are too few {context.data.size_unit} to choose columns on.")
        return context.count_fits(models, repeats=self.settings.repeats) + context.count_fits(
            2 * models, folds
        )

    def run(self, context: Context) -> Result:
        data, (choosing, checking) = context.data, _sides(context)
        sets, screened = self._sets(data, choosing)
        spare = _dispensable(context, sets, context.folds("choose", choosing, CHOOSING_FOLDS))
        alone = sorted({min(own) for own in sets.values() if len(own) == 1})
        for alike in profile.stand_ins(data, choosing, alone):
            if len(alike) < len(data.columns):
                sets[" + ".join(data.columns[j].name for j in alike)] = frozenset(alike)
        variants: Variants = {
            (model.label, names): _without(model, sets, names)
            for model in context.models
            for names in [*((name,) for name in sets), *_steps(spare[model.label])]
        }
        found = context.evaluate(
            "columns",
            [*context.models, *variants.values()],
            keep=[context.metric.needs],
            repeats=self.settings.repeats,
        )
        losses, together, answers, advice = [], [], [], {}
        for label in (model.label for model in context.models):
            bar, rows = context.min_effect(found.score(label).estimate), checking if screened else None
            own = {
                name: found.difference(label, variants[label, (name,)], rows=rows, among=len(sets))
                for name in sets
            }
            own = dict(sorted(own.items(), key=lambda pair: -pair[1].estimate))
            needed = [name for name, loss in own.items() if loss.verdict(bar) == "yes"]
            going, joint = _checked(found, label, variants, spare[label], checking, bar)
            confirmed = going if joint and joint.verdict(bar) == "no" else ()
            losses += [
                (label, name, *loss.ends, bar, name in needed, name in confirmed)
                for name, loss in own.items()
            ]
            together += [(label, ", ".join(going), *joint.ends, bool(confirmed))] if joint else []
            answer, advice[label] = _answer(context, label, own, needed, going, joint, bar)
            answers.append(answer)
        headlines = [Headline.of(model.label, context.metric.label, found, model) for model in context.models]
        headlines.sort(key=lambda headline: -context.metric.sign * headline.value)
        leader = headlines[0].model
        header = ["model", "column", "loss", "low", "high", "min_effect", "needed", "dispensable"]
        return Result(
            question="Could some columns go without loss?",
            decision=context.distrust(leader, found.score(leader)) or advice[leader],
            answers=answers,
            tables={
                "columns": pd.DataFrame(losses, columns=header),
                "dispensable": pd.DataFrame(
                    together, columns=["model", "columns", "loss", "low", "high", "confirmed"]
                ),
            },
            method=(
                f"Every model was refitted without each column in turn. {found.describe()} A model's "
                f"intervals hold together at {wording.percent(context.level)} (Bonferroni). The columns that "
                f"could go were chosen on {len(choosing):,} rows, by leaving out one more at a time while "
                f"little was lost. Leaving them out together was then scored on {len(checking):,} other rows."
            ),
            headlines=headlines,
            findings=[Finding("screened_columns", screened)] if screened else [],
            captions=dict(_CAPTIONS),
        )

    def _sets(self, data: errbar.Dataset, choosing: np.ndarray) -> tuple[Sets, str]:
        """The groups and the other columns; and, if they had to be screened, a sentence that says so."""
        known = {column.name.casefold(): j for j, column in enumerate(data.columns)}
        sets = {}
        for group, names in (self.settings.groups or {}).items():
            if unknown := [name for name in names if name.casefold() not in known]:
                advice = errbar.suggest(unknown[0], [column.name for column in data.columns])
                raise InputError(
                    f"experiment.groups.{group}: the models see no column '{unknown[0]}'. {advice}"
                )
            sets[group] = frozenset(known[name.casefold()] for name in names)
            if (
                len(sets[group]) == len(known)
                or known.get(group.casefold(), min(sets[group])) not in sets[group]
            ):
                raise InputError(
                    f"experiment.groups.{group}: a group needs a name of its own, and cannot hold every "
                    "column."
                )
        alone, screened = [j for j in known.values() if not any(j in own for own in sets.values())], ""
        if len(alone) > MOST_COLUMNS:
            by_promise = sorted(alone, key=lambda j: -profile.relevance(data, choosing, j))
            alone, rest = sorted(by_promise[:SCREENED_TO]), by_promise[SCREENED_TO:]
            sets[f"the other {len(rest):,} columns"] = frozenset(rest)
            screened = (
                f"Refitting without each of {len(by_promise):,} columns would take too long. The "
                f"{SCREENED_TO} most related to the target were left out one by one, and the other "
                f"{len(rest):,} together. Losses are scored on the rows that took no part in this screening."
            )
        return {data.columns[j].name: frozenset([j]) for j in alone} | sets, screened

    def figures(self, result: Result) -> Iterator[Plot]:
        label, level = result.facts["metric_label"], wording.percent(result.facts["level"])
        for number, (model, own) in enumerate(result.tables["columns"].groupby("model", sort=False), start=1):
            shown = own.head(MAX_DRAWN)
            made = plots.gain_rows(shown["column"].map(_short), shown, "loss", f"{label} lost without it")
            plots.title(made, model)
            which = (
                "each column"
                if len(shown) == len(own)
                else f"the {len(shown)} most useful of {len(own)} columns"
            )
            yield Plot(
                f"columns_{number}",
                made,
                f"{model}: the loss without {which}, with {level} intervals that hold together.",
            )


def _sides(context: Context) -> tuple[np.ndarray, np.ndarray]:
    """The rows that choose columns, and those that check the choice."""
    data = context.data
    split = context.holdout() if data.test is not None else context.folds("sides", data.pool, 2)[0]
    return split.train, split.test


def _without(model: Model, sets: Sets, names: Sequence[str]) -> Model:
    columns = frozenset[int]().union(*(sets[name] for name in names))
    return replace(model, label=f"{model.label} without {wording.listed(names, len(names))}", without=columns)


def _short(name: str) -> str:
    first, *others = map(wording.column, name.split(" + "))
    return f"{first} + {len(others)} like it" if len(others) > 1 else " + ".join([first, *others])


def _steps(names: list[str]) -> list[tuple[str, ...]]:
    counts = {math.ceil(len(names) * step / STEPS) for step in range(1, STEPS + 1)}
    return [tuple(names[:count]) for count in sorted(counts - {0})]


def _dispensable(context: Context, sets: Sets, folds: list[errbar.Split]) -> dict[str, list[str]]:
    """For each model, leave out one more column at a time, the least useful first, while little is lost."""

    def merits(stage: str, tries: list[tuple[Model, list[str]]]) -> np.ndarray:
        models = [_without(model, sets, names) for model, names in tries]
        found = context.evaluate(stage, models, folds, auxiliary=True, may_fail=True)
        return context.metric.sign * np.array([found.estimate(i) for i in range(len(models))])

    models, names = context.models, list(sets)
    first = merits("choose", [(model, own) for model in models for own in [[], *([name] for name in names)]])
    floors, queues = {}, {}
    for model, (whole, *singly) in zip(models, first.reshape(len(models), -1), strict=True):
        floors[model] = whole - context.min_effect(whole) / 2
        order = np.argsort(np.negative(singly), kind="stable")[:-1]  # one column always stays
        queues[model] = [names[j] for j in order if singly[j] >= floors[model]]
    spare = {model: queue[:1] for model, queue in queues.items()}
    for step in range(1, max(map(len, queues.values()))):
        tries = [
            (model, [*spare[model], queue[step]]) for model, queue in queues.items() if step < len(queue)
        ]
        for (model, more), merit in zip(tries, merits(f"choose {step}", tries), strict=True):
            if merit >= floors[model]:
                spare[model] = more
    return {model.label: own for model, own in spare.items()}


def _checked(
    found: errbar.Evaluation, label: str, variants: Variants, spare: list[str], rows: np.ndarray, bar: float
) -> tuple[tuple[str, ...], Interval | None]:
    """The longest start of `spare` that can go, or else the shortest, and its loss on these rows.

    Stopping at the first step that fails keeps the error rate of one test.
    """
    going, joint = tuple[str, ...](), None
    for names in _steps(spare):
        loss = found.difference(label, variants[label, names], rows=rows)
        if loss.verdict(bar) != "no":
            return (going, joint) if joint else (names, loss)
        going, joint = names, loss
    return going, joint


def _answer(
    context: Context,
    label: str,
    losses: dict[str, Interval],
    needed: list[str],
    spare: Sequence[str],
    joint: Interval | None,
    bar: float,
) -> tuple[Answer, str]:
    """The answer, and the decision if this model leads."""
    useful = [name for name, loss in losses.items() if loss.verdict(0) == "yes"]
    needs = f"It needs {wording.listed(map(_short, needed))}."
    if not needed:
        most = f", but it loses most without {wording.listed(map(_short, useful[:3]))}" if useful else ""
        needs = f"No single column is clearly needed{most}."
    keep = f"Keep all the columns for {label}"
    if joint is None and len(needed) == len(losses):
        return Answer(label, "no", "It needs every column."), f"{keep}: it needs each of them."
    if joint is None:
        text = f"No column looked safe to drop. {needs}"
        return Answer(label, "unclear", text), f"{keep} for now: none has been shown to be spare."
    cost = (
        f"Leaving out {wording.listed(map(_short, spare), 8)} brings "
        f"{wording.change(joint.reversed(), context.metric.label)}"
    )
    if joint.verdict(bar) == "no":
        text = f"{cost}, so any loss is under the {wording.number(bar)} that would matter. {needs}"
        which = wording.listed(map(_short, spare)) if len(spare) <= 4 else f"{len(spare):,} of its columns"
        return Answer(label, "yes", text), f"For {label} you can drop {which}."
    how = "is more than" if joint.verdict(bar) == "yes" else "may be as much as"
    text = f"{cost}. The loss {how} the {wording.number(bar)} that would matter. {needs}"
    if joint.too_few:
        text = f"No column can be shown to be spare: {joint.too_few}."
    return Answer(label, "unclear", text), f"{keep} for now: dropping some has not been shown to be safe."
