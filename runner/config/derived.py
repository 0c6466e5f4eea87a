"""The values of a saved config that errbar worked out, as opposed to those that the user set.

config.yaml spells out both, and run.json tells them apart, so that a changed study gets the first kind anew.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import InputError
from .overrides import spell
from .tree import REMOVE, Tree, merge, nest

#: In run.json, each derived key with its value as an override would spell it. In a study, a list of the keys.
DERIVED = "derived"


def spelled(config: Tree, keys: Iterable[str]) -> dict[str, str]:
    """What run.json keeps of these dotted keys: those that have a value."""
    return {key: spell(value) for key in keys if (value := _at(config, key)) is not None}


def marked(config: Tree, record: Tree) -> Tree:
    """A saved config as a study that knows its derived keys. A value edited since the run is the user's."""
    recorded = record.get(DERIVED, {})
    now = spelled(config, recorded)
    keys = [key for key in now if now[key] == recorded[key]]
    if any(key.startswith("models.") for key in recorded.keys() - now):  # one was taken out
        keys = [key for key in keys if not key.startswith("models.")]
    return config | {DERIVED: keys}


def run_record(file: Path) -> Tree | None:
    """The run.json beside a file that is a run's config.yaml, and None for any other file."""
    if file.name != "config.yaml" or not (path := file.with_name("run.json")).is_file():
        return None
    try:
        return {**json.loads(path.read_bytes())}
    except (OSError, ValueError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged. Copy {file.name} elsewhere to run it as a study.") from None


def without(study: Tree, keys: Iterable[str]) -> Tree:
    return merge(study, nest(dict.fromkeys(keys, REMOVE)))


def _at(node: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        node = node.get(key) if isinstance(node, dict) else None
    return node
