import pytest
from pydantic import ValidationError

from tallymark.api.settings import Settings
from tallymark.limits import ENV_PREFIX, Limits
from tallymark.schemas.jobs import KINDS
from tests.api.wire import SMALL
from tests.support import ROOT, InProcess

ORIGIN = "https://app.example"
PREFLIGHT = {
    "origin": ORIGIN,
    "access-control-request-method": "POST",
    "access-control-request-headers": "authorization",
}


@pytest.fixture
def guarded(monkeypatch):
    monkeypatch.setenv("TALLYMARK_TOKEN", "s3cret")
    monkeypatch.setenv("TALLYMARK_CORS_ORIGINS", f"https://other.example, {ORIGIN}")
    with InProcess() as client:
        yield client


@pytest.mark.parametrize("route", [*KINDS, "page/columns"])
def test_the_token_is_checked_before_the_body_is_read(guarded, route):
    read = []

    async def body():
        read.append(True)
        yield b"{}"

    reply = guarded.post(f"/{route}", content=body())
    assert (reply.status_code, reply.headers["www-authenticate"], read) == (401, "Bearer", [])


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        (b"Bearer s3cret", 200),
        (b"bearer  s3cret", 200),
        (b"Bearer s3cre", 401),
        (b"Bearer s3crets", 401),
        (b"Bearer s\xff", 401),
        (b"Basic s3cret", 401),
        (b"s3cret", 401),
        (b"Bearer", 401),
    ],
)
def test_only_the_token_is_accepted(guarded, authorization, status):
    assert guarded.post("/report", json=SMALL, headers={"authorization": authorization}).status_code == status


def test_routes_that_take_no_data_stay_open(guarded):
    for path in ("/", "/healthz", "/readyz", "/metrics", "/catalog", "/docs", "/openapi.json"):
        assert guarded.get(path).status_code == 200


@pytest.mark.parametrize("token", ["", " \n"])
def test_a_blank_token_does_not_open_the_service(monkeypatch, token):
    monkeypatch.setenv("TALLYMARK_TOKEN", token)
    with pytest.raises(ValidationError, match="blank"):
        Settings()


def test_cors_is_off_by_default(api):
    assert "access-control-allow-origin" not in api.post("/report", json=SMALL, headers={"origin": ORIGIN}).headers
    assert api.request("OPTIONS", "/report", headers=PREFLIGHT).status_code == 405


def test_cors_lets_a_listed_origin_read_even_a_refusal(guarded):
    assert guarded.request("OPTIONS", "/report", headers=PREFLIGHT).status_code == 200
    refused = guarded.post("/report", json=SMALL, headers={"origin": ORIGIN})
    assert (refused.status_code, refused.headers["access-control-allow-origin"]) == (401, ORIGIN)
    stranger = guarded.post("/report", json=SMALL, headers={"origin": "https://stranger.example"})
    assert "access-control-allow-origin" not in stranger.headers


def test_a_path_in_a_request_is_only_text(api, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("y_true,y_pred\nhidden,hidden\n")
    for arguments in (
        {"content": str(file), "headers": {"content-type": "text/csv"}},
        {"content": file.as_uri(), "headers": {"content-type": "application/vnd.apache.parquet"}},
        {"json": {"y_true": str(file), "y_pred": str(file)}},
        {"files": {"predictions": (str(file), b"")}},
    ):
        reply = api.post("/report", **arguments)
        assert reply.status_code in (400, 415, 422)
        assert "hidden" not in reply.text


def test_the_docs_list_every_setting():
    page = (ROOT / "docs/operating.md").read_text()
    names = [f"`{ENV_PREFIX}{name.upper()}`" for name in (*Settings.model_fields, *Limits.model_fields)]
    assert [name for name in names if name not in page] == []
