"""Which forest is best? A search by out-of-bag error, and the winner's test error beside it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import errbar
from errbar import (
    Answer,
    Context,
    Evaluation,
    Headline,
    InputError,
    Interval,
    OutOfBag,
    Plot,
    Result,
    plots,
    search,
    wording,
)

PARAMETERS = ("n_estimators", "max_features", "criterion", "max_depth", "min_samples_leaf")

_CAPTIONS = {
    "test": "Each winner's error in the search and on the test rows. The shortfall is how much worse it does "
    "on the test rows. The corrected figure is without the luck of having been picked.",
    "grid": "Every setting's error in the search, and the number of rows that it is measured on.",
    "oob": "The winner's error in the search after each tree, and the number of rows that it is measured on.",
}
#: The search's score holds unless the shortfall is worth acting on.
_HOLDS: dict[str, Any] = {"no": "yes", "yes": "no", "unclear": "unclear"}


@errbar.register("oob_search")
class OobSearch(errbar.Experiment):
    def check(self, context: Context) -> int:
        data = context.data
        if not data.classes:
            raise InputError(
                f"experiment: oob_search counts wrong classes, but '{data.target}' is read as a number. "
                "Use experiment=grid_search, or set data.task or data.positive."
            )
        for model in context.models:
            if not isinstance(model.estimator, errbar.SubspaceForest):
                raise InputError(
                    f"models.{model.label}: oob_search needs kind: subspace_forest, not {model.kind}. "
                    "experiment=grid_search searches any model."
                )
            if model.preprocess.impute == "none" and np.isnan(data.X).any():
                raise InputError("preprocess.impute: a subspace forest takes no gaps. Use mean or median.")
        return sum(OutOfBag(context, model, context.holdout()).fits for model in context.models)

    def run(self, context: Context) -> Result:
        split, metric = context.holdout(), context.metric
        searches = [OutOfBag(context, model, split).run(f"search {model.label}") for model in context.models]
        tested = context.evaluate("test", [found.best for found in searches], [split], keep=True)
        how = "out-of-bag" if searches[0].is_out_of_bag else "validation"
        answers, rows, decisions = zip(
            *(_judge(context, found, tested, how) for found in searches), strict=True
        )
        leader = np.argmax([metric.sign * found.scores[found.winner] for found in searches])
        return Result(
            question=f"Does the best forest's {how} {metric.label} hold on new data?",
            answers=list(answers),
            tables={
                "test": pd.DataFrame(list(rows)),
                "grid": _grid_table(context, searches),
                "oob": pd.concat([_curve_table(found, tested) for found in searches], ignore_index=True),
            },
            method=_method(context, split, searches[0], tested.score(0).method),
            headlines=[
                Headline.of(found.model.label, f"test {metric.label}", tested, found.best)
                for found in searches
            ],
            decision=decisions[leader],
            captions=dict(_CAPTIONS),
            facts={"searched": {model.label: search.varied(model) for model in context.models}, "how": how},
        )

    def figures(self, result: Result) -> Iterator[Plot]:
        facts, level = result.facts, wording.percent(result.facts["level"])
        how = facts.get("how", "out-of-bag")
        caption = f"The winner's {how} error after each tree, and its test error with the {level} interval."
        if how == "out-of-bag":
            caption += " The first few points rest on the few rows that those trees left out."
        yield Plot("oob", _draw_curves(result.tables["oob"], result.tables["test"], how, level), caption)
        score = "oob_error" if facts["metric"] == "error" else "oob_score"
        yield from search.effect_plots(result, "grid", score, f"{how.capitalize()} {facts['metric_label']}")


def _judge(
    context: Context, found: OutOfBag, tested: Evaluation, how: str
) -> tuple[Answer, dict[str, Any], str]:
    """One search's answer, its row of the main table, and the decision were it the leader."""
    name, metric, own = found.model.label, context.metric, found.scores[found.winner]
    setting = search.written(context, found.model)[found.winner]
    test, corrected = tested.score(found.best), found.corrected(tested)
    # The search's score is the number that a user would quote, so only the test rows' error is in doubt.
    estimate, *ends = (metric.sign * (own - value) for value in test.ends)
    shortfall = replace(test, estimate=estimate, low=min(ends), high=max(ends))
    bar = context.min_effect(own)
    verdict, reason = context.judge(shortfall, bar, tested)
    holds = _holding(f"{how} {metric.label}", shortfall, _HOLDS[verdict])
    if verdict == "unclear" and not shortfall.too_few:
        reason = f"More test rows would tell whether it is under the {wording.number(bar)} worth acting on."
    elif verdict == "no":
        reason = f"That is less than the {wording.number(bar)} worth acting on."
    best = search.winner_text(context, found.model, found.winner, how, own, corrected, test)
    text = f"{holds} {best} The shortfall on them is {wording.span(shortfall)}. {reason}"

    row: dict[str, Any] = {"model": name, "oob_error": found.errors[found.winner]}
    row |= zip(("test_error", "low", "high"), tested.score(found.best, metric="error").ends, strict=True)
    if metric.name != "error":
        row |= zip(("oob_score", "score", "score_low", "score_high"), (own, *test.ends), strict=True)
    row |= zip(("shortfall", "shortfall_low", "shortfall_high"), shortfall.ends, strict=True)
    row |= zip(("corrected", "corrected_low", "corrected_high"), corrected.ends, strict=True)
    use = f"Use {name} with {search.in_words(setting)}." if setting else f"Use {name} as it is."
    expect = f"Expect {metric.label} {wording.span(test)} on new rows{context.against_nothing(test)}."
    answer = Answer(name, _HOLDS[verdict], text)
    return answer, row | {"setting": search.in_words(setting)}, f"{holds} {expect} {use}"


