"""Run stored pages of past releases against the installed package, each in an empty namespace of one process.

python tests/releases/run.py 0.1.0/course/coloc_05 0.2.0/guides/   # every page whose name starts so

The pages in real_data/ download their files, unless COLOCNB_DATA names a folder that holds them.
"""

import contextlib
import json
import os
import shlex
import shutil
import sys
import tempfile
from glob import glob
from pathlib import Path

import matplotlib.pyplot as plt
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from colocnb.cli.main import main
from colocnb.course.upgrade import upgraded

HERE = Path(__file__).resolve().parent


def shell(line):
    """Run one of the README's commands."""
    words = [found for word in shlex.split(line)[1:] for found in sorted(glob(word)) or [word]]
    try:
        main(words)
    except SystemExit as stop:
        assert not stop.code, line


def first_failure(page, python):
    """Return the first cell that fails, with what it printed, or None."""
    python.reset()
    python.user_ns["shell"] = shell
    for cell in page.read_text(encoding="utf-8").split("\n# %%\n"):
        with capture_output() as output:
            result = python.run_cell(json.loads(upgraded(json.dumps(cell).encode())))
        plt.close("all")
        if not result.success or "Traceback (most recent" in output.stdout:  # IPython survives a view that raises
            return f"{cell}\n{output.stdout}{output.stderr}"
    return None


def run(prefixes):
    """Return the number of pages that fail."""
    pages = [page for prefix in prefixes for page in sorted(HERE.glob(f"{prefix}*.txt"))]
    assert pages, f"no page starts with {prefixes}"
    failures = 0
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(HERE / "inputs", folder, dirs_exist_ok=True)
        os.environ["IPYTHONDIR"] = str(Path(folder, "ipython"))
        plt.switch_backend("agg")
        python = InteractiveShell.instance(colors="nocolor")
        python.history_manager.enabled = False
        python.display_formatter.active_types = python.display_formatter.format_types
        for page in pages:
            os.chdir(folder)
            failure = first_failure(page, python)
            failures += bool(failure)
            print(page.relative_to(HERE).as_posix(), f"FAILED\n{failure}" if failure else "ok", flush=True)
    return failures


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:] or ["*/course/", "*/guides/"]))
