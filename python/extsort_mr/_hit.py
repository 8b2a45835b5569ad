"""What a search returns."""

from bisect import bisect
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

from . import _native, _typed

Facets: TypeAlias = dict[str, dict[str | int | float, int]]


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


class ItemMatch(Match):
    """A match in a field that is a list in the stored record. It is `record[field][item][start:end]`."""

    item: int


class Suggestion(NamedTuple):
    """A word that completes a prefix, and how many documents have it."""

    word: str
    documents: int


class Hit:
    """A document that answers a query.

    All but `id` and `score` is read when it is first asked for, from the index as it was at the search.
    Each part is None if the index does not store what it needs. A pickled hit takes them along.
    """

    def __init__(self, answer: _native.Answer, place: int, id: str, score: float) -> None:
        self.id = id
        self.score = score
        self._answer = answer
        self._place = place

    @cached_property
    def snippet(self) -> str | None:
        """The extract that holds the most of the query's words. It needs `store` or `store_records`."""
        return self._answer.snippet(self._place)

    @cached_property
    def html(self) -> str | None:
        """The snippet, escaped for a page, with `<mark>` around the matches."""
        return self._answer.html(self._place)

    @cached_property
    def snippet_matches(self) -> list[tuple[int, int]] | None:
        """The start and end of each match in `snippet`."""
        return self._answer.snippet_matches(self._place)

    @cached_property
    def record(self) -> Any:
        """The whole record, as a dict. It needs `store_records`."""
        text = self._answer.snapshot.record(self._doc)
        return text and _typed.load(text)

    @cached_property
    def matches(self) -> list[Match] | None:
        """Every match of the query, field by field and in order. They need `store` or `store_records`."""
        places = self._answer.matches(self._place)
        if places is None:
            return None
        edges: dict[str | None, set[int]] = {}
        for field, _, offset, length in places:
            edges.setdefault(field, set()).update((offset, offset + length))
        at = {field: _characters(self._answer.snapshot.text(self._doc, field), it) for field, it in edges.items()}
        matches = [
            Match(field, line, lo, length, at[field][lo], at[field][lo + length]) for field, line, lo, length in places
        ]
        starts = {field: _item_starts(self.record, field) for field in edges}
        return [_in_item(match, starts[match.field]) for match in matches]

    @property
    def _doc(self) -> int:
        return self._answer.doc(self._place)

    def __getstate__(self) -> dict[str, Any]:
        names = ("id", "score", "snippet", "html", "snippet_matches", "record", "matches")
        return {name: getattr(self, name) for name in names}

    def __eq__(self, other: object) -> bool:
        return (self.id, self.score) == (other.id, other.score) if isinstance(other, Hit) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"


class Hits(list[Hit]):
    """A page of hits, best first, with what is known of all the matches."""

    def __init__(self, answer: _native.Answer, found: list[tuple[str, float]], facets: Facets) -> None:
        super().__init__([Hit(answer, place, id, score) for place, (id, score) in enumerate(found)])
        #: For each field in `facets`, its commonest values among all the matches and their counts, commonest first.
        self.facets = facets
        self._answer = answer

    @cached_property
    def total(self) -> int:
        """The number of matching documents. Unless there are facets, they are counted only when it is read."""
        return self._answer.total()

    def __getstate__(self) -> dict[str, Any]:
        return {"facets": self.facets, "total": self.total}


def _item_starts(record: Any, field: str | None) -> list[int]:
    """Where each item of a list of strings starts in its field's text, which has a line for each."""
    items = record.get(field or "text") if record else None
    if not isinstance(items, list) or not all(isinstance(item, str | None) for item in items):
        return []
    return list(accumulate((len(item or "") + 1 for item in items), initial=0))


def _in_item(match: Match, starts: list[int]) -> Match:
    if not starts:
        return match
    item = bisect(starts, match.start) - 1
    placed = ItemMatch(*match._replace(start=match.start - starts[item], end=match.end - starts[item]))
    placed.item = item
    return placed


def _characters(utf8: bytes, offsets: set[int]) -> dict[int, int]:
    """How many characters come before each of these offsets."""
    counts, last, count = {}, 0, 0
    for offset in sorted(offsets):
        count += len(utf8[last:offset].decode("utf-8", "surrogateescape"))
        counts[offset], last = count, offset
    return counts
