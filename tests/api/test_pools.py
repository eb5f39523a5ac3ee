"""Turns, queues and failing workers, with jobs that the test scripts."""

import asyncio
import json
import signal
import sys
from types import SimpleNamespace

import httpx
import psutil
import pytest

from tallymark.api import pools, routes
from tallymark.api.app import create_app
from tallymark.api.telemetry import JsonFormatter
from tests.api import scripted
from tests.api.wire import SMALL
from tests.support import output_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and the memory cap")
MIB = 2**20


class Service:
    def __init__(self, folder):
        self.app, self.folder = create_app(), folder
        self.pools = self.app.state.pools
        self.client = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://test")

    def post(self, action="", body=None, **headers):
        headers |= {"x-action": action, "x-folder": str(self.folder)} if action else {}
        return asyncio.ensure_future(self.client.post("/report", content=body or json.dumps(SMALL), headers=headers))

    def workers(self):
        """Those that have begun a scripted job."""
        return [int(file.stem) for file in self.folder.glob("*.pid")]

    async def finish(self, *requests):
        (self.folder / "go").touch()
        return [reply.status_code for reply in await asyncio.gather(*requests)]


@pytest.fixture
def service(monkeypatch, tmp_path):
    def make(quick_seconds=600, **settings):
        monkeypatch.setattr(routes, "jobs", SimpleNamespace(evaluate=scripted.evaluate))
        monkeypatch.setattr(pools, "QUICK_SECONDS", quick_seconds)
        for name, value in settings.items():
            monkeypatch.setenv(f"TALLYMARK_{name.upper()}", str(value))
        return Service(tmp_path)

    return make


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.005)


def padded(size):
    return json.dumps(SMALL).encode().ljust(size)


def test_heavy_jobs_with_tiny_bodies_move_aside_however_many_there_are(service, monkeypatch):
    async def scenario(service):
        heavy = [service.post("wait") for _ in range(pools.QUICK_TURNS + 2)]
        await until(lambda: service.pools.large.requests == len(heavy))
        monkeypatch.setattr(pools, "QUICK_SECONDS", 600)
        assert (await service.post()).status_code == 200
        assert (await service.post(body=padded(20 * MIB))).status_code == 200
        assert await service.finish(*heavy) == [200] * len(heavy)

    asyncio.run(scenario(service(quick_seconds=0.05, queue_seconds=600)))


def test_a_slow_job_does_not_start_again_if_the_large_pool_has_a_turn(service):
    async def scenario(service):
        slow = service.post("wait")
        await until(lambda: service.workers() and service.pools.large.requests)
        assert service.pools.quick.requests == 0
        assert await service.finish(slow) == [200]
        assert [worker.process.pid for worker in service.pools.idle] == service.workers()

    asyncio.run(scenario(service(quick_seconds=0.2)))


@pytest.mark.parametrize("settings", [{"queue_seconds": 0.05}, {"queue_seconds": 600, "max_requests": 2}])
def test_a_full_pool_refuses_and_the_other_goes_on(service, settings):
    async def scenario(service):
        large = padded(pools.QUICK_BODY_BYTES + 1)
        held = [service.post("wait", large) for _ in range(pools.LARGE_TURNS)]
        await until(lambda: len(service.workers()) == len(held))
        refused = await service.post(body=large)
        assert (refused.status_code, refused.json()["code"], refused.headers["retry-after"]) == (503, "busy", "1")
        assert (await service.post()).status_code == 200
        assert await service.finish(*held) == [200] * len(held)
        assert (await service.post(body=large)).status_code == 200

    asyncio.run(scenario(service(**settings)))


def test_queued_work_is_dropped_when_its_caller_goes(service, monkeypatch):
    async def scenario(service):
        first = service.post("wait")
        await until(service.workers)
        messages, sent = asyncio.Queue(), asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": padded(0)})
        scope = {"type": "http", "http_version": "1.1", "method": "POST", "path": "/report"}
        second = asyncio.ensure_future(
            service.app(scope | {"query_string": b"", "headers": []}, messages.get, sent.put)
        )
        await until(lambda: service.pools.quick.requests == 2)
        messages.put_nowait({"type": "http.disconnect"})
        await second
        await until(lambda: service.pools.quick.requests == 1)
        assert await service.finish(first) == [200]
        assert sent.empty()
        assert 'status="499"} 1.0' in (await service.client.get("/metrics")).text

    monkeypatch.setattr(pools, "QUICK_TURNS", 1)
    asyncio.run(scenario(service(queue_seconds=600)))


