"""Make each lesson's deck from the slides that its author wrote in nbs/slides. CONTRIBUTING.md gives the format."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from colocnb.course.exercises import find_exercise
from colocnb.course.lessons import DERIVATION, SOLUTION, Lesson, notebook_folder
from colocnb.course.marking import Choice
from colocnb.course.notebooks import relink

TEMPLATE = Path(__file__).with_name("slides") / "template.html"
BORROWED = re.compile(r"^\{\{(?P<kind>\w+) ?(?P<words>.*)\}\}$", re.MULTILINE)
EQUATION = re.compile(r"\$\$.*?\$\$", re.DOTALL)
ALT_TEXT = re.compile(r'^#\| fig-alt: "(.*)"$', re.MULTILINE)


@dataclass(frozen=True)
class Piece:
    """Something in a lesson that a slide can show."""

    kind: str
    label: str  # what the author's words are looked for in
    markdown: str
    cell: int


def source_of(lesson: Lesson) -> Path:
    """Return the file that holds a lesson's slides."""
    return (notebook_folder().with_name("slides") / lesson.path).with_suffix(".md")


def html_name(lesson: Lesson) -> str:
    """Return the address of a lesson's page within `book/`, which is also that of its deck within `slides/`."""
    return re.sub(r"/\d+_", "/", lesson.path).replace(".ipynb", ".html")


def read_cells(lesson: Lesson) -> list[dict]:
    """Return a lesson's cells, each with its text in one string. Links become plain text."""
    cells = json.loads((notebook_folder() / lesson.path).read_bytes())["cells"]
    return [cell | {"source": relink("".join(cell["source"]), lesson.path, {})} for cell in cells]


def pieces(cells: list[dict]) -> list[Piece]:
    """Return all that a lesson offers to its slides."""
    found = []
    for number, cell in enumerate(cells):
        text = cell["source"]
        for equation in EQUATION.findall(text):
            for tag in re.findall(r"\\tag\{(.*?)\}", equation):
                alone = re.sub(r"[,.;]\s*(?=\\tag)", " ", equation)  # its sentence stays behind
                found.append(Piece("equation", f"({tag})", alone, number))
        if summary := re.search(r"^## Summary\n(.*?)(?=^\*\*Next|^## |\Z)", text, re.DOTALL | re.MULTILINE):
            found.append(Piece("summary", "", summary[1].strip(), number))
        if (solution := SOLUTION.search(text)) and isinstance(choice := find_exercise(solution["name"]), Choice):
            found.append(Piece("question", choice.name, question(cells[:number], choice), number))
        printed = ""
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "image/png" in data:
                description = ALT_TEXT.search(text)[1]
                image = f'![](data:image/png;base64,{"".join(data["image/png"]).strip()}){{alt="{description}"}}'
                found.append(Piece("figure", description, image, number))
            else:
                printed += "".join(output.get("text") or data.get("text/plain", ""))
        if printed:
            found.append(Piece("output", printed, f"```\n{printed.rstrip()}\n```", number))
    return found


def question(earlier: list[dict], choice: Choice) -> str:
    """Return a question's text, and its answer as the slide's next step."""
    prose = [cell["source"] for cell in earlier if cell["cell_type"] == "markdown"]
    asked = next(text for text in reversed(prose) if not DERIVATION.search(text))
    asked = re.split(r"^### .*\n", asked, flags=re.MULTILINE)[-1].strip()
    return f"{asked}\n\n. . .\n\n**True:** {', '.join(f'({letter})' for letter in choice.right)}"


def deck_markdown(lesson: Lesson, slides: str) -> str:
    """Return the lesson's title and aims, and then the slides with what they borrow filled in."""
    cells = read_cells(lesson)
    offered, reached = pieces(cells), 0

    def fill(borrowed: re.Match[str]) -> str:
        nonlocal reached
        kind = borrowed["kind"]
        words = f"({borrowed['words']})" if kind == "equation" else borrowed["words"]
        matches = [piece for piece in offered if piece.kind == kind and words in piece.label]
        if len(matches) != 1:
            raise ValueError(f"{borrowed[0]} must match one thing in {lesson.path}, and matches {len(matches)}.")
        if kind != "question":  # a lecturer asks one when its subject comes up
            if matches[0].cell < reached:
                raise ValueError(f"{borrowed[0]} is out of the order of {lesson.path}.")
            reached = matches[0].cell
        return matches[0].markdown

    aims = re.search(r"\*\*You will learn to:\*\*(.*?)(?=\*\*Time|\*\*Before|\Z)", cells[0]["source"], re.DOTALL)[1]
    opening = f"## {lesson.title} {{.title-slide}}\n\n*{lesson.question}*\n\n## You will learn to\n\n{aims.strip()}"
    return f"{opening}\n\n{BORROWED.sub(fill, slides)}"


def write_deck(site: Path, lesson: Lesson, following: Lesson | None) -> None:
    """Write a lesson's deck into the site. Its last slide leads to the exercises, and to the lesson that follows."""
    path = site / "slides" / html_name(lesson)
    path.parent.mkdir(parents=True, exist_ok=True)
    ending = f"## What next\n\n- [The lesson, with its exercises](../../book/{html_name(lesson)})"
    if following:
        ending += f"\n- Next: [{following.title}](../../book/{html_name(following)})"
    markdown = f"{deck_markdown(lesson, source_of(lesson).read_text(encoding='utf-8'))}\n\n{ending}"
    options = ["--to=revealjs", "--katex", "--slide-level=2", "--columns=1000", f"--template={TEMPLATE}"]
    command = ["quarto", "pandoc", "--from=markdown-fancy_lists-citations", *options, f"--output={path}"]
    subprocess.run([*command, f"--metadata=pagetitle:{lesson.title}"], input=markdown.encode(), check=True)
