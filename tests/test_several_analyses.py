"""A table that holds several analyses gives the statistics of one, and mirrored alleles give no wrong direction."""

from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sumstats_files import BINARY, HEADERS, WITHOUT_DIRECTION, as_written, layout, quantities, remedies

from colocnb import InputError, Study, coloc_abf, simulate_locus
from colocnb.data.formats import plain
from colocnb.data.frequencies import with_frequencies

RESULTS = {"beta", "beta1", "odds", "odds1", "lower", "upper", "se", "inverse", "z", "z1", "score", "p", "lp"}
SEVERAL_ALREADY = ("hm_", "COJO", "interaction", "meta-analysis", "Pan-UKB", "GWAS-VCF")
FORMATS = [name for name in HEADERS if not any(word in name for word in SEVERAL_ALREADY)]
WORDS = ["c", "cond", "EUR", "meta", "2", "b", "fg", "adjBMI", "joint", "x", "female", "stage1", "se", "p", "rep_2"]


@cache
def analyses(seed):
    """Return a first study, and for the second a shared analysis with the same direction and a misleading one."""
    locus = simulate_locus({40: 11}, {40: 10}, n_variants=120, seed=seed)
    misleading = simulate_locus({40: 11}, {40: -10} if seed % 2 else {40: 10, 95: 16}, n_variants=120, seed=seed)
    return locus.study1, locus.table2, misleading.table2


def labeller(rng):
    letters = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyzABCXYZ0123456789"), rng.integers(1, 7)))
    label, mark = rng.choice([rng.choice(WORDS), letters]), rng.choice(["_", "_", ".", "-", " ", ""])
    return rng.choice([lambda header: f"{header}{mark}{label}", lambda header: f"{label}{mark}{header}"])


def mirrored(table, rng):
    """Give some rows the effect and frequency of the other allele, as a program does that counts another one."""
    way = rng.choice(["none", "minor", "sorted", "random", "lead"])
    lead = table.index == table["p"].idxmin()
    rows = {
        "none": np.zeros(len(table), bool),
        "minor": table["eaf"] > 0.5,
        "sorted": table["effect_allele"] < table["other_allele"],
        "random": rng.random(len(table)) < rng.choice([0.05, 0.1, 0.3, 0.6, 1]),
        "lead": lead,
    }[way]
    if not (rows & (abs(table["eaf"] - 0.5) > 0.1))[lead if way == "lead" else slice(None)].any():
        return table  # the frequencies would not show it
    return table.assign(beta=table["beta"].mask(rows, -table["beta"]), eaf=table["eaf"].mask(rows, 1 - table["eaf"]))


def trial(seed):
    rng = np.random.default_rng(seed)
    name = FORMATS[seed % len(FORMATS)]
    columns = layout(name)
    other, sound, misleading = analyses(int(rng.integers(40)))
    shows_mirrors = "f" in columns.values() and "a1" not in columns.values()
    changed = mirrored(sound, rng) if shows_mirrors else sound
    first, second = (as_written(quantities(table, name in BINARY), columns) for table in (changed, misleading))
    second = second[[header for header in columns if columns[header] in RESULTS]].rename(columns=labeller(rng))
    if set(map(plain, second)) & set(map(plain, first)):
        return "the label makes another header"
    table = pd.concat([first, second], axis=1)
    table = table[rng.permutation(table.columns)] if name != "MungeSumstats or the like" else table
    facts = {"n": 2000} | ({"kind": "cc", "case_fraction": 0.5} if name in BINARY else {"sd_y": 1})
    try:
        studies = [Study(table, **facts)]
    except InputError as error:
        studies = [Study(table, columns=remedy, **facts) for remedy in remedies(error)]
        assert len(studies) == 2, (seed, error)
    for study in studies:
        used = set(study.origin.layout.columns.values())
        assert used.isdisjoint(second) or used.isdisjoint(h for h in first if columns[h] in RESULTS), (seed, used)
        meant = misleading if used.intersection(second) else sound
        np.testing.assert_allclose(abs(study.z), abs(meant["beta"] / meant["se"]), atol=1e-6, err_msg=str(seed))
        if meant is misleading and len(studies) == 1:
            assert "several analyses" in str(study.notes), seed
            return "the program's own"
        if meant is sound:
            row = coloc_abf(other, with_frequencies(study, other.variants, "it")).summary.iloc[0]
    assert row["verdict"] == "shared" and row["direction"] in ("same", ""), (seed, name)
    assert row["direction"] or "direction" in row["notes"], seed
    assert row["direction"] or changed is not sound or name in WITHOUT_DIRECTION, seed
    asked = "asked" if len(studies) == 2 else "not asked"
    return asked if changed is sound else f"{asked}, mirrored, direction {row['direction'] or 'withheld'}"


def test_a_second_analysis_and_mirrored_alleles_give_no_wrong_answer():
    outcomes = Counter(map(trial, range(4 * len(FORMATS))))
    assert outcomes["asked"] > 2 * len(FORMATS) and outcomes["asked, mirrored, direction withheld"]


_, SOUND, MISLEADING = analyses(0)
VALUES = quantities(SOUND).join(quantities(MISLEADING).add_suffix("_2")).assign(n_2=500, f_2=0.25)
Z, Z2 = VALUES["z"].to_numpy(), VALUES["z_2"].to_numpy()


def written(spec):
    pairs = (cell.partition("=") for cell in spec.split())
    return as_written(VALUES, {header: quantity or header for header, _, quantity in pairs})


