"""Each kind of mistake, made on a simulated locus and given to the command."""

import mpmath
import numpy as np
import pandas as pd
import pytest

from colocnb import Study, coloc_abf, simulate_locus

LOCUS = simulate_locus({150: 9}, {150: -6}, n2=800, seed=3)
FIRST, SECOND = LOCUS.table1, LOCUS.table2
CLEAN = coloc_abf(LOCUS.study1, LOCUS.study2).pp["H4"]
QUANT = ("--sd-y1", 1, "--sd-y2", 1)
HALF = np.arange(len(SECOND)) % 2 == 0
FACING = str.maketrans("ACGT", "TGCA")


@pytest.fixture
def coloc(cli, tmp_path):
    def run(second, *options, first=FIRST):
        for name, table in (("first.tsv", first), ("second.tsv", second)):
            table.to_csv(tmp_path / name, sep="\t", index=False)
        return cli("coloc", tmp_path / "first.tsv", tmp_path / "second.tsv", *(options or QUANT))

    return run


def half(table, **changes):
    return table.assign(**{name: table[name].mask(HALF, values) for name, values in changes.items()})


def swapped(t):
    return half(t, effect_allele=t.other_allele, other_allele=t.effect_allele, beta=-t.beta, eaf=1 - t.eaf)


def other_strand(t):
    return half(t, **{name: t[name].str.translate(FACING) for name in ("effect_allele", "other_allele")})


MENDED = {
    "clean": SECOND,
    "reversed": SECOND[::-1],
    "swapped alleles": swapped(SECOND),
    "other strand": other_strand(SECOND),
    "both": other_strand(swapped(SECOND)),
    "chr prefix, lower case": SECOND.assign(chrom="chr1", effect_allele=SECOND.effect_allele.str.lower()),
    "row per rsID": pd.concat([SECOND, SECOND[HALF].assign(id="rs7")]),
    "repeat counted the other way": pd.concat([SECOND, swapped(SECOND)]),
    "other build with rsIDs": SECOND.assign(pos=SECOND.pos + 41_377),
    "no positions": SECOND.drop(columns=["chrom", "pos"]),
    "variances, so named": SECOND.assign(varbeta=SECOND.se**2).drop(columns="se"),
    "no standard errors": SECOND.drop(columns="se"),
    "z for beta and se": SECOND.assign(z=SECOND.beta / SECOND.se).drop(columns=["beta", "se"]),
    "negative log p": SECOND.assign(LOG10P=-np.log10(SECOND.p)).drop(columns=["p", "se"]),
    "p zero beside beta and se": SECOND.assign(p=SECOND.p.mask(SECOND.p < 1e-4, 0)),
}


@pytest.mark.parametrize("case", MENDED)
def test_certain_fixes_give_the_clean_result(coloc, case):
    row = coloc(MENDED[case]).table.iloc[0]
    assert (row["nsnps"], row["verdict"], row["direction"]) == (300, "shared", "opposite")
    assert row["PP.H4"] == pytest.approx(CLEAN, abs=1e-9)


NO_P, ONLY_P = SECOND.drop(columns="p"), SECOND.drop(columns=["beta", "se"])
REFUSED = {
    "other build": (SECOND.assign(pos=SECOND.pos + 41_377).drop(columns="id"), "build"),
    "other chromosome": (SECOND.assign(chrom="2").drop(columns="id"), "different regions"),
    "counted from 0": (SECOND.assign(pos=SECOND.pos - 1).drop(columns="id"), "counts from 0"),
    "alleles as digits": (SECOND.assign(effect_allele=1, other_allele=2), "alleles do not"),
    "other identifiers": (SECOND.drop(columns=["chrom", "pos"]).assign(id="x" + SECOND.id), "identifier"),
    "variance as se": (SECOND.assign(se=SECOND.se**2), "holds variances"),
    "variance as se, no p": (NO_P.assign(se=SECOND.se**2), "holds variances"),
    "se as variance": (SECOND.rename(columns={"se": "varbeta"}), "holds standard errors"),
    "se as variance, no p": (NO_P.rename(columns={"se": "varbeta"}), "holds standard errors"),
    "odds ratio as beta": (SECOND.assign(beta=np.exp(SECOND.beta)), "odds ratios"),
    "odds ratio as beta, no p": (NO_P.assign(beta=np.exp(SECOND.beta)), "odds ratios"),
    "beta as odds ratio": (SECOND.rename(columns={"beta": "OR"}), "negative"),
    "odds ratios of a quantitative trait": (SECOND.assign(OR=np.exp(SECOND.beta)), "not quantitative"),
    "beta and se swapped": (SECOND.assign(beta=SECOND.se, se=SECOND.beta), "swapped"),
    "p of another test": (SECOND.assign(p=SECOND.p.to_numpy()[::-1] ** 9), "contradicts p"),
    "log p as p": (SECOND.assign(p=-np.log10(SECOND.p)), "log10_p"),
    "p is zero": (ONLY_P.assign(p=SECOND.p.mask(SECOND.p < 1e-4, 0)), "underflow"),
    "p is zero, with beta": (SECOND.drop(columns="se").assign(p=SECOND.p.mask(SECOND.p < 1e-4, 0)), "underflow"),
    "p is cut off": (ONLY_P.assign(p=SECOND.p.mask(SECOND.p < 1e-3, 2.2e-16)), "underflow"),
    "two chromosomes": (pd.concat([SECOND, SECOND.assign(chrom="2")]), "--region"),
    "23 beside X": (half(SECOND.assign(chrom="23"), chrom="X"), "several chromosomes"),
    "over 10 Mb": (half(SECOND, pos=SECOND.pos + 11_000_000), "screen"),
    "positions in Mb": (SECOND.assign(pos=SECOND.pos / 1e6), "base pairs"),
    "percent frequencies": (SECOND.assign(eaf=100 * SECOND.eaf), "frequency"),
    "absurd N": (SECOND.assign(n=0.4), "absurd"),
    "no sample size for p": (ONLY_P.drop(columns="n"), "--n2 N"),
    "text for a number": (half(SECOND.astype({"beta": object}), beta="failed"), "'failed'"),
    "no usable rows": (SECOND.assign(se=0), "no usable rows"),
    "no rows": (SECOND[:0], "no rows"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_contradictions_are_refused(coloc, case):
    table, cause = REFUSED[case]
    run = coloc(table)
    assert (run.status, run.out) == (2, "") and cause in run.err and "second.tsv" in run.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--p12", 0), "impossible"),
        (("--p1", 1.5), "impossible"),
        (("--p2", "nan"), "impossible"),
        (("--n1", -5), "absurd"),
        (("--n2", 1e12), "absurd"),
        (("--case-fraction1", 30), "between 0 and 1"),
        (("--kind1", "cc"), "quantitative"),
        (("--region", "1:1-1000"), "no variants in region"),
        (("--region", "1:9-1"), "start"),
        (("--column", "se=NOPE"), "no column 'NOPE'"),
        (("--column1", "colour=se"), "role"),
        (("--in-sample-ld",), "--ld"),
        (("-o", "/no/such/folder/out.tsv"), "folder"),
    ],
)
def test_impossible_options_are_refused(coloc, options, cause):
    run = coloc(SECOND, *QUANT, *options)
    assert run.status == 2 and cause in run.err


