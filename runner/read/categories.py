"""Read a column as categories, in an order that no spelling or order of rows can change."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from .stack import Parts, joined
from .table import Cells
from .words import FALSE, MISSING, TRUE, clean, in_order

_REGIONS = {"emea", "apac", "apj", "latam", "mena", "anz"}


@dataclass(frozen=True)
class Categories:
    #: Each row's position in `levels`; `len(levels)` where it is missing.
    codes: np.ndarray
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
    if present & _REGIONS or (len(present) > 1 and all(re.fullmatch("[a-z]{2}", key) for key in present)):
        absent = missing | (absent - {"na"})  # Among codes such as EU and AS, it is North America or Namibia.
    keyed = [cells.keys for cells in texts]
    if _are_genotypes(texts[0], absent):
        keyed = [
            [
                key if key in absent else clean(word)
                for word, key in zip(cells.words or (), cells.keys, strict=True)
            ]
            for cells in texts
        ]
    present = set(keyed[0]) - absent
    keys = {key for each in keyed for key in each} - absent
    is_boolean = _is_boolean(present)
    if is_boolean:
        others = in_order(keys - TRUE - FALSE)
        positions = {key: int(key in TRUE) for key in keys} | {key: i for i, key in enumerate(others, 2)}
    else:
        positions = {key: i for i, key in enumerate(in_order(keys))}

    shown: dict[int, str] = {}
    merged: dict[str, None] = {}
    for cells, own in zip(texts, keyed, strict=True):
        spellings: Counter[tuple[int, str]] = Counter()
        for word, key, count in zip(cells.words or (), own, cells.counts.tolist(), strict=True):
            if key in positions:
                spellings[positions[key], clean(word)] += count
        for position, spelling in sorted(spellings, key=lambda pair: (-spellings[pair], pair)):
            if shown.setdefault(position, spelling) != spelling:
                merged[spelling] = None
    codes = [
        np.array([positions.get(key, len(shown)) for key in own])[cells.values]
        for cells, own in zip(texts, keyed, strict=True)
    ]
    levels = [shown[i] for i in range(len(shown))]
    return Categories(joined(codes), levels, positions, is_boolean and len(levels) == 2, list(merged))


def _are_genotypes(cells: Cells, absent: frozenset[str]) -> bool:
    """AA, Aa and aa, or AaBb and its kin: letter case is all that tells them apart."""
    keys = set(cells.keys) - absent
    return len(keys) == 1 and bool(re.fullmatch(r"(([a-z])\2)+", keys.pop()))


def _is_boolean(keys: set[str]) -> bool:
    """Yes and no, however mixed their spellings. `f`, `n` and `y` alone may well be three things."""
    if not (keys <= TRUE | FALSE and keys & TRUE and keys & FALSE):
        return False
    return len(keys) == 2 or any(len(key) > 1 for key in keys)
