"""Bounds at any level, for a proportion, a ratio of two, or a value with a variance."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from math import log
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from tallymark.core.arrays import Floats, divide
from tallymark.core.counts import Counts
from tallymark.core.metrics.definition import Proportion

# Up to this many events, Wilson's bound on their rate is too high, and the exact bound takes its place.
_FEW_EVENTS = 3


class Bounds(NamedTuple):
    low: Floats
    high: Floats
    # One name, or an array of them.
    method: Any


@dataclass(frozen=True)
class Uncertainty:
    """What bounds at any level follow from, for one value or for an array of them."""

    def bounds(self, tail: float, *, strict: bool = False, growth: Any = 1.0) -> Bounds:
        """Each bound is wrong with chance `tail`: on average, or with `strict` at most.

        `growth` gives the bounds that so many times the rows would, were they like these.
        """
        raise NotImplementedError

    def __getitem__(self, index: Any) -> Self:
        parts = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(
            self,
            **{name: part[index] for name, part in parts.items() if isinstance(part, Uncertainty) or np.ndim(part)},
        )


def _z(tail: float) -> float:
    return -NormalDist().inv_cdf(tail)


def _exact_low(hits: Floats, misses: Floats, tail: float) -> Floats:
    from scipy.special import betaincinv

    return np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), misses + 1, tail), 0.0)


def _wilson_low(hits: Floats, misses: Floats, tail: float) -> tuple[Floats, Any]:
    z, trials = _z(tail), hits + misses
    # The usual formula, rearranged so that no hits give exactly 0.
    low = divide(hits**2, trials * (hits + z * z / 2 + z * np.sqrt(divide(hits * misses, trials) + z * z / 4)))
    few = (hits > 0) & (hits <= _FEW_EVENTS + 1e-9) & (misses > 0)
    if not np.any(few):
        return low, False
    # With so few events the other bound cannot be missed, so this one may use both tails (Brown, Cai and DasGupta).
    exact = _exact_low(hits, misses, 2 * tail)
    few &= exact < low
    return np.where(few, exact, low), few


@dataclass(frozen=True)
class Binomial(Uncertainty):
    """A proportion, as effective numbers of hits and misses. One hit weighs `odds` times as much as one miss."""

    hits: Floats
    misses: Floats
    odds: Floats

    @classmethod
    def of(cls, parts: Proportion, squares: Proportion, typical: Proportion, typical_square: Proportion) -> "Binomial":
        """From the sums of weights and of squared weights. One typical row stands in for a side that has none."""
        units = [
            np.where(total > 0, divide(square, total), divide(spare_square, spare))
            for total, square, spare, spare_square in zip(parts, squares, typical, typical_square, strict=True)
        ]
        return cls(divide(parts.hits, units[0]), divide(parts.misses, units[1]), divide(units[0], units[1]))

    @classmethod
    def of_counts(cls, formula: Callable[[Counts], Proportion], counts: Counts, squares: Counts) -> "Binomial":
        """Hits and misses are sums of the four counts, with coefficients that can be read off the formula.

        So F1 is a proportion whose hits weigh double, which gives the bounds of 2J / (1 + J) for the Jaccard index J.
        """
        sides = formula(Counts.of(np.eye(4), counts.beta))
        unit = typical_weights(counts, squares)

        def weigh(stacked: Floats, power: int) -> Proportion:
            return Proportion(*(np.tensordot(side**power, stacked, 1) for side in sides))

        return cls.of(formula(counts), weigh(squares.stacked, 2), weigh(unit, 1), weigh(unit**2, 2))

    @property
    def value(self) -> Floats:
        return Proportion(self.hits * self.odds, self.misses).value

    def bounds(self, tail: float, *, strict: bool = False, growth: Any = 1.0) -> Bounds:
        hits, misses = self.hits * growth, self.misses * growth
        method: Any = "clopper_pearson"
        if strict:
            low, low_of_misses = _exact_low(hits, misses, tail), _exact_low(misses, hits, tail)
        else:
            (low, few), (low_of_misses, few_misses) = _wilson_low(hits, misses, tail), _wilson_low(misses, hits, tail)
            method = np.where(few | few_misses, "wilson_modified", "wilson")
        unknown = np.where(hits + misses > 0, 0, np.nan)
        return Bounds(
            Proportion(low * self.odds, 1 - low).value + unknown,
            Proportion((1 - low_of_misses) * self.odds, low_of_misses).value + unknown,
            method,
        )


def typical_weights(counts: Counts, squares: Counts) -> Floats:
    """The weight of an unseen tp, fp, fn and tn, stacked: that of the rows with the same truth."""
    mass, square = (np.array([c.tp + c.fn, c.fp + c.tn]) for c in (counts, squares))
    typical = np.where(mass > 0, divide(square, mass), divide(square.sum(axis=0), mass.sum(axis=0)))
    return typical[[0, 1, 0, 1]]


@dataclass(frozen=True)
class Quotient(Uncertainty):
    """A ratio of two independent proportions, from their own bounds (MOVER-R, by Donner and Zou)."""

    top: Binomial
    bottom: Binomial

    def bounds(self, tail: float, *, strict: bool = False, growth: Any = 1.0) -> Bounds:
        a, b = self.top.value, self.bottom.value
        (a_low, a_high, _), (b_low, b_high, _) = (
            each.bounds(tail, strict=strict, growth=growth) for each in (self.top, self.bottom)
        )

        def root(top: Floats, bottom: Floats) -> Floats:
            return np.sqrt(np.maximum((a * b) ** 2 - top * (2 * a - top) * bottom * (2 * b - bottom), 0))

        low = np.where(a > 0, divide(a_low * (2 * a - a_low), a * b + root(a_low, b_high)), 0)
        return Bounds(low, divide(a * b + root(a_high, b_low), b_low * (2 * b - b_low)), "mover")


class Guard(NamedTuple):
    """What the rows cannot show. A model with no observed errors has no observed variance, yet is not certain."""

    # How far one more row could move the value down, and up.
    drop: Floats
    rise: Floats
    # How far undefined classes could move an average down, and up.
    open_below: Any = 0.0
    open_above: Any = 0.0

    def minus(self, other: "Guard", apart: float) -> "Guard":
        """`apart` is how much of the metric's range two models may differ by on one unseen row."""
        return Guard(
            apart * (self.drop + other.rise),
            apart * (self.rise + other.drop),
            self.open_below + other.open_above,
            self.open_above + other.open_below,
        )


