"""Every metric of scores, with its averages and its uncertainty."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from tallymark.core.arrays import Floats, Ints, divide, dot, sum_by
from tallymark.core.curves import Curve, rank_each_row
from tallymark.core.estimates import (
    Estimate,
    Estimates,
    Linear,
    Plan,
    across_classes,
    count_views,
    estimates_of,
    filled,
    mean,
    note_stand_ins,
    open_ends,
    shares,
    spreads,
)
from tallymark.core.metrics import METRICS, Named
from tallymark.core.metrics.definition import Metric
from tallymark.core.metrics.of_scores import ScoredRows
from tallymark.core.rows import LabelSets, Model, Rows, is_class
from tallymark.core.uncertainty.bounds import Guard
from tallymark.core.uncertainty.groups import INDEPENDENT, Dependence
from tallymark.core.uncertainty.influence import ROC_AUC, noises, of_overall, of_ranking, over_samples
from tallymark.core.uncertainty.sample import Noise, Sample, squared_support

Visitor = Callable[[int, Curve], None]


def class_scores(model: Model, label: int) -> Floats:
    """A binary task's one column ranks the other class in reverse."""
    column = bisect_left(model.scored, label)
    scores: Floats = model.by_column[column] if label in model.scored[column : column + 1] else -model.by_column[0]
    return scores


def scored_rows(rows: Rows, model: Model, k: int) -> ScoredRows:
    assert model.scores is not None
    mass = np.ones(len(rows)) if rows.mass is None else rows.mass
    if len(model.scored) <= 2:
        hit = rows.truth == model.predicted if model.has_confidences else is_class(rows.truth, model.scored[-1])
        return ScoredRows(model.scores[:, -1:], np.asarray(hit, np.intp), mass, rows.total, k, model.logits)
    return ScoredRows(model.scores, np.searchsorted(model.scored, np.asarray(rows.truth)), mass, rows.total, k)


def from_scores(rows: Rows, reported: Sequence[Ints], plan: Plan, visit: Visitor | None = None) -> list[Estimates]:
    """One entry a model, and then the paired differences of every two. `visit` sees each class's curve."""
    ranking = plan.only([metric for metric in plan.metrics if metric.per_class])
    overall = [metric for metric in plan.metrics if not metric.per_class]
    # Unweighted, top-k accuracy adds up whole numbers, and no order can change their sum.
    adds_fractions = any(metric.name != "top_k_accuracy" or rows.weight is not None for metric in overall)
    if plan.intervals or adds_fractions or (rows.task == "multilabel" and plan.averages):
        rows = rows.in_fixed_order()
    found = _per_class(rows, reported, ranking, visit) if ranking.metrics or visit else {}
    for metric in overall:
        each = [of_overall(metric.compute(scored_rows(rows, model, plan.k)), rows, plan) for model in rows.models]
        found[Named(metric)] = settle(Named(metric), each, rows, plan)
        if metric is METRICS["roc_auc_ovo"] and plan.intervals and len(rows.models[0].scored) <= 2:
            # With two classes it is one class's ROC AUC.
            label, alone = rows.models[0].scored[-1], replace(plan, metrics=[ROC_AUC], averages=False, prevalence=None)
            same = _per_class(rows, [np.array([label])] * len(each), alone, None)[Named(ROC_AUC)]
            _share_intervals(found[Named(metric)], same, label)
    return [{name: each[view] for name, each in found.items()} for view in range(count_views(len(rows.models)))]


def _method(metric: Metric) -> str:
    return "delong" if metric is ROC_AUC else "influence"


def settle(name: Named, each: Sequence[Linear], rows: Rows, plan: Plan) -> list[Estimate]:
    estimates = estimates_of(name, [linear.value for linear in each], plan)
    guards = [linear.guard for linear in each if linear.guard is not None]
    if len(guards) == len(each):
        values = [linear.value for linear in each]
        found = spreads(name.metric, values, noises(Sample.of(rows), each), guards, _method(name.metric))
        estimates = [replace(estimate, uncertainty=spread) for estimate, spread in zip(estimates, found, strict=True)]
    if each_row := [linear.each_row for linear in each if linear.each_row is not None]:
        note_stand_ins(estimates, each_row, rows.mass)
    return estimates


def _share_intervals(estimates: Sequence[Estimate], of_classes: Sequence[Estimate], label: int) -> None:
    """One number has one interval: each of `estimates` that is the class's own value under another name takes its."""
    for estimate, own in zip(estimates, (each[label] for each in of_classes), strict=True):
        if not own.undefined and abs(estimate.value - own.value) < 1e-12:
            estimate.uncertainty = own.uncertainty


