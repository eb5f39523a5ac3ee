"""The routes that take a body. They are plain ASGI, since a small request has little time to spare."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from hmac import compare_digest
from urllib.parse import parse_qs

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from tallymark import operations
from tallymark.api.admission import MEDIUM, SMALL, TINY, Admission, Ticket
from tallymark.api.negotiation import forms_of, negotiate
from tallymark.api.read_request import preview_body, read_body
from tallymark.api.telemetry import Record, record_of
from tallymark.api.transfer import receive_body, send_reply
from tallymark.errors import InputError, TallymarkError
from tallymark.render import MEDIA_TYPES, render
from tallymark.schemas.jobs import Kind
from tallymark.schemas.options import GateOutput
from tallymark.schemas.results import Gate

_JSON = MEDIA_TYPES["json"]
_DRAWN = ("html", "svg", "png")
_HEADERS = {"X-Content-Type-Options": "nosniff", "Vary": "Accept"}
_DRAWN_HEADERS = _HEADERS | {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}


@dataclass
class Upload:
    """A request whose body has arrived."""

    body: memoryview
    headers: Mapping[str, str]
    query_string: bytes
    ticket: Ticket
    record: Record


def answer(kind: Kind, upload: Upload) -> Response:
    limits = upload.ticket.limits()
    request = read_body(kind, upload.body, upload.headers, _query(upload.query_string), limits)
    form = request.format or negotiate(upload.headers.get("accept", ""), forms_of(kind))
    upload.ticket.need(MEDIUM if form in _DRAWN else TINY if form == "json" else SMALL)
    result = operations.run(request, limits)
    content = render(result, form, request.plot, table=request.table, full=request.full)
    upload.record.rows = len(request.columns)
    fails = (
        isinstance(request, GateOutput) and request.fail_http and isinstance(result, Gate) and result.verdict != "pass"
    )
    return Response(content, 409 if fails else 200, _DRAWN_HEADERS if form in _DRAWN else _HEADERS, MEDIA_TYPES[form])


def preview(upload: Upload) -> Response:
    columns = preview_body(upload.body, upload.headers, _query(upload.query_string), upload.ticket.limits())
    return Response(columns.model_dump_json(), headers=_HEADERS, media_type=_JSON)


def _query(query_string: bytes) -> dict[str, list[str]]:
    try:
        return parse_qs(query_string.decode(), keep_blank_values=True, errors="strict") if query_string else {}
    except UnicodeError:
        raise InputError("unreadable", "The query string is not UTF-8. Percent-encode it as UTF-8.") from None


class ComputingRoute:
    """Checks the token, waits for room, receives the body, and has `respond` run in the lane that it needs."""

    def __init__(self, respond: Callable[[Upload], Response], admission: Admission) -> None:
        self._respond = respond
        self._admission = admission
        token = admission.settings.token
        self._token_digest = sha256(token.get_secret_value().strip().encode()).digest() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self._check_token(headers.get("authorization", ""))
        record, seconds = record_of(scope), self._admission.settings.upload_seconds
        with closing(Ticket(self._admission)) as ticket:
            try:
                body = await receive_body(headers, receive, ticket, self._admission.limits, seconds)
                record.body_bytes = len(body)
                job = partial(self._respond, Upload(body, headers, scope["query_string"], ticket, record))
                # Only a JSON object is sure to cost no more than its size before the first check of a limit.
                plain = bytes(body[:1]) == b"{" and headers.get("content-type", _JSON) == _JSON
                await send_reply(await ticket.run(job, receive, TINY if plain else SMALL), send, seconds)
            finally:
                record.queued_seconds = round(ticket.queued_seconds, 6) or None

    def _check_token(self, authorization: str) -> None:
        if self._token_digest is None:
            return
        scheme, _, token = authorization.partition(" ")
        # Digests have one length, so the time tells nothing of the token's either.
        matches = compare_digest(sha256(token.strip().encode("latin-1")).digest(), self._token_digest)
        if not matches or scheme.lower() != "bearer":
            raise TallymarkError("unauthorized", "This service needs its token. Send 'Authorization: Bearer TOKEN'.")
