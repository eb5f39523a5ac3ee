"""The page behind a proxy, which adds a path prefix and has errors of its own."""

import pytest

from tests.visuals.browsing import ask, press, tile
from tests.visuals.proxy import proxy_to

pytestmark = pytest.mark.browser


@pytest.fixture
def proxy(server, page):
    with proxy_to(server) as running:
        page.goto(running.url)
        yield running


def test_everything_works_under_a_prefix(page, proxy):
    press(page, "Breast cancer")
    assert f"{proxy.url}report?" in page.inner_text("#curl")
    ask(page, "Compare")
    assert "569 rows" in page.frame_locator("#frame").locator("body").inner_text()
    assert page.get_by_role("link", name="API reference").evaluate("link => link.href") == f"{proxy.url}docs"


@pytest.mark.parametrize(
    ("answer", "words"),
    [(413, "too large"), (502, "no answer from it (502)"), (200, "sign in"), ("hang up", "No whole answer")],
)
def test_a_proxys_own_answer_is_explained_and_the_request_can_be_tried_again(page, proxy, answer, words):
    proxy.answer = answer
    press(page, "Iris")
    assert words in page.inner_text("#problem")
    assert "nginx" not in page.inner_text("body")
    proxy.answer = None
    press(page, "Try again")
    assert tile(page, "accuracy") == "0.933"

    proxy.answer = answer
    press(page, "Download HTML")
    assert words in page.inner_text("#download-problem:not(:empty)")
