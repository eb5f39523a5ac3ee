"""Generated requests, valid and not, get no 500 and no reply outside the document."""

import sys
from pathlib import Path

import pytest

from tallymark.schemas.jobs import KINDS
from tests.support import ROOT, output_of, running_server

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


@pytest.fixture
def url():
    # A curve of a million points is a fair request, but takes too long to check against the schema.
    with running_server(environment={"TALLYMARK_MAX_CURVE_POINTS": "5000"}) as server:
        yield server.url


@pytest.mark.toolchain
def test_replies_keep_to_the_document(url, tmp_path):
    report = output_of(
        Path(sys.executable).with_name("schemathesis"),
        *("run", ROOT / "openapi/openapi.json", "--url", url, "--checks", ",".join(CHECKS)),
        *("--seed", "1", "--max-examples", "50", "--phases", "examples,coverage,fuzzing"),
        *("--generation-database", "none", "--suppress-health-check", "all", "--request-timeout", "120", "--no-color"),
        cwd=tmp_path,
    )
    assert f"Tested: {len(KINDS) + 4}" in report
