"""Reading genotypes and haplotypes, sample lists and regions."""

import cyvcf2
import numpy as np
import pysam
import pytest
from genotype_files import bgzip, panel_records, random_panel, record, vcf_text, write_pgen, write_vcf
from hypothesis import given, settings
from hypothesis import strategies as st

from colocnb import InputError, Region, ld_abf, read_haplotypes, table_log_abf
from colocnb.io.bed import read_bed
from colocnb.io.genotypes import read_genotypes
from colocnb.io.samples import choose_populations, choose_samples
from colocnb.io.vcf_lines import Header

ALLELES, POSITIONS = random_panel(0)
RECORDS = panel_records(ALLELES, POSITIONS)


def write_format(folder, kind):
    if kind == "pgen":
        return write_pgen(folder / "panel.pgen", ALLELES, POSITIONS)
    if kind == "table":
        cells = np.array(["0", "1", "NA"])[ALLELES]
        rows = [f"1\t{pos}\tA\tG\tNA\t" + "\t".join(row) for pos, row in zip(POSITIONS, cells, strict=True)]
        header = "CHROM\tPOS\tREF\tALT\tQUAL\t" + "\t".join(f"h{k}" for k in range(ALLELES.shape[1]))
        (folder / "panel.tsv").write_text("\n".join([header, *rows]))
        return folder / "panel.tsv"
    path = write_vcf(folder / f"panel.{kind.split('+')[0].replace('bcf', 'vcf')}", RECORDS)
    if kind.startswith("bcf"):
        source, path = cyvcf2.VCF(str(path)), folder / "panel.bcf"
        writer = cyvcf2.Writer(str(path), source, mode="wb")
        for variant in source:
            writer.write_record(variant)
        writer.close()
    if kind == "bcf+csi":
        pytest.importorskip("pysam.bcftools").index(str(path))
    elif "+" in kind:
        pysam.tabix_index(str(path), preset="vcf", csi=kind.endswith("csi"))
    return path


KINDS = ["vcf", "vcf.gz", "vcf.gzip", "vcf.gz+tbi", "vcf.gz+csi", "bcf", "bcf+csi", "pgen", "table"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_format_gives_the_haplotypes_written(tmp_path, kind):
    path = write_format(tmp_path, kind)
    whole = read_haplotypes(path)
    assert np.array_equal(whole.alleles, ALLELES) and np.array_equal(whole.positions, POSITIONS)
    part, inside = read_haplotypes(path, region="chr1:2000-4000"), (POSITIONS >= 2000) & (POSITIONS <= 4000)
    assert np.array_equal(part.alleles, ALLELES[inside])
    alone, within = (scan.drop(columns="adjusted") for scan in (ld_abf(part), ld_abf(whole)))  # that one is relative
    assert alone.equals(within[inside].reset_index(drop=True))  # neighbours outside still count
    names = ["h10", "h11", "h0", "h1"] if kind == "table" else ["S5", "S0"]
    assert np.array_equal(read_haplotypes(path, samples=names).alleles, ALLELES[:, [10, 11, 0, 1]])


allele = st.sampled_from("0001129.")
diploid = st.builds("{}{}{}".format, allele, st.sampled_from("|||/"), allele)
anything = diploid | allele | st.sampled_from(["10|1", "0|11", "100", "0|1|1", "0-1", "a|0", "0|", "0 1", "|0|1"])


def by_htslib(path, rows):
    """Return the alleles and the flags of missing phase that htslib reads, or None if it refuses a call."""
    text = vcf_text([record(5, row, alt=",".join("A" * k for k in range(2, 120))) for row in rows])
    path.write_text(text.replace("VCFv4.2", "VCFv4.4"))
    try:
        found = [[(*call.allele_indices, -2)[:3] for call in line.samples.values()] for line in pysam.VariantFile(path)]
    except OSError:
        return None
    if any(len(call) == 3 and call[2] != -2 for row in found for call in row):
        return None
    alleles = [[[-1 if allele is None else allele for allele in call[:2]] for call in row] for row in found]
    return alleles, [
        ["/" in cell and a != b for cell, (a, b) in zip(cells, row, strict=True)]
        for cells, row in zip(rows, alleles, strict=True)
    ]


@settings(max_examples=200)
@given(st.data(), st.sampled_from([1, 2, 3, 70]), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["GT", "GT:DP"]))
def test_lines_are_read_as_htslib_reads_them(tmp_path_factory, data, n, ending, fields):
    rows = []
    for _ in range(data.draw(st.integers(1, 3))):
        cells = data.draw(st.sampled_from([diploid, diploid, allele, anything]))
        rows.append((data.draw(st.lists(cells, min_size=1, max_size=5)) * n)[:n])
    tail = "" if fields == "GT" else ":30"
    text = "".join(record(5, [cell + tail for cell in row], fields=fields) for row in rows).replace("\n", ending)
    try:
        calls = Header(tuple(map(str, range(n)))).lines(text.encode()).decode(np.arange(len(rows)), None)
        found = calls.alleles.tolist(), calls.unphased.tolist()
    except InputError:
        found = None
    assert found == by_htslib(tmp_path_factory.getbasetemp() / "lines.vcf", rows)


