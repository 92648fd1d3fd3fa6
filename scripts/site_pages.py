"""Turn a source notebook into the page that Quarto renders."""

import re
from base64 import b64decode
from html import escape
from io import BytesIO
from pathlib import Path

from execnb.shell import CaptureShell
from fastcore.nbio import NbCell, mk_cell, read_nb, write_nb
from nbdev.frontmatter import FrontmatterProc
from nbdev.process import NBProcessor, Processor
from nbdev.processors import populate_language, strip_ansi
from PIL import Image

from colocnb.course.exercises import find_exercise
from colocnb.course.lessons import CHECK, CHECK_IMPORT, SOLUTION, WORK

GENERATED = (
    "reference.ipynb",
    "commands.ipynb",
    "teaching.ipynb",
)  # run at every build, so that they cannot drift from the code


def prepare_page(path: Path, banner: str = "") -> None:
    """Rewrite a copy of a notebook in place. A lesson has a `banner`: Markdown to show under its title."""
    if path.name in GENERATED:
        notebook = read_nb(path)
        CaptureShell().run_all(notebook, exc_stop=True)
        notebook.cells = [as_prose(cell) for cell in notebook.cells]
        write_nb(notebook, path)
    steps = [
        SplitIntroduction,
        FrontmatterProc,
        populate_language,
        strip_ansi,
        fold_supporting_code,
        inline_html_outputs,
        size_figures,
    ]
    processor = NBProcessor(path, procs=steps, rm_directives="quarto")
    processor.process()
    notebook = processor.nb
    if banner:
        notebook.cells.insert(1, mk_cell(f"::: {{.banner}}\n{banner}\n:::", "markdown"))
    notebook.cells = [part for cell in notebook.cells for part in fold_exercise(cell)]
    write_nb(notebook, path)


def as_prose(cell: NbCell) -> NbCell:
    """Replace a cell that writes Markdown by that Markdown, so that its headings reach the table of contents."""
    if "#| output: asis" not in cell.source:
        return cell
    return mk_cell("".join(cell.outputs[-1]["data"]["text/markdown"]), "markdown")


class SplitIntroduction(Processor):
    """Move what follows the title and its question to a new cell: nbdev drops the rest of the first one."""

    def begin(self) -> None:
        """Split the first cell."""
        title, question, *introduction = self.nb.cells[0].source.split("\n\n")
        self.nb.cells[0].source = f"{title}\n\n> {' '.join(question.replace('> ', '').split())}"
        self.nb.cells.insert(1, mk_cell("\n\n".join(introduction), "markdown"))


def fold_supporting_code(cell: NbCell) -> None:
    """Fold the exported code that a lesson does not discuss, and drop the cells that are only for nbdev."""
    if cell.directives_.keys() & {"hide", "default_exp"}:
        del cell["source"]
    elif cell.directives_.keys() & {"export", "exporti"}:
        names = ", ".join(f"`{name}`" for name in re.findall(r"^(?:def|class) (\w+)", cell.source, re.MULTILINE))
        summary = f"The code of {names}" if names else "Imports" if "import " in cell.source else "Constants"
        cell.source = f'#| code-fold: true\n#| code-summary: "{summary}"\n{cell.source}'


def inline_html_outputs(cell: NbCell) -> None:
    """Pass HTML outputs as raw blocks: for any `text/html`, Quarto loads jQuery and RequireJS from the network."""
    for output in cell.get("outputs", []):
        if html := output.get("data", {}).get("text/html"):
            output["data"] = {"text/markdown": f"``````{{=html}}\n{''.join(html)}\n``````"}


def size_figures(cell: NbCell) -> None:
    """Draw every figure at 110 pixels to the inch, whatever resolution it was stored at."""
    for output in cell.get("outputs", []):
        if png := output.get("data", {}).get("image/png"):
            image = Image.open(BytesIO(b64decode(png)))
            output["metadata"] = {"image/png": {"width": round(110 * image.width / image.info["dpi"][0])}}


def fold_exercise(cell: NbCell) -> list[NbCell]:
    """Show a solution cell as its signature, with folded hints and solution. Checks run only in Jupyter."""
    if cell.cell_type != "code":
        return [cell]
    if CHECK.search(cell.source) or cell.source == CHECK_IMPORT:
        return []
    if WORK.search(cell.source):
        cell.source = without_markers(cell.source)
        opening = mk_cell("<details><summary>The analysis and its figure</summary>", "markdown")
        return [opening, cell, mk_cell("</details>", "markdown")]
    if not (found := SOLUTION.search(cell.source)):
        return [cell]
    signature = cell.source.partition("### BEGIN SOLUTION")[0].rstrip()
    hints = enumerate(find_exercise(found["name"]).hints, start=1)
    parts = [
        f"```python\n{signature}\n```",
        *(folded(f"Hint {number}", f"```{{=html}}\n<p>{escape(text)}</p>\n```") for number, text in hints),
        folded("Solution", f"```python\n{without_markers(cell.source)}\n```"),
    ]
    return [mk_cell("\n\n".join(parts), "markdown")]


def without_markers(source: str) -> str:
    """Drop the lines that tell nbgrader where a solution begins and ends."""
    return "\n".join(line for line in source.splitlines() if not line.endswith(" SOLUTION"))


def folded(summary: str, markdown: str) -> str:
    """Return Markdown that is hidden until its summary is clicked."""
    return f"<details><summary>{summary}</summary>\n\n{markdown}\n\n</details>"
