import subprocess
import sys

import tallymark


def test_the_public_names():
    calls = {"confusion", "report", "sweep", "compare", "leaderboard", "gate", "Client"}
    results = {"Confusion", "Report", "Sweep", "Comparison", "Leaderboard", "Gate"}
    assert set(tallymark.__all__) == calls | results | {"TallymarkError", "InputError", "Fault", "__version__"}
    assert all(getattr(tallymark, name) for name in tallymark.__all__)
    assert not hasattr(tallymark, "repotr")


def test_neither_the_import_nor_a_call_on_lists_loads_anything_heavy():
    script = "import sys, tallymark; print(*sys.modules); tallymark.report([0, 1], [0, 1]); print(*sys.modules)"
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    imported, called = (set(line.split()) for line in lines.splitlines())
    assert not imported & {"numpy", "pydantic"}
    assert not called & {"fastapi", "pyarrow", "scipy", "matplotlib", "httpx", "pandas"}
