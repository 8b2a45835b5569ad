"""A full-text index in one file."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, Unpack

from . import _grep, _native, _options, _typed
from ._changing import changing
from ._errors import warn_of_commit
from ._filters import Filter, query_text
from ._hit import Hits, Suggestion
from ._ids import Id, id_bytes
from ._options import Names, Size, StrPath
from ._request import K1, B, Ranking, Searching, request, whole_number
from ._sources import Layout, Source, is_frame
from ._writer import Changes, Writer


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

        `fields` names text fields, which can be weighted and searched apart. `keywords`, `numbers` and `dates`
        name fields to filter, sort and count by. `store` keeps the text and `store_records` each whole record.
        `substrings` keeps the text and indexes it for `grep`, and `postings="none"` leaves the words out.
        `analyzer` is `"words"` unless it is set to `"english"`, another language, `"cjk"` or `"whitespace"`.
        `stop_words` replaces its stop words by a list, by those in a file, or by `"none"`.
        Items without an id are numbered from `"0"`.
        """
        from ._command import run_on

        _options.check("build", options, _options.Build)
        # The source may change the working directory.
        path = Path(path).absolute()
        with changing(path), _stop_words_file(options.get("stop_words")) as stop_words:
            flags = {**options, "output": path, "stop_words": stop_words}
            run_on(source, "index", flags, layout=Layout.of(options, is_for_index=True))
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
        all: bool = False,
        prefix: bool = False,
        typos: bool = False,
        offset: int = 0,
        sort: Names | None = None,
        collapse: str | None = None,
        facets: Names | Mapping[str, int] | None = None,
        k1: float = K1,
        b: float = B,
        mem: Size | None = None,
    ) -> Hits:
        """The best `k` documents after the first `offset`: by falling BM25 score, and then by id.

        The query is a bag of words, so any text is safe, unless `syntax` asks for the query language.
        `all` requires every word, `prefix` lets the last be unfinished, and `typos` lets long ones be misspelt.
        `filter` changes no score. It is a dict such as `{"site": ["a.example", "b.example"]}`, whose values
        are never parsed, or a query such as `"year:>=2000"`, or a list of these that must all hold.
        `weights` multiplies the scores of text fields.

        `sort` orders by fields first, each as `"day"`, or `"day:r"` for the highest first. `collapse` keeps
        the best hit for each value of a field. `facets` names fields whose ten commonest values are counted,
        or so many as in `"site:20"` or `{"site": 20}`.
        """
        search, page = request(
            self._current(), k, filter, weights, syntax, all, prefix, typos, offset, sort, collapse, facets, k1, b, mem
        )
        return Hits(*search.page(query_text(query), page))

    def search_many(
        self, queries: Iterable[str], k: int = 10, *, threads: int | None = None, **options: Unpack[Searching]
    ) -> list[Hits]:
        """What `search` gives for each query, worked out on all the cores."""
        if isinstance(queries, str):
            raise TypeError("search_many() takes a list of queries; for one, call search()")
        if isinstance(queries, Mapping) or is_frame(queries):
            hint = "queries.values()" if isinstance(queries, Mapping) else 'a column, such as topics["query"]'
            raise TypeError(f"search_many() takes a list of queries, not a {type(queries).__name__}; give {hint}")
        _options.check("search_many", options, Searching)
        texts = [query_text(query) for query in queries]
        search, page = request(self._current(), k, **options)
        return [Hits(*found) for found in search.pages(texts, page, _options.threads(threads))]

    def like(self, id: Id, k: int = 10, **options: Unpack[Ranking]) -> Hits:
        """The documents most like the stored one with this id. Raises KeyError if there is none."""
        _options.check("like", options, Ranking)
        search, page = request(self._current(), k, **options)
        found = search.like(id_bytes(id), page)
        if found is None:
            raise KeyError(id)
        return Hits(*found)

    def count(
        self,
        query: str,
        *,
        filter: Filter | None = None,
        syntax: bool = False,
        all: bool = False,
        prefix: bool = False,
        typos: bool = False,
        mem: Size | None = None,
    ) -> int:
        """The number of documents that `search` could find."""
        search, _ = request(self._current(), 0, filter, None, syntax, all, prefix, typos, mem=mem)
        return search.count(query_text(query))

    def suggest(self, prefix: str, k: int = 10, *, field: str | None = None) -> list[Suggestion]:
        """The `k` commonest words that start as the last word of `prefix` does, as they were written."""
        search, _ = request(self._current(), 0)
        return [Suggestion(*it) for it in search.suggest(query_text(prefix), whole_number("k", k), field)]

    def grep(self, pattern: str | Iterable[str], **options: Unpack[_grep.Showing]) -> Iterator[_grep.GrepMatch]:
        """Each match in the stored text of a regular expression, or of any of several, as ripgrep finds them.

        The search runs on other threads, a little ahead of the iterator, and sees the index as it is now.
        `fixed` takes the pattern as a plain string. The other keywords are the flags of `extsort-mr grep`.
        """
        _options.check("grep", options, _grep.Showing)
        search = self._prepare_grep(pattern, options)
        search.check()
        return _grep.matches(search)

    def count_matches(self, pattern: str | Iterable[str], **options: Unpack[_grep.Matching]) -> int:
        """The number of matches that `grep` would give."""
        _options.check("count_matches", options, _grep.Matching)
        return self._prepare_grep(pattern, options).count(False)[0]

    def count_each(self, patterns: Iterable[str], **options: Unpack[_grep.Matching]) -> list[int]:
        """What `count_matches` gives for each pattern. Thousands of plain strings take one pass over the text."""
        _options.check("count_each", options, _grep.Matching)
        return self._prepare_grep(patterns, options).count(True)

    def analyze(self, text: str) -> list[str]:
        """The terms that this index makes of a text."""
        return self._current().analyze(query_text(text))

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
            warn_of_commit("the source has no documents")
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

    def __iter__(self) -> Iterator[str]:
        """The ids of the documents, in the order in which they came, as the index is at the first one."""
        snapshot, first = self._current(), 0
        while True:
            ids, after = snapshot.ids(first)
            yield from ids
            if after is None:
                return
            first = after

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self._path,)

    def __repr__(self) -> str:
        snapshot = self._snapshot
        state = "closed" if snapshot is None else f"{snapshot.documents:,} document{'s' * (snapshot.documents != 1)}"
        return f"<Index {str(self._path)!r}: {state}>"

    def _prepare_grep(self, pattern: str | Iterable[str], options: Mapping[str, Any]) -> _native.Grep:
        self._current()
        return _grep.prepare(self._path, pattern, options)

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


def _run(command: str, operands: list[str], options: Mapping[str, Any]) -> None:
    # Importing `subprocess` is slow, and a program that only searches never needs it.
    from ._command import run

    run([command], operands, options)


@contextlib.contextmanager
def _stop_words_file(words: StrPath | Iterable[str] | None) -> Iterator[StrPath | None]:
    """What `--stop-words` is given. A list of words is written to a file for it."""
    if words is None or isinstance(words, str | os.PathLike):
        yield words
        return
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile("w", encoding="utf-8") as file:
        # The space keeps a word that starts with # from being a comment.
        file.writelines(f" {word}\n" for word in words)
        file.flush()
        yield file.name
