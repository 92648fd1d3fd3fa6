"""Open every page of the built site in Chromium, with nothing reachable but the folder served on loopback."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect, sync_playwright

import colocnb
from colocnb.course.lessons import PARTS, lessons

SITE = os.environ.get("COLOCNB_SITE")
CHROMIUM = shutil.which("chromium")
pytestmark = [
    pytest.mark.skipif(not SITE, reason="run scripts/build_site.py and set COLOCNB_SITE to the folder it writes"),
    pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed"),
]

RAW_MARKUP = re.compile(r".{0,30}(\$|\\[a-zA-Z]{2,}|\\[(\[]|\?@|:::|#\||```|\]\(\S+\.ipynb).{0,30}")
READ_PAGE = """() => {
    const all = selector => [...document.querySelectorAll(selector)];
    const prose = document.querySelector("main").cloneNode(true);
    prose.querySelectorAll("pre, code, .katex, style, script").forEach(element => element.remove());
    return {
        prose: prose.textContent,
        code: all("main pre").map(element => element.textContent).join("\\n"),
        bad_maths: all(".math").filter(element => !element.querySelector(".katex")
            || element.querySelector('.katex-error, [style*="rgb(204, 0, 0)"]')).map(element => element.textContent),
        bad_images: all("img").filter(image => !image.naturalWidth).map(image => image.src),
        undescribed_images: all("main img").filter(image => image.alt.length < 20).map(image => image.src),
        entries: Object.fromEntries(all("main section[id]").map(entry =>
            [entry.id, [...entry.querySelectorAll(":scope > dl > dt")].map(term => term.textContent).join(" ")])),
        links: all("a[href]").map(link => link.href),
        sidebar: all("#quarto-sidebar a[href]").map(link => link.href),
        ids: all("[id]").map(element => element.id),
        summaries: all("details:not([open]) > summary").map(element => element.textContent.trim()),
    };
}"""
OVERFLOW = """() => {
    document.querySelectorAll("details").forEach(element => element.open = true);
    return document.documentElement.scrollWidth - document.documentElement.clientWidth;
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The site's address. It lies in a subfolder, as it does on GitHub Pages."""
    served = tmp_path_factory.mktemp("served")
    (served / "book").symlink_to(Path(SITE).resolve())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=served)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/book/"
        server.shutdown()


@contextmanager
def open_tab():
    """Yield a browser tab, and the errors it has met. Any request beyond the site is stopped, and is an error."""
    with sync_playwright() as playwright:
        # Intercepting requests would do too, but it turns off the cache, and every page would parse its scripts afresh.
        only_loopback = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=only_loopback)
        page, errors = browser.new_page(), []
        page.on("requestfailed", lambda request: errors.append(f"failed to fetch {request.url}"))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        yield page, errors
        browser.close()


@pytest.fixture(scope="module")
def tab(root):
    with open_tab() as opened:
        yield opened


def read_pages(root, names):
    found = {}
    with open_tab() as (page, errors):
        for name in names:
            page.set_viewport_size({"width": 1300, "height": 900})
            page.goto(root + name)
            facts = page.evaluate(READ_PAGE)
            page.set_viewport_size({"width": 375, "height": 700})
            page.evaluate("document.fonts.ready.then(() => null)")
            found[name] = facts | {"overflow": page.evaluate(OVERFLOW), "errors": errors.copy()}
            errors.clear()
    return found


@pytest.fixture(scope="module")
def pages(root):
    """What each page holds. Two browsers read half each."""
    names = sorted(path.relative_to(SITE).as_posix() for path in Path(SITE).rglob("*.html"))
    names = [name for name in names if not name.startswith(("slides/", "site_libs/"))]
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(partial(read_pages, root), [names[::2], names[1::2]])
    return first | second


def page_of(notebook):
    return re.sub(r"/\d+_", "/", notebook).replace(".ipynb", ".html")


def test_every_notebook_has_a_page_in_the_sidebar(pages, root):
    source = Path(__file__).parents[1] / "nbs"
    notebooks = {
        page_of(path.relative_to(source).as_posix())
        for path in source.glob("**/[!.]*.ipynb")
        if ".ipynb_" not in str(path)
    }
    assert set(pages) == notebooks
    assert notebooks - {link.removeprefix(root) or "index.html" for link in pages["index.html"]["sidebar"]} == set()


