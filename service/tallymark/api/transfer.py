"""Bodies in and out, within the limits on their size and on the time that they take."""

import asyncio
from collections.abc import Mapping

import numpy as np
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Send

from tallymark.api.admission import MIB, Ticket
from tallymark.errors import TallymarkError
from tallymark.limits import Limits

_ADVICE = "Send Parquet or counts in sample_count"


def stalled(seconds: float) -> TallymarkError:
    return TallymarkError(
        "upload_stalled",
        f"The request stalled: each MiB must arrive within {seconds:g} seconds. "
        "Check Content-Length and send it again, or raise TALLYMARK_UPLOAD_SECONDS.",
    )


class _Body:
    """One buffer, filled in place. Pages that are never written to cost nothing."""

    def __init__(self, ticket: Ticket, limits: Limits) -> None:
        self._ticket = ticket
        self._limits = limits
        self._buffer = memoryview(b"")
        self.size = 0

    async def make_room(self, size: int, spare: int = 0) -> None:
        self._limits.check("max_body_bytes", size, "bytes in the body", _ADVICE)
        size = min(size + spare, self._limits.max_body_bytes)
        await self._ticket.reserve(size)
        # Unlike a bytearray, numpy does not clear the memory first, and asks for huge pages.
        larger = np.empty(size, np.uint8).data
        larger[: self.size] = self.view()
        self._buffer = larger

    async def add(self, chunk: bytes) -> None:
        end = self.size + len(chunk)
        if end > len(self._buffer):
            # A chunked upload has no stated length. Room doubles, to powers of two as the lanes' sizes are.
            await self.make_room(end, spare=2 ** (end - 1).bit_length() - end)
        if chunk:
            self._buffer[self.size : end] = chunk
            self.size = end

    def view(self) -> memoryview:
        return self._buffer[: self.size]


async def receive_body(
    headers: Mapping[str, str], receive: Receive, ticket: Ticket, limits: Limits, seconds: float
) -> memoryview:
    body = _Body(ticket, limits)
    await body.make_room(int(headers.get("content-length", 0)))
    more = True
    while more:
        # The clock restarts with each MiB rather than each byte, so that a trickle cannot hold its room for ever.
        goal = body.size + MIB
        try:
            async with asyncio.timeout(seconds):
                while more and body.size < goal:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnect
                    more = message.get("more_body", False)
                    await body.add(message.get("body", b""))
        except TimeoutError:
            raise stalled(seconds) from None
    return body.view()


async def send_reply(reply: Response, send: Send, seconds: float) -> None:
    """A large reply goes a MiB at a time, so that it counts against its lane until the caller has taken it."""
    await send({"type": "http.response.start", "status": reply.status_code, "headers": reply.raw_headers})
    if len(reply.body) <= MIB:
        await send({"type": "http.response.body", "body": reply.body})
        return
    for start in range(0, len(reply.body), MIB):
        piece, more = reply.body[start : start + MIB], start + MIB < len(reply.body)
        try:
            await asyncio.wait_for(send({"type": "http.response.body", "body": piece, "more_body": more}), seconds)
        except TimeoutError:
            raise ClientDisconnect from None
