"""Which forest is best? A search by out-of-bag error, and the winner's test error beside it."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import errbar
from errbar import (
    Answer,
    Context,
    Finding,
    Headline,
    InputError,
    OutOfBag,
    Plot,
    Result,
    plots,
    search,
    wording,
)

PARAMETERS = ("n_estimators", "max_features", "criterion", "max_depth", "min_samples_leaf")
MAX_KEPT_BYTES = 2 * 10**9

_CAPTIONS = {
    "test": "Each winner's out-of-bag (OOB) error and its test error, with the test error's interval. The "
    "corrected OOB figure is for all the trees, and without the luck of having been picked.",
    "grid": "Every setting's OOB error, and the training rows that it is measured on.",
    "oob": "The winner's OOB error after each tree, on the rows that some tree so far did not draw.",
}
_IGNORES_TIME = Finding(
    "oob_ignores_time",
    "An out-of-bag row is predicted by trees that saw later rows, so the search may favour a forest that "
    "forecasts badly. The test error is that of a true forecast; grid_search keeps to time throughout.",
    "warning",
)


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
        context.holdout()
        settings = sum(math.prod(map(len, model.grid.values())) for model in context.models)
        row_bytes = 2 if context.metric.needs == "value" else 1 + 8 * len(data.classes)
        if settings * len(data.pool) * row_bytes > MAX_KEPT_BYTES:
            raise InputError(
                f"models: the out-of-bag predictions of {settings:,} settings for {len(data.pool):,} rows "
                f"need more than {MAX_KEPT_BYTES / 1e9:g} GB. Search a smaller grid."
            )
        return sum(OutOfBag(context, model).fits for model in context.models)

    def run(self, context: Context) -> Result:
        split, label = context.holdout(), context.metric.label
        searches = [OutOfBag(context, model).run(f"search {model.label}", split) for model in context.models]
        answers, headlines, winners = [], [], []
        for found in searches:
            name, setting = found.model.label, found.settings[found.winner]
            corrected, test = found.corrected(), context.fitted_score(split.test, found.prediction)
            error = context.fitted_score(split.test, found.prediction, metric="error")
            own = found.scores[found.winner]
            text = search.winner_text(context, found.model, found.winner, "out-of-bag", own, corrected, test)
            answers.append(Answer(name, None, text))
            headlines.append(Headline(name, f"test {label}", test.estimate, test.low, test.high))
            row: dict[str, Any] = {"model": name, "oob_error": found.errors[found.winner]}
            row |= {"test_error": error.estimate, "low": error.low, "high": error.high}
            if context.metric.name != "error":
                row |= {"oob_score": own, "score": test.estimate}
                row |= {"score_low": test.low, "score_high": test.high}
            row |= {"corrected": corrected.estimate}
            row |= {"corrected_low": corrected.low, "corrected_high": corrected.high}
            winners.append(row | {"setting": search.in_words(setting)})
        return Result(
            question="Which forest is best, and does its out-of-bag error hold on new data?",
            answers=answers,
            tables={
                "test": pd.DataFrame(winners),
                "grid": _grid_table(context, searches),
                "oob": pd.concat(map(_curve_table, searches), ignore_index=True),
            },
            method=_method(context, split, test.method),
            headlines=headlines,
            findings=[_IGNORES_TIME] if context.data.time else [],
            captions=dict(_CAPTIONS),
            facts={"searched": {model.label: search.varied(model) for model in context.models}},
        )

    def figures(self, result: Result) -> Iterator[Plot]:
        facts, level = result.facts, wording.percent(result.facts["level"])
        yield Plot(
            "oob",
            _draw_curves(result.tables["oob"], result.tables["test"], level),
            f"The winner's out-of-bag error after each tree, and its test error with the {level} interval. "
            "The first few points rest on the few rows that those trees left out.",
        )
        score = "oob_error" if facts["metric"] == "error" else "oob_score"
        yield from search.effect_plots(result, "grid", score, f"Out-of-bag {facts['metric_label']}")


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


def _curve_table(found: OutOfBag) -> pd.DataFrame:
    trees = np.arange(len(found.errors_by_tree)) + 1
    curve = {"trees": trees, "oob_error": found.errors_by_tree, "covered": found.covered_by_tree}
    return pd.DataFrame({"model": found.model.label} | curve)


def _method(context: Context, split: errbar.Split, interval: str) -> str:
    data = context.data
    drawn = "groups" if data.group else "rows" if data.units is None else "rows, identical ones together"
    return (
        f"Each tree was grown on one random subset of the features and a bootstrap sample (of {drawn}) from "
        f"the {len(split.train):,} training rows. A row's out-of-bag prediction comes only from trees that "
        "did not draw it; rows that every tree drew are left out and counted. Forests with fewer or "
        f"shallower trees were read off the largest. The best out-of-bag {context.metric.label} wins, and "
        "of tied settings the first. A winner's own score is too good, so it is corrected by choosing "
        "again on resamples of the out-of-bag predictions and scoring on the rows left over (BBC-CV). That "
        f"very forest was then scored on {len(split.test):,} test rows that played no part in the search; "
        f"the {wording.percent(context.level)} interval ({interval}) is about this fitted forest. The "
        "corrected score also gives back what the forest loses on those rows when it is thinned to as few "
        "trees as predict an out-of-bag row."
    )


def _draw_curves(curves: pd.DataFrame, winners: pd.DataFrame, level: str) -> Any:
    made, axes = plots.figure()
    entries = []
    for i, winner in enumerate(winners.itertuples()):
        own, colour = curves[curves["model"] == winner.model], plots.series(i)["color"]
        (line,) = axes.plot(own["trees"], own["oob_error"], color=colour, marker="." if len(own) < 30 else "")
        axes.axhline(winner.test_error, color=colour, linestyle="--", linewidth=1)
        axes.axhspan(winner.low, winner.high, color=colour, alpha=0.12, linewidth=0)
        entries.append((line, "out of bag" if len(winners) == 1 else f"{winner.model}, out of bag"))
    entries.append((axes.plot([], [], "--", color=plots.GREY)[0], "test error"))
    band = axes.fill_between([], [], color=plots.GREY, alpha=0.25, linewidth=0)
    axes.set(xlabel="Trees", ylabel="Error")
    axes.locator_params(axis="x", integer=True)
    plots.legend(made, [*entries, (band, f"its {level} interval")])
    return made
