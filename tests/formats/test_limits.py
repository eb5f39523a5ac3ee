"""Small bodies that decode to more than a capped process has. Each must be refused by the name of a limit."""

import gzip
import json
import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from tests.formats.writers import CSV, FILE, JSON, LINES, PARQUET, STREAM, as_arrow, as_parquet, form
from tests.support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap is Linux's")

MIB = 2**20
BIG = 256 * MIB
SETTINGS = {"max_body_bytes": 24 * MIB, "max_decoded_bytes": 32 * MIB, "max_rows": 10**6, "max_classes": 1000}
SETTINGS |= {"max_value_bytes": MIB // 4}


def gzipped(piece, size=BIG):
    """Members of a gzip file add up, so one is compressed and repeated."""
    return gzip.compress(piece * (MIB // len(piece))) * (size // MIB)


def shared(value, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int8), pa.array([value]))


def labels(column, **others):
    return {"y_true": column, "y_pred": pa.nulls(len(column))} | others


def one_list(size, items=None):
    return pa.LargeListArray.from_arrays([0, size], pa.nulls(size) if items is None else items)


def huge_text(size=BIG):
    buffers = [None, pa.py_buffer(np.array([0, size], np.int32)), pa.py_buffer(np.zeros(size, np.uint8))]
    return pa.Array.from_buffers(pa.string(), 1, buffers)


def views():
    one = pa.array(["x" * MIB], pa.string_view()).buffers()
    return pa.Array.from_buffers(pa.string_view(), 1000, [None, pa.py_buffer(one[1].to_pybytes()[:16] * 1000), one[2]])


def lying_footer():
    """The sizes in the footer are overwritten with 1, in as many bytes."""
    body = as_parquet(labels(huge_text()), compression="zstd", use_dictionary=False, write_statistics=False)
    size = pa.parquet.read_metadata(pa.BufferReader(body)).row_group(0).column(0).total_uncompressed_size
    claimed = bytes((2 * size >> shift) & 127 | (128 if shift < 28 else 0) for shift in range(0, 35, 7))
    assert claimed in body
    return body.replace(claimed, b"\x82\x80\x80\x80\x00")


def prefixes():
    column = pa.chunked_array([pa.array(["x" * 2**19] * 8)] * 64)
    options = {"use_dictionary": False, "column_encoding": {"id": "DELTA_BYTE_ARRAY"}, "write_statistics": False}
    return as_parquet(labels(pa.nulls(len(column)), id=column), **options)


def distinct(count):
    return pa.array(np.arange(count)).cast(pa.string())


DECODED, WORKING = "MAX_DECODED_BYTES", "MAX_WORKING_BYTES"
CASES = {
    "gzip": (lambda: (gzipped(b"1,1\n"), CSV), "MAX_BODY_BYTES"),
    "gzip json": (lambda: (gzipped(b" "), JSON), "MAX_BODY_BYTES"),
    "gzip parts": (lambda: form(*[("predictions", "p.csv.gz", gzipped(b"1,1\n", 16 * MIB))] * 16), "MAX_BODY_BYTES"),
    "csv rows": (lambda: (b"y_true,y_pred\n" + b"1,1\n" * 5 * 10**6, CSV), "MAX_ROWS"),
    "csv columns": (lambda: (b"y_true,y_pred" + b",ab" * MIB + b"\n1,1\n", CSV), "MAX_CLASSES"),
    "csv classes": (
        lambda: (b"y_true,y_pred\n" + b"".join(b"%d,1\n" % n for n in range(9 * 10**5)), CSV),
        "MAX_CLASSES",
    ),
    "csv field": (lambda: (b'y_true,y_pred\n1,"' + b"x" * 20 * MIB, CSV), "MAX_VALUE_BYTES"),
    "json line": (lambda: (b'{"y_true":[' + b'"ab",' * 4 * MIB + b"[]]}", LINES), "MAX_VALUE_BYTES"),
    "json row": (lambda: (b'[{"y_true":[' + b'"ab",' * 4 * MIB + b"[]]}]", JSON), "MAX_VALUE_BYTES"),
    "json rows": (lambda: (b"[" + b"{}," * 6 * MIB + b"{}]", JSON), "MAX_ROWS"),
    "parquet rows": (lambda: (as_parquet(labels(pa.nulls(BIG // 8))), PARQUET), "MAX_ROWS"),
    "parquet text": (lambda: (lying_footer(), PARQUET), WORKING),
    "parquet list": (lambda: (as_parquet(labels(one_list(BIG // 16, shared("a", BIG // 16)))), PARQUET), WORKING),
    "parquet ids": (
        lambda: (as_parquet(labels(pa.nulls(1000), id=shared("x" * 2**19, 1000)), store_schema=False), PARQUET),
        WORKING,
    ),
    "parquet prefixes": (lambda: (prefixes(), PARQUET), WORKING),
    "parquet classes": (lambda: (as_parquet(labels(distinct(5 * 10**5))), PARQUET), "MAX_CLASSES"),
    "arrow rows": (lambda: (as_arrow(labels(pa.nulls(2**30))), STREAM), "MAX_ROWS"),
    "arrow text": (lambda: (as_arrow(labels(huge_text()), compression="zstd"), STREAM), WORKING),
    "arrow dictionary": (
        lambda: (
            as_arrow(labels(pa.DictionaryArray.from_arrays([0], huge_text())), pa.ipc.new_file, compression="lz4"),
            FILE,
        ),
        WORKING,
    ),
    "arrow batch": (lambda: (as_arrow(labels(huge_text(33 * MIB)), compression="zstd"), STREAM), DECODED),
    "arrow batches": (
        lambda: (as_arrow(labels(pa.nulls(9000), y_score=[np.zeros(1000)] * 9000), rows=9, compression="lz4"), STREAM),
        DECODED,
    ),
    "arrow list": (lambda: (as_arrow(labels(one_list(2**30))), STREAM), WORKING),
    "arrow views": (lambda: (as_arrow(labels(views())), STREAM), WORKING),
    "arrow scores": (
        lambda: (as_arrow(labels(pa.nulls(10**5), y_score=pa.array([[0.5] * 10**4] + [None] * (10**5 - 1)))), STREAM),
        WORKING,
    ),
}
HARMLESS = {
    "one long label": lambda: (as_parquet(labels(shared("x" * 999, 10**6)), store_schema=False), PARQUET),
    "unused dictionary": lambda: (
        as_arrow(labels(pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int8), distinct(2 * 10**6)))),
        STREAM,
    ),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder, cases = tmp_path_factory.mktemp("bodies"), {}
    for name, make in ({name: make for name, (make, _) in CASES.items()} | HARMLESS).items():
        body, media_type = make()
        (folder / name).write_bytes(body)
        cases[name] = media_type, SETTINGS
    (folder / "unlimited").write_bytes(gzipped(b" "))
    (folder / "cases.json").write_text(json.dumps(cases | {"unlimited": (JSON, {"max_body_bytes": 2**40})}))
    # Arrow's own allocator and malloc's arenas reserve more than the cap at the start.
    environment = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "MALLOC_ARENA_MAX": "1", "OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-m", "tests.formats.capped", folder]
    return json.loads(subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("name", CASES)
def test_refused_by_name_within_the_cap(outcomes, name):
    assert outcomes[name].startswith("limit_exceeded")
    assert f"TALLYMARK_{CASES[name][1]}" in outcomes[name]


@pytest.mark.parametrize("name", HARMLESS)
def test_read_within_the_cap(outcomes, name):
    assert outcomes[name] == "1000000 rows"


def test_the_cap_bites(outcomes):
    assert WORKING in outcomes["unlimited"]
