"""The reading of a data set, in plain text."""

import textwrap

import numpy as np

from ..read.words import counted, listed, quoted
from .dataset import Column, Dataset

_MOST_LISTED = 60


def describe(data: Dataset) -> str:
    facts = [("Data", data.name), ("Rows", _rows(data)), *_target(data)]
    if data.groups is not None:
        facts.append(("Groups", f"{data.size_of(data.pool):,} in {quoted(data.group)}, each kept whole"))
    if data.time is not None:
        facts.append(("Time", data.time))
    if data.predictions:
        facts.append(("Judged", f"the predictions in {listed(data.predictions)}"))
    sections = [
        "\n".join(f"{label:<9}{text}" for label, text in facts),
        _features(data),
        bullets("Steps", list(data.steps)),
        bullets("Findings", [f"{f.severity} [{f.code}]: {f.text}" for f in data.findings]),
    ]
    return "\n\n".join(section for section in sections if section)


def _rows(data: Dataset) -> str:
    parts = [f"{len(data.pool):,} labelled"]
    if data.test is not None:
        parts = [f"{len(data.pool):,} to train on", f"{len(data.test):,} to test on"]
    if len(data.seen_test):
        parts.append(f"{len(data.seen_test):,} more test rows seen in training")
    if len(data.unlabelled):
        parts.append(f"{len(data.unlabelled):,} unlabelled")
    return ", ".join(parts)


def _target(data: Dataset) -> list[tuple[str, str]]:
    y = data.y[data.pool]
    target = ("Target", quoted(data.target))
    if data.task == "regression":
        spread = f"{y.min():.4g} to {y.max():.4g}, mean {y.mean():.4g}"
        return [
            target,
            ("Task", "regression"),
            ("Values", spread),
            ("Baseline", f"RMSE {y.std():.4g} by the mean"),
        ]
    counts = np.bincount(y, minlength=len(data.classes))
    shares = [
        f"{quoted(label)} {n:,} ({n / len(y):.1%})" for label, n in zip(data.classes, counts, strict=True)
    ]
    task = f"binary, positive class {quoted(data.positive)}" if data.task == "binary" else data.task
    return [
        target,
        ("Task", task),
        ("Classes", ", ".join(shares[:12]) + (f" and {len(shares) - 12:,} more" if len(shares) > 12 else "")),
        (
            "Baseline",
            f"{counts.max() / len(y):.1%} right by always saying {quoted(data.classes[counts.argmax()])}",
        ),
    ]


def _features(data: Dataset) -> str:
    if not data.columns:
        return ""
    shown = data.columns[:_MOST_LISTED]
    width = min(max(len(column.name) for column in shown), 40)
    lines = [f"  {c.name:<{width}}  {c.kind:<8}  {_values(c, data.X[:, j])}" for j, c in enumerate(shown)]
    if rest := data.columns[_MOST_LISTED:]:
        lines.append(f"  and {len(rest):,} more ({', '.join(sorted({column.kind for column in rest}))})")
    noun = "other column" if data.predictions else "feature"
    return "\n".join([counted(len(data.columns), noun), *lines])


def _values(column: Column, x: np.ndarray) -> str:
    present = x[x < len(column.levels)] if column.is_coded else x[~np.isnan(x)]
    gaps = f"{len(x) - len(present):,} missing"
    if not len(present):
        return gaps
    if column.kind == "text":
        text = counted(len(column.levels), "different text")
    elif column.is_coded:
        text = listed(column.levels, 4)
    elif column.kind == "date":
        text = " to ".join(str(np.datetime64(int(day // 1), "D")) for day in (present.min(), present.max()))
    else:
        text = f"{present.min():.6g} to {present.max():.6g}"
    return text if len(present) == len(x) else f"{text}; {gaps}"


def bullets(title: str, texts: list[str]) -> str:
    wrapper = textwrap.TextWrapper(110, "  - ", "    ", break_long_words=False, break_on_hyphens=False)
    return "\n".join([title, *map(wrapper.fill, texts)]) if texts else ""
