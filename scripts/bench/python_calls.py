#!/usr/bin/env python3
"""Times each call of the Python package, on little and on much input, beside what a user would otherwise write.

The input is a TSV file of ids and texts, such as gcide.tsv. It needs the package, pandas and pyarrow.
"""

import argparse
import collections
import dataclasses
import datetime as dt
import decimal
import itertools
import json
import operator
import os
import random
import re
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import extsort_mr as mr
import pandas

#: A name, our call, and the other.
Case: TypeAlias = tuple[str, Callable[[], object], Callable[[], object]]


@dataclasses.dataclass(order=True)
class Sale:
    cents: int
    name: str


def sorting(texts: list[str]) -> Iterator[Case]:
    rng, start = random.Random(1), dt.datetime(2020, 1, 1)
    makers: dict[str, Callable[[str], object]] = {
        "ints": lambda _: rng.getrandbits(40),
        "strings": lambda text: text,
        "datetimes": lambda _: start + dt.timedelta(seconds=rng.random() * 1e8),
        "aware datetimes": lambda _: (start + dt.timedelta(seconds=rng.getrandbits(27))).replace(tzinfo=dt.UTC),
        "Decimals": lambda _: decimal.Decimal(rng.getrandbits(27)) / 100,
        "ordered dataclasses": lambda text: Sale(rng.getrandbits(27), text[:12]),
        "dataclasses by a field": lambda text: Sale(rng.getrandbits(27), text[:12]),
        "dicts by a field": lambda text: {"cents": rng.getrandbits(27), "name": text[:12]},
    }
    keys = {"dataclasses by a field": operator.attrgetter("cents"), "dicts by a field": operator.itemgetter("cents")}

    def case(name: str, items: list[Any], key: Any) -> Case:
        return f"sorted {name} / sorted", lambda: drain(mr.sorted(items, key=key)), lambda: sorted(items, key=key)

    return (case(name, list(map(make, texts)), keys.get(name)) for name, make in makers.items())


def map_reduce(texts: list[str]) -> Iterator[Case]:
    Path("texts.txt").write_text("\n".join(texts))

    def words(text: str) -> Iterator[tuple[str, int]]:
        for word in text.split():
            yield word, 1

    def postings(text: str) -> Iterator[tuple[str, list[int]]]:
        for place, word in enumerate(text.split()):
            yield word, [place]

    def distinct(text: str) -> Iterator[tuple[tuple[str, str], int]]:
        for pair in itertools.pairwise(text.split()):
            yield pair, 1

    def with_a_dict(mapper: Callable[[str], Iterable[tuple[Any, Any]]]) -> None:
        groups = collections.defaultdict(list)
        for key, value in itertools.chain.from_iterable(map(mapper, texts)):
            groups[key].append(value)
        drain(len(groups[key]) for key in sorted(groups))

    def case(name: str, source: Any, mapper: Any, combiner: Any) -> Case:
        def ours() -> None:
            drain(mr.map_reduce(source, mapper, lambda key, values: [len(list(values))], combiner))

        return f"map_reduce {name} / a dict", ours, lambda: with_a_dict(mapper)

    for mapper, combiner in [(words, operator.add), (postings, operator.iadd), (distinct, operator.add)]:
        for kind, source in [("list", texts), ("file", "texts.txt")]:
            yield case(f"{mapper.__name__} of a {kind}", source, mapper, None)
            yield case(f"{mapper.__name__} of a {kind}, combined", source, mapper, combiner)


def records(texts: list[str]) -> Iterator[Case]:
    rows = [{"id": str(n), "text": text, "day": n * 7919 % 100_000} for n, text in enumerate(texts)]
    frame = pandas.DataFrame(rows)
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    def read() -> Any:
        return pandas.read_json("rows.jsonl", lines=True, dtype=False)

    def write(table: Any) -> None:
        table.to_json("b.jsonl", lines=True, orient="records")

    def count() -> object:
        return collections.Counter(word for text in texts for word in re.findall(r"\w+", text.lower())).most_common()

    yield "convert / pandas", lambda: mr.convert("rows.jsonl", "a.parquet"), lambda: read().to_parquet("b.parquet")
    yield "sort / pandas", lambda: mr.sort("rows.jsonl", "a.jsonl", by="day"), lambda: write(read().sort_values("day"))
    yield "shuffle / pandas", lambda: mr.shuffle("rows.jsonl", "a.jsonl"), lambda: write(read().sample(frac=1))
    yield "dedup / pandas", lambda: mr.dedup("rows.jsonl", "a.jsonl"), lambda: write(read().drop_duplicates("text"))
    yield (
        "dedup of a frame / pandas",
        lambda: mr.dedup(frame, "a.parquet"),
        lambda: frame.drop_duplicates("text").to_parquet("b.parquet"),
    )
    yield "count / Counter", lambda: drain(mr.count(texts, by="count")), count