def test_the_deadline_kills_the_job_and_names_its_setting(service):
    async def scenario(service):
        reply = await service.post("wait")
        assert (reply.status_code, reply.json()["code"]) == (413, "limit_exceeded")
        assert "TALLYMARK_JOB_SECONDS" in reply.json()["detail"]
        await until(lambda: not any(map(psutil.pid_exists, service.workers())))

    asyncio.run(scenario(service(job_seconds=0.3)))


@pytest.mark.parametrize(
    ("action", "status", "said", "attempts"),
    [
        ("allocate 200", 200, "accuracy", 1),
        ("allocate 400", 200, "accuracy", 2),
        ("allocate 600", 413, "TALLYMARK_MAX_WORKING_BYTES", 2),
        (f"signal {signal.SIGABRT:d}", 413, "TALLYMARK_MAX_WORKING_BYTES", 2),
        (f"signal {signal.SIGSEGV:d}", 500, "internal_error", 2),
        ("signal 9", 503, "was killed", 1),
        (f"signal {signal.SIGTERM:d}", 200, "accuracy", 1),
    ],
)
def test_an_overrun_or_a_death_costs_at_most_that_request(service, action, status, said, attempts):
    async def scenario(service):
        reply = await service.post(action)
        assert (reply.status_code, said in reply.text, len(service.workers())) == (status, True, attempts)
        assert (await service.post()).status_code == 200

    asyncio.run(scenario(service(max_working_bytes="500MiB")))


def test_a_body_larger_than_the_cap_is_refused_by_name(service):
    async def scenario(service):
        assert "TALLYMARK_MAX_WORKING_BYTES" in (await service.post(body=padded(30 * MIB))).json()["detail"]

    asyncio.run(scenario(service(max_working_bytes="8MiB")))


def test_a_bug_is_a_problem_that_points_to_the_log(service, caplog):
    async def scenario(service):
        return await service.post("fail")

    reply = asyncio.run(scenario(service()))
    assert (reply.status_code, reply.json()["code"]) == (500, "internal_error")
    assert reply.headers["x-request-id"] in reply.json()["detail"]
    line = JsonFormatter().format(caplog.records[0])
    assert json.loads(line)["exception"] == "KeyError"
    assert "scripted.py" in json.loads(line)["frames"][-1]
    assert "private" not in reply.text + line


def test_uploads_hold_the_room_that_they_have_filled_and_no_more(service):
    async def scenario(service):
        arrived, resume = [], asyncio.Event()

        def upload(first):
            async def slowly():
                yield body[:first]
                arrived.append(True)
                await resume.wait()
                yield body[first:]

            return service.post(body=slowly(), **{"content-length": str(len(body))})

        body = padded(32 * MIB)
        held = [upload(1) for _ in range(20)] + [upload(len(body) - 1) for _ in range(4)]
        await until(lambda: len(arrived) == len(held))
        assert (await service.post(body=body)).status_code == 200
        # The room is four times the limit on a body, and 256 MiB.
        held += [upload(len(body)) for _ in range(8)]
        await until(lambda: len(arrived) == len(held))
        assert (await service.post(body=padded(MIB))).status_code == 503
        assert (await service.post()).status_code == 200
        held.pop().cancel()
        await asyncio.sleep(0)
        assert (await service.post(body=padded(MIB))).status_code == 200

    asyncio.run(scenario(service(max_body_bytes="32MiB", upload_seconds=600)))


def test_a_chunked_body_is_put_together(api):
    async def chunks():
        yield b'{"y_true": [0'
        for _ in range(20):
            yield b",1" + b" " * 100_000
        yield b'], "y_pred": [1' + b",1" * 20 + b"]}"

    assert api.post("/report", content=chunks()).json()["metrics"]["accuracy"] == 20 / 21


def test_a_script_needs_no_main_guard_and_no_single_event_loop(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import asyncio, httpx
from tallymark.api.app import create_app
transport = httpx.ASGITransport(create_app())
for _ in range(2):
    print(asyncio.run(httpx.AsyncClient(transport=transport).post("http://test/report", json={SMALL})).json()["rows"])
""")
    assert output_of(sys.executable, tmp_path / "script.py").split() == ["3", "3"]
