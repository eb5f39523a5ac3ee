"""The application: its routes, and the middleware around them."""

from functools import cache, partial

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import Route

from tallymark.api.admission import Admission
from tallymark.api.computing import ComputingRoute, answer, preview
from tallymark.api.errors import ProblemMiddleware, refuse_route
from tallymark.api.openapi import document
from tallymark.api.page import add_page
from tallymark.api.settings import Settings
from tallymark.api.telemetry import Metrics, TelemetryMiddleware
from tallymark.errors import TallymarkError
from tallymark.limits import Limits
from tallymark.operations.catalog import catalog
from tallymark.schemas.jobs import KINDS


def create_app() -> FastAPI:
    """Settings and limits are read from the environment."""
    settings, metrics = Settings(), Metrics()
    admission = Admission(settings, Limits())
    app = FastAPIOffline(
        title="tallymark",
        redoc_url=None,
        static_url="/docs/assets",
        redirect_slashes=False,
        exception_handlers={HTTPException: refuse_route},
        # Swagger UI would send the document's address to a validator on the network.
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's own traces would carry query strings, which may hold labels.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.openapi = cache(document)  # type: ignore[method-assign]
    app.state.admission = admission
    app.state.stopping = False

    computing = {f"/{kind.name}": partial(answer, kind) for kind in KINDS.values()} | {"/page/columns": preview}
    # The router tries routes in order, and these are the ones in a hurry.
    app.router.routes[:0] = [
        Route(path, ComputingRoute(respond, admission), methods=["POST"]) for path, respond in computing.items()
    ]
    app.add_route("/catalog", _catalog)
    app.add_route("/healthz", _health)
    app.add_route("/readyz", _readiness)
    app.add_route("/metrics", lambda request: Response(metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4))
    add_page(app)

    # The last one added is the outermost.
    app.add_middleware(ProblemMiddleware)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Encoding", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    paths = frozenset(route.path for route in app.routes if isinstance(route, Route))
    app.add_middleware(TelemetryMiddleware, metrics=metrics, paths=paths)
    return app


async def _catalog(request: Request) -> Response:
    return Response(catalog().model_dump_json(), media_type="application/json")


async def _health(request: Request) -> Response:
    return JSONResponse({"status": "ok"})


async def _readiness(request: Request) -> Response:
    if request.app.state.stopping:
        raise TallymarkError("busy", "The service is shutting down. Send requests to another replica.")
    return await _health(request)
