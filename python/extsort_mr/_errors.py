"""The command's and the library's messages as Python's exceptions and warnings."""

import os
import re
import sys
import warnings

from ._options import KEYWORDS

# A flag, with its value if that is clap's placeholder or part of a piece of advice.
_FLAG = re.compile(
    r"(?<![^\s(`'])(--[a-z][a-z0-9-]*|-[no])(?![\w/-]|\.\w)"
    r"(?: <[^>]+>| (\d+[KMGT]|\.[a-z.]*[a-z]|skip|tsv|csv|json|parquet|trec|html|text|lines)\b)?"
)


def about_objects(message: str, stream: str, name: str) -> str:
    """Speaks of the user's objects as `name`, where a message speaks of the `stream` that they crossed in."""

    def place(found: re.Match[str]) -> str:
        unit, number = ("item", found[1]) if found[1] else ("row", found[2])
        return f"{unit} {int(number) - 1} of {name}" if number else name

    return re.sub(stream + r"\b(?::(\d+)|, row (\d+))?", place, message)


def reword(message: str) -> str:
    """Puts keywords in place of flags, and the source in place of its scratch file."""

    def keyword(found: re.Match[str]) -> str:
        name = KEYWORDS.get(found[1])
        return found[0] if name is None else f'{name}="{found[2]}"' if found[2] else name

    return _FLAG.sub(keyword, about_objects(message, r"/dev/fd/\d+", "the source"))


def exception(kind: str, code: int | None, message: str, cap_scale: int = 1) -> Exception:
    """The exception for one of the library's errors. `code` is an errno."""
    if cap_scale > 1:
        message = re.sub(r"(?<=--mem )\d+", lambda size: str(int(size[0]) * cap_scale), message)
    message = reword(re.sub(r" \(os error \d+\)", "", message))
    match kind:
        case "Io":
            # Given a code, the constructor chooses a subclass such as FileNotFoundError.
            return OSError(message) if code is None else OSError(code, message)
        case "Memory":
            return MemoryError(message)
        case "Invalid" | "Input" | "Damaged" | "TooOld" | "TooNew":
            return ValueError(message)
        case _:
            return RuntimeError(message)


def failure(status: int, said: str) -> Exception:
    """The exception for a command that has ended without a word of its own: it has crashed, or refused its flags."""
    if said.startswith("error: "):
        paragraphs = said.removeprefix("error: ").split("\n\n")
        reasons = [it for it in paragraphs if not it.startswith(("Usage:", "For more information"))]
        return ValueError(reword(" ".join(" ".join(reasons).split())))
    ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    return ChildProcessError(f"the extsort-mr process {ending}" + (f": {said.strip()}" if said.strip() else ""))


def warn(message: str, may_raise: bool = True) -> None:
    """Issues a warning that points at the user's call. Unless it `may_raise`, a filter of "error" only shows it."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    try:
        warnings.warn(reword(message), stacklevel=level)
    except UserWarning as warning:
        if may_raise:
            raise
        warnings.showwarning(warning, UserWarning, frame.f_code.co_filename, frame.f_lineno)


def warn_of_commit(message: str) -> None:
    """Warns of a change that may already be committed. An exception would say that nothing has changed."""
    warn(message, may_raise=False)
