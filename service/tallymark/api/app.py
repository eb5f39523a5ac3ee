"""The application: routes made from the table of jobs."""

from collections.abc import Awaitable, Callable

from fastapi import FastAPI, Request, Response
from starlette.concurrency import run_in_threadpool

from tallymark import operations
from tallymark.errors import TallymarkError
from tallymark.formats.body import read_body
from tallymark.limits import Limits
from tallymark.operations.catalog import catalog
from tallymark.render import MEDIA_TYPES, render
from tallymark.schemas import problems
from tallymark.schemas.jobs import KINDS, Kind
from tallymark.schemas.results import Gate


def create_app() -> FastAPI:
    app = FastAPI(title="tallymark")
    limits = Limits()
    for kind in KINDS.values():
        app.add_route(f"/{kind.name}", _endpoint(kind, limits), methods=["POST"])
    app.get("/catalog")(catalog)
    app.get("/healthz")(lambda: {"status": "ok"})
    app.exception_handler(TallymarkError)(_problem)
    return app


def _endpoint(kind: Kind, limits: Limits) -> Callable[[Request], Awaitable[Response]]:
    def answer(request: Request, body: bytes) -> Response:
        query = {key: request.query_params.getlist(key) for key in request.query_params}
        job = read_body(kind, body, request.headers, query, limits)
        result, output = operations.run(job, limits), job.request.output
        form = output.format or "json"
        refused = isinstance(result, Gate) and result.verdict != "pass" and getattr(output, "fail_http", False)
        return Response(render(result, form, output.plot), 409 if refused else 200, media_type=MEDIA_TYPES[form])

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, request, await request.body())

    return endpoint


def _problem(request: Request, error: TallymarkError) -> Response:
    problem = problems.Problem.of(error)
    return Response(problem.model_dump_json(), problem.status, media_type=problems.MEDIA_TYPE)