def test_a_missing_kind_is_asked_for(coloc):
    run = coloc(SECOND, "--kind1", "quant")
    assert run.status == 2 and "--kind2" in run.err and "--kind1" not in run.err


@pytest.mark.parametrize(
    ("table", "cause"),
    [(SECOND[abs(LOCUS.r[150]) < 0.5], "of its signal"), (SECOND[SECOND.p < 0.01], "filtered")],
    ids=["peak missing", "significant rows only"],
)
def test_input_that_cannot_support_a_verdict(coloc, table, cause):
    row = coloc(table).table.iloc[0]
    assert row["verdict"] == "unreliable" and cause in row["notes"]


def test_a_handful_of_scattered_variants_gives_no_verdict(coloc):
    row = coloc(SECOND[::30], first=FIRST[::30]).table.iloc[0]
    assert row["verdict"] == "unreliable" and "sparse" in row["notes"]


def test_p_values_below_the_float_range(coloc):
    strong = simulate_locus({150: 60}, {}, seed=3).table1
    texts = [mpmath.nstr(mpmath.erfc(abs(z) / mpmath.sqrt(2)), 12) for z in strong.beta / strong.se]
    assert min(map(float, texts)) == 0
    row = coloc(SECOND, first=strong.drop(columns=["beta", "se"]).assign(p=texts)).table.iloc[0]
    assert row["PP.H4"] == pytest.approx(coloc_abf(Study(strong, sd_y=1), LOCUS.study2).pp["H4"], abs=1e-8)


def test_binary_traits_on_the_linear_scale(coloc):
    share, cc = 0.1, ("--kind2", "cc", "--sd-y1", 1)
    scale = np.sqrt(share * (1 - share))
    linear, logistic = (SECOND.assign(beta=SECOND.beta * by, se=SECOND.se * by) for by in (scale, 1 / scale))
    expected = coloc(logistic, *cc).table["PP.H4"][0]
    assert "--case-fraction" in coloc(linear, *cc).err
    for table in (linear, logistic):
        assert coloc(table, *cc, "--case-fraction2", share).table["PP.H4"][0] == pytest.approx(expected, abs=1e-9)


def test_a_mislabelled_effect_allele_gives_no_direction(coloc):
    row = coloc(SECOND.assign(effect_allele=SECOND.other_allele, other_allele=SECOND.effect_allele)).table.iloc[0]
    assert pd.isna(row["direction"]) and "mirrored" in row["notes"] and row["PP.H4"] == pytest.approx(CLEAN)


def test_a1_of_an_unknown_format_gives_no_direction_until_it_is_named(coloc):
    table = SECOND.rename(columns={"effect_allele": "A1", "other_allele": "A2"})
    assert pd.isna(coloc(table).table["direction"][0])
    assert coloc(table, *QUANT, "--column", "effect_allele=A1").table["direction"][0] == "opposite"


def test_a_small_sample_at_the_peak_is_noted(coloc):
    assert "sample size varies" in coloc(SECOND.assign(n=SECOND.n.mask(SECOND.p < 1e-4, 300))).table["notes"][0]


def test_a_wrong_sd_y_is_caught(coloc):
    row = coloc(SECOND.assign(beta=SECOND.beta * 40, se=SECOND.se * 40)).table.iloc[0]
    assert row["verdict"] == "unreliable" and "sd_y" in row["notes"]


@pytest.mark.parametrize("seed", range(20))
def test_sound_data_raises_no_alarm(seed):
    locus = simulate_locus({40: 2.0 * seed}, {40: seed / 2}, n_variants=100, seed=seed)
    rounded = locus.table1.round({"beta": 3, "se": 4, "eaf": 2})
    assert coloc_abf(Study(rounded, kind="quant"), Study(locus.table2.drop(columns="p"), sd_y=1)).notes == []
