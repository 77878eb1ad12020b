"""`python -m irgym.compat SCRIPT [ARGUMENTS...]` runs a CompilerGym script unchanged."""

import os
import re
import sys
from pathlib import Path

USAGE = """usage: python -m irgym.compat SCRIPT [ARGUMENTS...]
       python -m irgym.compat -m MODULE [ARGUMENTS...]

Runs a CompilerGym script on irgym, which supplies the modules compiler_gym and gym."""


def interpreter_options() -> list[str]:
    """What stands before `-m irgym.compat`, such as `-u`."""
    words = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
    found = re.fullmatch(r"(.*)m\0?irgym\.compat", "\0".join(words), re.DOTALL)
    return [word for word in found[1].split("\0") if word != "-"] if found else []


def main() -> None:
    arguments = sys.argv[1:]
    if not arguments or arguments[0] in ("-h", "--help"):
        print(USAGE, file=sys.stdout if arguments else sys.stderr)
        sys.exit(0 if arguments else 2)
    if sys.flags.ignore_environment:
        sys.exit("error: the modules are supplied through PYTHONPATH, which -E and -I turn off")
    # A new interpreter gives the script all that `python SCRIPT` does, and its child processes inherit the path.
    folders = [str(Path(__file__).with_name("_supplied")), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    os.execv(sys.executable, [sys.executable, *interpreter_options(), *arguments])


if __name__ == "__main__":
    main()
