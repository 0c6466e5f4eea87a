"""The run folder: made once, written a whole file at a time, and locked while its run is alive.

A folder may come from anyone. So every file in it is reached through `Folder.inside`, which lets no name and
no link lead out of it.
"""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from ..config.yaml_text import read_saved
from ..errors import InputError, RunError

FORMAT = 1

#: A stored run: its folder, a file in it, or a `Run`.
Stored = str | os.PathLike[str]
#: A file's place in its folder, such as `tables/curve.csv`.
Name = str | Path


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
        folder = cls(given.parent if os.path.isfile(given) else given)
        if not folder.has("run.json"):
            raise InputError(
                f"{path} is not a run folder: it has no run.json. `errbar runs` lists the runs, and `errbar "
                "FILE` runs a config alone."
            )
        if (found := folder.record.get("format")) != FORMAT:
            raise InputError(
                f"{path} has format {found!r:.20}; this errbar reads format {FORMAT}. Upgrade errbar."
            )
        return folder

    def inside(self, name: Name) -> Path:
        """The path of a file that is, or would be, a plain file in this folder."""
        path = self.path / name
        if "\0" in str(name) or ".." in Path(name).parts or not self._holds(path):
            raise InputError(
                f"{self.path}: {str(name)!r:.80} leads out of the folder, so errbar leaves it alone. "
                "Ask for a copy of the run as it was made, without links."
            )
        if os.path.lexists(path) and not os.path.isfile(path):  # reading a pipe would wait for ever
            raise InputError(f"{path} is not a plain file. Remove it, or ask for another copy of the run.")
        return path

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.path))

    def has(self, name: Name) -> bool:
        return os.path.isfile(self.inside(name))

    def read(self, name: Name) -> bytes:
        try:
            return self.inside(name).read_bytes()
        except OSError as error:
            raise InputError(f"{self.path / name} cannot be read: {error.strerror}.") from None

    def read_json(self, name: Name) -> dict[str, Any]:
        content = self.read(name)
        with self.reading(name):
            return {**json.loads(content)}

    def read_config(self) -> dict[str, Any]:
        with self.reading("config.yaml"):
            return {**read_saved(self.inside("config.yaml"))}

    @contextmanager
    def reading(self, name: Name = "") -> Iterator[None]:
        """Around code that relies on what is stored: however that has been altered, say so in one message."""
        try:
            yield
        except (InputError, RunError, BrokenPipeError):
            raise
        except OSError as error:
            raise self._unwritable(error) from error
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise InputError(
                f"{self.path / name} is damaged or was edited ({cause:.200}). Ask for another copy of the "
                "run, or start a new one."
            ) from error

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"{self.path} cannot be used ({error.strerror}). Copy it to a place where you can write, and try "
            "there."
        )

    @property
    def record(self) -> dict[str, Any]:
        return self.read_json("run.json")

    @property
    def is_sweep(self) -> bool:
        return "sweep" in self.record

    @property
    def is_rerun(self) -> bool:
        """Whether this run, or the sweep whose job it is, repeats another. It must then reuse no work."""
        sweep = Folder(self.path.parent)
        return "parent" in (sweep if "swept" in self.record and sweep.has("run.json") else self).record

    @property
    def status(self) -> str:
        """As recorded, except that a killed run, which could not say so, is `interrupted`."""
        with self.reading("run.json"):
            status = self.record["status"]
        if status == "running":
            with suppress(InputError), self.locked():
                return "interrupted" if (status := self.record["status"]) == "running" else status
        return status

    def update(self, **fields: Any) -> None:
        self.write("run.json", to_json(self.record | fields))

    def write(self, name: Name, content: str | bytes) -> None:
        path = self.inside(name)
        try:
            path.parent.mkdir(exist_ok=True)
        except FileExistsError:
            raise InputError(f"{path.parent} is not a folder. Remove it, and try again.") from None
        draft = path.with_name(f".{secrets.token_hex(8)}.part")
        try:
            with draft.open("xb") as file:
                file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def remove(self, name: Name) -> None:
        self.inside(name).unlink(missing_ok=True)

    def log(self, text: str) -> None:
        with self.inside("run.log").open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"{now()} {text}\n")

    @contextmanager
    def locked(self, wait: float = 0) -> Iterator[None]:
        """The system frees this lock when its process dies, however it dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.inside(".lock"), timeout=wait)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"{self.path} is still running. Wait for it, or stop it first.") from None
        except OSError as error:
            raise self._unwritable(error) from None
        try:
            yield
        finally:
            lock.release()

    def job(self, number: int | str) -> "Folder":
        """A sweep's run folder of this number, which need not be there yet."""
        path = self.path / str(number)
        if not path.name.isdecimal() or path.parent != self.path or path.is_symlink():
            raise InputError(
                f"{self.path}: the job {str(number)!r:.80} is not a numbered folder of its own, so errbar "
                "leaves it alone. Ask for a copy of the sweep as it was made, without links."
            )
        return Folder(path)

    def jobs(self) -> list["Folder"]:
        """The numbered run folders of a sweep."""
        numbers = sorted((path.name for path in self.path.iterdir() if path.name.isdecimal()), key=int)
        return [job for job in map(self.job, numbers) if job.has("run.json")]
