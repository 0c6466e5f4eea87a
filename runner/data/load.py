"""From settings to a Dataset: give the columns their roles, and set the test rows apart."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..read.columns import ColumnReader
from ..read.settings import DataSettings
from ..read.sources import Sources, read_sources
from ..read.stack import Stack
from ..read.table import Notes, Table
from ..read.words import counted, listed, quoted
from .dataset import Column, Dataset, Rows
from .dependence import acts_as
from .features import choose_columns, read_features, repeated_identifier
from .partition import partition, read_groups, read_times
from .screening import screen
from .target import read_target

if TYPE_CHECKING:
    import pandas as pd


def load_dataset(settings: DataSettings, frame: pd.DataFrame | None = None) -> Dataset:
    """Read the data that the settings name; `frame` takes the place of `data.path`."""
    notes = Notes()
    sources = read_sources(settings, frame, notes)
    data = _build(sources, notes)
    findings = sorted([*screen(data), *notes.findings], key=lambda finding: finding.severity != "warning")
    return replace(data, findings=tuple(findings), steps=tuple(dict.fromkeys(notes.steps)))


def _build(sources: Sources, notes: Notes) -> Dataset:
    tables, settings = sources.tables, sources.settings
    table = tables["path"]
    roles = _roles(table, settings)
    choices = choose_columns(table, settings, roles["target"], set(roles.values()), notes)
    stack, reader = Stack(tables, roles["target"]), ColumnReader(settings, notes)
    stack.note_extra_columns(notes)

    labels = stack.parts(stack.target)
    keep_order = sources.is_bundled and labels[0][1].declared
    target = read_target(labels, reader, literal=stack.target in choices.categories, keep_order=keep_order)
    labelled = target.labelled
    groups = times = None
    if "group" in roles:
        groups = read_groups(stack.parts(roles["group"], needed_unlabelled=False), reader, labelled)
    if "time" in roles:
        times = read_times(stack.parts(roles["time"], needed_unlabelled=False), reader, labelled)
    features = read_features(stack, choices, reader, groups, target)
    X, columns = features.X, features.columns
    rows = partition(stack, X, target, groups, times, settings, notes)

    names = {role: table.columns[position].name for role, position in roles.items()}
    if settings.missing:
        notes.step(f"Read {listed(settings.missing)} as missing.")
    unlabelled = _examples(X, columns, np.flatnonzero(~labelled))
    if blank := int((~stack.span("unlabelled_path")[unlabelled]).sum()):
        notes.step(
            f"Set aside {counted(blank, 'row')} as unlabelled, where {quoted(names['target'])} is missing."
        )
    if (
        times is not None
        and rows.test is not None
        and (late := times[unlabelled] >= times[rows.test].min()).any()
    ):
        notes.step(
            f"Left out {counted(int(late.sum()), 'unlabelled row')} from the time of the test rows or later."
        )
        unlabelled = unlabelled[~late]
    data = Dataset(
        name=sources.name,
        X=X,
        y=target.y,
        columns=columns,
        target=names["target"],
        task=target.task,
        classes=target.classes,
        pool=rows.pool,
        test=rows.test,
        seen_test=rows.seen_test,
        unlabelled=unlabelled,
        group=names.get("group"),
        groups=groups,
        units=rows.units,
        time=names.get("time"),
        test_size=settings.test_size,
        stratify=settings.stratify,
        inputs=sources.inputs,
    )
    chosen = {table.columns[position].name for position in choices.named}
    _check_labels([(c, X[:, j]) for j, c in enumerate(columns) if c.name not in chosen], data, notes)
    return data


def _check_labels(features: list[tuple[Column, np.ndarray]], data: Dataset, notes: Notes) -> None:
    for column, values in features:
        role = acts_as(column, values, data)
        if role == "identifier":
            raise repeated_identifier(data.name, column.name, "since rows with the same value are much alike")
        if role == "label" and not column.is_coded:
            text = (
                f"The numbers in {quoted(column.name)} act as labels: rows that share one agree on the "
                "target, and rows with nearby ones do not. If they name kinds, such as districts, add the "
                "column to data.categories; if they name people, to data.group."
            )
            notes.find("numbered_labels", text, "warning")


def _examples(X: NDArray[np.float64], columns: tuple[Column, ...], rows: Rows) -> Rows:
    """Without those that hold nothing but marks for missing, such as a line of dashes."""
    gaps = [len(column.levels) if column.is_coded else np.nan for column in columns]
    return rows[~(np.isnan(X[rows]) | (X[rows] == gaps)).all(axis=1)]


def _roles(table: Table, settings: DataSettings) -> dict[str, int]:
    """The positions of the target, the group and the time."""
    if len(table.columns) < 2:
        cure = (
            "Set data.separator, if that is wrong." if table.separator else "Check the file, and data.sheet."
        )
        raise InputError(f"{table.label} has only one column, {quoted(table.columns[0].name)}. {cure}")
    if settings.target is None:
        names = listed((cells.name for cells in table.columns), 30)
        raise InputError(f"data.target is not set. Name the column to predict; {table.label} has {names}.")
    wanted = {role: getattr(settings, role) for role in ("target", "group", "time")}
    roles = {role: table.find(value, role) for role, value in wanted.items() if value is not None}
    for role in ("group", "time"):
        if roles.get(role) == roles["target"]:
            raise InputError(f"data.{role}: {quoted(wanted[role])} is the target. Name another column.")
    return roles
