"""The races of tables, repeated passages, grep and a search page's calls."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from corpora import GB
from race import Timings, race
from races import Races
from searches import Searches
from section import Cases
from timing import THREADS, US, Command, call, measure, ours, require

#: For each case: its input, and our job. DuckDB's query has the case's name in drivers/duck.py.
TABLES = {
    "table-sort": ("pages.parquet", "sort", "--by", "year:r", "--by", "id"),
    "table-narrow": ("narrow.parquet", "sort", "--by", "seen", "--by", "id"),
    "table-shuffle": ("tokens.parquet", "shuffle"),
    "table-dedup": ("narrow.parquet", "dedup", "--key", "name"),
    "table-top": ("narrow.parquet", "sort", "--by", "score:r", "--by", "id", "--limit", "10"),
    "table-filter": ("narrow.parquet", "convert", "--where", "lang:en AND score:>=500"),
    "table-convert": ("pages.jsonl", "convert"),
}

#: The tables that DuckDB makes up, each with its rows for a gigabyte of the other inputs.
GENERATED = {
    "narrow.parquet": (
        20_000_000,
        "select i as id, 'user' || hash(i) % ({rows} // 4 * 3) as name, ['en', 'de', 'zh'][(i % 3 + 1)::int] as lang, "
        "hash(i, 1) % 1000000 / 1000 as score, "
        "timestamp '2020-01-01' + to_seconds((hash(i, 2) % 100000000)::bigint) as seen from range({rows}) t(i)",
    ),
    "tokens.parquet": (
        100_000,
        "select i as id, list_transform(range(1024), lambda j: (pow(50000, hash(i, j) % 1000 / 1000))::int) "
        "as input_ids from range({rows}) t(i)",
    ),
}


@dataclass
class Features:
    races: Races
    searches: Searches

    def cases(self) -> Cases:
        return (
            {name: partial(self.table, name, *job) for name, job in TABLES.items()}
            | {f"repeats-{unit}-kernel": partial(self.repeats, unit) for unit in ("500", "100", "lines")}
            | {f"grep-{kind}-kernel": partial(self.grep, kind) for kind in ("build", "sampled", "unselective")}
            | {f"app-{kind}": partial(self.app, kind) for kind in ("sorted", "facets", "typos", "highlight", "add")}
        )

    def sql(self, query: str) -> bytes:
        script = "import duckdb, sys; print(duckdb.execute(sys.argv[1]).fetchall())"
        return subprocess.check_output([self.races.peers.python("duckdb"), "-c", script, query])

    def derived(self, name: str, make: Callable[[Path], object]) -> Path:
        """An input that `make` writes on first use."""
        path = self.races.corpora.path(name)
        if not path.exists():
            make(draft := path.with_name(f"{name}.part"))
            draft.rename(path)
        return path

    def parquet(self, name: str) -> Path:
        corpora = self.races.corpora
        if name in GENERATED:
            rows, query = GENERATED[name]
            query = query.format(rows=rows * corpora.size // GB)
        else:
            query = f"from '{corpora.get('pages.jsonl')}'"
        return self.derived(name, lambda out: self.sql(f"copy ({query}) to '{out}' (format parquet)"))

    def table(self, name: str, corpus: str, *job: str) -> Timings:
        def check() -> None:
            rows = [self.sql(f"select count(*), sum(hash(id)) from read_parquet('{it}.parquet')") for it in (US, peer)]
            require(rows[0] == rows[1], "other rows than DuckDB's")

        source = self.parquet(corpus) if corpus.endswith(".parquet") else self.races.corpora.get(corpus)
        peer = "DuckDB"
        duckdb: Command = [*self.races.peers.database(peer), name, source, f"{peer}.parquet"]
        return self.races.race(list(job), source, {peer: duckdb}, check, ".parquet")

    def repeats(self, unit: str) -> Timings:
        def every_eighth_file(out: Path) -> None:
            with open(self.races.corpora.get("kernel.jsonl"), "rb") as lines, open(out, "wb") as sample:
                sample.writelines(line for number, line in enumerate(lines) if number % 8 == 0)

        def check() -> None:
            own, theirs = (list(map(json.loads, Path(name).read_bytes().splitlines())) for name in (US, peer))
            require(own == theirs, f"other records than the {peer}'s")

        source = self.derived("code.jsonl", every_eighth_file)
        peer, flags = ("set", ["--lines"]) if unit == "lines" else ("suffix array", ["--spans", unit])
        driver = self.races.peers.driver("repeats.py", "pydivsufsort", "orjson")
        return self.races.race(["dedup", *flags], source, {peer: [*driver, unit, source, peer]}, check)

    def unpack_kernel(self, out: Path) -> None:
        """The Linux source as a folder, without its hidden files."""
        with open(self.races.corpora.get("kernel.jsonl"), "rb") as lines:
            for record in map(json.loads, lines):
                if "/." not in record["id"]:
                    file = out / record["id"].partition("/")[2]
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(record["contents"].encode())

    def grep(self, kind: str) -> Timings:
        def check() -> None:
            own, theirs = (Path(f"{who}.stdout").read_bytes().split(b"\n")[:-2] for who in (US, "ripgrep"))
            require(own == theirs, "other lines than ripgrep's")

        def builds(own: Path, theirs: Path) -> dict[str, Command]:
            flags = ["--format", "text", "--substrings", "--postings", "none"]
            return {
                US: [*ours(binary), "index", tree, *flags, "-o", own],
                "codesearch": ["env", f"CSEARCHINDEX={theirs}", codesearch / "cindex", tree],
            }

        binary, peers, rounds = self.races.binary, self.races.peers, self.races.rounds
        tree, codesearch = self.derived("kernel", self.unpack_kernel), peers.codesearch()
        if kind == "build":
            return race(
                builds(Path(US), Path("codesearch").absolute()), tree, rounds, partial(call, binary, "verify", US)
            )
        own, theirs = Path("grep.idx").absolute(), Path("grep.cindex").absolute()
        if not theirs.exists():
            for command in builds(own, theirs).values():
                measure("build", command, tree)
        ripgrep = peers.conda("rg", "ripgrep", "rg")
        commands: dict[str, Command] = {
            US: [binary, "--threads", str(THREADS), "grep", own],
            "ripgrep": [ripgrep, f"-j{THREADS}", "--no-ignore", "--no-heading", "-n", "-E", "none"],
            "codesearch": ["env", f"CSEARCHINDEX={theirs}", codesearch / "csearch", "-n"],
        }
        driver = [*peers.driver("patterns.py"), kind, tree]
        return race({who: [*driver, *command] for who, command in commands.items()}, tree, rounds, check)

    def app(self, kind: str) -> Timings:
        return self.searches.python("python_app.py", kind, "tantivy")
