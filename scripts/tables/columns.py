"""Random Arrow columns of every type, with nulls, repeats and values at the edges of their ranges."""

import datetime as dt
import math
import random
import uuid
from decimal import Decimal
from typing import Any

import pyarrow as pa

WORDS = ["owl", "Owl", "été", "ôté", "a,b", 'say "hi"', "two\nlines", "tab\there", "back\\slash", "魚", "\U0001f41f"]

#: The types that CSV and JSON lines carry.
PLAIN = [pa.int64(), pa.float64(), pa.string(), pa.bool_(), pa.date32(), pa.timestamp("us")]

SCALARS = [
    *PLAIN,
    *(pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()),
    *(pa.float16(), pa.float32(), pa.decimal128(9, 2), pa.decimal128(18, 9), pa.decimal128(38, 10)),
    *(pa.large_string(), pa.binary(), pa.binary(3), pa.uuid(), pa.null(), pa.time32("ms"), pa.time64("us")),
    *(pa.timestamp("ms"), pa.timestamp("ns"), pa.timestamp("us", "UTC"), pa.timestamp("ns", "America/New_York")),
    *(pa.duration("s"), pa.duration("us"), pa.duration("ns"), pa.timestamp("s"), pa.time32("s"), pa.time64("ns")),
    *(pa.date64(), pa.decimal32(5, 1), pa.decimal64(12, 0), pa.decimal256(60, 20), pa.timestamp("ms", "+05:30")),
    *(pa.string_view(), pa.binary_view(), pa.large_binary()),
]
CATEGORIES = [pa.dictionary(pa.int32(), pa.string()), pa.dictionary(pa.int8(), pa.string(), ordered=True)]

#: Shards may differ within one of these families.
FAMILIES = [
    [pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.uint8(), pa.uint32()],
    [pa.int16(), pa.float32(), pa.float64()],
    [pa.decimal128(9, 2), pa.decimal128(18, 9)],
    [pa.string(), pa.large_string()],
    [pa.timestamp("ms"), pa.timestamp("us"), pa.timestamp("ns")],
    [pa.duration("s"), pa.duration("us"), pa.duration("ns")],
]


def random_type(rng: random.Random, depth: int = 0) -> Any:
    match rng.randrange(12) if depth < 2 else None:
        case 0 | 1:
            item = random_type(rng, depth + 1)
            return rng.choice([pa.list_(item), pa.list_(item), pa.large_list(item), pa.list_(item, 2)])
        case 2:
            return pa.struct([(name, random_type(rng, depth + 1)) for name in "xyz"[: rng.randint(1, 3)]])
        case 3:
            return pa.map_(pa.string(), random_type(rng, depth + 1))
        case 4 if depth == 0:
            return rng.choice(CATEGORIES)
    return rng.choice([it for it in SCALARS if depth == 0 or it != pa.uuid()])


def relative(rng: random.Random, kind: Any) -> Any:
    """A type that another shard might have for the same column."""
    if pa.types.is_list(kind):
        return pa.list_(relative(rng, kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, relative(rng, field.type)) for field in kind])
    return rng.choice([kind, *(other for family in FAMILIES if kind in family for other in family)])


def random_column(rng: random.Random, kind: Any, rows: int, has_edges: bool = True) -> Any:
    """`has_edges` allows the values that text formats spell each in its own way: NaN, infinities and no text."""
    nulls = rng.choice([0, 0, 0.2, 0.6])
    if pa.types.is_dictionary(kind):
        labels = rng.sample(WORDS, rng.randint(1, 5))
        codes = [None if rng.random() < nulls else rng.randrange(len(labels)) for _ in range(rows)]
        return pa.DictionaryArray.from_arrays(pa.array(codes, kind.index_type), labels, ordered=kind.ordered)
    pool = [_value(rng, kind, nulls, has_edges) for _ in range(rng.choice([2, 7, rows + 1]))]
    return pa.array(rng.choices(pool, k=rows), kind)


def _value(rng: random.Random, kind: Any, nulls: float, has_edges: bool) -> Any:
    types = pa.types
    if rng.random() < nulls or types.is_null(kind):
        return None
    if types.is_map(kind):
        return [(key, _value(rng, kind.item_type, nulls, has_edges)) for key in rng.sample(WORDS, rng.randrange(3))]
    if hasattr(kind, "value_field"):
        length = getattr(kind, "list_size", rng.randrange(4))
        return [_value(rng, kind.value_type, nulls, has_edges) for _ in range(length)]
    if types.is_struct(kind):
        return {field.name: _value(rng, field.type, nulls, has_edges) for field in kind}
    if types.is_boolean(kind):
        return rng.random() < 0.5
    if types.is_integer(kind):
        # pandas reads a text column of whole numbers with a gap as floats.
        bits = kind.bit_width if has_edges else 50
        low = -(1 << bits - 1) if types.is_signed_integer(kind) else 0
        return rng.choice([low, low + (1 << bits) - 1, low + rng.getrandbits(bits), rng.randrange(12)])
    if types.is_floating(kind):
        edges = [math.nan, math.inf, -math.inf, -0.0] * has_edges
        return rng.choice([0.7, 2.5, -1e-4, 0.0, round(rng.uniform(-999, 999), 3), *edges])
    if types.is_decimal(kind):
        digits = rng.choice([1, kind.precision])
        return Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-{kind.scale}")
    if kind == pa.uuid():
        return uuid.UUID(int=rng.getrandbits(128)).bytes
    if "binary" in str(kind):
        length = 3 if types.is_fixed_size_binary(kind) else rng.randrange(4)
        return bytes(rng.choices(b"\x00\\xA9\x89\xe9\xff", k=length))
    if types.is_date(kind):
        return dt.date(1970, 1, 1) + dt.timedelta(rng.randint(-40_000, 40_000))
    if types.is_temporal(kind):
        ticks = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[kind.unit]
        seconds = rng.randrange(86_400) if types.is_time(kind) else rng.choice([5, 10, rng.randint(-(2**31), 2**31)])
        return seconds * ticks + rng.choice([0, rng.randrange(ticks)])
    return " ".join(rng.choices(WORDS, k=rng.randint(1 - has_edges, 3)))
