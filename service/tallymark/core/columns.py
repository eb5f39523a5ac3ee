"""The forms that one column takes: labels, lists of labels, or scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tallymark.core.arrays import Floats, Ints, some, spans

# The start and the end of an item that is no span, in a column where others are.
NO_BOUNDS = -(2**62)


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

    def as_lists(self) -> "LabelLists":
        return LabelLists(self, np.arange(len(self) + 1))


@dataclass(frozen=True)
class LabelLists:
    """A list a row: row i holds `items` from `offsets[i]` up to `offsets[i + 1]`, and `offsets[0]` is 0."""

    items: Labels
    offsets: Ints
    # Set when the lists are several columns of a table side by side, which makes them indicators.
    names: Sequence[str] | None = None
    # Set when the items are spans given by offsets. Shaped (items, 2): the start, and the end.
    bounds: Ints | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> Ints:
        """The row of each item."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def take(self, rows: Ints) -> "LabelLists":
        offsets, places = spans(self.offsets, rows)
        return LabelLists(
            self.items.take(places), offsets, self.names, None if self.bounds is None else self.bounds[places]
        )

    def as_lists(self) -> "LabelLists":
        return self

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


def take_or_missing(column: Any, rows: Ints) -> Any:
    """These rows of any column, where -1 stands for a row that has no value."""
    absent = rows < 0
    taken = column.take(np.where(absent, 0, rows))
    if not absent.any():
        return taken
    if isinstance(taken, Labels):
        return Labels([*taken.values, None], np.where(absent, np.int32(len(taken.values)), taken.codes))
    if isinstance(taken, LabelLists):
        # A missing list is one missing item.
        offsets, places = spans(np.append(column.offsets, len(column.items) + 1), np.where(absent, len(column), rows))
        items = Labels([*column.items.values, None], np.append(column.items.codes, len(column.items.values))[places])
        bounds = None if column.bounds is None else np.vstack([column.bounds, [NO_BOUNDS] * 2])[places]
        return replace(taken, items=items, offsets=offsets, bounds=bounds)
    (taken.values if isinstance(taken, Scores) else taken)[absent] = np.nan
    return taken
