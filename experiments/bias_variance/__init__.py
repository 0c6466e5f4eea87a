"""Does the error come from bias or from variance? For polynomials on a known function, or models on data."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

import errbar
from errbar import Context, InputError, Plot, Result

from . import drawing as figures
from .models import ModelStudy
from .polynomials import PolynomialStudy

Order = Annotated[int, Field(ge=0, le=30)]
Bound = Annotated[float, Field(ge=-1e100, le=1e100)]


@errbar.register("bias_variance")
class BiasVariance(errbar.Experiment):
    class Settings(errbar.Settings):
        repeats: int = Field(ge=2)
        function: str = Field(coerce_numbers_to_str=True)
        domain: list[Bound] = Field(min_length=2, max_length=2)
        noise: float = Field(ge=0, le=1e100)
        points: int = Field(ge=1, le=1_000_000)
        orders: Annotated[list[Order], errbar.Listed, Field(min_length=1)]
        test_points: int = Field(ge=2, le=200)
        vary: dict[str, errbar.ParameterValues] | None
        loss: Literal["squared", "zero_one"] | None

    settings: Settings
    data = "optional"
    minimise = True

    def check(self, context: Context) -> int:
        settings = self.settings
        if not context.has_data and (settings.vary or settings.loss == "zero_one"):
            raise InputError(
                f"experiment.{'vary' if settings.vary else 'loss'}: this needs a table. Set data.path and "
                "data.target, or data=NAME. Without one, polynomials of experiment.orders are fitted."
            )
        made_up = self.changed("function", "domain", "noise", "points", "orders", "test_points")
        if context.has_data and made_up:
            raise InputError(
                f"experiment.{made_up[0]}: this is for polynomials on a known function, not for a table. "
                "To vary a model's complexity, use experiment.vary."
            )
        return self._study(context).check(context)

    def run(self, context: Context) -> Result:
        return self._study(context).run(context)

    def _study(self, context: Context) -> ModelStudy | PolynomialStudy:
        given = self.settings
        if context.has_data:
            by_default = not context.data.classes or context.metric.name == "brier"
            squared = given.loss == "squared" if given.loss else by_default
            return ModelStudy(given.repeats, given.vary or {}, squared)
        low, high = given.domain
        orders = sorted(set(given.orders))
        return PolynomialStudy(
            context.seed,
            given.repeats,
            given.function,
            (low, high),
            given.noise,
            given.points,
            orders,
            given.test_points,
        )

    def figures(self, result: Result) -> Iterator[Plot]:
        return figures.of_models(result) if "loss" in result.facts else figures.of_polynomials(result)
