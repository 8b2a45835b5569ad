"""A full-text index in one file."""

import contextlib
import operator
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, Unpack

from . import _native, _options, _typed
from ._changing import changing
from ._errors import warn
from ._filters import Filter, conditions, query_text
from ._hit import Hit
from ._ids import Id, id_bytes
from ._options import Size, StrPath
from ._sources import Layout, Source, is_frame
from ._writer import Changes, Writer

_K1, _B = 0.9, 0.4


class Index:
    """An index file, or a directory of them that is searched as one.

    Threads can share it. Each call sees the index as it is at that moment, whoever has changed it, and a
    change is all or nothing. It pickles as its path.
    """

    def __init__(self, path: StrPath) -> None:
        """Opens the index, in the same time at any size."""
        self._path = Path(path).absolute()
        self._snapshot: _native.Snapshot | None = _native.Snapshot(self._path)

    @classmethod
    def build(cls, path: StrPath, source: Source, **options: Unpack[_options.Build]) -> Self:
        """Indexes `source` into the file at `path`, which appears only when it is complete, and opens it.

        `fields` names text fields, which can be weighted and searched apart. `keywords` and `numbers` name
        fields to filter by. `store` keeps the text and `store_records` each whole record, for hits to show.
        `analyzer` is `"words"` unless it is set to `"english"`, another language, `"cjk"` or `"whitespace"`.
        Items without an id are numbered from `"0"`.
        """
        from ._command import run_on

        _options.check("build", options, _options.Build)
        # The source may change the working directory.
        path = Path(path).absolute()
        with changing(path):
            run_on(source, "index", {**options, "output": path}, layout=Layout.of(options, is_for_index=True))
        return cls(path)

    @classmethod
    def join(cls, path: StrPath, indexes: Iterable["StrPath | Index"], **options: Unpack[_options.Job]) -> Self:
        """Merges indexes with the same settings, in order, into a new one at `path`, and opens it."""
        _options.check("join", options, _options.Job)
        path = Path(path).absolute()
        paths = [os.fsdecode(it.path if isinstance(it, Index) else it) for it in _options.listed(indexes)]
        with changing(path):
            _run("merge", paths, {**options, "output": path})
        return cls(path)

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        filter: Filter | None = None,
        weights: Mapping[str, float] | None = None,
        syntax: bool = False,
        k1: float = _K1,
        b: float = _B,
        mem: Size | None = None,
    ) -> list[Hit]:
        """The best `k` documents by BM25: by falling score, and then by id.

        The query is a bag of words, so any text is safe, unless `syntax` asks for the query language.
        `filter` changes no score. It is a dict such as `{"site": ["a.example", "b.example"]}`, whose values
        are never parsed, or a query such as `"year:>=2000"`, or a list of these that must all hold.
        `weights` multiplies the scores of text fields.
        """
        search = self._search(syntax, filter, weights, (k1, b), mem)
        return _hits(*search.top(query_text(query), _limit(k)))

    def search_many(
        self,
        queries: Iterable[str],
        k: int = 10,
        *,
        filter: Filter | None = None,
        weights: Mapping[str, float] | None = None,
        syntax: bool = False,
        k1: float = _K1,
        b: float = _B,
        mem: Size | None = None,
        threads: int | None = None,
    ) -> list[list[Hit]]:
        """What `search` gives for each query, worked out on all the cores."""
        if isinstance(queries, str):
            raise TypeError("search_many() takes a list of queries; for one, call search()")
        if isinstance(queries, Mapping) or is_frame(queries):
            hint = "queries.values()" if isinstance(queries, Mapping) else 'a column, such as topics["query"]'
            raise TypeError(f"search_many() takes a list of queries, not a {type(queries).__name__}; give {hint}")
        texts = [query_text(query) for query in queries]
        search = self._search(syntax, filter, weights, (k1, b), mem)
        return [_hits(*top) for top in search.top_many(texts, _limit(k), _options.threads(threads))]

    def count(self, query: str, *, filter: Filter | None = None, syntax: bool = False, mem: Size | None = None) -> int:
        """The number of documents that `search` could find."""
        return self._search(syntax, filter, None, (_K1, _B), mem).count(query_text(query))[1]

    def get(self, id: Id) -> dict[str, Any]:
        """A document's record or, under `store`, its `id` and `text`. Raises KeyError if there is none."""
        snapshot = self._current()
        doc = snapshot.find(id_bytes(id))
        if doc is None:
            raise KeyError(id)
        if record := snapshot.record(doc):
            return dict(_typed.load(record))
        return {
            "id": id_bytes(id).decode("utf-8", "surrogateescape"),
            "text": snapshot.text(doc, None).decode("utf-8", "surrogateescape"),
        }

    def add(self, source: Source, *, sync: bool = False, **options: Unpack[_options.Corpus]) -> Changes:
        """Adds documents with the index's own settings. Each replaces those already there with its id.

        Items without an id are numbered on from the highest number that the index has ever had. With
        `sync`, the index becomes equal to a build from `source`, and only new and changed files are read.
        """
        _options.check("add", options, _options.Corpus)
        job: dict[str, Any] = dict(options)
        reading = {name: job.pop(name) for name in options if name in _options.Reading.__annotations__}
        with self.writer(**job) as writer:
            writer.add(source, sync=sync, **reading)
        if not writer.changes.added and not (sync and len(self)):
            warn("the source has no documents")
        return writer.changes

    def delete(
        self,
        ids: "Id | Iterable[Id] | None" = None,
        *,
        where: Filter | None = None,
        **options: Unpack[_options.Resources],
    ) -> int:
        """Removes the documents with one of `ids`, and those that match the filter `where`. Gives their number."""
        _options.check("delete", options, _options.Resources)
        with self.writer(**options) as writer:
            writer.delete(ids, where=where)
        return writer.changes.deleted

    @contextlib.contextmanager
    def writer(self, **options: Unpack[_options.Job]) -> Iterator[Writer]:
        """For `with`: any number of additions and deletions, which become one atomic and durable commit at its end.

        After an exception there is no commit. Until the commit, searches see none of the changes.
        """
        _options.check("writer", options, _options.Job)
        writer = Writer(self.info(), options)
        try:
            with changing(self._path):
                yield writer
                writer._commit(self._path)
        finally:
            writer._close()
        self._reopen()

    def merge(self, **options: Unpack[_options.Job]) -> None:
        """Rewrites the index as one segment, without the deleted documents."""
        _options.check("merge", options, _options.Job)
        self._current()
        with changing(self._path):
            _run("merge", [str(self._path)], options)
        self._reopen()

    def verify(self) -> None:
        """Reads the whole index, and raises ValueError at the first damage."""
        self._current()
        _run("verify", [str(self._path)], {})

    def info(self) -> dict[str, Any]:
        """The counts of `documents`, `deleted` ones, `segments` and `bytes`, and the keywords of its build."""
        return self._current().info()

    @property
    def path(self) -> Path:
        """Where the index is."""
        return self._path

    def close(self) -> None:
        """Lets go of the file, as soon as no hit needs it either. `with` does the same."""
        self._snapshot = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self._current().documents

    def __contains__(self, id: Id) -> bool:
        return self._current().find(id_bytes(id)) is not None

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self._path,)

    def __repr__(self) -> str:
        snapshot = self._snapshot
        state = "closed" if snapshot is None else f"{snapshot.documents:,} document{'s' * (snapshot.documents != 1)}"
        return f"<Index {str(self._path)!r}: {state}>"

    def _current(self) -> _native.Snapshot:
        snapshot = self._snapshot
        if snapshot is None:
            raise ValueError("the index is closed")
        return self._reopen() if snapshot.is_stale() else snapshot

    def _reopen(self) -> _native.Snapshot:
        snapshot = _native.Snapshot(self._path)
        if self._snapshot is not None:
            self._snapshot = snapshot
        return snapshot

    def _search(
        self,
        syntax: bool,
        filter: Filter | None,
        weights: Mapping[str, float] | None,
        bm25: tuple[float, float],
        mem: Size | None,
    ) -> _native.Search:
        filters = [] if filter is None else conditions(filter)
        weighted = [] if weights is None else list(dict(weights).items())
        return _native.Search(self._current(), bool(syntax), filters, weighted, bm25, _options.cap(mem))


def _run(command: str, operands: list[str], options: Mapping[str, Any]) -> None:
    # Importing `subprocess` is slow, and a program that only searches never needs it.
    from ._command import run

    run([command], operands, options)


def _hits(answer: _native.Answer, found: list[tuple[int, str, float]]) -> list[Hit]:
    return [Hit(answer, doc, id, score) for doc, id, score in found]


def _limit(k: int) -> int:
    if operator.index(k) < 0:
        raise ValueError(f"k={k}: expected a whole number from 0")
    return min(k, sys.maxsize)
