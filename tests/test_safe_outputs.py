"""A run replaces only its own files, and all of them or none."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest
from genotype_files import panel_records, random_panel, write_vcf

from colocnb import InputError, coloc_files, screen, simulate_locus, write_table
from colocnb.workflows.run import finished_chunks

LOCUS = simulate_locus({150: 9}, {150: 7})
PAIR = "a.tsv b.tsv --sd-y1 1 --sd-y2 1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOCUS.table1.to_csv("a.tsv", sep="\t", index=False)
    LOCUS.table2.assign(trait="gene, long").to_csv("b.tsv", sep="\t", index=False)
    write_vcf(Path("panel.vcf"), panel_records(*random_panel(1, 60), "1"))


def contents():
    return {file.name: file.read_bytes() for file in Path().iterdir() if file.is_file()}


@contextmanager
def redirected(descriptor, path, mode):
    saved = os.dup(descriptor)
    with open(path, mode) as file:
        os.dup2(file.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


@contextmanager
def disk_that_fills(size):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("command", ["coloc - b.tsv -o", "screen b.tsv - --variants", "finemap - --signals"])
def test_a_file_behind_standard_input_is_an_input(cli, command):
    before = contents()
    with redirected(0, "a.tsv", "rb"):
        run = cli(*command.split(), "a.tsv")
    assert run.status == 2 and "a.tsv is also an input" in run.err and contents() == before


@pytest.mark.parametrize(("file", "message"), [("a.tsv", "also an input"), ("s.tsv", "two outputs")])
def test_a_file_behind_standard_output_is_an_output(file, message):
    with redirected(1, file, "ab"), pytest.raises(InputError, match=message):
        coloc_files("a.tsv", "b.tsv", sd_y1=1, sd_y2=1, output="-", signals="s.tsv")


@pytest.mark.parametrize("text", ['{"version": 2, "command": "make"}', "[1, 2]", "", "\xff{"])
def test_only_a_record_of_ours_is_replaced(cli, text):
    Path("config.json").write_text(text, encoding="latin-1")
    before = contents()
    run = cli("coloc", *PAIR.split(), "-o", "config")
    assert run.status == 2 and "config.json" in run.err
    with pytest.raises(InputError, match=r"config\.json"):
        write_table(LOCUS.table1, "config", settings={"run": 1})
    assert contents() == before
    Path("config.json").rename("config.parquet.json")
    for output in ("config", "config", "config.parquet"):
        assert cli("coloc", *PAIR.split(), "-o", output).status == 0
    assert json.loads(Path("config.json").read_text())["output"] == "config"
    assert contents()["config.parquet.json"] == before["config.json"]


@pytest.mark.parametrize(
    ("command", "change"),
    [
        (f"coloc {PAIR} -o o.tsv --signals s.tsv --variants v.tsv", "--p12 1e-6"),
        (f"coloc {PAIR} -o o.parquet --signals s.csv --plot f.png", "--p12 1e-6"),
        (f"screen {PAIR} -o o.tsv --signals s.tsv --plot f.png", "--p12 1e-6"),
        ("finemap a.tsv --sd-y 1 -o o.tsv --signals s.tsv", "--p 1e-3"),
        ("ldabf panel.vcf -o o.tsv --peaks p.bed --bedgraph t.bg --plot f.png", "--window 500"),
    ],
)
def test_a_disk_that_fills_at_the_largest_file_leaves_every_earlier_one(cli, command, change):
    inputs = contents()
    assert cli(*command.split()).status == 0
    before = contents()
    with disk_that_fills(max(len(data) for name, data in before.items() if name not in inputs) * 3 // 4):
        run = cli(*command.split(), *change.split())
    assert run.status == 2 and "cannot write" in run.err and contents() == before
    assert cli(*command.split(), *change.split()).status == 0
    after = contents()
    assert sorted(os.listdir()) == sorted(before)
    assert all(after[name] != before[name] for name in before if name.endswith(".json"))


@pytest.mark.parametrize("failing", range(8))
def test_a_rename_that_fails_brings_the_earlier_files_back(monkeypatch, failing):
    options = {"sd_y1": 1, "sd_y2": 1, "output": "o.tsv", "signals": "s.tsv"}
    coloc_files("a.tsv", "b.tsv", **options)
    before, calls, replace = contents(), iter(range(99)), Path.replace

    def open_elsewhere(source, destination):
        if next(calls) == failing:
            raise PermissionError(13, "It is open in another program")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", open_elsewhere)
    with pytest.raises(InputError, match=r"cannot write \S+[os]\.tsv(\.json)?: It is open"):
        coloc_files("a.tsv", "b.tsv", p12=1e-6, **options)
    assert contents() == before


def test_a_screen_whose_figure_fails_keeps_its_work(cli):
    command = f"screen {PAIR} -o o.tsv --plot f.png".split()
    assert cli(*command, "--plot-kind", "agreement").status == 2
    assert list(Path("o.tsv.chunks").rglob("0.arrow")) and not Path("o.tsv").exists()


@pytest.mark.parametrize("option", ["output", "signals"])
def test_nothing_writes_what_a_screen_is_writing(option):
    with ThreadPoolExecutor(2) as pool, finished_chunks("busy.tsv", [], {}):
        runs = [
            pool.submit(coloc_files, "a.tsv", "b.tsv", sd_y1=1, sd_y2=1, **{option: "busy.tsv"}),
            pool.submit(write_table, LOCUS.table1, "busy.tsv"),
        ]
        assert all("another run is writing" in str(run.exception()) for run in runs)
    assert sorted(os.listdir()) == ["a.tsv", "b.tsv", "panel.vcf"]


@pytest.mark.parametrize("name", ["out.csv", "OUT.CSV.GZ"])
def test_a_csv_has_commas(cli, name):
    assert cli("coloc", *PAIR.split(), "-o", name).status == 0
    table = pd.read_csv(name)
    assert table["trait2"][0] == "gene, long" and table.equals(cli("coloc", *PAIR.split()).table)


@pytest.mark.parametrize(
    "command",
    [f"coloc {PAIR} -o out.{suffix}" for suffix in ("xls", "XLSX", "json", "parquet.gz", "vcf.gz", "bed")]
    + [f"ldabf panel.vcf {rest}" for rest in ("--bedgraph out.bw", "--bedgraph out.csv", "--peaks out.bigBed")],
)
def test_a_name_that_promises_another_format_is_refused(cli, command):
    run = cli(*command.split())
    assert (run.status, run.out) == (2, "") and "cannot write out." in run.err and len(os.listdir()) == 3


def test_a_reader_that_stops_early_costs_no_file():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-c", "from colocnb.cli.main import main; main()", "coloc", *PAIR.split()]
    done = subprocess.run([*command, "--signals", "s.tsv"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode == 0 and len(pd.read_table("s.tsv")) > 0


@pytest.mark.parametrize("function", [coloc_files, screen])
@pytest.mark.parametrize("region", [None, "1:1-2000000"])
@pytest.mark.parametrize("header", ["trait chrom pos beta se", "gene_id variant_id slope slope_se"])
def test_a_tissue_with_only_a_header_keeps_a_row(function, region, header):
    Path("empty.tsv").write_text(header.replace(" ", "\t") + "\n")
    found = function("a.tsv", ["empty.tsv", "b.tsv"], sd_y1=1, sd_y2=1, region=region)
    table = getattr(found, "summary", found)
    assert table["verdict"].tolist() == ["unreliable", "shared"]
    assert "not tested" in table["notes"][0] and "no rows" in table["notes"][0]
    with pytest.raises(InputError, match="no rows"):
        function("a.tsv", "empty.tsv", sd_y1=1, sd_y2=1, region=region)
