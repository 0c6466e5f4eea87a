"""Read CSV and its kin with pandas: plain numbers as they are, and everything else as words."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from . import limits
from .archive import File
from .extent import HEAD_ROWS, find_extent
from .frames import cells_of
from .numbers import looks_numeric
from .settings import DataSettings
from .table import Cells, Notes, Table
from .words import counted, name_key, number_text

#: In order of preference. A space stands for any run of spaces and tabs.
_SEPARATORS = "\t;|, "
_SEPARATES = re.compile(r"[\t;|,]|  ")
_QUOTED = re.compile(r'(?<![^\s;|,\ufeff])"[^"]*(?:""[^"]*)*"')
_BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A"]
#: A wide table is judged from fewer rows.
_FEWEST_ROWS, _HEAD_CELLS = 30, 10_000
#: A number that loses nothing as a float: no leading zero, and no more digits than a float holds.
_PLAIN = r"-?(?:0|[1-9]\d{{0,14}})(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
_DECIMAL_COMMA = re.compile(r"-?[\d. ]*\d,(\d\d?|\d{4,})")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})?|0")


@dataclass(frozen=True)
class _Text:
    file: File
    encoding: str
    separator: str
    #: Allowing for spaces after a separator slows the parser.
    has_spaces: bool

    def parse(self, width: int, **options: Any) -> pd.DataFrame:
        """A row for each record, empty ones too; a short record is filled up with blanks."""
        # Given a path, pandas reads on several threads.
        with self.file.open() if self.file.is_compressed else nullcontext(self.file.path) as source:
            return pd.read_csv(
                source,
                sep=r"\s+" if self.separator == " " else self.separator,
                encoding=self.encoding,
                compression=None,
                header=None,
                names=range(width),
                index_col=False,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=self.has_spaces,
                **options,
            )


def read_delimited(file: File, settings: DataSettings, notes: Notes, *, verbatim: bool = False) -> Table:
    """With `verbatim`, numbers too are kept as they are written."""
    encoding, skip = file.encoding(settings.encoding, notes), settings.skip_rows or 0
    with file.text(encoding) as lines:
        top = "".join(islice(lines, skip + HEAD_ROWS))
    # Without what is in quotes, each line is a record and each separator parts two cells.
    records = _QUOTED.sub("quoted", top).split("\n")
    separator = settings.separator or _separator(records[skip:], str(settings.target))
    text = _Text(file, encoding, separator, " " in top)
    try:
        return _read(text, _head(text, top, records, skip), settings, notes, verbatim=verbatim)
    except pd.errors.ParserError as error:
        if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise _ragged(file.name, int(found[2]), int(found[3]), int(found[1])) from None
        cause = str(error).strip()
        raise InputError(f"{file.name} is not a table: {cause}. Look for an unclosed quote.") from None


def _cut(record: str, separator: str) -> list[str]:
    return record.split(None if separator == " " else separator)


def _separator(records: list[str], name: str) -> str:
    """The mark that cuts the records most evenly, and leaves the least text in cells that hold another."""
    records = [record for record in records if record.strip()]
    if records and name_key(records[0]) == name_key(name):
        return _SEPARATORS[0]  # The header is that one column's name, so there is nothing to cut.

    def merit(separator: str) -> float:
        rows = [_cut(record, separator) for record in records]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, even = max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))
        if even <= len(rows) / 4:
            return 0
        cells = [cell.strip() for row in rows if len(row) == width for cell in row[:20]]
        uncut = [cell for cell in cells if _SEPARATES.search(cell) and not looks_numeric(cell)]
        return even * (2 - len("".join(uncut)) / max(len("".join(cells)), 1))

    return max(_SEPARATORS, key=merit)


def _head(text: _Text, top: str, records: list[str], skip: int) -> list[list[str]]:
    """The first rows as words, each as long as it is in the file."""
    if not top.strip():
        return []
    widths = [len(_cut(record, text.separator)) for record in records]
    limits.check_size(text.file.name, 1, max(widths))
    room = max(*widths, *(len(_cut(line, text.separator)) for line in top.split("\n")))
    count = skip + min(HEAD_ROWS, _FEWEST_ROWS + _HEAD_CELLS // max(widths))
    rows = text.parse(room, dtype=object, nrows=count).to_numpy().tolist()
    return [row[: max(width, _used(row))] for row, width in zip(rows, widths, strict=False)]


def _read(
    text: _Text, head: list[list[str]], settings: DataSettings, notes: Notes, *, verbatim: bool
) -> Table:
    label = text.file.name
    extent = find_extent(head, label, settings, notes)
    names, body = extent.names, [row for row in head[extent.start :] if _used(row)]
    if not body:
        raise InputError(f"{label} has no rows of data. Give a table with a row for each example.")
    if names and _has_row_names(names, body):
        notes.step(f"The header of {label} is one name short, so its first column is taken for row names.")
        names = ["", *names]
    usual = Counter(map(len, body)).most_common(1)[0][0]
    row_bytes = sum(len(",".join(row)) + 1 for row in body) / len(body)
    limits.check_size(label, int(text.file.path.stat().st_size / row_bytes), usual)

    width = max(len(names), *map(len, head[extent.start :]))
    mark = settings.decimal or _decimal_mark(text.separator, body)
    samples = zip(*(_padded(row, width) for row in body), strict=True)
    frame = _parse_body(
        text, extent.start, mark, [not verbatim and _is_plain(cells, mark, text) for cells in samples]
    )
    columns = [
        replace(cells_of(name, frame[j]), decimal=mark) for j, name in enumerate(_padded(names, width))
    ]
    spans = 1 + _count_inside(columns, _line_breaks)
    first = 1 + extent.start + sum(_line_breaks(cell) for row in head[: extent.start] for cell in row)
    table = Table(label, columns, first + np.cumsum(spans) - spans, "line", bool(names), text.separator)
    _refuse_long_lines(table, len(names) or usual)
    _refuse_short_lines(text, table, spans, _used(names) or usual)
    return table


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


def _used(row: list[str]) -> int:
    """How many cells the row has, up to the last that is filled."""
    return next((j + 1 for j in reversed(range(len(row))) if row[j].strip()), 0)


def _has_row_names(names: list[str], body: list[list[str]]) -> bool:
    """R writes each row's name first, with nothing for it in the header."""
    firsts = [row[0] for row in body]
    return (
        all(len(row) == len(names) + 1 for row in body[:20])
        and any(_used(row) > len(names) for row in body[:20])
        and len(set(firsts)) == len(firsts)
        and all(first.isdecimal() or not looks_numeric(first) for first in firsts)
    )


