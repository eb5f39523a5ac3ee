"""Bodies to send, and ratios held to their targets."""

import io
import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from benchmarks.harness import Server, post

MILLION = 1_000_000
MEDIA_TYPES = {"JSON": "application/json", "CSV": "text/csv", "Parquet": "application/vnd.apache.parquet"}
Data = dict[str, Any]
missed: list[str] = []


def encode(data: Data, form: str) -> bytes:
    if form == "JSON":
        return json.dumps(data, default=np.ndarray.tolist).encode()
    sink = io.BytesIO()
    if form == "CSV":
        pyarrow.csv.write_csv(pa.table(data), sink, pyarrow.csv.WriteOptions(quoting_style="none"))
    else:
        pyarrow.parquet.write_table(pa.table(data), sink)
    return sink.getvalue()


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 0}f} ms"


def judged(name: str, ratio: float, target: float, *, at_most: bool = False) -> list[str]:
    met = ratio <= target if at_most else ratio >= target
    missed.extend([] if met else [name])
    return [f"{ratio:.1f}×", f"{'≤' if at_most else '≥'} {target}×{'' if met else ' MISSED'}"]


def check_same(ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    if "best" in theirs:
        pairs = [(ours["metrics"][name], theirs[name]) for name in ("roc_auc", "average_precision")]
        pairs += [
            (ours["best"]["metrics"]["f1"], theirs["best"]["f1"]),
            (ours["best"]["threshold"], theirs["best"]["threshold"]),
        ]
    else:
        names = {"precision": "precision", "recall": "recall", "f1": "f1-score"}
        pairs = [(ours["metrics"]["accuracy"], theirs["accuracy"])]
        for name, their_name in names.items():
            pairs += [(each["metrics"][name], theirs[each["label"]][their_name]) for each in ours["classes"]]
            pairs += [
                (ours["metrics"][f"{name}_{mean}"], theirs[f"{mean} avg"][their_name]) for mean in ("macro", "weighted")
            ]
    if not all(math.isclose(a, b, rel_tol=0, abs_tol=1e-12) for a, b in pairs):
        raise AssertionError(f"the numbers differ: {pairs}")


def sender(server: Server, path: str, body: bytes, form: str = "JSON") -> Callable[[], bytes]:
    """Keeps its connection, and opens another if the server has closed it as idle."""
    connection = server.connect()

    def send() -> bytes:
        try:
            return post(connection, path, body, MEDIA_TYPES[form])
        except ConnectionError:
            connection.close()
            return post(connection, path, body, MEDIA_TYPES[form])

    return send
