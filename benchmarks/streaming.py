"""A report on a large file of labels, beside just reading its columns with pyarrow. Each runs in its own process."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet

from benchmarks.harness import CLASS_NAMES, labels, machine, print_table

MOST_MEMORY = 500 * 2**20
MOST_RATIO = 2
_PIECE = 2**20
_READ = {
    "parquet": "import sys, pyarrow.parquet as p; p.ParquetFile(sys.argv[1]).read(['y_true', 'y_pred'])",
    "csv": "import sys, pyarrow.csv as c; c.read_csv(sys.argv[1])",
}
# A child's peak starts from its parent's size, so a small process of its own starts each one and measures it.
_MEASURE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)"
)


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak: int
    output: bytes


def write(path: Path, rows: int, *, named: bool) -> dict[str, int]:
    """Gives the true positives of each class, counted here as a check on the report."""
    names = pa.array(CLASS_NAMES if named else np.arange(len(CLASS_NAMES)))
    schema = pa.schema({"y_true": names.type, "y_pred": names.type})
    unquoted = csv.WriteOptions(quoting_style="none")
    hits = np.zeros(len(names), np.int64)
    is_csv = path.suffix == ".csv"
    with csv.CSVWriter(path, schema, write_options=unquoted) if is_csv else parquet.ParquetWriter(path, schema) as file:
        for start in range(0, rows, _PIECE):
            piece = labels(min(_PIECE, rows - start), seed=start)
            hits += np.bincount(piece["y_true"][piece["y_true"] == piece["y_pred"]], minlength=len(names))
            file.write_table(pa.table({name: names.take(codes) for name, codes in piece.items()}))
    return dict(zip(map(str, names.to_pylist()), hits.tolist(), strict=True))


def run(arguments: Sequence[str | Path]) -> Run:
    start, cpu_start = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run([sys.executable, "-S", "-c", _MEASURE, sys.executable, *arguments], capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode())
    peak = int(done.stderr.split()[-1]) * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - start, sum(os.times()[2:4]) - cpu_start, peak, done.stdout)


def measure(folder: Path, form: str, rows: int, rounds: int, *, named: bool) -> tuple[list[str], bool]:
    path = folder / f"labels.{form}"
    hits = write(path, rows, named=named)
    commands = ["-c", _READ[form], path], ["-m", "tallymark", "report", path, "--format", "json"]
    reads, reports = zip(*([run(command) for command in commands] for _ in range(rounds)), strict=True)
    path.unlink()
    result = json.loads(reports[0].output)
    if (result["rows"], {each["label"]: each["tp"] for each in result["classes"]}) != (rows, hits):
        raise RuntimeError(f"the report on {path.name} is not exact")
    read, report = (Run(*map(statistics.median, list(zip(*runs, strict=True))[:3]), b"") for runs in (reads, reports))
    ratio, peak = report.seconds / read.seconds, max(each.peak for each in reports)
    line = [
        f"{'CSV' if form == 'csv' else 'Parquet'}, {'string' if named else 'integer'} labels",
        f"{read.seconds:.2f} s",
        f"{report.seconds:.2f} s",
        f"{ratio:.2f}",
        f"{report.cpu_seconds / read.cpu_seconds:.2f}",
        f"{peak / 2**20:,.0f} MiB",
    ]
    return line, ratio <= MOST_RATIO and peak < MOST_MEMORY


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = [
            measure(Path(folder), form, given.rows, given.rounds, named=named)
            for form in _READ
            for named in (False, True)
        ]
    print_table(
        f"A report on {given.rows:,} rows ({machine()}, pyarrow {pa.__version__})",
        ["File", "pyarrow reads it", "Report", "Ratio", "Ratio of CPU time", "Peak memory", "Within target"],
        [[*line, "yes" if met else "no"] for line, met in results],
    )
    sys.exit(not all(met for _, met in results))


if __name__ == "__main__":
    main()
