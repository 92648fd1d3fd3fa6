"""Scans of unphased, inbred, masked and sparse data: the estimated tables, `adjusted`, and the table by gene."""

import numpy as np
import pandas as pd
import pysam.bcftools
import pytest
from genotype_files import panel_records, random_panel, record, write_pgen, write_vcf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import nbinom

import colocnb
from colocnb import Haplotypes, InputError, find_peaks, ld_abf, rank_genes, read_haplotypes, scan_chromosomes
from colocnb.ldabf.adjustment import log_bf_of_age

ALLELES, POSITIONS = random_panel(7, variants=80, people=20)


def copies_of(alleles):
    return np.maximum(alleles[:, ::2] + alleles[:, 1::2], -1)


def unphased_records(alleles, positions):
    calls = np.array(["0/0", "0/1", "1/1", "./."])[copies_of(alleles)]
    return [record(position, row) for position, row in zip(positions, calls, strict=True)]


def write_bed(path, copies, positions):
    codes = np.array([3, 2, 0, 1], np.uint8)[copies].reshape(len(copies), -1, 4)
    path.write_bytes(bytes([0x6C, 0x1B, 1]) + (codes @ np.array([1, 4, 16, 64], np.uint8)).tobytes())
    path.with_suffix(".bim").write_text("".join(f"1 v{at} 0 {at} G A\n" for at in positions))
    path.with_suffix(".fam").write_text("".join(f"f S{k} 0 0 0 -9\n" for k in range(copies.shape[1])))
    return path


def likeliest_table(people, known):
    """Maximise the probability of people's pairs of haplotypes (0 to 3), of which some show only their genotypes."""
    x, y = np.divmod(np.arange(4), 2)
    genotype = 3 * np.add.outer(x, x) + np.add.outer(y, y)
    first, second = people.T

    def cost(logs):
        pairs = np.outer(softmax(logs), softmax(logs))
        by_genotype = np.bincount(genotype.ravel(), pairs.ravel())
        return -np.log(np.where(known, pairs[first, second], by_genotype[genotype[first, second]])).sum()

    return people.size * softmax(minimize(cost, np.zeros(4)).x)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([0, 0.5]), st.booleans())
def test_the_estimated_table_is_the_likeliest(tmp_path_factory, seed, phased, flipped):
    rng = np.random.default_rng(seed)
    people, known = rng.choice(4, (90, 2), p=[0.6, 0.1, 0.1, 0.2]), rng.random(90) < phased
    records = []
    for position, calls in zip([100, 200], np.divmod(people, 2), strict=True):
        calls = calls ^ flipped  # so that the minor allele is REF
        cells = [f"{a}|{b}" if k else f"{min(a, b)}/{max(a, b)}" for (a, b), k in zip(calls, known, strict=True)]
        records.append(record(position, [*cells, "./." if position == 100 else "0/1"]))
    scan = ld_abf(read_haplotypes(write_vcf(tmp_path_factory.getbasetemp() / "pair.vcf", records)))
    expected = colocnb.table_log_abf(*likeliest_table(people, known))
    assert 1000 * scan["LD-ABF"][0] == pytest.approx(expected, abs=1e-3) and scan.phase_estimated.all()


@pytest.mark.parametrize("kind", ["vcf", "bcf", "pgen", "bed"])
def test_every_unphased_format_gives_the_scan_of_its_genotypes(tmp_path, kind):
    path = write_vcf(tmp_path / "a.vcf", unphased_records(ALLELES, POSITIONS))
    if kind == "bcf":
        (tmp_path / "a.bcf").write_bytes(pysam.bcftools.view("-Ob", str(path)))
    elif kind == "pgen":
        write_pgen(tmp_path / "a.pgen", ALLELES, POSITIONS, phased=False)
    elif kind == "bed":
        write_bed(tmp_path / "a.bed", copies_of(ALLELES), POSITIONS)
    table = scan_chromosomes(path.with_suffix(f".{kind}"), chunk_size=9)
    expected = ld_abf(Haplotypes.from_genotypes(copies_of(ALLELES), POSITIONS)).select_dtypes(["number", "bool"])
    assert table[expected.columns].equals(expected) and table.phase_estimated.any()
    assert any("by EM" in note for note in table.attrs["notes"])


