"""The joint model: against sums over every category vector, and on loci that are made to mislead it."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from colocnb import LD, InputError, Study, coloc_abf, coloc_joint, read_ld, read_sumstats
from colocnb.coloc import chains, joint_fit
from colocnb.coloc.category_vectors import enumerated, hypothesis_posteriors
from colocnb.coloc.configurations import Priors
from colocnb.coloc.quiet_traits import one_is_quiet
from colocnb.coloc.single_variant import abf_signals
from colocnb.data.simulate import simulate_locus

seeded = settings(max_examples=15, deadline=None, derandomize=True, database=None)


def small_locus(seed, size=4):
    rng = np.random.default_rng(seed)
    r = np.corrcoef(rng.normal(size=(size, 12)) + rng.normal(size=12))
    effects = rng.normal(0, 5, (2, size)) * (rng.random((2, size)) < 0.4)
    z = effects @ r + rng.normal(size=(2, size)) @ np.linalg.cholesky(r).T
    return z, r, rng.uniform(2, 8, (2, size)), rng.uniform(0.2, 3, (2, size))


def table_of(size):
    names = [f"v{j}" for j in range(size)]
    return pd.DataFrame(
        {"chrom": "1", "pos": 1 + np.arange(size), "id": names, "effect_allele": "A", "other_allele": "G"}
    )


def analysed(z, rs, prior_z, panel_size=None, **options):
    """Call `coloc_joint` on studies that have these z-scores, and this effect prior in units of z."""
    table = table_of(z.shape[1])
    studies = [Study(table.assign(beta=z[k] / prior_z[k], se=1 / prior_z[k]), kind="quant", sd_y=1) for k in (0, 1)]
    lds = {id(r): LD(r, False, studies[0].variants, panel_size) for r in rs}
    given = {"prior_sd1": 1, "prior_sd2": 1, "in_sample_ld": not panel_size, "noise_correlation": 0} | options
    return coloc_joint(*studies, lds[id(rs[0])], ld2=lds[id(rs[1])], **given)


def posteriors(result):
    return [result.pp, *(result.variants[name] for name in ("pip1", "pip2", "pip_shared"))]


def brute_force(z, rs, prior_z, priors, weights, c, limit):
    """Return H0 to H4 and three PIPs, from the density of both traits' z under every category vector."""
    noise, mean = np.block([[rs[0], c * rs[0]], [c * rs[0], rs[1]]]), block_diag(*rs)
    vectors, logs = [], []
    for categories in map(np.array, itertools.product(range(4), repeat=z.shape[1])):
        causal = np.array([categories % 2 == 1, categories > 1])
        if causal.sum(axis=1).max() <= limit:
            prior = np.array([1, priors.p1, priors.p2, priors.p12])[categories].prod()
            prior *= (weights / weights.mean(axis=1, keepdims=True))[causal].prod()
            covariance = noise + mean * (causal * prior_z**2).ravel() @ mean
            logs.append(np.log(prior) + multivariate_normal.logpdf(z.ravel(), cov=covariance))
            vectors.append(causal)
    return summed(logs, vectors)


def summed(logs, vectors):
    p, vectors = np.exp(logs - np.max(logs)), np.array(vectors)
    kinds = np.where(vectors.all(axis=1).any(axis=1), 4, vectors.any(axis=2) @ [1, 2])
    return [x / p.sum() for x in (np.bincount(kinds, p, 5), p @ vectors[:, 0], p @ vectors[:, 1], p @ vectors.all(1))]


@settings(seeded, max_examples=12)
@given(
    st.integers(0, 10_000),
    st.sampled_from([0, 0, 0.8, -0.4]),
    st.sampled_from([1, 2, 5]),
    st.sampled_from([Priors(), Priors(0.02, 0.03, 0.005)]),
)
def test_posteriors_match_the_sum_over_category_vectors(seed, c, limit, priors):
    z, r, prior_z, weights = small_locus(seed)
    options = {"p1": priors.p1, "p2": priors.p2, "p12": priors.p12, "weights1": weights[0], "weights2": weights[1]}
    result = analysed(z, (r, r), prior_z, noise_correlation=c, max_effects=limit, **options)
    np.testing.assert_allclose(
        np.concatenate(posteriors(result)),
        np.concatenate(brute_force(z, (r, r), prior_z, priors, weights, c, limit)),
        atol=0.02,
    )


