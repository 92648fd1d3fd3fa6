"""The notebooks run, the package is what they export, and its layers import only downwards."""

import ast
import inspect
import json
import multiprocessing
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
from notebook_runner import run_notebook

import colocnb
from colocnb.course.lessons import lessons

ROOT = Path(__file__).parents[1]
TOOLS = Path(sys.executable).parent
NOTEBOOKS = sorted(path.relative_to(ROOT) for path in ROOT.glob("nbs/**/*.ipynb") if "-checkpoint" not in path.name)
LESSONS = lessons()
MAY_IMPORT = {
    "data": set(),
    "coloc": {"data"},
    "ldabf": {"data"},
    "io": {"data"},
    "workflows": {"data", "coloc", "ldabf", "io"},
    "course": {"data", "coloc", "ldabf", "io", "workflows"},
    "show": {"data", "coloc", "ldabf", "course", "io"},  # course for the magics, io to write a figure whole
}


@pytest.fixture(scope="module")
def fresh():
    """Start each process from one that has imported the slow libraries, and nothing of ours."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["nbdev.test", "matplotlib.pyplot", "numba", "pandas", "scipy.stats", "pyarrow.csv"])
    return context


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=str)
def test_notebook_runs(notebook, fresh, without_unix_packages, request):
    if any(lesson.needs_data and Path("nbs/book", lesson.path) == notebook for lesson in LESSONS):
        request.getfixturevalue("shared")  # skips the lab where the real data is absent
    with ProcessPoolExecutor(1, fresh) as process:
        failure = process.submit(run_notebook, ROOT / notebook, without_unix_packages).result()
    assert not failure, failure


def modules(root):
    return {path.relative_to(root): path.read_text(encoding="utf-8") for path in (root / "colocnb").rglob("*.py")}


def test_the_package_is_what_the_notebooks_export(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs", symlinks=True)
    (tmp_path / "colocnb").mkdir()
    for name in ("pyproject.toml", "colocnb/__init__.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    subprocess.run([TOOLS / "nbdev-export"], cwd=tmp_path, check=True)
    fresh, committed = modules(tmp_path), modules(ROOT)
    assert not [str(path) for path in fresh | committed if fresh.get(path) != committed.get(path)], "run nbdev-export"


def test_lessons_are_numbered_and_source_notebooks_are_named_after_their_modules():
    numbers = [(path.parent, int(path.name[:2])) for path in NOTEBOOKS if path.parts[1] == "book"]
    assert len(numbers) == len(set(numbers))
    for path in (path for path in NOTEBOOKS if path.parts[1] == "src"):
        assert re.search(rf"default_exp (\w+\.)?{path.stem}\b", (ROOT / path).read_text(encoding="utf-8")), path


def module_name(path):
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


SOURCES = {module_name(path): text for path, text in modules(ROOT).items() if path.name != "_modidx.py"}


def imports(name):
    """Every module of ours that a module imports: at its top, inside a function, or only for type checking."""
    found = set()
    for node in ast.walk(ast.parse(SOURCES[name])):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0] or name)
            found |= {inner if (inner := f"{package}.{alias.name}") in SOURCES else package for alias in node.names}
    return {module for module in found if module.split(".")[0] == "colocnb"}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_layers_import_only_downwards(layer):
    for name in (name for name in SOURCES if name.startswith(f"colocnb.{layer}")):
        assert {module.removeprefix("colocnb.").split(".")[0] for module in imports(name)} <= MAY_IMPORT[layer] | {
            layer
        }, name


def test_imports_form_no_cycle():
    order = list(TopologicalSorter({name: imports(name) for name in SOURCES}).static_order())
    assert order.index("colocnb.coloc.pipeline") < order.index("colocnb.workflows.screen")


def test_no_module_is_imported_by_name():
    assert not [name for name, text in SOURCES.items() if re.search(r"import_module|__import__|sys\.modules", text)]


def public_callables():
    for name in colocnb.__all__:
        if callable(thing := getattr(colocnb, name)) and name != "InputError":
            yield name, thing
        for inner in vars(thing) if inspect.isclass(thing) else ():
            if not inner.startswith("_") and inspect.isroutine(method := getattr(thing, inner)) and callable(method):
                yield f"{name}.{inner}", method


RESULT_TYPES = {
    "Agreement",
    "ColocResult",
    "FinemapResult",
    "Sensitivity",
    "SusieFit",
    "TraitsResult",
}  # users only get these


@pytest.mark.parametrize(
    ("name", "thing"), list(public_callables()), ids=lambda value: value if isinstance(value, str) else ""
)
def test_help_explains_every_public_parameter(name, thing):
    parameters = [] if name in RESULT_TYPES else inspect.signature(thing).parameters.values()
    section = inspect.getdoc(thing).partition("Parameters\n----------\n")[2]
    entries = re.findall(r"^([\w, *]+)(?::.*)?\n    \S", section, flags=re.MULTILINE)
    explained = {"self", *re.findall(r"\w+", " ".join(entries))}
    assert not [one.name for one in parameters if one.name not in explained or one.kind == one.VAR_KEYWORD]


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=str)
def test_each_source_notebook_has_prose_and_an_example_that_asserts(notebook):
    cells = [
        (cell["cell_type"], "".join(cell["source"])) for cell in json.loads((ROOT / notebook).read_bytes())["cells"]
    ]
    if any("#| export" in text for _, text in cells):
        prose = [line for kind, text in cells if kind == "markdown" for line in text.splitlines()]
        assert [line for line in prose if line[:1] not in "#>"], "no prose"
        assert any(kind == "code" and "#| export" not in text and "assert" in text for kind, text in cells), (
            "no example"
        )
