"""A run's saved config, as it may be used here. Its folder may have been moved, or come from anyone."""

import glob
import os
import shlex
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

from ..errors import InputError, notify
from ..read.files import file_digest
from ..read.settings import PATH_KEYS
from .overrides import spell
from .tree import Tree

#: A moved input is looked for in the run's folder and in this many above it.
LEVELS_UP = 4

_say_once = lru_cache(maxsize=1)(notify)  # and not for each job of a sweep


def received(config: Tree, record: Tree, folder: Path, given: Collection[str], command: str) -> Tree:
    """The saved config without what only its user may choose: code, a cluster, and where to write.

    `given` are the dotted keys that the user's own command sets, and `command` is that command.
    """
    if record.get("plugins") and "plugins" not in given:
        folders = [_plugin_folder(each, record, config, folder) for each in config.get("plugins") or ["DIR"]]
        named = shlex.quote(naming_plugins(folders))
        raise InputError(
            f"plugins: this run used {', '.join(map(repr, record['plugins']))}. A plug-in is Python code, "
            f"which errbar imports only when you name its folder. If you trust it, run: {command} {named}"
        )
    if config.get("backend") == "dask" and "scheduler" not in given:
        config = config | {"backend": "local", "scheduler": None}
        if "backend" not in given:
            _say_once(f"{folder.name} runs on this machine. To use a Dask cluster, add scheduler=ADDRESS.")
    home = os.path.realpath(_home(folder, record))
    if home != os.path.realpath(str(config.get("output_dir"))) or not os.access(home, os.W_OK):
        config = config | {"output_dir": str(Path("outputs").absolute())}
    return config | {"plugins": []}


def naming_plugins(folders: list[str]) -> str:
    """The override that names these plug-in folders."""
    return f"plugins={folders[0] if len(folders) == 1 else spell(folders)}"


def received_study(study: Tree, record: Tree, file: Path, given: Collection[str]) -> Tree:
    """A run's config.yaml as a study. That may run on other data, so a file that is still there stands."""
    data = study["data"] if isinstance(study.get("data"), dict) else {}
    there = [f"data.{key}" for key in PATH_KEYS if os.path.isfile(str(data.get(key)))]
    folder = file.absolute().parent
    study = located(study, record, folder, [*given, *there])
    return received(study, record, folder, given, f"errbar {shlex.quote(str(file))}")


def located(config: Tree, record: Tree, folder: Path, given: Collection[str] = ()) -> Tree:
    """The saved config with each input file where it is now, known by its SHA-256 in the run's record.

    A file that is not found, or whose key is `given`, keeps its saved path.
    """
    if not isinstance(data := config.get("data"), dict):
        return config
    found = {}
    for key in PATH_KEYS:
        if data.get(key) and key in record.get("inputs", ()) and f"data.{key}" not in given:
            files = filter(os.path.isfile, _places(data[key], record, config, folder))
            same = (file for file in files if _has_digest(file, record["inputs"][key]))
            found[key] = next(same, data[key])
    return config | {"data": data | found}


def _has_digest(file: str, digest: str) -> bool:
    return os.access(file, os.R_OK) and _digest(Path(file), Path(file).stat().st_ctime_ns) == digest


@lru_cache(maxsize=64)
def _digest(file: Path, changed: int) -> str:
    """The jobs of a sweep ask about the same files."""
    return file_digest(file)


def _plugin_folder(saved: str, record: Tree, config: Tree, folder: Path) -> str:
    return next(filter(os.path.isdir, _places(saved, record, config, folder)), saved)


def _places(saved: str, record: Tree, config: Tree, folder: Path) -> Iterator[str]:
    """Where a path may be now: as saved, as it lay relative to the run, or by its name near the run."""
    yield saved
    yield os.path.normpath(_home(folder, record) / os.path.relpath(saved, str(config.get("output_dir"))))
    parts = Path(saved.replace("\\", "/")).parts  # it may have been saved on Windows
    above = [Path(os.path.normpath(folder)), *Path(os.path.normpath(folder)).parents]
    for base in [*above[: LEVELS_UP + 1], Path.cwd()]:
        yield from (str(base.joinpath(*parts[-count:])) for count in range(1, len(parts)))
    for base in [*above[:2], Path.cwd()]:
        yield from map(str, sorted(base.glob(f"*/{glob.escape(parts[-1])}")))


def _home(folder: Path, record: Tree) -> Path:
    """The output_dir that would put a run here: above the day's folder and, for a job, its sweep's."""
    return folder.joinpath(*[os.pardir] * (3 if "swept" in record else 2))
