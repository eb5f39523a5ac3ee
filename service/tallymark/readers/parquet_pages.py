"""How much a Parquet column holds, by its footer and its page headers, before any of it is decoded.

pyarrow's own view of a column chunk is no use here: on a damaged footer it aborts the process.
Fields and values are numbered as in parquet.thrift.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from tallymark.readers.thrift import Thrift

_UNCOMPRESSED, _SNAPPY = 0, 1
_DELTA_LENGTH, _DELTA = 6, 7
# By the type of a data page: the field that describes it, and the field of that which gives its encoding.
_DATA_PAGES = {0: (5, 2), 3: (8, 4)}
# Snappy cannot expand this to more than 45 MB.
_SMALL_CHUNK = 2**21


@dataclass
class Pages:
    size: int = 0
    values: int = 0
    # Of its dictionary.
    entries: int = 0
    # Arrow cannot read either delta encoding of text as a dictionary. In the second, values share their beginnings.
    has_lengths: bool = False
    has_prefixes: bool = False


@contextmanager
def _expecting_fields() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError):
        # Some field is absent, or has another type than it should.
        raise ValueError("its metadata is damaged") from None


def row_groups(footer: bytes) -> list[tuple[int, list[Any]]]:
    """The rows and the column chunks of each."""
    with _expecting_fields():
        return [(max(0, group[3]), group[1]) for group in Thrift(footer).struct()[4]]


def measure(file: pa.NativeFile, chunks: list[Any], leaf: int, column: Any) -> Pages:
    """Arrow goes by the page headers, whatever the footer claims. They are slow to read, so harmless ones are not."""
    with _expecting_fields():
        chunk = chunks[leaf][3]
        encodings, codec, values, decoded, stored, start = (chunk[field] for field in (2, 4, 5, 6, 7, 9))
        dictionary = chunk.get(11, 0)
        if codec in (_UNCOMPRESSED, _SNAPPY) and 0 <= stored < _SMALL_CHUNK and not column.max_repetition_level:
            if column.physical_type not in ("BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"):
                return Pages(max(stored, decoded), values)
            if column.physical_type == "BYTE_ARRAY" and dictionary and {_DELTA_LENGTH, _DELTA}.isdisjoint(encodings):
                return Pages(max(stored, decoded), values, entries=1)
        return _read_headers(file, dictionary if 0 < dictionary < start else start, values)


def _read_headers(file: pa.NativeFile, place: int, values: int) -> Pages:
    pages = Pages()
    while pages.values < values:
        header, length = _header_at(file, place)
        count, encoding = 0, None
        if header[1] in _DATA_PAGES:
            about, encoded = _DATA_PAGES[header[1]]
            count, encoding = header[about][1], header[about][encoded]
        decoded, stored, entries = header[2], header[3], header.get(7, {}).get(1, 0)
        if min(decoded, stored, count, entries) < 0:
            raise ValueError("a page header is damaged")
        pages.size += max(decoded, stored)
        pages.values += count
        pages.entries += entries
        pages.has_lengths |= encoding == _DELTA_LENGTH
        pages.has_prefixes |= encoding == _DELTA
        place += length + stored
    return pages


def _header_at(file: pa.NativeFile, place: int) -> tuple[dict[int, Any], int]:
    # Statistics make some headers long.
    for size in (2**9, 2**15, 2**21):
        thrift = Thrift(file.read_at(size, place))
        try:
            return thrift.struct(), thrift.place
        except IndexError:
            continue
    raise ValueError("a page header is cut short")
