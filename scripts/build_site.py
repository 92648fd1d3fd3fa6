"""Build the site and the slides, with quarto and npm on the PATH.

Only the reference pages are run: the others show their stored outputs. Quarto works on a prepared copy, so the checkout
gains only FOLDER. KaTeX and reveal.js are fetched here and shipped with the pages, which then need no network.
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
from itertools import pairwise
from pathlib import Path

import yaml
from site_pages import prepare_page
from site_slides import html_name, write_deck

from colocnb.course.handout import write_course
from colocnb.course.lessons import PARTS, Lesson, lessons
from colocnb.data.options import VERSION

ROOT = Path(__file__).resolve().parents[1]
# Each folder of the site that comes from npm: the package, and the files taken from it.
FETCHED = {
    "katex": ("katex@0.16.22", ["dist/katex.min.js", "dist/katex.min.css", "dist/fonts/*.woff2", "LICENSE"]),
    "reveal": ("reveal.js@5.2.1", ["dist/reveal.js", "dist/reveal.css", "plugin/notes/notes.js", "LICENSE"]),
}
WHEEL = f"colocnb-{VERSION}-py3-none-any.whl"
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
    sidebar[1:1] = [
        {"section": part, "contents": [f"book/{one.path}" for one in lessons(paths)]} for part, paths in PARTS.items()
    ]
    if address:
        config["website"] |= {"repo-url": address, "repo-subdir": "nbs", "repo-actions": ["source", "issue"]}
    return config


def banner(lesson: Lesson, address: str) -> str:
    """Return the line under a lesson's title. The query keeps Quarto from taking the download for one of its pages."""
    notebook = f'<a href="../../notebooks/{lesson.path}?download" download>Download this lesson</a>'
    everything = '<a href="../../colocnb-course.zip" download>the whole course</a>'
    installed = "[colocnb installed](../../index.ipynb#install)"
    install = f'`pip install "colocnb[notebook] @ git+{address}"`' if address else installed
    slides = f'<a href="../../slides/{html_name(lesson)}">Slides</a>'
    return f"{notebook} or {everything} to do the exercises, with {install}. {slides}."


def make_project(project: Path, address: str, only: list[str]) -> None:
    """Make a Quarto project of the notebooks, of which `only` some are to be rendered if any are named."""
    shutil.copytree(ROOT / "nbs", project, ignore=shutil.ignore_patterns(".*", "slides"))
    (project / "_quarto.yml").write_text(yaml.safe_dump(configuration(address), sort_keys=False), encoding="utf-8")
    banners = {f"book/{one.path}": banner(one, address) for one in lessons()}
    offer_wheel(project / "index.ipynb")
    for path in project.rglob("*.ipynb"):
        page = path.relative_to(project).as_posix()
        if not only or page.startswith(tuple(only)):
            prepare_page(path, banners.get(page, ""))


def offer_wheel(front_page: Path) -> None:
    """Have the front page install from the site's own copy of the package, since its readers have no repository."""
    notebook = json.loads(front_page.read_bytes())
    text = "".join(notebook["cells"][0]["source"])
    link = f'<a href="{WHEEL}" download>download the package</a>, and in its folder run'
    notebook["cells"][0]["source"] = text.replace("in a copy of the repository", link).replace('".[', f'"{WHEEL}[')
    front_page.write_text(json.dumps(notebook), encoding="utf-8")


def build_wheel(site: Path, scratch: Path) -> None:
    """Build the package into the site. setuptools leaves files where it works, so it works on a copy."""
    for name in ("colocnb", "nbs/book"):
        shutil.copytree(ROOT / name, scratch / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "settings.ini", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, scratch)
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", site, scratch]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def write_decks(site: Path, only: list[str]) -> None:
    """Write the lessons' slides into the site."""
    shutil.copytree(Path(__file__).with_name("slides"), site / "slides", ignore=shutil.ignore_patterns("*.html"))
    with ThreadPoolExecutor(2) as pool:
        jobs = [
            pool.submit(write_deck, site, lesson, following)
            for lesson, following in pairwise([*lessons(), None])
            if not only or f"book/{lesson.path}".startswith(tuple(only))
        ]
    for job in jobs:
        job.result()


def fetch(package: str, patterns: list[str], folder: Path) -> None:
    """Put some files of an npm package in a folder. Fonts get a subfolder, where the style sheet expects them."""
    with tempfile.TemporaryDirectory() as download:
        subprocess.run(["npm", "pack", "--silent", package], cwd=download, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(download).glob("*.tgz"))) as archive:
            archive.extractall(download, filter="data")
        for path in (path for pattern in patterns for path in Path(download, "package").glob(pattern)):
            target = folder / "fonts" if path.parent.name == "fonts" else folder
            target.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, target)


def page_count(path: Path) -> int:
    """Return how many pages a file or folder makes."""
    return sum(page.suffix == ".ipynb" for page in (path.rglob("*") if path.is_dir() else [path]))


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
        make_project(project, address, only)
        everything = ["index.ipynb", "book", "guides", *(f"src/{path.name}" for path in (project / "src").iterdir())]
        built = render(project, only or everything)
        if not only:
            build_wheel(built, Path(scratch, "package"))
        write_decks(built, only)
        for name, (package, patterns) in FETCHED.items():
            fetch(package, patterns, built / name)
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
