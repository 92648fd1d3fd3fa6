"""What the joint model allows for a panel's errors, judged by the answers and intervals that a user reads."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from colocnb import LD, Study, coloc_joint, coloc_traits
from colocnb.coloc.prediction import SLACK
from colocnb.coloc.scores import Scores
from colocnb.data.align import LDView
from colocnb.data.simulate import simulate_haplotypes

ALLELES = simulate_haplotypes(300, 10_000, spacing=100, seed=3)[0]
PEOPLE = ALLELES[:, ::2] + ALLELES[:, 1::2]
R = np.corrcoef(PEOPLE[:, 1000:])
ROOT = np.linalg.cholesky(R + 1e-9 * np.eye(300))
VARIANTS = pd.DataFrame({"id": [f"v{row}" for row in range(300)], "effect_allele": "A", "other_allele": "G"})


def studies(rng, effects1, effects2, c=0.0):
    noise = np.linalg.cholesky([[1, c], [c, 1]]) @ rng.normal(size=(2, 300)) @ ROOT.T
    z = noise + [np.array(list(effects.values())) @ R[list(effects)] for effects in (effects1, effects2)]
    return [Study(VARIANTS.assign(beta=0.01 * one, se=0.01), kind="quant", sd_y=1) for one in z]


def panel(people, claimed=None):
    return replace(LD.from_genotypes(PEOPLE[:, :people], VARIANTS), panel_size=claimed or people)


def test_a_foreign_row_with_a_modest_z_in_both_traits_is_no_shared_signal():
    """Both causal variants lend the row a z near 7, which an effect would explain as well as an error."""
    lent = np.abs(np.abs(R) - 0.3) < 0.03
    calls = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        one, other, row = next(
            (one, other, rng.choice(rows))
            for one, other in rng.integers(300, size=(5000, 2))
            if abs(R[one, other]) < 0.4 and len(rows := np.flatnonzero(lent[one] & lent[other]))
        )
        people = PEOPLE[:, :500].copy()
        rng.shuffle(people[row])
        calls.append(coloc_joint(*studies(rng, {one: 24}, {other: 24}), LD.from_genotypes(people, VARIANTS)).verdict)
    assert "shared" not in calls and calls.count("distinct") >= 9, calls


def test_a_panel_that_overstates_its_size_does_not_narrow_the_interval():
    pair = studies(np.random.default_rng(0), {50: 80, 250: 40}, {250: 40})
    honest, boasting = (coloc_joint(*pair, panel(300, claimed)).summary["se1"][0] for claimed in (300, 100_000))
    assert boasting == pytest.approx(honest, rel=0.4)


def test_a_panels_error_in_one_study_is_not_taken_out_of_another_of_the_same_people():
    for seed in range(4):
        pair = studies(np.random.default_rng(seed), {50 + 50 * seed: 120}, {}, c=0.8)
        assert coloc_joint(*pair, panel(300), noise_correlation=0.8).variants["pip2"].sum() < 0.5, seed


def tissues_correlation(seed, c, sizes):
    """Return the median estimate of the correlation of their noise, for 16 tissues with these effects."""
    rng = np.random.default_rng(seed)
    z = (np.sqrt(c) * rng.normal(size=300) + np.sqrt(1 - c) * rng.normal(size=(16, 300))) @ ROOT.T
    z += sizes @ R[[50, 150, 250]]
    tissues = {f"t{k}": Study(VARIANTS.assign(beta=0.01 * one, se=0.01), sd_y=1) for k, one in enumerate(z)}
    return np.median(coloc_traits(tissues, panel(500)).noise_correlation.to_numpy()[np.triu_indices(16, 1)])


@pytest.mark.parametrize("seed", range(3))
def test_tissues_from_the_same_donors_reveal_a_correlation_that_no_pair_could(seed):
    assert tissues_correlation(seed, 0.3, np.array([0, 7, 0])) == pytest.approx(0.3, abs=0.12)


@pytest.mark.parametrize("seed", range(3))
def test_weak_effects_in_many_tissues_are_not_correlated_noise(seed):
    assert tissues_correlation(seed, 0, np.vstack([np.full(3, 9), np.full((15, 3), 3.5)])) == 0


def test_no_verdict_rests_on_what_is_left_when_the_peak_contradicts_its_ld():
    one, two = studies(np.random.default_rng(0), {150: 8}, {150: 8})
    table = VARIANTS.assign(beta=0.01 * one.z, se=0.01)
    table.loc[np.abs(R[150] - 0.9).argmin(), "beta"] = -0.2
    result = coloc_joint(Study(table, sd_y=1), two, panel(500))
    assert result.verdict == "unreliable" and "1 left out" in str(result)


@pytest.mark.parametrize("number", range(7))
def test_the_loci_that_misled_the_first_joint_model(number, shared, cli, monkeypatch):
    case = pd.read_csv(shared / "faults/0.2.0/cases.tsv", sep="\t").iloc[number]
    monkeypatch.chdir(shared / "faults/0.2.0" / case["case"])
    row = cli(*case["arguments"].split()).table.iloc[0]
    for column, pattern in (condition.split("=") for condition in case["expect"].split()):
        assert re.fullmatch(pattern, str(row[column])), case["case"]


def test_an_interval_allows_for_a_neighbouring_signal_that_may_or_may_not_be_there():
    """Without the neighbour the effect is 12 + 0.6 x size, give or take 1. With it, it is 12."""
    near, errors = int(np.abs(R[150] - 0.6).argmin()), []
    for size in np.arange(5, 6.5, 0.15):
        z = 12 * R[150], 12 * R[150] + size * R[near]
        pair = [Study(VARIANTS.assign(beta=0.01 * one, se=0.01), kind="quant", sd_y=1) for one in z]
        result = coloc_joint(*pair, LD.from_matrix(R, VARIANTS), in_sample_ld=True)
        if 0.15 < (chance := result.variants["pip2"].sum() - 1) < 0.45:
            errors.append([result.summary["se2"][0] / 0.01, np.sqrt(1 + chance * (0.6 * size) ** 2)])
    assert errors
    np.testing.assert_allclose(*np.transpose(errors), rtol=0.25)


@pytest.mark.parametrize("seed", range(4))
def test_a_peak_with_only_weak_neighbours_is_not_thrown_out_for_the_panels_chance_ld(seed):
    rng, people = np.random.default_rng(seed), PEOPLE.copy()
    people[150] = np.where(rng.random(5000) < 0.45, people[150], rng.permutation(people[150]))
    r = np.corrcoef(people[:, 1000:])
    z = rng.multivariate_normal(np.zeros(300), r, 2) + np.array([30 * r[150] + 20 * r[40], 20 * r[150]])
    pair = [Study(VARIANTS.assign(beta=0.01 * one, se=0.01), kind="quant", sd_y=1) for one in z]
    result = coloc_joint(*pair, LD.from_genotypes(people[:, :500], VARIANTS))
    assert result.verdict == "shared" and "left out" not in str(result)


@pytest.mark.parametrize("seed", range(4))
def test_a_second_signal_is_found_among_variants_that_are_not_linked_at_all(seed):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(2, 300)) + np.array([[12, 8], [0, 8]]) @ np.eye(300)[[10, 150]]
    pair = [Study(VARIANTS.assign(beta=0.01 * one, se=0.01), kind="quant", sd_y=1) for one in z]
    result = coloc_joint(*pair, LD.from_genotypes(rng.binomial(2, 0.3, (300, 500)), VARIANTS))
    assert (result.verdict, len(result.signals)) == ("shared", 2)


def test_an_effect_beside_a_near_twin_has_the_error_that_each_variants_own_noise_gives():
    """The expected error is the scatter of the estimate over draws of z, each with a slack of its own."""
    r, rng = np.array([[1, 0.995], [0.995, 1]]), np.random.default_rng(0)
    view = LDView.of(LD.from_matrix(r, panel_size=10_000))
    draws = rng.multivariate_normal(6 * r[0], r + SLACK * np.eye(2), 400)
    effect, error = np.transpose([Scores(z, np.ones(2), np.full(2, 9.0), view).effects([0])[:, 1] for z in draws])
    assert 0.7 < error.mean() / effect.std() < 1.2
