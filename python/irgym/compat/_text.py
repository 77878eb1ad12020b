"""Formatting text for a terminal."""

import csv
import io
import shlex
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from irgym.compat._extra import from_extra


class ShellFormatCodes:
    PURPLE, CYAN, DARKCYAN, BLUE, GREEN, YELLOW, RED = (f"\033[{code}m" for code in (95, 96, 36, 94, 92, 93, 91))
    BOLD, UNDERLINE, END = (f"\033[{code}m" for code in (1, 4, 0))


def emph(stringable: object) -> str:
    return f"{ShellFormatCodes.BOLD}{ShellFormatCodes.BLUE}{stringable}{ShellFormatCodes.END}"


def plural(quantity: float, singular: str, plural: str) -> str:
    return singular if quantity == 1 else plural


def indent(string: str, n: int = 4) -> str:
    return textwrap.indent(str(string), " " * n, lambda _: True)


def join_cmd(cmd: Iterable[object]) -> str:
    return shlex.join(map(str, cmd))


def truncate(string: str, max_line_len: int = 60, max_lines: int = 1, tail: bool = False) -> str:
    return truncate_lines(str(string).split("\n"), max_line_len, max_lines, tail)


def truncate_lines(lines: Iterable[str], max_line_len: int = 60, max_lines: int = 1, tail: bool = False) -> str:
    """The first lines, or with `tail` the last. Dots show where the end of something is missing."""
    every = list(lines)
    kept = every[-max_lines:] if tail else every[:max_lines]
    dotted = len(kept) - 1 if len(every) > max_lines and not tail else None
    return "\n".join(
        f"{line[: max_line_len - 3]}..." if len(line) > max_line_len or index == dotted else line
        for index, line in enumerate(kept)
    )


def tabulate(rows: Iterable[Iterable[Any]], headers: Sequence[str] = (), tablefmt: str = "grid") -> str:
    if tablefmt in ("csv", "tsv"):
        text = io.StringIO()
        csv.writer(text, "excel" if tablefmt == "csv" else "excel-tab").writerows([headers, *rows][not headers :])
        return text.getvalue()
    with from_extra():
        import tabulate as library
    return str(library.tabulate(rows, headers, tablefmt))
