"""Who may spend memory and a thread, and when.

Jobs run in three lanes by size, so a small one never waits behind a huge one. What a body decodes to, and how much
work it asks for, shows only as it is read. But every costly step first calls `Limits.check`, so a job starts in the
lane that fits its bytes, and moves to a wider one at the first check that it outgrows.
"""

import asyncio
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from tallymark.api.settings import Settings
from tallymark.errors import TallymarkError
from tallymark.limits import Limits

T = TypeVar("T")
KIB, MIB = 2**10, 2**20
TINY_BODY = 64 * KIB

# A job so tiny that a hop to a thread would be much of its time runs on the event loop, if nothing larger is running.
TINY, SMALL, MEDIUM, LARGE = range(4)
# The most that a tiny, a small and a medium job may ask of each limit. A job past the last figure is the next size.
_ALLOWANCES: Mapping[str, tuple[int, ...]] = {
    "max_body_bytes": (TINY_BODY, MIB, 32 * MIB),
    "max_decoded_bytes": (MIB, 8 * MIB, 128 * MIB),
    "max_working_bytes": (8 * MIB, 32 * MIB, 512 * MIB),
    "max_value_bytes": (4 * KIB, 256 * KIB, 2 * MIB),
    "max_rows": (20_000, 250_000, 2_500_000),
    "max_classes": (200, 2_000, 20_000),
    "max_matrix_classes": (100, 300, 1_000),
    "max_slices": (0, 100),
    "max_checks": (0, 500),
    "max_curve_points": (1_000, 20_000, 200_000),
    "max_work": (400_000, 10_000_000, 100_000_000),
}


def _busy() -> TallymarkError:
    return TallymarkError(
        "busy",
        "The service is busy. Try again after Retry-After seconds. "
        "If this is frequent, add workers, or raise TALLYMARK_QUEUE_SECONDS or TALLYMARK_MAX_REQUESTS.",
    )