def test_diploid_and_haploid_lines_mix(tmp_path):
    path = write_vcf(tmp_path / "a.vcf", [record(1, "0|1 ./. 1/1"), record(2, "0 . 1")])
    assert read_haplotypes(path).alleles.tolist() == [[0, 1, -1, 1, 1], [0, -1, -1, 1, -1]]


def test_only_snps_with_two_alleles_among_the_chosen_are_kept(tmp_path):
    records = [
        record(1, "0|2 0|0 1|1", alt="C,T"),
        record(2, "1|2 2|2 0|0", alt="C,T"),
        record(3, "0|1 2|0 0|0", alt="C,T"),
        record(4, "0|1 0|0 0|0", alt="AT"),
        record(5, "0|1 0|0 0|0", alt="*"),
        record(6, "1|1 1|1 0|0"),
        record(7, ".|. .|. 0|1"),
        record(8, "0|1:1 1|1:2 0|0:0", ref="a", alt="c", fields="GT:DS"),
    ]
    haplotypes = read_haplotypes(write_vcf(tmp_path / "a.vcf", records), samples=["S0", "S1"])
    assert haplotypes.alleles.tolist() == [[0, 1, 0, 0], [0, 1, 1, 1], [0, 1, 1, 1]]
    assert list(haplotypes.sites.ref + haplotypes.sites.alt) == ["AT", "CT", "ac"]
    fates = {"with one allele": 2, "with more than two alleles": 1, "not SNPs": 2, "kept": 3}
    assert haplotypes.counts == {"read": 8} | fates


def test_half_a_call_counts_only_if_it_is_phased(tmp_path):
    haplotypes = read_haplotypes(write_vcf(tmp_path / "a.vcf", [record(1, "0/1 .|1 ./1"), record(2, "0|1 0|0 0|0")]))
    assert haplotypes.alleles[0].tolist() == [0, 1, -1, 1, -1, -1]


@pytest.mark.parametrize("kind", ["Integer", "String"])
def test_phase_is_trusted_only_within_a_phase_set(tmp_path, kind):
    first = record(100, "0|1:7 0|1:7 0|1:7 1|1:. 0|0:. 0|0:. 0|1:7", fields="GT:PS")
    second = record(200, "0|1:7 1|0:9 0|0:. 0|1:9 0|0:. 0|0:. 1|0:.", fields="GT:PS")
    (tmp_path / "a.vcf").write_text(vcf_text([first, second]).replace("Type=Integer", f"Type={kind}"))
    scan = ld_abf(read_haplotypes(tmp_path / "a.vcf"))
    # Without samples 1 and 6 the table is (6, 0, 2, 2). EM then finds that both most likely have 00 and 11.
    assert scan["LD-ABF"][0] == pytest.approx(table_log_abf(8, 0, 2, 4) / 1000, rel=1e-5)


def test_pgen_with_several_alts_and_haploid_males(tmp_path):
    alleles = np.array([[0, 2, 2, 2, 0, 0], [1, 0, 1, 1, 0, 0], [0, 1, 0, 1, 1, 1]])
    path = write_pgen(tmp_path / "x.pgen", alleles, [5, 6, 7], chrom="X", alts=["C,T", "G", "G"], sexes=[2, 1, 1])
    haplotypes = read_haplotypes(tmp_path / "x")
    assert haplotypes.alleles.tolist() == [[0, 1, 1, 0], [1, 0, 1, 0], [0, 1, -1, 1]]
    assert haplotypes.sites.alt[0] == "T"
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match="truncated"):
        read_haplotypes(path)


