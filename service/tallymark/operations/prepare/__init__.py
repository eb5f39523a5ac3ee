"""Columns as sent in, valid rows out. Everything that can be wrong with the data is found here."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tallymark.core.arrays import Ints
from tallymark.core.columns import Columns
from tallymark.core.rows import Rows
from tallymark.errors import InputError
from tallymark.limits import Limits
from tallymark.operations.prepare.classes import encode_labels, encode_slices
from tallymark.operations.prepare.cleaning import check_lengths, collapse, drop_missing, rows_that_count
from tallymark.operations.prepare.models import build_rows
from tallymark.operations.prepare.shapes import settle_shapes
from tallymark.schemas.options import Options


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
    if (counted := collapse(columns)) is not None:
        try:
            return _prepare(counted, options, limits)
        except InputError as error:
            # Counted rows have lost their numbers, so a fault in a cell is found again among the rows as sent.
            if not error.errors:
                raise
    return _prepare(columns, options, limits)


def _prepare(columns: Columns, options: Options, limits: Limits) -> Prepared:
    notes: dict[str, str] = {}
    columns, origin = drop_missing(columns, options.missing, notes)
    shaped = settle_shapes(columns, options)
    words = encode_labels(shaped, options, limits)
    rows = build_rows(words, shaped.columns, options, limits, notes)
    if (kept := rows_that_count(columns)) is not None:
        rows, columns = rows.take(kept), columns.take(kept)
        origin = kept if origin is None else np.take(origin, kept)
    return Prepared(replace(rows, slices=encode_slices(columns, options, limits)), notes, origin, words.name)
