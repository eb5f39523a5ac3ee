"""A gate as JUnit XML, with one test case a check."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tallymark.render.cells import visible
from tallymark.render.tables import slice_name
from tallymark.schemas.results import CheckResult, Gate

_SUITE = "tallymark.gate"


def write(result: Gate) -> str:
    tags = {
        "pass": None,
        "fail": "failure",
        "skipped": "skipped",
        # CI shows a skipped test as green, so an inconclusive check is an error unless the gate passed.
        "inconclusive": "skipped" if result.verdict == "pass" else "error",
    }
    counts = Counter(tags[check.verdict] for check in result.checks)
    totals = {
        "name": _SUITE,
        "tests": str(len(result.checks)),
        "failures": str(counts["failure"]),
        "errors": str(counts["error"]),
        "skipped": str(counts["skipped"]),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals)
    properties = SubElement(suite, "properties")
    for name in ("verdict", "rows"):
        SubElement(properties, "property", name=name, value=str(getattr(result, name)))
    for check in result.checks:
        case = SubElement(suite, "testcase", classname=_SUITE, name=visible(_name(check)))
        reason = visible(check.reason)
        if tag := tags[check.verdict]:
            SubElement(case, tag, message=reason, type=check.verdict).text = reason
        else:
            SubElement(case, "system-out").text = reason
    if result.warnings:
        notices = (visible(f"{notice.code}: {notice.message}") for notice in result.warnings)
        SubElement(suite, "system-err").text = "\n".join(notices)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _name(check: CheckResult) -> str:
    """The same from run to run and different from case to case, since CI tracks tests by name."""
    parts = [f"class {check.label}"] if check.label is not None else []
    parts += [slice_name(check.slice)] if check.slice else []
    return f"{check.check} ({', '.join(parts)})" if parts else check.check
