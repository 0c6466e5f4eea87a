"""`errbar list` and `errbar runs`. Neither imports the numerical libraries."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..config import catalogue
from ..errors import InputError
from .columns import aligned

_GROUPS = {
    "experiment": "Experiments (experiment=NAME)",
    "study": "Studies (study=NAME)",
    "data": "Data sets (data=NAME)",
    "models": "Models (models=[NAME,...])",
}


def list_packaged(args: list[str]) -> int:
    sections = []
    for group, title in _GROUPS.items():
        rows = [[f"  {name}", catalogue.description(group, name)] for name in catalogue.names(group)]
        if group == "experiment" and args:
            from ..experiment.registry import Plugins
            from .stored import plugin_folders

            found = Plugins(plugin_folders(args)).experiments()
            rows += [
                [f"  {name}", (cls.__doc__ or "").strip().partition("\n")[0]] for name, cls in found.items()
            ]
        sections.append(f"{title}\n{aligned(rows)}")
    print("\n\n".join(sections))
    return 0


def list_runs(args: list[str]) -> int:
    from ..store.folder import Folder

    if len(args) > 1:
        raise InputError("Usage: errbar runs [DIR]")
    root = Path(os.path.expanduser(args[0]) if args else "outputs")
    if args and not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    rows = []
    for path in _run_folders(root):
        try:
            folder = Folder.open(path)
            answers = folder.read_json("answers.json")["answers"] if (path / "answers.json").exists() else []
            verdicts = [f"{each['about']}: {each['answer']}" for each in answers if each["answer"]]
            summary = "" if folder.is_sweep else "; ".join(verdicts[:3]) + "; ..." * (len(verdicts) > 3)
            rows.append([str(path), folder.record["experiment"], folder.status, summary])
        except (InputError, KeyError):
            rows.append([str(path), "", "unreadable", ""])
    print(aligned([["run", "experiment", "status", "answers"], *rows]) if rows else f"No runs in {root}.")
    return 0


def _run_folders(root: Path) -> Iterator[Path]:
    for folder, inner, files in os.walk(root):
        inner[:] = [] if "run.json" in files else sorted(name for name in inner if not name.startswith("."))
        if "run.json" in files:
            yield Path(folder)
