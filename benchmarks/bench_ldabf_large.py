"""`colocnb ldabf` on one and three million variants. The inputs take about ten minutes to write, and 1.5 GB of disk."""

from collections.abc import Iterator

from benchmarks.haplotype_inputs import pgen, vcf
from benchmarks.harness import COLOCNB, Row, time_command


def run() -> Iterator[Row]:
    """Yield the timings. At three million, the peer is the same command at one million, times three."""
    peer, _ = time_command("bcftools", "view", "-Ou", vcf(1_000_000), repeats=1)
    decoding = "bcftools view -Ou, decoding alone"
    for name, write, target in [("VCF", vcf, 4), ("pgen", pgen, 5)]:
        job = f"colocnb ldabf, {name}"
        seconds, megabytes = time_command(COLOCNB, "ldabf", write(1_000_000), repeats=2)
        yield Row(job, "1,000,000 variants x 5,008 haplotypes", seconds, decoding, peer, target, megabytes)
        longer, megabytes = time_command(COLOCNB, "ldabf", write(3_000_000), repeats=1)
        yield Row(job, "3,000,000 variants x 5,008 haplotypes", longer, "linear growth", 3 * seconds, 0.9, megabytes)
    unphased = vcf(1_000_000, phased=False)
    peer, _ = time_command("bcftools", "view", "-Ou", unphased, repeats=1)
    seconds, megabytes = time_command(COLOCNB, "ldabf", unphased, repeats=2)
    yield Row("colocnb ldabf, unphased VCF", "1,000,000 variants x 2,504 people", seconds, decoding, peer, 4, megabytes)
