"""What a page carries so that it can stand for its run: the study, and a zip of the settings and tables."""

import base64
import io
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..config import catalogue
from ..config.tree import Tree, map_text
from ..config.yaml_text import dump_yaml, read_yaml
from ..errors import InputError
from ..read.settings import PATH_KEYS
from ..store.folder import Folder, Stored, to_json
from ..store.result import table_file
from .paths import LocalPaths

MAX_UNPACKED_BYTES = 2_000_000_000
_LINK = re.compile(rb'href="data:application/zip;base64,([\w+/=]*)"')
#: Of run.json, what a rerun needs and what is sure to hold no path.
_RECORDED = (
    *("format", "status", "started", "experiment", "versions", "platform", "study", "derived"),
    *("inputs", "plugins", "splits", "swept", "sweep", "error"),
)
#: Where and how it ran says nothing about a study, and may not suit the reader's machine.
_HERE = {"n_jobs": -1, "backend": "local", "scheduler": None, "report": True}


def study_text(config: Tree, record: Tree, paths: LocalPaths) -> str:
    """A study file that gives this run's tables when it lies beside the data."""
    study = paths.in_config(config)
    study = {key: value for key, value in study.items() if key not in (*_HERE, "output_dir", "cache")}
    data = study.get("data") or {}
    packaged = catalogue.look_up("data", data["name"]) if data.get("name") else None
    undone = read_yaml(packaged) if packaged else {}  # an empty key undoes what a packaged set says
    study["data"] = {key: value for key, value in data.items() if value not in (None, []) or key in undone}
    hashes = [(data.get(key) or "the DataFrame", digest) for key, digest in record["inputs"].items()]
    hashes += [(f"the plug-in {name}", digest) for name, digest in record["plugins"].items()]
    comments = "".join(f"# SHA-256 of {' '.join(str(name).split())}: {digest}\n" for name, digest in hashes)
    return comments + dump_yaml({key: value for key, value in study.items() if value not in (None, [], {})})


def stored_table(folder: Folder, name: str, paths: LocalPaths) -> bytes:
    """A table's CSV file. Only a sweep's own tables can hold paths, as swept values."""
    content = folder.read(table_file(folder, name))
    return paths.in_data(content.decode()).encode() if folder.is_sweep else content


def pack(folder: Folder, paths: LocalPaths) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for prefix, each in [("", folder), *((f"{job.path.name}/", job) for job in folder.jobs())]:
            for name, file in _files(each, paths):
                archive.writestr(zipfile.ZipInfo(prefix + name), file, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def is_lone_page(stored: Stored) -> bool:
    """Whether this is a page that has left its run folder."""
    path = Path(os.path.expanduser(stored))
    is_page = path.suffix.lower() in (".html", ".htm") and os.path.isfile(path)
    return is_page and not (path.name == "report.html" and path.with_name("run.json").exists())


def unpack(page: Path, folder: Folder) -> None:
    """Make `folder` the run that a page carries, with its data beside the page."""
    with Folder(page.parent).reading(page.name):
        if not (link := _LINK.search(page.read_bytes())):
            raise InputError(
                f"{page} carries no run. Ask for its run folder, or a page from errbar 0.2 or later."
            )
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(link[1]))) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{page} holds more than the limit of {MAX_UNPACKED_BYTES:,} bytes.")
            for name in archive.namelist():
                folder.write(name, archive.read(name))
        for each in (folder, *folder.jobs()):
            each.write("config.yaml", dump_yaml(_beside(each.read_config(), page.absolute().parent)))


def _files(folder: Folder, paths: LocalPaths) -> Iterator[tuple[str, str | bytes]]:
    record = folder.record | {"status": "complete" if folder.has("answers.json") else folder.record["status"]}
    yield "run.json", to_json(map_text(_recorded(record), paths.in_message))
    config = paths.in_config(folder.read_config())
    yield "config.yaml", dump_yaml(config | {key: value for key, value in _HERE.items() if key in config})
    if folder.has("answers.json"):
        answers = folder.read_json("answers.json")
        for headline in answers["headlines"]:
            headline.pop("evidence", None)  # it is large, and only the making of a sweep reads it
        yield "answers.json", to_json(map_text(answers, paths.in_message))
        for name in answers["tables"]:
            yield table_file(folder, name), stored_table(folder, name, paths)


def _recorded(record: Tree) -> Tree:
    kept = {key: record[key] for key in _RECORDED if key in record}
    return kept | ({"sweep": [_recorded(job) for job in kept["sweep"]]} if "sweep" in kept else {})


def _beside(config: Tree, place: Path) -> Tree:
    def found(value: Any) -> Any:
        return map_text(value, lambda name: str(place / name))

    moved = dict(config)
    if data := config.get("data"):
        moved["data"] = data | {key: found(data.get(key)) for key in PATH_KEYS}
    if "plugins" in config:
        moved["plugins"] = found(config["plugins"])
    if "jobs" in config:
        moved["jobs"] = [_beside(job, place) for job in config["jobs"]]
    return moved
