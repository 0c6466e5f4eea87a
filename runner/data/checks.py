"""The checks of a loaded table, in their order. One may stop the run, add a finding, or settle the time."""

from dataclasses import replace

from ..read.columns import ColumnReader
from ..read.identifiers import Role
from ..read.table import Table
from ..read.words import quoted
from .codes import advice_on, feature_codes, require_plain_target
from .dataset import Dataset
from .features import Choices
from .identity import repeated_identifier, require_idle_counters
from .labels import labels_among
from .order import find_time
from .screening import mismatches, too_good, uneven_groups


def checked(
    data: Dataset, table: Table, choices: Choices, left_out: dict[int, Role], reader: ColumnReader
) -> Dataset:
    """If the result has `settled` a time, it is unfinished, and the table must be split anew."""
    settings, findings = reader.settings, reader.notes.findings
    named = {table.columns[position].name for position in choices.named}
    if data.target not in named:
        require_plain_target(data, settings)
    findings += uneven_groups(data)
    if data.predictions:
        return data

    _check_labels(data, table, named, reader)
    giving_away, warnings = too_good(data)
    if data.test is None and settings.order is None:
        counters = [table.columns[j] for j, role in left_out.items() if role == "counter"]
        if date := find_time(data, table, counters, giving_away, reader):
            return replace(data, settled={"time": date})
        require_idle_counters(table, counters, data, reader)
    spikes, codes = feature_codes(data, settings, named)
    findings += [*warnings, *spikes, *mismatches(data)]
    return replace(data, advice=advice_on(codes, settings))


def _check_labels(data: Dataset, table: Table, named: set[str], reader: ColumnReader) -> None:
    for column, act in labels_among(data):
        if column.name in named:
            continue
        if act == "identifier" and data.time is None:
            cells = table.columns[table.find(column.name, "group")]
            sign = "since rows with the same value are much alike"
            raise repeated_identifier(data.name, cells, sign, data.groups, reader.settings)
        if not column.is_coded:
            text = (
                f"The numbers in {quoted(column.name)} act as labels: rows that share one agree on the "
                "target, and rows with nearby ones do not. If they name kinds, such as districts, add the "
                "column to data.categories; if they name people, to data.group."
            )
            reader.notes.find("numbered_labels", text, "warning")
