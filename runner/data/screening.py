"""The warnings about a loaded table: scores that would be too good, and test rows unlike training."""

from collections.abc import Iterator

import numpy as np

from ..read.finding import Finding
from ..read.words import listed
from .dataset import Dataset
from .familiar import Familiar
from .give_aways import give_aways
from .near_copies import near_copies
from .perfect import perfect_columns
from .quick import balanced_rows, sample_size


def too_good(data: Dataset) -> tuple[set[str], list[Finding]]:
    """The columns that give the target away, alone or together, and the warnings about flattered scores."""
    rows = balanced_rows(data, data.pool, sample_size(data))
    alone = give_aways(data, rows)
    together, findings = perfect_columns(data, rows)
    findings += [finding for name, finding in alone.items() if name not in together]
    return {*alone, *together}, findings or near_copies(data, rows)


def uneven_groups(data: Dataset) -> Iterator[Finding]:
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


def mismatches(data: Dataset) -> Iterator[Finding]:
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
