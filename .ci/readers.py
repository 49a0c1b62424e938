"""What the checks of Parquet and ORC share: a table to write, Spark, and the running of checks."""

import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from harness import Check, run_all

ROWS = 65_000
EPOCH = datetime(1970, 1, 1)

Checks = Iterator[Check]


def make_table() -> pa.Table:
    """Columns that take every encoding, with nulls at every level and times on both sides of 1970."""
    r = random.Random(1)

    def column(value: Callable[[int], Any], kind: pa.DataType, nulls: float = 0.1) -> pa.Array:
        return pa.array([None if r.random() < nulls else value(i) for i in range(ROWS)], kind)

    def some(value: Callable[[], Any]) -> Any:
        return None if r.random() < 0.2 else value()

    return pa.table({
        "id": column(lambda i: i, pa.int64(), 0),
        "scattered": column(lambda i: r.randrange(-2**62, 2**62), pa.int64()),
        "outliers": column(lambda i: r.randrange(-40, 90) + (r.random() < 0.01) * r.randrange(2**30), pa.int32()),
        "rising": column(lambda i: 10**12 + i * 1000 + r.randrange(900), pa.int64()),
        "tiny": column(lambda i: i // 300 - 110, pa.int8()),
        "flag": column(lambda i: i > 42_000 and r.random() < 0.5, pa.bool_()),
        "sparse": column(lambda i: i // 7 if 20_000 < i < 21_000 else None, pa.int16(), 0),
        "single": column(lambda i: i / 8, pa.float32()),
        "real": column(lambda i: r.uniform(-1e3, 1e3), pa.float64()),
        "price": column(lambda i: Decimal(r.randrange(-10**7, 10**7) * 10).scaleb(-2), pa.decimal128(12, 2)),
        "wide": column(lambda i: Decimal(f"{i - 30_000}{r.randrange(10**27):027}e-9"), pa.decimal128(38, 9)),
        "day": column(lambda i: date(1900, 1, 1) + timedelta(r.randrange(90_000)), pa.date32()),
        "seen": column(lambda i: EPOCH + timedelta(microseconds=(i - 15_000) * 1_250_001), pa.timestamp("us")),
        "word": column(lambda i: f"é{r.randrange(20)}-{i // 9000}", pa.string()),
        "token": column(lambda i: r.randbytes(12).hex(), pa.string()),
        "long": column(lambda i: f"{i:05}" + "ü" * 600 * (i % 10_000 in (0, 9999)), pa.string(), 0),
        "blob": column(lambda i: r.randbytes(i % 5), pa.binary()),
        "point": column(lambda i: {"x": some(lambda: i * 3),
                                   "tags": some(lambda: [some(lambda: str(i % 9))] * (i % 3))},
                        pa.struct({"x": pa.int32(), "tags": pa.list_(pa.string())})),
        "counts": column(lambda i: {f"k{j}": some(lambda: i) for j in range(i % 3)}, pa.map_(pa.string(), pa.int64())),
    })


def expect(want: pa.Table, got: pa.Table) -> None:
    assert got.column_names == want.column_names, f"the columns are {got.column_names}"
    assert got.num_rows == want.num_rows, f"{got.num_rows} rows, not {want.num_rows}"
    for name in want.column_names:
        assert got[name].cast(want[name].type).equals(want[name]), f"column {name} differs"


def rows_scanned(frame: DataFrame) -> int:
    plan: Any = frame._jdf.queryExecution().executedPlan()
    return int(plan.collectLeaves().head().metrics().apply("numOutputRows").value())


def convert(strata: str, table: pa.Table, path: Path, *flags: str) -> Path:
    with pa.ipc.new_file(path.with_suffix(".arrow"), table.schema) as writer:
        writer.write_table(table, max_chunksize=7000)
    subprocess.run([strata, "convert", path.with_suffix(".arrow"), path, *flags], check=True, capture_output=True)
    return path


def start_spark(scratch: Path) -> SparkSession:
    os.environ.update(TZ="UTC", SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1",
                      PYSPARK_PYTHON=sys.executable)
    return SparkSession.builder.master("local[1]").config(map={
        "spark.ui.enabled": False, "spark.ui.showConsoleProgress": False, "spark.log.level": "ERROR",
        "spark.local.dir": str(scratch), "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.session.timeZone": "UTC", "spark.sql.orc.filterPushdown": True,
        "spark.sql.adaptive.enabled": False, "spark.sql.codegen.wholeStage": False,
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }).getOrCreate()


def main(usage: str | None, checks: Callable[[str, Path, SparkSession], Checks]) -> int:
    if len(sys.argv) != 2:
        sys.exit(usage)
    with tempfile.TemporaryDirectory() as scratch:
        spark = start_spark(Path(scratch))
        try:
            return run_all(checks(sys.argv[1], Path(scratch), spark))
        finally:
            spark.stop()
