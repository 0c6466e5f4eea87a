"""When a learning curve, or the start of one, is unfit to forecast from."""

import numpy as np

FEWEST_SIZES = 4
#: The median absolute second difference of white noise, in standard deviations.
WHITE_WOBBLE = 0.6745 * 6**0.5


def first_sound_point(losses: np.ndarray) -> int:
    """The index after the last cliff that leaves enough points. `losses` are shares of today's loss.

    A model with about as many rows as features can score thousands of times worse than at the next size.
    """
    cliffs = np.flatnonzero(losses[:-FEWEST_SIZES] > 3 * losses[1 : 1 - FEWEST_SIZES].clip(1))
    return int(cliffs.max(initial=-1)) + 1


def reason_to_decline(
    sizes: np.ndarray,
    losses: np.ndarray,
    known_noise: float | None,
    backtest_miss: float,
    backtest_width: float,
) -> str | None:
    """A clause for a report, or None. All but `sizes` are shares of today's loss.

    `backtest_miss` is how far the last point lies from its forecast, and `backtest_width` that band's width.
    """
    if len(sizes) < FEWEST_SIZES:
        return f"the curve has fewer than {FEWEST_SIZES} sizes"
    if sizes[-1] < 2 * sizes[0]:
        return "the largest size is less than twice the smallest"

    # The fit would explain a bad shape as noise, so the noise is judged without it.
    scatter = float(np.median(np.abs(np.diff(losses, 2)))) / WHITE_WOBBLE
    noise = scatter if known_noise is None else known_noise

    since_best = losses[losses.argmin() :]
    rise = since_best[-2:].mean() - since_best[0]
    recovering = since_best[-1] < since_best.max() - 3 * noise
    if rise > max(0.1, 5 * noise) and not recovering:
        return "the score gets worse with more data"
    early, late = np.array_split(losses, 2)
    if scatter > 0.25 and early.mean() - late.mean() < 1.5 * scatter:
        return "the scores scatter too much to show a trend"
    # A miss that built up over several sizes is a change of pace, which the fit can follow.
    sudden = abs(losses[-1] - losses[-2]) > 0.75 * backtest_miss
    if sudden and backtest_miss > max(0.25, 3 * backtest_width + 5 * noise):
        return "the last score jumps away from what the smaller sizes predict"
    return None
