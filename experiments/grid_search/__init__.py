"""Which settings are best? Cross-validate a grid, correct the winner's score, and test it once."""

from collections.abc import Iterator
from typing import Any, Literal

import pandas as pd
from pydantic import Field

import errbar
from errbar import (
    Answer,
    Context,
    Headline,
    InputError,
    Interval,
    Plot,
    Result,
    Split,
    search,
    wording,
)

from .drawing import score_against_time, winner_scores

_SHARES = ("accuracy", "error", "precision", "recall")

_CAPTIONS = {
    "test": "Each winner's test score with its interval, its cross-validated score, and that score corrected "
    "for the luck of having been picked.",
    "cv_results": "Every setting on every fold, under scikit-learn's column names. like_best: cannot be told "
    "from the best. one_se: the simplest within one standard error of it.",
}


@errbar.register("grid_search")
class GridSearch(errbar.Experiment):
    class Settings(errbar.Settings):
        folds: int = Field(ge=2)
        interval: Literal["wilson", "wald", "exact"]

    settings: Settings

    def check(self, context: Context) -> int:
        data, wanted = context.data, self.settings.folds
        if not any(model.grid for model in context.models):
            label = context.models[0].label
            raise InputError(
                f"models.{label}.grid: there is nothing to search. List values to try, simplest first, as in "
                f"'models.{label}.grid.PARAMETER=[1,10]'."
            )
        if self.settings.interval != "wilson" and context.metric.name not in _SHARES:
            raise InputError(
                f"experiment.interval: {self.settings.interval} is for a share of rows, and "
                f"{context.metric.label} is none. Leave it out, or set metric=accuracy."
            )
        split = context.holdout()
        count = len(folds := self._folds(context, split))
        if count < (2 if data.time else wanted):
            raise InputError(
                f"experiment.folds: the {data.size_of(split.train):,} training {data.size_unit} give only "
                f"{count:,} folds, not {wanted:,}. Ask for fewer."
            )
        candidates = [model.at(**setting) for model in context.models for setting in model.settings()]
        return context.count_fits(candidates, folds) + len(context.models)

    def run(self, context: Context) -> Result:
        split, metric, models = context.holdout(), context.metric, context.models
        folds = self._folds(context, split)
        searches = [search.cross_validate(context, model, folds) for model in models]
        winners = [
            model.at(**model.settings()[found.best]) for model, found in zip(models, searches, strict=True)
        ]
        tested = context.evaluate("test", winners, [split])
        answers = []
        rows: list[dict[str, Any]] = []
        for i, (model, found) in enumerate(zip(models, searches, strict=True)):
            test = tested.score(i, method=self.settings.interval)
            settings = search.written(context, model)
            own, corrected = found.table["mean_test_score"][found.best], found.corrected
            text = search.winner_text(context, model, found.best, "cross-validated", own, corrected, test)
            answers.append(Answer(model.label, None, text + _alternatives(found, settings)))
            rows.append(
                {"model": model.label, "score": test.estimate, "low": test.low, "high": test.high}
                | {"cv_score": own, "corrected": corrected.estimate}
                | {"corrected_low": corrected.low, "corrected_high": corrected.high}
                | {"setting": search.in_words(settings[found.best])}
            )
        return Result(
            question="Which settings are best, and how good is the winner really?",
            answers=answers,
            tables={"test": pd.DataFrame(rows), "cv_results": _cv_results(context, searches)},
            method=_method(context, split, len(folds), test.method),
            headlines=[
                Headline.of(model.label, f"test {metric.label}", tested, i) for i, model in enumerate(models)
            ],
            decision=_decision(context, rows),
            captions=dict(_CAPTIONS),
            facts={"searched": {model.label: search.varied(model) for model in models}},
        )

    def _folds(self, context: Context, split: Split) -> list[Split]:
        """GridSearchCV's own after a random holdout. Beside a test file, the rows may still be sorted."""
        return context.folds("folds", split.train, self.settings.folds, shuffle=context.data.test is not None)

    def figures(self, result: Result) -> Iterator[Plot]:
        yield winner_scores(result)
        ylabel = f"Cross-validated {result.facts['metric_label']}"
        yield from search.effect_plots(result, "cv_results", "mean_test_score", ylabel, "param_")
        yield from score_against_time(result)


def _decision(context: Context, winners: list[dict[str, Any]]) -> str:
    """It goes by cross-validation, so that the test score stays one that nothing was chosen on."""
    best = max(winners, key=lambda row: context.metric.sign * row["cv_score"])
    test = Interval(best["score"], best["low"], best["high"], context.level)
    setting = "as it is" if best["setting"] == search.in_words({}) else f"with {best['setting']}"
    expect = f"Expect {context.metric.label} {wording.span(test)} on new rows{context.against_nothing(test)}."
    return f"Use {best['model']} {setting}. {expect}"


def _cv_results(context: Context, searches: list[search.CrossValidated]) -> pd.DataFrame:
    labels = [model.label for model in context.models for _ in model.settings()]
    settings = [setting for model in context.models for setting in search.written(context, model)]
    results = pd.concat([found.table for found in searches], ignore_index=True)
    table = pd.concat([pd.Series(labels, name="model"), search.as_table(settings, "param_"), results], axis=1)
    return table.assign(params=[repr(setting) for setting in settings])


def _alternatives(found: search.CrossValidated, settings: list[dict[str, Any]]) -> str:
    alike, failed = int(found.table["like_best"].sum()) - 1, int(found.table["failure"].notna().sum())
    text = ""
    if len(found.table) - failed > 1:
        others = len(found.table) - 1
        extremes = {
            0: " Every other setting is clearly worse.",
            others: " No other setting is clearly worse.",
        }
        text = extremes.get(alike, f" Of the {others:,} other settings, {alike:,} cannot be told from it.")
    if found.simplest != found.best:
        text += f" The simplest that does about as well is {search.in_words(settings[found.simplest])}."
    return text + f" {failed:,} of the settings failed and could not win." * bool(failed)


def _method(context: Context, split: Split, folds: int, interval: str) -> str:
    data = context.data
    kind = (
        "periods, each predicted from the earlier ones"
        if data.time
        else "folds of whole groups"
        if data.group
        else "stratified folds"
        if data.classes
        else "folds"
    )
    return (
        f"Every setting was cross-validated on the same {folds} {kind}, within the {len(split.train):,} "
        f"training rows, with preprocessing fitted inside each. The best mean {context.metric.label} wins, "
        "and of tied settings the first. A setting cannot be told from the best if a corrected paired t test "
        "over the folds finds no difference; one does about as well if it is within one standard error. The "
        "winner's own score is too good, so it is corrected by choosing again on resamples of the "
        "out-of-fold predictions and scoring on the rows left over (BBC-CV); that is about the search as a "
        f"procedure. The winner was then fitted on all training rows and scored once on {len(split.test):,} "
        f"test rows; that {wording.percent(context.level)} interval ({interval}) is about this fitted model."
    )
