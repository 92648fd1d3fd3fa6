"""Bayes factors for studies of the same people, and estimates of their noise's correlation."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from colocnb import LD, InputError, Study, coloc_abf, coloc_joint
from colocnb.coloc.bayes_factor import log_abf
from colocnb.coloc.configurations import Priors
from colocnb.coloc.posterior import log_sums, posterior, weighted
from colocnb.coloc.same_people import correlated_log_bfs
from colocnb.coloc.shared_noise import correlated_log_sums, noise_from_genome, noise_sums, rough_noise
from colocnb.data.simulate import simulate_haplotypes, simulate_locus

ALLELES = simulate_haplotypes(600, 5000, seed=12)[0]
PEOPLE = ALLELES[:, ::2] + ALLELES[:, 1::2]
R = np.corrcoef(PEOPLE[:, 500:])
ROOT = np.linalg.cholesky(R + 1e-9 * np.eye(600))
VARIANTS = pd.DataFrame({"id": [f"v{row}" for row in range(600)], "effect_allele": "A", "other_allele": "G"})
EXACT, PANEL = LD.from_matrix(R, VARIANTS), LD.from_genotypes(PEOPLE[:, :500], VARIANTS)
PRIOR_Z = np.full(600, 6.0)
seeds, scores, variances = st.integers(0, 10_000), st.floats(-40, 40), st.floats(0, 500)


def pairs(rng, c, count):
    return np.linalg.cholesky([[1, c], [c, 1]]) @ rng.normal(size=(2, count))


def draw(rng, c, effects1, effects2):
    means = [np.array(list(effects.values())) @ R[list(effects)] for effects in (effects1, effects2)]
    return np.array(means) + pairs(rng, c, 600) @ ROOT.T


def studies(z):
    return [Study(VARIANTS.iloc[: len(one)].assign(beta=0.02 * one, se=0.02), kind="quant", sd_y=1) for one in z]


def correlation_found(z, ld):
    return coloc_joint(*studies(z), ld, in_sample_ld=ld is EXACT).summary["noise_correlation"].fillna(0)[0]


@given(scores, scores, variances, variances, st.floats(-0.95, 0.95))
def test_bayes_factors_are_ratios_of_normal_densities(z1, z2, w1, w2, c):
    noise = np.array([[1, c], [c, 1]])
    logs = [multivariate_normal(cov=noise + np.diag(w)).logpdf([z1, z2]) for w in ([0, 0], [w1, 0], [0, w2], [w1, w2])]
    np.testing.assert_allclose(correlated_log_bfs(z1, z2, w1, w2, c), np.array(logs[1:]) - logs[0], atol=1e-6)


@settings(max_examples=20)
@given(seeds)
def test_independent_noise_gives_the_usual_sums_with_any_weights(seed):
    rng = np.random.default_rng(seed)
    z, weights = draw(rng, 0, {100: 30}, {rng.integers(90, 110): -7}), rng.integers(3, size=(2, 600)).astype(float)
    usual = [weighted(log_abf(one, 1, PRIOR_Z), weight) for one, weight in zip(z, weights, strict=True)]
    sums, given_h4 = correlated_log_sums(*z, PRIOR_Z, PRIOR_Z, 0, weights1=weights[0], weights2=weights[1])
    np.testing.assert_allclose(sums, log_sums(*usual))
    np.testing.assert_allclose(given_h4, sum(usual), atol=1e-9)


@settings(max_examples=20)
@given(seeds, st.floats(-0.9, 0.9))
def test_the_order_of_studies_and_the_counted_allele_do_not_matter(seed, c):
    rng = np.random.default_rng(seed)
    (z1, z2), sign = draw(rng, c, {100: 6}, {103: 5}), rng.choice([-1, 1], 600)
    sums = correlated_log_sums(z1, z2, PRIOR_Z, PRIOR_Z, c)[0]
    np.testing.assert_allclose(
        correlated_log_sums(z2, sign * z1, PRIOR_Z, PRIOR_Z, c, sign=sign)[0][[1, 0, 2, 3]], sums
    )


@pytest.mark.parametrize("c", [-0.8, 0.8])
@pytest.mark.parametrize(
    ("effects2", "truth"), [({}, 1), ({400: 9}, 3), ({400: -30}, 3), ({100: 12}, 4), ({100: -12}, 4), ({100: 100}, 4)]
)
def test_clear_loci_get_the_right_hypothesis(c, effects2, truth):
    z = draw(np.random.default_rng(0), c, {100: 12}, effects2)
    assert posterior(correlated_log_sums(*z, PRIOR_Z, PRIOR_Z, c)[0], Priors())[truth] > 0.8


def enumerated(z, c):
    """The posterior for unlinked variants, from the normal density of all the z-scores under each configuration."""
    size, odds, weights = z.shape[1], Priors(), np.zeros(5)
    for i, j in product([None, *range(size)], repeat=2):
        effects = np.array([np.arange(size) == i, np.arange(size) == j]).ravel() * (0.15 / 0.02) ** 2
        density = multivariate_normal(cov=np.kron([[1, c], [c, 1]], np.eye(size)) + np.diag(effects)).pdf(z.ravel())
        hypothesis = 4 if i == j is not None else (i is not None) + 2 * (j is not None)
        weights[hypothesis] += density * [1, odds.p1, odds.p2, odds.p1 * odds.p2, odds.p12][hypothesis]
    return weights / weights.sum()


def test_two_unlinked_peaks_are_distinct_though_the_noise_is_shared():
    z = np.array([[4.0, 0], [0, 8]])
    pp = coloc_abf(*studies(z), noise_correlation=0.8).pp
    np.testing.assert_allclose(pp, enumerated(z, 0.8), atol=1e-9)
    assert pp["H3"] > 0.99


@settings(max_examples=15)
@given(seeds, st.floats(-0.9, 0.9))
def test_the_posterior_of_unlinked_variants_matches_enumeration(seed, c):
    """Where the stronger trait's other z-scores are no larger than noise, nothing hints at LD."""
    rng = np.random.default_rng(seed)
    z = rng.uniform(-1, 1, (2, 3))
    z[0, 0], z[1, rng.integers(3)] = rng.uniform(15, 20), rng.uniform(-5, 5)
    np.testing.assert_allclose(coloc_abf(*studies(z), noise_correlation=c).pp, enumerated(z, c), atol=1e-6)


