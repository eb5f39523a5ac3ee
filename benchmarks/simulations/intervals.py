"""For each kind of data: how often intervals cover the truth, how often gates err, and how soon they decide."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import tallymark
from benchmarks.coverage import HAIR, Rate, rates, worst
from benchmarks.populations import KINDS, Population
from tallymark.core.estimates import Estimate, Plan
from tallymark.core.evaluation import evaluate
from tallymark.core.metrics import NAMES
from tallymark.core.rows import LabelSets, Model, Rows
from tallymark.core.uncertainty.groups import too_few

LOSSES = ("log_loss", "brier")
COLUMNS = ["Lowest coverage", "Median coverage", "Most wrong passes", "Most wrong failures", "Median power"]
SLICES = 20


class Found(NamedTuple):
    missed: list[Rate]
    passed: list[Rate]
    failed: list[Rate]
    # How often a model that is truly two standard errors past its limit passes.
    power: list[Rate]


def rows_of(population: Population, sample: dict[str, np.ndarray]) -> Rows:
    """As a request would make them. Going straight to the core saves two thirds of the time."""

    def answers(key: str) -> Any:
        given = sample[key]
        return LabelSets.of_pairs(*given.nonzero(), len(given)) if population.multilabel else given

    def model(prefix: str) -> Model:
        if (scores := sample.get(f"{prefix}_score")) is None:
            return Model(answers(f"{prefix}_pred"))
        return Model(answers(f"{prefix}_pred"), scores.reshape(len(scores), -1), [1] if population.binary else classes)

    classes = range(len(population.shares))
    return Rows(
        "binary" if population.binary else "multilabel" if population.multilabel else "multiclass",
        list(map(str, classes)),
        answers("y_true"),
        (model("y"), model("baseline")),
        positive=1 if population.binary else None,
        selected=np.array(classes),
        weight=sample.get("sample_weight"),
        group=sample.get("group"),
    )


def estimates_of(rows: Rows, names: Sequence[str]) -> dict[str, Estimate]:
    """The candidate's values and the differences, where they are defined."""
    wanted = [NAMES[name] for name in names]
    plan = Plan(list(dict.fromkeys(name.metric for name in wanted)), intervals=True, wanted=frozenset(wanted))
    candidate, _, delta = evaluate(rows, plan)
    found = {
        key: view.estimates[name][rows.positive] if name.metric.per_class and not name.average else view.estimates[name]
        for name in wanted
        for key, view in ((name.key, candidate), (f"delta({name.key})", delta))
    }
    return {key: each for key, each in found.items() if each.uncertainty and not each.undefined}


def simulate(population: Population, size: int, trials: int) -> Found:
    random, truths = np.random.default_rng([population.seed, size]), population.truths
    names, seen = [name for name in truths if name in NAMES], defaultdict(list)
    for _ in range(trials):
        rows = rows_of(population, population.draw(size, random))
        for name, estimate in estimates_of(rows, names).items():
            shown, judged = estimate.uncertainty.bounds(0.025), estimate.uncertainty.bounds(0.05, strict=True)
            seen[name].append((estimate.value, *shown[:2], *judged[:2], not too_few(rows)))
    missed, passed, failed, power = {}, {}, {}, {}
    for name, each in seen.items():
        *ends, enough = np.transpose([trial for trial in each if np.isfinite(trial).all()]).reshape(6, -1)
        # Measured from the truth, and turned so that higher is better.
        value, *ends = (np.array(ends) - truths[name]) * (-1 if any(loss in name for loss in LOSSES) else 1)
        (low, high), (worst_case, best_case) = np.sort(ends[:2], axis=0), np.sort(ends[2:], axis=0)
        missed[name], failed[name] = (low > HAIR) | (high < -HAIR), (best_case < -HAIR) & (enough > 0)
        passed[name], power[name] = ((worst_case >= limit) & (enough > 0) for limit in (HAIR, -2 * value.std()))
    return Found(*(rates(each, trials) for each in (missed, passed, failed, power)))


