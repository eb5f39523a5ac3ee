"""Where a job runs: first in the quick pool, and in the large one if it outgrows that.

A pool is a number of turns, with a memory cap. The worker processes that fill those turns are all alike.
"""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from time import monotonic

from tallymark.api.jobs import Head, Job, Outcome
from tallymark.api.settings import Settings
from tallymark.api.telemetry import Record
from tallymark.api.worker import OUT_OF_MEMORY, JobFailedError, Worker
from tallymark.errors import InputError, TallymarkError
from tallymark.limits import Limits
from tallymark.memory import memory_refusal

QUICK_TURNS, LARGE_TURNS = 6, 2
QUICK_BODY_BYTES, QUICK_MEMORY_BYTES, QUICK_SECONDS = 32 * 2**20, 256 * 2**20, 2.0
_READY_WORKERS = 2
# Rust and C++ abort when an allocation fails where nothing catches it.
_OVERRAN = (OUT_OF_MEMORY, -signal.SIGABRT)
# SIGKILL, which Windows has no name for.
_KILLED = -9


def busy() -> TallymarkError:
    return TallymarkError(
        "busy",
        "The service is busy. Try again after Retry-After seconds. "
        "If this is frequent, add workers, or raise TALLYMARK_QUEUE_SECONDS or TALLYMARK_MAX_REQUESTS.",
    )


class _OutgrownError(Exception):
    """The job must start again in the large pool."""


class Pool:
    def __init__(self, turns: int, allowance: int, settings: Settings) -> None:
        self.turns = asyncio.Semaphore(turns)
        self.allowance = allowance
        # Running or waiting.
        self.requests = 0
        self._settings = settings

    @asynccontextmanager
    async def turn(self, record: Record) -> AsyncIterator[None]:
        if self.requests >= self._settings.max_requests:
            raise busy()
        self.requests += 1
        try:
            await (self._queue(record) if self.turns.locked() else self.turns.acquire())
            try:
                yield
            finally:
                self.turns.release()
        finally:
            self.requests -= 1

    async def _queue(self, record: Record) -> None:
        start, waited = monotonic(), record.queued_seconds or 0
        try:
            async with asyncio.timeout(self._settings.queue_seconds - waited):
                await self.turns.acquire()
        except TimeoutError:
            raise busy() from None
        finally:
            record.queued_seconds = round(waited + monotonic() - start, 6)


class Pools:
    def __init__(self, settings: Settings, limits: Limits) -> None:
        self.quick = Pool(QUICK_TURNS, min(QUICK_MEMORY_BYTES, limits.max_working_bytes), settings)
        self.large = Pool(LARGE_TURNS, limits.max_working_bytes, settings)
        self.idle: list[Worker] = []
        self._seconds, self._limits = settings.job_seconds, limits

    async def run(self, job: Job, head: Head, body: memoryview, record: Record) -> tuple[Outcome, memoryview]:
        """Cancelling this ends the job at once."""
        if len(body) <= QUICK_BODY_BYTES:
            with suppress(_OutgrownError):
                return await self._run_in(self.quick, job, head, body, record)
        return await self._run_in(self.large, job, head, body, record)

    async def _run_in(
        self, pool: Pool, job: Job, head: Head, body: memoryview, record: Record
    ) -> tuple[Outcome, memoryview]:
        async with AsyncExitStack() as turn:
            await turn.enter_async_context(pool.turn(record))
            worker = await self._idle_worker()
            running = asyncio.create_task(worker.run(job, head, body, pool.allowance))
            try:
                async with asyncio.timeout(self._seconds):
                    if pool is self.quick and not (await asyncio.wait([running], timeout=QUICK_SECONDS))[0]:
                        # A slow job carries on if the large pool has a turn for it now.
                        if self.large.turns.locked():
                            raise _OutgrownError
                        await turn.aclose()
                        await turn.enter_async_context(self.large.turn(record))
                    return await running
            except TimeoutError:
                raise _too_slow(self._seconds) from None
            except JobFailedError as failure:
                raise self._after(failure, pool) from None
            finally:
                if not running.cancel() and worker.stop.still_active():
                    self.idle.append(worker)

    def _after(self, failure: JobFailedError, pool: Pool) -> Exception:
        status = failure.fields.get("exit_status")
        if status == _KILLED:
            return TallymarkError("busy", "The job was killed, perhaps for lack of memory. Try again, or send less.")
        # Not every library says so when memory runs out, so any failure under the small cap gets a second try.
        if pool.allowance < self.large.allowance:
            return _OutgrownError()
        return memory_refusal(pool.allowance) if status in _OVERRAN else failure

    async def _idle_worker(self) -> Worker:
        while self.idle:
            # The one that ran last has the warmest caches.
            if (worker := self.idle.pop()).is_alive:
                return worker
        return await Worker.start(self._limits)

    async def replenish(self) -> None:
        """Start workers ahead of need, in place of any that have died."""
        self.idle = [worker for worker in self.idle if worker.is_alive]
        while len(self.idle) + self.quick.requests + self.large.requests < _READY_WORKERS:
            worker = await Worker.start(self._limits)
            self.idle.insert(0, worker)


def _too_slow(seconds: float) -> InputError:
    detail = f"The job takes more than {seconds:g} seconds. Ask for less, or raise TALLYMARK_JOB_SECONDS."
    return InputError("limit_exceeded", detail, setting="TALLYMARK_JOB_SECONDS")
