import concurrent.futures
import datetime
import json
import multiprocessing
import pickle
import shutil
import threading
from pathlib import Path

import extsort_mr as mr
import pandas
import pytest

FIELDS = dict(fields=["title", "text"], keywords=["site"], numbers=["year"], store_records=True)
FLAGS = ["--field=title", "--field=text", "--keyword=site", "--number=year", "--store-records"]


@pytest.fixture
def index(pages):
    return mr.Index.build("pages.idx", iter(pages), **FIELDS)


def ids(hits):
    return [hit.id for hit in hits]


def everything(index):
    return index.search("*:*", k=10**30, syntax=True)


def test_hits_are_the_commands(index, command):
    command("index", "pages.jsonl", "-o", "theirs.idx", *FLAGS)
    for query, options, flags in [
        ("what is (a) fish?", {}, ["--plain"]),
        ("café owl", dict(weights={"title": 2}, k1=1.2, b=0.75), ["--weight=title=2", "--k1=1.2", "--b=0.75"]),
        ('+fish -title:red "red fish"', dict(syntax=True, filter="year:>=2000"), ["--filter=year:>=2000"]),
        (
            "heron owl red",
            dict(filter={"site": ["two words"], "year": [2001, 2002, 2003]}),
            ['--filter=+site:"two words" +year:[2001 TO 2003]'],
        ),
    ]:
        printed = command("search", "theirs.idx", "-k", "20", "--json", "--lines", *flags, "--", query)
        ours = [
            {
                "id": hit.id,
                "score": pytest.approx(hit.score, abs=1e-4),
                "snippet": hit.snippet,
                "record": hit.record,
                "matches": [dict(line=m.line, offset=m.offset, length=m.length, field=m.field) for m in hit.matches],
            }
            for hit in index.search(query, 20, **options)
        ]
        assert ours and ours == [json.loads(line) for line in printed.splitlines()]


def test_files_give_the_commands_bytes(pages, command):
    command("index", "pages.jsonl", "-o", "theirs.idx", "--analyzer=english", *FLAGS)
    for source in ["pages.jsonl", Path("pages.jsonl"), Path().glob("*.jsonl")]:
        mr.Index.build("ours.idx", source, analyzer="english", mem=16 << 20, **FIELDS)
        assert Path("ours.idx").read_bytes() == Path("theirs.idx").read_bytes()


def test_more_paths_than_a_command_line_holds():
    folder = Path(*["-" + "d" * 200] * 10)
    folder.mkdir(parents=True)
    paths = [folder / f"{n}.txt" for n in range(1500)]
    for n, path in enumerate(paths):
        path.write_text(f"word{n}")
    index = mr.Index.build("many.idx", paths, format="text")
    assert len(index) == 1500 and ids(index.search("word1499")) == [str(paths[-1])]


def test_matches_index_the_string(index):
    found = {hit.record[m.field][m.start : m.end] for hit in index.search("café dusk", 50) for m in hit.matches}
    assert found == {"café", "dusk"}


def test_values_of_a_dict_stay_text(index, pages):
    for site in {page["site"] for page in pages} | {"*", ""}:
        expected = {page["id"] for page in pages if page["site"] == site}
        assert set(ids(index.search("*:*", 1000, syntax=True, filter={"site": site}))) == expected
        assert index.delete(where={"site": site}) == len(expected)
    assert len(index) == 0


def test_any_text_is_a_query(index):
    for text in ["", '"', "title:(", "-fish AND", "\0", "\ud800 fish", "*" * 1000]:
        assert index.count(text) == len(index.search(text, 1000))
    assert index.search("fish", filter={"site": []}) == []
    with pytest.raises(ValueError, match="titel"):
        index.search("titel:fish", syntax=True)
    with pytest.raises(TypeError, match="not a dict"):
        index.search_many({"q1": "fish"})


def test_search_many_is_search(index):
    queries = [f"{n % 50} fish" for n in range(300)]
    options = dict(k=7, filter={"year": range(2000, 2005)})
    assert index.search_many(iter(queries), **options) == [index.search(query, **options) for query in queries]
    assert index.search_many([]) == []


