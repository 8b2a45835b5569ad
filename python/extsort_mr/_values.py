"""Records and values that are not of JSON's own types.

They are spelled as the command spells Parquet's values, with every digit. `_typed.py` reads them back.
"""

import dataclasses
import datetime
import decimal
import enum
import functools
import json
import os
import re
import reprlib
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any


def as_record(item: Any, position: int, id_field: str, text_field: str | None) -> dict[str, Any]:
    """The record of an item that is not exactly a dict, a str or a pair of them."""
    record = _as_dict(item)
    if record is not None:
        return record
    if _is_arrow_scalar(type(item)):
        return as_record(item.as_py(), position, id_field, text_field)
    if text_field is None:
        raise TypeError(f"item {position} of the source must be a dict, since there are several text fields")
    if isinstance(item, str | bytes) or _is_missing(item):
        return {text_field: item}
    match item:
        case (key, Mapping() as fields):
            return {**fields, id_field: key}
        case (key, text) if isinstance(text, str | bytes) or _is_missing(text):
            return {id_field: key, text_field: text}
    raise TypeError(f"item {position} of the source is {reprlib.repr(item)}, not a text, an (id, text) pair or a dict")


def _is_missing(value: object) -> bool:
    """Whether `value` is what a column has in place of a text. Such a document is empty, and keeps its number."""
    pandas = sys.modules.get("pandas")
    return value is None or (isinstance(value, float) and value != value) or bool(pandas and value is pandas.NA)


def _as_dict(value: Any) -> dict[str, Any] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    if (sqlite3 := sys.modules.get("sqlite3")) and isinstance(value, sqlite3.Row):
        if len(set(names := value.keys())) < len(names):
            raise ValueError(f"two of the columns {names} have one name; tell them apart with AS")
        return dict(zip(names, value, strict=True))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _is_arrow_scalar(kind: type) -> bool:
    pyarrow = sys.modules.get("pyarrow")
    return bool(pyarrow and issubclass(kind, pyarrow.Scalar))


def as_json(value: Any) -> tuple[Any, str | None]:
    """A simpler stand-in for a value that JSON has no form for, and the name of the type that it then loses.

    A stand-in of type `bytes` is a number, already spelled as JSON.
    """
    kind: type = type(value)
    return _converter(kind)(value)


def as_indexed_json(value: Any) -> tuple[Any, str | None]:
    """The same with an aware time in UTC, so that a keyword's texts are in the order of its instants."""
    simple, type_name = as_json(value)
    if isinstance(value, datetime.datetime) and simple and value.utcoffset() is not None:
        zone = f"datetime {value:%z}" if type_name == "datetime" else type_name
        return value.astimezone(datetime.UTC).isoformat(), zone
    return simple, type_name


def time_spellings(value: Any) -> list[str]:
    """A time as `as_indexed_json` spells it, and as Parquet's columns of each unit do. Other values have none."""
    found = re.fullmatch(r"(.*\d\d:\d\d:\d\d)\.?(\d*)(\+00:00)?", str(as_indexed_json(value)[0]))
    if found is None:
        return []
    seconds, fraction, zone = found[1], found[2].rstrip("0"), "Z" if found[3] else ""
    fractions = [f".{fraction:0<{digits}}".rstrip(".") for digits in (0, 3, 6, 9) if len(fraction) <= digits]
    return [found[0], *(seconds + it + zone for it in fractions)]


def as_text(value: Any) -> str:
    """The text of a scalar's JSON."""
    while not isinstance(value, str):
        if type(value) in (bool, int, float):
            return json.dumps(value)
        if value is None or type(value) in (dict, list, tuple):
            raise TypeError(f"expected a single value, not {reprlib.repr(value)}")
        value, _ = as_json(value)
        if isinstance(value, bytes):
            return value.decode()
    return value


