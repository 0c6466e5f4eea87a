"""A file's bytes and text, whether it is compressed or not."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..errors import InputError
from .table import Notes
from .words import listed

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
#: In order of preference. Guessing among the other legacy encodings garbles text.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
_SAMPLE_BYTES = 2**22


@dataclass(frozen=True)
class File:
    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_compressed(self) -> bool:
        return self.path.suffix.lower() in (*_OPENERS, ".zip")

    @property
    def ending(self) -> str:
        """That of the content: `.csv` for `a.csv.gz`, and for a zip that holds `a.csv`."""
        if self.path.suffix.lower() == ".zip":
            return PurePosixPath(self._member()).suffix.lower()
        return (self.path.with_suffix("") if self.is_compressed else self.path).suffix.lower()

    def open(self) -> IO[bytes]:
        if self.path.suffix.lower() == ".zip":
            with zipfile.ZipFile(self.path) as archive:
                return archive.open(self._member())
        return _OPENERS.get(self.path.suffix.lower(), open)(self.path, "rb")

    def text(self, encoding: str) -> IO[str]:
        return io.TextIOWrapper(self.open(), encoding)

    def encoding(self, given: str | None, notes: Notes) -> str:
        if given:
            return given
        from charset_normalizer import from_bytes

        with self.open() as content:
            head = content.read(_SAMPLE_BYTES)
        if len(head) == _SAMPLE_BYTES:
            head = head.rstrip(bytes(range(128, 256)))  # Not in the middle of a character.
        # A table is no prose, so how tidy it looks under each encoding must not count.
        found = from_bytes(head, cp_isolation=_ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
        match = min(found, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None or str(match).count("\0") > len(head) / 10:
            raise UnicodeError
        if match.encoding == "cp1252":
            notes.step(f"Read {self.name} as Windows-1252. If its letters look wrong, set data.encoding.")
        return match.encoding

    def _member(self) -> str:
        """A zip's one file, apart from the hidden ones that an operating system adds."""
        with zipfile.ZipFile(self.path) as archive:
            names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
        names = [name for name in names if not PurePosixPath(name).name.startswith(".")]
        if len(names) != 1:
            raise InputError(
                f"{self.name} holds {listed(names) or 'no file'}. Unpack it, and name the table's own file."
            )
        return names[0]
