"""Timing a block of code."""

from collections.abc import Callable
from time import perf_counter
from typing import Any


def humanize_duration(seconds: float) -> str:
    for unit, size in (("ns", 1e-9), ("us", 1e-6), ("ms", 1e-3)):
        if seconds < 1000 * size:
            return f"{seconds / size:.1f}{unit}"
    return f"{seconds:.3f}s" if seconds < 60 else f"{seconds:.1f}s"


def humanize_duration_hms(seconds: float) -> str:
    minutes, whole = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{whole:02}"


class Timer:
    """A context manager. With a label, it prints the time at the end."""

    def __init__(self, label: str | None = None, print_fn: Callable[[str], Any] = print) -> None:
        self.label, self.print_fn = label, print_fn
        self._started: float | None = None
        self._ended: float | None = None

    @property
    def time(self) -> float:
        """The seconds that the block took, or has taken so far."""
        return 0.0 if self._started is None else (self._ended or perf_counter()) - self._started

    def reset(self) -> "Timer":
        self._started, self._ended = perf_counter(), None
        return self

    __enter__ = reset

    def __exit__(self, *_: object) -> None:
        self._ended = perf_counter()
        if self.label:
            self.print_fn(f"{self.label} in {self}")

    def __str__(self) -> str:
        return humanize_duration(self.time)
