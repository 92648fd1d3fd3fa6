"""Several files, genes, peaks by population and the excess of heterozygotes. Needs bcftools and bedtools."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import chisquare

import colocnb
from benchmarks.bench_ldabf import merge_with_bedtools
from benchmarks.haplotype_inputs import vcf
from benchmarks.harness import COLOCNB, Row, best_time, cached_input, time_command
from colocnb.ldabf.heterozygotes import is_gross_excess

POPULATIONS = ["a", "b", "c", "d", "e"]


def random_scan(variants: int) -> pd.DataFrame:
    """Return a table like a scan of five populations, with its percentiles."""
    rng, rows = np.random.default_rng(0), variants * len(POPULATIONS)
    columns = {"CHROM": "1", "POS": np.arange(1, variants + 1).repeat(len(POPULATIONS)) * 200, "ID": "."}
    scores = rng.exponential(size=variants).repeat(len(POPULATIONS)) * rng.uniform(0.7, 1.3, rows)
    columns |= {"LD-ABF": scores, "MAF": 0.5 * rng.random(rows) ** 3, "population": POPULATIONS * variants}
    return colocnb.add_percentiles(pd.DataFrame(columns).assign(excess_het=False))


def bedtools(*arguments: object, text: bytes) -> bytes:
    """Run bedtools on a text."""
    return subprocess.check_output(["bedtools", *map(str, arguments)], input=text)


def genes_with_bedtools(table: pd.DataFrame, genes: Path) -> list[bytes]:
    """Find each population's peaks, and the closest gene to each."""
    peaks = (merge_with_bedtools(rows) for _, rows in table.groupby("population"))
    return [bedtools("closest", "-d", "-a", "-", "-b", genes, text=found) for found in peaks]


def best_in_genes_with_bedtools(table: pd.DataFrame, genes: Path) -> list[bytes]:
    """Find each population's best score in each gene, with no allowance for its length."""
    beds = (rows[["CHROM", "POS", "POS", "LD-ABF"]] for _, rows in table.query("MAF >= 0.05").groupby("population"))
    texts = (bed.to_csv(sep="\t", header=False, index=False).encode() for bed in beds)
    return [bedtools("map", "-a", genes, "-b", "-", "-c", 4, "-o", "max", text=text) for text in texts]


def populations_with_bedtools(table: pd.DataFrame, loci: Path) -> list[bytes]:
    """Merge the populations' peaks into loci, and find each population's best score and rank in each."""
    peaks = b"".join(merge_with_bedtools(rows) for _, rows in table.groupby("population"))
    loci.write_bytes(bedtools("merge", "-d", 1000, text=bedtools("sort", text=peaks)))
    found = []
    for _, rows in table.query("MAF >= 0.05").groupby("population"):
        bed = rows[["CHROM", "POS", "POS", "LD-ABF"]].assign(rank=rows["LD-ABF"].rank(pct=True))
        text = bed.to_csv(sep="\t", header=False, index=False).encode()
        found.append(bedtools("map", "-a", loci, "-b", "-", "-c", "4,5", "-o", "max", text=text))
    return found


def excess_with_scipy(people: np.ndarray) -> np.ndarray:
    """Apply the same rule through the chi-squared test."""
    n = people.sum(axis=1, keepdims=True)
    f = people @ [[0], [0.5], [1]] / n
    expected = n * np.hstack([(1 - f) ** 2, 2 * f * (1 - f), f**2])
    return (chisquare(people, expected, axis=1).statistic > 16) & (people[:, 1] > 1.2 * expected[:, 1])


def second_chromosome(variants: int) -> Path:
    """Return the simulated VCF with its contig renamed."""

    def write(path: Path) -> None:
        command = f"bgzip -dc '{vcf(variants)}' | sed 's/^1/2/; s/<ID=1>/<ID=2>/' | bgzip > '{path}'"
        subprocess.run(command, shell=True, check=True)

    return cached_input(f"haplotypes_{variants}_chr2.vcf.gz", write)


def run() -> Iterator[Row]:
    """Yield the timings."""
    for variants in (5000, 100_000):
        paths = vcf(variants), second_chromosome(variants)
        seconds, megabytes = time_command(COLOCNB, "ldabf", *paths)
        peer = sum(time_command("bcftools", "view", "--threads", 2, "-Ou", path, repeats=1)[0] for path in paths)
        size = f"2 files of {variants:,} variants x 5,008 haplotypes"
        yield Row(
            "colocnb ldabf, several files", size, seconds, "bcftools view -Ou, decoding alone", peer, 2, megabytes
        )
    for variants in (5000, 500_000):
        table, size = random_scan(variants), f"{variants:,} variants x 5 populations"
        with tempfile.TemporaryDirectory() as folder:
            path, starts = Path(folder, "genes.bed"), range(0, 200 * variants, 50_000)
            path.write_text("".join(f"1\t{start}\t{start + 20_000}\tG{start}\n" for start in starts))
            seconds = best_time(partial(colocnb.find_peaks, table, genes=colocnb.read_genes(path)), 2)
            peer = best_time(partial(genes_with_bedtools, table, path), 2)
            yield Row("find_peaks, with genes", size, seconds, "pandas, bedtools merge and closest", peer)
            seconds = best_time(partial(colocnb.rank_genes, table, colocnb.read_genes(path)), 2)
            peer = best_time(partial(best_in_genes_with_bedtools, table, path), 2)
            yield Row("rank_genes", size, seconds, "pandas and bedtools map", peer)
            seconds = best_time(partial(colocnb.peaks_by_population, table), 2)
            peer = best_time(partial(populations_with_bedtools, table, Path(folder, "loci.bed")), 2)
            yield Row("peaks_by_population", size, seconds, "pandas, bedtools merge and map", peer)
        people = np.random.default_rng(0).multinomial(500, [0.49, 0.42, 0.09], variants)
        seconds, peer = (best_time(partial(function, people)) for function in (is_gross_excess, excess_with_scipy))
        yield Row("excess of heterozygotes", f"{variants:,} variants", seconds, "scipy.stats.chisquare", peer)
