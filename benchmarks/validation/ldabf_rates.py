"""Does `adjusted` find more where the mutation rate varies? Needs what `ldabf_power` needs.

Run `python -m benchmarks.validation.ldabf_rates`, which writes ldabf_rates.tsv beside this file.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import msprime
import numpy as np
import pandas as pd
import tskit

from benchmarks.harness import cached_input
from benchmarks.validation.ldabf_power import HAPLOTYPES, LENGTH, SCALE, SIZE, WINDOW, genealogy
from colocnb import Haplotypes, ld_abf
from colocnb.ldabf.statistic import beta1, tajimas_d

MUTATION, RECOMBINATION = 1.25e-8, 1e-8
SPREADS = {"even": 0, "varying": 0.4}  # the standard deviation of the log of a block's mutation rate
CASES = list(product([0.5, 0.25], [100_000, 250_000]))  # the frequency and the age of a balanced allele
SELECTED, NEUTRAL = 75, 12_000  # genealogies of each case, and without selection
REPEATS = 6  # blocks made from each selected genealogy, with new mutations
FLANK, STEP = 45_000, 150_000  # a block is a locus between two flanks, and one starts every STEP bases


def neutral(length: int, seed: int) -> tskit.TreeSequence:
    """Return a genealogy without selection, in the rescaled generations of those with it."""
    rates = {"recombination_rate": RECOMBINATION * SCALE, "population_size": SIZE // SCALE}
    return msprime.sim_ancestry(HAPLOTYPES // 2, sequence_length=length, random_seed=seed, **rates)


def save_selected(frequency: float, age: int, seed: int, path: Path) -> None:
    """Save the genealogy around a balanced allele."""
    genealogy(age, seed, frequency, RECOMBINATION).dump(path)


def loci() -> Iterator[tskit.TreeSequence]:
    """Yield the middle of each block: first the selected, then the neutral."""
    for seed, ((frequency, age), _) in enumerate(product(CASES, range(SELECTED)), start=1):
        path = cached_input(f"balanced_{seed}.trees", partial(save_selected, frequency, age, seed))
        yield from [tskit.load(path)] * REPEATS
    yield from (neutral(LENGTH, seed) for seed in range(1, NEUTRAL + 1))


def variants(trees: tskit.TreeSequence, rate: float, seed: int) -> dict[int, np.ndarray]:
    """Return the carriers at each position: of new neutral mutations, and of the balanced allele if there is one."""
    model = msprime.BinaryMutationModel()
    mutated = msprime.sim_mutations(trees, rate=rate * SCALE, keep=False, model=model, random_seed=seed)
    found = {}
    for source in (mutated, trees):
        found |= dict(zip(source.sites_position.astype(int), source.genotype_matrix() > 0, strict=True))
    return dict(sorted(found.items()))


def chromosome(spread: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the alleles and the positions of all the blocks."""
    rng, positions, alleles = np.random.default_rng(0), [], []
    flanks = [neutral(FLANK, seed) for seed in rng.integers(1, 2**31, 1000)]
    for block, locus in enumerate(loci()):
        rate = MUTATION * np.exp(spread * rng.normal() - spread**2 / 2)
        left, right = (flanks[number] for number in rng.integers(len(flanks), size=2))
        for start, trees in [(1, left), (1 + FLANK, locus), (1 + FLANK + LENGTH, right)]:
            found = variants(trees, rate, rng.integers(1, 2**31))
            positions += [block * STEP + start + position for position in found]
            alleles += found.values()
    return np.array(alleles, np.int8), np.array(positions)


def best_scores(alleles: np.ndarray, positions: np.ndarray) -> pd.DataFrame:
    """Return each block's best score by each statistic, among the common variants of its middle."""
    scan = ld_abf(Haplotypes.from_array(alleles, positions))
    unphased = ld_abf(Haplotypes.from_genotypes(alleles[:, ::2] + alleles[:, 1::2], positions))
    at, counts = scan.POS.to_numpy(), (HAPLOTYPES * scan.MAF).round().astype(int).to_numpy()
    tests = np.flatnonzero((scan.MAF >= 0.15) & (abs(at % STEP - FLANK - LENGTH / 2) <= LENGTH / 4))
    rows = []
    for test in tests:
        near = np.arange(*at.searchsorted([at[test] - WINDOW // 2, at[test] + WINDOW // 2 + 1]))
        rows.append([beta1(counts[test], counts[near[near != test]], HAPLOTYPES), tajimas_d(counts[near], HAPLOTYPES)])
    ours = ["adjusted", "LD-ABF"]
    scores = scan.loc[tests, ours].join(unphased[ours].add_suffix(", unphased"))
    scores[["Beta1", "Tajima's D"]] = rows
    blocks = range(len(CASES) * SELECTED * REPEATS + NEUTRAL)
    return scores.groupby(at[tests] // STEP).max().reindex(blocks).fillna(-1e9)


def power(selected: pd.DataFrame, controls: pd.DataFrame) -> pd.Series:
    """Return the percentage of selected blocks that beat 99% of the neutral ones."""
    return 100 * (selected > controls.quantile(0.99)).mean()


def measure(rates: str) -> pd.DataFrame:
    """Return each statistic's power, and how far it is behind `adjusted`, with errors from resampling genealogies."""
    best, rng = best_scores(*chromosome(SPREADS[rates])), np.random.default_rng(0)
    selected, controls = best[:-NEUTRAL], best[-NEUTRAL:]
    by_genealogy = np.arange(len(selected)).reshape(-1, REPEATS)

    def resampled() -> pd.Series:
        rows = rng.choice(by_genealogy, len(by_genealogy)).ravel()
        return power(selected.take(rows), controls.take(rng.choice(NEUTRAL, NEUTRAL)))

    found, draws = power(selected, controls), pd.DataFrame(resampled() for _ in range(500))
    columns = {
        "rates": rates,
        "power": found,
        "power_se": draws.std(),
        "behind": found["adjusted"] - found,
        "behind_se": draws.sub(draws["adjusted"], axis=0).std(),
    }
    return pd.DataFrame(columns).rename_axis("statistic").round(2)


if __name__ == "__main__":
    pd.concat(map(measure, SPREADS)).to_csv(Path(__file__).with_suffix(".tsv"), sep="\t")
