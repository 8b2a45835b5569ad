"""The conditions that `filter` and `where` take."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._options import listed
from ._sources import as_text

Filter: TypeAlias = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]

#: A query in the query language, or a field and the values that it may have.
Condition: TypeAlias = str | tuple[str, list[str]]


def conditions(filter: Filter | None) -> list[Condition]:
    """The conditions of a filter, all of which a document must meet."""
    found: list[Condition] = []
    for part in [filter] if isinstance(filter, Mapping) else listed(filter):
        if isinstance(part, str):
            found.append(query_text(part))
        elif isinstance(part, Mapping) and all(isinstance(field, str) for field in part):
            found += [(field, _values(field, values)) for field, values in part.items()]
        else:
            raise TypeError(f"a filter is a query, or a dict from names of fields to values, not {part!r}")
    return found


def query_text(text: str) -> str:
    """A query as the library takes it, which is without lone surrogates."""
    if not isinstance(text, str):
        raise TypeError(f"a query is a str, not {type(text).__name__}")
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def _values(field: str, values: Any) -> list[str]:
    several = values is not None and not isinstance(values, Mapping)
    values = listed(values) if several else [values]
    # Lists of thousands of strings or ints are common, and are converted without a call of ours for each.
    kinds = set(map(type, values))
    if kinds <= {str, int}:
        texts = list(map(str, values) if int in kinds else values)
        return texts if "".join(texts).isascii() else list(map(query_text, texts))
    return [text for value in values for text in _spellings(field, value)]


def _spellings(field: str, value: Any) -> list[str]:
    """The texts that an index may have for a value. Parquet's times have as many digits as their column's unit."""
    text = _value(field, value)
    if isinstance(value, str) or ":" not in text:
        return [text]
    from ._values import time_spellings

    return [text, *time_spellings(value)]


def _value(field: str, value: Any) -> str:
    """A value as the index has it, if it was given the same."""
    if isinstance(value, str):
        return query_text(value)
    if type(value) in (bool, int, float):
        return json.dumps(value)
    if value is None or isinstance(value, Mapping | list | tuple | slice):
        hint = f'for a range, give a query such as "{field}:[1 TO 9]"'
        raise TypeError(f"a filter's {field!r} takes a value or a list of values, not {value!r}; {hint}")
    return query_text(as_text(value))
