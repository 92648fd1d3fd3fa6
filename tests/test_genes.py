"""One invented annotation, written as each publisher writes it, must give the same genes."""

import gzip
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from colocnb import InputError, Study
from colocnb.data.simulate import simulate_locus
from colocnb.io import genes as reader
from colocnb.io.genes import read_genes
from colocnb.io.text import blocks

# chromosome, strand, identifier, symbol, and the exons of each transcript
GENES = [
    ("1", "+", "ENSG00000000001", "ABC1", [[(100, 200), (800, 900)], [(150, 300), (800, 900)]]),
    ("1", "-", "ENSG00000000002", "C1orf2", [[(5000, 5100), (5900, 6000)]]),
    ("X", "+", "ENSG00000000003", "XYZ3", [[(100, 400)]]),
]


def gtf(genes=GENES, levels=("gene", "transcript", "exon", "CDS")):
    for chrom, strand, name, symbol, transcripts in genes:
        every = [end for exons in transcripts for exon in exons for end in exon]
        rows = [("gene", min(every), max(every))]
        for exons in transcripts:
            rows += [("transcript", exons[0][0], exons[-1][1])] + [(k, *e) for e in exons for k in ("exon", "CDS")]
        about = f'gene_id "{name}.4"; gene_name "{symbol}"; tag "a"; tag "b";'
        yield from (f"chr{chrom}\t.\t{k}\t{a}\t{b}\t.\t{strand}\t.\t{about}" for k, a, b in rows if k in levels)


def gff(style):
    yield "##gff-version 3"
    for chrom, strand, name, symbol, transcripts in GENES:
        chrom = {"1": "NC_000001.11", "X": "NC_000023.11"}[chrom] if style == "ncbi" else chrom
        gene = f"gene-{name}" if style == "ncbi" else f"gene:{name}"
        every = [end for exons in transcripts for exon in exons for end in exon]
        rows = [("region", 1, 10**8, f"ID={chrom}"), ("ncRNA_gene", min(every), max(every), f"ID={gene};Name={symbol}")]
        for at, exons in enumerate(transcripts):
            rows.append(("mRNA", exons[0][0], exons[-1][1], f"ID={name}t{at};Parent={gene};Name={symbol}-20{at}"))
            rows += [("exon", *exon, f"Parent={name}t{at},{name}t0;Name=ENSE1") for exon in exons]
        yield from (f"{chrom}\t.\t{k}\t{a}\t{b}\t.\t{strand}\t.\t{about}" for k, a, b, about in rows)
        yield "###"
    yield from ("##FASTA", ">1", "ACGT")


def bed():
    yield 'track name="genes"'
    for chrom, strand, name, symbol, transcripts in GENES:
        for exons in transcripts:
            start, end = exons[0][0] - 1, exons[-1][1]
            sizes, offsets = "".join(f"{b - a + 1}," for a, b in exons), "".join(f"{a - 1 - start}," for a, _ in exons)
            cells = [chrom, start, end, symbol, 0, strand, start, end, 0, len(exons), sizes, offsets, name]
            yield "\t".join(map(str, cells))


def write(folder, lines, name="genes.txt", end="\n"):
    data = "".join(line + end for line in lines).encode()
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder / name


FORMS = {
    "gtf": list(gtf()),
    "gtf unsorted": list(gtf())[::-1],
    "gtf without genes": list(gtf(levels=("transcript", "exon"))),
    "gtf of exons": list(gtf(levels=("exon",))),
    "ensembl": list(gff("ensembl")),
    "ncbi": list(gff("ncbi")),
    "bed12": list(bed()),
    "bed with spaces": [line.replace("\t", " ") for line in bed()],
    "bed from R": ['"chr"\t"start"\t"end"\t"name"']
    + [
        re.sub(r"(\w*[A-Z]\w*)", r'"\1"', line).replace("\t6000\t", "\t6e+03\t").replace("\t2\t", "\t2.0\t")
        for line in list(bed())[1:]
    ],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "end", "size"), [("a.txt", "\n", 1 << 20), ("a.gz", "\r\n", 150)])
