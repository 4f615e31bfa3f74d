"""A pytest plug-in: skip a test that fails for want of a module named in $LEFT_OUT."""

import os
import re

import pytest

MODULES = "|".join(os.environ["LEFT_OUT"].split())
# Python's words, and those of `require_extra`. Either may come from a child process.
MISSING = re.compile(rf"No module named '({MODULES})['.]|\(({MODULES}) is missing\)")


def skipped_if_left_out(report):
    if report.failed and (missing := MISSING.search(report.longreprtext + report.capstderr)):
        report.outcome = "skipped"
        report.longrepr = (report.nodeid, 0, f"needs {missing[1] or missing[2]}")
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return skipped_if_left_out((yield))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return skipped_if_left_out((yield))
