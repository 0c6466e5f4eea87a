"""Which settings mattered, in sentences."""

import math
from collections.abc import Sequence

from ...report.opening import capital, setting_name
from ...report.wording import DUST, amount, listed, number, span, upper_first
from ...store.result import Answer
from .effects import Effect
from .jobs import grouped, model_of, shown

#: What is said of each kind of effect, in the order in which it is said.
_PHRASES = {
    "yes": "mattered",
    "real": "made a difference, though perhaps too small to act on",
    "moved": "changed the result",
    "maybe": "may matter, though it could be chance",
    "no": "did not matter over the values tried",
    "unclear": "made no clear difference",
}


def strongest(effects: Sequence[Effect]) -> list[Effect]:
    """For each setting, the model and table on which it tells most. The setting that tells most is first."""
    by_key = grouped(effects, lambda effect: effect.key).values()
    return sorted((max(own, key=_strength) for own in by_key), key=_strength, reverse=True)


def effects_decision(effects: Sequence[Effect]) -> str:
    """The first sentence names what mattered, and nothing else."""
    kinds = grouped(strongest(effects), _kind)
    said: list[str] = []
    for kind, phrase in _PHRASES.items():
        if own := kinds.get(kind):
            names = listed(setting_name(each.key) for each in own)
            size = "" if said or kind in ("no", "unclear") else f": {_move(own[0], in_full=len(own) > 1)}"
            said.append(capital(f"{names} {phrase}{size}."))
    return " ".join(said)


def effect_answers(effects: Sequence[Effect]) -> list[Answer]:
    return [
        Answer(f"Does {setting_name(each.key)} matter?", each.matters, _text(each) + _tried(each))
        for each in strongest(effects)
    ]


def _strength(effect: Effect) -> tuple[int, float]:
    order = ("no", "unclear", "maybe", "moved", "real", "yes")
    return order.index(_kind(effect)), effect.gain.estimate / (effect.min_effect or 1)


def _kind(effect: Effect) -> str:
    if effect.matters is None:
        return "moved" if effect.largest >= DUST else "no"
    if effect.matters != "unclear" or effect.gain.too_few:
        return effect.matters
    if effect.gain.low > 0:
        return "real"
    # The estimate is worth acting on, and its interval reaches only a little below zero.
    return "maybe" if effect.gain.estimate > max(effect.min_effect, -3 * effect.gain.low) else "unclear"


def _move(effect: Effect, size: str = "", *, in_full: bool = False) -> str:
    """Such as `AUC is 0.083 higher at 6 than at 1` or, in full, `... at max_depth 6 than at 1`."""
    is_own = model_of(effect.key) == effect.model
    about = [effect.model if in_full or not is_own else "", effect.scope.name]
    whose = f" for {' on '.join(filter(None, about))}" if any(about) else ""
    way, word = "higher" if effect.scope.jobs[0].sign > 0 else "lower", "at" if effect.model else "with"
    best = (
        f"{setting_name(effect.key, effect.model)} {effect.best}" if in_full and effect.model else effect.best
    )
    size = size or amount(effect.gain.estimate)
    is_mean = effect.matters is None and not math.isclose(effect.gain.estimate, effect.largest)
    verb = "is on average" if is_mean else "is"
    return f"{effect.headline}{whose} {verb} {size} {way} {word} {best} than {word} {effect.worst}"


def _tried(effect: Effect) -> str:
    """A short search may never reach the ends of its interval, and says nothing of what lies there."""
    values = [job.swept[effect.key] for job in effect.scope.jobs]
    if effect.matters == "yes" or not all(isinstance(each, int | float) for each in values):
        return ""
    ends = f"{shown(min(values))} to {shown(max(values))}"
    return f" The values tried run from {ends}." if len(set(values)) > 2 else ""


def _text(effect: Effect) -> str:
    bar = f"the {number(effect.min_effect)} worth acting on"
    if effect.largest < DUST and effect.matters != "unclear":
        return f"Every value gave the same {effect.headline}."
    if effect.matters is None:
        return f"{upper_first(_move(effect))}. This experiment gives no interval for that."
    if effect.matters != "unclear":
        reason = f"That is {'more' if effect.matters == 'yes' else 'less'} than {bar}."
    elif effect.gain.too_few:
        reason = f"That settles nothing: {effect.gain.too_few}."
    elif effect.gain.high < effect.min_effect < effect.largest:
        reason = (
            f"That is an average: with some values of the other settings it reaches {number(effect.largest)}."
        )
    else:
        reason = f"The true difference may be more or less than {bar}."
    if len(seeds := effect.by_seed) > 1 and effect.matters != "no":
        agreeing = sum(gain > 0 for gain in seeds)
        share = "every seed" if agreeing == len(seeds) else f"{agreeing:,} of {len(seeds):,} seeds"
        reason += f" It points that way at {share}."
    return f"{upper_first(_move(effect, span(effect.gain)))}. {reason}"
