"""Parquet, a row group at a time. Only the columns in use are decoded, and only once their size is known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetReader

from tallymark.limits import Limits
from tallymark.readers.batches import Batch, Field
from tallymark.readers.header import Header, check_columns
from tallymark.readers.parquet_pages import Pages, measure, row_groups

_BATCH_ROWS, _BATCH_BYTES = 2**18, 2**25


class ParquetTable:
    def __init__(self, file: pa.NativeFile, limits: Limits) -> None:
        self._file, self._limits = file, limits
        end = file.size() - 8
        tail = file.read_at(8, max(0, end))
        size = int.from_bytes(tail[:4], "little")
        if tail[4:] != b"PAR1" or size > end:
            raise ValueError("it is cut short, encrypted or not Parquet")
        # Parsed, a footer can take a hundred times its size.
        limits.check("max_value_bytes", size, "bytes of Parquet metadata", "Write fewer, larger row groups")
        limits.check("max_decoded_bytes", 100 * size, "bytes once decoded", "Write fewer, larger row groups")
        reader = self._reader()
        self._metadata = reader.metadata
        check_columns(self._metadata.num_columns, limits)
        self._leaves: dict[str, list[int]] = defaultdict(list)
        for leaf, path in enumerate(reader.column_paths):
            self._leaves[path[0]].append(leaf)
        self.header = Header(reader.schema_arrow.names)
        self._groups = row_groups(file.read_at(size, end - size))
        self.rows: int | None = sum(rows for rows, _ in self._groups)

    def _reader(self, **options: Any) -> ParquetReader:
        reader = ParquetReader()
        reader.open(
            self._file,
            buffer_size=0 if isinstance(self._file, pa.BufferReader) else 2**20,
            pre_buffer=False,
            thrift_container_size_limit=max(2**17, 2 * self._limits.max_classes),
            arrow_extensions_enabled=True,
            page_checksum_verification=True,
            **options,
        )
        return reader

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        names = [self.header.names[field.place] for field in fields]
        leaves = sorted({leaf for name in names for leaf in self._leaves[name]})
        columns = [self._metadata.schema.column(leaf) for leaf in leaves]
        diverse = {self._leaves[name][0] for name, field in zip(names, fields, strict=True) if field.use == "text"}
        readers: dict[tuple[int, ...], ParquetReader] = {}
        for number, (claimed, chunks) in enumerate(self._groups):
            if not claimed:
                continue
            pages = [measure(self._file, chunks, leaf, column) for leaf, column in zip(leaves, columns, strict=True)]
            # Text stays a dictionary where it can, or one long value that many rows share would be copied for each.
            encoded = tuple(
                leaf
                for leaf, column, each in zip(leaves, columns, pages, strict=True)
                if _is_text(column)
                and not (each.has_lengths or each.has_prefixes)
                and (each.entries or leaf not in diverse)
            )
            size = self._batch_size(claimed, columns, pages, [leaf in encoded for leaf in leaves])
            if encoded not in readers:
                readers[encoded] = self._reader(metadata=self._metadata, read_dictionary=encoded)
            rows = 0
            threads = claimed > 2**13
            for batch in readers[encoded].iter_batches(size, [number], leaves, use_threads=threads):
                batch.validate(full=True)
                rows += len(batch)
                yield Batch(len(batch), [batch.column(name) for name in names])
            if rows != claimed:
                raise ValueError("a row group has fewer rows than it claims")

    def _batch_size(self, rows: int, columns: Sequence[Any], pages: Sequence[Pages], encoded: Sequence[bool]) -> int:
        """How many rows to decode at once. Refuses a row group that could take too much memory."""
        fixed, usual, worst = 0.0, 0.0, 0
        for column, each, is_dictionary in zip(columns, pages, encoded, strict=True):
            width = max(12, column.length)
            # Text is held as a page, and again in an array that grows by doubling.
            fixed += each.size * (3 if _is_text(column) else 1) + max(16, width) * each.entries
            is_list = column.max_repetition_level > 0
            # One row may hold all the items of a column of lists.
            fixed += width * each.values if is_list else 0
            usual += width * (each.values / rows if is_list else 1)
            worst += 0 if is_list else width
            # Outside a dictionary, each of these values can be as long as all the pages together.
            if _is_text(column) and not is_dictionary and (each.has_prefixes or each.entries):
                worst += each.size * (each.values if is_list else 1)
        room = self._limits.max_decoded_bytes - fixed
        size = max(1, int(min(rows, _BATCH_ROWS, _BATCH_BYTES / max(usual, 1), room / max(4 * worst, 1))))
        self._limits.check("max_decoded_bytes", fixed + size * worst, "bytes once decoded", "Send fewer rows")
        return size


def _is_text(column: Any) -> bool:
    return bool(column.physical_type == "BYTE_ARRAY")
