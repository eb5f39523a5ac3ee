"""How often a chosen threshold misses its condition on new rows, and how far its F1 is from what it will give."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from typing import Any

import numpy as np

import tallymark
from benchmarks.coverage import rates, worst
from benchmarks.populations import KINDS, Population

# The metric, its floor, and the objective.
CONDITIONS = (("precision", 0.9, "recall"), ("recall", 0.9, "precision"), ("f1", 0.5, "f1"))
CASES = [
    (KINDS[kind][place], size)
    for kind, place, size in (
        ("Independent rows", 0, 100),
        ("Independent rows", 0, 1_000),
        ("Independent rows", 1, 300),
        ("Independent rows", 6, 3_000),
        ("Independent rows", 5, 100),
        ("Rare, confident mistakes", 2, 400),
        ("Weights", 1, 1_000),
        ("Weights", 3, 300),
        ("Groups", 0, 30),
        ("Groups", 2, 200),
        ("Groups", 4, 25),
    )
]


def simulate(population: Population, size: int, trials: int) -> list[str]:
    random, whole = np.random.default_rng([population.seed, size]), population.columns
    order = np.argsort(whole["y_score"])
    scores, weight = whole["y_score"][order], whole.get("sample_weight", np.ones(len(order)))[order]
    tp, flagged = (each[::-1].cumsum()[::-1] for each in (weight * whole["y_true"][order], weight))
    truths = {"precision": tp / flagged, "recall": tp / tp[0], "f1": 2 * tp / (flagged + tp[0])}
    best, safe, found, errors = defaultdict(list), defaultdict(list), defaultdict(list), []

    def truth_at(point: Any, metric: str) -> float:
        return truths[metric][scores.searchsorted(point.threshold)]

    for _ in range(trials):
        sample = {key: each for key, each in population.draw(size, random).items() if "pred" not in key}
        sample.pop("baseline_score")
        for metric, floor, objective in CONDITIONS:
            options = {"metrics": [metric], "objective": objective, "require": [f"{metric} >= {floor}"]}
            sweep = tallymark.sweep(**sample, **options, confidence=0.95, max_points=3)
            for outcomes, point in ((best, sweep.best), (safe, sweep.safe)):
                outcomes[metric].append(point is not None and truth_at(point, metric) < floor)
            found[metric].append(sweep.safe is not None)
        if point := sweep.best:
            errors.append([values["f1"] - truth_at(point, "f1") for values in (point.metrics, point.expected)])
    return [
        population.name,
        f"{size:,}",
        worst(rates(best, trials), target=0.999),
        worst(rates(safe, trials)),
        ", ".join(f"{each.share:.0%}" for each in rates(found, trials)),
        *(f"{each:+.3f}" for each in np.mean(errors, axis=0)),
    ]


def tables(trials: int, pool: Executor) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    conditions = ", ".join(f"`{metric} >= {floor}`" for metric, floor, _ in CONDITIONS)
    header = ["Population", "Rows or groups", "`best` misses", "`safe` misses", "`safe` is found"]
    yield (
        f"Thresholds for {conditions}",
        [*header, "Error of the best F1", "Error of `expected`"],
        list(pool.map(simulate, *zip(*CASES, strict=True), [trials] * len(CASES))),
    )
