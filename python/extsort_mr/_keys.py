"""Stand-ins for the keys that `key.rs` cannot encode by itself.

It knows str, bytes, float, small int, None, tuple, list and frozenset. For each other type it asks
`compared_fields`, `shortcut` and `simplifier` once, and uses their answers for every key of that type.
"""

import dataclasses
import datetime
import decimal
import enum
import fractions
import math
import operator
import pathlib
import pickle
import sys
import uuid
from collections.abc import Callable
from typing import Any

#: Beyond this power of ten, a few digits would stand for an integer too long to work with.
_LARGEST_EXPONENT = 10_000

#: The digits after the point that a number's tail spells out. `decimal.rs` has the same number.
_PLACES = 54

EPOCH = datetime.datetime(1970, 1, 1)
UTC_EPOCH = EPOCH.replace(tzinfo=datetime.UTC)
_INVERTED = bytes(reversed(range(256)))

# The tags of `key.rs`, from 1. Python can compare two keys with the same tag.
_NAMES = (
    *("None", "number", "str", "bytes", "tuple", "list", "date", "naive datetime", "aware datetime"),
    *("naive time", "aware time", "timedelta", "uuid", "dataclass", "frozenset", "opaque"),
)
_NUMBER = 2
_DATE, _NAIVE_DATETIME, _AWARE_DATETIME, _NAIVE_TIME, _AWARE_TIME, _TIMEDELTA, _UUID, _CLASS = range(7, 15)
_OPAQUE = 16


class Scalar(tuple[int, float, bytes]):
    """A tag, a number and a tail of bytes. Keys with one tag sort by the number, and then by the tail."""

    __slots__ = ()


def name(tag: int) -> str:
    return _NAMES[tag - 1]


def label(kind: type) -> bytes:
    """What tells a class from others, in every process."""
    return f"{kind.__module__}.{kind.__qualname__}".encode()


