"""The names of `compiler_gym.service` that have a meaning without a service."""

from types import SimpleNamespace

from irgym.compat.errors import (
    EnvironmentNotSupported,
    ServiceError,
    ServiceInitError,
    ServiceIsClosed,
    ServiceOSError,
    ServiceTransportError,
    SessionNotFound,
)

__all__ = [
    "ConnectionOpts",
    "EnvironmentNotSupported",
    "ServiceError",
    "ServiceInitError",
    "ServiceIsClosed",
    "ServiceOSError",
    "ServiceTransportError",
    "SessionNotFound",
]


class ConnectionOpts(SimpleNamespace):
    """Holds settings for RPC calls. They change nothing, as there are none: the limit is `timeout=` of `make`."""

    rpc_max_retries = init_max_attempts = 5
    retry_wait_seconds = 0.1
    retry_wait_backoff_exponent = 1.5
    init_max_seconds = local_service_port_init_max_seconds = local_service_exit_max_seconds = 30
    rpc_init_max_seconds = 3
    always_send_benchmark_on_reset = False
