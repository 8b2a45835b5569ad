import re
from pathlib import Path

import extsort_mr as mr
import pandas
import pytest


def build(source=("owl",), **options):
    return mr.Index.build("a.idx", source, **options)


def nested(depth, copies=1):
    value = ()
    for _ in range(depth):
        value = (value,) * copies
    return value


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: mr.Index("nowhere.idx"), FileNotFoundError, "nowhere.idx"),
        (lambda: build("no --mem.jsonl"), FileNotFoundError, "no --mem.jsonl"),
        (lambda: mr.Index.build("nowhere/a.idx", ["owl"]), FileNotFoundError, "nowhere"),
        (lambda: build(analyzer="klingon"), ValueError, "'klingon' for 'analyzer'.*english"),
        (lambda: build(mem="1M"), ValueError, "mem=.*at least 16M"),
        (lambda: build(mem=256), ValueError, "counts bytes"),
        (lambda: build(threads=0), ValueError, "threads"),
        (lambda: build(field="text"), TypeError, "did you mean 'fields'"),
        (lambda: build(fields=["text"], keywords=["text"]), ValueError, "by fields and again by keywords"),
        (lambda: build([{"text": "owl"}], keywords=["site"]), ValueError, "site.*text"),
        (lambda: build([("a", "owl"), ("", "eel")]), ValueError, "item 1 of the source: the id is empty"),
        (lambda: build(["owl", 7]), TypeError, "item 1 of the source is 7"),
        (lambda: build({"text": "owl"}), TypeError, "in a list"),
        (lambda: build([{"text": "owl", "x": object()}]), TypeError, "type object"),
        (lambda: build([{"text": nested(100_000)}]), ValueError, "at most 100 deep"),
        (lambda: build(checkpoint="work"), ValueError, "checkpoint is for files"),
        (lambda: build().search("(", syntax=True), ValueError, "parenthes"),
        (lambda: build().search("owl", filter={"site": "a"}), ValueError, "site"),
        (lambda: build().search("owl", weights={"title": 2}), ValueError, "title"),
        (lambda: build().search("owl", k=-1), ValueError, "k=-1"),
        (lambda: build().search("owl", b=float("nan")), ValueError, "b must"),
        (lambda: build().search(None), TypeError, "a query is a str"),
        (lambda: build().search_many("owl"), TypeError, "list of queries"),
        (lambda: build().get("0"), ValueError, "store"),
        (lambda: build().delete(), ValueError, "needs ids"),
        (lambda: build().delete(where={}), ValueError, "needs ids"),
        (lambda: build().delete(where="site:owl"), ValueError, "no field"),
        (lambda: build().delete(where="-eel"), ValueError, "only excludes"),
        (lambda: mr.sorted([1.0, float("nan")]), ValueError, "NaN"),
        (lambda: mr.sorted([object(), object()]), TypeError, "'<' not supported"),
        (lambda: build().search_many({"q1": "owl"}), TypeError, r"values\(\)"),
        (lambda: build().search_many(pandas.DataFrame({"query": ["owl"]})), TypeError, "a column"),
        (lambda: build().delete(pandas.Series([False, True])), TypeError, "for a mask"),
        (lambda: build().delete(pandas.Series([False, True]).to_numpy()), TypeError, "for a mask"),
        (lambda: build().delete(pandas.DataFrame([[7]])), TypeError, "not a DataFrame"),
        (lambda: build().delete({"0": "owl"}), TypeError, "goes in where"),
        (lambda: build([(10**18 - 1, "owl")]).add(["eel"]), ValueError, "18 digits"),
        (lambda: mr.sorted([nested(1000)]), ValueError, "at most 100 deep"),
        (lambda: mr.sorted(range(10**6), mem="16M", tmp="nowhere"), FileNotFoundError, "nowhere"),
        (lambda: mr.count(["owl"], n=0), ValueError, "from 1 to 64"),
        (lambda: mr.dedup(["owl"], "a.jsonl", bands=3), ValueError, "near"),
    ],
)
def test_errors_are_pythons(call, kind, message):
    with pytest.raises(kind, match=message) as raised:
        call()
    assert not re.search(r"(?<!no )--\w|standard input", str(raised.value))


@pytest.mark.parametrize("job", [mr.sorted, lambda items, **options: mr.shuffle(items, "out.jsonl", **options)])
def test_every_tmp_is_used(job):
    items = [f"{n:04}" * 999 for n in range(9999)]
    job(items, mem="16M", tmp=[".", ".."])
    with pytest.raises(FileNotFoundError, match="nowhere"):
        job(items, mem="16M", tmp=[".", "nowhere"])


@pytest.mark.parametrize("job", [build, mr.sorted, lambda items, mem: mr.sorted(items, key=Path, mem=mem)])
def test_the_mem_that_is_named_is_enough(job):
    items = ["owl", "eel " * 800_000]
    with pytest.raises(MemoryError) as raised:
        job(items, mem="16M")
    job(items, mem=re.search(r'needs mem="(\w+)"', str(raised.value))[1])


def test_skipped_records_are_a_warning_at_the_call():
    with pytest.warns(UserWarning, match="item 1 of the source") as warned:
        assert len(build([("a", "owl"), ("", "eel")], on_error="skip")) == 1
    assert warned[0].filename == __file__


def test_names_of_files_in_a_list_are_texts():
    Path("a.txt").write_text("owl")
    with pytest.warns(UserWarning, match="list of Paths"):
        assert build(["a.txt"]).count("txt") == 1


@pytest.mark.parametrize("job", [build, lambda source: mr.Index("a.idx").add(source), mr.sorted, mr.count])
def test_the_sources_exception_comes_back_and_changes_nothing(job):
    old, failure = build().path.read_bytes(), BrokenPipeError("mine")

    def source():
        yield from ["heron " * 50] * 5000
        raise failure

    with pytest.raises(BrokenPipeError) as raised:
        job(source())
    assert raised.value is failure
    assert list(Path().iterdir()) == [Path("a.idx")] and Path("a.idx").read_bytes() == old


@pytest.mark.parametrize("outer", [build, lambda source: mr.Index("a.idx").add(source)])
@pytest.mark.parametrize("inner", [lambda it: it.delete("0"), lambda it: it.add(["eel"]), mr.Index.merge])
def test_a_change_from_inside_a_change_is_refused(outer, inner):
    old = build().path.read_bytes()
    Path("link.idx").symlink_to("a.idx")

    def source():
        yield "heron"
        inner(mr.Index("link.idx"))

    with pytest.raises(RuntimeError, match="from inside a change"):
        outer(source())
    assert Path("a.idx").read_bytes() == old
    inner(mr.Index("a.idx"))
