"""Numbers and verdicts in words, the same way in every answer."""

import math

from ..stats.intervals.interval import Interval, Verdict


def decimals(*values: float) -> int:
    """Three for scores near 1; fewer for large numbers and more for small ones, up to six."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if largest == 0 or 0.01 <= largest < 10:
        return 3
    return min(max(3 - math.floor(math.log10(largest)) - (largest < 1) * 2, 0), 6)


def number(value: float, places: int | None = None) -> str:
    if not math.isfinite(value):
        return "unknown" if math.isnan(value) else str(value)
    places = decimals(value) if places is None else places
    if abs(value) >= 1e12 or (0 < abs(value) < 1e-5 and places == 6):
        return f"{value:.2e}"
    return f"{round(value, places) + 0.0:,.{places}f}"


def span(interval: Interval, unit: str = "") -> str:
    """Such as `0.012 AUC (95% interval 0.004 to 0.020)`."""
    values = (interval.estimate, interval.low, interval.high)
    estimate, low, high = (number(value, decimals(*values)) for value in values)
    bounds = f"{percent(interval.level)} interval {low} to {high}"
    return f"{estimate} {unit}".rstrip() + f" ({'no interval' if math.isnan(interval.low) else bounds})"


def percent(level: float) -> str:
    return f"{round(100 * level, 2):g}%"


def round_up(size: float) -> int:
    """To two significant digits, as befits an estimate of how much data is needed."""
    step = 10 ** max(math.floor(math.log10(max(size, 1))) - 1, 0)
    return math.ceil(size / step) * step


def judge(gain: Interval, min_effect: float, size: int, unit: str) -> tuple[Verdict, str]:
    """The verdict on a gain measured on `size` rows or groups, and the sentence that backs it.

    When it is unclear, the sentence says how much data would settle it four times in five, were the gain
    as estimated.
    """
    from scipy.special import ndtri

    verdict, bar = gain.verdict(min_effect), f"the {number(min_effect)} worth acting on"
    if verdict != "unclear":
        return verdict, f"That is {'more' if verdict == 'yes' else 'less'} than {bar}."
    distance = abs(gain.estimate - min_effect)
    reach = gain.estimate - gain.low if gain.estimate > min_effect else gain.high - gain.estimate
    if not math.isfinite(reach):
        return verdict, "There is too little to go on for an interval."
    reach *= 1 + ndtri(0.8) / ndtri((1 + gain.level) / 2)
    if reach > 10 * distance:
        return (
            verdict,
            f"It may be more or less than {bar}, and even 100 times the {unit} might not settle it.",
        )
    needed = round_up(size * (reach / distance) ** 2)
    return (
        verdict,
        f"It may be more or less than {bar}; about {needed:,} {unit} in place of {size:,} should settle it.",
    )
