#!/usr/bin/env python3
"""Checks `convert`, `sort --by`, `shuffle` and `dedup` on random tables against pyarrow, pandas, Polars and DuckDB.

Each round is made from its seed. One library writes a table: as Parquet, as shards whose schemas differ, in
Hive's folders, as CSV, or only as its own frame. A job runs on it. Every library must then read from our output
the types and values that it reads from the input, in the order that a naive model gives. Only shards that
differ may be refused, and the message must name a column.

It needs the extsort_mr package and those four libraries.
"""

import argparse
import collections
import datetime as dt
import itertools
import json
import random
import re
import shutil
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import columns
import extsort_mr as mr
import libraries
import polars
import pyarrow as pa
import pyarrow.parquet as pq

LAYOUTS = ["file", "file", "shards", "folders", "csv", "frame"]
JOBS = ["convert", "filter", "sort", "sort", "shuffle", "dedup", "dedup by key"]

#: A library's own failure. Polars reports some as panics, which are not Exceptions.
FAILURES = (Exception, polars.exceptions.PanicException)


class Case(NamedTuple):
    """What we are given, and a file or folder from which the libraries read the same table."""

    source: Any
    reference: Path


def make_case(rng: random.Random, layout: str, library: str, folder: Path, is_numbered: bool) -> Case:
    count = rng.randint(1, 5)
    kinds = (
        rng.choices(columns.PLAIN, k=count + 1) if layout == "csv" else [columns.random_type(rng) for _ in range(count)]
    )
    rows, group_rows = rng.choice([1, 5, 40, 40, 3000]), rng.choice([7, 1000, 100_000])

    def table(number: int) -> Any:
        own = [columns.relative(rng, kind) for kind in kinds] if layout == "shards" else kinds
        named = {f"col{n}": columns.random_column(rng, kind, rows, layout != "csv") for n, kind in enumerate(own)}
        if layout == "shards" and number and count > 1 and rng.random() < 0.2:
            del named["col1"]
        return pa.table(({"row": range(number * rows, (number + 1) * rows)} if is_numbered else {}) | named)

    if layout == "folders":
        whole = pa.concat_tables([table(0), table(1)]).unify_dictionaries()
        for number, name in enumerate(rng.choice([["part=2001", "part=2002"], ["part=a", "part=b%20c"]])):
            (folder / "in" / name).mkdir(parents=True)
            piece = whole.slice(number * rows, rows)
            libraries.write(library, piece, folder / "in" / name / "0.parquet", group_rows)
        if len({pq.read_schema(it).to_string(show_schema_metadata=False) for it in folder.glob("in/*/*")}) > 1:
            raise ValueError("pandas has typed the two pieces differently, which is the case of shards")
        return Case(folder / "in", folder / "in")
    if layout == "shards":
        (folder / "in").mkdir()
        shards = [folder / "in" / f"{number}.parquet" for number in range(3)]
        for number, shard in enumerate(shards):
            libraries.write(library, table(number), shard, group_rows)
        whole = pa.concat_tables(map(pq.read_table, shards), promote_options="permissive")
        pq.write_table(whole.replace_schema_metadata().unify_dictionaries().combine_chunks(), folder / "whole.parquet")
        return Case(folder / "in", folder / "whole.parquet")
    whole, path = table(0), folder / ("in.csv" if layout == "csv" else "in.parquet")
    if layout == "frame" and library == "duckdb":
        # A relation reaches us as an Arrow stream, which pyarrow writes.
        pq.write_table(pa.table(libraries.frame(library, whole)), path)
    else:
        libraries.write(library, whole, path, group_rows)
    return Case(libraries.frame(library, whole) if layout == "frame" else path, path)


