"""What a sweep found, from what its jobs stored."""

from collections.abc import Sequence
from dataclasses import replace

from ...report.opening import decision_of
from ...report.wording import listed
from ...store.result import Answer, Result
from .best import Best, best_answer, best_decision, best_headline, best_of, best_table
from .effect_words import effect_answers, effects_decision
from .effects import effects_of, effects_table
from .jobs import COST_KEYS, QUESTION_KEYS, Finished, Scope, grouped, scopes_of
from .ranking import ranking_of
from .seeds import seeds_result, usual

#: Up to this many jobs, each with a question or a table of its own, make one page with a section for each.
MOST_QUESTIONS = 12

_EFFECTS = (
    "A setting's effect is the gain from its worst value to its best, between jobs that are otherwise alike, "
    "averaged over the other settings. It is paired where the jobs were tested on the same rows. Its "
    "interval allows for those two values having been picked (Bonferroni). More seeds do not narrow it, as "
    "all seeds share one table."
)
_BANDS = (
    "Where too few jobs are alike, values are put in bands, least squares allows for the other settings, and "
    "the interval also holds the error of that fit."
)
_BEST = (
    "The best setting's score is corrected by simulation: noise like that of the differences between jobs is "
    "added to pick a winner, and subtracted to score it."
)
_CAPTIONS = {
    "effects": "The gain from each setting's worst value to its best, and whether it is worth acting on.",
    "best": "The best candidate, the score that it read, and its score corrected for having been picked.",
}


def conclude(jobs: Sequence[Finished]) -> Result:
    scopes = scopes_of(jobs)
    ranked, seeds = ranking_of(scopes), seeds_result(scopes)
    own = _own_questions(scopes, leads=ranked is None)
    parts = [ranked, _settings(scopes), own, seeds]
    if seeds and seeds.answers[0].answer == "no" and own.decision:  # the doubt goes before any sure words
        parts[2:] = [seeds, replace(own, decision=f"Most often: {own.decision}")]
    whole = _joined([part for part in parts if part])
    if ranked is None and 1 < len(jobs) == len(scopes) <= MOST_QUESTIONS:
        whole.facts["questions"] = [
            {"job": job.number, "heading": _heading(scope, scopes), "decision": decision_of(job.result)}
            for scope, job in zip(scopes, jobs, strict=True)
        ]
    return replace(whole, question=whole.question or _question(jobs))


def _question(jobs: Sequence[Finished]) -> str:
    questions = list(dict.fromkeys(job.result.question for job in jobs))
    return f"Answers to {len(questions)} questions" if questions[1:] else "".join(questions) or "Sweep"


def _joined(parts: Sequence[Result]) -> Result:
    decisions = [part.decision for part in parts if part.decision]
    return Result(
        question=next((part.question for part in parts if part.question), ""),
        decision=("\n" if any("\n" in each for each in decisions) else " ").join(decisions),
        answers=[each for part in parts for each in part.answers],
        tables={name: table for part in parts for name, table in part.tables.items()},
        method=" ".join(part.method for part in parts if part.method),
        headlines=[each for part in parts for each in part.headlines],
        captions={name: caption for part in parts for name, caption in part.captions.items()},
        facts={name: fact for part in parts for name, fact in part.facts.items()},
    )


def _settings(scopes: Sequence[Scope]) -> Result | None:
    """Which settings mattered, and the best of them."""
    effects, bests = effects_of(scopes), [best for best in map(best_of, scopes) if best]
    if not effects:
        return None
    methods = {_EFFECTS: True, _BANDS: not all(each.is_grid for each in effects), _BEST: bool(bests)}
    return Result(
        question="Which settings matter?",
        decision=" ".join(
            [effects_decision(effects), *(map(best_decision, bests) if len(scopes) == 1 else ())]
        ),
        answers=[*effect_answers(effects), *map(best_answer, bests), *map(_at_the_best, bests)],
        tables={"effects": effects_table(effects)} | ({"best": best_table(bests)} if bests else {}),
        method=" ".join(text for text, applies in methods.items() if applies),
        headlines=list(map(best_headline, bests)),
        captions=_CAPTIONS,
    )


def _at_the_best(best: Best) -> Answer:
    """The experiment's own question, as the best setting's job answers it."""
    job, where = best.score.job, f" for {best.scope.name}" if best.scope.swept else ""
    return Answer(job.result.question, None, f"At the best setting{where}: {decision_of(job.result)}")


def _own_questions(scopes: Sequence[Scope], *, leads: bool) -> Result:
    """Where only the seed varies, the decision of most of a scope's jobs stands for them all.

    Each scope's decision has a line of its own.
    """
    decisions = [
        (scope, decision_of(usual(scope.jobs).result))
        for scope in scopes
        if not (scope.settings and scope.scores)
    ]
    answers = [Answer(_heading(scope, scopes), None, decision) for scope, decision in decisions]
    if len(scopes) == 1:
        result = usual(scopes[0].jobs).result
        return Result(
            "", result.answers if decisions else [], {}, decision="".join(each.text for each in answers)
        )
    said = []
    for decision, own in grouped(decisions[:MOST_QUESTIONS], lambda pair: pair[1]).items():
        places = dict.fromkeys(_place(scope) for scope, _ in own)
        said.append(f"For {listed(places)}: {decision}" if all(places) else decision)
    return Result("", answers, {}, decision="\n".join(said) if leads else "")


def _place(scope: Scope) -> str:
    """What sets a scope apart, its question aside."""
    return ", ".join(
        f"{key.rpartition('.')[2]}={value}" if key in COST_KEYS else str(value)
        for key, value in scope.swept.items()
        if key not in QUESTION_KEYS[:2]
    )


def _heading(scope: Scope, scopes: Sequence[Scope]) -> str:
    question, place = scope.jobs[0].result.question, _place(scope)
    if len({each.jobs[0].result.question for each in scopes}) == 1:
        return place or scope.name or question
    return f"{place}: {question}" if place else question
