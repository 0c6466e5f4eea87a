"""Ask charset-normalizer for a text file's encoding, and DuckDB for its separator."""

import codecs
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes
from pandas.io.common import get_handle

from ..errors import InputError
from .table import Notes

#: In order of preference. Guessing among the other legacy encodings garbles text.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_SAMPLE_BYTES = 2**22
_SAMPLE_LINES = 50
_DECIMAL_COMMA = re.compile(r"(?<![^;\t])[-+\d.\xa0 ]*,\d+(?![^;\t])")


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    with get_handle(path, "r", encoding=encoding, compression="infer") as handles:
        yield handles.handle


def unknown_encoding(path: Path) -> InputError:
    return InputError(
        f"{path.name} is not text in a known encoding. Save it as UTF-8, or name its encoding, as in "
        "data.encoding=cp1252."
    )


def sniff_encoding(path: Path, notes: Notes) -> str:
    with get_handle(path, "rb", compression="infer", is_text=False) as handles:
        head = handles.handle.read(_SAMPLE_BYTES)
    if len(head) == _SAMPLE_BYTES:
        head = head.rstrip(bytes(range(128, 256)))  # Not in the middle of a character.
    # A table is no prose, so how tidy it looks under each encoding must not count.
    matches = from_bytes(head, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or str(match).count("\0") > len(head) / 10:
        raise unknown_encoding(path)
    if match.encoding == "cp1252":
        notes.step(f"Read {path.name} as Windows-1252. If its letters look wrong, set data.encoding.")
    return match.encoding


def sniff_separator(path: Path, encoding: str, skip: int) -> str:
    import duckdb

    with open_text(path, encoding) as text:
        lines = [line.rstrip("\r\n") for line in islice(text, skip, skip + _SAMPLE_LINES) if line.strip()]
    # Decimal commas would pass for separators: `1,5;2,5` splits evenly at either mark.
    lines = [_DECIMAL_COMMA.sub("0", line) if ";" in line or "\t" in line else line for line in lines]
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines or ["empty"]) + "\n", encoding="utf-8")
        query = """select Delimiter from sniff_csv(?, quote='"', comment='', all_varchar=true,
                   null_padding=true, ignore_errors=true)"""
        try:
            separator = str(database.execute(query, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            separator = None
    unquoted = [re.sub('"[^"]*"', "", line.strip(" ")) for line in lines]
    if lines and not any(
        mark in line for mark in (separator or ",", ",", ";", "\t") for line in unquoted[-10:]
    ):
        separator = " " if " " in unquoted[-1] else separator  # DuckDB does not try spaces
    rivals = [mark for mark in ";\t" if lines and all(mark in line for line in unquoted)]
    if separator is None or (rivals and separator not in rivals):
        raise InputError(
            f"{path.name}: it is not clear what separates the cells. Set data.separator to comma, semicolon, "
            "tab, space or one character."
        )
    return separator
