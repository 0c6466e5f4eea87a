"""For whom does the model fail? Its score in each segment of the rows, against that in all the others."""

from collections.abc import Iterator
from typing import Annotated, Any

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
    Result,
    plots,
    profile,
    wording,
)

#: Smaller segments are not judged, and of more only the largest are.
FEWEST_ROWS, MAX_SEGMENTS, MAX_DRAWN = 20, 300, 12
_CAPTION = (
    "The score in each segment, and its gap to all other rows, which is negative where the segment does "
    "worse. The gaps' intervals hold together. baseline is what doing nothing scores in the segment."
)
#: Each segment's column and value, and which of the table's rows are in it.
Segments = dict[tuple[str, str], np.ndarray]


@errbar.register("segments")
class SegmentSearch(errbar.Experiment):
    class Settings(errbar.Settings):
        by: Annotated[list[Annotated[str, Field(coerce_numbers_to_str=True)]], errbar.Listed] | None
        repeats: int | None = Field(ge=2)

    settings: Settings
    given_predictions = True

    def check(self, context: Context) -> int:
        data = context.data
        if not self._segments(data, data.pool if data.test is None else data.test):
            raise InputError(
                f"experiment.by: no column divides the test rows into segments of {FEWEST_ROWS} rows or "
                "more. Name one that does, or add rows."
            )
        return context.count_fits(context.models, repeats=self.settings.repeats)

    def run(self, context: Context) -> Result:
        data, metric = context.data, context.metric
        found = context.evaluate("segments", context.models, keep=True, repeats=self.settings.repeats)
        segments = self._segments(data, found.tested)
        among, lines, answers = len(segments) * len(context.models), [], []
        for label in found.labels:
            gaps = {
                key: found.difference(label, label, rows=mask, against=~mask, among=among)
                for key, mask in segments.items()
            }
            own = [_line(context, found, label, key, segments[key], gap) for key, gap in gaps.items()]
            answers.append(_answer(context, found, label, list(zip(own, gaps.values(), strict=True))))
            lines += own
        headlines = [Headline.of(label, metric.label, found, label) for label in found.labels]
        headlines.sort(key=lambda headline: -metric.sign * headline.value)
        table, leader = pd.DataFrame(lines), headlines[0].model
        return Result(
            question="Does the model do clearly worse for some rows than for the others?",
            decision=_decision(context, found, answers[found.labels.index(leader)], table),
            answers=answers,
            tables={"segments": table},
            method=(
                f"The models' held-out predictions were scored in {len(segments):,} segments, and each "
                f"segment was set against all other rows. {found.describe()} The intervals of all {among:,} "
                f"gaps are widened to hold together at {wording.percent(context.level)} (Bonferroni). A "
                "score also depends on how alike a segment's rows are, so read it beside that of doing "
                "nothing."
            ),
            headlines=headlines,
            captions={"segments": _CAPTION},
        )

    def _segments(self, data: errbar.Dataset, tested: np.ndarray) -> Segments:
        data = profile.with_dropped(data) if self.settings.by else data
        usable = {c.name.casefold(): j for j, c in enumerate(data.columns) if c.kind != "text"}
        for name in self.settings.by or ():
            if name.casefold() not in usable:
                raise InputError(
                    f"experiment.by: '{name}' is not among the features or dropped columns that hold numbers "
                    f"or categories. {errbar.suggest(name, [data.columns[j].name for j in usable.values()])}"
                )
        few = [j for j in usable.values() if profile.has_few_values(data, tested, j)]
        chosen = [usable[name.casefold()] for name in self.settings.by or ()] or few or usable.values()
        found = {
            (data.columns[j].name, value): mask
            for j in chosen
            for value, mask in profile.segments(data, tested, j)
        }
        sizes = {key: mask[tested].sum() for key, mask in found.items()}
        judged = [key for key in found if FEWEST_ROWS <= sizes[key] <= len(tested) - FEWEST_ROWS]
        largest = set(sorted(judged, key=lambda key: -sizes[key])[:MAX_SEGMENTS])
        return {key: found[key] for key in judged if key in largest}

    def figures(self, result: Result) -> Iterator[Plot]:
        label, level = result.facts["metric_label"], wording.percent(result.facts["level"])
        for number, (model, own) in enumerate(
            result.tables["segments"].groupby("model", sort=False), start=1
        ):
            worst = own.sort_values("gap_high").head(MAX_DRAWN).sort_values("gap")
            made, axes = plots.interval_rows(
                _names(worst),
                worst["gap"],
                worst["gap_low"],
                worst["gap_high"],
                f"{label} against the other rows; left is worse",
            )
            zero = axes.axvline(0, color=plots.INK, linewidth=1)
            flagged = np.flatnonzero(worst["worse"])
            (mark,) = axes.plot(
                worst["gap"].iloc[flagged], flagged, "o", color=plots.COLOURS[1], markersize=8
            )
            plots.legend(made, [(zero, "as elsewhere"), *[(mark, "clearly worse")] * bool(len(flagged))])
            plots.title(made, model)
            which = (
                "each segment"
                if len(worst) == len(own)
                else f"the {len(worst)} weakest of {len(own):,} segments"
            )
            yield Plot(
                f"segments_{number}",
                made,
                f"{model}: the gap of {which}, with {level} intervals that hold together.",
            )


