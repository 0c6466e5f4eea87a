"""A file's `defaults` list: which files it builds on, and in what order.

Hydra works out the order. It is shown only the lists, and never the settings: its reader takes `Yes` for
true, it forgets which file named a path, and its merge would hand one model's parameters to another.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException

from ..errors import InputError, suggest
from . import catalogue
from .derived import run_record
from .overrides import HYDRA, search_folders
from .tree import Tree
from .yaml_text import read_yaml

MAX_FILES = 200
DEFAULTS = "defaults"
# Hydra 1.3 warns without this argument, and 1.4 with it.
VERSION_BASE: dict[str, Any] = {"version_base": "1.3"} if hydra.__version__.startswith("1.3.") else {}

_STORE = "errbar_defaults"
_hydra_in_use = threading.Lock()


class Part(NamedTuple):
    """One file of a study."""

    #: The dotted key under which its values belong, or "" if they are a study's own.
    place: str
    #: None for a mapping from Python.
    file: Path | None
    values: Tree


def read_part(place: str, file: Path) -> Part:
    """As in Hydra, the line `# @package _global_` makes a group's file one that may set any key."""
    values = {} if file == catalogue.PRIMARY else read_yaml(file)  # every study builds on that already
    if DEFAULTS in values and run_record(file) is not None:  # a run may come from anyone
        raise InputError(f"{file}, {DEFAULTS}: a run's config builds on no other file. Take this key out.")
    is_global = ["@package", "_global_"] in map(str.split, catalogue.comments(file))
    return Part("" if is_global else place, file, values)


def parts_of(root: Part, folders: Sequence[Path]) -> tuple[list[Part], list[Path]]:
    """The parts in the order in which they apply, and `folders` with those that the parts bring along.

    A part that a group's entry chose keeps its own list.
    """
    if DEFAULTS not in root.values:
        return [root], _with_folders_of(root, folders)
    with hydra_alone():
        stored = _Stored(folders)
        try:
            order = hydra.compose(f"{_STORE}/{stored.add(root, _STORE, ())}")
        except HydraException as error:
            reason = " ".join(str(error).partition("\nConfig search path")[0].splitlines()[:2])
            raise InputError(f"{_where(root)}: {stored.in_users_words(reason)}") from None
    # A base that two files share applies once. A second time, it would undo the first file's changes.
    once: dict[object, Part] = {}
    for name in order:
        part = stored.parts[str(name)]
        once.setdefault(part.file.resolve() if part.file and not part.place else name, part)
    return list(once.values()), stored.folders


def _with_folders_of(part: Part, folders: Sequence[Path]) -> list[Path]:
    """A study brings along the config folder that it lies in, and those that it names."""
    if part.place or (part.file and (catalogue.is_packaged(part.file) or run_record(part.file) is not None)):
        return list(folders)
    home = part.file.resolve().parent if part.file else Path.cwd()
    own = [home.parent] if part.file and home.name == "study" else [home] if DEFAULTS in part.values else []
    settings = part.values.get(HYDRA)
    named = search_folders(settings.get("searchpath") if isinstance(settings, dict) else None, home)
    return list(dict.fromkeys([*folders, *own, *named]))


@contextmanager
def hydra_alone() -> Iterator[None]:
    """Hydra is one to a process, and the program that calls errbar may be using it too."""
    with _hydra_in_use:
        theirs = GlobalHydra.instance().hydra
        GlobalHydra.instance().clear()
        try:
            with hydra.initialize_config_module("errbar.conf", **VERSION_BASE):
                yield
        finally:
            GlobalHydra.instance().hydra = theirs


