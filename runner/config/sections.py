"""The sections `experiment` and `data`, which a name can stand for.

Another name replaces the whole section, so that one experiment's or table's settings never reach another.
"""

from pathlib import Path
from typing import Any

from ..errors import InputError, suggest
from . import catalogue
from .groups import Groups
from .tree import Tree, merge
from .usual import usual, usual_settings


def section(value: Any, place: str) -> Tree:
    if value is None or isinstance(value, str):
        return {"name": value} if value else {}
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a name, or settings one below the other, not {value!r:.80}.")
    return value


def name_of(settings: Tree) -> str:
    return str(settings.get("name") or "").strip().lower()


def changed_experiment(own: Any, changes: Any) -> Tree:
    own, changes = section(own, "experiment"), section(changes, "experiment")
    is_other = name_of(changes) and name_of(own) not in ("", name_of(changes))
    return merge({} if is_other else own, changes)


def changed_data(own: Any, changes: Any, groups: Groups, *, frame: bool = False) -> Tree:
    own, changes = section(own, "data"), section(changes, "data")
    other_set = "name" in changes and (not name_of(changes) or name_of(changes) != name_of(own))
    # A saved config spells out a packaged set's path, and there a new path is the same file, moved.
    packaged = name_of(own) and not own.get("path") and not groups.own_file("data", own["name"])
    other_file = packaged and (frame or "path" in changes) and not name_of(changes)
    return merge({} if other_set or other_file else _uncontradicted(own, changes), changes)


def _uncontradicted(own: Tree, changes: Tree) -> Tree:
    """A change wins over what the study says of the same thing under another key."""
    own = dict(own)
    for key, rival in (("time", "order"), ("order", "time")):
        if changes.get(key) is not None and rival in own:
            own[rival] = None
    if isinstance(own.get("drop"), list) and (keep := changes.get("keep")) is not None:
        kept = {str(each).casefold() for each in (keep if isinstance(keep, list) else [keep])}
        own["drop"] = [each for each in own["drop"] if str(each).casefold() not in kept]
    return own


def full_experiment(chosen: Tree, data: Tree | None, groups: Groups) -> Tree:
    """The section with its name first, over the user's file of that name and the experiment's defaults."""
    if not (name := chosen.get("name")):
        if data is None:
            choices = suggest("", groups.names("experiment"))
            raise InputError(f"experiment: none is named. {choices} Or try: errbar study=demo")
        name = "compare" if data.get("predictions") else usual()["experiment"]
    preset = groups.option("experiment", name) if groups.own_file("experiment", name) else {}
    name = name_of({"name": name} | preset)
    return {"name": name} | usual_settings(name) | merge(preset, chosen) | {"name": name}


def full_data(chosen: Tree, groups: Groups) -> Tree:
    """The section over the files that its name stands for. Only a packaged set keeps its name."""
    if name_of(chosen) and groups.own_file("data", chosen["name"]):
        own = groups.option("data", chosen["name"])
        chosen = own | chosen | {"name": own.get("name")}
    if not name_of(chosen):
        return chosen
    if Path(name_of(chosen)).suffix:
        raise InputError(f"data: '{chosen['name']}' is a file. Give it as data.path, with data.target.")
    file = catalogue.look_up("data", name_of(chosen)) or catalogue.find(
        "data", chosen["name"], groups.folders
    )
    return groups.settings_in("data", file) | chosen | {"name": name_of(chosen)}