def test_only_windows_with_unphased_calls_are_estimated(tmp_path):
    records = panel_records(ALLELES, POSITIONS)[:60] + unphased_records(ALLELES, POSITIONS)[60:]
    mixed = scan_chromosomes(write_vcf(tmp_path / "a.vcf", records), chunk_size=9)
    phased, plain = ld_abf(Haplotypes.from_array(ALLELES, POSITIONS)), ~mixed.phase_estimated
    assert plain[POSITIONS[60] - mixed.POS > 500].all() and not plain[60:].any()
    assert mixed["LD-ABF"][plain].equals(phased["LD-ABF"][plain])


@pytest.mark.parametrize("copies", [[[0, 3]], [[0, 0.5]], [0, 1]])
def test_what_is_no_genotype_is_refused(copies):
    with pytest.raises(InputError, match="0, 1, 2"):
        Haplotypes.from_genotypes(copies, [5])


def test_inbred_lines_count_once_and_their_stray_heterozygotes_are_missing(tmp_path):
    alleles = np.hstack([ALLELES.repeat(2, axis=1), ALLELES])  # 40 lines, then 20 outbred samples
    lines = ALLELES.copy()
    alleles[::8, 4:6], lines[::8, 2] = (0, 1), -1
    path = write_vcf(tmp_path / "a.vcf", unphased_records(alleles, POSITIONS))
    homes = {f"S{number}": "lines" if number < 40 else "wild" for number in range(60)}
    table = scan_chromosomes(path, populations=homes, chunk_size=9)
    once, wild = Haplotypes.from_array(lines, POSITIONS), Haplotypes.from_genotypes(copies_of(ALLELES), POSITIONS)
    for name, haplotypes in [("lines", once), ("wild", wild)]:
        assert list(table["LD-ABF"][table.population == name]) == list(ld_abf(haplotypes)["LD-ABF"])
    assert sum("40 of 40 samples of 'lines'" in note for note in table.attrs["notes"]) == 1
    assert read_haplotypes(path, samples=list(homes)[:40], ploidy=2).n_haplotypes == 80
    assert read_haplotypes(path, ploidy=1).n_haplotypes == 60


@pytest.mark.parametrize(("stretch", "haplotypes"), [(1, 60), (400, 50)])
def test_single_samples_are_taken_for_haploid_only_over_many_megabases(tmp_path, stretch, haplotypes):
    alleles, positions = random_panel(8, variants=400, people=30)
    alleles[:, 41::2] = alleles[:, 40::2]
    path = write_vcf(tmp_path / "a.vcf", panel_records(alleles, stretch * positions))
    assert read_haplotypes(path).n_haplotypes == haplotypes


@given(st.integers(0, 60), st.floats(0.01, 30))
def test_the_bayes_factor_of_age_is_a_ratio_of_negative_binomials(count, usual):
    old, ordinary = (nbinom.logpmf(count, 4, 4 / (4 + age * usual)) for age in (5, 1))
    assert log_bf_of_age(count, usual) == pytest.approx(old - ordinary, abs=1e-9)


