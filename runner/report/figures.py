"""Draw figures in errbar's style, and store each as PNG and SVG."""

import io
import json
import warnings
from collections.abc import Callable, Iterable

from ..store.folder import Folder, to_json
from .plots import GREY, INK, Plot

CAPTIONS = "figures/captions.json"

_STYLE = {
    "text.parse_math": False,  # a label such as $x^2$ stays text
    "text.usetex": False,
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "errbar",
    "font.size": 11,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "axes.titlesize": 11,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e8eb",
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "lines.markersize": 5,
}


def save_figures(folder: Folder, draw: Callable[[], Iterable[Plot]]) -> None:
    import matplotlib.style

    captions = {}
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for plot in draw():
            for ending, options in (
                ("png", {"pil_kwargs": {"compress_level": 2}}),
                ("svg", {"metadata": _NO_METADATA}),
            ):
                content = io.BytesIO()
                plot.figure.savefig(content, format=ending, dpi=150, **options)
                plot.figure.set_layout_engine(None)  # laid out once, for both
                folder.write(f"figures/{plot.name}.{ending}", content.getvalue())
            captions[plot.name] = plot.caption
    folder.write(CAPTIONS, to_json(captions))


def stored_figures(folder: Folder) -> list[tuple[bytes, str]]:
    """Each figure's SVG and caption."""
    index = folder.path / CAPTIONS
    captions = json.loads(index.read_bytes()) if index.exists() else {}
    files = {name: folder.path / "figures" / f"{name}.svg" for name in captions}
    return [(file.read_bytes(), captions[name]) for name, file in files.items() if file.exists()]


_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))
