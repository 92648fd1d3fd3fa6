"""Percentiles, peaks, the table of populations, and the excess of heterozygotes."""

import numpy as np
import pandas as pd
import pytest
from genotype_files import record, write_vcf
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, rankdata

from colocnb import (
    InputError,
    add_percentiles,
    find_peaks,
    ld_abf,
    peaks_by_population,
    read_genes,
    read_haplotypes,
    scan_chromosomes,
)
from colocnb.ldabf.heterozygotes import is_gross_excess


def test_percentiles_are_ranks_within_population_and_class():
    rng = np.random.default_rng(0)
    columns = {"LD-ABF": rng.integers(20, size=900) / 7, "MAF": rng.integers(1, 101, 900) / 200}
    table = pd.DataFrame(columns | {"population": rng.choice(["a", "b"], 900)}, index=rng.permutation(900))
    classes = pd.cut(table.MAF, [0, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 1], right=False)
    expected = table.groupby(["population", classes])["LD-ABF"].transform(lambda x: rankdata(x, "average") / len(x))
    assert np.allclose(add_percentiles(table).percentile, 100 * expected)


def test_the_best_variants_are_a_peak_however_many_tie():
    scores = np.r_[np.full(20, 9.0), np.linspace(0.1, 1, 180)]
    table = pd.DataFrame({"CHROM": "1", "POS": np.arange(200) * 10, "ID": ".", "LD-ABF": scores, "MAF": 0.45})
    assert find_peaks(table)[["start", "end", "n_variants"]].to_numpy().tolist() == [[0, 190, 20]]


def test_peaks_merge_only_within_a_gap_contig_and_population():
    rows = [("1", 100, 1, "a"), ("1", 1100, 3, "a"), ("1", 2101, 2, "a"), ("2", 2102, 0.5, "a"), ("1", 150, 4, "b")]
    table = pd.DataFrame([*rows, ("1", 9000, 0, "b")], columns=["CHROM", "POS", "LD-ABF", "population"])
    table = table.assign(ID=".", MAF=0.3, percentile=99.5)
    found = find_peaks(table, by_class=True)[["start", "end", "n_variants", "POS"]].to_numpy().tolist()
    assert found == [[150, 150, 1, 150], [100, 1100, 2, 1100], [2101, 2101, 1, 2101], [2102, 2102, 1, 2102]]
    assert find_peaks(table, top=0.1, by_class=True).empty


def random_scan(seed, rows=90):
    rng = np.random.default_rng(seed)
    columns = {
        "population": rng.choice(["a", "b", "c"], rows),
        "CHROM": rng.choice([1, 2], rows),  # as read back from a file
        "POS": rng.integers(1, 300, rows) * 100,
        "LD-ABF": rng.permutation(rows) - 10.0,
        "MAF": rng.choice([0.01, 0.049, 0.05, 0.3], rows),
        "excess_het": rng.random(rows) < 0.2,
    }
    return pd.DataFrame(columns, index=rng.integers(0, 9, rows)).assign(ID=".")


def ranked_by_hand(table):
    rows = [row for row in table.to_dict("records") if row["MAF"] >= 0.05 and not row["excess_het"]]
    for row in rows:
        peers = [other["LD-ABF"] for other in rows if other["population"] == row["population"]]
        row["rank"] = 100 * sum(score <= row["LD-ABF"] for score in peers) / len(peers)
    return rows


@given(st.integers(0, 999), st.sampled_from([1, 30, 100]), st.sampled_from([0, 1000, 5000]))
def test_peaks_equal_a_walk_along_the_top_common_variants(seed, top, gap):
    table, runs = random_scan(seed), []
    hits = [row for row in ranked_by_hand(table) if row["rank"] > 100 - top and row["LD-ABF"] > 0]
    for row in sorted(hits, key=lambda row: (row["population"], row["CHROM"], row["POS"])):
        last = runs[-1][-1] if runs else None
        if last and all(last[key] == row[key] for key in ("population", "CHROM")) and row["POS"] - last["POS"] <= gap:
            runs[-1].append(row)
        else:
            runs.append([row])
    expected = [[max(row["LD-ABF"] for row in run), run[0]["POS"], run[-1]["POS"], len(run)] for run in runs]
    found = find_peaks(table, top=top, gap=gap)[["LD-ABF", "start", "end", "n_variants"]]
    assert found.to_numpy().tolist() == sorted(expected, reverse=True)


@given(st.integers(0, 999), st.sampled_from([1, 30]), st.sampled_from([0, 1000, 5000]))
def test_each_peak_lies_in_one_locus_that_shows_every_populations_best(seed, top, gap):
    table = random_scan(seed)
    peaks, loci = find_peaks(table, top=top, gap=gap), peaks_by_population(table, top=top, gap=gap)
    ranked, covered = ranked_by_hand(table), 0
    for locus in loci.to_dict("records"):
        here = peaks[(locus["CHROM"] == peaks.CHROM) & peaks.POS.between(locus["start"] - gap, locus["end"] + gap)]
        assert (locus["start"], locus["end"]) == (here.start.min(), here.end.max())
        assert locus["populations"] == ",".join(sorted(set(here.population)))
        covered += len(here)
        inside = [
            row for row in ranked if row["CHROM"] == locus["CHROM"] and locus["start"] <= row["POS"] <= locus["end"]
        ]
        for name in "abc":
            best = max(
                ((row["LD-ABF"], row["rank"]) for row in inside if row["population"] == name), default=[np.nan] * 2
            )
            assert np.allclose([locus[f"LD-ABF.{name}"], locus[f"rank.{name}"]], best, equal_nan=True)
    assert covered == len(peaks)


