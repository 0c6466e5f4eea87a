"""Read CSV and its kin with pandas: plain numbers as they are, and everything else as words."""

import csv
import lzma
import re
import tarfile
import zipfile
import zlib
from collections import Counter, deque
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from .blocks import BLANKS, Parser, ragged
from .extent import HEAD_ROWS, find_layout
from .frames import cells_of
from .limits import check_size
from .settings import DataSettings
from .sniffing import open_text, sniff_encoding, sniff_separator, unknown_encoding
from .table import Cells, Notes, Table

_DAMAGED = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error)
#: A wide table's layout is judged from fewer rows.
_FEWEST_ROWS, _HEAD_CELLS = 30, 10_000
#: A number that loses nothing as a float: no leading zero, and no more digits than a float holds.
_PLAIN = r"-?(?:0|[1-9]\d{{0,14}})(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
_DECIMAL_COMMA = re.compile(r"-?[\d. ]*\d,(\d\d?|\d{4,})")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})?|0")


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str
    separator: str


def read_delimited(path: Path, settings: DataSettings, notes: Notes) -> Table:
    try:
        encoding = settings.encoding or sniff_encoding(path, notes)
        separator = settings.separator or sniff_separator(path, encoding, settings.skip_rows or 0)
        return _read(_File(path, encoding, separator), settings, notes)
    except UnicodeError:
        raise unknown_encoding(path) from None
    except InputError:
        raise
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"{path.name} is not a table: {str(error).strip()}. Look for an unclosed quote."
        ) from None
    except (*_DAMAGED, ValueError) as error:
        raise InputError(f"{path.name} cannot be read: {error}. Save or download it again.") from None


def _read(file: _File, settings: DataSettings, notes: Notes) -> Table:
    label = file.path.name
    with open_text(file.path, file.encoding) as text:
        reader = csv.reader(text, delimiter=file.separator, skipinitialspace=True)
        head, ends = [], [0]
        for row in islice(reader, (settings.skip_rows or 0) + HEAD_ROWS):
            head.append(row)
            ends.append(reader.line_num)
            if (len(head) - (settings.skip_rows or 0) - _FEWEST_ROWS) * len(row) > _HEAD_CELLS:
                break
    layout = find_layout(head, label, settings, notes)
    body = head[layout.start :]
    lengths = Counter(len(row) for row in body if "".join(row).strip())
    if not lengths:
        raise InputError(f"{label} has no rows of data. Give a table with a row for each example.")
    usual = lengths.most_common(1)[0][0]
    width = max(len(layout.names), usual)
    if layout.names and all(len(row) == len(layout.names) + 1 and row[-1].strip() for row in body[:20]):
        raise InputError(
            f"{label}: the header has {len(layout.names)} names, but the lines under it have {usual} cells. "
            "Add the missing name; if the lines begin with row names, as R writes them, it is the first."
        )
    for i, row in enumerate(body, layout.start):
        if "".join(row[len(layout.names) or width :]).strip():
            raise ragged(label, ends[i] + 1, len(row), len(layout.names) or width)
    row_bytes = sum(len(cell) + 1 for row in body for cell in row) / len(body)
    expected_rows = int(file.path.stat().st_size / row_bytes)
    check_size(label, expected_rows, width)

    skip, names = ends[layout.start], layout.names + [""] * max(map(len, body))
    parser = _parser(file, body, max(width, *map(len, body)), settings)
    series = _parse(file, parser, skip, expected_rows)
    columns = [replace(cells_of(names[j], values), decimal=parser.decimal) for j, values in enumerate(series)]
    table = Table(label, columns, _lines(columns, skip + 1), "line", bool(layout.names), file.separator)
    _check_short_rows(
        file, table, max((j + 1 for j, name in enumerate(names) if name.strip()), default=usual)
    )
    return table


def _parser(file: _File, body: list[list[str]], width: int, settings: DataSettings) -> Parser:
    """A parser that reads as floats the columns whose first rows hold only plain numbers."""
    samples = [
        [cell for row in body if j < len(row) and (cell := row[j]) not in BLANKS] for j in range(width)
    ]
    commas = file.separator != "," and any(_DECIMAL_COMMA.fullmatch(x) for sample in samples for x in sample)
    mark = settings.decimal or ("," if commas else ".")
    plain = re.compile(_PLAIN.format(mark=mark)).fullmatch

    def is_plain(sample: list[str]) -> bool:
        doubtful = (
            file.separator == ";" and "." in "".join(sample) and all(map(_MAYBE_THOUSANDS.fullmatch, sample))
        )
        return mark != file.separator and not doubtful and all(map(plain, sample))

    return Parser(
        file.path.name, file.separator, mark, width, [j for j in range(width) if is_plain(samples[j])]
    )


def _parse(file: _File, parser: Parser, skip: int, expected_rows: int) -> list[pd.Series]:
    try:
        with open_text(file.path, file.encoding) as text:
            deque(islice(text, skip), maxlen=0)
            return parser.read(text, skip + 1, expected_rows)
    except (InputError, UnicodeError, pd.errors.ParserError):
        raise
    except ValueError:
        if not parser.numbers:
            raise
    # Further down, some column holds more than plain numbers.
    return _parse(file, replace(parser, numbers=[]), skip, expected_rows)


def _lines(columns: list[Cells], first: int) -> np.ndarray:
    """The line on which each row starts, allowing for line breaks inside quotes."""
    lines = np.arange(first, first + len(columns[0].values))
    for cells in columns:
        if cells.words is not None and any(breaks := [word.count("\n") for word in cells.words]):
            lines[1:] += np.cumsum(np.array(breaks)[cells.values[:-1]])
    return lines


def _check_short_rows(file: _File, table: Table, width: int) -> None:
    """pandas pads a short line with blanks, which would leave its cells under the wrong names."""
    single_line = np.diff(table.lines, append=table.lines[-1] + 1) == 1
    suspects = set(table.lines[table.columns[width - 1].blank() & single_line].tolist())
    if not suspects:
        return
    lone = None
    with open_text(file.path, file.encoding) as text:
        for number, line in enumerate(text, 1):
            if number in suspects and not line.replace(file.separator, "").strip():
                continue
            found = width
            if number in suspects:
                found = len(next(csv.reader([line], delimiter=file.separator, skipinitialspace=True)))
            if found == 1 and number != table.lines[0]:  # A footnote, unless more data follows.
                lone = lone or number
            elif lone or found < width:
                raise ragged(table.label, lone or number, 1 if lone else found, width)
