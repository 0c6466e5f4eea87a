"""Overrides as people type them, read with Hydra's grammar and free of its traps."""

import itertools
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import IntervalSweep, Quote, QuotedString, Transformer
from hydra.errors import HydraException

from ..errors import InputError
from .tree import REMOVE, Tree

MAX_JOBS = 10_000
#: Where `models=...` goes, so that `models.a.C=1` can stand beside it.
MODEL_CHOICE = "model_choice"
#: The keys under which `--config-dir` and `--config-name` travel, and that of Hydra's own settings.
CONFIG_DIR, CONFIG_NAME, HYDRA = "config_dir", "config_name", "hydra"
SEARCH_PATH = "hydra.searchpath"
CONFIG_FLAGS = {
    **dict.fromkeys(("--config-dir", "-cd", "--config-path", "-cp", CONFIG_DIR), CONFIG_DIR),
    **dict.fromkeys(("--config-name", "-cn", CONFIG_NAME), CONFIG_NAME),
}

# `data=iris` names a whole section. As keys of their own, such choices can be combined with changes to it.
_CHOICES = {"experiment": "experiment.name", "data": "data.name", "models": MODEL_CHOICE}
_PATHS = ("study", "output_dir", "data.path", "data.test_path", "data.unlabelled_path")
_FREE_TEXT = (
    *("data.", "plugins", "scheduler", "min_effect", "models"),
    *("experiment.function", "experiment.groups.", "experiment.by"),
)
_parser = cache(OverridesParser.create)


@dataclass(frozen=True)
class Override:
    key: str
    #: One value, or those of a sweep. For `interval(a, b)`, its two ends.
    values: tuple[Any, ...]
    is_sweep: bool = False
    #: Whether the values are a `range(...)` or the ends of an `interval(...)`, which a sweeper searches.
    call: Literal["range", "interval"] | None = None
    #: That call as it was typed.
    text: str = ""

    @property
    def name(self) -> str:
        return typed_key(self.key)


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


def parse_overrides(texts: str | Sequence[str], *, sweep: bool = False) -> list[Override]:
    """The last override of each key, in the order given. One override needs no list around it."""
    words, parsed = iter([texts] if isinstance(texts, str) else map(str, texts)), []
    folders: list[Path] = []
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in CONFIG_FLAGS and not (value := value if equals else next(words, "")):
            raise InputError(f"{flag} needs a value, as in --config-dir conf --config-name churn.")
        if CONFIG_FLAGS.get(flag) == CONFIG_NAME:
            parsed.append(Override(CONFIG_NAME, (value,)))
        elif flag in CONFIG_FLAGS:
            folders += search_folders(value, Path.cwd(), flag)
        elif flag.lstrip("+") == SEARCH_PATH:
            folders += search_folders(_as_text(flag, value, sweep=False).values[0], Path.cwd())
        else:
            parsed.append(_parse(word, sweep))
    if folders:
        parsed.append(Override(CONFIG_DIR, (list(map(str, folders)),)))
    return list({each.key: each for each in parsed}.values())


def search_folders(paths: Any, home: Path, key: str = SEARCH_PATH) -> list[Path]:
    """Config folders as Hydra's search path gives them, taken from `home`."""
    listed = paths if isinstance(paths, list) else [paths] if paths else []
    folders = [(home / os.path.expanduser(str(path).removeprefix("file://"))).resolve() for path in listed]
    for path, folder in zip(listed, folders, strict=True):
        if not folder.is_dir():
            raise InputError(
                f"{key}: {path} is not a folder. Name the one that holds data/, models/ or study/."
            )
    return folders


def checked_for_hydra(override: str) -> str:
    key = override.lstrip("+~").partition("=")[0]
    if key in ("hydra.run.dir", "hydra.sweep.dir", "hydra.sweep.subdir", "hydra.job.chdir"):
        raise InputError(f"{key}: errbar makes its own run folders. Say where with output_dir=...")
    if key.startswith("hydra.sweeper.params"):
        raise InputError(f"{key}: give swept keys as plain overrides, as in 'models.svm.C=interval(0.1,10)'.")
    return override


def changes_of(texts: Sequence[str]) -> Tree:
    """The flat changes of one job."""
    return {each.key: each.values[0] for each in parse_overrides(texts)}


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
        return Override(key, (value.start, value.end), is_sweep=True, call="interval", text=text)
    values: tuple[Any, ...]
    if parsed.is_range_sweep():
        values = tuple(itertools.islice(parsed.sweep_iterator(), MAX_JOBS + 1))
    else:
        spelled = parsed.sweep_iterator(transformer=Transformer.str)
        values = tuple(_parser().parse_override(f"key={each}").value() for each in spelled)
    if not 0 < len(values) <= MAX_JOBS:
        raise InputError(f"{key}: a sweep needs from 1 to {MAX_JOBS:,} values, and '{text}' has not.")
    return Override(key, values, is_sweep=True, call="range" if parsed.is_range_sweep() else None, text=text)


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
