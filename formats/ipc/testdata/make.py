"""Make the files in this folder with pyarrow and Polars. Each NAME.* holds the rows of NAME.plain."""

import struct
import uuid
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import polars as pl
import pyarrow as pa

HERE = Path(__file__).parent
WORDS = ["é", None, "longer than twelve bytes", "", "é"]
LISTS = [[1, None], None, [], [2, 3, 4], [5]]
SECOND_IS_NULL = pa.py_buffer(bytes([0b11101]))


def packed(code: str, *values: int) -> pa.Buffer:
    return pa.py_buffer(struct.pack(f"<{len(values)}{code}", *values))


def recast(values: list[Any], stored: pa.DataType, plain: pa.DataType) -> tuple[pa.Array, pa.Array]:
    return pa.array(values, stored), pa.array(values, plain)


def rubbish(
    t: pa.DataType, buffers: list[pa.Buffer], children: list[pa.Array] | None = None
) -> tuple[pa.Array, pa.Array]:
    """An array with something under its null, and the same values built afresh."""
    stored = pa.Array.from_buffers(t, 5, [SECOND_IS_NULL, *buffers], children=children)
    return stored, pa.array(stored.to_pylist(), t)


def unions() -> dict[str, tuple[pa.Array, pa.Array]]:
    codes, names = pa.array([7, 2, 7, 7, 2], pa.int8()), ["n", "s"]
    sparse = [pa.array([1, 9, None, 3, 9]), pa.array(["x", "a", "x", "x", "a"])]
    shuffled = [pa.array([3, 9, None, 1]), pa.array(["a"])]
    plain = pa.UnionArray.from_dense(
        pa.array([0, 1, 0, 0, 1], pa.int8()),
        pa.array([0, 0, 1, 2, 1], pa.int32()),
        [pa.array([1, None, 3]), pa.array(["a", "a"])],
        names,
    )
    return {
        "sparse": (pa.UnionArray.from_sparse(codes, sparse, names, [7, 2]), plain),
        "dense": (
            pa.UnionArray.from_dense(codes, pa.array([3, 0, 2, 0, 0], pa.int32()), shuffled, names, [7, 2]),
            plain,
        ),
    }


def layouts() -> dict[str, tuple[pa.Array, pa.Array]]:
    """Each column as it is stored, and in plain form."""
    text, ints = pa.string(), pa.list_(pa.int8())
    cents = [Decimal("-1.25"), None, Decimal(0), Decimal("999.99"), Decimal("0.01")]
    days = [date(1969, 12, 31), None, date(1970, 1, 1), date(2024, 2, 29), date(1, 1, 1)]
    pairs = [[1, 2], None, [None, 3], [4, 5], [6, 7]]
    ids = pa.array([uuid.UUID(int=n).bytes for n in range(5)], pa.uuid())
    documents = ["{}", None, "[1]", "2", '"a"']
    indexes = pa.array([2, None, 0, 1, 2], pa.uint64())
    coded = pa.ListArray.from_arrays([0, 2, 2, 5], pa.array(WORDS).dictionary_encode())
    views = pa.ListViewArray.from_arrays([3, 0, 1, 0, 1], [1, 4, 0, 3, 2], pa.array([1, 2, 3, 4], pa.int8()))
    return {
        "large_string": recast(WORDS, pa.large_string(), text),
        "large_binary": recast(WORDS, pa.large_binary(), pa.binary()),
        "string_view": recast(WORDS, pa.string_view(), text),
        "binary_view": recast(WORDS, pa.binary_view(), pa.binary()),
        "dictionary": recast(WORDS, pa.dictionary(pa.int8(), text), text),
        "null_in_dictionary": (pa.DictionaryArray.from_arrays(indexes, [None, 7, 8]), pa.array([8, None, None, 7, 8])),
        "dictionary_in_dictionary": (
            pa.DictionaryArray.from_arrays(indexes, coded),
            pa.array([WORDS[2:], None, WORDS[:2], [], WORDS[2:]]),
        ),
        "runs": recast(["a", "a", None, None, "b"], pa.run_end_encoded(pa.int16(), text), text),
        "large_list": recast(LISTS, pa.large_list(pa.int8()), ints),
        "large_list_view": recast(LISTS, pa.large_list_view(pa.int8()), ints),
        "overlapping_list_view": (views, pa.array(views.to_pylist(), ints)),
        "fixed_list": recast(pairs, pa.list_(pa.int8(), 2), ints),
        "map": recast(
            [[("a", [1])], None, [], [("b", None), ("b", [])], []],
            pa.map_(pa.large_string(), pa.large_list(pa.int8())),
            pa.map_(text, ints),
        ),
        "date64": recast(days, pa.date64(), pa.date32()),
        "decimal32": recast(cents, pa.decimal32(5, 2), pa.decimal128(5, 2)),
        "decimal64": recast(cents, pa.decimal64(18, 2), pa.decimal128(18, 2)),
        "uuid": (ids, ids),
        "json": recast(documents, pa.json_(pa.large_string()), pa.json_()),
        "tensor": (
            pa.ExtensionArray.from_storage(
                pa.fixed_shape_tensor(pa.int8(), [2]), pa.array(pairs, pa.list_(pa.int8(), 2))
            ),
            pa.array(pairs, ints),
        ),
        "bool8": recast([1, None, 0, 2, 0], pa.bool8(), pa.int8()),
        "rubbish_int": rubbish(pa.int32(), [packed("i", 1, 2, 3, 4, 5)]),
        "rubbish_bool": rubbish(pa.bool_(), [packed("B", 255)]),
        "rubbish_string": rubbish(text, [packed("i", 1, 2, 4, 4, 5, 6), pa.py_buffer(b"-a\xff\xffbc")]),
        "rubbish_list": rubbish(ints, [packed("i", 1, 2, 4, 4, 5, 6)], [pa.array(range(7), pa.int8())]),
        "rubbish_struct": rubbish(pa.struct({"s": text}), [], [pa.array(list("abcde"))]),
        **unions(),
    }


