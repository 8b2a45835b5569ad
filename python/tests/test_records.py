"""Values keep their meaning on the way to the command and back."""

import dataclasses
import datetime as dt
import json
import sqlite3
import sys
import uuid
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import duckdb
import extsort_mr as mr
import numpy
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

NEW_YORK = ZoneInfo("America/New_York")
TYPED = {
    "bytes": b"\x89PNG\\x41\xc3\xa9",
    "date": dt.date(2001, 2, 3),
    "naive": dt.datetime(2001, 2, 3, 4, 5, 6, 7),
    "aware": dt.datetime(2024, 11, 3, 1, 30, tzinfo=NEW_YORK, fold=1),
    "time": dt.time(4, 5, 6, 7000),
    "span": dt.timedelta(days=-2, microseconds=5),
    "decimal": Decimal("1.234567890123456789000"),
    "uuid": uuid.UUID(int=5),
    "nanoseconds": pandas.Timestamp("2001-02-03 04:05:06.000000007"),
    "float": 0.1,
}
NESTED = {"list": [TYPED["date"], None], "image": {"bytes": b"\xff", "more": [{"at": TYPED["naive"], "n": 1.5}]}}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def mapped(source, **options):
    return list(mr.map_reduce(source, lambda record: [(0, record)], lambda _, records: records, **options))


def test_objects_come_back_with_their_types(command):
    scalars = [
        numpy.float32(0.7),
        numpy.int8(3),
        numpy.bool_(True),
        numpy.datetime64(7, "ns"),
        numpy.timedelta64(2, "D"),
    ]
    record = {"text": "owl", **TYPED, **NESTED, "numpy": scalars, "mixed": [1, b"x", "y"]}
    index = mr.Index.build("a.idx", [record], store_records=True)
    index.add([record])
    assert [repr(hit.record) for hit in index.search("owl")] == [repr(index.get(1))] * 2 == [repr(record)] * 2
    assert index.search("owl")[0].snippet == "owl"
    assert list(json.loads(command("get", "a.idx", "0", "--json"))) == list(record)


def test_other_values_become_json():
    @dataclasses.dataclass
    class Row:
        text: str
        more: object

    plain = [None, True, -(10**30), 0.1, 1e300, float("inf"), '\0"\\\n\U0001f41f', {"a": [{}]}]
    others = [(1, 2), {3}, numpy.arange(2), float("nan"), {4: Path("x")}, pandas.NA, pa.scalar("eel")]
    index = mr.Index.build("a.idx", [Row("owl", plain), Row("owl", others)], store_records=True)
    assert index.get(0) == {"text": "owl", "more": plain}
    assert index.get(1)["more"] == [[1, 2], [3], [0, 1], None, {"4": "x"}, None, "eel"]


def test_parquet_reaches_mappers_and_hits_as_pyarrow_reads_it():
    table = pa.table({name: [value] for name, value in {"text": "owl", **TYPED, **NESTED}.items()})
    table = table.set_column(9, "nanoseconds", pa.array([7], pa.timestamp("ns")))
    pq.write_table(table, "a.parquet")
    expected = repr(pq.read_table("a.parquet").to_pylist())
    for source in ("a.parquet", table):
        assert repr(mapped(source)) == expected
        assert (
            repr([mr.Index.build("a.idx", source, store_records=True).get(0 if source is table else "a.parquet#0")])
            == expected
        )


@pytest.mark.parametrize(
    "values",
    [
        [b"\x01", b"a", b"\xe8", b"\xe9", b"\xff"],
        [dt.timedelta(seconds=n) for n in (-10, -1.5, 0, 5, 10, 10**9)],
        [numpy.timedelta64(5, "ns"), numpy.timedelta64(5, "s"), numpy.timedelta64(1, "m")],
        [Decimal("0.1"), Decimal("0.10000000000000000001"), 0.2, numpy.float32(0.7), Decimal("1E+30")],
        [dt.datetime(2024, 3, 1, 10, tzinfo=dt.timezone(dt.timedelta(hours=hours))) for hours in (9, 2, 0, -8)],
    ],
    ids=["bytes", "spans", "numpy", "numbers", "zones"],
)
def test_values_keep_their_order_and_differences(values):
    records = [{"rank": rank, "key": value} for rank, value in enumerate(values)][::-1] * 2
    mr.sort(records, "sorted.jsonl", by="key")
    assert [it["rank"] for it in lines("sorted.jsonl")] == sorted(it["rank"] for it in records)
    assert mr.dedup(records, "unique.jsonl", keys="key")["counters"]["kept_records"] == len(values)


