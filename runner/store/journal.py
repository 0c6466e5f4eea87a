"""The finished batches of a run, so that a resume repeats none of them."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = sqlite3.connect(path, isolation_level=None)
        # Exclusive locking lets the write-ahead log work on network drives. A commit survives any death of
        # the process; a power cut may lose the last ones, which a resume then repeats.
        self._database.executescript(
            "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS batches (stage TEXT, number INTEGER, record BLOB, UNIQUE (stage, "
            "number))"
        )

    def read(self, stage: str) -> Iterator[tuple[int, bytes]]:
        return self._database.execute("SELECT number, record FROM batches WHERE stage = ?", (stage,))

    def write(self, stage: str, number: int, record: bytes) -> None:
        self._database.execute("INSERT INTO batches VALUES (?, ?, ?)", (stage, number, record))

    def close(self) -> None:
        self._database.close()
