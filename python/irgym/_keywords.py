"""Keywords made from the command line's options, so that an option is declared once, in Rust.

A call's keywords are written out as flags, and read by the parser that reads the command line.
"""

import inspect
import numbers
import operator
import os
import shlex
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from irgym._benchmark import PathLike
from irgym._native import Keyword

Words = str | Iterable[PathLike]


def words(value: Words) -> list[str]:
    """A string is split as a shell would split it."""
    return shlex.split(value) if isinstance(value, str) else [os.fsdecode(word) for word in value]


def paths(value: PathLike | Iterable[PathLike]) -> list[str]:
    return [os.fsdecode(path) for path in ([value] if isinstance(value, str | os.PathLike) else value)]


def _checked(value: Any, expected: type) -> Any:
    if not isinstance(value, expected):
        raise TypeError
    return value


def _real(value: float) -> float:
    return float(_checked(value, numbers.Real))


def _switch(value: bool) -> list[str]:
    # NumPy's booleans are no `bool`, but equal one.
    if value not in (True, False):
        raise TypeError
    return ["true" if value else "false"]


def _pairs(value: Mapping[str, object]) -> list[str]:
    items = _checked(value, Mapping).items()
    return [f"{key}={str(item).lower() if isinstance(item, bool) else item}" for key, item in items]


def _texts(value: str | Iterable[str]) -> list[str]:
    return [value] if isinstance(value, str) else [_checked(text, str) for text in value]


class Kind(NamedTuple):
    annotation: Any
    expected: str
    write: Callable[[Any], list[str]]
    """The value as it would be typed, once for each use of the flag. It raises `TypeError` for a wrong type."""
    read: Callable[[str], object] | None = None
    """Makes the signature's default from the declared one. Without this, the signature has `None`."""


KINDS = {
    "switch": Kind(bool, "True or False", _switch, lambda text: text == "true"),
    "integer": Kind(int, "an integer", lambda it: [str(operator.index(it))], int),
    "real": Kind(float, "a number", lambda it: [str(_real(it))], float),
    "fraction": Kind(float, "a fraction, such as 0.1 for 10%", lambda it: [f"{_real(it) * 100}%"]),
    "time": Kind(
        float | str,
        "a number of seconds, or a string such as '5m'",
        lambda it: [it if isinstance(it, str) else str(_real(it))],
    ),
    "text": Kind(str, "a string", lambda it: [_checked(it, str)], str),
    "texts": Kind(str | Iterable[str], "a string or a list of them", _texts),
    "words": Kind(Words, "a list of words, or a string to split", words),
    "command": Kind(
        Words, "a string or a list of words", lambda it: [it if isinstance(it, str) else shlex.join(words(it))]
    ),
    "path": Kind(PathLike, "a path", lambda it: [os.fsdecode(it)]),
    "paths": Kind(PathLike | Iterable[PathLike], "a path or a list of them", paths),
    "pairs": Kind(Mapping[str, object], "a dict", _pairs),
}


def flags(keywords: Iterable[Keyword], given: Mapping[str, Any]) -> list[str]:
    """The command line that means the same. `None` leaves an option at its default."""
    named, last = [], []
    for keyword in keywords:
        if (value := given.get(keyword.name)) is None:
            continue
        kind = KINDS[keyword.kind]
        try:
            texts = kind.write(value)
        except TypeError:
            raise TypeError(f"`{keyword.name}` takes {kind.expected}, not {value!r}") from None
        if keyword.kind == "switch":
            named += [] if texts == [keyword.default] else [keyword.flag]
        elif keyword.flag == "--":
            last = ["--", *texts]
        else:
            named += [f"{keyword.flag}={text}" for text in texts]
    return named + last


def declare(function: Any, keywords: Iterable[Keyword]) -> None:
    """Puts the keywords in the place of a function's `**` parameter, for `inspect.signature` and `help`."""
    signature = inspect.signature(function)
    own = {name: it for name, it in signature.parameters.items() if it.kind != it.VAR_KEYWORD}
    added = [keyword for keyword in keywords if keyword.name not in own]
    function.__signature__ = signature.replace(parameters=[*own.values(), *map(_parameter, added)])
    function.__doc__ = "\n\n".join([inspect.getdoc(function) or "", "\n".join(map(_help, added))])


def _parameter(keyword: Keyword) -> inspect.Parameter:
    kind = KINDS[keyword.kind]
    default = kind.read(keyword.default) if kind.read and keyword.default is not None else None
    annotation = kind.annotation | None if default is None else kind.annotation
    return inspect.Parameter(keyword.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _help(keyword: Keyword) -> str:
    if keyword.kind == "switch":
        head, text = f"{keyword.name}={keyword.default != 'true'} ({keyword.flag})", keyword.help
    else:
        head = f"{keyword.name} ({keyword.flag}): {KINDS[keyword.kind].expected}"
        text = keyword.help + ("" if keyword.default is None else f" [default: {keyword.default}]")
    return f"{head}\n    {text}"
