"""The commands and programs that the manual shows, run as a reader would run them."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from made_up import customers

import errbar
from errbar.config import catalogue
from errbar.read.packaged import DOWNLOADS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"```(sh|python|yaml)\n(.*?)```", re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "plugins.md"], ids=name_of)
def test_examples_run(page, cli, real_data):
    customers(150).rename(columns={"y": "Churn"}).to_csv("churn.csv", index=False)
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(text, {})
        elif language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", text)):  # for a later command
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(text)
        elif language == "yaml":
            Path("study.yaml").write_text(text)
            assert errbar.run("study.yaml", ["report=false"]).status == "complete"
        else:
            for line in re.findall(r"(?:^|uv run )errbar (.*)", text, re.MULTILINE):
                run_line(line, cli, real_data)


def run_line(line, cli, real_data):
    for data, files in DOWNLOADS.items():
        if data.partition("_")[0] in line:
            list(map(real_data, files))
    first = next(iter(sorted(Path("outputs").glob("*/*"))), None)
    words = [first if word == "RUN" else word for word in shlex.split(line, comments=True)]
    if plugin := re.search(r"hydra/(launcher|sweeper)=([a-z]+)", line):
        pytest.importorskip(f"hydra_plugins.hydra_{plugin[2]}_{plugin[1]}")
        subprocess.run([sys.executable, "-m", "errbar", *words], check=True, capture_output=True)
    else:
        done = cli(*words)
        assert done.status == 0, f"errbar {line}: {done.err}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", catalogue.names("experiment"))
def test_every_setting_is_on_its_experiments_page(name):
    from errbar.experiment.registry import known

    page = (ROOT / f"docs/experiments/{name}.md").read_text(encoding="utf-8")
    assert [key for key in known(name).Settings.model_fields if f"`{key}`" not in page] == []


def test_every_finding_is_explained():
    source = "".join(
        path.read_text(encoding="utf-8")
        for folder in ("runner", "experiments")
        for path in (ROOT / folder).rglob("*.py")
    )
    codes = set(re.findall(r'(?:Finding|notes\.find)\(\s*"(\w+)"', source))
    page = (ROOT / "docs/findings.md").read_text(encoding="utf-8")
    assert len(codes) > 10
    assert [code for code in codes if f"`{code}`" not in page] == []
