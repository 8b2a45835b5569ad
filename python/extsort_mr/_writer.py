"""Additions and deletions that become one commit.

The steps are gathered into a request, which `src/jobs/change/request.rs` describes, and the index is locked
only to apply it. So no code of the user's ever runs under the lock.
"""

import contextlib
import io
import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple, Unpack

from . import _native, _options
from ._errors import warn_of_commit
from ._filters import Filter, conditions
from ._ids import Id, each_id
from ._progress import Progress
from ._scratch import scratch_file
from ._sources import OF_FILES, Layout, Source, Spooled, opened

#: A request up to this size stays in memory and is applied in this process, where starting the command would
#: take most of the time. A larger one gains from the command's threads.
_SMALL_BYTES = 1 << 20


class Changes(NamedTuple):
    """What a change to an index did, in documents."""

    added: int
    #: Old ones that gave way to new ones.
    replaced: int
    #: Those that were deleted, or that `sync` found in no input.
    deleted: int = 0


class Writer:
    """Gathers the steps of one change, inside `with index.writer()`. Each step sees those before it."""

    def __init__(self, settings: Mapping[str, Any], options: _options.Job) -> None:
        #: What the commit did, once there has been one.
        self.changes = Changes(0, 0, 0)
        self._settings = settings
        self._options: _options.Job = {**options, "tmp": _options.scratch(options)}
        self._directory = _options.working_directory()
        self._request: IO[bytes] = io.BytesIO()
        self._is_small = not options.get("stats") and not options.get("checkpoint")
        self._in_step = threading.Lock()
        #: The options and fields of the last step, if it is an addition that further items can join.
        self._open_addition: object = None
        _options.threads(options.get("threads"))

    def add(self, source: Source, *, sync: bool = False, **options: Unpack[_options.Reading]) -> None:
        """As `Index.add`. Python's objects are read now, and files at the commit."""
        _options.check("add", options, _options.Reading)
        with self._step(), opened(source, {**self._options, **options, "sync": sync}) as inputs:
            if isinstance(inputs, list):
                self._add_files(inputs, sync, options)
            elif isinstance(inputs, Spooled):
                self._add_table(inputs, sync, options)
            else:
                self._add_items(inputs, sync, options)

    def delete(self, ids: "Id | Iterable[Id] | None" = None, *, where: Filter | None = None) -> None:
        """As `Index.delete`."""
        wanted = conditions(where)
        if not wanted and (ids is None or where is not None):
            raise ValueError('delete() needs ids, or a condition in where; where="*:*" is every document')
        with self._step():
            if wanted:
                self._put(b"w", json.dumps(wanted).encode())
            for id in () if ids is None else each_id(ids):
                self._put(b"i", id)

    def _add_files(self, paths: list[str], sync: bool, options: Mapping[str, Any]) -> None:
        # Their names become ids, so they stay as they were given unless the working directory has changed.
        if _options.working_directory() != self._directory:
            paths = [os.path.abspath(path) for path in paths]
        self._is_small = False
        self._put(b"a", _addition(paths, sync, options))

    def _add_table(self, table: Spooled, sync: bool, options: Mapping[str, Any]) -> None:
        # A small Parquet file can stand for many documents.
        self._is_small &= table.file.seek(0, os.SEEK_END) < _SMALL_BYTES // 16
        table.file.seek(0)
        self._put(b"a", _addition(None, sync, {**options, **dict.fromkeys(OF_FILES), "format": table.format}))
        while data := table.file.read(1 << 18):
            self._put(b"d", data)

    def _add_items(self, items: Iterator[Any], sync: bool, options: Mapping[str, Any]) -> None:
        """Each addition becomes a segment, so the items join the last one if they would be read just as it is."""
        addition = _addition(None, sync, {**options, **dict.fromkeys(OF_FILES), "format": "json"})
        layout = Layout.of({**self._settings, **{name: it for name, it in options.items() if it}}, is_for_index=True)
        progress = Progress("add", self._options)
        fields: list[str] | None = None

        def put(lines: bytes, count: int) -> None:
            nonlocal fields
            if fields is None:
                # The first record decides which fields are the id and the text.
                first = json.loads(lines.partition(b"\n")[0] or b"{}")
                fields = [name for name, value in first.items() if value is not None]
                if self._open_addition != (addition, fields):
                    self._put(b"a", addition)
            self._put(b"d", lines)
            # Among items that are numbered, one may have an id that the numbers of the next step must pass.
            is_open = not sync and (count == 1 or layout.id_field in fields)
            self._open_addition = (addition, fields) if is_open else None
            progress.items(count)

        try:
            layout.write(items, put)
        finally:
            progress.clear()

    @contextlib.contextmanager
    def _step(self) -> Iterator[None]:
        """Leaves nothing of a step that fails, in case the caller goes on."""
        if self._request.closed:
            raise ValueError("the writer is closed")
        if not self._in_step.acquire(blocking=False):
            raise RuntimeError("a writer cannot be used from inside a change that it is making, or by two threads")
        start = self._request.tell()
        try:
            yield
        except BaseException:
            self._open_addition = None
            self._request.truncate(self._request.seek(start))
            raise
        finally:
            self._in_step.release()

    def _put(self, tag: bytes, data: bytes) -> None:
        self._open_addition = None
        self._request.writelines([tag, len(data).to_bytes(8, "little"), data])
        if isinstance(self._request, io.BytesIO) and self._request.tell() > _SMALL_BYTES:
            self._is_small = False
            self._spill()

    def _spill(self) -> None:
        """Moves the request to a scratch file, unless it is there."""
        if isinstance(self._request, io.BytesIO):
            with contextlib.ExitStack() as unless_it_fails:
                file = unless_it_fails.enter_context(scratch_file(self._options))
                file.write(self._request.getvalue())
                unless_it_fails.pop_all()
            self._request = file

    def _commit(self, path: Path) -> None:
        with self._step():
            if self._is_small:
                self._request.seek(0)
                mem, tmp = _options.cap(self._options.get("mem")), _options.scratch(self._options)
                self.changes = Changes(*_native.change(path, self._request.read(), mem, tmp, warn_of_commit))
                return
            # Importing `subprocess` is slow, and a program that only searches and makes small changes never needs it.
            from ._command import run

            self._spill()
            self._request.flush()
            os.lseek(self._request.fileno(), 0, os.SEEK_SET)
            stats = run(
                ["binding", "change"], [str(path)], self._options, self._request, self._directory, warn_of_commit
            )
            self.changes = Changes(*(stats["counters"].get(f"{name}_documents", 0) for name in Changes._fields))

    def _close(self) -> None:
        self._request.close()


def _addition(paths: list[str] | None, sync: bool, options: Mapping[str, Any]) -> bytes:
    """The step that adds files or, without `paths`, the objects that follow it."""
    names = None if paths is None else [list(os.fsencode(path)) for path in paths]
    return json.dumps({"paths": names, "flags": _options.flags(options), "sync": bool(sync)}).encode()
