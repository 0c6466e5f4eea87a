"""The run folder: made once, written a whole file at a time, and locked while its run is alive."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError

FORMAT = 1

#: A stored run: its folder, a file in it, or a `Run`.
Stored = str | os.PathLike[str]


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def to_json(values: Any) -> str:
    return json.dumps(values, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(cls, path: Path, record: dict[str, Any], files: dict[str, str]) -> "Folder":
        """It appears with its run.json and `files` in it, or not at all. `path` must be new or empty."""
        draft = cls(path.with_name(f".{path.name}.{secrets.token_hex(4)}"))
        try:
            draft.path.mkdir(parents=True)
            record = {"format": FORMAT, "status": "running", "started": now(), "finished": None} | record
            for name, text in (files | {"run.json": to_json(record)}).items():
                draft.write(name, text)
            draft.path.rename(path)
        finally:
            shutil.rmtree(draft.path, ignore_errors=True)
        return cls(path)

    @classmethod
    def create_in(cls, parent: Path, name: str, record: dict[str, Any], files: dict[str, str]) -> "Folder":
        """A timestamped folder that no other run has."""
        while True:
            path = parent / f"{datetime.now():%Y-%m-%d/%H-%M-%S}_{name}_{secrets.token_hex(2)}"
            try:
                return cls.create(path, record, files)
            except OSError as error:
                if not path.exists():
                    raise InputError(f"output_dir: cannot write to {parent} ({error.strerror}).") from None

    @classmethod
    def open(cls, path: Stored) -> "Folder":
        given = Path(os.path.expanduser(path)).absolute()
        folder = cls(given.parent if given.is_file() else given)
        if not (folder.path / "run.json").is_file():
            raise InputError(
                f"{path} is not a run folder: it has no run.json. "
                "`errbar runs` lists the runs, and `errbar FILE` runs a config alone."
            )
        if (found := folder.record.get("format")) != FORMAT:
            raise InputError(f"{path} has format {found}; this errbar reads format {FORMAT}. Upgrade errbar.")
        return folder

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            return json.loads((self.path / name).read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path / name} cannot be read: {error}") from None

    @property
    def record(self) -> dict[str, Any]:
        return self.read_json("run.json")

    @property
    def is_sweep(self) -> bool:
        return "sweep" in self.record

    @property
    def status(self) -> str:
        """As recorded, except that a killed run, which could not say so, is `interrupted`."""
        status = self.record["status"]
        if status == "running":
            with suppress(InputError, OSError), self.locked():
                return "interrupted" if (status := self.record["status"]) == "running" else status
        return status

    def update(self, **fields: Any) -> None:
        self.write("run.json", to_json(self.record | fields))

    def write(self, name: str | Path, content: str | bytes) -> None:
        path = self.path / name
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(f".{path.name}.part")
        try:
            draft.write_bytes(
                content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def log(self, text: str) -> None:
        with (self.path / "run.log").open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{now()} {text}\n")

    @contextmanager
    def locked(self, wait: float = 0) -> Iterator[None]:
        """The system frees this lock when its process dies, however it dies."""
        lock = FileLock(self.path / ".lock", timeout=wait)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.path} is still running. Wait for it, or stop it first.") from None
        try:
            yield
        finally:
            lock.release()

    def jobs(self) -> list["Folder"]:
        """The numbered run folders of a sweep."""
        numbered = [
            path for path in self.path.iterdir() if path.name.isdigit() and (path / "run.json").exists()
        ]
        return [Folder(path) for path in sorted(numbered, key=lambda path: int(path.name))]