@settings(seeded, max_examples=8)
@given(st.integers(0, 10_000), st.sampled_from([100, 500]))
def test_with_a_panel_posteriors_match_the_sum_under_the_fitted_noise(seed, people):
    """A set's Bayes factor is its strongest variant's own, times the rest's given that one, by normal densities."""
    z, r, prior_z, _ = small_locus(seed)
    fitted, lay_out = [], joint_fit.joint_model
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(joint_fit, "joint_model", lambda *given: fitted.append(lay_out(*given)) or fitted[0])
        result = analysed(z, (r, r), prior_z, people)

    def log_bf(k, causal):
        if not causal.any():
            return 0
        fit, sd = fitted[0].fits[k], np.sqrt(1 + prior_z[k] ** 2)
        own = (z[k] ** 2 - (z[k] / sd) ** 2) / 2 - np.log(sd)
        first, noise = np.where(causal, own, -np.inf).argmax(), fit.tau * (r + np.diag(fit.slack))
        whole, alone = (
            multivariate_normal.logpdf(z[k], cov=noise + r * (chosen * prior_z[k] ** 2) @ r)
            for chosen in (causal, np.arange(4) == first)
        )
        return own[first] + whole - alone

    sets = list(map(np.array, itertools.product([False, True], repeat=4)))
    log_bfs = [[log_bf(k, causal) for causal in sets] for k in (0, 1)]
    vectors = np.array(list(itertools.product(sets, sets)))
    logs = np.log([1, 1e-4, 1e-4, 1e-5])[vectors[:, 0] + 2 * vectors[:, 1]].sum(axis=1) + np.add.outer(*log_bfs).ravel()
    np.testing.assert_allclose(np.concatenate(posteriors(result)), np.concatenate(summed(logs, vectors)), atol=0.02)


@settings(seeded, max_examples=4)
@given(st.integers(0, 10_000))
def test_each_study_may_have_its_own_ld(seed):
    (z, r, prior_z, _), (other_z, other_r, *_) = small_locus(seed), small_locus(seed + 1)
    z[1] = other_z[1]
    exact = brute_force(z, (r, other_r), prior_z, Priors(), np.ones((2, 4)), 0, 5)[0]
    np.testing.assert_allclose(analysed(z, (r, other_r), prior_z).pp, exact, atol=0.02)


def test_the_lessons_listing_matches_brute_force():
    z, r, prior_z, weights = small_locus(3)
    priors = Priors(0.02, 0.03, 0.005)
    exact = brute_force(z, (r, r), prior_z, priors, 0 * weights + 1, 0, 2)
    np.testing.assert_allclose(hypothesis_posteriors(*enumerated(z, r, prior_z**2, priors, 2)), exact[0], atol=1e-9)


def test_the_variants_that_are_kept_stand_for_the_rest():
    """With no signal, H1 and H2 come from the sum over all 3,000 variants, of which a few hundred are fitted."""
    z, r, prior_z = np.random.default_rng(0).normal(size=(2, 3000)), np.eye(3000), np.full((2, 3000), 2.0)
    odds = 1e-4 * np.exp(z**2 * 0.4) / np.sqrt(5)
    result = analysed(z, (r, r), prior_z)
    assert len(result.evidence.fit.kept) < 300
    assert result.pp["H0"] == pytest.approx(1 / np.prod(1 + odds.sum(axis=0) + 1e3 * odds.prod(axis=0)), abs=0.05)


def panel_of(locus, change=None):
    dosages = locus.alleles[:, ::2] + locus.alleles[:, 1::2]
    return LD.from_genotypes(change(dosages) if change else dosages, locus.table1)


@settings(seeded, max_examples=8)
@given(st.integers(0, 1000), st.floats(0, 9), st.sampled_from([150, 152, 200]), st.booleans())
def test_one_effect_per_trait_is_the_single_variant_method(seed, size, second, in_sample):
    locus = simulate_locus({150: 7, 40: 5}, {second: size}, seed=seed)
    options = {"weights1": np.random.default_rng(seed).uniform(0.1, 2, 300), "p12": 3e-6, "noise_correlation": 0}
    studies = locus.study1, locus.study2
    joint = [  # one run has a sampling error of up to 0.02
        coloc_joint(*studies, panel_of(locus), max_effects=1, in_sample_ld=in_sample, seed=run, **options).pp
        for run in range(4)
    ]
    np.testing.assert_allclose(np.mean(joint, axis=0), coloc_abf(*studies, **options).pp, atol=0.04)


