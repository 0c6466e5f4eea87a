"""The contract between the runner and an experiment."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ..config.schema import Settings
from ..config.usual import usual_settings
from ..store.result import Result

if TYPE_CHECKING:
    from ..report.plots import Plot
    from ..stats.metrics import Prediction
    from .context import Context


class Experiment:
    """One question. A subclass gives typed `Settings` and `run`, and usually `figures`."""

    #: Set by `register`.
    name: ClassVar[str]
    Settings: ClassVar[type[Settings]] = Settings
    data: ClassVar[Literal["needed", "optional", "unused"]] = "needed"
    #: Whether it can judge `data.predictions`, for which nothing can be refitted.
    given_predictions: ClassVar[bool] = False
    #: Whether a sweeper should minimise the headline number. None: as the metric has it.
    minimise: ClassVar[bool | None] = None

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    def check(self, context: "Context") -> int | None:
        """Refuse, with an InputError, what cannot be answered, and return the number of fits if it is known.

        It runs before the run folder is made. It may fill in `self.settings` from the data, and config.yaml
        then has those values.
        """
        return None

    def changed(self, *keys: str) -> list[str]:
        """Those of these settings that differ from their defaults in conf/."""
        usual = usual_settings(self.name)
        return [key for key in keys if getattr(self.settings, key) != usual[key]]

    def run(self, context: "Context") -> Result:
        """Do the work through `context.evaluate` and `context.map`. A resume calls this anew."""
        raise NotImplementedError

    def adjustment(self, result: Result, label: str) -> "Callable[[Prediction], Prediction] | None":
        """For `Run.fit`: what the stored result says to do to this model's predictions. It must pickle."""
        return None

    def figures(self, result: Result) -> Iterable["Plot"]:
        """Draw from `result` and `self.settings` alone, which is all that a stored run has."""
        return ()