def test_plink_1_has_genotypes_but_no_phase(tmp_path):
    (tmp_path / "a.bed").write_bytes(bytes([0x6C, 0x1B, 1, 0b11_10_01_00]))
    (tmp_path / "a.bim").write_text("1 rs1 0 100 T C\n")
    (tmp_path / "a.fam").write_text("".join(f"f S{k} 0 0 0 -9\n" for k in range(4)))
    (calls,) = read_genotypes(tmp_path / "a.bed")
    assert calls.alleles.tolist() == [[[1, 1], [-1, -1], [0, 1], [0, 0]]]
    assert (calls.sites.alt[0], calls.unphased.tolist()) == ("T", [[False, False, True, False]])
    assert "1 of 1 heterozygous calls are unphased" in str(read_haplotypes(tmp_path / "a.bed").notes[0])
    (tmp_path / "a.fam").unlink()
    with pytest.raises(InputError, match=r"a\.fam is missing"):
        read_haplotypes(tmp_path / "a.bed")


GOOD = record(10, "0|1 1|1")
BROKEN = {
    "1:5 comes after 1:10": record(5, "0|1 0|0"),
    "1:30 comes after 2:1": record(1, "0|1 0|0", chrom="2") + record(30, "0|1 0|0"),
    "1:20 has 1 calls": record(20, "0|1"),
    "1:20 has 3 calls": record(20, "0|1 0|0 0|0"),
    "1:20 is malformed": record(20, "0|1 x|0"),
    "1:20 is allele 2": record(20, "0|1 0|2"),
    "1:20 has no genotypes": record(20, "1 2", fields="DS"),
    "1:20 has over two alleles": record(20, "0|1|1 0|0"),
    "malformed or truncated": "1\t20\t.\tA",
    "the second a position": record("2e3", "0|1 0|0"),
    "second header": "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tS1\tS0\n",
}


@pytest.mark.parametrize("message", BROKEN)
def test_broken_records_are_named(tmp_path, message):
    (tmp_path / "bad.vcf").write_text(vcf_text([GOOD]) + BROKEN[message])
    with pytest.raises(InputError, match=rf"bad\.vcf: .*{message}"):
        read_haplotypes(tmp_path / "bad.vcf")


@pytest.mark.parametrize("kind", ["vcf", "vcf.gz", "vcf.gzip", "bcf", "pgen", "table"])
def test_truncated_files_are_refused(tmp_path, kind):
    path = write_format(tmp_path, kind)
    path.write_bytes(path.read_bytes()[:-28])  # for bgzip, exactly its closing block
    with pytest.raises(InputError, match="truncated"):
        read_haplotypes(path)


def test_a_damaged_block_is_refused(tmp_path):
    data = bytearray(bgzip(vcf_text(RECORDS * 1).encode() + b"\n" * 200_000))
    data[-60] ^= 0xFF
    (tmp_path / "a.vcf.gz").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        read_haplotypes(tmp_path / "a.vcf.gz")


def test_a_window_wider_than_the_margin_is_refused(tmp_path):
    with pytest.raises(InputError, match="margin=500"):
        ld_abf(read_haplotypes(write_format(tmp_path, "vcf"), region="1:2000-4000", margin=100))


def test_a_species_may_have_both_23_and_x(tmp_path):
    path = write_vcf(tmp_path / "cattle.vcf", [record(5, "0|1 1|1", chrom=chrom) for chrom in ("23", "24", "X")])
    assert ld_abf(read_haplotypes(path)).CHROM.tolist() == ["23", "24", "X"]


def test_vcf_saved_on_windows(tmp_path):
    (tmp_path / "a.vcf").write_text(vcf_text(RECORDS) + "\n\n", encoding="utf-8-sig", newline="\r\n")
    assert np.array_equal(read_haplotypes(tmp_path / "a.vcf").alleles, ALLELES)


