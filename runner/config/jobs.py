"""The one path from a study and its overrides to jobs: for a command, a sweep and Python alike."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, suggest
from . import catalogue
from .defaults_list import Part, read_part
from .groups import GROUPS, Groups
from .overrides import CONFIG_DIR, CONFIG_NAME, Override, expand, typed_key
from .study import Source, extended, load_study, root_of
from .tree import Tree, nest


class Asked(NamedTuple):
    """One job, as `make_request` takes it."""

    study: Tree
    changes: Tree
    #: This job's value of each key that the sweep varies.
    swept: Tree


class Jobs:
    """Every combination of the overrides' values. `source` is the study, unless they name one."""

    def __init__(self, overrides: Sequence[Override], source: Source = None) -> None:
        self.overrides, self._source = overrides, source
        self._given = [each.key for each in overrides]
        self._studies: dict[str | None, Tree] = {}

    def __iter__(self) -> Iterator[Asked]:
        return map(self.job, expand(self.overrides))

    def first(self) -> Asked:
        return self.job(self.first_values())

    def first_values(self) -> Tree:
        return {each.key: each.values[0] for each in self.overrides}

    def job(self, values: Tree) -> Asked:
        """The job with this value for each override."""
        if (chosen := values.get("study")) not in self._studies:
            self._studies[chosen] = self._study(values.get(CONFIG_NAME), chosen or self._source)
        study, changes = self._studies[chosen], {}
        for key, value in values.items():
            if key in (CONFIG_DIR, CONFIG_NAME, "study"):
                continue
            if part := _whole_file(key, value, study[GROUPS]):
                study = extended(study, part, self._given)
            else:
                changes[key] = value
        swept = {each.name: values[each.key] for each in self.overrides if each.is_sweep}
        return Asked(study, nest(changes), swept)

    def _study(self, config_name: str | None, source: Source) -> Tree:
        """A study that is given beside `--config-name` extends that config."""
        folders = [Path(path) for each in self.overrides if each.key == CONFIG_DIR for path in each.values[0]]
        if config_name is None:
            return load_study(source, folders, self._given)
        study = load_study(_named_config(config_name, folders), folders, self._given)
        return (
            study if source is None else extended(study, root_of(source, study[GROUPS].folders), self._given)
        )


def _named_config(name: str, folders: Sequence[Path]) -> Path:
    """`--config-name`: a file at the top of a config folder or of the working folder, or else a study."""
    stem = name.removesuffix(".yaml").removesuffix(".yml")
    for group, places in (("", folders or [Path.cwd()]), ("study", folders)):
        if file := catalogue.look_up(group, stem, places):
            return file
    if os.path.isfile(name):
        return Path(name)
    known = [*catalogue.names("", folders), *catalogue.names("study", folders)]
    where = ", ".join(map(str, folders)) or "the working folder; name its folder with --config-dir"
    raise InputError(f"--config-name: there is no '{name}' in {where}. {suggest(stem, known)}")


def _whole_file(key: str, value: Any, groups: Groups) -> Part | None:
    """The user's file that an override such as `preprocess=robust` names.

    None for the plain files of `data`, `experiment` and `models`, which replace their sections.
    """
    group = typed_key(key)
    if "." in group or not isinstance(value, str) or not (file := groups.own_file(group, value)):
        return None
    part = read_part(group, file)
    return None if part.place and group != key else part
