"""What the pages of a Parquet column say they hold. Arrow goes by these, whatever the footer claims."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

# Fields of PageHeader, and values of Encoding, in parquet.thrift.
_DECODED_SIZE, _STORED_SIZE, _DATA, _DICTIONARY, _DATA_V2 = 2, 3, 5, 7, 8
_DELTA_LENGTH, _DELTA = 6, 7


@dataclass
class Pages:
    size: int = 0
    values: int = 0
    entries: int = 0
    # Arrow cannot read either delta encoding of text as a dictionary. In the second, values share their beginnings.
    has_lengths: bool = False
    has_prefixes: bool = False


def read_pages(file: pa.NativeFile, chunk: Any) -> Pages:
    try:
        return _read_pages(file, chunk)
    except (LookupError, TypeError, AttributeError):
        # Some field is absent, or has another type than it should.
        raise ValueError("a page header is damaged") from None


def _read_pages(file: pa.NativeFile, chunk: Any) -> Pages:
    place, pages = chunk.data_page_offset, Pages()
    if chunk.has_dictionary_page and 0 < chunk.dictionary_page_offset < place:
        place = chunk.dictionary_page_offset
    while pages.values < chunk.num_values:
        header, length = _header_at(file, place)
        data: dict[int, Any] = header.get(_DATA) or header.get(_DATA_V2) or {}
        sizes = header[_DECODED_SIZE], header[_STORED_SIZE], data.get(1, 0), header.get(_DICTIONARY, {}).get(1, 0)
        # Arrow skips the values of a page whose type is not that of its header, and would read on past them.
        if min(sizes) < 0 or (data and data is not header.get({0: _DATA, 3: _DATA_V2}[header[1]])):
            raise ValueError("a page header is damaged")
        encoding = data.get(2 if header[1] == 0 else 4)
        pages.size += max(sizes[:2])
        pages.values += sizes[2]
        pages.entries += sizes[3]
        pages.has_lengths |= encoding == _DELTA_LENGTH
        pages.has_prefixes |= encoding == _DELTA
        place += length + sizes[1]
    return pages


def _header_at(file: pa.NativeFile, place: int) -> tuple[dict[int, Any], int]:
    # Statistics make some headers long.
    for size in (2**9, 2**15, 2**24):
        thrift = _Thrift(file.read_at(size, place))
        try:
            return thrift.struct(), thrift.place
        except IndexError:
            continue
    raise ValueError("a page header is cut short")


class _Thrift:
    """As much of Thrift's compact protocol as a page header uses: booleans, integers, bytes and structs."""

    def __init__(self, data: bytes) -> None:
        self._data, self.place = data, 0

    def _byte(self) -> int:
        self.place += 1
        return self._data[self.place - 1]

    def _unsigned(self) -> int:
        number = 0
        for shift in range(0, 70, 7):
            number |= ((byte := self._byte()) & 127) << shift
            if byte < 128:
                return number
        raise ValueError("a number in a page header is too long")

    def _signed(self) -> int:
        number = self._unsigned()
        return (number >> 1) ^ -(number & 1)

    def struct(self, depth: int = 0) -> dict[int, Any]:
        fields: dict[int, Any] = {}
        key = 0
        while byte := self._byte():
            step, kind = divmod(byte, 16)
            key = key + step if step else self._signed()
            if key in fields or len(fields) > 64 or kind not in (1, 2, 5, 6, 8, 12) or depth > 3:
                raise ValueError("a page header is damaged")
            fields[key] = self.struct(depth + 1) if kind == 12 else self._signed() if kind in (5, 6) else None
            if kind == 8:
                length = self._unsigned()
                self.place += length
        return fields