def test_times_are_keywords_by_their_instants():
    times = [dt.datetime(2020, 1, 1, 23, tzinfo=dt.timezone(dt.timedelta(hours=it))) for it in (-8, 9)]
    for source in ([{"text": "owl", "at": it} for it in times], pa.table({"text": ["owl"] * 2, "at": times})):
        index = mr.Index.build("a.idx", source, keywords="at", store_records=True)
        for filter in ({"at": times[0].astimezone(NEW_YORK)}, 'at:>="2020-01-02T00:00:00"'):
            assert [hit.record["at"].isoformat() for hit in index.search("owl", filter=filter)] == [
                times[0].isoformat()
            ]


@pytest.mark.filterwarnings("ignore:.*not UTF-8")
def test_a_document_is_found_by_the_id_that_it_was_given():
    ids = [uuid.UUID(int=5), b"caf\xe9", "caf\udce8", dt.date(2001, 2, 3), Path("a/b"), numpy.int64(7), Decimal("1.50")]
    index = mr.Index.build("a.idx", [{"id": id, "text": f"owl{n}"} for n, id in enumerate(ids)], store=True)
    assert [index.get(id)["text"] for id in ids] == [f"owl{n}" for n in range(len(ids))]
    assert index.delete(ids) == len(ids)


@pytest.fixture
def frame():
    return pandas.DataFrame(
        {
            "text": ["owl", "eel", None] * 400,
            "score": numpy.array([0.7, 0.5, 0.25] * 400, "float32"),
            "gap": [7, None, 7] * 400,
            "kind": pandas.Categorical(["b", "a", "b"] * 400, ["b", "unused", "a"], ordered=True),
            "at": pandas.date_range("2024-11-03", periods=1200, freq="min", tz=NEW_YORK),
        }
    )


@pytest.mark.parametrize(
    "shape",
    [
        lambda it: it,
        lambda it: it[it.score < 0.6],
        lambda it: it.set_index(["at", "kind"]),
        lambda it: it.rename_axis("id").iloc[5:],
        lambda it: it.iloc[:0],
    ],
    ids=["plain", "filtered", "levels", "named range", "empty"],
)
@pytest.mark.filterwarnings("ignore:.*no (documents|records)")
def test_a_pandas_frame_is_its_parquet_file(frame, shape):
    shape(frame).to_parquet("a.parquet")
    mr.shuffle("a.parquet", "theirs.parquet")
    mr.shuffle(shape(frame), "ours.parquet", mem="16M")
    pandas.testing.assert_frame_equal(pandas.read_parquet("ours.parquet"), pandas.read_parquet("theirs.parquet"))


@pytest.mark.parametrize(
    "table",
    [
        lambda it: it,
        pa.table,
        lambda it: pa.table(it).to_reader(100),
        polars.from_pandas,
        lambda it: polars.from_pandas(it).lazy(),
        duckdb.from_df,
    ],
    ids=["pandas", "arrow", "stream", "polars", "lazy", "duckdb"],
)
def test_tables_are_sources(frame, table):
    index = mr.Index.build("a.idx", table(frame), keywords="gap", numbers="score")
    assert index.count("owl", filter=["score:>=0.7", {"gap": 7}]) == 400
    assert index.add(table(frame.iloc[:2])) == (2, 0, 0) and 1201 in index
    assert [row["gap"] for row in mapped(table(frame))] == [7, None, 7] * 400


def test_a_frame_without_a_parquet_file_is_read_by_rows(monkeypatch):
    frame = pandas.DataFrame({"id": ["a", "b"], "score": numpy.float32(0.7), "mixed": [1, "x"]}).set_index("id")
    mr.convert(frame, "a.jsonl")
    assert lines("a.jsonl") == [{"id": "a", "score": 0.7, "mixed": 1}, {"id": "b", "score": 0.7, "mixed": "x"}]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    mr.convert(frame[["score"]], "a.jsonl")
    assert lines("a.jsonl") == [{"id": "a", "score": 0.7}, {"id": "b", "score": 0.7}]


