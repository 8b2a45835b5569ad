"""Counts of words, n-grams and neighbours."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, Unpack

from . import _options
from ._command import run_on
from ._results import Results
from ._scratch import scratch_file
from ._sources import Source

_CELLS_AT_A_TIME = 1 << 16


def count(source: Source, **options: Unpack[_options.Count]) -> Results[tuple[str, int]]:
    """Each n-gram of `n` words (by default 1), joined by spaces, with its count.

    They come in byte order, or the commonest first under `by="count"` and `top=K`. `min_count` leaves out
    rarer ones.
    """
    _options.check("count", options, _options.Count)
    with contextlib.ExitStack() as stack:
        lines = stack.enter_context(scratch_file(options))
        run_on(source, "count", options, stdout=lines)
        return Results("count", _counts(lines, b"\t"), stack.pop_all().close)


def _counts(lines: IO[bytes], separator: bytes) -> Iterator[tuple[str, int]]:
    lines.seek(0)
    for line in lines:
        words, _, number = line.rpartition(separator)
        yield words.decode("utf-8", "surrogateescape"), int(number)


def cooccur(source: Source, **options: Unpack[_options.Cooccur]) -> tuple[Any, list[str]]:
    """How often each word stands within `window` (by default 5) of each other, and the words.

    The matrix is a `scipy.sparse.csr_array`, whose row and column i are those of `words[i]`, the commonest
    word first. `min_count` removes rarer words, `weight="harmonic"` counts a pair as 1/distance, and
    `measure="ppmi"` gives positive pointwise mutual information. The result is in memory, beside `mem`.
    """
    _options.check("cooccur", options, _options.Cooccur)
    try:
        import numpy
        import scipy.sparse
    except ImportError as error:
        raise ImportError("cooccur() returns a SciPy matrix: pip install scipy") from error

    scratch = _options.scratch(options)[0]
    with tempfile.TemporaryDirectory(prefix="extsort-mr-", dir=scratch) as folder, scratch_file(options) as file:
        vocabulary = Path(options.get("save_vocab") or Path(folder, "vocabulary.txt")).absolute()
        run_on(source, "cooccur", {**options, "to": "glove", "save_vocab": vocabulary}, stdout=file)
        with open(vocabulary, "rb") as lines:
            words = [word for word, _ in _counts(lines, b" ")]

        # GloVe's records number the words from 1, and come by row and then by column.
        cell = numpy.dtype([("row", "i4"), ("column", "i4"), ("value", "f8")])
        total = file.seek(0, os.SEEK_END) // cell.itemsize
        are_counts = options.get("weight") != "harmonic" and options.get("measure") in (None, "sum")
        values = numpy.empty(total, "i8" if are_counts else "f8")
        columns = numpy.empty(total, "i4" if total < 1 << 31 else "i8")
        row_ends = numpy.zeros(len(words) + 1, columns.dtype)
        file.seek(0)
        for start in range(0, total, _CELLS_AT_A_TIME):
            cells = numpy.frombuffer(file.read(_CELLS_AT_A_TIME * cell.itemsize), cell)
            values[start : start + len(cells)] = cells["value"]
            columns[start : start + len(cells)] = cells["column"] - 1
            rows, sizes = numpy.unique(cells["row"], return_counts=True)
            row_ends[rows] += sizes
        row_ends.cumsum(out=row_ends)
    return scipy.sparse.csr_array((values, columns, row_ends), shape=(len(words), len(words))), words
