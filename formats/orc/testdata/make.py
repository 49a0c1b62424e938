"""Write the files in this folder with Apache's C++ library. foreign_test.go has the same formulas."""

from decimal import Decimal
from pathlib import Path

import pyarrow as pa
from pyarrow import orc

ROWS = range(300)
TABLE = pa.table(
    {
        "n": pa.array([None if i % 7 == 0 else i * i * 2 - 5000 for i in ROWS], pa.int64()),
        "text": pa.array([f"the value é{i // 10 * 2}" for i in ROWS]),
        "real": pa.array([i / 4 for i in ROWS]),
        "price": pa.array([Decimal(i * 10 - 1000).scaleb(-2) for i in ROWS], pa.decimal128(9, 2)),
        "day": pa.array([i * 2 - 100 for i in ROWS], pa.date32()),
        "at": pa.array([(i - 50) * 86_400_250_000_001 for i in ROWS], pa.timestamp("ns")),
        "list": pa.array([[i % 2 == 0] * (i % 3) for i in ROWS], pa.list_(pa.bool_())),
    }
)
HERE = Path(__file__).parent

orc.write_table(
    TABLE, HERE / "v11-none.orc", file_version="0.11", row_index_stride=100, dictionary_key_size_threshold=1.0
)
orc.write_table(
    TABLE,
    HERE / "v12-zstd.orc",
    compression="zstd",
    row_index_stride=100,
    dictionary_key_size_threshold=1.0,
    bloom_filter_columns=[1, 2, 3, 4, 5, 6],
    bloom_filter_fpp=0.001,
)
