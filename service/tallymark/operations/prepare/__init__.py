"""Columns as sent in, valid rows out. Everything that can be wrong with the data is found here."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tallymark.core.arrays import Ints
from tallymark.core.columns import Columns
from tallymark.core.rows import Rows
from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.operations.costs import check_memory, memory_to_prepare
from tallymark.operations.prepare.classes import encode_labels, encode_slices
from tallymark.operations.prepare.cleaning import check_lengths, collapse, rows_to_keep
from tallymark.operations.prepare.models import build_rows
from tallymark.operations.prepare.shapes import settle_shapes
from tallymark.operations.rounding import on_grid, rounding_notes
from tallymark.schemas.options import Options

# Counting fewer rows than this first costs more than it saves.
_FEW_ROWS = 2000


@dataclass(frozen=True)
class Prepared:
    rows: Rows
    # Warnings by code.
    notes: dict[str, str]
    # For each row, its number as sent. None if no row was left out.
    origin: Ints | None
    # The class that an option or a check means by some text.
    name: Callable[[str], str]


def prepare(columns: Columns, options: Options, limits: Limits) -> Prepared:
    check_lengths(columns, limits)
    check_memory(memory_to_prepare(columns), limits)
    if columns.rounded:
        columns = on_grid(columns)
    if len(columns) > _FEW_ROWS and (counted := collapse(columns)) is not None:
        try:
            return _prepare(counted, options, limits)
        except InputError as error:
            # Counted rows have lost their numbers, so a fault in a cell is found again among the rows as sent.
            if not error.errors:
                raise
    return _prepare(columns, options, limits)


def _prepare(columns: Columns, options: Options, limits: Limits) -> Prepared:
    notes = dict(columns.notes)
    origin = rows_to_keep(columns, options.missing, notes)
    shaped = settle_shapes(columns if origin is None else columns.take(origin), options)
    words = encode_labels(shaped, None if origin is None else columns.y_true, options, limits)
    rows = build_rows(words, shaped.columns, options, limits, notes)
    if columns.slices:
        rows = replace(rows, slices=encode_slices(shaped.columns, options, limits))
    return Prepared(rows, notes | (rounding_notes(rows) if columns.rounded else {}), origin, words.name)
