"""A stop that one more setting ends."""

from typing import Any

from ..errors import InputError


class OpenChoiceError(InputError):
    """The table leaves open something that would sway the answer.

    `settings` is the safe choice under `data`, which `errbar init` makes, and `reason` says why.
    """

    def __init__(self, message: str, settings: dict[str, Any] | None = None, reason: str = "") -> None:
        super().__init__(message)
        self.settings, self.reason = settings or {}, reason
