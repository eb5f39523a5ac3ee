"""Every error leaves as a problem document."""

import asyncio
import logging
from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tallymark.api.telemetry import record_of
from tallymark.errors import TallymarkError
from tallymark.schemas.jobs import KINDS
from tallymark.schemas.problems import MEDIA_TYPE, Problem

_MOST_BYTES = 8000
_HEADERS = {
    "unauthorized": {"WWW-Authenticate": "Bearer"},
    "upload_stalled": {"Connection": "close"},
    "busy": {"Retry-After": "1"},
}
_log = logging.getLogger("tallymark")


def problem_response(error: TallymarkError, headers: Mapping[str, str] | None = None) -> Response:
    problem = Problem.of(error)
    # JSON spends six bytes on a control character, so texts that were cut to size may still add up to too much.
    while len(body := problem.model_dump_json().encode()) > _MOST_BYTES:
        if len(problem.errors) > 1:
            problem.errors.pop()
        else:
            problem.detail = problem.detail[: len(problem.detail) // 2] + "…"
    return Response(body, problem.status, headers or _HEADERS.get(error.code), MEDIA_TYPE)


async def refuse_route(request: Request, error: Exception) -> Response:
    """The handler for the router's own errors."""
    assert isinstance(error, HTTPException)
    if error.status_code == 405:
        headers = error.headers or {"Allow": "GET, HEAD"}
        refusal = TallymarkError("method_not_allowed", f"This route takes {headers['Allow']}. See /docs.")
    else:
        headers, routes = {}, ", ".join(f"/{name}" for name in KINDS)
        refusal = TallymarkError("not_found", f"There is no such route. POST to one of {routes}, or see /docs.")
    record_of(request.scope).code = refusal.code
    return problem_response(refusal, headers)


class ProblemMiddleware:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        record = record_of(scope)
        try:
            return await self.app(scope, receive, send)
        except ClientDisconnect:
            record.code = "caller_gone"
            return None
        except TallymarkError as error:
            refusal = TallymarkError(error.code, error.detail, error.errors)
            _release_frames(error)
        except MemoryError as error:
            refusal = TallymarkError("busy", "The service ran out of memory. Try again later, or send less.")
            _release_frames(error)
        except asyncio.CancelledError:
            refusal = TallymarkError("busy", "The service shut down before it could answer. Send the request again.")
        except Exception as error:
            _log.exception("unexpected error", extra={"fields": {"request_id": record.request_id}})
            _release_frames(error)
            refusal = TallymarkError(
                "internal_error", f"The service failed. Its log has the cause, under request id {record.request_id}."
            )
        record.code = refusal.code
        if record.status is None:
            await problem_response(refusal)(scope, receive, send)
        return None


def _release_frames(error: BaseException) -> None:
    """A traceback holds the body and the columns, in a cycle with its future that only a full collection would end."""
    error.__traceback__ = error.__context__ = None
