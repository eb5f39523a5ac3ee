"""A seeded simulation: how often intervals cover the truth, gates err, and safe thresholds miss."""

import argparse
import math
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

import tallymark
from benchmarks.harness import print_table
from benchmarks.populations import HELD_OUT, TUNED_ON, Population

SIZES = (30, 100, 1_000, 10_000)
SLICES = 20
# How far a model is from the limit of its check.
HAIR = 1e-9
CONDITIONS = (("precision", 0.9, "recall"), ("recall", 0.9, "precision"), ("f1", 0.5, "recall"))


class Rate(NamedTuple):
    """How often something went wrong, for one metric in one scenario."""

    wrong: int
    trials: int
    metric: str = ""

    @property
    def share(self) -> float:
        return self.wrong / self.trials

    def beyond(self, target: float) -> float:
        """Standard errors above the target."""
        return (self.share - target) / math.sqrt(target * (1 - target) / self.trials)


def rates(outcomes: dict[str, list[bool]], trials: int) -> list[Rate]:
    """Values that were undefined in most trials have too few left to give a rate."""
    return [Rate(int(sum(each)), len(each), name) for name, each in outcomes.items() if len(each) >= trials / 2]


def intervals_and_gates(population: Population, rows: int, trials: int) -> list[list[Rate]]:
    """Misses of the 95% interval, wrong passes and wrong failures."""
    random, truths = np.random.default_rng([population.seed, rows]), population.truths
    names = [name for name in truths if not name.startswith("delta")]
    checks = [f"{name} >= {truth + HAIR}" for name, truth in truths.items()]
    missed, passed, failed = (defaultdict(list) for _ in range(3))
    for trial in range(trials):
        sample = population.draw(rows, random) | population.options | {"seed": trial, "confidence": 0.95}
        compared = tallymark.compare(**sample, metrics=names)
        found = compared.candidate.intervals | {
            f"delta({name})": each for name, each in compared.delta.intervals.items()
        }
        for name in found.keys() & truths.keys():
            missed[name].append(not found[name].low <= truths[name] <= found[name].high)
        for name, check in zip(truths, tallymark.gate(**sample, checks=checks).checks, strict=True):
            passed[name].append(check.verdict == "pass")
            if check.interval is not None:
                # Alone, a check fails when its upper bound is under the limit.
                failed[name].append(check.interval.high < truths[name] - HAIR)
    return [rates(each, trials) for each in (missed, passed, failed)]


def sliced_gates(population: Population, rows: int, trials: int) -> list[list[Rate]]:
    """Whole verdicts over 20 slices of `rows` each: wrong passes, and wrong failures."""
    random, passed, failed = np.random.default_rng([population.seed, rows]), defaultdict(list), defaultdict(list)
    slices = {"part": np.arange(rows * SLICES) % SLICES}
    for trial in range(trials):
        sample = population.draw(rows * SLICES, random) | population.options | {"seed": trial, "confidence": 0.95}
        name = ("accuracy", "f1_macro", "delta(accuracy)")[trial % 3]
        for outcomes, verdict, hair in ((passed, "pass", HAIR), (failed, "fail", -HAIR)):
            gate = tallymark.gate(
                **sample, slices=slices, checks=[f"{name} >= {population.truths[name] + hair} by part"]
            )
            outcomes["all"].append(gate.verdict == verdict)
    return [rates(each, trials) for each in (passed, failed)]


def thresholds(population: Population, rows: int, trials: int) -> list[list[Rate]]:
    """How often `best` and `safe` miss their condition in the population, and how often `safe` is found."""
    random, whole = np.random.default_rng([population.seed, rows]), population.columns
    weight, positive = whole.get("sample_weight", 1.0), whole["y_true"] == 1
    best, safe, found = (defaultdict(list) for _ in range(3))

    def truth_at(threshold: float, metric: str) -> float:
        flagged = whole["y_score"] >= threshold
        tp, predicted, actual = (np.sum(weight * each) for each in (flagged & positive, flagged, positive))
        return tp / {"precision": predicted, "recall": actual, "f1": (predicted + actual) / 2}[metric]

    for _ in range(trials):
        sample = {
            key: column
            for key, column in population.draw(rows, random).items()
            if key in ("y_true", "y_score", "sample_weight")
        }
        for metric, floor, objective in CONDITIONS:
            sweep = tallymark.sweep(
                **sample, metrics=[metric], objective=objective, require=[f"{metric} >= {floor}"], confidence=0.95
            )
            for outcomes, point in ((best, sweep.best), (safe, sweep.safe)):
                outcomes[metric].append(point is not None and truth_at(point.threshold, metric) < floor)
            found[metric].append(sweep.safe is not None)
    return [rates(each, trials) for each in (best, safe, found)]


def worst(found: list[Rate], *, covered: bool = False, target: float = 0.05) -> str:
    """The metric that went wrong most. A star marks one over its target by more than three standard errors."""
    rate = max(found, key=lambda each: each.share)
    return f"{1 - rate.share if covered else rate.share:.1%}{'*' * (rate.beyond(target) > 3)} {rate.metric}"


def coverage_row(missed: list[Rate], passed: list[Rate], failed: list[Rate]) -> list[str]:
    shares = [1 - rate.share for rate in missed]
    return [
        worst(missed, covered=True, target=0.07),
        f"{np.median(shares):.1%}",
        f"{max(shares):.1%} {missed[np.argmax(shares)].metric}",
        worst(passed),
        worst(failed),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--parts", nargs="+", default=["intervals", "slices", "thresholds"])
    parser.add_argument("--tuned-only", action="store_true", help="leave the held-out populations unseen")
    arguments = parser.parse_args()
    populations = TUNED_ON if arguments.tuned_only else TUNED_ON + HELD_OUT
    binary = [each for each in populations if each.binary]
    # Large samples of many score columns cost the most, and are where the normal curve is least in doubt.
    scenarios = [
        (each, rows) for each in populations for rows in SIZES if each.binary or rows * len(each.shares) <= 30_000
    ]
    parts = {
        "intervals": (
            intervals_and_gates,
            scenarios,
            ["Lowest coverage", "Median", "Highest", "Most wrong passes", "Most wrong failures"],
            coverage_row,
        ),
        "slices": (
            sliced_gates,
            [(each, rows) for each in binary[:3] for rows in (50, 1_000)],
            ["Wrong passes", "Wrong failures"],
            lambda *found: [worst(each).removesuffix(" all") for each in found],
        ),
        "thresholds": (
            thresholds,
            [(each, rows) for each in binary for rows in SIZES],
            ["best misses", "safe misses", "safe is found"],
            lambda best, safe, found: [
                worst(best, target=0.999),
                worst(safe),
                " ".join(f"{each.share:.0%}" for each in found),
            ],
        ),
    }
    with ProcessPoolExecutor() as pool:
        for part in arguments.parts:
            simulate, cases, header, row = parts[part]
            results = pool.map(simulate, *zip(*cases, strict=True), [arguments.trials] * len(cases))
            table = [[each.name, f"{rows:,}", *row(*found)] for (each, rows), found in zip(cases, results, strict=True)]
            print_table(f"{part}, {arguments.trials:,} trials", ["Population", "Rows", *header], table)


if __name__ == "__main__":
    main()
