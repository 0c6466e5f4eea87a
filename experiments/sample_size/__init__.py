"""How many test rows does it take to tell two accuracies apart? Arithmetic alone: nothing is fitted."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field

import errbar
from errbar import Answer, Context, Finding, Headline, InputError, Plot, Result, plots, proportion, wording

from . import power

percent = wording.percent

SMALLEST_GAP = 1e-6
FEW = 5  # expected rows of one kind, below which the normal approximation is rough
MAX_DRAWN_SIZES = 6

_NAMES = {"no_overlap": "intervals apart", "unpaired": "unpaired test", "paired": "paired test"}
_INTERVALS = {"wilson": "Wilson", "wald": "Wald", "exact": "Clopper-Pearson"}
_CAPTIONS = {
    "sizes": "The test rows that each model needs by each method, and the chance of then finding the gap.",
    "disagreement": "The rows that the paired test needs, from the least possible disagreement to the most.",
    "intervals": "The interval around each accuracy, were it measured on n rows.",
    "power": "The chance that each method finds the gap with n test rows.",
}


def _share(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError("expected a share from 0 to 1, such as 0.85 for 85%")
    return value


Share = Annotated[float, AfterValidator(_share)]
#: A method's name, the disagreement that it assumes (NaN unless paired), and its test.
Method = tuple[str, float, power.GapTest]


@errbar.register("sample_size")
class SampleSize(errbar.Experiment):
    class Settings(errbar.Settings):
        accuracy_a: Share
        accuracy_b: Share
        power: float = Field(ge=0.5, lt=1)
        disagreement: Annotated[list[Share], errbar.Listed, Field(min_length=1, max_length=8)] | None
        n: Annotated[list[Annotated[int, Field(ge=1, le=10**12)]], errbar.Listed, Field(min_length=1)]

    settings: Settings
    data = "unused"
    minimise = True

    @property
    def _accuracies(self) -> tuple[float, float]:
        return self.settings.accuracy_a, self.settings.accuracy_b

    def check(self, context: Context) -> int:
        a, b = self._accuracies
        if abs(a - b) < SMALLEST_GAP:
            raise InputError(
                f"experiment.accuracy_b: {b:g} is as good as equal to accuracy_a, and no test set tells "
                "equal models apart. Let them differ by the smallest gap that would matter."
            )
        least, _, most = power.disagreements(a, b)
        for share in self.settings.disagreement or ():
            if not least <= share <= most:
                raise InputError(
                    f"experiment.disagreement: models with accuracies {a:g} and {b:g} disagree on between "
                    f"{least:g} and {most:g} of the rows, so {share:g} cannot be."
                )
        self.settings.n = sorted(set(self.settings.n))
        return 0

    def run(self, context: Context) -> Result:
        settings, (a, b), level = self.settings, self._accuracies, context.level
        least, independent, most = power.disagreements(a, b)
        methods: list[Method] = [
            ("no_overlap", np.nan, power.no_overlap(a, b, level)),
            ("unpaired", np.nan, power.unpaired(a, b, level)),
            *(
                ("paired", share, power.paired(a, b, level, share))
                for share in sorted(set(settings.disagreement or [independent]))
            ),
        ]
        # The true accuracies' intervals part where the measured ones do so half the time.
        needed = [test.rows(0.5 if name == "no_overlap" else settings.power) for name, _, test in methods]
        sizes = pd.concat([_powers(m, [n]) for m, n in zip(methods, needed, strict=True)], ignore_index=True)
        steps = np.geomspace(max(min(needed) / 10, 1), 4 * max(needed), 60).round().astype(np.int64)
        curve = sorted({*steps.tolist(), *needed, *settings.n})
        shares = np.unique(np.linspace(least, most, 8).round(12))
        by_share = [power.paired(a, b, level, share).rows(settings.power) for share in shares]
        intervals = [
            (accuracy, n, method, found.low, found.high)
            for n in settings.n
            for accuracy in (a, b)
            for method in _INTERVALS
            for found in [proportion(accuracy, n, level, method)]
        ]
        rows = list(sizes.itertuples())[::-1]
        return Result(
            question=f"How many test rows does it take to tell {percent(a)} accuracy from {percent(b)}?",
            decision=f"Get {rows[0].n:,} test rows, and score both models on them.",
            answers=[
                *(Answer(_label(row), None, self._needed(row, by_share)) for row in rows),
                *(self._at(n, methods[-1], level) for n in settings.n),
            ],
            tables={
                "sizes": sizes,
                "disagreement": pd.DataFrame({"disagreement": shares, "n": by_share}),
                "intervals": pd.DataFrame(intervals, columns=["accuracy", "n", "method", "low", "high"]),
                "power": pd.concat([_powers(method, curve) for method in methods], ignore_index=True),
            },
            method=(
                f"Sizes come from the normal approximation, for two-sided tests at the {percent(1 - level)} "
                "level: McNemar's test where both models are scored on the same rows, and the z test of "
                "two proportions where each has its own. Disagreement is the share of rows that exactly "
                f"one model gets right. The {percent(level)} intervals are about one fitted model's "
                "accuracy: Wilson's holds its level on average, Wald's is too short near 0 and 100%, and "
                "the exact one (Clopper-Pearson) is never too short. Rows must be independent; several "
                "from one customer or patient count for less."
            ),
            headlines=[Headline(_label(row), "test rows needed", row.n) for row in rows],
            findings=list(self._findings(sizes)),
            captions=_CAPTIONS,
        )

    def _needed(self, row: Any, by_share: list[int]) -> str:
        if row.method == "no_overlap":
            return (
                f"The two accuracies' Wald intervals stop overlapping at {row.n:,} rows each. That is no "
                f"safe size: measured intervals would be apart only {row.power:.0%} of the time."
            )
        finds = f"find the gap {percent(self.settings.power)} of the time"
        if row.method == "unpaired":
            return f"If each model has its own test set, {row.n:,} rows each {finds}."
        text = f"If both models are scored on the same rows, {row.n:,} rows {finds}"
        if self.settings.disagreement:
            return f"{text}."
        return (
            f"{text}, supposing that their errors are unrelated. Models that err on the same rows need "
            f"fewer: the range is {by_share[0]:,} to {by_share[-1]:,}. Knowing how often they "
            "disagree would narrow it."
        )

    def _at(self, n: int, paired: Method, level: float) -> Answer:
        found = [proportion(accuracy, n, level) for accuracy in self._accuracies]
        first, second = (f"{percent(e.estimate)} could be {e.low:.1%} to {e.high:.1%}" for e in found)
        text = (
            f"A measured {first}, and {second} ({percent(level)} Wilson intervals). The paired test, at "
            f"{percent(paired[1])} disagreement, would find the gap {paired[2].power(n):.0%} of the time."
        )
        return Answer(f"with {n:,} rows", None, text)

    def _findings(self, sizes: pd.DataFrame) -> Iterator[Finding]:
        rarest = min(min(accuracy, 1 - accuracy) for accuracy in self._accuracies)
        rough = sizes[sizes["n"] * sizes["disagreement"].fillna(rarest) < FEW]
        if len(rough):
            names = ", ".join(_NAMES[name] for name in rough["method"].unique())
            text = f"Fewer than {FEW} rows of some outcome are expected, so these sizes are rough: {names}."
            yield Finding("rough_size", text)

    def figures(self, result: Result) -> Iterator[Plot]:
        yield self._power_curve(result.tables["sizes"], result.tables["power"])
        yield self._intervals(result.tables["intervals"], percent(result.facts["level"]))

    def _power_curve(self, sizes: pd.DataFrame, table: pd.DataFrame) -> Plot:
        made, axes = plots.figure()
        curves, entries = table.groupby(["method", "disagreement"], sort=False, dropna=False), []
        for i, (row, (_, curve)) in enumerate(zip(sizes.itertuples(), curves, strict=True)):
            at = [int(curve["n"].searchsorted(row.n))]
            style = plots.series(i) | {"linestyle": "--" if row.method == "paired" else "-"}  # they overlap
            (line,) = axes.plot(curve["n"], 100 * curve["power"], markevery=at, ms=7, **style)
            entries.append((line, _label(row)))
        wanted = axes.axhline(100 * self.settings.power, color=plots.GREY, linestyle=":")
        ticks = np.outer(10.0 ** np.arange(16), [1, 3]).ravel()
        within = ticks[(ticks >= table["n"].min()) & (ticks <= table["n"].max())]
        plots.log_axis(axes, within, most=7 if within[-1] < 1e6 else 3)
        axes.set(xlabel="Test rows (log scale)", ylabel="Chance of finding the gap (%)", ylim=(0, 102))
        plots.legend(made, [*entries, (wanted, "the power asked for")])
        return Plot("power", made, "The power of each method. A marker stands at the size it needs.")

    def _intervals(self, table: pd.DataFrame, level: str) -> Plot:
        sizes = self.settings.n[:MAX_DRAWN_SIZES]
        shown = table[table["n"].isin(sizes)]
        made, axes = plots.figure(height=1.2 + 0.9 * len(sizes))
        entries = []
        for i, (method, own) in enumerate(shown.groupby("method", sort=False)):
            rows, style = np.arange(len(own)) + 0.22 * (i - 1), plots.series(i)
            axes.hlines(rows, 100 * own["low"], 100 * own["high"], color=style["color"], linewidth=2)
            (dots,) = axes.plot(100 * own["accuracy"], rows, linestyle="", **style)
            entries.append((dots, _INTERVALS[method]))
        names = [f"{percent(accuracy)} of {n:,} rows" for n in sizes for accuracy in self._accuracies]
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="True accuracy (%)", ylim=(len(names) - 0.4, -0.6))
        axes.grid(axis="y", visible=False)
        plots.legend(made, entries)
        return Plot("intervals", made, f"Each measured accuracy with its {level} interval by three methods.")


def _powers(method: Method, sizes: list[int]) -> pd.DataFrame:
    name, share, test = method
    return pd.DataFrame({"method": name, "n": sizes, "power": test.power(sizes), "disagreement": share})


def _label(row: Any) -> str:
    shared = f", {percent(row.disagreement)} disagreement" if row.method == "paired" else ""
    return _NAMES[row.method] + shared
