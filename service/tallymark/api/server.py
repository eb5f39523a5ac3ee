"""Running the application under uvicorn: workers, logs, and a bounded shutdown."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from tempfile import TemporaryDirectory
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI

from tallymark.api.admission import Admission
from tallymark.api.app import create_app
from tallymark.api.process import return_free_memory, tune, usable_cpus
from tallymark.api.protocol import BoundedProtocol
from tallymark.api.settings import Settings

# Longer than a load balancer's usual 60 seconds, so that it is the balancer that closes an idle connection.
_KEEP_ALIVE_SECONDS = 75
_IDLE_SECONDS = 2


def run(host: str, port: int, workers: int, settings: Settings) -> None:
    # Once it has shut down, uvicorn raises the signal again. That should tidy up and exit with 0.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.environ["WEB_CONCURRENCY"] = str(workers)
    with ExitStack() as stack:
        if workers > 1:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="tallymark-"))
        uvicorn.run(
            f"{__name__}:create_worker",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http=BoundedProtocol,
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


def _logging(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": "tallymark.api.telemetry.JsonFormatter"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"handlers": ["stderr"], "level": "ERROR"},
        "loggers": {name: {"level": level.upper()} for name in ("tallymark", "uvicorn.error")},
    }


def create_worker() -> FastAPI:
    tune(threads=max(1, usable_cpus() // int(os.environ["WEB_CONCURRENCY"])))
    # A library's warning may quote a label, as matplotlib's does for a missing glyph.
    logging.captureWarnings(True)
    app = create_app()
    app.router.lifespan_context = _lifespan
    # What is loaded by now lives for ever, and a collection that visited it would hold the GIL for nothing.
    gc.freeze()
    # A result is many small objects with no cycles among them, which frequent collections would visit in vain.
    gc.set_threshold(50_000)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[dict[str, float]]:
    admission: Admission = app.state.admission
    for number in (signal.SIGTERM, signal.SIGINT):
        _stop_on(number, app, admission.settings)
    tidying = asyncio.create_task(_return_memory_when_idle(admission))
    yield {"upload_seconds": admission.settings.upload_seconds}
    tidying.cancel()


def _stop_on(number: int, app: FastAPI, settings: Settings) -> None:
    shut_down = signal.getsignal(number)
    assert callable(shut_down)

    def stop(number: int, frame: FrameType | None) -> None:
        app.state.stopping = True
        # A thread cannot be stopped in the middle of a job, and Python would wait for it before exiting.
        last_resort = threading.Timer(settings.drain_seconds + settings.shutdown_seconds + 1, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()
        shut_down(number, frame)

    signal.signal(number, stop)


async def _return_memory_when_idle(admission: Admission) -> None:
    tidied = 0
    while True:
        before = admission.threads_used
        await asyncio.sleep(_IDLE_SECONDS)
        if tidied != before == admission.threads_used and not admission.jobs:
            tidied = before
            await asyncio.to_thread(return_free_memory)
