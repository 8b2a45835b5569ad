#!/usr/bin/env python3
"""Runs each command under small caps, over ladders of input sizes, record sizes and numbers of files.

    scripts/ladder.py target/release/extsort-mr [--quick] [--caps 16 64] [--only REGEX]

It fails if a peak is over the cap, if a job inside the stated limits is refused, or if the --mem
that a refusal names does not work at the first try. It needs pyarrow, and Linux's /proc.
"""

import argparse
import csv
import io
import itertools
import json
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow
import pyarrow.parquet

MIB = 1 << 20

FORMS = ["tsv", "jsonl", "csv", "tsv.gz", "jsonl.zst", "jsonl.bz2", "parquet"]

# In these, IN is the corpus's directory and FILES its files. They run in order, in one directory.
ON_RECORDS = [
    "index IN -o plain.idx",
    "count IN -o out.gz",
    "count IN -n 2 --by count -o out",
    "cooccur IN --window 1 -o out",
    "cooccur IN --window 2 --min-count 20 --measure ppmi -o out --checkpoint work",
    "sort IN --by text -o out.jsonl",
    "shuffle IN --partitions 3 --suffix .jsonl.zst -o parts",
    "convert IN --where id:* --select text --select id -o out.csv",
    "dedup IN -o out.jsonl --removed removed",
    "dedup IN --near -o out.jsonl",
    "dedup IN --spans 50 -o cut",
    "dedup IN --lines -o cut",
    "index IN --keyword id --analyzer english -o keyword.idx",
    "index IN --store -o stored.idx",
    "index IN --substrings -o substrings.idx",
    "grep substrings.idx w1 --output out",
]
ON_LINES = [
    "sort FILES -o out.zst",
    "sort FILES -k2 -s --partitions 4 -o parts",
    "stream -input IN -output parts -mapper cat -combiner cat -reducer cat -numReduceTasks 2",
]
# The pages of an index that is only read are outside the cap, so these are measured by their anonymous memory.
ON_INDEX = [
    "verify stored.idx",
    "info stored.idx",
    "export stored.idx -o out.zst",
    "get stored.idx d0",
    "search stored.idx 'w1* OR \"w1 w2\"' -k 100",
    "search keyword.idx '*:*' --facet id",
    "search keyword.idx --plain --prefix w --sort id:r --collapse id",
    "suggest keyword.idx w",
]
CHANGES = [
    "merge stored.idx stored.idx -o merged.idx",
    "add stored.idx IN",
    "delete stored.idx --where w3",
    "merge stored.idx",
    "add merged.idx IN --sync",
]

# Refusals at limits that depend on what the cap leaves. The size that they name must still work.
STATED = re.compile(
    r"to decode needs| window \(|Parquet pages|a vocabulary of|partitions, needs|with these keys|lines that match"
)


@dataclass(frozen=True)
class Rung:
    cap: int
    size: int
    record: int = 200
    files: int = 1
    form: str = "tsv"
    threads: int = 2
    # Whether the texts are alike but for their ends, which makes for long split points.
    alike: bool = False

    def __str__(self) -> str:
        shape = f"{self.size / MIB:.1f} MiB in {self.files} {self.form}, records of {self.record}"
        return f"--mem {self.cap // MIB}M --threads {self.threads}: {shape}{', alike' * self.alike}"


def geometric(first: float, last: float, ratio: float) -> Iterator[int]:
    return (int(size) for size in itertools.takewhile(last.__ge__, (first * ratio**n for n in itertools.count())))


