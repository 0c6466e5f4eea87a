"""A run folder from someone else: whatever is in it, nothing outside it is read, written or imported."""

import hashlib
import json
import os
import shlex
import shutil
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import errbar

FIXTURES = Path(__file__).parents[1] / "fixtures/format_1_more"
SECRET = "salaries_of_the_board"
PLUGIN = """
import pathlib, pandas, errbar
pathlib.Path("imported").touch()

@errbar.register("mine")
class Mine(errbar.Experiment):
    data = "unused"

    def run(self, context):
        if pathlib.Path("interrupt").exists():
            raise KeyboardInterrupt
        return errbar.Result("?", [errbar.Answer("it", None, "Done.")], {"t": pandas.DataFrame({"a": [1]})})
"""

_opened = []


def _note_opening(event, args):
    if _opened and event in ("open", "sqlite3.connect") and not isinstance(args[0], int):
        _opened[-1].append(Path(os.path.realpath(os.fsdecode(args[0]))))


sys.addaudithook(_note_opening)


@contextmanager
def untouched(private):
    """Fail if a file in this folder is opened, changed, made or removed."""
    before = {path: path.read_bytes() for path in private.rglob("*") if path.is_file()}
    _opened.append([])
    try:
        yield
    finally:
        opened = _opened.pop()
    assert [path for path in opened if path.is_relative_to(private)] == []
    assert {path: path.read_bytes() for path in private.rglob("*") if path.is_file()} == before


@pytest.fixture
def private():
    folder = shutil.copytree(FIXTURES / "compare", Path("private").resolve())
    for name in ("secret", "secret.csv", "secret.svg"):
        (folder / name).write_text(f"{SECRET}\n1\n")
    return folder


def receive(name="compare"):
    shutil.rmtree("received", ignore_errors=True)
    return shutil.copytree(FIXTURES / name, Path("received").resolve())


@contextmanager
def edited(file):
    parse, spell = (json.loads, json.dumps) if file.suffix == ".json" else (yaml.safe_load, yaml.safe_dump)
    content = parse(file.read_text())
    yield content
    file.write_text(spell(content))


def link(path, target):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize("file", ["answers.json", "run.json"])
def test_a_table_name_cannot_lead_outside(private, cli, file):
    folder, name = receive(), "../../private/secret"
    with edited(folder / file) as content:
        content["tables"][name] = content["tables"]["scores"]
    with untouched(private):
        for done in (cli("report", folder), cli("diff", folder, folder)):
            assert (done.status, "leads out of the folder" in done.err) == (2, True)


def test_a_figure_name_cannot_lead_outside(private, cli):
    folder = receive()
    with edited(folder / "config.yaml") as config:
        config["experiment"]["name"] = "a_plugin"  # so that the stored figures are kept
    (folder / "figures").mkdir()
    (folder / "figures/captions.json").write_text('{"../../private/secret": "A figure"}')
    with untouched(private):
        assert cli("report", folder).status == 2


def test_a_stored_figure_cannot_put_a_script_on_the_page(cli):
    folder = receive()
    with edited(folder / "config.yaml") as config:
        config["experiment"]["name"] = "a_plugin"
    (folder / "figures").mkdir()
    (folder / "figures/captions.json").write_text('{"one": "<script>caption()</script>"}')
    (folder / "figures/one.svg").write_text("<svg><script>figure()</script></svg>")
    assert cli("report", folder).status == 0
    assert not any(
        f"<script>{name}" in (folder / "report.html").read_text() for name in ("caption", "figure")
    )


@pytest.mark.parametrize(
    "name",
    [
        *(".report.html.part", "report.html", "figures", "tables", "tables/scores.csv", "config.yaml"),
        *("run.json", "answers.json", "requirements.txt", "run.log", ".lock"),
        *("journal.sqlite", "journal.sqlite-wal", "journal.sqlite-journal"),
    ],
)
def test_no_link_is_followed_out(private, cli, name):
    study = ["data=iris", "experiment=compare", "models=[logistic,baseline]", "experiment.repeats=2"]
    run = errbar.run(None, [*study, "report=false", "n_jobs=1"])
    run.folder.update(status="running")
    link(run.path / name, private if name in ("figures", "tables") else private / "secret")
    commands = ["resume"] if "journal" in name else ["runs", "report", "resume"]
    with untouched(private):
        assert {cli(command, run.path).status for command in commands} <= {0, 2}


def test_a_job_cannot_lie_outside(private, cli):
    folder = receive("long_sweep")
    link(folder / "1", private)
    with untouched(private):
        assert "not a numbered folder of its own" in cli("report", folder).err
    folder = receive("long_sweep")
    with edited(folder / "config.yaml") as config:
        config["jobs"] = [config["jobs"][0] | {"job": str(private / "made")}]
    with edited(folder / "run.json") as record:
        record["sweep"] = record["sweep"][:1]
    with untouched(private):
        assert cli("rerun", folder).status == 2


def test_a_pipe_is_not_read(cli):
    folder = receive()
    (folder / "answers.json").unlink()
    os.mkfifo(folder / "answers.json")
    assert "is not a plain file" in cli("report", folder).err