@pytest.fixture(scope="module")
def locus():
    return simulate_locus({60: 12, 150: 8}, {240: 11, 150: -8}, n2=20_000, seed=2)


def test_a_weak_shared_signal_is_found_with_its_direction(locus):
    result = coloc_joint(locus.study1, locus.study2, panel_of(locus))
    assert (result.verdict, result.summary["direction"][0]) == ("shared", "opposite")
    found = {(*(signal.acts > 0.5),): signal.credible_set for signal in result.evidence.signals}
    assert 60 in found[True, False] and 240 in found[False, True] and 150 in found[True, True]


def test_a_seed_fixes_the_result_and_the_order_of_the_studies_hardly_matters(locus):
    weak, ld = simulate_locus({150: 9}, {150: 3}, seed=2), panel_of(locus)
    first, again, other = (coloc_joint(weak.study1, weak.study2, ld, seed=seed).pp["H4"] for seed in (0, 0, 1))
    swapped = coloc_joint(weak.study2, weak.study1, ld).pp["H4"]
    assert first == again != other and max(abs(first - other), abs(first - swapped)) < 0.1


@pytest.mark.parametrize("size", [1, 2])
@pytest.mark.parametrize("c", [0, 0.5, None])
def test_tiny_loci_in_perfect_ld_give_probabilities(size, c):
    r = np.ones((size, size))
    result = analysed(np.full((2, size), 9.0), (r, r), np.full((2, size), 5.0), noise_correlation=c)
    assert result.pp["H4"] > 0.99
    np.testing.assert_allclose(result.variants["pip_shared"], 1 / size, atol=0.01)


def test_a_huge_z_does_not_overflow():
    locus = simulate_locus({150: 400}, {150: -150}, n1=10**8, n2=10**8, seed=1)
    result = coloc_joint(locus.study1, locus.study2, panel_of(locus), in_sample_ld=True)
    assert result.verdict == "shared" and len(result.signals) == 1


def test_effects_that_cancel_are_found():
    r = block_diag([[1, 0.97], [0.97, 1]], np.eye(400))
    z = np.array([12 * r[0], 40 * (r[0] - r[1])])
    result = analysed(z, (r, r), np.full(z.shape, 30.0))
    assert np.abs(z[1]).max() < 1.3 and result.verdict == "shared" and result.variants["pip2"][:2].min() > 0.9


def test_chains_that_disagree_say_so(monkeypatch):
    r = np.full((4, 4), 0.7) + 0.3 * np.eye(4)  # variants 0 and 1 explain the same as 2 and 3
    r[0, 1] = r[1, 0] = r[2, 3] = r[3, 2] = 0.4001
    z, starts, start = (
        np.array([30 * (r[0] + r[1]), 12 * r[0]]),
        itertools.cycle([[0, 1], [2, 3]]),
        chains.starting_state,
    )
    monkeypatch.setattr(chains, "starting_state", lambda model, _, most: start(model, [next(starts), [0]], most))
    monkeypatch.setattr(chains, "MOST_WORK", 10_000)
    result = analysed(z, (r, r), np.full(z.shape, 30.0), p12=1e-7, max_effects=2)
    assert result.verdict == "unreliable" and "chains disagree" in str(result)


def neighbours(seed, sizes):
    """Return a locus whose traits have one causal variant each, with an r2 near 0.65, and a panel of 500."""
    r2 = simulate_locus({}, {}, n_haplotypes=10_000, seed=seed).r ** 2
    one, other = divmod(int(np.abs(r2 - 0.65).argmin()), 300)
    locus = simulate_locus({one: sizes[0]}, {other: sizes[1]}, n1=10**6, n2=50_000, n_haplotypes=10_000, seed=seed)
    return locus, panel_of(locus, lambda dosages: dosages[:, :500])


@pytest.mark.parametrize("seed", range(4))
def test_a_strong_lead_keeps_its_own_z_whatever_the_panel(seed):
    locus, ld = neighbours(seed, (110, 25))
    result, alone = coloc_joint(locus.study1, locus.study2, ld), coloc_abf(locus.study1, locus.study2)
    assert result.pp["H4"] < 0.5 and result.verdict != "unreliable"
    np.testing.assert_allclose(result.variants["pip1"], alone.variants["pip1"], atol=0.15)


