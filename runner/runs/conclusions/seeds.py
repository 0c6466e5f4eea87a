"""Whether the jobs' verdicts, and their scores, stay the same from seed to seed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...read.words import counted
from ...report.wording import DUST, amount, listed
from ...store.result import Answer, Result
from .jobs import Finished, Scope, grouped

QUESTION = "Does the verdict hold across seeds?"


def verdicts(job: Finished) -> dict[str, str]:
    """A job's verdicts by what they are about. Of a pair, which one leads counts only in a `yes`."""
    found = {}
    for each in job.result.answers:
        leader, over, other = each.about.partition(" over ")
        if each.answer and over:
            pair = " against ".join(sorted([leader, other]))
            found[pair] = f"yes for {leader}" if each.answer == "yes" else each.answer
        elif each.answer:
            found[each.about] = each.answer
    return found


def usual(jobs: Sequence[Finished]) -> Finished:
    """A job that gives the most common verdicts. Of several such, the least sure."""
    groups = grouped(jobs, lambda job: frozenset(verdicts(job).items())).values()
    return max(groups, key=lambda own: (len(own), list(verdicts(own[0]).values()).count("unclear")))[0]


def seeds_result(scopes: Sequence[Scope]) -> Result | None:
    repeats = [(scope, jobs) for scope in scopes for jobs in _repeats(scope) if len(jobs) > 1]
    if not repeats:
        return None
    decision, answer = _across(repeats)
    return Result("", [answer], {}, decision=decision)


def _across(repeats: list[tuple[Scope, list[Finished]]]) -> tuple[str, Answer]:
    """A sentence for the decision, and the answer in full."""
    spread, count = _spread(repeats), max(len(jobs) for _, jobs in repeats)
    tallies = [(scope, about, tally) for scope, jobs in repeats for about, tally in _tallies(jobs).items()]
    if not tallies:
        return spread, Answer(
            "Across seeds", None, f"{spread} The other answers are those of the first seed."
        )
    changing = [each for each in tallies if len(each[2]) > 1]
    if not changing:
        holds = f"The verdict holds at {'both' if count == 2 else f'all {count:,}'} seeds."
        return holds, Answer(QUESTION, "yes", f"{holds} {spread}".strip())
    scope, about, tally = min(changing, key=lambda each: max(each[2].values()) / each[2].total())
    counts = listed(f"'{verdict}' at {counted(n, 'seed')}" for verdict, n in tally.most_common())
    where = f" ({scope.name})" if scope.swept else ""
    text = f"{'On' if len(changing) == 1 else 'For instance, on'} {about}{where} the answer is {counts}."
    return _doubt(len(changing), len(tallies)), Answer(QUESTION, "no", f"{text} {spread}".strip())


def _doubt(changing: int, of: int) -> str:
    if of == 1:
        return "The verdict changes with the seed, so take it as unclear."
    if changing == 1:
        return f"One of {of:,} verdicts changes with the seed, so take that one as unclear."
    return f"Of {of:,} verdicts, {changing:,} change with the seed, so take those as unclear."


def _repeats(scope: Scope) -> list[list[Finished]]:
    """The jobs that differ in nothing but their seed."""
    if "seed" not in scope.keys:
        return []
    return list(grouped(scope.jobs, lambda job: repr([job.swept[key] for key in scope.settings])).values())


def _tallies(jobs: list[Finished]) -> dict[str, Counter[str]]:
    pairs = [pair for job in jobs for pair in verdicts(job).items()]
    return {
        about: Counter(verdict for _, verdict in own) for about, own in grouped(pairs, lambda p: p[0]).items()
    }


def _spread(repeats: list[tuple[Scope, list[Finished]]]) -> str:
    """The widest range of a model's headline number, for the first kind of number that there is."""
    headlines = [
        [each for job in jobs for each in job.result.headlines if each.value is not None]
        for _, jobs in repeats
    ]
    series = [own for some in headlines for own in grouped(some, lambda each: each.model).values()]
    if not series:
        return ""
    name = series[0][0].name
    widest = max(float(np.ptp([each.value for each in own])) for own in series if own[0].name == name)
    if widest < DUST:
        return f"The seed does not change any model's {name}."
    return f"From seed to seed, a model's {name} moves by up to {amount(widest)}."
