"""Advisors: decorate one function with `@advisor`.

It takes a `Call`, and then its options. It returns whether to inline that call. Either answer is legal.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import TypeVar

from wit_world.imports import call_site

from ._module import Module

__all__ = ["Call", "advisor"]

Function = TypeVar("Function", bound=Callable[..., bool])

REGISTERED: list[Callable[..., bool]] = []


def advisor(function: Function) -> Function:
    REGISTERED.append(function)
    return function


@cache
def _feature_names() -> list[str]:
    return call_site.feature_names()


class Call:
    """The call that the inliner is asking about. `stock` is whether LLVM would inline it.

    `module` is the module as it is at this moment. Reading its tables takes a copy of it after each inlining.
    """

    def __init__(self, stock: bool) -> None:
        self.stock = stock
        self.module = Module()

    @cached_property
    def features(self) -> dict[str, int]:
        """MLGO's, in its order, such as `callee_users` and `cost_estimate`."""
        return dict(zip(_feature_names(), call_site.features(), strict=True))

    @property
    def caller_name(self) -> str:
        return call_site.caller_name()

    @property
    def callee_name(self) -> str:
        return call_site.callee_name()

    @property
    def caller(self) -> int:
        """The caller's row in the table `functions`."""
        return call_site.caller()

    @property
    def callee(self) -> int:
        return call_site.callee()

    @property
    def block(self) -> int:
        """The call's row in `blocks`."""
        return call_site.block()

    @property
    def instruction(self) -> int:
        """The call's row in `instructions`."""
        return call_site.instruction()
