"""`screen --loci`: each signal of the GWAS once, with its genes."""

import numpy as np
import pandas as pd
import pytest

from colocnb import LD, InputError, screen, simulate_locus

SCALES = {"sd_y1": 1, "sd_y2": 1}
LOCUS = simulate_locus({60: 14, 240: 10}, {}, n2=20_000, seed=2)
GENES = {
    "liver": {"A": {60: 12}, "B": {240: -11}, "C": {150: 12}, "D": {60: 5}},
    "lung": {"A": {60: -6}, "B": {}},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A GWAS with two signals on chromosome 1 and the same on 2, where there is no gene and no LD."""
    folder = tmp_path_factory.mktemp("loci")
    far = LOCUS.table1.assign(chrom="2", id="far_" + LOCUS.table1["id"])
    pd.concat([LOCUS.table1, far]).to_csv(folder / "gwas.csv", index=False)
    table = LOCUS.table2.drop(columns="p")
    for tissue, genes in GENES.items():
        z = {name: LOCUS.study2.z + list(causal.values()) @ LOCUS.r[list(causal)] for name, causal in genes.items()}
        parts = [table.assign(beta=z[name] * table["se"], trait=name)[5 * at :] for at, name in enumerate(z)]
        pd.concat(parts).to_csv(folder / f"{tissue}.csv", index=False)
    (folder / "genes.bed").write_text("1\t1000\t2000\tA\n1\t1000000\t2000000\tB\n")
    return folder


def ranked(folder, **options):
    tissues = [folder / f"{tissue}.csv" for tissue in GENES]
    summary = screen(folder / "gwas.csv", tissues, **SCALES, loci=folder / "loci.tsv", workers=1, **options)
    loci = pd.read_csv(folder / "loci.tsv", sep="\t", dtype={"trait2": str, "notes": str})
    return summary, loci.fillna({"trait2": "", "notes": ""})


def test_with_ld_each_signal_has_its_own_genes(folder):
    ld = LD.from_matrix(LOCUS.r, LOCUS.table1)
    summary, loci = ranked(folder, ld=ld, in_sample_ld=True, genes=folder / "genes.bed")
    assert loci[["gwas_signal", "trait2"]].to_numpy().tolist() == [
        ["locus1_1", "A"],
        ["locus1_1", "D"],
        ["locus1_2", "B"],
        ["locus2_1", ""],
    ]
    a, d, b, alone = loci.to_dict("records")
    assert (a["rank"], d["rank"], b["rank"], a["lead"]) == (1, 2, 1, d["lead"])
    assert (a["direction"], a["tissues"], a["tissues_opposed"]) == ("same", 2, 1) and a["file2"].endswith("liver.csv")
    assert (b["direction"], b["tissues"], b["distance"], b["genes_tested"]) == ("opposite", 1, 0, 4)
    assert a["distance"] == int(a["position"].removeprefix("1:")) - 2000 and np.isnan(d["distance"])
    assert alone["genes_tested"] == 0 and alone["notes"].startswith("not fine-mapped")
    assert summary["gwas_signal"].tolist() == ["locus1_1", "locus1_2", "", "locus1_1", "locus1_1", ""]


def test_without_ld_a_peak_is_one_signal(folder):
    loci = ranked(folder, flank=200_000)[1]
    top = LOCUS.table1.loc[LOCUS.table1["p"].idxmin()]
    assert loci["trait2"].tolist() == ["A", "D", ""] and loci["lead"].tolist() == [top["id"]] * 2 + [f"far_{top['id']}"]
    np.testing.assert_allclose(loci["minus_log10_p"], -np.log10(top["p"]), rtol=0.01)
    assert ranked(folder, peak_p=1e-200)[1].empty


def test_the_gwas_must_come_first(folder):
    with pytest.raises(InputError, match="first file must be"):
        screen(folder / "liver.csv", folder / "gwas.csv", **SCALES, loci=folder / "refused.tsv")
    assert not (folder / "refused.tsv").exists()
