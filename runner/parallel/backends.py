"""Workers on this machine, as joblib back ends."""

import os

from joblib.parallel import LokyBackend

from .worker import watch_parent


class Spawned(LokyBackend):
    """joblib's own workers, which it keeps between calls."""

    def __init__(self) -> None:
        super().__init__(inner_max_num_threads=1, initializer=watch_parent, initargs=(os.getpid(),))

    def abort_everything(self, ensure_ready: bool = True) -> None:
        # loky drops the waiting calls but not their numbers, and its thread then dies with a KeyError.
        # Under joblib's lock no further call is on its way in.
        numbers = self._workers._work_ids
        with self.parallel._lock, numbers.mutex:
            numbers.queue.clear()
        super().abort_everything(ensure_ready)
