"""The calls that a vector env has under way, in its asynchronous mode."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from queue import SimpleQueue
from typing import Generic, TypeVar

from irgym.errors import UsageError

Result = TypeVar("Result")


class Flights(Generic[Result]):
    """At most one call for each env. They start in the order in which they were sent, and land as they finish."""

    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "irgym")
        self._owner = os.getpid()
        self._finished: SimpleQueue[int] = SimpleQueue()
        # Kept here until a whole batch is taken, so that Ctrl-C loses none of them.
        self._landed: list[int] = []
        self.calls: dict[int, Future[Result]] = {}

    @property
    def is_inherited(self) -> bool:
        """A forked process has none of the threads."""
        return self._owner != os.getpid()

    def send(self, index: int, call: Callable[[], Result]) -> None:
        self.calls[index] = self._pool.submit(call)
        self.calls[index].add_done_callback(lambda _: self._finished.put(index))

    def receive(self, count: int) -> list[tuple[int, Result]]:
        """The first to finish. If one of them raised, so does this, and the others stay for the next time."""
        if len(self.calls) < count:
            raise UsageError(f"recv needs {count} envs under way, and there are {len(self.calls)}: send to more")
        while len(self._landed) < count:
            self._landed.append(self._finished.get())
        for index in self._landed:
            if self.calls[index].exception():
                self._landed.remove(index)
                self.calls.pop(index).result()
        taken, self._landed = self._landed[:count], self._landed[count:]
        return [(index, self.calls.pop(index).result()) for index in taken]

    def settle(self) -> None:
        """Waits until no call is running. Their results stay."""
        wait(self.calls.values())

    def abandon(self) -> None:
        """Waits for the calls that have begun, and starts no other."""
        self._pool.shutdown(cancel_futures=True)
