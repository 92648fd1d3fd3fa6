"""The course command, the magics, and the whole way from a wheel to nbgrader's marks."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from playwright.sync_api import sync_playwright

from colocnb.course.exercises import CheckFailed
from colocnb.course.feedback import FeedbackExporter
from colocnb.course.handout import write_course
from colocnb.course.lessons import APPENDICES, lessons

ROOT = Path(__file__).parents[1]


def cells(path):
    return nbformat.read(path, as_version=4).cells


@pytest.fixture(scope="module")
def courses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("courses")
    write_course(folder / "student")
    write_course(folder / "instructor", solutions=True)
    return folder


def test_students_get_no_solution_directive_or_output(courses):
    for lesson in lessons():
        student = cells(courses / "student" / lesson.path)
        text = "\n".join(cell.source for cell in student)
        assert not re.search(r"^#\||SOLUTION|<summary>Derivation|(import|from) (nbdev|fastcore)", text, re.MULTILINE)
        assert text.count("    raise NotImplementedError()") == len(lesson.exercises), lesson.path
        assert not any(cell.get("outputs") for cell in student)


@cache
def prose_of(path):
    if path.suffix == ".md":
        return path.read_text(encoding="utf-8")
    return "\n".join(cell.source for cell in cells(path) if cell.cell_type == "markdown")


def links_of(path):
    return re.findall(r"\]\((?!https?://)([^)#\s]*)#?([^)\s]*)\)", prose_of(path))


def follow_links(folder):
    """Check that every link in a folder's pages leads to a file within it, and return how many there are."""
    followed = 0
    for path in (*folder.rglob("*.ipynb"), *folder.rglob("*.md")):
        for page, anchor in links_of(path):
            target = (path.parent / page if page else path).resolve()
            assert target.is_file() and target.is_relative_to(folder.resolve()), (path, page)
            if target.stem.endswith("bibliography") and anchor:
                assert f'id="{anchor}"' in target.read_text(encoding="utf-8").replace("\\", ""), (path, anchor)
            elif anchor:  # as JupyterLab names a heading
                headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE)
                assert anchor in [re.sub("[*`]", "", one).replace(" ", "-") for one in headings], (
                    path,
                    anchor,
                )
            followed += 1
    return followed


def test_notebooks_are_valid_and_their_links_work(courses):
    for path in courses.rglob("*.ipynb"):
        nbformat.validate(json.loads(path.read_bytes()))
    assert follow_links(courses / "student") > 100 and follow_links(courses / "instructor") > 100


def test_feedback_can_draw_every_equation_of_the_course(courses):
    exporter = FeedbackExporter()
    for path in (courses / "instructor/source").rglob("*.ipynb"):
        prose = "\n\n".join(cell.source for cell in cells(path) if cell.cell_type == "markdown")
        page = BeautifulSoup(exporter.markdown2html({}, prose), "html.parser")
        assert not page.select(".undrawn"), path
        for element in page.select("math, code, pre"):
            element.decompose()
        assert not re.findall(r".{0,30}(?:\$|\\[a-z]{2,}).{0,30}", page.text), path


def test_the_syllabus_lists_every_lesson(courses):
    (syllabus,) = cells(courses / "instructor/syllabus.ipynb")
    assert re.findall(r"\]\(source/(\S+)\) \|", syllabus.source) == [lesson.path for lesson in lessons()]
    assert all(f"| {lesson.minutes} | {len(lesson.exercises)} |" in syllabus.source for lesson in lessons())


@pytest.mark.parametrize("again", [[], ["--solutions"]])
def test_work_is_never_overwritten(cli, tmp_path, again):
    assert cli("course", tmp_path).status == 0
    edited, deleted = tmp_path / "coloc/00_opening.ipynb", tmp_path / "coloc/01_regression.ipynb"
    edited.write_text("my answers")
    deleted.unlink()
    run = cli("course", tmp_path, *again)
    assert run.status == 0 and edited.read_text() == "my answers"
    assert again or (deleted.exists() and "Wrote 1 file," in run.err)


@pytest.mark.parametrize(("options", "prefix"), [([], ""), (["--solutions"], "source")])
def test_a_lesson_that_an_earlier_release_numbered_otherwise_is_not_written_twice(cli, tmp_path, options, prefix):
    old = tmp_path / prefix / "coloc/03_bayes_factor.ipynb"
    old.parent.mkdir(parents=True)
    old.write_text("my answers")
    assert cli("course", tmp_path, *options).status == 0
    assert list(old.parent.glob("*bayes_factor*")) == [old] and old.read_text() == "my answers"
    assert (old.name, "") in links_of(next(old.parent.glob("*_posterior.ipynb")))


def test_a_file_in_place_of_the_folder_is_refused(cli, tmp_path):
    (tmp_path / "notes").write_text("mine")
    run = cli("course", tmp_path / "notes")
    assert run.status == 2 and "cannot write" in run.err and (tmp_path / "notes").read_text() == "mine"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell()
    shell.run_line_magic("load_ext", "colocnb")
    return shell


def test_lessons_magic_links_to_what_it_copied(shell):
    html = shell.run_line_magic("lessons", '"my & lessons"')._repr_html_()
    assert re.findall(r'href="my%20%26%20lessons/(.*?)"', html) == [lesson.path for lesson in lessons()]
    assert "my &amp; lessons" in html and Path("my & lessons/coloc/00_opening.ipynb").is_file()


