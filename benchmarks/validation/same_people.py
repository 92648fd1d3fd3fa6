"""Count right and wrong `shared` calls when two traits are measured in the same people. Writes same_people.tsv.

All data are simulated, person by person. Each trait has at most one causal variant, with an expected z of 2 to 8,
and the effects lean the way that the noise does. The same draws are analysed at each correlation.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import colocnb
from benchmarks.validation.coalescent import dosages, haplotypes

FIRST_SEED, REGIONS, DRAWS, PEOPLE, PANEL, LENGTH = 7000, 20, 5, 3000, 500, 200_000
CORRELATIONS, TRUTHS = (0, 0.4, 0.8), ("one trait", "linked", "shared")


def causal_variants(truth: str, r: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw each trait's variant. Two linked ones have an r2 of 0.3 to 0.8."""
    if truth == "linked":
        return rng.choice(np.argwhere(np.abs(r**2 - 0.55) < 0.25))
    return np.repeat(rng.integers(len(r)), 2)


def region(seed: int, draws: int) -> Iterator[tuple[float, str, str, bool, float]]:
    """Yield each analysis's correlation, method, truth, whether it said `shared`, and the correlation that it used."""
    rng, (positions, alleles) = np.random.default_rng(seed), haplotypes(seed, 2 * (PEOPLE + PANEL), LENGTH)
    everyone = dosages(alleles)
    kept = (everyone[:, :PANEL].std(axis=1) > 0) & (np.diff(positions, prepend=0) > 0)
    variants = pd.DataFrame({"chrom": "1", "pos": positions[kept], "effect_allele": "A", "other_allele": "G"})
    panel, genotypes = colocnb.LD.from_genotypes(everyone[kept, :PANEL], variants), everyone[kept, PANEL:]
    length = genotypes.std(axis=1) * np.sqrt(PEOPLE)
    x = (genotypes - genotypes.mean(axis=1, keepdims=True)) / length[:, None]
    r = x @ x.T

    def study(trait: np.ndarray) -> colocnb.Study:
        score = x @ trait
        scatter = np.sqrt((PEOPLE * trait.var() - score**2) / (PEOPLE - 2))
        return colocnb.Study(variants.assign(beta=score / length, se=scatter / length), kind="quant", n=PEOPLE, sd_y=1)

    for truth in TRUTHS * draws:
        i, j = causal_variants(truth, r, rng)
        effects = rng.uniform(2, 8, 2) * [1, 0 if truth == "one trait" else np.sign(r[i, j])]
        noise, fresh = rng.normal(size=(2, PEOPLE))
        for c in CORRELATIONS:
            studies = study(effects[0] * x[i] + noise), study(effects[1] * x[j] + c * noise + np.sqrt(1 - c**2) * fresh)
            results = {
                "no LD, correlation ignored": colocnb.coloc_abf(*studies, noise_correlation=0),
                "no LD, default": colocnb.coloc_abf(*studies),
                "no LD, correlation given": colocnb.coloc_abf(*studies, noise_correlation=c),
                "LD panel, default": colocnb.coloc_joint(*studies, panel),
            }
            for method, result in results.items():
                yield c, method, truth, result.verdict == "shared", result.summary["noise_correlation"][0]


def counts(seeds: range, draws: int) -> pd.DataFrame:
    """Return a row for each correlation, method and truth."""
    rows = [row for seed in seeds for row in region(seed, draws)]
    calls = pd.DataFrame(rows, columns=["correlation", "method", "truth", "shared", "used"]).fillna({"used": 0})
    return calls.groupby(["correlation", "method", "truth"], sort=False).agg(
        loci=("shared", "size"),
        called_shared=("shared", "sum"),
        allowed_for=("used", np.count_nonzero),
        median_used=("used", "median"),
    )


if __name__ == "__main__":
    totals = counts(range(FIRST_SEED, FIRST_SEED + REGIONS), DRAWS)
    totals.round(3).to_csv(Path(__file__).with_suffix(".tsv"), sep="\t")
