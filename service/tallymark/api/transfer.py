"""A body in, through a worker, and the reply out, within the limits on their size and on the time that they take."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from time import monotonic
from typing import TypeVar

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tallymark.api.jobs import Head, Job
from tallymark.api.pools import busy
from tallymark.api.telemetry import record_of
from tallymark.api.worker import allocate
from tallymark.errors import TallymarkError
from tallymark.limits import Limits
from tallymark.render import MEDIA_TYPES

T = TypeVar("T")
_MIB = 2**20
# A body or a reply this small is never refused for lack of room.
_SMALL_BYTES = 64 * 2**10
_ADVICE = "Send Parquet or counts in sample_count"
_DRAWN = ("html", "svg", "png")
_HEADERS = {"X-Content-Type-Options": "nosniff", "Vary": "Accept"}
_DRAWN_HEADERS = _HEADERS | {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


async def answer(request: Request, job: Job) -> Response:
    """Run `job` on the request's body, in a worker process."""
    state, record = request.app.state, record_of(request.scope)
    headers = dict(request.headers.items()) | {"accept": ",".join(request.headers.getlist("accept"))}
    head = Head(headers, request.scope["query_string"])
    # Released here, since a refusal's traceback would keep the body until the next garbage collection.
    with await _receive_body(request.receive, int(headers.get("content-length", 0)), state.limits) as body:
        record.body_bytes = len(body)
        outcome, content = await _unless_caller_leaves(state.pools.run(job, head, body, record), request.receive)
    record.rows = outcome.rows
    sent_headers = _DRAWN_HEADERS if outcome.form in _DRAWN else _HEADERS
    return Response(content, outcome.status, sent_headers, MEDIA_TYPES[outcome.form])


async def _receive_body(receive: Receive, stated: int, limits: Limits) -> memoryview:
    limits.check("max_body_bytes", stated, "bytes in the body", _ADVICE)
    # The pages of the buffer take no memory until they are written to.
    buffer, size, more = allocate(stated), 0, True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        chunk, more = message.get("body", b""), message.get("more_body", False)
        end = size + len(chunk)
        limits.check("max_body_bytes", end, "bytes in the body", _ADVICE)
        if end > len(buffer):
            # A chunked upload states no length.
            larger = allocate(min(2 * end, limits.max_body_bytes))
            larger[:size] = buffer[:size]
            buffer = larger
        buffer[size:end], size = chunk, end
    return buffer[:size]


async def _unless_caller_leaves(work: Awaitable[T], receive: Receive) -> T:
    async def watch() -> None:
        # After the body, the only message is that the caller has gone.
        await receive()
        scope.reschedule(0)

    watching = asyncio.create_task(watch())
    try:
        async with asyncio.timeout(None) as scope:
            return await work
    except TimeoutError:
        raise ClientDisconnect from None
    finally:
        watching.cancel()


class PaceMiddleware:
    """Callers must keep sending and reading, and all the bodies and replies on their way must fit in the room."""

    def __init__(self, app: ASGIApp, seconds: float, limits: Limits) -> None:
        self.app = app
        self.seconds = seconds
        self.room = 4 * limits.max_body_bytes + 256 * _MIB

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        exchange = _Exchange(self, scope, receive, send)
        try:
            await self.app(scope, exchange.receive, exchange.send)
        finally:
            self.room += exchange.held


class _Exchange:
    def __init__(self, shared: PaceMiddleware, scope: Scope, receive: Receive, send: Send) -> None:
        self._shared, self._receive, self._send = shared, receive, send
        self._time_left = shared.seconds
        self._uploading = True
        self._closing = scope["http_version"] == "1.0" or any(
            name == b"connection" and b"close" in value.lower() for name, value in scope["headers"]
        )
        self.held = 0

    def _hold(self, size: int, of_total: int) -> None:
        if of_total > _SMALL_BYTES and self._shared.room <= 0:
            raise busy()
        self._shared.room -= size
        self.held += size

    async def receive(self) -> Message:
        if not self._uploading:
            return await self._receive()
        start = monotonic()
        try:
            async with asyncio.timeout(self._time_left):
                message = await self._receive()
        except TimeoutError:
            self._uploading = False
            raise _stalled(self._shared.seconds) from None
        self._uploading, size = message.get("more_body", False), len(message.get("body", b""))
        # The clock restarts with each MiB rather than each byte, so that a trickle cannot hold its room for ever.
        restarts = (self.held + size) // _MIB > self.held // _MIB
        self._time_left = self._shared.seconds if restarts else self._time_left - (monotonic() - start)
        self._hold(size, self.held + size)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            size = int(dict(message["headers"]).get(b"content-length", 0))
            self._hold(size, size)
        content, lingers = message.get("body", b""), self._closing and self._uploading
        if message["type"] != "http.response.body" or (len(content) <= _MIB and not lingers):
            await self._send(message)
            return
        for start in range(0, len(content), _MIB):
            try:
                async with asyncio.timeout(self._shared.seconds):
                    await self._send({**message, "body": bytes(content[start : start + _MIB]), "more_body": True})
            except TimeoutError:
                raise ClientDisconnect from None
        if lingers:
            await self._discard_upload()
        await self._send({**message, "body": b""})

    async def _discard_upload(self) -> None:
        """Closing on a caller that is still uploading would reset the connection, and its refusal would go unread."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self._shared.seconds):
                while self._uploading:
                    self._uploading = (await self._receive()).get("more_body", False)


def _stalled(seconds: float) -> TallymarkError:
    return TallymarkError(
        "upload_stalled",
        f"The request stalled: each MiB must arrive within {seconds:g} seconds. "
        "Check Content-Length and send it again, or raise TALLYMARK_UPLOAD_SECONDS.",
    )
