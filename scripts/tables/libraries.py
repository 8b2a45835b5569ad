"""How pyarrow, pandas, Polars and DuckDB hold, write and read a table."""

from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

NAMES = ["pyarrow", "pandas", "polars", "duckdb"]


class Reading(NamedTuple):
    """What a library makes of a file. Values are spelled out, so that NaN equals itself."""

    types: dict[str, str]
    rows: list[tuple[str, ...]]


def frame(library: str, table: Any) -> Any:
    """An Arrow table as the library's own object."""
    match library:
        case "pandas":
            return table.to_pandas()
        case "polars":
            return polars.from_arrow(table)
        case "duckdb":
            return duckdb.from_arrow(table)
    return table


def write(library: str, table: Any, path: Path, group_rows: int) -> None:
    """Saves an Arrow table as Parquet or CSV, as the library's users do."""
    own = frame(library, table)
    match library, path.suffix:
        case "pyarrow", ".csv":
            pyarrow.csv.write_csv(own, path)
        case "pyarrow", _:
            pq.write_table(own, path, group_rows)
        case "pandas", ".csv":
            own.to_csv(path, index=False)
        case "pandas", _:
            own.to_parquet(path, row_group_size=group_rows)
        case _, ".csv":
            own.write_csv(str(path))
        case _:
            own.write_parquet(str(path), row_group_size=group_rows)


def arrow(path: Path) -> Any:
    if path.suffix != ".csv":
        return pq.read_table(path, page_checksum_verification=True)
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    return pyarrow.csv.read_csv(path, None, parsing, pyarrow.csv.ConvertOptions(strings_can_be_null=True))


def read(library: str, path: Path) -> Reading:
    """Reads a CSV file, a Parquet file or a folder of those."""
    is_csv, pattern = path.suffix == ".csv", path / "**/*.parquet" if path.is_dir() else path
    match library:
        case "pyarrow":
            table = arrow(path)
            types = {field.name: _arrow_type(field.type) for field in table.schema}
            columns = [column.to_pylist() for column in table.columns]
        case "pandas":
            table = pandas.read_csv(path) if is_csv else pandas.read_parquet(path)
            types = {name: _pandas_type(kind) for name, kind in table.dtypes.items()}
            columns = [column.tolist() for _, column in table.items()]
        case "polars":
            table = polars.read_csv(path) if is_csv else polars.read_parquet(pattern, hive_partitioning=path.is_dir())
            types = {name: repr(kind) for name, kind in table.schema.items()}
            columns = [column.to_list() for column in table.iter_columns()]
        case _:
            table = (
                duckdb.read_csv(str(path))
                if is_csv
                else duckdb.read_parquet(str(pattern), hive_partitioning=path.is_dir())
            )
            types = dict(zip(table.columns, map(str, table.types), strict=True))
            columns = list(zip(*table.select("COLUMNS(*)::VARCHAR").fetchall(), strict=True))
    return Reading(types, list(zip(*(map(repr, column) for column in columns), strict=True)))


def _arrow_type(kind: Any) -> str:
    """A type, less the names of lists' items and the width of a category's codes, which mean nothing."""
    if pa.types.is_dictionary(kind):
        return f"category<{kind.value_type}, ordered={kind.ordered}>"
    if pa.types.is_map(kind):
        return f"map<{_arrow_type(kind.key_type)}, {_arrow_type(kind.item_type)}>"
    if pa.types.is_struct(kind):
        return f"struct<{', '.join(f'{field.name}: {_arrow_type(field.type)}' for field in kind)}>"
    return f"{type(kind).__name__}<{_arrow_type(kind.value_type)}>" if kind.num_fields else str(kind)


def _pandas_type(kind: Any) -> str:
    return f"ordered {list(kind.categories)}" if getattr(kind, "ordered", False) else str(kind)
