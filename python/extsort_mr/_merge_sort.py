"""An external merge sort for keys that only Python can compare, such as those of `functools.cmp_to_key`.

Like the built-in `sorted`, it uses nothing but `<`.
"""

import contextlib
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, TypeAlias

from . import _options
from ._progress import Progress
from ._scratch import read_blocks, scratch_file, write_block

#: A key, and the pickle of either `(item, key)` or `(item,)`.
_Entry: TypeAlias = tuple[Any, bytes]

#: A file, and where a sorted run starts and ends in it.
_Run: TypeAlias = tuple[IO[bytes], int, int]

_BLOCK_BYTES = 16 << 10

# A key may keep its whole item alive. As objects, the two may be this many times larger than their pickle.
_EXPANSION = 16
_ENTRY_BYTES = 256


class MergeSort:
    """Sorts `(item, key)` pairs by their keys, stably, in a third of `mem`."""

    def __init__(self, key: Callable[[Any], Any] | None, reverse: bool, options: _options.Sorting) -> None:
        self._key, self._reverse, self._options = key, reverse, options
        self._cap = _options.cap(options.get("mem"))
        self._compress = bool(options.get("compress"))
        self._keys_pickle = key is not None
        self._files: list[IO[bytes]] = []
        self._largest = 0

    def sort(self, pairs: Iterable[tuple[Any, Any]], progress: Progress) -> Iterator[Any]:
        """Reads all the pairs, and gives their items lazily."""
        entries: list[_Entry] = []
        runs: list[_Run] = []
        held = 0
        for count, (item, key) in enumerate(pairs):
            data = self._pickle(item, key)
            entries.append((key, data))
            held += _ENTRY_BYTES + _EXPANSION * len(data)
            if held > self._cap // 3:
                runs.append(self._write(self._in_order(entries), len(runs)))
                entries, held = [], 0
                progress.items(count)
        if not runs:
            return (pickle.loads(data)[0] for _, data in self._in_order(entries))
        runs.append(self._write(self._in_order(entries), len(runs)))
        entries.clear()
        fan_in = max(2, self._cap // 3 // (4 * _BLOCK_BYTES + _EXPANSION * self._largest))
        while len(runs) > fan_in:
            with self._new_files():
                groups = enumerate(runs[start : start + fan_in] for start in range(0, len(runs), fan_in))
                runs = [self._write(self._merge(group), number) for number, group in groups]
        return (item for _, _, item in self._merge(runs))

    def close(self) -> None:
        """Gives back the scratch space."""
        while self._files:
            self._files.pop().close()

    @contextlib.contextmanager
    def _new_files(self) -> Iterator[None]:
        """Sends the body's runs to new files, and then closes the old ones."""
        with contextlib.ExitStack() as old:
            while self._files:
                old.enter_context(self._files.pop())
            yield

    def _pickle(self, item: Any, key: Any) -> bytes:
        try:
            data = pickle.dumps((item, key) if self._keys_pickle else (item,), -1)
        except Exception:
            if not self._keys_pickle:
                raise
            # Such keys are made again from their items when the runs are merged.
            self._keys_pickle = False
            return self._pickle(item, key)
        if len(data) > self._largest:
            self._largest = len(data)
            if 16 * len(data) > self._cap:
                raise MemoryError(f'an item of {len(data):,} bytes needs mem="{(len(data) >> 16) + 1}M" or more')
        return data

    def _in_order(self, entries: list[_Entry]) -> list[_Entry]:
        entries.sort(key=lambda entry: entry[0], reverse=self._reverse)
        return entries

    def _write(self, entries: Iterable[tuple[Any, ...]], number: int) -> _Run:
        number %= len(_options.scratch(self._options))
        if number == len(self._files):
            self._files.append(scratch_file(self._options, number))
        file = self._files[number]
        start = file.tell()
        for pickles in _in_blocks(entry[1] for entry in entries):
            block = pickle.dumps(pickles, -1)
            write_block(file, zlib.compress(block, 1) if self._compress else block)
        return file, start, file.tell()

    def _read(self, run: _Run) -> Iterator[tuple[Any, bytes, Any]]:
        """The key, the pickle and the item of each entry."""
        for block in read_blocks(*run):
            for data in pickle.loads(zlib.decompress(block) if self._compress else block):
                item, *key = pickle.loads(data)
                yield key[0] if key else item if self._key is None else self._key(item), data, item

    def _merge(self, runs: list[_Run]) -> Iterator[tuple[Any, bytes, Any]]:
        """A tree of two-way merges. `heapq.merge` finds ties by `==`, which a key need not define."""
        if len(runs) == 1:
            return self._read(runs[0])
        middle = len(runs) // 2
        return _merge_two(self._merge(runs[:middle]), self._merge(runs[middle:]), self._reverse)


def _in_blocks(pickles: Iterable[bytes]) -> Iterator[list[bytes]]:
    block, size = [], 0
    for data in pickles:
        block.append(data)
        size += len(data)
        if size >= _BLOCK_BYTES:
            yield block
            block, size = [], 0
    yield block


def _merge_two(earlier: Iterator[Any], later: Iterator[Any], reverse: bool) -> Iterator[Any]:
    waiting = next(later, None)
    for entry in earlier:
        while waiting is not None and (entry[0] < waiting[0] if reverse else waiting[0] < entry[0]):
            yield waiting
            waiting = next(later, None)
        yield entry
    if waiting is not None:
        yield waiting
        yield from later
