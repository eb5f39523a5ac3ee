"""Parquet, a row group at a time. Only the columns in use are decoded, and only once their size is known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetReader

from tallymark.formats.batches import Batch, Field
from tallymark.formats.lookup import Header, check_columns
from tallymark.formats.parquet_pages import Pages, read_pages
from tallymark.limits import Limits

_BATCH_ROWS, _BATCH_BYTES = 2**18, 2**25
# Snappy cannot expand this to more than 45 MB.
_SMALL_CHUNK = 2**21


class ParquetTable:
    def __init__(self, file: pa.NativeFile, limits: Limits) -> None:
        self._file, self._limits = file, limits
        footer = file.read_at(8, max(0, file.size() - 8))
        if footer.endswith(b"PAR1"):
            # Parsed, a footer can take a hundred times its size.
            size = min(file.size(), int.from_bytes(footer[:4], "little"))
            limits.check("max_value_bytes", size, "bytes of Parquet metadata", "Write fewer, larger row groups")
        reader = self._reader()
        self._metadata = reader.metadata
        check_columns(self._metadata.num_columns, limits)
        self._leaves: dict[str, list[int]] = defaultdict(list)
        for leaf, path in enumerate(reader.column_paths):
            self._leaves[path[0]].append(leaf)
        self.header = Header(reader.schema_arrow.names)
        self._groups = [self._metadata.row_group(number) for number in range(self._metadata.num_row_groups)]
        self.rows: int | None = sum(max(0, group.num_rows) for group in self._groups)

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
        for number, group in enumerate(self._groups):
            if not group.num_rows:
                continue
            pages = [self._pages(group.column(leaf), column) for leaf, column in zip(leaves, columns, strict=True)]
            # Text stays a dictionary where it can, or one long value that many rows share would be copied for each.
            encoded = tuple(
                leaf
                for leaf, column, each in zip(leaves, columns, pages, strict=True)
                if _is_text(column)
                and not (each.has_lengths or each.has_prefixes)
                and (each.entries or leaf not in diverse)
            )
            size = self._batch_size(group.num_rows, columns, pages, [leaf in encoded for leaf in leaves])
            if encoded not in readers:
                readers[encoded] = self._reader(metadata=self._metadata, read_dictionary=encoded)
            rows = 0
            threads = group.num_rows > 2**13
            for batch in readers[encoded].iter_batches(size, [number], leaves, use_threads=threads):
                batch.validate(full=True)
                rows += len(batch)
                yield Batch(len(batch), [batch.column(name) for name in names])
            if rows != group.num_rows:
                raise ValueError("a row group has fewer rows than it claims")

    def _pages(self, chunk: Any, column: Any) -> Pages:
        """The headers are slow to read, and the commonest columns are harmless whatever those say."""
        is_small = chunk.compression in ("UNCOMPRESSED", "SNAPPY") and 0 <= chunk.total_compressed_size < _SMALL_CHUNK
        if is_small and not column.max_repetition_level and column.physical_type != "FIXED_LEN_BYTE_ARRAY":
            size = max(chunk.total_compressed_size, chunk.total_uncompressed_size)
            if not _is_text(column):
                return Pages(size, chunk.num_values)
            if chunk.has_dictionary_page and not any("DELTA" in name for name in chunk.encodings):
                return Pages(size, chunk.num_values, entries=1)
        return read_pages(self._file, chunk)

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
