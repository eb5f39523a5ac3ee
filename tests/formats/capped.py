"""Reads the bodies in a folder under a memory cap, and prints what became of each. Run by test_limits.py."""

import json
import re
import resource
import sys
from pathlib import Path

from tallymark.errors import InputError
from tallymark.limits import Limits
from tests.formats.writers import PARQUET, as_parquet, read

HEADROOM = 160 * 2**20


def outcome(path, media_type, settings):
    try:
        request = read(path.read_bytes(), media_type, limits=Limits(**settings), worst=1, missing="drop")
        return f"{len(request.columns)} rows"
    except InputError as error:
        return f"{error.code}: {error.detail}"
    except MemoryError:
        return "out of memory"


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    # Once first, so that libraries and threads are in place before the cap is.
    read(as_parquet({"y_true": ["a"] * 10**4, "y_pred": ["a"] * 10**4, "id": range(10**4)}), PARQUET, worst=1)
    used = 1024 * int(re.search(r"VmData:\s+(\d+)", Path("/proc/self/status").read_text())[1])
    resource.setrlimit(resource.RLIMIT_DATA, (used + HEADROOM, used + HEADROOM))
    cases = json.loads((folder / "cases.json").read_text())
    print(json.dumps({name: outcome(folder / name, *case) for name, case in cases.items()}))
