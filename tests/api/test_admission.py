"""Lanes and queues, with jobs that the test holds open, so that nothing depends on how long work takes."""

import asyncio
import gzip
import json
import threading

import httpx
import pytest

from tallymark import operations
from tallymark.api.admission import MIB, Pool
from tallymark.api.app import create_app
from tallymark.errors import TallymarkError
from tests.api.wire import SMALL

HUGE = SMALL | {"seed": 1}


class Service:
    """A job with a seed claims ten million rows, and then waits to be let go."""

    def __init__(self, monkeypatch, **settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"TALLYMARK_{name.upper()}", str(value))
        self.app = create_app()
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://test")
        self.begun = []
        self.let_go = threading.Event()
        run = operations.run

        def held(job, limits):
            if seed := job.request.options.seed:
                limits.check("max_rows", 10**7, "rows")
                self.begun.append(seed)
                assert self.let_go.wait(60)
            return run(job, limits)

        monkeypatch.setattr(operations, "run", held)

    def post(self, **arguments):
        return asyncio.ensure_future(self.client.post("/report", **arguments))

    async def fill_the_large_lane(self):
        request = self.post(json=HUGE)
        await until(lambda: self.begun)
        return request

    async def finish(self, *requests):
        self.let_go.set()
        return [reply.status_code for reply in await asyncio.gather(*requests)]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


def padded(size):
    return json.dumps(SMALL).encode().ljust(size)


def test_small_requests_and_probes_pass_a_huge_one_while_another_is_refused(monkeypatch):
    async def scenario(service):
        huge = await service.fill_the_large_lane()
        assert (await service.post(json=SMALL)).status_code == 200
        assert (await service.post(content=padded(2 * MIB))).status_code == 200
        assert (await service.client.get("/healthz")).status_code == 200
        refused = await service.post(json=HUGE)
        assert (refused.status_code, refused.json()["code"], refused.headers["retry-after"]) == (503, "busy", "1")
        assert await service.finish(huge) == [200]
        assert (await service.post(json=HUGE)).status_code == 200

    asyncio.run(scenario(Service(monkeypatch, queue_seconds=0.05)))


def test_a_small_body_that_inflates_counts_as_huge(monkeypatch):
    async def scenario(service):
        huge = await service.fill_the_large_lane()
        bomb = {"content": gzip.compress(padded(40 * MIB), 9), "headers": {"content-encoding": "gzip"}}
        assert (await service.post(**bomb)).status_code == 503
        assert await service.finish(huge) == [200]
        assert (await service.post(**bomb)).status_code == 200

    asyncio.run(scenario(Service(monkeypatch, queue_seconds=0.05)))


def test_queued_work_runs_when_its_turn_comes(monkeypatch):
    async def scenario(service):
        first = await service.fill_the_large_lane()
        others = [service.post(json=SMALL | {"seed": seed}) for seed in range(2, 8)]
        await until(lambda: len(service.app.state.admission.jobs) == 7)
        # More are waiting than the small lane has threads, and they hold none of them.
        assert (await service.post(json=SMALL)).status_code == 200
        assert service.begun == [1]
        assert await service.finish(first, *others) == [200] * 7
        assert sorted(service.begun) == list(range(1, 8))

    asyncio.run(scenario(Service(monkeypatch, queue_seconds=60)))


def test_queued_work_is_dropped_when_its_caller_goes(monkeypatch):
    async def scenario(service):
        first = await service.fill_the_large_lane()
        messages, sent = asyncio.Queue(), asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": json.dumps(SMALL | {"seed": 2}).encode()})
        scope = {"type": "http", "method": "POST", "path": "/report", "query_string": b"", "headers": []}
        second = asyncio.ensure_future(service.app(scope, messages.get, sent.put))
        await until(lambda: len(service.app.state.admission.jobs) == 2)
        assert (await service.post(json=SMALL)).status_code == 200
        messages.put_nowait({"type": "http.disconnect"})
        await second
        assert await service.finish(first) == [200]
        assert (service.begun, sent.empty()) == ([1], True)
        assert 'status="499"} 1.0' in (await service.client.get("/metrics")).text

    asyncio.run(scenario(Service(monkeypatch, queue_seconds=60)))


@pytest.mark.parametrize(
    ("settings", "size"), [({"max_body_bytes": "40MiB"}, 33 * MIB), ({"max_requests": 2}, 2 * MIB)]
)
def test_bodies_in_flight_are_bounded_by_bytes_and_by_count(monkeypatch, settings, size):
    async def scenario(service):
        reading, resume = [], asyncio.Event()

        async def slow():
            yield padded(MIB)
            reading.append(True)
            await resume.wait()
            yield b" " * (size - MIB)

        def upload():
            return service.post(content=slow(), headers={"content-length": str(size)})

        held = [upload(), upload()]
        await until(lambda: len(reading) == 2)
        assert (await upload()).status_code == 503
        assert len(reading) == 2
        assert (await service.post(json=SMALL)).status_code == 200
        held.pop().cancel()
        resume.set()
        assert await service.finish(*held) == [200]
        assert (await upload()).status_code == 200

    asyncio.run(scenario(Service(monkeypatch, queue_seconds=0.05, **settings)))


def test_uploads_that_stall_at_the_start_hold_no_room(monkeypatch):
    async def scenario(service):
        reading = []

        async def stalling():
            yield b"{"
            reading.append(True)
            await asyncio.Event().wait()

        stalled = [service.post(content=stalling(), headers={"content-length": str(30 * MIB)}) for _ in range(10)]
        await until(lambda: len(reading) == len(stalled))
        assert (await service.post(content=padded(2 * MIB))).status_code == 200

    asyncio.run(scenario(Service(monkeypatch, queue_seconds=0.05)))


def test_a_chunked_body_is_put_together_and_gives_back_all_its_room(monkeypatch):
    async def scenario(service):
        async def chunks():
            yield b'{"y_true": [0'
            for _ in range(20):
                yield b",1" + b" " * 100_000
            yield b'], "y_pred": [1' + b",1" * 20 + b"]}"

        assert (await service.post(content=chunks())).json()["metrics"]["accuracy"] == 20 / 21
        _, small, medium, _ = service.app.state.admission.lanes
        assert (small.requests, medium.requests) == (0, 0)
        assert small.body_bytes.take_if_free(32 * MIB)
        assert medium.body_bytes.take_if_free(128 * MIB)

    asyncio.run(scenario(Service(monkeypatch)))


def test_a_pool_serves_in_order_and_moves_on_when_the_first_gives_up():
    async def scenario():
        pool = Pool(10)
        await pool.take(6, 1)
        large = asyncio.ensure_future(pool.take(8, 0.01))
        await asyncio.sleep(0)
        assert not pool.take_if_free(1)
        await pool.take(4, 60)
        with pytest.raises(TallymarkError, match="busy"):
            await large
        assert not pool.take_if_free(1)

    asyncio.run(scenario())