@pytest.mark.parametrize("fault", ["errors", "bad_maths", "bad_images", "undescribed_images", "overflow"])
def test_no_page_has(pages, fault):
    assert {name: facts[fault] for name, facts in pages.items() if facts[fault]} == {}


def test_no_markup_shows_as_text(pages):
    assert [(name, raw[0]) for name, facts in pages.items() for raw in RAW_MARKUP.finditer(facts["prose"])] == []
    assert [name for name, facts in pages.items() if re.search(r"^#\|", facts["code"], re.MULTILINE)] == []


def test_every_link_within_the_site_leads_somewhere(pages, root):
    broken = set()
    for name, facts in pages.items():
        for link in (link for link in facts["links"] if not link.startswith("https://")):
            address = urlsplit(link.removeprefix(root))
            path, anchor = address.path or "index.html", unquote(address.fragment)
            if not Path(SITE, path).is_file() or (anchor and anchor not in pages[path]["ids"]):
                broken.add((name, link.removeprefix(root)))
    assert sorted(broken) == []


def test_solutions_and_hints_are_folded(pages):
    for lesson in lessons():
        folded = pages[page_of(f"book/{lesson.path}")]["summaries"]
        assert folded.count("Solution") == folded.count("Hint 1") == len(lesson.exercises), lesson.path


def test_each_lesson_links_to_its_student_notebook(pages, root):
    for lesson in lessons():
        assert f"{root}notebooks/{lesson.path}?download" in pages[page_of(f"book/{lesson.path}")]["links"]


def test_the_next_links_lead_through_every_lesson_in_order(root, tab):
    page, _ = tab
    page.set_viewport_size({"width": 1300, "height": 900})
    page.goto(root)
    for lesson in lessons():
        page.locator(".nav-page-next a").dispatch_event("click")
        page.wait_for_url(root + page_of(f"book/{lesson.path}"), wait_until="domcontentloaded", timeout=10_000)


def test_the_front_page_offers_the_package_and_leads_to_each_first_lesson(root, tab):
    page, _ = tab
    page.goto(root)
    with page.expect_download() as started:
        page.get_by_text("download the package").click()
    assert f'pip install "{started.value.suggested_filename}[notebook]"' in page.locator("main").inner_text()
    assert {"colocnb/cli/main.py", "colocnb/book/coloc/00_opening.ipynb"} <= set(
        ZipFile(started.value.path()).namelist()
    )
    for text, part in (("colocalization", "Colocalization"), ("LD-ABF", "LD-ABF")):
        link = page.locator("tr", has_text="Learn the methods").get_by_role("link", name=text, exact=True)
        assert link.evaluate("link => link.href") == root + page_of(f"book/{lessons(PARTS[part])[0].path}")


@pytest.mark.parametrize(("name", "lesson"), [("ld_abf", "ldabf/table"), ("susie_rss", "coloc/susie")])
def test_a_function_links_to_its_lesson(root, tab, name, lesson):
    page, _ = tab
    page.goto(root + "guides/reference.html")
    assert page.locator(f'section[id="{name}"] a[href$="book/{lesson}.html"]').count() == 1


