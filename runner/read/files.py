"""Check, hash and read an input file of any format."""

import hashlib
from pathlib import Path

from ..errors import InputError, suggest
from .archive import File
from .settings import DataSettings
from .table import Notes, Table


def existing(setting: str, name: str) -> Path:
    path = Path(name)
    try:
        with path.open("rb"):
            return path
    except FileNotFoundError:
        near = suggest(path.name, (p.name for p in path.parent.glob("*") if p.is_file()))
        cure = near if near.startswith("Did you") else "Check the path."
        raise InputError(f"{setting}: there is no file {path}. {cure}") from None
    except OSError as error:
        raise InputError(f"{setting}: {path} cannot be read ({error.strerror}). Name a file.") from None


def file_digest(path: Path) -> str:
    digest, block = hashlib.sha256(), memoryview(bytearray(2**22))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(block):
            digest.update(block[:size])
    return digest.hexdigest()


def read_file(path: Path, settings: DataSettings, notes: Notes) -> Table:
    from .delimited import read_delimited
    from .formats import READERS

    file = File(path)
    try:
        return READERS.get(file.ending, read_delimited)(file, settings, notes)
    except (InputError, MemoryError):
        raise
    except UnicodeError:
        raise InputError(
            f"{path.name} is not text in a known encoding. If it is text, name its encoding, as in "
            "data.encoding=shift_jis. If it is another program's own format, save it as CSV."
        ) from None
    except Exception as error:  # Each library has errors of its own for a damaged file.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(f"{path.name} cannot be read: {cause}. Save it again, or as CSV.") from error