def test_bad_input_shows_its_message_and_no_traceback(shell, capsys):
    assert not shell.run_cell("import colocnb\ncolocnb.read_sumstats('absent.tsv')").success
    (shown,) = capsys.readouterr().out.strip().splitlines()
    assert shown.startswith("InputError: absent.tsv")


def test_check_and_hint_magics(shell, capsys):
    for magic, line in [
        ("check", ""),
        ("check", "balanced_frequency"),
        ("hint", "nonsense"),
        ("lessons", "--solutions"),
    ]:
        with pytest.raises(UsageError):
            shell.run_line_magic(magic, line)
    shell.user_ns.update(balanced_frequency=lambda s, t: s / (s + t), probability_after=lambda p, bf: p * bf)
    shell.run_line_magic("check", "")
    assert re.fullmatch("probability_after: A Bayes.*\nbalanced_frequency: right\n", capsys.readouterr().out)
    with pytest.raises(CheckFailed, match="odds"):
        shell.run_line_magic("check", "probability_after")
    for shown in (1, 2, 2):
        shell.run_line_magic("hint", "balanced_frequency")
        assert capsys.readouterr().out.count("Hint") == shown


@pytest.fixture(scope="module")
def run_from_wheel(tmp_path_factory):
    """Run a module with colocnb taken from a fresh wheel, and with nbdev and fastcore failing to import."""
    folder = tmp_path_factory.mktemp("wheel")
    for name in ("colocnb", "nbs"):
        shutil.copytree(
            ROOT / name, folder / "source" / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("setup.py", "settings.ini", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    build = [
        sys.executable,
        "-m",
        "build",
        "--no-isolation",
        "--outdir",
        folder,
        folder / "source",
    ]  # by way of an sdist
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "installed")
    for tool in ("nbdev", "fastcore"):
        (folder / "installed" / f"{tool}.py").write_text("raise ImportError('users do not have this')")
    environment = os.environ | {"PYTHONPATH": str(folder / "installed"), "OMP_NUM_THREADS": "1"}

    def run(*arguments, cwd):
        done = subprocess.run([sys.executable, *arguments], cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run("-c", "import colocnb; print(colocnb.__file__)", cwd=folder).startswith(str(folder / "installed"))
    return run


def graded_cells(path):
    return [cell for cell in cells(path) if "nbgrader" in cell.metadata]


def test_nbgrader_gives_the_solutions_full_marks_and_the_handout_none(run_from_wheel, tmp_path, subtests):
    """Some lessons of each assignment are marked. `test_notebook_runs` runs the solutions and checks of them all."""
    chosen = lessons(
        [
            "coloc/*_bayes_factor.ipynb",
            "coloc/*_sampler.ipynb",
            "ldabf/*_table.ipynb",
            "labs/*_project.ipynb",
            "appendix/*_wakefield.ipynb",
        ]
    )

    def course(*arguments):
        run_from_wheel("-c", "from colocnb.cli.main import main; main()", "course", *arguments, cwd=tmp_path)

    def nbgrader(*arguments):
        run_from_wheel("-m", "nbgrader", *arguments, cwd=tmp_path)

    course(".", "--solutions")
    course("submitted/untouched")
    for page in lessons(APPENDICES):
        (tmp_path / "submitted/untouched" / page.path).unlink()
    assignments = sorted(path.name for path in (tmp_path / "source").iterdir())
    for assignment in assignments:
        nbgrader("generate_assignment", assignment)
    for lesson in lessons():
        released, handed_out = (tmp_path / folder / lesson.path for folder in ("release", "submitted/untouched"))
        assert graded_cells(released) == graded_cells(handed_out)
        if lesson not in chosen:
            (tmp_path / "source" / lesson.path).unlink()
            handed_out.unlink()
    shutil.copytree(tmp_path / "source", tmp_path / "submitted/solved")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda student: nbgrader("autograde", "*", "--student", student), ["solved", "untouched"]))
    nbgrader("export")

    rows = list(csv.DictReader((tmp_path / "grades.csv").read_text().splitlines()))
    marks = {
        name: sum(float(row["score"]) for row in rows if row["student_id"] == name) for name in ("solved", "untouched")
    }
    for lesson in chosen:
        for student, expected in (("solved", []), ("untouched", ["CheckFailed"] * len(lesson.exercises))):
            graded = cells(tmp_path / "autograded" / student / lesson.path)
            errors = [out.ename for cell in graded for out in cell.get("outputs", []) if out.output_type == "error"]
            assert [name for name in errors if name != "NotImplementedError"] == expected, lesson.path
    assert marks == {"solved": sum(len(lesson.exercises) for lesson in chosen), "untouched": 0}

    with subtests.test("each released assignment stands alone"):
        for assignment in assignments:
            assert follow_links(tmp_path / "release" / assignment) > 0
    with subtests.test("feedback opens without a network"):
        nbgrader("generate_feedback", "coloc", "--student", "solved", "--CourseDirectory.notebook_id=04_bayes_factor")
        read_feedback(tmp_path / "feedback/solved/coloc/04_bayes_factor.html")


def read_feedback(path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=chromium).new_page(offline=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert re.search(r"Score: ([1-9][\d.]*) / \1", page.locator("h4").first.inner_text())
        top, bottom = (
            part.bounding_box() for part in page.locator("math[display=block] mfrac").first.locator("> *").all()
        )
        assert top["height"] > 0 and top["y"] + top["height"] <= bottom["y"] + 1, (
            "a numerator lies above its denominator"
        )
        assert "$" not in "".join(page.locator(".text_cell_render").all_inner_texts())