def write(name: str, batches: list[pa.RecordBatch], **options: Any) -> None:
    start = pa.ipc.new_stream if name.endswith(".arrows") else pa.ipc.new_file
    with start(HERE / name, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)


def write_layouts() -> None:
    stored, plain = (pa.record_batch({name: pair[i] for name, pair in layouts().items()}) for i in (0, 1))
    write("layouts.plain", [plain])
    write("layouts.arrow", [stored])
    write("layouts.zstd.arrow", [stored.slice(0, 3), stored.slice(3, 0), stored.slice(3)], compression="zstd")
    write("layouts.lz4.arrows", [stored], compression="lz4")


def write_dictionaries() -> None:
    def batch(indexes: list[int], words: str) -> pa.RecordBatch:
        return pa.record_batch({"word": pa.DictionaryArray.from_arrays(indexes, list(words))})

    write("words.plain", [pa.record_batch({"word": list("bacadb")})])
    write(
        "words.deltas.arrow",
        [batch([1, 0], "ab"), batch([2, 0], "abc"), batch([3, 1], "abcd")],
        emit_dictionary_deltas=True,
    )
    write(
        "words.replaced.arrows",
        [batch([1, 0], "ab"), batch([0, 1], "ca"), batch([2, 3], "cadb")],
        emit_dictionary_deltas=True,
    )


def write_version_4() -> None:
    stored, plain = (pa.record_batch({name: pair[i] for name, pair in unions().items()}) for i in (0, 1))
    write("unions.plain", [plain])
    write("unions.v4.arrows", [stored], metadata_version=pa.ipc.MetadataVersion.V4, use_legacy_format=True)


def write_polars() -> None:
    structs = [{"s": word} if word else None for word in WORDS]
    plain = pa.record_batch({"text": WORDS, "category": WORDS, "list": LISTS, "struct": structs})
    frame = pl.DataFrame(plain).with_columns(pl.col("category").cast(pl.Categorical))
    write("polars.plain", [plain])
    codecs: list[Literal["uncompressed", "lz4"]] = ["uncompressed", "lz4"]
    for codec in codecs:
        frame.write_ipc(HERE / f"polars.{codec}.arrow", compression=codec)
    frame.write_ipc_stream(HERE / "polars.zstd.arrows", compression="zstd")


if __name__ == "__main__":
    write_layouts()
    write_dictionaries()
    write_version_4()
    write_polars()
