#!/usr/bin/env python3
"""Checks --where and --derive against DuckDB, on files that pyarrow wrote.

    filters_duckdb.py STRATA [--seed N] [--filters N]

DuckDB works on the table in memory, so that no pruning of its own can share a fault with strata's.
"""

import argparse
import datetime as dt
import json
import math
import random
import sys
import tempfile
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq

from harness import output

ROWS = 6000
START = dt.datetime(2023, 10, 20)
WORDS = ["", "a", "ab", "Ab_", "b%", "Bergen", "Zürich", "Ålesund", "ß", "it's", "x" * 1500, "x" * 1500 + "y"]
ZONES = ["UTC", "Europe/Paris", "America/St_Johns"]

# Each is computed by both tools for every row.
EXPRESSIONS = """
i + 1; i - small; i * 3; -i; i / 7; i // 7; i % 7; i // small; i % small; i / small; u32 + i; u64 // 3; u64 - 0
f * 2; f / 0; f % 3; -f; f // 2; single * 2; single + f; single / 3; f + d; d + 1; d * d; d - 0.005; d / 3; d % 7; d * i
big + d; big * 2; big % 10; 1.5 * small; day + 30; day - day; day - 1; CAST(d AS INT); CAST(d AS DECIMAL(9,1))
CAST(i AS VARCHAR); CAST(d AS VARCHAR); CAST(ts AS VARCHAR); CAST(instant AS VARCHAR); CAST(day AS VARCHAR); flag::INT
d::DOUBLE; i = 3 OR i = small OR i = NULL
CAST(CAST(d AS VARCHAR) AS INT); CAST(i / 2 AS BIGINT); CAST(i / 8 AS DECIMAL(18,2)); small::BOOLEAN; u64::DOUBLE
CAST(CAST(ts AS VARCHAR) AS TIMESTAMP); ts::DATE; day::TIMESTAMP; ts::TIMESTAMPTZ; instant::TIMESTAMP; ts::TIME
date(instant); year(instant); month(instant); day(instant); hour(instant); minute(ts); second(ts); quarter(day)
date_trunc('month', instant); date_trunc('day', instant); date_trunc('week', ts); date_trunc('year', day)
date_trunc('hour', ts); date_trunc('hour', instant); to_timestamp(i * 1000); to_timestamp(d); epoch_ms(i); epoch_ms(ts)
date(to_timestamp(i * 100000)); lower(s); upper(s); length(s); starts_with(s, 'a'); contains(s, 'r'); ends_with(s, '%')
s LIKE '_b%'; s ILIKE 'A%'; s LIKE '%r%n'; s LIKE 'b!%' ESCAPE '!'; s LIKE s; coalesce(i, small, 0); coalesce(d, i)
coalesce(s, 'none'); coalesce(day, ts); coalesce(f, 1); i < d; f >= single; f = f; u64 > i; ts > day; ts <= instant
big > d; flag AND i > 0; flag OR NOT i > 0; i IN (1, 2, NULL); i NOT BETWEEN small AND 100; flag IS NOT TRUE; f IS NULL
abs(i); abs(small); abs(u64); abs(f); abs(single); abs(d); abs(big); round(i, -1); round(small, 2); round(u32, -3)
round(f); round(f, 1); round(f / 7, 3); round(single / 7, 2); round(coalesce(i * 1e0, 0), -2); round(d, NULL)
round(d); round(d, 1); round(d, 4); round(d, -1); round(big, 2); round(big, -21); round(i / 2); round(u64, -2)
substr(s, 2); substr(s, 0, 3); substr(s, -3, 2); substr(s, small); substr(s, 3, small); substr(s, small // 8, i % 5)
substring(s FROM 2 FOR 3); substring(s FOR 2); s || '/' || s; CASE WHEN i > 0 THEN d WHEN flag THEN 1 END
ts + INTERVAL 1 MONTH; instant - INTERVAL 7 DAY; instant + INTERVAL 90 MINUTE; extract(year FROM instant)
nanos::TIMESTAMP; nanos::DATE; epoch_ms(nanos); ts::TIMESTAMP_MS; ts::VARCHAR::TIMESTAMP_S; ts::VARCHAR::TIMESTAMP_MS
hour(ts::TIME); second(ts::TIME)
"""

