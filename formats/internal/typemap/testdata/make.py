"""Save the ARROW:schema entries that pyarrow and Polars put in Parquet files."""

import io
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def save(name: str, parquet: io.BytesIO) -> None:
    Path(__file__).with_name(name).write_bytes(pq.read_metadata(parquet).metadata[b"ARROW:schema"])


def from_pyarrow() -> None:
    schema = pa.schema({
        "category": pa.dictionary(pa.int8(), pa.string()),
        "large": pa.large_string(),
        "view": pa.binary_view(),
        "fixed": pa.list_(pa.duration("ms"), 2),
        "tensor": pa.fixed_shape_tensor(pa.int8(), [2]),
        "opaque": pa.opaque(pa.binary(), "geometry", "postgis"),
        "seconds": pa.timestamp("s", "Asia/Tokyo"),
        "coerced": pa.timestamp("ns", "Europe/Paris"),
        "date": pa.date64(),
        "small": pa.decimal32(5, 2),
        "map": pa.map_(pa.large_string(), pa.time32("s")),
    }, {"origin": "pyarrow"})
    parquet = io.BytesIO()
    pq.ParquetWriter(parquet, schema, coerce_timestamps="ms").close()
    save("pyarrow.txt", parquet)


def from_polars() -> None:
    parquet = io.BytesIO()
    pl.DataFrame(schema={
        "text": pl.String(),
        "enum": pl.Enum(["a", "b"]),
        "array": pl.Array(pl.Duration("us"), 2),
        "list": pl.List(pl.Datetime("ms", "Asia/Tokyo")),
    }).write_parquet(parquet)
    save("polars.txt", parquet)


if __name__ == "__main__":
    from_pyarrow()
    from_polars()
