"""Which objects `value.rs` may write by itself, because it can rebuild them just as `pickle` would."""

import copyreg
import dataclasses
import datetime
import decimal
import enum

_PICKLED, _REDUCED, _SHARED, _NAMED_TUPLE, _INSTANCE = range(5)

_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__", "__setstate__", "__getnewargs_ex__")


def of(kind: type) -> int:
    """The number of a type's `Shape`."""
    if kind in (datetime.datetime, datetime.date, datetime.time, datetime.timedelta, decimal.Decimal):
        return _REDUCED
    if issubclass(kind, datetime.tzinfo | enum.Enum):
        return _SHARED
    if kind in copyreg.dispatch_table or any(getattr(kind, it, None) is not getattr(object, it, None) for it in _HOOKS):
        return _PICKLED
    if kind.__bases__ == (tuple,) and hasattr(kind, "_fields") and not kind.__dictoffset__:
        return _NAMED_TUPLE
    is_plain = kind.__new__ is object.__new__ and not any(getattr(it, "__slots__", ()) for it in kind.__mro__)
    return _INSTANCE if dataclasses.is_dataclass(kind) and is_plain and kind.__dictoffset__ else _PICKLED
