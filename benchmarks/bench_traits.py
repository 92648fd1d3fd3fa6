"""Many traits in one fit: against release 0.2.0 on each pair, and as the number of traits grows."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import HERE, Row, cached_input, time_command
from colocnb.data.simulate import simulate_haplotypes

RELEASE, PANEL, POPULATION = "6747ce3", 500, 2000
JOB = HERE / "traits_job.py"


def _write_release(folder: Path) -> None:
    archive = folder.with_suffix(".zip")
    subprocess.run(["git", "archive", "-o", archive, RELEASE, "colocnb"], cwd=HERE.parent, check=True)
    shutil.unpack_archive(archive, folder)


def _loci(traits: int, variants: int, count: int) -> Path:
    """Simulate loci with three causal variants, each of which acts on some traits. The first trait is a GWAS."""

    def write(path: Path) -> None:
        rng, z, panels = np.random.default_rng(traits), [], []
        for seed in range(count):
            alleles, _ = simulate_haplotypes(variants, 2 * (POPULATION + PANEL), seed=seed)
            dosages = alleles[:, ::2] + alleles[:, 1::2]
            population = dosages[:, PANEL:] - dosages[:, PANEL:].mean(axis=1, keepdims=True)
            population /= np.linalg.norm(population, axis=1, keepdims=True)
            effects = rng.uniform(3.5, 10, (traits, 3)) * (rng.random((traits, 3)) < 0.4)
            effects[0, 0] = 15
            signal = effects @ population[rng.choice(variants, 3, replace=False)]
            z.append((signal + rng.normal(size=signal.shape)) @ population.T)
            panels.append(dosages[:, :PANEL])
        np.savez(path, z=z, panel=panels, people=[200_000] + [5000 if traits < 10 else 600] * (traits - 1))

    return cached_input(f"traits_{traits}_{variants}_{count}.npz", write)


def _seconds(loci: Path, job: str, package: Path = HERE.parent) -> float:
    environment = os.environ | {"PYTHONPATH": str(package), "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output([sys.executable, JOB, loci, job], env=environment))


def run() -> Iterator[Row]:
    """Time the comparisons, then the growth. There a ratio of 1 is time in proportion to the number of traits."""
    release = cached_input("release_0_2_0", _write_release)
    for traits, job, peer_job, pairs, target in (
        (6, "traits", "pairs", 15, 2.5),
        (21, "tissues", "tissue_pairs", 20, 1),
    ):
        loci, peer = _loci(traits, 1000, 10), f"coloc_joint 0.2.0, {pairs} pairs"
        yield Row(
            "coloc_traits",
            f"{traits} traits, 1,000 variants",
            _seconds(loci, job),
            peer,
            _seconds(loci, peer_job, release),
            target,
        )
    each = _seconds(_loci(10, 5000, 1), "traits") / 10
    for traits in (50, 200):
        loci = _loci(traits, 5000, 1)
        _, megabytes = time_command(sys.executable, JOB, loci, "traits", repeats=1)
        size = f"{traits} traits, 5,000 variants, one locus"
        yield Row(
            "coloc_traits, growth", size, _seconds(loci, "traits"), "in proportion to 10", each * traits, 1, megabytes
        )
