#!/usr/bin/env python3
"""Check that other readers agree with the Parquet that strata writes.

    parquet_readers.py STRATA_BINARY

pyarrow, DuckDB, Polars and Spark read the same table, written with the default settings, with
--compat and with each codec. Their filtered reads must return the right rows, and Spark's must skip
others, which takes true statistics, page indexes and bloom filters. Needs pyspark 4, pyarrow and
Java, and on PATH `duckdb` and a `python` that has Polars.
"""

import json
import sys
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from harness import output
from readers import EPOCH, ROWS, Checks, convert, expect, main, make_table, rows_scanned

FILTERED = {"default": [], "compat": ["--compat"]}
CODECS = ("snappy", "gzip", "lz4", "none", "zstd:9")
LAYOUT = ["--row-group-size", "7MB", "--page-size", "16KB", "--bloom", "scattered,real,price,day,token,point.x"]

POLARS = """
import json, sys
import polars as pl
path, out, conditions = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
pl.read_parquet(path).write_ipc(out, compat_level=pl.CompatLevel.oldest())
print(json.dumps([pl.scan_parquet(path).filter(pl.sql_expr(sql)).collect()["id"].to_list() for sql in conditions]))
"""


def filters(table: pa.Table) -> Iterator[tuple[str, pc.Expression]]:
    """Pair SQL that every engine knows with the same test for pyarrow. Each leaves most pages or groups out."""
    field = pc.field
    yield "id BETWEEN 29995 AND 30005", (field("id") >= 29_995) & (field("id") <= 30_005)
    yield "id IN (3, 22222, 64999)", field("id").isin([3, 22_222, 64_999])
    yield "flag = true", field("flag")
    yield "sparse IS NOT NULL", field("sparse").is_valid()
    yield "single > 8000", field("single") > 8000
    yield "long >= '59999'", field("long") >= "59999"
    yield "long = '09999" + "ü" * 600 + "'", field("long") == "09999" + "ü" * 600
    yield "point.x = 150003", field("point", "x") == 150_003
    yield "seen BETWEEN TIMESTAMP '1969-12-31 23:59:58' AND TIMESTAMP '1970-01-01 00:00:01'", \
        (field("seen") >= EPOCH - timedelta(seconds=2)) & (field("seen") <= EPOCH + timedelta(seconds=1))
    spellings = {"scattered": "{}", "tiny": "CAST({} AS TINYINT)", "real": "CAST('{!r}' AS DOUBLE)",
                 "price": "CAST('{}' AS DECIMAL(12, 2))", "wide": "CAST('{:f}' AS DECIMAL(38, 9))",
                 "day": "DATE '{}'", "word": "'{}'", "token": "'{}'"}
    for name, spelling in spellings.items():
        values = table[name][61_000:].drop_null()
        value = values.filter(pc.invert(pc.is_in(values, table[name][:40_000])))[0]
        yield f"{name} = {spelling.format(value.as_py())}", field(name) == value


def ids(table: pa.Table, test: pc.Expression) -> list[int]:
    found: list[int] = table.filter(test)["id"].to_pylist()
    assert found, f"no row matches {test}"
    return found


def check_pyarrow(path: Path, table: pa.Table) -> None:
    file = pq.ParquetFile(path, page_checksum_verification=True)
    assert file.num_row_groups > 1, "there should be several row groups"
    expect(table, file.read())
    for sql, test in filters(table):
        assert pq.read_table(path, columns=["id"], filters=test)["id"].to_pylist() == ids(table, test), sql


def check_statistics(path: Path, table: pa.Table) -> None:
    metadata, start = pq.read_metadata(path), 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            name, stated = chunk.path_in_schema, chunk.statistics
            assert chunk.has_column_index and chunk.has_offset_index, f"{name} has no page index"
            if name not in table.column_names:
                continue
            values = table[name].slice(start, group.num_rows)
            assert stated.null_count == values.null_count, f"{name} has {stated.null_count} nulls"
            least, most = pc.min_max(values).as_py().values()
            if name == "long":
                assert stated.min <= least and most <= stated.max and len(stated.max) < 100, f"{name}: {stated}"
            else:
                assert (stated.min, stated.max) == (least, most), f"{name}: {stated}"
        start += group.num_rows


def check_old_encodings(path: Path) -> None:
    group = pq.read_metadata(path).row_group(0)
    for chunk in map(group.column, range(group.num_columns)):
        assert set(chunk.encodings) <= {"PLAIN", "PLAIN_DICTIONARY", "RLE"} and chunk.compression == "SNAPPY", chunk


