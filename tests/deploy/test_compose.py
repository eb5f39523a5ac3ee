import json
import os

import pytest

from tallymark.api.settings import Settings
from tests.support import ROOT, output_of


@pytest.mark.toolchain
def test_the_compose_file_is_valid_and_locked_down():
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TALLYMARK_")}
    config = json.loads(output_of("docker-compose", "config", "--format", "json", cwd=ROOT, env=environment))
    service, settings = config["services"]["tallymark"], Settings()
    assert service["read_only"] is True
    assert service["cap_drop"] == ["ALL"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
    assert f"{int(service['mem_limit']) // 2**30} GiB" in (ROOT / "docs/operating.md").read_text()
    assert int(service["stop_grace_period"].removesuffix("s")) > settings.drain_seconds + settings.shutdown_seconds
    # A token passed on as an empty string would stop the service from starting.
    assert service["environment"].get("TALLYMARK_TOKEN") is None
