import re

import pytest

from tests.support import EXAMPLES, InProcess


def test_the_page_and_all_that_it_loads_are_served_under_a_strict_policy_with_no_token(monkeypatch):
    monkeypatch.setenv("TALLYMARK_TOKEN", "a-long-enough-secret-token")
    with InProcess() as api:
        waiting, seen = ["/"], set()
        while waiting:
            seen.add(path := waiting.pop())
            reply = api.get(path)
            assert reply.status_code == 200, path
            assert "default-src 'none'" in (policy := reply.headers["content-security-policy"])
            assert ("script-src" if path == "/page/frame.html" else "unsafe") not in policy
            waiting += {f"/page/{name}" for name in re.findall(r'"(?:page|\.)/(\w+\.\w+)"', reply.text)} - seen
    assert {"/page/theme.css", "/page/threshold.js", "/page/frame.html"} <= seen


def test_the_page_is_not_part_of_the_api(api):
    assert not [path for path in api.get("/openapi.json").json()["paths"] if path == "/" or path.startswith("/page")]


@pytest.mark.parametrize("name", ["breast_cancer.csv", "digits.csv", "iris.csv"])
def test_an_example_on_the_page_is_the_one_in_examples(api, name):
    assert f'"{name}"' in api.get("/page/examples.js").text
    assert api.get(f"/page/examples/{name}").content == (EXAMPLES / name).read_bytes()
