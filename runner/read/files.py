"""Check, hash and read an input file of any format."""

import hashlib
from pathlib import Path

from ..errors import InputError, suggest
from .settings import DataSettings
from .table import Notes, Table

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_COMPRESSED = {".gz", ".bz2", ".xz", ".zip"}


def existing(setting: str, name: str) -> Path:
    path = Path(name)
    try:
        with path.open("rb"):
            return path
    except FileNotFoundError:
        near = suggest(path.name, (p.name for p in path.parent.glob("*") if p.is_file()))
        cure = near if near.startswith("Did you") else "Check the path."
        raise InputError(f"data.{setting}: there is no file {path}. {cure}") from None
    except OSError as error:
        raise InputError(f"data.{setting}: {path} cannot be read ({error.strerror}). Name a file.") from None


def file_digest(path: Path) -> str:
    digest, block = hashlib.sha256(), memoryview(bytearray(2**22))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(block):
            digest.update(block[:size])
    return digest.hexdigest()


def read_file(path: Path, settings: DataSettings, notes: Notes) -> Table:
    from . import delimited, frames

    suffix = (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()
    if suffix in _WORKBOOKS:
        form, read = "a workbook", frames.read_workbook
    elif suffix in (".parquet", ".pq"):
        form, read = "Parquet", frames.read_parquet
    elif suffix in (".jsonl", ".ndjson", ".json"):
        form, read = "JSON" if suffix == ".json" else "JSON Lines", frames.read_json
    elif suffix == ".arff":
        form, read = "ARFF", frames.read_arff
    else:
        return delimited.read_delimited(path, settings, notes)
    try:
        return read(path, settings, notes)
    except (InputError, MemoryError):
        raise
    except UnicodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Name its encoding in data.encoding.") from None
    except Exception as error:  # Each library has errors of its own for a damaged file.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"{path.name} cannot be read as {form}: {cause}. Save it again, or as CSV."
        ) from error