@functools.lru_cache
def _converter(kind: type) -> Callable[[Any], tuple[Any, str | None]]:
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and kind in (type(pandas.NA), type(pandas.NaT)):
        return lambda _: (None, None)
    if numpy and issubclass(kind, numpy.ndarray):
        return _numpy_array
    if numpy and issubclass(kind, numpy.generic):
        return _numpy_scalar
    if _is_arrow_scalar(kind):
        return lambda value: _same_or_json(value.as_py())
    return next((convert for base, convert in _BY_BASE.items() if issubclass(kind, base)), _container)


def _same_or_json(value: Any) -> tuple[Any, str | None]:
    return as_json(value) if isinstance(value, bytes) else (value, None)


def _container(value: Any) -> tuple[Any, None]:
    if (record := _as_dict(value)) is not None:
        return record, None
    if isinstance(value, Sequence):
        return list(value), None
    raise TypeError(f"a field cannot hold an object of type {type(value).__name__}; convert it to a str or a number")


def _decimal(value: decimal.Decimal) -> tuple[Any, str | None]:
    return None if value.is_nan() else str(value).encode(), "decimal"


def _datetime(value: datetime.datetime) -> tuple[str, str]:
    # The text has the offset. The name of a zone of the standard library's or of pytz goes with the type.
    zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
    return value.isoformat(), f"datetime {zone}" if zone else "datetime"


def _duration(nanoseconds: int) -> str:
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    digits = f".{fraction:09}".removesuffix("000").removesuffix("000").removesuffix(".000")
    return f"{'-' * (nanoseconds < 0)}PT{seconds}{digits}S"


def _timedelta(value: datetime.timedelta) -> tuple[str, str]:
    # Only pandas' subclass has nanoseconds.
    microseconds = (value.days * 86400 + value.seconds) * 10**6 + value.microseconds
    return _duration(microseconds * 1000 + getattr(value, "nanoseconds", 0)), "duration"


def _numpy_array(value: Any) -> tuple[Any, str | None]:
    # `tolist` is faster, but it would widen a float32 and make an int of a time in nanoseconds.
    if value.dtype.kind in "biuU" or value.dtype == "f8":
        return value.tolist(), None
    return (list(value), None) if value.ndim else _same_or_json(value[()])


def _numpy_scalar(value: Any) -> tuple[Any, str | None]:
    name = f"numpy {value.dtype.name}"
    match value.dtype.kind:
        case "f" | "m" | "M" if value != value:
            return None, None
        case "f":
            # NumPy prints the fewest digits that tell the number apart at its own width.
            return str(value).replace("inf", "Infinity").encode(), name
        case "M":
            return str(value.astype("M8[D]") if value.dtype.name[-3:] in ("[Y]", "[M]", "[W]") else value), name
        case "m":
            seconds = value.astype("m8[s]")
            return _duration(int(seconds.astype("i8")) * 10**9 + int((value - seconds).astype("m8[ns]"))), name
        case "b" | "i" | "u":
            return value.item(), name
    return _same_or_json(value.item())


#: For subclasses too. The first that fits is taken.
_BY_BASE: dict[type, Callable[[Any], tuple[Any, str | None]]] = {
    enum.Enum: lambda value: _same_or_json(value.value),
    int: lambda value: (int(value), None),
    float: lambda value: (float(value), None),
    decimal.Decimal: _decimal,
    bytes: lambda value: (value.decode("utf-8", "surrogateescape"), "bytes"),
    bytearray: lambda value: as_json(bytes(value)),
    memoryview: lambda value: as_json(bytes(value)),
    datetime.datetime: _datetime,
    datetime.date: lambda value: (value.isoformat(), "date"),
    datetime.time: lambda value: (value.isoformat(), "time"),
    datetime.timedelta: _timedelta,
    uuid.UUID: lambda value: (str(value), "uuid"),
    os.PathLike: lambda value: (os.fsdecode(value), None),
    Set: lambda value: (sorted(value, key=repr), None),
}
