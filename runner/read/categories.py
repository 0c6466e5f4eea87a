"""Read a column as categories, in an order that no spelling or order of rows can change."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from .stack import Parts, joined
from .table import Cells
from .words import FALSE, MISSING, TRUE, clean, in_order


@dataclass(frozen=True)
class CategoryRule:
    """Which spellings make which category."""

    #: The position of every spelling's key.
    positions: dict[str, int]
    #: The keys that mean missing.
    absent: frozenset[str]
    #: Letter case tells the categories apart.
    cased: bool

    def codes(self, cells: Cells, *, unseen: int, missing: int) -> np.ndarray:
        text = cells.as_text()
        keys = _keys(text, self.absent, cased=self.cased)
        return np.array([missing if key in self.absent else self.positions.get(key, unseen) for key in keys])[
            text.values
        ]


@dataclass(frozen=True)
class Categories:
    #: Each row's position in `levels`; `len(levels)` where it is missing.
    codes: np.ndarray
    #: Each level's commonest spelling, in the first file that has it.
    levels: list[str]
    rule: CategoryRule
    is_boolean: bool
    #: The spellings that were read as another one.
    merged: list[str]


def read_categories(parts: Parts, missing: frozenset[str], *, literal: bool = False) -> Categories:
    """With `literal`, only blanks and the keys in `missing` are missing: `NA` and `?` are categories."""
    texts = [cells.as_text() for _, cells in parts]
    absent = missing | ({""} if literal else MISSING - {"na"} if code_length(texts[0]) else MISSING)
    # Where letter case is all that differs, as among AA, Aa and aa, it is what the column says.
    folded = set(texts[0].keys) - absent
    cased = len(folded) == 1 and not folded & (TRUE | FALSE) and _spellings_differ(texts[0], absent)
    keyed = [_keys(cells, absent, cased=cased) for cells in texts]
    keys = {key for each in keyed for key in each} - absent
    is_boolean = _is_boolean(set(keyed[0]) - absent)
    if is_boolean:
        positions = dict.fromkeys(FALSE - absent, 0) | dict.fromkeys(TRUE - absent, 1)
        positions |= {key: i for i, key in enumerate(in_order(keys - TRUE - FALSE), 2)}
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
    levels, rule = [shown[i] for i in range(len(shown))], CategoryRule(positions, absent, cased)
    codes = joined([rule.codes(cells, unseen=len(levels), missing=len(levels)) for cells in texts])
    return Categories(codes, levels, rule, is_boolean and len(levels) == 2, list(merged))


def read_texts(parts: Parts, missing: frozenset[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the distinct texts, or their number where it is missing; and those texts."""
    columns = [cells.as_text() for _, cells in parts]
    absent = MISSING | missing
    texts = [
        [
            "" if key in absent else clean(word)
            for word, key in zip(cells.words or (), cells.keys, strict=True)
        ]
        for cells in columns
    ]
    levels = sorted({text for each in texts for text in each} - {""})
    positions = {text: i for i, text in enumerate([*levels, ""])}
    codes = [
        np.array([positions[text] for text in each])[c.values] for each, c in zip(texts, columns, strict=True)
    ]
    return joined(codes), levels


def code_length(cells: Cells) -> int:
    """Where `NA` stands among short codes, such as EU or EMEA, and so may be one: the longest's length."""
    if "na" not in cells.keys:
        return 0
    pairs = zip(cells.words or (), cells.keys, strict=True)
    others = {key: clean(word) for word, key in pairs if key not in MISSING}
    are_codes = all(re.fullmatch("[a-z]{2}|[A-Z]{2,5}", word) for word in others.values())
    return max(map(len, others)) if are_codes and len(others) > 1 and not _is_boolean(set(others)) else 0


def _keys(cells: Cells, absent: frozenset[str], *, cased: bool) -> list[str]:
    if not cased:
        return cells.keys
    return [
        key if key in absent else clean(word) for word, key in zip(cells.words or (), cells.keys, strict=True)
    ]


def _spellings_differ(cells: Cells, absent: frozenset[str]) -> bool:
    spellings = set(_keys(cells, absent, cased=True)) - absent
    return len(spellings) > 1 and all(map(str.isalpha, spellings))


def _is_boolean(keys: set[str]) -> bool:
    """Yes and no, however mixed their spellings. `f`, `n` and `y` alone may well be three things."""
    if not (keys <= TRUE | FALSE and keys & TRUE and keys & FALSE):
        return False
    return len(keys) == 2 or any(len(key) > 1 for key in keys)
