"""The uncertainty of every metric of predicted labels, for one model or for two and their difference."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tallymark.core.arrays import Floats, divide, dot
from tallymark.core.cells import Cells, Counter
from tallymark.core.counts import Agreement
from tallymark.core.estimates import Linear, Plan, filled, mean_over, room, spreads, with_delta
from tallymark.core.metrics import METRICS, Named
from tallymark.core.metrics.definition import Metric, Proportion
from tallymark.core.uncertainty.bounds import Binomial, Discordant, Guard, Uncertainty
from tallymark.core.uncertainty.of_agreement import MEANS, SLOPES
from tallymark.core.uncertainty.of_classes import OneModel
from tallymark.core.uncertainty.outcomes import Outcomes

_ACCURACY, _RECALL = METRICS["accuracy"], METRICS["recall"]
# With one label a row these are the accuracy, if they cover every class. The first two need only the true ones.
_ALSO_ACCURACY = ("recall_micro", "recall_weighted", "precision_micro", "f1_micro", "fbeta_micro")


class OfLabels:
    """Every method answers with one entry a model, and for two models a third for their difference."""

    def __init__(self, cells: Cells, counters: Sequence[Counter], observed: Sequence[Agreement], plan: Plan) -> None:
        self.sample, self.plan = cells.sample(), plan
        self.outcomes = cache(lambda: Outcomes(self.sample, [cells.truth, *cells.predicted], counters[0].size))
        self.models = [
            OneModel(model, *each, self.sample, self.outcomes, plan)
            for model, each in enumerate(zip(counters, observed, strict=True))
        ]
        self._proportions: dict[Metric, list[Uncertainty]] = {}

    def of(self, name: Named, values: Sequence[Floats]) -> list[Uncertainty]:
        """`values` has each model's value, or NaN where it is undefined."""
        metric, first = name.metric, self.models[0]
        if name.average is None and metric.per_class:
            return self._of_classes(metric, values)
        if name.average is None and isinstance(metric.compute(first.observed), Proportion):
            return self._of_proportion(metric)
        # One number has one interval, whatever it is called.
        same = [self._same_as(name, model) for model in self.models]
        if len(same) == 2:
            same.append(same[0] if same[0] == same[1] else None)
        found = [] if all(same) else self._of_linear(name, values)
        return [found[view] if other is None else self._known(*other)[view] for view, other in enumerate(same)]

    def _same_as(self, name: Named, model: OneModel) -> tuple[Metric, int | None] | None:
        counter, counts = model.counter, model.observed.classes
        if name.average in ("macro", "micro", "weighted") and len(counter.reported) == 1:
            label = int(counter.reported[0])
            return None if np.isnan(name.metric.compute(counts).value[label]) else (name.metric, label)
        if name.key not in _ALSO_ACCURACY or counter.multilabel:
            return None
        needed = counts.actual if name.metric is _RECALL else counter.touches
        return (_ACCURACY, None) if np.count_nonzero(needed[counter.reported]) == np.count_nonzero(needed) else None

    def _known(self, metric: Metric, label: int | None) -> list[Uncertainty]:
        if label is None:
            return self._of_proportion(metric)
        values = [metric.compute(model.observed.classes).value for model in self.models]
        return [each[label] for each in self._of_classes(metric, values)]

    def _of_classes(self, metric: Metric, values: Sequence[Floats]) -> list[Uncertainty]:
        closed = [model.closed_form(metric) for model in self.models]
        if len(closed) == 1 and closed[0] is not None:
            return [closed[0]]
        outcomes, responses = self.outcomes(), [model.response(metric) for model in self.models]
        slopes = [outcomes.of_model(model, each.slopes[:, :-1]) for model, each in enumerate(responses)]
        involved = np.sum([outcomes.of_model(model, each.involved) for model, each in enumerate(responses)], axis=0)
        noises = [model.noise(each.slopes, each.involved) for model, each in zip(self.models, responses, strict=True)]
        if len(slopes) == 2:
            noises.append(outcomes.noise(slopes[0] - slopes[1], involved))
        found = spreads(metric, values, noises, [model.guard(metric) for model in self.models], "influence")
        return [own or spread for own, spread in zip([*closed, None], found, strict=False)]

    def _of_proportion(self, metric: Metric) -> list[Uncertainty]:
        if metric in self._proportions:
            return self._proportions[metric]
        sample, total = self.sample, self.sample.mass.sum()
        hits = [MEANS[metric.name](model.counter) for model in self.models]
        noises = [sample.noise((each - dot(each, sample.mass) / total) / total) for each in with_delta(hits)]
        typical, heaviest = (Proportion(*np.full(2, sample.unit * times)) for times in (1, sample.heavy))
        found: list[Uncertainty] = [
            replace(
                Binomial.of(metric.compute(model.observed), metric.compute(model.squares), typical, heaviest),
                dependence=noise.dependence,
            )
            for model, noise in zip(self.models, noises, strict=False)
        ]
        if len(hits) == 2:
            gained, lost, changed = (sample.mass[test(*hits)].sum() for test in (np.greater, np.less, np.not_equal))
            unit = np.fmax(divide(sample.square[hits[0] != hits[1]].sum(), changed), sample.unit)
            found.append(Discordant(gained / unit, lost / unit, total / unit, noises[2]))
        self._proportions[metric] = found
        return found

    def _of_linear(self, name: Named, values: Sequence[Floats]) -> list[Uncertainty]:
        each = [self._linear(name, value, model) for value, model in zip(values, self.models, strict=True)]
        nothing = np.zeros(len(self.sample.mass))
        influences = with_delta([nothing if linear.influence is None else linear.influence for linear in each])
        guards = [linear.guard or Guard(0, 0) for linear in each]
        return list(spreads(name.metric, values, list(map(self.sample.noise, influences)), guards, "influence"))

    def _linear(self, name: Named, value: Floats, model: OneModel) -> Linear:
        metric, counter = name.metric, model.counter
        if np.isnan(value):
            return Linear(value)
        if name.average == "micro":
            return model.micro(metric, value)
        if name.average == "samples":
            own = filled(metric, metric.compute(counter.by_cell).value, self.plan)
            return mean_over(self.sample, own, value, metric.low, metric.high)
        if name.average is not None:
            return model.average(metric, value, counter.reported, weighted=name.average == "weighted")
        if metric.name in MEANS:
            return mean_over(self.sample, MEANS[metric.name](counter), value, metric.low, metric.high)
        if metric.name in SLOPES:
            return self._beyond_chance(metric, value, model)
        # Balanced accuracy passes over a class that is not in the truth, whose recall could be anything.
        known = np.flatnonzero(model.observed.classes.actual)
        unknown = 1 - len(known) / max(2, len(np.union1d(known, counter.reported)))
        found, (below, above) = model.average(_RECALL, value, known, weighted=False), room(metric, value)
        assert found.guard is not None
        return replace(found, guard=found.guard._replace(open_below=unknown * below, open_above=unknown * above))

    def _beyond_chance(self, metric: Metric, value: Floats, model: OneModel) -> Linear:
        counter, observed = model.counter, model.observed
        slope, counts = SLOPES[metric.name](observed, value), observed.classes
        # An unseen row matters most among the classes that are rare, common or outermost.
        real = np.flatnonzero(counter.positions >= 0)
        ranked = [
            real[np.argsort(by[real], kind="stable")] for by in (counts.actual, counts.predicted, counter.positions)
        ]
        telling = np.concatenate([order[[0, min(1, len(real) - 1), -1]] for order in ranked])
        moves = slope(telling[:, None], telling) * model.unit[0, telling, None] / observed.total
        # The move of a whole row falls short of its slope, the more so the nearer it comes to the end of the range.
        width, evenly = metric.high - metric.low, self.sample.unit / observed.total
        drop, rise = (
            max(step * width / (step + width), space * evenly / (1 + evenly))
            for step, space in zip(np.maximum([-moves.min(), moves.max()], 0), room(metric, value), strict=True)
        )
        influence = slope(np.asarray(counter.truth), np.asarray(counter.predicted)) / observed.total
        return Linear(value, influence, Guard(drop, rise))
