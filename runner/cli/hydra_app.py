"""Running a study: one job, a sweep, or a look at its config."""

from typing import Any

from ..config.jobs import Asked, Jobs
from ..config.request import make_request
from ..config.tree import Tree
from ..config.yaml_text import dump_yaml
from ..errors import InputError
from ..runs.execute import start
from ..runs.loader import Loader
from ..runs.plan import make_plan
from ..runs.settle import settle
from .arguments import parse_arguments
from .hydra_call import compose_hydra, show_hydra
from .sweeps import sweep
from .terminal import show_run


def launch(args: list[str]) -> int:
    arguments = parse_arguments(args)
    if arguments.flags.get("--cfg", "job") not in ("job", "hydra", "all"):
        raise InputError("--cfg: choose from job, hydra and all.")
    if arguments.sweep and not arguments.flags:
        sweep(arguments)
        return 0
    job = Jobs(arguments.overrides).first()
    if arguments.flags.get("--cfg") == "job":
        _show_config(_config(job), arguments.flags.get("--package") or "")
    elif arguments.flags:
        names_a_study = {"experiment", "data"} & {*job.study, *job.changes}
        show_hydra(arguments, job.study, _config(job) if names_a_study else {})
    elif any(each.startswith(("hydra/launcher=", "hydra/sweeper=")) for each in arguments.hydra):
        raise InputError("Hydra uses a launcher or a sweeper only in a sweep. Add -m.")
    else:
        if arguments.hydra:
            compose_hydra(arguments.hydra)  # to refuse a mistyped one
        show_run(start(make_plan(job.study, job.changes, Loader())))
    return 0


def _config(job: Asked) -> Tree:
    """With every choice spelled out, in the form of a study file. The data are read only for its models."""
    request = make_request(job.study, job.changes)
    if (data := request.config.data) and (request.models.is_open or data.predictions):
        config = settle(request, data, Loader()).config
    else:
        config = request.config.model_copy(update={"models": request.models.settle()[0]})
    return config.saved()


def _show_config(shown: Any, package: str) -> None:
    for key in filter(None, package.split(".")):
        if not isinstance(shown, dict) or key not in shown:
            raise InputError(f"--package: the config has no '{key}'.")
        shown = shown[key]
    print(dump_yaml(shown), end="")
