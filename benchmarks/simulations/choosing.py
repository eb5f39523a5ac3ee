"""How often the choice of a model, a weak slice, an operating point or a cost goes wrong, where the truth is known."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

import tallymark

Table = tuple[str, list[str], list[list[str]]]
LEVEL = 0.95
# What is ranked by, how many models, rows and rows to a group there are, and the share of positives.
BOARDS = [
    ("f1", 2, 200, 1, 0.3),
    ("f1", 6, 100, 1, 0.1),
    ("accuracy", 6, 2000, 1, 0.3),
    ("roc_auc", 6, 1000, 1, 0.3),
    ("accuracy", 4, 600, 20, 0.3),
]
# Rows, slices, rows to a group, and whether there are weights.
SHOPS = [(300, 10, 1, False), (5000, 20, 1, False), (2000, 10, 1, True), (2000, 10, 20, False)]
# `at`, the rows, and the share of positives.
POINTS = [(0.9, 100, 0.3), (0.9, 1500, 0.3), (0.99, 300, 0.3), (0.5, 1000, 0.05)]
AT_METRICS = ["recall_at_specificity", "specificity_at_recall", "recall_at_precision", "precision_at_recall"]


def noise(random: np.random.Generator, rows: int, per_group: int) -> Any:
    """Standard normal, with half of its variance shared within each group."""
    return (random.normal(size=rows) + np.repeat(random.normal(size=rows // per_group), per_group)) / np.sqrt(2)


def groups(rows: int, per_group: int) -> Any:
    return np.arange(rows) // per_group if per_group > 1 else None


def equal_models(rank_by: str, models: int, rows: int, per_group: int, share: float, seed: int) -> list[float]:
    """All models are equally good, and some err more alike than others."""
    random = np.random.default_rng(seed)
    truth, common = noise(random, rows, per_group) > {0.3: 0.524, 0.1: 1.282}[share], noise(random, rows, per_group)
    scores = {
        str(model): 2 * truth + alike * common + np.sqrt(1 - alike**2) * noise(random, rows, per_group)
        for model, alike in enumerate(np.linspace(0.3, 0.9, models))
    }
    options = {"rank_by": rank_by, "metrics": [rank_by], "threshold": 1, "group": groups(rows, per_group)}
    board = tallymark.leaderboard(truth, scores, **options, confidence=LEVEL)
    ruled_out = [not model.tied_with_best for model in board.models]
    return [float(np.mean(ruled_out)), any(ruled_out)]


def equal_shops(rows: int, shops: int, per_group: int, weighted: bool, seed: int) -> list[float]:
    random = np.random.default_rng(seed)
    truth, wrong = random.random(rows) < 0.3, noise(random, rows, per_group) > 1.2
    result = tallymark.report(
        truth,
        truth ^ wrong,
        slices={"shop": np.repeat(random.integers(0, shops, rows // per_group), per_group)},
        sample_weight=random.lognormal(0, 1, rows) if weighted else None,
        group=groups(rows, per_group),
        metrics=["accuracy"],
        confidence=LEVEL,
    )
    return [bool(result.weak_slices)]


def scored(rows: int, share: float, seed: int) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    truth = np.arange(rows) < max(2, random.binomial(rows, share))
    amounts = {"cost_fp": 5, "cost_fn_by": random.lognormal(3, 1, rows)}
    return {"y_true": truth, "y_score": random.normal(2.0 * truth), "threshold": 1, **amounts}


@cache
def true_values(at: float, share: float) -> dict[str, float]:
    """Exact, for scores that are normal about 0 and about 2. The cost is that of one row."""
    from scipy.special import ndtr

    cuts = np.linspace(-5, 8, 200_001)
    recall, specificity = ndtr(2 - cuts), ndtr(cuts)
    precision = share * recall / (share * recall + (1 - share) * ndtr(-cuts))
    pairs = [(recall, specificity), (specificity, recall), (recall, precision), (precision, recall)]
    found = {name: goal[limited >= at].max() for name, (goal, limited) in zip(AT_METRICS, pairs, strict=True)}
    return found | {"cost": ndtr(-1) * ((1 - share) * 5 + share * np.exp(3.5))}


def decisions(at: float, rows: int, share: float, seed: int) -> list[float]:
    """For each metric: whether its interval covers the truth, and whether a check passes that is just out of reach."""
    truth = true_values(at, share) | {"cost": true_values(at, share)["cost"] * rows}
    checks = [f"{name} {'<' if name == 'cost' else '>'} {value}" for name, value in truth.items()]
    options = scored(rows, share, seed) | {"at": at, "confidence": LEVEL}
    intervals = tallymark.report(**options, metrics=list(truth)).intervals
    verdicts = [check.verdict for check in tallymark.gate(**options, checks=checks).checks]
    return [
        each
        for (name, value), verdict in zip(truth.items(), verdicts, strict=True)
        for each in (intervals[name].low <= value <= intervals[name].high, verdict == "pass")
    ]


def tables(trials: int, pool: Any) -> Iterator[Table]:
    def rates(trial: Any, case: tuple[Any, ...]) -> list[str]:
        return [f"{rate:.1%}" for rate in np.mean(list(pool.map(partial(trial, *case), range(trials))), axis=0)]

    yield (
        "Equally good models",
        ["Ranked by", "Models", "Rows", "Rows a group", "Positives", "A given one is ruled out", "Any is"],
        [[*map(str, case[:4]), f"{case[4]:.0%}", *rates(equal_models, case)] for case in BOARDS],
    )
    yield (
        "Equally good slices",
        ["Rows", "Slices", "Rows a group", "Weights", "Any is called weak"],
        [[*map(str, case[:3]), "lognormal" if case[3] else "", *rates(equal_shops, case)] for case in SHOPS],
    )
    found = [(case, iter(rates(decisions, case))) for case in POINTS]
    yield (
        "Operating points and cost: intervals that cover, and checks that wrongly pass",
        ["`at`", "Rows", "Positives", *(f"`{name}`" for name in (*AT_METRICS, "cost"))],
        [
            [str(at), str(rows), f"{share:.0%}", *map(", ".join, zip(each, each, strict=True))]
            for (at, rows, share), each in found
        ],
    )