# DuckDB has no plus before a year, and counts back with (BC).
FAR_YEARS = {
    "day - DATE '-0044-03-15'": "day - DATE '0045-03-15 (BC)'",
    "DATE '+12345-06-07' - day": "DATE '12345-06-07' - day",
    "epoch_ms(TIMESTAMP '+290000-02-29 01:02:03.5')": "epoch_ms(TIMESTAMP '290000-02-29 01:02:03.5')",
    "epoch_ms(TIMESTAMPTZ '-0001-12-31 23:00:00-02')": "epoch_ms(TIMESTAMPTZ '0002-12-31 (BC) 23:00:00-02')",
    "day + 2913000 < '+10000-01-01'": "day + 2913000 < '10000-01-01'",
    "(day - 739200)::VARCHAR::DATE": "day - 739200",
}


def make_table(rng: random.Random) -> pa.Table:
    """Columns that mostly rise with the row, so that there is something to skip, with runs of nulls."""

    def column(value: Callable[[int], Any], kind: pa.DataType) -> pa.Array:
        gap = rng.randrange(ROWS)
        blank = [gap <= n < gap + 500 or n % 2000 < 900 and rng.random() < 0.05 for n in range(ROWS)]
        return pa.array([None if blank[n] else value(n) for n in range(ROWS)], kind)

    def number(n: int) -> float:
        odd = [math.nan, math.inf, -math.inf, 0.0, -0.0]
        return rng.choice(odd) if rng.random() < 0.004 else (n - 3000) // 20 / 4

    def moment(n: int) -> dt.datetime:
        return START + dt.timedelta(minutes=7 * n, microseconds=rng.choice([0, 1, 1000, 1999, -1]))

    inner = column(lambda n: n // 50, pa.int32())
    return pa.table({
        "id": pa.array(range(ROWS)),
        "i": column(lambda n: 2 * (n - 3000) + rng.randrange(40), pa.int64()),
        "small": column(lambda n: n // 60 - 50, pa.int8()),
        "u32": column(lambda n: 2**32 - 1 - 700_000 * n, pa.uint32()),
        "u64": column(lambda n: 2**63 - 3000 + n, pa.uint64()),
        "f": column(number, pa.float64()),
        "single": column(number, pa.float32()),
        "d": column(lambda n: Decimal(n - 3000) / 4, pa.decimal128(9, 2)),
        "big": column(lambda n: Decimal(n - 3000) * 10**20 + Decimal("0.001"), pa.decimal128(30, 3)),
        "s": column(lambda n: WORDS[(n // 500 + rng.randrange(2)) % len(WORDS)], pa.string()),
        "day": column(lambda n: moment(n).date(), pa.date32()),
        "ts": column(moment, pa.timestamp("us")),
        "instant": column(moment, pa.timestamp("us", "UTC")),
        "flag": column(lambda n: n // 700 % 2 == 0, pa.bool_()),
        "nanos": column(lambda n: 10**18 + n * 10**12 + rng.choice([0, 1, 500, -1]), pa.timestamp("ns")),
        "box": pa.StructArray.from_arrays([inner], ["n"], mask=pa.array([n % 1500 < 200 for n in range(ROWS)])),
    })


def write_files(table: pa.Table, folder: Path) -> list[Path]:
    paths = [folder / name for name in ("indexed.parquet", "plain.parquet", "table.orc")]
    pq.write_table(table, paths[0], row_group_size=1500, data_page_size=256, write_batch_size=50, write_page_index=True)
    pq.write_table(table, paths[1], row_group_size=400, use_dictionary=False, data_page_version="2.0")
    signed = table.set_column(3, "u32", table["u32"].cast(pa.int64()))
    signed = signed.set_column(4, "u64", table["u64"].cast(pa.decimal128(20, 0)))
    orc.write_table(signed, paths[2], stripe_size=64 << 10, batch_size=500, row_index_stride=200,
                    bloom_filter_columns=[2, 6, 10])
    return paths


def literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float) and not math.isfinite(value):
        return f"'{value}'"
    if isinstance(value, (str, dt.date)):
        return "'" + str(value).replace("'", "''") + "'"
    return str(value)


def make_filter(rng: random.Random, db: duckdb.DuckDBPyConnection, depth: int) -> str:
    if depth > 0 and rng.random() < 0.6:
        a, b = make_filter(rng, db, depth - 1), make_filter(rng, db, depth - 1)
        return rng.choice([f"({a} AND {b})", f"({a} OR {b})", f"NOT ({a})"])
    operand = rng.choice([
        "i", "small", "u32", "u64", "f", "single", "d", "big", "s", "day", "ts", "instant", "flag", "box.n", "100 - i",
        "d * 2", "f / -4", "date(instant)", "month(ts)", "date_trunc('day', instant)", "CAST(d AS INT)",
        "coalesce(i, 0)", "abs(i)", "round(d)", "round(f)", "round(i, -2)", "substr(s, 2, 2)",
    ])

    def value() -> str:
        row = rng.randrange(ROWS)
        text, kind = db.sql(f"SELECT ({operand})::VARCHAR, typeof({operand}) FROM t WHERE id = {row}").fetchall()[0]
        bare = text is not None and ("INT" in kind or "DECIMAL" in kind)
        return str(text) if bare else literal(text)

    match rng.randrange(6):
        case 0:
            return f"{operand} IS {rng.choice(['', 'NOT '])}NULL"
        case 1:
            return f"{operand} {rng.choice(['', 'NOT '])}IN ({value()}, {value()}, {value()})"
        case 2 if operand == "s":
            return f"s LIKE {literal(rng.choice(WORDS)[:2] + rng.choice(['%', '_%', '%n']))}"
        case 2:
            return f"{operand} BETWEEN {value()} AND {value()}"
    return f"{operand} {rng.choice(['=', '=', '!=', '<', '<=', '>', '>='])} {value()}"


def check_filters(strata: str, db: duckdb.DuckDBPyConnection, files: list[Path], rng: random.Random, count: int) -> int:
    faults = skipped = 0
    for _ in range(count):
        zone = rng.choice(ZONES)
        db.sql(f"SET TimeZone = '{zone}'")
        where = make_filter(rng, db, 2)
        want = [row[0] for row in db.sql(f"SELECT id FROM t WHERE {where} ORDER BY id").fetchall()]
        flags = ["--where", where, "--timezone", zone]
        for path, extra in [(path, []) for path in files] + [(files[0], ["--no-pushdown"])]:
            text = output(strata, "cat", path, "--select", "id", "--to", "csv", "--no-header-out", *flags, *extra)
            if (got := [int(line) for line in text.split()]) != want:
                faults += 1
                print(f"{path.name} {extra} in {zone} where {where:.300}: {len(got)} rows, not {len(want)}")
        report = json.loads(output(strata, "explain", rng.choice(files), "--json", *flags))
        skipped += report["groups"]["skipped"] + report["pages"]["skipped"]
        if report["rows_matched"] != len(want):
            faults += 1
            print(f"explain where {where:.300}: {report['rows_matched']} rows, not {len(want)}")
    print(f"{count} filters on {len(files)} files skipped {skipped} groups and pages")
    return faults + (count > 0 and skipped == 0)


def check_expressions(strata: str, db: duckdb.DuckDBPyConnection, path: Path) -> int:
    expressions = [e.strip() for e in EXPRESSIONS.strip().replace("\n", ";").split(";")] + list(FAR_YEARS)
    derive = [f"--derive=e{n}={e}" for n, e in enumerate(expressions)]
    faults = 0
    for zone in ZONES:
        db.sql(f"SET TimeZone = '{zone}'")
        out = path.with_name("derived.parquet")
        output(strata, "convert", path, out, "--overwrite", "--timezone", zone, *derive)
        db.register("derived", pq.read_table(out))
        db.sql("CREATE OR REPLACE TABLE got AS FROM derived")
        for n, e in enumerate(expressions):
            want = f"({FAR_YEARS.get(e, e)})"
            wrong = db.sql(f"SELECT id, e{n}::VARCHAR, {want}::VARCHAR FROM got WHERE e{n} IS DISTINCT FROM {want}")
            if rows := wrong.fetchall():
                faults += 1
                print(f"{e} in {zone}: {len(rows)} rows differ; (id, strata, DuckDB) = {rows[0]}")
    print(f"{len(expressions)} expressions in {len(ZONES)} zones")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("strata")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--filters", type=int, default=150)
    args = parser.parse_args()
    rng, db = random.Random(args.seed), duckdb.connect()
    table = make_table(rng)
    db.register("source", table)
    db.sql("CREATE TABLE t AS FROM source")
    with tempfile.TemporaryDirectory() as folder:
        files = write_files(table, Path(folder))
        faults = check_expressions(args.strata, db, files[0]) + check_filters(args.strata, db, files, rng, args.filters)
    print(f"{faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
