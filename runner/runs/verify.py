"""Is this the same run? Its inputs before the work, and its tables after."""

import hashlib
import json
import os
import shlex
from typing import Any

import pandas as pd

from ..config.schema import RUNNING
from ..config.tree import Tree, flatten
from ..errors import InputError
from ..read.settings import PATH_KEYS
from ..store.folder import Folder
from ..store.result import edited_tables, load_result
from ..store.tables import is_time
from .plan import Plan

#: The keys that cannot change a study's numbers, given that its files are checked by their hashes.
OPERATIONAL = (*RUNNING, *(f"data.{key}" for key in PATH_KEYS))


def check_found(config: Tree, record: Tree, given: Tree) -> None:
    """Refuse a saved input that is nowhere to be found, or that the run's record does not know."""
    data = config["data"] or {}
    for key in (key for key in PATH_KEYS if data.get(key) and f"data.{key}" not in given):
        if key not in record["inputs"]:
            raise InputError(
                f"data.{key}: this run did not use {data[key]}. To do so, give data.{key}= yourself."
            )
        if not os.path.isfile(data[key]) and not data.get("name"):  # a packaged file is fetched
            raise InputError(
                f"data.{key}: there is no file {data[key]}, and none of that name and content near the run. "
                f"Put it beside the run's folder, or give its place with data.{key}=FILE."
            )


def check_unchanged(record: Tree, plan: Plan) -> None:
    """Refuse data that are not the ones in a stored run's record."""
    for key, digest in record["inputs"].items():
        if plan.inputs.get(key, digest) != digest:
            what = getattr(plan.config.data, key, "The DataFrame")
            raise InputError(
                f"{what} is not the data that this run used: its SHA-256 has changed. Give the original"
                f"{f' with data.{key}=' if key in PATH_KEYS else ''}, or start a new run on the new data."
            )


def study_digest(config: Tree) -> str:
    """The SHA-256 of the settings that can change the numbers."""
    settings = {key: value for key, value in flatten(config).items() if key not in OPERATIONAL}
    return hashlib.sha256(json.dumps(settings, default=str).encode()).hexdigest()


def study_changes(before: Tree, after: Tree) -> dict[str, tuple[Any, Any]]:
    """The settings that differ between two saved configs and can change the numbers."""
    a, b = flatten(before), flatten(after)
    changes = {key: (a.get(key), b.get(key)) for key in changed_keys(a, b)}
    moved = [key for key in changes if key in OPERATIONAL and (None not in changes[key] or "." not in key)]
    return {key: pair for key, pair in changes.items() if key not in moved}


def table_differences(old: Folder, new: Folder) -> list[str]:
    """A line for each table that differs, columns of measured time aside."""
    if old.is_sweep != new.is_sweep:
        return ["one is a sweep and the other a single run"]
    a, b = (load_result(each).tables if each.has("answers.json") else {} for each in (old, new))
    found = [f"{name}.csv is in only one of the runs" for name in sorted(set(a) ^ set(b))]
    found += [f"{name}.csv: {how}" for name in a if name in b and (how := _difference(a[name], b[name]))]
    for first, second in zip(old.jobs(), new.jobs(), strict=False):
        found += [f"job {first.path.name}, {line}" for line in table_differences(first, second)]
    return found


def likely_causes(old: Folder, new: Folder) -> list[str]:
    a, b = old.record, new.record
    causes = [change] if (change := method_change(a, b)) else []
    causes += [f"{path} was edited after its run" for each in (old, new) for path in edited_tables(each)]
    if a["study"] != b["study"]:
        causes.append("the settings differ from those that the first run used")
    causes += [f"the data differ (data.{key})" for key in changed_keys(a["inputs"], b["inputs"])]
    causes += [f"the plug-in {name} has changed" for name in changed_keys(a["plugins"], b["plugins"])]
    if a.get("splits") != b.get("splits"):
        causes.append("the splits differ: other rows were drawn for training or testing")
    for name in changed_keys(a["versions"], b["versions"]):
        causes.append(f"the version of {name} was {a['versions'].get(name)} and is {b['versions'].get(name)}")
    if a["platform"] != b["platform"]:
        causes.append(f"the platform was {a['platform']} and is {b['platform']}")
    for first, second in zip(old.jobs(), new.jobs(), strict=False):
        causes += likely_causes(first, second)
    return list(dict.fromkeys(causes))


def method_change(old: Tree, new: Tree) -> str | None:
    """What to say of two records if errbar's methods changed between them: they do with a minor version."""
    before, now = old["versions"]["errbar"], new["versions"]["errbar"]
    if before.split(".")[:2] == now.split(".")[:2]:
        return None
    return (
        f"errbar {before} made the first run, and version {now} changed the method, so its numbers can "
        f"differ. To get the old numbers, install {shlex.quote(f'errbar=={before}')} and that run's "
        "requirements.txt in a new environment, and rerun it there"
    )


def changed_keys(a: Tree, b: Tree) -> list[str]:
    return [key for key in a | b if a.get(key) != b.get(key)]


def _difference(a: pd.DataFrame, b: pd.DataFrame) -> str | None:
    if list(a.columns) != list(b.columns):
        return f"the columns differ ({', '.join(sorted(set(a.columns) ^ set(b.columns))) or 'in order'})"
    if len(a) != len(b):
        return f"{len(a):,} rows against {len(b):,}"
    names = [name for name in a.columns if not is_time(name)]
    a, b = a[names].astype(object), b[names].astype(object)
    rows, columns = (~((a == b) | (a.isna() & b.isna()))).to_numpy().nonzero()
    if not len(rows):
        return None
    row, column = rows[0], columns[0]
    count = "1 cell differs" if len(rows) == 1 else f"{len(rows):,} cells differ, first"
    return f"{count} in line {row + 2}, '{names[column]}': {a.iat[row, column]} against {b.iat[row, column]}"
