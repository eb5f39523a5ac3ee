"""The table of metrics. Requests, the catalog, the sweep, the gate and the law tests all read it."""

from collections.abc import Mapping
from types import MappingProxyType, ModuleType
from typing import NamedTuple

from tallymark.core.metrics import of_decisions, of_labels, of_operating_points, of_queries, of_ranking, of_scores
from tallymark.core.metrics.definition import Metric

AVERAGES = ("macro", "micro", "weighted", "samples")


def _metrics_in(*modules: ModuleType) -> dict[str, Metric]:
    return {each.name: each for module in modules for each in vars(module).values() if isinstance(each, Metric)}


QUERY_METRICS: Mapping[str, Metric] = MappingProxyType(_metrics_in(of_queries))
_OF_CLASSES = _metrics_in(of_labels, of_decisions, of_ranking, of_operating_points, of_scores)
# Some names are in both. They mean a metric of classes, unless the task is ranking.
METRICS: Mapping[str, Metric] = MappingProxyType(
    _OF_CLASSES | {name: each for name, each in QUERY_METRICS.items() if name not in _OF_CLASSES}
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


def named(name: str, task: str) -> Named:
    """What a name means in this task."""
    return Named(QUERY_METRICS[name]) if task == "ranking" and name in QUERY_METRICS else CHECKABLE[name]
