"""Seeded simulations of how often intervals miss the truth and gates err. It runs every file in simulations/."""

import argparse
import math
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import NamedTuple

from benchmarks.harness import ROOT, print_table

# How far a model is from the limit of its check.
HAIR = 1e-9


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


def worst(found: list[Rate], *, covered: bool = False, target: float = 0.05) -> str:
    """The metric that went wrong most. A star marks one over its target by more than three standard errors."""
    rate = max(found, key=lambda each: each.share)
    return f"{1 - rate.share if covered else rate.share:.1%}{'*' * (rate.beyond(target) > 3)} {rate.metric}".strip()


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules([str(ROOT / "benchmarks" / "simulations")])]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--parts", nargs="+", default=names, choices=names)
    arguments = parser.parse_args()
    print(f"# Simulations\n\nThe output of `make simulate`, with {arguments.trials:,} trials.")
    print("[The manual](../docs/statistics.md#measured-error-rates) says how to read it.")
    with ProcessPoolExecutor() as pool:
        for name in arguments.parts:
            for table in import_module(f"benchmarks.simulations.{name}").tables(arguments.trials, pool):
                print_table(*table)


if __name__ == "__main__":
    main()
