"""The words that a page opens with. They are for a reader who has never seen errbar's settings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from ..read.finding import Finding
from ..stats.metrics import METRICS
from ..store.result import Result
from .wording import listed

Said = TypeVar("Said")

#: What parts a summary's words on the table from the score of doing nothing.
DOING_NOTHING = " Doing nothing scores "
_SETTING = re.compile(r"\b(data|models|experiment|preprocess)\.\w|\w=\S|\b(min_effect|n_jobs)\b|\berrbar \w")


def decision_of(result: Result) -> str:
    """The experiment's own decision or, where it gives none, its verdicts in a sentence."""
    if result.decision:
        return result.decision
    abouts: dict[str, list[str]] = {}
    for each in result.answers:
        if each.answer:
            abouts.setdefault(each.answer, []).append(each.about)
    if not abouts:
        return "".join(f"{each.about}: {sentences(each.text)[0]}" for each in result.answers[:1])
    return " ".join(f"{verdict.capitalize()} for {listed(each, 4)}." for verdict, each in abouts.items())


def meanings(results: Sequence[Result]) -> list[str]:
    """A line on each metric that these results use."""
    usual = {name: metric.meaning for name, metric in METRICS.items()}  # 0.1.0 stored no meaning
    lines = (each.facts.get("metric_meaning") or usual.get(each.facts.get("metric", "")) for each in results)
    return list(dict.fromkeys(filter(None, lines)))


def summaries(results: Sequence[Result]) -> list[str]:
    """A few sentences on each table. What several jobs say of one table is said once."""
    scores: dict[str, dict[str, None]] = {}
    for summary in filter(None, (result.facts.get("summary") for result in results)):
        table, _, score = summary.partition(DOING_NOTHING)
        scores.setdefault(table, {})[score.removesuffix(".")] = None
    return [f"{table}{DOING_NOTHING}{listed(own)}." if any(own) else table for table, own in scores.items()]


def gist(finding: Finding) -> str:
    """A finding's first sentence, unless that speaks of settings."""
    first = sentences(finding.text)[0]
    return "" if _SETTING.search(first) else first


def who_says(said: Mapping[str, Iterable[Said]]) -> dict[Said, list[str]]:
    """Each thing that jobs say, once, with the jobs that say it. Where all of them do, none is named."""
    sayers: dict[Said, list[str]] = {}
    for job, things in said.items():
        for each in dict.fromkeys(things):
            sayers.setdefault(each, []).append(job)
    return {each: jobs if len(jobs) < len(said) else [] for each, jobs in sayers.items()}


def setting_name(key: str, beside: str = "") -> str:
    """A swept key in words, such as `tree's max_depth`. Beside the name of its model, that is `max_depth`."""
    whole = {"models": "the choice of model", "data": "the table", "data.path": "the table"}
    section, *rest = key.split(".")
    if section == "models" and rest:
        parameter = rest[-1] if rest[1:] else "settings"
        return parameter if rest[0] == beside else f"{rest[0]}'s {parameter}"
    if beside:
        return rest[-1] if rest else key
    return whole.get(key) or (f"the {rest[-1]} setting" if rest else f"the {key}")


def capital(text: str) -> str:
    """For the start of a sentence. A model's label keeps its spelling."""
    return f"T{text[1:]}" if text.startswith("the ") else text


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?])\s+", text.strip())
