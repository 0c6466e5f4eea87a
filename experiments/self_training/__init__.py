"""Do unlabelled rows help? Add those that the model is sure of, round by round, and compare with round 0."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

import errbar
from errbar import Answer, Context, Draw, Headline, InputError, Interval, Plot, Result, Split, wording
from errbar.stats.intervals.resampled import SKETCHED_REPEATS, Repeats, expected_difference, needs_half
from errbar.stats.metrics import Prediction

from . import drawing as _self_training_figures
from .chain import CLASSIC, COLUMNS, Chains, sides

USUAL_FRACTION, FEWEST_OF_A_CLASS, FEWEST_GROUPS = 0.1, 10, 5
SCORE = COLUMNS.index("score")

_CAPTIONS = {
    "gains": "The score with labelled rows alone and after the last round, and the gain with its interval. "
    "added counts all rows added; added_right is the share of them whose hidden label was guessed right.",
    "rounds": "Means over the repetitions. Round 0 is the supervised control; added counts new rows.",
    "chains": "Every round of every repetition.",
}

Record = dict[str, Any]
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
        draws = self._draws(context)
        labelled, unlabelled, _ = sides(data, draws[0])
        if not len(unlabelled) or len(labelled) < 2:
            lack = "no unlabelled rows to add" if len(labelled) > 1 else "fewer than two labelled rows"
            raise InputError(
                f"experiment.labelled_fraction: {settings.labelled_fraction:g} leaves {lack}. Change it, or "
                "give unlabelled rows that share neither group nor values with the test rows in "
                "data.unlabelled_path."
            )
        most = len(draws) * (1 + len(settings.thresholds) * settings.rounds)
        return most * sum(model.fits for model in context.models)

    def run(self, context: Context) -> Result:
        settings, metric, draws = self.settings, context.metric, self._draws(context)
        buckets = context.buckets if len(draws) > 1 else None
        chains = Chains(settings.thresholds, settings.rounds, settings.add == "positive", metric, buckets)
        tasks = [(model, draw) for model in context.models for draw in draws]
        records = iter(context.map("self-training", chains, tasks, seconds=0.01 * settings.rounds))
        level = 1 - (1 - context.level) / len(settings.thresholds)  # Bonferroni
        answers, rows, rounds = [], [], []
        for model in context.models:
            done = _completed(context, model.label, [next(records) for _ in draws])
            for i, threshold in enumerate(settings.thresholds):
                chain = _chain_table(
                    model.label, threshold, {r: each["rounds"][i] for r, each in done.items()}
                )
                gain = _gain(context, draws[0], list(done.values()), i, level)
                row: dict[str, Any] = _summary(context, chain, gain) | {"failed": len(draws) - len(done)}
                answers.append(
                    _answer(context, row, gain, next(iter(done.values())), settings.labelled_fraction)
                )
                rows.append(row)
                rounds.append(chain)
        every = pd.concat(rounds, ignore_index=True)
        means = every.groupby(["model", "threshold", "round"], sort=False).mean().reset_index()
        several = len(settings.thresholds) > 1
        return Result(
            question="Do unlabelled rows help?",
            answers=answers,
            tables={
                "gains": pd.DataFrame(rows),
                "rounds": _with_share_right(means.drop(columns="repetition")),
                "chains": _with_share_right(every),
            },
            method=self._method(context, draws, gain.method),
            headlines=[
                Headline(
                    a.about if several else r["model"],
                    f"gain in {metric.label}",
                    r["gain"],
                    r["low"],
                    r["high"],
                )
                for a, r in zip(answers, rows, strict=True)
            ],
            captions=dict(_CAPTIONS),
        )

    def _draws(self, context: Context) -> list[Draw]:
        """For each repetition its split, and which of its training rows keep their labels."""
        data, count, fraction = context.data, self.settings.folds, self.settings.labelled_fraction or 1
        if data.test is not None:
            pool = data.size_of(data.pool)
            splits = [context.holdout()] * (
                1 if needs_half(round(fraction * pool), pool, True, False) else count
            )
        else:
            folds = [fold.test for fold in context.folds("folds", data.pool, count)]
            if len(folds) < count:
                raise InputError(
                    f"experiment.folds: the {data.size_of(data.pool):,} labelled {data.size_unit} give only "
                    f"{len(folds)} folds, not {count}. Ask for fewer."
                )
            tests = [
                np.sort(np.concatenate((folds * 2)[i : i + self.settings.test_folds])) for i in range(count)
            ]
            splits = [Split(np.setdiff1d(data.pool, test), test) for test in tests]
        sizes = [round(fraction * data.size_of(split.train)) for split in splits]
        return [Draw(splits[i], context.seed, size, i, stage="labels") for i, size in enumerate(sizes)]

    def _method(self, context: Context, draws: list[Draw], interval: str) -> str:
        settings, data, fraction = self.settings, context.data, self.settings.labelled_fraction or 1
        if data.test is None:
            text = (
                f"The labelled {data.size_unit} were shuffled into {settings.folds} folds; each repetition "
                f"tests on {settings.test_folds} of them in turn and trains on the rest."
            )
        else:
            runs = f"Each of {len(draws)} repetitions" if len(draws) > 1 else "Each model"
            text = f"{runs} is scored on the same {len(data.test):,} test rows."
        if fraction < 1:
            text += (
                f" A random {fraction:.0%} of the training {data.size_unit} keep their labels, and the "
                "other labels are "
                f"hidden{', because the table has no unlabelled rows' * (not len(data.unlabelled))}."
            )
        added = "being positive" if settings.add == "positive" else "their likeliest class"
        about = "the procedure with this many labels" if len(draws) > 1 else "these fitted models"
        return (
            f"{text} Round 0 fits the labelled rows alone. Each of {settings.rounds} rounds then adds, "
            f"under that label, the unlabelled rows whose probability of {added} exceeds the threshold, and "
            "fits again. No test row, nor any row of its group or with its values, is ever added. The gain "
            f"is the last round against round 0 on the same test rows. Its interval ({interval}) is about "
            f"{about}; a model's intervals hold together at {wording.percent(context.level)} over the "
            "thresholds (Bonferroni)."
        )

    def figures(self, result: Result) -> Iterator[Plot]:
        return _self_training_figures.draw(result, CLASSIC)


def _default_fraction(data: errbar.Dataset) -> float:
    """All labels if there are unlabelled rows; else a tenth, or up to half where a tenth would be too few."""
    if len(data.unlabelled):
        return 1.0
    rarest = np.unique(data.y[data.pool], return_counts=True)[1].min()
    needed = max(USUAL_FRACTION, FEWEST_OF_A_CLASS / rarest, FEWEST_GROUPS / data.size_of(data.pool))
    return round(float(min(needed, 0.5)), 2)


def _completed(context: Context, label: str, records: list[Record]) -> dict[int, Record]:
    """The repetitions that did not fail, by number."""
    context.note_failures(label, [record["failure"] for record in records if "failure" in record])
    done = {number: record for number, record in enumerate(records) if "failure" not in record}
    if not done:
        raise errbar.RunError(f"models.{label} failed in every repetition: {records[0]['failure']}")
    if len(context.data.seen_test):
        scores = [(record["rounds"][0, 0, SCORE], record["with_seen"]) for record in done.values()]
        context.note_seen(f"{label} in round 0", *np.mean(scores, axis=0))
    return done


def _gain(context: Context, draw: Draw, records: list[Record], chain: int, level: float) -> Interval:
    """The last round of this chain against round 0."""
    data, split = context.data, draw.split.make(context.data)
    if isinstance(records[0]["kept"][0], dict):
        first, last = (Prediction(**records[0]["kept"][i]) for i in (0, chain + 1))
        return context.fitted_difference(split.test, last, first, level)

    def repeats(number: int, kept: int) -> Repeats:
        scores = np.array([record["rounds"][chain, number, SCORE] for record in records])
        sketches, biases = zip(*(record["kept"][kept] for record in records[:SKETCHED_REPEATS]), strict=True)
        sizes = data.size_of(split.train), data.size_of(split.test)
        size, fixed = draw.size or sizes[0], data.test is not None
        found = Repeats(scores, np.array(sketches), size, *sizes, fixed)
        return replace(found, evidence=context.evidence, df=context.df, bias=float(np.mean(biases)))

    return expected_difference(repeats(-1, chain + 1), repeats(0, 0), context.metric, level)


def _chain_table(model: str, threshold: float, chains: dict[int, np.ndarray]) -> pd.DataFrame:
    axes = [[model], [threshold], list(chains), range(len(next(iter(chains.values()))))]
    index = pd.MultiIndex.from_product(axes, names=["model", "threshold", "repetition", "round"])
    return pd.DataFrame(np.concatenate(list(chains.values())), index, list(COLUMNS)).reset_index()


def _with_share_right(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(added_right=table["right"] / table["checked"]).drop(columns=["right", "checked"])


def _summary(context: Context, chain: pd.DataFrame, gain: Interval) -> dict[str, Any]:
    means = chain.groupby("round")[list(COLUMNS)].mean()
    first, last = means.iloc[0], means.iloc[-1]
    return (
        {"model": chain["model"][0], "threshold": chain["threshold"][0]}
        | {"supervised": first["score"], "self_trained": last["score"]}
        | {"gain": gain.estimate, "low": gain.low, "high": gain.high, "added": means["added"].sum()}
        | {"added_right": last["right"] / last["checked"] if last["checked"] else np.nan}
        | {"min_effect": context.min_effect(first["score"])}
    )


def _answer(
    context: Context, row: dict[str, Any], gain: Interval, record: Record, kept: float | None
) -> Answer:
    data, about = context.data, f"{row['model']} at {row['threshold']:g}"
    hidden = "" if kept == 1 else f", {'some made' if len(data.unlabelled) else 'made'} by hiding labels"
    rows = f"{record['unlabelled']:,} unlabelled rows{hidden}"
    if not row["added"]:
        return Answer(about, "no", f"It was not sure enough of any of the {rows}, so nothing changed.")
    right = "" if np.isnan(row["added_right"]) else f" ({row['added_right']:.0%} labelled right)"
    tested = data.pool if data.test is None else data.test
    unit = f"{'' if data.test is None else 'test '}{data.size_unit}"
    verdict, reason = wording.judge(gain, row["min_effect"], data.size_of(tested), unit)
    added = f"{row['added']:,.0f}" if row["added"] >= 1 else f"{row['added']:.1g} on average"
    useless = context.metric.sign * (row["self_trained"] - context.baseline) <= 0
    return Answer(
        about,
        verdict,
        f"From {record['labelled']:,} labelled and {rows}, it added {added}{right}. Its "
        f"{context.metric.label} went from {wording.number(row['supervised'])} to "
        f"{wording.number(row['self_trained'])}, a gain of "
        f"{wording.span(replace(gain, level=context.level))}. "
        + ("So it does harm." if gain.high < 0 else reason)
        + f" It ends no better than doing nothing ({wording.number(context.baseline)})." * bool(useless),
    )
