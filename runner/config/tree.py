"""Operations on nested settings."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

Tree = dict[str, Any]

#: The value that `~key` gives its key.
REMOVE = "__remove__"


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Tree:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict):
            merged[key] = merge(merged[key] if isinstance(merged.get(key), dict) else {}, value)
        elif isinstance(value, str) and value == REMOVE:
            merged.pop(key, None)
        else:
            merged[key] = value
    return merged


def nest(flat: Mapping[str, Any]) -> Tree:
    """`{"a.b": 1}` as `{"a": {"b": 1}}`."""
    tree: Tree = {}
    for dotted, value in flat.items():
        *parents, last = dotted.split(".")
        node = tree
        for key in parents:
            inner = node.get(key)
            node[key] = dict(inner) if isinstance(inner, dict) else {}
            node = node[key]
        node[last] = value
    return tree


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Tree:
    flat: Tree = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, dict) and value else {name: value}
    return flat


def map_text(value: Any, change: Callable[[str], Any]) -> Any:
    """A copy with `change` applied to every text value."""
    if isinstance(value, dict):
        return {key: map_text(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [map_text(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def builtin(value: Any) -> Any:
    """A copy in which a Python user's arrays, ranges, tuples and NumPy numbers are what YAML would give."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {builtin(key): builtin(each) for key, each in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [builtin(each) for each in value]
    return value


def escape(value: Any) -> Any:
    """A copy in which OmegaConf will take `${` as text."""
    return map_text(value, lambda text: re.sub(r"(\\*)\$\{", r"\1\1\\${", text))
