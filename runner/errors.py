"""The error that users can mend, and the wording that its messages share."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches


class InputError(ValueError):
    """Bad config or data. The message names the place, the value and the cure; the command exits 2."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that gives the nearest spelling among `choices`, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(str(word).casefold(), by_folded, n=1, cutoff=0.7):
        return f"Did you mean '{by_folded[near[0]]}'?"
    names = list(by_folded.values())
    more = f" and {len(names) - 20:,} more" if len(names) > 20 else ""
    return f"Choose from: {', '.join(names[:20])}{more}."


class RunError(RuntimeError):
    """Work began and could not be finished. The message is short, and run.log has the rest."""


class WorkerError(RunError):
    """A worker process was lost or is unfit. The study is not at fault, so a resume can finish it."""


def notify(text: str) -> None:
    """A line on stderr. Work goes on if that is closed."""
    with suppress(AttributeError, OSError, ValueError):
        sys.stderr.write(f"{text}\n")
        sys.stderr.flush()


def no_brackets(text: str, parts: Iterable[str] = ()) -> str:
    """What to say of a list that was typed as one text."""
    listed = ", ".join(parts or filter(None, map(str.strip, text.split(","))))
    return f"'{text:.80}' is read as one value. For several, write [{listed:.80}]."
