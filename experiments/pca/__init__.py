"""What does reduction cost? Each model on all features, and on their leading principal components."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from sklearn.decomposition import PCA
from sklearn.metrics import roc_curve

import errbar
from errbar import Answer, Context, Finding, Headline, InputError, Interval, Model, Plot, Result, wording

from .drawing import draw

MAX_SIDE = 10_000  # the decomposition's cost is the cube of the table's shorter side
MAX_LISTED = 20  # components whose loadings are tabulated
NOTHING = 1e-12  # a share of the variance that is rounding error
FEATURES = ("all", "pca")

_CAPTIONS = {
    "scores": "Each model's test score on all features and on the components, with its interval.",
    "differences": "How much better all features score than the components; p tests for no difference.",
    "components": "Each component's share of the training rows' variance, and the running total.",
    "loadings": "The weight of each column in the leading components, whose overall signs are arbitrary.",
    "roc": "The points of each ROC curve; with several classes, the mean of each class against the rest.",
}


class _Leading(PCA):
    """An exact PCA that keeps fewer components where a sample, such as a tuning fold, has no more."""

    def fit_transform(self, X: np.ndarray, y: object = None) -> np.ndarray:
        self.set_params(n_components=min(self.n_components, *X.shape), svd_solver=_solver(X))
        return super().fit_transform(X)


@errbar.register("pca")
class Pca(errbar.Experiment):
    class Settings(errbar.Settings):
        variance: float = Field(gt=0, le=1)
        components: PositiveInt | None

    settings: Settings

    def check(self, context: Context) -> int:
        data, wanted = context.data, self.settings.components
        if len(self.changed("variance", "components")) == 2:
            raise InputError("experiment.components: give this or experiment.variance, not both.")
        if context.config.preprocess.impute == "none" and np.isnan(data.X).any():
            raise InputError("preprocess.impute: PCA cannot take missing numbers. Choose mean or median.")
        X = context.preprocessed(context.holdout().train).to_numpy()
        (rows, columns), varying = X.shape, np.count_nonzero(np.ptp(X, axis=0))
        if varying < 2:
            raise InputError(
                "data: pca needs two or more columns that vary in the training rows, and there are "
                f"{varying}."
            )
        if min(rows, columns) > MAX_SIDE:
            raise InputError(
                f"data: {rows:,} training rows by {columns:,} encoded columns are too many for pca; one "
                f"side must be at most {MAX_SIDE:,}. Lower preprocess.max_categories, or drop a column with "
                "many values."
            )
        if wanted is not None and wanted > min(rows - 1, columns):
            raise InputError(
                f"experiment.components: {wanted:,} is more than the {min(rows - 1, columns):,} that "
                f"{rows:,} training rows of {columns:,} columns can give. Lower it, or use "
                "experiment.variance."
            )
        return context.count_fits(2 * context.models, [context.holdout()])

    def run(self, context: Context) -> Result:
        metric, split = context.metric, context.holdout()
        shares, axes, names = _decompose(context.preprocessed(split.train))
        width = len(names)
        cumulative = np.minimum(shares.cumsum(), 1)
        fewest = int(np.searchsorted(cumulative, self.settings.variance - NOTHING)) + 1
        count = min(self.settings.components or fewest, len(shares))
        kept = f"{count:,} component{'s' * (count > 1)} in place of {width:,} columns"
        lead = f"Keeping {kept} holds {cumulative[count - 1]:.1%} of the variance"
        if count == width:
            lead = f"Nothing is reduced: all {count:,} components are kept. That only rotates the columns"

        models = [each for model in context.models for each in (model, _reduced(model, count))]
        keep = {metric.needs, "rank"} if _has_roc(context) else {metric.needs}
        found = context.evaluate("pca", models, [split], keep)
        scores, differences, curves, answers, headlines = [], [], [], [], []
        for i, label in enumerate(model.label for model in context.models):
            pair = found.predictions[2 * i, 0], found.predictions[2 * i + 1, 0]
            whole, reduced, cost = (
                found.score(2 * i),
                found.score(2 * i + 1),
                found.difference(2 * i, 2 * i + 1),
            )
            bar = context.min_effect(whole.estimate)
            scores += [(label, "all", width, *whole.ends), (label, "pca", count, *reduced.ends)]
            differences.append((label, *cost.ends, cost.p, bar))
            answers.append(_answer(context, label, found, lead, (whole, reduced, cost), bar))
            headlines.append(Headline.of(label, f"{metric.label} on the components", found, 2 * i + 1))
            curves += [
                _roc(context.data.y[split.test], each.rank).assign(model=label, features=features)
                for features, each in zip(FEATURES, pair, strict=True)
                if each.rank is not None
            ]
        tables = {
            "scores": pd.DataFrame(
                scores, columns=["model", "features", "components", "score", "low", "high"]
            ),
            "differences": pd.DataFrame(
                differences, columns=["model", "difference", "low", "high", "p", "min_effect"]
            ),
            "components": pd.DataFrame(
                {"component": np.arange(len(shares)) + 1, "explained": shares, "cumulative": cumulative}
            ),
            "loadings": _loadings(axes[: max(count, 3)], names),
        }
        if curves:
            tables["roc"] = pd.concat(curves, ignore_index=True)[["model", "features", "fpr", "tpr"]]
        return Result(
            question="Does reducing the features to principal components cost anything?",
            decision=_decision(answers, kept),
            answers=answers,
            tables=tables,
            method=self._method(context, split, count, cost),
            headlines=headlines,
            findings=list(self._findings(context, len(shares))),
            captions=_CAPTIONS,
            facts={"components": count},
        )

    def _findings(self, context: Context, rank: int) -> Iterator[Finding]:
        if context.config.preprocess.scale == "none":
            text = "The numbers are not scaled, so the components follow the columns with the largest units."
            yield Finding("unscaled_components", f"{text} preprocess.scale=standard weighs them alike.")
        if (self.settings.components or 0) > rank:
            text = f"Only {rank:,} components have any variance, as some columns follow from others"
            yield Finding("fewer_components", f"{text}; those {rank:,} were kept.")

    def _method(self, context: Context, split: errbar.Split, count: int, cost: Interval) -> str:
        which = f"the first {count:,}"
        if self.settings.components is None:
            which += f", the fewest that hold {wording.percent(self.settings.variance)} of the variance"
        text = (
            f"Preprocessing and principal components were fitted on the {len(split.train):,} training rows "
            f"alone. Every model was fitted once on all columns and once on components ({which}), and "
            f"scored on the same {len(split.test):,} test rows. The {wording.percent(context.level)} "
            f"interval of the difference ({cost.method}) is about these fitted models; another training set "
            "could give another. A yes needs the whole interval above the smallest loss worth acting on. "
            "Each component draws on every column, so none of them can go unmeasured."
        )
        if any(column.is_coded for column in context.data.columns):
            text += (
                " Categories enter as unscaled 0/1 columns, so a whole category column has at most the "
                "variance of one standardised number, and a rare value has little."
            )
        return text

    def figures(self, result: Result) -> Iterator[Plot]:
        return draw(result)


def _solver(X: np.ndarray) -> str:
    return "covariance_eigh" if len(X) >= X.shape[1] else "full"


def _decompose(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each component's share of the variance, the leading ones' axes, and the columns' names."""
    pca = PCA(svd_solver=_solver(table.to_numpy())).fit(table.to_numpy())
    shares = pca.explained_variance_ratio_[pca.explained_variance_ratio_ > NOTHING]
    return shares, pca.components_[: min(len(shares), MAX_LISTED)], list(table.columns)


