"""The critical-difference diagram of a ranking over several tables (Demšar, 2006)."""

from ..store.result import Result
from . import plots
from .plots import Plot


def critical_difference(ranked: Result) -> Plot:
    """Each model hangs from its mean rank: the better half to the left, and the rest to the right."""
    ranking, cliques = ranked.tables["ranking"], ranked.facts["ranking"]["cliques"]
    ranks, count = ranking["mean_rank"].to_numpy(), len(ranking)
    labels = [
        f"{plots.wrap(model, 14)}\n{rank:.2f}" for model, rank in zip(ranking["model"], ranks, strict=True)
    ]
    left, step = (count + 1) // 2, 0.12 + 0.16 * (max(label.count("\n") for label in labels) + 1)
    top = 0.3 + 0.13 * len(cliques)
    depth = top + step * (left - 0.4)  # in inches, as the y axis is
    made, axes = plots.figure(height=depth + 0.7)
    margin = 0.03 * count
    for i, (rank, label) in enumerate(zip(ranks, labels, strict=True)):
        is_left = i < left
        y, edge = top + step * (i if is_left else count - 1 - i), 1 - margin if is_left else count + margin
        axes.plot([rank, rank, edge], [0, y, y], color=plots.GREY, linewidth=1, clip_on=False)
        side = {"xytext": (-3 if is_left else 3, 0), "ha": "right" if is_left else "left"}
        axes.annotate(
            label, (edge, y), textcoords="offset points", va="center", annotation_clip=False, **side
        )
    axes.plot(ranks, [0] * count, "o", color=plots.INK, clip_on=False)
    for i, (first, last) in enumerate(cliques):
        ends = [ranks[first] - margin / 3, ranks[last] + margin / 3]
        axes.plot(ends, [0.16 + 0.13 * i] * 2, color=plots.COLOURS[0], linewidth=4, solid_capstyle="round")
    axes.set(xlim=(1 - margin, count + margin), ylim=(depth, 0), xlabel="Mean rank", yticks=[])
    axes.set_xticks(range(1, count + 1, -(-count // 10)))
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)
    caption = (
        "Each model's mean rank, 1 being the best. A thick bar joins models that the tests cannot tell apart."
    )
    return Plot("critical_difference", made, caption)