@pytest.mark.parametrize("c", [1, -1.5, np.nan])
def test_an_impossible_correlation_is_refused(c):
    with pytest.raises(InputError, match="between -1 and 1"):
        correlated_log_sums(PRIOR_Z, PRIOR_Z, PRIOR_Z, PRIOR_Z, c)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("c", [-0.8, 0, 0.8])
def test_ld_reveals_the_correlation_beside_shared_signals(exact, c):
    rng = np.random.default_rng(1)
    found = []
    for _ in range(20):  # one panel's error would move every estimate alike
        ld = EXACT if exact else LD.from_genotypes(PEOPLE[:, rng.choice(2500, 500)], VARIANTS)
        z = draw(rng, c, {100: 15, 300: 8}, {100: np.copysign(10, c), 500: -6})
        found.append(correlation_found(z, ld))
    assert np.median(found) == pytest.approx(c, abs=0.06) and np.mean(np.sign(found) == np.sign(c)) > 0.9


@pytest.mark.parametrize(
    "ld",
    [
        PANEL,
        LD.from_matrix(R, VARIANTS, panel_size=500),
        LD.from_matrix(np.corrcoef(PEOPLE[:, :150]), VARIANTS, panel_size=500),
    ],
    ids=["a panel", "better than its size", "worse than its size"],
)
def test_a_strong_shared_signal_and_a_panel_do_not_fake_a_correlation(ld):
    rng = np.random.default_rng(2)
    loci = [draw(rng, 0, {row: 30}, {row: 15}) for row in rng.choice(600, 30)]
    rows = pd.concat(coloc_joint(*studies(z), ld).summary for z in loci).query("verdict != 'unreliable'")
    assert len(rows) >= 15 and not rows["noise_correlation"].any()


