"""The built-in `sorted`, for more than fits in memory."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, Unpack

from . import _native, _options
from ._progress import Progress
from ._results import Results

T = TypeVar("T")


@contextlib.contextmanager
def filling(options: _options.Sorting, progress: Progress) -> Iterator[_native.Sorter]:
    """A sorter for the body to fill, which is then ready to be read. An exception closes it."""
    cap, tmp = _options.cap(options.get("mem")), _options.scratch(options)
    sorter = _native.Sorter(cap, tmp, bool(options.get("compress")))
    try:
        yield sorter
        sorter.finish()
    except BaseException:
        sorter.close()
        raise
    finally:
        progress.clear()


def sink(sorter: _native.Sorter, progress: Progress) -> Callable[[bytes, int], None]:
    def push(batch: bytes, items: int) -> None:
        sorter.push(batch)
        progress.items(items)

    return push


def sorted(
    iterable: Iterable[T],
    /,
    *,
    key: Callable[[T], Any] | None = None,
    reverse: bool = False,
    **options: Unpack[_options.Resources],
) -> Results[T]:
    """What the built-in `sorted` gives, as a lazy iterator, while adding at most `mem` to the process.

    Items are anything that pickles, and come back as copies. Keys made of numbers, strings, bytes, times and
    tuples are the fastest. The call reads all of `iterable`, and spills to `tmp` what does not fit.
    """
    _options.check("sorted", options, _options.Resources)
    options["tmp"] = _options.scratch(options)
    items, reverse, progress = iter(iterable), bool(reverse), Progress("sorted", options)
    with filling(options, progress) as sorter:
        opaque = _native.sort_pairs(items, key, reverse, sink(sorter, progress))
    in_order: Iterator[T] = itertools.chain.from_iterable(iter(lambda: sorter.items(reverse), []))
    if opaque is None:
        return Results("sorted", in_order, sorter.close)

    # Only Python can compare this item's key. The earlier items go first, so ties keep their order.
    from ._merge_sort import MergeSort

    def keyed(items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
        return ((item, item if key is None else key(item)) for item in items)

    with contextlib.ExitStack() as stack, contextlib.closing(sorter):
        stack.callback(progress.clear)
        merge_sort = stack.enter_context(contextlib.closing(MergeSort(key, reverse, options)))
        in_order = merge_sort.sort(itertools.chain(keyed(in_order), [opaque], keyed(items)), progress)
        progress.clear()
        return Results("sorted", in_order, stack.pop_all().close)