class Pool:
    """A semaphore whose holders take any amount, first come first served."""

    def __init__(self, capacity: int) -> None:
        self._free = capacity
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    def take_if_free(self, amount: int) -> bool:
        if self._waiting or amount > self._free:
            return False
        self._free -= amount
        return True

    async def take(self, amount: int, seconds: float, gone: "asyncio.Future[Any] | None" = None) -> None:
        """Wait for up to `seconds`, and no longer once the caller has `gone`."""
        if self.take_if_free(amount):
            return
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((amount, turn))
        try:
            await asyncio.wait({turn, gone or turn}, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if gone is not None and gone.done():
                raise ClientDisconnect
            if not turn.done():
                raise _busy()
        except BaseException:
            if not turn.done():
                self._waiting.remove((amount, turn))
            self.give(amount if turn.done() else 0)
            raise

    def give(self, amount: int) -> None:
        self._free += amount
        while self._waiting and self._waiting[0][0] <= self._free:
            wanted, turn = self._waiting.popleft()
            self._free -= wanted
            turn.set_result(None)


@dataclass
class _Lane:
    body_bytes: Pool
    threads: Pool
    requests: int = 0


class Admission:
    """The lanes of one worker process."""

    def __init__(self, settings: Settings, limits: Limits) -> None:
        self.settings = settings
        self.limits = limits
        self.metered = _MeteredLimits.model_construct(**vars(limits))
        # Python runs one thread at a time, so more threads would add memory and little else. Workers add speed.
        small_threads = Pool(2)
        self.lanes = (
            # Tiny bodies have room of their own, which slow uploads cannot fill.
            _Lane(Pool(16 * MIB), small_threads),
            _Lane(Pool(32 * MIB), small_threads),
            _Lane(Pool(128 * MIB), Pool(2)),
            _Lane(Pool(2 * limits.max_body_bytes), Pool(1)),
        )
        self.executor = ThreadPoolExecutor(5, thread_name_prefix="job")
        self.event_loop = asyncio.Lock()
        self.jobs: set[Ticket] = set()
        self.threads_used = 0


class _Interrupt(BaseException):
    """Ends a job whose caller has gone, or that needs a wider lane which is full, and so must queue to start again.

    It is no Exception, so that a reader cannot take it for a fault in the bytes.
    """


class _MeteredLimits(Limits):
    """The service's limits, which also tell one ticket what its job is about to spend."""

    need: Callable[[int], None]

    def check(
        self, setting: str, amount: float, what: str, advice: str = "Send less", options: Sequence[str] = ()
    ) -> None:
        super().check(setting, amount, what, advice, options)
        if setting in _ALLOWANCES:
            self.need(bisect_left(_ALLOWANCES[setting], amount))


class Ticket:
    """What one request holds: room for its body, then a thread."""

    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._loop = asyncio.get_running_loop()
        self._patience = admission.settings.queue_seconds
        self._size = TINY
        self._room: tuple[_Lane, int] | None = None
        self._thread: Pool | None = None
        self._gone: asyncio.Future[Any] | None = None

    def limits(self) -> Limits:
        return self._admission.metered.model_copy(update={"need": self.need})

    @property
    def queued_seconds(self) -> float:
        return self._admission.settings.queue_seconds - self._patience

    async def reserve(self, body_bytes: int) -> None:
        """Wait for room for a body of this size, in place of any room held so far."""
        self._size = bisect_left(_ALLOWANCES["max_body_bytes"], body_bytes)
        lane = self._admission.lanes[self._size]
        held = self._room[1] if self._room and self._room[0] is lane else 0
        if not held and lane.requests >= self._admission.settings.max_requests:
            raise _busy()
        lane.requests += 1
        try:
            await self._take(lane.body_bytes, body_bytes - held)
        except BaseException:
            lane.requests -= 1
            raise
        self._leave_room(keep=held)
        self._room = lane, body_bytes

    async def run(self, job: Callable[[], T], receive: Receive, least: int) -> T:
        """Run `job`, which must use `self.limits()`, in the lane `least` or a wider one. The body has been read."""
        self._size = max(self._size, least)
        self._admission.jobs.add(self)
        if self._size == TINY:
            async with self._admission.event_loop:
                # One job to a turn of the loop, so that probes are answered in between.
                await asyncio.sleep(0)
                # Beside a busy thread, the loop would wait for the GIL at each of the job's numpy calls.
                if all(each._size == TINY for each in self._admission.jobs):
                    with suppress(_Interrupt):
                        return job()
        self._admission.threads_used += 1
        # After the body, the only message is that the caller has gone.
        self._gone = asyncio.ensure_future(receive())
        while not self._gone.done():
            threads = self._admission.lanes[self._size].threads
            await self._take(threads, 1)
            self._thread = threads
            try:
                return await self._loop.run_in_executor(self._admission.executor, job)
            except _Interrupt:
                self._leave_thread()
        raise ClientDisconnect

    def need(self, size: int) -> None:
        """Called by the job before a step of this size."""
        if self._gone is not None and self._gone.done():
            raise _Interrupt
        if size <= self._size:
            return
        self._size = size
        if self._thread is None or not asyncio.run_coroutine_threadsafe(self._change_lane(), self._loop).result():
            raise _Interrupt

    def close(self) -> None:
        self._leave_thread()
        self._leave_room()
        self._admission.jobs.discard(self)
        if self._gone is not None:
            self._gone.cancel()

    async def _take(self, pool: Pool, amount: int) -> None:
        if not pool.take_if_free(amount):
            start = self._loop.time()
            try:
                await pool.take(amount, self._patience, self._gone)
            finally:
                self._patience -= self._loop.time() - start

    async def _change_lane(self) -> bool:
        threads = self._admission.lanes[self._size].threads
        if threads is self._thread:
            return True
        if self._thread is None or not threads.take_if_free(1):
            return False
        self._leave_thread()
        self._thread = threads
        return True

    def _leave_thread(self) -> None:
        if self._thread is not None:
            self._thread.give(1)
            self._thread = None

    def _leave_room(self, keep: int = 0) -> None:
        if self._room is not None:
            lane, held = self._room
            lane.requests -= 1
            lane.body_bytes.give(held - keep)
            self._room = None
