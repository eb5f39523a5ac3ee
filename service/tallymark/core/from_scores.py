"""Every metric of scores, with its averages and its uncertainty.

Variances come from each row's influence on the value, which for ROC AUC is DeLong's method. Influences add across
classes and subtract across models, so averages and paired differences need no resampling.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tallymark.core.arrays import Bools, Floats, Ints, divide, sum_by
from tallymark.core.curves import Curve, rank, rank_and_place, rank_each_row
from tallymark.core.estimates import (
    Estimate,
    Estimates,
    Plan,
    estimates_of,
    filled,
    mean,
    open_ends,
    room,
    shares,
    with_delta,
    with_spread,
)
from tallymark.core.intervals import Guard
from tallymark.core.metrics import METRICS, Named
from tallymark.core.metrics.definition import Metric
from tallymark.core.metrics.of_scores import ScoredRows
from tallymark.core.rows import LabelSets, Model, Rows, is_class

ROC_AUC = METRICS["roc_auc"]


@dataclass(frozen=True)
class _Linear:
    """A value and, if intervals are wanted, how it moves with the mass of each row."""

    value: Floats
    influence: Floats | None = None
    guard: Guard | None = None
    # Whether the textbook DeLong interval can be trusted.
    ample: bool = False


def support_of(rows: Rows, amounts: Floats | None) -> Floats:
    if isinstance(rows.truth, LabelSets):
        return sum_by(rows.truth.classes, None if amounts is None else amounts[rows.truth.rows], len(rows.classes))
    return sum_by(rows.truth, amounts, len(rows.classes))


def scored_classes(rows: Rows, model: Model) -> set[int]:
    """The one score column of a binary task ranks the other class too, in reverse."""
    return set(range(len(rows.classes)) if rows.task == "binary" else model.scored)


def class_scores(model: Model, label: int) -> Floats:
    assert model.scores is not None
    if label in model.scored:
        return np.ascontiguousarray(model.scores[:, model.scored.index(label)])
    return -model.scores[:, 0]


def scored_rows(rows: Rows, model: Model, k: int) -> ScoredRows:
    assert model.scores is not None
    mass = np.ones(len(rows)) if rows.mass is None else rows.mass
    if len(model.scored) <= 2:
        return ScoredRows(model.scores[:, -1:], is_class(rows.truth, model.scored[-1]).astype(np.intp), mass, k)
    return ScoredRows(model.scores, np.searchsorted(model.scored, np.asarray(rows.truth)), mass, k)


def from_scores(
    rows: Rows, reported: Sequence[Ints], plan: Plan, visit: Callable[[int, Curve], None] | None = None
) -> list[Estimates]:
    """One entry a model, and for two models a third with the paired differences. `visit` sees each class's curve."""
    ranking = [metric for metric in plan.metrics if metric.per_class]
    overall = [metric for metric in plan.metrics if not metric.per_class]
    if plan.intervals or overall or (rows.task == "multilabel" and plan.averages):
        rows = rows.in_fixed_order()
    job = _Scoring(rows, plan, ranking)
    found = job.by_class(reported, visit) if ranking or visit else {}
    for metric in overall:
        found[Named(metric)] = job.settle(Named(metric), [job.overall(metric, model) for model in rows.models])
    return [{name: estimates[view] for name, estimates in found.items()} for view in range(2 * len(rows.models) - 1)]


def _total(amounts: Floats | None, where: Bools) -> float:
    return float(np.count_nonzero(where) if amounts is None else amounts[where].sum())


