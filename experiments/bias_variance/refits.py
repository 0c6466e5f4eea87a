"""Refit models on bootstrap samples of one split, and split each one's test loss into its terms."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import errbar
from errbar import Context, Dataset, Interval, Model
from errbar.stats import decomposition
from errbar.stats.intervals import bounds
from errbar.stats.intervals.sketch import assign_buckets, sketch
from errbar.stats.metrics import Metric, get_metric

STAGE = "bootstrap"
MAX_BLOCKS = 8  # a model's draws are summed in this many tasks, so memory does not grow with repeats
CELL_SECONDS = 1e-7  # a guess at a fit's time, for each cell of the table


@dataclass(frozen=True)
class Decomposed:
    #: The terms and the total's interval, by column name. NaN with fewer than two fits.
    row: dict[str, Any]
    #: The total in each resample of the test set. All models get the same resamples.
    resampled: np.ndarray
    failures: list[str]


@dataclass(frozen=True)
class Refits:
    split: errbar.Split
    #: It tunes a model that has a grid.
    metric: Metric
    seed: int
    repeats: int
    squared: bool

    def decompose(self, context: Context, models: list[Model]) -> list[Decomposed]:
        data, test = context.data, self.split.test
        blocks = np.array_split(np.arange(self.repeats), min(self.repeats, MAX_BLOCKS))
        tasks = [(model, block.tolist()) for model in models for block in blocks]
        records = context.map(STAGE, self._sum_fits, tasks, CELL_SECONDS * data.X.size * len(blocks[0]))
        buckets, count = assign_buckets(data.units_of(test), ordered=data.time is not None)
        weights, found = decomposition.bootstrap_weights(count, context.rng("wins")), []
        for start in range(0, len(records), len(blocks)):
            own = records[start : start + len(blocks)]
            losses = np.concatenate([record["losses"] for record in own])
            terms = self._terms(data, np.sum([record["sums"] for record in own], axis=0), len(losses))
            row, by_row = {name: term[: len(test)].mean() for name, term in terms.items()}, terms["total"]
            if self.squared:
                bias, variance = row["bias_squared"], row["variance"]
                row["bias_squared_corrected"] = decomposition.corrected_bias(bias, variance, len(losses))
            noise = sketch(by_row[: len(test)] - row["total"], buckets, count, grouped=data.units is not None)
            interval = self._interval(context, row["total"], noise, losses)
            first = {name: row.pop(name) for name in ("bias_squared", "variance", "total")}
            row = first | {"low": interval.low, "high": interval.high} | row
            row["failed"] = self.repeats - len(losses)
            if len(data.seen_test):
                row["total_with_seen"] = by_row.mean()
            sums = np.bincount(buckets, by_row[: len(test)])
            resampled = decomposition.resampled_means(sums, np.bincount(buckets), weights)
            found.append(Decomposed(row, resampled, [why for record in own for why in record["failures"]]))
        return found

    def _asked(self, data: Dataset) -> np.ndarray:
        return np.concatenate([self.split.test, data.seen_test])

    def _sum_fits(self, data: Dataset, task: tuple[Model, list[int]]) -> dict[str, Any]:
        """Fit one model on a block of draws. `sums` has each row's errors and their square, or its votes."""
        (model, repeats), train, n_classes = task, self.split.train, len(data.classes)
        predictor, size = errbar.Predictor(data, self._asked(data)), data.size_of(train)
        y, need = data.y[predictor.rows], "proba" if self.squared and n_classes else "value"
        outputs = slice(int(n_classes == 2), None)  # of two probabilities, the positive's says all
        target = np.eye(n_classes)[y, outputs] if need == "proba" else y[:, None]
        if self.squared:
            sums = np.zeros((len(y), target.shape[1] + 1))
        else:
            sums = np.zeros((len(y), n_classes), np.min_scalar_type(len(repeats)))
        losses, failures = [], []
        for repeat in repeats:
            rows, seed = errbar.Draw(self.split, self.seed, size, repeat, "bootstrap", STAGE).take(
                data, train
            )
            try:
                fitted = errbar.fit(model, data, rows, self.metric, seed, [need])
                output = getattr(predictor.predict(fitted, [need]), need)
                if not np.isfinite(output).all():
                    raise ValueError("its predictions are not finite")
            except ValueError as error:
                failures.append(str(error).strip().partition("\n")[0][:300])
                continue
            if self.squared:
                errors = output.reshape(len(y), -1)[:, outputs] - target
                loss = np.square(errors).sum(axis=1)
                sums += np.column_stack([errors, loss])
            else:
                loss = output != y
                sums[np.arange(len(y)), output] += 1
            losses.append(loss[: len(self.split.test)].mean())
        return {"sums": sums, "losses": np.array(losses), "failures": failures}

    def _terms(self, data: Dataset, sums: np.ndarray, fits: int) -> decomposition.Terms:
        means = sums / max(fits, 1)
        if self.squared:
            terms = decomposition.squared_terms(means[:, :-1], means[:, -1])
        else:
            terms = decomposition.zero_one_terms(means, data.y[self._asked(data)])
        return terms if fits > 1 else dict.fromkeys(terms, np.full(len(sums), np.nan))

    def _interval(self, context: Context, total: float, noise: np.ndarray, losses: np.ndarray) -> Interval:
        """The total varies with the test set, of which `noise` is a sketch, and with the draws' `losses`."""
        data, variance = context.data, bounds.UNKNOWN
        tested = data.units_of(self.split.test)
        if min(len(noise), len(losses)) > 1:
            df = min(bounds.sketch_df(noise), bounds.units_df(tested))
            variance = bounds.total(
                bounds.Variance(noise @ noise * len(noise) / (len(noise) - 1), df),
                bounds.Variance(losses.var(ddof=1) / len(losses), len(losses) - 1),
            )
        same_range = get_metric("error" if not self.squared else "brier" if data.classes else "mae")
        return bounds.score_interval(total, variance, same_range, len(np.unique(tested)), context.level, "")