def _holding(score: str, shortfall: Interval, holds: str) -> str:
    if shortfall.too_few or not np.isfinite(shortfall.high):
        return f"The test rows are too few to check the {score}."
    if holds == "yes":
        return f"The {score} holds on new rows."
    if shortfall.low > 0:
        return f"The {score} is too good: the forest does worse on new rows."
    most = wording.amount(shortfall.high)
    return f"The {score} agrees with the test rows, though it could be up to {most} too good."


def _grid_table(context: Context, searches: list[OutOfBag]) -> pd.DataFrame:
    """All five parameters, searched or not, so that a row says which forest it is."""
    names = dict.fromkeys([*PARAMETERS, *(name for model in context.models for name in model.grid)])
    settings = [
        {name: setting.get(name, getattr(found.model.estimator, name)) for name in names}
        for found in searches
        for setting in found.settings
    ]
    parts = [
        pd.DataFrame(
            {"model": found.model.label, "oob_error": found.errors}
            | ({} if context.metric.name == "error" else {"oob_score": found.scores})
            | {"covered": found.covered, "best": np.arange(len(found.settings)) == found.winner}
            | {"failure": found.failures}
        )
        for found in searches
    ]
    table = pd.concat(parts, ignore_index=True)
    return pd.concat([table.pop("model"), search.as_table(settings), table], axis=1)


def _curve_table(found: OutOfBag, tested: Evaluation) -> pd.DataFrame:
    errors, covered = found.curve(tested)
    trees = np.arange(len(errors)) + 1
    return pd.DataFrame({"model": found.model.label, "trees": trees, "oob_error": errors, "covered": covered})


def _method(context: Context, split: errbar.Split, found: OutOfBag, interval: str) -> str:
    if found.is_out_of_bag:
        scoring = (
            "A row's out-of-bag prediction comes only from trees that did not draw it; rows that every tree "
            "drew are left out and counted."
        )
        winner = (
            "The corrected score also gives back what the forest loses on the test rows when it is thinned "
            "to as few trees as predict an out-of-bag row. The very forest that won was scored"
        )
    else:
        scoring = (
            "An out-of-bag row is predicted by trees that saw later rows. So the forests were grown on the "
            f"earlier training rows, and validated on the last {len(found.rows):,}."
        )
        winner = "The winner was grown anew on all training rows, and scored"
    return (
        f"There were {len(split.train):,} training rows. Each tree was grown on one random subset of the "
        f"features and a bootstrap sample, which keeps groups and identical rows whole. {scoring} Forests "
        f"with fewer or shallower trees were read off the largest. The best {context.metric.label} wins, and "
        "of tied settings the first. A winner's own score is too good, so it is corrected by choosing again "
        f"on resamples of the predictions and scoring on the rows left over (BBC-CV). {winner} on "
        f"{len(split.test):,} test rows that played no part in the search; the "
        f"{wording.percent(context.level)} interval ({interval}) is about this fitted forest."
    )


def _draw_curves(curves: pd.DataFrame, winners: pd.DataFrame, how: str, level: str) -> Any:
    made, axes = plots.figure()
    entries = []
    for i, winner in enumerate(winners.itertuples()):
        own, colour = curves[curves["model"] == winner.model], plots.series(i)["color"]
        (line,) = axes.plot(own["trees"], own["oob_error"], color=colour, marker="." if len(own) < 30 else "")
        axes.axhline(winner.test_error, color=colour, linestyle="--", linewidth=1)
        axes.axhspan(winner.low, winner.high, color=colour, alpha=0.12, linewidth=0)
        entries.append((line, f"{how} error" if len(winners) == 1 else f"{winner.model}, {how}"))
    entries.append((axes.plot([], [], "--", color=plots.GREY)[0], "test error"))
    band = axes.fill_between([], [], color=plots.GREY, alpha=0.25, linewidth=0)
    axes.set(xlabel="Trees", ylabel="Error")
    axes.locator_params(axis="x", integer=True)
    plots.legend(made, [*entries, (band, f"{level} interval")])
    return made
