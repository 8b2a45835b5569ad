"""Which objects `value.rs` may write by itself, because it can rebuild them just as `pickle` would."""

import copyreg
import dataclasses
import datetime
import decimal
import enum
import inspect
import types
from typing import Any

_PICKLED, _SHARED, _FIXED_OFFSET, _NAMED_TUPLE, _INSTANCE, _STANDARD = range(6)

#: The scalars that `value.rs` writes as their place here and the arguments of their `__reduce__`.
STANDARD = (datetime.datetime, datetime.time, datetime.date, datetime.timedelta, decimal.Decimal)

_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__getnewargs_ex__", "__getattribute__")


def of(kind: type) -> int:
    """The number of a type's `Shape`."""
    if kind in STANDARD:
        return _STANDARD + STANDARD.index(kind)
    if kind is datetime.timezone:
        return _FIXED_OFFSET
    if issubclass(kind, datetime.tzinfo | enum.Enum):
        return _SHARED
    if kind in copyreg.dispatch_table:
        return _PICKLED
    if kind.__bases__ == (tuple,) and hasattr(kind, "_fields") and not kind.__dictoffset__:
        return _PICKLED if _has_hooks(kind, tuple) else _NAMED_TUPLE
    is_plain = kind.__new__ is object.__new__ and not _has_hooks(kind, object)
    return _INSTANCE if dataclasses.is_dataclass(kind) and is_plain else _PICKLED


def _has_hooks(kind: type, base: type) -> bool:
    """Whether the class pickles in a way of its own. The hooks that `dataclass` adds for slots only copy the fields."""
    own = [getattr(kind, it) for it in _HOOKS if getattr(kind, it, None) is not getattr(base, it, None)]
    return any(getattr(it, "__module__", None) != "dataclasses" for it in own)


def attributes(instance: Any) -> tuple[bool, tuple[str, ...]] | None:
    """Whether a dataclass keeps its state in `__dict__` rather than in slots, and the names that this instance has.

    It is None if setting those attributes would not rebuild the instance.
    """
    kind = type(instance)
    slots = [
        name for it in kind.__mro__ for name, found in vars(it).items() if type(found) is types.MemberDescriptorType
    ]
    if not kind.__dictoffset__:
        return False, tuple(slots)
    names = tuple(vars(instance))
    if slots or any(
        type(it) is not str or inspect.isdatadescriptor(inspect.getattr_static(kind, it, None)) for it in names
    ):
        return None
    return True, names
