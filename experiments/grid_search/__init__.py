"""Which settings are best? Cross-validate a grid, correct the winner's score, and test it once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

import errbar
from errbar import (
    Answer,
    Context,
    Headline,
    InputError,
    Interval,
    Model,
    Plot,
    Result,
    Split,
    search,
    wording,
)
from errbar.stats import choice
from errbar.stats.metrics import Prediction

from .drawing import score_against_time, winner_scores

#: Out-of-fold predictions held for one model: a cell for each setting, row and (unless labels) class.
MAX_KEPT_CELLS = 30_000_000
_SHARES = ("accuracy", "error", "precision", "recall")

_CAPTIONS = {
    "test": "Each winner's test score with its interval, its cross-validated score, and that score corrected "
    "for the luck of having been picked.",
    "cv_results": "Every setting on every fold, under scikit-learn's column names. like_best: cannot be told "
    "from the best. one_se: the simplest within one standard error of it.",
}


@dataclass(frozen=True)
class Searched:
    settings: list[dict[str, Any]]
    table: pd.DataFrame
    best: int
    simplest: int
    corrected: Interval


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
                f"models.{label}.grid: there is nothing to search. "
                f"List values to try, simplest first, as in 'models.{label}.grid.PARAMETER=[1,10]'."
            )
        if self.settings.interval != "wilson" and context.metric.name not in _SHARES:
            raise InputError(
                f"experiment.interval: {self.settings.interval} is for a share of rows, and "
                f"{context.metric.label} is none. Leave it out, or set metric=accuracy."
            )
        split = context.holdout()
        search.check_test_rows(context, split)
        count = len(self._folds(context, split))
        if count < (2 if data.time else wanted):
            raise InputError(
                f"experiment.folds: the {data.size_of(split.train):,} training {data.size_unit} give only "
                f"{count:,} folds, not {wanted:,}. Ask for fewer."
            )
        return sum(len(model.settings()) * count + 1 for model in context.models)

    def run(self, context: Context) -> Result:
        split, metric, models = context.holdout(), context.metric, context.models
        folds = self._folds(context, split)
        searches = [_search(context, model, folds) for model in models]
        winners = [
            model.at(**model.settings()[found.best]) for model, found in zip(models, searches, strict=True)
        ]
        tested = context.evaluate("test", winners, [split], keep=[metric.needs]).predictions
        answers = []
        rows: list[dict[str, Any]] = []
        for i, (model, found) in enumerate(zip(models, searches, strict=True)):
            test = context.fitted_score(split.test, tested[i, 0], self.settings.interval)
            own, corrected = found.table["mean_test_score"][found.best], found.corrected
            text = search.winner_text(context, model, found.best, "cross-validated", own, corrected, test)
            answers.append(Answer(model.label, None, text + _alternatives(found)))
            rows.append(
                {"model": model.label, "score": test.estimate, "low": test.low, "high": test.high}
                | {"cv_score": own, "corrected": corrected.estimate}
                | {"corrected_low": corrected.low, "corrected_high": corrected.high}
                | {"setting": search.spell(found.settings[found.best])}
            )
        return Result(
            question="Which settings are best, and how good is the winner really?",
            answers=answers,
            tables={"test": pd.DataFrame(rows), "cv_results": _cv_results(models, searches)},
            method=_method(context, split, len(folds), test.method),
            headlines=[
                Headline(r["model"], f"test {metric.label}", r["score"], r["low"], r["high"]) for r in rows
            ],
            captions=dict(_CAPTIONS),
            facts={"searched": {model.label: search.varied(model) for model in models}},
        )

    def _folds(self, context: Context, split: Split) -> list[Split]:
        """GridSearchCV's own after a random holdout. Beside a test file, the rows may still be sorted."""
        return context.folds("folds", split.train, self.settings.folds, shuffle=context.data.test is not None)

    def figures(self, result: Result) -> Iterator[Plot]:
        yield from score_against_time(result)
        ylabel = f"Cross-validated {result.facts['metric_label']}"
        yield from search.effect_plots(result, "cv_results", "mean_test_score", ylabel, "param_")
        yield winner_scores(result)


