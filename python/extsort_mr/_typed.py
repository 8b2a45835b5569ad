"""Records from JSON, with the types that JSON has lost put back.

A record that had such types starts with a note of them, which `src/value/note.rs` describes.
"""

import contextlib
import functools
import json
import re
from collections.abc import Callable
from typing import Any

_NOTE = "\0"
_START = '{"\\u0000":'


def load(text: str) -> Any:
    """One record."""
    record = json.loads(text)
    note_ends = text.find(",\t") if text.startswith(_START) else -1
    if note_ends < 0:
        return record
    types = record.pop(_NOTE)
    # A float would lose a decimal's digits, so those come from a second reading.
    exact = json.loads(text, parse_float=str) if '"decimal"' in text[:note_ends] else record
    return _restore(record, exact, types)


def load_lines(block: bytes) -> list[Any]:
    """The records of some whole lines."""
    if _START.encode() in block:
        return [load(line.decode()) for line in block[:-1].split(b"\n")]
    return list(json.loads(b"[%b]" % block[:-1].replace(b"\n", b",")))


def _restore(value: Any, exact: Any, types: Any) -> Any:
    """Changes a container in place. `exact` is the same value, with its floats as they were written."""
    if isinstance(value, dict | list):
        if isinstance(types, dict):
            places = [(int(name) if isinstance(value, list) else name, inner) for name, inner in types.items()]
        else:
            places = [(place, types[0]) for place in (value if isinstance(value, dict) else range(len(value)))]
        for place, inner in places:
            value[place] = _restore(value[place], exact[place], inner)
    elif value is not None:
        # What Python's type cannot hold, such as the year 10000, stays as JSON has it.
        with contextlib.suppress(ValueError, OverflowError, ImportError):
            return _parser(types)(exact if types == "decimal" else value)
    return value


@functools.lru_cache
def _parser(type_name: str) -> Callable[[Any], Any]:
    import datetime
    import decimal
    import uuid

    name, _, detail = type_name.partition(" ")
    parsers: dict[str, Callable[[Any], Any]] = {
        "bytes": _unescape if detail == "escaped" else lambda text: text.encode("utf-8", "surrogateescape"),
        "date": datetime.date.fromisoformat,
        "datetime": functools.partial(_datetime, zone=_zone(detail) if name == "datetime" and detail else None),
        "decimal": decimal.Decimal,
        "duration": _duration,
        "numpy": functools.partial(_numpy, dtype=detail),
        "time": lambda text: text if _has_nanoseconds(text) else datetime.time.fromisoformat(text),
        "uuid": uuid.UUID,
    }
    return parsers.get(name, lambda value: value)


def _unescape(text: str) -> bytes:
    """In Parquet's bytes, a backslash always starts an escape such as `\\x89`."""
    return text.encode().decode("unicode_escape").encode("latin-1")


def _has_nanoseconds(text: str) -> bool:
    return re.search(r"\.\d{6}0*[1-9]", text) is not None


def _zone(name: str) -> Any:
    import datetime
    import zoneinfo

    if name.startswith(("+", "-")):
        return datetime.datetime.strptime(name, "%z").tzinfo
    with contextlib.suppress(zoneinfo.ZoneInfoNotFoundError):
        return zoneinfo.ZoneInfo(name)


def _datetime(text: str, zone: Any) -> Any:
    if _has_nanoseconds(text):
        import pandas

        time = pandas.Timestamp(text)
    else:
        import datetime

        time = datetime.datetime.fromisoformat(text)
    return time if zone is None else time.astimezone(zone)


def _nanoseconds(text: str) -> int:
    """Those of an ISO 8601 duration. One with months has no fixed length."""
    found = re.fullmatch(r"(-?)P(?:0M)?(?:(\d+)D)?(?:T(\d+)(?:\.(\d+))?S)?", text)
    if found is None:
        raise ValueError(text)
    sign, days, seconds, fraction = found.groups("")
    nanoseconds = (int(days or 0) * 86400 + int(seconds or 0)) * 10**9 + int(fraction.ljust(9, "0"))
    return -nanoseconds if sign else nanoseconds


def _duration(text: str) -> Any:
    nanoseconds = _nanoseconds(text)
    if nanoseconds % 1000:
        import pandas

        return pandas.Timedelta(nanoseconds)
    import datetime

    return datetime.timedelta(microseconds=nanoseconds // 1000)


def _numpy(value: Any, dtype: str) -> Any:
    import numpy

    if dtype.startswith("timedelta64"):
        seconds, rest = divmod(_nanoseconds(value), 10**9)
        return numpy.timedelta64(seconds, "s").astype(dtype) + numpy.timedelta64(rest, "ns").astype(dtype)
    return numpy.array(value, dtype)[()]
