"""Runs the examples in the README and the docs, page by page, against a real server.

A block fenced as `sh`, `python` or `js` must succeed. A `text` or `json` block right after it must match what it
prints, apart from white space, where `...` stands for anything. Other tests cover the blocks with other fences.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

from tallymark.core.metrics import METRICS
from tallymark.limits import ENV_PREFIX, Limits
from tallymark.schemas.jobs import KINDS
from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", EXAMPLES / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = {"sh": ["sh", "-e"], "js": ["node", "--input-type=module"]}


class Example(NamedTuple):
    language: str
    code: str
    output: str | None


def examples_in(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    for token, after in zip(tokens, [*tokens[1:], None], strict=True):
        if token.type == "fence" and token.info in (*PROGRAMS, "python"):
            shows_output = after is not None and after.type == "fence" and after.info in ("text", "json")
            yield Example(token.info, token.content, after.content if shows_output else None)


def pages_with_examples():
    for page in PAGES:
        if languages := {example.language for example in examples_in(page)}:
            yield pytest.param(page, id=page.name, marks=[pytest.mark.toolchain] * ("js" in languages))


def run(language, code, namespace):
    if language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, namespace)
        return printed.getvalue()
    done = subprocess.run(PROGRAMS[language], input=code, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
    return done.stdout + done.stderr


def matches(shown, printed):
    pieces = "".join(shown.split()).split("...")
    return re.match(".*?".join(map(re.escape, pieces)) + "$", "".join(printed.split())) is not None


@pytest.mark.parametrize("page", list(pages_with_examples()))
def test_the_examples_work_as_shown(page, server, tmp_path, monkeypatch):
    if "curl " in page.read_text(encoding="utf-8") and not shutil.which("curl") and not os.environ.get("CI"):
        pytest.skip("curl is not installed")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    namespace = {}
    for example in examples_in(page):
        printed = run(example.language, example.code.replace("http://127.0.0.1:8000", server), namespace)
        assert example.output is None or matches(example.output, printed), f"{example.code}\nprinted:\n{printed}"


def test_a_wrong_output_is_noticed():
    assert matches("a 1\n...\nc", "a  1\nb\nc\n")
    assert not matches("a 1\n...\nc", "a  2\nb\nc\n")
    assert not matches("a", "a\nb")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings], anchor


def test_every_option_metric_limit_and_code_is_documented():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "service").rglob("*.py"))
    names = {
        *(key for kind in KINDS.values() for key in kind.keys),
        *METRICS,
        *(ENV_PREFIX + name.upper() for name in Limits.model_fields),
        *re.findall(r'(?:(?:Input|Tallymark)Error|refuse|cell_error)\(\s*"([a-z_]+)",', source),
        *re.findall(r'notes\["([a-z_]+)"\] =', source),
    }
    assert [name for name in sorted(names) if f"`{name}`" not in manual] == []