def _decimal_mark(separator: str, body: list[list[str]]) -> str:
    commas = separator != "," and any(_DECIMAL_COMMA.fullmatch(cell) for row in body for cell in row)
    return "," if commas else "."


def _is_plain(cells: tuple[str, ...], mark: str, text: _Text) -> bool:
    """Whether pandas may read as floats the column that begins with these cells."""
    filled = set(cells).difference(_BLANKS)
    if text.separator == ";" and "." in "".join(filled) and all(map(_MAYBE_THOUSANDS.fullmatch, filled)):
        return False
    return (
        bool(filled)
        and mark != text.separator
        and all(map(re.compile(_PLAIN.format(mark=mark)).fullmatch, filled))
    )


def _parse_body(text: _Text, start: int, mark: str, plain: list[bool]) -> pd.DataFrame:
    width = len(plain)
    words = {j: "str" for j in range(width) if not plain[j]}
    # pandas warns of a column that turns from numbers to words, which is put right below.
    warnings.filterwarnings("ignore", category=pd.errors.DtypeWarning, module=re.escape(__name__))
    frame = text.parse(
        width,
        skiprows=start,
        dtype=words or None,
        decimal=mark if any(plain) else ".",
        na_values={j: _BLANKS for j in range(width) if plain[j]} if words else _BLANKS,
        # A compressed file's size says nothing about its rows.
        nrows=limits.MAX_CELLS // width + 1 if text.file.is_compressed else None,
    )
    limits.check_size(text.file.name, *frame.shape)
    for j in np.flatnonzero(frame.dtypes == "object"):
        frame[j] = frame[j].map(lambda cell: _as_written(cell, mark), na_action="ignore")
    return frame


def _as_written(cell: object, mark: str) -> str:
    return number_text(cell).replace(".", mark) if isinstance(cell, float) else str(cell)


def _line_breaks(word: str) -> int:
    return word.count("\n") + word.count("\r") - word.count("\r\n")


def _count_inside(columns: list[Cells], count: Callable[[str], int]) -> np.ndarray:
    """For each row, the sum of a count over its words."""
    counts = np.zeros(len(columns[0].values), dtype=np.intp)
    for cells in columns:
        if cells.words is not None and any(per_word := list(map(count, cells.words))):
            counts += np.array(per_word)[cells.values]
    return counts


def _refuse_long_lines(table: Table, width: int) -> None:
    for j in reversed(range(width, len(table.columns))):
        if (filled := ~table.columns[j].blank()).any():
            raise _ragged(table.label, table.lines[filled.argmax()], j + 1, width)


def _refuse_short_lines(text: _Text, table: Table, spans: np.ndarray, width: int) -> None:
    """pandas fills a short line up with blanks, which would leave its cells under the wrong names."""
    suspects = np.flatnonzero(table.columns[width - 1].blank()).tolist()
    if not suspects:
        return
    inside = _count_inside(table.columns, lambda word: word.count(text.separator))
    with text.file.text(text.encoding) as file:
        lines = file.readlines()
    for place, row in enumerate(suspects):
        start = table.lines[row] - 1
        record = "".join(lines[start : start + spans[row]])
        if not record.replace(text.separator, "").strip():
            continue
        found = len(_cut(record, text.separator)) - inside[row]
        at_the_end = row > 0 and len(suspects) - place == len(table) - row
        if found < width and not (found == 1 and at_the_end):  # The exception is a footnote.
            raise _ragged(table.label, start + 1, found, width)


def _ragged(label: str, line: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{label}, line {line}: {counted(found, 'cell')}, but the table has {counted(expected, 'column')}. "
        "Mend the line or the header; a cell that holds the separator needs quotes. If the whole file is "
        "misread, set data.separator or data.skip_rows."
    )
