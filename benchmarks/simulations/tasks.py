"""Intervals and gates for spans, flattened lists and queries. Samples are drawn from a large fixed population."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import cache
from typing import Any

import numpy as np

import tallymark
from benchmarks.coverage import HAIR, rates, worst
from benchmarks.tasks import TAGS, tags

UNITS = 30_000
SPANS = ("precision_micro", "recall_micro", "f1_micro", "f1_macro", "accuracy")
QUERIES = ("average_precision", "reciprocal_rank", "ndcg", "r_precision", "recall_at_k", "hit_rate_at_k")
# The task, how many sentences or queries there are to a group, and how many in a sample.
CASES = [
    *(("spans", 1, size) for size in (30, 100, 1000)),
    ("spans", 10, 300),
    ("flatten", 1, 100),
    *(("ranking", 1, size) for size in (30, 100, 1000)),
    ("ranking", 10, 300),
]


@cache
def population(task: str, together: int) -> tuple[dict[str, np.ndarray], dict[str, Any], dict[str, float]]:
    """Its columns, its options and its true values. Each group has a difficulty of its own, for both models."""
    random = np.random.default_rng(together)
    difficulty = np.repeat(random.beta(0.5, 4, UNITS // together), together)
    if task == "ranking":
        grades = random.choice(3, (UNITS, 20), p=[0.88, 0.08, 0.04])
        shared = random.normal(size=grades.shape)
        scores = [
            (skill - 6 * difficulty[:, None]) * grades + shared + random.normal(0, 0.5, grades.shape)
            for skill in (2, 1.7)
        ]
        columns = {"y_true": grades, "y_score": scores[0].round(1), "baseline_score": scores[1]}
        options, names = {"task": task, "k": 3}, QUERIES
    else:
        sides = tags(random, UNITS, [difficulty, 1.3 * difficulty])
        sides = [TAGS[side] for side in sides] if task == "spans" else sides
        columns = dict(zip(("y_true", "y_pred", "baseline_pred"), sides, strict=True))
        options, names = ({"task": task}, SPANS) if task == "spans" else ({"flatten": True}, SPANS[-2:])
    whole = tallymark.compare(**columns, **options, metrics=names)
    truths = {name: whole.candidate.metrics[name] for name in names}
    return columns, options, truths | {f"delta({name})": whole.delta.metrics[name] for name in names}


def simulate(task: str, together: int, size: int, trials: int) -> list[str]:
    columns, options, truths = population(task, together)
    random = np.random.default_rng([together, size])
    names, checks = list(truths)[: len(truths) // 2], [f"{name} >= {truth + HAIR}" for name, truth in truths.items()]
    missed, passed, failed = (defaultdict(list) for _ in range(3))
    for _ in range(trials):
        rows = (random.integers(0, UNITS // together, (size // together, 1)) * together + np.arange(together)).ravel()
        sample = {role: column[rows] for role, column in columns.items()} | options | {"confidence": 0.95}
        sample |= {"group": np.arange(size) // together} if together > 1 else {}
        compared = tallymark.compare(**sample, metrics=names)
        found = compared.candidate.intervals | {f"delta({key})": each for key, each in compared.delta.intervals.items()}
        for name, check in zip(truths, tallymark.gate(**sample, checks=checks).checks, strict=True):
            missed[name].append(name in found and not found[name].low <= truths[name] <= found[name].high)
            passed[name].append(check.verdict == "pass")
            failed[name].append(check.interval is not None and check.interval.high < truths[name] - HAIR)
    return [
        task + (f", in groups of {together}" if together > 1 else ""),
        f"{size:,}",
        worst(rates(missed, trials), covered=True, target=0.07),
        *(worst(rates(each, trials)) for each in (passed, failed)),
    ]


def tables(trials: int, pool: Executor) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    header = ["Task", "Sentences or queries", "Lowest coverage", "Most wrong passes", "Most wrong failures"]
    yield "Spans and queries", header, list(pool.map(simulate, *zip(*CASES, strict=True), [trials] * len(CASES)))
