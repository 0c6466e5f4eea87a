"""How much each swept setting moves the headline number, with the other settings held alike."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...stats.across_runs import adjusted_gains, average, widened
from ...stats.intervals.interval import Interval, Verdict
from .jobs import Scope, Score, grouped, shown

#: A sweeper seldom tries a value twice, so its values are judged in this many bands.
BANDS = 3
#: Jobs make a grid if they hold this share of the combinations of their values. Some may have failed.
GRID_SHARE = 0.75
#: Keys that choose among models, and so have no one model to be followed through them.
MODEL_CHOICES = ("models", "study")


@dataclass(frozen=True)
class Effect:
    """The gain from a setting's worst value to its best, for one model."""

    scope: Scope
    key: str
    #: Empty where the key chooses the model.
    model: str
    headline: str
    best: str
    worst: str
    gain: Interval
    min_effect: float
    #: None where the experiment gives no intervals.
    matters: Verdict | None
    is_paired: bool
    #: The gain at each seed, and the largest at any one combination of the other settings.
    by_seed: list[float]
    largest: float
    #: Whether the jobs hold the other settings exactly alike, as those of a sweeper do not.
    is_grid: bool


@dataclass(frozen=True)
class _Trial:
    """One model's scores by the value of one key."""

    scope: Scope
    key: str
    model: str
    by_value: dict[str, list[Score]]
    #: The other keys that bear on it, and whether the jobs hold them exactly alike across the values.
    others: list[str]
    is_grid: bool


def effects_of(scopes: Sequence[Scope]) -> list[Effect]:
    """A setting's intervals hold together, over its models, tables and pairs of values."""
    trials = [trial for scope in scopes for key in scope.settings for trial in _trials(scope, key)]
    pairs: Counter[str] = Counter()
    for trial in trials:
        pairs[trial.key] += math.comb(len(trial.by_value), 2)
    found = (_effect(trial, 1 - (1 - trial.scope.level) / pairs[trial.key]) for trial in trials)
    return [effect for effect in found if effect]


def effects_table(effects: Sequence[Effect]) -> pd.DataFrame:
    return pd.DataFrame(
        each.scope.swept
        | {"setting": each.key, "model": each.model or None, "best": each.best, "worst": each.worst}
        | {"effect": each.gain.estimate, "low": each.gain.low, "high": each.gain.high}
        | {"min_effect": each.min_effect, "matters": each.matters, "paired": each.is_paired}
        for each in effects
    )


def _trials(scope: Scope, key: str) -> Iterator[_Trial]:
    if key in MODEL_CHOICES:
        by_job = grouped(scope.scores, lambda score: score.job.number).values()
        followed = {"": [max(own, key=lambda score: score.merit) for own in by_job]}
    else:
        followed = {model: own for model, own in scope.by_model.items() if key in scope.keys_of(model)}
    for model, scores in followed.items():
        keys = scope.keys_of(model) if model else scope.keys
        others = [each for each in keys if each != key]
        distinct = list({score.values(keys): score for score in scores}.values())
        combinations = math.prod(len({score.values(some) for score in distinct}) for some in ([key], others))
        is_grid = len(distinct) >= GRID_SHARE * combinations
        by_value = _by_value(distinct, key) if is_grid else _by_band(distinct, key)
        if len(by_value) > 1:
            yield _Trial(scope, key, model, by_value, others, is_grid)


def _by_value(scores: list[Score], key: str) -> dict[str, list[Score]]:
    return grouped(scores, lambda score: shown(score.job.swept[key]))