def clustered_panel(seed, length):
    """Return 60 clusters of variants, common and rare, scattered over a stretch."""
    rng = np.random.default_rng(seed)
    positions = np.unique(rng.integers(2000, length, (60, 1)) + rng.integers(0, 2500, (60, 5)))
    alleles = rng.random((length // 3000 + 2, 24))[positions // 3000] < rng.random((len(positions), 1)) ** 2
    alleles[:, :2] = False, True
    return alleles.astype(np.int8), positions


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([301, 1000]))
def test_the_new_columns_equal_a_count_base_by_base(seed, window):
    alleles, positions = clustered_panel(seed, 250_000)
    rng, readable = np.random.default_rng(seed), np.ones(260_001, bool)
    mask = [(start, start + rng.integers(900)) for start in rng.choice(positions, 30) + 20]
    for start, end in mask:
        readable[start : end + 1] = False
    scan = ld_abf(Haplotypes.from_array(alleles, positions), window=window, mask=[f"1:{a}-{b}" for a, b in mask])
    alleles, positions = alleles[readable[positions]], positions[readable[positions]]
    steps = np.arange(-int(1.5 * window), int(1.5 * window) + 1)
    inside = steps[(steps != 0) & (abs(steps) <= window / 2)]
    assert np.allclose(scan["callable"], readable[positions[:, None] + inside].mean(axis=1))

    tiles, back = np.unique((positions - 1) // 5000, return_inverse=True)
    rare, bases = np.bincount(back, scan.MAF <= 0.1), readable[1:].reshape(-1, 5000).sum(axis=1)[tiles]
    near = abs(tiles[back, None] - tiles) <= 10
    rate = (near @ rare + 20) / (near @ bases * rare.sum() / bases.sum() + 20)
    assert np.allclose(scan.rate, rate)

    distance = abs(positions[:, None] - positions)
    weights = np.exp(-2 * distance / window) * ((distance > 0) & (distance <= 1.5 * window))
    companions = (np.corrcoef(alleles) ** 2 * weights).sum(axis=1)
    exposure = np.average(readable[positions[:, None] + steps], axis=1, weights=np.exp(-2 * abs(steps) / window))
    common = (scan.MAF >= 0.05) & (scan.densityInWin > 0)
    expected = log_bf_of_age(companions, rate * exposure * companions[common].sum() / exposure[common].sum())
    assert np.allclose(scan.adjusted, np.where(scan.densityInWin > 0, expected, np.nan), atol=1e-3, equal_nan=True)


@pytest.fixture(scope="module")
def long_file(tmp_path_factory):
    """A partly phased VCF of over a megabase."""
    panel = clustered_panel(1, 1_300_000)
    pairs = zip(panel_records(*panel), unphased_records(*panel), strict=True)
    records = [pair[number % 3 == 0] for number, pair in enumerate(pairs)]
    return write_vcf(tmp_path_factory.mktemp("long") / "a.vcf.gz", records)


@settings(max_examples=8)
@given(st.integers(5, 200), st.sampled_from([None, "1:300000-700000"]), st.integers(1, 3))
def test_any_cut_gives_every_column_of_the_scan_in_memory(long_file, chunk_size, region, workers):
    mask = [f"1:{start}-{start + 700}" for start in range(1, 1_300_000, 4100)]
    table = scan_chromosomes(long_file, region=region, mask=mask, chunk_size=chunk_size, workers=workers)
    assert table.drop(columns="percentile").equals(ld_abf(read_haplotypes(long_file, region=region), mask=mask))


def test_adjusted_counts_every_companion_where_hundreds_are_within_reach():
    alleles, positions = random_panel(9, variants=700, people=10, missing=0, spacing=10)
    scan = ld_abf(Haplotypes.from_array(alleles, positions))
    distance = abs(positions[:, None] - positions)
    companions = (np.corrcoef(alleles) ** 2 * np.exp(-distance / 500) * ((distance > 0) & (distance <= 1500))).sum(1)
    assert np.allclose(scan.adjusted, log_bf_of_age(companions, scan.rate * companions[scan.MAF >= 0.05].mean()))


def test_peaks_rank_by_adjusted_from_a_megabase_on(long_file, tmp_path):
    for options, score in [({}, "adjusted"), ({"region": "1:1-900000"}, "LD-ABF"), ({"rank_by": "LD-ABF"}, "LD-ABF")]:
        table = scan_chromosomes(long_file, peaks=tmp_path / "peaks.parquet", top=20, chunk_size=50, **options)
        peaks = pd.read_parquet(tmp_path / "peaks.parquet")
        assert peaks[score].is_monotonic_decreasing and peaks[score][0] == table[score][table.MAF >= 0.05].max()
        pd.testing.assert_frame_equal(peaks, find_peaks(table, top=20, rank_by=options.get("rank_by")))
        assert colocnb.plot(table, peaks=peaks).axes[0].get_ylabel() == score


def test_the_command_draws_the_score_that_ranked_its_peaks(cli, long_file, tmp_path):
    run = cli("ldabf", long_file, "--plot", tmp_path / "scan.svg")
    assert run.status == 0 and "ranked by adjusted" in run.err and "adjusted" in (tmp_path / "scan.svg").read_text()


def test_a_table_of_an_earlier_release_is_ranked_by_ld_abf_alone_or_joined(long_file):
    new = scan_chromosomes(long_file)
    old = new.loc[:, :"excess_het"]
    for table in (old, pd.concat([old, new.assign(CHROM="2")])):
        peaks = find_peaks(table, top=20)
        assert peaks.attrs["settings"]["rank_by"] == "LD-ABF" and len(peaks)
        assert colocnb.plot(table, peaks=peaks).axes[0].get_ylabel() == "LD-ABF"
    with pytest.raises(InputError, match="no column adjusted"):
        find_peaks(old, rank_by="adjusted")


def test_an_empty_window_has_no_rank_and_the_suggested_one_fills_it(cli, tmp_path):
    positions = np.r_[1000, 1300, 600 * POSITIONS[2:]]
    path = write_vcf(tmp_path / "array.vcf", panel_records(ALLELES, positions))
    run = cli("ldabf", path)
    assert run.table.percentile.notna().equals(run.table.densityInWin > 0)
    assert run.table.adjusted.notna().tolist() == [True] * 2 + [False] * 78 and "78 of 80 rows" in run.err
    again = cli("ldabf", path, "--window", run.err.split("--window ")[1].split()[0])
    assert "--window" not in again.err and (again.table.densityInWin > 0).mean() > 0.9


def test_long_genes_rank_no_higher_than_short_ones_by_chance(tmp_path):
    rng = np.random.default_rng(0)
    scan = pd.DataFrame({"CHROM": "1", "POS": 500 * np.arange(1, 40_001), "ID": ".", "MAF": 0.3})
    scan["LD-ABF"] = rng.exponential(size=len(scan))
    genes = [f"1\t{50_000 * k}\t{50_000 * k + (40_000 if k % 2 else 2000)}\tG{k}\n" for k in range(400)]
    (tmp_path / "genes.bed").write_text("".join(genes))
    ranked = rank_genes(scan, colocnb.read_genes(tmp_path / "genes.bed"))
    means = ranked.groupby(ranked.end - ranked.start > 10_000)[["LD-ABF", "gene_percentile"]].mean()
    assert len(ranked) == 400 and means["LD-ABF"][True] > 2 * means["LD-ABF"][False]
    assert np.allclose(means.gene_percentile, 50, atol=3 * 100 / np.sqrt(12 * 200))  # three standard errors


def test_the_command_writes_each_genes_best_variant(cli, long_file, tmp_path):
    (tmp_path / "genes.bed").write_text("".join(f"1\t{k * 10**5}\t{k * 10**5 + 150_000}\tG{k}\n" for k in range(20)))
    (tmp_path / "pops").write_text("".join(f"S{k}\t{'ab'[k % 2]}\n" for k in range(12)))
    options = ["--populations", tmp_path / "pops", "--genes", tmp_path / "genes.bed", "--chunk-size", 50]
    scan = cli("ldabf", long_file, *options, "--gene-table", tmp_path / "genes.tsv").table
    written = pd.read_csv(tmp_path / "genes.tsv", sep="\t")
    for gene in written.itertuples():
        inside = scan[(scan.population == gene.population) & scan.POS.between(gene.start, gene.end)]
        assert (gene.adjusted, gene.n_variants) == (inside.adjusted.max(), inside.adjusted.count())
    assert set(written.gene) == {f"G{k}" for k in range(13)}
    pd.testing.assert_frame_equal(written, rank_genes(scan, colocnb.read_genes(tmp_path / "genes.bed")))