class _Scoring:
    def __init__(self, rows: Rows, plan: Plan, ranking: Sequence[Metric]) -> None:
        self.rows, self.plan, self.ranking = rows, plan, ranking
        # The weight of one typical row.
        self.unit = 1.0 if rows.square is None or rows.mass is None else float(rows.square.sum() / rows.mass.sum())

    def variances(self, each: Sequence[_Linear]) -> list[Floats]:
        square = 1 if self.rows.square is None else self.rows.square
        influences = [np.nan if linear.influence is None else linear.influence for linear in each]
        return [np.sum(square * influence**2) for influence in with_delta(influences)]

    def settle(self, name: Named, each: Sequence[_Linear]) -> list[Estimate]:
        averaged = name.average not in (None, "micro")
        estimates = estimates_of(name.metric, [linear.value for linear in each], self.plan, averaged=averaged)
        guards = [linear.guard for linear in each if linear.guard is not None]
        if len(guards) < len(each):
            return estimates
        return with_spread(name.metric, estimates, self.variances(each), guards, _method(name.metric))

    def rank(self, scores: Floats, positive: Bools, copies: int = 1) -> tuple[Curve, dict[Metric, _Linear]]:
        """`copies` is the number of classes laid end to end in `scores`, for a micro average."""
        rows = self.rows
        mass, square, count = (
            None if each is None else np.tile(each, copies) if copies > 1 else each
            for each in (rows.mass, rows.square if self.plan.intervals else None, rows.count)
        )
        count = None if rows.weight is None else np.ones(len(scores)) if count is None else count
        if self.plan.intervals:
            raw, places = rank_and_place(scores, positive, mass, count)
        else:
            raw = rank(scores, positive, mass, count)
        scales = raw.scales_for(self.plan.prevalence)
        curve = raw.scaled(*scales)
        found = {}
        for metric in self.ranking:
            ranked = metric.compute(curve, self.plan.k)
            found[metric] = _Linear(ranked.value)
            if not self.plan.intervals or np.isnan(ranked.value):
                continue
            influence = np.empty(len(scores))
            sizes = []
            for side, slopes, scale in zip((positive, ~positive), ranked.slopes(), scales, strict=True):
                part, total = slopes[places[side]] * scale, _total(mass, side)
                size = float(divide(total**2, _total(square, side)))
                if self.plan.prevalence is not None and total:
                    # The totals of the two sides are fixed, so only differences within a side move the value.
                    part -= np.average(part, weights=None if mass is None else mass[side])
                # DeLong's variances divide by n - 1.
                influence[side] = part * (np.sqrt(size / (size - 1)) if metric is ROC_AUC and size > 1.5 else 1)
                sizes.append(size)
            influence = influence.reshape(copies, -1).sum(axis=0)
            base = (
                min(sizes)
                if metric is ROC_AUC
                else float(ranked.base / curve.positives * sizes[0])
                if curve.positives
                else rows.total
            )
            found[metric] = _Linear(
                ranked.value,
                influence - np.average(influence, weights=rows.mass),
                Guard(*(side / (base + 1) for side in room(metric, ranked.value))),
                metric is ROC_AUC and base >= 20 and base * min(ranked.value, 1 - ranked.value) >= 5,
            )
        return raw, found

    def by_class(
        self, reported: Sequence[Ints], visit: Callable[[int, Curve], None] | None
    ) -> dict[Named, list[Estimate]]:
        rows, plan, size = self.rows, self.plan, len(self.rows.classes)
        scored = set.intersection(*(scored_classes(rows, model) for model in rows.models))
        wanted = {*np.concatenate(reported).tolist(), rows.positive}
        averaging = plan.averages and len(scored) > 1
        support = support_of(rows, rows.mass) if averaging else np.ones(size)
        tables = {metric: _ClassTable(len(rows.models), size) for metric in self.ranking}
        for label in sorted(scored & wanted):
            positive = is_class(rows.truth, label)
            results = []
            for model in rows.models:
                curve, result = self.rank(class_scores(model, label), positive)
                results.append(result)
                if visit:
                    visit(label, curve)
            for metric, table in tables.items():
                each = [result[metric] for result in results]
                table.add(label, each, self.variances(each) if plan.intervals else [np.nan])
                for model_number, linear in enumerate(each):
                    if averaging and linear.influence is not None and label in reported[model_number]:
                        table.sums[model_number, "macro"] += linear.influence
                        table.sums[model_number, "weighted"] += support[label] * linear.influence
        found = {}
        pooled = [
            self.pooled(model, labels, scored) for model, labels in zip(rows.models, reported, strict=True) if averaging
        ]
        for metric, table in tables.items():
            found[Named(metric)] = table.estimates(metric, plan)
            for average in ("macro", "micro", "weighted", "samples") if averaging else ():
                name = Named(metric, average)
                if average == "macro" or (average == "weighted" and plan.prevalence is None):
                    found[name] = self.settle(
                        name, [self.average(name, table, *each, support) for each in enumerate(reported)]
                    )
                elif name in pooled[0]:
                    found[name] = self.settle(name, [each[name] for each in pooled])
        return found

    def average(self, name: Named, table: "_ClassTable", model: int, labels: Ints, support: Floats) -> _Linear:
        metric, raw = name.metric, table.values[model, labels]
        values = filled(metric, raw, self.plan)
        weights = support[labels] if name.average == "weighted" else np.ones(len(labels))
        value, share = mean(values, weights, self.plan), shares(values, weights, self.plan)
        total = weights[share > 0].sum()
        if not self.plan.intervals or not total:
            return _Linear(value)
        influence = table.sums[model, name.average] + np.zeros(len(self.rows))
        if name.average == "weighted":
            # A row also adds to the weight of its own classes.
            pull = np.zeros(len(support))
            pull[labels] = np.where(share > 0, values - value, 0)
            truth = self.rows.truth
            influence += (
                sum_by(truth.rows, pull[truth.classes], len(truth)) if isinstance(truth, LabelSets) else pull[truth]
            )
        drop, rise = (np.nan_to_num(steps[model, labels] * share).max() for steps in (table.drop, table.rise))
        return _Linear(value, influence / total, Guard(drop, rise, *open_ends(metric, values, np.isnan(raw), share)))

    def pooled(self, model: Model, labels: Ints, scored: set[int]) -> dict[Named, _Linear]:
        """The micro average, and for multilabel the one over samples. Neither has a meaning at a set prevalence."""
        labels_scored = [label for label in labels.tolist() if label in scored]
        if self.plan.prevalence is not None or not self.ranking:
            return {}
        if not labels_scored:
            return {Named(metric, "micro"): _Linear(np.array(np.nan)) for metric in self.ranking}
        assert model.scores is not None
        shift = float(model.scores.min() >= 0 and model.scores.max() <= 1)
        # Pooled with the positive class's probability p, the other's is 1 - p.
        scores = np.array([class_scores(model, label) + shift * (label not in model.scored) for label in labels_scored])
        positive = np.array([is_class(self.rows.truth, label) for label in labels_scored])
        micro = self.rank(scores.ravel(), positive.ravel(), len(scores))[1]
        found = {Named(metric, "micro"): linear for metric, linear in micro.items()}
        if isinstance(self.rows.truth, LabelSets):
            curves = rank_each_row(scores.T, positive.T)
            for metric in self.ranking:
                found[Named(metric, "samples")] = self.over_samples(metric, metric.compute(curves, self.plan.k).value)
        return found

    def over_samples(self, metric: Metric, raw: Floats) -> _Linear:
        values = filled(metric, raw, self.plan)
        mass = np.ones(len(raw)) if self.rows.mass is None else self.rows.mass
        value = mean(values, mass, self.plan)
        if not self.plan.intervals or np.isnan(value):
            return _Linear(value)
        total = mass[~np.isnan(values)].sum()
        drop, rise = (side / (total / self.unit + 1) for side in room(metric, value))
        return _Linear(value, np.nan_to_num(values - value) / total, Guard(drop, rise))

    def overall(self, metric: Metric, model: Model) -> _Linear:
        scored = metric.compute(scored_rows(self.rows, model, self.plan.k))
        value = np.asarray(scored.value)
        if not self.plan.intervals or scored.influence is None:
            return _Linear(value)
        step = 1 / (scored.base / self.unit + 1)
        return _Linear(value, scored.influence, Guard(value * step, (scored.largest - value) * step))


