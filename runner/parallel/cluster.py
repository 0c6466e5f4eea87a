"""A Dask cluster as a joblib back end."""

from typing import Any

from distributed import Client
from joblib import parallel_config
from joblib.parallel import get_active_backend

from ..errors import InputError

CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, scheduler: str) -> None:
        try:
            self.client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"scheduler: no Dask scheduler answers at '{scheduler}' ({error}).") from None
        self._shared: Any = None
        self._backend: Any = None

    def backend(self, shared: Any) -> Any:
        """A back end whose workers each hold `shared`. It is sent once, however many stages use it."""
        if self._backend is None or shared is not self._shared:
            scatter = None if shared is None else [shared]
            with parallel_config(backend="dask", client=self.client, scatter=scatter):
                self._shared, self._backend = shared, get_active_backend()[0]
        return self._backend

    def close(self) -> None:
        self._backend = None
        self.client.close()
