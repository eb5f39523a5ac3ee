"""Installed outside the checkout, with no extras, the package serves."""

import sys

import httpx
import pytest

from tests.support import EXAMPLES, ROOT, output_of, running_server

pytestmark = pytest.mark.toolchain


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    output_of(sys.executable, "-m", "venv", folder)
    return folder


def wheel(folder):
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("tallymark-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_serves(source, environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    pip = environment / "bin/pip"
    output_of(pip, "uninstall", "--yes", "tallymark")
    output_of(pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", source(tmp_path))
    example = {"content": (EXAMPLES / "iris.csv").read_bytes(), "headers": {"content-type": "text/csv"}}
    with (
        running_server(program=[environment / "bin/tallymark"]) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=120) as client,
    ):
        assert client.post("/confusion", **example).json()["matrix"] == [[13, 0, 0], [0, 8, 0], [0, 2, 7]]
        assert "<svg" in client.post("/report?format=html&confidence=0.9", **example).text
        for path in ("/", "/docs", "/docs/assets/swagger-ui-bundle.js", "/openapi.json"):
            assert client.get(path).status_code == 200
