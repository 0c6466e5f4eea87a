"""Refit a model on bootstrap samples of one split, and split its test loss into its terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from errbar import Context, Evaluation, Metric, Split

from . import decomposition


@dataclass(frozen=True)
class Decomposed:
    #: The terms and the total's interval, by column name. NaN with fewer than two fits.
    row: dict[str, Any]
    #: Each test row's loss, averaged over the fits.
    losses: np.ndarray


def loss_of(context: Context, squared: bool) -> Metric:
    if not squared:
        return Metric.named("error")
    return Metric.named("brier") if context.data.classes else Metric.mean_loss("mean squared error", _squared)


def design(context: Context, split: Split, repeats: int) -> dict[str, Any]:
    size = context.data.size_of(split.train)
    return {"splits": [split], "sizes": [size], "repeats": repeats, "sampling": "bootstrap"}


def decompose(context: Context, found: Evaluation, model: int, squared: bool) -> Decomposed:
    """`found` holds that model's predictions of one test set, by each of its fits."""
    y, n_classes = context.data.y[found.tested], len(context.data.classes)
    fits = [each for (i, _), each in sorted(found.predictions.items()) if i == model]
    if squared:
        outputs = slice(int(n_classes == 2), None)  # of two probabilities, the positive's says all
        target = np.eye(n_classes)[y, outputs] if n_classes else y[:, None]
        mean, square = np.zeros(target.shape), np.zeros(len(y))
        for fit in fits:
            errors = (
                fit.fields()["proba"][:, outputs] if n_classes else fit.fields()["value"][:, None]
            ) - target
            mean += errors / len(fits)
            square += np.square(errors).sum(axis=1) / len(fits)
        terms = decomposition.squared_terms(mean, square)
    else:
        votes = np.zeros((len(y), n_classes))
        for fit in fits:
            votes[np.arange(len(y)), fit.value] += 1
        terms = decomposition.zero_one_terms(votes / max(len(fits), 1), y)
    if len(fits) < 2:
        terms = dict.fromkeys(terms, np.full(len(y), np.nan))
    means, total = {name: term.mean() for name, term in terms.items()}, found.score(model)
    row = {name: means[name] for name in ("bias_squared", "variance", "total")}
    row |= {"low": total.low, "high": total.high} | means
    if squared:
        row["bias_squared_corrected"] = decomposition.corrected_bias(
            row["bias_squared"], row["variance"], max(len(fits), 2)
        )
    row["failed"] = found.failed(model)
    if len(context.data.seen_test):
        row["total_with_seen"] = found.with_seen(model)
    return Decomposed(row, terms["total"])


def _squared(y: np.ndarray, value: np.ndarray) -> np.ndarray:
    return np.square(y - value)
