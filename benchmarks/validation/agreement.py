"""Count the wrong variants that the check against LD finds, and the right ones that it loses. Writes agreement.tsv.

All data are simulated. A locus has one to three causal variants above 5% frequency, the strongest with a z of 6 to 30.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validation.coalescent import dosages, haplotypes
from colocnb import LD
from colocnb.coloc.agreement import agreement

FIRST_SEED, REGIONS, DRAWS, POOL, PANEL, LENGTH = 8000, 20, 5, 3000, 500, 300_000


def cases(x: np.ndarray, r: np.ndarray, common: np.ndarray, rng: np.random.Generator) -> Iterator[tuple]:
    """Yield each case's name, its z-scores, the causal variants, and the variant that is wrong, if one is."""
    causal, lead = rng.choice(np.flatnonzero(common), rng.integers(1, 4), replace=False), rng.uniform(6, 30)
    signal = (np.r_[lead, rng.uniform(5, lead, len(causal) - 1)] * rng.choice([-1, 1], len(causal))) @ r[causal]
    noise = x @ rng.normal(size=POOL)
    z, quality = signal + noise, np.where(rng.random(len(r)) < 0.3, rng.uniform(0.85, 1, len(r)), 1)
    yield "nothing wrong", z, causal, []
    yield "imputed z", np.sqrt(quality) * z + np.sqrt(1 - quality) * rng.normal(size=len(r)), causal, []
    yield "z of 100", signal * 100 / lead + noise, causal, []
    for name, allowed in (("common", common), ("rare", ~common)):
        if len(pairs := np.argwhere((np.abs(r - 0.8) < 0.01) & allowed & allowed[:, None])):
            pair = rng.choice(pairs)
            yield f"effects 30 and -30, r 0.8, {name}", np.array([30, -30]) @ r[pair] + noise, pair, []
    sizes = {"2 to 3": (2, 3), "3 to 5": (3, 5), "over 5": (5, np.inf)}
    choices = {f"|z| {name}": np.flatnonzero((low < abs(z)) & (abs(z) < high)) for name, (low, high) in sizes.items()}
    for name, rows in (choices | {"causal variant": causal[:1]}).items():
        if len(rows):
            wrong = rng.choice(rows)
            yield f"sign turned, {name}", np.where(np.arange(len(r)) == wrong, -z, z), causal[causal != wrong], [wrong]


def region(seed: int, draws: int) -> Iterator[dict[str, object]]:
    """Yield the outcome of each case, with the exact LD and with a panel of other people."""
    rng, everyone = np.random.default_rng(seed), dosages(haplotypes(seed, 2 * (POOL + PANEL), LENGTH)[1])
    panel, pool = np.split(everyone[everyone[:, :PANEL].std(axis=1) > 0], [PANEL], axis=1)
    x = (pool - pool.mean(axis=1, keepdims=True)) / (pool.std(axis=1, keepdims=True) * np.sqrt(POOL))
    r, common = x @ x.T, np.abs(pool.mean(axis=1) - 1) < 0.9
    lds = {"exact": LD.from_matrix(r), "panel of 500": LD.from_genotypes(panel)}
    for case, z, causal, wrong in (each for _ in range(draws) for each in cases(x, r, common, rng)):
        for name, ld in lds.items():
            found = agreement(z, ld)
            yield {
                "case": case,
                "ld": name,
                "loci": 1,
                "wrong_found": found.outlier[wrong].any(),
                "right_lost": np.delete(found.outlier, wrong).any(),
                "causal_lost": found.outlier[causal].any(),
                "unreliable": any(note.unreliable for note in found.notes),
            }


def counts(seeds: range, draws: int) -> pd.DataFrame:
    """Return a row for each case and LD. Every count is of loci."""
    rows = pd.DataFrame(row for seed in seeds for row in region(seed, draws))
    return rows.groupby(["case", "ld"], sort=False).sum()


if __name__ == "__main__":
    counts(range(FIRST_SEED, FIRST_SEED + REGIONS), DRAWS).to_csv(Path(__file__).with_suffix(".tsv"), sep="\t")