def comparable(value: Any) -> Any:
    """A value with the order and equality that the manual gives: NaN equals itself, after all numbers."""
    if isinstance(value, list | tuple):
        return (0, tuple(map(comparable, value)))
    if isinstance(value, dict):
        return (0, tuple(map(comparable, value.values())))
    if isinstance(value, dt.datetime) and value.tzinfo:
        value = value.astimezone(dt.UTC)
    return (2,) if value is None else (1,) if value != value else (0, value)


def as_given(case: Case, table: Any) -> list[dict[str, Any]]:
    """The records before shards were joined: without another shard's columns, and with no float widened."""
    records = []
    for shard in [*map(pq.read_table, shards_of(case))] or [table]:
        shortest = [it.cast(pa.string()).cast(pa.float64()) if it.type == pa.float32() else it for it in shard.columns]
        records += pa.table(shortest, names=shard.column_names).to_pylist()
    return records


def shards_of(case: Case) -> list[Path]:
    return sorted(case.source.iterdir()) if case.reference.name == "whole.parquet" else []


def run_job(rng: random.Random, job: str, case: Case, table: Any, output: Path) -> list[int] | None:
    """Runs the job, and gives the rows that the output should have. A shuffle may have any order."""
    options: dict[str, Any] = dict(mem=rng.choice(["24M", "256M"]), threads=rng.randint(1, 2), quiet=True)
    source, rows, records = case.source, range(len(table)), as_given(case, table)
    # An ordered category sorts by its labels in some of the libraries, and by its codes in others.
    flat = [it.name for it in table.schema if not it.type.num_fields and not getattr(it.type, "ordered", False)]
    name = rng.choice([it for it in flat if table[it].null_count < len(table)] or ["row"])
    values = [record.get(name) for record in records]
    if job == "convert":
        mr.convert(source, output, **options)
        return list(rows)
    if job == "filter":
        least = rng.randrange(len(table))
        mr.convert(source, output, where=f"row:>={least}", **options)
        return list(rows[least:])
    if job == "shuffle":
        mr.shuffle(source, output, seed=rng.randrange(99), **options)
        return None
    if job == "sort":
        reverse = rng.random() < 0.5
        mr.sort(source, output, by=f"{name}:r" if reverse else name, **options)
        keys = [comparable(None if it in ("", b"") else it) for it in values]
        by_value = sorted((row for row in rows if keys[row][0] == 0), key=keys.__getitem__, reverse=reverse)
        return by_value + sorted((row for row in rows if keys[row][0]), key=keys.__getitem__)
    if job == "dedup":
        mr.dedup(source, output, **options)
        keys = [comparable(record) for record in records]
    else:
        mr.dedup(source, output, keys=name, **options)
        # A record without a key is no other's duplicate.
        keys = [row if it is None or it != it or it in ("", b"") else comparable(it) for row, it in enumerate(values)]
    firsts: dict[Any, int] = {}
    return [row for row in rows if firsts.setdefault(keys[row], row) == row]


def compare(case: Case, output: Path, rows: list[int], layout: str) -> Iterator[str]:
    for library in libraries.NAMES:
        try:
            expected, *shards = (libraries.read(library, it) for it in [case.reference, *shards_of(case)])
        except FAILURES:
            continue
        try:
            found = libraries.read(library, output)
        except FAILURES as error:
            yield f"{library} cannot read the output: {error}"
            continue
        if list(found.types) != list(expected.types):
            yield f"{library} reads the columns {list(found.types)}, not {list(expected.types)}"
            continue
        # These readers choose some types by the rows at hand, so they are asked only about all the rows.
        if len(rows) < len(expected.rows) and (layout == "csv" or library == "pandas"):
            continue
        for number, (name, kind) in enumerate(expected.types.items()):
            # The libraries disagree about the type of a folder's column.
            own, values = found.types[name], [it[number] for it in expected.rows]
            if own != kind and name != "part":
                is_lacked = any(name not in it.types for it in shards)
                if shards and all(it.types.get(name, own) == own for it in shards):
                    # Only pyarrow's copy of all the shards has another type, so their own values count.
                    values = [
                        dict(zip(it.types, row, strict=True)).get(name, "None") for it in shards for row in it.rows
                    ]
                # A list that some shard lacks loses its fixed size, as the manual says.
                elif not (is_lacked and kind.startswith(("FixedSizeList", "Array("))):
                    yield f"{library} reads {name} as {own}, not {kind}"
                    continue
            # pandas makes floats of nested integers if their row group has a null.
            if library == "pandas" and kind == "object":
                continue
            ours, theirs = [it[number] for it in found.rows], [values[it] for it in rows]
            if ours != theirs:
                pairs = enumerate(itertools.zip_longest(ours, theirs))
                at, (one, other) = next(it for it in pairs if it[1][0] != it[1][1])
                yield f"{library} reads {name} ({kind}) in row {at} as {one}, not {other}"


