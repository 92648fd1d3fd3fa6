"""Bayes factors for studies of the same people, and estimates of their noise's correlation."""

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
from colocnb.coloc.shared_noise import correlated_log_sums, noise_from_genome, noise_from_ld, noise_sums, rough_noise
from colocnb.coloc.windows import Windows
from colocnb.data.simulate import simulate_haplotypes, simulate_locus

ALLELES = simulate_haplotypes(600, 5000, seed=12)[0]
PEOPLE = ALLELES[:, ::2] + ALLELES[:, 1::2]
R = np.corrcoef(PEOPLE[:, 500:])
ROOT = np.linalg.cholesky(R + 1e-9 * np.eye(600))
WINDOWS = {"exact": Windows(LD.from_matrix(R)), "panel": Windows(LD.from_genotypes(PEOPLE[:, :500]))}
PRIOR_Z = np.full(600, 6.0)
seeds, scores, variances = st.integers(0, 10_000), st.floats(-40, 40), st.floats(0, 500)


def pairs(rng, c, count):
    return np.linalg.cholesky([[1, c], [c, 1]]) @ rng.normal(size=(2, count))


def draw(rng, c, effects1, effects2):
    means = [np.array(list(effects.values())) @ R[list(effects)] for effects in (effects1, effects2)]
    return np.array(means) + pairs(rng, c, 600) @ ROOT.T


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
        windows = WINDOWS["exact"] if exact else Windows(LD.from_genotypes(PEOPLE[:, rng.choice(2500, 500)]))
        z = draw(rng, c, {100: 15, 300: 8}, {100: np.copysign(10, c), 500: -6})
        found.append(noise_from_ld(*z, windows).value)
    assert np.median(found) == pytest.approx(c, abs=0.06) and np.mean(np.sign(found) == np.sign(c)) > 0.9


@pytest.mark.parametrize(
    "ld",
    [
        WINDOWS["panel"].ld,
        LD.from_matrix(R, panel_size=500),
        LD.from_matrix(np.corrcoef(PEOPLE[:, :150]), panel_size=500),
    ],
    ids=["a panel", "better than its size", "worse than its size"],
)
def test_a_strong_shared_signal_and_a_panel_do_not_fake_a_correlation(ld):
    rng, windows = np.random.default_rng(2), Windows(ld)
    loci = [draw(rng, 0, {row: 30}, {row: 15}) for row in rng.choice(600, 30)]
    assert not any(noise_from_ld(*z, windows).value for z in loci)


def test_skipped_variants_do_not_count():
    z, skip = draw(np.random.default_rng(3), 0.5, {100: 15}, {100: 10}), np.arange(600) == 101
    clean = noise_from_ld(*z, WINDOWS["exact"], skip=skip)
    assert clean.value and noise_from_ld(*np.where(skip, -50, z), WINDOWS["exact"], skip=skip) == clean


def test_z_scores_without_noise_give_no_estimate():
    assert noise_from_ld(9 * R[100], 7 * R[100], WINDOWS["exact"]).value == 0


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


@pytest.mark.parametrize("seed", range(3))
def test_the_joint_model_tells_two_strong_effects_from_one_despite_shared_noise(seed):
    rng, variants = np.random.default_rng(seed), pd.DataFrame({"id": [f"v{row}" for row in range(600)]})
    panel = LD.from_genotypes(PEOPLE[:, :500], variants)
    for effects2, truth in (({400: -9}, "H3"), ({100: 9}, "H4")):
        tables = [variants.assign(beta=0.02 * z, se=0.02) for z in draw(rng, 0.8, {100: 12}, effects2)]
        result = coloc_joint(*(Study(table, kind="quant", sd_y=1) for table in tables), panel)
        assert result.pp[truth] > 0.8 and result.summary["noise_correlation"][0] == pytest.approx(0.8, abs=0.15)
