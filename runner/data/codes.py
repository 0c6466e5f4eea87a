"""Find numbers that stand for a missing value: a spike far from a column's other values."""

from itertools import product

import numpy as np

from ..errors import InputError
from ..read.finding import Finding
from ..read.settings import DataSettings
from ..read.words import listed, number_text, quoted
from .dataset import Dataset
from .open_choice import OpenChoiceError
from .quick import Floats, are_kind, random_rows, sample_size

#: Surveys use up to three codes, as in 97, 98 and 99.
_MOST_CODES = 3
_FEWEST_ROWS, _SHARE = 3, 0.01
#: A code is harmless in a column where it is an ordinary value in fewer of the rows than this.
_HARMLESS = 0.005


def spikes(values: Floats) -> list[float]:
    """The values at either end that are repeated, and lie far from all the others."""
    return _spikes(*np.unique(values[~np.isnan(values)], return_counts=True))


def _spikes(distinct: Floats, counts: np.ndarray) -> list[float]:
    ends = sorted(product(range(_MOST_CODES + 1), repeat=2), key=sum, reverse=True)[:-1]
    for low, high in ends:
        rest = distinct[low : len(distinct) - high]
        if low + high > len(distinct) - 2 or len(rest) <= low + high:
            continue
        sides = [side for side in (np.arange(low), len(distinct) - 1 - np.arange(high)) if len(side)]
        if all(counts[s].min() > 1 and _is_spike(distinct[s], counts[s], rest, counts.sum()) for s in sides):
            return sorted(distinct[np.concatenate(sides)].tolist())
    return []


def _is_spike(codes: Floats, counts: np.ndarray, rest: Floats, rows: int) -> bool:
    """`codes` run from the outermost inwards."""
    gap, span = max(rest[0] - codes[-1], codes[-1] - rest[-1]), rest[-1] - rest[0]
    if counts.sum() < max(_FEWEST_ROWS, _SHARE * rows if gap < 10 * span else 0):
        return False
    if len(codes) > 1 and (np.abs(codes).max() < 2 * np.ptp(codes) and (codes > 0).any()):
        return False  # the steps of a long tail, such as 500 and 5,000
    if codes[-1] < 0 <= rest[0] and len(rest) > 2 and (codes % 1 == 0).all():
        return bool(gap >= 5 * np.median(np.diff(rest)))  # a negative number among amounts
    if 0 in codes:  # as often a true amount
        return bool(gap >= 3 * span and len(rest) >= 10 and counts.sum() < rows / 2)
    return bool(gap >= (span if len(rest) >= 10 else 10 * span))


def require_plain_target(data: Dataset, settings: DataSettings) -> None:
    """A code in the target would be learnt, and scored, as a value."""
    if data.task == "regression":
        codes = spikes(data.y[data.pool])
        rows = int(np.isin(data.y[data.pool], codes).sum()) if codes else 0
    else:
        numbers = _as_numbers(data.classes) if settings.task is None else np.empty(0)
        counts = np.bincount(data.y[data.pool], minlength=len(data.classes))[: len(numbers)]
        # Classes have no scale, so that 200, 204 and 500 are all fair labels.
        found = _spikes(np.sort(numbers), counts[np.argsort(numbers)])
        codes = [code for code in found if code < 0 or set(number_text(code)) == {"9"}]
        rows = int(counts[np.isin(numbers, codes)].sum())
    if not codes:
        return
    name = quoted(data.target)
    sign = f"{_spelled(codes)} fills {rows:,} of {len(data.pool):,} rows of {name}, far from its other values"
    ending = f"If it is a true value, set data.keep={name}."
    if clashes := _clashes(data, codes):
        raise InputError(f"{data.name}: {sign}. {_blank_them(clashes)} {ending}")
    missing = _with(settings, codes)
    raise OpenChoiceError(
        f"{data.name}: {sign}. If it stands for missing, set data.missing={_as_typed(missing)}. {ending}",
        {"missing": missing},
        f"{sign}, so it is read as missing. If it is a true value, write `keep: {name}` in its place.",
    )


