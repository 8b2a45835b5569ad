"""MapReduce with Python's functions and objects."""

import contextlib
import functools
import itertools
import operator
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import GeneratorType
from typing import IO, Any, TypeAlias, TypeVar, Unpack

from . import _native, _options, _typed
from ._command import Command, reading
from ._progress import Progress
from ._results import Results
from ._scratch import read_blocks, scratch_file, write_block
from ._sorting import filling, sink
from ._sources import Source, Spooled, opened

K = TypeVar("K")
V = TypeVar("V")
R = TypeVar("R")
_Reducer: TypeAlias = Callable[[K, Iterator[V]], Iterable[R] | None]

# Blocks of input start small, so that even a little work is shared out, and grow so that more is combined.
_FIRST_BLOCK = 4 << 10
_LARGEST_BLOCK = 2 << 20

#: The part of the cap for a combiner's table.
_TABLE_DIVISOR = 6

#: The part of the cap for the blocks that other processes are mapping.
_BLOCKS_DIVISOR = 8


def map_reduce(
    source: Source,
    mapper: Callable[[Any], Iterable[tuple[K, V]] | None],
    reducer: Callable[[K, Iterator[V]], Iterable[R] | None],
    combiner: Callable[[V, V], V] | None = None,
    **options: Unpack[_options.MapReduce],
) -> Results[R]:
    """Groups the `(key, value)` pairs that `mapper(record)` yields, and gives what `reducer(key, values)` yields.

    Keys are grouped as a dict groups them. Numbers, strings, times and tuples of them reach the reducer in
    order. `values` is a lazy iterator, in input order.
    `combiner(a, b)` may fold neighbouring values of a key into one first, so it must be associative.

    An iterable's items are the records. A row of a table, or a record of JSON, CSV or Parquet, is a dict. Other
    files are read as lines, without their ends, unless `format` says otherwise. Over files, mappers run in
    `threads` processes. The call maps everything, and reducers run as the results are read.
    """
    _options.check("map_reduce", options, _options.MapReduce)
    for name, function in (("mapper", mapper), ("reducer", reducer), ("combiner", combiner or mapper)):
        if not callable(function):
            raise TypeError(f"the {name} must be a function, not {type(function).__name__}")
    cap, processes = _options.cap(options.get("mem")), _options.threads(options.get("threads"))
    options["tmp"] = _options.scratch(options)
    directory = _options.working_directory()
    progress = Progress("map_reduce", options)

    def map_block(block: bytes, push: Callable[[bytes], None]) -> None:
        records = _typed.load_lines(block)
        _native.map_pairs(records, mapper, combiner, cap // _TABLE_DIVISOR, lambda batch, _: push(batch))

    with opened(source, options) as inputs, filling(options, progress) as sorter:
        if isinstance(inputs, Iterator):
            for name in ("where", "types"):
                if options.get(name):
                    raise ValueError(
                        f"{name} is for files and tables; an iterable's items reach the mapper as they are"
                    )
            _native.map_pairs(inputs, mapper, combiner, cap // _TABLE_DIVISOR, sink(sorter, progress))
        else:
            if isinstance(inputs, Spooled) and options.get("threads") is None:
                # A table's library has threads that a fork would lose.
                processes = 1
            paths, flags, spooled = reading(inputs, options)
            flags = {**flags, "threads": 1, "prefer_lines": not flags.get("format")}
            with Command(
                ["binding", "records"], paths, flags, progress, directory, None, subprocess.PIPE, spooled
            ) as reader:
                # As objects in this process, a block's records may take twenty times its bytes.
                blocks = _blocks(reader, min(_LARGEST_BLOCK, cap // 256))
                if processes == 1:
                    for block in blocks:
                        map_block(block, sorter.push)
                else:
                    # Importing multiprocessing is slow, and nothing else needs it.
                    from ._workers import map_blocks

                    map_blocks(blocks, map_block, processes, cap // _BLOCKS_DIVISOR, sorter.push)
    held = contextlib.ExitStack()
    held.callback(sorter.close)
    return Results("map_reduce", _rounds(sorter, reducer, options, held), held.close)


def _blocks(reader: Command, largest: int) -> Iterator[bytes]:
    """The reader's JSON lines, in blocks that depend only on the input and `largest`."""
    unread, size, searched = bytearray(), _FIRST_BLOCK, 0
    while data := reader.read(1 << 18):
        unread += data
        while end := unread.find(b"\n", max(size, searched)) + 1:
            yield bytes(memoryview(unread)[:end])
            del unread[:end]
            size, searched = min(size + size // 4, largest), 0
        searched = len(unread)
    reader.wait()
    if unread:
        yield bytes(unread)


def _rounds(
    sorter: _native.Sorter, reducer: _Reducer[K, V, R], options: _options.Sorting, held: contextlib.ExitStack
) -> Iterator[R]:
    """Reduces every group. Keys that only have a hash in common take a further round each."""
    postponed: list[IO[bytes]] = []

    def postpone(batch: bytes) -> None:
        if not postponed:
            postponed.append(held.enter_context(scratch_file(options)))
        write_block(postponed[0], batch)

    while True:
        yield from _reduce(iter(functools.partial(sorter.groups, postpone), None), reducer)
        sorter.close()
        if not postponed:
            return
        with postponed.pop() as file, filling(options, Progress("map_reduce", options)) as sorter:
            held.callback(sorter.close)
            for batch in read_blocks(file, 0, file.tell()):
                sorter.push(batch)


def _reduce(groups: Iterable[list[tuple[int, K, list[V]]]], reducer: _Reducer[K, V, R]) -> Iterator[R]:
    flatten, current = itertools.chain.from_iterable, 0

    def lists(group: int, first: list[V], pieces: Iterator[tuple[int, K, list[V]]]) -> Iterator[list[V]]:
        yield first
        for _, _, values in pieces:
            yield values
        if group != current:
            raise RuntimeError("a key's values are gone once the next key has come; keep them with list(values)")

    for current, pieces in itertools.groupby(flatten(groups), operator.itemgetter(0)):
        _, key, first = next(pieces)
        results = reducer(key, flatten(lists(current, first, pieces)))  # noqa: B031
        if not isinstance(results, (GeneratorType, list)):
            _check_results(results)
        if results is not None:
            yield from results


def _check_results(results: object) -> None:
    """Refuses a single result that a reducer has returned, which would otherwise be taken apart."""
    if isinstance(results, tuple | str | bytes | Mapping) or not isinstance(results, Iterable | None):
        raise TypeError(f"a reducer must yield its results, or return a list of them, not a {type(results).__name__}")
