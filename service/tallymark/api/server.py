"""Running the application under uvicorn: workers, logs, and a bounded shutdown."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from tempfile import TemporaryDirectory
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI

from tallymark.api.app import create_app
from tallymark.api.pools import Pools
from tallymark.api.process import end_with_parent
from tallymark.api.settings import Settings

# Longer than a load balancer's usual 60 seconds, so that it is the balancer that closes an idle connection.
_KEEP_ALIVE_SECONDS = 75


def run(host: str, port: int, workers: int, root_path: str, settings: Settings) -> None:
    # Once it has shut down, uvicorn raises the signal again. That should tidy up and exit with 0.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.environ["WEB_CONCURRENCY"] = str(workers)
    # Otherwise the fork server would import a file such as csv.py from the current folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    _allow_many_connections()
    with ExitStack() as stack:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="tallymark-"))
        uvicorn.run(
            f"{__name__}:create_server_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            root_path=f"/{root_path.strip('/')}".rstrip("/"),
            # httptools drops the body of a request with "Upgrade: h2c", as Java sends, and h11 is slow on large ones.
            http="zttp",
            ws="none",
            lifespan="on",
            proxy_headers=False,
            server_header=False,
            access_log=False,
            log_config=_logging(settings.log_level),
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_lame_duck=settings.drain_seconds,
            timeout_graceful_shutdown=settings.shutdown_seconds,
            # A worker that is merely starved of CPU is better waited for than killed.
            timeout_worker_healthcheck=30,
        )


def _allow_many_connections() -> None:
    """uvicorn waits for a request's headers for ever, so idle connections could use up the usual 1,024 files."""
    if sys.platform == "linux":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _logging(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": "tallymark.api.telemetry.JsonFormatter"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "ERROR"},
        "loggers": {name: {"level": level.upper()} for name in ("tallymark", "uvicorn.error")},
    }


def create_server_app() -> FastAPI:
    """Called in each process that listens."""
    end_with_parent()
    logging.captureWarnings(True)
    app = create_app()
    app.router.lifespan_context = _lifespan
    # What is loaded by now lives for ever, and a collection that visited it would hold up every request.
    gc.freeze()
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    for number in (signal.SIGTERM, signal.SIGINT):
        _fail_readiness_on(number, app)
    await app.state.pools.replenish()
    replenishing = asyncio.create_task(_keep_replenishing(app.state.pools))
    yield
    replenishing.cancel()


async def _keep_replenishing(pools: Pools) -> None:
    while True:
        await asyncio.sleep(0.2)
        # The system may refuse a new process for a while.
        with suppress(OSError, EOFError):
            await pools.replenish()


def _fail_readiness_on(number: int, app: FastAPI) -> None:
    shut_down = signal.getsignal(number)
    assert callable(shut_down)

    def stop(number: int, frame: FrameType | None) -> None:
        app.state.stopping = True
        shut_down(number, frame)

    signal.signal(number, stop)