def shortcut(kind: type) -> str:
    """The name of the type, if `shortcut.rs` can read its keys."""
    known = (int, decimal.Decimal, datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
    return kind.__name__ if kind in known else ""


def compared_fields(kind: type, for_grouping: bool) -> list[str] | None:
    """The fields of a dataclass whose comparisons are those that `dataclass` wrote."""
    if not dataclasses.is_dataclass(kind):
        return None
    methods = _comparisons(for_grouping)
    owner: Any
    owner, *others = {next(base for base in kind.__mro__ if it in vars(base)) for it in methods}
    # `dataclass` compiles its methods inside a function of this name.
    codes = [getattr(getattr(kind, it), "__code__", None) for it in methods]
    if others or not all(it and it.co_qualname.startswith("__create_fn__.") for it in codes):
        return None
    return [sys.intern(field.name) for field in dataclasses.fields(owner) if field.compare]


def _comparisons(for_grouping: bool) -> list[str]:
    return ["__eq__"] if for_grouping else ["__eq__", "__lt__", "__gt__"]


def simplifier(kind: type, for_grouping: bool) -> Callable[[Any], Any]:
    """A function from a key of this type to a Scalar, or to a simpler key that compares as it does.

    Where no bytes can stand for the type's comparisons, the Scalar is *opaque*. `sorted` then lets Python
    compare the keys, and `map_reduce` sorts them by their hashes and lets Python tell them apart.
    """
    if (numpy := sys.modules.get("numpy")) and issubclass(kind, numpy.generic):
        return _numpy_time if issubclass(kind, numpy.datetime64 | numpy.timedelta64) else operator.methodcaller("item")
    if kind is Scalar:
        return lambda key: key
    if kind is int:
        return lambda key: _exact(key, 1)
    if kind.__module__.startswith("pandas") and issubclass(kind, datetime.datetime | datetime.timedelta):
        return _pandas_time
    methods = _comparisons(for_grouping)
    for base, simplify in _BY_BASE.items():
        if issubclass(kind, base) and all(getattr(kind, it) is getattr(base, it) for it in methods):
            return simplify
    return _unordered(kind) if for_grouping else lambda key: Scalar((_OPAQUE, 0, b""))


def _unordered(kind: Any) -> Callable[[Any], Any]:
    """A simplifier that keeps only equality. Common types get an order that is the same in every run."""
    if issubclass(kind, enum.Enum) and kind.__eq__ is object.__eq__:
        of_class = Scalar((_CLASS, 0, label(kind)))
        return lambda key: (of_class, key.value if isinstance(key, enum.Flag) else key.name)
    if kind.__eq__ is frozenset.__eq__:
        return frozenset
    if kind.__eq__ is pathlib.PurePath.__eq__ and issubclass(kind, pathlib.PurePosixPath):
        return lambda key: (Scalar((_CLASS, 0, b"")), *key.parts)
    if kind.__eq__ is object.__eq__:
        # The hash is an address, which may differ between mappers' processes. A class or function pickles as its name.
        return lambda key: Scalar((_OPAQUE, 0, pickle.dumps(key)))
    if kind is complex:
        return lambda key: _hashed(key) if key.imag else key.real
    return _hashed


def _hashed(key: object) -> Scalar:
    return Scalar((_OPAQUE, 0, hash(key).to_bytes(8, signed=True)))


def _exact(numerator: int, denominator: int) -> Scalar:
    """The greatest float that is not above the fraction, and the fraction's digits if the two differ."""
    try:
        floor = numerator / denominator
        top, bottom = floor.as_integer_ratio()
        excess = top * denominator - numerator * bottom
    except OverflowError:
        floor, excess = math.inf if numerator > 0 else -math.inf, numerator
    if not excess:
        return Scalar((_NUMBER, floor, b""))
    if excess > 0:
        floor = math.nextafter(floor, -math.inf)
    scaled, rest = divmod(abs(numerator) * 10**_PLACES, denominator)
    # Unlike `str`, a Decimal spells an int of any length.
    digits = str(decimal.Decimal(scaled)).lstrip("0").encode()
    # Both of these signs sort before any digit.
    ending = b"#" + _continued_fraction(rest, denominator) if rest else b"!"
    tail = _length(len(digits)) + digits.rstrip(b"0") + ending
    return Scalar((_NUMBER, floor, tail.translate(_INVERTED) if numerator < 0 else tail))


def _continued_fraction(numerator: int, denominator: int) -> bytes:
    """It rises with its even terms and falls with its odd ones, and ends as if in infinity."""
    terms, falls = [], False
    while denominator:
        term, rest = divmod(numerator, denominator)
        size = term.bit_length() // 8 + 1
        data = _length(size) + term.to_bytes(size)
        terms.append(data.translate(_INVERTED) if falls else data)
        numerator, denominator, falls = denominator, rest, not falls
    return b"".join(terms) + (b"\0" if falls else b"\xff")


def _length(count: int) -> bytes:
    """A count in bytes that `key.rs` seldom has to escape."""
    return (0x80808080 + count).to_bytes(4)


def _decimal(key: decimal.Decimal) -> Scalar | float:
    if not key.is_finite():
        return math.nan if key.is_nan() else float(key)
    if abs(key.adjusted()) > _LARGEST_EXPONENT:
        raise ValueError(f"a Decimal in a key may have an exponent of at most {_LARGEST_EXPONENT}")
    return _exact(*key.as_integer_ratio())


def _span(tag: int, span: datetime.timedelta, nanoseconds: int = 0) -> Scalar:
    return _seconds(tag, span.days * 86400 + span.seconds, span.microseconds * 1000 + nanoseconds)


def _seconds(tag: int, seconds: int, nanoseconds: int) -> Scalar:
    return Scalar((tag, seconds, nanoseconds.to_bytes(4) if nanoseconds else b""))


def _datetime(key: datetime.datetime, nanoseconds: int = 0) -> Scalar:
    if key.tzinfo is None or key.utcoffset() is None:
        return _span(_NAIVE_DATETIME, key - EPOCH, nanoseconds)
    return _span(_AWARE_DATETIME, key - UTC_EPOCH, nanoseconds)


def _time_of_day(key: datetime.time) -> Scalar:
    offset, span = key.utcoffset(), datetime.datetime.combine(EPOCH, key, None) - EPOCH
    return _span(_NAIVE_TIME, span) if offset is None else _span(_AWARE_TIME, span - offset)


def _pandas_time(key: Any) -> Scalar:
    if key != key:
        raise ValueError("a key cannot hold NaT, which has no place in any order")
    if isinstance(key, datetime.timedelta):
        return _span(_TIMEDELTA, key, key.nanoseconds)  # type: ignore[attr-defined]
    return _datetime(key, key.nanosecond)


def _numpy_time(key: Any) -> Scalar:
    if key != key:
        raise ValueError("a key cannot hold NaT, which has no place in any order")
    seconds = key.astype(f"{key.dtype.kind}8[s]")
    tag, rest = _TIMEDELTA if key.dtype.kind == "m" else _NAIVE_DATETIME, (key - seconds).astype("m8[ns]")
    return _seconds(tag, int(seconds.astype("i8")), int(rest.astype("i8")))


#: These serve subclasses too, if they compare as their base does.
_BY_BASE: dict[type, Callable[[Any], Any]] = {
    datetime.datetime: _datetime,
    datetime.date: lambda key: Scalar((_DATE, key.toordinal(), b"")),
    datetime.time: _time_of_day,
    datetime.timedelta: lambda key: _span(_TIMEDELTA, key),
    decimal.Decimal: _decimal,
    fractions.Fraction: lambda key: _exact(*key.as_integer_ratio()),
    uuid.UUID: lambda key: Scalar((_UUID, 0, key.bytes)),
    bytearray: bytes,
    list: list,
    tuple: tuple,
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes.__bytes__,
}
