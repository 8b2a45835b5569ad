"""One job against its peers. Contestants take turns, the median time counts, and results are checked."""

import filecmp
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from section import markdown
from timing import US, Command, Timing, measure, remove_outputs, require

#: A peer that takes longer is timed only once.
SLOW_SECONDS = 10

Timings = dict[str, Timing]

#: Raises `Failure` if our result is wrong.
Check = Callable[[], None]


def race(contestants: dict[str, Command], source: Path, rounds: int, check: Check) -> Timings:
    """Each contestant writes to the path that is its name, with `.parquet` after it for a table."""
    runs: dict[str, list[Timing]] = {who: [] for who in contestants}
    slow: set[str] = set()
    for _ in range(rounds):
        for who in (who for who in contestants if who not in slow):
            start = time.perf_counter()
            runs[who].append(measure(who, contestants[who], source))
            # Not the time that it reports, which may be of one pass in several.
            if who != US and time.perf_counter() - start > SLOW_SECONDS:
                slow.add(who)
    check()
    for who in contestants:
        remove_outputs(who)
    return {
        who: Timing(
            seconds=statistics.median(run["seconds"] for run in own),
            cpu_seconds=statistics.median(run["cpu_seconds"] for run in own),
            rss_mib=max(run["rss_mib"] for run in own),
        )
        for who, own in runs.items()
    }


def same_as(output: str) -> Check:
    return lambda: require(filecmp.cmp(US, output, shallow=False), f"our output differs from {output}")


def as_many_lines_as(output: str, tolerance: float = 0) -> Check:
    def lines(name: str) -> int:
        with open(name, "rb") as file:
            return sum(1 for _ in file)

    return lambda: require(
        math.isclose(lines(US), lines(output), rel_tol=tolerance), f"our output has not as many lines as {output}"
    )


def lead(timings: Timings) -> float:
    return min(timing["seconds"] for who, timing in timings.items() if who != US) / timings[US]["seconds"]


def table(races: dict[str, Timings]) -> str:
    def row(name: str, timings: Timings) -> list[str]:
        cells = {who: f"{timing['seconds']:.2f} s, {timing['rss_mib']:.0f} MiB" for who, timing in timings.items()}
        peers = "; ".join(f"{who} {cell}" for who, cell in cells.items() if who != US)
        return [name, cells[US], peers, f"{lead(timings):.1f}×" if lead(timings) >= 1 else f"**{lead(timings):.2f}×**"]

    return markdown(["Case", US, "Peers"], ["Against the fastest"], (row(*race) for race in races.items()))
