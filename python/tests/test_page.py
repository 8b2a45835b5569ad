"""What a search page calls."""

import datetime
import html
import pickle
import re
from collections import Counter

import extsort_mr as mr
import pytest

WORDS = ["memory", "barriers", "settings", "memoir", "<b>café</b> & \"x\" 'y'"]
RECORDS = [
    {"id": f"{n:03}", "text": f"{WORDS[n % 5]} {WORDS[n % 3]}", "site": f"s{n * n % 7}", "day": n * 37 % 100 / 2}
    for n in range(120)
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "i.idx"
    schema = {"fields": ["text"], "keywords": ["site"], "numbers": ["day"]}
    return mr.Index.build(path, RECORDS, **schema, analyzer="english", store_records=True)


def test_a_page_has_its_hits_total_and_facets(index):
    matching = [it for it in RECORDS if "memory" in it["text"] and "barriers" in it["text"]]
    options = {"typos": True, "prefix": True, "all": True}
    hits = index.search("memroy barr", k=5, offset=2, sort="day:r", facets=["site"], **options)
    assert [hit.record["day"] for hit in hits] == sorted((it["day"] for it in matching), reverse=True)[2:7]
    counts = sorted(Counter(it["site"] for it in matching).items(), key=lambda it: (-it[1], it[0]))
    assert isinstance(hits, list) and list(hits.facets["site"].items()) == counts
    assert hits.total == len(matching) == index.search("memroy barr", **options).total
    assert index.count("memroy barr", **options) == len(matching)
    assert index.search_many(["memroy barr"], 5, offset=2, sort=["day:r"], **options) == [hits]

    copy = pickle.loads(pickle.dumps(hits))
    assert (copy, copy.total, copy.facets, copy[0].html) == (hits, hits.total, hits.facets, hits[0].html)
    assert len(index.search("memory", collapse="site")) == len({it["site"] for it in RECORDS})
    assert index.search("", 0, filter={"day": [0.5, 3]}, facets={"day": 1}).facets == {"day": {0.5: 1}}
    with pytest.raises(ValueError, match="plain queries"):
        index.search("memory", syntax=True, typos=True)


def test_html_is_the_escaped_snippet_with_marks(index):
    hits = index.search("<b>café", k=24)
    assert len(hits) == 24
    for hit in hits:
        assert [hit.snippet[start:end] for start, end in hit.snippet_matches] == ["b", "café", "b"]
        assert re.findall("<mark>(.*?)</mark>", hit.html) == ["b", "café", "b"]
        assert re.sub("</?mark>", "", hit.html) == html.escape(hit.snippet)


def test_suggestions_like_analyze_and_ids(index):
    assert index.suggest("Mem", 1) == [("memory", sum("memory" in it["text"] for it in RECORDS))]
    assert index.analyze("The Settings") == ["set"]
    assert list(index) == [it["id"] for it in RECORDS]
    liked = index.like("003", k=200)
    assert "003" not in [hit.id for hit in liked] and liked[0].record["text"] == RECORDS[3]["text"]
    with pytest.raises(KeyError):
        index.like("nobody")


def test_a_filter_that_is_given_again_follows_its_list_and_the_index(tmp_path):
    index = mr.Index.build(tmp_path / "i.idx", RECORDS, keywords=["site"])
    sites = ["s0"]
    for _ in range(2):
        for _ in range(12):
            assert index.count("", filter={"site": sites}) == sum(it["site"] in sites for it in RECORDS)
        sites.append("s1")
    before = index.count("", filter={"site": sites})
    index.add([{"id": "new", "text": "x", "site": "s1"}])
    index.delete("000")
    assert index.count("", filter={"site": sites}) == before
    assert list(index)[::119] == ["001", "new"]


def test_a_match_in_a_list_names_its_item(tmp_path):
    record = {"id": "a", "text": ["öne\ntwo", "", None, "four owl"]}
    index = mr.Index.build(tmp_path / "i.idx", [record], fields=["text"], store_records=True)
    matches = pickle.loads(pickle.dumps(index.search("two owl")[0])).matches
    assert [record["text"][it.item][it.start : it.end] for it in matches] == ["two", "owl"]


def test_stop_words_are_a_list_or_none(tmp_path):
    for stop_words, terms in (["Owl", "wren"], ["the"]), ("none", ["the", "owl"]), ([], ["the", "owl"]):
        index = mr.Index.build(tmp_path / "i.idx", ["the owl"], analyzer="english", stop_words=stop_words)
        assert index.analyze("the owl") == terms


def test_dates_are_instants_from_objects_and_from_tables(tmp_path):
    pandas = pytest.importorskip("pandas")
    west = datetime.timezone(datetime.timedelta(hours=-8))
    times = [datetime.datetime(2024, 3, 31, 23, tzinfo=west), datetime.datetime(2024, 3, 31, 9, tzinfo=datetime.UTC)]
    records = [{"id": id, "text": "owl", "at": at} for id, at in zip("ab", times, strict=True)]
    frame = pandas.DataFrame(records).assign(at=lambda it: pandas.to_datetime(it["at"], utc=True))
    for source in records, frame:
        index = mr.Index.build(tmp_path / "i.idx", source, dates=["at"])
        index.add([{"id": "c", "text": "owl", "at": datetime.date(2024, 3, 31)}])
        assert [hit.id for hit in index.search("owl", sort="at")] == ["c", "b", "a"]
        assert [hit.id for hit in index.search("owl", filter={"at": times[0]})] == ["a"]
        hits = index.search("owl", filter={"at": datetime.date(2024, 3, 31)}, facets="at")
        assert hits.facets == {"at": {"2024-03-31T00:00:00Z": 1, "2024-03-31T09:00:00Z": 1}}


@pytest.mark.parametrize("sort", [{"day": "desc"}, {"day", "site"}])
def test_a_sort_must_be_in_order(index, sort):
    with pytest.raises(TypeError, match="list of fields"):
        index.search("memory", sort=sort)


def test_like_passes_over_the_words_of_a_replaced_copy():
    own = dict(id="a", text=" ".join(f"rare{n}" for n in range(30)) + " owl")
    others = [dict(id=f"o{n}", text="owl" if n < 3 else "lark " * 2000) for n in range(40)]
    index = mr.Index.build("like.idx", [own, *others], store=True)
    index.add([own])
    assert [hit.id for hit in index.like("a")] == ["o0", "o1", "o2"]