class _Stored:
    """Puts each file's list into Hydra's ConfigStore, with a name of our own as its only setting."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = list(folders)
        self.parts: dict[str, Part] = {}
        self.groups: set[str] = set()

    def add(self, part: Part, group: str, above: tuple[Part, ...]) -> str:
        if part.file and any(part.file == each.file for each in above):
            raise InputError(f"{_where(above[-1])}: {part.file} builds on itself. Take one entry out.")
        if len(self.parts) >= MAX_FILES:
            raise InputError(f"{_where(above[0])}: a study may build on at most {MAX_FILES} files.")
        name, entries = f"part_{len(self.parts)}_", []
        self.parts[name], self.folders = part, _with_folders_of(part, self.folders)
        if not above or part.place == above[-1].place:
            entries = [self._entry(each, (*above, part)) for each in _listed(part) if not _is_for_hydra(each)]
        entries += [] if "_self_" in entries else ["_self_"]
        entries.sort(key=lambda entry: "override " in str(entry))  # Hydra wants those last
        ConfigStore.instance().store(name, {DEFAULTS: entries, name: None}, group, package="_global_")
        return name

    def in_users_words(self, message: str) -> str:
        for name, part in self.parts.items():
            message = message.replace(name, part.file.stem if part.file else "the study")
        return message.replace(f"{_STORE}/", "")

    def _entry(self, entry: Any, above: tuple[Part, ...]) -> Any:
        if entry == "_self_":
            return entry
        if isinstance(entry, str):
            base = read_part(above[-1].place, self._base(entry, above[-1]))
            return f"/{_STORE}/{self.add(base, _STORE, above)}"
        ((key, choice),) = entry.items()
        *keywords, target = str(key).split()
        group, _, package = target.lstrip("/").partition("@")
        group = group.lower()
        place = "" if group == "study" else package or group.partition("/")[0]
        # A study may extend one that extends another, so each choice of a study is a group of its own.
        own = f"{_STORE}/{package or group}" + (str(len(self.parts)) if group == "study" else "")
        names = [
            self.add(read_part(place.removeprefix("_global_").lstrip("."), file), own, above)
            for file in self._chosen(group, choice, above[-1], optional="optional" in keywords)
        ]
        overrides = "override" in keywords and own in self.groups
        if "override" in keywords and not overrides and place == "models":  # written out in a base study
            names.insert(0, self.add(Part("", None, {"models": None}), own, above))
        self.groups.add(own)
        return {f"override /{own}" if overrides else f"/{own}": names or None}

    def _chosen(self, group: str, choice: Any, by: Part, *, optional: bool) -> list[Path]:
        names = [] if choice is None else choice if isinstance(choice, list) else [choice]
        names = [name for name in names if not optional or catalogue.look_up(group, name, self.folders)]
        try:
            return [catalogue.find(group, name, self._others(group, name, by)) for name in names]
        except InputError as error:
            raise InputError(f"{_where(by)}, {error}") from None

    def _others(self, group: str, name: object, part: Part) -> Sequence[Path]:
        """The folders in which to look for a name. A user's file may build on the one that it hides."""
        itself = part.file.resolve() if part.file else ""
        return [each for each in self.folders if catalogue.look_up(group, name, [each]) != itself]

    def _base(self, name: str, part: Part) -> Path:
        """A file beside this one, or else one of its group, or one such as `/study/base`."""
        beside = (part.file.parent if part.file else Path.cwd()) / Path(name).expanduser()
        for file in [beside, *(Path(f"{beside}{suffix}") for suffix in catalogue.SUFFIXES)]:
            if file.is_file() and file.resolve() != (part.file and part.file.resolve()):
                return file.resolve()
        group = part.place.partition(".")[0] or "study"
        for each in (group, ""):
            if found := catalogue.look_up(each, name, self._others(each, name, part)):
                return found
        if "\N{NO-BREAK SPACE}" in name:
            raise InputError(f"{_where(part)}: {name!r} has a no-break space; type a plain one.")
        near = [*catalogue.names("", [beside.parent]), *catalogue.names(group, self.folders)]
        raise InputError(
            f"{_where(part)}: there is no file or {group} called '{name}'. {suggest(name, near)}"
        )


def _listed(part: Part) -> list[Any]:
    entries = part.values.get(DEFAULTS) or []
    entries = entries if isinstance(entries, list) else [entries]
    for entry in entries:
        is_pair = isinstance(entry, dict) and [bool(str(key).strip()) for key in entry] == [True]
        if not (is_pair or isinstance(entry, str)) or "${" in str(entry):
            raise InputError(
                f"{_where(part)}: expected a file's name or 'group: name' on each line, without ${{...}}, "
                f"not {entry!r:.80}."
            )
    return entries


def hydra_choices(part: Part) -> list[str]:
    """Those of a file's entries that choose a launcher or the like, as overrides."""
    pairs = [next(iter(entry.items())) for entry in _listed(part) if _is_for_hydra(entry)]
    return [f"{key.split()[-1].lstrip('/')}={name}" for key, name in pairs]


def _is_for_hydra(entry: Any) -> bool:
    return isinstance(entry, dict) and str(*entry).split()[-1].lstrip("/").startswith("hydra/")


def _where(part: Part) -> str:
    return f"{part.file}, {DEFAULTS}" if part.file else DEFAULTS
