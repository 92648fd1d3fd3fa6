"""`screen` against `coloc`, in any row order and on any executor."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from genotype_files import record, write_vcf

from colocnb import InputError, Study, coloc_abf, coloc_bf, coloc_files, screen, simulate_locus
from colocnb.io import text
from colocnb.workflows import screen as screening
from colocnb.workflows import stream, trait_store

QUANT = {"kind1": "quant", "kind2": "quant"}
PP = [f"PP.H{h}" for h in range(5)]


def placed(table, at):
    return table.assign(chrom=str(1 + at // 3), pos=table.pos + 20_000_000 * (at % 3), id=table.id + f"{at}")


LOCI = [
    simulate_locus({60: 9} if at % 3 else {}, {60 if at % 2 else 10: 8}, n_variants=120, seed=at) for at in range(6)
]
GWAS = pd.concat([placed(locus.table1, at) for at, locus in enumerate(LOCI)])
SECOND = [placed(locus.table2, at) for at, locus in enumerate(LOCI)]
GENES = pd.concat(
    [
        table[start : start + 100].assign(trait=f"gene{at}_{start}")
        for at, table in enumerate(SECOND)
        for start in (0, 9)
    ]
)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.setattr(text.blocks, "__defaults__", (20_000, None))  # so that a gene spans several blocks

    def save(first=GWAS, second=GENES):
        for name, table in (("gwas.tsv", first), ("qtl.tsv.gz", second)):
            table.to_csv(tmp_path / name, sep="\t", index=False)
        return tmp_path / "gwas.tsv", tmp_path / "qtl.tsv.gz"

    return save


@pytest.mark.parametrize("order", ["gene", "position", "random"])
def test_screen_equals_coloc_trait_by_trait(files, cli, order):
    genes = {
        "gene": GENES,
        "position": GENES.sort_values(["chrom", "pos"]),
        "random": GENES.sample(frac=1, random_state=0),
    }
    paths = files(GWAS.sample(frac=1, random_state=1) if order == "random" else GWAS, genes[order])
    options = "--kind1", "quant", "--kind2", "quant"
    screened = cli("screen", *paths, *options).table.drop(columns="q_value").set_index("trait2").sort_index()
    alone = []
    for name, rows in GENES.groupby("trait"):
        region = f"{rows.chrom.iloc[0]}:{rows.pos.min()}-{rows.pos.max()}"
        alone.append(cli("coloc", *paths, *options, "--trait2", name, "--region", region).table)
    pd.testing.assert_frame_equal(screened, pd.concat(alone).set_index("trait2"), rtol=1e-10, check_dtype=False)
    assert {"shared", "distinct", "trait2_only"} <= set(screened["verdict"])


def test_either_file_may_hold_the_genes(files):
    forward, backward = screen(*files(), **QUANT), screen(*files()[::-1], **QUANT)
    assert forward["trait2"].tolist() == backward["trait1"].tolist()
    np.testing.assert_allclose(forward["PP.H4"], backward["PP.H4"])


def test_chunks_and_workers_do_not_change_the_result(files):
    paths = files()
    expected = screen(*paths, **QUANT)
    with ThreadPoolExecutor(3) as threads:
        for options in ({"chunk_size": 1}, {"chunk_size": 5, "workers": 2}, {"chunk_size": 2, "executor": threads}):
            pd.testing.assert_frame_equal(screen(*paths, **QUANT, **options), expected, check_exact=True)


def test_a_dask_cluster_gives_the_same_result_when_a_worker_is_killed(files):
    from distributed import Client, LocalCluster

    paths = files(second=pd.concat([GENES.assign(trait=GENES.trait + f"_{copy}") for copy in range(8)]))
    expected = screen(*paths, **QUANT)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        process, executor, submitted = cluster.workers[0].process.process, client.get_executor(pure=False), []

        class Killing(ThreadPoolExecutor):
            def submit(self, *arguments):
                submitted.append(executor.submit(*arguments))
                if len(submitted) == 20:
                    submitted[0].result()
                    process.kill()
                return submitted[-1]

        found = screen(*paths, **QUANT, chunk_size=2, executor=Killing())
        assert len(submitted) == 48 and not process.is_alive()
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
        found = screen(*paths, **QUANT, chunk_size=9, scheduler=cluster.scheduler_address)
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_bad_trait_keeps_its_row(files):
    gene = SECOND[1]
    bad = {
        "variances": gene.assign(se=gene.se**2),
        "no variants here": gene.assign(chrom="9"),
        "several chromosomes": pd.concat([gene, SECOND[4]]),
        "no usable rows": gene.assign(beta=np.nan, se=np.nan, p=np.nan),
        "frequency": gene.assign(eaf=7.0),
    }
    paths = files(second=pd.concat([GENES, *(table.assign(trait=cause) for cause, table in bad.items())]))
    table = screen(*paths, **QUANT, min_h4=0.8).set_index("trait2")
    for cause in bad:
        assert table["verdict"][cause] == "unreliable" and cause in table["notes"][cause].replace(f"({cause})", "")
    assert set(table.drop(list(bad))["verdict"]) == {"shared"}
    assert "distinct" in table.attrs["notes"][-2] and table.attrs["notes"][-1].startswith("Left out")


def test_a_fault_in_every_row_is_an_error(files):
    with pytest.raises(InputError, match="kind1="):
        screen(*files(), kind2="quant")


def test_two_genome_wide_studies_are_tested_at_their_peaks(files):
    table = screen(*files(second=pd.concat(SECOND)), **QUANT)
    expected = [coloc_abf(Study(locus.table1, kind="quant"), Study(locus.table2, kind="quant")).pp for locus in LOCI]
    np.testing.assert_allclose(table[PP], expected, atol=1e-12)
    quiet = GWAS[GWAS.p > 1e-4]
    assert (
        screen(*files(quiet, quiet), **QUANT).columns.equals(table.columns)
        and screen(*files(quiet, quiet), **QUANT).empty
    )


def test_files_of_fine_mapped_signals(files, tmp_path):
    rng, rows = np.random.default_rng(0), SECOND[1]
    log_bf = rng.normal(size=(6, len(rows))) / 5
    log_bf[0, 60], log_bf[1, 10], log_bf[2, 90], log_bf[4, 60], log_bf[5, 10] = 30, 25, 20, 28, 22
    spelled = rows.chrom + "_" + rows.pos.astype(str) + "_" + rows.other_allele + "_" + rows.effect_allele
    catalogue = pd.DataFrame({"molecular_trait_id": "G", "region": "r", "variant": "chr" + spelled})
    finngen = rows[["chrom", "pos"]].assign(trait="D", region="a", v=spelled, allele1=rows.other_allele)
    finngen = finngen.assign(allele2=rows.effect_allele, cs=-1, low_purity=0)
    finngen.loc[[60, 10], ["cs", "low_purity"]] = [[2, 0], [3, 1]]
    for at in range(3):
        catalogue[f"lbf_variable{at + 1}"], finngen[f"lbf_variable{at + 1}"] = log_bf[at], log_bf[3 + at]
    first, second = tmp_path / "Q.lbf_variable.txt", tmp_path / "D.SUSIE.snp"
    catalogue.to_csv(first, sep="\t", index=False)
    pd.concat([finngen, finngen.assign(region="b", chrom="5")])[::-1].to_csv(second, sep="\t", index=False)
    assert len(screen(first, second).dropna(subset="PP.H4")) == 3

    (tmp_path / "Q.credible_sets.tsv").write_text("cs_id\tpip\nG_L1\t1\nG_L2\t1\n")
    table = screen(first, second).dropna(subset="PP.H4")
    assert table[["signal1", "signal2", "verdict"]].to_numpy().tolist() == [
        ["L1", "L2", "shared"],
        ["L2", "L2", "distinct"],
    ]
    np.testing.assert_allclose(table[PP], coloc_bf(pd.DataFrame(log_bf[:2]), pd.DataFrame(log_bf[4:5]))[PP], atol=1e-9)
    mixed = screen(files()[0], first, kind1="quant")
    assert mixed["verdict"].tolist() == ["shared", "distinct"] and set(mixed["method"]) == {"abf+susie"}


def test_an_interrupted_run_resumes_only_if_nothing_changed(files, tmp_path, monkeypatch):
    paths, output, calls, survey_chunk = files(), tmp_path / "out.tsv", [], screening.survey_chunk
    expected = screen(*paths, **QUANT)

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return survey_chunk(*arguments)

    monkeypatch.setattr(screening, "survey_chunk", interrupted)
    options = QUANT | {"chunk_size": 2, "workers": 1, "output": output}
    for changed, remaining in (({}, 2), ({"coverage": 0.9}, 6)):
        calls.clear()
        output.unlink(missing_ok=True)
        with pytest.raises(KeyboardInterrupt):
            screen(*paths, **options)
        assert not output.exists()
        pd.testing.assert_frame_equal(screen(*paths, **options, **changed), expected)
        assert len(calls) == 5 + remaining
    assert {path.name for path in tmp_path.iterdir()} == {"gwas.tsv", "qtl.tsv.gz", "out.tsv", "out.tsv.json"}


def test_workers_end_with_a_killed_parent():
    script = """
