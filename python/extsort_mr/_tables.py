"""Data frames and Arrow streams as Parquet, written by their own library or by pyarrow.

The command then reads the very file that `to_parquet` would have given it, so the two cannot differ.
"""

import sys
from collections.abc import Iterator
from typing import IO, Any

#: The command holds a page and a dictionary of every column, so these stay far below the libraries' 1 MiB.
_PAGE_BYTES = 32 << 10


def is_table(source: object) -> bool:
    """Whether `source` has rows of named columns. A series offers an Arrow stream too, but is one column."""
    kind, polars = type(source), sys.modules.get("polars")
    if polars and isinstance(source, polars.LazyFrame):
        return True
    return _is_pandas(source) or (
        hasattr(kind, "__arrow_c_stream__") and not any(hasattr(kind, it) for it in ("dtype", "chunks"))
    )


def _is_pandas(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    return bool(pandas and isinstance(source, pandas.DataFrame))


def write_parquet(table: Any, file: IO[bytes], room: int) -> Iterator[dict[str, Any]] | None:
    """Writes `table`, converting about `room` bytes at a time.

    A pandas frame may have no Parquet file, because a column mixes types or pyarrow is not installed. Its
    rows are then returned instead.
    """
    polars = sys.modules.get("polars")
    if polars and isinstance(table, polars.DataFrame | polars.LazyFrame):
        table.lazy().sink_parquet(file, compression="snappy", statistics=False, data_page_size=_PAGE_BYTES)
        return None
    try:
        import pyarrow
    except ImportError as error:
        if _is_pandas(table):
            return _rows(table)
        raise ImportError(f"a {type(table).__name__} is read through pyarrow: pip install pyarrow") from error
    if not _is_pandas(table):
        with pyarrow.RecordBatchReader.from_stream(table) as reader:
            _write_batches(reader.schema, reader, file, room)
        return None
    try:
        schema = pyarrow.Schema.from_pandas(table)
        _write_batches(schema, _slices(table, schema, room), file, room)
    except (pyarrow.ArrowInvalid, pyarrow.ArrowTypeError, pyarrow.ArrowNotImplementedError, OverflowError):
        return _rows(table)
    return None


def _slices(frame: Any, schema: Any, room: int) -> Iterator[Any]:
    """A pandas frame as Arrow tables. Converting it whole would take as much memory again."""
    import pyarrow

    start, rows = 0, 256
    while start < len(frame):
        part = frame.iloc[start : start + rows]
        # The schema has the columns, and then the index's levels unless they are a plain range.
        columns = [column for _, column in part.items()] + [
            *map(part.index.get_level_values, range(part.index.nlevels))
        ]
        arrays = [
            pyarrow.array(column, field.type, from_pandas=True) for field, column in zip(schema, columns, strict=False)
        ]
        piece = pyarrow.table(arrays, schema=schema)
        yield piece
        start += rows
        rows = max(1, min(8 * rows, rows * room // max(1, piece.nbytes)))


def _write_batches(schema: Any, batches: Any, file: IO[bytes], room: int) -> None:
    import pyarrow.parquet

    sizes = dict(data_page_size=_PAGE_BYTES, dictionary_pagesize_limit=_PAGE_BYTES, write_batch_size=16)
    with pyarrow.parquet.ParquetWriter(file, schema, write_statistics=False, **sizes) as writer:
        # Each write ends a row group, and the footer grows with their number. So small batches are joined.
        held, size = [], 0
        for batch in batches:
            held.append(pyarrow.table(batch))
            size += batch.nbytes
            if size >= room // 2:
                writer.write_table(pyarrow.concat_tables(held), max(1, sum(map(len, held)) * room // size))
                held, size = [], 0
        if held:
            writer.write_table(pyarrow.concat_tables(held))


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    # A level of the index is a field if it has a name, as after `set_index("id")`.
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [*map(frame.index.get_level_values, levels), *(column for _, column in frame.items())]
    names = [*levels, *frame.columns]
    # Iterating over an array keeps NumPy's types, where a series would widen a float32.
    return (dict(zip(names, row, strict=True)) for row in zip(*(it.array for it in columns), strict=True))
