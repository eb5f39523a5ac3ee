"""The requests that /docs fills in work as they stand."""

from itertools import product

import pytest

from tests.support import EXAMPLES

pytestmark = pytest.mark.browser


@pytest.mark.parametrize(
    ("route", "media_type"),
    [*product(["report", "gate"], ["application/json", "multipart/form-data"]), ("report", "text/csv")],
)
def test_try_it_out(browser, server, route, media_type):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server}/docs#/evaluation/{route}")
        page.get_by_role("button", name="Try it out").click()
        page.get_by_label("Request content type").select_option(media_type)
        if media_type != "application/json":
            page.locator("input[type=file]").first.set_input_files(EXAMPLES / "iris.csv")
        with page.expect_response(lambda reply: reply.request.method == "POST") as waiting:
            page.get_by_role("button", name="Execute").click()
        assert waiting.value.status == 200, waiting.value.url