def _reduced(model: Model, count: int) -> Model:
    return replace(model, label=f"{model.label} on components", transformer=_Leading(count))


def _has_roc(context: Context) -> bool:
    """Ranking several classes takes probabilities, and calibrating a model to get them would change it."""
    ready = all(hasattr(model.estimator, "predict_proba") for model in context.models)
    return context.data.task == "binary" or (context.data.task == "multiclass" and ready)


def _loadings(axes: np.ndarray, names: list[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product([range(1, len(axes) + 1), names], names=["component", "feature"])
    return index.to_frame(index=False).assign(loading=axes.ravel())


def _roc(y: np.ndarray, rank: np.ndarray) -> pd.DataFrame:
    if len(classes := np.unique(y)) < 2:
        fpr = tpr = np.empty(0)
    elif rank.ndim == 1:
        fpr, tpr, _ = roc_curve(y, rank)
    else:
        grid = np.linspace(0, 1, 501)
        mean = np.mean([np.interp(grid, *roc_curve(y == c, rank[:, c])[:2]) for c in classes], axis=0)
        fpr, tpr = np.r_[0, grid], np.r_[0, mean]
    return pd.DataFrame({"fpr": fpr, "tpr": tpr})


def _decision(answers: list[Answer], kept: str) -> str:
    costly, unsure = (
        [each.about for each in answers if each.answer == verdict] for verdict in ("yes", "unclear")
    )
    if costly:
        return f"Keep all the columns for {wording.listed(costly)}: using {kept} costs too much."
    if unsure:
        return (
            f"Keep all the columns for now: it is unclear what using {kept} costs {wording.listed(unsure)}."
        )
    return f"You can use {kept}, and lose nothing that matters."


def _answer(
    context: Context,
    label: str,
    found: errbar.Evaluation,
    lead: str,
    scores: tuple[Interval, ...],
    bar: float,
) -> Answer:
    whole, reduced, cost = scores
    verdict, reason = context.judge(cost, bar, found)
    if abs(cost.estimate) < NOTHING * abs(whole.estimate):
        cost = replace(cost, estimate=0.0)
    change = wording.change(cost.reversed())
    if cost.estimate < 0:
        reason = {
            "no": "Any loss is too small to matter.",
            "unclear": "A loss that matters is not ruled out.",
        }[verdict]
    name, before, after = context.metric.label, *(wording.number(each.estimate) for each in (whole, reduced))
    move = f"leaves {name} at {after}" if before == after else f"takes {name} from {before} to {after}"
    text = f"{lead}, and {move}: {change}. {reason}"
    if weak := context.against_nothing(whole):
        text += f" But on all columns the model scores {wording.span(whole)}{weak}."
    return Answer(label, verdict, text)
