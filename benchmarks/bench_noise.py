"""The check of z against LD beside susieR's, and `coloc_abf` on studies of the same people beside pycoloc."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pycoloc

import colocnb
from benchmarks.bench_coloc import _dataset, _quietly
from benchmarks.bench_susie import _in_r, _locus
from benchmarks.harness import Row, best_time
from colocnb.coloc.agreement import agreement


def _checks(size: int) -> Iterator[Row]:
    _, _, r, z = _locus(size)

    def ours() -> None:
        ld = colocnb.LD.from_matrix(r)
        for scores in z[:2]:
            agreement(scores, ld)

    theirs = 2 * _in_r(size, "kriging")["kriging"]
    job = "two studies against LD"
    yield Row(job, f"{size:,} variants", best_time(ours), "susieR kriging_rss, twice", theirs)


def _same_people(size: int) -> Iterator[Row]:
    """Time the slowest case: a weak shared signal, with noise so correlated that the verdict must be checked."""
    z = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], size).T
    z[:, size // 2] = 5.5
    names = {"id": [f"rs{at}" for at in range(size)], "effect_allele": "A", "other_allele": "G"}
    tables = [pd.DataFrame(names | {"beta": 0.02 * scores, "se": 0.02}) for scores in z]
    datasets = [_dataset(table) for table in tables]
    theirs = best_time(lambda: _quietly(pycoloc.coloc_abf, *datasets), 30)
    for job, given in (("coloc_abf, correlation suspected", None), ("coloc_abf, correlation given", 0.8)):

        def ours(given: float | None = given) -> None:
            colocnb.coloc_abf(*(colocnb.Study(t, kind="quant", sd_y=1) for t in tables), noise_correlation=given)

        yield Row(job, f"{size:,} variants", best_time(ours, 30), "pycoloc, which ignores it", theirs, target=1)


def run() -> Iterator[Row]:
    """Time small and large loci. R decomposes the whole LD matrix, which would take minutes at 5,000 variants."""
    for size in (250, 2000):
        yield from _checks(size)
    for size in (500, 5000):
        yield from _same_people(size)
