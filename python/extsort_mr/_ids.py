"""The ids that `get`, `in` and `delete` take."""

import operator
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias

from ._sources import as_text, is_frame

if TYPE_CHECKING:
    import datetime
    import uuid

Id: TypeAlias = "str | bytes | SupportsIndex | uuid.UUID | datetime.date | os.PathLike[str]"


def id_bytes(id: Id) -> bytes:
    """An id as the index has it, if a document was given the same. True and False are no ids: they are a mask's."""
    if isinstance(id, str | bytes):
        return id.encode("utf-8", "surrogateescape") if isinstance(id, str) else id
    if isinstance(id, int | SupportsIndex) and not _is_truth(id):
        return str(operator.index(id)).encode()
    if isinstance(id, os.PathLike) or type(id).__module__.split(".")[0] in ("uuid", "datetime", "decimal"):
        return id_bytes(as_text(id))
    hint = "; for a mask, give the ids that it selects, as in frame.id[mask]" if _is_truth(id) else ""
    raise TypeError(f"an id is a str, bytes, an int, a UUID, a date or a path, not {type(id).__name__}{hint}")


def each_id(ids: "Id | Iterable[Id]") -> Iterator[bytes]:
    """The bytes of one id, or of several."""
    if isinstance(ids, Mapping) or is_frame(ids):
        raise TypeError(f"ids is one id or a list of them, not a {type(ids).__name__}; a condition goes in where")
    several: Any = ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes | bytearray) else [ids]
    return map(id_bytes, several)


def _is_truth(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return isinstance(value, bool) or bool(numpy and isinstance(value, numpy.bool_))
