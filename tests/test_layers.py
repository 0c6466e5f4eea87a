"""import-linter checks the runner's layers. This checks the one rule that spans two top-level folders."""

import ast
from pathlib import Path

import pytest

import errbar

FILES = sorted((Path(__file__).parents[1] / "experiments").rglob("*.py"))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_built_in_experiments_import_only_what_plugins_are_offered(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            assert not [each.name for each in node.names if each.name.startswith("errbar.")]
        elif isinstance(node, ast.ImportFrom) and node.level:
            assert node.level == 1 and file.parent.name != "experiments"
        elif isinstance(node, ast.ImportFrom) and node.module == "errbar":
            assert {each.name for each in node.names} <= set(errbar.__all__)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("errbar."):
            assert node.module.startswith("errbar.stats")


def test_every_public_name_can_be_imported():
    assert all(getattr(errbar, name) is not None for name in errbar.__all__)
