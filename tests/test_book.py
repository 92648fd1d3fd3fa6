"""What every lesson and page must have, read from the notebooks without running them."""

import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest
from build_site import banner, configuration

from colocnb.course.exercises import all_exercises
from colocnb.course.lessons import SOLUTION, WORK, lessons

ROOT = Path(__file__).parents[1]
each_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.path)


def cells(path):
    return [
        cell | {"source": "".join(cell["source"])}
        for cell in json.loads((ROOT / "nbs/book" / path).read_bytes())["cells"]
    ]


def draws(cell):
    return any("image/png" in output.get("data", {}) for output in cell.get("outputs", []))


def test_there_are_enough_exercises_of_each_kind():
    kinds = Counter(exercise.kind for exercise in all_exercises())
    assert kinds.total() >= 70 and min(kinds["method"], kinds["analysis"], kinds["concept"]) >= 10


def test_the_exercises_of_0_1_0_keep_their_names():
    code = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/releases/0.1.0/course/*.txt"))
    released = set(re.findall(r"^check\((\w+)\)$", code, re.MULTILINE))
    assert len(released) == 42 and released <= {name for lesson in lessons() for name in lesson.exercises}


@each_lesson
def test_exercises_are_of_the_kind_that_they_claim(lesson):
    kinds = {exercise.name: exercise.kind for exercise in all_exercises()}
    earlier, drawn = [], False
    for cell in cells(lesson.path):
        if found := SOLUTION.search(cell["source"]):
            name, solution = found["name"], cell["source"][found.end() :]
            if kinds[name] == "method":
                assert any(re.search(rf"\b{step}\b", solution) for step in earlier), f"{name} builds on no earlier step"
            if kinds[name] == "analysis":
                assert drawn, f"no analysis draws a figure for {name}"
            earlier, drawn = [*earlier, name], False
        elif WORK.search(cell["source"]):
            drawn = draws(cell)


@each_lesson
def test_a_lesson_has_its_aims_its_time_and_a_summary(lesson):
    first, *rest = (cell["source"] for cell in cells(lesson.path))
    assert "**You will learn to:**" in first and "**Before this:**" in first and 15 <= lesson.minutes <= 180
    headings = re.findall(r"^## (.*)", "\n".join(rest), re.MULTILINE)
    assert headings.index("Summary") < headings.index("Exercises")


@pytest.mark.parametrize(("lesson", "following"), list(pairwise(lessons())), ids=lambda lesson: lesson.path)
def test_a_lesson_names_the_same_next_one_as_the_site(lesson, following):
    text = "\n\n".join(cell["source"] for cell in cells(lesson.path))
    for ending in re.findall(r"\*\*Next:\*\*(.*?)(?:\n\n|$)", text, re.DOTALL):
        assert Path(following.path).name in ending


@each_lesson
def test_a_lesson_draws_nothing_in_fixed_black_or_white(lesson):
    code = "\n".join(cell["source"] for cell in cells(lesson.path) if cell["cell_type"] == "code")
    assert not re.findall(r""""(?:black|white|#000000|#ffffff|k[-:.o]+)"|colors?="[kw]\"""", code)


def test_every_figure_has_alt_text():
    pages = [path for path in ROOT.glob("nbs/**/*.ipynb") if ".ipynb_checkpoints" not in path.parts]
    figures = [
        (path.relative_to(ROOT).as_posix(), cell["source"]) for path in pages for cell in cells(path) if draws(cell)
    ]
    bare = Counter(name for name, code in figures if not re.search(r'^#\| fig-alt: ".{20,}"$', code, re.MULTILINE))
    assert len(figures) > 50 and not bare, bare


def test_the_site_takes_the_repository_from_one_setting():
    address = "https://example.org/someone/colocnb"
    assert configuration(address)["website"]["repo-url"] == address and "repo-url" not in configuration("")["website"]
    assert f"git+{address}" in banner(lessons()[0], address)
