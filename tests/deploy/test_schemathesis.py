"""Generated requests, valid and not, get no 500 and no reply outside the document."""

import sys
from pathlib import Path

import pytest

from tests.support import ROOT, output_of

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
]


@pytest.mark.toolchain
def test_replies_keep_to_the_document(server, tmp_path):
    report = output_of(
        Path(sys.executable).with_name("schemathesis"),
        *("run", ROOT / "openapi/openapi.json", "--url", server, "--checks", ",".join(CHECKS)),
        *("--seed", "1", "--max-examples", "100", "--phases", "examples,coverage,fuzzing"),
        *("--generation-database", "none", "--suppress-health-check", "all", "--no-color"),
        cwd=tmp_path,
    )
    assert "Tested: 9" in report
