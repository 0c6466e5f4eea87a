"""A command line, sorted into the study, the overrides, and what is Hydra's own."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..config.overrides import CONFIG_FLAGS, SEARCH_PATH, Override, checked_for_hydra, parse_overrides
from ..errors import InputError, suggest
from .front import COMMANDS

_SWITCHES = ("--resolve", "--hydra-help", "--shell-completion", "-sc")
_WITH_VALUE = {"--cfg": "--cfg", "-c": "--cfg", "--package": "--package", "-p": "--package"}
_INFO = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


@dataclass
class Arguments:
    #: The study, if there is one, is the override of the key `study`.
    overrides: list[Override] = field(default_factory=list)
    #: Overrides of Hydra's own config, as typed.
    hydra: list[str] = field(default_factory=list)
    flags: dict[str, str | None] = field(default_factory=dict)
    sweep: bool = False


def parse_arguments(args: Sequence[str]) -> Arguments:
    parsed, texts, files = Arguments(), [], []
    waiting = list(args)
    while waiting:
        word = waiting.pop(0)
        flag, _, value = word.partition("=")
        if word in ("-m", "--multirun") or word.lower() == "hydra.mode=multirun":
            parsed.sweep = True
        elif flag in _WITH_VALUE:
            parsed.flags[_WITH_VALUE[flag]] = value or (waiting.pop(0) if waiting else "")
        elif flag in ("--info", "-i"):
            parsed.flags["--info"] = value or (waiting.pop(0) if waiting and waiting[0] in _INFO else "all")
        elif word in ("--run", "-r"):
            parsed.sweep = False
        elif word in _SWITCHES:
            parsed.flags[word] = None
        elif flag in CONFIG_FLAGS or flag.lstrip("+") == SEARCH_PATH:
            texts.append(f"{flag}={value or (waiting.pop(0) if waiting else '')}")
        elif word.startswith("-"):
            raise InputError(
                f"{flag}: there is no such option. Give a study as a file, and settings as key=value."
            )
        elif word.lstrip("+~").startswith(("hydra.", "hydra/")):
            parsed.hydra.append(checked_for_hydra(word))
        elif os.path.isfile(os.path.expanduser(word)) or not ("=" in word or word.startswith("~")):
            files.append(_study_file(word))
        else:
            texts.append(word)
    parsed.overrides = parse_overrides(texts, sweep=parsed.sweep)
    if files:
        if any(each.key == "study" for each in parsed.overrides) or (len(files) > 1 and not parsed.sweep):
            raise InputError("There is more than one study here. Give one, or several files with -m.")
        parsed.overrides.insert(0, Override("study", tuple(files), is_sweep=len(files) > 1))
    return parsed


def _study_file(word: str) -> str:
    if word.isidentifier() and not os.path.isfile(word):
        raise InputError(
            f"'{word}' is no command and no file. {suggest(word, COMMANDS)} For a packaged study: "
            f"study={word}"
        )
    return word
