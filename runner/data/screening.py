"""Look for features that would mislead: a give-away, -999 for missing, or test rows unlike training."""

from collections.abc import Iterator

import numpy as np

from ..read.finding import Finding
from ..read.words import listed, quoted, spell
from .dataset import Dataset, Rows
from .dependence import alike_neighbours, is_sorted
from .familiar import Familiar

_SAMPLE = 4_000
_FEWEST_PAIRS = 30
#: The share of the target's variation that a give-away explains.
_GIVE_AWAY = {"regression": 0.88, "binary": 0.92, "multiclass": 0.94}
_SENTINELS = [-99, *(sign * (10**digits - 1) for digits in range(3, 10) for sign in (-1, 1))]


def screen(data: Dataset) -> list[Finding]:
    rows = _sample(data)
    X, y, units = np.asfortranarray(data.X[rows]), data.y[rows], data.units_of(rows)
    findings = []
    sentinels: dict[float, list[str]] = {}
    for j, (column, x) in enumerate(zip(data.columns, X.T, strict=True)):
        order = np.argsort(x)
        levels = x[order] if column.is_coded else None
        share = _explained(y[order], units[order], levels, is_number=data.task == "regression")
        if share >= _GIVE_AWAY[data.task]:
            text = (
                f"{quoted(column.name)} alone explains {share:.0%} of the variation in "
                f"{quoted(data.target)}. If it would not be known when a prediction is needed, add it to "
                "data.drop."
            )
            repeats = 5 <= len(np.unique(x)) <= len(x) / 2
            text += " If it names people or things, add it to data.group." * repeats
            if column.kind == "date" or (not repeats and is_sorted(data.X[data.pool, j, None])[0]):
                text = (
                    f"{quoted(data.target)} follows {quoted(column.name)}, which alone explains {share:.0%} "
                    "of its variation. If it is a time, a random split flatters the scores: set "
                    f"data.time={quoted(column.name)}. If it is not known in advance, add it to data.drop."
                )
            findings.append(Finding("give_away", text, "warning"))
        if column.kind == "number" and (value := _sentinel(x[order])) is not None:
            sentinels.setdefault(value, []).append(column.name)
    for value, names in sentinels.items():
        text = (
            f"{spell(value)} is common in {listed(names)}, and far from the other values. "
            f"If it stands for missing, set data.missing=[{spell(value)}]."
        )
        findings.append(Finding("sentinel", text, "warning" if value < 0 else "note"))
    return [*findings, *_mismatches(data), *alike_neighbours(data), *_uneven_groups(data)]


def _uneven_groups(data: Dataset) -> Iterator[Finding]:
    if data.groups is None:
        return
    sizes = np.unique(data.groups[data.pool], return_counts=True)[1]
    effective = sizes.sum() ** 2 / np.square(sizes).sum()  # Kish's effective sample size
    if effective < min(10, len(sizes) / 2):
        text = (
            f"The largest of {len(sizes):,} groups holds {sizes.max() / sizes.sum():.0%} of the rows, so "
            f"they count as only about {effective:.0f}. Scores follow the large groups, and the intervals "
            "are wide to allow for that."
        )
        yield Finding("uneven_groups", text)


def _mismatches(data: Dataset) -> Iterator[Finding]:
    """Columns in which most test cells are new to training: respelled, blank, or in other units."""
    if data.test is None or len(data.test) < 10:
        return
    if names := Familiar.of(data.columns, data.X, data.pool).unlike(data.X[data.test]):
        text = f"In {listed(names)}, most test cells are unlike any in training (other values, or blanks). "
        text += (
            "The data drift over time, so the models must reach beyond what they saw."
            if data.time
            else "If the test rows use other spellings or units, mend them: the scores are too low."
        )
        yield Finding("test_mismatch", text, "warning")


def _sample(data: Dataset) -> Rows:
    """Rows of the pool in random order. Classes get equal room, so that a rare one is not lost."""
    rng = np.random.default_rng(0)
    strata = [data.pool]
    if data.task != "regression":
        y = data.y[data.pool]
        strata = [data.pool[y == label] for label in range(len(data.classes))]
    room = max(_SAMPLE // len(strata), 20)
    picks = [rng.choice(rows, min(room, len(rows)), replace=False) for rows in strata]
    return rng.permutation(np.concatenate(picks))


def _explained(y: np.ndarray, units: Rows, levels: np.ndarray | None, *, is_number: bool) -> float:
    """The share of the target's variance, or Gini impurity, that a feature explains; `y` is sorted by it.

    Neighbours in that order differ only by what the feature leaves unexplained (von Neumann's ratio),
    whatever the shape of the relation. Neighbours from one unit agree for other reasons, and do not count;
    nor do those of different `levels`, since categories have no order.
    """
    apart = units[1:] != units[:-1]
    if levels is not None:
        apart &= levels[1:] == levels[:-1]
    if apart.sum() < _FEWEST_PAIRS:
        return 0.0
    gaps = np.diff(y)[apart]
    borders = 0 if is_number else np.count_nonzero(np.bincount(y)) - 1  # Even a perfect order has these.
    left = np.mean(gaps**2) / 2 if is_number else max(int(np.count_nonzero(gaps)) - borders, 0) / len(gaps)
    total = y.var() if is_number else 1 - np.sum((np.bincount(y) / len(y)) ** 2)
    # Without enough disagreements to expect, their absence means nothing.
    if total == 0 or (not is_number and total * len(gaps) < 10 * borders):
        return 0.0
    return float(1 - left / total)


def _sentinel(ordered: np.ndarray) -> float | None:
    ordered = ordered[~np.isnan(ordered)]
    for value in (*ordered[:1], *ordered[-1:]):
        if value in _SENTINELS and len(rest := ordered[ordered != value]):
            nearest = rest[0] if value < 0 else rest[-1]
            if len(ordered) - len(rest) >= max(3, len(ordered) / 100) and nearest / value < 0.5:
                return float(value)
    return None
