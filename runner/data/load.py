"""From settings to a Dataset: give the columns their roles, and set the test rows apart."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..errors import InputError
from ..read.columns import ColumnReader
from ..read.settings import DataSettings, Value
from ..read.sources import Sources, read_sources
from ..read.stack import Stack
from ..read.table import Notes, Table
from ..read.words import counted, listed, quoted
from .checks import checked
from .dataset import Dataset, Rows
from .features import Choices, Features, choose_columns, read_dropped, read_features
from .given import read_predictions
from .identity import settle_identifiers
from .order import note_series
from .partition import partition, read_groups
from .target import Target, read_target
from .times import ROW_ORDER, read_times

if TYPE_CHECKING:
    import pandas as pd


def load_dataset(settings: DataSettings, frame: pd.DataFrame | None = None) -> Dataset:
    """Read the data that the settings name; `frame` takes the place of `data.path`."""
    notes = Notes()
    sources = read_sources(settings, frame, notes)
    of_reading = deepcopy(notes)
    data = _build(sources, notes)
    if settled := data.settled:
        notes = of_reading
        note_series(settled["time"], notes)
        sources = replace(sources, settings=sources.settings.model_copy(update=settled))
        data = replace(_build(sources, notes), settled=settled)
    findings = sorted(notes.findings, key=lambda finding: finding.severity != "warning")
    return replace(data, findings=tuple(findings), steps=tuple(dict.fromkeys(notes.steps)))


@dataclass(frozen=True)
class _Roles:
    """The positions of the columns that have a job other than being a feature."""

    target: int
    group: list[int]
    time: list[int]
    predictions: list[int]


def _build(sources: Sources, notes: Notes) -> Dataset:
    tables, settings = sources.tables, sources.settings
    table = tables["path"]
    roles = _roles(table, settings)
    choices = choose_columns(table, settings, roles.target, {*roles.group, *roles.time}, notes)
    choices = replace(choices, skip=choices.skip | set(roles.predictions))
    stack, reader = Stack(tables, roles.target), ColumnReader(settings, notes)
    stack.note_extra_columns(notes)
    if settings.missing:
        notes.step(f"Read {listed(settings.missing)} as missing.")

    labels = stack.parts(stack.target)
    keep_order = sources.is_bundled and labels[0][1].declared
    target = read_target(labels, reader, literal=stack.target in choices.categories, keep_order=keep_order)
    groups = None
    if roles.group:
        groups = read_groups(stack.parts(roles.group[0], needed_unlabelled=False), reader, target.labelled)
    times = _times(stack, roles, reader, target)
    features = _features(stack, roles, choices, groups, reader)
    rows = partition(stack, features, target, groups, times, settings, notes)
    data = Dataset(
        name=sources.name,
        X=features.X,
        y=target.y,
        columns=features.columns,
        target=labels[0][1].name,
        task=target.task,
        classes=target.classes,
        pool=rows.pool,
        test=rows.test,
        seen_test=rows.seen_test,
        first_test_row=len(table) if "test_path" in tables else 0,
        group=_names(table, roles.group),
        groups=groups,
        clusters=rows.clusters,
        time=None if times is None else _names(table, roles.time) or ROW_ORDER,
        predictions=read_predictions([stack.parts(j) for j in roles.predictions], labels, target, reader),
        transform=_transform(settings, target, labels[0][1].name),
        test_size=settings.test_size,
        stratify=settings.stratify,
        inputs=sources.inputs,
        schema=features.schema,
        dropped=read_dropped(stack, settings),
    )
    data = replace(data, unlabelled=_unlabelled(data, stack, target, times, notes))
    return checked(data, table, choices, features.left_out, reader)


def _times(stack: Stack, roles: _Roles, reader: ColumnReader, target: Target) -> np.ndarray | None:
    if roles.time:
        columns = [stack.parts(position, needed_unlabelled=False) for position in roles.time]
        return read_times(columns, reader, target.labelled)
    if reader.settings.order == "time":
        return np.where(stack.span("unlabelled_path"), np.nan, np.arange(len(target.y)))
    return None


def _features(
    stack: Stack, roles: _Roles, choices: Choices, groups: Rows | None, reader: ColumnReader
) -> Features:
    table, notes = stack.training, reader.notes
    features = read_features(stack, choices, reader)
    if not (features.columns or roles.predictions) and roles.time:
        notes.step("Used the time as a feature too, since there is no other.")
        time = set(roles.time)
        features = read_features(stack, replace(choices, skip=choices.skip - time, keep=time), reader)
    settle_identifiers(table, features.left_out, groups, reader)
    if not (features.columns or roles.predictions):
        left_out = " ".join(each.text for each in notes.findings if each.code == "identifier")
        raise InputError(f"{table.label} has no column left to learn from. {left_out or 'Check data.drop.'}")
    return features


def _unlabelled(data: Dataset, stack: Stack, target: Target, times: np.ndarray | None, notes: Notes) -> Rows:
    """The rows without a label that a model may learn from."""
    rows = np.flatnonzero(~target.labelled)
    gaps = [len(column.levels) if column.is_coded else np.nan for column in data.columns]
    rows = rows[~(np.isnan(data.X[rows]) | (data.X[rows] == gaps)).all(axis=1)]  # such as a line of dashes
    if blank := int((~stack.span("unlabelled_path")[rows]).sum()):
        notes.step(
            f"Set aside {counted(blank, 'row')} as unlabelled, where {quoted(data.target)} is missing."
        )
    if times is not None and data.test is not None and (late := times[rows] >= times[data.test].min()).any():
        count = counted(int(late.sum()), "unlabelled row")
        notes.step(f"Left out {count} from the time of the test rows or later.")
        rows = rows[~late]
    return rows


def _names(table: Table, positions: list[int]) -> str | None:
    return ", ".join(table.columns[position].name for position in positions) or None


def _roles(table: Table, settings: DataSettings) -> _Roles:
    if len(table.columns) < 2:
        cure = "Give a table with a column for each feature, and one for the target."
        if table.separator:
            cure = "Set data.separator, if that is wrong."
        elif table.other_sheets:
            cure = f"Set data.sheet, if the table is in {listed(table.other_sheets)}."
        raise InputError(f"{table.label} has only one column, {quoted(table.columns[0].name)}. {cure}")
    if settings.target is None:
        names = listed((cells.name for cells in table.columns), 30)
        raise InputError(f"data.target is not set. Name the column to predict; {table.label} has {names}.")
    _check_together(settings)
    target = table.find(settings.target, "target")

    def find(key: str, values: tuple[Value, ...]) -> list[int]:
        positions = list(dict.fromkeys(table.find(value, key) for value in values))
        if target in positions:
            name = quoted(table.columns[target].name)
            raise InputError(f"data.{key}: {name} is the target. Name another column.")
        return positions

    return _Roles(
        target,
        find("group", () if settings.group is None else (settings.group,)),
        find("time", settings.time_columns),
        find("predictions", settings.predictions),
    )


def _check_together(settings: DataSettings) -> None:
    if settings.order == "none" and settings.time_columns:
        raise InputError(
            "data.order is none, but data.time is set. For a random split set data.time=null; for one by "
            "time, data.order=null."
        )
    for key in ("test_path", "unlabelled_path", "transform"):
        if settings.predictions and getattr(settings, key):
            raise InputError(
                f"data.{key} has no use beside data.predictions, since nothing is fitted and every labelled "
                f"row of data.path is judged. Set data.{key}=null."
            )


def _transform(settings: DataSettings, target: Target, name: str) -> Literal["log"] | None:
    if settings.transform and target.task != "regression":
        raise InputError(
            f"data.transform: '{name}' is read as classes, which have no logarithm. "
            "Remove the key, or set data.task=regression."
        )
    if settings.transform and (lowest := np.nanmin(target.y)) <= -1:
        raise InputError(
            f"data.transform: log(1 + y) needs values above -1, but '{name}' holds {lowest:g}. "
            "If that stands for missing, add it to data.missing."
        )
    return settings.transform
