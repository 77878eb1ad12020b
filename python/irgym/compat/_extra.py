"""The libraries of the `compat` extra."""

import contextlib
from collections.abc import Iterator


@contextlib.contextmanager
def from_extra() -> Iterator[None]:
    """Says how to install what an import inside it lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this part of irgym.compat needs {error.name}: pip install 'irgym[compat]'"
        ) from None
