"""The counts that every metric of predicted labels is a function of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallymark.core.arrays import Floats


@dataclass(frozen=True)
class Counts:
    """Each class against the rest. The four arrays share a shape: classes, thresholds, replicates, or several."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    beta: float = 1.0

    @classmethod
    def of(cls, stacked: Floats, beta: float = 1.0) -> "Counts":
        return cls(stacked[0], stacked[1], stacked[2], stacked[3], beta)

    @property
    def stacked(self) -> Floats:
        return np.array([self.tp, self.fp, self.fn, self.tn])

    @property
    def actual(self) -> Floats:
        return self.tp + self.fn

    @property
    def predicted(self) -> Floats:
        return self.tp + self.fp


class Distances(NamedTuple):
    """For ordered classes: each one's position, and the distance from truth to prediction, summed over the rows."""

    positions: Floats
    plain: Floats
    squared: Floats


@dataclass(frozen=True)
class Agreement:
    """How whole rows agree with the truth. Only `classes` has a class axis, which comes first."""

    classes: Counts
    right: Floats
    wrong: Floats
    # Worked out on demand, as few metrics need it.
    distances: Callable[[], Distances]
    # Multilabel only: each row's share of wrong labels, summed.
    wrong_labels: Floats | None = None

    @classmethod
    def binary(cls, c: Counts) -> "Agreement":
        both = Counts.of(np.array([(c.tn, c.tp), (c.fn, c.fp), (c.fp, c.fn), (c.tp, c.tn)]))
        wrong = c.fp + c.fn
        return cls(both, c.tp + c.tn, wrong, lambda: Distances(np.arange(2.0), wrong, wrong))

    @property
    def total(self) -> Floats:
        return self.right + self.wrong
