"""Columns as they were sent, whatever the format, before the label rules are applied."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats, Ints, some, spans
from tallymark.errors import MAX_FAULTS, Fault, InputError, quote

LABEL_ROLES = ("y_true", "y_pred", "baseline_pred")
SCORE_ROLES = ("y_score", "baseline_score")
MODEL_ROLES = (("y_pred", "y_score"), ("baseline_pred", "baseline_score"))
AMOUNT_ROLES = ("sample_weight", "sample_count")
ROLES = (*LABEL_ROLES, *SCORE_ROLES, *AMOUNT_ROLES, "id", "slices")


@dataclass(frozen=True)
class Labels:
    """One label a row, dictionary-encoded so that the label rules run on the distinct values only.

    `values` is raw text, or None where missing. It may hold repeats, and entries that no row uses.
    """

    values: Sequence[str | None]
    codes: Ints

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str | None:
        return self.values[int(self.codes[row])]

    def take(self, rows: Ints) -> "Labels":
        return Labels(self.values, self.codes[rows])

    def used(self) -> list[int]:
        """The codes that some row has."""
        present = np.zeros(len(self.values), dtype=np.bool_)
        # The first rows nearly always show every value, which saves a pass over the rest.
        for part in (self.codes[:4096], self.codes[4096:]):
            present[part.astype(np.intp, copy=False)] = True
            if not some(~present):
                break
        return present.nonzero()[0].tolist()

    def where(self, test: Callable[[str | None], bool]) -> Ints:
        """The rows whose value passes `test`."""
        passes = list(map(test, self.values))
        return np.flatnonzero(np.array(passes)[self.codes]) if any(passes) else np.empty(0, np.intp)


@dataclass(frozen=True)
class LabelLists:
    """A list a row: row i holds `items` from `offsets[i]` up to `offsets[i + 1]`, and `offsets[0]` is 0."""

    items: Labels
    offsets: Ints
    # Set when the lists are several columns of a table side by side, which makes them indicators.
    names: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def take(self, rows: Ints) -> "LabelLists":
        offsets, places = spans(self.offsets, rows)
        return LabelLists(self.items.take(places), offsets, self.names)

    def where(self, test: Callable[[str | None], bool]) -> Ints:
        """The rows in which some item passes `test`."""
        return np.unique(np.searchsorted(self.offsets, self.items.where(test), side="right") - 1)


@dataclass(frozen=True)
class Scores:
    """Shaped (rows, score columns), with NaN where missing. `names` are the table's names for several columns."""

    values: Floats
    names: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> "Scores":
        return Scores(self.values[rows], self.names)


def fault_in_row(message: str, role: str, row: int) -> Fault:
    return Fault(message, column=role, row=row)


@dataclass(frozen=True)
class Columns:
    y_true: Labels | LabelLists
    y_pred: Labels | LabelLists | None = None
    y_score: Scores | None = None
    baseline_pred: Labels | LabelLists | None = None
    baseline_score: Scores | None = None
    sample_weight: Floats | None = None
    sample_count: Floats | None = None
    id: Labels | None = None
    slices: Mapping[str, Labels] = field(default_factory=dict)
    # Describes a bad cell from (message, role or slice name, row). A table adds its own column name and the line.
    fault: Callable[[str, str, int], Fault] = fault_in_row
    # Whether a tally has rounded the scores down onto the grid.
    rounded: bool = False
    # Warnings from reading, by code.
    notes: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.y_true)

    def present(self, roles: Sequence[str] = ROLES[:-1]) -> dict[str, Any]:
        return {role: column for role in roles if (column := getattr(self, role)) is not None}

    def without(self, roles: Sequence[str]) -> "Columns":
        absent: dict[str, Any] = dict.fromkeys(self.present(roles))
        return replace(self, **absent) if absent else self

    def take(self, rows: Ints) -> "Columns":
        """These rows only. Faults still name the rows as they were sent."""
        return replace(
            self,
            **{role: column.take(rows) for role, column in self.present().items()},
            slices={name: column.take(rows) for name, column in self.slices.items()},
            fault=lambda message, role, row: self.fault(message, role, int(rows[row])),
        )

    def refuse(self, code: str, role: str, rows: Ints, problem: Callable[[int], str], fix: str) -> InputError:
        """An error about these `rows` of one column. `problem` words what is wrong in a row."""
        faults = [self.fault(problem(row), role, row) for row in rows[:MAX_FAULTS].tolist()]
        return cell_error(code, faults, len(rows), fix)


def cell_error(code: str, faults: Sequence[Fault], total: int, fix: str) -> InputError:
    first = faults[0]
    place = f"row {first.row}" if first.line is None else f"line {first.line}"
    others = f" ({total:,} rows in all)" if total > 1 else ""
    return InputError(code, f"Column {quote(first.column)}, {place}: {first.message}{others}. {fix}", faults)
