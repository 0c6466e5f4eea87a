"""Draw figures in errbar's style, and store each as SVG and PNG."""

import io
import re
import threading
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ..parallel.isolation import counted_warnings
from ..store.folder import Folder, to_json
from .plots import GREY, INK, Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAPTIONS = "figures/captions.json"

_STYLE = {
    "text.parse_math": False,  # a label such as $x^2$ stays text
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "errbar",
    "font.size": 10.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "axes.titlesize": 11,
    "axes.titley": 1.0,  # a fixed place spares each drawing a search for one
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.w_pad": 0.07,  # on a phone, a figure reaches the edges of the screen
    "grid.color": "#e6e8eb",
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "lines.markersize": 5,
}
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))
#: matplotlib has one set of settings for all threads, so only one may draw at a time.
_DRAWING = threading.RLock()


def save_figures(folder: Folder, draw: Callable[[], Iterable[Plot]], *, png: bool = True) -> None:
    import matplotlib.style

    captions = {}
    # matplotlib warns of letters that its font lacks, which the browser sets all the same.
    with _DRAWING, matplotlib.style.context(["default", _STYLE]), counted_warnings():
        for plot in draw():
            _lay_out(plot.figure)
            folder.write(f"figures/{plot.name}.svg", _svg(plot.figure))
            if png:
                folder.write(f"figures/{plot.name}.png", _png(plot.figure))
            captions[plot.name] = plot.caption
    folder.write(CAPTIONS, to_json(captions))


def stored_figures(folder: Folder) -> list[tuple[bytes, str]]:
    """Each figure's SVG and caption."""
    captions = folder.read_json(CAPTIONS) if folder.has(CAPTIONS) else {}
    files = {f"figures/{name}.svg": caption for name, caption in captions.items()}
    return [(folder.read(file), caption) for file, caption in files.items() if folder.has(file)]


def _lay_out(figure: "Figure") -> None:
    """Once for both files. Left to `savefig`, the layout would cost each file a whole drawing more."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)


def _svg(figure: "Figure") -> str:
    """Without indentation, and with lines to a hundredth of a point, which takes a quarter off its size."""
    content = io.StringIO()
    figure.savefig(content, format="svg", metadata=_NO_METADATA)
    tight = re.sub(r">\s*\n\s*<", "><", content.getvalue())
    return re.sub(
        r'<path [^>]*?\bd="[^"]*"', lambda path: re.sub(r"(\.\d\d)\d+| (?=\n)", r"\1", path[0]), tight
    )


def _png(figure: "Figure") -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=150, pil_kwargs={"compress_level": 1})
    return content.getvalue()
