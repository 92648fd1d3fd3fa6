"""An index finds every row of a region, and is used only if it fits its file."""

import os

import numpy as np
import pysam
import pysam.bcftools
import pytest
from genotype_files import bgzip, record, write_vcf
from hypothesis import given
from hypothesis import strategies as st

from colocnb import Region, read_haplotypes
from colocnb.io.region_index import find_index

RNG = np.random.default_rng(0)
ROWS = [(chrom, int(pos)) for chrom in ("chr1", "2", "X") for pos in np.sort(RNG.integers(1, 400_000, 3000))]


def write(path, rows, csi=None):
    path.write_bytes(bgzip(("chrom\tpos\n" + "".join(f"{c}\t{p}\n" for c, p in rows)).encode(), block=20))
    if csi is not None:
        pysam.tabix_index(str(path), seq_col=0, start_col=1, end_col=1, line_skip=1, csi=csi)
    return path


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    return [find_index(write(tmp_path_factory.mktemp("index") / "a.gz", ROWS, csi), 2) for csi in (False, True)]


edge = st.builds(lambda bin, shift: 2**14 * bin + shift, st.integers(1, 30), st.integers(-1, 1))
place = edge | st.sampled_from([pos for _, pos in ROWS])


@given(st.sampled_from(["1", "2", "23", "9"]), place, st.integers(0, 40_000), st.booleans())
def test_every_row_of_a_region_is_found(indexes, chrom, start, length, csi):
    region = Region(chrom, start, start + length)
    found = [tuple(line.split("\t")) for block in indexes[csi].blocks(region) for line in block.decode().splitlines()]

    def inside(rows):
        return [
            int(p) for c, p in rows if Region(c).chrom == chrom.replace("23", "X") and start <= int(p) <= region.end
        ]

    assert inside(found) == inside(ROWS)


def test_a_small_region_reads_a_small_part(indexes):
    assert all(b"".join(index.blocks(Region("2", 200_000, 201_000))).count(b"\n") < 1500 for index in indexes)


@pytest.mark.parametrize(
    "rows", [ROWS[:600], ROWS[:200], [("chr7", pos) for _, pos in ROWS[:300]]], ids=["longer", "shorter", "renamed"]
)
def test_an_index_of_another_file_is_not_used_however_new(tmp_path, rows):
    path = write(tmp_path / "a.gz", ROWS[:300], csi=False)
    os.utime(f"{path}.tbi", (0, 0))
    assert find_index(path, 2) and not find_index(path, 3)
    write(path, rows)
    os.utime(f"{path}.tbi")
    assert find_index(path, 2) is None


@pytest.mark.parametrize("kind", ["b", "z"])
def test_genotypes_written_again_are_read_whole(tmp_path, kind):
    path = tmp_path / {"b": "a.bcf", "z": "a.vcf.gz"}[kind]
    for count in (100, 300):
        source = write_vcf(tmp_path / "a.vcf", [record(500 * k, "0|1 1|1") for k in range(1, count + 1)])
        path.write_bytes(pysam.bcftools.view(f"-O{kind}", str(source)))
        if count == 100:
            pysam.bcftools.index(str(path))
            assert find_index(path, 2 if kind == "z" else None)
        assert len(read_haplotypes(path, region="1:1-1000000")) == count