@pytest.mark.parametrize("lacking", ["study", "panel"])
@pytest.mark.parametrize("seed", range(3))
def test_a_causal_variant_that_a_study_or_the_panel_lacks_is_still_found(seed, lacking):
    locus = simulate_locus({150: 25}, {150: 14}, n2=20_000, seed=seed)
    ld, second, rest = panel_of(locus), locus.study2, np.flatnonzero(locus.r[150] ** 2 < 0.95)
    if lacking == "study":
        second = Study(locus.table2.iloc[rest], sd_y=1)
    result = coloc_joint(locus.study1, second, ld.take(rest) if lacking == "panel" else ld)
    signal = result.signals.iloc[0]
    assert result.verdict == "shared" and "rs1150" in signal["credible_set"] and len(result.signals) == 1
    assert lacking == "study" or result.variants["pip1"].max() == result.variants["pip1"][150] > 0.9


@pytest.mark.parametrize("seed", range(6))
def test_sharing_is_not_denied_where_a_study_has_nothing_near_the_signal(seed):
    locus = simulate_locus({60: 12}, {240: 9}, seed=seed)
    second = Study(locus.table2[150:], sd_y=1)
    result = coloc_joint(locus.study1, second, panel_of(locus))
    assert result.verdict == "inconclusive" and ("could hide" in str(result) or result.pp["H3"] < 0.8)


def test_a_panel_that_is_worse_than_its_size_is_measured():
    locus = simulate_locus({150: 40}, {150: 20}, n_variants=600, n1=200_000, n2=50_000, n_haplotypes=10_000, seed=5)
    boasting = replace(panel_of(locus, lambda dosages: dosages[:, :300]), panel_size=50_000)
    result = coloc_joint(locus.study1, locus.study2, boasting)
    assert (result.verdict, len(result.signals), result.summary["noise_correlation"][0]) == ("shared", 1, 0)


def test_an_effect_far_beyond_the_prior_is_not_split():
    locus = simulate_locus({150: 9}, {150: 30}, n2=600, seed=3)
    table = locus.table2.drop(columns=["p", "n"]).assign(beta=locus.study2.z * 0.07, se=0.07)
    result = coloc_joint(
        locus.study1, Study(table.drop(columns="eaf"), kind="quant", sd_y=1), panel_of(locus), in_sample_ld=True
    )
    assert result.verdict == "shared" and result.variants["pip2"].sum() < 1.2


def test_a_matrix_rounded_to_two_digits_gives_the_same_answer(locus):
    ld = LD.from_matrix(locus.r.round(2), locus.table1)
    result = coloc_joint(locus.study1, locus.study2, ld, in_sample_ld=True)
    assert result.verdict == "shared" and sorted(result.signals["acts_on"]) == ["both", "trait1", "trait2"]


@pytest.mark.parametrize("seed", range(6))
def test_a_shuffled_row_of_the_panel_does_not_fake_sharing(seed):
    locus = simulate_locus({148: 25}, {153: 16}, n2=20_000, seed=seed)
    both = np.minimum(np.abs(locus.study1.z), np.abs(locus.study2.z))
    both[[148, 153]] = 0

    def shuffled(dosages):
        np.random.default_rng(seed).shuffle(dosages[both.argmax()])
        return dosages

    assert both.max() > 4.5
    assert coloc_joint(locus.study1, locus.study2, panel_of(locus, shuffled)).verdict != "shared"


def test_a_flipped_shared_variant_does_not_make_the_locus_distinct(locus):
    table = locus.table2.copy()
    table.loc[150, "beta"] *= -1
    result = coloc_joint(locus.study1, Study(table, sd_y=1), panel_of(locus))
    assert result.verdict != "distinct" and "disagree at rs1150" in str(result)


def test_distinct_is_withheld_where_a_panel_could_hide_a_signal():
    locus = simulate_locus({60: 150}, {240: 10}, n1=10**6, seed=2)
    studies, ld = (locus.study1, locus.study2), replace(panel_of(locus), panel_size=200)
    assert "could hide" in str(hidden := coloc_joint(*studies, ld)) and hidden.verdict == "inconclusive"
    assert coloc_joint(*studies, ld, in_sample_ld=True).verdict == "distinct"


