"""Run one notebook as `nbdev-test` does. It has a module to itself, so that a new process imports nothing else."""

import io
import os
import sys

from nbdev.test import test_nb


def run_notebook(path, environment):
    """Return the notebook's traceback, or nothing if it ran."""
    os.environ.update(environment)
    sys.path[:0] = environment["PYTHONPATH"].split(os.pathsep)
    sys.__stderr__ = errors = io.StringIO()
    passed, _ = test_nb(path, skip_flags=[], force_flags=[])
    return "" if passed else errors.getvalue() or "it failed"
