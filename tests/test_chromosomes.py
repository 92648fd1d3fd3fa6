"""`colocnb ldabf` on whole files: chunks, populations, outputs, resuming and Dask."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow.ipc
import pysam
import pytest
from genotype_files import panel_records, random_panel, record, write_pgen, write_vcf
from hypothesis import given, settings
from hypothesis import strategies as st

from colocnb import Haplotypes, InputError, Region, ld_abf, read_haplotypes
from colocnb.io.bed import read_bed
from colocnb.ldabf.peaks import add_percentiles, find_peaks, peaks_by_population
from colocnb.workflows import chromosomes
from colocnb.workflows.chromosomes import scan_chromosomes

PANELS = {"2": random_panel(1, 60), "chr10": random_panel(2, 3), "1": random_panel(3, 70)}
SCORES = ["CHROM", "POS", "LD-ABF", "sumCorr", "densityInWin", "MAF"]


def in_memory(columns=slice(None), keep=lambda chrom, positions: positions > 0, **options):
    tables = []
    for chrom, (alleles, positions) in PANELS.items():
        rows = keep(chrom, positions)
        tables.append(ld_abf(Haplotypes.from_array(alleles[rows][:, columns], positions[rows], chrom=chrom), **options))
    return pd.concat(tables, ignore_index=True)[SCORES]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("panel")
    records = [line for chrom, panel in PANELS.items() for line in panel_records(*panel, chrom)]
    paths = {name: write_vcf(folder / name, records) for name in ("a.vcf", "a.vcf.gz", "a.vcf.gzip", "indexed.vcf.gz")}
    pysam.tabix_index(str(paths["indexed.vcf.gz"]), preset="vcf")
    return paths


@settings(max_examples=25)
@given(st.data(), st.integers(2, 90), st.sampled_from([2, 301, 1000, 30_000]), st.integers(1, 3))
def test_any_cut_gives_the_scan_in_memory(files, data, chunk_size, window, workers):
    path = files[data.draw(st.sampled_from(sorted(files)))]
    table = scan_chromosomes(path, chunk_size=chunk_size, window=window, workers=workers)
    expected = add_percentiles(in_memory(window=window))
    assert table[expected.columns].equals(expected)


spans = st.tuples(st.sampled_from(["1", "2", "10"]), st.integers(1, 5000), st.integers(0, 1500))
region_lists = st.lists(spans.map(lambda span: Region(span[0], span[1], span[1] + span[2])), max_size=3)


def covered(regions, chrom, positions):
    flags = [(r.chrom == chrom.removeprefix("chr")) & (r.start <= positions) & (positions <= r.end) for r in regions]
    return np.any([np.zeros(np.shape(positions), bool), *flags], axis=0)


@settings(max_examples=25)
@given(st.data(), region_lists, region_lists, st.integers(4, 60))
def test_regions_keep_their_neighbours_and_masks_do_not(files, data, regions, mask, chunk_size):
    path, regions = files[data.draw(st.sampled_from(sorted(files)[1:]))], [*regions, Region("2", 1, 1200)]
    expected = in_memory(keep=lambda chrom, positions: ~covered(mask, chrom, positions))
    expected = expected[[covered(regions, row.CHROM, row.POS) for row in expected.itertuples()]]
    if len(expected):
        table = scan_chromosomes(path, regions=regions, mask=mask, chunk_size=chunk_size)
        assert table[SCORES].equals(expected.reset_index(drop=True))
    else:
        with pytest.raises(InputError, match="masked"):
            scan_chromosomes(path, regions=regions, mask=mask, chunk_size=chunk_size)


@pytest.mark.parametrize("chunk_size", [3, 40, None])
def test_pgen_in_chunks(tmp_path, chunk_size):
    path = write_pgen(tmp_path / "a.pgen", *PANELS["1"])
    expected = ld_abf(Haplotypes.from_array(*PANELS["1"]))[SCORES]
    assert scan_chromosomes(path, chunk_size=chunk_size, workers=2)[SCORES].equals(expected)


@pytest.mark.parametrize("chunk_size", [1, 5, None])
@pytest.mark.parametrize("late", [("1", 7), ("2", 99_000)])
def test_disorder_is_found_wherever_the_cuts_fall(tmp_path, chunk_size, late):
    sites = [*((chrom, 1000 * k) for chrom in "21" for k in range(1, 9)), late]
    path = write_vcf(tmp_path / "a.vcf", [record(position, "0|1 1|1", chrom=chrom) for chrom, position in sites])
    with pytest.raises(InputError, match=rf"a\.vcf: .*{late[0]}:{late[1]} comes after 1:8000"):
        scan_chromosomes(path, chunk_size=chunk_size)


def test_populations_equal_separate_scans(files):
    homes = {f"S{number}": "north" if number % 3 else "south" for number in range(12)}
    table = scan_chromosomes(files["a.vcf.gz"], populations=homes, chunk_size=30)
    assert table.equals(scan_chromosomes(files["a.vcf"], populations=homes))
    for name, rows in table.groupby("population"):
        expected = add_percentiles(in_memory(np.repeat([home == name for home in homes.values()], 2)))
        assert rows[expected.columns].reset_index(drop=True).equals(expected)


def test_equal_size_draws_the_smallest_number_from_each(files):
    homes = {f"S{number}": "north" if number % 3 else "south" for number in range(12)}
    first, same, other = (
        scan_chromosomes(files["a.vcf"], populations=homes, equal_size=True, seed=s) for s in (0, 0, 1)
    )
    assert first.equals(same) and not first.equals(other)
    south = scan_chromosomes(files["a.vcf"], samples=["S0", "S3", "S6", "S9"])
    assert list(first.query("population == 'south'")["LD-ABF"]) == list(south["LD-ABF"])
    north = list(first.query("population == 'north'")["LD-ABF"])
    draws = combinations([number for number in range(12) if number % 3], 4)
    assert any(list(in_memory(np.isin(np.arange(24) // 2, draw))["LD-ABF"]) == north for draw in draws)


def test_python_and_the_command_write_and_say_the_same(cli, files, tmp_path):
    (tmp_path / "mask.bed").write_text("7\t0\t100\n")
    names = {"output": "scan.tsv", "peaks": "peaks.tsv", "bedgraph": "track.bedgraph"}
    shared = {"mask": tmp_path / "mask.bed", "m": 2, "top": 20}
    table = scan_chromosomes(files["a.vcf"], **shared, **{key: tmp_path / f"py_{name}" for key, name in names.items()})
    flags = shared | {key: tmp_path / name for key, name in names.items()}
    run = cli("ldabf", files["a.vcf"], *(part for key, value in flags.items() for part in (f"--{key}", value)))
    notes = [note.replace("`window=200`", "--window 200") for note in table.attrs["notes"]]
    assert run.err.splitlines() == notes and "the mask covers no variant" in run.err
    assert table[SCORES].equals(in_memory(m=2))
    for name in names.values():
        assert (tmp_path / name).read_text() == (tmp_path / f"py_{name}").read_text()


def test_the_command_writes_every_output(cli, files, tmp_path):
    (tmp_path / "pops").write_text("".join(f"S{k}\t{'a/b' if k % 2 else 'c'}\n" for k in range(12)))
    options = ["--populations", tmp_path / "pops", "--top", 20, "--chunk-size", 40, "-o", tmp_path / "scan.parquet"]
    extras = ["--peaks", tmp_path / "peaks.bed", "--bedgraph", tmp_path / "t.bedgraph", "--plot", tmp_path / "f.png"]
    run = cli("ldabf", files["a.vcf.gz"], *options, *extras)
    assert (run.status, run.out) == (0, "") and "'c': 133 variants read" in run.err
    assert {name for name in os.listdir(tmp_path) if not name.endswith(".json")} == {
        "pops",
        "scan.parquet",
        "peaks.bed",
        "f.png",
        "t.a%2Fb.bedgraph",
        "t.c.bedgraph",
    }
    table = pd.read_parquet(tmp_path / "scan.parquet")
    columns = "CHROM POS ID REF ALT LD-ABF linkageSum sumCorr densityInWin MAF population percentile excess_het"
    assert " ".join(table) == f"{columns} callable adjusted rate phase_estimated"
    peaks = [Region(row.CHROM, row.start, row.end) for row in find_peaks(table, top=20).itertuples()]
    assert peaks and sorted(map(str, read_bed(tmp_path / "peaks.bed"))) == sorted(map(str, peaks))
    track = pd.read_csv(tmp_path / "t.c.bedgraph", sep="\t", skiprows=1, header=None)
    best = table[table.population == "c"].groupby(["CHROM", "POS"], sort=False)["LD-ABF"].max()
    assert np.allclose(track[3], best) and list(track[1] + 1) == list(track[2]) == list(best.index.get_level_values(1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--region", "7"], "none in the region"),
        (["--window", 0], "window"),
        (["--min-maf", 5], "0 to 0.5"),
        (["--estimator", "best"], "--estimator mode or --estimator published"),
        (["--estimator", "published", "--m", 2], "cannot apply"),
        (["--seed", 3], "--seed does not apply: only --equal-size"),
        (["--top", 3], "--top does not apply"),
        (["--by-class"], "--by-class does not apply"),
        (["--genes", "genes.gtf"], "Give --peaks FILE"),
        (["--population-peaks", "loci.tsv"], "table of populations"),
        (["--gene-table", "genes.tsv"], "--genes FILE"),
        (["--rank-by", "adjusted"], "--rank-by does not apply"),
        (["--rank-by", "best"], "--rank-by adjusted or --rank-by LD-ABF"),
        (["--ploidy", 4], "give 1 for inbred lines"),
        (["--workers", 0], "at least 1"),
        (["--equal-size"], "table of populations"),
        (["--samples", "absent.txt"], "absent.txt"),
        (["--plot", "figure.doc"], "png"),
    ],
)
def test_bad_options_exit_with_status_2_and_leave_nothing(cli, files, tmp_path, options, message):
    run = cli("ldabf", files["a.vcf"], "-o", tmp_path / "out.tsv", *options)
    assert (run.status, os.listdir(tmp_path)) == (2, []) and message in run.err


@pytest.fixture
def chromosome_files(tmp_path):
    """A file for each contig, in two formats. The last lists its people in reverse."""
    paths = [write_vcf(tmp_path / "2.vcf.gz", panel_records(*PANELS["2"], "2"))]
    paths.append(write_vcf(tmp_path / "10.vcf", panel_records(*PANELS["chr10"], "chr10")))
    alleles, positions = PANELS["1"]
    paths.append(write_pgen(tmp_path / "1.pgen", alleles.reshape(-1, 12, 2)[:, ::-1].reshape(-1, 24), positions))
    (tmp_path / "1.psam").write_text("#IID\n" + "".join(f"S{number}\n" for number in reversed(range(12))))
    return paths


@pytest.mark.parametrize("by_class", [False, True])
def test_several_files_give_the_scan_and_peaks_of_one(files, chromosome_files, tmp_path, by_class):
    homes = {f"S{number}": "north" if number % 3 else "south" for number in range(12)}
    who, rule = {"populations": homes, "equal_size": True}, {"top": 10, "by_class": by_class}
    outputs = {"peaks": tmp_path / "peaks.parquet", "population_peaks": tmp_path / "loci.parquet"}
    table = scan_chromosomes(chromosome_files, chunk_size=20, **who, **rule, **outputs)
    assert table.drop(columns="file").equals(scan_chromosomes(files["a.vcf"], **who))
    assert dict(zip(table.CHROM, table.file, strict=True)) == dict(zip(PANELS, map(str, chromosome_files), strict=True))
    pd.testing.assert_frame_equal(pd.read_parquet(outputs["peaks"]), find_peaks(table, **rule))
    pd.testing.assert_frame_equal(pd.read_parquet(outputs["population_peaks"]), peaks_by_population(table, **rule))


def test_the_command_names_each_file_and_records_its_settings(cli, chromosome_files, tmp_path):
    (tmp_path / "genes.bed").write_text("2\t0\t90000\tGENE\n")
    outputs = ["-o", tmp_path / "scan.tsv", "--peaks", tmp_path / "peaks.tsv", "--bedgraph", tmp_path / "t.bedgraph"]
    run = cli("ldabf", *chromosome_files, "--region", "2", "--window", 600, "--genes", tmp_path / "genes.bed", *outputs)
    assert run.status == 0, run.err
    for path, line, name in zip(chromosome_files, run.err.splitlines(), ["VCF", "VCF", "PLINK 2"], strict=False):
        assert line.startswith(str(path)) and name in line
    assert set(pd.read_csv(tmp_path / "peaks.tsv", sep="\t").genes) == {"GENE"}
    for name in ("scan.tsv", "peaks.tsv", "t.bedgraph"):
        settings = json.loads((tmp_path / f"{name}.json").read_text())
        assert (settings["window"], settings["seed"], settings["path"]) == (600, 0, list(map(str, chromosome_files)))
        assert settings["version"] and settings["command"].startswith("colocnb")
    assert scan_chromosomes(chromosome_files[0], m=2).attrs["settings"]["m"] == 2


def test_files_that_cannot_be_ranked_together_are_refused(files, chromosome_files, tmp_path):
    few = write_vcf(tmp_path / "few.vcf", panel_records(*random_panel(4, people=5), "3"))
    unsorted = write_vcf(tmp_path / "unsorted.vcf", panel_records(*random_panel(4), "3")[::-1])
    for paths, options, message in [
        ([], {}, "empty"),
        ([chromosome_files[2], tmp_path / "1.pvar"], {}, "given twice"),
        ([files["a.vcf"], few], {}, r"few\.vcf has 5 samples"),
        ([files["a.vcf"], few], {"samples": ["S1", "S9"]}, r"few\.vcf: .*S9"),
        ([files["a.vcf"], unsorted], {}, r"unsorted\.vcf: .*not sorted"),
    ]:
        with pytest.raises(InputError, match=message):
            scan_chromosomes(paths, **options)
    assert set(scan_chromosomes([files["a.vcf"], few], samples=["S0", "S1", "S2"]).CHROM) == {*PANELS, "3"}


def test_a_chromosome_cut_into_files_earns_a_note(chromosome_files, tmp_path):
    records = panel_records(*PANELS["1"])
    halves = [write_vcf(tmp_path / "left.vcf", records[:30]), write_vcf(tmp_path / "right.vcf", records[30:])]
    assert "meet on contig 1" in scan_chromosomes(halves).attrs["notes"][-1]
    assert "meet" not in " ".join(scan_chromosomes(chromosome_files).attrs["notes"])


def test_men_written_twice_on_x_count_once_in_any_chunk(tmp_path):
    alleles, positions = random_panel(5, variants=1500, people=20, missing=0)
    alleles[:, 21::2] = alleles[:, 20::2]
    path = write_vcf(tmp_path / "x.vcf", panel_records(alleles, positions + 10**7, "X"))
    table = scan_chromosomes(path, chunk_size=400)
    once = Haplotypes.from_array(alleles[:, [*range(20), *range(20, 40, 2)]], positions + 10**7, chrom="X")
    assert table[SCORES].equals(ld_abf(once)[SCORES])
    assert sum("10 of 20 samples" in note for note in table.attrs["notes"]) == 1


def test_genes_of_another_build_are_refused(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", panel_records(*PANELS["1"]))
    path.write_text(path.read_text().replace("##contig=<ID=1>", "##contig=<ID=1,assembly=b37>"))
    (tmp_path / "grch38.bed").write_text("1\t0\t90000\tGENE\n")
    with pytest.raises(InputError, match="GRCh37"):
        scan_chromosomes(path, genes=tmp_path / "grch38.bed", peaks=tmp_path / "peaks.tsv")


def test_resuming_needs_the_same_input_and_options(files, tmp_path, monkeypatch):
    path, calls, real = tmp_path / "a.vcf", [], chromosomes.scan_chunk
    path.write_bytes(files["a.vcf"].read_bytes())

    def attempt(stop_after=None, **options):
        def counted(task):
            if len(calls) == stop_after:
                raise KeyboardInterrupt
            calls.append(task)
            return real(task)

        calls.clear()
        monkeypatch.setattr(chromosomes, "scan_chunk", counted)
        return scan_chromosomes(path, workers=1, chunk_size=30, resume=tmp_path / "out", **options)

    expected, chunks = attempt(), len(calls)
    for change, saved in [("nothing", 3), ("option", 0), ("input", 0)]:
        with pytest.raises(KeyboardInterrupt):
            attempt(stop_after=3, window=500 if change == "option" else 1000)
        if change == "input":
            path.write_bytes(path.read_bytes())
        assert attempt().equals(expected)
        assert (len(calls), os.listdir(tmp_path)) == (chunks - saved, ["a.vcf"])


def test_a_full_disk_keeps_the_finished_chunks(cli, files, tmp_path, monkeypatch):
    real = pyarrow.ipc.new_file

    def fill_up(path, schema):
        if path.endswith("2.arrow"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, schema)

    monkeypatch.setattr(pyarrow.ipc, "new_file", fill_up)
    run = cli("ldabf", files["a.vcf"], "--chunk-size", 30, "-o", tmp_path / "out.tsv")
    assert run.status == 2 and "No space left" in run.err
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_file()) == ["0.arrow", "1.arrow"]


def test_a_killed_command_leaves_no_result_and_resumes(cli, files, tmp_path):
    arguments = ["ldabf", str(files["a.vcf"]), "--chunk-size", "1", "-o", str(tmp_path / "out.tsv")]
    with subprocess.Popen([sys.executable, "-c", "from colocnb.cli.main import main; main()", *arguments]) as command:
        while not (saved := list(tmp_path.glob("out.tsv.chunks/*/3.arrow"))) and command.poll() is None:
            time.sleep(0.005)
        command.kill()
    assert saved and not (tmp_path / "out.tsv").exists()
    assert cli(*arguments).status == 0
    assert (tmp_path / "out.tsv").read_text() == cli("ldabf", files["a.vcf"]).out


def test_a_users_executor_is_used_and_left_running(files):
    with ThreadPoolExecutor(2) as executor:
        assert scan_chromosomes(files["a.vcf"], executor=executor, chunk_size=30)[SCORES].equals(in_memory())
        assert executor.submit(abs, -1).result() == 1


def test_dask_cluster_survives_a_killed_worker(cli, files, tmp_path):
    distributed = pytest.importorskip("distributed")
    expected = cli("ldabf", files["a.vcf.gz"]).out
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        pids = client.run(os.getpid)

        def kill_a_busy_worker():
            deadline = time.monotonic() + 120
            while time.monotonic() < deadline:
                busy = [worker for worker, tasks in client.processing().items() if tasks]
                if busy and any(tmp_path.glob("out.tsv.chunks/*/1.arrow")):
                    os.kill(pids[busy[0]], signal.SIGKILL)
                    return not (tmp_path / "out.tsv").exists()
                time.sleep(0.005)

        with ThreadPoolExecutor(1) as pool:
            killed_mid_run = pool.submit(kill_a_busy_worker)
            remote = ["--scheduler", cluster.scheduler_address, "--chunk-size", 3, "-o", tmp_path / "out.tsv"]
            assert cli("ldabf", files["a.vcf.gz"], *remote).status == 0
        assert killed_mid_run.result()
        assert (tmp_path / "out.tsv").read_text() == expected
        pgen = write_pgen(tmp_path / "a.pgen", *PANELS["1"])
        assert scan_chromosomes(pgen, executor=client.get_executor(), chunk_size=20).equals(scan_chromosomes(pgen))


def test_published_scan_of_real_haplotypes(cli, shared):
    path, samples = shared / "data/haplotypes/1kg_p3_chr1_11.70-11.84Mb.vcf.gz", shared / "reference/ceu_samples.txt"
    table = cli("ldabf", path, "--samples", samples, "--min-maf", 0.05, "--estimator", "published").table
    expected = pd.read_csv(shared / "reference/ldabf_published_chr1_ceu.tsv", sep="\t")
    pd.testing.assert_frame_equal(table[expected.columns], expected, check_dtype=False, rtol=0, atol=1e-8)


def test_every_real_vcf_scans(shared):
    paths = sorted((shared / "data/haplotypes").glob("*.vcf.gz"))
    assert len(paths) == 4
    for path in paths:
        table = scan_chromosomes(path, chunk_size=3000)
        assert len(table) > 1000 and np.isfinite(table["LD-ABF"]).all()
        assert table.drop(columns="percentile").equals(ld_abf(read_haplotypes(path)))
