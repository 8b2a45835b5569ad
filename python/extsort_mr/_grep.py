"""Substrings and regular expressions in an index's stored text."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from . import _native, _options
from ._filters import Filter, conditions


class GrepMatch(NamedTuple):
    """One match of `Index.grep`. A line that `invert_match` selects, or one of context, is matched whole."""

    id: str
    #: The number, from 1, of the line that it starts on.
    line: int
    #: That line, without its line feed. Under `multiline`, all the lines that the match touches.
    text: str
    #: The text that matched.
    match: str
    #: The bytes of UTF-8 before the match, in the document's text or the field's.
    offset: int
    #: The bytes of the match.
    length: int
    #: The field, if the index names its text fields.
    field: str | None
    #: The file's name, if the document is one line of a file. `line` then counts in that file.
    file: str | None
    is_context: bool


class Matching(TypedDict, total=False):
    """The keywords that say what matches."""

    fixed: bool
    ignore_case: bool
    smart_case: bool
    word_regexp: bool
    line_regexp: bool
    invert_match: bool
    multiline: bool
    max_count: int | None
    filter: Filter | None
    field: str | None
    mem: _options.Size | None
    threads: int | None


class Showing(Matching, total=False):
    context: int
    before_context: int
    after_context: int


_SWITCHES = ("fixed", "ignore_case", "smart_case", "word_regexp", "line_regexp", "invert_match", "multiline")


def prepare(path: Path, pattern: str | Iterable[str], options: Mapping[str, Any]) -> _native.Grep:
    """A search that has not begun."""
    patterns = list(pattern) if isinstance(pattern, Iterable) and not isinstance(pattern, str | bytes) else [pattern]
    for it in patterns:
        if not isinstance(it, str):
            raise TypeError(f"a pattern is a str, not {type(it).__name__}")
    context = _count(options, "context", 0)
    flags = {
        **{name: bool(options.get(name)) for name in _SWITCHES},
        "max_count": _count(options, "max_count", None),
        "before_context": _count(options, "before_context", context),
        "after_context": _count(options, "after_context", context),
        "field": options.get("field"),
        "threads": _options.threads(options.get("threads")),
        "mem": _options.cap(options.get("mem")),
    }
    return _native.Grep(path, [str(it) for it in patterns], conditions(options.get("filter")), flags)


def matches(search: _native.Grep) -> Iterator[GrepMatch]:
    while (batch := search.next_matches()) is not None:
        yield from map(GrepMatch._make, batch)


def _count(options: Mapping[str, Any], name: str, default: int | None) -> int | None:
    value = options.get(name)
    if value is not None and operator.index(value) < 0:
        raise ValueError(f"{name}={value}: expected a whole number from 0")
    return default if value is None else min(operator.index(value), 2**64 - 1)
