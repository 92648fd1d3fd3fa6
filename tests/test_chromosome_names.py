"""Chromosomes 23 and 24 are X and Y in human files, and themselves in cattle, for every reader."""

import numpy as np
import pandas as pd
import pysam
import pytest
from genotype_files import panel_records, random_panel, write_pgen, write_vcf
from hypothesis import given
from hypothesis import strategies as st

import colocnb
from colocnb import InputError
from colocnb.data.region import counterpart

SHARED = colocnb.simulate_locus({20: 9}, {20: 9}, n_variants=60)
APART = colocnb.simulate_locus({5: 9}, {55: 9}, n_variants=60, seed=3)
PANEL, OTHER_PANEL = random_panel(1), random_panel(2)
QUANT = {"kind1": "quant", "kind2": "quant", "sd_y1": 1, "sd_y2": 1}


def save(path, **tables):
    """Write tables as the chromosomes of one file. They all lie at the same positions, and have no identifiers."""
    parts = [table.assign(chrom=name, pos=SHARED.positions).drop(columns="id") for name, table in tables.items()]
    pd.concat(parts).to_csv(path, sep="\t", index=False)
    return path


@given(st.sets(st.sampled_from([*map(str, range(20, 31)), "X", "Y"])), st.sampled_from(["22", "23", "24", "X", "Y"]))
def test_a_name_that_a_file_has_is_never_taken_for_another(names, asked):
    found = counterpart(f"chr{asked}", names)
    assert found == asked if asked in names or names & {"27", "28", "29", "30"} else found in {asked, *names}


@pytest.mark.parametrize("indexed", [False, True])
def test_summary_statistics_of_cattle_and_of_people(tmp_path, indexed):
    def betas(region, **tables):
        path = str(save(tmp_path / "a.tsv", **tables))
        columns = list(pd.read_csv(path, sep="\t", nrows=0))
        if indexed:
            chrom, pos = columns.index("chrom"), columns.index("pos")
            path = pysam.tabix_index(path, seq_col=chrom, start_col=pos, end_col=pos, line_skip=1, force=True)
        table = colocnb.read_sumstats(path, region=region).table
        return set(table["chrom"]), pytest.approx(table["beta"].tolist())

    one, two = SHARED.table1, APART.table1
    assert betas("23", chr23=one, X=two) == ({"23"}, one["beta"].tolist())
    assert betas("X", chr23=one, X=two) == ({"X"}, two["beta"].tolist())
    assert betas("X", chr22=one, chr23=two) == ({"23"}, two["beta"].tolist())
    assert betas("24", X=one, Y=two) == ({"Y"}, two["beta"].tolist())
    with pytest.raises(InputError, match="no variants in region X"):
        betas("X", chr23=one, chr29=two)


def test_a_screen_keeps_23_and_x_apart_unless_they_are_one_chromosome(tmp_path):
    def verdicts(first, second):
        table = colocnb.screen(save(tmp_path / "a.tsv", **first), save(tmp_path / "b.tsv", **second), **QUANT)
        return [(row.region.split(":")[0], row.verdict == "shared") for row in table.itertuples()]

    cattle = {"chr23": SHARED.table1, "X": APART.table1}
    assert verdicts(cattle, {"chr23": SHARED.table2, "X": APART.table2}) == [("23", True), ("X", False)]
    genes = {"chr23": SHARED.table2.assign(gene_id="a"), "X": APART.table2.assign(gene_id="b")}
    assert verdicts(cattle, genes) == [("23", True), ("X", False)]
    people = {"chr22": APART.table1, "chr23": SHARED.table1}
    for second in ({"chr22": APART.table2, "X": SHARED.table2}, {"chr22": genes["X"], "X": genes["chr23"]}):
        assert [shared for _, shared in verdicts(people, second)] == [False, True]