def _per_class(rows: Rows, reported: Sequence[Ints], plan: Plan, visit: Visitor | None) -> dict[Named, list[Estimate]]:
    scored = rows.scored_classes
    plan = replace(plan, averages=plan.averages and len(scored) > 1)
    tables = {metric: _ClassTable(metric, rows, reported, plan) for metric in plan.metrics}
    for label in sorted(scored & {*np.concatenate(reported).tolist(), rows.positive}):
        positive = is_class(rows.truth, label)
        ranked = [
            of_ranking(class_scores(model, label), positive, rows, plan, every_point=bool(visit))
            for model in rows.models
        ]
        for metric, table in tables.items():
            table.add(label, [results[metric] for _, results in ranked])
        if visit:
            visit(label, ranked[0][0])
    # Each class is reweighted to a prevalence on its own, so then they cannot be pooled or weighed by support.
    pooling = plan.averages and plan.prevalence is None and plan.metrics
    pooled = cache(lambda: [_pooled(rows, *each, plan) for each in zip(rows.models, reported, strict=True)])
    found, labels = {}, np.unique(np.concatenate(reported)).tolist()
    for metric, table in tables.items():
        found[Named(metric)] = table.estimates()
        for average in ("macro", "micro", "weighted", "samples") if pooling else ("macro",) if plan.averages else ():
            name = Named(metric, average)
            if not plan.wants(name):
                continue
            if average in ("macro", "weighted"):
                found[name] = settle(
                    name, [table.average(model, average) for model in range(len(reported))], rows, plan
                )
            elif name in pooled()[0]:
                found[name] = settle(name, [each[name] for each in pooled()], rows, plan)
            # The two classes of a binary task have the same ROC AUC.
            twins = metric is ROC_AUC and rows.task == "binary" and average != "micro"
            if plan.intervals and name in found and average != "samples" and (twins or len(labels) == 1):
                _share_intervals(found[name], found[Named(metric)], labels[-1])
    return found


def _pooled(rows: Rows, model: Model, reported: Ints, plan: Plan) -> dict[Named, Linear]:
    """The micro average, and for multilabel the one over samples."""
    averages = ("micro", "samples") if rows.task == "multilabel" else ("micro",)
    labels = [label for label in reported.tolist() if label in rows.scored_classes]
    if not labels:
        return {Named(metric, average): Linear(np.array(np.nan)) for metric in plan.metrics for average in averages}
    scores = model.by_column
    if labels != list(model.scored):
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
        self.values, self.drop, self.rise, self.bias = np.full((4, models, classes), np.nan)
        self.ample = np.zeros((models, classes))
        # For each view: the variance, the skew, and the three parts of the dependence.
        self.noise = np.ones((count_views(models), 5, classes))
        self.sums: dict[tuple[int, str], Floats | float] = defaultdict(float)

    @cached_property
    def sample(self) -> Sample:
        return Sample.of(self.rows)

    def add(self, label: int, each: Sequence[Linear]) -> None:
        for model, linear in enumerate(each):
            self.values[model, label], self.ample[model, label] = linear.value, linear.ample
            if (guard := linear.guard) is None or linear.influence is None:
                continue
            self.drop[model, label], self.rise[model, label], self.bias[model, label] = (
                guard.drop,
                guard.rise,
                guard.bias,
            )
            if self.plan.averages and label in self.reported[model]:
                self.sums[model, "macro"] += linear.influence
                self.sums[model, "weighted"] += self.rows.support[label] * linear.influence
        if self.plan.intervals:
            self.noise[:, :, label] = [(*noise[:2], *noise.dependence) for noise in noises(self.sample, each)]

    def _noise(self, view: int) -> Noise:
        variance, skew, *parts = self.noise[view]
        return Noise(variance, skew, INDEPENDENT if self.rows.group is None else Dependence(*parts), self.sample.heavy)

    def estimates(self) -> list[Estimate]:
        estimates = estimates_of(Named(self.metric), list(self.values), self.plan)
        if not self.plan.intervals:
            return estimates
        guards = [
            Guard(drop, rise, bias=bias) for drop, rise, bias in zip(self.drop, self.rise, self.bias, strict=True)
        ]
        each = [self._noise(view) for view in range(len(estimates))]
        found = spreads(self.metric, list(self.values), each, guards, _method(self.metric), list(self.ample))
        return [replace(estimate, uncertainty=spread) for estimate, spread in zip(estimates, found, strict=True)]

    def average(self, model: int, average: str) -> Linear:
        rows, labels = self.rows, self.reported[model]
        raw = self.values[model, labels]
        values = filled(self.metric, raw, self.plan)
        weights = rows.support[labels] if average == "weighted" else np.ones(len(labels))
        value, share = mean(values, weights, self.plan), shares(values, weights, self.plan)
        total = weights[share > 0].sum()
        if not self.plan.intervals or not total or np.isnan(value):
            return Linear(value)
        # In a weighted mean, a row also adds to the weight of its own classes.
        pull, truth = np.zeros(len(rows.classes)), rows.truth
        pull[labels] = np.where(share > 0, values - value, 0)
        if average == "macro":
            _, borrow = across_classes(divide(squared_support(rows), rows.support**2))
            pull *= np.nan_to_num(divide(borrow, rows.support))
        own = sum_by(truth.rows, pull[truth.classes], len(rows)) if isinstance(truth, LabelSets) else pull[truth]
        influence, steps = (self.sums[model, average] + own) / total, share
        if rows.group is not None:
            # A class that lies in a few groups is less sure than the average as a whole would suggest.
            factors = self._noise(model).dependence.factor()[labels] / self.sample.noise(influence).dependence.factor()
            steps = share * np.maximum(factors, 1)
        drop, rise = (np.nan_to_num(each[model, labels] * steps).max() for each in (self.drop, self.rise))
        bias = dot(share, np.nan_to_num(self.bias[model, labels]))
        return Linear(value, influence, Guard(drop, rise, *open_ends(self.metric, values, np.isnan(raw), share), bias))
