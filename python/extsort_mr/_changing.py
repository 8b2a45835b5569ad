"""Refuses a change to an index from inside another, which would commit before it or be overwritten by it."""

import contextlib
import contextvars
import os
from collections.abc import Iterator

from ._options import StrPath

#: The path of each change that the running code is inside. A task that was started during a change inherits
#: this and may outlive the change, so each path is in a set that its change empties at the end.
_CHANGING: contextvars.ContextVar[tuple[set[str], ...]] = contextvars.ContextVar("changing", default=())


@contextlib.contextmanager
def changing(path: StrPath) -> Iterator[None]:
    """Marks the body as a change to the index at `path`. Other threads' changes take their turns, as usual."""
    own, outer = {os.path.realpath(path)}, _CHANGING.get()
    if own in outer:
        raise RuntimeError(
            f"{os.fsdecode(path)} cannot be changed from inside a change to it; make this call afterwards"
        )
    _CHANGING.set((*outer, own))
    try:
        yield
    finally:
        own.clear()
        _CHANGING.set(tuple(filter(None, _CHANGING.get())))
