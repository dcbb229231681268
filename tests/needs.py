"""Optional tools: a test skips without them, except in CI, which installs them all."""

import importlib
import importlib.util
import os
import shutil

import pytest


def _missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} must be installed in CI")
    pytest.skip(f"{what} is not installed")


def need_program(name):
    return shutil.which(name) or _missing(name)


def need_module(name):
    return importlib.import_module(name) if importlib.util.find_spec(name) else _missing(name)
