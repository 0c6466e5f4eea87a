"""What errbar tells the reader of an answer beside the answer."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """Something that the reader of an answer must know. docs/findings.md explains each code."""

    code: str
    text: str
    #: A warning can overturn the answer, and stands at the top of the report.
    severity: Literal["warning", "note"] = "note"