def _by_band(scores: list[Score], key: str) -> dict[str, list[Score]]:
    values = [score.job.swept[key] for score in scores]
    if not all(isinstance(value, int | float) for value in values) or len(set(values)) <= BANDS:
        return _by_value(scores, key)
    band = dict(zip(scores, (pd.Series(values).rank() - 0.5) * BANDS // len(values), strict=True))
    bands = grouped(sorted(scores, key=lambda score: score.job.swept[key]), band.__getitem__).values()
    return {" to ".join(dict.fromkeys(shown(own[i].job.swept[key]) for i in (0, -1))): own for own in bands}


def _effect(trial: _Trial, level: float) -> Effect | None:
    best = _best_value(trial)
    matches = {value: _matched(trial, best, value) for value in trial.by_value if value != best}
    each_gain = {
        value: [a.gain_over(b, level) for a, b in pairs] for value, pairs in matches.items() if pairs
    }
    if not each_gain:
        return None
    gains = {value: average(own) for value, own in each_gain.items()}
    if not trial.is_grid:
        gains = {value: widened(fit, gains[value]) for value, fit in _fitted(trial, best, level).items()}
    worst = max(gains, key=lambda value: gains[value].estimate)
    headline, pairs = trial.by_value[best][0].headline, matches[worst]
    bar = trial.scope.min_effect(float(np.mean([b.headline.value for _, b in pairs])))
    settings = [key for key in trial.others if key != "seed"]
    singles = [gain for own in matches.values() for gain in _gains_by(own, settings) if trial.is_grid]
    largest = max(map(abs, singles), default=gains[worst].estimate)
    return Effect(
        scope=trial.scope,
        key=trial.key,
        model=trial.model,
        headline=headline.name,
        best=best,
        worst=worst,
        gain=replace(gains[worst], level=trial.scope.level),
        min_effect=bar,
        matters=None if headline.low is None else _verdict(gains[worst], list(gains.values()), largest, bar),
        is_paired=all(each.method != "unpaired" for each in each_gain[worst]),
        by_seed=_gains_by(pairs, ["seed"]) if "seed" in trial.others and trial.is_grid else [],
        largest=largest,
        is_grid=trial.is_grid,
    )


def _verdict(gain: Interval, every: list[Interval], largest: float, bar: float) -> Verdict:
    """A `no` needs every value near the best, and not only on average over the other settings."""
    if gain.verdict(bar) == "yes":
        return "yes"
    return (
        "no" if largest <= bar and all(each.high <= bar and not each.too_few for each in every) else "unclear"
    )


def _best_value(trial: _Trial) -> str:
    """Each score counts against its like, so that neither a failed job nor a sweeper's taste tilts it."""
    if not trial.is_grid:
        first = next(iter(trial.by_value))
        behind = {value: gain.estimate for value, gain in _fitted(trial, first, trial.scope.level).items()}
        return min([first, *behind], key=lambda value: behind.get(value, 0))
    alike = grouped(
        (score for own in trial.by_value.values() for score in own), lambda s: s.values(trial.others)
    )
    usual = {values: np.mean([score.merit for score in own]) for values, own in alike.items()}
    leads = {
        value: np.mean([score.merit - usual[score.values(trial.others)] for score in own])
        for value, own in trial.by_value.items()
    }
    return max(leads, key=leads.__getitem__)


def _matched(trial: _Trial, first: str, second: str) -> list[tuple[Score, Score]]:
    """Jobs at two values of the key that are otherwise alike. Outside a grid none are, and any pairs do."""
    a, b = trial.by_value[first], trial.by_value[second]
    if not trial.is_grid:
        return list(zip(a, b, strict=False))
    partners = {score.values(trial.others): score for score in b}
    return [(score, partners[alike]) for score in a if (alike := score.values(trial.others)) in partners]


def _fitted(trial: _Trial, first: str, level: float) -> dict[str, Interval]:
    """The gain of one value over each other, allowing for a curve in each other setting."""
    values = [first, *(value for value in trial.by_value if value != first)]
    groups, scores = zip(
        *((i, score) for i, v in enumerate(values) for score in trial.by_value[v]), strict=True
    )
    columns = [_terms(pd.Series([score.job.swept[key] for score in scores]), key) for key in trial.others]
    merits = np.array([score.merit for score in scores])
    gains = adjusted_gains(merits, np.array(groups), np.hstack(columns), level)
    return dict(zip(values[1:], gains[1:], strict=True))


def _terms(values: pd.Series, key: str) -> np.ndarray:
    if values.dtype.kind in "if" and key != "seed":
        return np.vander(values.rank(pct=True), 3)
    return pd.get_dummies(values.astype(str)).to_numpy(dtype=float)


def _gains_by(pairs: list[tuple[Score, Score]], keys: list[str]) -> list[float]:
    groups = grouped(pairs, lambda pair: pair[0].values(keys)).values()
    return [float(np.mean([a.merit - b.merit for a, b in own])) for own in groups]
