"""Make a Quarto deck for each part of the book, from its lessons' own aims, equations, figures and summaries.

A slide shows little, and the prose that it came from is its speaker's notes.
"""

import json
import re
import shutil
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path

from colocnb.course.exercises import find_exercise
from colocnb.course.lessons import PARTS, SOLUTION, Lesson, lessons, notebook_folder
from colocnb.course.marking import Choice
from colocnb.course.notebooks import relink

HEADER = """---
title: "{part}"
subtitle: A part of the colocnb course
search: false
format:
  revealjs:
    width: 1280
    height: 720
    slide-number: true
    auto-stretch: false
    tbl-colwidths: false
    css: slides.css
    html-math-method: {{method: katex, url: ../katex/}}
    include-in-header:
      text: '<link rel="icon" href="data:,">'
    include-after-body:
      text: '<script src="slides.js"></script>'
---
"""
EQUATION = re.compile(r"(\$\$.*?\$\$)", re.DOTALL)
SENTENCE_END = re.compile(r"(?<=[.?!])(?<!\bal\.)\s+(?=[A-Z*$\[`])")
LIST_OR_TABLE = re.compile(r"^(- |1\. |\|)")


def deck_path(part: str) -> str:
    """Return where a part's deck lies in the Quarto project."""
    return f"slides/{re.sub(r'[^a-z]+', '_', part.lower())}.qmd"


def write_deck(project: Path, part: str) -> None:
    """Write a part's deck and its figures into the Quarto project."""
    path = project / deck_path(part)
    shutil.copytree(Path(__file__).with_name("slides"), path.parent, dirs_exist_ok=True)
    slides = [slide for lesson in lessons(PARTS[part]) for slide in lesson_slides(lesson, path.parent)]
    path.write_text("\n\n".join([HEADER.format(part=part), *slides]), encoding="utf-8")


def slide(heading: str, body: str, notes: str = "") -> str:
    """Return one slide."""
    return f"## {heading}\n\n{body}" + (f"\n\n::: {{.notes}}\n{notes}\n:::" if notes else "")


def lesson_slides(lesson: Lesson, folder: Path) -> Iterator[str]:
    """Yield a lesson's slides in the order of its text, and last its questions for the class."""
    cells = json.loads((notebook_folder() / lesson.path).read_bytes())["cells"]
    texts = ["".join(cell["source"]) for cell in cells]
    texts = [
        text if cell["cell_type"] == "code" else relink(text, lesson.path, {})
        for cell, text in zip(cells, texts, strict=True)
    ]
    yield f"# {lesson.title}\n\n*{lesson.question}*\n\n[The lesson](../book/{lesson.path})"
    if aims := re.search(r"\*\*You will learn to:\*\*(.*?)(?=\*\*Time|\*\*Before|\Z)", texts[0], re.DOTALL):
        yield slide("You will learn to", aims[1].strip())
    heading = lesson.title
    for number, (cell, text) in enumerate(zip(cells[1:], texts[1:], strict=True), start=1):
        if cell["cell_type"] == "code":
            yield from figure_slides(heading, cell, folder / f"{Path(lesson.path).stem}_{number}")
            continue
        for section in re.split(r"^(?=###? )", text, flags=re.MULTILINE):
            if starts := section.startswith("#"):
                heading, _, section = section.lstrip("# ").partition("\n")
            if heading == "Exercises":
                yield from question_slides(texts[number:])
                return
            yield from prose_slides(heading, section.strip(), starts)


def prose_slides(heading: str, prose: str, starts_section: bool) -> Iterator[str]:
    """Yield the equations, two to a slide, and each list or table; or else how the section opens."""
    prose = re.sub(r"^\*\*Next:\*\*.*", "", prose, flags=re.DOTALL | re.MULTILINE).strip()
    pieces = EQUATION.split(prose)
    steps = [f"{lead_in(before)}\n\n{equation}" for before, equation in zip(pieces[::2], pieces[1::2], strict=False)]
    if steps and not LIST_OR_TABLE.match(sequel := sentences(pieces[-1].strip().split("\n\n")[0])[0]):
        steps[-1] += f"\n\n{sequel}"
    for at in range(0, len(steps), 2):
        yield slide(heading, "\n\n. . .\n\n".join(steps[at : at + 2]), "".join(pieces[2 * at : 2 * at + 5]).strip())
    for text in EQUATION.sub("\n\n", prose).split("\n\n"):
        if LIST_OR_TABLE.match(text) and not any(text.strip() in step for step in steps):
            yield slide(heading, text)
            starts_section = False
    if starts_section and prose and not steps and not prose.startswith("```"):
        opening = sentences(" ".join(prose.split("\n\n")[0].split()))
        yield slide(heading, "\n".join(f"- {sentence}" for sentence in opening), prose)


def sentences(paragraph: str) -> list[str]:
    """Split a paragraph at its full stops."""
    return SENTENCE_END.split(paragraph)


def lead_in(before: str) -> str:
    """Return the last few sentences before an equation."""
    paragraph = before.strip().split("\n\n")[-1]
    return paragraph if LIST_OR_TABLE.match(paragraph) else " ".join(sentences(paragraph)[-3:])


def figure_slides(heading: str, cell: dict, stem: Path) -> Iterator[str]:
    """Save a cell's figures, and yield a slide for each."""
    found = re.search(r'^#\| fig-alt: "?(.*?)"?$', "".join(cell["source"]), re.MULTILINE)
    description = found[1] if found else heading
    for number, output in enumerate(cell["outputs"]):
        if png := output.get("data", {}).get("image/png"):
            path = stem.with_name(f"{stem.name}_{number}.png")
            path.write_bytes(b64decode(png))
            yield slide(heading, f'![]({path.name}){{fig-alt="{description}"}}', description)


def question_slides(texts: list[str]) -> Iterator[str]:
    """Yield the lesson's conceptual questions. The notes hold the answer."""
    question = ""
    for text in texts:
        if found := re.search(r"^### (?!BEGIN|END)(.*)", text, re.DOTALL | re.MULTILINE):
            question = found[1]
        elif found := SOLUTION.search(text):
            exercise = find_exercise(found["name"])
            if isinstance(exercise, Choice) and exercise.kind == "concept":
                heading, _, body = question.partition("\n")
                yield slide(f"Question: {heading}", body, f"True: {', '.join(exercise.right)}.")