def index(texts: list[str]) -> Iterator[Case]:
    rows = [{"id": str(n), "text": text} for n, text in enumerate(texts)]
    ids, words = [row["id"] for row in rows[:100]], re.findall("[a-z]{5,}", " ".join(texts[:1000]))[:100]
    database = sqlite3.connect("b.db")

    def build() -> None:
        database.executescript("DROP TABLE IF EXISTS t; CREATE VIRTUAL TABLE t USING fts5(text)")
        add(rows)

    def add(some: Iterable[dict[str, str]]) -> None:
        with database:
            database.executemany("INSERT OR REPLACE INTO t(rowid, text) VALUES (CAST(:id AS INT), :text)", some)

    def ask(sql: str, values: list[str]) -> None:
        for value in values:
            with database:
                database.execute(sql, [value]).fetchall()

    def write() -> None:
        with ours.writer() as writer:
            for row in rows:
                writer.add([row])

    # Each repeat deletes other documents.
    ours_left, its_left = itertools.tee([str(n) for n in range(start, start + 30)] for start in itertools.count(0, 30))
    ours = mr.Index.build("a.idx", rows, store=True)
    build()
    top = "SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
    get, delete = (f"{verb} FROM t WHERE rowid = CAST(? AS INT)" for verb in ("SELECT text", "DELETE"))
    yield "build / SQLite FTS5", lambda: mr.Index.build("a.idx", rows, store=True), build
    yield "100 searches / FTS5", lambda: drain(map(ours.search, words)), lambda: ask(top, words)
    yield "100 gets / FTS5", lambda: drain(map(ours.get, ids)), lambda: ask(get, ids)
    yield "add of all / FTS5", lambda: ours.add(rows), lambda: add(rows)
    yield "writer.add of each / FTS5", write, lambda: add(rows)
    yield "100 adds / FTS5", lambda: [ours.add([it]) for it in rows[:100]], lambda: drain(map(add, zip(rows[:100])))
    yield "30 deletes / FTS5", lambda: drain(map(ours.delete, next(ours_left))), lambda: ask(delete, next(its_left))


def drain(results: Iterable[object]) -> None:
    collections.deque(results, 0)


def cost(call: Callable[[], object], repeats: int) -> tuple[float, float]:
    """The least wall time and the least CPU time, children included, in milliseconds."""

    def now() -> tuple[float, float]:
        times = os.times()
        return time.perf_counter(), time.process_time() + times.children_user + times.children_system

    costs = []
    for _ in range(repeats):
        start = now()
        call()
        costs.append([1000 * (after - before) for before, after in zip(start, now(), strict=True)])
    return min(wall for wall, _ in costs), min(cpu for _, cpu in costs)


def main() -> None:
    groups = {it.__name__: it for it in (sorting, map_reduce, records, index)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 300_000], help="numbers of texts")
    parser.add_argument("--groups", nargs="+", choices=groups, default=groups)
    parser.add_argument("--only", default="", help="a pattern for the names of the cases")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with open(args.corpus, errors="replace", newline="\n") as lines:
        texts = [line.rstrip("\n").partition("\t")[2] for line in itertools.islice(lines, max(args.sizes))]
    print("| Ours / the other | Texts | Our ms (CPU) | Its ms (CPU) | Ratio |\n|---|--:|--:|--:|--:|")
    for group, size in itertools.product(args.groups, args.sizes):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for name, *calls in groups[group](texts[:size]):
                if re.search(args.only, name):
                    ours, theirs = (cost(call, args.repeats) for call in calls)
                    times = " | ".join(f"{wall:.4g} ({cpu:.4g})" for wall, cpu in (ours, theirs))
                    print(f"| {name} | {len(texts[:size]):,} | {times} | {ours[0] / theirs[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
