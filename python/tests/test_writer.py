import asyncio
import concurrent.futures
import os
import random
import warnings
from pathlib import Path

import extsort_mr as mr
import pandas
import pytest

#: `stats` is written by the command, so it sends even a small change there.
both_ways = pytest.mark.parametrize("options", [{}, {"stats": "stats.json"}], ids=["here", "in the command"])


@pytest.fixture
def index():
    return mr.Index.build("a.idx", [dict(id="a", text="owl", site="x")], keywords="site", store_records=True)


def records(index):
    return {hit.id: hit.record for hit in index.search("*:*", 10**9, syntax=True)}


@both_ways
@pytest.mark.parametrize("seed", range(3))
def test_steps_equal_those_on_a_dict(index, options, seed):
    rng, model = random.Random(seed), records(index)
    for steps in (1, 5, 150):
        before = dict(model)
        with index.writer(**options) as writer:
            for step in range(steps):
                ids, site = [f"d{rng.randrange(200)}" for _ in range(rng.randint(1, 3))], rng.choice("abcdefgh")
                new = [dict(id=id, text=f"word{step}", site=site) for id in ids]
                match rng.randrange(8):
                    case 0:
                        writer.delete(where={"site": site})
                        model = {id: record for id, record in model.items() if record["site"] != site}
                    case 1 | 2:
                        writer.delete(ids)
                        model = {id: record for id, record in model.items() if id not in ids}
                    case kind:
                        writer.add(pandas.DataFrame(new) if kind == 3 else new)
                        model |= {record["id"]: record for record in new}
            assert records(index) == before
        added, replaced, deleted = writer.changes
        assert records(index) == model and len(before) + added - replaced - deleted == len(model)
    index.verify()


def test_steps_are_read_as_separate_additions_are(index):
    steps = [["eel"], ["cod"], ["dab", ("3", "ray")], ["gar"], [], [dict(body="ide")], [("9", "koi")], ["ling"]]
    other = mr.Index.join("b.idx", [index])
    with index.writer() as writer:
        for step in steps:
            writer.add(step)
    for step in filter(None, steps):
        other.add(step)
    assert records(index) == records(other) and len(index) == 9


@both_ways
@pytest.mark.parametrize(
    ("last_step", "kind"),
    [
        (lambda writer: 1 / 0, ZeroDivisionError),
        (lambda writer: writer.add([("", "eel")]), ValueError),
        (lambda writer: writer.add("nowhere.jsonl"), FileNotFoundError),
        (lambda writer: writer.delete(where="nothing:1"), ValueError),
        (lambda writer: mr.Index("a.idx").delete("a"), RuntimeError),
        (lambda writer: writer.add(writer.delete("a") for _ in "a"), RuntimeError),
    ],
)
def test_an_exception_commits_nothing(index, options, last_step, kind):
    old = index.path.read_bytes()
    with pytest.raises(kind), index.writer(**options) as writer:
        writer.delete("a")
        writer.add([("b", "heron")])
        last_step(writer)
    assert index.path.read_bytes() == old
    with pytest.raises(ValueError, match="closed"):
        writer.add(["eel"])


@pytest.mark.parametrize("size", [10, 10_000])
def test_a_step_that_fails_leaves_nothing(index, size):
    def source():
        yield from ((f"d{n}", "owl " * size) for n in range(100))
        raise KeyError

    with index.writer() as writer:
        writer.add([("b", "heron")])
        with pytest.raises(KeyError):
            writer.add(source())
        writer.add([("c", "eel")])
    assert records(index).keys() == {"a", "b", "c"}


def test_files_are_found_from_where_they_were_named(index):
    for folder in (Path(), Path("elsewhere")):
        folder.mkdir(exist_ok=True)
        (folder / "new.csv").write_text(f"key,text\nin {folder},eel\n")
    with index.writer() as writer:
        writer.add("new.csv", id_field="key", header=True)
        os.chdir("elsewhere")
        writer.add("new.csv", id_field="key", header=True)
    assert records(index).keys() == {"a", "in .", "in elsewhere"}


def test_a_source_may_wait_for_another_threads_change(index):
    def source():
        yield from ((f"d{n}", "owl " * 10_000) for n in range(100))
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            assert pool.submit(index.delete, "a").result(timeout=60) == 1

    assert index.add(source()) == (100, 0, 0) and "a" not in index


def test_a_task_may_outlive_the_change_that_started_it(index):
    async def later():
        return index.delete("a")

    async def main():
        with index.writer():
            task = asyncio.create_task(later())
        return await task

    assert asyncio.run(main()) == 1


@both_ways
def test_a_warning_about_a_commit_is_never_an_exception(index, options):
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("error")
        assert index.add([dict(id="b", text="a" * 300 + " b")], **options).added == 1
        assert len(shown) == 1
        index.add([], **options)
    assert "no documents" in str(shown[-1].message)


def test_a_sync_refuses_strings_that_name_files(index):
    Path("a.txt").write_text("owl")
    with pytest.raises(ValueError, match="list of Paths"):
        index.add(["a.txt"], sync=True)
    assert list(records(index)) == ["a"]
