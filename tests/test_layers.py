"""import-linter checks the runner's layers. This checks the rules that span two top-level folders."""

import ast
import re
from pathlib import Path

import pytest

import errbar

ROOT = Path(__file__).parents[1]
FILES = sorted((ROOT / "experiments").rglob("*.py"))
GUIDE = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
#: The whole plug-in API. It is spelled out here, so that exporting more lets nothing more through.
OFFERED = {
    *("register", "Experiment", "Context", "Settings", "Listed", "ParameterValues"),
    *("Result", "Answer", "Headline", "Finding", "Interval", "Plot"),
    *("Procedure", "Trial", "Evaluation", "Prediction", "Split", "Dataset", "Model", "Metric", "proportion"),
    *("InputError", "RunError", "suggest", "check_values", "fit", "stream"),
    *("plots", "profile", "wording", "search", "OutOfBag"),
}
#: What docs/forecast.md and the page of oob_search document.
ELSEWHERE = {"errbar.stats.forecast": {"fit_curve", "Curve"}, "errbar": {"SubspaceForest"}}


def test_the_guide_lists_exactly_the_offered_names():
    names = re.findall(r"^\| (`.*?) \|", GUIDE.partition("## Names")[2], re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", " ".join(names))) == OFFERED <= set(errbar.__all__)


@pytest.mark.parametrize("file", FILES, ids=lambda file: str(file.relative_to(ROOT)))
def test_built_in_experiments_use_only_documented_names(file):
    allowed = ELSEWHERE | {"errbar": OFFERED | ELSEWHERE["errbar"]}
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            assert not [each.name for each in node.names if each.name.startswith("errbar.")]
        elif isinstance(node, ast.ImportFrom) and node.level:
            assert node.level == 1 and file.parent.name != "experiments"
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("errbar"):
            assert {each.name for each in node.names} <= allowed.get(node.module, set())
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            if node.value.id == "errbar":
                assert node.attr in allowed["errbar"]
            elif node.value.id in ("context", "trial"):
                assert re.search(rf"`{node.attr}[`(]", GUIDE), (
                    f"{node.value.id}.{node.attr} is not documented"
                )


def test_every_public_name_can_be_imported():
    assert all(getattr(errbar, name) is not None for name in errbar.__all__)