def test_distinct_is_withheld_where_a_trait_has_more_signals_than_allowed():
    locus = simulate_locus({30: 15, 100: 14, 170: 13, 240: 8}, {240: 10}, seed=2)
    few, enough = (coloc_joint(locus.study1, locus.study2, panel_of(locus), max_effects=most) for most in (2, 5))
    assert (few.verdict, enough.verdict) == ("unreliable", "shared") and "max_effects" in str(few)


@pytest.mark.parametrize("said", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_varying_sample_size_makes_no_signals(seed, said):
    locus, rng = simulate_locus({150: 30}, {150: 10}, seed=seed), np.random.default_rng(seed)
    share = np.where(rng.random(300) < 0.6, 1, rng.uniform(0.3, 0.9, 300))
    z = np.sqrt(share) * locus.study1.z + np.sqrt(1 - share) * rng.normal(size=300)
    se = locus.table1["se"] / np.sqrt(share)
    study = Study(locus.table1.drop(columns="p").assign(beta=z * se, se=se, n=50_000 * (share if said else 1)), sd_y=1)
    result = coloc_joint(study, locus.study2, panel_of(locus))
    assert result.verdict == "shared" and len(result.signals) == 1 and "disagree" not in str(result)
    assert result.signals1.agreement.inflation < 1


def test_a_qtl_that_explains_half_the_variance_is_one_signal():
    locus, rng = simulate_locus({}, {}, n_haplotypes=4000, seed=4), np.random.default_rng(4)
    dosages = locus.alleles[:, ::2] + locus.alleles[:, 1::2]
    trait = dosages[150] / dosages[150].std() + rng.normal(size=2000)
    correlation = np.corrcoef(dosages, trait)[-1, :-1]
    z, ld = correlation * np.sqrt(1998 / (1 - correlation**2)), replace(panel_of(locus), panel_size=None)
    table = locus.table1.drop(columns=["p", "n", "eaf"]).assign(beta=z * 0.01, se=0.01)
    raw, straight = (
        coloc_joint(Study(table, kind="quant", sd_y=1, n=n), locus.study2, ld, in_sample_ld=True) for n in (None, 2000)
    )
    assert len(straight.signals) == 1 and raw.signals1.agreement.notes and not straight.signals1.agreement.notes
    fit = straight.evidence.fit
    assert fit.estimate(fit.signals[0], 0, 150).effect == pytest.approx(z[150])


def test_a_weight_of_zero_rules_a_variant_out_without_blaming_the_ld(locus):
    weights = 1.0 * (np.arange(300) != 150)
    result = coloc_joint(locus.study1, locus.study2, panel_of(locus), weights1=weights, weights2=weights)
    assert result.variants["pip1"][150] == result.variants["pip2"][150] == 0 and "left out" not in str(result)


def test_weights_of_zero_everywhere_are_refused(locus):
    with pytest.raises(InputError, match="weights are zero"):
        coloc_joint(locus.study1, locus.study2, panel_of(locus).take(np.arange(1, 300)), weights1=np.eye(300)[0])


@seeded
@given(st.integers(0, 1000), st.floats(0, 4))
def test_a_quiet_pair_is_neither_shared_nor_distinct(seed, size):
    locus = simulate_locus({60: 12, 150: 8}, {150: size}, seed=seed)
    quiet = one_is_quiet(abf_signals(locus.study1), abf_signals(locus.study2), Priors())
    assert not quiet or coloc_joint(locus.study1, locus.study2, panel_of(locus)).pp.iloc[3:].max() < 0.8


def test_the_weak_shared_signal_on_real_ld(shared):
    people = pd.read_csv(shared / "data/haplotypes/1kg_p3_samples.panel", sep="\t").query("super_pop == 'EUR'")
    ld = read_ld(shared / "data/haplotypes/1kg_p3_chr1_11.70-11.84Mb.vcf.gz", samples=people["sample"].tolist())
    studies = [read_sumstats(shared / f"reference/susie/trait{k}.tsv", sd_y=1) for k in (1, 2)]
    for in_sample in (True, False):
        result = coloc_joint(*studies, ld, in_sample_ld=in_sample)
        assert result.verdict == "shared" and sorted(result.signals["acts_on"]) == ["both", "trait1", "trait2"]