def test_a_downloaded_notebook_runs(root, tab, tmp_path):
    page, _ = tab
    page.goto(root + "book/coloc/posterior.html")
    with page.expect_download() as started:
        page.get_by_text("Download this lesson").click()
    path = tmp_path / started.value.suggested_filename
    started.value.save_as(path)
    assert path.name == "06_posterior.ipynb"
    subprocess.run([sys.executable, "-m", "nbconvert", "--execute", "--allow-errors", "--inplace", path], check=True)
    outputs = [output for cell in json.loads(path.read_bytes())["cells"] for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    errors = [output["ename"] for output in outputs if output["output_type"] == "error"]
    assert set(errors) <= {"CheckFailed", "NotImplementedError"} and errors, "only the blank exercises fail"


PUBLIC = {name: getattr(colocnb, name) for name in colocnb.__all__ if name != "datasets"}
PUBLIC["datasets.fetch"] = colocnb.datasets.fetch


def test_the_reference_has_an_entry_for_each_name_with_every_parameter(pages):
    entries = pages["guides/reference.html"]["entries"]
    assert set(PUBLIC) <= set(entries)
    for name, thing in PUBLIC.items():
        if inspect.isfunction(thing):
            assert set(inspect.signature(thing).parameters) <= set(re.findall(r"\w+", entries[name])), name


def first_hits(page, query):
    """Search as a reader does, and return where the first three hits lead."""
    page.locator("input.aa-Input:visible").last.fill(query)
    asked = re.compile(rf"\?q={re.escape(query)}(#|$)")
    expect(page.locator("a.search-result-link").first).to_have_attribute("href", asked)
    links = page.locator("a.search-result-link").evaluate_all("links => links.map(link => link.href)")
    return [re.sub(r"\?[^#]*", "", link) for link in links[:3]]


@pytest.mark.parametrize("width", [1300, 375])
def test_search_puts_the_right_page_among_the_first_three(root, tab, width):
    page, errors = tab
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(root)
    page.locator("#quarto-search input:visible, .quarto-search-button:visible").first.click()
    for name in PUBLIC if width == 1300 else ["coloc_abf"]:
        assert f"{root}guides/reference.html#{name}" in first_hits(page, name)
    assert any("guides/ld_panels.html" in link for link in first_hits(page, "LD panel"))
    for query in ("sample overlap", "liftover"):
        assert any("guides/pitfalls.html" in link for link in first_hits(page, query))
    assert any("gaussian_integral" in link for link in first_hits(page, "completing the square"))
    page.locator('a.search-result-link[href*="gaussian_integral"]').first.click()
    page.wait_for_url("**/coloc/gaussian_integral.html*")
    assert errors == []


@pytest.mark.parametrize(("width", "some_are_clipped"), [(375, True), (1300, False)])
def test_a_clipped_equation_says_that_it_scrolls(root, tab, width, some_are_clipped):
    page, _ = tab
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(root + "book/coloc/posterior.html")
    states = """[...document.querySelectorAll(".katex-display")].map(equation => [
        equation.scrollWidth > equation.clientWidth + 2,
        getComputedStyle(equation.parentElement, "::after").content.includes("scroll"),
    ])"""
    page.evaluate("document.fonts.ready.then(() => null)")
    page.wait_for_function(f"{states}.every(([clipped, says]) => clipped === says)")
    assert any(clipped for clipped, _ in page.evaluate(states)) == some_are_clipped


READ_DECK = """async () => {
    const faults = [], config = Reveal.getConfig();
    for (const slide of Reveal.getSlides()) {
        const place = Reveal.getIndices(slide);
        Reveal.slide(place.h, place.v);
        slide.offsetHeight;  // asks for the fonts that it needs
        await document.fonts.ready;
        fitSlide();
        if (slide.scrollWidth > config.width || slide.scrollHeight > config.height) faults.push(["too big", slide.id]);
        if (parseInt(slide.style.fontSize) < 70) faults.push(["too small to read", slide.id]);
        if (slide.querySelector('.math:not(:has(.katex)), .katex-error, [style*="rgb(204, 0, 0)"]'))
            faults.push(["bad maths", slide.id]);
        if (slide.querySelector(".notes .katex-html")) faults.push(["notes that need a style sheet", slide.id]);
    }
    const prose = document.querySelector(".slides").cloneNode(true);
    prose.querySelectorAll("pre, code, .katex").forEach(element => element.remove());
    return {faults, prose: prose.textContent, links: [...document.querySelectorAll("li a")].map(link => link.href)};
}"""


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.path)
def test_a_lesson_links_to_its_deck_and_every_slide_fits(pages, root, tab, lesson):
    page, errors = tab
    errors.clear()
    address = root + page_of(f"slides/{lesson.path}")
    assert address in pages[page_of(f"book/{lesson.path}")]["links"]
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(address)
    page.wait_for_function("Reveal.isReady()")
    deck = page.evaluate(READ_DECK)
    assert deck["faults"] == [] and errors == [] and [raw[0] for raw in RAW_MARKUP.finditer(deck["prose"])] == []
    assert deck["links"] and all(link.removeprefix(root) in pages for link in deck["links"])
