"""Jobs with many classes, slices, groups or models: beside peers, beside simpler jobs, and at ten times the size."""

import json
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics

import tallymark
from benchmarks import harness
from benchmarks.harness import TALLYMARK, median_seconds, print_table, serving
from benchmarks.targets import MILLION, Data, check_same, encode, judged, ms, sender

TOP_5 = {"metrics": ["top_k_accuracy"], "k": 5}


def matrix(rows: int, classes: int) -> Data:
    """Probabilities with all their digits, from a model that favours the true class."""
    random = np.random.default_rng(0)
    truth = random.permutation(rows) % classes
    scores = random.normal(size=(rows, classes))
    scores[np.arange(rows), truth] += 2
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return {"y_true": truth, "y_score": scores}


def sliced(rows: int) -> Data:
    return harness.labels(rows, 60) | {"slices": {"shop": np.random.default_rng(1).integers(0, 200, rows)}}


def multilabel(rows: int) -> Data:
    random = np.random.default_rng(0)
    truth = random.random((rows, 50)) < 0.1
    return {"y_true": truth, "y_pred": truth ^ (random.random(truth.shape) < 0.02), "task": "multilabel"}


def _scikit_report(y_true: np.ndarray, y_score: np.ndarray) -> dict[str, Any]:
    return metrics.classification_report(y_true, y_score.argmax(axis=1), output_dict=True, zero_division=0) | {
        "roc_auc_macro": metrics.roc_auc_score(y_true, y_score, multi_class="ovr"),
        "average_precision_macro": metrics.average_precision_score(y_true, y_score),
    }


def _check_areas(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    check_same(ours, theirs)
    for name in ("roc_auc_macro", "average_precision_macro"):
        np.testing.assert_allclose(ours["metrics"][name], theirs[name], rtol=1e-12)


def peers(rounds: int) -> None:
    scored, many, tall = matrix(10_000, 1000), harness.labels(MILLION, 60_000), matrix(300_000, 10)
    body = encode(tall, "JSON")

    def parse_only() -> Data:
        return {key: np.asarray(values) for key, values in json.loads(body).items()}

    def row(name: str, peer: str, ours: Callable[[], Any], theirs: Callable[[], Any], target: float) -> list[str]:
        slow, taken = median_seconds([theirs, ours], min(rounds, 5))
        return [name, peer, ms(slow), ms(taken), *judged(name, slow / taken, target)]

    report, scikit_report = partial(tallymark.report, **scored), partial(_scikit_report, **scored)
    top, scikit_top = partial(report, **TOP_5), partial(metrics.top_k_accuracy_score, **scored, k=5)
    classes = partial(tallymark.report, **many)
    scikit_classes = partial(metrics.classification_report, **many, output_dict=True, zero_division=0)
    _check_areas(report().model_dump(), scikit_report())
    np.testing.assert_allclose(top().metrics["top_k_accuracy"], scikit_top(), rtol=1e-12)
    check_same(classes().model_dump(), scikit_classes())
    table = [
        row("Report, 10,000 rows of 1,000 scores", "scikit-learn's report and both areas", report, scikit_report, 15),
        row("Top-5 accuracy on the same", "scikit-learn", top, scikit_top, 5),
        row("Report, 1 million rows of 60,000 classes", "scikit-learn", classes, scikit_classes, 5),
    ]
    with serving(TALLYMARK) as server:
        send = sender(server, "/report", body)
        _check_areas(json.loads(send()), _scikit_report(**tall))
        peer = "only `json.loads` and `np.asarray`"
        table.append(row("A whole request, 300,000 rows of 10 scores in JSON", peer, send, parse_only, 3.5))
    print_table("Wide jobs", ["Job", "Peer", "Its time", "tallymark", "Faster by", "Target"], table)


def costs(rounds: int) -> None:
    slices, lists, rows = sliced(200_000), multilabel(50_000), harness.labels(MILLION)
    sure = partial(tallymark.report, **rows, confidence=0.95)
    random = np.random.default_rng(2)
    guesses = random.integers(0, 10, MILLION)
    models = {str(each): np.where(random.random(MILLION) < 0.8, rows["y_true"], guesses) for each in range(10)}
    groups, scored = random.integers(0, 100_000, MILLION), harness.scores(MILLION)
    sure_of_scores = partial(tallymark.report, **scored, confidence=0.95)
    scores = {str(each): scored["y_score"] * random.uniform(0.5, 1, MILLION) for each in range(10)}
    cases = [
        (
            "`confidence` on 200,000 rows in 200 slices of 60 classes",
            "the same without",
            partial(tallymark.report, **slices, confidence=0.95),
            partial(tallymark.report, **slices),
            8,
        ),
        (
            "A gate on `f1_micro`, 50,000 rows of 50 labels",
            "the report",
            partial(tallymark.gate, **lists, checks="f1_micro >= 0.5"),
            partial(tallymark.report, **lists),
            3,
        ),
        (
            "Intervals on 1 million scores in 100,000 groups",
            "the same without groups",
            partial(sure_of_scores, group=groups),
            sure_of_scores,
            3,
        ),
        ("The same on labels alone", "the same without groups", partial(sure, group=groups), sure, 3),
        (
            "A leaderboard of ten models on 1 million scores",
            "one report with intervals",
            partial(tallymark.leaderboard, scored["y_true"], scores),
            sure_of_scores,
            10,
        ),
        (
            "Ten models on labels alone",
            "one report with intervals",
            partial(tallymark.leaderboard, rows["y_true"], models),
            sure,
            10,
        ),
    ]
    table = []
    for name, against, job, simpler, target in cases:
        plain, taken = median_seconds([simpler, job], min(rounds, 5))
        table.append([name, against, ms(plain), ms(taken), *judged(name, taken / plain, target, at_most=True)])
    print_table("What features cost, in process", ["Job", "Against", "Its time", "Time", "Cost", "Target"], table)


def _peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def tenfold(rounds: int) -> None:
    """A sort grows a little faster than its rows, and so does anything that no longer fits the cache."""
    jobs: dict[str, Callable[[int], Callable[[], object]]] = {
        "Report, 10,000 rows of 1,000 scores": lambda n: partial(tallymark.report, **matrix(10_000 * n, 1000)),
        "Top-5 accuracy on the same": lambda n: partial(tallymark.report, **matrix(10_000 * n, 1000), **TOP_5),
        "`confidence` on 200,000 rows in 200 slices": lambda n: partial(
            tallymark.report, **sliced(200_000 * n), confidence=0.95
        ),
        "A gate on 50,000 rows of 50 labels": lambda n: partial(
            tallymark.gate, **multilabel(50_000 * n), checks="f1_micro >= 0.5"
        ),
    }
    table = []
    for name, sized in jobs.items():
        calls = [sized(1), sized(10)]
        (small, large), peaks = median_seconds(calls, min(rounds, 3)), list(map(_peak_bytes, calls))
        time = judged(f"{name}, tenfold time", large / small, 13, at_most=True)
        memory = judged(f"{name}, tenfold memory", peaks[1] / peaks[0], 11, at_most=True)
        table.append([name, ms(large), *time, f"{peaks[1] / 2**20:,.0f} MiB", *memory])
    header = ["Job", "Time", "Grew by", "Target", "Peak allocated", "Grew by", "Target"]
    print_table("At ten times the rows, in process", header, table)
