#!/usr/bin/env python3
"""Write the files beside this script with fastavro: the same two rows in every codec."""

import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import fastavro

HERE = Path(__file__).parent
ROW = {
    "id": -2**63, "suit": "HEARTS", "digest": b"\x00\xff", "price": Decimal("-1.25"), "day": date(1969, 12, 31),
    "clock": time(0, 0, 1), "seen": datetime(1970, 1, 1, 0, 0, 2, tzinfo=UTC), "key": uuid.UUID(int=1),
    "either": 7, "counts": {"é": [1.5, None]}, "trump": "SPADES", "next": None,
}
CHAIN = {"n": 1, "next": {"n": 2, "next": None}}
ROWS = [ROW, ROW | {"id": 2, "either": "7", "counts": {}, "trump": None, "next": CHAIN}]

for codec in ("null", "deflate", "snappy", "zstandard", "bzip2", "xz"):
    with open(HERE / f"{codec}.avro", "wb") as file:
        schema = json.loads((HERE / "card.avsc").read_text())
        fastavro.writer(file, schema, ROWS, codec, sync_interval=1,
                        sync_marker=b"0123456789abcdef", metadata={"by": "test"})
