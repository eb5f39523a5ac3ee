"""uvicorn's HTTP protocol, with the bounds that it lacks before and after a request reaches the application."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from tallymark.api.errors import problem_response
from tallymark.api.transfer import stalled
from tallymark.errors import TallymarkError

_MAX_HEAD_BYTES = 64 * 2**10


class _LingeringTransport:
    """Closing on a caller that is still uploading would reset the connection, and the refusal would go unread."""

    def __init__(self, protocol: "BoundedProtocol") -> None:
        self.write = protocol.transport.write
        self.is_closing = protocol.transport.is_closing
        self.close = protocol.close_after_upload


class BoundedProtocol(HttpToolsProtocol):
    _deadline: asyncio.TimerHandle | None = None
    _in_head = False
    _closing = False
    # Received since the parser last gave anything to the application.
    _unparsed_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._seconds: float = self.app_state["upload_seconds"]
        self._lingering = cast(asyncio.Transport, _LingeringTransport(self))
        self._set_deadline()

    def connection_lost(self, exc: Exception | None) -> None:
        self._clear_deadline()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unparsed_bytes += len(data)
        super().data_received(data)
        if self._unparsed_bytes > _MAX_HEAD_BYTES:
            self._refuse(_head_too_large())
        elif self.cycle is None or self.cycle.response_complete:
            # Either part of a head, or the rest of a body that was refused.
            self._set_deadline()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._in_head = True

    def on_headers_complete(self) -> None:
        self._clear_deadline()
        self._in_head = False
        super().on_headers_complete()
        self._unparsed_bytes = 0
        self.cycle.transport = self._lingering

    def on_body(self, body: bytes) -> None:
        self._unparsed_bytes = 0
        if not self.cycle.body:
            # uvicorn adds each piece to a bytearray and copies it out again. Added to empty bytes, it is not copied.
            self.cycle.body = cast(Any, b"") if len(body) > 2**14 else bytearray()
        super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self.cycle.more_body = False
        if self._closing:
            self.transport.close()

    def send_400_response(self, msg: str) -> None:
        unreadable = TallymarkError("unreadable", "This is not valid HTTP/1.1. Percent-encode any spaces in the URL.")
        self._refuse(_head_too_large() if len(getattr(self, "url", b"")) >= _MAX_HEAD_BYTES else unreadable)

    def close_after_upload(self) -> None:
        self._closing = True
        self._set_deadline()
        if self.cycle.more_body and not self.transport.is_closing():
            self.transport.write_eof()
        else:
            self.transport.close()

    def _refuse(self, error: TallymarkError) -> None:
        if self.transport.is_closing():
            return
        if self._in_head or self.cycle is None or not self.cycle.response_started:
            reply = problem_response(error, {"Connection": "close"})
            head = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
            self.transport.write(b"%s%s\r\n%s" % (STATUS_LINE[reply.status_code], head, reply.body))
        self.transport.close()

    def _set_deadline(self) -> None:
        if self._deadline is None:
            self._deadline = self.loop.call_later(self._seconds, self._expire)

    def _clear_deadline(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None

    def _expire(self) -> None:
        if self._in_head:
            self._refuse(stalled(self._seconds))
        self.transport.abort()


def _head_too_large() -> TallymarkError:
    return TallymarkError("limit_exceeded", "The URL and headers are over 64 KiB. Send long options in the body.")
