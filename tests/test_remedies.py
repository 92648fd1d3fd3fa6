"""Input that is refused names its cause, and the remedy works when it is followed to the letter."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from sumstats_files import as_written, layout, quantities

from colocnb import InputError, Study, read_haplotypes, read_ld, read_sumstats, simulate_locus
from colocnb.data.checks import check

LOCUS = simulate_locus({30: 12}, {30: 10}, n_variants=100, seed=2)
TABLE, VALUES = LOCUS.table2, quantities(LOCUS.table2)
Z, NO_EFFECTS = VALUES["z"].to_numpy(), TABLE.drop(columns=["beta", "se"])
NO_BETA, NO_SE, NO_P = (TABLE.drop(columns=name) for name in ("beta", "se", "p"))
NOISE = simulate_locus({}, {70: 9}, n_variants=100, seed=3).table2
TWO_GENES = pd.concat(
    [TABLE.assign(**{"read out": "A"}), TABLE.assign(beta=NOISE["beta"], p=None, **{"read out": "B"})]
)

MISTAKES = {
    "holds variances": TABLE.assign(se=TABLE["se"] ** 2),
    "allele frequency, the standard error column": NO_P.assign(se=TABLE["se"] ** 2),
    "holds standard errors": NO_SE.assign(varbeta=TABLE["se"]),
    "holds odds ratios": TABLE.assign(beta=VALUES["odds"]),
    "odds ratios are negative": NO_BETA.assign(OR=TABLE["beta"]),
    "are swapped": TABLE.rename(columns={"beta": "se", "se": "beta"}),
    "differ in sign": TABLE.assign(z=-Z),
    "contradicts p": NO_P.assign(LOG10P=VALUES["lp"] * 4),
    "contradicts z": NO_P.assign(z=Z * 3),
    "not between 0 and 1": TABLE.assign(p=VALUES["lp"]),
    "between 0 and 1. Divide": TABLE.assign(eaf=100 * TABLE["eaf"]),
    "are rounded": TABLE.assign(pos=TABLE["pos"].round(-4)),
    "natural log of OR": TABLE.assign(OR=VALUES["odds"], beta=np.log10(VALUES["odds"])),
    "natural log of HR": TABLE.assign(HR=VALUES["odds"], beta=TABLE["beta"].mask(TABLE.index % 3 == 0, -TABLE["beta"])),
    "square root of varbeta": TABLE.assign(varbeta=TABLE["se"] ** 2, se=TABLE["se"] * 2),
    "p-value of mlogp": TABLE.assign(mlogp=VALUES["lp"], p=NOISE["p"]),
    "several analyses: b\\(F\\)": NO_EFFECTS.drop(columns="p").assign(
        **{"b(F)": TABLE["beta"], "se(F)": TABLE["se"], "b(R)": NOISE["beta"], "se(R)": NOISE["se"]}
    ),
    "may hold its results": NO_EFFECTS.rename(columns={"p": "meta P"}),
    "no usable rows": TWO_GENES,
    "may name traits": TABLE.assign(gene=np.where(TABLE.index < 60, "A", "B")),
    "merged cells": TABLE.assign(trait=np.where(TABLE.index == 0, "A", "")),
    "two columns are called": TABLE.assign(BETA=TABLE["beta"]),
    "absurd": TABLE.assign(n=3),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_the_first_remedy_works_as_it_is_printed(cli, tmp_path, cause):
    LOCUS.table1.to_csv(tmp_path / "a.csv", index=False)
    MISTAKES[cause].to_csv(tmp_path / "b.csv", index=False)
    binary = re.search("odds|natural log", cause)
    facts = ["--kind2", "cc", "--case-fraction2", 0.5] if binary else ["--kind2", "quant"]
    command = ["coloc", tmp_path / "a.csv", tmp_path / "b.csv", "--kind1", "quant", *facts]
    refusal = cli(*command)
    assert refusal.status == 2 and re.search(cause, refusal.err), refusal.err
    remedy = re.search(r"( (--column2 ('[^']*'|\w+=\w*)|--n2 N)( and(?= --))?)+", refusal.err)[0]
    found = cli(*command, *shlex.split(remedy.replace(" and ", " ").replace("--n2 N", "--n2 2000"))).table
    assert found["verdict"][0] == "shared" and found["PP.H4"][0] > 0.99
    assert found["direction"][0] == "same" or cause == "may hold its results"


@pytest.mark.parametrize(
    "table",
    [
        TABLE.assign(OR=VALUES["odds"].round(2), varbeta=(TABLE["se"] ** 2).round(4)),
        TABLE.assign(OR=VALUES["odds"], beta=TABLE["beta"].round(2)),
        TABLE.assign(mlogp=VALUES["lp"].round(1), p=TABLE["p"].round(3)),
        TABLE.assign(mlogp=VALUES["lp"], p=TABLE["p"].clip(lower=1e-8)),
        TABLE.assign(OR=np.nan),
    ],
    ids=range(5),
)
def test_rounding_and_gaps_are_no_contradiction(table):
    np.testing.assert_allclose(Study(table).z, Z, atol=0.3)


@pytest.mark.parametrize("model", ["ADD-WGR-POISSON", "ADD-COX"])
def test_regenie_htp_gives_a_counts_effect_as_a_ratio(model):
    table = as_written(VALUES, layout("REGENIE --htp")).assign(Model=model, Num_Cases=2000, Num_Controls=np.nan)
    found = Study(table, kind="quant")
    np.testing.assert_allclose(found.table[["beta", "se", "n"]], VALUES[["beta", "se", "n"]], rtol=1e-6)


def test_a_given_n_keeps_the_variation_of_a_column():
    share = np.where(TABLE["p"] == TABLE["p"].min(), 0.5, 1)
    study = Study(TABLE.assign(n=1000 * share), n=2000)
    assert study.n == 2000 and np.allclose(study.sample_sizes, 2000 * share) and "varies" in str(check(study))
    cohorts = Study(TABLE.assign(n=4 * share), n=2000)  # which is no count of people
    assert (cohorts.sample_sizes == 2000).all()


def test_a_workbook_as_a_paper_has_it(tmp_path):
    book = Workbook()
    book.active.title = "Overview"
    for row in (["Column", "Meaning"], ["beta", "The effect"], ["se", "Its standard error"]):
        book.active.append(row)
    sheet = book.create_sheet("ST4")
    sheet.append(["Supplementary table 4"])
    sheet.append(["gene_id", "rsid", "effect\nallele", "beta", "standard\r\nerror", 'a "b"\tc'])
    for at, row in enumerate(TABLE.itertuples()):
        sheet.append([{0: "A", 60: "B"}.get(at), row.id, row.effect_allele, row.beta, row.se])
    for cells in ("A1:E1", "A3:A62", "A63:A102"):
        sheet.merge_cells(cells)
    book.save(tmp_path / "supplement.xlsx")
    study = read_sumstats(tmp_path / "supplement.xlsx")
    assert [(one.trait, len(one)) for one in study.traits()] == [("A", 60), ("B", 40)]
    assert study.directed and np.allclose(study.z, Z)


@pytest.mark.parametrize(
    ("name", "start", "message"),
    [
        ("a.bgen", bytes([20, 0, 0, 0] * 4) + b"bgen", r"BGEN.*plink2 --bgen \S+a\.bgen ref-first"),
        ("a.bcor", b"bcor1.1", r"LDstore.*--bcor-to-text"),
        ("a.trees", b"\x89KAS\r\n\x1a\n", r"tree sequence.*tskit vcf"),
        ("a.rds", b"X\n\0\0\0\3", r"R's own format.*write\.csv"),
    ],
    ids=range(4),
)
@pytest.mark.parametrize("read", [read_sumstats, read_ld, read_haplotypes])
def test_other_formats_are_named_with_what_converts_them(tmp_path, read, name, start, message):
    (tmp_path / name).write_bytes(start + bytes(100))
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a POSIX shell")
def test_the_command_for_a_tree_sequence_works(tmp_path):
    msprime = pytest.importorskip("msprime")
    ancestry = msprime.sim_ancestry(5, sequence_length=100, random_seed=1)
    msprime.sim_mutations(ancestry, rate=0.02, random_seed=1).dump(tmp_path / "my run.trees")
    with pytest.raises(InputError) as error:
        read_haplotypes(tmp_path / "my run.trees")
    subprocess.run(str(error.value).partition("of it: ")[2], shell=True, check=True)
    assert read_haplotypes(tmp_path / "my run.vcf").alleles.shape[1] == 10


@pytest.mark.parametrize("failure", [MemoryError("Unable to allocate 535 MiB"), RuntimeError("can't start new thread")])
def test_a_lack_of_memory_is_a_message_with_a_remedy(cli, tmp_path, monkeypatch, failure):
    def too_large(*_):
        raise failure

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("colocnb.data.ld._check_correlations", too_large)
    TABLE.to_csv("a.csv", index=False)
    pd.DataFrame(LOCUS.r, TABLE["id"], TABLE["id"]).to_csv("ld.csv")
    run = cli("finemap", "a.csv", "--sd-y", 1, "--ld", "ld.csv", "-o", "out.tsv")
    assert run.status == 2 and re.search("out of memory.*--region", run.err) and len(list(Path().iterdir())) == 2