def _search(context: Context, model: Model, folds: list[Split]) -> Searched:
    data, metric, stage = context.data, context.metric, f"search {model.label}"
    candidates = [model.at(**setting) for setting in model.settings()]
    width = 1 if metric.needs == "value" else len(data.classes)
    room = max(MAX_KEPT_CELLS // (width * sum(len(fold.test) for fold in folds)), 2)
    scored = context.evaluate(stage, candidates, folds, keep=[metric.needs] * (len(candidates) <= room))
    scores = choice.scored_folds(scored.scores)
    merit, mean = metric.sign * scores, scores.mean(axis=1)
    if np.isnan(mean).all():
        reason = scored.failures[min(scored.failures)]
        raise errbar.RunError(f"models.{model.label}: every setting failed on some fold: {reason}")
    ranks, simplest = choice.ranks(metric.sign * mean), choice.first_within_one_se(merit)
    best, positions = int(ranks.argmin()), np.arange(len(candidates))
    test_to_train = float(np.mean([len(fold.test) / len(fold.train) for fold in folds]))
    failures = {i: reason for (i, _), reason in sorted(scored.failures.items()) if np.isnan(mean[i])}
    table = pd.DataFrame(
        {"mean_test_score": mean, "std_test_score": scores.std(axis=1), "rank_test_score": ranks}
        | {"best": positions == best, "one_se": positions == simplest}
        | {"like_best": choice.like_the_best(merit, test_to_train, context.level)}
        | {
            f"{statistic}_{name}": pd.DataFrame(getattr(scored, name)).agg(statistic, axis=1, **options)
            for name in ("fit_time", "score_time")
            for statistic, options in (("mean", {}), ("std", {"ddof": 0}))
        }
        | {f"split{j}_test_score": column for j, column in enumerate(scored.scores.T)}
        | {"failure": [failures.get(i) for i in range(len(candidates))]}
    )
    rivals = np.sort(np.argsort(ranks, kind="stable")[: min(room, np.isfinite(mean).sum())]).tolist()
    if len(candidates) > room:  # only the leaders' predictions fit in memory, so those are fitted again
        scored = context.evaluate(f"{stage}, leaders", [candidates[i] for i in rivals], folds, [metric.needs])
        rivals = list(range(len(rivals)))
    used = np.flatnonzero(np.isfinite(scored.scores[rivals[0]])).tolist()
    pooled = [_pooled([scored.predictions.pop((i, j)) for j in used], metric.needs) for i in rivals]
    rows = np.concatenate([folds[j].test for j in used])
    return Searched(
        search.written(context, model), table, best, simplest, context.corrected_winner(rows, pooled)
    )


def _pooled(folds: list[Prediction], field: str) -> Prediction:
    """One setting's predictions of all folds. Each fit ranks on its own scale, so ranks become shares."""
    parts = [getattr(prediction, field) for prediction in folds]
    if field == "rank":
        parts = [
            (pd.DataFrame(part).rank().to_numpy().reshape(part.shape) - 0.5) / len(part) for part in parts
        ]
    return Prediction(**{field: np.concatenate(parts)})


def _cv_results(models: list[Model], searches: list[Searched]) -> pd.DataFrame:
    labels = [model.label for model in models for _ in model.settings()]
    settings = [setting for found in searches for setting in found.settings]
    results = pd.concat([found.table for found in searches], ignore_index=True)
    table = pd.concat([pd.Series(labels, name="model"), search.columns(settings, "param_"), results], axis=1)
    return table.assign(params=[repr(setting) for setting in settings])


def _alternatives(found: Searched) -> str:
    alike, failed = int(found.table["like_best"].sum()) - 1, int(found.table["failure"].notna().sum())
    text = ""
    if len(found.table) - failed > 1:
        others = len(found.table) - 1
        text = f" Of the other settings, {alike:,} of {others:,} cannot be told from it."
        text = text if alike else " Every other setting is clearly worse."
    if found.simplest != found.best:
        text += f" The simplest that does about as well is {search.spell(found.settings[found.simplest])}."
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
        "and of tied settings the first. A setting cannot be told from the best if a corrected paired t "
        "test over the folds finds no difference; one does about as well if it is within one standard "
        "error. The winner's own score is too good, so it is corrected by choosing again on resamples of "
        "the out-of-fold predictions and scoring on the rows left over (BBC-CV); that is about the search "
        "as a procedure. The winner was then fitted on all training rows and scored once on "
        f"{len(split.test):,} test rows; that {wording.percent(context.level)} interval ({interval}) is "
        "about this fitted model."
    )
