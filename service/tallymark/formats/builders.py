"""Columns built up a piece at a time, so that limits bite before the memory is spent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats, Ints, code_type
from tallymark.core.columns import LabelLists, Labels, Scores, cell_error, fault_in_row
from tallymark.core.labels import is_fraction, text_of
from tallymark.errors import MAX_FAULTS, Fault, InputError, quote
from tallymark.limits import Limits

_LISTS = (list, tuple, set, frozenset, np.ndarray)
_NUMBERS = (int, float, np.integer, np.floating)


@dataclass
class Budget:
    """What one job has decoded so far, and how to word a fault in one of its cells."""

    limits: Limits
    fault: Callable[[str, str, int], Fault] = fault_in_row
    decoded: int = 0

    def spend(self, size: int) -> None:
        self.decoded += size
        self.limits.check("max_decoded_bytes", self.decoded, "bytes once decoded")


@dataclass
class _Builder:
    # A role, or the name of a slice.
    name: str
    budget: Budget
    rows: int = 0

    def grow(self, rows: int, size: int) -> None:
        self.rows += rows
        self.budget.limits.check(
            "max_rows", self.rows, "rows", "Send counts in sample_count, or let the command line stream the file"
        )
        self.budget.spend(size)

    def refuse(
        self, items: Sequence[Any], problem: Callable[[Any], str | None], fix: str, code: str = "invalid_value"
    ) -> InputError:
        """An error about those of the next `items` that have a `problem`."""
        faults = []
        for row, item in enumerate(items, self.rows):
            if (message := problem(item)) is not None:
                faults.append(self.budget.fault(message, self.name, row))
                if len(faults) == MAX_FAULTS:
                    break
        return cell_error(code, faults, 1, fix)


def _not_a_label(item: Any) -> str | None:
    try:
        for each in item if isinstance(item, _LISTS) else (item,):
            text_of(each)
    except TypeError as error:
        return f"{error} is not a label"
    return None


@dataclass
class LabelBuilder(_Builder):
    """`holds` says which limit bounds the distinct values. Only classes may come as lists."""

    holds: str = "classes"
    numbers: dict[str | None, int] = field(default_factory=dict)
    codes: list[Ints] = field(default_factory=list)
    lengths: list[Ints] = field(default_factory=list)

    def add(self, values: Sequence[str | None], codes: Ints, lengths: Ints | None = None) -> None:
        """Add dictionary-encoded labels: one a row, or `lengths` of them in each row. A missing list is one None."""
        known = len(self.numbers)
        table = [self.numbers.setdefault(value, len(self.numbers)) for value in values]
        self._check_distinct(values)
        kind = code_type(len(self.numbers))
        rows = len(codes) if lengths is None else len(lengths)
        text = sum(len(value or "") + 100 for value, number in zip(values, table, strict=True) if number >= known)
        if lengths is not None or self.lengths:
            if not self.lengths:
                # Rows before the first list each hold one label.
                self.lengths.append(np.ones(self.rows, np.int32))
            self.lengths.append(np.ones(rows, np.int32) if lengths is None else lengths)
        self.grow(rows, text + (len(codes) * kind.itemsize if lengths is None else 8 * (len(codes) + rows)))
        same = table == list(range(len(table)))
        self.codes.append(codes.astype(kind, copy=False) if same else np.array(table, kind).take(codes))

    def _check_distinct(self, newest: Sequence[str | None]) -> None:
        limits, setting = self.budget.limits, f"max_{self.holds}"
        # Spellings outnumber classes (1, 1.0, " 1"), so this only stops a runaway. The exact check comes later.
        if self.holds == "ids" or len(self.numbers) <= 2 * getattr(limits, setting) + 16:
            return
        if self.holds == "classes" and any(is_fraction((value or "").strip()) for value in newest[:100]):
            message = f"{self.name} holds many fractional numbers, which are not labels."
            raise InputError("scores_as_labels", f"{message} Send scores as y_score.", [Fault(message, self.name)])
        limits.check(
            setting, len(self.numbers), f"{self.holds} in {quote(self.name)}", "Check that this is the right column"
        )

    def add_items(self, items: Sequence[Any]) -> None:
        """Add Python values, one a row."""
        flat, lengths = items, None
        kinds = set(map(type, items))
        if any(issubclass(kind, _LISTS) for kind in kinds):
            if self.holds != "classes":
                raise self.refuse(
                    items,
                    lambda item: "a list is not allowed" if isinstance(item, _LISTS) else None,
                    "Send one value a row.",
                )
            rows = [item if isinstance(item, _LISTS) else (item,) for item in items]
            flat, lengths = list(chain.from_iterable(rows)), np.fromiter(map(len, rows), np.int32, len(rows))
            kinds = set(map(type, flat))
        try:
            # True equals 1 as a dictionary key, so only items of one plain type can be their own keys.
            keys = flat if kinds <= {str, int, type(None)} or len(kinds) == 1 else list(map(text_of, flat))
            numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
            values = list(map(text_of, numbers))
        except TypeError:
            raise self.refuse(items, _not_a_label, "A label is a string, a number or a boolean.") from None
        self.add(values, np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys)), lengths)

    def finish(self, names: Sequence[str] | None = None) -> Labels | LabelLists:
        labels = Labels(list(self.numbers), _joined(self.codes, np.int8))
        if not self.lengths:
            return labels
        offsets = np.concatenate([[0], np.cumsum(np.concatenate(self.lengths), dtype=np.int64)])
        return LabelLists(labels, offsets, names)


def _is_number(item: Any) -> bool:
    return item is None or (isinstance(item, _NUMBERS) and not isinstance(item, bool))


def _not_a_number(item: Any) -> str | None:
    for each in item if isinstance(item, _LISTS) else (item,):
        if not _is_number(each):
            kind = "the text " if isinstance(each, str) else ""
            return (
                f"{kind}{quote(each)} is not a number"
                if not isinstance(each, (*_LISTS, dict))
                else "a nested value is not a number"
            )
        if isinstance(each, int) and abs(each) >= 2**1023:
            return "the number is too large"
    return None


@dataclass
class NumberBuilder(_Builder):
    """Blocks are shaped (rows, width), with NaN where missing. Only scores may be wider than 1."""

    wide: bool = False
    width: int | None = None
    blocks: list[Floats] = field(default_factory=list)

    def add(self, block: Floats) -> None:
        width = block.shape[1]
        if width == 1 and self.width != 1 and np.isnan(block).all():
            # Missing rows have no width of their own, and take that of the others.
            width = self.width or 1
        elif width != (self.width or (width if self.wide else 1)) or not width:
            raise self._wrong_width([block[0]])
        elif self.width is None:
            self.budget.spend(8 * self.rows * (width - 1))
            self.width = width
        self.grow(len(block), 8 * len(block) * width)
        self.blocks.append(block)

    def add_items(self, items: Sequence[Any]) -> None:
        """Add Python values, one a row."""
        kinds = set(map(type, items))
        flat, present, width = items, None, 1
        if any(issubclass(kind, _LISTS) for kind in kinds):
            present = [row for row, item in enumerate(items) if item is not None]
            widths = {len(item) if isinstance(item, _LISTS) else 1 for item in items if item is not None}
            width = widths.pop()
            if widths or not width or width != (self.width or (width if self.wide else 1)):
                raise self._wrong_width(items)
            self.budget.limits.check("max_decoded_bytes", 8 * len(items) * width, "bytes once decoded")
            flat = list(
                chain.from_iterable(item if isinstance(item, _LISTS) else (item,) for item in items if item is not None)
            )
            kinds = set(map(type, flat))
        try:
            if not all(kind is type(None) or (issubclass(kind, _NUMBERS) and kind is not bool) for kind in kinds):
                raise TypeError
            block = np.array(flat, dtype=np.float64).reshape(-1, width)
        except (TypeError, OverflowError):
            raise self.refuse(items, _not_a_number, "Send numbers, without quotes.") from None
        if present is not None and len(present) < len(items):
            block, given = np.full((len(items), width), np.nan), block
            block[present] = given
        self.add(block)

    def _wrong_width(self, items: Sequence[Any]) -> InputError:
        def size(item: Any) -> int:
            return len(item) if isinstance(item, _LISTS) else 1

        wanted = self.width or (max(1, size(next(item for item in items if item is not None))) if self.wide else 1)
        fix = "Send one score per class in every row." if self.wide else "Send one number a row."
        problem = lambda item: (
            None if item is None or size(item) == wanted else f"it has {size(item):,} numbers, not {wanted:,}"
        )
        return self.refuse(items, problem, fix, "length_mismatch")

    def finish(self, names: Sequence[str] | None = None) -> Scores | Floats:
        width = self.width or 1
        values = _joined([np.broadcast_to(block, (len(block), width)) for block in self.blocks], np.float64).reshape(
            -1, width
        )
        return Scores(values, names) if self.wide else values[:, 0]


def _joined(pieces: list[Any], kind: type) -> Any:
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces or [np.empty(0, kind)])


def builder_for(role: str, budget: Budget, name: str | None = None) -> LabelBuilder | NumberBuilder:
    """`name` is that of a slice."""
    if role in ("y_score", "baseline_score", "sample_weight", "sample_count"):
        return NumberBuilder(role, budget, wide=role.endswith("score"))
    return LabelBuilder(
        role if name is None else name, budget, holds={"slices": "slices", "id": "ids"}.get(role, "classes")
    )
