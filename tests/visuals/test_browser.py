import csv
import io
import json
import os
import subprocess

import numpy as np
import pytest
from sklearn import metrics

from tallymark.render import render
from tests.support import EXAMPLES, running_server
from tests.visuals.browsing import choose, enter, load_example, settle, upload
from tests.visuals.samples import HOSTILE, LONG, numbered, sample

pytestmark = pytest.mark.browser

TRUTH = ["ham", "ham", "spam", "ham", "spam", "spam", "ham", "spam"]
SCORES = [0.1, 0.3, 0.35, 0.4, 0.55, 0.6, 0.7, 0.9]
PHONE = {"width": 360, "height": 740}


def table(**columns):
    text = io.StringIO()
    csv.writer(text).writerows([columns, *zip(*columns.values(), strict=True)])
    return text.getvalue()


def tile(page, name):
    return page.locator(f".tiles dt:text-is('{name}') + dd").inner_text()


def shown_at_slider(page):
    counts = [int(each) for each in page.locator("#counts b").all_inner_texts()]
    return counts, {
        each.get_attribute("data-metric"): each.inner_text() for each in page.locator("[data-metric]").all()
    }


def expected_at(threshold):
    truth, flagged = np.array(TRUTH) == "spam", np.array(SCORES) >= threshold
    counts = metrics.confusion_matrix(truth, flagged, labels=[True, False]).ravel().tolist()
    names = ("accuracy", "precision", "recall", "f1")
    return counts, {name: f"{getattr(metrics, f'{name}_score')(truth, flagged):.3f}" for name in names}


def downloaded(page, button):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=button).click()
    return waiting.value.path().read_text()


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def home(page, server):
    page.goto(server)
    return page


@pytest.fixture
def spam(home):
    upload(home, table(obs=TRUTH, p=SCORES))
    choose(home, y_true="obs", y_score="p")
    enter(home, "#pos_label", "spam")
    return home


def test_upload_choose_columns_meet_an_error_and_put_it_right(home):
    upload(home, table(obs=TRUTH, p=SCORES))
    assert home.inner_text("#status") == "Choose the column of true labels."
    choose(home, y_true="obs", y_score="p")
    assert "Set pos_label" in home.inner_text("#pos_label-error")
    assert home.get_attribute("#pos_label", "aria-invalid") == "true"
    assert home.is_hidden("#results")
    enter(home, "#pos_label", "spam")
    assert home.inner_text("#pos_label-error") == ""
    assert {name: tile(home, name) for name in expected_at(0.5)[1]} == expected_at(0.5)[1]
    matrix = home.get_by_role("region", name="Confusion matrix")
    assert matrix.locator("[scope=row]").all_inner_texts() == ["spam", "ham"]
    assert [int(each) for each in matrix.locator("b").all_inner_texts()] == expected_at(0.5)[0]
    assert tile(home, "roc_auc") == f"{metrics.roc_auc_score(TRUTH, SCORES):.3f}"


def test_the_slider_moves_counts_and_metrics_by_key_and_mouse_with_no_request(spam):
    requests = []
    spam.on("request", lambda request: requests.append(request.url))
    assert shown_at_slider(spam) == expected_at(0.5)
    spam.get_by_role("button", name="Best F1").click()
    assert shown_at_slider(spam) == expected_at(0.35)
    spam.press("#slider", "Home")
    for threshold in SCORES:
        assert (spam.inner_text("#chosen"), shown_at_slider(spam)) == (str(threshold), expected_at(threshold))
        spam.keyboard.press("ArrowRight")
    box = spam.locator("#slider").bounding_box()
    spam.mouse.click(box["x"] + 0.75 * box["width"], box["y"] + box["height"] / 2)
    assert shown_at_slider(spam) == expected_at(0.7)
    assert requests == []


def test_a_threshold_from_the_slider_replaces_the_predicted_labels(home):
    upload(home, table(y_true=TRUTH, y_pred=TRUTH, y_score=SCORES))
    enter(home, "#pos_label", "spam")
    assert tile(home, "recall") == "1.000"
    home.press("#slider", "End")
    home.get_by_role("button", name="Use in the report").click()
    settle(home)
    assert home.input_value("#threshold") == "0.9"
    assert tile(home, "recall") == "0.250"


def test_the_curl_command_gives_the_json_that_is_downloaded(home, tmp_path):
    name, text = 'it\'s "a;b" $(touch x).csv', table(**{"y_true": TRUTH, "a&b '$x'": TRUTH[::-1]})
    (tmp_path / name).write_text(text)
    upload(home, text, name)
    choose(home, y_pred="a&b '$x'")
    for route in ("/report", "/confusion"):
        home.select_option("#route", label=route)
        command, environment = home.inner_text("#curl"), os.environ | {"no_proxy": "127.0.0.1"}
        done = subprocess.run(["sh", "-c", command], cwd=tmp_path, env=environment, capture_output=True, check=True)
        assert json.loads(done.stdout) == json.loads(downloaded(home, "Download JSON"))
    assert json.loads(done.stdout)["matrix"] == metrics.confusion_matrix(TRUTH, TRUTH[::-1]).tolist()
    assert "What is mistaken for what" in downloaded(home, "Download HTML")


