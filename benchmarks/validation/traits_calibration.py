"""`coloc_traits` on loci drawn from its own prior: `python -m benchmarks.validation.traits_calibration`.

There are three traits and a group of three. With shared people, the last four have noise with a correlation of 0.4.
"""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd

from colocnb import LD, Study, coloc_traits, simulate_locus
from colocnb.coloc.configurations import Priors
from colocnb.coloc.many_traits import log_odds_by_count, log_within_groups

LOCI, VARIANTS, SE = 200, 300, 0.03  # the effect prior is 0.15 / SE = 5 standard errors
P1, P12 = 2e-3, 1e-3
NAMES, GROUP = list("abcdef"), list("def")
BINS = [0, 0.05, 0.2, 0.5, 0.8, 0.95, 1]
CATEGORIES = np.array(list(product([False, True], repeat=len(NAMES))))


def category_chances() -> np.ndarray:
    """Return the prior probability of each set of traits."""
    members = CATEGORIES[:, 3:].sum(axis=1)
    by_groups = log_odds_by_count(4, Priors(P1, P1, P12))[CATEGORIES[:, :3].sum(axis=1) + (members > 0)]
    odds = np.exp(by_groups + log_within_groups(np.array([3]))[0, members])
    return odds / odds.sum()


def locus(seed: int) -> list[dict]:
    """Draw causal variants and effects, and fit them under each kind of noise."""
    rng, place = np.random.default_rng(seed), simulate_locus({}, {}, n_variants=VARIANTS, seed=seed)
    variants, r = place.table1[["chrom", "pos", "id", "effect_allele", "other_allele"]], place.r
    values, vectors = np.linalg.eigh(r)
    causal = CATEGORIES[rng.choice(len(CATEGORIES), VARIANTS, p=category_chances())].T
    signal = (causal * rng.normal(scale=0.15 / SE, size=causal.shape)) @ r
    noise = rng.normal(size=causal.shape) * np.sqrt(values.clip(0)) @ vectors.T
    shared, rows = np.eye(len(NAMES)), []
    shared[2:, 2:] = np.where(shared[2:, 2:], 1, 0.4)
    for people, truth, given in (
        ("apart", np.eye(len(NAMES)), None),
        ("shared, correlation given", shared, shared),
        ("shared, correlation estimated", shared, None),
    ):
        z = signal + np.linalg.cholesky(truth) @ noise
        studies = {
            name: Study(variants.assign(beta=SE * own, se=SE), sd_y=1) for name, own in zip(NAMES, z, strict=True)
        }
        options = {"groups": {"group": GROUP}, "p1": P1, "p12": P12, "in_sample_ld": True, "noise_correlation": given}
        h4 = coloc_traits(studies, LD.from_matrix(r, variants), **options).sharing.to_numpy()
        for a, b in combinations(range(len(NAMES)), 2):
            rows.append({"people": people, "h4": h4[a, b], "shared": (causal[a] & causal[b]).any()})
    return rows


if __name__ == "__main__":
    pairs = pd.DataFrame([row for seed in range(LOCI) for row in locus(seed)])
    bins = pd.cut(pairs["h4"], BINS, include_lowest=True, labels=BINS[1:]).rename("up_to")
    table = pairs.groupby(["people", bins]).agg(pairs=("h4", "size"), h4=("h4", "mean"), shared=("shared", "mean"))
    table.round(3).to_csv(Path(__file__).with_suffix(".tsv"), sep="\t")
