"""What only a real process shows: its streams, its exit status and its imports."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from tallymark.cli import main
from tallymark.cli.output import replacing
from tests.support import EXAMPLES

IRIS = EXAMPLES / "iris.csv"
PROGRAM = [sys.executable, "-m", "tallymark"]


def test_a_small_report_from_standard_input_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tallymark", "report", "-"]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, input="y_true,y_pred\n猫,猫\n犬,猫\n".encode(), capture_output=True, env=environment)
    assert (done.returncode, "猫" in done.stdout.decode()) == (0, True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "numpy" in imported
    assert not imported & {"fastapi", "uvicorn", "scipy", "matplotlib", "httpx", "pandas", "rich.console"}


@pytest.mark.parametrize(
    ("arguments", "status"), [(["gate", IRIS, "--check", "rows > 1"], 0), (["gate", "--help"], 141)]
)
def test_a_closed_pipe_is_quiet_and_is_no_failed_gate(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed:
        done = subprocess.run([*PROGRAM, *arguments], stdout=closed, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("bug", [ZeroDivisionError, EOFError, MemoryError, OSError])
def test_a_crash_is_neither_pass_nor_fail(monkeypatch, capsys, bug):
    def broken(job, limits):
        raise bug

    monkeypatch.setattr("tallymark.operations.run", broken)
    monkeypatch.setattr(sys, "argv", ["tallymark", "gate", str(IRIS), "--check", "rows > 1"])
    with pytest.raises(SystemExit, match=r"^70$"):
        main()
    assert bug.__name__ in capsys.readouterr().err


def test_version(cli):
    assert cli("--version").out == f"tallymark {version('tallymark')}\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    path = tmp_path / "result.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
