#!/usr/bin/env python3
"""Check `strata inspect` and `strata doctor --deep` on files by other writers.

    layouts.py STRATA_BINARY CORPUS_FOLDER

The leaves of every file's layout must cover each byte once. Rows, groups, offsets and statistics must
agree with pyarrow for Parquet, orc-metadata and orc-statistics for ORC, and fastavro for Avro. Text
must fit 80 columns, and no file may be called damaged. Apache's tools must lie beside the interpreter
or on PATH: conda-forge's `orc` has them.
"""

import json
import os
import re
import shutil
import struct
import subprocess
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq

Node = dict[str, Any]
compared: Counter[str] = Counter()


class Mismatch(Exception):
    """strata and a peer disagree."""


class NoReference(Exception):
    """The peer cannot read the file."""


def expect(what: str, got: Any, want: Any) -> None:
    compared[what] += 1
    if got != want:
        raise Mismatch(f"{what}: strata has {got!r:.200}, the reference {want!r:.200}")


def run(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, check=False)
    if done.returncode != 0:
        raise Mismatch(f"{words[1]} exits {done.returncode}: {done.stderr.decode()}{done.stdout.decode()[:400]}")
    return done.stdout.decode()


def orc_tool(name: str, *words: str | Path) -> str:
    tool = shutil.which(name, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if tool is None:
        sys.exit(f"{name} is not installed")
    done = subprocess.run([tool, *words], capture_output=True, check=False)
    if done.returncode != 0:
        raise NoReference(name)
    return done.stdout.decode(errors="replace")


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node["children"]:
        yield from walk(child)


def of_kind(node: Node, kind: str) -> list[Node]:
    return [n for n in walk(node) if n["kind"] == kind]


def check_cover(report: Node, size: int) -> None:
    covered = 0
    for leaf in walk(report["layout"]):
        if not leaf["children"]:
            expect("leaf offsets", leaf["offset"], covered)
            covered += leaf["length"]
    expect("file sizes", (covered, report["bytes"]), (size, size))


def same_bound(text: str, value: Any, physical: str) -> bool | None:
    """Whether strata's spelling is of pyarrow's value, or None for types that Python would round."""
    if isinstance(value, bool):
        return text == str(value).lower()
    if isinstance(value, float):
        code = "f" if physical == "FLOAT" else "d"
        return bool(struct.unpack(code, struct.pack(code, float(text)))[0] == value)
    if isinstance(value, int | Decimal):
        return Decimal(text) == value
    if isinstance(value, str) or type(value) is date:
        return text == str(value)
    return None


def check_chunk(node: Node, chunk: Any) -> None:
    expect("chunk values", (node["values"], node["uncompressed"]), (chunk.num_values, chunk.total_uncompressed_size))
    starts = [at for at in (chunk.dictionary_page_offset, chunk.data_page_offset) if at]
    expect("chunk offsets", node["offset"], min(starts))
    # Old parquet-mr left the header of the dictionary page out of a chunk's size.
    first = node["children"][0]
    left_out = first["header"] if node["length"] != chunk.total_compressed_size else 0
    expect("chunk lengths", node["length"] - left_out, chunk.total_compressed_size)
    pages = [page for page in of_kind(node, "page") if page["type"] != "DICTIONARY_PAGE"]
    expect("page values", sum(page["values"] for page in pages), chunk.num_values)
    stated = chunk.statistics if node["bounds"] == "trusted" else None
    if stated is None:
        return
    if stated.has_null_count and "nulls" in node:
        expect("null counts", node["nulls"], stated.null_count)
    for bound in ("min", "max") if stated.has_min_max else ():
        try:
            value = getattr(stated, bound)
        except (OverflowError, ValueError, pa.ArrowException):
            continue
        if bound in node and (same := same_bound(node[bound], value, chunk.physical_type)) is not None:
            expect("bounds", value if same else node[bound], value)


def check_parquet(path: Path, report: Node) -> None:
    try:
        metadata = pq.read_metadata(path)
    except (OSError, pa.ArrowException) as error:
        raise NoReference("pyarrow") from error
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    expect("rows", report["rows"], sum(group.num_rows for group in groups))
    expect("groups", [group["rows"] for group in report["groups"]], [group.num_rows for group in groups])
    expect("footers", of_kind(report["layout"], "footer")[0]["length"], metadata.serialized_size)
    nodes = {node["index"]: node for node in of_kind(report["layout"], "row-group")}
    for i, group in enumerate(groups):
        if group.num_rows > 0:
            chunks = sorted((group.column(c) for c in range(group.num_columns)), key=lambda c: c.data_page_offset)
            found = of_kind(nodes[i], "column-chunk")
            expect("chunks", [node["column"] for node in found], [chunk.path_in_schema for chunk in chunks])
            for node, chunk in zip(found, chunks, strict=True):
                check_chunk(node, chunk)


def check_orc(path: Path, report: Node) -> None:
    # Its output is nearly JSON: names and metadata are not always escaped.
    text = orc_tool("orc-metadata", "-v", path)
    head, _, stripes = text.partition('\n  "stripes": [')

    def figure(name: str) -> int:
        return int(re.findall(rf'"{name}": (\d+)', head)[0])

    parts = {node["kind"]: node for node in report["layout"]["children"]}
    expect("rows", report["rows"], figure("rows"))
    expect("footers", [parts.get(kind, {"length": 0})["length"] for kind in ("metadata", "footer", "postscript")],
           [figure("stripe stats"), figure("footer"), figure("postscript")])
    wanted = json.loads('{"stripes": [' + stripes)["stripes"]
    expect("groups", [(g["offset"], g["length"], g["rows"]) for g in report["groups"]],
           [(s["offset"], s["length"], s["rows"]) for s in wanted])
    expect("streams", [(n.get("column_id"), n["offset"], n["length"]) for n in of_kind(report["layout"], "stream")],
           [(s["column"], s["offset"], s["length"]) for stripe in wanted for s in stripe["streams"] if s["length"]])

    whole_file = orc_tool("orc-statistics", path).split("\nFile ")[0]
    columns = re.split(r"\*\*\* Column \d+ \*\*\*\n", whole_file)[1:]
    for stated, described in zip(parts["footer"].get("statistics", []), columns, strict=False):
        facts = dict(re.findall(r"^([A-Za-z ]+): (.*)$", described, re.MULTILINE))
        if "Values" in facts:
            expect("value counts", stated["values"] or 0, int(facts["Values"]))
        if facts.get("Data type") in ("Integer", "Decimal"):
            for ours, theirs in (("min", "Minimum"), ("max", "Maximum"), ("sum", "Sum")):
                if re.fullmatch(r"-?[\d.]+", facts.get(theirs, "")) and stated[ours] is not None:
                    expect("bounds", Decimal(stated[ours]), Decimal(facts[theirs]))


def check_avro(path: Path, report: Node) -> None:
    try:
        with path.open("rb") as file:
            blocks = [(block.offset, block.size, block.num_records) for block in fastavro.block_reader(file)]
    except (ValueError, KeyError, fastavro.schema.SchemaParseException) as error:
        raise NoReference("fastavro") from error
    expect("rows", report["rows"], sum(rows for _, _, rows in blocks))
    expect("groups", [(n["offset"], n["length"], n["rows"]) for n in of_kind(report["layout"], "block")], blocks)


def cells(line: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


def check(strata: str, path: Path) -> None:
    report = json.loads(run(strata, "inspect", "--json", "--depth", "all", path))
    check_cover(report, path.stat().st_size)
    lines = run(strata, "inspect", path).splitlines()
    expect("screens", (max(map(cells, lines)) <= 80, len(lines) <= 50), (True, True))
    run(strata, "doctor", "--deep", path)
    peers = {"parquet": check_parquet, "orc": check_orc, "avro": check_avro}
    if report["format"] in peers and report["bytes"] > 0:
        peers[report["format"]](path, report)


def main() -> int:
    strata, corpus = sys.argv[1:]
    files = [path for path in sorted(Path(corpus).rglob("*")) if path.suffix in (".parquet", ".orc", ".avro", ".csv")]
    failed = 0
    for path in files:
        try:
            check(strata, path)
        except NoReference as peer:
            print(f"covered only, since {peer} cannot read it: {path.relative_to(corpus)}")
        except Mismatch as mismatch:
            print(f"FAIL {path.relative_to(corpus)}: {mismatch}")
            failed += 1
    print(", ".join(f"{count} {what}" for what, count in compared.items()))
    print(f"{len(files) - failed} of {len(files)} files pass")
    return 1 if failed or not files else 0


if __name__ == "__main__":
    sys.exit(main())
