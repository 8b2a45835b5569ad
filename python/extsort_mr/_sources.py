"""What a source is, and which fields its texts and ids go in."""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, NamedTuple, Protocol, TypeAlias

from . import _native, _options, _tables
from ._errors import warn
from ._options import StrPath, listed
from ._scratch import scratch_file


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class _LazyFrame(Protocol):
    def collect_schema(self) -> object: ...


Source: TypeAlias = StrPath | Iterable[Any] | _ArrowStream | _LazyFrame

#: The keywords that say how to read files. They mean nothing for Python's objects.
OF_FILES = ("format", "globs", "encoding", "header", "no_header")

#: The part of the cap in which a table is converted to Parquet.
_CONVERSION_DIVISOR = 32


class Spooled(NamedTuple):
    """Python's objects in a scratch file, which the command inherits."""

    file: IO[bytes]
    format: str

    @property
    def path(self) -> str:
        """What the command calls it."""
        return f"/dev/fd/{self.file.fileno()}"


#: Paths, a table's Parquet file, or items that have not been read yet.
Inputs: TypeAlias = list[str] | Spooled | Iterator[Any]


@contextlib.contextmanager
def opened(source: Source, options: Mapping[str, Any]) -> Iterator[Inputs]:
    """What `source` stands for."""
    if _tables.is_table(source):
        _refuse_file_options(options, "a table")
        with scratch_file(options) as file:
            rows = _tables.write_parquet(source, file, _options.cap(options.get("mem")) // _CONVERSION_DIVISOR)
            file.flush()
            yield rows or Spooled(file, "parquet")
    else:
        yield _paths_or_items(source, options)


def _paths_or_items(source: Any, options: Mapping[str, Any]) -> list[str] | Iterator[Any]:
    if isinstance(source, str | os.PathLike):
        return [os.fsdecode(source)]
    if isinstance(source, bytes | bytearray | Mapping):
        hint = "put one record in a list, or give .items() for ids and texts" if isinstance(source, Mapping) else ""
        raise TypeError(f"a source cannot be of type {type(source).__name__}; {hint or 'name a file by a str or Path'}")
    items = iter(source)
    first = list(itertools.islice(items, 1))
    if first and isinstance(first[0], os.PathLike):
        return [os.fsdecode(path) for path in itertools.chain(first, items)]
    if isinstance(source, Sequence) and first and all(names_a_file(item) for item in itertools.islice(source, 3)):
        why = f"strings in a list are texts, even {first[0]!r}; to read the files, give a list of Paths"
        if options.get("sync"):
            # The sync would delete the documents of those very files.
            raise ValueError(why)
        warn(why)
    if first:
        _refuse_file_options(options, "an iterable")
    return itertools.chain(first, items)


def _refuse_file_options(options: Mapping[str, Any], what: str) -> None:
    for name in (*OF_FILES, "checkpoint"):
        if options.get(name):
            raise ValueError(f"{name} is for files, and this source is {what}")


def names_a_file(item: object) -> bool:
    return isinstance(item, str) and len(item) < 4096 and "." in item and os.path.isfile(item)


def is_frame(value: object) -> bool:
    """Whether `value` is a table of pandas, Polars, pyarrow or the like. Iterating over one gives columns."""
    return hasattr(type(value), "columns")


class Layout(NamedTuple):
    """How items become records: the fields for the id and the text of one that is not a dict."""

    id_field: str
    #: None if there are several text fields, and no telling which is meant.
    text_field: str | None
    #: Whether the records are for an index, which stores a note of the types that JSON lacks with each.
    is_for_index: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any], is_for_index: bool = False) -> "Layout":
        names = [str(name) for name in listed(options.get("fields")) or listed(options.get("text_fields"))]
        text_field = names[0] if len(names) == 1 else "text" if not names or "text" in names else None
        return cls(str(options.get("id_field") or "id"), text_field, is_for_index)

    def write(self, items: Iterable[Any], sink: Callable[[bytes, int], object]) -> None:
        """Calls `sink(lines, count)` with batches of JSON lines, and the number of items so far."""
        _native.json_lines(items, *self, self._as_record, self._as_json, sink)

    @contextlib.contextmanager
    def spooled(self, items: Iterable[Any], options: Mapping[str, Any]) -> Iterator[Spooled]:
        """All the items, in a file of JSON lines."""
        with scratch_file(options) as file:
            self.write(items, lambda lines, _: file.write(lines))
            file.flush()
            yield Spooled(file, "json")

    def _as_record(self, item: Any, position: int) -> Any:
        return _values().as_record(item, position, self.id_field, self.text_field)

    def _as_json(self, value: Any) -> Any:
        return _values().as_indexed_json(value) if self.is_for_index else _values().as_json(value)


def as_text(value: Any) -> str:
    """The text that a field has for a scalar `value`, as an id or a keyword."""
    return str(_values().as_text(value))


@functools.cache
def _values() -> Any:
    """That module's imports are slow, and most programs never need it."""
    from . import _values

    return _values
