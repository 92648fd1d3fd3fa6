"""Records that failed, stand twice or have one copy, and the lists that choose samples and regions."""

import numpy as np
import pysam.bcftools
import pytest
from genotype_files import panel_records, random_panel, record, vcf_text, write_pgen, write_vcf

from colocnb import Haplotypes, InputError, Region, ld_abf, read_haplotypes, read_ld, scan_chromosomes
from colocnb.io.bed import read_bed
from colocnb.io.samples import choose_populations, choose_samples

ALLELES, POSITIONS = random_panel(1, variants=300, people=20, missing=0)
RECORDS = panel_records(ALLELES, POSITIONS)


def as_bcf(vcf):
    vcf.with_suffix(".bcf").write_bytes(pysam.bcftools.view("-Ob", str(vcf)))
    return vcf.with_suffix(".bcf")


@pytest.mark.parametrize("kind", ["vcf", "bcf", "pgen", "table"])
def test_records_that_failed_their_filter_are_dropped(tmp_path, kind):
    verdicts = ["PASS", "LowQual", ".", "GENOTYPED", "q10;LowQual", "PASSED"]
    sites = [f"1\t{pos}\t.\tA\tG\t.\t{verdict}" for pos, verdict in enumerate(verdicts, start=1)]
    columns, path = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER", tmp_path / "a.vcf"
    declared = "".join(f'##FILTER=<ID={name},Description="">\n' for name in ("LowQual", "GENOTYPED", "q10", "PASSED"))
    text = vcf_text([f"{site}\t.\tGT\t0|1\t0|0\n" for site in sites])
    path.write_text(text.replace("#CHROM", f"{declared}#CHROM"))
    if kind == "bcf":
        path = as_bcf(path)
    elif kind == "pgen":
        path = write_pgen(tmp_path / "a.pgen", np.tile([0, 1, 0, 0], (6, 1)), range(6))
        path.with_suffix(".pvar").write_text("\n".join([columns, *sites, ""]))
    elif kind == "table":
        path.write_text("\n".join([f"{columns[1:]}\ta\tb", *(f"{site}\t0\t1" for site in sites)]))
    haplotypes = read_haplotypes(path)
    assert (haplotypes.positions.tolist(), haplotypes.counts["failed by FILTER"]) == ([1, 3, 4], 3)
    if kind != "table":
        ld = read_ld(path)
        assert ld.variants.positions.tolist() == [1, 3, 4] and "3 failed" in str(ld)


def test_records_that_stand_twice_count_once(tmp_path):
    twice = [line for at, line in enumerate(RECORDS) for _ in range(1 + (at % 3 == 0))]
    clean, joined = write_vcf(tmp_path / "clean.vcf", RECORDS), write_vcf(tmp_path / "joined.vcf", twice)
    assert read_haplotypes(joined).counts["repeated"] == 100
    assert scan_chromosomes(joined, chunk_size=7)["LD-ABF"].equals(ld_abf(read_haplotypes(clean))["LD-ABF"])
    assert np.array_equal(read_ld(joined).matrix, read_ld(clean).matrix) and "100 repeated" in str(read_ld(joined))


def test_different_records_at_one_position(tmp_path):
    records = [
        *(record(1, calls) for calls in ("0|1 0|0", "0|1 1|1")),
        *(record(2, calls, alt=alt) for calls, alt in (("0|1 0|0", "C"), ("0|0 1|1", "T"))),
        *(record(3, calls, alt=alt) for calls, alt in (("0|1 0|0", "C"), ("0|0 0|0", "T"), ("0|0 0|1", "AT"))),
    ]
    path = write_vcf(tmp_path / "a.vcf", records)
    fates = {"in conflicting records": 2, "with more than two alleles": 2, "with one allele": 1, "not SNPs": 1}
    assert read_haplotypes(path).counts == {"read": 7, "kept": 1} | fates
    assert read_ld(path).variants.positions.tolist() == [2, 2, 3, 3] and "2 conflicting" in str(read_ld(path))


