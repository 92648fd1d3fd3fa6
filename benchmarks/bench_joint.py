"""The joint model with all its checks: against R's coloc.susie, and as the locus grows."""

import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import colocnb
from benchmarks.bench_susie import _in_r, _locus, _table
from benchmarks.harness import Row, best_time
from colocnb.data.simulate import simulate_haplotypes

PANEL, N = 500, 50_000


def _summary(method: Callable, *arguments: object, **options: object) -> Callable[[], object]:
    return lambda: method(*arguments, **options).summary


def _against_r(size: int) -> Iterator[Row]:
    (variants, genotypes, r, _), label = _locus(size), f"{size:,} variants"
    studies = [colocnb.Study(_table(size, trait), sd_y=1) for trait in range(2)]
    ours = best_time(
        lambda: colocnb.coloc_joint(*studies, colocnb.LD.from_matrix(r, variants), in_sample_ld=True).summary
    )
    in_r = _in_r(size, "coloc_susie")["coloc_susie"]
    target = 100 if size == 5000 else 20
    yield Row("coloc_joint", label, ours, "R coloc.susie", in_r, target)
    for people in (PANEL, 2504):
        chosen = np.arange(people) % genotypes.shape[1]  # the larger panel repeats people, which costs as much
        panel = colocnb.LD.from_genotypes(genotypes[:, chosen], variants)
        seconds = best_time(_summary(colocnb.coloc_joint, *studies, panel))
        yield Row(f"coloc_joint, panel of {people:,}", label, seconds, "R coloc.susie", in_r, target)


def _wide_locus(size: int) -> tuple[colocnb.Study, colocnb.Study, colocnb.LD]:
    """Simulate two traits that share one of their two causal variants, without forming the LD matrix."""
    alleles, positions = simulate_haplotypes(size, 2 * PANEL, spacing=100)
    table = pd.DataFrame({"chrom": "1", "pos": positions, "effect_allele": "A", "other_allele": "G"})
    ld, rng = colocnb.LD.from_genotypes(alleles[:, ::2] + alleles[:, 1::2], table), np.random.default_rng(0)
    scores = [[12, 8] @ ld.r([own, size // 2]) + ld.values @ rng.normal(size=PANEL) for own in (100, size - 100)]
    one, two = (colocnb.Study(table.assign(beta=z / N**0.5, se=N**-0.5), n=N, sd_y=1) for z in scores)
    return one, two, ld


def _growth() -> Iterator[Row]:
    """Compare each size with the time at 5,000 variants, scaled in proportion. A ratio of 1 is linear growth."""
    each = None
    for size in (5_000, 15_000, 30_000):
        job = _summary(colocnb.coloc_joint, *_wide_locus(size))
        seconds = best_time(job, 3)
        each = each or seconds / size
        tracemalloc.start()
        job()
        megabytes = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        peer = "in proportion to 5,000"
        yield Row("coloc_joint, growth", f"{size:,} variants", seconds, peer, each * size, 0.7, megabytes)


def run() -> Iterator[Row]:
    """Time the comparisons, then the growth."""
    for size in (1000, 5000):
        yield from _against_r(size)
    yield from _growth()
