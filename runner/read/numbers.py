"""Numbers as people write them: decimal commas, thousands, currencies, units and accountants' signs."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

_CURRENCY = r"(?:us|r|c|a)?\$|[€£¥₹₩₽]|(?:usd|eur|gbp|chf) "
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>{_CURRENCY})? ?(?P<inner_sign>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,]|[ '’][0-9]{3})*)(?P<exponent>e[-+]?[0-9]+)?(?P<end_sign>-?)"
    r" ?(?P<unit>[%‰€$£¥₹₩₽]|°[cf]?|[^\W\d_]{1,8}(?:/[^\W\d_]{1,4})?)?"
)
#: The digits that each decimal mark allows. Two-digit groups are Indian lakhs.
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d*)?"),
}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
#: The usual case, which is quick to read: a whole number, or one whose point cannot stand for thousands.
_PLAIN = re.compile(r"-?[0-9]{1,15}(\.(?:[0-9]{1,2}|[0-9]{4,20}))?")
_INFINITE = re.compile(r"[-+]?(inf|infinity|∞)")
_CLOCK = re.compile(
    r"(?:(?P<days>-?[0-9]{1,6}) days?,? \+?)?"
    r"(?P<clock>[0-9]{1,3}:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?|[0-2][0-9](?:\.[0-5][0-9]){2})"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
_HOURS_MINUTES = re.compile(r"([0-9]{1,4}) ?(?:h|hrs?) ?([0-5]?[0-9]) ?(?:mins?|m)")
#: A spreadsheet's accounting format writes $(12) for -$12, and $- for $0.
_ACCOUNTING = re.compile(rf"({_CURRENCY}) *(?:\((.*)\)|-)")
_NO_NUMBER = (np.nan, np.nan, "")


@dataclass(frozen=True)
class Readings:
    """Each word's value under either decimal mark, NaN where it has none, and its unit."""

    by_mark: dict[str, NDArray[np.float64]]
    units: NDArray[np.str_]

    @property
    def numeric(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.by_mark["."]) | ~np.isnan(self.by_mark[","])

    @property
    def ambiguous(self) -> NDArray[np.bool_]:
        """Words such as 1,234."""
        point, comma = self.by_mark["."], self.by_mark[","]
        return ~np.isnan(point) & ~np.isnan(comma) & (point != comma)

    def votes(self) -> dict[str, int]:
        """For each mark, how many words it alone can read."""
        point, comma = np.isnan(self.by_mark["."]), np.isnan(self.by_mark[","])
        return {".": int((comma & ~point).sum()), ",": int((point & ~comma).sum())}


def read_numbers(words: list[str]) -> Readings:
    point, comma, units = zip(*map(_read, words), strict=True)
    return Readings({".": np.array(point), ",": np.array(comma)}, np.array(units))


def looks_numeric(word: str) -> bool:
    """Whether the word is a number under some convention. One that ends in letters may be a name."""
    point, comma, unit = _read(word)
    return (point == point or comma == comma) and not unit[-1:].isalpha()


@lru_cache(maxsize=4096)
def _read(word: str) -> tuple[float, float, str]:
    if plain := _PLAIN.fullmatch(word):
        return float(word), np.nan if plain[1] else float(word), ""
    text = unicodedata.normalize("NFKC", word).casefold().replace("−", "-").replace("–", "-").strip()
    if _INFINITE.fullmatch(text):
        return np.inf, np.inf, ""
    if time := _CLOCK.fullmatch(_HOURS_MINUTES.sub(lambda found: f"{found[1]}:{found[2]:0>2}", text)):
        fields = time["clock"].split(":" if ":" in time["clock"] else ".")
        hours = _hours(fields, time["half"]) + 24 * int(time["days"] or 0)
        return hours, hours, "h:mm" if len(fields) == 2 else "h:mm:ss"
    if account := _ACCOUNTING.fullmatch(text):
        text = f"{account[1]}0" if account[2] is None else f"({account[1]}{account[2]})"
    text = re.sub("  +", " ", text)
    bracketed = text.startswith("(") and text.endswith(")")
    match = _NUMBER.fullmatch(text[1:-1] if bracketed else text) if len(text) < 100 else None
    if match is None:
        return _NO_NUMBER
    minuses = bracketed + (match["sign"] + match["inner_sign"] + match["end_sign"]).count("-")
    if minuses > 1:
        return _NO_NUMBER
    digits, exponent = match["digits"], match["exponent"] or ""
    point, comma = (
        (-1) ** minuses * float(digits.translate(_TO_PLAIN[mark]) + exponent)
        if _DIGITS[mark].fullmatch(digits)
        else np.nan
        for mark in ".,"
    )
    return point, comma, (match["currency"] or "").strip() + (match["unit"] or "")


def _hours(fields: list[str], half: str | None) -> float:
    """A time of day or a duration, in the unit of its first field."""
    hours = sum(float(part) / 60**i for i, part in enumerate(fields))
    return hours if half is None else hours % 12 + (12 if half == "p" else 0)
