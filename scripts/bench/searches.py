"""The races of search engines, from the command and from Python, and the sizes of their indexes."""

import math
import random
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from corpora import Corpora
from peers import PIP, Peers
from race import Timings, race
from section import Cases, markdown
from timing import US, Command, call, ours, require, size_of

TEXTS = ("passages", "gcide")


@dataclass(frozen=True)
class Queries:
    """2,000 runs of consecutive words from the corpus."""

    words: tuple[int, int]
    peers: tuple[str, ...]
    #: How each word is spelled, and then the whole query.
    each: str = "{}"
    whole: str = "{}"
    depth: int = 10

    def write(self, source: Path, path: str) -> None:
        rng = random.Random(5)
        with open(source, encoding="utf-8") as lines:
            texts = [line.partition("\t")[2].lower() for line in islice(lines, 400_000) if line.isascii()]
        split = (re.findall("[a-z0-9]+", text) for text in rng.sample(texts, 20_000))
        usable = (words for words in split if len(words) > 12 and max(map(len, words)) < 30)
        with open(path, "w", encoding="utf-8") as out:
            for number, words in enumerate(islice(usable, 2000)):
                length = rng.randint(*self.words)
                chosen = words[rng.randrange(len(words) - length) :][:length]
                print(number, self.whole.format(" ".join(map(self.each.format, chosen))), sep="\t", file=out)


QUERIES = {
    "or": Queries((2, 4), ("Lucene", "tantivy", "PISA")),
    "long": Queries((8, 12), ("Lucene", "PISA")),
    "deep": Queries((8, 12), ("Lucene",), depth=1000),
    "and": Queries((2, 4), ("Lucene", "tantivy"), each="+{}"),
    "phrase": Queries((2, 4), ("Lucene", "tantivy"), whole='"{}"'),
}


def check_scores() -> None:
    sums: dict[str, float] = defaultdict(float)
    for hit in map(str.split, Path(f"{US}.stdout").read_text().splitlines()):
        sums[hit[0]] += float(hit[4])
    theirs = map(str.split, Path("Lucene.stdout").read_text().splitlines()[:-1])
    share = statistics.mean(math.isclose(sums[topic], float(total), rel_tol=0.01) for topic, total in theirs)
    require(share > 0.95, f"scores agree with Lucene's for {share:.0%} of the queries")


@dataclass
class Searches:
    binary: Path
    corpora: Corpora
    peers: Peers
    rounds: int
    #: What to install the Python package from, if the peers' environment is not to keep the one that it has.
    package: Path | None

    def cases(self) -> Cases:
        return {
            f"search-{text}-{kind}": partial(self.search, f"{text}.tsv", queries)
            for text in TEXTS
            for kind, queries in QUERIES.items()
        } | {
            f"python-{step}": partial(self.python, "python_search.py", step, "tantivy", "bm25s")
            for step in ("build", "search")
        }

    def size_cases(self) -> Cases:
        return {f"size-{text}": partial(self.sizes, f"{text}.tsv") for text in TEXTS}

    def index(self, source: Path) -> Path:
        path = Path(f"{source.stem}.idx")
        if not path.exists():
            call(*ours(self.binary), "index", source, "-o", path)
        return path

    def search(self, corpus: str, queries: Queries) -> Timings:
        source, depth = self.corpora.get(corpus), str(queries.depth)
        queries.write(source, "topics.tsv")
        flags = ["--topics", "topics.tsv", "--syntax", "-k", depth, "--k1", "1.2", "--b", "0.75"]
        contestants: dict[str, Command] = {US: [self.binary, "--threads", "1", "search", self.index(source), *flags]}
        for who in queries.peers:
            index, more = self.peers.index(who, source), [depth] if who == "Lucene" else []
            call("cat", *index.iterdir())
            contestants[who] = [*self.peers.engine(who), "search", index, "topics.tsv", *more]
        return race(contestants, self.index(source), self.rounds, check_scores)

    def python(self, script: str, step: str, *peers: str) -> Timings:
        if self.package:
            call(self.peers.python(), *PIP, "--force-reinstall", self.package)
            self.package = None
        require(self.peers.has("extsort_mr"), "the Python package is not in the peers' environment; give --package")
        source, driver = self.corpora.get("gcide.tsv"), self.peers.driver(script, *peers)
        contestants: dict[str, Command] = {who: [*driver, step, who, source] for who in (US, *peers)}
        # The driver itself fails if the queries find too little.
        return race(contestants, source, self.rounds, lambda: None)

    def sizes(self, corpus: str) -> dict[str, int]:
        source = self.corpora.get(corpus)
        paths = {"Text": source, US: self.index(source)}
        paths |= {who: self.peers.index(who, source) for who in ("Lucene", "tantivy")}
        return {name: size_of(path) for name, path in paths.items()}


def size_table(results: dict[str, dict[str, int]]) -> str:
    columns = ["Text", US, "Lucene", "tantivy"]
    rows = (
        [name.removeprefix("size-"), *(f"{it[who] / 1e6:.1f} MB" for who in columns), f"{it[US] / it['Lucene']:.2f}"]
        for name, it in results.items()
    )
    return markdown(["Corpus"], [*columns, "Ours ÷ Lucene's"], rows)
