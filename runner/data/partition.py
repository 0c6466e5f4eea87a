"""Sort the rows into the pool and the test set, so that nothing in the test set was seen in training."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..read.categories import read_categories
from ..read.columns import ColumnReader
from ..read.settings import DataSettings
from ..read.stack import Parts, Stack
from ..read.table import Notes
from ..read.words import counted, quoted
from .copies import (
    chance_explains,
    count_records,
    identical_rows,
    set_apart,
    tie,
    very_common,
    with_several_labels,
)
from .dataset import Rows, no_rows
from .features import Features
from .target import Target
from .times import require_filled


@dataclass(frozen=True)
class Partition:
    pool: Rows
    clusters: Rows | None
    test: Rows | None = None
    seen_test: Rows = field(default_factory=no_rows)


def read_groups(parts: Parts, reader: ColumnReader, labelled: np.ndarray) -> Rows:
    found = read_categories(parts, reader.missing)
    groups, absent = found.codes.copy(), found.codes == len(found.levels)
    require_filled(parts, absent & labelled, "group")
    groups[absent] += np.arange(absent.sum())
    if len(np.unique(groups[: len(parts[0][0])][labelled[: len(parts[0][0])]])) < 2:
        raise InputError(
            f"data.group: {quoted(parts[0][1].name)} has one value, but a split needs two groups or more."
        )
    return groups


def partition(
    stack: Stack,
    features: Features,
    target: Target,
    groups: Rows | None,
    times: np.ndarray | None,
    settings: DataSettings,
    notes: Notes,
) -> Partition:
    labelled = target.labelled
    pool = np.flatnonzero(labelled & stack.span("path"))
    if times is not None:
        pool = pool[np.argsort(times[pool], kind="stable")]
    if settings.predictions:  # nothing is fitted, so no row can have been seen
        return Partition(pool, groups)
    clusters = tie(groups, _copies(features, target, pool, settings, notes))
    if clusters is not None and (clusters[pool] == clusters[pool[0]]).all():
        raise InputError(
            f"{stack.training.label}: identical rows tie the whole table together, so it cannot be split. "
            "If they are separate cases, set data.duplicates=independent."
        )
    if "test_path" in stack.tables:
        test, source = np.flatnonzero(labelled & stack.span("test_path")), stack.tables["test_path"].label
        if not len(test):
            raise InputError(
                f"data.test_path: {source} has no labels. Such rows belong in data.unlabelled_path."
            )
        if times is not None and (early := int((times[test] <= times[pool[-1]]).sum())):
            text = f"{early:,} of the rows of {source} are no later than the last training row."
            notes.find("time_overlap", f"{text} Their score is not that of a forecast.", "warning")
    elif times is not None:
        cut = last_period(times[pool], settings.test_size)
        pool, test, source = pool[:cut], pool[cut:], "the last period"
        notes.step(f"Held out the last {counted(len(test), 'row')} in time, as the test set.")
    else:
        return Partition(pool, clusters)
    if clusters is None:
        return Partition(pool, clusters, test)

    seen = np.isin(clusters[test], clusters[pool])
    what = "are also in training" if groups is None else "share a group or their values with training"
    if seen.all():
        cure = "set data.duplicates=independent" if groups is None else "set data.group=null"
        raise InputError(f"All rows of {source} {what}, so none is unseen. To score them anyway, {cure}.")
    if seen.any():
        text = f"{seen.sum():,} of the {len(test):,} rows of {source} {what}."
        text += f" The answer uses the other {(~seen).sum():,}."
        notes.find("seen_test", text, "warning" if seen.mean() >= 0.01 else "note")
    return Partition(pool, clusters, test[~seen], test[seen])


def _copies(
    features: Features, target: Target, pool: Rows, settings: DataSettings, notes: Notes
) -> Rows | None:
    """The identical rows that must stay together."""
    if settings.duplicates == "independent" or (copies := identical_rows(features.X)) is None:
        return None
    if settings.duplicates is None and (copies := _true_copies(features, copies, target, notes)) is None:
        return None
    if repeats_in_pool := len(pool) - count_records(copies[pool]):
        notes.find(
            "duplicates",
            f"In {repeats_in_pool:,} of {len(pool):,} rows the features repeat an earlier row's. These rows "
            "stay with their copies on one side of every split; data.duplicates=independent overrules.",
        )
    return copies


def _true_copies(features: Features, copies: Rows, target: Target, notes: Notes) -> Rows | None:
    """`copies` without the rows that are identical by chance, or because their record is common."""
    X, repeated = features.X, np.bincount(copies)[copies] > 1
    common = very_common(copies, target.y if target.classes else np.zeros(len(X)), target.labelled)
    plain = ~_have_text(features)  # a sentence is not repeated by chance
    by_chance = np.zeros(len(X), dtype=bool)
    asked = [plain, plain & ~common] if common.any() else [plain]
    if (plain & repeated).any() and all(chance_explains(X, copies, np.flatnonzero(rows)) for rows in asked):
        by_chance = plain
        repeats = counted(int(plain.sum()) - count_records(copies[plain]), "repeated row")
        notes.step(f"Chance explains {repeats}, so they stand alone; data.duplicates overrules.")
        if plain.all():
            return None
    frequent = (common | with_several_labels(copies, target.y, target.labelled)) & ~by_chance
    if frequent.any():
        records = counted(count_records(copies[frequent]), "record")
        notes.step(
            f"{frequent.sum():,} rows share {records} with several labels, or far more rows than usual. They "
            "are frequent cases and not copies, so they stand alone; data.duplicates=together overrules."
        )
    return set_apart(copies, frequent | by_chance)


def _have_text(features: Features) -> NDArray[np.bool_]:
    texts = [j for j, column in enumerate(features.columns) if column.kind == "text"]
    return np.any(features.X[:, texts] < [len(features.columns[j].levels) for j in texts], axis=1)


def last_period(times: np.ndarray, share: float) -> int:
    """Where to cut the sorted times: at the change of value that leaves nearest to `share` after it."""
    changes = np.flatnonzero(np.diff(times)) + 1
    if not len(changes):
        raise InputError("data.time: every row has the same time, so none comes later. Name another column.")
    return int(changes[np.abs(changes - (1 - share) * len(times)).argmin()])