def test_texts_are_numbered_on_from_the_highest_ever():
    index = mr.Index.build("a.idx", ["owl", "", "heron"], store=True)
    assert index.delete(ids=[2, "9"]) == 1
    assert index.add(["pike"]) == (1, 0, 0)
    assert index.add([("10", "eel"), ("0", "tawny owl")]) == (2, 1, 0)
    index.merge()
    index.add([{"text": "carp"}])
    texts = {hit.id: index.get(hit.id)["text"] for hit in everything(index)}
    assert texts == {"0": "tawny owl", "1": "", "3": "pike", "10": "eel", "11": "carp"}
    assert 3 in index and "2" not in index
    with pytest.raises(KeyError):
        index.get("2")


def test_an_empty_index_can_be_added_to(pages):
    with pytest.warns(UserWarning, match="no documents"):
        index = mr.Index.build("a.idx", [], **FIELDS)
    assert index.search("fish") == []
    index.add(pages)
    assert index.get("p7") == pages[7]


def test_ids_are_taken_exactly():
    names = ["a\nb", "a\\nb", " a", "a", "-x", "é"]
    index = mr.Index.build("a.idx", [(name, "owl") for name in names])
    while names:
        assert index.delete(ids=names.pop(0)) == 1
        assert sorted(ids(index.search("owl"))) == sorted(names)


def test_a_data_frame():
    frame = pandas.DataFrame(
        {
            "id": ["a", "b"],
            "text": ["owl", None],
            "year": pandas.array([None, 2001], dtype="Int64"),
            "seen": pandas.to_datetime(["2001-02-03", None]),
        }
    )
    index = mr.Index.build("a.idx", frame.set_index("id"), numbers="year", keywords="seen", store_records=True)
    assert index.get("a") == {"id": "a", "text": "owl", "year": None, "seen": datetime.datetime(2001, 2, 3)}
    assert ids(index.search("*:*", syntax=True, filter={"year": frame["year"].dropna()})) == ["b"]
    assert ids(index.search("owl", filter={"seen": frame["seen"][0]})) == ["a"]


def test_a_column_with_gaps():
    column = pandas.Series(["owl", None, "eel"], index=[7, 8, 9])
    assert ids(mr.Index.build("a.idx", column).search("eel")) == ["2"]
    assert ids(mr.Index.build("a.idx", column.items()).search("eel")) == ["9"]


def test_sync_and_join():
    Path("docs").mkdir()
    for name in "ab":
        Path("docs", name).write_text("owl")
    index = mr.Index.build("a.idx", "docs")
    Path("docs/a").rename("docs/c")
    assert index.add("docs", sync=True) == (1, 0, 1)
    joined = mr.Index.join("c.idx", [index, mr.Index.build("b.idx", ["owl"]).path])
    joined.verify()
    assert ids(joined.search("owl")) == ["0", "b", "c"]


def test_threads_search_while_others_add():
    index, stop = mr.Index.build("a.idx", ["owl"] * 5, store=True), threading.Event()

    def search():
        sizes = []
        while not stop.wait(0.001):
            hits = index.search("owl", 1000)
            assert hits[-1].snippet == "owl"
            sizes.append(len(hits))
        return sizes

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        searches = [pool.submit(search) for _ in range(3)]
        try:
            assert set(pool.map(index.add, [["owl"] * 5] * 12)) == {(5, 0, 0)}
        finally:
            stop.set()
    for sizes in (it.result() for it in searches):
        assert sizes == sorted(sizes) and all(size % 5 == 0 for size in sizes)
    assert sorted(map(int, ids(index.search("owl", 1000)))) == list(range(65))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_other_processes_search(index, start):
    with multiprocessing.get_context(start).Pool(1) as pool:
        [hits] = pool.map(index.search, ["fish"])
    ours = index.search("fish")
    assert hits == ours and [hit.record for hit in hits] == [hit.record for hit in ours]


def test_a_hit_outlives_changes(index, pages):
    copy, [hit] = pickle.loads(pickle.dumps(index)), index.search("fish", 1)
    with index:
        index.delete(hit.id)
        index.merge()
    assert hit.id not in copy and hit.record in pages and hit.record["id"] == hit.id
    with pytest.raises(ValueError, match="closed"):
        index.search("fish")


def test_copying_over_an_open_index_is_no_crash(index):
    hits = index.search("fish")
    shutil.copy(mr.Index.build("small.idx", ["fish"]).path, index.path)
    with pytest.raises(ValueError, match="overwritten"):
        _ = hits[0].record
    assert ids(index.search("fish")) == ["0"]
    index.path.write_bytes(b"")
    with pytest.raises(ValueError, match="not an index"):
        index.search("fish")
