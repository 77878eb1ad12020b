"""The names of `compiler_gym.datasets`."""

from irgym.compat._benchmark import Benchmark, BenchmarkUri
from irgym.compat._datasets import Dataset, Datasets, FilesDataset
from irgym.compat.errors import BenchmarkInitError, DatasetInitError

__all__ = [
    "Benchmark",
    "BenchmarkInitError",
    "BenchmarkUri",
    "Dataset",
    "DatasetInitError",
    "Datasets",
    "FilesDataset",
]