@dataclass(frozen=True)
class Spread(Uncertainty):
    """A value with a variance, from the bootstrap or from each row's influence, and a Guard."""

    value: Floats
    variance: Floats
    drop: Floats
    rise: Floats
    open_below: Any
    open_above: Any
    least: float
    most: float
    method: str
    # Where the rows are enough for the textbook interval, without the guard.
    ample: Any = False

    def bounds(self, tail: float, *, strict: bool = False, growth: Any = 1.0) -> Bounds:
        z2 = _z(tail) ** 2
        guarded = strict | ~np.asarray(self.ample)
        # With no event seen, the exact bound allows for -ln(tail) of them, which can be more than z².
        unseen = max(z2, -log(tail)) if strict else z2

        def reach(step: Floats) -> Floats:
            # To lie d away, the truth needs d / step unseen rows, which add d * step to the variance. Solving
            # d² = z² (variance + d * step) gives this. For a proportion of 1 it is Wilson's bound.
            half = unseen * step * guarded / growth / 2
            distance: Floats = half + np.sqrt(half**2 + z2 * self.variance / growth)
            return distance

        return Bounds(
            np.maximum(self.value - reach(self.drop) - self.open_below, self.least),
            np.minimum(self.value + reach(self.rise) + self.open_above, self.most),
            np.where(guarded, "delong_guarded", "delong") if self.method == "delong" else self.method,
        )
