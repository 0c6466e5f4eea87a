"""The calls into Hydra: for its launchers and sweepers, and for what it has to say of itself."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.utils import env_override
from hydra.errors import HydraException
from omegaconf import DictConfig

from ..config.defaults_list import VERSION_BASE, hydra_alone
from ..config.groups import GROUPS
from ..config.overrides import HYDRA, SEARCH_PATH, spell
from ..config.tree import Tree, escape
from ..errors import InputError
from .arguments import Arguments


def hydra_overrides(arguments: Arguments, study: Tree) -> list[str]:
    """Hydra's own settings, from the study and the command. A config folder may hold some under hydra/."""
    folders = [folder for folder in study[GROUPS].folders if arguments.flags or (folder / HYDRA).is_dir()]
    search_path = [f"{SEARCH_PATH}={spell(escape([f'file://{folder}' for folder in folders]))}"]
    return [*(search_path if folders else []), *study.get(HYDRA, []), *arguments.hydra]


def compose_hydra(overrides: list[str]) -> DictConfig:
    """Hydra's own config."""
    with _plain_errors(), hydra_alone():
        return hydra.compose("errbar", overrides, return_hydra_config=True).hydra


def show_hydra(arguments: Arguments, study: Tree, config: Tree) -> None:
    """Hand flags such as `--info` to Hydra, which shows `config` as the chosen study."""
    chosen = [str(each.values[0]) for each in arguments.overrides if each.key == "study"]
    name = chosen[0] if chosen and chosen[0].isidentifier() else "yours"
    ConfigStore.instance().store(name, escape(config), group="chosen_study", package="study")
    flags = [flag if value is None else f"{flag}={value}" for flag, value in arguments.flags.items()]
    call_hydra(print, [*flags, *hydra_overrides(arguments, study), f"+chosen_study={name}"])


def call_hydra(task: Callable[[DictConfig], Any], words: Sequence[str]) -> None:
    """Run `task` as a Hydra application with this command line."""
    typed = sys.argv

    @hydra.main(config_path="pkg://errbar.conf", config_name="errbar", **VERSION_BASE)
    def application(composed: DictConfig) -> Any:
        sys.argv = typed  # run.json records the command as it was typed
        return task(composed)

    sys.argv = [typed[0], *words]
    try:
        with _plain_errors(), env_override({"HYDRA_FULL_ERROR": "1"}):  # so that it raises, and does not exit
            application()
    finally:
        sys.argv = typed


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except HydraException as error:
        raise InputError(str(error).partition("\nConfig search path")[0].strip()) from None