def of_population(population: Population, trials: int) -> list[Found]:
    # A copy, so that its columns are freed afterwards.
    population = replace(population)
    return [simulate(population, size, trials) for size in population.sizes]


def summary(cases: Sequence[Found]) -> list[str]:
    missed, passed, failed, power = ([rate for part in parts for rate in part] for parts in zip(*cases, strict=True))
    return [
        worst(missed, covered=True, target=0.07),
        f"{1 - np.median([rate.share for rate in missed]):.1%}",
        worst(passed),
        worst(failed),
        f"{np.median([rate.share for rate in power]):.0%}",
    ]


def widest(case: Found) -> str:
    rate = min(case.missed, key=lambda each: each.share)
    return f"{1 - rate.share:.1%} {rate.metric}"


def sliced_gates(population: Population, rows: int, trials: int) -> list[str]:
    """Whole verdicts over many slices of `rows` each, which are all just under the limit or all just over it."""
    random, passed, failed = np.random.default_rng([population.seed, rows]), 0, 0
    options = population.options | {"slices": {"part": np.arange(rows * SLICES) % SLICES}, "confidence": 0.95}
    for trial in range(trials):
        sample, name = population.draw(rows * SLICES, random), ("accuracy", "f1_macro", "delta(accuracy)")[trial % 3]
        check = f"{name} >= {population.truths[name]} by part"
        verdict = tallymark.gate(**sample, **options, checks=[check]).verdict
        passed, failed = passed + (verdict == "pass"), failed + (verdict == "fail")
    return [population.name, f"{rows:,}", *(worst([Rate(count, trials)]) for count in (passed, failed))]


def rows_needed(population: Population, rows: int, trials: int) -> list[str]:
    """A check is inconclusive on some rows. How often is it settled by as many rows like them as it asks for?"""
    random, settled = np.random.default_rng([population.seed, rows]), defaultdict(list)
    for trial in range(trials):
        sample, name = population.draw(rows, random), ("accuracy", "f1_macro", "roc_auc", "delta(f1)")[trial % 4]
        value = tallymark.gate(**sample, checks=[f"{name} >= 0"]).checks[0].value
        options = {"checks": [f"{name} >= {value + random.choice([-0.02, 0.02])}"], "confidence": 0.95}
        if needed := tallymark.gate(**sample, **options).checks[0].rows_needed:
            again = random.integers(0, rows, needed)
            verdict = tallymark.gate(**{key: each[again] for key, each in sample.items()}, **options).verdict
            settled[name].append(verdict != "inconclusive")
    return [population.name, f"{rows:,}", ", ".join(f"{np.mean(each):.0%} {name}" for name, each in settled.items())]


def tables(trials: int, pool: Executor) -> Iterator[tuple[str, list[str], list[Any]]]:
    tasks = {kind: [pool.submit(of_population, each, trials) for each in listed] for kind, listed in KINDS.items()}
    found = {kind: [task.result() for task in each] for kind, each in tasks.items()}
    by_kind = [[kind, *summary([case for cases in each for case in cases])] for kind, each in found.items()]
    yield "Intervals and gates: the worst case of each kind of data", ["Data", *COLUMNS], by_kind
    yield (
        "Intervals and gates: every population",
        ["Data", "Population", "Tuned on", "Rows or groups", *COLUMNS, "Highest coverage"],
        [
            [kind, population.name, "no" if population.seed else "yes", f"{size:,}", *summary([case]), widest(case)]
            for kind, populations in KINDS.items()
            for population, cases in zip(populations, found[kind], strict=True)
            for size, case in zip(population.sizes, cases, strict=True)
        ],
    )
    plain = KINDS["Independent rows"]
    sliced = [pool.submit(sliced_gates, each, rows, trials) for each in plain[:2] for rows in (50, 500)]
    needed = [pool.submit(rows_needed, each, 200, 2 * trials) for each in (plain[0], KINDS["Weights"][0])]
    header = ["Population", "Rows a slice", "Wrong passes", "Wrong failures"]
    yield f"Gates across {SLICES} slices", header, [task.result() for task in sliced]
    yield "rows_needed", ["Population", "Rows", "Settled by that many"], [task.result() for task in needed]