@pytest.mark.parametrize(
    ("text", "beside", "words"),
    [
        ("y_true,y_score\n0,0.2\n1,high\n", "y_score", "high"),
        ("y_true,y_pred\n0,0\n,1\n", "y_true", "3"),
        ("y_true,y_pred\n0,0.25\n1,0.75\n", "y_pred", "scores"),
        ("", "file", "empty"),
    ],
)
def test_an_error_appears_beside_its_cause(home, text, beside, words):
    upload(home, text)
    assert [each.get_attribute("id") for each in home.locator(".error:not(:empty)").all()] == [f"{beside}-error"]
    assert words in home.inner_text(f"#{beside}-error")


def test_a_bad_threshold_is_refused_beside_it(spam):
    enter(spam, "#threshold", "half")
    assert "number" in spam.inner_text("#threshold-error")


def test_a_dropped_file_is_read(home):
    files = home.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.jsonl')); return data }",
        '{"y_true": 1, "y_pred": 1}\n{"y_true": 0, "y_pred": 1}\n',
    )
    home.dispatch_event("main", "drop", {"dataTransfer": files})
    settle(home)
    assert tile(home, "accuracy") == "0.500"


@pytest.mark.parametrize("name", ["Breast cancer", "Digits", "Iris"])
def test_each_example_gives_its_report(home, name):
    load_example(home, name)
    rows = list(csv.DictReader(io.StringIO((EXAMPLES / f"{name.lower().replace(' ', '_')}.csv").read_text())))
    accuracy = metrics.accuracy_score(*([row[key] for row in rows] for key in ("y_true", "y_pred")))
    assert tile(home, "accuracy") == f"{accuracy:.3f}"
    assert home.is_visible("#slider") == (name != "Iris")


def test_scores_with_no_natural_threshold_still_get_a_slider(home):
    upload(home, table(y_true=[0, 1, 0, 1], y_score=[-4, 2, 3, 9]))
    assert "threshold_required" in home.inner_text(".warnings")
    assert home.inner_text("#chosen") == "2"


def test_indicator_columns_are_a_multilabel_task(home):
    upload(home, table(a=[1, 0, 1], b=[1, 1, 0], pa=[1, 0, 0], pb=[1, 1, 0]))
    for role, names in {"y_true": ["a", "b"], "y_pred": ["pa", "pb"]}.items():
        choose(home, **{role: "One column per class…"})
        for name in names:
            home.get_by_role("group", name=f"Columns for {role}").get_by_label(name, exact=True).check()
            settle(home)
    assert "multilabel" in home.inner_text("#report")
    assert tile(home, "recall") == "0.750"


@pytest.mark.parametrize("labels", [HOSTILE, LONG, numbered(100), ["x" * 900, "y"]], ids=len)
def test_any_labels_are_text_and_fit_a_phone(home, labels):
    home.set_viewport_size(PHONE)
    upload(home, table(**{"y_true": labels, "y_pred": labels[::-1], HOSTILE[0]: labels}), HOSTILE[0] + ".csv")
    choose(home, slices=HOSTILE[0])
    for title in ("By class", "By slice"):
        names = home.get_by_role("region", name=title).locator("tbody th").all_inner_texts()
        assert sorted(names) == sorted(labels)
    assert home.locator("aside img, main img").count() == 0
    assert fits_its_width(home)


def test_the_keyboard_alone_reaches_the_slider(home):
    def tab_to(selector):
        for _ in range(30):
            home.keyboard.press("Tab")
            if home.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reached {selector}")

    tab_to("#file")
    tab_to("#examples button")
    home.keyboard.press("Enter")
    settle(home)
    tab_to("#slider")
    before = home.inner_text("#counts")
    home.keyboard.press("ArrowLeft")
    assert home.inner_text("#counts") != before


def test_it_asks_for_the_token_and_never_shows_it(page):
    token = "a-long-enough-secret-token"
    with running_server(environment={"TALLYMARK_TOKEN": token}) as guarded:
        page.goto(guarded.url)
        assert page.is_hidden("#token")
        load_example(page, "Iris")
        enter(page, "#token", "wrong")
        assert "did not accept" in page.inner_text("#token-error")
        enter(page, "#token", token)
        assert tile(page, "accuracy") == "0.933"
        assert "Bearer $TALLYMARK_TOKEN" in page.inner_text("#curl")
        assert token not in page.content()


@pytest.mark.parametrize("kind", ["confusion", "report", "sweep", "compare", "gate"])
def test_an_html_report_opens_from_disk_on_a_phone_in_the_dark(page, tmp_path, kind):
    (tmp_path / "report.html").write_bytes(render(sample(f"{kind}-hostile"), "html"))
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.goto((tmp_path / "report.html").as_uri())
    assert HOSTILE[0] in page.inner_text("main")
    assert fits_its_width(page)
    label = page.locator("svg text", has_text="кошка").first
    assert label.evaluate("text => getComputedStyle(text).fill") == "rgb(233, 237, 242)"
