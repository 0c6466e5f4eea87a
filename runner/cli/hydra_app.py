"""Running a study: one job, a sweep, or a look at its config."""

from typing import Any

from ..config.request import make_request
from ..config.tree import Tree
from ..config.yaml_text import dump_yaml
from ..errors import InputError
from ..runs.execute import start
from ..runs.plan import Loader, make_plan
from ..runs.settle import settle
from ..runs.sweep import jobs_of
from .arguments import Arguments, parse_arguments
from .hydra_call import call_hydra
from .sweeps import sweep
from .terminal import show_run


def launch(args: list[str]) -> int:
    arguments = parse_arguments(args)
    if arguments.flags.get("--cfg", "job") not in ("job", "hydra", "all"):
        raise InputError("--cfg: choose from job, hydra and all.")
    if arguments.flags.get("--cfg") == "job":
        _show_config(arguments)
    elif arguments.sweep and not arguments.flags:
        sweep(arguments)
    elif not arguments.flags and any(
        each.startswith(("hydra/launcher=", "hydra/sweeper=")) for each in arguments.hydra
    ):
        raise InputError("Hydra uses a launcher or a sweeper only in a sweep. Add -m.")
    else:
        call_hydra(_run, arguments)
    return 0


def _run(study: Tree, changes: Tree) -> None:
    show_run(start(make_plan(study, changes, Loader())))


def _show_config(arguments: Arguments) -> None:
    """`--cfg job` shows the config with every choice spelled out, in the form of a study file."""
    study, changes, _ = next(jobs_of(arguments.overrides))
    request = make_request(study, changes)
    if request.config.data and request.models.is_open:
        config = settle(request, request.config.data, Loader()).config
    else:
        config = request.config.model_copy(update={"models": request.models.settle()[0]})
    shown: Any = config.saved()
    for key in filter(None, (arguments.flags.get("--package") or "").split(".")):
        if not isinstance(shown, dict) or key not in shown:
            raise InputError(f"--package: the config has no '{key}'.")
        shown = shown[key]
    print(dump_yaml(shown), end="")
