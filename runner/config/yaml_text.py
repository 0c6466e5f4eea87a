"""YAML as people mean it: `Yes`, `007` and `2024-01-02` are text, and `1e-3` is a number."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ..errors import InputError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*(_[0-9]{3})*)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+|\.(inf|Inf|INF))",
    "merge": r"<<",
}


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and files that nest or expand past the limits."""

    yaml_implicit_resolvers: ClassVar[dict] = {}  # type: ignore[misc]

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self.depth = 0
        self.extent: dict[int, tuple[int, int]] = {}  # by node: its values and its depth, aliases expanded

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark
        is_alias = self.check_event(yaml.AliasEvent)
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _problem(f"the nesting is deeper than the limit of {MAX_DEPTH} levels", mark)
        node: Any = super().compose_node(parent, index)
        self.depth -= 1
        if not is_alias:
            inner = [self.extent[id(child)] for child in _children(node)]
            self.extent[id(node)] = (1 + sum(n for n, _ in inner), 1 + max((d for _, d in inner), default=0))
        values, depth = self.extent.get(id(node), (0, MAX_DEPTH + 1))  # unknown: an alias inside its anchor
        if values > MAX_VALUES or depth > MAX_DEPTH:
            raise _problem(
                f"this expands past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels", mark
            )
        return node


class _Dumper(yaml.SafeDumper):
    """Quotes whatever either this loader or a standard one would read as other than text."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        """A list of single values stands on one line, as people write it."""
        is_flat = not any(isinstance(each, list | tuple | dict) for each in sequence)
        return super().represent_sequence(tag, sequence, is_flat)


for _tag, _pattern in _SCALARS.items():
    for _side in (_Loader, _Dumper):
        _side.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^({_pattern})$"), None)


def _problem(text: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=mark)


def _children(node: yaml.Node) -> list[yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return node.value if isinstance(node, yaml.SequenceNode) else []
    seen = set()
    for key, value in node.value:
        if node.flow_style and value.value == "" and key.tag.endswith((":int", ":float")):
            raise _problem(f"{key.value} stands alone. Several values need brackets: [a, b]", key.start_mark)
        if str(key.value) in seen:
            raise _problem(f"'{key.value}' is given twice; keep one", key.start_mark)
        seen.add(str(key.value))
    return [child for pair in node.value for child in pair]


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a file holds."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise InputError(f"{path}: a study file may have at most {MAX_BYTES:,} bytes.")
        documents = [each for each in yaml.load_all(text, _Loader) if each is not None]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cure = " Use spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        if b"```" in text:
            cure = " Delete the lines of ```, which only mark code on a page."
        if "\N{NO-BREAK SPACE}".encode() in text:
            cure = " The file has no-break spaces, as text copied from a page does; type plain ones."
        raise InputError(f"{path}{line}: {error.problem}.{cure}") from None
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{path}: {str(error).splitlines()[0]}. Save it as UTF-8 text.") from None
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise InputError(f"{path}: expected one study, with lines such as 'experiment: learning_curve'.")
    return documents[0]


def read_saved(path: Path) -> dict[str, Any]:
    """A config that `dump_yaml` wrote, which for a sweep may be larger than a study is allowed to be."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        text, depth = path.read_bytes(), 0
        for event in yaml.parse(text, loader):  # building it could take all memory, or overflow the stack
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > 2 * MAX_DEPTH or isinstance(event, yaml.AliasEvent):
                raise InputError(f"{path} was edited: errbar writes no aliases, and no nesting this deep.")
        return yaml.load(text, loader)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def dump_yaml(values: Any) -> str:
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
