"""Bodies in and out, within the limits on their size and on the time that they take."""

import asyncio
from collections.abc import Mapping
from time import monotonic

import numpy as np
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Send

from tallymark.api.admission import MIB, TINY_BODY, Ticket
from tallymark.errors import TallymarkError
from tallymark.limits import Limits

_ADVICE = "Send Parquet or counts in sample_count"


def stalled(seconds: float) -> TallymarkError:
    return TallymarkError(
        "upload_stalled",
        f"The request stalled: each MiB must arrive within {seconds:g} seconds. "
        "Check Content-Length and send it again, or raise TALLYMARK_UPLOAD_SECONDS.",
    )


async def receive_body(
    headers: Mapping[str, str], receive: Receive, ticket: Ticket, limits: Limits, seconds: float
) -> memoryview:
    """Into one buffer. Room is claimed once the body is under way, so a caller that stalls early holds none."""
    stated = int(headers.get("content-length", 0))
    limits.check("max_body_bytes", stated, "bytes in the body", _ADVICE)
    buffer, size, more, time_left = _allocate(TINY_BODY), 0, True, seconds
    while more:
        start = monotonic()
        chunk, more = await _next_chunk(receive, time_left, seconds)
        end = size + len(chunk)
        # The clock restarts with each MiB rather than each byte, so that a trickle cannot hold its room for ever.
        time_left = seconds if end // MIB > size // MIB else time_left - (monotonic() - start)
        limits.check("max_body_bytes", end, "bytes in the body", _ADVICE)
        if end > len(buffer):
            # A chunked upload states no length. Its room doubles, through powers of two as the lanes' sizes are.
            room = stated if stated >= end else min(2 ** (end - 1).bit_length(), limits.max_body_bytes)
            await ticket.reserve(room)
            larger = _allocate(room)
            larger[:size] = buffer[:size]
            buffer = larger
        buffer[size:end], size = chunk, end
    if size <= TINY_BODY:
        await ticket.reserve(size)
    return buffer[:size]


def _allocate(size: int) -> memoryview:
    # Unlike a bytearray, numpy does not clear the memory first, and asks for huge pages.
    return np.empty(size, np.uint8).data


async def _next_chunk(receive: Receive, time_left: float, seconds: float) -> tuple[bytes, bool]:
    try:
        async with asyncio.timeout(time_left):
            message = await receive()
    except TimeoutError:
        raise stalled(seconds) from None
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)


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
