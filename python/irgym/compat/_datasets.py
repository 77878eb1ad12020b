"""irgym's datasets under CompilerGym's names, and datasets of a script's own."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from irgym import _datasets
from irgym._benchmark import PathLike
from irgym.compat._benchmark import Benchmark, BenchmarkUri, adopted, looking_up
from irgym.compat._command_line import make_benchmark
from irgym.compat.errors import UnknownBenchmarkError
from irgym.errors import UnknownNameError


class Dataset(_datasets.Dataset):
    """With a name alone it is irgym's dataset or folder of that name.

    With a description it is your own: override `benchmark_uris` and `benchmark_from_parsed_uri`.
    """

    name: str = ""
    description: str = ""
    license: str = ""
    deprecated = False

    def __init__(
        self,
        name: PathLike,
        description: str | None = None,
        license: str = "",
        site_data_base: PathLike | None = None,
        **_: Any,
    ) -> None:
        self._is_own = description is not None
        if description is None:
            super().__init__(name)
            name, description, license = self._dataset.uri(), self._dataset.description(), self._dataset.licence()
        self.name, self.description, self.license = os.fspath(name), description, license
        if site_data_base is not None:
            self.site_data_path = Path(site_data_base, self.scheme, BenchmarkUri.from_string(self.name).dataset)

    @property
    def scheme(self) -> str:
        return BenchmarkUri.from_string(self.name).scheme

    protocol = scheme

    @property
    def version(self) -> int:
        found = re.search(r"-v(\d+)$", self.name)
        return int(found[1]) if found else 0

    @property
    def installed(self) -> bool:
        return self._is_own or super().installed

    @property
    def size(self) -> int:
        return sum(1 for _ in self.benchmark_uris()) if self._is_own else super().size

    def install(self) -> None:
        if not self._is_own:
            super().install()

    def benchmarks(self) -> Iterator[Benchmark]:
        return map(self.benchmark if self._is_own else Benchmark, self.benchmark_uris())

    def benchmark(self, uri: str) -> Benchmark:
        if self._is_own:
            return self.benchmark_from_parsed_uri(BenchmarkUri.from_string(uri))
        with looking_up():
            return adopted(super().benchmark(uri))

    def benchmark_from_parsed_uri(self, uri: BenchmarkUri) -> Benchmark:
        if self._is_own:
            raise NotImplementedError(f"{type(self).__name__} has no benchmark_from_parsed_uri() of its own")
        return self.benchmark(uri)

    def random_benchmark(self, random_state: np.random.Generator | int | None = None) -> Benchmark:
        if not self._is_own:
            return adopted(super().random_benchmark(random_state))
        uris = list(self.benchmark_uris())
        return self.benchmark(uris[np.random.default_rng(random_state).integers(len(uris))])

    def __getitem__(self, uri: str) -> Benchmark:
        return self.benchmark(uri)

    def __iter__(self) -> Iterator[Benchmark]:
        return iter(self.benchmarks())


class FilesDataset(Dataset):
    """The files under a folder whose names end in `benchmark_file_suffix`, which their URIs leave out."""

    def __init__(self, dataset_root: PathLike, benchmark_file_suffix: str = "", **arguments: Any) -> None:
        super().__init__(**{"description": "", **arguments})
        self.dataset_root, self.benchmark_file_suffix = Path(dataset_root), benchmark_file_suffix

    def benchmark_uris(self) -> Iterator[str]:
        root, suffix = self.dataset_root, self.benchmark_file_suffix
        paths = sorted(path for path in root.rglob(f"*{suffix}") if path.is_file())
        return (f"{self.name}/{str(path.relative_to(root)).removesuffix(suffix)}" for path in paths)

    def benchmark_from_parsed_uri(self, uri: BenchmarkUri) -> Benchmark:
        path = Path(f"{self.dataset_root}{uri.path}{self.benchmark_file_suffix}")
        if not path.is_file():
            raise UnknownBenchmarkError(f"there is no program {uri}: {path} does not exist")
        return adopted(Benchmark.from_file(uri, path))


class Datasets(_datasets.Datasets):
    """irgym's datasets and those that were added, or else only the `datasets` given."""

    def __init__(self, datasets: Iterable[Dataset] | None = None) -> None:
        self._has_all = datasets is None
        self._own: dict[str, Dataset | None] = {_key(dataset.name): dataset for dataset in datasets or ()}
        """None for one that has been removed."""

    @property
    def size(self) -> int:
        return len(self)

    def dataset(self, name: PathLike) -> Dataset:
        key = _key(name)
        if key not in self._own and self._has_all:
            return Dataset(name)
        if (found := self._own.get(key)) is None:
            raise UnknownNameError(f"there is no dataset named {name}")
        return found

    def datasets(self, with_deprecated: bool = False) -> Iterator[Dataset]:
        known = {_key(it.name): Dataset(it.name) for it in super().datasets()} if self._has_all else {}
        return filter(None, (known | self._own).values())

    def benchmark(self, uri: PathLike) -> Benchmark:
        owner = self._owner_of(uri)
        return owner.benchmark(os.fspath(uri)) if owner else make_benchmark(uri)

    benchmark_from_parsed_uri = benchmark

    def benchmark_uris(self, with_deprecated: bool = False) -> Iterator[str]:
        return super().benchmark_uris()

    def benchmarks(self, with_deprecated: bool = False) -> Iterator[Benchmark]:
        return (adopted(benchmark) for dataset in self._at_hand() for benchmark in dataset.benchmarks())

    def random_benchmark(
        self, random_state: np.random.Generator | int | None = None, weighted: bool = False
    ) -> Benchmark:
        """Each dataset is as likely as any other, or with `weighted`, each program."""
        generator, datasets = np.random.default_rng(random_state), self._at_hand()
        if not weighted:
            return adopted(super().random_benchmark(generator))
        sizes = np.array([dataset.size for dataset in datasets])
        return adopted(datasets[generator.choice(len(sizes), p=sizes / sizes.sum())].random_benchmark(generator))

    def add(self, dataset: Dataset) -> Dataset:
        self[dataset.name] = dataset
        return dataset

    def __getitem__(self, name: PathLike) -> Dataset:
        return self.dataset(name)

    def __setitem__(self, name: str, dataset: Dataset) -> None:
        # A new dict, as the copies that forks have share the old one.
        self._own = self._own | {_key(name): dataset}

    def __delitem__(self, name: str) -> None:
        self._own = self._own | {_key(self[name].name): None}

    def __iter__(self) -> Iterator[Dataset]:
        return self.datasets()

    def __contains__(self, name: PathLike | _datasets.Dataset) -> bool:
        key = _key(str(name))
        return self._own[key] is not None if key in self._own else self._has_all and super().__contains__(name)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _owner_of(self, uri: object) -> Dataset | None:
        """The added dataset that a URI is in."""
        return self._own.get(BenchmarkUri.from_string(uri).dataset) if self._own and isinstance(uri, str) else None


def _key(name: PathLike) -> str:
    """A dataset's name without its scheme."""
    return os.fspath(name).rpartition("://")[2]