def check_duckdb(path: Path, table: pa.Table) -> None:
    copy = path.with_suffix(".duckdb")
    output("duckdb", "-c", f"COPY (FROM '{path}') TO '{copy}' (FORMAT parquet)")
    expect(table, pq.read_table(copy))
    queries = [f"SELECT list(id ORDER BY id) FROM '{path}' WHERE {sql};" for sql, _ in filters(table)]
    lines = output("duckdb", "-list", "-noheader", "-c", "".join(queries)).splitlines()
    for line, (sql, test) in zip(lines, filters(table), strict=True):
        assert json.loads(line) == ids(table, test), sql
    token = table["token"].drop_null()[0]
    excluded = output("duckdb", "-list", "-noheader", "-c", f"""SELECT bloom_filter_excludes
        FROM parquet_bloom_probe('{path}', 'token', '{token}') ORDER BY row_group_id""").split()
    assert excluded[0] == "false" and "true" in excluded, f"the bloom filters exclude {excluded}"


def check_polars(path: Path, table: pa.Table) -> None:
    copy = path.with_suffix(".polars")
    found = json.loads(output("python", "-c", POLARS, path, copy, json.dumps([sql for sql, _ in filters(table)])))
    got = pa.ipc.open_file(copy).read_all()
    expect(table.drop_columns("counts"), got.drop_columns("counts"))
    pairs = [row and [(pair["key"], pair["value"]) for pair in row] for row in got["counts"].to_pylist()]
    assert pairs == table["counts"].to_pylist(), "the maps differ"
    for rows, (sql, test) in zip(found, filters(table), strict=True):
        assert rows == ids(table, test), sql


def check_spark(frame: DataFrame, table: pa.Table) -> None:
    expect(table, frame.toArrow().sort_by("id"))


def check_spark_filter(frame: DataFrame, sql: str, want: pa.Table) -> None:
    found = frame.where(sql)
    expect(want, found.toArrow().sort_by("id"))
    if not sql.startswith("seen"):  # Spark pushes down no filter on a local timestamp
        assert 0 < rows_scanned(found) <= ROWS // 2, f"{rows_scanned(found)} rows were scanned"


def check_nan(strata: str, scratch: Path, spark: SparkSession) -> None:
    """Both engines sort NaN above every number, so bounds must not hide it."""
    path = convert(strata, pa.table({"x": [1.0, float("nan"), 2.0, -0.0]}), scratch / "nan.parquet")
    assert spark.read.parquet(str(path)).where("x > 5").count() == 1, "Spark lost the NaN"
    assert output("duckdb", "-list", "-noheader", "-c", f"SELECT count(*) FROM '{path}' WHERE x > 5") == "1\n"


def check_sparks_own_schema(strata: str, scratch: Path, spark: SparkSession) -> None:
    """Spark believes the schema that it left in the metadata, so that must go when the columns change."""
    spark.sql("SELECT 1 AS a, 'x' AS b").write.parquet(str(scratch / "spark"))
    output(strata, "convert", next((scratch / "spark").glob("*.parquet")), scratch / "b.parquet", "--select", "b")
    assert spark.read.parquet(str(scratch / "b.parquet")).columns == ["b"]


def checks(strata: str, scratch: Path, spark: SparkSession) -> Checks:
    yield "NaN", partial(check_nan, strata, scratch, spark)
    yield "Spark's own schema", partial(check_sparks_own_schema, strata, scratch, spark)
    table = make_table()
    for name, flags in (FILTERED | {codec: ["--compression", codec] for codec in CODECS}).items():
        path = convert(strata, table, scratch / f"{name.replace(':', '')}.parquet", *LAYOUT, *flags)
        frame = spark.read.parquet(str(path))
        yield f"{name}: pyarrow", partial(check_pyarrow, path, table)
        yield f"{name}: DuckDB", partial(check_duckdb, path, table)
        yield f"{name}: Polars", partial(check_polars, path, table)
        yield f"{name}: Spark", partial(check_spark, frame, table)
        if name in FILTERED:
            yield f"{name}: statistics", partial(check_statistics, path, table)
            for sql, test in filters(table):
                yield f"{name}: Spark where {sql:.60}", partial(check_spark_filter, frame, sql, table.filter(test))
    yield "compat: encodings", partial(check_old_encodings, scratch / "compat.parquet")


if __name__ == "__main__":
    sys.exit(main(__doc__, checks))
