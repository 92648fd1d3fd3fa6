"""Compare scans of real haplotypes with and without their phase.

Run `python -m benchmarks.validation.ldabf_phase FOLDER`, with the folder that `ldabf_peaks` reads.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validation.ldabf_peaks import FILES, SAMPLES
from colocnb import Haplotypes, find_peaks, ld_abf, read_haplotypes

CASES = {"as published": (0, 0), "10% missing": (0.1, 0), "half inbred": (0, 0.5), "missing and inbred": (0.1, 0.5)}


def altered(alleles: np.ndarray, missing: float, inbred: float, rng: np.random.Generator) -> np.ndarray:
    """Give a share of the people their first haplotype twice, and lose a share of the calls."""
    people = alleles.reshape(len(alleles), -1, 2).copy()
    selfed = rng.random(people.shape[1]) < inbred
    people[:, selfed, 1] = people[:, selfed, 0]
    people[rng.random(people.shape[:2]) < missing] = -1
    return people


def measure(folder: Path) -> Iterator[dict[str, object]]:
    """Yield a row per population and case, which compares the same calls with and without phase."""
    panel, rng = pd.read_csv(folder / SAMPLES, sep=r"\s+"), np.random.default_rng(0)
    for population, names in [*panel.groupby("super_pop")["sample"], *panel.groupby("pop")["sample"]]:
        read = read_haplotypes(folder / FILES["1"], samples=list(names))
        for case, shares in CASES.items():
            people = altered(read.alleles, *shares, rng)
            phased = ld_abf(Haplotypes.from_array(people.reshape(len(read), -1), read.positions))
            unphased = ld_abf(Haplotypes.from_genotypes(np.maximum(people.sum(axis=2), -1), read.positions))
            agreement = phased[phased.MAF >= 0.05][["LD-ABF", "adjusted"]].corrwith(unphased, method="spearman")
            tallest = find_peaks(phased).iloc[0]
            yield {
                "population": population,
                "people": len(names),
                "case": case,
                **agreement[["LD-ABF", "adjusted"]].round(4),
                "same_tallest_peak": tallest.start <= find_peaks(unphased).POS[0] <= tallest.end,
            }


if __name__ == "__main__":
    pd.DataFrame(measure(Path(sys.argv[1]))).to_csv(Path(__file__).with_suffix(".tsv"), sep="\t", index=False)
