import collections
import dataclasses
import datetime as dt
import enum
import functools
import math
import random
import uuid
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import extsort_mr as mr
import numpy
import pandas
import pytest

Point = collections.namedtuple("Point", "x y")
Size = enum.IntEnum("Size", "SMALL LARGE")
Colour = enum.StrEnum("Colour", "A B")


@dataclasses.dataclass(order=True)
class Version:
    major: int
    minor: object = dataclasses.field(compare=False)


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    value: int


@dataclasses.dataclass(order=True)
class Descending:
    rank: int


Descending.__lt__, Descending.__gt__ = lambda a, b: a.rank > b.rank, lambda a, b: a.rank < b.rank


class Price(Decimal):
    pass


class Moment(dt.datetime):
    pass


class Backwards(int):
    def __lt__(self, other):
        return int(self) > int(other)


class OnlyLess:
    """Ties are not equal, and that must not disturb their order."""

    def __init__(self, rank):
        self.rank = rank

    def __lt__(self, other):
        return self.rank < other.rank

    def __repr__(self):
        return f"OnlyLess({self.rank})"


def number(rng):
    near = rng.choice([0, 1, 2**53, 2**63, 2**64, 10**30, 10**400]) * rng.choice([1, -1]) + rng.randint(-2, 2)
    small = rng.randint(-3, 3)
    return rng.choice(
        [
            near,
            float(near) if abs(near) < 1e300 else math.inf * (1 if near > 0 else -1),
            near + Fraction(small, rng.randint(1, 9)),
            Fraction(1, 3) + Fraction(small, 10 ** rng.choice([20, 30, 400])),
            Decimal(small) / 10,
            small / 10,
            rng.choice([True, False, -0.0, 5e-324, Size.LARGE, Fraction(small, 10**400)]),
        ]
    )


def long_decimal(rng):
    """Decimals of up to 60 digits, beside the floats, fractions and subclasses that are as near to them as can be."""
    digits = str(random.Random(rng.randrange(40)).getrandbits(256))[: rng.choice([1, 17, 28, 53, 54, 55, 60])]
    value = Decimal(f"{rng.choice('+-')}{digits}E{rng.choice([-60, -54, -53, -20, -2, 0, 1, 26, 53, 400])}")
    near = Fraction(value) + Fraction(rng.randint(-1, 1), 3 * 10**70)
    return rng.choice([value, value, Price(value), float(value), Decimal(float(value)), near, int(value)])


def text(rng):
    return rng.choice([Colour.A, "".join(rng.choices("\0\1\2ab\x7fé\ud800\uffff\U0001f41f", k=rng.randint(0, 3)))])


def span(rng):
    return dt.timedelta(
        days=rng.choice([-400_000, -1, 0, 1]), seconds=rng.randint(0, 2), microseconds=rng.randint(0, 2)
    )


def zone(rng):
    return dt.timezone(dt.timedelta(hours=rng.randint(-2, 2)))


KEYS = {
    "numbers": number,
    "decimals": long_decimal,
    "strings": text,
    "bytes": lambda rng: bytes(rng.choices([0, 1, 2, 255], k=rng.randint(0, 4))),
    "dates": lambda rng: dt.date(1970, 1, 1) + span(rng),
    "naive": lambda rng: rng.choice([dt.datetime, Moment, pandas.Timestamp])(2020, 1, 1) + span(rng) / 10,
    "aware": lambda rng: dt.datetime(1970, 1, 1, rng.randint(0, 3), tzinfo=zone(rng)) + span(rng),
    "times": lambda rng: dt.time(rng.randint(0, 3), microsecond=rng.randint(0, 1), tzinfo=zone(rng)),
    "naive times": lambda rng: dt.time(*rng.choices(range(3), k=4)),
    "spans": span,
    "uuids": lambda rng: uuid.UUID(int=rng.getrandbits(3) << rng.choice([0, 120])),
    "pandas": lambda rng: pandas.Timestamp(rng.randint(-1500, 1500)),
    "numpy": lambda rng: (numpy.datetime64(rng.randint(-2, 2), rng.choice(["D", "ns"])), numpy.float32(rng.random())),
    "paths": lambda rng: Path(*rng.choices(["a", "a-b", "b", "/"], k=rng.randint(0, 3))),
    "dataclasses": lambda rng: Version(rng.randint(0, 9), rng.random()),
    "nested dataclasses": lambda rng: (Version((text(rng), Version(span(rng), 0)), None), rng.random()),
    "dataclasses with an order of their own": lambda rng: Descending(rng.randint(0, 99)),
    "subclass": lambda rng: Backwards(rng.randint(0, 99)),
    "only less": lambda rng: OnlyLess(rng.randint(0, 9)),
    "score and dict": lambda rng: (rng.random(), {"a": rng.random()}),
    "now and then opaque": lambda rng: (rng.randint(0, 9), Path("a"))[: 1 + (rng.random() < 0.002)],
    "tuples": lambda rng: (text(rng), None, Point(number(rng), [number(rng)]), text(rng))[: rng.randint(0, 4)],
}


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("kind", KEYS)
def test_equals_the_built_in(kind, reverse):
    rng = random.Random(kind)
    keys = [KEYS[kind](rng) for _ in range(2000)]
    options = dict(key=keys.__getitem__, reverse=reverse)
    assert list(mr.sorted(range(len(keys)), **options)) == sorted(range(len(keys)), **options)
    assert list(map(repr, mr.sorted(keys, reverse=reverse))) == list(map(repr, sorted(keys, reverse=reverse)))


