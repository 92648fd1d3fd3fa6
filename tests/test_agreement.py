"""Wrong z-scores are named and left out, and true effects are kept."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from colocnb import LD, InputError, Study, coloc_joint, finemap_susie
from colocnb.coloc.agreement import agreement
from colocnb.data.simulate import simulate_haplotypes

ALLELES = simulate_haplotypes(300, 5000, seed=11)[0]
PEOPLE = ALLELES[:, ::2] + ALLELES[:, 1::2]
R = np.corrcoef(PEOPLE[:, 500:])
ROOT = np.linalg.cholesky(R + 1e-9 * np.eye(300))
LDS = {"exact": LD.from_matrix(R), "panel": LD.from_genotypes(PEOPLE[:, :500])}
STEPS = np.abs(np.subtract.outer(range(60), range(60)))
seeds, each_ld = st.integers(0, 10_000), pytest.mark.parametrize("ld", LDS.values(), ids=LDS)


def draw(rng, rows, effects, r=R):
    root = ROOT if r is R else np.linalg.cholesky(r)
    return np.asarray(effects) @ r[rows] + root @ rng.normal(size=len(r))


@each_ld
def test_true_signals_of_any_strength_agree(ld):
    for seed, size in enumerate(np.linspace(0, 100, 25)):
        rng = np.random.default_rng(seed)
        assert not agreement(draw(rng, rng.choice(300, 3), [size, -size / 2, 5]), ld).notes, seed


@each_ld
def test_a_turned_sign_is_found_and_nothing_else(ld):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        z = draw(rng, rng.choice(300, 2), [20, 8])
        wrong = rng.choice(np.flatnonzero((np.abs(z) > 4) & ((np.abs(R) > 0.7).sum(axis=1) > 3)))
        z[wrong] *= -1
        found = agreement(z, ld)
        assert np.flatnonzero(found.outlier).tolist() == [wrong] and not found.gross, seed


@each_ld
@settings(max_examples=25)
@given(seeds)
def test_the_panel_row_of_another_variant_is_found(ld, seed):
    rng = np.random.default_rng(seed)
    z, rows = draw(rng, [causal := rng.integers(300)], [15]), np.arange(300)
    assume((np.abs(R[causal]) > 0.8).sum() > 2)
    rows[wrong := rng.choice(np.flatnonzero(np.abs(R[causal]) < 0.1))] = causal
    assert np.flatnonzero(agreement(z, ld.take(rows)).outlier).tolist() == [wrong]


@pytest.mark.parametrize(
    "ld", ["exact", pytest.param("panel", marks=pytest.mark.xfail(reason="about one such pair in ten loses a variant"))]
)
def test_effects_that_oppose_each_other_are_kept(ld):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        pair = rng.choice(np.argwhere(np.abs(R - 0.8) < 0.02))
        found = agreement(draw(rng, pair, [30, -30]), LDS[ld])
        assert not found.outlier[pair].any() and not found.gross, seed


@pytest.mark.parametrize("r", [0.8**STEPS, np.where(STEPS, 0.8, 1)], ids=["fading", "equal"])
def test_opposite_effects_are_fine_mapped_though_no_z_is_large(r):
    z = draw(np.random.default_rng(0), [30, 31], [30, -30], r)
    table = pd.DataFrame({"id": [f"v{row}" for row in range(60)], "z": z, "n": 1e6})
    mapped = finemap_susie(Study(table), LD.from_matrix(r, table), in_sample_ld=True)
    assert sorted(map(list, mapped.credible_sets)) == [["v30"], ["v31"]] and mapped.summary["reliable"].all()


def test_a_pair_with_no_other_neighbour_is_believed_with_exact_ld():
    r = np.eye(60)
    r[30, 31] = r[31, 30] = 0.8
    assert not agreement(draw(np.random.default_rng(0), [30, 31], [30, -30], r), LD.from_matrix(r)).notes


@pytest.mark.parametrize("size", [6, 10, 40])
def test_a_turned_sign_in_such_a_pair_is_named_with_a_panel(size):
    rng = np.random.default_rng(0)
    first = rng.permutation(PEOPLE[150])
    people = np.vstack([first, np.where(rng.random(len(first)) < 0.8, first, rng.permutation(first)), PEOPLE])
    z = draw(rng, [0], [size], np.corrcoef(people[:, 500:]) + 1e-9 * np.eye(302))
    z[1] *= -1
    found = agreement(z, LD.from_genotypes(people[:, :500]))
    assert np.flatnonzero(found.outlier).tolist() in ([0], [1], [0, 1])  # nothing says which of the two is wrong


@pytest.mark.parametrize("z", [[0.0], [9.0], [0.0, 0.0], [9.0, 1.0]])
def test_tiny_loci_agree(z):
    assert not agreement(np.array(z), LD.from_matrix(np.eye(len(z)))).notes


def test_impossible_correlations_are_refused():
    with pytest.raises(InputError, match="contradict each other"):
        agreement(np.ones(3), LD.from_matrix([[1, 0.9, 0.9], [0.9, 1, -0.9], [0.9, -0.9, 1]]))


@pytest.mark.parametrize("in_sample", [True, False])
def test_the_flipped_allele_of_susier_is_named_and_is_no_signal(in_sample, shared):
    folder = shared / "data/loci/susier_flip"
    ld = LD.from_matrix(pd.read_csv(folder / "ld.tsv.gz", sep="\t", index_col=0))
    mapped = finemap_susie(Study(pd.read_csv(folder / "z.tsv", sep="\t")), ld, in_sample_ld=in_sample)
    assert len(mapped.credible_sets) == 1 and "v158" not in mapped.credible_sets[0]
    assert any("disagree at v158: 1 left out" in note.text for note in mapped.notes)


@pytest.mark.parametrize("both", [False, True], ids=["one study", "both studies"])
def test_the_joint_model_leaves_out_the_flipped_allele_of_susier(both, shared):
    folder = shared / "data/loci/susier_flip"
    table, ld = pd.read_csv(folder / "z.tsv", sep="\t"), pd.read_csv(folder / "ld.tsv.gz", sep="\t", index_col=0)
    r = ld.to_numpy()
    z = draw(np.random.default_rng(0), [50], [15], r + 1e-3 * np.eye(200))
    z[157] *= -1 if both else 1
    studies = (Study(one, kind="quant", sd_y=1) for one in (table, table.assign(beta=z / 100)))
    result = coloc_joint(*studies, LD.from_matrix(ld))
    assert result.verdict == "shared" and len(result.signals) == 1 and "v158" not in result.signals["credible_set"][0]
    assert any("disagree at v158: 1 left out" in note.text for note in result.notes)


@settings(max_examples=25)
@given(seeds)
def test_a_causal_variant_in_ld_with_nothing_is_kept(seed):
    rng = np.random.default_rng(seed)
    panel, z = rng.binomial(2, 0.3, size=(1000, 250)), rng.normal(size=1000)
    z[500] += 20
    assert not agreement(z, LD.from_genotypes(panel)).notes