@pytest.mark.parametrize("column", [pandas.Series, polars.Series, pa.array, lambda it: pa.chunked_array([it])])
def test_a_column_is_texts(column):
    assert [hit.id for hit in mr.Index.build("a.idx", column(["owl", None, "eel"])).search("eel")] == ["2"]


def test_an_error_names_the_row():
    with pytest.raises(ValueError, match="^row 1 of the source: the id is empty"):
        mr.Index.build("a.idx", pandas.DataFrame({"id": ["a", ""], "text": "owl"}))


def test_sqlite_rows():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    index = mr.Index.build("a.idx", database.execute("SELECT 'owl' AS text, 7 AS id"), store_records=True)
    assert index.get(7) == {"text": "owl", "id": 7}
    with pytest.raises(ValueError, match="one name"):
        index.add(database.execute("SELECT 1 AS id, 2 AS id"))
    database.close()


def test_strings_cross_as_json_spells_them():
    texts = ["é" * place + chr(code) + "x" * 20 for code in (*range(0x23), 0x5C, 0x7F) for place in (0, 7, 8, 20)]
    mr.convert(({"text": text, text: 1} for text in texts), "a.jsonl")
    assert lines("a.jsonl") == [{"text": text, text: 1} for text in texts]


def test_convert():
    Path("a.csv").write_text('owl,25/03/2024,"1,5"\neel,01/04/2024,"10,25"\n')
    types = {"2": "%d/%m/%Y", "3": "decimal-comma"}
    mr.convert("a.csv", "a.jsonl", header=False, types=types, where="3:>2", select=["3", "2"])
    assert [list(it.values()) for it in lines("a.jsonl")] == [[10.25, "2024-04-01"]]


@pytest.mark.parametrize(
    "against",
    [
        lambda: "test.jsonl",
        lambda: ["test.jsonl"],
        lambda: Path().glob("test.*"),
        lambda: ["a barn owl"],
        lambda: iter([{"text": "a barn owl"}]),
        lambda: pandas.DataFrame({"text": ["a barn owl"]}),
    ],
)
def test_against_is_any_source(against):
    Path("test.jsonl").write_text('{"text": "a barn owl"}\n')
    Path("in.csv").write_bytes(b"text\na barn owl\nan eel\n")
    texts = ["a barn owl", "an eel"]
    for source in ("in.csv", texts, polars.DataFrame({"text": texts})):
        mr.dedup(source, "out.jsonl", against=against())
        assert lines("out.jsonl") == [{"text": "an eel"}]


@pytest.mark.parametrize("name", ["tset.jsonl", "my tset.jsonl", "tests"])
def test_a_mistyped_reference_is_no_text(name):
    with pytest.raises(FileNotFoundError, match=name):
        mr.dedup(["owl"], "out.jsonl", against=[name])


def test_times_of_day_and_durations_are_filtered_by_value():
    times = [dt.time(8), dt.time(9, 30), dt.time(20, 15, 0, 250000)]
    spans = [dt.timedelta(seconds=it) for it in (5, 90, -1.5)]
    columns = {"id": [0, 1, 2], "at": times, "took": spans}
    pandas.DataFrame(columns).to_parquet("pandas.parquet")
    polars.DataFrame(columns).write_parquet("polars.parquet")
    wanted = {
        "at:09:30": [1],
        'at:"20:15:00.25"': [2],
        "at:>=09:30:00": [1, 2],
        "took:PT5S": [0],
        "took:PT1M30S": [1],
        "took:<PT90S": [0, 2],
    }
    for source in ("pandas.parquet", "polars.parquet"):
        for where, ids in wanted.items():
            mr.convert(source, "out.jsonl", where=where)
            assert [it["id"] for it in lines("out.jsonl")] == ids, (source, where)
        mr.sort(source, "out.jsonl", by="at:r", limit=1)
        assert [it["id"] for it in lines("out.jsonl")] == [2]
        for where in ("at:noon", "took:5", "took:>5"):
            with pytest.raises(ValueError, match=where.partition(":")[0]):
                mr.convert(source, "out.jsonl", where=where)
