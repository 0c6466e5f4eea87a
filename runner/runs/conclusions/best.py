"""The best of the swept settings, and its score without the luck that helped it to win."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...config.schema import RUNNING
from ...report.opening import setting_name
from ...report.wording import amount, interval_decimals, listed, number, span
from ...stats.across_runs import average, standard_error, winners_luck
from ...stats.intervals.interval import Interval
from ...store.result import Answer, Headline
from .effects import MODEL_CHOICES
from .jobs import Scope, Score, grouped, model_of, shown
from .seeds import usual

#: Keys that change how a model is tested. They are no choice for its user to make, so none of them is best.
TESTING_KEYS = (
    *("seed", "level", "min_effect", "other_metrics", *RUNNING),
    *("data.test_size", "data.stratify", "data.group", "data.time", "data.order", "data.duplicates"),
    "experiment.repeats",
)
#: A candidate this many standard errors behind could not have won. Of the rest, so many are simulated.
OUT_OF_REACH, MOST_CONTENDERS = 4, 30

#: One model with one value of each setting, at each seed that it ran with.
Candidate = list[Score]


@dataclass(frozen=True)
class Best:
    scope: Scope
    #: The winner in the job that speaks for it, and the keys that were chosen for it.
    score: Score
    keys: list[str]
    candidates: int
    read: Interval
    corrected: Interval


def best_of(scope: Scope) -> Best | None:
    choices = [key for key in scope.keys if key not in TESTING_KEYS]
    keys = {model: [key for key in scope.keys_of(model) if key in choices] for model in scope.by_model}
    candidates = [
        candidate
        for model, own in scope.by_model.items()
        if keys[model]
        for candidate in grouped(own, lambda score: score.values(keys[score.headline.model])).values()
    ]
    if len(candidates) < 2 or scope.jobs[0].config["data"] is None:
        return None
    candidates.sort(key=_merit, reverse=True)
    winner = _hardest_test(candidates[0], scope)
    read = average([score.interval for score in candidates[0]])
    shift = winner.job.sign * _luck(candidates, scope.level)
    corrected = replace(read, estimate=read.estimate - shift, low=read.low - shift, high=read.high - shift)
    # Luck moves the far end only so far: the near one stays, as the winner may have needed none.
    corrected = replace(corrected, low=min(read.low, corrected.low), high=max(read.high, corrected.high))
    return Best(scope, winner, keys[winner.headline.model], len(candidates), read, corrected)


def best_table(bests: Sequence[Best]) -> pd.DataFrame:
    return pd.DataFrame(
        each.scope.swept
        | {"job": each.score.job.number, "model": each.score.headline.model}
        | {key: each.score.job.swept[key] for key in each.keys}
        | {"candidates": each.candidates, "uncorrected": each.read.estimate, "score": each.corrected.estimate}
        | {"low": each.corrected.low, "high": each.corrected.high}
        for each in bests
    )


def best_headline(best: Best) -> Headline:
    found, name = best.corrected, f"{best.score.headline.name} of the best setting"
    return Headline(best.score.headline.model, name, found.estimate, found.low, found.high)


def best_decision(best: Best) -> str:
    score = f"{best.score.headline.name} {amount(best.corrected.estimate)}"
    allowing = " after allowing for the luck of being picked" if best.score.headline.low is not None else ""
    return f"The best is {_described(best)}, with {score}{allowing}."


def best_answer(best: Best) -> Answer:
    about = f"The best setting for {best.scope.name}" if best.scope.swept else "The best setting"
    name, places = best.score.headline.name, interval_decimals(*best.read.ends)
    text = (
        f"Of {best.candidates:,} candidates, the best is {_described(best)} (job {best.score.job.number}). "
        f"Its {name} read {number(best.read.estimate, places)}"
    )
    if best.score.headline.low is None:
        return Answer(
            about, None, f"{text}. That may owe something to luck; this experiment cannot say how much."
        )
    return Answer(
        about, None, f"{text}; without the luck of being picked, expect {span(best.corrected)}.{_rival(best)}"
    )


def _described(best: Best) -> str:
    """Such as `tree at max_depth 4 and scale none`."""
    model, swept = best.score.headline.model, best.score.job.swept
    values = [
        f"{setting_name(key, model)} {shown(swept[key])}"
        for key in best.keys
        if key not in MODEL_CHOICES or key == "study"
    ]
    return f"{model} at {listed(values, 8)}" if values else model


def _rival(best: Best) -> str:
    """A model that the sweep left alone may beat the tuned one."""
    job, winner = best.score.job, best.score
    if not all(map(model_of, best.keys)):
        return ""
    leader = max((each for each in best.scope.scores if each.job is job), key=lambda each: each.merit)
    if leader.merit <= winner.merit:
        return ""
    return f" In that job {leader.headline.model} still scores better, at {number(leader.headline.value)}."


def _hardest_test(candidate: Candidate, scope: Scope) -> Score:
    """The candidate beside the other models at their best. Beating a badly set rival would prove nothing."""

    def rivals(own: Candidate) -> float:
        jobs, model = {score.job for score in own}, own[0].headline.model
        others = [each for each in scope.scores if each.job in jobs and each.headline.model != model]
        return sum(each.merit for each in others) / len(jobs)

    seeds = max(grouped(candidate, lambda score: score.values(scope.settings)).values(), key=rivals)
    job = usual([score.job for score in seeds])
    return next(score for score in seeds if score.job is job)


def _merit(candidate: Candidate) -> float:
    return float(np.mean([score.merit for score in candidate]))


def _luck(candidates: list[Candidate], level: float) -> float:
    """`candidates` come best first."""

    def error(a: Candidate, b: Candidate) -> float:
        return standard_error(a[0].gain_over(b[0], level))

    first, best = candidates[0], _merit(candidates[0])
    near = [
        first,
        *(each for each in candidates[1:] if best - _merit(each) <= OUT_OF_REACH * error(first, each)),
    ]
    spread = np.unique(np.linspace(0, len(near) - 1, MOST_CONTENDERS).round().astype(int))
    contenders = [near[position] for position in spread]
    errors = np.zeros((len(contenders), len(contenders)))
    for i, j in itertools.combinations(range(len(contenders)), 2):
        errors[i, j] = errors[j, i] = error(contenders[i], contenders[j])
    merits = np.array(list(map(_merit, contenders)))
    return winners_luck(merits, errors) if np.isfinite(errors).all() else float(best - merits.mean())
