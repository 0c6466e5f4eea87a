"""What a name such as `data=churn` stands for, from a user's config folders or the packaged ones."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..read.settings import PATH_KEYS
from . import catalogue
from .defaults_list import DEFAULTS, Part, parts_of, read_part
from .tree import REMOVE, Tree, merge

#: Where a study keeps the Groups that it was read with.
GROUPS = "groups"


class Groups:
    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self.folders: Sequence[Path] = list(dict.fromkeys(folders))
        self._options: dict[Path, Tree] = {}

    def names(self, group: str) -> list[str]:
        return catalogue.names(group, self.folders)

    def file(self, group: str, name: object) -> Path | None:
        return catalogue.look_up(group, name, self.folders)

    def own_file(self, group: str, name: object) -> Path | None:
        """The user's file of this name, if there is one."""
        file = self.file(group, name) if self.folders else None
        return None if catalogue.is_packaged(file) else file

    def option(self, group: str, name: object) -> Tree:
        """The settings of this name. They are shared: copy them before changing them."""
        return self.settings_in(group, catalogue.find(group, name, self.folders))

    def settings_in(self, group: str, file: Path) -> Tree:
        """A group's file, over those of its group that it builds on."""
        if file not in self._options:
            parts, _ = parts_of(read_part(group, file), self.folders)
            if stray := [part for part in parts if part.place != group]:
                raise InputError(
                    f"{file}: this reaches beyond '{group}', to {stray[0].file}. A file that sets other keys "
                    f"opens with '# @package _global_', and a study names it under defaults."
                )
            self._options[file] = reduce(merge, map(_settings, parts), {})
        return self._options[file]


def _settings(part: Part) -> Tree:
    values = {key: value for key, value in part.values.items() if key != DEFAULTS}
    if part.place == "models" or part.file is None or catalogue.is_packaged(part.file):
        return values
    return anchor({part.place: lower_keys(values)}, part.file.parent)[part.place]


def anchor(values: Tree, folder: Path) -> Tree:
    """A copy of a study whose paths are absolute, taken from `folder`."""

    def absolute(path: Any) -> Any:
        if isinstance(path, list):
            return [absolute(each) for each in path]
        if not isinstance(path, str | os.PathLike) or str(path).startswith(("${", "???", REMOVE)):
            return path
        return os.path.normpath(folder / os.path.expanduser(path))

    anchored = values | {key: absolute(values[key]) for key in ("output_dir", "plugins") if key in values}
    if isinstance(data := values.get("data"), dict):
        anchored["data"] = data | {key: absolute(data[key]) for key in PATH_KEYS if key in data}
    return anchored


def lower_keys(values: Mapping[str, Any]) -> Tree:
    lowered: Tree = {}
    for key, value in values.items():
        if (name := str(key).strip().lower()) in lowered:
            raise InputError(f"{key}: this setting is given twice; keep one.")
        lowered[name] = value
    return lowered
