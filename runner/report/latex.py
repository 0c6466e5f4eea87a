"""A ranking as LaTeX that needs no package, and that compiles alone or can be `\\input` into a paper."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..store.result import Result
from . import table_text
from .page_tables import score_grid

LATEX_FILE = "tables/results.tex"
#: What fits one table on a page.
MOST_MODELS, MOST_TABLES, MOST_PAIRS = 5, 18, 40

_OPENING = r"""% Compile this file as it is, or \input it into a paper.
\ifdefined\section\def\errbarend{}\else
\documentclass{article}\def\errbarend{\end{document}}
\begin{document}
\fi
"""
_SIGNS = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    "-": "-{}",
    "[": "{[}",
    "*": "{*}",
    "²": r"\textsuperscript{2}",
    "∞": r"\ensuremath{\infty}",
    "…": r"\dots{}",
}
#: The letters and the accents that LaTeX's default fonts have.
_LETTERS, _ACCENTS = "ßæÆœŒøØłŁ", "\u0300\u0301\u0302\u0303\u0307\u0308\u030a\u030c\u0327"
_ACCENT_COMMANDS = dict(zip(_ACCENTS, "`'^~.\"rvc", strict=True))


def escape(text: object) -> str:
    """Users' text as text. A character that pdflatex cannot set is written as its code, such as U+6F22."""
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(str(text).split()))))


def results_tex(ranked: Result) -> str:
    """The models by tables, best first and with intervals, and then the pairwise tests."""
    grid, pairs = score_grid(ranked), ranked.tables["pairs"]
    caption = (
        f"{ranked.captions['scores']} The best of each row is bold. {ranked.facts['ranking']['sentence']}"
    )
    floats = [
        _float(caption, "l" + "c" * len(some), _score_rows(grid, rows, some))
        for some in _chunks(range(len(grid["models"])), MOST_MODELS)
        for rows in _chunks(grid["rows"], MOST_TABLES)
    ]
    for rows in _chunks(table_text.cells(pairs), MOST_PAIRS):
        lines = [_row(map(escape, pairs.columns)), r"\hline"]
        lines += [_row([_name(a), _name(b), *(f"${_maths(x)}$" for x in rest)]) for a, b, *rest in rows]
        floats.append(_float(ranked.captions["pairs"], "llrrrr", lines))
    return _OPENING + "\\clearpage\n".join("".join(some) for some in _chunks(floats, 8)) + "\\errbarend\n"


def _score_rows(grid: dict[str, Any], rows: Sequence[dict[str, Any]], models: Sequence[int]) -> Iterator[str]:
    yield _row(["Data set", *(_name(grid["models"][j], "1.9cm", r"\centering") for j in models)])
    yield r"\hline"
    for row in rows:
        cells = [row["cells"][j] for j in models]
        ends = [f"$[{_maths(cell['low'])}, {_maths(cell['high'])}]$" for cell in cells]
        yield _row([_name(row["data"], "2.4cm"), *map(_score, cells)])
        yield _row(rf"{{\scriptsize {text}}}" for text in (escape(row["metric"]), *ends)) + "[2pt]"
    yield r"\hline"
    yield _row(["Mean rank", *(grid["ranks"][j] for j in models)])


def _score(cell: dict[str, Any]) -> str:
    score = _maths(cell["score"])
    return rf"$\mathbf{{{score}}}$" if cell["is_best"] else f"${score}$"


def _float(caption: str, columns: str, lines: Iterable[str]) -> str:
    start = [r"\begin{table}[htbp]", r"\centering\small\setlength{\tabcolsep}{3pt}"]
    start += [rf"\caption[]{{{escape(caption)}}}\smallskip", rf"\begin{{tabular}}{{{columns}}}", r"\hline"]
    return "\n".join([*start, *lines, r"\hline", r"\end{tabular}", r"\end{table}", ""])


def _name(text: str, width: str = "3.4cm", alignment: str = r"\raggedright") -> str:
    """A long name goes into a box, in which it may break after any of its signs."""
    if len(text) <= 13:
        return escape(text)
    breakable = escape(text).replace(r"\_", r"\_\allowbreak{}").replace(".", r".\allowbreak{}")
    return rf"\parbox[b]{{{width}}}{{{alignment} {breakable}}}"


def _maths(figures: str) -> str:
    return figures.replace(",", "{,}").replace("∞", r"\infty") or "{}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _chunks(items: Sequence, size: int) -> list[Sequence]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if " " <= character <= "~" or character in _LETTERS:
        return character
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENT_COMMANDS:
        dotless = r"\i" if letter == "i" else letter
        return f"\\{_ACCENT_COMMANDS[accents[0]]}{{{dotless}}}"
    return f"(U+{ord(character):04X})"
