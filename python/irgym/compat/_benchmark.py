"""Programs, with what CompilerGym's have besides: a parsed URI, `proto`, and validation callbacks."""

import contextlib
import copy
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import parse_qs, urlencode, urlsplit

from irgym import _benchmark, _native
from irgym._base import BaseEnv
from irgym._benchmark import Extras, PathLike
from irgym.compat._paths import left_out
from irgym.compat._proto import BenchmarkDynamicConfig, _commands_of, _config_of, _File, _Proto
from irgym.compat.errors import UnknownBenchmarkError, ValidationError
from irgym.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Self

ValidationCallback: TypeAlias = Callable[[Any], Iterable[ValidationError] | None]


class BenchmarkUri(_benchmark.BenchmarkUri):
    """Text of the form `SCHEME://DATASET/PATH?PARAMS#FRAGMENT`, given whole or in those parts."""

    def __new__(
        cls,
        text: str | None = None,
        *,
        scheme: str = "benchmark",
        dataset: str = "",
        path: str = "",
        params: dict[str, list[str]] | None = None,
        fragment: str = "",
    ) -> "Self":
        if text is None:
            text = f"{scheme}://{dataset}{'/' if path else ''}{path.removeprefix('/')}"
            text += (f"?{urlencode(params, doseq=True)}" if params else "") + (f"#{fragment}" if fragment else "")
        return super().__new__(cls, text)

    @classmethod
    def from_string(cls, uri: str) -> "Self":
        return cls(uri if "://" in uri else f"benchmark://{uri}")

    @classmethod
    def canonicalize(cls, uri: str) -> str:
        return str(cls.from_string(uri))

    @property
    def path(self) -> str:
        # A file's name may have `?` and `#` in it.
        return super().path if self.scheme == "file" else urlsplit(self).path

    @property
    def params(self) -> dict[str, list[str]]:
        return parse_qs(urlsplit(self).query)

    @property
    def fragment(self) -> str:
        return urlsplit(self).fragment


class Benchmark(_benchmark.Benchmark):
    """An `irgym.Benchmark` whose commands and checks a script may change. That holds from the next reset."""

    uri: BenchmarkUri
    _callbacks: tuple[ValidationCallback, ...] = ()
    _config: BenchmarkDynamicConfig | None = None
    _applied_config: BenchmarkDynamicConfig | None = None

    def __init__(self, uri: PathLike) -> None:
        super().__init__(uri)
        self.uri = BenchmarkUri(self.uri)

    @property
    def proto(self) -> _Proto:
        if self._config is None:
            commands = self.build, self.run
            self._config, self._applied_config = _config_of(*commands), _config_of(*commands)
        return _Proto(str(self.uri), _File(self._bitcode), self._config)

    def is_validatable(self) -> bool:
        return bool(self._callbacks) or self.run is not None

    def validation_callbacks(self) -> list[ValidationCallback]:
        return list(self._callbacks)

    def add_validation_callback(self, validation_callback: ValidationCallback) -> None:
        self._callbacks = (*self._callbacks, validation_callback)

    def validate(self, env: Any) -> list[ValidationError]:
        """What irgym's own checks and the callbacks find wrong with the env's state."""
        return [*map(ValidationError, BaseEnv.validate(env.unwrapped).problems), *self._call_back(env)]

    def ivalidate(self, env: Any) -> Iterator[ValidationError]:
        return iter(self.validate(env))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(left_out(f"Benchmark.{name}"))

    def _call_back(self, env: Any) -> tuple[ValidationError, ...]:
        return tuple(error for callback in self._callbacks for error in callback(env) or ())

    def _bitcode(self) -> bytes:
        with contextlib.closing(BaseEnv(self)) as env:
            env._start(None)
            return env.bitcode

    def _loaded(self) -> _native.Program:
        with looking_up():
            program = super()._loaded()
        if self._config and self._config != self._applied_config:
            program = self._program = program.with_commands(*_commands_of(self._config))
            self._applied_config, self._is_named = copy.deepcopy(self._config), False
        return program

    def _with(self, extras: Extras) -> "Benchmark":
        if self._config:
            self._loaded()
        benchmark = adopted(super()._with(extras))
        benchmark._callbacks = self._callbacks
        return benchmark


def adopted(benchmark: _benchmark.Benchmark) -> Benchmark:
    """The same program, as this module's class."""
    if isinstance(benchmark, Benchmark):
        return benchmark
    own = object.__new__(Benchmark)
    vars(own).update(vars(benchmark), uri=BenchmarkUri(benchmark.uri))
    return own


@contextlib.contextmanager
def looking_up() -> Iterator[None]:
    """Makes the error for a URI that names nothing a `LookupError`, which is what scripts catch."""
    try:
        yield
    except InputError as error:
        first_line = str(error).partition("\n")[0]
        if " has no program named " in first_line or first_line.startswith("there is no dataset named "):
            raise UnknownBenchmarkError(*error.args) from None
        raise
