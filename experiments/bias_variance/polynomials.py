"""Bias and variance where the truth is known: polynomials fitted to noisy samples of a formula."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import errbar
from errbar import Answer, Context, Headline, InputError, Result, wording

from . import decomposition
from .formula import evaluate
from .least_squares import basis, fit_orders

BLOCK_POINTS, BLOCK_SETS = 40_000, 2_000  # the most that one task draws
MAX_POINTS = 1_000_000_000  # in all data sets together
MAX_BUCKETS = 200  # beyond this many data sets, neighbours are resampled together
SHOWN_FITS, SHOWN_POINTS, CURVE_POINTS = 5, 200, 101
CLEAR_WIN = 0.9
WINS = {"bias_squared": "wins_bias", "variance": "wins_variance", "total": "wins_total"}

_CAPTIONS = {
    "decomposition": "Each order's error. Wins are the shares of resamples in which a term is the least.",
    "mean_predictions": "The mean prediction over all data sets at each test point, beside the true value.",
    "fits": "The true function, each order's mean fit, and its fits to the first data sets.",
    "first_data_set": f"The first data set, up to {SHOWN_POINTS} points.",
}


@dataclass(frozen=True)
class PolynomialStudy:
    """All that a worker needs to draw and fit any block of the data sets."""

    seed: int
    repeats: int
    function: str
    domain: tuple[float, float]
    noise: float
    points: int
    orders: list[int]
    test_points: int

    def check(self, context: Context) -> int:
        if not self.domain[1] - self.domain[0] > 1e-9 * max(map(abs, self.domain)):
            raise InputError("experiment.domain: expected a lower and then a higher x, as in [0,5].")
        if self.orders[-1] >= self.points:
            raise InputError(
                f"experiment.orders: order {self.orders[-1]} needs at least {self.orders[-1] + 1} points, "
                f"and a data set has {self.points}. Lower it, or raise experiment.points."
            )
        if self.repeats * self.points > MAX_POINTS:
            raise InputError(
                f"experiment.repeats: {self.repeats:,} data sets of {self.points:,} points are more than the "
                f"limit of {MAX_POINTS:,} points in all."
            )
        for count in (self.test_points, 100 * (CURVE_POINTS - 1) + 1):
            self._truth(count)
        return self.repeats * len(self.orders)

    def run(self, context: Context) -> Result:
        blocks = range(math.ceil(self.repeats / self._block_size))
        records = context.map("polynomials", self._fit_block, blocks, seconds=0.01)
        counts, errors, squares = (self._by_bucket(records, key) for key in ("counts", "errors", "squares"))
        x, truth = self._truth(self.test_points)
        rounding = 1e-24 * float(np.mean(truth**2))

        def terms(weights: np.ndarray) -> decomposition.Terms:
            error, square = (decomposition.resampled_means(s, counts, weights) for s in (errors, squares))
            return decomposition.squared_terms(error / math.sqrt(len(x)), square / len(x))

        found = {name: term[0] for name, term in terms(np.ones((1, len(counts)))).items()}
        resampled = terms(decomposition.bootstrap_weights(len(counts), context.rng("wins")))
        table = pd.DataFrame({"model": "polynomial", "order": self.orders} | found).assign(
            bias_squared_corrected=decomposition.corrected_bias(
                found["bias_squared"], found["variance"], self.repeats
            ),
            **{WINS[name]: decomposition.win_shares(term, rounding) for name, term in resampled.items()},
        )
        best = {name: table.iloc[int(decomposition.least(term, rounding))] for name, term in found.items()}
        means = pd.MultiIndex.from_product([self.orders, x], names=["order", "x"]).to_frame(index=False)
        means["prediction"] = (truth + errors.sum(axis=0) / self.repeats).ravel()
        means["truth"] = np.tile(truth, len(self.orders))
        shown_x, shown_y = (each[0, :SHOWN_POINTS] for each in self.draw(0))
        return Result(
            question="Which order of polynomial best balances bias and variance?",
            decision=f"Use order {best['total']['order']}: it has the least error of those tried.",
            answers=[Answer("polynomial", None, _answer(best, len(table)))],
            tables={
                "decomposition": table,
                "mean_predictions": means,
                "fits": self._curves(records),
                "first_data_set": pd.DataFrame({"x": shown_x, "y": shown_y}),
            },
            method=self._method(),
            headlines=[Headline("polynomial", "least total error", best["total"]["total"])],
            captions=_CAPTIONS,
            facts={"repeats": self.repeats},
        )

    def draw(self, block: int) -> tuple[np.ndarray, np.ndarray]:
        """x and y by data set and point. Each has its own stream, so more repeats only add data sets."""
        shape = (min(self._block_size, self.repeats - block * self._block_size), self.points)
        x = errbar.stream(self.seed, "x", block).uniform(*self.domain, shape)
        noise = errbar.stream(self.seed, "noise", block).standard_normal(shape)
        return x, evaluate(self.function, x) + self.noise * noise

    @property
    def _block_size(self) -> int:
        return min(max(BLOCK_POINTS // self.points, 1), BLOCK_SETS)

    def _truth(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        x = np.linspace(*self.domain, count)
        return x, evaluate(self.function, x)

    def _predict(self, coefficients: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.tensordot(coefficients, basis(x, self.orders[-1], self.domain).T, axes=1)

    def _fit_block(self, data: None, block: int) -> dict[str, Any]:
        """Fit every order to a block of data sets, and return sums over each bucket of them."""
        coefficients = fit_orders(*self.draw(block), self.orders, self.domain)
        x, truth = self._truth(self.test_points)
        errors = self._predict(coefficients, x) - truth
        numbers = block * self._block_size + np.arange(len(errors))
        bucket = numbers * min(self.repeats, MAX_BUCKETS) // self.repeats
        buckets, starts, counts = np.unique(bucket, return_index=True, return_counts=True)
        return {
            "buckets": buckets,
            "counts": counts,
            "errors": np.add.reduceat(errors, starts),
            "squares": np.add.reduceat(np.einsum("sox,sox->so", errors, errors), starts),
            "coefficients": coefficients.sum(axis=0),
            "shown": coefficients[: np.count_nonzero(numbers < SHOWN_FITS)],
        }

    def _by_bucket(self, records: list[dict[str, Any]], key: str) -> np.ndarray:
        sums = np.zeros((min(self.repeats, MAX_BUCKETS), *records[0][key].shape[1:]))
        for record in records:
            sums[record["buckets"]] += record[key]
        return sums

    def _curves(self, records: list[dict[str, Any]]) -> pd.DataFrame:
        x, truth = self._truth(CURVE_POINTS)
        mean = np.sum([record["coefficients"] for record in records], axis=0) / self.repeats
        shown = np.concatenate([record["shown"] for record in records[:SHOWN_FITS]])
        curves = {"mean": mean} | {f"fit_{i}": each for i, each in enumerate(shown, 1)}
        table = pd.MultiIndex.from_product([self.orders, x], names=["order", "x"]).to_frame(index=False)
        return table.assign(
            truth=np.tile(truth, len(self.orders)),
            **{name: self._predict(each, x).ravel() for name, each in curves.items()},
        )

    def _method(self) -> str:
        return (
            f"{self.repeats:,} data sets of {self.points:,} points were drawn, with x uniform from "
            f"{self.domain[0]:g} to {self.domain[1]:g} and y = {self.function} plus normal noise of standard "
            f"deviation {self.noise:g}. Each order was fitted to each by least squares and compared with the "
            f"true function at {self.test_points} evenly spaced x. Bias² is the mean squared gap between the "
            "mean fit and the truth, variance is the spread of the fits around their mean, and total is "
            f"their sum; on new noisy points the error would be {self.noise**2:g} more. Bias² from a finite "
            "number of data sets reads too high, which the corrected column allows for. A few wild fits "
            "carry the variance of high orders, so no interval would hold its level; the wins show instead "
            f"how often each order comes first in {decomposition.RESAMPLES:,} resamples of the data sets."
        )


def _answer(best: dict[str, pd.Series], tried: int) -> str:
    total, bias, variance = best["total"], best["bias_squared"], best["variance"]
    parts = [wording.number(total[name], wording.decimals(total["total"])) for name in WINS]
    error = (
        f"{parts[2]}: {parts[0]} from missing the shape (bias²) and {parts[1]} from following the luck of "
        "the sample (variance)."
    )
    if tried == 1:
        return f"Order {total['order']} has an error of {error}"
    text = (
        f"Order {total['order']} has the least error, {error} It comes first in {total['wins_total']:.0%} of "
        f"resamples of the data sets. Order {bias['order']} has the least bias ({bias['wins_bias']:.0%} of "
        f"resamples), and order {variance['order']} the least variance ({variance['wins_variance']:.0%})."
    )
    close = min(row[WINS[name]] for name, row in best.items()) < CLEAR_WIN
    return f"{text} More data sets would settle the closer places." if close else text