def compare_converted(case: Case, table: Any, folder: Path) -> Iterator[str]:
    """A CSV file's values must survive a trip through JSON lines and Parquet."""
    mr.convert(case.source, folder / "direct.parquet", quiet=True)
    mr.convert(case.source, folder / "between.jsonl", quiet=True)
    mr.convert(folder / "between.jsonl", folder / "indirect.parquet", quiet=True)
    for name in ("direct.parquet", "indirect.parquet"):
        mr.convert(folder / name, folder / "back.csv", quiet=True)
        for column, ours, theirs in zip(table.column_names, libraries.arrow(folder / "back.csv"), table, strict=True):
            if ours.to_pylist() != theirs.to_pylist():
                yield f"{column} ({theirs.type}) changes on its way through {name}"
    if len([json.loads(line) for line in (folder / "between.jsonl").read_bytes().splitlines()]) != len(table):
        yield "JSON lines have another number of records"


def one_round(seed: int, folder: Path) -> tuple[str, list[str]]:
    """The round's outcome, and the faults that it found."""
    rng = random.Random(seed)
    layout, library, job = rng.choice(LAYOUTS), rng.choice(libraries.NAMES), rng.choice(JOBS)
    try:
        case = make_case(rng, layout, library, folder, is_numbered=job != "dedup")
        table = libraries.arrow(case.reference)
        table.validate(full=True)
    except FAILURES:
        return "skipped, as the library cannot write or read the table", []
    output = folder / ("out.csv" if layout == "csv" else "out.parquet")
    try:
        rows = run_job(rng, job, case, table, output)
        if rows is None:
            rows = libraries.arrow(output)["row"].to_pylist()
            if sorted(rows or []) != list(range(len(table))):
                raise ValueError("the shuffle is no permutation")
        faults = list(compare(case, output, rows or [], layout))
        if layout == "csv" and job == "convert":
            faults += compare_converted(case, table, folder)
    except FAILURES as error:
        if layout == "shards" and isinstance(error, ValueError) and re.search(r"col\d", str(error)):
            return "refused, naming a column", []
        faults = [f"{type(error).__name__}: {error}"]
    return "wrong" if faults else "right", [f"{job} of {library}'s {layout}: {it}" for it in faults]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0, help="that of the first round")
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seconds", type=float, help="run for this long, in place of --rounds")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the files of each wrong round to DIR/SEED")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    outcomes, started = collections.Counter[str](), time.monotonic()
    for seed in itertools.count(args.seed):
        if time.monotonic() - started > args.seconds if args.seconds else seed == args.seed + args.rounds:
            break
        with tempfile.TemporaryDirectory() as folder:
            outcome, faults = one_round(seed, Path(folder))
            if faults and args.keep:
                shutil.copytree(folder, args.keep / str(seed), dirs_exist_ok=True)
        outcomes[outcome] += 1
        for fault in faults:
            print(f"seed {seed}: {fault}", flush=True)
    print("; ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return int(outcomes["wrong"] > 0 or outcomes["right"] == 0)


if __name__ == "__main__":
    sys.exit(main())
