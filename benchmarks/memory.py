"""A large JSON sweep, again and again: how long the probe waits, how high memory peaks, and whether it creeps.

Memory is that of all the service's processes. Linux only. It fails if a target is missed.
"""

import argparse
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

import msgspec

from benchmarks import harness

MIB = 2**20


def slowest_probe(server: harness.Server, during: Future[bytes]) -> float:
    slowest = 0.0
    while not during.done():
        start = time.perf_counter()
        with closing(server.connect()) as connection:
            connection.request("GET", "/healthz")
            connection.getresponse().read()
        slowest = max(slowest, time.perf_counter() - start)
        time.sleep(0.02)
    during.result()
    return slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=12, choices=range(4, 101), metavar="4..100")
    options = parser.parse_args()
    body = msgspec.json.encode({name: column.tolist() for name, column in harness.scores(options.rows).items()})
    probes, after = [], []
    with (
        harness.serving(harness.TALLYMARK) as server,
        closing(server.connect()) as connection,
        ThreadPoolExecutor(1) as pool,
    ):
        idle, idle_peak = server.memory(), server.peak_memory()
        for _ in range(options.repeats):
            probes.append(slowest_probe(server, pool.submit(harness.post, connection, "/sweep", body)))
            time.sleep(0.1)
            after.append(server.memory())
        peak = server.peak_memory() - idle_peak
        # A worker hands back free memory after a few quiet seconds.
        time.sleep(6)
        rested = server.memory()

    half = len(after) // 2
    findings = [
        ("Slowest /healthz", 1000 * max(probes), 500, "ms"),
        ("Peak above idle", peak / MIB, (2 * len(body) + 80 * options.rows) / MIB, "MiB"),
        (
            "Growth from the first half of the requests to the second",
            (min(after[half:]) - max(after[:half])) / MIB,
            16,
            "MiB",
        ),
        ("Above idle after a rest", (rested - idle) / MIB, 32, "MiB"),
    ]
    harness.print_table(
        f"{options.repeats} sweeps of {options.rows:,} rows, {len(body) / MIB:,.0f} MiB of JSON each, "
        f"from {idle / MIB:,.0f} MiB idle ({harness.machine()})",
        ["", "Measured", "At most"],
        [[name, f"{max(found, 0):,.0f} {unit}", f"{most:,.0f} {unit}"] for name, found, most, unit in findings],
    )
    sys.exit("A target was missed." if any(found > most for _, found, most, _ in findings) else 0)


if __name__ == "__main__":
    main()
