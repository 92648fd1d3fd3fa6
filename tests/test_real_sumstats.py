"""Real public files, and the answers of other programs on them."""

import re

import numpy as np
import pandas as pd
import pytest

from colocnb import read_sumstats

# For each sample file, its raw columns for the effect allele, the effect, and the standard error.
RAW = {
    "bolt_lmm.sumstats.txt": ("ALLELE1", "BETA", "SE"),
    "bolt_lmm_linreg_demo.stats": ("ALLELE1", "BETA", "SE"),
    "eqtl_catalogue_QTD000584.credible_sets.tsv": ("variant", "beta", "se"),
    "eqtl_catalogue_QTD000584.lbf_variable.txt": ("variant", "lbf_variable2", None),
    "finngen_R9_AB1_ACTINOMYCOSIS.gz": ("alt", "beta", "sebeta"),
    "finngen_R9_AB1_EBV.SUSIE.snp.gz": ("allele2", "lbf_variable2", None),
    "gtex_allpairs_columns_rebuilt.tsv": ("variant_id", "slope", "slope_se"),
    "gwas_catalog_hm_GCST006090.h.tsv.gz": ("hm_effect_allele", "hm_beta", "standard_error"),
    "gwas_ssf_harmonised_GCST90293086.h.tsv.gz": ("effect_allele", "beta", "standard_error"),
    "gwas_ssf_spec_example.tsv": ("effect_allele", "beta", "standard_error"),
    "gwas_vcf_ieu-a-2.vcf.gz": ("ALT", "ES", "SE"),
    "metal_samplesize.tbl": ("Allele1", "Zscore", None),
    "metal_stderr.tbl": ("Allele1", "Effect", "StdErr"),
    "neale_ukb_round1_3062.tsv": ("alt", "beta", "se"),
    "pgc_scz2_public.txt": ("a1", "or", "se"),
    "plink19.assoc.logistic": ("A1", "OR", None),
    "plink19_toy.assoc": ("A1", "P", None),
    "plink2_demo.glm.linear": ("A1", "BETA", "SE"),
    "plink2_demo.glm.logistic": ("A1", "OR", "LOG(OR)_SE"),
    "regenie_firth.regenie": ("ALLELE1", "BETA", "SE"),
    "regenie_quant.regenie": ("ALLELE1", "BETA", "SE"),
    "saige_binary.txt": ("Allele2", "BETA", "SE"),
}
OURS = {"lbf_variable2": "log_bf2", "Zscore": "z", "P": "log10_p"}


def raw_rows(path):
    if "vcf" not in path.name:
        return pd.read_csv(
            path, sep=r"\s+" if "plink19" in path.name or "regenie" in path.name or "saige" in path.name else "\t"
        )
    table = pd.read_csv(path, sep="\t", comment="#", header=None)
    fields = pd.DataFrame([dict(zip(row[8].split(":"), row[9].split(":"), strict=True)) for _, row in table.iterrows()])
    return fields[["ES", "SE"]].astype(float).assign(ALT=table[4])


def test_every_sample_is_listed(shared):
    assert {path.name for path in (shared / "data/formats").iterdir()} == set(RAW)


@pytest.mark.parametrize("name", RAW)
def test_formats_agree_with_their_raw_rows(shared, name):
    study, (allele, effect, se) = read_sumstats(shared / "data/formats" / name), RAW[name]
    raw = raw_rows(shared / "data/formats" / name)
    assert study.counts["read"] == len(raw)
    usable = raw.dropna(subset=effect)
    assert len(study) == len(usable) - study.counts.get("collapsed (identical repeat)", 0)
    raw = raw.iloc[study.input_rows]
    alleles = raw[allele].str.split("_").str[3] if "variant" in allele else raw[allele].astype(str)
    first = "allele1" if effect == "P" else "effect_allele"  # a z without a sign stands beside no effect allele
    assert study.table[first].tolist() == (alleles.str.upper() if "metal" in name else alleles).tolist()
    expected = (
        np.log(raw[effect]) if effect.lower() == "or" else np.log10(raw[effect]) if effect == "P" else raw[effect]
    )
    np.testing.assert_allclose(study.table[OURS.get(effect, "beta")], expected, rtol=1e-9)
    if se:
        np.testing.assert_allclose(study.table["se"], raw[se], rtol=1e-9)


@pytest.mark.parametrize("command", ["coloc", "screen"])
def test_hmgcr_matches_r(shared, cli, command):
    folder = shared / "data/loci/hmgcr"
    files = folder / "LDLC_HMGCR.vcf.gz", folder / "FUSION_muscle_ge.nominal.tsv.gz"
    ours = cli(command, *files, "--region", "5:75155259-75555259").table.set_index("trait2")
    theirs = pd.read_csv(shared / "reference/hmgcr_coloc_abf.tsv", sep="\t", index_col="trait2")
    assert len(ours) == 11 and "unreliable" not in set(ours["verdict"])
    if command == "screen":  # which estimates the GWAS's sd_y over each gene's own stretch, not the whole region
        theirs = theirs.loc[["ENSG00000113161"], ["nsnps", "sd_y2"]]
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, rtol=0, atol=1e-6)
    assert ours.loc["ENSG00000113161", "verdict"] == "shared"
    assert round(ours.loc["ENSG00000113161", "PP.H4"], 4) == 0.9885


def test_pitfalls(shared, cli, monkeypatch, subtests):
    monkeypatch.chdir(shared / "pitfalls")
    for case in pd.read_csv("cases.tsv", sep="\t").to_dict("records"):
        with subtests.test(case["case"]):
            run = cli(*case["arguments"].split())
            if case["case"] == "unphased":  # the table was made when such genotypes were refused
                assert np.isfinite(run.table["LD-ABF"]).all() and run.table["phase_estimated"].any()
            elif case["expect"].startswith("refuse:"):
                assert run.status == 2 and re.search(case["expect"].removeprefix("refuse:"), run.err)
            elif case["expect"] == "result":
                (row,) = run.table.astype(object).fillna("").to_dict("records")
                assert row["nsnps"] == case["nsnps"] and row["PP.H4"] == pytest.approx(case["PP.H4"], abs=1e-3)
                assert row["direction"] == ("" if case["case"] == "p_below_float_range" else "opposite")
            else:
                assert set(run.table["verdict"]) == {case["expect"]}


@pytest.mark.parametrize(
    ("locus", "files", "options", "expected"),
    [
        ("mark3", "ebmd_gwas.tsv.gz gtex_thyroid_eqtl.tsv.gz", "", "--kind1"),
        ("mark3", "ebmd_gwas.tsv.gz gtex_thyroid_eqtl.tsv.gz", "--kind1 quant", None),
        ("slc26a9", "meconium_ileus_gwas.tsv ukb_3064_pef.tsv", "--kind1 cc --kind2 quant", None),
        ("phactr1_pvalues", "gwas.tsv eqtl.tsv", "--kind1 cc --kind2 quant", "--case-fraction1.*--n1.*maf="),
        ("il6r_ld", "assoc_pvalues.tsv assoc_pvalues.tsv", "", "--column1 p=pvalue_1"),
    ],
)
def test_real_pairs_give_a_result_or_say_what_to_add(shared, cli, locus, files, options, expected):
    run = cli("coloc", *(shared / "data/loci" / locus / name for name in files.split()), *options.split())
    if expected:
        assert run.status == 2 and re.search(expected, run.err)
    else:
        assert run.table["verdict"][0] != "unreliable" and run.table["nsnps"][0] > 1000