def test_a_row_that_is_wrong_in_both_studies_is_not_taken_for_shared_noise():
    z = draw(np.random.default_rng(3), 0.5, {100: 15}, {100: 10})
    found, row = [], np.argsort(-np.abs(R[100]))[3]
    for size in (5, 10):
        z[:, row] = -np.sign(R[100, row]) * size
        found.append(correlation_found(z, EXACT))
    assert found == pytest.approx([0.5, 0.5], abs=0.15)


def test_z_scores_without_noise_give_no_estimate():
    assert correlation_found([9 * R[100], 7 * R[100]], EXACT) == 0


@pytest.mark.parametrize("c", [-0.4, 0, 0.8])
def test_a_genome_gives_the_correlation_despite_signals_ld_and_inflation(c):
    rng = np.random.default_rng(4)
    z = np.repeat(1.2 * pairs(rng, c, 50_000), 4, axis=1)
    z[:, :2000] += rng.normal(scale=20, size=2000)
    z[0, 5000] = np.nan
    found = noise_from_genome(sum(noise_sums(*block) for block in np.array_split(z, 7, axis=1)))
    assert found.value == pytest.approx(c, abs=0.02) and 0 < found.error < 0.01


def test_too_little_genome_settles_nothing():
    z = pairs(np.random.default_rng(5), 0.8, 100_000)
    for part in (z[:, :0], z[:, :5000], z + 8):
        assert noise_from_genome(noise_sums(*part)) is None


def test_doubt_falls_on_shared_noise_and_spares_shared_signals():
    rng, doubted = np.random.default_rng(6), {0: [], 0.8: []}
    for c, effects in [(0, {100: 5}), (0.8, {100: 2.5})] * 600:
        z = draw(rng, c, {100: effects[100] + 0.5}, effects)
        if posterior(log_sums(*log_abf(z, 1, PRIOR_Z)), Priors())[4] >= 0.8:
            noise = rough_noise(*z, PRIOR_Z, PRIOR_Z)
            doubted[c].append(bool(noise and noise.doubt(Priors())))
    assert min(map(len, doubted.values())) > 20 and np.mean(doubted[0]) < 0.02 and np.mean(doubted[0.8]) > 0.3


def noisy_tables():
    """Two traits with no causal variant, whose common noise peaks high enough to look shared."""
    locus = simulate_locus({}, {}, seed=14)
    z1, z2 = locus.study1.z, 0.8 * locus.study1.z + 0.6 * locus.study2.z + 1.5 * locus.r[39]
    return [locus.table1.assign(beta=z * 0.03, se=0.03).drop(columns=["p", "n"]) for z in (z1, z2)]


def verdict_of(*tables, **options):
    return coloc_abf(*(Study(table, kind="quant", sd_y=1) for table in tables), **options).verdict


def test_shared_is_withheld_however_the_files_name_their_alleles():
    first, second = noisy_tables()
    turned = second.rename(columns={"effect_allele": "other_allele", "other_allele": "effect_allele"})
    mixed = pd.concat([second[::2], turned.assign(beta=-turned["beta"], eaf=1 - turned["eaf"])[1::2]])
    bare = [table[["id", "beta", "se"]] for table in (first, second)]
    assert [verdict_of(*pair) for pair in ((first, second), (first, mixed), bare)] == ["inconclusive"] * 3
    assert verdict_of(first, second, noise_correlation=0) == "shared"
    assert verdict_of(first, mixed, noise_correlation=0.8) == "no_signal"


@cache
def two_effects_and_one(seed):
    rng = np.random.default_rng(seed)
    return [coloc_joint(*studies(draw(rng, 0.8, {100: 12}, effects)), PANEL) for effects in ({400: -9}, {100: 9})]


@pytest.mark.parametrize("seed", range(3))
def test_the_joint_model_tells_two_strong_effects_from_one_despite_shared_noise(seed):
    two, one = two_effects_and_one(seed)
    assert two.pp["H3"] > 0.8 and one.pp["H4"] > 0.8


def test_one_locus_and_a_panel_give_about_the_right_correlation():
    """One estimate has a standard error near 0.1, so the median of ten is judged."""
    found = [[result.summary["noise_correlation"][0] for result in two_effects_and_one(seed)] for seed in range(10)]
    np.testing.assert_allclose(np.median(found, axis=0), 0.8, atol=0.15)
