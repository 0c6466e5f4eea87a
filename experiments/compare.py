"""Is one model really better than another? Paired differences on the same splits."""

import itertools
from collections.abc import Iterator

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
    Result,
    plots,
    search,
    wording,
)

MAX_DRAWN_PAIRS = 15


@errbar.register("compare")
class Compare(errbar.Experiment):
    class Settings(errbar.Settings):
        repeats: int | None = Field(ge=2)

    settings: Settings
    given_predictions = True

    def check(self, context: Context) -> int:
        if len(_models(context)) < 2:
            raise InputError("models: compare needs two or more, as in models=[logistic,forest].")
        return context.count_fits(context.models, repeats=self.settings.repeats)

    def run(self, context: Context) -> Result:
        metric = context.metric
        found = context.evaluate("compare", _models(context), keep=True, repeats=self.settings.repeats)
        scores = {label: found.score(label) for label in found.labels}
        ranked = sorted(
            scores, key=lambda label: (found.fails_most(label), -metric.sign * scores[label].estimate)
        )
        pairs = list(itertools.combinations(ranked, 2))
        gains = {(a, b): found.difference(a, b, among=len(pairs)) for a, b in pairs}
        bars = {label: context.min_effect(score.estimate) for label, score in scores.items()}
        differences = [(a, b, *gain.ends, gain.p, bars[b]) for (a, b), gain in gains.items()]
        leader, leads = ranked[0], {b: gains[ranked[0], b] for b in ranked[1:]}
        return Result(
            question="Is one model really better than another?",
            decision=_decision(context, found, scores[leader], leads, bars, leader),
            answers=[_answer(context, found, a, b, gain, scores, bars[b]) for (a, b), gain in gains.items()],
            tables={
                "differences": pd.DataFrame(
                    differences, columns=["a", "b", "difference", "low", "high", "p", "min_effect"]
                ),
                "scores": pd.DataFrame(
                    [(each, *scores[each].ends) for each in ranked], columns=["model", "mean", "low", "high"]
                ),
                "splits": _splits(context, found),
            },
            predictions=found.table_of_predictions(),
            method=_method(context, found, list(gains.values())),
            headlines=[Headline.of(label, metric.label, found, label) for label in ranked],
            captions={
                "differences": f"How much better a's {metric.label} is than b's; p tests for no difference.",
                "scores": f"Each model's {metric.label}. Overlap says little: the differences are paired.",
                "splits": "Each fit's score on its own test rows, and any setting that tuning chose for it.",
            },
        )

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
        made, _ = plots.interval_rows(
            scores["model"], scores["mean"], scores["low"], scores["high"], wording.upper_first(label)
        )
        yield Plot("scores", made, f"Each model's {label} with its {level} interval, best first.")


def _models(context: Context) -> list[errbar.Model]:
    """A single column of finished predictions is set against doing nothing."""
    first, *others = context.models
    nothing = errbar.Model("doing nothing", "baseline", None, context.config.preprocess)
    return [first, nothing] if first.kind == "given" and not others else context.models


def _answer(
    context: Context,
    found: Evaluation,
    a: str,
    b: str,
    gain: Interval,
    scores: dict[str, Interval],
    bar: float,
) -> Answer:
    if found.fails_most(b):
        text = (
            f"There is no verdict, because {b} failed on {found.failed(b):,} of its {found.repeats:,} draws."
        )
        return Answer(f"{a} over {b}", "unclear", text)
    verdict, reason = context.judge(gain, bar, found)
    first, second = (
        wording.number(scores[each].estimate, wording.decimals(scores[a].estimate, scores[b].estimate))
        for each in (a, b)
    )
    lead = f"{a} has {context.metric.label} {first} and {b} {second}, a lead of {wording.span(gain)}."
    text = f"{lead} {reason}"
    if context.metric.sign * (scores[a].estimate - context.baseline) < -1e-9 * abs(context.baseline):
        text = f"Both score worse than doing nothing, so a lead is no reason to use either. {lead}"
        verdict = "unclear" if verdict == "yes" else verdict
    if weak := context.against_nothing(scores[a]):
        text += f" Even {a} scores only {wording.span(scores[a])}{weak}."
    return Answer(f"{a} over {b}", verdict, text)


def _decision(
    context: Context,
    found: Evaluation,
    score: Interval,
    gains: dict[str, Interval],
    bars: dict[str, float],
    leader: str,
) -> str:
    """`gains` are the leader's over each other model."""
    if score.too_few:
        return f"Collect more data before you choose: {score.too_few}."
    if doubt := context.distrust(leader, score):
        return doubt
    rivals = {label: gain for label, gain in gains.items() if not found.fails_most(label)}
    if not rivals:
        return f"Use {leader}: the other models failed on most draws."
    verdicts = {label: gain.verdict(bars[label]) for label, gain in rivals.items()}
    as_good = [label for label, verdict in verdicts.items() if verdict == "no"]
    behind = [label for label, verdict in verdicts.items() if verdict == "unclear" and rivals[label].low > 0]
    alike = [label for label, verdict in verdicts.items() if verdict == "unclear" and label not in behind]
    if not (as_good or behind or alike):
        return f"Use {leader}. It is clearly better than {wording.listed(list(rivals))}."
    parts = [f"Use {leader} for now." if alike else f"Use {leader}."]
    if alike:
        leads = any(rivals[label].estimate > wording.DUST for label in alike)
        parts.append(
            f"{'It leads, but this' if leads else 'This'} data cannot tell it from {wording.listed(alike)}."
        )
    if behind:
        parts.append(f"It is ahead of {wording.listed(behind)}, though perhaps not by enough to matter.")
    if as_good:
        parts.append(f"You would lose nothing that matters with {wording.listed(as_good)}.")
    return " ".join(parts)


def _splits(context: Context, found: Evaluation) -> pd.DataFrame:
    table = found.splits().drop(columns="size")
    if any(model.grid for model in context.models):
        chosen = {
            (model.label, repeat): search.in_words(settings[note["setting"]])
            for model in context.models
            for settings in [search.written(context, model)]
            for repeat, note in found.notes(model).items()
        }
        table["setting"] = [chosen.get(fit) for fit in zip(table["model"], table["repeat"], strict=True)]
    return table


def _method(context: Context, found: Evaluation, gains: list[Interval]) -> str:
    text = (
        f"The models were compared in {context.metric.label}. {found.describe()} The differences are "
        f"paired ({gains[0].method})."
    )
    if len(gains) > 1:
        text += (
            f" For {len(gains)} pairs, their intervals are widened to hold together at "
            f"{wording.percent(context.level)}, and p is raised to match (Bonferroni)."
        )
    return f"{text} A yes needs the whole interval above the smallest difference worth acting on."
