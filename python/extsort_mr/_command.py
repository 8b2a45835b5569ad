"""Runs jobs in a child process: the `extsort-mr` command that was installed with this package.

The command's cap leans on allocator settings and signal handlers that a library must leave alone. In a
child it holds as it does in a shell, a crash cannot take the interpreter along, and Ctrl-C is one signal.
"""

import contextlib
import json
import os
import select
import socket
import subprocess
import sysconfig
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self, cast

from . import _errors, _options
from ._progress import Progress
from ._scratch import scratch_file
from ._sources import OF_FILES, Inputs, Layout, Source, Spooled, opened

#: Starts a line of standard error that is an event, in JSON. See `events.rs` in the command.
_EVENT = b"\x1e"

# An iterable crosses as one zstd frame of uncompressed blocks. That costs nothing, and if this process
# is killed, the command sees a truncated file and not a shorter corpus.
_FRAME_HEADER = b"\x28\xb5\x2f\xfd\x00\x38"
_BLOCK_BYTES = 128 << 10
_LAST_BLOCK = b"\x01\x00\x00"

#: Longer lists of paths go in a file, since the system limits a command line.
_LONGEST_LINE = 64 << 10

#: Python handles a signal that has gone to another thread only when this one wakes up.
_POLL_MILLISECONDS = 100


def executable() -> Path:
    """The command that was installed with this copy of the package."""
    site = Path(__file__).parents[1]
    # Its `bin` is beside the `lib` that holds site-packages, or under `pip --target` beside the package.
    prefixes = site.parents[1:3] if site.name.endswith("-packages") else [site]
    folders = [*(prefix / "bin" for prefix in prefixes), Path(sysconfig.get_path("scripts"))]
    for path in (folder / "extsort-mr" for folder in folders):
        if path.is_file():
            return path
    raise FileNotFoundError(f"the extsort-mr command is not in {folders[-1]}; install the package again")


class Command:
    """A running command. Leaving `with` stops it, and it then removes its unfinished outputs."""

    def __init__(
        self,
        name: Sequence[str],
        operands: Sequence[str],
        options: Mapping[str, Any],
        progress: Progress,
        directory: str | None,
        stdin: IO[bytes] | int | None = None,
        stdout: IO[bytes] | int | None = None,
        spooled: Mapping[str, Spooled] = {},
        warn: Callable[[str], None] = _errors.warn,
    ) -> None:
        """`spooled` has the scratch files that the command reads, by what a message should call them."""
        self._progress = progress
        self._warn = warn
        self._names = {file.path: name for name, file in spooled.items()}
        self._unread = b""
        self._said = b""
        self._events: dict[str, Any] = {}
        self._is_listening = True
        #: How many items of an iterable it has been sent, if that is what it reads.
        self._items: int | None = None
        environment = os.environ | {"EXTSORT_MR_EVENTS": str(os.getpid())}
        with contextlib.ExitStack() as stack:
            if sum(map(len, operands)) + 9 * len(operands) > _LONGEST_LINE:
                if any("\0" in it for it in operands):
                    raise ValueError("embedded null byte")
                stdin = stack.enter_context(scratch_file(options))
                stdin.writelines(os.fsencode(it) + b"\0" for it in operands)
                stdin.seek(0)
                environment["EXTSORT_MR_MORE_ARGUMENTS"], operands = "1", []
            line = [str(executable()), *name, *_options.flags(options), "--", *operands]
            # What it prints for people is of no use here.
            stdout = subprocess.DEVNULL if stdout is None else stdout
            # Standard error is a socket, so that the command can tell at once when nobody listens any more.
            self._stderr, theirs = socket.socketpair()
            stack.enter_context(theirs)
            try:
                # In a session of its own, it leaves the terminal's Ctrl-C to this program's handler.
                self._process = subprocess.Popen(
                    line,
                    0,
                    None,
                    stdin,
                    stdout,
                    theirs.fileno(),
                    cwd=directory,
                    env=environment,
                    pass_fds=[it.file.fileno() for it in spooled.values()],
                    start_new_session=True,
                )
            except BaseException:
                self._stderr.close()
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # This stops the command. It is never killed, since it may have many unfinished parts to remove.
        with self._process, self._stderr, contextlib.suppress(OSError):
            self._progress.clear()
            self._stderr.shutdown(socket.SHUT_RDWR)

    def feed(self, channel: socket.socket, items: Iterator[Any], layout: Layout) -> None:
        """Sends `items` to the standard input, of which `channel` is the other end."""

        def send(data: bytes) -> None:
            left = memoryview(data)
            while left:
                self._wait_for(channel.fileno(), select.POLLOUT)
                try:
                    left = left[channel.send(left, getattr(socket, "MSG_NOSIGNAL", 0)) :]
                except BlockingIOError:
                    continue
                except ConnectionError:
                    raise self._failure() from None

        def send_batch(batch: bytes, count: int) -> None:
            self._items = count
            for start in range(0, len(batch), _BLOCK_BYTES):
                block = memoryview(batch)[start : start + _BLOCK_BYTES]
                send((len(block) << 3).to_bytes(3, "little") + block)
            self._progress.items(count)

        self._items, self._names["standard input"] = 0, "the source"
        channel.setblocking(False)
        send(_FRAME_HEADER)
        layout.write(items, send_batch)
        send(_LAST_BLOCK)
        # Closing would not do: a process that the iterable has forked may hold the socket too.
        with contextlib.suppress(OSError):
            channel.shutdown(socket.SHUT_WR)

    def read(self, size: int) -> bytes:
        """Up to `size` bytes of standard output, or none at its end."""
        stdout = cast(IO[bytes], self._process.stdout)
        self._wait_for(stdout.fileno(), select.POLLIN)
        return stdout.read(size)

    def wait(self) -> dict[str, Any]:
        """Waits for the end, and gives the figures of `--stats`."""
        self._drain()
        if "done" not in self._events:
            raise self._failure()
        return dict(self._events["done"])

    def _drain(self) -> None:
        while self._is_listening and not self._events:
            self._wait_for(self._stderr.fileno(), select.POLLIN)
        self._process.wait()

    def _failure(self) -> Exception:
        self._drain()
        if error := self._events.get("error"):
            return _errors.exception(error["kind"], error["code"], self._about_items(error["message"]))
        return _errors.failure(self._process.returncode, self._said.decode(errors="replace"))

    def _wait_for(self, descriptor: int, event: int) -> None:
        poll = select.poll()
        poll.register(descriptor, event)
        poll.register(self._stderr, select.POLLIN)
        while True:
            ready = dict(poll.poll(_POLL_MILLISECONDS))
            if self._stderr.fileno() in ready:
                self._listen()
                if not self._is_listening:
                    poll.unregister(self._stderr)
            if descriptor in ready:
                return

    def _listen(self) -> None:
        """Takes what has come on standard error."""
        data = self._stderr.recv(1 << 16)
        self._is_listening = bool(data)
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            match json.loads(line[1:]) if line.startswith(_EVENT) else None:
                case None:
                    self._said += line + b"\n"
                case {"progress": progress}:
                    if self._items is None or progress["total"]:
                        self._progress.phase(progress["phase"], progress["done"], progress["total"])
                case {"warning": warning}:
                    self._progress.clear()
                    self._warn(self._about_items(warning))
                case ending:
                    self._events |= ending

    def _about_items(self, message: str) -> str:
        """Speaks of the user's objects, where a message speaks of standard input or a scratch file."""
        for stream, name in self._names.items():
            message = _errors.about_objects(message, stream, name)
        return message


