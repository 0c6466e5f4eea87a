"""Experiments by name: built in, from plug-in folders, or registered by the user's own program."""

import hashlib
import importlib
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import TypeVar

import cloudpickle

from ..config import catalogue
from ..errors import InputError, suggest
from .base import Experiment

Class = TypeVar("Class", bound=type[Experiment])

_BUILT_IN = "errbar.experiments."
_PLUGIN = "errbar_plugin_"
_registered: dict[str, type[Experiment]] = {}


def register(name: str) -> Callable[[Class], Class]:
    """Make a subclass of Experiment available as `experiment=name`."""
    if not isinstance(name, str) or not name.isidentifier() or name != name.lower():
        raise TypeError(f'register takes a lower-case name, as in @register("my_question"), not {name!r}')

    def add(cls: Class) -> Class:
        if name in catalogue.names("experiment") and cls.__module__ != _BUILT_IN + name:
            raise InputError(f"'{name}' is the name of a built-in experiment; choose another.")
        cls.name = name
        if not cls.__module__.startswith(_PLUGIN):  # those count only where their folder is named
            _registered[name] = cls
        return cls

    return add


def known(name: str) -> type[Experiment] | None:
    """The experiment of this name, if no plug-in is needed for it."""
    if name in catalogue.names("experiment"):
        importlib.import_module(_BUILT_IN + name)
    return _registered.get(name)


class Plugins:
    """The Python files of the folders in `plugins`, each loaded only when it is needed."""

    def __init__(self, folders: Sequence[str]) -> None:
        for folder in folders:
            if not Path(folder).is_dir():
                cure = "Write several as [a, b]." if "," in folder else "Name the folder that holds the file."
                raise InputError(f"plugins: {folder} is not a folder. {cure}")
        self.files = [file for folder in folders for file in sorted(Path(folder).glob("[!_.]*.py"))]
        #: The SHA-256 of each file that the run uses, by its name.
        self.used: dict[str, str] = {}

    def experiment(self, name: str) -> type[Experiment]:
        if name not in catalogue.names("experiment"):
            for file in sorted(self.files, key=lambda file: file.stem != name):
                if found := self._experiments_in(file).get(name):
                    self.used[file.name] = _digest(file)
                    return found
        if found := known(name):
            return found
        names = [*catalogue.names("experiment"), *_registered, *self.experiments()]
        raise InputError(f"experiment: there is none called '{name}'. {suggest(name, names)}")

    def experiments(self) -> dict[str, type[Experiment]]:
        return {name: cls for file in self.files for name, cls in self._experiments_in(file).items()}

    def import_module(self, name: str) -> ModuleType:
        """For an estimator's dotted name, whose module may be a plug-in file."""
        for file in self.files:
            if file.stem == name:
                self.used[file.name] = _digest(file)
                return _load(file)
        return importlib.import_module(name)

    def _experiments_in(self, file: Path) -> dict[str, type[Experiment]]:
        classes = [each for each in vars(_load(file)).values() if isinstance(each, type)]
        return {cls.name: cls for cls in classes if issubclass(cls, Experiment) and "name" in vars(cls)}


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _load(file: Path) -> ModuleType:
    """Named by its place and content, so that an edited file is never mistaken for its earlier self."""
    name = _PLUGIN + hashlib.sha256(bytes(file) + file.read_bytes()).hexdigest()[:16]
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(file)
        try:
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
        except Exception as error:
            del sys.modules[name]
            lines = [
                frame.lineno
                for frame in traceback.extract_tb(error.__traceback__)
                if frame.filename == str(file)
            ]
            where = f"{file}, line {lines[-1]}" if lines else file
            raise InputError(f"plugins: {where}: {type(error).__name__}: {error}") from None
        cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return sys.modules[name]