SAIGE = "CHR=chrom POS=pos Allele1=ref Allele2=alt AF_Allele2=f BETA=beta_2 SE=se_2 Tstat=score_2 p.value=p_2 N=n"


@pytest.mark.parametrize(
    "spec",
    [
        f"{SAIGE} BETA_c=beta SE_c=se Tstat_c=score var_c=info p.value_c=p p.value.NA_c=p_2",
        f"{SAIGE} Tstat_cond=score p.value_cond=p varT_cond=info BETA_cond=beta SE_cond=se",
        "SNP=rsid refA=alt b=beta_2 se=se_2 p=p_2 bC=beta bC_se=se pC=p",
        "variant_id=gtex pval_g=p_2 b_g=beta_2 b_g_se=se_2 pval_gi=p b_gi=beta b_gi_se=se",
        "chrom pos ref alt fg_beta=beta_2 fg_sebeta=se_2 fg_pval=p_2 all_inv_var_meta_beta=beta "
        "all_inv_var_meta_sebeta=se all_inv_var_meta_p=p all_inv_var_het_p=info",
    ],
    ids=["SAIGE", "older SAIGE", "COJO", "tensorQTL", "FinnGen"],
)
def test_a_program_gives_the_analysis_that_it_was_run_for_and_says_so(spec):
    study = Study(written(spec))
    (note,) = study.notes
    assert study.directed and np.allclose(study.z, Z) and "several analyses" in note.text
    other = Study(written(spec), columns=remedies(note)[0])
    assert other.directed and np.allclose(other.z, Z2) and not other.notes


@pytest.mark.parametrize(
    ("spec", "named"),
    [
        ("beta se p est=beta_2 err=se_2", {"beta": "est", "se": "err"}),
        ("beta se p z est=beta_2 pv=p_2", {"beta": "est", "p": "pv"}),
        ("beta se p beta_x=beta_2 se_x=se_2 p_x=p_2", {"se": "se_x"}),
        ("beta se p beta_x=beta_2 se_x=se_2 p_x=p_2", {"p": "p_x"}),
        ("BETA=beta SE=se P=p slope=beta_2 slope_se=se_2 pval_nominal=p_2", {"beta": "slope"}),
        ("beta=beta_2 se p robust=se_2", {"se": "robust"}),
    ],
)
def test_a_named_column_outranks_every_guess(spec, named):
    np.testing.assert_allclose(Study(written(f"rsid {spec}"), columns=named).z, Z2)


def test_a_guessed_p_never_overrules_named_effects():
    table, named = written("rsid est=beta_2 err=se_2 p"), {"beta": "est", "se": "err"}
    with pytest.raises(InputError, match="that you named") as error:
        Study(table, columns=named)
    ignored, obeyed = (Study(table, columns=named | remedy) for remedy in remedies(error.value))
    assert np.allclose(ignored.z, Z2) and np.allclose(abs(obeyed.z), abs(Z))


def test_an_analysis_brings_its_own_alleles_and_sizes():
    table = written(
        "SNP=rsid effect_allele.exposure=a1 other_allele.exposure=a2 effect_allele.outcome=alt "
        "other_allele.outcome=ref beta.exposure=beta1 beta.outcome=beta_2 eaf.exposure=f1 eaf.outcome=f_2 "
        "se.exposure=se se.outcome=se_2 samplesize.exposure=n samplesize.outcome=n_2"
    )
    with pytest.raises(InputError, match=r"beta\.exposure, beta\.outcome"):
        Study(table)
    found = Study(table, columns={"beta": "beta.outcome"}).table
    assert found[["effect_allele", "eaf", "n"]].to_numpy().tolist() == [[alt, 0.25, 500] for alt in VALUES.alt]
    assert Study(table.filter(regex="SNP|exposure")).table["effect_allele"].tolist() == VALUES.a1.tolist()


def test_the_authors_own_effects_go_with_their_own_alleles():
    found = Study(as_written(VALUES, layout("GWAS Catalog, hm_ columns")), columns={"beta": "beta"}).table
    assert found["effect_allele"].tolist() == VALUES.a1.tolist() and np.allclose(found["beta"], VALUES.beta1)


@pytest.mark.parametrize(
    "spec",
    [
        "beta se p HetPVal=info P_HWE=f z_het=z_2 p_het=p_2 p_adj=p_2",
        "Effect=beta StdErr=se P-value=p beta se pval=p",
        "beta se p minor=a1 min_p=p_2",
        "beta_EUR=beta se_EUR=se p_EUR=p",
        "z P_HWE=f",
    ],
)
def test_by_products_and_copies_are_no_second_analysis(spec):
    study = Study(written(f"rsid {spec}"))
    assert np.allclose(study.z, Z) and "analyses" not in str(study.notes)


@pytest.mark.parametrize(
    "spec", ["pvalue_1=p pvalue_2=p_2", "z z_cond=z_2", "BETA=beta SE=se slope=beta_2 slope_se=se_2"]
)
def test_each_analysis_that_is_listed_can_be_chosen(spec):
    with pytest.raises(InputError, match="several analyses") as error:
        Study(written(f"rsid {spec}"))
    sizes = [abs(Study(written(f"rsid {spec}"), columns=remedy).z) for remedy in remedies(error.value)]
    np.testing.assert_allclose(sizes, abs(np.array([Z, Z2])))


def test_effects_labelled_with_an_allele_are_not_taken_for_those_of_alt():
    assert not Study(written("chrom pos ref alt beta_ref=beta se_ref=se")).directed
