"""The names of `compiler_gym.errors`, for the errors of irgym that are raised in their place."""

import dataclasses
import json
from typing import Any

from irgym.errors import Error, InputError, MachineError, ResetNeededError

__all__ = [
    "BenchmarkInitError",
    "DatasetInitError",
    "DownloadFailed",
    "EnvironmentNotSupported",
    "ServiceError",
    "ServiceInitError",
    "ServiceIsClosed",
    "ServiceOSError",
    "ServiceTransportError",
    "SessionNotFound",
    "TooManyRequests",
    "UnknownBenchmarkError",
    "ValidationError",
]

ServiceError = Error
BenchmarkInitError = InputError
SessionNotFound = ServiceIsClosed = ResetNeededError
ServiceOSError = ServiceInitError = ServiceTransportError = EnvironmentNotSupported = MachineError
DatasetInitError = DownloadFailed = TooManyRequests = MachineError


class UnknownBenchmarkError(InputError, LookupError):
    """A URI names a dataset or a program that does not exist."""


@dataclasses.dataclass(frozen=True)
class ValidationError:
    """Something that validation found. It is returned, and never raised."""

    type: str
    data: dict[str, Any] = dataclasses.field(default_factory=dict)

    def json(self) -> str:
        return json.dumps(dataclasses.asdict(self), default=str)

    def __lt__(self, other: "ValidationError") -> bool:
        return self.type < other.type
