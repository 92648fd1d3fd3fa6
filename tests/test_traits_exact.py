"""`coloc_traits` against a list of every category vector, whose prior and likelihood are written afresh here."""

from copy import copy
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.special import softmax

from colocnb import LD, Study, coloc_traits
from colocnb.coloc.pipeline import Trait
from colocnb.coloc.settings import Settings
from colocnb.coloc.traits import fit_together

R = np.array([[1, 0.85, -0.4, 0.1], [0.85, 1, -0.5, 0.1], [-0.4, -0.5, 1, 0.3], [0.1, 0.1, 0.3, 1]])
VARIANTS = pd.DataFrame({"id": ["rs1", "rs2", "rs3", "rs4"]})
SE, P1, P12 = 0.03, 1e-3, 2e-4  # the effect prior is then 0.15 / SE = 5 standard errors


def in_turn(hits, g):
    """Weigh a set by visiting its traits in turn: after m hits in k, the next is hit with probability m / (k + g)."""
    first = hits.index(True)
    chances = [sum(hits[:k]) / (k + g) for k in range(first + 1, len(hits))]
    return np.prod([p if hit else 1 - p for p, hit in zip(chances, hits[first + 1 :], strict=True)]) / (first + g)


def prior_odds(acts, groups):
    members = [[acts[k] for k in group] for group in groups]
    if not any(acts):
        return 1
    odds = (P1 + P12) * P1 / P12 * in_turn([any(hits) for hits in members], P1 / P12)
    for hits in filter(any, members):
        odds *= in_turn(hits, 5) / sum(in_turn(one, 5) for one in product([False, True], repeat=len(hits)) if any(one))
    return odds


def listed(z, noise, groups):
    """Return every vector, as vectors x traits x variants, and its posterior probability."""
    traits = len(z)
    sets = [hits for hits in product([False, True], repeat=4) if sum(hits) <= 2]
    vectors = np.array(list(product(sets, repeat=traits)))
    odds = np.array([prior_odds(acts, groups) for acts in product([False, True], repeat=traits)])
    log_prior = np.log(odds[2 ** np.arange(traits)[::-1] @ vectors]).sum(axis=1)
    spread = block_diag(*[R] * traits)
    covariance = np.kron(noise, R) + (spread * 25 * vectors.reshape(len(vectors), 1, -1)) @ spread
    distance = np.linalg.solve(covariance, z.ravel()) @ z.ravel()
    return vectors, softmax(log_prior - (distance + np.linalg.slogdet(covariance)[1]) / 2)


def case(traits, correlation, seed):
    """Return z-scores that leave much in doubt, and the correlation of their noise. The first study shares nobody."""
    rng, noise = np.random.default_rng(seed), np.eye(traits)
    noise[1:, 1:] = np.where(noise[1:, 1:], 1, correlation)
    effects = np.array([[6, 0, 0, 3], [3, 0, 0, 0], [0, -4, 0, 3.5], [0, 3, 3, 0]])[:traits]
    return effects @ R + np.linalg.cholesky(noise) @ rng.normal(size=(traits, 4)) @ np.linalg.cholesky(R).T, noise


def fitted(z, noise, groups, order):
    studies = {f"t{k}": Study(VARIANTS.assign(beta=SE * z[k], se=SE), sd_y=1) for k in order}
    return coloc_traits(
        studies,
        LD.from_matrix(R, VARIANTS),
        groups={"group": [f"t{k}" for k in groups[1]]} if len(groups) == 2 else None,
        p1=P1,
        p12=P12,
        noise_correlation=noise[np.ix_(order, order)],
        in_sample_ld=True,
        max_effects=2,
    )


@pytest.mark.parametrize(
    ("groups", "order", "correlation"),
    [
        ([[0], [1], [2]], [0, 1, 2], 0),
        ([[0], [1], [2]], [2, 0, 1], 0.5),
        ([[0], [1], [2], [3]], [2, 0, 3, 1], 0),
        ([[0], [1, 2, 3]], [3, 0, 1, 2], 0.5),
    ],
    ids=["three", "three with shared people", "four", "a group with shared people"],
)
def test_it_matches_enumeration(groups, order, correlation):
    z, noise = case(len(order), correlation, seed=len(groups))
    (vectors, posterior), result = listed(z, noise, groups), fitted(z, noise, groups, order)
    h4 = {(a, b): posterior @ (vectors[:, a] & vectors[:, b]).any(axis=1) for a, b in combinations(order, 2)}
    assert any(0.1 < value < 0.9 for value in h4.values()), "the case is too easy to test anything"
    assert {(a, b): result.pair(f"t{a}", f"t{b}").pp["H4"] for a, b in h4} == pytest.approx(h4, abs=0.02)
    pips = result.variants[[f"t{k}" for k in range(len(z))]].to_numpy().T
    assert pips == pytest.approx(np.tensordot(posterior, vectors, 1), abs=0.02)
    if len(groups) == 2:
        with_any = posterior @ (vectors[:, 0] & vectors[:, 1:].any(axis=1)).any(axis=1)
        assert result.pair("t0", "group").pp["H4"] == pytest.approx(with_any, abs=0.02)


def test_a_group_has_the_priors_of_one_trait_where_p1_and_p2_differ():
    """Studies that are too small to say anything return the prior, which for two groups is that of two traits."""
    settings = Settings(p1=0.01, p2=0.05, p12=0.004, max_effects=4, in_sample_ld=True)
    study = Study(VARIANTS.assign(beta=[1, 2, -1, 0.5], se=10), sd_y=1)
    ld = LD.from_matrix(R, VARIANTS)
    traits = {name: Trait(copy(study), settings, ld) for name in "abcd"}
    pp = fit_together(traits, settings, {"group": list("bcd")}, 0).pair("a", "group").pp
    total = 1.064**4
    assert pp[["H0", "H1", "H2", "H4"]].tolist() == pytest.approx(
        [1 / total, (1.01**4 - 1) / total, (1.05**4 - 1) / total, 1 - 1.06**4 / total], abs=0.01
    )
