"""A sweep's finished jobs, sorted into those whose numbers can be set against each other."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ...config.tree import Tree
from ...experiment.registry import known
from ...stats.across_runs import unpaired_gain
from ...stats.intervals import paired
from ...stats.intervals.interval import Interval
from ...stats.metrics import METRICS
from ...store.result import Headline, Result

Item = TypeVar("Item")

#: Keys that change what is predicted. With those that change the question, they leave nothing to compare.
TABLE_KEYS = (
    *("data", "data.name", "data.path", "data.test_path", "data.sheet"),
    *("data.target", "data.positive", "data.task"),
)
QUESTION_KEYS = ("experiment", "experiment.name", "metric")
#: They change what the metric counts, so their jobs too answer different questions.
COST_KEYS = ("experiment.false_negative", "experiment.false_positive")


@dataclass(frozen=True, eq=False)
class Finished:
    number: int
    #: Each swept key's value, as sweep.csv has it but with files by their names.
    swept: Tree
    result: Result
    config: Tree

    @cached_property
    def sign(self) -> int:
        """1 if more is better for its headline numbers, and -1 if less is."""
        facts, experiment = self.result.facts, known(self.config["experiment"]["name"])
        minimise = facts.get("minimise", experiment and experiment.minimise)  # 0.1.0 did not store it
        if minimise is None:
            return METRICS[facts.get("metric", "rmse")].sign
        return -1 if minimise else 1

    @property
    def table(self) -> str:
        """What is the same for jobs that predict the same thing."""
        data = self.config["data"] or {}
        return repr([data.get(key.removeprefix("data.")) for key in TABLE_KEYS])


@dataclass(frozen=True, eq=False)
class Score:
    """One model's headline number in one job."""

    job: Finished
    headline: Headline

    @property
    def merit(self) -> float:
        return self.job.sign * self.headline.value

    @property
    def interval(self) -> Interval:
        value, low, high = np.array(
            [self.headline.value, self.headline.low, self.headline.high], float
        ).tolist()
        return Interval(value, low, high, self.job.config["level"])

    def values(self, keys: Iterable[str]) -> tuple[str, ...]:
        """As text, because max_features=1 and max_features=1.0 are equal but mean different things."""
        return tuple(str(self.job.swept[key]) for key in keys)

    def gain_over(self, other: "Score", level: float) -> Interval:
        """Paired if the two jobs were tested on the same rows."""
        own, theirs = self.headline, other.headline
        is_same = own == theirs or (own.evidence and own.evidence == theirs.evidence)
        if is_same and own.low is not None:  # no prediction changed
            return Interval(0.0, 0.0, 0.0, level, "paired")
        found = paired.difference(own.evidence, theirs.evidence, level)
        return found or unpaired_gain(self.interval, other.interval, self.job.sign, level)


@dataclass(frozen=True)
class Scope:
    """The jobs that ask one question of one table, by one metric."""

    #: The values of the keys that set it apart from the sweep's other scopes.
    swept: Tree
    jobs: list[Finished]

    @property
    def name(self) -> str:
        return ", ".join(map(str, self.swept.values()))

    @property
    def level(self) -> float:
        return self.jobs[0].config["level"]

    @cached_property
    def keys(self) -> list[str]:
        """The keys that vary among these jobs."""
        return varied(self.jobs, self.jobs[0].swept)

    @property
    def settings(self) -> list[str]:
        return [key for key in self.keys if key != "seed"]

    @cached_property
    def scores(self) -> list[Score]:
        return [
            Score(job, each) for job in self.jobs for each in job.result.headlines if each.value is not None
        ]

    @cached_property
    def by_model(self) -> dict[str, list[Score]]:
        return grouped(self.scores, lambda score: score.headline.model)

    def keys_of(self, model: str) -> list[str]:
        """Its keys, less the parameters of other models."""
        return [key for key in self.keys if model_of(key) == model or model_of(key) not in self.by_model]

    def min_effect(self, score: float) -> float:
        given = self.jobs[0].config["min_effect"]
        return abs(score) * float(given[:-1]) / 100 if isinstance(given, str) else float(given or 0)


def scopes_of(jobs: Sequence[Finished]) -> list[Scope]:
    kinds = {(job.table, job.result.question, job.config["metric"]) for job in jobs}
    parting = [*TABLE_KEYS, *QUESTION_KEYS, *COST_KEYS, *(["study"] if len(kinds) > 1 else [])]
    keys = [key for job in jobs[:1] for key in job.swept if key in parting]
    groups = grouped(jobs, lambda job: repr([job.swept[key] for key in keys]))
    return [Scope({key: own[0].swept[key] for key in keys}, own) for own in groups.values()]


def model_of(key: str) -> str | None:
    """The label of the model whose parameter a key is."""
    section, *rest = key.split(".")
    return rest[0] if section == "models" and rest else None


def varied(jobs: Sequence[Finished], keys: Iterable[str]) -> list[str]:
    return [key for key in keys if len({str(job.swept[key]) for job in jobs}) > 1]


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    groups: dict[Any, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def shown(value: Any) -> str:
    """A swept value in a sentence. A sweeper's 0.03162277660168379 needs no more than four digits."""
    return f"{value:.4g}" if isinstance(value, float) and len(str(value)) > 8 else str(value)
