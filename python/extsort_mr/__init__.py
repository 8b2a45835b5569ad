"""Index, search, sort and count data far larger than memory, inside a cap that holds.

- `Index` builds, searches and changes a full-text index.
- `sorted` and `map_reduce` work on any Python objects.
- `convert`, `dedup`, `shuffle` and `sort` write files of whole records.
- `count` and `cooccur` count words, n-grams and neighbours.

A *source* is a `str` or `Path` that names a file or directory, a list of `Path`s, a data frame or Arrow
stream, or any iterable of texts, `(id, text)` pairs or dicts. It is read once.

Keywords are the flags of the `extsort-mr` command, with `_` for `-`, in the plural where a flag repeats.
Every long call takes `mem` (such as `"256M"`, the default), `threads`, `tmp`, `compress` and `quiet`.
"""

from ._native import VERSION as _VERSION

# Each module is imported when one of its names is first used, so a program pays only for what it calls.
# `typing` alone would take longer than all of this, and type checkers know the constant by its name.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._grep import GrepMatch
    from ._hit import Hit, Hits, Match, Suggestion
    from ._index import Index
    from ._map_reduce import map_reduce
    from ._records import convert, dedup, shuffle, sort
    from ._results import Results
    from ._sorting import sorted
    from ._terms import cooccur, count
    from ._writer import Changes, Writer

_MODULES = {
    "_grep": ["GrepMatch"],
    "_hit": ["Hit", "Hits", "Match", "Suggestion"],
    "_index": ["Index"],
    "_map_reduce": ["map_reduce"],
    "_records": ["convert", "dedup", "shuffle", "sort"],
    "_results": ["Results"],
    "_sorting": ["sorted"],
    "_terms": ["cooccur", "count"],
    "_writer": ["Changes", "Writer"],
}

__version__ = _VERSION
__all__ = [
    "Changes",
    "GrepMatch",
    "Hit",
    "Hits",
    "Index",
    "Match",
    "Results",
    "Suggestion",
    "Writer",
    "convert",
    "cooccur",
    "count",
    "dedup",
    "map_reduce",
    "shuffle",
    "sort",
    "sorted",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return globals().setdefault(name, getattr(__import__(module, globals(), level=1), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*{*globals(), *__all__}]
