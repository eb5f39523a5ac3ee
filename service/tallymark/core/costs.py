"""What mistakes cost."""

from dataclasses import dataclass, replace

import numpy as np

from tallymark.core.arrays import Bools, Floats, Ints
from tallymark.core.counts import Counts


@dataclass(frozen=True)
class Costs:
    """The price of one false alarm and of one miss, each with the column that multiplies it row by row, if any."""

    fp: float
    fn: float
    fp_by: Floats | None = None
    fn_by: Floats | None = None

    @property
    def columns(self) -> list[Floats]:
        return [column for column in (self.fp_by, self.fn_by) if column is not None]

    def take(self, rows: Ints) -> "Costs":
        fp_by, fn_by = (None if column is None else column[rows] for column in (self.fp_by, self.fn_by))
        return replace(self, fp_by=fp_by, fn_by=fn_by)

    def multipliers(self, positive: Bools) -> Floats:
        """One a row. A positive can only be missed, and a negative can only raise a false alarm."""
        fp_by, fn_by = (1.0 if column is None else column for column in (self.fp_by, self.fn_by))
        return np.where(positive, fn_by, fp_by)

    def priced(self, counts: Counts) -> Counts:
        """`counts`, which have had the multipliers already, with each row counting as the price of getting it wrong."""
        return Counts(self.fn * counts.tp, self.fp * counts.fp, self.fn * counts.fn, self.fp * counts.tn)
