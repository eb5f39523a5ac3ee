"""Other people's HTTP clients, at their defaults."""

import json
from pathlib import Path

import pytest

from tests.support import output_of

pytestmark = pytest.mark.toolchain


@pytest.fixture(params=[1, 200_000], ids=["one packet", "many packets"])
def table(request, tmp_path):
    """A file, and its confusion matrix."""
    (tmp_path / "rows.csv").write_text("y_true,y_pred\n" + "0,0\n0,1\n1,1\n" * request.param)
    return tmp_path / "rows.csv", [[request.param, request.param], [0, request.param]]


def test_java(server, table):
    file, matrix = table
    answers = output_of("java", Path(__file__).with_name("clients") / "Post.java", f"{server}/confusion", file)
    assert [json.loads(line)["matrix"] for line in answers.splitlines()] == [matrix] * 3


@pytest.mark.parametrize("version", ["--http2", "--http1.0"])
def test_curl(server, table, version):
    file, matrix = table
    options = ["--silent", "--noproxy", "*", "--header", "Content-Type: text/csv", "--data-binary", f"@{file}"]
    assert json.loads(output_of("curl", version, *options, f"{server}/confusion"))["matrix"] == matrix
