from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from typing import Any, Self, TypeAlias, final

__all__ = [
    "VERSION",
    "Answer",
    "Search",
    "Snapshot",
    "Sorter",
    "change",
    "json_lines",
    "map_pairs",
    "parse_cap",
    "sort_pairs",
]

_Sink: TypeAlias = Callable[[bytes, int], object]
_Top: TypeAlias = tuple[Answer, list[tuple[int, str, float]]]

VERSION: str

def parse_cap(text: str | None) -> int: ...
def change(
    path: str | PathLike[str], steps: bytes, mem: int, tmp: list[str], warn: Callable[[str], object]
) -> tuple[int, int, int]: ...
def json_lines(
    items: Iterable[Any],
    id_field: str,
    text_field: str | None,
    notes_types: bool,
    as_record: Callable[[Any, int], dict[str, Any]],
    as_json: Callable[[Any], tuple[Any, str | None]],
    sink: _Sink,
) -> None: ...
def sort_pairs(
    items: Iterator[Any], key: Callable[[Any], Any] | None, reverse: bool, sink: _Sink
) -> tuple[Any, Any] | None: ...
def map_pairs(
    records: Iterable[Any],
    mapper: Callable[[Any], Any],
    combiner: Callable[[Any, Any], Any] | None,
    table_bytes: int,
    sink: _Sink,
) -> None: ...

@final
class Sorter:
    def __new__(cls, cap: int, tmp: list[str], compress: bool) -> Self: ...
    def push(self, batch: bytes) -> None: ...
    def finish(self) -> None: ...
    def items(self, reverse: bool) -> list[Any]: ...
    def groups(self, postpone: Callable[[bytes], object]) -> list[tuple[int, Any, list[Any]]] | None: ...
    def close(self) -> None: ...

@final
class Snapshot:
    def __new__(cls, path: str | PathLike[str]) -> Self: ...
    @property
    def documents(self) -> int: ...
    def is_stale(self) -> bool: ...
    def info(self) -> dict[str, Any]: ...
    def find(self, id: bytes) -> int | None: ...
    def record(self, doc: int) -> str | None: ...
    def text(self, doc: int, field: str | None) -> bytes: ...

@final
class Search:
    def __new__(
        cls,
        snapshot: Snapshot,
        syntax: bool,
        filters: Sequence[str | tuple[str, list[str]]],
        weights: Sequence[tuple[str, float]],
        bm25: tuple[float, float],
        cap: int,
    ) -> Self: ...
    def count(self, text: str) -> tuple[Answer, int]: ...
    def top(self, text: str, k: int) -> _Top: ...
    def top_many(self, texts: Sequence[str], k: int, threads: int) -> list[_Top]: ...

@final
class Answer:
    @property
    def snapshot(self) -> Snapshot: ...
    def snippet(self, doc: int) -> str | None: ...
    def matches(self, doc: int) -> list[tuple[str | None, int, int, int]] | None: ...
