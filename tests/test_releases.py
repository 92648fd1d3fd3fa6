"""What users of past releases hold still works: their course notebooks, the code of the guides, and their tables."""

import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

import colocnb

STORED = Path(__file__).parent / "releases"
FILES = STORED / "inputs"


@pytest.fixture(params=["0.1.0", "0.2.0"])
def table(request):
    return lambda name: pd.read_csv(STORED / request.param / "tables" / name, sep="\t")


@pytest.mark.parametrize(
    ("pages", "count"),
    [("0.1.0/course/", 21), ("0.1.0/guides/", 12), ("0.2.0/course/ 0.2.0/guides/", 43), ("0.2.0/real_data/", 3)],
)
def test_its_pages_run_and_its_solutions_pass_their_checks(pages, count, request):
    if "real_data" in pages:
        request.getfixturevalue("shared")  # skips them where it is absent
    done = subprocess.run([sys.executable, STORED / "run.py", *pages.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(".txt ok") == count


def test_a_table_of_the_joint_model_of_0_2_0_plots():
    figure = colocnb.plot(pd.read_csv(STORED / "0.2.0/tables/stored_joint.tsv", sep="\t"))
    assert any(axes.has_data() for axes in figure.axes)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("stored_locus.tsv", None), *(("stored_genes.tsv", kind) for kind in ("overview", "genome", "posterior"))],
)
def test_its_result_tables_plot(table, name, kind):
    figure = colocnb.plot(table(name), kind)
    figure.draw_without_rendering()
    assert any(axes.has_data() for axes in figure.axes)


def test_its_scan_plots_and_gives_peaks(table):
    scan, peaks = table("stored_scan.tsv.gz"), table("stored_peaks.tsv")
    figure = colocnb.plot(scan, peaks=peaks)
    figure.draw_without_rendering()
    assert any(axes.has_data() for axes in figure.axes)
    assert colocnb.find_peaks(scan)["LD-ABF"].max() == scan["LD-ABF"].max()


def test_the_same_files_give_the_same_numbers(table):
    posteriors = [f"PP.H{k}" for k in range(5)]
    genes = colocnb.screen(FILES / "gwas.tsv.gz", FILES / "all_genes.tsv.gz", workers=1)
    np.testing.assert_allclose(genes[posteriors], table("stored_genes.tsv")[posteriors], rtol=1e-9)
    scan = colocnb.scan_chromosomes(FILES / "chr6.vcf.gz", populations=FILES / "samples.panel", workers=1)
    np.testing.assert_allclose(scan["LD-ABF"], table("stored_scan.tsv.gz")["LD-ABF"], rtol=1e-9)


def test_the_upgrade_changes_six_lines_of_the_first_course_and_nothing_else(cli, tmp_path):
    for page in STORED.glob("0.1.0/course/*.txt"):
        cells = [new_code_cell(cell) for cell in page.read_text(encoding="utf-8").split("\n# %%\n")]
        cells[0].update(outputs=[new_output("stream", text="distinct é")], execution_count=1)
        nbformat.write(new_notebook(cells=cells), tmp_path / f"{page.stem}.ipynb")

    def lines():
        return [line for path in sorted(tmp_path.iterdir()) for line in path.read_bytes().splitlines()]

    before = lines()
    assert cli("course", tmp_path, "--upgrade").err.count("Upgraded") == 4
    changes = [(old, new) for old, new in zip(before, lines(), strict=True) if old != new]
    assert len(changes) == 6 and sum(new.replace(b"leads_differ", b"distinct") == old for old, new in changes) == 3
    assert colocnb.upgrade_course(tmp_path) == []
    assert cli("course", tmp_path / "absent", "--upgrade").status == 2
