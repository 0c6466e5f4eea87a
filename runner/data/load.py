"""From settings to a Dataset: read the files, type the columns, and set the test rows apart."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..read.columns import ColumnReader
from ..read.extent import tidy
from ..read.files import existing, file_digest, read_file
from ..read.lists import check_lists
from ..read.packaged import locate, read_bundled
from ..read.settings import PATH_KEYS, DataSettings
from ..read.stack import Stack
from ..read.table import Notes, Table
from ..read.words import counted, listed, quoted
from .dataset import Column, Dataset, Rows
from .dependence import acts_as
from .features import Choices, read_features, repeated_identifier
from .partition import partition, read_groups, read_times
from .screening import screen
from .target import read_target

if TYPE_CHECKING:
    import pandas as pd


def load_dataset(settings: DataSettings, frame: pd.DataFrame | None = None) -> Dataset:
    """Read the data that the settings name; `frame` takes the place of `data.path`."""
    notes = Notes()
    paths = _paths(settings, frame)
    with ThreadPoolExecutor(1) as background:
        digests = {key: background.submit(file_digest, path) for key, path in paths.items()}
        tables, inputs = {}, {}
        if frame is not None:
            from ..read.frames import frame_digest, from_frame

            tables["path"], inputs["frame"] = tidy(from_frame(frame), notes), frame_digest(frame)
        elif "path" not in paths:
            tables["path"], inputs["name"] = read_bundled(settings.name)
            settings = settings.model_copy(update={"target": -1} if settings.target is None else {})
        tables |= {key: tidy(read_file(path, settings, notes), notes) for key, path in paths.items()}
        data = _build(tables, settings, notes, bundled="name" in inputs)
        inputs |= {key: digest.result() for key, digest in digests.items()}
    name = "DataFrame" if frame is not None else settings.name or tables["path"].label
    findings = sorted([*screen(data), *notes.findings], key=lambda finding: finding.severity != "warning")
    return replace(
        data, name=name, inputs=inputs, findings=tuple(findings), steps=tuple(dict.fromkeys(notes.steps))
    )


def _paths(settings: DataSettings, frame: pd.DataFrame | None) -> dict[str, Path]:
    settings = locate(settings if frame is None else settings.model_copy(update={"path": None}))
    return {key: existing(key, name) for key in PATH_KEYS if (name := getattr(settings, key))}


def _build(tables: dict[str, Table], settings: DataSettings, notes: Notes, *, bundled: bool) -> Dataset:
    table = tables["path"]
    roles = _roles(table, settings)
    check_lists(list(tables.values()), settings)
    choices = _choices(table, settings, roles, notes)
    stack, reader = Stack(tables, roles["target"]), ColumnReader(settings, notes)
    stack.note_extra_columns(notes)

    labels = stack.parts(stack.target)
    keep_order = bundled and labels[0][1].declared
    target = read_target(labels, reader, literal=stack.target in choices.categories, keep_order=keep_order)
    labelled = target.labelled
    groups = times = None
    if "group" in roles:
        groups = read_groups(stack.parts(roles["group"], needed_unlabelled=False), reader, labelled)
    if "time" in roles:
        times = read_times(stack.parts(roles["time"], needed_unlabelled=False), reader, labelled)
    features = read_features(stack, choices, reader, groups, target)
    X = _matrix([values for _, values in features])
    rows = partition(stack, X, labelled, groups, times, settings, notes)

    names = {role: table.columns[position].name for role, position in roles.items()}
    if settings.missing:
        notes.step(f"Read {listed(settings.missing)} as missing.")
    columns = tuple(column for column, _ in features)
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
        name=table.label,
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
    )
    chosen = {table.columns[position].name for position in choices.keep | choices.categories}
    _check_labels([each for each in features if each[0].name not in chosen], data, notes)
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


def _choices(table: Table, settings: DataSettings, roles: dict[str, int], notes: Notes) -> Choices:
    drop, keep, categories = (
        {table.find(value, key) for value in getattr(settings, key)} for key in ("drop", "keep", "categories")
    )
    for key, clash, what in (
        ("drop", drop & {roles["target"]}, "the target"),
        ("keep", keep & {roles["target"]}, "the target"),
        ("keep", keep & drop, "in data.drop too"),
    ):
        if clash:
            raise InputError(
                f"data.{key}: {quoted(table.columns[min(clash)].name)} is {what}. Take it off the list."
            )
    if drop:
        notes.step(f"Dropped {listed(table.columns[i].name for i in sorted(drop))}, as data.drop asks.")
    return Choices(drop | (set(roles.values()) - keep), keep, categories)


def _matrix(columns: list[np.ndarray]) -> NDArray[np.float64]:
    """The columns side by side, turned in blocks that fit the processor's cache."""
    X = np.empty((len(columns[0]), len(columns)))

    def fill(first: int, last: int) -> None:
        for start in range(first, last, 4096):
            rows = slice(start, min(start + 4096, last))
            X[rows] = np.array([values[rows] for values in columns]).T

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, (0, len(X) // 2), (len(X) // 2, len(X))))
    return X
