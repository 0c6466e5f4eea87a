"""Read CSV and its kin. charset-normalizer finds the encoding, DuckDB the separator, and pandas reads."""

import csv
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from pandas.io.common import get_handle, infer_compression

from ..errors import InputError
from .frames import cells_of
from .layout import HEAD_ROWS, Layout, find_layout
from .limits import MAX_CELLS, check_size
from .settings import DataSettings
from .table import Cells, Notes, Table

#: Encodings that can be told apart. Guessing among the other legacy ones garbles text in silence.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_DAMAGED = (OSError, EOFError, zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error)
_BLANKS = ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A"]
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
        encoding = settings.encoding or _sniff_encoding(path)
        separator = settings.separator or _sniff_separator(path, encoding, settings.skip_rows or 0)
        return _read(_File(path, encoding, separator), settings, notes)
    except UnicodeError:
        raise _unknown_encoding(path) from None
    except InputError:
        raise
    except (csv.Error, pd.errors.ParserError) as error:
        if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise _ragged(path, int(found[2]), int(found[3]), int(found[1])) from None
        raise InputError(f"{path.name} is not a table: {str(error).strip()}. Look for an unclosed quote.") from None
    except (*_DAMAGED, ValueError) as error:
        raise InputError(f"{path.name} cannot be read: {error}. Save or download it again.") from None


@contextmanager
def _text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with get_handle(path, "r", encoding=encoding, compression="infer") as handles:
        yield handles.handle


def _unknown_encoding(path: Path) -> InputError:
    return InputError(
        f"{path.name} is not text in a known encoding. Save it as UTF-8, or name its encoding, as in "
        "data.encoding=cp1252."
    )


def _ragged(path: Path, line: int, found: int, expected: int) -> InputError:
    return InputError(
        f"{path.name}, line {line}: {found} cells, but the other lines have {expected}. Mend the line (a cell "
        "that holds the separator needs quotes), or set data.separator or data.skip_rows."
    )


def _sniff_encoding(path: Path) -> str:
    size = 2**22
    with get_handle(path, "rb", compression="infer", is_text=False) as handles:
        head = handles.handle.read(size)
    if len(head) == size:
        head = head.rstrip(bytes(range(128, 256)))  # Not in the middle of a character.
    match = from_bytes(head, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise _unknown_encoding(path)
    return match.encoding


def _sniff_separator(path: Path, encoding: str, skip: int) -> str:
    import duckdb

    with _text(path, encoding) as text:
        lines = [line.rstrip("\r\n") for line in islice(text, skip, skip + HEAD_ROWS // 4) if line.strip()]
    with tempfile.TemporaryDirectory() as folder, duckdb.cursor() as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines or ["empty"]) + "\n", encoding="utf-8")
        query = """select Delimiter from sniff_csv(?, quote='"', comment='', all_varchar=true,
                   null_padding=true, ignore_errors=true)"""
        try:
            separator = str(database.execute(query, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            separator = None
    # With decimal commas and no header, `1,5;2,5` also splits evenly at its commas.
    unquoted = [re.sub('"[^"]*"', "", line) for line in lines]
    rivals = [mark for mark in ";\t" if lines and all(mark in line for line in unquoted)]
    if separator is None or (rivals and separator not in rivals):
        raise InputError(
            f"{path.name}: it is not clear what separates the cells. Set data.separator to comma, semicolon, "
            "tab, space or one character."
        )
    return separator


def _read(file: _File, settings: DataSettings, notes: Notes) -> Table:
    label = file.path.name
    with _text(file.path, file.encoding) as text:
        reader = csv.reader(text, delimiter=file.separator, skipinitialspace=True)
        head, ends = [], [0]
        for row in islice(reader, (settings.skip_rows or 0) + HEAD_ROWS):
            head.append(row)
            ends.append(reader.line_num)
    layout = find_layout(head, label, settings, notes)
    body = head[layout.start :]
    lengths = Counter(len(row) for row in body if "".join(row).strip())
    if not lengths:
        raise InputError(f"{label} has no rows of data. Give a table with a row for each example.")
    usual = lengths.most_common(1)[0][0]
    width = max(len(layout.names), usual)
    for i, row in enumerate(body, layout.start):
        if "".join(row[len(layout.names) or width :]).strip():
            raise _ragged(file.path, ends[i] + 1, len(row), len(layout.names) or width)
    row_bytes = sum(len(cell) + 1 for row in body for cell in row) / len(body)
    check_size(label, int(file.path.stat().st_size / row_bytes), width)

    columns = _columns(file, layout, body, max(width, *map(len, body)), settings)
    check_size(label, len(columns[0].values), width)
    table = Table(label, columns, _lines(columns, ends[layout.start] + 1), "line", bool(layout.names), file.separator)
    _check_short_rows(file, table, max((j + 1 for j, name in enumerate(layout.names) if name.strip()), default=usual))
    return table


def _columns(file: _File, layout: Layout, body: list[list[str]], width: int, settings: DataSettings) -> list[Cells]:
    """Plain numbers straight from pandas' parser, and every other column as words."""
    samples = [[cell for row in body if j < len(row) and (cell := row[j]) not in _BLANKS] for j in range(width)]
    commas = file.separator != "," and any(_DECIMAL_COMMA.fullmatch(x) for sample in samples for x in sample)
    mark = settings.decimal or ("," if commas else ".")
    plain = re.compile(_PLAIN.format(mark=mark)).fullmatch

    def is_plain(sample: list[str]) -> bool:
        doubtful = file.separator == ";" and "." in "".join(sample) and all(map(_MAYBE_THOUSANDS.fullmatch, sample))
        return mark != file.separator and not doubtful and all(map(plain, sample))

    def read(numbers: list[int]) -> pd.DataFrame:
        options: dict[str, Any] = {"nrows": MAX_CELLS // width + 1} if infer_compression(file.path, "infer") else {}
        return pd.read_csv(
            file.path,
            sep=file.separator,
            encoding=file.encoding,
            skiprows=layout.start,
            header=None,
            names=range(width),
            dtype=dict.fromkeys(range(width), "str") | dict.fromkeys(numbers, "float64"),
            decimal=mark if numbers else ".",
            keep_default_na=False,
            na_values=dict.fromkeys(numbers, _BLANKS),
            skipinitialspace=True,
            skip_blank_lines=False,
            **options,
        )

    try:
        frame = read([j for j in range(width) if is_plain(samples[j])])
    except (UnicodeError, pd.errors.ParserError):
        raise
    except ValueError:  # Further down, a column holds something that is not a plain number.
        frame = read([])
    names = layout.names + [""] * width
    return [replace(cells_of(names[j], frame[j]), decimal=mark) for j in range(width)]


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
    with _text(file.path, file.encoding) as text:
        for number, line in enumerate(text, 1):
            if number in suspects and not line.replace(file.separator, "").strip():
                continue
            found = width
            if number in suspects:
                found = len(next(csv.reader([line], delimiter=file.separator, skipinitialspace=True)))
            if found == 1 and number != table.lines[0]:  # A footnote, unless more data follows.
                lone = lone or number
            elif lone or found < width:
                raise _ragged(file.path, lone or number, 1 if lone else found, width)