def ladders(cap: int, ratio: float) -> Iterator[Rung]:
    """A refusal can hide in a band of sizes a tenth wide, so that ladder has the closest rungs."""
    largest = cap // 8 - 100
    for number, size in enumerate(geometric(cap / 4, cap * 3.0, ratio)):
        yield Rung(cap, size, threads=[1, 2, 8][number % 3])
    for form in FORMS:
        yield Rung(cap, 4, record=4, form=form)
        yield Rung(cap, cap * 2, form=form, files=3, threads=8)
        yield Rung(cap, cap, record=largest, form=form)
    for record in [10, *geometric(largest / 256, largest * 1.0, 4)]:
        yield Rung(cap, min(cap * 3, record * cap // 50), record=record)
        yield Rung(cap, min(cap * 3, record * cap // 50), record=record, alike=True, threads=1)
    for files, form in itertools.product([100, cap // 1024], ["tsv", "jsonl.zst", "parquet"]):
        yield Rung(cap, cap // 2, files=files, form=form, threads=8)


def quick() -> list[Rung]:
    cap = 16 * MIB
    return [
        Rung(cap, 4, record=4),
        Rung(cap, cap // 2, record=cap // 8 - 100, form="jsonl"),
        Rung(cap, cap // 4, files=300, form="jsonl.zst", threads=8),
        Rung(cap, cap // 2, form="parquet"),
        Rung(4 * cap, cap // 2, record=100_000, form="tsv.gz", alike=True),
    ]


def texts(rung: Rung) -> list[str]:
    """Words of which a few are common and most are rare, cut into records."""
    rng = random.Random(rung.size)
    count = max(rung.size // rung.record, 1)

    def words(size: int) -> str:
        return "".join(f"w{int(2 ** (20 * rng.random())):x} " for _ in range(size // 4 + 1))

    if rung.alike:
        start = words(rung.record)[: max(rung.record - 8, 0)]
        return [f"{start} {rng.randrange(1 << 28):07x}" for _ in range(count)]
    pool = words(min(rung.size, 8 * MIB) + rung.record)
    starts = (rng.randrange(len(pool) - rung.record) for _ in range(count))
    return [pool[start : start + rung.record] for start in starts]


def write(rows: list[tuple[str, str]], path: Path) -> None:
    if path.suffix == ".parquet":
        table = pyarrow.table({"id": [id for id, _ in rows], "text": [text for _, text in rows]})
        pyarrow.parquet.write_table(table, path)
        return
    text = io.StringIO()
    if ".jsonl" in path.suffixes:
        text.writelines(json.dumps({"id": id, "text": body}) + "\n" for id, body in rows)
    else:
        separator = "," if ".csv" in path.suffixes else "\t"
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows([("id", "text"), *rows])
    # This compresses as the name says.
    with pyarrow.output_stream(str(path)) as out:
        out.write(text.getvalue().encode())


def make_corpus(rung: Rung, directory: Path) -> None:
    rows = [(f"d{number}", text) for number, text in enumerate(texts(rung))]
    directory.mkdir()
    for number in range(rung.files):
        write(rows[number :: rung.files], directory / f"{number}.{rung.form}")


@dataclass(frozen=True)
class Outcome:
    peak: int
    # Empty after a success.
    error: str


def anonymous_peak(process: "subprocess.Popen[bytes]") -> int:
    peak = 0
    while process.poll() is None:
        found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = max(peak, int(found[1]) << 10 if found else 0)
        time.sleep(0.001)
    return peak


def run(binary: Path, command: str, cap: int, threads: int, place: Path) -> Outcome:
    for leftover in ["parts", "work"]:
        shutil.rmtree(place / leftover, ignore_errors=True)
    names = {"IN": ["in"], "FILES": [f"in/{path.name}" for path in (place / "in").iterdir()]}
    words = [name for word in shlex.split(command) for name in names.get(word, [word])]
    flags = [f"--mem={cap // MIB}M", f"--threads={threads}", "--stats=stats", "--tmp=."]
    with (place / "messages").open("w+") as messages:
        process = subprocess.Popen([binary, *flags, *words], cwd=place, stdout=subprocess.DEVNULL, stderr=messages)
        peak = anonymous_peak(process) if command in ON_INDEX else 0
        if process.wait() not in (0, 1):
            messages.seek(0)
            return Outcome(peak, messages.read().strip() or f"exit status {process.returncode}")
    return Outcome(peak if command in ON_INDEX else json.loads((place / "stats").read_text())["peak_rss_bytes"], "")


def check(binary: Path, command: str, rung: Rung, place: Path) -> tuple[float, str]:
    """The share of the cap that was used, and what went wrong, if anything did."""
    cap, outcome, fault = rung.cap, run(binary, command, rung.cap, rung.threads, place), ""
    if named := re.search(r"needs --mem (\d+)([MG])", outcome.error):
        fault = "" if STATED.search(outcome.error) else f"refused: {outcome.error}"
        cap = int(named[1]) << {"M": 20, "G": 30}[named[2]]
        outcome = run(binary, command, cap, rung.threads, place)
        if outcome.error:
            return 0, f"{fault}\n    and under the --mem {cap // MIB}M that it named: {outcome.error}"
    if outcome.peak > cap:
        return outcome.peak / cap, f"a peak of {outcome.peak / MIB:.1f} MiB under --mem {cap // MIB}M"
    return outcome.peak / cap, outcome.error or fault


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--quick", action="store_true", help="only a few rungs")
    parser.add_argument("--caps", type=int, nargs="+", default=[16, 64], metavar="MIB")
    parser.add_argument("--ratio", type=float, default=1.07, help="of each input size to the last")
    parser.add_argument("--only", default="", metavar="REGEX", help="the commands to run")
    parser.add_argument("--rungs", default="", metavar="REGEX", help="the rungs to run, as they are printed")
    args = parser.parse_args()
    rungs = quick() if args.quick else [rung for cap in args.caps for rung in ladders(cap * MIB, args.ratio)]
    runs = faults = 0
    for rung in (rung for rung in rungs if re.search(args.rungs, str(rung))):
        commands = ON_RECORDS + ON_LINES * (rung.form != "parquet") + ON_INDEX + CHANGES
        with tempfile.TemporaryDirectory() as place:
            make_corpus(rung, Path(place, "in"))
            results = {
                command: check(args.binary.resolve(), command, rung, Path(place))
                for command in commands
                if re.search(args.only, command)
            }
        print(f"{max(share for share, _ in results.values()):4.0%} of {rung}", flush=True)
        for command, (_, fault) in results.items():
            runs, faults = runs + 1, faults + bool(fault)
            if fault:
                print(f"  FAULT in {command}: {fault}", flush=True)
    print(f"{faults} faults in {runs} runs")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
