"""Scratch files. They have no names, so nothing is left of them however the process ends."""

import os
from collections.abc import Iterator, Mapping
from typing import IO, Any

from . import _options


def scratch_file(options: Mapping[str, Any], number: int = 0) -> IO[bytes]:
    """A file in `tmp`. If that is several directories, consecutive numbers take them in turn."""
    # It takes longer to import than this package, and a search never needs it.
    import tempfile

    folders = _options.scratch({"tmp": options.get("tmp")})
    return tempfile.TemporaryFile(dir=folders[number % len(folders)])


def write_block(file: IO[bytes], block: bytes) -> None:
    """Appends a block, after its length."""
    file.writelines([len(block).to_bytes(8), block])


def read_blocks(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    """The blocks between two offsets. Several readers can share a file, and it can grow meanwhile."""
    file.flush()
    while start < end:
        size = int.from_bytes(os.pread(file.fileno(), 8, start))
        yield os.pread(file.fileno(), size, start + 8)
        start += 8 + size
