"""Every metric of scores, with its averages and its uncertainty."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tallymark.core.arrays import Floats, Ints, sum_by
from tallymark.core.curves import Curve, rank_each_row
from tallymark.core.estimates import (
    Estimate,
    Estimates,
    Plan,
    estimates_of,
    filled,
    mean,
    note_stand_ins,
    open_ends,
    shares,
    with_spread,
)
from tallymark.core.metrics import Named
from tallymark.core.metrics.definition import Metric
from tallymark.core.metrics.of_scores import ScoredRows
from tallymark.core.rows import LabelSets, Model, Rows, is_class
from tallymark.core.uncertainty.bounds import Guard
from tallymark.core.uncertainty.influence import ROC_AUC, Linear, of_overall, of_ranking, over_samples, variances

Visitor = Callable[[int, Curve], None]


def class_scores(model: Model, label: int) -> Floats:
    assert model.scores is not None
    if label in model.scored:
        return np.ascontiguousarray(model.scores[:, model.scored.index(label)])
    return -model.scores[:, 0]


def scored_rows(rows: Rows, model: Model, k: int) -> ScoredRows:
    assert model.scores is not None
    mass = np.ones(len(rows)) if rows.mass is None else rows.mass
    if len(model.scored) <= 2:
        hit = rows.truth == model.predicted if model.has_confidences else is_class(rows.truth, model.scored[-1])
        return ScoredRows(model.scores[:, -1:], np.asarray(hit, np.intp), mass, rows.total, k, model.logits)
    return ScoredRows(model.scores, np.searchsorted(model.scored, np.asarray(rows.truth)), mass, rows.total, k)


def from_scores(rows: Rows, reported: Sequence[Ints], plan: Plan, visit: Visitor | None = None) -> list[Estimates]:
    """One entry a model, and for two models a third with the paired differences. `visit` sees each class's curve."""
    ranking = plan.only([metric for metric in plan.metrics if metric.per_class])
    overall = [metric for metric in plan.metrics if not metric.per_class]
    if plan.intervals or overall or (rows.task == "multilabel" and plan.averages):
        rows = rows.in_fixed_order()
    found = _per_class(rows, reported, ranking, visit) if ranking.metrics or visit else {}
    for metric in overall:
        each = [of_overall(metric.compute(scored_rows(rows, model, plan.k)), rows, plan) for model in rows.models]
        found[Named(metric)] = settle(Named(metric), each, rows, plan)
    return [{name: estimates[view] for name, estimates in found.items()} for view in range(2 * len(rows.models) - 1)]


def _method(metric: Metric) -> str:
    return "delong" if metric is ROC_AUC else "influence"


def settle(name: Named, each: Sequence[Linear], rows: Rows, plan: Plan) -> list[Estimate]:
    estimates = estimates_of(name, [linear.value for linear in each], plan)
    guards = [linear.guard for linear in each if linear.guard is not None]
    if len(guards) == len(each):
        estimates = with_spread(name.metric, estimates, variances(rows, each), guards, _method(name.metric))
    if each_row := [linear.each_row for linear in each if linear.each_row is not None]:
        note_stand_ins(estimates, each_row, rows.mass)
    return estimates


def _per_class(rows: Rows, reported: Sequence[Ints], plan: Plan, visit: Visitor | None) -> dict[Named, list[Estimate]]:
    scored = rows.scored_classes
    plan = replace(plan, averages=plan.averages and len(scored) > 1)
    tables = {metric: _ClassTable(metric, rows, reported, plan) for metric in plan.metrics}
    for label in sorted(scored & {*np.concatenate(reported).tolist(), rows.positive}):
        positive = is_class(rows.truth, label)
        ranked = [of_ranking(class_scores(model, label), positive, rows, plan) for model in rows.models]
        for metric, table in tables.items():
            table.add(label, [results[metric] for _, results in ranked])
        if visit:
            visit(label, ranked[0][0])
    # Each class is reweighted to a prevalence on its own, so then they cannot be pooled or weighed by support.
    pooling = plan.averages and plan.prevalence is None and plan.metrics
    pooled = [
        _pooled(rows, model, labels, plan) for model, labels in zip(rows.models, reported, strict=True) if pooling
    ]
    found = {}
    for metric, table in tables.items():
        found[Named(metric)] = table.estimates()
        for average in ("macro", "micro", "weighted", "samples") if pooling else ("macro",) if plan.averages else ():
            name = Named(metric, average)
            if average in ("macro", "weighted"):
                found[name] = settle(
                    name, [table.average(model, average) for model in range(len(reported))], rows, plan
                )
            elif name in pooled[0]:
                found[name] = settle(name, [each[name] for each in pooled], rows, plan)
    return found