def test_a_simulator_may_call_its_alleles_0_and_1(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", [line.replace("\tA\tG\t", "\t0\t1\t") for line in RECORDS])
    assert np.array_equal(read_haplotypes(path).alleles, ALLELES)


def x_chromosome(positions, men, par=0):
    """Return independent variants as a file should have them, and with the men's one X written twice."""
    alleles = np.random.default_rng(2).integers(2, size=(len(positions), 30, 2))
    alleles[par:, :men, 1] = alleles[par:, :men, 0]
    cells = [[f"{a}|{b}" for a, b in row] for row in alleles.tolist()]
    single = [[cell[0] for cell in row[:men]] + row[men:] if at >= par else row for at, row in enumerate(cells)]
    right, twice = (
        [record(*line, chrom="X") for line in zip(positions, rows, strict=True)] for rows in (single, cells)
    )
    return right, twice, alleles.reshape(len(positions), -1)


@pytest.mark.parametrize(
    ("positions", "men", "par"),
    [
        (np.arange(1, 201) * 100, 12, 0),
        (np.r_[2_000_000 + np.arange(100) * 100, 50_000_000 + np.arange(200) * 100], 12, 100),
        (50_000_000 + np.arange(200) * 100, 30, 0),
        (50_000_000 + np.arange(200) * 100, 0, 0),
    ],
    ids=["short", "pseudoautosomal", "all men", "all women"],
)
def test_a_mans_x_counts_once_though_it_is_written_twice(tmp_path, positions, men, par):
    right, twice, _ = x_chromosome(positions, men, par)
    right, twice = write_vcf(tmp_path / "right.vcf", right), write_vcf(tmp_path / "twice.vcf", twice)
    assert np.array_equal(read_haplotypes(twice).alleles, read_haplotypes(right).alleles)
    assert [str(note)[:8] for note in read_haplotypes(twice).notes] == ([f"{men} of 30"] if men else [])
    assert read_haplotypes(right).notes == ()
    options = {"region": f"X:{positions[-20]}-{positions[-1]}", "samples": ["S0", "S1", "S2", "S28", "S29"]}
    assert scan_chromosomes(twice, chunk_size=9, **options).equals(scan_chromosomes(right, **options))


@pytest.mark.parametrize(
    ("chrom", "header", "sexed", "haplotypes"),
    [
        ("23", "", True, 48),
        ("X", "", False, 48),
        ("30", "##chrSet=<autosomePairCt=29,X,Y>\n", True, 48),
        ("24", "##chrSet=<autosomePairCt=29,X,Y>\n", True, 60),
        ("PAR1", "", True, 60),
    ],
)
def test_x_in_plink_files(tmp_path, chrom, header, sexed, haplotypes):
    positions = np.arange(1, 201)
    sexes = [1] * 12 + [2] * 18 if sexed else None
    path = write_pgen(tmp_path / "a.pgen", x_chromosome(positions, 12)[2], positions, chrom=chrom, sexes=sexes)
    path.with_suffix(".pvar").write_text(header + path.with_suffix(".pvar").read_text())
    assert read_haplotypes(path).n_haplotypes == haplotypes


def test_y_has_one_copy_and_answers_to_its_number(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", [record(5, "0/0 1/1 ./. 0/1", chrom="chrY")])
    assert read_haplotypes(path, region="24:1-9").alleles.tolist() == [[0, 1, -1, -1]]


@pytest.mark.parametrize("convert", [str, as_bcf])
def test_vcf_4_4_marks_of_phase_and_lists_of_phase_sets(tmp_path, convert):
    def scores(fields, first, second):
        text = vcf_text([record(100, first, fields=fields), record(200, second, fields=fields)])
        declared = '##FORMAT=<ID=PSL,Number=.,Type=String,Description="">\n#CHROM'
        (tmp_path / "a.vcf").write_text(text.replace("VCFv4.2", "VCFv4.4").replace("#CHROM", declared))
        return ld_abf(read_haplotypes(convert(tmp_path / "a.vcf")))["LD-ABF"].tolist()

    listed = scores("GT:PSL", "|0|1:a,a |0|1:a,a |1|1:.,. |0|0:.", "|0|1:a,a |1|0:b,b |1|1:.,. |0|0:.")
    assert listed == scores("GT", "0|1 0/1 1|1 0|0", "0|1 0/1 1|1 0|0")
    assert listed != scores("GT", "0|1 0|1 1|1 0|0", "0|1 1|0 1|1 0|0")


def test_people_are_counted_by_genotype(tmp_path):
    records = [record(1, "0|0 0|1 1|1 1|0 1 .|1 0/1"), *(record(at, "0|1 " * 7) for at in range(2, 9))]
    assert read_haplotypes(write_vcf(tmp_path / "a.vcf", records)).genotype_counts[0].tolist() == [1, 3, 1]
    assert Haplotypes.from_array([[0, 1, 1, 1]], [5], paired=True).genotype_counts.tolist() == [[0, 1, 1]]


def test_a_mask_makes_calls_missing():
    masked = np.ma.array([[0, 1, 1]], mask=[[False, True, False]], dtype=np.uint8)
    assert Haplotypes.from_array(masked, [5]).alleles.tolist() == [[0, -1, 1]]


NAMES = ["HG00001", "HG00002", "HG00003", "0004"]


def populations(folder, text):
    (folder / "table").write_text(text)
    return choose_populations(folder / "table", NAMES)


@pytest.mark.parametrize("header", ["sample pop\n", "sample\tpop\n", "sample,pop\n"])
def test_a_population_may_have_two_words(tmp_path, header):
    rows = "HG00001{0}East Asian\nHG00002{0}East African\nHG00003{0}EU\n0004{0}NA\n".format(header[6])
    assert list(populations(tmp_path, header + rows)) == ["East African", "East Asian", "EU", "NA"]


def test_a_population_keeps_its_members_however_they_spell_it(tmp_path):
    groups = populations(tmp_path, "HG00001,Caf\u00e9\nHG00002,cafe\u0301\nHG00003,Caf\u00e9.\n")
    assert [list(numbers) for numbers in groups.values()] == [[0, 1, 2]]


def test_people_whom_the_genotypes_lack_are_counted(tmp_path):
    groups = populations(tmp_path, "HG00009\tA\nHG00001\tA\nHG00002\tB\nHG00008\tC\n")
    assert {name: list(numbers) for name, numbers in groups.items()} == {"A": [0], "B": [1]}
    assert [str(note)[:9] for note in groups.notes] == ["2 people ", "2 samples"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("HG00001 East Asian\nHG00002 East African\n", "one population, or several columns"),
        ("HG00001\tA\n4\tA\n", "'0004' is"),
        ("HG 00001\tA\nHG00002\tA\n", "'HG00001' is"),
        ("HG 00001 A\nHG00002 A\nHG00003 A\n", "'HG00001' is|one population"),
        ("X1\tA\nX2\tA\n", "not in the genotype file"),
    ],
)
def test_doubtful_populations_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        populations(tmp_path, text)


@pytest.mark.parametrize("first", ["HG 00001", "HG 00009", "hg-00001 (repeat)"])
def test_a_mistyped_first_sample_is_no_title(tmp_path, first):
    (tmp_path / "list").write_text(f"{first}\nHG00002\nHG00003\n")
    with pytest.raises(InputError, match="not in the genotype file"):
        choose_samples(tmp_path / "list", NAMES)


def test_bed_as_r_writes_it(tmp_path):
    (tmp_path / "a.bed").write_text("Regions of 2024\n3\t1e+05\t1.5e+07\n4\t1.011E+03\t2000\n")
    assert read_bed(tmp_path / "a.bed") == [Region("3", 100_001, 15_000_000), Region("4", 1012, 2000)]


@pytest.mark.parametrize(
    "first", ["6 NA 200", "chr6 100 end", "scaffold_1 NA NA", "6 1.23E+08 1.24E+08", "6 1O0 2OO0", "Total 5 9"]
)
def test_a_damaged_first_region_is_no_title(tmp_path, first):
    (tmp_path / "a.bed").write_text(f"{first}\n6 300 400\n")
    with pytest.raises(InputError, match="cannot read the line"):
        read_bed(tmp_path / "a.bed")
