"""The parts that figures are drawn from, so that all of them look alike and read in grey or on a phone."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: In inches. At 72 points to the inch this fills a 360-pixel phone, where 10-point text is 10 pixels high.
WIDTH = 5.0
INK, GREY = "#1f2328", "#6e7781"
# Okabe and Ito's colours, which stay apart under colour blindness, and four darker ones. Each series also
# has its own marker.
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#000000",
    "#882255",
    "#332288",
    "#999933",
)
MARKERS = "os^DvPX*<>h"
#: The characters that fit across a legend, and the room that an entry's mark takes of them.
_LEGEND_CHARACTERS, _HANDLE_CHARACTERS = 60, 7


@dataclass(frozen=True)
class Plot:
    #: The file's name in figures/, without an ending.
    name: str
    figure: "Figure"
    #: What it shows, and what its bands or bars are.
    caption: str


def figure(rows: int = 1, columns: int = 1, height: float = 3.4, **options: Any) -> tuple["Figure", Any]:
    """A figure of the page's width, and its axes as `Figure.subplots` returns them."""
    from matplotlib.figure import Figure

    made = Figure(figsize=(WIDTH, height), layout="constrained")
    return made, made.subplots(rows, columns, **options)


def panels(count: int, height: float = 2.1, **options: Any) -> tuple["Figure", list["Axes"]]:
    """A figure with `count` axes, two to a row."""
    rows = (count + 1) // 2
    made, axes = figure(
        rows, min(count, 2), 3.4 if count == 1 else height * rows + 0.4, squeeze=False, **options
    )
    if count % 2 and count > 1:
        axes[-1, -1].remove()
        axes[-2, -1].tick_params(labelbottom=True)
    return made, list(axes.flat)[:count]


def series(position: int) -> dict[str, Any]:
    """The colour and marker of the series at this position."""
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def wrap(text: object, width: int = 28, lines: int = 3) -> str:
    """A label that fits. A very long one loses its middle, since labels tend to differ at their ends."""
    label, most = " ".join(str(text).split()), width * lines - 2 * lines
    if len(label) > most:
        label = f"{label[: most // 2]}…{label[-(most // 2) :]}"
    return "\n".join(textwrap.wrap(label, width)) or " "


def legend(made: "Figure", entries: Sequence[tuple[Any, object]]) -> None:
    """A legend of (artist, label) below the axes, in as few rows as fit. The figure grows to hold it."""
    labels = [wrap(label, 28) for _, label in entries]
    widths = [max(map(len, label.splitlines())) + _HANDLE_CHARACTERS for label in labels]
    choices = (-(-len(labels) // rows) for rows in range(1, len(labels) + 1))
    columns = next(n for n in choices if sum(map(max, np.array_split(widths, n))) <= _LEGEND_CHARACTERS)
    chunks = np.array_split([label.count("\n") + 1.4 for label in labels], columns)
    made.set_figheight(made.get_figheight() + 0.16 * max(chunk.sum() for chunk in chunks))
    made.legend(
        [artist for artist, _ in entries],
        labels,
        loc="outside lower center",
        ncols=columns,
        columnspacing=1.2,
    )


def title(made: "Figure", text: object) -> None:
    """A line above the axes, for figures that differ only in whom they are about."""
    made.set_figheight(made.get_figheight() + 0.3)
    made.suptitle(wrap(text, 52, 1), fontsize=11)


def log_axis(axes: "Axes", ticks: ArrayLike, most: int = 6) -> None:
    """A log2 x axis, labelled at as many of `ticks` as there is room for."""
    values = np.unique(np.asarray(ticks, dtype=float))
    gap, kept = np.ptp(np.log(values)) / (most + 1), [values[-1]]
    for value in values[-2::-1]:
        if np.log(kept[-1] / value) >= gap:
            kept.append(value)
    axes.set_xscale("log", base=2)
    axes.set_xticks(kept, [f"{value:,.0f}" if value >= 1000 else f"{value:.3g}" for value in kept])
    axes.minorticks_off()


def labelled_rows(labels: Sequence[object], xlabel: str, room: float = 1) -> tuple["Figure", "Axes"]:
    """Empty axes with a row for each label, at y = 0, 1, ... from the top, each `room` lines or more high."""
    names = [wrap(label, 22, 4 if len(labels) <= 6 else 2) for label in labels]
    heights = [name.count("\n") + 1 for name in names]
    lines = max(room, *((above + below) / 2 for above, below in pairwise([1, *heights, 1])))
    made, axes = figure(height=0.9 + len(names) * (0.12 + 0.16 * lines))
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=wrap(xlabel, 32))
    axes.locator_params(axis="x", nbins=4)
    axes.grid(axis="y", visible=False)
    return made, axes


def interval_rows(
    labels: Sequence[object], estimate: ArrayLike, low: ArrayLike, high: ArrayLike, xlabel: str
) -> tuple["Figure", "Axes"]:
    """A dot and a bar for each label, from top to bottom."""
    made, axes = labelled_rows(labels, xlabel)
    rows = np.arange(len(labels))
    axes.hlines(
        rows, np.asarray(low, dtype=float), np.asarray(high, dtype=float), color=COLOURS[0], linewidth=2
    )
    axes.plot(estimate, rows, "o", color=COLOURS[0], markersize=7)
    return made, axes


def gain_rows(labels: Sequence[object], table: Any, gain: str, xlabel: str) -> "Figure":
    """`interval_rows` of a table's `gain`, `low` and `high`, beside zero and its `min_effect`."""
    made, axes = interval_rows(labels, table[gain], table["low"], table["high"], xlabel)
    zero, rows = axes.axvline(0, color=INK, linewidth=1), np.arange(len(table))
    bar = axes.vlines(table["min_effect"], rows - 0.5, rows + 0.5, color=COLOURS[1], linestyle="--")
    legend(made, [(zero, "no difference"), (bar, "worth acting on")])
    return made


def baseline(axes: "Axes", score: float | None) -> list[tuple[Any, str]]:
    """A dotted line at the score of doing nothing, if that is within the axes; and its legend entry."""
    low, high = axes.get_ylim()
    if score is None or not low <= score <= high:
        return []
    return [(axes.axhline(score, color=GREY, linestyle=":"), "doing nothing")]


def rein_in(axes: "Axes", values: ArrayLike) -> None:
    """Keep a few wild values, as from least squares on too few rows, from flattening all the others."""
    finite = np.asarray(values, dtype=float)
    finite = finite[np.isfinite(finite)]
    middle = np.median(finite)
    reach = 5 * max(abs(middle), float(np.median(np.abs(finite - middle))), 0.2 * (np.ptp(finite) <= 1))
    low, high = axes.get_ylim()
    if reach and (low < middle - reach or high > middle + reach):
        tame = finite[np.abs(finite - middle) <= reach]
        margin = 0.25 * (np.ptp(tame) or reach)
        axes.set_ylim(max(low, tame.min() - margin), min(high, tame.max() + margin))
        note = "Some values lie beyond\nthis axis; see the table"
        axes.text(0.99, 0.99, note, transform=axes.transAxes, ha="right", va="top", fontsize=9, color=GREY)
