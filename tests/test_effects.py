"""Alleles, effects and the Wald ratio at the shared variant, and the verdicts that leave them out."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from colocnb import LD, Study, coloc_abf, coloc_files, coloc_joint, coloc_susie, finemap_abf, simulate_locus

LOCUS = simulate_locus({150: 12}, {150: -9}, seed=3)
EFFECTS = ["effect_allele", "other_allele", "beta1", "se1", "beta2", "se2", "wald_ratio", "wald_se"]


def turned(table, rows):
    """Count the other allele at some rows."""
    other = table.rename(columns={"effect_allele": "other_allele", "other_allele": "effect_allele"})
    other = other.assign(beta=-table["beta"], eaf=1 - table["eaf"])[table.columns]
    return table.mask(np.repeat(rows[:, None], table.shape[1], axis=1), other)


@given(st.integers(0, 10_000))
def test_effects_count_the_first_studys_allele(seed):
    rng = np.random.default_rng(seed)
    first, second = (turned(table, rng.random(300) < 0.5) for table in (LOCUS.table1, LOCUS.table2))
    row = coloc_abf(Study(first, sd_y=1), Study(second, sd_y=1)).summary.iloc[0]
    one, two = (table.set_index("id").loc[row["lead_shared"]] for table in (first, second))
    same = 1 if one["effect_allele"] == two["effect_allele"] else -1
    assert (row["effect_allele"], row["beta1"], row["beta2"]) == (
        one["effect_allele"],
        pytest.approx(one["beta"]),
        pytest.approx(same * two["beta"]),
    )
    ratio = one["beta"] / (same * two["beta"])
    assert ratio < 0 and row["wald_ratio"] == pytest.approx(ratio)
    assert row["wald_se"] == pytest.approx(abs(ratio) * np.hypot(one["se"] / one["beta"], two["se"] / two["beta"]))


def test_nothing_is_said_of_a_shared_variant_where_there_is_none():
    apart = simulate_locus({40: 12}, {260: 12}, seed=3)
    row = coloc_abf(apart.study1, apart.study2).summary.iloc[0]
    assert row["verdict"] == "distinct" and not any(row[["lead_shared", "direction", "effect_allele"]])
    assert row[EFFECTS[2:]].isna().all()


@pytest.mark.parametrize(("h4", "direction"), [(0.51, "opposite"), (0.49, "")])
def test_an_inconclusive_row_has_no_ratio_and_effects_only_if_sharing_is_likely(h4, direction):
    pp = coloc_abf(LOCUS.study1, LOCUS.study2).pp
    p12 = 1e-5 * (1 - pp["H4"]) / pp["H4"] * h4 / (1 - h4)
    row = coloc_abf(LOCUS.study1, LOCUS.study2, p12=p12).summary.iloc[0]
    assert (row["verdict"], row["direction"], row["shared_signals"]) == ("inconclusive", direction, 0)
    assert np.isfinite(row["beta2"]) == bool(row["lead_shared"]) == bool(direction) and np.isnan(row["wald_ratio"])


def test_an_inconclusive_row_says_when_sharing_is_unlikely():
    locus = simulate_locus({40: 12}, {260: 6}, seed=3)
    pp = coloc_abf(locus.study1, locus.study2).pp
    even = 1e-4 * pp["H1"] / pp["H3"]  # the p2 at which H1 and H3 are alike
    result = coloc_abf(locus.study1, locus.study2, p2=even, p12=even / 10)
    assert result.verdict == "inconclusive" and "sharing is unlikely" in result.summary["notes"][0]
    assert "unlikely to share" in result._repr_html_()


def two_shared(second, kind="quant"):
    locus = simulate_locus({60: 14, 240: 10}, {60: 14, 240: second}, n2=20_000, seed=2)
    outcome = Study(locus.table1, kind=kind, **({"case_fraction": 0.5} if kind == "cc" else {"sd_y": 1}))
    return locus, coloc_joint(outcome, locus.study2, LD.from_matrix(locus.r, locus.table1), in_sample_ld=True)


def test_shared_signals_that_agree_are_pooled():
    locus, result = two_shared(10, "cc")
    row, truth = result.best.row, locus.table1["se"][60] / locus.table2["se"][60]
    assert (row["shared_signals"], row["direction"]) == (2, "same") and row["heterogeneity_p"] > 0.05
    assert row["wald_low"] < truth < row["wald_high"] and row["wald_se"] < result.signals["wald_se"].min()
    assert row["wald_p"] == pytest.approx(2 * norm.sf(row["wald_ratio"] / row["wald_se"]), rel=1e-6, abs=0)
    assert (row["odds_low"], row["odds_high"]) == pytest.approx(np.exp([row["wald_low"], row["wald_high"]]))
    assert all(words in result._repr_html_() for words in ("odds ratio", "conditional", "heterogeneity"))
    assert "Cochran" in result.methods


def test_shared_signals_that_disagree_give_no_ratio():
    result = two_shared(-10)[1]
    row = result.best.row
    assert (row["verdict"], row["direction"]) == ("shared", "mixed") and row["heterogeneity_p"] < 1e-10
    assert np.isnan([row["wald_ratio"], row["wald_p"], row["odds_ratio"]]).all()
    assert sorted(np.sign(result.signals["wald_ratio"])) == [-1, 1] and "The allele" not in result._repr_html_()


def test_a_variant_that_stands_in_for_a_missing_one_says_so_and_has_no_nearest_gene(tmp_path):
    second = LOCUS.table2
    strong = second.iloc[[np.argmax(abs(LOCUS.study2.z))]]
    twin = strong.assign(id="rs9", pos=900_000, beta=strong["beta"] * 1.002, p=np.nan)
    (tmp_path / "genes.bed").write_text("1\t899000\t901000\tFAR\n1\t1000000\t1200000\tNEAR\n")
    LOCUS.table1.to_csv(tmp_path / "one.csv", index=False)
    for table, gene in ((second, "NEAR"), (pd.concat([twin, second]), "")):
        table.to_csv(tmp_path / "two.csv", index=False)
        found = coloc_files(tmp_path / "one.csv", tmp_path / "two.csv", sd_y1=1, sd_y2=1, genes=tmp_path / "genes.bed")
        row = found.summary.iloc[0]
        assert (row["verdict"], row["nearest_gene"]) == ("shared", gene)
        assert ("favours rs9" in row["notes"]) == (row["position_missing"] == "1:900000") == (not gene)


def test_a_sign_lost_for_want_of_alleles_is_not_blamed_on_the_strand():
    at = LOCUS.table2["id"] == coloc_abf(LOCUS.study1, LOCUS.study2).best.row["lead_shared"]
    first = LOCUS.table1.assign(effect_allele="A", other_allele="G")
    second = LOCUS.table2.assign(effect_allele=np.where(at, None, "A"), other_allele=np.where(at, None, "G"))
    row = coloc_abf(Study(first, sd_y=1), Study(second, sd_y=1)).best.row
    assert not row["direction"] and "which allele" in row["notes"] and "strand" not in row["notes"]


def test_an_effect_whose_allele_is_unknown_is_withheld():
    unsure = LOCUS.table2.rename(columns={"effect_allele": "A1", "other_allele": "A2"}).drop(columns=["eaf", "p", "n"])
    result = coloc_abf(LOCUS.study1, Study(unsure, sd_y=1))
    row = result.summary.iloc[0]
    assert row["verdict"] == "shared" and np.isfinite(row["beta1"]) and row[["beta2", "wald_ratio"]].isna().all()
    assert result.variants["beta2"].isna().all() and (result.variants["z2"] >= 0).all()


def test_without_ld_a_weaker_shared_signal_is_not_ruled_out():
    busy = simulate_locus({40: 14, 150: 9}, {260: 13, 150: 8}, seed=7)
    result = coloc_abf(busy.study1, busy.study2)
    assert result.pp["H3"] > 0.99 and result.verdict == "leads_differ" and "`ld=`" in result.summary["notes"][0]


@pytest.mark.parametrize("method", [coloc_joint, coloc_susie])
def test_with_several_signals_the_ratio_is_the_shared_signals_own(method):
    r = simulate_locus({}, {}, seed=5).r
    other = int(np.argmin(abs(r[150] - 0.5)))  # its effect on trait 1 leaks into the shared variant's marginal one
    locus = simulate_locus({150: 12, other: 25}, {150: 14}, n2=20_000, seed=5)
    ld = LD.from_matrix(locus.r, locus.table1)
    row = method(locus.study1, locus.study2, ld, in_sample_ld=True).best.row
    truth = 12 * locus.table1["se"][150] / (14 * locus.table2["se"][150])
    assert row["verdict"] == "shared" and abs(row["wald_ratio"] - truth) < 3 * row["wald_se"]
    assert locus.table1["beta"][150] / locus.table2["beta"][150] > truth + 5 * row["wald_se"]


def test_a_row_with_only_a_p_value_gets_no_sign():
    lead = coloc_abf(LOCUS.study1, LOCUS.study2).summary["lead_shared"][0]
    table = LOCUS.table2.assign(beta=LOCUS.table2["beta"].mask(LOCUS.table2["id"] == lead))
    result = coloc_abf(Study(table, sd_y=1), LOCUS.study1)
    row = result.summary.iloc[0]
    assert (row["verdict"], row["lead_shared"], row["direction"]) == ("shared", lead, "") and np.isnan(row["beta1"])
    assert result.variants.set_index("id")["beta1"].isna().to_dict() == {name: name == lead for name in table["id"]}


def test_fine_mapping_gives_no_signed_z_for_an_unknown_allele():
    unsure = LOCUS.table2.rename(columns={"effect_allele": "A1", "other_allele": "A2"}).drop(columns=["eaf", "p", "n"])
    assert finemap_abf(Study(unsure, sd_y=1)).variants["z"].min() >= 0 > finemap_abf(LOCUS.study2).variants["z"].min()
