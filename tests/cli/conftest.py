from types import SimpleNamespace

import pytest

from tallymark.cli.app import run


@pytest.fixture
def cli(capsysbinary, tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TALLYMARK_TOKEN", raising=False)

    def invoke(*arguments):
        status = run([str(each) for each in arguments])
        out, err = capsysbinary.readouterr()
        return SimpleNamespace(status=status, out=out.decode(), err=err.decode())

    return invoke
