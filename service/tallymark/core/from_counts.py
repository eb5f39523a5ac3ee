"""Every metric of predicted labels, with its averages and its uncertainty, from the cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.cells import Cells, Counter
from tallymark.core.counts import Agreement, Counts
from tallymark.core.estimates import (
    Estimates,
    Plan,
    estimates_of,
    filled,
    mean,
    note_stand_ins,
    open_ends,
    room,
    shares,
    with_delta,
    with_spread,
)
from tallymark.core.metrics import METRICS, Named
from tallymark.core.metrics.definition import Metric, Proportion, Ratio
from tallymark.core.rows import LabelSets
from tallymark.core.uncertainty.bounds import Binomial, Guard, Quotient, Uncertainty, typical_weights

_CHUNK = 2**18
Measures = dict[Named, Floats]


def replicates(size: int) -> int:
    """Only a variance is taken from the draws, so a few hundred will do once they are costly."""
    return 1000 if size <= 20_000 else 250


def from_counts(
    cells: Cells, counters: Sequence[Counter], observed: Sequence[Agreement], plan: Plan
) -> list[Estimates]:
    """One entry a model, and for two models a third with the paired differences."""
    points = [
        _measure(counter, agreement, cells.mass, plan) for counter, agreement in zip(counters, observed, strict=True)
    ]
    found = {name: estimates_of(name, [point[name] for point in points], plan) for name in points[0]}
    if plan.intervals:
        variances = _bootstrap(cells, counters, points, plan)
        known = [
            _Unseen(cells, counter, agreement, plan) for counter, agreement in zip(counters, observed, strict=True)
        ]
        for name, estimates in found.items():
            guards = [each.guard(name, point[name]) for each, point in zip(known, points, strict=True)]
            found[name] = with_spread(name.metric, estimates, variances[name], guards, "bootstrap")
            for model, each in enumerate(known):
                if name.average is None and (closed_form := each.closed_form(name.metric)):
                    found[name][model] = replace(estimates[model], uncertainty=closed_form)
    for name in found if isinstance(cells.truth, LabelSets) else ():
        if name.average == "samples":
            note_stand_ins(found[name], [name.metric.compute(each.by_cell).value for each in counters], cells.mass)
    return [{name: estimates[view] for name, estimates in found.items()} for view in range(2 * len(counters) - 1)]


def _pooled(counter: Counter, counts: Counts) -> Counts:
    return Counts.of(counts.stacked[:, counter.reported].sum(axis=1), counts.beta)


def _measure(counter: Counter, agreement: Agreement, mass: Floats, plan: Plan) -> Measures:
    """On few classes, calls cost more than arithmetic, so each formula and each mean is called just once."""
    classes = agreement.classes.stacked
    # The reported classes, pooled, go last as one more class: its values are the micro averages.
    counts = Counts.of(
        np.concatenate([classes, classes[:, counter.reported].sum(axis=1, keepdims=True)], axis=1), plan.beta
    )
    raws = {metric: metric.compute(counts).value for metric in plan.metrics if metric.per_class}
    means = {}
    if raws and plan.averages:
        values = np.array([filled(metric, raw, plan) for metric, raw in raws.items()]).swapaxes(0, 1)[counter.reported]
        both = zip(mean(values, 1, plan), mean(values, counts.actual[counter.reported, None], plan), strict=True)
        means = dict(zip(raws, both, strict=True))
    found = {}
    for metric in plan.metrics:
        found[Named(metric)] = raws[metric][:-1] if metric.per_class else metric.compute(agreement).value
        if metric not in means:
            continue
        found[Named(metric, "macro")] = means[metric][0]
        found[Named(metric, "micro")] = raws[metric][-1]
        found[Named(metric, "weighted")] = means[metric][1]
        if isinstance(counter.truth, LabelSets):
            of_cells = filled(metric, metric.compute(counter.by_cell).value, plan)
            found[Named(metric, "samples")] = mean(np.broadcast_to(of_cells, mass.T.shape).T, mass, plan)
    return found


def _draws(cells: Cells, classes: int, seed: int) -> Iterator[Floats]:
    """Replicates of the cell masses, with the mean and the variance that resampling the rows would give them."""
    size = len(cells.mass) + classes
    total = replicates(size)
    width = max(1, _CHUNK // (size + (len(cells.truth.classes) if isinstance(cells.truth, LabelSets) else 0)))
    # Weights so small that their squares underflow add nothing to the variance.
    scale = np.maximum(cells.square / cells.mass, cells.mass * 1e-30)
    # The sampler changes method at a shape of exactly 1, which the last digit of a sum must not decide.
    shape = np.round(cells.mass / scale, 9)
    random = np.random.default_rng(seed)
    for start in range(0, total, width):
        yield random.gamma(shape[:, None], scale[:, None], (len(scale), min(width, total - start)))


def _bootstrap(
    cells: Cells, counters: Sequence[Counter], points: Sequence[Measures], plan: Plan
) -> dict[Named, list[Floats]]:
    """Mean squared distances from the observed values. Unlike variances, these also cover the bias of small classes."""
    sums = {name: np.zeros((2 * len(counters) - 1, *np.shape(value))) for name, value in points[0].items()}
    drawn = 0
    for mass in _draws(cells, counters[0].size, plan.seed):
        drawn += mass.shape[1]
        measures = [_measure(counter, counter.agreement(mass), mass, plan) for counter in counters]
        for name, total in sums.items():
            moves = [
                each[name] - np.asarray(point[name])[..., None] for each, point in zip(measures, points, strict=True)
            ]
            total += [np.einsum("...r,...r->...", move, move) for move in with_delta(moves)]
    return {name: list(total / drawn) for name, total in sums.items()}


class _Unseen:
    """What one model's observed counts say about rows that were not seen."""

    def __init__(self, cells: Cells, counter: Counter, observed: Agreement, plan: Plan) -> None:
        self.cells, self.counter, self.observed, self.plan = cells, counter, observed, plan
        self.squares = observed if cells.square is cells.mass else counter.agreement(cells.square)
        self.unit = self.squares.total / observed.total
        # The most classes in which one row can be a miss, or a false alarm.
        sides = [side for side in (counter.truth, counter.predicted) if isinstance(side, LabelSets)]
        self.span = max([1, *(int(np.diff(side.offsets).max()) for side in sides)])
        self.in_play = np.union1d(counter.seen, counter.reported)
        self.extra_cells = None if sides else self._with_extra_cells()

    def closed_form(self, metric: Metric) -> Uncertainty | None:
        counts, squares = self.observed.classes, self.squares.classes
        parts = metric.compute(counts if metric.per_class else self.observed)
        if isinstance(parts, Ratio):
            return Quotient(
                Binomial.of_counts(lambda c: metric.compute(c).top, counts, squares),
                Binomial.of_counts(lambda c: metric.compute(c).bottom, counts, squares),
            )
        if not isinstance(parts, Proportion):
            return None
        if metric.per_class:
            return Binomial.of_counts(metric.compute, counts, squares)
        unit = Proportion(self.unit, self.unit)
        return Binomial.of(parts, metric.compute(self.squares), unit, Proportion(self.unit**2, self.unit**2))

    def guard(self, name: Named, value: Floats) -> Guard:
        metric, counts, squares = name.metric, self.observed.classes, self.squares.classes
        if not metric.per_class or name.average == "samples":
            return self._guard_of_rows(metric, value)
        if name.average == "micro":
            moves = self._moves(metric, _pooled(self.counter, counts), _pooled(self.counter, squares))
            return Guard(*(self.span * np.maximum(sign * moves, 0).sum() for sign in (-1, 1)))
        moves = self._moves(metric, counts, squares)
        if name.average is None:
            return Guard(*(np.maximum(sign * moves, 0).max(axis=0) for sign in (-1, 1)))
        reported = self.counter.reported
        raw = metric.compute(counts).value[reported]
        values = filled(metric, raw, self.plan)
        share = shares(values, 1 if name.average == "macro" else counts.actual[reported], self.plan)
        # One wrong row is a miss in one class and a false alarm in another, so each kind of count adds its worst.
        drop, rise = (
            np.sort(np.maximum(sign * moves[:, reported] * share, 0))[:, -self.span :].sum() for sign in (-1, 1)
        )
        return Guard(drop, rise, *open_ends(metric, values, np.isnan(raw), share))

    def _moves(self, metric: Metric, counts: Counts, squares: Counts) -> Floats:
        """The change from one more tp, fp, fn and tn, stacked."""
        extra = np.einsum("ij,j...->ij...", np.eye(4), typical_weights(counts, squares))
        grown = Counts.of(counts.stacked[:, None] + extra, counts.beta)
        moves: Floats = np.nan_to_num(metric.compute(grown).value - metric.compute(counts).value)
        return moves

    def _guard_of_rows(self, metric: Metric, value: Floats) -> Guard:
        step = self.unit / (self.observed.total + self.unit)
        below, above = room(metric, value)
        drop, rise = step * below, step * above
        if self.extra_cells is None:
            return Guard(drop, rise)
        moves = np.nan_to_num(metric.compute(self.extra_cells).value - value)
        # Balanced accuracy passes over a class that is not in the truth, whose recall could be anything.
        known = np.count_nonzero(self.observed.classes.actual)
        unknown = 1 - known / max(2, len(self.in_play)) if metric is METRICS["balanced_accuracy"] else 0
        return Guard(np.maximum(drop, -moves.min()), np.maximum(rise, moves.max()), unknown * below, unknown * above)

    def _with_extra_cells(self) -> Agreement:
        """Replicates that each add one row, among the classes where it matters most: rare, common and outermost."""
        counter, counts = self.counter, self.observed.classes
        real = self.in_play
        ranked = [real[np.argsort(by[real])] for by in (counts.actual, counts.predicted, counter.positions)]
        telling = np.unique(np.concatenate([order[[0, min(1, len(real) - 1), -1]] for order in ranked]))
        truth, predicted = np.repeat(telling, len(telling)), np.tile(telling, len(telling))
        unit = typical_weights(counts, self.squares.classes)[0, truth]
        mass = np.vstack([np.repeat(self.cells.mass[:, None], len(truth), axis=1), np.diag(unit)])
        sides = (
            np.concatenate([np.asarray(old), new])
            for old, new in ((counter.truth, truth), (counter.predicted, predicted))
        )
        return Counter(next(sides), next(sides), counter.size, counter.reported).agreement(mass)
