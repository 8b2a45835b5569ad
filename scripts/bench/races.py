"""The races of jobs that read a whole input."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpora import Corpora
from peers import Peers
from race import Check, Timings, as_many_lines_as, race, same_as
from section import Cases
from timing import CAP_MIB, US, Command, call, ours, require

DATABASES = ("DuckDB", "ClickHouse")


@dataclass
class Races:
    binary: Path
    corpora: Corpora
    peers: Peers
    rounds: int

    def cases(self) -> Cases:
        return {
            "index-passages": partial(self.index, "passages.tsv"),
            "index-kernel": partial(self.index, "kernel.jsonl"),
            "index-gcide": partial(self.index, "gcide.tsv"),
            "sort-tera": partial(self.sort, "tera.txt", "lines"),
            "sort-log": partial(self.sort, "log.tsv", "lines"),
            "sort-keyed": partial(self.sort, "log.tsv", "keyed", "-t", "\t", "-k3,3n"),
            "sort-kernel": partial(self.sort, "kernel.txt", None),
            "records-sort": self.sort_records,
            "count-words": partial(self.count, 1, "words", *DATABASES),
            "count-bigrams": partial(self.count, 2, "bigrams", "ClickHouse"),
            "dedup-exact": self.dedup_exact,
            "dedup-near": self.dedup_near,
            "dedup-kernel": self.dedup_lines,
        }

    def race(self, job: list[str], source: Path, peers: dict[str, Command], check: Check, suffix: str = "") -> Timings:
        timings = race({US: [*ours(self.binary), *job, source, "-o", US + suffix]} | peers, source, self.rounds, check)
        require(timings[US]["rss_mib"] <= CAP_MIB, f"over the cap: {timings[US]}")
        return timings

    def databases(self, query: str, source: Path, *names: str) -> dict[str, Command]:
        return {who: [*self.peers.database(who), query, source, who] for who in names}

    def index(self, corpus: str) -> Timings:
        source = self.corpora.get(corpus)
        peers: dict[str, Command] = {"tantivy": [*self.peers.tantivy(), "index", source, "tantivy"]}
        return self.race(["index"], source, peers, partial(call, self.binary, "verify", US))

    def sort(self, corpus: str, query: str | None, *keys: str) -> Timings:
        source = self.corpora.get(corpus)
        peers: dict[str, Command] = {
            who: [*self.peers.sort(who), *keys, "-o", who, source] for who in ("GNU sort", "uutils")
        }
        peers |= self.databases(query, source, *DATABASES) if query else {}
        return self.race(["sort", *keys], source, peers, same_as("GNU sort"))

    def sort_records(self) -> Timings:
        source, job = self.corpora.get("pages.jsonl"), ["sort", "--by", "year:r", "--by", "id"]
        return self.race(job, source, self.databases("records", source, "ClickHouse"), same_as("ClickHouse"))

    def count(self, n: int, query: str, *peers: str) -> Timings:
        source, job = self.corpora.get("tokens.txt"), ["count", "-n", str(n), "--analyzer", "whitespace"]
        return self.race(job, source, self.databases(query, source, *peers), same_as("ClickHouse"))

    def dedup_exact(self) -> Timings:
        source = self.corpora.get("pages.jsonl")
        return self.race(["dedup"], source, self.databases("unique", source, "DuckDB"), as_many_lines_as("DuckDB"))

    def dedup_near(self) -> Timings:
        source = self.corpora.get("pages.jsonl")
        peers: dict[str, Command] = {"rensa": [*self.peers.driver("minhash.py", "rensa", "orjson"), source, "rensa"]}
        return self.race(["dedup", "--near"], source, peers, as_many_lines_as("rensa", 0.005))

    def dedup_lines(self) -> Timings:
        source = self.corpora.get("kernel.txt")
        return self.race(["dedup"], source, {"awk": ["awk", "!seen[$0]++", source]}, same_as("awk.stdout"))
