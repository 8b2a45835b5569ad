"""Mappers in processes of their own.

They are forked, so a mapper may be a lambda, a closure or a notebook's function.
"""

import collections
import contextlib
import itertools
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn, TypeAlias

from . import _forking
from ._errors import warn

#: Maps a block of input, and calls its second argument with each batch of pairs.
MapBlock: TypeAlias = Callable[[bytes, Callable[[bytes], None]], None]

# A worker answers a block with messages that end in one of these.
_BATCH, _DONE, _FAILED = b"b", b"d", b"f"

#: A worker holds this much output before it waits for its turn to send it.
_HELD_BYTES = 16 << 20

#: How often a silent worker is checked for a deadlock.
_PATIENCE_SECONDS = 0.1

_NO_THREADS = "a mapper waits for threads, such as those of Polars, that a forked process does not have"


class RemoteTraceback(Exception):
    """Where a mapper's exception was raised, as the cause of that exception."""


class _Deadlock(Exception):
    """A worker waits for a thread that only its parent has."""


def map_blocks(
    blocks: Iterator[bytes], map_block: MapBlock, count: int, room: int, push: Callable[[bytes], None]
) -> None:
    """Maps the blocks in up to `count` processes, and pushes the batches in the order of the blocks.

    A block is kept until it is done, in case it must be mapped here. Those kept take about `room` bytes at most.
    """
    # The blocks that are not done, and the workers that have the first of them.
    pending: collections.deque[bytes] = collections.deque()
    busy: collections.deque[_Worker] = collections.deque()
    idle: list[_Worker] = []

    def collect_oldest() -> None:
        busy[0].collect(pending[0], push)
        pending.popleft()
        idle.append(busy.popleft())

    try:
        with contextlib.ExitStack() as stack:
            for block in blocks:
                pending.append(block)
                while len(busy) == count or (busy and sum(map(len, pending)) > room):
                    collect_oldest()
                if not idle:
                    idle.append(_Worker(map_block, busy))
                    stack.callback(idle[0].stop)
                busy.append(idle.pop())
                busy[-1].assign(block)
            while busy:
                collect_oldest()
        return
    except _Deadlock:
        warn(f"{_NO_THREADS}, so the mapper runs in this one; threads=1 does that from the start")
    for block in itertools.chain(pending, blocks):
        map_block(block, push)


class _Worker:
    def __init__(self, map_block: MapBlock, others: Iterable["_Worker"]) -> None:
        self._map_block = map_block
        self._connection, theirs = Pipe()
        _flush_streams()
        self._pid = os.fork()
        if self._pid == 0:
            _serve(theirs, map_block, [worker._connection for worker in (self, *others)])
        theirs.close()

    def assign(self, block: bytes) -> None:
        # If it has died, `collect` says so.
        with contextlib.suppress(ConnectionError):
            self._connection.send_bytes(block)

    def collect(self, block: bytes, push: Callable[[bytes], None]) -> None:
        """Pushes the batches of `block`, which the worker has been assigned."""
        for pushed in itertools.count():
            # Unlike a read, a poll always ends at Ctrl-C, whichever library has installed the signal's handler.
            while not self._connection.poll(_PATIENCE_SECONDS):
                if _forking.is_deadlocked(self._pid):
                    raise RuntimeError(f"{_NO_THREADS}; give threads=1") if pushed else _Deadlock
            try:
                message = self._connection.recv_bytes()
            except (EOFError, OSError):
                raise ChildProcessError("a mapper's process has died; threads=1 runs the mapper in this one") from None
            if message.endswith(_DONE):
                return
            if message.endswith(_FAILED):
                self._raise(block, *pickle.loads(message[:-1]))
            push(message[:-1])

    def _raise(self, block: bytes, pickled: bytes, where: str) -> NoReturn:
        if pickled:
            raise pickle.loads(pickled) from RemoteTraceback(where)
        # The exception cannot travel, as when its class is local to a function. So it is raised again here.
        self._map_block(block, lambda batch: None)
        raise RuntimeError("a mapper has failed in its process") from RemoteTraceback(where)

    def stop(self) -> None:
        self._connection.close()
        # A program that ignores SIGCHLD has no child to wait for.
        with contextlib.suppress(ChildProcessError):
            if os.waitpid(self._pid, os.WNOHANG) == (0, 0):
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)


def _serve(connection: Connection, map_block: MapBlock, inherited: list[Connection]) -> NoReturn:
    """A worker's life, which ends with its connection. It never returns into the parent's code."""
    held: list[bytes] = []
    held_bytes = 0

    def send(*endings: bytes) -> None:
        nonlocal held_bytes
        for message in (*held, *endings):
            connection.send_bytes(message)
        held.clear()
        held_bytes = 0

    def hold(batch: bytes) -> None:
        nonlocal held_bytes
        held.append(batch + _BATCH)
        held_bytes += len(batch)
        if held_bytes > _HELD_BYTES:
            send()

    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for parents_end in inherited:
            parents_end.close()
        _forking.reseed()
        while True:
            block, ending = connection.recv_bytes(), _DONE
            try:
                map_block(block, hold)
            except BaseException as error:
                ending = pickle.dumps((_pickled(error), "\n" + traceback.format_exc())) + _FAILED
            _flush_streams()
            send(ending)
    finally:
        os._exit(0)


def _pickled(error: BaseException) -> bytes:
    """The exception's pickle, or nothing if it would not come back as it is."""
    with contextlib.suppress(Exception):
        pickled = pickle.dumps(error)
        if str(pickle.loads(pickled)) == str(error):
            return pickled
    return b""


def _flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()
