"""A suite's result as JUnit XML. It holds a failure exactly when the gate fails."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from inspector.suite.standings import Standings
from inspector.views.suite.sentences import given, headline
from inspector.views.tokens import inert

COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit(result: Standings) -> str:
    root = Element("testsuites")
    name = inert(result.suite.case.name or "suite")
    suite = SubElement(root, "testsuite", name=name)

    def test(part: str, title: str, state: str | None, message: str, detail: str = "") -> None:
        case = SubElement(suite, "testcase", classname=f"{name}.{part}", name=inert(title))
        if state:
            SubElement(case, state, message=inert(message)).text = inert(detail)

    if not result.base.complete:
        test("gate", "All rows are done", "error", headline(result)[1])
    for check in result.checks:
        if check.limit is not None:
            test("gate", check.title, None if check.passed else "failure", str(check))
    failed = [check for check in result.checks if not check.passed]
    for row in result.base.rows:
        faults = row.faults
        state = "skipped" if faults else None  # the thresholds tolerate it
        if any(check.counts_against(row) for check in failed):
            state = "error" if row.error else "failure"
        title = f"row {row.number}: {given(row, result.base, 60)}"
        test("rows", title, state, " ".join(faults), row.text)
    counts = {key: str(len(suite.findall(f"testcase/{tag}"))) for key, tag in COUNTED.items()}
    counts["tests"] = str(len(suite))
    if result.notes:
        SubElement(suite, "system-out").text = inert("\n".join(result.notes))
    for element in (root, suite):
        element.attrib |= counts
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
