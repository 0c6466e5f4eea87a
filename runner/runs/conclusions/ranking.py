"""A sweep of `compare` over several tables: the models ranked as papers rank them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...report.opening import setting_name
from ...report.wording import listed, p_value, percent
from ...stats import several_tables
from ...stats.across_runs import average
from ...stats.intervals.interval import Interval
from ...store.result import Result
from .best import TESTING_KEYS
from .jobs import QUESTION_KEYS, Scope, Score, grouped, shown

#: With more than this many, a model's settings are averaged over and not ranked one by one.
MOST_ENTRIES = 12

_METHOD = (
    "The models are ranked on each table by their score, averaged over any seeds. Friedman's test asks "
    "whether they differ at all. Each pair then gets Wilcoxon's signed-rank test over the tables, with "
    "Holm's correction for the number of pairs (Demšar 2006; Benavoli et al. 2016). Each table counts as one "
    "case, so the tables should be independent of each other, and not versions of one."
)


def ranking_of(scopes: Sequence[Scope]) -> Result | None:
    """Of the tables on which `compare` ran, by the first metric where that is swept too."""
    compared = [scope for scope in scopes if scope.jobs[0].config["experiment"]["name"] == "compare"]
    tables = [own[0] for own in grouped(compared, lambda scope: scope.jobs[0].table).values()]
    if len(tables) < 2:
        return None
    entries = [_entries(scope, by_setting=True) for scope in tables]
    if len(entries[0]) > MOST_ENTRIES:
        entries = [_entries(scope, by_setting=False) for scope in tables]
    everyone = list(dict.fromkeys(model for own in entries for model in own))
    models = [model for model in everyone if all(model in own for own in entries)]
    if len(models) < 2:
        return None
    merits = np.array(
        [[np.mean([score.merit for score in own[model]]) for model in models] for own in entries]
    )
    order = np.argsort(several_tables.ranks(merits).mean(axis=0), kind="stable")
    models, merits = [models[i] for i in order], merits[:, order]
    return _result(tables, entries, models, merits, [model for model in everyone if model not in models])


def _entries(scope: Scope, *, by_setting: bool) -> dict[str, list[Score]]:
    def label(score: Score) -> str:
        model, swept = score.headline.model, score.job.swept
        keys = [key for key in scope.keys_of(model) if by_setting and key not in (*TESTING_KEYS, "models")]
        return ", ".join([model, *(f"{setting_name(key, model)} {shown(swept[key])}" for key in keys)])

    return grouped(scope.scores, label)


def _result(
    tables: list[Scope],
    entries: list[dict[str, list[Score]]],
    models: list[str],
    merits: np.ndarray,
    left_out: list[str],
) -> Result:
    level, ranks = tables[0].level, several_tables.ranks(merits)
    friedman, gains = several_tables.friedman(merits), several_tables.signed_rank_pairs(merits, level)
    apart = np.zeros((len(models), len(models)), dtype=bool)
    for (a, b), gain in gains.items():
        apart[a, b] = (friedman is None or friedman.p < 1 - level) and (gain.p or 0) < 1 - level
    wins = (merits == merits.max(axis=1, keepdims=True)).sum(axis=0)
    ranking = pd.DataFrame({"model": models, "mean_rank": ranks.mean(axis=0), "wins": wins})
    pairs = pd.DataFrame(
        [(models[a], models[b], *gain.ends, gain.p) for (a, b), gain in gains.items()],
        columns=["a", "b", "difference", "low", "high", "p"],
    )
    scores = pd.DataFrame(
        [
            (_table_name(scope), model, own[model][0].headline.name, *_mean(own[model]).ends, rank)
            for scope, own, row in zip(tables, entries, ranks, strict=True)
            for model, rank in zip(models, row, strict=True)
        ],
        columns=["data", "model", "metric", "score", "low", "high", "rank"],
    )
    sentence = _sentence(ranking, len(tables), friedman, apart, level)
    missing = f" Left out, as they did not run on every table: {listed(left_out)}." if left_out else ""
    mixed = " The tables' metrics differ, so its size says little." if scores["metric"].nunique() > 1 else ""
    return Result(
        question=f"Which model is best over {len(tables):,} tables?",
        decision=sentence + missing,
        answers=[],
        tables={"ranking": ranking, "scores": scores, "pairs": pairs},
        method=_METHOD,
        captions={
            "ranking": "Each model's mean rank, 1 being the best, and the tables that it wins or ties on.",
            "scores": f"Each model's score on each table, with its {percent(level)} interval.",
            "pairs": f"How much better a is than b on a typical table (Hodges-Lehmann).{mixed} Wilcoxon's p "
            "and the interval are both corrected by Holm's method. An interval has no ends where the "
            "tables are too few.",
        },
        facts={
            "level": level,
            "ranking": {
                "sentence": sentence,
                "friedman": friedman and friedman._asdict(),
                "cliques": several_tables.cliques(apart),
            },
        },
    )


def _table_name(scope: Scope) -> str:
    return ", ".join(str(value) for key, value in scope.swept.items() if key not in QUESTION_KEYS)


def _mean(scores: list[Score]) -> Interval:
    return average([score.interval for score in scores])


def _sentence(
    ranking: pd.DataFrame,
    tables: int,
    friedman: several_tables.Friedman | None,
    apart: np.ndarray,
    level: float,
) -> str:
    models, best = list(ranking["model"]), ranking["mean_rank"].iloc[0]
    leaders = list(ranking["model"][ranking["mean_rank"] == best])
    verb = "rank" if leaders[1:] else "ranks"
    lead = f"{listed(leaders)} {verb} first over {tables:,} tables (mean rank {best:.2f})"
    beaten = [model for model, is_apart in zip(models, apart[0], strict=True) if is_apart]
    close = [model for model in models[1:] if model not in beaten]
    if beaten and not close:
        return f"{lead} and is better than {'every other model' if beaten[1:] else beaten[0]}."
    if beaten and not leaders[1:]:
        rivals = listed(close, word="or")
        return f"{lead} and is better than {listed(beaten)}, but cannot be told from {rivals}."
    if friedman is None:
        differ = ", but"
    elif friedman.p < 1 - level:
        differ = f"; the models do differ (Friedman's test, {p_value(friedman.p)}), but"
    else:
        differ = f", but that may be chance (Friedman's test, {p_value(friedman.p)}), and"
    fewest = several_tables.fewest_tables(len(models) * (len(models) - 1) // 2, level)
    if tables < fewest:
        return f"{lead}{differ} it takes at least {fewest} tables to show that one model beats another."
    return f"{lead}{differ} no one model leads by more than chance."