def _line(
    context: Context, found: Evaluation, label: str, key: tuple[str, str], mask: np.ndarray, gap: Interval
) -> dict[str, Any]:
    rows, score = found.tested[mask[found.tested]], found.score(label, rows=mask)
    names = ("model", "column", "value", "rows", "score", "low", "high", "gap", "gap_low", "gap_high")
    line = dict(zip(names, (label, *key, len(rows), *score.ends, *gap.ends), strict=True))
    if gap.too_few:  # so few cases do not show their own variance
        line["gap_low"] = line["gap_high"] = np.nan
    line["baseline"] = context.baseline_of(rows)
    if context.data.task == "binary":
        line["positives"] = context.data.y[rows].mean()
    return line


def _answer(
    context: Context, found: Evaluation, label: str, judged: list[tuple[dict[str, Any], Interval]]
) -> Answer:
    """It also marks each line as clearly `worse` or not."""
    whole, metric = found.score(label).estimate, context.metric.label
    bar = context.min_effect(whole)
    verdicts = [gap.reversed().verdict(bar) for _, gap in judged]
    for (line, _), verdict in zip(judged, verdicts, strict=True):
        line["worse"] = verdict == "yes"
    enough = [(line, gap) for line, gap in judged if not gap.too_few]
    if not enough:
        return Answer(label, "unclear", f"No segment can be judged. In the first, {judged[0][1].too_few}.")
    line, gap = min(enough, key=lambda pair: (not pair[0]["worse"], np.nan_to_num(pair[1].estimate)))
    weakest = (
        f"{wording.column(line['column'])} is {line['value']} ({line['rows']:,} rows): {metric} "
        f"{wording.number(line['score'])}, against {wording.number(whole)} in all. Set against the other "
        f"rows, that is {wording.change(gap)}."
    )
    if scant := len(judged) - len(enough):
        weakest += f" In {scant:,} of the segments, the cases are too few to tell."
    if count := verdicts.count("yes"):
        return Answer(
            label,
            "yes",
            f"It does clearly worse in {count:,} of {len(judged):,} segments, and worst where {weakest}",
        )
    if set(verdicts) == {"no"}:
        return Answer(
            label,
            "no",
            f"In none of {len(judged):,} segments is it worse by the {wording.number(bar)} that would "
            "matter.",
        )
    return Answer(
        label,
        "unclear",
        f"None of {len(judged):,} segments is clearly worse, but a gap that matters is not ruled out. It "
        f"looks weakest where {weakest}",
    )


def _decision(context: Context, found: Evaluation, answer: Answer, table: pd.DataFrame) -> str:
    leader, metric = answer.about, context.metric.label
    worse = table[(table["model"] == leader) & table["worse"]].sort_values("gap")
    if len(worse):
        return (
            f"Expect a worse {metric} from {leader} where {wording.listed(_names(worse, ' is '), 3, 'or')}."
        )
    if doubt := context.distrust(leader, found.score(leader)):
        return doubt
    if answer.answer == "no":
        return f"Use {leader} for all segments alike: it does about as well in each."
    return (
        f"For now, use {leader} for all segments alike: none has been shown to do worse by enough to matter."
    )


def _names(table: pd.DataFrame, joint: str = ": ") -> list[str]:
    return list(table["column"].map(wording.column) + joint + table["value"])
