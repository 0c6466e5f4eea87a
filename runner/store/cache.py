"""Slow fits' predictions, kept across runs under a name made of all that they depend on.

Any process may read and write it at once. Whatever goes wrong with it only costs a refit.
"""

import sqlite3
import time
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import records

NAME = ".cache.sqlite"
#: Beyond this, the entries that were used longest ago go.
MAX_BYTES = 500_000_000
_TABLE = "CREATE TABLE IF NOT EXISTS fits (name TEXT PRIMARY KEY, used REAL, bytes INT, sum INT, record BLOB)"


@dataclass(frozen=True)
class Cache:
    path: Path

    def read(self, name: str) -> Any:
        """The record of this name, or None."""
        found = self._ask("UPDATE fits SET used = ? WHERE name = ? RETURNING sum, record", time.time(), name)
        if found and isinstance(blob := found[0][1], bytes) and zlib.crc32(blob) == found[0][0]:
            return records.decode(blob)
        return None

    def write(self, name: str, record: Any) -> None:
        if len(blob := records.encode(record)) <= MAX_BYTES / 20:
            row = name, time.time(), len(blob), zlib.crc32(blob), blob
            self._ask("INSERT OR REPLACE INTO fits VALUES (?, ?, ?, ?, ?)", *row)
            if self.path.exists() and self.path.stat().st_size > MAX_BYTES:
                self._trim()

    def _trim(self) -> None:
        held = "SELECT name, SUM(bytes + 4096) OVER (ORDER BY used DESC, name) AS total FROM fits"
        self._ask(
            f"DELETE FROM fits WHERE name IN (SELECT name FROM ({held}) WHERE total > ?)", 0.8 * MAX_BYTES
        )

    def _ask(self, query: str, *values: Any) -> list[Any]:
        """A connection lasts one query, since it must not cross a fork."""
        if self.path.is_symlink():
            return []
        try:
            with closing(sqlite3.connect(self.path, timeout=5, isolation_level=None)) as database:
                database.executescript(f"PRAGMA synchronous=OFF; PRAGMA auto_vacuum=FULL; {_TABLE}")
                return database.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                with suppress(OSError):
                    self.path.unlink()  # the next write makes it anew
            return []
