"""`errbar list` and `errbar runs`. Neither imports the numerical libraries."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..config import catalogue
from ..errors import InputError
from .text import aligned, printable

_GROUPS = {
    "experiment": "Experiments (experiment=NAME)",
    "study": "Studies (study=NAME)",
    "data": "Data sets (data=NAME)",
    "models": "Models (models=[NAME,...])",
}


def list_packaged(args: list[str]) -> int:
    folders, plugins = _own(args) if args else ([], {})
    sections = []
    for group, title in _GROUPS.items():
        rows = [[f"  {name}", _about(file)] for name, file in sorted(catalogue.files(group, folders).items())]
        if group == "experiment":
            rows += [[f"  {name}", about] for name, about in plugins.items()]
        sections.append(f"{title}\n{aligned(rows)}")
    print("\n\n".join(sections))
    return 0


def _own(args: list[str]) -> tuple[list[Path], dict[str, str]]:
    """The user's config folders, and what each of their plug-in experiments is about."""
    from ..config.overrides import CONFIG_DIR, changes_of

    changes = changes_of(args)
    folders, plugins = changes.pop(CONFIG_DIR, []), changes.pop("plugins", [])
    if changes:
        raise InputError(f"{next(iter(changes))}: this command takes only --config-dir DIR and plugins=DIR.")
    found = {}
    if plugins:
        from ..experiment.registry import Plugins

        found = Plugins(
            [str(each) for each in (plugins if isinstance(plugins, list) else [plugins])]
        ).experiments()
    about = {name: (cls.__doc__ or "").strip().partition("\n")[0] for name, cls in found.items()}
    return list(map(Path, folders)), about


def _about(file: Path) -> str:
    """The comment on its first line and, for a file of the user's, where it is."""
    place = "" if catalogue.is_packaged(file) else f"({os.path.relpath(file)})"
    return f"{catalogue.description(file)} {place}".strip()


def list_runs(args: list[str]) -> int:
    if len(args) > 1:
        raise InputError("Usage: errbar runs [DIR]")
    root = Path(os.path.expanduser(args[0]) if args else "outputs")
    if args and not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    rows = [[printable(cell) for cell in (str(path), *_state(path))] for path in _run_folders(root)]
    print(aligned([["run", "experiment", "status", "answers"], *rows]) if rows else f"No runs in {root}.")
    return 0


def _state(path: Path) -> list[str]:
    """A run's experiment, its status and its first verdicts."""
    from ..store.folder import Folder

    try:
        with (folder := Folder.open(path)).reading():
            is_answered = folder.has("answers.json") and not folder.is_sweep
            answers = folder.read_json("answers.json")["answers"] if is_answered else []
            verdicts = [f"{each['about']}: {each['answer']}" for each in answers if each["answer"]]
            shown = verdicts if len(verdicts) <= 3 else [*verdicts[:3], "..."]
            return [str(folder.record["experiment"]), str(folder.status), "; ".join(shown)]
    except InputError:
        return ["", "unreadable", ""]


def _run_folders(root: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(root):
        inner[:] = [] if "run.json" in files else sorted(name for name in inner if not name.startswith("."))
        if "run.json" in files:
            yield Path(folder)
