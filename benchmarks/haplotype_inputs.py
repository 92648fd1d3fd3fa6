"""Simulated panels of 2,504 people, with about the density and share of rare variants of 1000 Genomes."""

import subprocess
from functools import cache
from pathlib import Path

import msprime
import numpy as np

from benchmarks.harness import cached_input

PEOPLE, TILE = 2504, 100_000


def _simulate(path: Path) -> None:
    demography = msprime.Demography()
    demography.add_population(initial_size=500_000, growth_rate=0.01)
    demography.add_population_parameters_change(400, initial_size=14_000, growth_rate=0)
    trees = msprime.sim_ancestry(
        PEOPLE, demography=demography, sequence_length=5e6, recombination_rate=1e-8, random_seed=1
    )
    trees = msprime.sim_mutations(trees, rate=2e-8, model="binary", random_seed=1)
    bits = [np.packbits(variant.genotypes > 0) for variant, _ in zip(trees.variants(), range(TILE), strict=False)]
    assert len(bits) == TILE
    np.savez_compressed(path, bits=bits, positions=trees.sites_position[:TILE].astype(int) + 1)


@cache
def simulated() -> tuple[np.ndarray, np.ndarray]:
    """Return 100,000 variants x 5,008 haplotypes from a growing population, and their positions."""
    with np.load(cached_input("haplotypes.npz", _simulate)) as saved:
        return np.unpackbits(saved["bits"], axis=1).view(np.int8), saved["positions"]


def _write_vcf(variants: int, path: Path, phased: bool) -> None:
    alleles, positions = simulated()
    fixed = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT".split()  # noqa: SIM905
    header = ["##fileformat=VCFv4.2", "##contig=<ID=1>", '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">']
    header.append("\t".join(fixed + [f"S{number}" for number in range(PEOPLE)]))
    cells = np.frombuffer(b"0|0\t" * (PEOPLE - 1) + b"0|0\n", np.uint8).copy()
    cells[1::4] = ord("|" if phased else "/")
    with open(path, "wb") as file, subprocess.Popen(["bgzip", "-l3"], stdin=subprocess.PIPE, stdout=file) as bgzip:
        bgzip.stdin.write("\n".join([*header, ""]).encode())
        for number in range(variants):  # past 100,000 variants, the simulation is repeated along the chromosome
            tile, row = divmod(number, TILE)
            cells[::2] = alleles[row] + ord("0")
            if not phased:  # as callers write it, 0/1 and never 1/0
                cells[::4], cells[2::4] = cells[::4] & cells[2::4], cells[::4] | cells[2::4]
            site = f"1\t{positions[row] + tile * positions[-1]}\trs{number}\tA\tG\t.\tPASS\t.\tGT\t"
            bgzip.stdin.write(site.encode() + cells.tobytes())


def vcf(variants: int, phased: bool = True) -> Path:
    """Return a bgzip VCF with no index."""
    name = f"{'haplotypes' if phased else 'genotypes'}_{variants}.vcf.gz"
    return cached_input(name, lambda path: _write_vcf(variants, path, phased))


def pgen(variants: int) -> Path:
    """Return the same data as a PLINK 2 file set."""

    def convert(path: Path) -> None:
        command = ["plink2", "--memory", "2000", "--vcf", vcf(variants), "--make-pgen", "--out", path.with_suffix("")]
        subprocess.run(command, check=True, capture_output=True)

    return cached_input(f"haplotypes_{variants}.pgen", convert)
