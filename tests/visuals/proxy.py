"""A reverse proxy on loopback that serves the service under a path prefix, and can answer in its place."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

PREFIX = "/team/judge"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command == "POST" and self.server.answer == "hang up":
            return
        if self.command == "POST" and self.server.answer:
            self._send(self.server.answer, {"Content-Type": "text/html"}, b"<html><title>Gateway</title><h1>nginx</h1>")
        elif self.path.startswith(f"{PREFIX}/"):
            path = self.path.removeprefix(PREFIX)
            reply = self.server.upstream.request(self.command, path, content=body, headers=self.headers.items())
            self._send(reply.status_code, reply.headers, reply.content)
        else:
            self._send(404, {}, b"")

    do_POST = do_GET  # noqa: N815

    def _send(self, status, headers, body):
        # The page hangs up on a request that a newer one has replaced.
        with suppress(ConnectionError):
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)


@contextmanager
def proxy_to(url):
    """Set `answer` to a status, or to "hang up", and each POST gets that instead."""
    with (
        httpx.Client(base_url=url, trust_env=False, timeout=60) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as proxy,
    ):
        proxy.upstream, proxy.answer, proxy.url = upstream, None, f"http://127.0.0.1:{proxy.server_port}{PREFIX}/"
        threading.Thread(target=proxy.serve_forever, args=(0.05,)).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