def feature_codes(data: Dataset, settings: DataSettings, kept: set[str]) -> tuple[list[Finding], list[float]]:
    """A warning for each set of codes, and the codes that can safely be read as missing in every column."""
    numbers = np.flatnonzero(are_kind(data, "number"))
    X = data.X[random_rows(data.pool, sample_size(data))][:, numbers]
    columns: dict[tuple[float, ...], list[str]] = {}
    for j in np.flatnonzero(_may_have_spikes(X)):
        if (name := data.columns[numbers[j]].name) not in kept and (codes := spikes(X[:, j])):
            columns.setdefault(tuple(codes), []).append(name)
    findings, safe = [], []
    for found, names in list(columns.items())[:10]:
        codes = list(found)
        clashes = _clashes(data, codes)
        cure = f"If it stands for missing, set data.missing={_as_typed(_with(settings, codes))}."
        text = f"{_spelled(codes)} is common in {listed(names)}, and far from the other values. "
        text += _blank_them(clashes) if clashes else cure
        text += " If it is a true value, add the column to data.keep."
        findings.append(Finding("sentinel", text, "warning"))
        safe += [] if clashes else codes
    return findings, sorted(set(safe))


def advice_on(codes: list[float], settings: DataSettings) -> tuple[dict[str, list[object]], str] | None:
    reason = (
        f"{_spelled(codes)} is common in some features, and far from their other values, so it is read as "
        "missing. If it is a true value, take it off the list."
    )
    return ({"missing": _with(settings, codes)}, reason) if codes else None


def _may_have_spikes(X: Floats) -> np.ndarray:
    """The columns in which a wide gap cuts off a few repeated values at one end."""
    gaps = np.diff(np.sort(X.T))
    finest = np.where(gaps > 0, gaps, np.inf).min(axis=1, keepdims=True, initial=np.inf)
    wide, found = gaps >= 5 * finest, np.zeros(len(gaps), dtype=bool)
    for inwards in (slice(None), slice(None, None, -1)):
        repeats = gaps[:, inwards] == 0
        values = np.cumsum(gaps[:, inwards] > 0, axis=1, dtype=np.int32)
        lone = (gaps[:, inwards] > 0) & ~np.pad(repeats[:, :-1], ((0, 0), (1, 0)))
        found |= (wide[:, inwards] & (values <= _MOST_CODES) & ~np.logical_or.accumulate(lone, axis=1)).any(
            axis=1
        )
    return found


def _clashes(data: Dataset, codes: list[float]) -> list[str]:
    """The columns in which these codes are ordinary values, which data.missing would wipe out too."""
    rows = random_rows(data.pool, sample_size(data))
    X = np.column_stack([data.X[rows], data.y[rows]])
    numeric = np.r_[are_kind(data, "number"), data.task == "regression"]
    hits = np.isin(X, codes) & numeric
    names, clashes = [*(column.name for column in data.columns), data.target], []
    for j in np.flatnonzero(hits.mean(axis=0) >= _HARMLESS):
        found, rest = X[hits[:, j], j], X[~hits[:, j] & ~np.isnan(X[:, j]), j]
        if len(rest) and not _lie_outside(found, rest):
            clashes.append(names[j])
    words = {number_text(code) for code in codes}
    clashes += [c.name for c in data.columns if c.kind in ("boolean", "category") and words & set(c.levels)]
    return clashes + ([data.target] if data.task == "binary" and words & set(data.classes) else [])


def _lie_outside(found: Floats, rest: Floats) -> bool:
    """Whether they are beyond the other values, by more than a step of the column's own."""
    steps = len(np.unique(rest)) - 1
    step = np.ptp(rest) / steps if steps else 1.0
    return bool(((found < rest.min() - 2 * step) | (found > rest.max() + 2 * step)).all())


def _blank_them(clashes: list[str]) -> str:
    return (
        "If it stands for missing, empty those cells: data.missing holds for every column, and it is an "
        f"ordinary value in {listed(clashes, 3)}."
    )


def _as_numbers(labels: tuple[str, ...]) -> Floats:
    try:
        return np.array(labels, dtype=float)
    except ValueError:
        return np.empty(0)


def _with(settings: DataSettings, codes: list[float]) -> list[object]:
    return [*settings.missing, *(int(code) if code % 1 == 0 and abs(code) < 1e15 else code for code in codes)]


def _as_typed(values: list[object]) -> str:
    return f"[{','.join(quoted(value) if isinstance(value, str) else str(value) for value in values)}]"


def _spelled(codes: list[float]) -> str:
    return " or ".join(map(number_text, codes))
