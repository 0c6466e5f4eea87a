"""Overrides as people type them, read with Hydra's grammar and free of its traps."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Quote, QuotedString, Transformer
from hydra.errors import HydraException

from ..errors import InputError
from .tree import REMOVE, Tree, escape

MAX_JOBS = 10_000
#: Where `models=...` goes, so that `models.a.C=1` can stand beside it.
MODEL_CHOICE = "model_choice"

# `data=iris` names a whole section. As keys of their own, such choices can be combined with changes to it.
_CHOICES = {"experiment": "experiment.name", "data": "data.name", "models": MODEL_CHOICE}
_PATHS = ("study", "output_dir", "data.path", "data.test_path", "data.unlabelled_path")
_FREE_TEXT = ("data.", "plugins", "scheduler", "experiment.function", "min_effect", "models")
_parser = cache(OverridesParser.create)


@dataclass(frozen=True)
class Override:
    key: str
    #: One value, or those of a sweep. For `interval(a, b)`, its two ends.
    values: tuple[Any, ...]
    is_sweep: bool = False
    #: A sweep's function call as typed, such as `range(1,5)`, which a sweeper may read in its own way.
    call: str | None = None
    is_interval: bool = False

    @property
    def name(self) -> str:
        return typed_key(self.key)

    def for_hydra(self) -> str:
        prefix = "" if self.key == "study" else "++"
        return f"{prefix}{self.key}={self.call or ','.join(spell(escape(value)) for value in self.values)}"


def typed_key(key: str) -> str:
    """An override's key as the user knows it."""
    return next((typed for typed, own in _CHOICES.items() if own == key), key)


def spell(value: Any) -> str:
    """A value in Hydra's grammar."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spell(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(spell, value)) + "]"
    if isinstance(value, str):
        return QuotedString(text=value, quote=Quote.single).with_quotes()
    return "null" if value is None else str(value)


def parse_overrides(texts: Sequence[str], *, sweep: bool = False) -> list[Override]:
    """The last override of each key, in the order given."""
    return list({each.key: each for each in (_parse(text, sweep) for text in texts)}.values())


def changes_of(texts: Sequence[str]) -> Tree:
    """The flat changes of one job. One override needs no list around it."""
    return {
        each.key: each.values[0] for each in parse_overrides([texts] if isinstance(texts, str) else texts)
    }


def expand(overrides: Sequence[Override]) -> list[Tree]:
    """The flat changes of each job of a sweep, in Hydra's order."""
    if (count := math.prod(len(each.values) for each in overrides)) > MAX_JOBS:
        raise InputError(f"This sweep has {count:,} jobs; the limit is {MAX_JOBS:,}. Sweep fewer values.")
    keys = [each.key for each in overrides]
    return [dict(zip(keys, job, strict=True)) for job in itertools.product(*(o.values for o in overrides))]


def _parse(text: str, sweep: bool) -> Override:
    typed, equals, value = text.partition("=")
    root, dot, rest = typed.lstrip("+~").strip().partition(".")
    key = root.lower() + dot + (rest if root.lower() == "models" else rest.lower())
    if typed.startswith("~"):
        return Override(key, (REMOVE,))
    if not equals or not all(key.split(".")):
        raise InputError(f"'{text}' is not an override. Write key=value, as in experiment.repeats=50.")
    if key in _PATHS and value != "null" and not _is_quoted(value):
        return _as_text(key, value, sweep)
    try:
        override = _by_grammar(key, value)
    except HydraException as error:
        if not key.startswith(_FREE_TEXT):
            raise InputError(f"{key}: cannot read '{value}' ({str(error).splitlines()[0]}).") from None
        return _as_text(_CHOICES.get(key, key), value, sweep)
    if override.is_sweep and not sweep:
        raise InputError(
            f"{key}: '{value}' is several values. Add -m to run each, write [{value}] for a list, "
            "or put one text in quotes."
        )
    return override


def _by_grammar(key: str, text: str) -> Override:
    parsed = _parser().parse_override(f"key={text}")
    value = parsed.value()
    if not parsed.is_sweep_override():
        keeps_key = isinstance(value, dict) and key != "models"
        return Override(key if keeps_key else _CHOICES.get(key, key), (value,))
    key = _CHOICES.get(key, key)
    if isinstance(value, IntervalSweep):
        return Override(key, (value.start, value.end), is_sweep=True, call=text, is_interval=True)
    values: tuple[Any, ...]
    if parsed.is_range_sweep():
        values = tuple(itertools.islice(parsed.sweep_iterator(), MAX_JOBS + 1))
    else:
        spelled = parsed.sweep_iterator(transformer=Transformer.str)
        values = tuple(_parser().parse_override(f"key={each}").value() for each in spelled)
    if not 0 < len(values) <= MAX_JOBS:
        raise InputError(f"{key}: a sweep needs from 1 to {MAX_JOBS:,} values, and '{text}' has not.")
    return Override(key, values, is_sweep=True, call=text if parsed.is_range_sweep() else None)


def _is_quoted(value: str) -> bool:
    return len(value) > 1 and value[0] == value[-1] and value[0] in "'\""


def _as_text(key: str, value: str, sweep: bool) -> Override:
    """Paths and column names need no quotes, whatever they hold. In a sweep, commas still sweep."""
    if key not in _PATHS and value.startswith("[") and value.endswith("]"):
        items = [item.strip() for item in value[1:-1].split(",")]
        return Override(key, ([item[1:-1] if _is_quoted(item) else item for item in items],))
    parts = value.split(",")
    if sweep and len(parts) > 1 and all(parts) and key != "experiment.function":
        return Override(key, tuple(parts), is_sweep=True)
    return Override(key, (value,))
