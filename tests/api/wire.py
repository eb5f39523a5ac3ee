"""Speaking to a real server over a bare socket, for what a well-behaved client never does."""

import http.client
import json
import socket
import time

SMALL = {"y_true": [1, 0, 1], "y_pred": [1, 0, 0]}


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), timeout=60)


def head(path, *headers):
    return "\r\n".join([f"POST {path} HTTP/1.1", "Host: test", *headers, "", ""]).encode()


def reply_from(connection):
    """The status and the JSON of the next reply."""
    with http.client.HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, json.loads(reply.read())


def eventually(condition):
    """The first true value of `condition`. The deadline is only there to end a test that has failed."""
    deadline = time.monotonic() + 90
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def log_lines(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]]
