"""`Index.grep` and its counts, against `re`."""

import gc
import re
import threading
import time
from pathlib import Path

import pytest
from extsort_mr import GrepMatch, Index

PAGES = [
    {"id": "a", "title": "C++ and C", "body": "int x;\nx++; y++;\r\nnaïve ++", "lang": "en"},
    {"id": "b", "title": "Rust", "body": "x += 1\n\nc++ it is not\n", "lang": "de"},
]


@pytest.fixture(params=[{"substrings": True, "postings": "none"}, {"store_records": True}])
def index(request, tmp_path):
    return Index.build(tmp_path / "i", PAGES, fields=["title", "body"], keywords="lang", **request.param)


def test_matches_are_those_of_re(index):
    expected = [
        (page["id"], field, page[field].count("\n", 0, it.start()) + 1, it[0], len(page[field][: it.start()].encode()))
        for page in PAGES
        for field in ("title", "body")
        for it in re.finditer(r"\w*\+\+", page[field])
    ]
    assert [(it.id, it.field, it.line, it.match, it.offset) for it in index.grep(r"\w*\+\+")] == expected
    assert index.count_matches(r"\w*\+\+") == len(expected) == 5
    assert list(index.grep("Y++", fixed=True, ignore_case=True)) == [
        GrepMatch("a", 2, "x++; y++;\r", "y++", 12, 3, "body", None, False)
    ]


def test_keywords_narrow_and_widen_a_search(index):
    def lines(pattern, **options):
        return [(it.id, it.line, it.is_context) for it in index.grep(pattern, **options)]

    assert lines("x", filter={"lang": "de"}) == [("b", 1, False)]
    assert lines(["Rust", "int"], field="title") == [("b", 1, False)]
    assert lines("not", context=1) == [("b", 2, True), ("b", 3, False)]
    assert lines(".", invert_match=True) == [("b", 2, False)]
    assert [it.match for it in index.grep(r"1\n\n", multiline=True)] == ["1\n\n"]
    assert index.count_each(["x", "++", "absent"] * 4, fixed=True) == [3, 5, 0] * 4


def test_added_documents_are_searched(index):
    index.add([{"id": "a", "title": "F++", "body": "", "lang": "en"}])
    assert [(it.id, it.text) for it in index.grep("++", fixed=True)] == [("b", "c++ it is not"), ("a", "F++")]


def test_mistakes_are_raised_by_the_call(index, tmp_path):
    for pattern, options, error in [
        ("(", {}, ValueError),
        (b"x", {}, TypeError),
        ("x", {"field": "lang"}, ValueError),
        ("x", {"ignorecase": True}, TypeError),
        ("x", {"context": -1}, ValueError),
    ]:
        with pytest.raises(error):
            index.grep(pattern, **options)
    with pytest.raises(ValueError, match="holds no text"):
        Index.build(tmp_path / "bare", ["a text"]).grep("x")


def test_a_log_is_searched_by_its_lines(tmp_path):
    log = tmp_path / "app.log"
    log.write_bytes(b"start\n\nERROR \xff\n")
    with pytest.warns(UserWarning, match="not UTF-8"):
        (found,) = Index.build(tmp_path / "i", log, substrings=True).grep("ERROR")
    assert (found.file, found.line, found.text, found.id) == (str(log), 3, "ERROR \udcff", f"{log}#7")


def test_adjacent_lines_of_a_log_keep_their_own_ids(tmp_path):
    log = tmp_path / "app.log"
    log.write_text("foo 1\nfoo 2\na foo 3\n")
    found = Index.build(tmp_path / "i", log, substrings=True).grep(r"foo\s\d", multiline=True)
    assert [(it.id, it.offset) for it in found] == [(f"{log}#0", 0), (f"{log}#6", 0), (f"{log}#12", 2)]


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it counts threads as Linux shows them")
def test_a_search_waits_for_its_reader_and_ends_with_it(tmp_path):
    def threads():
        return len(list(Path("/proc/self/task").iterdir())) - threading.active_count()

    index, before = Index.build(tmp_path / "i", ["line\n" * 20_000] * 5, substrings=True), threads()
    matches = index.grep("line")
    assert next(matches).line == 1 and threads() > before
    index.delete("4")
    assert sum(it.id == "4" for it in matches) == 20_000

    matches = index.grep("line")
    next(matches)
    del matches
    gc.collect()
    deadline = time.monotonic() + 60
    while threads() > before:
        assert time.monotonic() < deadline
        time.sleep(0.01)
