"""Experiments by name: built in, from plug-in folders, or registered by the user's own program."""

import hashlib
import importlib
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import FileFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from ..config import catalogue
from ..errors import InputError, suggest
from .base import Experiment

Class = TypeVar("Class", bound=type[Experiment])

_BUILT_IN = "errbar.experiments."
_PLUGIN = "errbar_plugin_"
_registered: dict[str, type[Experiment]] = {}
_announce: ContextVar[Callable[[str], None]] = ContextVar("announce", default=lambda name: None)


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


@contextmanager
def announcing_imports(announce: Callable[[str], None]) -> Iterator[None]:
    """Call `announce` with each plug-in's path and each outside module's name, before it is imported."""
    token = _announce.set(announce)
    try:
        yield
    finally:
        _announce.reset(token)


class Plugins:
    """The Python files and packages in the folders of `plugins`, each loaded only when it is needed."""

    def __init__(self, folders: Sequence[str]) -> None:
        for folder in folders:
            if not Path(folder).is_dir():
                cure = "Write several as [a, b]." if "," in folder else "Name the folder that holds the file."
                raise InputError(f"plugins: {folder} is not a folder. {cure}")
        entries = [path for folder in folders for path in sorted(Path(folder).absolute().glob("[!_.]*"))]
        self.paths = [
            path for path in entries if path.suffix == ".py" or os.path.isfile(path / "__init__.py")
        ]
        #: The SHA-256 of each plug-in that the run uses, by its name.
        self.used: dict[str, str] = {}

    def experiment(self, name: str) -> type[Experiment]:
        if name not in catalogue.names("experiment"):
            for path in sorted(self.paths, key=lambda path: path.stem != name):
                if found := self._experiments_in(path).get(name):
                    self.used[path.name] = _digest(path)
                    return found
        if found := known(name):
            return found
        names = [*catalogue.names("experiment"), *_registered, *self.experiments()]
        raise InputError(f"experiment: there is none called '{name}'. {suggest(name, names)}")

    def experiments(self) -> dict[str, type[Experiment]]:
        return {name: cls for path in self.paths for name, cls in self._experiments_in(path).items()}

    def import_module(self, name: str) -> ModuleType:
        """For an estimator's dotted name, whose module may be a plug-in or lie in one."""
        top, dot, inner = name.partition(".")
        for path in self.paths:
            if path.stem == top:
                self.used[path.name] = _digest(path)
                return importlib.import_module(_load(path).__name__ + dot + inner)
        if top not in ("sklearn", "errbar"):
            _announce.get()(name)
        return importlib.import_module(name)

    def _experiments_in(self, path: Path) -> dict[str, type[Experiment]]:
        top = _load(path).__name__
        modules = [module for name, module in sys.modules.copy().items() if name.partition(".")[0] == top]
        classes = [each for module in modules for each in vars(module).values() if isinstance(each, type)]
        return {cls.name: cls for cls in classes if issubclass(cls, Experiment) and "name" in vars(cls)}


class _FromSource(SourceFileLoader):
    """Cached bytecode goes by a file's size and second, and so can outlive a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _digest(path: Path) -> str:
    if not path.is_dir():
        return hashlib.sha256(path.read_bytes()).hexdigest()
    files = [(file.relative_to(path).as_posix(), _digest(file)) for file in sorted(path.rglob("*.py"))]
    return hashlib.sha256(repr(files).encode()).hexdigest()


def _load(path: Path) -> ModuleType:
    """Named by its place and content, so that an edited plug-in is never mistaken for its earlier self."""
    name = _PLUGIN + hashlib.sha256(bytes(path) + _digest(path).encode()).hexdigest()[:16]
    _announce.get()(str(path))
    if name not in sys.modules:
        file = str(path / "__init__.py" if path.is_dir() else path)
        for package in (str(each.parent) for each in path.rglob("__init__.py")):
            sys.path_importer_cache[package] = FileFinder(package, (_FromSource, [".py"]))
        spec: Any = spec_from_file_location(name, file, loader=_FromSource(name, file))
        module = sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"plugins: {_place(error, path)}: {type(error).__name__}: {error}") from None
        cloudpickle.register_pickle_by_value(module)  # with its submodules, as workers cannot import them
    return sys.modules[name]


def _place(error: Exception, plugin: Path) -> str:
    frames = [
        each
        for each in traceback.extract_tb(error.__traceback__)
        if Path(each.filename).is_relative_to(plugin)
    ]
    return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else str(plugin)
