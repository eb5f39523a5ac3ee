"""Whole requests over loopback beside the service that a user would write instead, and the Python API beside its peers.

Every comparison first checks that both sides give the same numbers. The exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import rapidstats
from seqeval import metrics as seqeval
from sklearn.metrics import classification_report

import tallymark
from benchmarks import harness, tasks, wide
from benchmarks.baseline import curve_and_areas
from benchmarks.harness import BASELINE, CLASS_NAMES, TALLYMARK, median_seconds, print_table, serving
from benchmarks.targets import MILLION, Data, check_same, encode, judged, missed, ms, sender

REPLICATES = 1000


def named(data: Data) -> Data:
    return {key: CLASS_NAMES[column] for key, column in data.items()}


def requests(rounds: int) -> None:
    cases = [
        (
            "`/report`, 1 million integer labels",
            "/report",
            harness.labels(MILLION),
            {"JSON": 15, "CSV": 10, "Parquet": 35},
        ),
        (
            "`/report`, 1 million string labels",
            "/report",
            named(harness.labels(MILLION)),
            {"JSON": 8, "CSV": 30, "Parquet": 100},
        ),
        (
            "`/sweep`, 1 million distinct scores",
            "/sweep",
            harness.scores(MILLION),
            {"JSON": 13, "CSV": 10, "Parquet": 20},
        ),
        ("`/report`, 1,000 rows", "/report", harness.labels(1000), {"JSON": 5}),
    ]
    table = []
    with serving(TALLYMARK) as ours, serving(BASELINE) as theirs:
        for name, path, data, targets in cases:
            bodies = {form: encode(data, form) for form in targets}
            baseline = sender(theirs, path, bodies["JSON"])
            calls = [sender(ours, path, body, form) for form, body in bodies.items()]
            floors = [sender(theirs, "/floor", body, form) for form, body in bodies.items()]
            expected = json.loads(baseline())
            for call in calls:
                check_same(json.loads(call()), expected)
            slow, *times = median_seconds(
                [baseline, *calls, *floors], rounds, 100 if len(data["y_true"]) < MILLION else 1
            )
            for (form, target), taken, floor in zip(targets.items(), times, times[len(calls) :], strict=False):
                table.append(
                    [name, form, ms(slow), ms(taken), ms(floor), *judged(f"{name}, {form}", slow / taken, target)]
                )
    print_table("Requests", ["Request", "Body", "Baseline (JSON)", "tallymark", "Floor", "Faster by", "Target"], table)


def features(rounds: int) -> None:
    data = harness.labels(MILLION)
    extras = {
        "`confidence=0.95`": ({"confidence": 0.95}, 2),
        "100 slices": ({"slices": {"shop": np.random.default_rng(1).integers(0, 100, MILLION)}}, 3),
    }
    with serving(TALLYMARK) as ours:
        calls = [sender(ours, "/report", encode(data | extra, "JSON")) for extra, _ in [({}, 1), *extras.values()]]
        plain, *times = median_seconds(calls, 2 * rounds)
    table = [
        [name, ms(plain), ms(taken), *judged(name, taken / plain, target, at_most=True)]
        for (name, (_, target)), taken in zip(extras.items(), times, strict=True)
    ]
    print_table(
        "Features, on a 10-class JSON report of 1 million rows", ["With", "Plain", "Time", "Cost", "Target"], table
    )


def in_process(rounds: int) -> None:
    labels, scores, binary = harness.labels(MILLION), harness.scores(MILLION), harness.labels(100_000, 2)
    truth, score = scores["y_true"].astype(bool), scores["y_score"]

    def rapid_curve() -> dict[str, Any]:
        f1 = rapidstats.metrics.confusion_matrix_at_thresholds(truth, score, metrics=["precision", "tpr", "fbeta"])
        best = f1.filter(metric="fbeta").drop_nulls().sort("value").row(-1, named=True)
        return {
            "roc_auc": rapidstats.metrics.roc_auc(truth, score),
            "average_precision": rapidstats.metrics.average_precision(truth, score),
            "best": {"threshold": best["threshold"], "f1": best["value"]},
        }

    def rapid_intervals() -> Any:
        return rapidstats.Bootstrap(iterations=REPLICATES, seed=0).confusion_matrix(
            *(each.astype(bool) for each in binary.values())
        )

    def check_intervals(ours: dict[str, Any], theirs: Any) -> None:
        low, _, high = theirs.mcc
        np.testing.assert_allclose([ours["intervals"]["mcc"][end] for end in ("low", "high")], [low, high], atol=1e-3)

    def reports(data: Data) -> tuple[Callable[[], Any], Callable[[], Any]]:
        return partial(tallymark.report, **data), partial(classification_report, **data, output_dict=True)

    sweep = partial(tallymark.sweep, **scores)
    tagged, ranked = tasks.tagged(MILLION), tasks.ranked(1000, 1000)
    cases = [
        ("Report, 1 million integer labels", "scikit-learn", *reports(labels), check_same, 30),
        ("Report, 1 million string labels", "scikit-learn", *reports(named(labels)), check_same, 30),
        (
            "Curve and both areas, 1 million scores",
            "scikit-learn",
            sweep,
            partial(curve_and_areas, *scores.values()),
            check_same,
            15,
        ),
        ("Curve and both areas, 1 million scores", "rapidstats", sweep, rapid_curve, check_same, 5),
        (
            f"Binary intervals, 100,000 rows, {REPLICATES:,} replicates",
            "rapidstats",
            partial(tallymark.report, **binary, confidence=0.95),
            rapid_intervals,
            check_intervals,
            20,
        ),
        (
            "Spans, 1 million tokens in lists",
            "seqeval",
            partial(tallymark.report, **tagged),
            partial(seqeval.classification_report, **tagged, output_dict=True),
            tasks.check_spans,
            10,
        ),
        (
            "Ranking, 1,000 queries of 1,000 results, in arrays",
            "pytrec_eval, with its dictionaries",
            partial(tallymark.report, **ranked, task="ranking"),
            partial(tasks.trec_eval, **ranked),
            tasks.check_queries,
            1,
        ),
    ]
    table = []
    for name, peer, ours, theirs, check, target in cases:
        check(ours().model_dump(), theirs())
        slow, taken = median_seconds([theirs, ours], rounds)
        table.append([name, peer, ms(slow), ms(taken), *judged(f"{name}, {peer}", slow / taken, target)])
    print_table("Python API", ["Job", "Peer", "Its time", "tallymark", "Faster by", "Target"], table)


def growing_jobs() -> Iterator[tuple[str, str, int, Data]]:
    for rows in (100_000, MILLION, 10 * MILLION):
        yield "`/report`, 10 classes", "/report", rows, harness.labels(rows)
    for rows in (100_000, MILLION, 10 * MILLION):
        yield "`/sweep`", "/sweep", rows, harness.scores(rows)
    for rows in (MILLION, 10 * MILLION):
        yield "`/report`, 60,000 classes", "/report", rows, harness.labels(rows, 60_000)
    for rows in (300_000, 3 * MILLION):
        data = wide.matrix(rows, 10)
        # With all their digits, the larger body would be past the default limit.
        yield "`/report`, scores for 10 classes", "/report", rows, data | {"y_score": data["y_score"].round(3)}


def growth(rounds: int) -> None:
    table, before = [], {}
    for name, path, rows, data in growing_jobs():
        body = encode(data, "JSON")
        # A new server each time, because a process's peak memory never falls.
        with serving(TALLYMARK) as ours:
            sender(ours, "/sweep", encode(harness.scores(20_000), "JSON"))()
            idle = ours.peak_memory()
            (taken,) = median_seconds([sender(ours, path, body)], rounds if len(body) < 50 * MILLION else 3)
            peak = ours.peak_memory() - idle
        step = judged(f"{name}, {rows:,} rows", taken / before[name], 12, at_most=True) if name in before else ["", ""]
        before[name] = taken
        table.append([name, f"{rows:,}", f"{len(body) / 2**20:,.0f} MiB", ms(taken), f"{peak / 2**20:,.0f} MiB", *step])
    print_table(
        "Growth",
        ["Request", "Rows", "JSON body", "Time", "Peak above idle", "Against a tenth of the rows", "Target"],
        table,
    )


def main() -> None:
    parts = {
        each.__name__: each for each in (requests, features, in_process, wide.peers, wide.costs, growth, wide.tenfold)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rounds", type=int, default=9)
    arguments = parser.parse_args()
    print(harness.machine())
    for name in arguments.parts:
        parts[name](arguments.rounds)
    if missed:
        sys.exit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
