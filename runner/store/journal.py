"""The finished batches of a run, so that a resume repeats none of them."""

import sqlite3
import zlib
from collections.abc import Iterator

from .folder import Folder

#: The journal, and the files that SQLite keeps beside it.
_FILES = [f"journal.sqlite{ending}" for ending in ("", "-wal", "-shm", "-journal")]


class Journal:
    """Damage costs only time: the batches that cannot be read back as they were written are run again."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        try:
            self._open()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise  # the disk's fault, and the journal may be sound
            folder.log(f"the journal is damaged ({error}), so the work starts again")
            self.discard()
            self._open()

    def _open(self) -> None:
        path, *_ = map(self.folder.inside, _FILES)
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.create_function("checksum", 3, _checksum)
        # Exclusive locking lets the write-ahead log work on network drives. A commit survives any death of
        # the process; a power cut may lose the last ones, which a resume then repeats.
        self._database.executescript(
            "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS batches "
            "(stage TEXT, number INTEGER, record BLOB, sum INTEGER, UNIQUE (stage, number));"
            "DELETE FROM batches WHERE sum IS NOT checksum(stage, number, record);"
            "REINDEX"
        )

    def read(self, stage: str) -> Iterator[tuple[int, bytes]]:
        return self._database.execute("SELECT number, record FROM batches WHERE stage = ?", (stage,))

    def write(self, stage: str, number: int, record: bytes) -> None:
        row = (stage, number, record, _checksum(stage, number, record))
        self._database.execute("INSERT INTO batches VALUES (?, ?, ?, ?)", row)

    def close(self) -> None:
        self._database.close()

    def discard(self) -> None:
        self.close()
        for name in _FILES:
            self.folder.remove(name)


def _checksum(stage: str, number: int, record: bytes) -> int:
    return zlib.crc32(record, zlib.crc32(f"{stage} {number}".encode()))
