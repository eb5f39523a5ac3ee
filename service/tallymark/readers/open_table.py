"""A source opened by the reader of its format, with whatever goes wrong worded as an error about that file."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from tallymark.errors import Fault, InputError, quote
from tallymark.limits import Limits
from tallymark.memory import ran_out_of_memory
from tallymark.readers.batches import Batch, Field, Table
from tallymark.readers.header import Header, folded
from tallymark.readers.json.rows import open_json, open_json_lines
from tallymark.readers.source import Source, format_of
from tallymark.schemas.reading import DEFAULT_READING, Reading

_BINARY = {"parquet": "Parquet", "arrow": "Arrow"}


def in_file(message: str, name: str) -> str:
    return f"{message} in {quote(name, 200)}" if name else message


@contextmanager
def open_table(
    source: Source, expected: Collection[str], limits: Limits, reading: Reading = DEFAULT_READING
) -> Iterator[Table]:
    """`expected` are the names that its header is likely to have."""
    with _blamed_on(source.name), ExitStack() as stack:
        # A pipe can be read only once.
        if isinstance(source.data, Path) and not source.data.is_file():
            source = replace(source, data=source.data.read_bytes())
        form = format_of(source)
        table: Table
        if form in _BINARY:
            stack.enter_context(_as_unreadable(_BINARY[form]))
            file = stack.enter_context(source.arrow_file(limits))
            if not file.size():
                raise InputError("unreadable", "The file is empty. Send a table with at least one row.")
        if form == "parquet":
            from tallymark.readers.parquet import ParquetTable

            table = ParquetTable(file, limits)
        elif form == "arrow":
            from tallymark.readers.arrow import ArrowTable

            table = ArrowTable(file, limits)
        elif form == "csv":
            from tallymark.readers.csv.table import PIECE, CsvTable

            table = CsvTable(stack.enter_context(closing(source.utf8(PIECE))), expected, limits)
        else:
            table = open_json(source, limits) if form == "json" else open_json_lines(source, limits)
        yield _WithConstants(table, source.constants) if source.constants and table.header.names else table


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if ran_out_of_memory(error):
            raise
        raise InputError("unreadable", f"{quote(name, 200)} cannot be read: {error.strerror}.") from None
    except InputError as error:
        if not name or quote(name, 200) in error.detail:
            raise
        faults = [replace(fault, message=in_file(fault.message.removesuffix("."), name)) for fault in error.errors]
        raise error.reworded(f"In {quote(name, 200)}: {error.detail}", faults) from None


@contextmanager
def _as_unreadable(form: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, ArithmeticError) as error:
        if ran_out_of_memory(error):
            raise
        raise InputError(
            "unreadable",
            f"The {form} data cannot be read: {quote(error, 160)}. "
            "Check that the file is whole; with curl, use --data-binary.",
        ) from None


class _WithConstants:
    def __init__(self, table: Table, constants: Mapping[str, str | None]) -> None:
        own = set(map(folded, table.header.names))
        self._table, self._width = table, len(table.header.names)
        self._constants = [(name, value) for name, value in constants.items() if folded(name) not in own]
        self.header = Header([*table.header.names, *(name for name, _ in self._constants)])
        self.rows = table.rows

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        # Some column must be read, to count the rows.
        stored = [field for field in fields if field.place < self._width] or [Field(0, "label")]
        for batch in self._table.batches(stored):
            cells = dict(zip(stored, batch.cells, strict=True))
            yield replace(
                batch,
                cells=[
                    cells[field] if field.place < self._width else self._repeated(field, batch.rows) for field in fields
                ],
            )

    def _repeated(self, field: Field, rows: int) -> object:
        import pyarrow as pa

        from tallymark.readers.arrow_buffers import from_numbers, from_texts
        from tallymark.readers.csv.numbers import NumberColumn

        name, value = self._constants[field.place - self._width]
        one = from_texts([value])
        if field.use == "number":
            one = NumberColumn(separator=",").parse(one, lambda message, row: Fault(message, name, row))
        return pa.DictionaryArray.from_arrays(from_numbers(np.zeros(rows, np.int8)), one)
