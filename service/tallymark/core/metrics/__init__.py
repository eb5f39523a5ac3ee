"""The table of metrics. Requests, the catalog, the sweep, the gate and the law tests all read it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from tallymark.core.metrics import of_decisions, of_labels, of_operating_points, of_ranking, of_scores
from tallymark.core.metrics.definition import Metric

AVERAGES = ("macro", "micro", "weighted", "samples")

METRICS: Mapping[str, Metric] = MappingProxyType(
    {
        each.name: each
        for module in (of_labels, of_decisions, of_ranking, of_operating_points, of_scores)
        for each in vars(module).values()
        if isinstance(each, Metric)
    }
)


class Named(NamedTuple):
    """A metric, or one of its averages."""

    metric: Metric
    average: str | None = None

    @property
    def key(self) -> str:
        return self.metric.name if self.average is None else f"{self.metric.name}_{self.average}"


# Every spelling that input may use, aliases included.
NAMES: Mapping[str, Named] = MappingProxyType(
    {
        name if average is None else f"{name}_{average}": Named(metric, average)
        for metric in METRICS.values()
        for name in (metric.name, *metric.aliases)
        for average in (None, *(AVERAGES if metric.per_class else ()))
    }
)

# What a check or a requirement may limit.
CHECKABLE: Mapping[str, Named] = MappingProxyType(
    {**NAMES, **{name: Named(metric) for name, metric in of_decisions.COUNTS.items()}}
)
