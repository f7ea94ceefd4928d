"""Makes pytest run only the tests that a retry is for, which are known by their names in JUnit."""

import json
import os
import re

import pytest

NO_TESTS_COLLECTED = 5

with open(os.path.splitext(__file__)[0] + ".json", encoding="utf-8") as file:
    SETTINGS = json.load(file)


def junit_name(item, prefix):
    address, bracket, parameters = item.nodeid.partition("[")
    parts = address.split("::")
    parts[0] = re.sub(r"\.py$", "", parts[0].replace("/", "."))
    owner = ".".join(([prefix] if prefix else []) + parts[:-1])
    return (owner + "::" if owner else "") + parts[-1] + bracket + parameters


def restore_environment():
    """A test that starts a test tool of its own must not hand it a filter, or it would pass on nothing."""
    plugins = [name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name != __name__]
    for name, value in SETTINGS["environment"] + [["PYTEST_PLUGINS", ",".join(plugins) or None]]:
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # Other plugins choose first, so that a shard keeps its tests.
    yield
    wanted = set(SETTINGS["names"])
    prefix = getattr(config.option, "junitprefix", None)
    others = [item for item in items if junit_name(item, prefix) not in wanted]
    items[:] = [item for item in items if junit_name(item, prefix) in wanted]
    config.hook.pytest_deselected(items=others)
    restore_environment()


def pytest_sessionfinish(session, exitstatus):
    # Under `set -e` this would end the script before the command that has the tests.
    if exitstatus == NO_TESTS_COLLECTED:
        session.exitstatus = 0
