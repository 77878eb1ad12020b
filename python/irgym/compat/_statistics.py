"""Means that are 0 where they are undefined, as CompilerGym's are."""

import statistics
from collections.abc import Iterable

import numpy as np


def geometric_mean(array_like: Iterable[float]) -> float:
    values = list(array_like)
    return statistics.geometric_mean(values) if values and min(values) > 0 else 0.0


def arithmetic_mean(array_like: Iterable[float]) -> float:
    return float(np.mean(list(array_like) or [0]))


def stdev(array_like: Iterable[float]) -> float:
    """Of a population, not of a sample."""
    return float(np.std(list(array_like) or [0]))
