"""The packaged config groups. Light enough for `errbar list`."""

from importlib import import_module
from pathlib import Path

from ..errors import InputError, suggest

CONF = Path(str(import_module("errbar.conf").__file__)).parent


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("[!_]*.yaml"))


def find(group: str, name: object) -> Path:
    folded = str(name).strip().lower()
    if folded not in names(group):
        raise InputError(f"{group}: nothing packaged is called '{name}'. {suggest(name, names(group))}")
    return CONF / group / f"{folded}.yaml"


def description(group: str, name: str) -> str:
    """The comment on the file's first line."""
    return find(group, name).read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
