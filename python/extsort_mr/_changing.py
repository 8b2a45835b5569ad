"""Refuses a change to an index from inside another, which would wait for its own caller's lock."""

import contextlib
import contextvars
import os
from collections.abc import Iterator

from ._options import StrPath

_CHANGING: contextvars.ContextVar[frozenset[str]] = contextvars.ContextVar("changing", default=frozenset())


@contextlib.contextmanager
def changing(path: StrPath) -> Iterator[None]:
    """Marks the body as a change to the index at `path`. Other threads' changes wait for it, as usual."""
    name, outer = os.path.realpath(path), _CHANGING.get()
    if name in outer:
        raise RuntimeError(
            f"{os.fsdecode(path)} cannot be changed from inside a change to it; make this call afterwards"
        )
    token = _CHANGING.set(outer | {name})
    try:
        yield
    finally:
        _CHANGING.reset(token)
