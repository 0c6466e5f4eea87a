"""Numbers and verdicts in words, the same way in every answer."""

import math
from collections.abc import Iterable

from ..stats.intervals.interval import Interval, Verdict

#: Anything smaller is what floating-point arithmetic leaves of zero.
DUST = 1e-13
MOST_DECIMALS = 6
#: A smaller number is written with a power of ten, unless it stands beside larger ones.
TINY = 1e-5


def decimals(*values: float) -> int:
    """Three for scores near 1; fewer for large numbers and more for small ones, up to six."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if largest < DUST or 0.01 <= largest < 10:
        return 3
    wanted = (1 if largest < 1 else 3) - math.floor(math.log10(largest))
    return min(max(wanted, 0), MOST_DECIMALS)


def interval_decimals(estimate: float, low: float, high: float) -> int:
    """`decimals`, or as many more as it takes to tell the interval's ends apart."""
    places = decimals(estimate, low, high)
    while places < MOST_DECIMALS and DUST < high - low < 10**-places:
        places += 1
    return places


def number(value: float, places: int | None = None) -> str:
    if not math.isfinite(value):
        return "unknown" if math.isnan(value) else str(value).replace("inf", "∞")
    places = decimals(value) if places is None else places
    if abs(value) >= 1e12 or (DUST <= abs(value) < TINY and places == MOST_DECIMALS):
        return f"{value:.2e}"
    return _plain(value, places)


def _plain(value: float, places: int) -> str:
    return f"{round(value, places) + 0.0:,.{places}f}"


def amount(value: float) -> str:
    """`number` for what may be a count: 463, and not 463.0."""
    return number(value, 0 if abs(value) > 1 and float(value).is_integer() else None)


def span(interval: Interval, unit: str = "") -> str:
    """Such as `0.012 AUC (95% interval 0.004 to 0.020)`."""
    values = (interval.estimate, interval.low, interval.high)
    places = interval_decimals(*values)
    beside_larger = any(abs(value) >= TINY for value in values)
    estimate, low, high = (
        _plain(value, places) if beside_larger and abs(value) < TINY else number(value, places)
        for value in values
    )
    bounded = math.isfinite(interval.low) or math.isfinite(interval.high)
    bounds = f"{percent(interval.level)} interval {low} to {high}" if bounded else "no interval"
    return f"{estimate} {unit}".rstrip() + f" ({bounds})"


def change(gain: Interval, unit: str = "") -> str:
    """Such as `a gain of 0.012 AUC (...)`. A negative gain reads as a loss of a positive amount."""
    if gain.estimate <= -DUST:
        return f"a loss of {span(gain.reversed(), unit)}"
    return f"a {'gain' if gain.estimate >= DUST else 'change'} of {span(gain, unit)}"


def percent(level: float) -> str:
    return f"{round(100 * level, 2):g}%"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def listed(names: Iterable[object], most: int = 6, word: str = "and") -> str:
    """Such as `a, b and c`, or `a, b and 9 more`."""
    items = [str(name) for name in names]
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def column(name: str) -> str:
    """A column's name in a sentence, where a bare position would read as an amount."""
    return f"column {name}" if name.isdecimal() else name


def upper_first(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the rest as it is."""
    return text[:1].upper() + text[1:]


def round_up(size: float) -> int:
    """To two significant digits, as befits an estimate of how much data is needed."""
    step = 10 ** max(math.floor(math.log10(max(size, 1))) - 1, 0)
    return math.ceil(size / step) * step


def judge(gain: Interval, min_effect: float, size: int, unit: str) -> tuple[Verdict, str]:
    """The verdict on a gain measured on `size` rows or groups, and the sentence that backs it.

    When it is unclear, the sentence says how much data would settle it four times in five, were the gain
    as estimated.
    """
    verdict, bar = gain.verdict(min_effect), f"the {number(min_effect)} worth acting on"
    is_real = gain.low > DUST
    if verdict == "yes":
        return verdict, f"That is more than {bar}."
    if verdict == "no" and gain.estimate <= -DUST:
        return verdict, f"That rules out a gain of {number(min_effect)}, the least worth acting on."
    if verdict == "no":
        return verdict, f"That is {'too steady to be chance, but ' if is_real else ''}less than {bar}."
    if gain.too_few:
        return verdict, f"That settles nothing: {gain.too_few}."
    if not math.isfinite(gain.high - gain.low):
        return verdict, "There is too little to go on for an interval."
    if abs(gain.estimate) < DUST:
        return verdict, f"No difference showed at all, though {size:,} {unit} cannot rule out {bar}."
    doubt = (
        f"It is above zero, but may be less than {bar}" if is_real else f"It may be more or less than {bar}"
    )
    factor = _growth_to_settle(gain, min_effect)
    if factor > 100:
        return verdict, f"{doubt}, and lies so near it that even 100 times the {unit} might not settle it."
    return (
        verdict,
        f"{doubt}; about {round_up(size * factor):,} {unit} in place of {size:,} should settle it.",
    )


def _growth_to_settle(gain: Interval, min_effect: float) -> float:
    from scipy.special import ndtri

    distance = abs(gain.estimate - min_effect)
    reach = gain.estimate - gain.low if gain.estimate > min_effect else gain.high - gain.estimate
    reach *= 1 + ndtri(0.8) / ndtri((1 + gain.level) / 2)
    return (reach / distance) ** 2 if reach < 100 * distance else math.inf
