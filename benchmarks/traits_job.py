"""Time one job on stored loci, with whichever colocnb is on the path: `traits_job.py FILE.npz JOB` prints CPU time."""

import sys
import time
from itertools import combinations

import numpy as np
import pandas as pd

import colocnb


def analyse(job: str, z: np.ndarray, people: np.ndarray, panel: np.ndarray) -> None:
    """Go from arrays to tables. The jobs `pairs` and `traits` treat all traits alike; the others group all but one."""
    table = pd.DataFrame(
        {"chrom": "1", "pos": 1 + 100 * np.arange(len(panel)), "effect_allele": "A", "other_allele": "G"}
    )
    studies = [
        colocnb.Study(table.assign(beta=own / n**0.5, se=n**-0.5), n=n, sd_y=1)
        for own, n in zip(z, people, strict=True)
    ]
    ld, names = colocnb.LD.from_genotypes(panel, table), [f"t{k}" for k in range(len(z))]
    if job in ("pairs", "tissue_pairs"):
        pairs = [(a, b) for a, b in combinations(studies, 2) if job == "pairs" or a is studies[0]]
        tables = [colocnb.coloc_joint(a, b, ld).summary for a, b in pairs]
    else:
        groups = {"gene": names[1:]} if job == "tissues" else None
        result = colocnb.coloc_traits(dict(zip(names, studies, strict=True)), ld, groups=groups)
        tables = [result.signals, result.effects, result.sharing]
    assert all(len(table) for table in tables)


if __name__ == "__main__":
    stored, times = dict(np.load(sys.argv[1])), []
    for _ in range(3):  # the first may compile
        start = time.process_time()
        for z, panel in zip(stored["z"], stored["panel"], strict=True):
            analyse(sys.argv[2], z, stored["people"], panel)
        times.append(time.process_time() - start)
    print(min(times))
