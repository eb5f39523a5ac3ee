"""Each limit, and hostile JSON, against a real server that gives a job 300 MiB."""

import json
import sys

import httpx
import pytest

from tests.support import running_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

# Lowered only so that the bodies that pass them are quick to make. The other limits are at their defaults.
LOWERED = {
    "TALLYMARK_MAX_ROWS": "2000000",
    "TALLYMARK_MAX_WORKING_BYTES": "300MiB",
    "TALLYMARK_MAX_DECODED_BYTES": "64MiB",
    "TALLYMARK_MAX_BODY_BYTES": "32MiB",
}
TWO = {"y_true": [0, 1], "y_pred": [0, 1]}
SCORED = {"y_true": [0, 1], "y_score": [0.2, 0.8]}


@pytest.fixture(scope="module")
def capped():
    with (
        running_server(environment=LOWERED) as server,
        httpx.Client(base_url=server.url, trust_env=False, timeout=120) as client,
    ):
        yield client


def classes(count):
    return {"y_true": list(range(count)), "y_pred": list(range(count))}


def repeated(item, count):
    return b"[" + (item + b",") * count + item + b"]"


def columns(y_true, y_pred=b"[1]", more=b""):
    return b'{"y_true":%s,"y_pred":%s%s}' % (y_true, y_pred, more)


def post(client, route, body):
    return client.post(f"/{route}", content=body if isinstance(body, bytes) else json.dumps(body))


OVER_A_LIMIT = {
    "body": ("MAX_BODY_BYTES", "report", lambda: bytes(33 * 2**20)),
    "rows": ("MAX_ROWS", "report", lambda: columns(repeated(b"1", 15_000_000))),
    "scores": (
        "MAX_DECODED_BYTES",
        "sweep",
        lambda: b'{"y_true":[1],"y_score":%s}' % repeated(repeated(b"0", 999), 15_000),
    ),
    "working memory": (
        "MAX_WORKING_BYTES",
        "report",
        lambda: b'{"y_true":%s,"y_score":%s,"confidence":0.9}' % ((repeated(b"0,1", 900_000),) * 2),
    ),
    "one row": ("MAX_VALUE_BYTES", "report", lambda: columns(b"[%s]" % repeated(b"1", 5_000_000))),
    "options": ("MAX_VALUE_BYTES", "report", lambda: columns(b"[1]", more=b',"labels":' + repeated(b"[]", 9_000_000))),
    "classes": ("MAX_CLASSES", "report", lambda: classes(1_000_000)),
    "classes in labels": ("MAX_CLASSES", "report", lambda: TWO | {"labels": list(range(200_000))}),
    "matrix": ("MAX_MATRIX_CLASSES", "confusion", lambda: classes(50_000)),
    "label": (
        "MAX_LABEL_CHARS",
        "report",
        lambda: {"y_true": ["a"] * 99_999 + ["b" * 10_000], "y_pred": ["a"] * 100_000},
    ),
    "slices": ("MAX_SLICES", "report", lambda: classes(50_000) | {"slices": {"user": list(range(50_000))}}),
    "slice columns": ("MAX_SLICES", "report", lambda: TWO | {"slices": {f"c{n}": [] for n in range(500_000)}}),
    "checks": ("MAX_CHECKS", "gate", lambda: TWO | {"checks": ["f1 > 0"] * 100_000}),
    "checks expanded": (
        "MAX_CHECKS",
        "gate",
        lambda: classes(5_000) | {"slices": {"s": list(range(1000)) * 5}, "checks": ["f1[*] > 0 by s"]},
    ),
    "curve": ("MAX_CURVE_POINTS", "sweep", lambda: SCORED | {"steps": 10**12}),
    "work": (
        "MAX_WORK",
        "report",
        lambda: classes(20_000) | {"slices": {"s": list(range(1000)) * 20}, "confidence": 0.95},
    ),
}

HOSTILE = {
    "wrong items": lambda: columns(repeated(b"{}", 5_000_000)),
    "nulls": lambda: columns(repeated(b"null", 1_000_000), repeated(b"null", 1_000_000)),
    "bare NaN": lambda: b'{"y_true":[1],"y_score":%s}' % repeated(b"NaN", 200_000),
    "deep": lambda: columns(b"[" * 1_000_000 + b"]" * 1_000_000),
    "unclosed": lambda: b'{"y_true":' + b"[" * 5_000_000,
    "many keys": lambda: {f"key{n}": 0 for n in range(500_000)},
    "one key many times": lambda: b"{%s}" % b",".join([b'"y_true":[]'] * 1_000_000),
    "long key": lambda: {"k" * 10_000_000: 0},
    "long number": lambda: columns(b"[%s]" % (b"9" * 5_000_000)),
    "wrong options": lambda: TWO | {"metrics": ["\x01"] * 500_000},
    "lists in options": lambda: columns(b"[1]", more=b',"labels":' + repeated(b"[]", 2_500_000)),
    "one wide row": lambda: {"y_true": [0] * 100_001, "y_score": [[0] * 100_000] + [[0]] * 100_000},
}


@pytest.mark.parametrize("case", OVER_A_LIMIT)
def test_a_refusal_names_its_setting(capped, case):
    setting, route, body = OVER_A_LIMIT[case]
    reply = post(capped, route, body())
    assert reply.status_code == 413, reply.text[:500]
    assert f"TALLYMARK_{setting}" in reply.json()["detail"]


@pytest.mark.parametrize("case", HOSTILE)
def test_hostile_json_gets_a_short_refusal(capped, case):
    reply = post(capped, "report", HOSTILE[case]())
    assert reply.status_code in (400, 413, 422), reply.text[:500]
    assert len(reply.content) < 8000


def test_many_classes_need_no_square_matrix(capped):
    assert post(capped, "report", classes(60_000)).json()["metrics"]["accuracy"] == 1


def test_counts_are_not_rows_sent(capped):
    assert post(capped, "report", TWO | {"sample_count": [10**12, 10**12]}).json()["rows"] == 2 * 10**12
