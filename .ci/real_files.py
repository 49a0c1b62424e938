#!/usr/bin/env python3
"""Usage: real_files.py STRATA_BINARY FOLDER

Converts every data file in the folder to Parquet and back, and compares the values with the
original's, as Python, pyarrow or DuckDB reads them.
"""

import csv
import json
import re
import sys
import tempfile
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

from harness import output, run_all

DATE_SPELLINGS = ("%b %d %Y", "%Y/%m/%d %H:%M:%S", "%Y/%m/%d")


class Mismatch(Exception):
    """The copy holds other values than the original."""


def moment(text: str) -> datetime | None:
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return datetime.fromisoformat(text)
    for spelling in DATE_SPELLINGS:
        try:
            return datetime.strptime(text, spelling)
        except ValueError:
            continue
    return None


def same_text(want: str, got: str) -> bool:
    return want == got or (moment(want) is not None and moment(want) == moment(got))


def same_cell(want: str, got: str) -> bool:
    if same_text(want, got):
        return True
    try:
        return not re.match(r"\+|0\d", want) and Decimal(want) == Decimal(got)
    except InvalidOperation:
        return False


def same_json(want: object, got: object) -> bool:
    """A key that an object lacks equals a null."""
    if isinstance(want, dict) and isinstance(got, dict):
        return all(same_json(want.get(key), got.get(key)) for key in want.keys() | got.keys())
    if isinstance(want, list) and isinstance(got, list):
        return len(want) == len(got) and all(map(same_json, want, got))
    if isinstance(want, str) and isinstance(got, str):
        return same_text(want, got)
    return type(want) is type(got) and want == got


def compare_delimited(original: Path, copy: Path) -> None:
    delimiter = "\t" if original.suffix == ".tsv" else ","
    with original.open(encoding="utf-8-sig", newline="") as a, copy.open(encoding="utf-8", newline="") as b:
        for want, got in zip(csv.reader(a, delimiter=delimiter), csv.reader(b, delimiter=delimiter), strict=True):
            if len(want) != len(got) or not all(map(same_cell, want, got)):
                raise Mismatch(f"{want} became {got}")


def compare_json(original: Path, copy: Path) -> None:
    want, got = (json.loads(p.read_bytes(), parse_int=Decimal, parse_float=Decimal) for p in (original, copy))
    for a, b in zip(want if isinstance(want, list) else [want], got, strict=True):
        if not same_json(a, b):
            raise Mismatch(f"{a!r:.200} became {b!r:.200}")


def compare_arrow(original: Path, copy: Path) -> None:
    if not pa.ipc.open_file(original).read_all().equals(pa.ipc.open_file(copy).read_all()):
        raise Mismatch("the tables differ")


def compare_parquet(original: Path, copy: Path) -> None:
    """Row by row, in order."""
    columns = [row[0] for row in duckdb.sql(f"DESCRIBE FROM '{original}'").fetchall()]
    differs = " OR ".join(f'a."{name}" IS DISTINCT FROM b."{name}"' for name in columns)
    query = f"SELECT count(*) FROM '{original}' a POSITIONAL JOIN '{copy}' b WHERE {differs}"
    if duckdb.sql(query).fetchall() != [(0,)]:
        raise Mismatch("DuckDB reads other rows")


COMPARE: dict[str, Callable[[Path, Path], None]] = {
    ".csv": compare_delimited,
    ".tsv": compare_delimited,
    ".json": compare_json,
    ".arrow": compare_arrow,
    ".parquet": compare_parquet,
}


def check(strata: str, original: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        between = Path(scratch, "between.csv" if original.suffix == ".parquet" else "between.parquet")
        copy = Path(scratch, "copy" + original.suffix)
        for source, target in ((original, between), (between, copy)):
            output(strata, "convert", source, target)
        COMPARE[original.suffix](original, copy)


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    files = sorted(path for path in Path(sys.argv[2]).iterdir() if path.suffix in COMPARE)
    return run_all((path.name, partial(check, sys.argv[1], path)) for path in files)


if __name__ == "__main__":
    sys.exit(main())
