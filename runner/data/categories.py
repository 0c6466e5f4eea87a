"""Read a column as categories, in an order that no spelling or order of rows can change."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from .dataset import Rows
from .stack import Parts, joined
from .words import FALSE, MISSING, TRUE, clean, in_order


@dataclass(frozen=True)
class Categories:
    #: Each row's position in `levels`; `len(levels)` where it is missing.
    codes: Rows
    #: Each level's commonest spelling, in the first file that has it.
    levels: list[str]
    #: The position of every spelling's key.
    positions: dict[str, int]
    is_boolean: bool
    #: The spellings that were read as another one.
    merged: list[str]


def read_categories(parts: Parts, missing: frozenset[str], *, literal: bool = False) -> Categories:
    """With `literal`, only blanks and the keys in `missing` are missing: `NA` and `?` are categories."""
    texts = [cells.as_text() for _, cells in parts]
    present = set(texts[0].keys) - MISSING
    absent = missing | ({""} if literal else MISSING)
    if len(present) > 1 and all(re.fullmatch("[a-z]{2}", key) for key in present):
        absent = missing | (absent - {"na"})  # Among codes such as EU and AS, it is North America or Namibia.
    present = set(texts[0].keys) - absent
    keys = {key for cells in texts for key in cells.keys} - absent
    is_boolean = _is_boolean(present)
    if is_boolean:
        others = in_order(keys - TRUE - FALSE)
        positions = {key: int(key in TRUE) for key in keys} | {key: i for i, key in enumerate(others, 2)}
    else:
        positions = {key: i for i, key in enumerate(in_order(keys))}

    shown: dict[int, str] = {}
    merged: dict[str, None] = {}
    for cells in texts:
        spellings: Counter[tuple[int, str]] = Counter()
        for word, key, count in zip(cells.words or (), cells.keys, cells.counts.tolist(), strict=True):
            if key in positions:
                spellings[positions[key], clean(word)] += count
        for position, spelling in sorted(spellings, key=lambda pair: (-spellings[pair], pair)):
            if shown.setdefault(position, spelling) != spelling:
                merged[spelling] = None
    codes = [
        np.array([positions.get(key, len(shown)) for key in cells.keys])[cells.values] for cells in texts
    ]
    levels = [shown[i] for i in range(len(shown))]
    return Categories(joined(codes), levels, positions, is_boolean and len(levels) == 2, list(merged))


def _is_boolean(keys: set[str]) -> bool:
    """Yes and no, however mixed their spellings. `f`, `n` and `y` alone may well be three things."""
    if not (keys <= TRUE | FALSE and keys & TRUE and keys & FALSE):
        return False
    return len(keys) == 2 or any(len(key) > 1 for key in keys)
