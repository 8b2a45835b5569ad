"""What a call does to the process that makes it: memory, signals, progress and children."""

import fcntl
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import extsort_mr as mr
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

CALLS = {
    "build": "mr.Index.build('a.idx', source, mem='16M', store=True)",
    "add": "mr.Index('a.idx').add(source, mem='16M')",
    "sorted": "sum(1 for _ in mr.sorted(source, key=lambda it: it[:9], mem='16M'))",
    "map_reduce": "sum(mr.map_reduce(source, lambda it: [(it[:5], [it])], lambda *_: [1], operator.add, mem='16M'))",
}
MANY_MAPPERS = "list(mr.map_reduce('a.txt', lambda it: [(0, len(it))], lambda *_: [1], mem='16M', threads=64))"


@pytest.fixture
def old():
    return mr.Index.build("a.idx", ["owl"]).path.read_bytes()


def assert_unchanged(old):
    assert list(Path().iterdir()) == [Path("a.idx")] and Path("a.idx").read_bytes() == old


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize(
    ("call", "size"),
    [(CALLS[call], 2000) for call in CALLS]
    + [("sum(1 for _ in mr.sorted(source, mem='16M'))", (1 << 20) - 100)]
    + [("sum(1 for _ in mr.sorted(source, key=collections.UserString, mem='16M'))", 4000)]
    + [("open('a.txt', 'w').writelines(it + chr(10) for it in source); " + MANY_MAPPERS, 900_000)],
)
def test_ten_times_mem_adds_at_most_mem(python, call, size):
    script = f"""
        import collections, operator, re
        def kibibytes(name):
            return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
        source = (f"{{n * 7919 % 100_003}} " + " " * {size} for n in range({168_000_000 // size}))
        mr.Index.build("a.idx", ["owl"])
        before = kibibytes("VmRSS")
        {call}
        print(kibibytes("VmHWM") - before)
    """
    assert 0 < int(python(script).communicate()[0]) <= 16 << 10


@pytest.mark.parametrize("call", CALLS)
def test_ctrl_c_stops_an_endless_call(python, old, call):
    # After its first items, the source runs no Python code, so only the call can notice the signal.
    script = f"""
        import itertools, operator, os, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def start():
            yield from ["heron " * 100] * 5000
            print(flush=True)
        source = itertools.chain(start(), itertools.repeat("eel"))
        try:
            {CALLS[call]}
        except KeyboardInterrupt:
            print("stopped", open(f"/proc/self/task/{{os.getpid()}}/children").read())
    """
    process = python(script)
    process.stdout.readline()
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[0].split() == ["stopped"]
    assert_unchanged(old)


@pytest.mark.parametrize("call", ["build", "add"])
def test_a_killed_program_commits_nothing(python, old, call):
    script = f"""
        import time
        def start():
            yield from ["heron " * 100] * 5000
            print(flush=True)
            time.sleep(600)
        source = start()
        {CALLS[call].replace("mem=", "on_error='skip', mem=")}
    """
    process = python(script)
    process.stdout.readline()
    running = [process.pid, *children(process)]
    process.kill()
    while any(map(is_running, running)):
        time.sleep(0.02)
    assert len(mr.Index("a.idx")) == 1 and list(Path().iterdir()) == [Path("a.idx")]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize(("ids", "processes"), [(1, 1), (200_000, 2)])
def test_a_change_that_waits_for_the_lock_ends_with_its_caller(python, old, stop, ids, processes):
    script = f"""
        import signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        mr.Index("a.idx").delete(range({ids}))
    """
    with open("a.idx", "r+b") as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        process = python(script, stderr=subprocess.PIPE)
        assert "waiting" in process.stderr.readline()
        running = [process.pid, *children(process)]
        assert len(running) == processes
        process.send_signal(stop)
        while any(map(is_running, running)):
            time.sleep(0.02)
    assert_unchanged(old)


def test_ctrl_c_ends_a_slow_mapper_under_a_handler_that_restarts_reads(python):
    script = """
        import signal, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.siginterrupt(signal.SIGINT, False)  # as importing Polars does
        open("a.txt", "w").write("owl")
        try:
            mr.map_reduce("a.txt", lambda _: print(flush=True) or time.sleep(600), print, threads=2)
        except KeyboardInterrupt:
            print("stopped")
    """
    process = python(script)
    process.stdout.readline()
    time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=30)[0] == "stopped\n"


def test_paths_are_relative_to_where_the_call_began():
    start = Path.cwd()
    for name in ("elsewhere", "tmp"):
        Path(name).mkdir()

    def texts():
        os.chdir(start / "elsewhere")
        yield from (f"{n:04}" * 999 for n in range(3000))

    mr.dedup(texts(), "a.jsonl", stats="stats.json", tmp="tmp")
    os.chdir(start)
    assert len(list(mr.sorted(texts(), mem="16M", tmp="tmp"))) == 3000
    assert (start / "a.jsonl").exists() and (start / "stats.json").exists() and not os.listdir()


def test_importing_the_package_imports_nothing_else(python):
    script = "import sys; print(*sorted(it for it in sys.modules if it.startswith('extsort_mr')))"
    assert python(script).communicate()[0] == "extsort_mr extsort_mr._native\n"
    assert all(getattr(mr, name).__name__ == name and name in dir(mr) for name in mr.__all__)


def test_searches_and_small_changes_import_nothing_slow(python, old):
    script = """
        import sys
        before = set(sys.modules)
        mr.Index("a.idx").add(["eel"]), mr.Index("a.idx").search("eel")
        print(*{"subprocess", "socket", "tempfile", "dataclasses", "decimal"} & sys.modules.keys() - before, "none")
    """
    assert python(script).communicate()[0] == "none\n"


def test_the_process_is_left_as_it_was(python):
    script = """
        import os, signal
        Path = __import__("pathlib").Path
        def state():
            status = Path("/proc/self/status").read_text().splitlines()
            # The C library keeps two signals of its own for threads, above the first 31.
            signals = [int(it.split()[1], 16) % (1 << 31) for it in status if it[:6] in ("SigIgn", "SigCgt", "SigBlk")]
            return signals, Path("/proc/self/limits").read_text(), os.listdir("/proc/self/fd"), dict(os.environ)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        before = state()
        Path("a.txt").write_text("owl\\n")
        mr.Index.build("a.idx", ["owl"]).search_many(["owl"] * 9)
        mr.Index("a.idx").add(["eel"])
        list(mr.sorted(range(9))), list(mr.count("a.txt"))
        list(mr.map_reduce("a.txt", lambda it: [(it, 1)], lambda *_: [1], threads=2))
        try:
            mr.Index.build("a.idx", [("", "owl")] * 10**6)
        except ValueError:
            print(state() == before)
    """
    assert python(script).communicate()[0] == "True\n"


def test_a_source_may_fork_a_process_that_lives_on(python):
    script = """
        import concurrent.futures, multiprocessing
        with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            print(len(mr.Index.build("a.idx", (pool.submit(str, n).result() for n in range(3)))))
    """
    assert python(script).communicate(timeout=60)[0] == "3\n"


@pytest.mark.parametrize("quiet", [False, True])
def test_progress_shows_on_a_terminal(python, quiet):
    screen, terminal = pty.openpty()
    script = f"""
        import sys, time
        mr.Index.build("a.idx", (time.sleep(0.01) or "owl" for _ in range(70)), quiet={quiet})
        sys.stderr.write("end")
    """
    python(script, stderr=terminal).communicate()
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert shown == b"end" if quiet else b"index: 70 read" in shown or b"index: 64 read" in shown
