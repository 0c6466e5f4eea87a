"""The commands that take a stored run: rerun, resume, report and diff."""

from ..config.overrides import changes_of
from ..config.tree import Tree
from ..errors import InputError
from ..report.parcel import is_lone_page
from ..runs import rerun as repeat
from ..runs.reporting import redraw
from ..runs.run import Run
from ..runs.sweep import stored_jobs
from ..runs.verify import likely_causes, method_change, study_changes, table_differences
from ..store.folder import Folder
from .terminal import show_run, sweep_shown
from .text import printable


def rerun(args: list[str]) -> int:
    old = None if args and is_lone_page(args[0]) else _folder(args, "rerun RUN [key=value ...]")
    run = repeat.rerun(args[0], args[1:])
    show_run(run)
    parent = run.record["parent"]
    if old and not run.differences and (change := method_change(old.record, run.record)):
        print(f"Note: {change}.")
    if run.differences is None:
        why = f"it changes {', '.join(parent['changed'])}" if parent["changed"] else "the first has no tables"
        print(f"This is a new run, since {why}. Its parent is {parent['path']}")
        return int(run.status != "complete")
    if not run.differences:
        print(f"Every table is identical to that of {parent['path']}")
        return 0
    _list(f"The tables differ from those of {parent['path']}", run.differences)
    unknown = (
        "no recorded input has changed: a model or plug-in with randomness of its own, or another processor"
    )
    _list("Likely cause", parent["causes"] or [unknown])
    return 1


def resume(args: list[str]) -> int:
    folder = _folder(args, "resume RUN")
    with folder.reading(), sweep_shown(folder):
        repeat.resume(folder.path, args[1:])
    return 0


def report(args: list[str]) -> int:
    folder = _folder(args, "report RUN [plugins=DIR]")
    Run(folder).require_answers()
    with folder.reading():
        redraw(folder, _plugin_folders(args[1:]))
    print(f"Report: {folder.path / 'report.html'}")
    return 0


def diff(args: list[str]) -> int:
    if len(args) != 2:
        raise InputError("Usage: errbar diff RUN RUN")
    a, b = map(Folder.open, args)
    for folder in (a, b):
        with folder.reading():  # each against itself, so that damage is blamed on the right one
            study_changes(_config(folder), {})
            table_differences(folder, folder)
            likely_causes(folder, folder)
    changes = study_changes(_config(a), _config(b))
    _list("Settings", [f"{key}: {old} -> {new}" for key, (old, new) in changes.items()] or ["the same"])
    _list("Tables", table_differences(a, b) or ["identical"])
    if others := [
        cause for cause in likely_causes(a, b) if not (changes and cause.startswith("the settings"))
    ]:
        _list("Other differences", others)
    return 0


def _plugin_folders(args: list[str]) -> list[str]:
    changes = changes_of(args)
    if others := set(changes) - {"plugins"}:
        raise InputError(f"{others.pop()}: this command takes only plugins=DIR.")
    folders = changes.get("plugins", [])
    return [str(each) for each in (folders if isinstance(folders, list) else [folders])]


def _folder(args: list[str], usage: str) -> Folder:
    if not args:
        raise InputError(f"Usage: errbar {usage}. `errbar runs` lists the runs.")
    return Folder.open(args[0])


def _config(folder: Folder) -> Tree:
    if folder.is_sweep:
        return {f"job {job.number}": job.config for job in stored_jobs(folder)}
    return folder.read_config()


def _list(title: str, lines: list[str]) -> None:
    print(f"{title}:", *(f"  {printable(line)}" for line in lines[:30]), sep="\n")
    if len(lines) > 30:
        print(f"  and {len(lines) - 30:,} more")
