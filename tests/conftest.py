import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support import InProcess, running_server

# pytest's own filter does not reach the worker processes, which inherit these instead.
sys.warnoptions += ["error::RuntimeWarning", "error::UserWarning", "error::FutureWarning"]

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def api():
    """httpx calls into the application, with no socket."""
    with InProcess() as client:
        yield client


@pytest.fixture(scope="session")
def server():
    """The URL of a real uvicorn process."""
    with running_server() as running:
        yield running.url
