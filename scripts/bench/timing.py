"""One timed run."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import TypedDict

US = "extsort-mr"
CAP_MIB = 256
THREADS = 2
Command = list[str | Path]


class Failure(Exception):
    """A case that did not run, or whose result is wrong."""


class Timing(TypedDict):
    seconds: float
    cpu_seconds: float
    rss_mib: float


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise Failure(fault)


def ours(binary: Path, cap_mib: int = CAP_MIB, threads: int = THREADS) -> Command:
    return [binary, "--mem", f"{cap_mib}M", "--threads", str(threads), "--tmp", ".", "--quiet"]


def call(*command: str | Path, stdout: str = os.devnull) -> None:
    with open(stdout, "wb") as out:
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True, errors="replace")
    require(done.returncode == 0, f"exit status {done.returncode}: {done.stderr.strip()[-500:]}")


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def remove_outputs(name: str) -> None:
    """Removes what the contestant of this name wrote."""
    for suffix in ("", ".parquet", ".stdout"):
        remove(Path(name + suffix))


def size_of(path: Path) -> int:
    """The bytes of a file, or of a directory's files."""
    return sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path]))


def timed(name: str, command: Command) -> Timing:
    """Runs `command` into NAME.stdout. A peer that ends that with `seconds X` is given that time."""
    # Not getrusage: a child's peak RSS starts from its parent's.
    call("/usr/bin/time", "-o", "time", "-f", "%e %U %S %M", *command, stdout=f"{name}.stdout")
    seconds, user, system, kib = map(float, Path("time").read_text().split())
    with open(f"{name}.stdout", "rb") as out:
        out.seek(max(0, os.path.getsize(out.name) - 60))
        if own := re.search(rb"^seconds ([\d.eE-]+)\n\Z", out.read(), re.MULTILINE):
            seconds = float(own[1])
    return Timing(seconds=max(seconds, 0.01), cpu_seconds=user + system, rss_mib=kib / 1024)


def cache(source: Path) -> None:
    """Leaves `source`, a file or a folder, in the page cache, and nothing dirty."""
    os.sync()
    call("find", "-L", source, "-type", "f", "-exec", "cat", "{}", "+")


def measure(name: str, command: Command, source: Path) -> Timing:
    """Times `command`, which reads `source` from the page cache and writes to the path `name`."""
    remove_outputs(name)
    cache(source)
    return timed(name, command)
