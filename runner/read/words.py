"""When two spellings are the same word, and the words that mean missing, true and false."""

import re
import unicodedata
from collections.abc import Iterable

#: Missing wherever they stand. These sets hold keys, as `key_of` makes them.
MISSING = frozenset(
    {"", "?", "na", "n/a", "n.a", "nan", "-nan", "nat", "null", "<na>", "\\n", "#na", "#n/a", "#n/a n/a"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#error!"}
)
#: Missing among numbers and dates, but fair names for a category.
MISSING_NUMBER = MISSING | {"none", "nil", "missing", "-", "--", "---", "–", "—", "."}
TRUE = frozenset({"1", "true", "t", "yes", "y", "on"})
FALSE = frozenset({"0", "false", "f", "no", "n", "off"})

_WHOLE = re.compile(r"\+?(-?)0*(\d+)(?:[.,]0{1,2})?", re.ASCII)
_DECIMAL = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\ufeff]")


def clean(text: str) -> str:
    """The text as it is shown: no stray spaces or invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def name_key(text: str) -> str:
    """What all spellings of a column's name share."""
    return _unquoted(unicodedata.normalize("NFKC", clean(text)).casefold())


def _unquoted(text: str) -> str:
    """Weka and OpenML put names and labels in single quotes, which a CSV reader leaves on."""
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == "'" else text


def key_of(value: object) -> str:
    """What all spellings of a label share: `Yes`, ` yes` and `YES.`; `1`, `+1` and `1.0`."""
    key = name_key(str(value))
    key = key.removesuffix(".") or key
    whole = _WHOLE.fullmatch(key)
    return whole[1] + whole[2] if whole else key


def in_order(keys: Iterable[str]) -> list[str]:
    """Numbers by value, then words by code point."""
    return sorted(keys, key=lambda key: (0, float(key), key) if _DECIMAL.fullmatch(key) else (1, 0.0, key))


def number_text(number: float) -> str:
    """A number as people write it, with no `.0`."""
    return repr(float(number) + 0.0).removesuffix(".0")


def quoted(text: object) -> str:
    """A cell or a name, fit for one line of a message."""
    shown = _unquoted(clean(str(text)))
    return f"'{shown if len(shown) <= 60 else shown[:57] + '...'}'"


def listed(texts: Iterable[object], most: int = 8) -> str:
    items = list(texts)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(quoted(item) for item in items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
