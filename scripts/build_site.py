"""Build the site and the slides, with quarto and npm on the PATH.

Only the reference pages are run: the others show their stored outputs. Quarto works on a prepared copy, so the checkout
gains only FOLDER. KaTeX is fetched here and shipped with the pages, which then need no network.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from configparser import ConfigParser
from pathlib import Path

import yaml
from site_pages import prepare_page
from site_slides import deck_path, write_deck

from colocnb.course.handout import write_course
from colocnb.course.lessons import PARTS, lessons

ROOT = Path(__file__).resolve().parents[1]
KATEX = "katex@0.16.22"
MARKER = ".nojekyll"  # GitHub Pages wants it, and it tells a folder built here from any other


def repository() -> str:
    """Return the repository's address from settings.ini. It is empty until the project has one."""
    settings = ConfigParser(interpolation=None)
    settings.read(ROOT / "settings.ini", encoding="utf-8")
    return settings["package"].get("repository", "").rstrip("/").removesuffix(".git")


def configuration(address: str) -> dict:
    """Return _quarto.yml with the lessons in its sidebar, and with links to the repository if it has an address."""
    config = yaml.safe_load((ROOT / "_quarto.yml").read_text(encoding="utf-8"))
    sidebar = config["website"]["sidebar"]["contents"]
    parts = [
        {
            "section": part,
            "contents": [*(f"book/{one.path}" for one in lessons(paths)), {"text": "Slides", "href": deck_path(part)}],
        }
        for part, paths in PARTS.items()
    ]
    sidebar[1:1] = parts
    if address:
        config["website"] |= {"repo-url": address, "repo-subdir": "nbs", "repo-actions": ["source", "issue"]}
    return config


def banner(page: str, part: str, address: str) -> str:
    """Return the line under a lesson's title. The query keeps Quarto from taking the download for one of its pages."""
    notebook = f'<a class="student-notebook" href="../../notebooks/{page}?download" download>Download this lesson</a>'
    everything = '<a href="../../colocnb-course.zip" download>the whole course</a>'
    installed = "[colocnb installed](../../index.ipynb)"
    install = f'`pip install "colocnb[notebook] @ git+{address}"`' if address else installed
    return f"{notebook} or {everything} to do the exercises, with {install}. [Slides](../../{deck_path(part)})."


def make_project(project: Path, address: str) -> None:
    """Make a Quarto project of the notebooks."""
    shutil.copytree(ROOT / "nbs", project, ignore=shutil.ignore_patterns(".*"))
    (project / "_quarto.yml").write_text(yaml.safe_dump(configuration(address), sort_keys=False), encoding="utf-8")
    banners = {one.path: banner(one.path, part, address) for part, paths in PARTS.items() for one in lessons(paths)}
    for path in project.rglob("*.ipynb"):
        prepare_page(path, banners.get(path.relative_to(project).as_posix().removeprefix("book/"), ""))
    for part in PARTS:
        write_deck(project, part)
    fetch_katex(project / "katex")


def fetch_katex(folder: Path) -> None:
    """Put KaTeX's script, style sheet, fonts and licence in a new folder."""
    with tempfile.TemporaryDirectory() as download:
        subprocess.run(["npm", "pack", "--silent", KATEX], cwd=download, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(download).glob("*.tgz"))) as archive:
            archive.extractall(download, filter="data")
        package = Path(download, "package")
        shutil.copytree(package / "dist/fonts", folder / "fonts", ignore=shutil.ignore_patterns("*.ttf", "*.woff"))
        for name in ("dist/katex.min.js", "dist/katex.min.css", "LICENSE"):
            shutil.copy(package / name, folder)


def page_count(path: Path) -> int:
    """Return how many pages a file or folder makes."""
    return sum(page.suffix in (".ipynb", ".qmd") for page in (path.rglob("*") if path.is_dir() else [path]))


def render(project: Path, targets: list[str]) -> Path:
    """Render these files and folders, and return the site. Quarto uses one core, so two copies each take half."""
    halves: dict[Path, list[str]] = {project: [], shutil.copytree(project, project.with_name("copy")): []}
    for target in sorted(targets, key=lambda target: -page_count(project / target)):
        min(halves.values(), key=lambda half: sum(page_count(project / name) for name in half)).append(target)

    def render_half(copy: Path) -> Path:
        for target in halves[copy]:
            subprocess.run(["quarto", "render", target, "--log-level", "warning"], cwd=copy, check=True)
        return copy / "_site"

    # The half with the front page goes last, to replace the stand-in that Quarto writes in the other.
    busy = sorted((copy for copy in halves if halves[copy]), key=lambda copy: "index.ipynb" in halves[copy])
    site, index = project.with_name("site"), []
    with ThreadPoolExecutor() as pool:
        for half in pool.map(render_half, busy):
            shutil.copytree(half, site, dirs_exist_ok=True)
            index += json.loads((half / "search.json").read_bytes())
    (site / "search.json").write_text(json.dumps(index), encoding="utf-8")
    return site


def build(site: Path, only: list[str], address: str) -> None:
    """Replace `site` with a fresh build, of `only` some pages if any are named."""
    if missing := [program for program in ("quarto", "npm") if not shutil.which(program)]:
        sys.exit(f"The site needs {' and '.join(missing)} on the PATH. conda-forge has quarto and nodejs.")
    if site.exists() and any(site.iterdir()) and not (site / MARKER).exists():
        sys.exit(f"{site} holds other files than a site built here: name another folder.")
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "book")
        make_project(project, address)
        built = render(project, only or [path.name for path in project.iterdir() if page_count(path)])
        write_course(built / "notebooks")
        shutil.make_archive(str(built / "colocnb-course"), "zip", built, "notebooks")
        (built / MARKER).touch()
        shutil.rmtree(site, ignore_errors=True)
        shutil.move(built, site)
    print(f"To read the site: python -m http.server --bind 127.0.0.1 --directory {site}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", nargs="?", type=Path, default=ROOT / "_docs", help="default: _docs")
    parser.add_argument("--only", nargs="+", default=[], metavar="PAGE", help="such as book/coloc/06_posterior.ipynb")
    arguments = parser.parse_args()
    build(arguments.folder, arguments.only, repository())
