"""Picks the metrics and the rows of a result that a reader should see first."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from tallymark.core.arrays import Floats
from tallymark.core.counts import Counts
from tallymark.core.metrics import METRICS, NAMES
from tallymark.core.thresholds import parts_at
from tallymark.render.cells import FOUR_COUNTS
from tallymark.schemas.results import Interval, Values

T = TypeVar("T")
_KEY_METRICS = ("accuracy", "precision", "recall", "f1", "roc_auc", "average_precision")


class Measured(Protocol):
    metrics: Values
    intervals: dict[str, Interval]


def key_metrics(keys: Iterable[str], most: int = len(_KEY_METRICS)) -> list[str]:
    """The metrics to look at first: each one for the positive class if there is one, else its macro average."""
    chosen = {NAMES[key].metric.name: key for key in keys if NAMES[key].average == "macro"}
    chosen |= {key: key for key in keys if NAMES[key].average is None}
    return [chosen[name] for name in dict.fromkeys([*_KEY_METRICS, *METRICS]) if name in chosen][:most]


def counts_of(entries: Sequence[Any]) -> Counts:
    return Counts.of(np.array([[getattr(entry, key) for entry in entries] for key in FOUR_COUNTS], dtype=np.float64))


def from_counts(name: str, counts: Counts) -> Floats:
    """A metric by the core's own formula. NaN where it is undefined."""
    value: Floats = parts_at(METRICS[name], counts).value
    return value


def badness(key: str, value: float | None) -> float:
    """Sorts the worst value last, and an undefined one first."""
    if value is None:
        return -np.inf
    return value if key == "cost" or NAMES[key].metric.better == "lower" else -value


def worst_of(items: Sequence[T], most: int, how_bad: Callable[[T], float]) -> Sequence[T]:
    """All the items in their own order if they are few, else the worst, from the very worst on."""
    return items if len(items) <= most else sorted(items, key=how_bad, reverse=True)[:most]
