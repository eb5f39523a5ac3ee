"""The page at `/`: static files that call the service's own routes."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response

_WEB = Path(__file__).with_name("web")
# The HTML report has the same colours and type.
_THEME = _WEB.parent.parent / "render" / "templates" / "theme.css"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".csv": "text/csv",
}
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
_OWN_FILES = "script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'"
_PAGE_POLICY = f"{_NOTHING}; {_OWN_FILES}; frame-ancestors 'none'"
# The page shows HTML reports in this frame. They carry their own styles, and have no script.
_FRAME_POLICY = f"{_NOTHING}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    # The scripts import one another, so a cache must not mix two releases.
    "Cache-Control": "no-cache",
}


def add_page(app: FastAPI) -> None:
    """Each file gets a route of its own, so no request ever names a path to open."""
    files = {file.relative_to(_WEB).as_posix(): file for file in _WEB.rglob("*") if file.suffix in _MEDIA_TYPES}
    for name, file in {**files, "theme.css": _THEME}.items():
        app.add_route("/" if name == "index.html" else f"/page/{name}", _serving(file), include_in_schema=False)


def _serving(file: Path) -> Callable[[Request], Awaitable[Response]]:
    content = file.read_bytes()
    headers = _HEADERS | {"Content-Security-Policy": _FRAME_POLICY if file.name == "frame.html" else _PAGE_POLICY}

    async def page(request: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[file.suffix], headers=headers)

    return page
