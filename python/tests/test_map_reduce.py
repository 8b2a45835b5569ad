import collections
import concurrent.futures
import dataclasses
import enum
import gzip
import operator
import os
import random
import sys
from pathlib import Path

import extsort_mr as mr
import numpy
import pytest

Colour = enum.Enum("Colour", "RED BLUE")


@dataclasses.dataclass(frozen=True)
class Cell:
    row: object
    note: str = dataclasses.field(default="", compare=False)


class Caseless(str):
    """Its hash is poor, so unequal keys collide."""

    def __eq__(self, other):
        return isinstance(other, Caseless) and self.lower() == other.lower()

    def __hash__(self):
        return len(self)


def words(line):
    for word in line.split():
        yield word, 1


def total(key, values):
    yield key, sum(values)


def gather(key, values):
    yield key, list(values)


@pytest.fixture
def lines():
    rng = random.Random(4)
    lines = [" ".join(f"w{int(rng.paretovariate(0.3))}é" for _ in range(rng.randint(0, 9))) for _ in range(8000)]
    Path("in").mkdir()
    Path("in/a.txt").write_text("\r\n".join(lines[:5000]) + "\r\n", encoding="utf-8-sig")
    Path("in/b.tsv.gz").write_bytes(gzip.compress("\n".join(lines[5000:]).encode() + b"\n"))
    return lines


@pytest.mark.parametrize("combiner", [None, operator.add])
@pytest.mark.parametrize("threads", [None, 1, 3])
def test_word_count(lines, combiner, threads):
    results = mr.map_reduce("in" if threads else lines, words, total, combiner, threads=threads, mem="16M")
    assert list(results) == sorted(collections.Counter(" ".join(lines).split()).items())


@pytest.mark.parametrize("combiner", [None, operator.add])
def test_values_keep_their_order_across_processes(lines, combiner):
    results = mr.map_reduce("in", lambda line: [(None, [(line, os.getpid())])], gather, combiner, threads=3)
    [(_, values)] = results
    seen, processes = zip(*(pair for value in values for pair in value), strict=True)
    assert list(seen) == lines
    assert len(set(processes) - {os.getpid()}) == 3


@pytest.mark.parametrize(("keys", "mem"), [(20_000, "256M"), (10**6, "256M"), (20_000, "16M")])
def test_values_keep_their_order_when_keys_leave_the_combiners_table(keys, mem):
    rng, expected = random.Random(5), collections.defaultdict(str)
    pairs = [(rng.randrange(rng.choice([100, keys, keys])), f"{n} ") for n in range(60_000)]
    for key, value in pairs:
        expected[key] += value
    found = dict(mr.map_reduce(pairs, lambda pair: [pair], gather, operator.add, mem=mem))
    assert {key: "".join(values) for key, values in found.items()} == expected
    assert sum(map(len, found.values())) < 45_000


def test_records_with_fields_are_dicts(pages):
    results = mr.map_reduce("pages.jsonl", lambda page: [((page["site"], -page["year"]), page)], gather)
    assert [page for _, group in results for page in group] == sorted(pages, key=lambda it: (it["site"], -it["year"]))


@pytest.mark.parametrize("combiner", [None, operator.add])
@pytest.mark.parametrize("threads", [1, 2])
def test_keys_group_as_in_a_dict(combiner, threads):
    keys = [1, "1", 1.0, None, (1, "a"), True, b"1", (1.0, "a"), 1 + 0j, 1j, int, str, *Colour, "RED", range(3)]
    keys += [frozenset([0, 8]), frozenset([8, 0.0]), (0, 8), Path("a/b"), Path("a", "b"), Cell(1, "x"), Cell(1.0)]
    keys += [wrap(Caseless(it)) for it in ("owl", "OWL", "eel", "Eel", "cod") for wrap in (Cell, lambda it: it)]
    keys = random.Random(1).choices(keys, k=5000)
    expected = collections.defaultdict(list)
    for position, key in enumerate(keys):
        expected[key].append(position)
    Path("in.txt").write_text("\n".join(map(str, range(len(keys)))))
    found = list(mr.map_reduce("in.txt", lambda n: [(keys[int(n)], [int(n)])], gather, combiner, threads=threads))
    assert len(found) == len(expected) and {key: sum(lists, []) for key, lists in found} == expected


def test_a_key_that_no_copy_equals_is_refused():
    with pytest.raises(TypeError, match="not equal"):
        list(mr.map_reduce([object()], lambda key: [(key, 1)], total))


@pytest.mark.parametrize("combiner", [operator.iadd, operator.add])
def test_a_combiner_gets_values_of_its_own(combiner):
    def mapper(line, shared=[[]]):  # noqa: B006
        shared[0][:] = [line]
        return [(word, shared) for word in line.split()]

    found = dict(mr.map_reduce(["owl wren", "owl"], mapper, lambda word, it: [(word, sum(it, []))], combiner))
    assert found == {"owl": [["owl wren"], ["owl"]], "wren": [["owl wren"]]}


def test_mappers_draw_different_random_numbers(lines):
    numpy.random.seed(1)
    draws = [numpy.random.rand, numpy.random.default_rng(2).random, numpy.random.RandomState(3).randn]
    draws += [random.random, random.Random(4).random]
    found = mr.map_reduce("in", lambda _: [(draw(), 1) for draw in draws], total, threads=3)
    assert sum(1 for _ in found) == len(draws) * len(lines)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_mapper_may_use_a_thread_pool_that_a_fork_would_lose(lines):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()

        def mapper(line):
            return [(0, pool.submit(str, line).result() if line == lines[3000] else line)]

        with pytest.warns(UserWarning, match="threads=1"):
            assert list(mr.map_reduce("in", mapper, gather, threads=2)) == [(0, lines)]


def test_a_reducer_may_leave_values_unread():
    def first(key, values):
        yield key, next(values)

    assert list(mr.map_reduce(range(60_000), lambda n: [(n % 3, n)], first)) == [(0, 0), (1, 1), (2, 2)]
    [(_, late), *_] = mr.map_reduce(range(60_000), lambda n: [(n % 3, n)], lambda *group: [group])
    with pytest.raises(RuntimeError, match="are gone"):
        list(late)


@pytest.mark.parametrize("threads", [1, 2])
def test_exceptions_come_back_as_themselves(lines, threads):
    class Local(Exception):
        pass

    for kind in (ZeroDivisionError, Local, SystemExit):

        def fail(*arguments, kind=kind):
            raise kind("mine")

        for functions in [(fail, total), (words, fail), (words, total, fail)]:
            with pytest.raises(kind, match="mine"):
                list(mr.map_reduce("in", *functions, threads=threads))


def test_a_mapper_that_dies_is_an_error(lines):
    with pytest.raises(ChildProcessError, match="died"):
        mr.map_reduce("in", lambda line: os._exit(0), total, threads=2)


def test_returning_in_place_of_yielding_is_an_error():
    with pytest.raises(TypeError, match="pairs, not 'ab'"):
        mr.map_reduce(["ab"], lambda line: (line, 1), total)
    with pytest.raises(TypeError, match="must yield"):
        list(mr.map_reduce(["ab"], words, lambda key, values: (key, sum(values))))