import os, time, pandas
from colocnb.workflows.run import Runner

def work(seconds):
    time.sleep(seconds)
    return pandas.DataFrame()

for _ in Runner(workers=2).map(work, [0, 600, 600]):
    os._exit(9)
"""
    # The output pipes close only when every worker has gone.
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60).returncode == 9


def test_single_variant_commands_import_no_compiler_or_htslib(files):
    script = (
        "import sys; from colocnb.cli.main import app; app(sys.argv[1:], standalone_mode=False); "
        "assert not {'numba', 'pysam', 'cyvcf2', 'matplotlib', 'statsmodels'} & sys.modules.keys()"
    )
    arguments = ["coloc", *files(), "--kind1", "quant", "--kind2", "quant", "--region", "1:1-2000000"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0 and len(done.stdout.splitlines()) == 3, done.stderr


def test_finemap_command(files, cli):
    table = cli("finemap", files()[1], "--kind", "quant", "--region", "1:21000000-22000000").table
    assert set(table["trait"]) == {"gene1_0", "gene1_9"}
    assert (table.query("id == 'rs10601'")["credible_set"] == 1).all()
    np.testing.assert_allclose(table.groupby("trait")["pip"].sum(), 1, atol=1e-4)


def test_a_sorted_file_streams_and_any_other_is_stored(files, monkeypatch):
    stored, real = [], screening.TraitStore
    monkeypatch.setattr(screening, "TraitStore", lambda *arguments: stored.append(1) or real(*arguments))
    expected = screen(*files(), **QUANT)
    assert screen(*files(second=GENES.sort_values(["chrom", "pos"])), **QUANT).equals(expected) and len(stored) == 2
    late = pd.concat([GENES[1:], GENES[:1]])  # the first gene comes back in the last row
    pd.testing.assert_frame_equal(screen(*files(second=late), **QUANT), expected)
    monkeypatch.setattr(stream, "MOST_WAITING", 50)
    pd.testing.assert_frame_equal(screen(*files(), **QUANT), expected)
    assert len(stored) == 6


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_store_on_disk_gives_the_same_rows(files, monkeypatch, shuffled):
    paths = files(*(table.sample(frac=1, random_state=0) if shuffled else table for table in (GWAS, GENES)))
    expected = screen(*paths, **QUANT)
    monkeypatch.setattr(trait_store, "IN_MEMORY", 0)
    pd.testing.assert_frame_equal(screen(*paths, **QUANT), expected, check_exact=True)


def test_a_gene_with_trans_results_is_tested_at_its_own_locus(files):
    expected = screen(*files(), **QUANT)
    trans = GENES.groupby("trait").head(2).assign(chrom="7", beta=1.0, se=0.1, p=np.nan)
    table = screen(*files(second=pd.concat([GENES, trans])), **QUANT)
    np.testing.assert_allclose(table[PP].dropna(), expected[PP])
    assert table["PP.H4"].isna().sum() == len(expected)


def test_several_files_and_a_tissue_column(files, tmp_path, monkeypatch):
    gwas, liver = files()
    two = pd.concat([GENES.assign(tissue="lung"), GENES.assign(tissue="skin", beta=-GENES["beta"])])
    two.sort_values(["chrom", "pos"]).to_csv(others := tmp_path / "others.tsv", sep="\t", index=False)
    read, real = [], screening.SumstatsFile.stream
    monkeypatch.setattr(screening.SumstatsFile, "stream", lambda file, *how: read.append(file.path) or real(file, *how))
    table = screen(gwas, [liver, others], **QUANT)
    assert read == [gwas, liver, others]
    parts = dict(list(table.groupby("tissue2")))
    assert [set(part["file2"]) for part in parts.values()] == [{str(liver)}, {str(others)}, {str(others)}]
    for tissue, sign in (("lung", 1), ("skin", -1)):
        np.testing.assert_allclose(parts[tissue]["wald_ratio"], sign * parts[""]["wald_ratio"])
    assert table["wald_ratio"].notna().any()


def test_a_short_region_of_two_gwas_is_screened_at_each_peak(files):
    first, second = (table[table["chrom"] == "1"] for table in (GWAS, pd.concat(SECOND)))
    first, second = (
        table.assign(pos=table["pos"] % 20_000_000 + table["pos"] // 20_000_000 * 400_000) for table in (first, second)
    )
    assert screen(*files(first, second), **QUANT, flank=100_000)["verdict"].tolist() == [
        "trait2_only",
        "shared",
        "distinct",
    ]


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_two_gwas_learn_their_noise_correlation_from_the_genome(tmp_path, correlation):
    rng, size = np.random.default_rng(1), 60_000
    z = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], size).T
    z[0, 500] = 8
    table = pd.DataFrame({"chrom": 1, "pos": 1000 * np.arange(1, size + 1), "effect_allele": "A", "other_allele": "G"})
    for name, values in zip("ab", z, strict=True):
        table.assign(beta=values / 100, se=0.01).to_parquet(tmp_path / f"{name}.parquet")
    found = screen(tmp_path / "a.parquet", tmp_path / "b.parquet", sd_y1=1, sd_y2=1)
    assert found["noise_correlation"].tolist() == [pytest.approx(correlation, abs=0.03)]


@pytest.fixture
def panel(tmp_path):
    records = []
    for at, locus in enumerate(LOCI):
        alleles = locus.alleles[:, :600].astype(str)
        calls = np.char.add(np.char.add(alleles[:, ::2], "|"), alleles[:, 1::2])
        rows = zip(placed(locus.table1, at).itertuples(), calls, strict=True)
        records += [record(v.pos, row, chrom=v.chrom, ref=v.other_allele, alt=v.effect_allele) for v, row in rows]
    return write_vcf(tmp_path / "panel.vcf.gz", records)


def test_screen_with_ld_equals_coloc_for_any_chunking_workers_or_resume(files, panel, tmp_path, monkeypatch):
    paths, options = files(), QUANT | {"ld": panel}
    expected = screen(*paths, **options, workers=1)
    alone = [
        coloc_files(
            *paths, **options, trait2=name, region=f"{rows.chrom.iloc[0]}:{rows.pos.min()}-{rows.pos.max()}"
        ).summary
        for name, rows in GENES.groupby("trait")
    ]
    pd.testing.assert_frame_equal(
        expected.drop(columns=["notes", "q_value"]),
        pd.concat(alone, ignore_index=True).drop(columns="notes"),
        check_exact=True,
    )
    assert "joint" in set(expected["method"]) and "shared" in set(expected["verdict"])
    # A sampler that was just compiled here may round its sums in another order than the workers' cached copy.
    pd.testing.assert_frame_equal(screen(*paths, **options, workers=2, chunk_size=5), expected, rtol=1e-12, atol=0)

    calls, run_chunk = [], screening.run_chunk

    def interrupted(*arguments):
        if calls.append(1) or len(calls) == 3:
            raise KeyboardInterrupt
        return run_chunk(*arguments)

    monkeypatch.setattr(screening, "run_chunk", interrupted)
    options |= {"workers": 1, "chunk_size": 3, "output": tmp_path / "out.tsv", "signals": tmp_path / "signals.tsv"}
    with pytest.raises(KeyboardInterrupt):
        screen(*paths, **options)
    pd.testing.assert_frame_equal(screen(*paths, **options), expected, check_exact=True)
    assert len(calls) == 3 + 2 and set(pd.read_csv(options["signals"], sep="\t")["trait2"]) == set(GENES["trait"])