def run(
    name: Sequence[str],
    operands: Sequence[str],
    options: Mapping[str, Any],
    stdin: IO[bytes] | None = None,
    directory: str | None = None,
    warn: Callable[[str], None] = _errors.warn,
) -> dict[str, Any]:
    """Runs a command to its end, and gives the figures of `--stats`."""
    progress = Progress(name[-1], cast(_options.Sorting, options))
    with Command(name, operands, options, progress, directory, stdin, warn=warn) as command:
        return command.wait()


def run_on(
    source: Source,
    name: str,
    options: Mapping[str, Any],
    *,
    before: Sequence[str] = (),
    layout: Layout | None = None,
    stdout: IO[bytes] | None = None,
    spooled: Mapping[str, Spooled] = {},
    directory: str | None = None,
) -> dict[str, Any]:
    """Runs a command whose last operands are its inputs."""
    directory = directory or _options.working_directory()
    progress = Progress(name, cast(_options.Sorting, options))
    with opened(source, options) as inputs:
        paths, options, own = reading(inputs, options)
        operands, spooled = [*before, *paths], {**spooled, **own}
        if not isinstance(inputs, Iterator):
            with Command([name], operands, options, progress, directory, None, stdout, spooled) as command:
                return command.wait()
        ours, theirs = socket.socketpair()
        with (
            ours,
            theirs,
            Command([name], operands, options, progress, directory, theirs.fileno(), stdout, spooled) as command,
        ):
            theirs.close()
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
            command.feed(ours, inputs, layout or Layout.of(options))
            return command.wait()


def reading(inputs: Inputs, options: Mapping[str, Any]) -> tuple[list[str], Mapping[str, Any], dict[str, Spooled]]:
    """The operands, the options and the scratch files with which a command reads `inputs`."""
    if isinstance(inputs, list):
        return inputs, options, {}
    options = {**options, **dict.fromkeys(OF_FILES), "numbered": True}
    if isinstance(inputs, Spooled):
        return [inputs.path], {**options, "format": inputs.format}, {"the source": inputs}
    return ["-"], {**options, "format": "json"}, {}
