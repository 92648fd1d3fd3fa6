"""`colocnb traits`: many traits from files, or from a sheet of them. Only the last test's data are real."""

import json

import numpy as np
import pandas as pd
import pytest
from genotype_files import record, write_vcf

import colocnb

CAUSAL = {"gwas": {150: 12}, "A liver": {150: -9}, "A skin": {}, "B liver": {40: 9}, "B skin": {40: 9, 260: 8}}
SD = ["--sd-y1", 1, "--sd-y2", 1]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A GWAS, two tissues of the genes A and B, a tissue with no rows, and their LD."""
    monkeypatch.chdir(tmp_path)
    studies, ld = colocnb.simulate_traits(CAUSAL, seed=1)
    tables = {name: study.table.drop(columns="z") for name, study in studies.items()}
    tables["gwas"].to_csv("gwas.tsv", sep="\t", index=False)
    for tissue in ("liver", "skin"):
        both = pd.concat(tables[f"{gene} {tissue}"].assign(gene_id=gene) for gene in "AB")
        both.to_csv(f"{tissue}.tsv", sep="\t", index=False)
    both.iloc[:0].to_csv("lung.tsv", sep="\t", index=False)
    np.save("panel.npy", ld.matrix)
    tables["gwas"][["chrom", "pos", "id", "effect_allele", "other_allele"]].to_csv(
        "variants.tsv", sep="\t", index=False
    )
    locus = colocnb.simulate_locus({}, {}, seed=1)  # the same haplotypes
    calls = np.array(["0/0", "0/1", "1/1"])[locus.alleles[:, ::2] + locus.alleles[:, 1::2]].tolist()
    rows = zip(locus.table1.itertuples(), calls, strict=True)
    write_vcf(tmp_path / "panel.vcf", [record(v.pos, row, ref=v.other_allele, alt=v.effect_allele) for v, row in rows])
    return tmp_path


def test_files_give_named_traits_in_groups_and_every_table(cli, folder):
    ld = ["--ld", "panel.npy", "--ld-variants", "variants.tsv", "--in-sample-ld"]
    tables = ["--effects", "effects.tsv", "--variants", "pips.tsv", "--sharing", "h4.tsv", "--plot", "grid.svg"]
    run = cli("traits", "gwas.tsv", "liver.tsv", "skin.tsv", "lung.tsv", *SD, *ld, *tables, "--plot-kind", "grid")
    assert set(run.table["acts_on"]) == {"gwas,A:liver", "B:liver,B:skin", "B:skin"}
    assert "lung: it has no variants here, and was left out" in run.err
    h4 = pd.read_csv("h4.tsv", sep="\t", index_col="trait")
    assert h4.loc["gwas", "A"] > 0.8 and h4.loc["gwas", "B"] < 0.2
    assert len(pd.read_csv("effects.tsv", sep="\t")) == 3 * 5 and len(pd.read_csv("pips.tsv", sep="\t")) == 300
    assert json.loads((folder / "h4.tsv.json").read_text())["groups"]["A"] == ["A:liver", "A:skin"]
    assert "3 signals, 5 traits" in (folder / "grid.svg").read_text()


def test_a_sheet_gives_each_study_its_own_options(cli, folder, monkeypatch):
    (folder / "sheet.csv").write_text(
        "name,file,trait,group,sd_y,ld,ld_variants,panel_size\n"
        "LDL,gwas.tsv,,,1,panel.npy,variants.tsv,5000\n"
        "one,liver.tsv,B,gene,1\n"
        "skin,skin.tsv,,gene,1,,,\n"
    )
    monkeypatch.chdir(folder.parent)
    result = colocnb.traits_files(
        studies=folder / "sheet.csv", ld=folder / "panel.npy", ld_variants=folder / "variants.tsv"
    )
    assert result.traits == ["LDL", "one", "skin:A", "skin:B"] and result.groups == {"gene": result.traits[1:]}
    assert [trait.scores.ld.panel_size for trait in result.fit.traits] == [5000, 500, 500, 500]
    assert set(result.signals["acts_on"]) == {"LDL", "one,skin:B", "skin:B"}


def test_a_file_of_correlations_is_used(cli, folder):
    (folder / "c.csv").write_text(",A:liver,A:skin\nA:liver,1,0.3\nA:skin,0.3,1\n")
    run = cli("traits", "gwas.tsv", "liver.tsv", "skin.tsv", *SD, "--noise-correlation", "c.csv")
    assert "gwas,A:liver" in set(run.table["acts_on"]) and "correlated in 1 of the pairs" in run.err


@pytest.mark.parametrize(
    ("sheet", "more", "words"),
    [
        ("file,size\ngwas.tsv,3\n", [], "'size' is unknown"),
        ("name\nLDL\n", [], "a column called file"),
        ("file,n\ngwas.tsv,many\n", [], "study 1: n must be a number"),
        ("file\ngwas.tsv\nliver.tsv\n", [], "quant in the sheet's column kind"),
        ("file,sd_y\ngwas.tsv,1\ngwas.tsv,1\n", [], "given twice"),
        ("file,sd_y\ngwas.tsv,1\nlung.tsv,1\n", [], "lung.tsv: it has a header but no rows"),
        ("file,sd_y\ngwas.tsv,1\nliver.tsv,1\n", ["--n1", 100], "--n1 does not apply"),
        ("file,sd_y\ngwas.tsv,1\nliver.tsv,1\n", ["gwas.tsv"], "either a list of files"),
        ("file,sd_y\ngwas.tsv,1\nliver.tsv,1\n", ["-o", "liver.tsv"], "liver.tsv"),
        ("file,sd_y\ngwas.tsv,1\nliver.tsv,1\n", ["--noise-correlation", "gwas.tsv"], "square table"),
        ("file\n" + "absent.tsv\n" * 201, [], "at most 200"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_sheet_is_refused_and_nothing_is_lost(cli, folder, sheet, more, words):
    (folder / "sheet.csv").write_text(sheet)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    run = cli("traits", "--studies", "sheet.csv", "--effects", "effects.tsv", *more)
    assert run.status == 2 and words in run.err, run.err
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_of_eleven_genes_only_hmgcr_shares_with_ldl(cli, shared):
    files = [shared / "data/loci/hmgcr" / name for name in ("LDLC_HMGCR.vcf.gz", "FUSION_muscle_ge.nominal.tsv.gz")]
    table = cli(
        "traits", *files, "--region", "5:75155259-75555259", "--genes", shared / "data/genes/grch38.gtf.gz"
    ).table
    assert table["acts_on"].tolist()[:2] == ["LDLC,HMGCR", "COL4A3BP"] and len(table.columns) == 6 + 12
    assert (table.iloc[:, 6:].max(axis=1) >= 0.5).all(), "noise from several genes was taken for one signal"


@pytest.mark.parametrize("ld", [{}, {"ld": "panel.vcf"}], ids=["no LD", "LD"])
def test_a_screen_together_gives_each_gene_the_row_of_its_group(folder, ld):
    files, options = ["liver.tsv", "skin.tsv", "lung.tsv"], {"sd_y1": 1, "sd_y2": 1} | ld
    table = colocnb.screen("gwas.tsv", files, together=True, signals="signals.tsv", workers=1, **options)
    assert table["trait2"].tolist() == ["A", "B", "lung"] and table["tissues_fitted"].tolist() == [2, 2, 0]
    assert table.loc[0, ["verdict", "file2", "tissues_shared", "direction"]].tolist() == [
        "shared",
        "liver.tsv",
        "liver",
        "opposite",
    ]
    assert table.loc[1, ["verdict", "tissues_shared"]].tolist() == ["distinct", ""]
    alone = colocnb.traits_files(["gwas.tsv", *files], trait2="A", **options).pair("gwas", "A")
    assert table.loc[0, [f"PP.H{h}" for h in range(5)]].tolist() == pytest.approx(alone.pp.tolist())
    shared = pd.read_csv("signals.tsv", sep="\t").query("verdict == 'shared'")
    assert shared[["trait2", "file2"]].to_numpy().tolist() == [["A", "liver.tsv"]]
    assert "fitted together" in table.attrs["settings"]["methods"]


@pytest.mark.parametrize(
    ("files", "more", "words"),
    [
        (["liver.tsv", "skin.tsv"], [], "the first file must be"),
        (["gwas.tsv", "liver.tsv", "gwas.tsv"], [], "a column of genes"),
        (["gwas.tsv", "liver.tsv"], ["--method", "abf"], "--method does not apply"),
    ],
)
def test_a_screen_together_refuses_what_it_cannot_use(cli, folder, files, more, words):
    run = cli("screen", *files, *SD, "--together", *more)
    assert run.status == 2 and words in run.err, run.err
