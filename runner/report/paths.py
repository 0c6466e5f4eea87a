"""A page is forwarded, so it names files by their names, and says nothing of where they are kept."""

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import Any

from ..config.tree import Tree, map_text
from ..read.settings import PATH_KEYS

#: The keys whose values are paths.
PATH_SETTINGS = ("study", "output_dir", "plugins", *(f"data.{key}" for key in PATH_KEYS))
_ABSOLUTE = re.compile(r"/|[A-Za-z]:[\\/]|\\\\")


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, with as many folders before it as it takes to tell it from the others."""
    parts = {path: _parts(path) for path in paths}
    depth = dict.fromkeys(parts, 1)
    while True:
        names = {path: "/".join(parts[path][-depth[path] :]) or "." for path in parts}
        counts = Counter(names.values())
        alike = [path for path in parts if counts[names[path]] > 1 and depth[path] < len(parts[path])]
        if not alike:
            return names
        for path in alike:
            depth[path] += 1


class LocalPaths:
    """The paths in a run's configs and swept values, which may be those of another machine."""

    def __init__(self, folder: Path, configs: Iterable[Tree], swept: Iterable[Tree] = ()) -> None:
        configs = list(configs)
        typed = [value for each in swept for key in PATH_SETTINGS for value in _texts(each.get(key))]
        inputs = [path for config in configs for path in input_paths(config)]
        others = [path for each in configs for path in _texts([each.get("output_dir"), each.get("plugins")])]
        self.names = short_names([str(folder), *others]) | short_names(typed) | short_names(inputs)
        known = [path for path in self.names if len(_parts(path)) > 1]
        self._known = re.compile(rf"(?<![\w.-]){_any_of(known)}(?![\w-])")
        places = [*self.names, str(Path.home()), sys.prefix, sys.base_prefix, tempfile.gettempdir()]
        # Any path that starts as one of these does. The folders that it shares with them may hold spaces.
        starts = {str(each) for path in places if _ABSOLUTE.match(path) for each in _with_parents(path)}
        self._other = re.compile(rf"(?<![\w/.-]){_any_of(starts)}(?:[\\/][^\s\\/'\"]+)+")

    def in_data(self, text: str) -> str:
        """For text that may quote a table's cells, where only the run's own paths are sure to be paths."""
        return self._known.sub(lambda found: self.names[found[0]], text)

    def in_message(self, text: str) -> str:
        """For an error or a warning, which may name any file of this machine."""
        return self._other.sub(lambda found: "".join(_parts(found[0])[-1:]), self.in_data(text))

    def in_config(self, config: Tree) -> Tree:
        """A run's config, or a sweep's, as it would be with every file in the working folder."""
        moved: Tree = {}
        for key, value in config.items():
            if key == "jobs":
                moved[key] = [self.in_config(job) for job in value]
            elif key in ("data", "swept"):
                moved[key] = map_text(value, lambda text: self.names.get(text, text))
            else:
                moved[key] = map_text(value, self.in_message)
        here = {"output_dir": "outputs", "plugins": ["."] if config.get("plugins") else []}
        return moved | {key: value for key, value in here.items() if key in config}


def input_paths(config: Tree) -> list[str]:
    return [path for key in PATH_KEYS for path in _texts((config.get("data") or {}).get(key))]


def _parsed(path: str) -> PurePath:
    return PurePosixPath(path) if path.startswith("/") else PureWindowsPath(path)  # which takes either slash


def _parts(path: str) -> tuple[str, ...]:
    parsed = _parsed(path)
    return tuple(part for part in parsed.parts if part not in (parsed.anchor, "..", "~"))


def _with_parents(path: str) -> list[PurePath]:
    """All but the root."""
    return [_parsed(path), *_parsed(path).parents][:-1]


def _any_of(texts: Iterable[str]) -> str:
    """A pattern that prefers the longest, and that matches nothing if there are none."""
    return f"(?:{'|'.join(map(re.escape, sorted(texts, key=len, reverse=True))) or '(?!)'})"


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _texts(each)
    elif isinstance(value, str):
        yield value
