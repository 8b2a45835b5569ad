"""The keywords that calls take, and the command's flags that they stand for."""

import functools
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from . import _native

StrPath: TypeAlias = str | os.PathLike[str]
Size: TypeAlias = str | int
Names: TypeAlias = str | Sequence[str]


class Sorting(TypedDict, total=False):
    mem: Size | None
    tmp: StrPath | Sequence[StrPath] | None
    compress: bool
    quiet: bool
    progress: bool


class Resources(Sorting, total=False):
    threads: int | None


class Job(Resources, total=False):
    checkpoint: StrPath | None
    stats: StrPath | None


class Files(TypedDict, total=False):
    format: Literal["tsv", "csv", "json", "parquet", "trec", "html", "text", "lines"] | None
    globs: Names | None
    encoding: str | None
    header: bool | None
    no_header: bool
    where: str | None
    types: Mapping[str, str] | Names | None
    on_error: Literal["fail", "skip"]


class MapReduce(Resources, Files, total=False):
    pass


class Reading(Files, total=False):
    id_field: str | None
    text_fields: Names | None


class Corpus(Job, Reading, total=False):
    pass


class Analysis(Corpus, total=False):
    analyzer: str
    fold_accents: bool


class Build(Analysis, total=False):
    fields: Names | None
    keywords: Names | None
    numbers: Names | None
    dates: Names | None
    postings: Literal["none", "docs", "freqs", "positions"]
    store: bool
    store_records: bool
    substrings: bool
    stop_words: StrPath | Iterable[str] | None


class Count(Analysis, total=False):
    n: int
    min_count: int | None
    by: Literal["key", "count"] | None
    top: int | None


class Cooccur(Analysis, total=False):
    window: int
    one_sided: bool
    weight: Literal["count", "harmonic"]
    measure: Literal["sum", "relative", "ppmi"]
    min_count: int | None
    vocab: StrPath | None
    save_vocab: StrPath | None


class Records(Job, Files, total=False):
    partitions: int | None
    suffix: str | None
    select: Names | None


class Shuffle(Records, total=False):
    seed: int
    limit: int | None


class Dedup(Records, Analysis, total=False):
    keys: Names | None
    keep: str
    near: bool
    shingle: int
    bands: int
    rows: int
    seed: int
    #: Any source.
    against: Any
    against_fields: Names | None
    against_format: str | None
    overlap: int | None
    removed: StrPath | None
    max_matches: int | None
    report: StrPath | None
    spans: int | None
    lines: bool
    paragraphs: bool
    min_bytes: int | None
    mark: str | None


class Sort(Records, total=False):
    by: Names | None
    limit: int | None
    reverse: bool
    unique: bool
    keys: Names | None
    field_separator: str | None
    stable: bool
    numeric_sort: bool
    general_numeric_sort: bool
    human_numeric_sort: bool
    month_sort: bool
    version_sort: bool
    ignore_case: bool
    ignore_leading_blanks: bool
    ignore_nonprinting: bool
    dictionary_order: bool
    zero_terminated: bool
    header_prefix: str | None
    csv: bool


_TYPES = {
    name: kind for it in (Build, Count, Cooccur, Shuffle, Dedup, Sort) for name, kind in it.__annotations__.items()
}
_SWITCHES = {name for name, kind in _TYPES.items() if kind is bool} | {"header", "sync", "numbered", "prefer_lines"}
_PLURALS = {
    "globs",
    "text_fields",
    "fields",
    "keywords",
    "numbers",
    "keys",
    "weights",
    "dates",
    "types",
    "against_fields",
}
_REPEATED = _PLURALS | {"by", "against", "select", "tmp"}


def flag(keyword: str) -> str:
    name = (keyword[:-1] if keyword in _PLURALS else keyword).replace("_", "-")
    return f"-{name}" if len(name) == 1 else f"--{name}"


#: The keyword of each flag that a message may name.
KEYWORDS = {flag(name): name for name in (*_TYPES, "sync", "filter", "k1", "output")} | {"-o": "output"}


def check(function: str, options: Mapping[str, Any], known: type) -> None:
    """Refuses keywords that the TypedDict `known` does not have, as Python would."""
    for name in options.keys() - known.__annotations__.keys():
        hint = f"; did you mean '{name}s'?" if f"{name}s" in known.__annotations__ else ""
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{hint}")


def listed(value: Any) -> list[Any]:
    """The values of a keyword that takes one or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def flags(options: Mapping[str, Any]) -> list[str]:
    """The command line for `options`. A value shares an argument with its flag, so it is never taken for one."""
    arguments = []
    for name, value in options.items():
        if value is None or name in ("quiet", "progress"):
            continue
        if name == "mem":
            arguments.append(f"--mem={cap(value) >> 10}K")
        elif name == "header" and not value:
            arguments += ["--no-header"] * (not options.get("no_header"))
        elif name == "types" and isinstance(value, Mapping):
            arguments += [f"--type={field}={_text(name, kind)}" for field, kind in value.items()]
        elif name in _SWITCHES:
            arguments += [flag(name)] * bool(value)
        else:
            values = listed(value) if name in _REPEATED else [value]
            arguments += [f"{flag(name)}={_text(name, it)}" for it in values]
    return arguments


def _text(name: str, value: Any) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if hasattr(value, "__index__") and not isinstance(value, bool):
        return str(operator.index(value))
    raise TypeError(f"{name} takes a str or an int, not {type(value).__name__}")


# The default cap takes reading several of the system's files, which is too slow for each search.
_parse_cap = functools.lru_cache(_native.parse_cap)


def cap(mem: Size | None) -> int:
    """The bytes that `mem` stands for."""
    if mem is None or isinstance(mem, str):
        return _parse_cap(mem)
    if not hasattr(mem, "__index__"):
        raise TypeError(f'mem takes a size such as "256M", or an int of bytes, not {type(mem).__name__}')
    if mem < 16 << 20:
        raise ValueError(f'mem={mem}: an int counts bytes, and the cap must be at least "16M"')
    return _parse_cap(f"{mem >> 10}K")


def threads(count: int | None) -> int:
    """The most workers that may run: by default, one for each core that this process may use."""
    if count is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if operator.index(count) < 1:
        raise ValueError(f"threads={count}: expected a whole number from 1")
    return min(count, 1024)


def scratch(options: Sorting) -> list[str]:
    """Where scratch files go. As in the command, that is not /tmp, which often lies in memory."""
    folders = listed(options.get("tmp")) or [os.environ.get("TMPDIR") or "/var/tmp"]
    return [os.path.join(working_directory() or "", _text("tmp", it)) for it in folders]


def working_directory() -> str | None:
    """What a call's relative paths start from, even if the user's code changes directory during it."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None
