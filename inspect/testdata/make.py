"""Write this folder's data files with pyarrow and fastavro, so that no test of them depends on strata's writers."""

from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import orc

HERE = Path(__file__).parent
ROWS = [
    {
        "id": i,
        "day": date(2024, 2, 1) + timedelta(i // 3),
        "price": None if i % 10 == 0 else Decimal(i * 37 % 1000).scaleb(-2),
        "buyer": {"city": ["Oslo", "東京", "Lima"][i % 3]},
        "tags": ["new", "gift"][: i % 3],
    }
    for i in range(120)
]
TABLE = pa.Table.from_pylist(ROWS, pa.schema({
    "id": pa.int64(), "day": pa.date32(), "price": pa.decimal128(6, 2),
    "buyer": pa.struct({"city": pa.string()}), "tags": pa.list_(pa.string()),
}))
AVRO = {"type": "record", "name": "sale", "fields": [
    {"name": "id", "type": "long"},
    {"name": "day", "type": {"type": "int", "logicalType": "date"}},
    {"name": "price", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 6, "scale": 2}]},
    {"name": "buyer", "type": {"type": "record", "name": "buyer", "fields": [{"name": "city", "type": "string"}]}},
    {"name": "tags", "type": {"type": "array", "items": "string"}},
]}

pq.write_table(TABLE, HERE / "sales.parquet", row_group_size=30,
               max_rows_per_page=20, write_page_index=True, store_schema=False)
pq.write_table(TABLE, HERE / "no-statistics.parquet", write_statistics=False, store_schema=False)
orc.write_table(TABLE, HERE / "sales.orc", compression="zlib", row_index_stride=64, dictionary_key_size_threshold=0.5)
orc.write_table(pa.table({"at": pa.array(["1950-06-01T12:00", "1960-06-01T12:00"]).cast("timestamp[us]")}),
                HERE / "early.orc")
with pa.ipc.new_file(HERE / "sales.arrow", TABLE.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
    writer.write_table(TABLE, max_chunksize=60)
with (HERE / "sales.avro").open("wb") as file:
    fastavro.writer(file, AVRO, ROWS, codec="deflate", sync_interval=1000, sync_marker=bytes(range(16)))