def test_haplotype_table_from_a_spreadsheet(tmp_path):
    (tmp_path / "a.csv").write_text('HLA\n\npos;ref;alt;a;b;c;chrom\n0;C;.;0;1;0;6\n;;;;;;\n"1,002";G;A;0;;1;6\r\n')
    haplotypes = read_haplotypes(tmp_path / "a.csv")
    assert (haplotypes.alleles.tolist(), haplotypes.counts["not SNPs"]) == ([[0, -1, 1]], 1)


NAMES = ["NA1", "NA2", "NA3", "NA4"]


@pytest.mark.parametrize(
    "text",
    [
        "NA3\nNA1",
        "\ufeffna3 \r\n\r\nNA1\r\nNA3\r\n",
        "NA3,NA1\n",
        "NA3 NA1",
        'Sample ID\n"NA3"\n"NA1"\n',
        "My chosen people\n\nNA3\nNA1\n",
        "Cohort\nsample\nNA3\nNA1\n",
        "# made in May\nNA3\n# NA2\nNA1\n",
        "#FID IID\nNA2 NA3\nNA4 NA1\n",
        "NA3 NA3\nNA3 NA1\n",
        "0\tNA3\n0\tNA1\n",
        '"","x"\n"1","NA3"\n"2","NA1"\n',
        "age;ID;;\n30;NA3;;\n;;;\n41,5;NA1;;\n",
    ],
)
def test_sample_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "list").write_text(text, newline="")
    assert choose_samples(tmp_path / "list", NAMES).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("NA9\nNA1\n", "'NA9'"),
        ("NA9\tCEU\nNA1\tCEU\n", "'NA9'"),
        ("NA9\nNA1\tCEU\nNA2\tCEU\n", "'NA9'"),
        ("NA1\nNA9\n", "'NA9'"),
        ("NA1,NA9,NA2\n", "'NA9'"),
        ("NA9,NA1,NA2\n", "'NA9'"),
        ("", "no sample"),
        ("NA1 NA2\nNA3 NA4\n", "several columns"),
    ],
)
def test_doubtful_sample_lists_are_refused(tmp_path, text, message):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=f"list: .*{message}"):
        choose_samples(tmp_path / "list", NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "sample\tpop\tsuper_pop\tgender\t\t\nNA1\tA\tX\tmale\nNA2\tB\tX\tmale\nNA3\tA\tX\tmale\n",
        "NA1 A\nNA2 B\nNA3 a\nNA4 NA\n",
        "NA1 NA1 A\nNA2 NA2 B\nNA3 NA3 A\n",
        "Title\n\nSex;Population;Sample name\nf;A;NA1\nm;B;NA2\nf;A;NA3\nf;;NA4\n",
    ],
)
def test_population_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "table").write_text(text)
    assert {k: list(v) for k, v in choose_populations(tmp_path / "table", NAMES).items()} == {"A": [0, 2], "B": [1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [("NA1 A\nNA1 B\n", "in both"), ("NA1\nNA2\n", "no column"), ("id sex site\nNA1 f A\n", "population_column=")],
)
def test_doubtful_population_tables_are_refused(tmp_path, text, message):
    (tmp_path / "table").write_text(text)
    with pytest.raises(InputError, match=message):
        choose_populations(tmp_path / "table", NAMES)


@pytest.mark.parametrize(
    "text",
    ["track name=x\nchr1\t999\t2000\tgene\n1\t5\t5\n", "Regions\nchrom;start;end\n1;999;2000\n", "chr1:1000-2000\n"],
)
def test_bed_counts_from_zero(tmp_path, text):
    (tmp_path / "a.bed").write_text(text)
    assert read_bed(tmp_path / "a.bed") == [Region("1", 1000, 2000)]


@pytest.mark.parametrize(
    "text", ["", "1\t5\n", "1\t1.5\t9\n1\t2\t9\n", "1\t9\t5\n", "1\t2\t9\nend\n", "1\t-5\t9\n1\t2\t9\n"]
)
def test_doubtful_bed_is_refused(tmp_path, text):
    (tmp_path / "a.bed").write_text(text)
    with pytest.raises(InputError, match=r"a\.bed"):
        read_bed(tmp_path / "a.bed")