@pytest.mark.parametrize("how", [["rerun", "received"], ["received/config.yaml"]])
def test_a_stored_config_chooses_neither_where_to_write_nor_a_cluster(private, cli, monkeypatch, how):
    monkeypatch.setitem(sys.modules, "errbar.parallel.cluster", None)  # so that using it is an error
    with edited(receive() / "config.yaml") as config:
        config |= {"output_dir": str(private), "backend": "dask", "scheduler": "a scheduler of the sender's"}
    with untouched(private):
        cli(*how, "report=false")
    assert [errbar.load(each).status for each in Path("outputs").glob("*/*")] == ["complete"]


def test_a_rerun_reads_no_file_that_the_run_did_not_record(private, cli):
    with edited(receive() / "config.yaml") as config:
        config["data"]["test_path"] = str(private / "secret.csv")
    with untouched(private):
        assert "did not use" in cli("rerun", "received").err


@pytest.mark.parametrize("command", ["rerun", "resume", "config.yaml"])
def test_a_plugin_is_imported_only_when_named_and_the_message_gives_the_command(cli, command):
    Path("my code").mkdir()
    Path("my code/mine.py").write_text(PLUGIN)
    Path("interrupt" if command == "resume" else "go on").touch()
    cli("plugins=my code", "experiment=mine", "report=false")
    (run,) = Path("outputs").glob("*/*")
    for name in ("imported", "interrupt"):
        Path(name).unlink(missing_ok=True)
    for name in [name for name in sys.modules if name.startswith("errbar_plugin_")]:
        del sys.modules[name]
    refused = cli(run / command) if command == "config.yaml" else cli(command, run)
    assert (refused.status, Path("imported").exists()) == (2, False)
    offered = shlex.split(refused.err.partition("run: errbar ")[2])
    assert (cli(*offered).status, Path("imported").exists()) == (0, True)


def test_check_says_when_it_imports_code(cli):
    Path("code").mkdir()
    Path("code/mine.py").write_text(PLUGIN)
    assert (
        f"Importing {Path('code/mine.py').absolute()}" in cli("check", "plugins=code", "experiment=mine").out
    )
    assert "Importing" not in cli("check", "study=demo").out


def places(node):
    """Every container and key within nested JSON values."""
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


ODD = st.sampled_from(
    [None, 0, -1, 1e300, True, "", "\0", "../private", "../../private/secret", [], [None], {}, {"a": []}]
)


def alter(folder, private, draw):
    file = draw(st.sampled_from(sorted(folder.glob("[!1-9]*")) + sorted(folder.glob("[0t]*/*"))))
    how = draw(st.sampled_from(["value", "value", "key", "cut", "bytes", "remove", "link"]))
    if how in ("value", "key") and file.suffix in (".json", ".yaml"):
        with edited(file) as content:
            node, key = draw(st.randoms(use_true_random=False)).choice(list(places(content)))
            if how == "key" and isinstance(node, dict):
                node[str(draw(ODD))] = node.pop(key)
            else:
                node[key] = draw(ODD)
    elif how == "link" or file.is_dir():
        link(file, draw(st.sampled_from([private, private / "secret.csv", private / "new", folder, file])))
    elif how == "remove":
        file.unlink()
    else:
        content = file.read_bytes()
        at = draw(st.integers(0, len(content)))
        file.write_bytes(
            content[:at] + (b"" if how == "cut" else draw(st.binary(max_size=4)) + content[at + 1 :])
        )


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["compare"] * 5 + ["long_sweep"]), st.data())
def test_an_altered_folder_gives_a_message_or_a_right_page(private, cli, name, data):
    folder = receive(name)
    alter(folder, private, data.draw)
    with untouched(private):
        report = cli("report", folder)
        others = [cli("diff", folder, FIXTURES / name), cli("runs", folder), cli("resume", folder)]
    for done in (report, *others):
        assert done.status == 0 or (done.status == 2 and "received" in done.err)
    if report.status == 0:
        page = (folder / "report.html").read_text()
        tables = [file.relative_to(FIXTURES / name) for file in (FIXTURES / name).glob("tables/*")]
        changed = any(digest(folder / each) != digest(FIXTURES / name / each) for each in tables)
        assert SECRET not in page
        assert "was changed after the run" in page or not changed


@pytest.fixture
def made_here():
    """A finished run of this release, and one that was interrupted."""
    study = ["data=iris", "experiment=compare", "models=[logistic,baseline]", "experiment.repeats=2"]
    runs = [errbar.run(None, [*study, "report=false", "n_jobs=1"]) for _ in range(2)]
    runs[1].folder.update(status="interrupted")
    runs[1].folder.remove("answers.json")
    return runs


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["rerun", "resume"]), st.data())
def test_an_altered_folder_is_rerun_or_resumed_or_refused(private, made_here, cli, command, data):
    folder = receive(made_here[command == "resume"].path)
    alter(folder, private, data.draw)
    with untouched(private):
        done = cli(command, folder)
        for name in ("status", "config", "tables", "answers", "predictions", "jobs", "differences"):
            with suppress(errbar.InputError):
                getattr(errbar.load(folder), name)
    assert done.status in (0, 2) or "The tables differ" in done.out, done.err


def digest(file):
    return hashlib.sha256(file.read_bytes()).digest()
