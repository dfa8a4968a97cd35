"""A regression's report as JUnit XML, with a test suite for each module."""

from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vexsaber.support.console import printable
from vexsaber.verification.regression import Finished, Summary
from vexsaber.verification.simulation import Status


def junit_xml(report: Summary) -> bytes:
    root = Element("testsuites", _totals(report.finished), name=f"vexsaber verify: {report.soc.label}")
    for name, group in groupby(report.finished, key=lambda finished: printable(finished.test.suite)):
        tests = list(group)
        suite = SubElement(root, "testsuite", _totals(tests), name=name)
        properties = SubElement(suite, "properties")
        SubElement(properties, "property", name="soc", value=report.soc.label)
        SubElement(properties, "property", name="seed", value=str(report.seed))
        for outcome in (outcome for finished in tests for outcome in finished.outcomes):
            case = SubElement(
                suite, "testcase", classname=name, name=outcome.case, time=f"{outcome.seconds:.3f}"
            )
            message = printable(outcome.message)
            if outcome.status == Status.FAILED:
                replay = report.replay(f"{name}.{outcome.case}")
                details = f"{outcome.traceback or outcome.message}\nReplay: {replay}"
                SubElement(case, "failure", message=message).text = printable(details)
            elif outcome.status == Status.SKIPPED:
                SubElement(case, "skipped", message=message)
        SubElement(suite, "system-out").text = printable("".join(finished.log for finished in tests))
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _totals(tests: list[Finished]) -> dict[str, str]:
    outcomes = [outcome for finished in tests for outcome in finished.outcomes]
    statuses = [outcome.status for outcome in outcomes]
    return {
        "tests": str(len(outcomes)),
        "failures": str(statuses.count(Status.FAILED)),
        "errors": "0",
        "skipped": str(statuses.count(Status.SKIPPED)),
        "time": f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    }