@pytest.mark.parametrize("reverse", [False, True])
def test_is_stable_across_runs(reverse):
    rng = random.Random(2)
    rows = [(rng.randint(0, 50), -n, "x" * 500, {"n": n}) for n in range(40_000)]
    options = dict(key=lambda row: row[0], reverse=reverse)
    assert list(mr.sorted(iter(rows), mem="16M", **options)) == sorted(rows, **options)


def test_raises_when_the_built_in_does():
    rng, outcomes = random.Random(3), collections.Counter()
    atoms = [None, 0, 1.5, "", "\0", b"", (), [], dt.date.min, dt.datetime.max, dt.datetime.now(dt.UTC)]

    def outcome(sort, keys):
        try:
            return list(sort(keys))
        except TypeError:
            return TypeError

    for _ in range(400):
        keys = [
            rng.choice([atom, *[(rng.randint(0, 2), atom)] * 9]) for atom in rng.choices(atoms, k=rng.randint(0, 4))
        ]
        assert outcome(mr.sorted, keys) == outcome(sorted, keys), keys
        outcomes[outcome(sorted, keys) is TypeError] += 1
    assert min(outcomes[True], outcomes[False]) > 50
    other = dataclasses.make_dataclass("Version", ["major"], order=True)
    for pair in [(None, None), (Version(1, 0), other(2)), (Version(1, 0), ()), (Slotted(1), Slotted(2))]:
        assert outcome(lambda keys: mr.sorted(range(2), key=keys.__getitem__), pair) is TypeError


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "key",
    [functools.cmp_to_key(lambda a, b: a[0] - b[0]), lambda row: OnlyLess(row[0])],
    ids=["does not pickle", "pickles"],
)
def test_opaque_keys_are_stable_across_merge_passes(key, reverse):
    rng = random.Random(2)
    rows = [(rng.randint(0, 50), n, "x" * (200_000 if n % 1000 == 0 else 200)) for n in range(8000)]
    found = mr.sorted(iter(rows), key=key, reverse=reverse, mem="16M", tmp=[".", ".."], compress=reverse)
    assert list(found) == sorted(rows, key=key, reverse=reverse)


def test_items_come_back_as_equal_copies():
    loop = []
    loop.append(loop)
    twice = dt.datetime(2024, 11, 3, 1, 30, fold=1, tzinfo=ZoneInfo("America/New_York"))
    scalars = [None, True, b"\0", 2**70, -0.0, Decimal("1.50"), twice, twice.timetz(), dt.timedelta(1), Size.SMALL]
    scalars += [twice.replace(tzinfo=dt.timezone(dt.timedelta(hours=1), *name)) for name in ([], ["CET"], [])]
    scalars += [twice.date(), Price(1)]
    items = [*scalars, scalars, tuple(scalars), dict(enumerate(scalars)), loop, Slotted(1), [[1], {2: [3]}]]
    items += [Point(1, it) for it in items] + [Version(1, it) for it in items]
    copies = list(mr.sorted(items, key=lambda _: 0))
    assert list(map(repr, copies)) == list(map(repr, items))
    assert copies[len(scalars)] is not scalars


def test_an_instance_keeps_the_attributes_that_its_class_does_not_name():
    items = [Version(n, n) for n in range(4)]
    items[1].note, items[3].note = "added", "added in place of another"
    del items[2].minor, items[3].minor
    for some in (items, items[::-1]):
        assert [vars(it) for it in mr.sorted(some, key=lambda _: 0)] == [vars(it) for it in some]


def test_results_that_fail_do_not_just_end():
    results = mr.map_reduce([0, 1], lambda n: [(n, n)], lambda n, _: [1 / n])
    with pytest.raises(ZeroDivisionError):
        next(results)
    with pytest.raises(ValueError, match="lost"):
        next(results)


def test_results_are_an_iterator_that_closes():
    with mr.sorted([3, 1, 2]) as results:
        assert iter(results) is results and next(results) == 1
    assert list(results) == []