def test_a_scan_with_no_candidate_has_empty_tables_with_their_columns():
    table = random_scan(0)
    for function in (find_peaks, peaks_by_population):
        empty = function(table.assign(MAF=0.01))
        assert empty.empty and list(empty) == list(function(table))


def test_a_stored_table_without_the_flag_gives_peaks_by_score_or_by_class():
    table = add_percentiles(random_scan(1).drop(columns="excess_het"))
    assert find_peaks(table).equals(find_peaks(table.assign(excess_het=True), allow_excess_het=True))
    assert find_peaks(table).MAF.min() >= 0.05
    by_class = find_peaks(table, by_class=True, peak_maf=0, gap=0)
    assert sorted(by_class["LD-ABF"]) == sorted(table["LD-ABF"][table.percentile > 99])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "percentage"),
        ({"peak_maf": 5}, "0 to 0.5"),
        ({"gap": -1}, "bases"),
        ({"genes": "a.gtf"}, "read_genes"),
    ],
)
def test_meaningless_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        find_peaks(random_scan(0), **options)
    with pytest.raises(InputError, match="no column population"):
        peaks_by_population(random_scan(0).drop(columns="population"))


def test_genes_overlap_a_peak_or_come_with_their_distance(tmp_path):
    (tmp_path / "genes.bed").write_text("chr1\t99\t200\tNEAR\nchr1\t4000\t6000\tOVER\n")
    table = pd.DataFrame({"CHROM": [1, 1, 2], "POS": [5000, 700, 700], "LD-ABF": [3.0, 2, 1], "MAF": 0.3, "ID": "."})
    found = find_peaks(table, top=100, genes=read_genes(tmp_path / "genes.bed"))
    assert list(found.genes) == ["OVER", "NEAR", ""] and list(found.gene_distance.fillna(-1)) == [0, 500, -1]


@given(st.tuples(*[st.integers(0, 300)] * 3).filter(lambda people: people[1] > 0))
def test_a_gross_excess_is_a_large_one_that_the_chi_squared_test_rejects(people):
    f = (people[1] / 2 + people[2]) / sum(people)
    expected = sum(people) * np.array([(1 - f) ** 2, 2 * f * (1 - f), f**2])
    assert is_gross_excess(people) == (people[1] > 1.2 * expected[1] and chisquare(people, expected).statistic > 16)


@pytest.mark.parametrize("people", [20, 100, 2500])
def test_random_mating_is_hardly_ever_flagged(people):
    rng = np.random.default_rng(people)
    f = rng.uniform(0.05, 0.5, 100_000)
    assert is_gross_excess(rng.multinomial(people, np.c_[(1 - f) ** 2, 2 * f * (1 - f), f**2])).mean() < 1e-4


def test_a_collapsed_duplication_makes_no_peak_and_haploid_men_do_not_hide_it(cli, tmp_path):
    men = ["0", "1"] * 30
    duplicated, balanced = ["0|1"] * 38 + ["0|0"] * 2 + men, ["0|0", "0|1", "1|0", "1|1"] * 10 + men
    sites = [(100 + k, duplicated) for k in range(6)] + [(9000 + k, balanced) for k in range(3)]
    path = write_vcf(tmp_path / "x.vcf", [record(*site, chrom="X") for site in sites])
    run = cli("ldabf", path, "--peaks", tmp_path / "peaks.tsv", "--chunk-size", 2)
    assert list(run.table.excess_het) == list(ld_abf(read_haplotypes(path)).excess_het) == [True] * 6 + [False] * 3
    assert "6 rows are at sites with a gross excess" in run.err
    assert list(pd.read_csv(tmp_path / "peaks.tsv", sep="\t").start) == [9000]
    homes = {f"S{number}": "women" if number < 40 else "men" for number in range(100)}
    assert list(scan_chromosomes(path, populations=homes).excess_het) == [True] * 12 + [False] * 6
    assert cli("ldabf", path, "--peaks", tmp_path / "peaks.tsv", "--allow-excess-het").status == 0
    assert list(pd.read_csv(tmp_path / "peaks.tsv", sep="\t").start) == [100]


def test_real_peaks_are_the_tallest_spikes_and_name_their_genes(shared):
    folder = shared / "data/haplotypes"
    options = {"populations": folder / "1kg_p3_samples.panel", "population_column": "super_pop"}
    table = scan_chromosomes(folder / "1kg_p3_chr1_11.70-11.84Mb.vcf.gz", **options)
    peaks = find_peaks(table, genes=read_genes(shared / "data/genes/grch37.gtf.gz"))
    assert not table.excess_het.any() and "C1orf167" in set(peaks.genes)
    for name, rows in table.groupby("population"):
        scores = peaks["LD-ABF"][peaks.population == name]
        assert scores.max() == rows["LD-ABF"].max() and scores.min() > rows["LD-ABF"][rows.MAF >= 0.05].quantile(0.9)
    assert len(find_peaks(table, by_class=True, peak_maf=0)) == 46
    table = scan_chromosomes(folder / "1kg_p3_chr22_16.05-16.5Mb.vcf.gz", **options)
    assert table.query("POS == 16320336").excess_het.all()
    assert 16320336 not in set(find_peaks(table, top=5).POS)
