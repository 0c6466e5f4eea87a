"""Call `@hydra.main` with a command line that is free of its traps."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.utils import env_override
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from ..config import catalogue
from ..config.derived import DERIVED
from ..config.overrides import Override
from ..config.study import is_packaged, read_study, tidy
from ..config.tree import Tree, escape
from ..errors import InputError, RunError
from .arguments import Arguments

# Hydra 1.3 warns without this argument, and 1.4 with it.
_VERSION_BASE: dict[str, Any] = {"version_base": "1.3"} if hydra.__version__.startswith("1.3.") else {}


def call_hydra(task: Callable[[Tree, Tree], Any], arguments: Arguments, extra: Sequence[str] = ()) -> None:
    """`task` gets each job's study, which Hydra has composed over the defaults, and its overrides."""
    typed = sys.argv
    ended: list[Exception] = []

    @hydra.main(config_path="pkg://errbar.conf", config_name="errbar", **_VERSION_BASE)
    def application(composed: DictConfig) -> Any:
        sys.argv = typed  # run.json records the command as it was typed
        changes: Any = OmegaConf.to_container(composed, resolve=True)
        study = changes.pop("study")
        derived = {DERIVED: study.pop(DERIVED, [])}
        try:
            return task(tidy(study, Path.cwd()) | derived, changes)
        except (InputError, RunError, BrokenPipeError) as error:
            if arguments.sweep:
                raise  # for the sweeper to count
            ended.append(error)  # out of Hydra's sight, which would add its own words to the message

    flags = [flag if value is None else f"{flag}={value}" for flag, value in arguments.flags.items()]
    overrides = [_stored_studies(each) if each.key == "study" else each for each in arguments.overrides]
    sys.argv = [typed[0], *(flags or ["-m"] * arguments.sweep), *extra, *arguments.hydra]
    sys.argv += [each.for_hydra() for each in overrides]
    try:
        with (
            _plain_errors(),
            env_override({"HYDRA_FULL_ERROR": "1"}),
        ):  # so that Hydra raises, and does not exit
            application()
    finally:
        sys.argv = typed
    if ended:
        raise ended[0]


def check_hydra_overrides(overrides: list[str]) -> None:
    with _plain_errors(), hydra.initialize_config_module("errbar.conf", **_VERSION_BASE):
        hydra.compose("errbar", overrides, return_hydra_config=True)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except HydraException as error:
        raise InputError(str(error).partition("\nConfig search path")[0].strip()) from None


def _stored_studies(override: Override) -> Override:
    """Users' files go into Hydra's ConfigStore, where no name or folder can clash with a packaged one."""
    names = []
    for number, source in enumerate(override.values):
        if is_packaged(source):
            names.append(catalogue.find("study", source).stem)
        else:
            names.append(f"file_{number}")
            ConfigStore.instance().store(group="study", name=names[-1], node=escape(read_study(source)))
    return replace(override, values=tuple(names))