def test_human_studies_and_their_panel_may_each_name_x_in_their_own_way(tmp_path):
    records = panel_records(SHARED.alleles, SHARED.positions, "chrX")
    bases = zip(SHARED.table1["other_allele"], SHARED.table1["effect_allele"], strict=True)
    records = [line.replace("\tA\tG\t", "\t{}\t{}\t".format(*pair)) for line, pair in zip(records, bases, strict=True)]
    panel = write_vcf(tmp_path / "panel.vcf", records)
    first, second = save(tmp_path / "a.tsv", chr23=SHARED.table1), save(tmp_path / "b.tsv", X=SHARED.table2)
    studies = [colocnb.read_sumstats(path, kind="quant", sd_y=1) for path in (first, second)]
    assert colocnb.coloc_joint(*studies, colocnb.read_ld(panel, region="23")).verdict == "shared"
    figure = colocnb.plot(colocnb.coloc_abf(*studies), "regional")
    top, bottom = figure.axes[:2]
    assert top.get_xlabel() == bottom.get_xlabel() == "Position on chromosome 23 (Mb)"


@pytest.mark.parametrize("kind", ["declared", "undeclared", "indexed"])
def test_regions_and_masks_of_genotypes(tmp_path, kind):
    def write(**panels):
        records = [line for name, panel in panels.items() for line in panel_records(*panel, name)]
        path = write_vcf(tmp_path / ("a.vcf.gz" if kind == "indexed" else "a.vcf"), records)
        if kind == "indexed":
            pysam.tabix_index(str(path), preset="vcf", force=True)
        elif kind == "undeclared":
            path.write_text(path.read_text().replace("##contig", "##other"))
        return path

    def scanned(path, **options):
        return set(colocnb.scan_chromosomes(path, **options)["CHROM"])

    cattle = write(chr23=PANEL, X=OTHER_PANEL)
    assert (scanned(cattle, region="23"), scanned(cattle, mask=["23"])) == ({"chr23"}, {"X"})
    assert np.array_equal(colocnb.read_haplotypes(cattle, region="X").positions, OTHER_PANEL[1])
    assert np.array_equal(colocnb.read_ld(cattle, region="23").variants.positions, PANEL[1])
    people = write(chr22=PANEL, chr23=OTHER_PANEL)
    assert (scanned(people, region="X"), scanned(people, mask=["X"])) == ({"chr23"}, {"chr22"})
    assert scanned(people, mask=["X", "29"]) == {"chr22", "chr23"}  # a mask of cattle


def test_bulls_have_two_copies_of_23(tmp_path):
    alleles, positions = random_panel(3, variants=300, people=30, missing=0)
    path = write_pgen(tmp_path / "a.pgen", alleles, positions, chrom="23", sexes=[1] * 30)
    assert np.array_equal(colocnb.read_haplotypes(path).alleles, alleles)
    alleles[:, 31::2] = alleles[:, 30::2]  # half of them with a run of homozygosity
    path = write_vcf(
        tmp_path / "a.vcf", panel_records(alleles, positions, "23") + panel_records(alleles, positions, "29")
    )
    assert colocnb.read_haplotypes(path, region="23").n_haplotypes == 60


def test_a_scan_of_23_gets_the_genes_of_23_and_in_people_those_of_x(tmp_path):
    scan = colocnb.ld_abf(colocnb.Haplotypes.from_array(*PANEL, chrom="23"))

    def named(genes):
        lines = (f'{chrom}\t.\tgene\t1\t90000\t.\t+\t.\tgene_id "{name}";\n' for chrom, name in genes.items())
        (tmp_path / "genes.gtf").write_text("".join(lines))
        return set(colocnb.find_peaks(scan, genes=colocnb.read_genes(tmp_path / "genes.gtf"))["genes"])

    assert named({"23": "BOLA", "X": "XIST"}) == {"BOLA"}
    assert named({"22": "other", "X": "XIST"}) == {"XIST"}
    assert named({"29": "other", "X": "XIST"}) == {""}