def _pooled(rows: Rows, model: Model, reported: Ints, plan: Plan) -> dict[Named, Linear]:
    """The micro average, and for multilabel the one over samples."""
    averages = ("micro", "samples") if rows.task == "multilabel" else ("micro",)
    labels = [label for label in reported.tolist() if label in rows.scored_classes]
    if not labels:
        return {Named(metric, average): Linear(np.array(np.nan)) for metric in plan.metrics for average in averages}
    assert model.scores is not None
    # Pooled with the positive class's probability p, the other class's is 1 - p.
    shift = float(model.has_probabilities)
    scores = np.array([class_scores(model, label) + shift * (label not in model.scored) for label in labels])
    positive = np.array([is_class(rows.truth, label) for label in labels])
    _, micro = of_ranking(scores.ravel(), positive.ravel(), rows, plan)
    found = {Named(metric, "micro"): linear for metric, linear in micro.items()}
    if "samples" in averages:
        curves = rank_each_row(scores.T, positive.T)
        for metric in plan.metrics:
            found[Named(metric, "samples")] = over_samples(
                metric, metric.compute(curves, plan.setting(metric)).value, rows, plan
            )
    return found


class _ClassTable:
    """One metric's results as the classes go by. Influences are summed at once, so memory stays that of one class."""

    def __init__(self, metric: Metric, rows: Rows, reported: Sequence[Ints], plan: Plan) -> None:
        self.metric, self.rows, self.reported, self.plan = metric, rows, reported, plan
        models, classes = len(rows.models), len(rows.classes)
        self.values, self.drop, self.rise = np.full((3, models, classes), np.nan)
        self.variance = np.full((2 * models - 1, classes), np.nan)
        self.ample = np.zeros((2 * models - 1, classes), dtype=np.bool_)
        self.sums: dict[tuple[int, str], Floats | float] = defaultdict(float)

    def add(self, label: int, each: Sequence[Linear]) -> None:
        for model, linear in enumerate(each):
            self.values[model, label], self.ample[model, label] = linear.value, linear.ample
            if linear.guard is None or linear.influence is None:
                continue
            self.drop[model, label], self.rise[model, label] = linear.guard[:2]
            if self.plan.averages and label in self.reported[model]:
                self.sums[model, "macro"] += linear.influence
                self.sums[model, "weighted"] += self.rows.support[label] * linear.influence
        if self.plan.intervals:
            self.variance[:, label] = variances(self.rows, each)
            # Two models that rank alike have a difference with no variance, which still needs the guard.
            self.ample[-1, label] = all(linear.ample for linear in each) and self.variance[-1, label] > 0

    def estimates(self) -> list[Estimate]:
        estimates = estimates_of(Named(self.metric), list(self.values), self.plan)
        if not self.plan.intervals:
            return estimates
        guards = [Guard(*steps) for steps in zip(self.drop, self.rise, strict=True)]
        return with_spread(self.metric, estimates, list(self.variance), guards, _method(self.metric), list(self.ample))

    def average(self, model: int, average: str) -> Linear:
        rows, labels = self.rows, self.reported[model]
        raw = self.values[model, labels]
        values = filled(self.metric, raw, self.plan)
        weights = rows.support[labels] if average == "weighted" else np.ones(len(labels))
        value, share = mean(values, weights, self.plan), shares(values, weights, self.plan)
        total = weights[share > 0].sum()
        if not self.plan.intervals or not total or np.isnan(value):
            return Linear(value)
        influence = self.sums[model, average] + np.zeros(len(rows))
        if average == "weighted":
            # A row also adds to the weight of its own classes.
            pull, truth = np.zeros(len(rows.classes)), rows.truth
            pull[labels] = np.where(share > 0, values - value, 0)
            influence += (
                sum_by(truth.rows, pull[truth.classes], len(rows)) if isinstance(truth, LabelSets) else pull[truth]
            )
        drop, rise = (np.nan_to_num(steps[model, labels] * share).max() for steps in (self.drop, self.rise))
        return Linear(
            value, influence / total, Guard(drop, rise, *open_ends(self.metric, values, np.isnan(raw), share))
        )
