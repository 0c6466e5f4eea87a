"""A page and the data file, alone in an empty folder."""

import io
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest
from made_up import customers
from pages import Page, swept

import errbar
from errbar.report.parcel import study_text
from errbar.report.paths import LocalPaths, short_names
from errbar.runs.verify import table_differences

COMPARE = ["experiment=compare", "data.target=y", "experiment.repeats=10", "n_jobs=1"]
PLUGIN = """
import pandas as pd
import errbar

@errbar.register("count")
class Count(errbar.Experiment):
    def run(self, context):
        table = pd.DataFrame({"rows": [len(context.data.pool)]})
        finding = errbar.Finding("where", f"It was made by {__file__} and {pd.__file__}.")
        return errbar.Result("How many rows?", [], {"rows": table}, findings=[finding])
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    place = tmp_path / "private name" / "secret"
    for seed, folder in enumerate("ab"):
        (place / folder).mkdir(parents=True)
        customers(120, seed).to_csv(place / folder / "t.csv", index=False)
    monkeypatch.chdir(place)
    return place


def forward(run, files, monkeypatch):
    """Move the page and these files to an empty folder, delete all the rest, and return the page."""
    home = Path.cwd()
    inbox = home.parents[1] / "inbox"
    for name, file in (files | {"report.html": run.path / "report.html"}).items():
        (inbox / name).parent.mkdir(exist_ok=True, parents=True)
        shutil.copy(file, inbox / name)
    monkeypatch.chdir(inbox)
    kept = shutil.move(run.path, home.parents[1] / "kept")
    shutil.rmtree(home)
    page = Page("report.html")
    archive = zipfile.ZipFile(io.BytesIO(page.downloads["run.zip"]))
    contents = [
        page.html.encode(),
        *page.figures,
        *page.downloads.values(),
        *map(archive.read, archive.namelist()),
    ]
    assert [each for each in contents if re.search(rb"secret|site-packages|pytest-of", each)] == []
    return page, errbar.load(kept)


def command_of(page):
    return shlex.split(re.search(r'<pre id="command">(.*?)</pre>', page.html)[1])[1:]


def test_the_pages_command_and_its_study_give_the_same_tables(cli, home, monkeypatch):
    run = errbar.run(
        {"models": {"mine": {"kind": "logistic", "C": 0.3}, "tree": "tree"}},
        [*COMPARE, "data.path=a/t.csv", "seed=7"],
    )
    page, kept = forward(run, {"t.csv": "a/t.csv"}, monkeypatch)
    done = cli(*command_of(page))
    assert (done.status, f"identical to that of {Path('report.html').absolute()}" in done.out) == (0, True)
    study = page.downloads["study.yaml"].decode()
    assert "seed: 7" in study and "C: 0.3" in study and kept.record["inputs"]["path"] in study
    Path("study.yaml").write_text(study)
    assert table_differences(kept.folder, errbar.run("study.yaml", ["n_jobs=1", "report=false"]).folder) == []

    customers(120, seed=5).to_csv("t.csv", index=False)
    assert "SHA-256" in cli(*command_of(page)).err


def test_the_study_of_a_packaged_table_keeps_only_the_empty_keys_that_undo_something():
    config = {"data": {"name": "higgs", "path": None, "test_path": None, "drop": [], "group": None}}
    study = study_text(config, {"inputs": {}, "plugins": {}}, LocalPaths(Path("run"), [config]))
    assert "test_path: null" in study and "drop: []" in study and "group" not in study


def test_a_sweep_over_files_of_one_name_with_a_failed_job(cli, home, monkeypatch):
    files = f"data.path={home / 'a/t.csv'},{home / 'b/t.csv'}"
    run = swept(cli, *COMPARE, files, "models=[logistic,knn]", "models.knn.n_neighbors=5,500", status=None)
    page, _ = forward(run, {name: name for name in ("a/t.csv", "b/t.csv")}, monkeypatch)
    assert "in a folder with a/t.csv and b/t.csv" in page.text
    assert "Every table is identical" in cli(*command_of(page), "n_jobs=1", "report=false").out


def test_a_plug_in_must_be_named(cli, home, monkeypatch):
    Path("a/counting.py").write_text(PLUGIN)
    run = errbar.run({"experiment": "count", "plugins": "a", "data": {"path": "a/t.csv", "target": "y"}})
    page, _ = forward(run, {"t.csv": "a/t.csv", "counting.py": "a/counting.py"}, monkeypatch)
    assert "It was made by a/counting.py and __init__.py." in page.text
    refused = cli("rerun", "report.html")
    assert (refused.status, "errbar rerun report.html plugins=" in refused.err) == (2, True)
    assert "identical" in cli(*command_of(page)).out


@pytest.mark.parametrize("link", ["", 'href="data:application/zip;base64,AAAA"'])
def test_a_page_that_carries_no_run_is_refused(cli, link):
    Path("page.html").write_text(f"<a {link}>")
    done = cli("rerun", "page.html")
    assert (done.status, len(done.err.splitlines())) == (2, 1)


def test_paths_keep_what_tells_them_apart():
    assert list(short_names(["/x/a/t.csv", "/x/b/t.csv", r"C:\me\u.csv"]).values()) == [
        "a/t.csv",
        "b/t.csv",
        "u.csv",
    ]
    paths = LocalPaths(Path("/srv/me/run"), [{"data": {"path": r"C:\Users\Me Too\t.csv"}}])
    assert paths.in_message(r"C:\Users\Me Too\t.csv, line 3; see /srv/lib/x.py") == "t.csv, line 3; see x.py"
    assert paths.in_message(r"No C:\Users\Me Too\lib\y.py here") == "No y.py here"
    assert paths.in_message("The page '/shop/cart/2' and/or 1/2") == "The page '/shop/cart/2' and/or 1/2"