def _method(metric: Metric) -> str:
    return "delong" if metric is ROC_AUC else "influence"


class _ClassTable:
    """One metric's results as the classes go by. Influences are summed at once, so that memory stays that of one class."""

    def __init__(self, models: int, classes: int) -> None:
        self.values, self.drop, self.rise = np.full((3, models, classes), np.nan)
        self.variance = np.full((2 * models - 1, classes), np.nan)
        self.ample = np.zeros((2 * models - 1, classes), dtype=np.bool_)
        self.sums: dict[tuple[int, str | None], Floats | float] = defaultdict(float)

    def add(self, label: int, each: Sequence[_Linear], variances: Sequence[Floats | float]) -> None:
        self.variance[:, label] = variances
        for model, linear in enumerate(each):
            self.values[model, label], self.ample[model, label] = linear.value, linear.ample
            if linear.guard is not None:
                self.drop[model, label], self.rise[model, label] = linear.guard[:2]
        # Two models that rank alike have a difference with no variance, which still needs the guard.
        self.ample[-1, label] = all(linear.ample for linear in each) and variances[-1] > 0

    def estimates(self, metric: Metric, plan: Plan) -> list[Estimate]:
        estimates = estimates_of(metric, list(self.values), plan)
        if not plan.intervals:
            return estimates
        guards = [Guard(*steps) for steps in zip(self.drop, self.rise, strict=True)]
        return with_spread(metric, estimates, list(self.variance), guards, _method(metric), list(self.ample))
