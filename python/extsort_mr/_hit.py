"""What a search returns."""

from functools import cached_property
from typing import Any, NamedTuple

from . import _native, _typed


class Match(NamedTuple):
    """Where a term, a prefix or a whole phrase of the query stands in a document's stored text."""

    #: The text field, if the index names its text fields.
    field: str | None
    #: The line that it starts on, from 1.
    line: int
    #: Its place in the text's UTF-8, as the command gives it.
    offset: int
    length: int
    #: Its place in characters, so that it is `text[start:end]`.
    start: int
    end: int


class Hit:
    """A document that answers a query.

    `snippet`, `record` and `matches` are read when they are first asked for, from the index as it was at
    the search. Each is None if the index does not store what it needs. A pickled hit takes them along.
    """

    def __init__(self, answer: _native.Answer, doc: int, id: str, score: float) -> None:
        self.id = id
        self.score = score
        self._answer = answer
        self._doc = doc

    @cached_property
    def snippet(self) -> str | None:
        """The extract that holds the most of the query's words. It needs `store` or `store_records`."""
        return self._answer.snippet(self._doc)

    @cached_property
    def record(self) -> Any:
        """The whole record, as a dict. It needs `store_records`."""
        text = self._answer.snapshot.record(self._doc)
        return text and _typed.load(text)

    @cached_property
    def matches(self) -> list[Match] | None:
        """Every match of the query, field by field and in order. They need `store` or `store_records`."""
        places = self._answer.matches(self._doc)
        if places is None:
            return None
        edges: dict[str | None, set[int]] = {}
        for field, _, offset, length in places:
            edges.setdefault(field, set()).update((offset, offset + length))
        at = {field: _characters(self._answer.snapshot.text(self._doc, field), it) for field, it in edges.items()}
        return [
            Match(field, line, lo, length, at[field][lo], at[field][lo + length]) for field, line, lo, length in places
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("id", "score", "snippet", "record", "matches")}

    def __eq__(self, other: object) -> bool:
        return (self.id, self.score) == (other.id, other.score) if isinstance(other, Hit) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"


def _characters(utf8: bytes, offsets: set[int]) -> dict[int, int]:
    """How many characters come before each of these offsets."""
    counts, last, count = {}, 0, 0
    for offset in sorted(offsets):
        count += len(utf8[last:offset].decode("utf-8", "surrogateescape"))
        counts[offset], last = count, offset
    return counts