def test_every_format_gives_the_same_genes(form, name, end, size, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "blocks", lambda path: blocks(path, size))
    genes = read_genes(path := write(tmp_path, FORMS[form], name, end))
    assert genes.table.drop(columns="coding").to_numpy().tolist() == [
        ["1", 100, 900, "+", "ENSG00000000001", "ABC1"],
        ["1", 5000, 6000, "-", "ENSG00000000002", "C1orf2"],
        ["X", 100, 400, "+", "ENSG00000000003", "XYZ3"],
    ]
    assert genes.exons(genes.table.index[0]).tolist() == [[100, 300], [800, 900]]
    inside = read_genes(path, region="chr1:5500-5600")
    assert inside.exons(*inside.table.index).tolist() == [[5000, 5100], [5900, 6000]]
    assert len(read_genes(path, region="7")) == 0 and read_genes(path, region="23").ids("xyz3")


def test_attributes_that_we_do_not_use_may_hold_anything(tmp_path):
    about = r'note "a gene_id in prose"; gene_id G1; gene_synonym "Dmel\CG1"; gene_name "PIP1;2"; odd "'
    (tmp_path / "a.gtf").write_bytes(f"1\t.\tgene\t5\t9\t.\t.\t.\t{about}".encode() + b"\xe9\n")
    assert read_genes(tmp_path / "a.gtf").table.to_numpy().tolist() == [["1", 5, 9, "", "G1", "PIP1;2", False]]
    gff3 = write(tmp_path, ['1\t.\tgene\t5\t9\t.\t?\t.\tID=gene-G1;Note="50% off;Name=PIP1%3B2;biotype=protein_coding'])
    assert read_genes(gff3).table.to_numpy().tolist() == [["1", 5, 9, "", "G1", "PIP1;2", True]]


@pytest.mark.parametrize("size", [1 << 20, 60])
def test_refseq_names_the_chromosomes_of_any_species(tmp_path, monkeypatch, size):
    monkeypatch.setattr(reader, "blocks", lambda path: blocks(path, size))
    sequences = {
        "NC_000067.7": "Name=1;chromosome=1;gbkey=Src;genome=chromosome",
        "NT_166280.1": "Name=1;chromosome=1;gbkey=Src;genome=genomic;map=unlocalized",
        "NC_000086.8": "Name=X;chromosome=X;gbkey=Src;genome=chromosome",
        "NC_005089.1": "Name=MT;gbkey=Src;genome=mitochondrion",
    }
    lines = []
    for number, (contig, about) in enumerate(sequences.items()):
        lines.append(f"{contig}\tRefSeq\tregion\t1\t9000\t.\t+\t.\tID={contig}:1..9000;{about}")
        lines.append(f"{contig}\tBestRefSeq\tgene\t100\t200\t.\t+\t.\tID=gene-G{number};Name=G{number}")
    path = write(tmp_path, lines)
    for chrom, gene in {"chr1": "G0", "NC_000067.7": "G0", "NT_166280.1": "G1", "X": "G2", "chrM": "G3"}.items():
        assert read_genes(path).near(chrom) == read_genes(path, region=chrom).near(chrom) == [gene]


def test_names(tmp_path):
    copies = [*GENES, ("1", "+", "ENSG00000000009", "ABC1", [[(9000, 9100)]]), ("Y", *GENES[2][1:])]
    genes = read_genes(write(tmp_path, gtf(copies)))
    assert genes.symbol("ENSG00000000002.99") == genes.symbol("1:5:9:clu_1:ENSG00000000002.1") == "C1orf2"
    assert (genes.symbol("c1ORF2"), genes.symbol("LDL"), genes.symbol("")) == ("C1orf2", "", "")
    assert genes.ids("abc1") == ["ENSG00000000001", "ENSG00000000009"]
    assert (genes.ids("XYZ3"), genes.ids("none")) == (["ENSG00000000003"], [])


