"""A running tally, fed a batch at a time, and its table. The command line and Spark both end here."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tallymark.columns.builders import Budget, LabelBuilder, builder_for
from tallymark.core.columns import ROLES, Columns, LabelLists, Labels, Scores
from tallymark.errors import InputError, quote
from tallymark.limits import Limits
from tallymark.schemas.jobs import KINDS
from tallymark.tally.reduce import count_cells, in_reading_order, size_in_bytes
from tallymark.validation.cleaning import collapse, rows_to_keep
from tallymark.validation.rounding import can_be_rounded, on_grid

if TYPE_CHECKING:
    import pyarrow as pa

# A tally keeps every column that some job reads, and a comparison reads them all.
TALLY = replace(KINDS["compare"], name="tally")
# Batches wait until they outweigh the cells, so that a row is sorted only a few times.
_LEAST_WAITING_BYTES = 2**23
# Roughly what Python takes for the text of one label.
_BYTES_PER_LABEL = 100
# Rows whose list of scores is missing have no width of their own.
_ANY_WIDTH = 0


class Tally:
    def __init__(self, missing: str, limits: Limits) -> None:
        self._missing, self._limits = missing, limits
        # The cells so far, then the batches that are yet to be merged into them.
        self._pieces: list[Columns] = []
        self._merged_bytes = self._waiting_bytes = 0
        self._shapes: dict[str, object] = {}

    def add(self, batch: Columns, source: str = "") -> None:
        """`source` names where the batch is from, in case its columns differ from those before it."""
        counted = collapse(batch)
        # Only the rows as they came can say where a fault is.
        if (counted is None or self._fault_in(counted)) and (error := self._fault_in(batch)):
            raise error
        self._check_shapes(batch, source)
        piece = replace(batch if counted is None else counted, fault=Columns.fault)
        self._pieces.append(piece)
        self._waiting_bytes += size_in_bytes(piece) + _BYTES_PER_LABEL * _labels_in(piece)
        if self._waiting_bytes > max(self._merged_bytes, _LEAST_WAITING_BYTES):
            self._merge()

    def result(self) -> Columns:
        if not self._pieces:
            raise no_rows()
        if self._waiting_bytes:
            self._merge()
        return self._pieces[0]

    def _fault_in(self, batch: Columns) -> InputError | None:
        """What names no cell, such as every row lacking a value, can only be said of the whole."""
        try:
            rows_to_keep(batch, self._missing, {})
        except InputError as error:
            return error if error.errors else None
        return None

    def _check_shapes(self, batch: Columns, source: str) -> None:
        for role in ROLES:
            shape = None if role in ("sample_count", "slices") else _shape(getattr(batch, role))
            known = self._shapes.setdefault(role, shape)
            widthless = _ANY_WIDTH in (known, shape) and isinstance(known, int) and isinstance(shape, int)
            if shape != known and not widthless:
                raise InputError(
                    "missing_column",
                    f"{quote(source, 200)} does not have the same columns for {quote(role)} as the rows before it. "
                    "Tables that are read as one need the same columns.",
                )
            self._shapes[role] = shape or known

    def _merge(self) -> None:
        # These two limits are on the cells, and not on the rows that are about to join them.
        lenient = self._limits.model_copy(update={"max_rows": sys.maxsize, "max_decoded_bytes": sys.maxsize})
        rows = _joined(self._pieces, Budget(lenient))
        self._pieces.clear()
        cells, size = count_cells(on_grid(rows) if rows.rounded else rows)
        if size > self._limits.max_exact_scores and not cells.rounded and can_be_rounded(cells):
            cells, size = count_cells(on_grid(cells))
        self._pieces, self._merged_bytes, self._waiting_bytes = [cells], size_in_bytes(cells), 0
        check_size(len(cells), self._merged_bytes, self._limits)


def check_size(rows: int, size: int, limits: Limits) -> None:
    advice = "Scores of several classes or of two models hardly shrink: judge by predicted labels, use fewer slices"
    limits.check("max_rows", rows, "distinct rows to tally", advice)
    limits.check("max_decoded_bytes", size, "bytes of distinct rows to tally", advice)


def no_rows() -> InputError:
    return InputError("no_rows", "There are no rows. Send at least one.")


def to_table(cells: Columns) -> "pa.Table":
    """In the plainest types, since other tools read it too: text, whole counts, and null for a missing number."""
    import pyarrow as pa

    from tallymark.columns.to_arrow import to_arrow
    from tallymark.readers.arrow_buffers import from_numbers, numbers_of

    def plain(name: str, array: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(array.type):
            return array.dictionary_decode()
        if pa.types.is_large_list(array.type):
            return array.cast(pa.list_(pa.string()))
        if not pa.types.is_floating(array.type):
            return array
        missing = np.isnan(numbers := numbers_of(array))
        numbers = np.where(missing, 0, numbers).astype(np.int64) if name == "sample_count" else numbers
        return from_numbers(numbers, missing if missing.any() else None)

    table, _ = to_arrow(in_reading_order(cells))
    return pa.Table.from_arrays([plain(name, table[name].chunk(0)) for name in table.column_names], table.column_names)


def _shape(column: Any) -> object:
    if names := getattr(column, "names", None):
        return frozenset(names)
    if not isinstance(column, Scores):
        return None if column is None else 1
    width = column.values.shape[1]
    return _ANY_WIDTH if width == 1 and np.isnan(column.values[0, 0]) and np.isnan(column.values).all() else width


def _labels_in(columns: Columns) -> int:
    labels = (getattr(each, "items", each) for each in (*columns.present().values(), *columns.slices.values()))
    return sum(len(each.values) for each in labels if isinstance(each, Labels))


def _joined(pieces: Sequence[Columns], budget: Budget) -> Columns:
    """One after another. A piece without counts is rows that stand for one each."""
    first = pieces[0]
    roles = {
        role: _joined_column([getattr(piece, role) for piece in pieces], builder_for(role, budget))
        for role in first.present()
        if role != "sample_count"
    }
    counts = [np.ones(len(piece)) if piece.sample_count is None else piece.sample_count for piece in pieces]
    return Columns(
        **roles,
        sample_count=np.concatenate(counts),
        slices={
            name: _joined_column([piece.slices[name] for piece in pieces], builder_for("slices", budget, name))
            for name in first.slices
        },
        rounded=any(piece.rounded for piece in pieces),
        notes={code: note for piece in pieces for code, note in piece.notes.items()},
    )


def _joined_column(parts: Sequence[Any], builder: Any) -> Any:
    names = getattr(parts[0], "names", None)
    for part in parts:
        # Another file may have the same columns in another order.
        order = slice(None) if names is None or part.names == names else [part.names.index(name) for name in names]
        if isinstance(part, LabelLists):
            codes = part.items.codes if names is None else part.items.codes.reshape(len(part), -1)[:, order].ravel()
            builder.add(part.items.values, codes, part.lengths)
        elif isinstance(builder, LabelBuilder):
            builder.add(part.values, part.codes)
        else:
            builder.add(part.values[:, order] if isinstance(part, Scores) else part[:, None])
    return builder.finish(names)
