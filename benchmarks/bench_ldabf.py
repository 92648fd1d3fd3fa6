"""LD-ABF's functions and command. Needs bcftools, bedtools, bgzip and plink2."""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cyvcf2
import numpy as np
import pandas as pd

import colocnb
from benchmarks.haplotype_inputs import pgen, simulated, vcf
from benchmarks.harness import COLOCNB, Row, best_time, time_command
from colocnb.io.output import write_table
from colocnb.ldabf.prior import reference_log_abf
from colocnb.ldabf.ranks import CLASS_EDGES

SAMPLED_PAIRS = 100
REFERENCE = f"statsmodels, scaled up from {SAMPLED_PAIRS} pairs"


def reference_seconds_per_pair(alleles: np.ndarray) -> float:
    """Time two regressions with a row per haplotype, on neighbouring variants."""
    pairs = [(alleles[row], alleles[row + 1]) for row in range(SAMPLED_PAIRS)]
    return best_time(lambda: [reference_log_abf(*pair) for pair in pairs], 2) / SAMPLED_PAIRS


def read_with_cyvcf2(path: Path) -> np.ndarray:
    """Read a VCF's alleles into an array."""
    return np.array([record.genotype.array()[:, :2].astype(np.int8) for record in cyvcf2.VCF(path)])


def rank_with_pandas(table: pd.DataFrame) -> pd.DataFrame:
    """Add percentiles within frequency classes."""
    return table.assign(percentile=table.groupby(np.digitize(table.MAF, CLASS_EDGES))["LD-ABF"].rank(pct=True))


def merge_with_bedtools(table: pd.DataFrame) -> bytes:
    """Merge the top 1% of common variants into peaks, each with its lead's percentile."""
    common = rank_with_pandas(table).query("MAF >= 0.05 and not excess_het")
    hits = common[common["LD-ABF"].rank(method="max", pct=True) > 0.99]
    bed = hits[["CHROM", "POS", "POS", "LD-ABF"]].to_csv(sep="\t", header=False, index=False)
    return subprocess.check_output(["bedtools", "merge", "-d", "1000", "-c", "4", "-o", "max"], input=bed.encode())


def run() -> Iterator[Row]:
    """Yield the timings."""
    alleles, positions = simulated()
    per_pair = reference_seconds_per_pair(alleles)
    for count in (1, 1_000_000):
        tables = np.random.default_rng(0).integers(0, 2500, (4, count))
        seconds = best_time(partial(colocnb.table_log_abf, *tables))
        yield Row("table_log_abf", f"{count:,} table{'s' * (count > 1)}", seconds, REFERENCE, count * per_pair)
    for variants in (5000, 100_000):
        size, is_large = f"{variants:,} variants x 5,008 haplotypes", variants == 100_000
        haplotypes = colocnb.Haplotypes.from_array(alleles[:variants], positions[:variants])
        table, seconds = colocnb.ld_abf(haplotypes), best_time(partial(colocnb.ld_abf, haplotypes), 10)
        yield Row("ld_abf", size, seconds, REFERENCE, table.densityInWin.sum() * per_pair, 200_000 if is_large else 2)
        peer = best_time(partial(rank_with_pandas, table))
        yield Row("add_percentiles", size, best_time(partial(colocnb.add_percentiles, table)), "pandas", peer)
        peer = best_time(partial(merge_with_bedtools, table))
        yield Row("find_peaks", size, best_time(partial(colocnb.find_peaks, table)), "pandas and bedtools merge", peer)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "scan.tsv")
            peer = best_time(partial(table.to_csv, path, sep="\t", index=False), 1)
            yield Row(
                "write_table", f"{len(table):,} rows", best_time(partial(write_table, table, path)), "pandas", peer
            )
        seconds = best_time(partial(colocnb.read_haplotypes, vcf(variants)), 2)
        yield Row("read_haplotypes", size, seconds, "cyvcf2", best_time(partial(read_with_cyvcf2, vcf(variants)), 1))
        peer, _ = time_command("bcftools", "view", "-Ou", vcf(variants))
        decoding = "bcftools view -Ou, decoding alone"
        yield Row(
            "scan_chromosomes", size, best_time(partial(colocnb.scan_chromosomes, vcf(variants)), 2), decoding, peer
        )
        for name, path in [("VCF", vcf(variants)), ("pgen", pgen(variants))]:
            seconds, megabytes = time_command(COLOCNB, "ldabf", path, repeats=5)
            yield Row(f"colocnb ldabf, {name}", size, seconds, decoding, peer, megabytes=megabytes)
