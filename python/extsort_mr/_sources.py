"""What a source is, and which fields its texts and ids go in."""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from ._errors import warn
from ._options import StrPath, listed

Source: TypeAlias = StrPath | Iterable[Any]


def resolve(source: Source, options: Mapping[str, Any]) -> list[str] | Iterator[Any]:
    """The paths that `source` names, or else its items."""
    if isinstance(source, str | os.PathLike):
        return [os.fsdecode(source)]
    if isinstance(source, bytes | bytearray | Mapping):
        hint = "put one record in a list, or give .items() for ids and texts" if isinstance(source, Mapping) else ""
        raise TypeError(f"a source cannot be of type {type(source).__name__}; {hint or 'name a file by a str or Path'}")
    items = iter(_rows(source))
    first = list(itertools.islice(items, 1))
    if first and isinstance(first[0], os.PathLike):
        return [os.fsdecode(path) for path in itertools.chain(first, items)]
    if isinstance(source, Sequence) and first and all(_names_a_file(item) for item in itertools.islice(source, 3)):
        warn(f"strings in a list are texts, even {first[0]!r}; to read the files, give a list of Paths")
    for name in ("format", "globs", "encoding", "no_header", "checkpoint"):
        if first and options.get(name):
            raise ValueError(f"{name} is for files, and this source is an iterable")
    return itertools.chain(first, items)


def _names_a_file(item: object) -> bool:
    return isinstance(item, str) and len(item) < 4096 and "." in item and os.path.isfile(item)


def is_frame(value: object) -> bool:
    """Whether `value` is a table of pandas, Polars, pyarrow or the like. Iterating over one gives columns."""
    return hasattr(type(value), "columns")


def _rows(source: Any) -> Any:
    """A data frame's rows as dicts, or any other source as it is."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if polars and isinstance(source, polars.DataFrame):
        return source.iter_rows(named=True)
    if not (pandas and isinstance(source, pandas.DataFrame)):
        return source
    # A level of the index is a field if it has a name, as after `set_index("id")`.
    levels = [name for name in source.index.names if name is not None and name not in source.columns]
    columns = [*map(source.index.get_level_values, levels), *(column for _, column in source.items())]
    names = [*levels, *source.columns]
    return (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


class Layout(NamedTuple):
    """The fields in which a record holds the id and the text of an item that is not a dict."""

    id_field: str
    #: None if there are several text fields, and no telling which is meant.
    text_field: str | None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Layout":
        names = [str(name) for name in listed(options.get("fields")) or listed(options.get("text_fields"))]
        text_field = names[0] if len(names) == 1 else "text" if not names or "text" in names else None
        return cls(str(options.get("id_field") or "id"), text_field)

    def as_record(self, item: Any, position: int) -> dict[str, Any]:
        from ._values import as_record

        return as_record(item, position, self.id_field, self.text_field)


def as_value(value: Any) -> Any:
    from ._values import as_value

    return as_value(value)
