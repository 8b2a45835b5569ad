"""Races every job against its peers, checks the results, and rewrites the benchmark page's tables and charts.

A full run takes over an hour and 60 GB in DIR. The corpora, the peers and each case's last result stay
there, so a run of a few cases changes only their rows. Nothing else should be running.
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import race
import searches
import tasks
import uncached
from corpora import GB, Corpora, LargeInputs
from features import Features
from peers import Peers
from races import Races
from section import Cases, Section, Table
from timing import Failure

import sweeps

ROOT = Path(__file__).resolve().parents[2]
QUICK_BYTES = 30_000_000


def arguments() -> argparse.Namespace:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add = parser.add_argument
    add("dir", type=path, metavar="DIR")
    add("names", nargs="*", metavar="NAME", help="a section, or how some cases' names start [default: all]")
    add("--list", action="store_true", help="name the chosen cases, and run none")
    add("--page", choices=["also", "only", "no"], default="also", help="whether the page is rewritten")
    add("--quick", action="store_true", help="30 MB of synthetic input, once; the page goes to DIR")
    add("--rounds", type=int, metavar="N", help="how often each contestant of a race runs [default: 3]")
    add("--binary", type=path, help="measure this, not a fresh release build")
    add("--package", type=path, help="the wheel for the Python races [default with --binary: the last one]")
    add = parser.add_argument_group("the section `uncached`").add_argument
    add("--gb", type=float, help="the size of each input [default: 10]")
    add("--free-gb", type=float, default=2, help="the RAM that is not held [default: 2]")
    add("--baseline", type=path, metavar="BINARY", help="also measure this extsort-mr")
    add("--peers", action="store_true", help="also measure GNU sort and tantivy")
    add("--keep", action="store_true", help="leave the inputs in DIR for the next run")
    return parser.parse_intermixed_args()


def make_sections(args: argparse.Namespace, corpora: Corpora, large: LargeInputs) -> dict[str, Section]:
    binary, peers = args.binary or ROOT / "target/release/extsort-mr", Peers(args.dir / "peers")
    rounds = args.rounds or (1 if args.quick else 3)
    engines = searches.Searches(binary, corpora, peers, rounds, args.package or (None if args.binary else ROOT))
    cold = uncached.Uncached(binary, large, int(args.free_gb * GB), args.baseline, peers if args.peers else None)
    races, own = Races(binary, corpora, peers, rounds), sweeps.Sweeps(binary, corpora)
    tables: dict[str, tuple[Cases, Table]] = {
        "jobs": (races.cases(), race.table),
        "features": (Features(races, engines).cases(), race.table),
        "searches": (engines.cases(), race.table),
        "size": (engines.size_cases(), searches.size_table),
        "uncached": (cold.cases(), uncached.table),
        "cap": (own.cap_cases(), sweeps.table),
        "input": (own.input_cases(), sweeps.table),
        "tasks": (tasks.Tasks(binary, corpora).cases(), tasks.table),
    }
    return {name: Section(*both, corpora.path("results") / f"{name}.json") for name, both in tables.items()}


def run(section: Section, name: str) -> bool:
    """Runs a case, and says whether it held. One that fails loses its last result too."""
    print(name, flush=True)
    try:
        result = section.cases[name]()
    except (Failure, subprocess.CalledProcessError) as failure:
        print(f"  failed: {failure}", flush=True)
        result = None
    else:
        print(section.table({name: result}), flush=True)
    section.record(name, result)
    return result is not None


def write(sections: dict[str, Section], page: Path) -> None:
    """Rewrites the tables between the markers of `page`, and draws the charts in a directory of its name."""
    import charts  # It needs matplotlib, which nothing else does.

    text = page.read_text() if page.exists() else ""
    for name, section in sections.items():
        if results := section.results():
            charts.draw(name, results, page.with_suffix(""))
            block = f"<!-- {name} -->\n{section.table(results)}\n<!-- end -->"
            text, found = re.subn(f"<!-- {name} -->.*?<!-- end -->", block, text, flags=re.DOTALL)
            text += "" if found else f"{block}\n\n"
    page.write_text(text)
    print(f"wrote {page}")


def main() -> int:
    args = arguments()
    corpora = Corpora(args.dir, QUICK_BYTES if args.quick else GB)
    large = LargeInputs(Corpora(args.dir, int(args.gb * GB) if args.gb else 10 * corpora.size), args.keep)
    sections = make_sections(args, corpora, large)
    chosen = {
        name: section
        for title, section in sections.items()
        for name in section.cases
        if title in args.names or name.startswith(tuple(args.names or [""]))
        if not (args.quick and name.endswith("kernel"))
    }
    if unknown := [it for it in args.names if it not in sections and not any(n.startswith(it) for n in chosen)]:
        sys.exit(f"no section or case is called {unknown[0]}; the sections are {', '.join(sections)}, and see --list")
    if args.list:
        print(*chosen, sep="\n")
        return 0

    failed = []
    if args.page != "only":
        if not args.binary:
            subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
        (args.dir / "peers").mkdir(parents=True, exist_ok=True)
        os.environ["LC_ALL"] = "C"
        with tempfile.TemporaryDirectory(dir=args.dir) as scratch, contextlib.chdir(scratch), contextlib.closing(large):
            failed = [name for name, section in chosen.items() if not run(section, name)]
    if args.page != "no":
        write(sections, args.dir / "quick.md" if args.quick else ROOT / "docs/benchmarks.md")
    if failed:
        print("failed:", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
