"""The files of the config groups: a user's own, and the packaged ones. Light enough for `errbar list`."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from ..errors import InputError, suggest

CONF = Path(str(import_module("errbar.conf").__file__)).parent
PRIMARY = CONF / "errbar.yaml"
SUFFIXES = (".yaml", ".yml")


def files(group: str, folders: Sequence[Path] = ()) -> dict[str, Path]:
    """A group's files by name. The first of `folders` that has a name wins; packaged files come last."""
    found: dict[str, Path] = {}
    for folder in [*folders, CONF]:
        for path in sorted((folder / group).glob("[!_.]*.*")):
            if path.suffix.lower() in SUFFIXES:
                found.setdefault(path.stem.lower(), path)
    return found


def names(group: str, folders: Sequence[Path] = ()) -> list[str]:
    return sorted(files(group, folders))


def look_up(group: str, name: object, folders: Sequence[Path] = ()) -> Path | None:
    """A name may be in any letter case, and may lie in a folder of its group, as `trees/deep` does."""
    inner, _, stem = str(name).strip().rpartition("/")
    return files(f"{group}/{inner}".strip("/"), folders).get(stem.lower())


def find(group: str, name: object, folders: Sequence[Path] = ()) -> Path:
    if path := look_up(group, name, folders):
        return path
    known = names(group, folders)
    own = "" if folders else " For files of your own, name their config folder with --config-dir."
    raise InputError(f"{group}: there is none called '{name}'. {suggest(name, known) if known else ''}{own}")


def is_packaged(path: Path | None) -> bool:
    return path is not None and path.is_relative_to(CONF)


def comments(path: Path) -> list[str]:
    """The comment lines with which a file opens."""
    found = []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in filter(None, map(str.strip, file)):
            if not line.startswith("#"):
                break
            found.append(line.lstrip("# "))
    return found


def description(path: Path) -> str:
    return next((line for line in comments(path) if not line.startswith("@")), "")
