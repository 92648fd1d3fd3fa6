"""Reading summary statistics: every format, and files as people save them."""

import gzip
import os

import numpy as np
import pandas as pd
import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from colocnb import InputError, Study, coloc_abf, read_sumstats, simulate_locus

TABLE = simulate_locus({20: 6}, {}, n_variants=40).table1
TEXT = TABLE.to_csv(sep="\t", index=False)

# One variant, 1:1000, at which allele G against A has an effect of 0.2 with a standard error of 0.05 (p = 6.334e-5).
OR = np.exp(0.2)
FORMATS = {
    "GWAS-SSF": "chromosome base_pair_location effect_allele other_allele hazard_ratio standard_error "
    f"neg_log_10_p_value rsid\n1 1000 G A {OR} 0.05 4.198 #NA",
    "harmonised": "hm_chrom hm_pos hm_other_allele hm_effect_allele hm_beta chromosome base_pair_location "
    "effect_allele other_allele beta standard_error\n1 1000 A G 0.2 1 77 A G -0.2 0.05",
    "eQTL Catalogue": "molecular_trait_id chromosome position ref alt beta se ac an\nX 1 1000 A G 0.2 0.05 600 2000",
    "swapped ac and an": "molecular_trait_id chromosome position ref alt beta se ac an\nX 1 1000 A G 0.2 0.05 2000 600",
    "tensorQTL": "phenotype_id variant_id af ma_count slope slope_se\nX chr1_1000_A_G_b38 0.3 600 0.2 0.05",
    "FinnGen": "#chrom pos ref alt mlogp beta sebeta af_alt af_alt_cases\n1 1000 A G 4.198 0.2 0.05 0.3 0.3",
    "PLINK 1.9": f" CHR  SNP    BP A1 TEST NMISS OR STAT P \n 1 rs1 1000 G ADD 1000 {OR} 4 6.334e-5\n"
    " 1 rs1 1000 G AGE 1000 2 9 0",
    "PLINK 1.9 interval": f"CHR SNP BP A1 F_A F_U A2 OR L95 U95\n1 rs1 1000 G 0.4 0.3 A {OR} 1.107385 1.347160",
    "PLINK 2": "#CHROM POS ID REF ALT A1 TEST OBS_CT BETA SE T_STAT P\n1 1000 rs1 G A G ADD 1000 0.2 0.05 4 6e-5",
    "REGENIE": "CHROM GENPOS ID ALLELE0 ALLELE1 A1FREQ N TEST BETA SE LOG10P\n1 1000 a A G 0.3 1000 ADD 0.2 0.05 4.198",
    "BOLT-LMM": "SNP CHR BP GENPOS ALLELE1 ALLELE0 A1FREQ BETA SE\nrs1 1 1000 0.41 G A 0.3 0.2 0.05",
    "SAIGE": "CHR POS MarkerID Allele1 Allele2 AF_Allele2 BETA SE Tstat\n1 1000 rs1 A G 0.3 0.2 0.05 80",
    "METAL": "MarkerName Allele1 Allele2 Freq1 Effect StdErr log(P)\n1:1000 g a 0.3 0.2 0.05 -4.198",
    "fastGWA": "CHR SNP POS A1 A2 N AF1 BETA SE P\n1 rs1 1000 G A 1000 0.3 0.2 0.05 6e-5",
    "GCTA": "SNP A1 A2 freq b se p N\n1:1000:A:G G A 0.3 0.2 0.05 6e-5 1000",
    "PGC daner": f"CHR SNP BP A1 A2 FRQ_A_400 FRQ_U_600 INFO OR SE P\n1 rs1 1000 G A 0.4 0.3 1 {OR} 0.05 6e-5",
    "Neale": "variant n_complete_samples AC ytx beta se tstat pval\n1:1000:A:G 1000 600 5 0.2 0.05 4 6e-5",
    "GWAS-VCF": "##SAMPLE=<ID=T,TotalControls=600,TotalCases=400,StudyType=CaseControl>\n"
    "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT T\n1 1000 . A G . . . AF:ES:SE 0.3:0.2:0.05",
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="study.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_variant(saved, name, separator):
    text = "\n".join(separator.join(line.split()) for line in FORMATS[name].splitlines())
    study = read_sumstats(saved(FORMATS[name] if separator == " " else text), region="chr1:900-1100")
    (row,) = study.table.to_dict("records")
    assert (row["chrom"], row["pos"], row["effect_allele"]) == ("1", 1000, "G") and study.origin.layout.oriented
    assert name == "PLINK 1.9" or row["other_allele"] == "A"
    found = row["beta"], row["se"], row.get("eaf", 0.3), row.get("n", 1000)
    assert found == pytest.approx((0.2, 0.05, 0.3, 1000), rel=1e-4)
    if name in ("GWAS-VCF", "PGC daner"):
        assert (study.kind, study.case_fraction, study.n) == ("cc", 0.4, 1000)


def same_as_clean(path, **options):
    pd.testing.assert_frame_equal(read_sumstats(path, **options).table, Study(TABLE).table, check_exact=True)


@given(
    separator=st.sampled_from("\t;,| "),
    decimal=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    case=st.sampled_from([str.upper, str.lower, str.title]),
    title=st.sampled_from(["", "\ufeff", "Results for beta, by SNP\n\n", "# made on Monday; final\n", "Table 1;;;\n"]),
    gaps=st.sampled_from(["", "\n", "empty cells"]),
    quoting=st.sampled_from([0, 1]),
    compress=st.booleans(),
)
def test_files_as_people_save_them(tmp_path_factory, separator, decimal, ending, case, title, gaps, quoting, compress):
    cells = TABLE.rename(columns=case).map(lambda v: repr(v).replace(".", decimal) if isinstance(v, float) else v)
    lines = cells.to_csv(sep=separator, index=False, quoting=quoting).splitlines(keepends=True)
    gap = separator * (TABLE.shape[1] - 1) + "\n" if gaps == "empty cells" else gaps
    data = (title + "".join([lines[0], gap, *lines[1:9], gap, *lines[9:], gap])).replace("\n", ending).encode()
    path = tmp_path_factory.mktemp("saved") / "study.dat"
    path.write_bytes(gzip.compress(data) if compress else data)
    same_as_clean(path)
    assert read_sumstats(path).counts == {"read": 40, "kept": 40}


@pytest.mark.parametrize(
    "text",
    [
        TEXT.rstrip(),
        TEXT.replace("\n", "\t\n"),
        TEXT.replace("\t", " \t "),
        TEXT.replace("-0", "\N{MINUS SIGN}0"),
        "# " + TEXT,
        TEXT.replace("\nchrom", "\n") + TEXT.splitlines()[0],
        TABLE.to_csv(sep="\t"),
        TABLE.to_csv(sep=" ", index_label=False),
        TABLE.assign(n="50,000", pos=TABLE.pos.map("{:,}".format)).to_csv(index=False),
        TABLE.assign(n="50.000", pos=TABLE.pos.map("{:_}".format).str.replace("_", ".")).to_csv(sep=";", decimal=","),
        TABLE.assign(chrom=1.0, pos=TABLE.pos.astype(float)).to_csv(),
    ],
    ids="no-newline trailing-tab padded minus commented-header repeated-header index R thousands german floats".split(),  # noqa: SIM905
)
def test_oddities(saved, text):
    same_as_clean(saved(text))


@pytest.mark.parametrize("dropped", [[], ["beta", "se"], ["chrom", "pos"]])
def test_a_study_can_be_made_from_its_own_table(dropped):
    study = Study(TABLE.drop(columns=dropped))
    again = Study(study.table)
    pd.testing.assert_frame_equal(again.table, study.table)
    assert again.signed == study.signed == ("beta" not in dropped)


@pytest.mark.parametrize("dtypes", ["numpy_nullable", "pyarrow", object, "category"])
def test_any_column_types(dtypes):
    table = (
        TABLE.convert_dtypes(dtype_backend=dtypes) if dtypes in ("numpy_nullable", "pyarrow") else TABLE.astype(dtypes)
    )
    pd.testing.assert_frame_equal(Study(table).table, Study(TABLE).table, check_exact=True)


def test_parquet(tmp_path):
    TABLE.astype({"chrom": "category"}).to_parquet(tmp_path / "study")
    same_as_clean(tmp_path / "study", region="1")


def test_named_columns(saved):
    path = saved(TEXT.replace("\tse\t", "\tMy error\t").replace("\tbeta\t", "\tgamma\t"))
    same_as_clean(path, columns={"se": "my error", "beta": "gamma"})


@pytest.mark.parametrize("index", [None, "tbi", "csi", "stale"])
def test_a_region_has_both_ends_with_or_without_an_index(saved, index):
    both = pd.concat([TABLE.assign(chrom="chr2"), TABLE.assign(chrom="23")])
    path = f"{saved(both.to_csv(sep=chr(9), index=False))}"
    if index:
        path = pysam.tabix_index(path, seq_col=0, start_col=1, end_col=1, line_skip=1, csi=index == "csi")
    if index == "stale":
        pysam.tabix_compress(str(saved(TEXT.replace("\n1\t", "\nX\t"), "new")), path, force=True)
        os.utime(f"{path}.tbi", (0, 0))
    study = read_sumstats(path, region=f"chrX:{TABLE.pos[5]}-{TABLE.pos[9]}")
    assert study.table["id"].tolist() == TABLE.id[5:10].tolist()


def test_traits(saved):
    path = saved(pd.concat([TABLE.assign(gene_id="ENSG1.4"), TABLE[:7].assign(gene_id="ENSG2.1")]).to_csv())
    assert [len(study) for study in read_sumstats(path).traits()] == [40, 7]
    assert len(read_sumstats(path, trait="ENSG2")) == 7
    with pytest.raises(InputError, match=r"for trait 'ENSG3'.*ENSG1\.4"):
        read_sumstats(path, trait="ENSG3")


def test_metadata_beside_the_file(saved):
    saved("samples:\n- sample_size: 900\n  case_count: 300\n", "study.txt-meta.yaml")
    study = read_sumstats(saved(TABLE.drop(columns="n").to_csv()))
    assert (study.kind, study.n, study.case_fraction) == ("cc", 900, pytest.approx(1 / 3))


def bgzipped(saved):
    pysam.tabix_compress(str(saved(TEXT)), str(target := saved("", "whole.gz")), force=True)
    return target.read_bytes()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda _: gzip.compress(TEXT.encode())[:-200], "truncated"),
        (lambda saved: bgzipped(saved)[:-28], "truncated"),
        (lambda _: TEXT[:-40], "truncated"),
        (lambda _: TABLE.to_parquet()[:-50], "truncated"),
        (lambda _: TABLE.to_csv(index=False).replace(".", ","), "separator"),
        (lambda _: TEXT.encode("utf-16"), "UTF-8"),
        (lambda _: "", "empty"),
        (lambda _: TEXT.partition("\n")[2], "no header"),
        (lambda _: TEXT.replace("\tp\t", "\tSE\t"), "two columns"),
        (lambda _: "id;beta;se\na;1,234;1\nb;0.5;1\n", "decimal or thousands"),
        (lambda _: FORMATS["GWAS-VCF"].replace("ES", "GT").replace(" ", "\t"), "genotypes"),
    ],
)
def test_damaged_files_name_the_cause(saved, damage, cause):
    with pytest.raises(InputError, match=f"bad.txt: .*{cause}"):
        read_sumstats(saved(damage(saved), "bad.txt"))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_sumstats(tmp_path / "absent.tsv")


@pytest.mark.parametrize(("lead", "filtered"), [(12, True), (30, True), (150, False)])
def test_a_table_without_small_z_is_filtered_unless_its_lead_is_huge(lead, filtered):
    locus = simulate_locus({150: lead}, {150: 9}, n1=10**6, seed=4)
    table = locus.table1[abs(locus.study1.z) > 3].drop(columns="p")
    assert ("filtered on significance" in str(coloc_abf(Study(table, sd_y=1), locus.study2))) == filtered