def test_copies_of_a_name_are_not_joined_across_the_genes_between(tmp_path):
    genes = read_genes(write(tmp_path, ["1\t0\t10\tY_RNA", "1\t5000\t5010\tY_RNA", "1\t2000\t2100\tB"]))
    assert genes.near("1:3000-3001") == ["B"] and not genes.exons(0).size


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 300), st.integers(0, 40)), min_size=1, max_size=8), st.integers(1, 400))
def test_near_and_exons_agree_with_brute_force(tmp_path_factory, spans, start):
    places = {f"G{at}": range(low, low + size + 1) for at, (low, size) in enumerate(spans)}
    exons = [[(bases[0], bases[-1])] for bases in places.values()]
    rows = [("1", "+", name, name, [one]) for name, one in zip(places, exons, strict=True)]
    genes = read_genes(write(tmp_path_factory.mktemp("genes"), gtf([*rows, ("2", "+", "all", "all", exons)])))
    distances = {
        name: min(abs(a - b) for a in bases for b in range(start, start + 6)) for name, bases in places.items()
    }
    expected = {name for name, distance in distances.items() if distance == min(distances.values()) <= 50}
    assert set(genes.near(f"1:{start}-{start + 5}", limit=50)) == expected
    assert genes.nearest(f"1:{start}-{start + 5}")[1] == min(distances.values())
    covered = [base for low, high in genes.exons(*genes.find("all").index) for base in range(low, high + 1)]
    assert covered == sorted(set().union(*places.values()))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "holds no genes"),
        (["id,beta,se", "rs1,1,1"], "not GTF, GFF3, or BED"),
        (["1\t5\t9"], "name in column 4"),
        (["1\t5\t9\tA", "1\t5\t9"], "name in column 4"),
        (["1\t5\t9\tA", "1\t50\t9\tB"], "starts after its end"),
        ([*gtf(), "chr1\t.\texon\t1"], r"'chr1\\t.\\texon\\t1' is not GTF"),
        ([*gtf(), "stray words", *gtf()], "'stray words' is not GTF"),
        ([*gtf(), 'chr1\t.\texon\t1e+05\t2\t.\t+\t.\tgene_id "a";'], r"1e\+05"),
        ([*gtf(), 'chr1\t.\texon\t1\t2\t.\t+\t.\tname "a";'], "gene_id"),
        (["1\t.\tenhancer\t1\t2\t.\t+\t.\tID=a"], "no gene or exon"),
    ],
)
def test_bad_files_are_explained(lines, message, tmp_path):
    with pytest.raises(InputError, match=f"genes.txt: .*{message}"):
        read_genes(write(tmp_path, lines))


def test_another_build_is_refused_if_stated_and_noted_if_suggested(tmp_path):
    table = simulate_locus({}, {}, n_variants=21).table1.assign(chrom="1")

    def study(start, step):
        return Study(table.assign(pos=range(start, start + 21 * step, step)), name="ENSG00000000001.2", sd_y=1)

    gene = [("1", "+", "ENSG00000000001", "ABC1", [[(5_000_000, 5_020_000)]])]
    genes = read_genes(write(tmp_path, ["##description: (GRCh38), mapped to GRCh37", *gtf(gene)], "hg38.gtf"))
    assert genes.build == "GRCh37" and not genes.check([study(4_000_001, 99_990), study(5_500_000, 1000)])
    assert "from the middle" in genes.check([study(4_700_000, 99_990)])[0].text
    assert "2.0 Mb from" in genes.check([study(7_000_000, 1000)])[0].text
    genes.require_build("hg19", "a.tsv")
    replace(genes, build=None).require_build("GRCh38", "a.tsv")
    with pytest.raises(InputError, match=r"on GRCh37, but a.*is on GRCh38"):
        genes.require_build("GRCh38", "a.tsv")
