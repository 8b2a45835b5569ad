"""The keywords of a search, as the native module takes them."""

import operator
import sys
from collections.abc import Mapping, Set
from typing import TypeAlias, TypedDict

from . import _native, _options
from ._filters import Filter, conditions
from ._options import Names, Size

K1, B = 0.9, 0.4

#: `k`, the offset, the sort, the field to collapse by and the facets.
Page: TypeAlias = tuple[int, int, list[str], str | None, list[str]]


class Ranking(TypedDict, total=False):
    """The keywords of `Index.search` that apply to any query."""

    filter: Filter | None
    weights: Mapping[str, float] | None
    offset: int
    sort: Names | None
    collapse: str | None
    facets: Names | Mapping[str, int] | None
    k1: float
    b: float
    mem: Size | None


class Searching(Ranking, total=False):
    """All the keywords of `Index.search`."""

    syntax: bool
    all: bool
    prefix: bool
    typos: bool


def request(
    snapshot: _native.Snapshot,
    k: int,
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
) -> tuple[_native.Search, Page]:
    """What runs the queries, and the page that is wanted of each."""
    if syntax and (all or prefix or typos):
        raise ValueError("all, prefix and typos are for plain queries; with syntax, write +word, word* and word~1")
    if isinstance(sort, Mapping | Set):
        raise TypeError(f'sort cannot be a {type(sort).__name__}; give a list of fields, such as ["day:r", "title"]')
    plain = None if syntax else (bool(all), bool(prefix), bool(typos))
    filters = [] if filter is None else conditions(filter)
    weighted = [] if weights is None else list(dict(weights).items())
    search = _native.Search(snapshot, plain, filters, weighted, (k1, b), _options.cap(mem))
    if facets is not None and isinstance(facets, Mapping):
        facets = [f"{field}:{whole_number('facets', most)}" for field, most in facets.items()]
    return search, (whole_number("k", k), whole_number("offset", offset), _names(sort), collapse, _names(facets))


def whole_number(name: str, number: int) -> int:
    """A count from 0, cut to what the native module takes."""
    if operator.index(number) < 0:
        raise ValueError(f"{name}={number}: expected a whole number from 0")
    return min(number, sys.maxsize)


def _names(names: Names | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)
