import gzip

import numpy as np
import pandas as pd
import pytest

from colocnb import read_ld
from colocnb.data import ld as ld_module
from colocnb.data.ld import LD
from colocnb.data.notes import InputError
from colocnb.data.simulate import simulate_locus

LOCUS = simulate_locus({}, {}, n_variants=25, n_haplotypes=200)
NAMES = LOCUS.table1["id"].tolist()
FRAME = pd.DataFrame(LOCUS.r, NAMES, NAMES)


def vcf(folder, *records):
    people = "\t".join(f"S{k}" for k in range(len(records[0].split()) - 2))
    lines = ["##fileformat=VCFv4.2", f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{people}"]
    for at, (ref, alt, *calls) in enumerate(map(str.split, records), start=1):
        lines.append("\t".join(["1", f"{at}00", f"rs{at}", ref, alt, ".", ".", ".", "GT", *calls]))
    (folder / "panel.vcf").write_text("\n".join([*lines, ""]))
    return folder / "panel.vcf"


def test_every_kind_of_call_becomes_a_dosage(tmp_path):
    path = vcf(
        tmp_path,
        "A C 0/0 0|1 1/1 1/0 0/0",
        "G T,GA 1/2 2/2 0/1 0/0 0/2",
        "C G 0 1 0/1 1 0",
        "T A ./. 1/1 0/0 0/1 ./1",
        "T C 1/1 1/1 1/1 ./. 1/1",
    )
    ld = read_ld(path)
    dosages = [[0, 1, 2, 1, 0], [1, 0, 1, 0, 0], [1, 2, 0, 0, 1], [0, 2, 1, 2, 0], [1, 2, 0, 1, 1]]
    np.testing.assert_allclose(ld.matrix, np.corrcoef(dosages), atol=1e-12)
    assert ld.variants.table["effect_allele"].tolist() == ["C", "T", "GA", "G", "A"]
    assert ld.panel_size == 5 and "1 monomorphic" in str(ld.notes[0])
    chosen = read_ld(path, region="chr1:1-250", samples=["S2", "S0", "S1"])
    np.testing.assert_allclose(chosen.matrix, np.corrcoef(np.array(dosages)[:3, :3]), atol=1e-12)


@pytest.mark.parametrize("people", [10, 5000])
def test_both_ways_of_holding_ld_give_the_same_answers(people):
    dosages = np.random.default_rng(0).integers(3, size=(40, people))
    ld, r, sparse = LD.from_genotypes(dosages), np.corrcoef(dosages), np.eye(40)[3] - 2 * np.eye(40)[17]
    assert ld.factored == (people == 10)
    np.testing.assert_allclose(ld.r([5, 2], [7, 1, 5]), r[np.ix_([5, 2], [7, 1, 5])], atol=1e-12)
    for effects in (sparse, sparse + 1, 0 * sparse):
        np.testing.assert_allclose(ld.times(effects), r @ effects, atol=1e-12)


SAVED = {
    "tabs": lambda: FRAME.to_csv(sep="\t", index_label="rsid"),
    "commas": FRAME.to_csv,
    "header only": lambda: FRAME.to_csv(index=False),
    "row names only": lambda: FRAME.to_csv(header=False, sep=" "),
    "R": lambda: FRAME.to_csv(sep=" ", index_label=False, quoting=2),
    "padded": lambda: FRAME.to_string(float_format="%.12f"),
    "spreadsheet": lambda: (
        "\ufeffLD of EUR;;\r\n;;\r\n" + FRAME.to_csv(sep=";", decimal=",", lineterminator=";\r\n") + ";;\r\n"
    ),
    "names last": lambda: FRAME.assign(rsid=NAMES).to_csv(index=False),
    "further columns": lambda: FRAME.assign(pos=LOCUS.positions, allele="A").to_csv(),
    "exponents": lambda: FRAME.to_csv(float_format="%.14e"),
    "columns in another order": lambda: FRAME[NAMES[::-1]].to_csv(),
}


@pytest.mark.parametrize("form", SAVED)
def test_matrices_as_people_save_them(tmp_path, form):
    (tmp_path / "ld.gz").write_bytes(gzip.compress(SAVED[form]().encode()))
    ld = read_ld(tmp_path / "ld.gz")
    np.testing.assert_allclose(ld.matrix, LOCUS.r, atol=1e-11)
    assert ld.variants.labels() == NAMES and ld.panel_size is None


@pytest.mark.parametrize("form", ["bim", "pvar", "names", "table"])
@pytest.mark.parametrize("matrix", ["r.npy", "r.ld"])
def test_a_bare_matrix_with_its_variants(tmp_path, form, matrix):
    np.save(tmp_path / "r.npy", LOCUS.r.astype(np.float32))
    np.savetxt(tmp_path / "r.ld", LOCUS.r)
    lines = {
        "bim": ("", "1 {id} 0 {pos} {effect_allele} {other_allele}"),
        "pvar": ("##source=x\n#CHROM\tPOS\tID\tREF\tALT\n", "1\t{pos}\t{id}\t{other_allele}\t{effect_allele}"),
        "names": ("", "chr1:{pos}:{other_allele}:{effect_allele}"),
        "table": ("CHR,BP,A1,A2\n", "1,{pos},{effect_allele},{other_allele}"),
    }[form]
    (tmp_path / "list").write_text(lines[0] + "\n".join(lines[1].format(**row) for _, row in LOCUS.table1.iterrows()))
    ld = read_ld(tmp_path / matrix, variants=tmp_path / "list", region=f"1:1-{LOCUS.positions[19]}", panel_size=100)
    np.testing.assert_allclose(ld.matrix, LOCUS.r[:20, :20], atol=1e-7)
    columns = ["pos", "effect_allele", "other_allele"]
    assert ld.variants.table[columns].to_numpy().tolist() == LOCUS.table1[columns][:20].to_numpy().tolist()
    assert ld.panel_size == 100


def test_a_list_of_variants_is_matched_to_a_named_matrix(tmp_path):
    FRAME.to_csv(tmp_path / "r.csv")
    ld = read_ld(tmp_path / "r.csv", variants=LOCUS.table1[::-1])
    assert ld.variants.table["pos"].tolist() == LOCUS.positions.tolist()


@pytest.mark.parametrize("dead", [[0], [3, 24], [0, 24]])
@pytest.mark.parametrize(("diagonal", "missing"), [(1, "NA"), (np.nan, "nan"), (np.nan, "")])
def test_monomorphic_rows_of_a_matrix_are_dropped(tmp_path, dead, diagonal, missing):
    r = LOCUS.r
    r[dead], r[:, dead] = np.nan, np.nan
    r[dead, dead] = diagonal
    pd.DataFrame(r, NAMES, NAMES).to_csv(tmp_path / "r.csv", na_rep=missing)
    ld = read_ld(tmp_path / "r.csv")
    assert ld.variants.labels() == np.delete(NAMES, dead).tolist() and f"{len(dead)} monomorphic" in str(ld.notes[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((FRAME**2).to_csv(), "squared"),
        (FRAME[:-1].to_csv(), "24 rows"),
        (FRAME.to_csv()[:-100], "row 25 .* truncated"),
        ("1\n0.5 1\n0.2 -0.1 1\n0.1 0.3\n", "square|values"),
        ("CHR_A BP_A SNP_A CHR_B BP_B SNP_B R\n1 1 a 1 2 b 0.5\n1 2 b 1 3 c 0.1\n", "lacks 1 of the pairs"),
        ("1 0.5\n0.5 x\n", "'x'"),
        (FRAME.rename({FRAME.index[0]: f"{FRAME.index[0]}\nmore"}).to_csv(sep="\t", index_label=False), "line break"),
        ("", "neither"),
        ("0 " * 30_001, "30,000"),
    ],
    ids=range(9),
)
def test_bad_files_are_refused_by_name(tmp_path, text, message):
    (tmp_path / "bad.ld").write_text(text)
    with pytest.raises(InputError, match=rf"bad\.ld.*({message})"):
        read_ld(tmp_path / "bad.ld")


def test_other_mistakes(tmp_path, monkeypatch):
    np.save(tmp_path / "objects.npy", np.array([[{}]]))
    np.save(tmp_path / "r.npy", LOCUS.r)
    panel = vcf(tmp_path, *["A C 0/0 0/1"] * 3)
    monkeypatch.setattr(ld_module, "MAX_VARIANTS", 2)
    for path, options, message in [
        (tmp_path / "objects.npy", {}, "not a whole .npy"),
        (tmp_path / "absent.ld", {}, "cannot read"),
        (tmp_path / "r.npy", {"samples": ["S0"]}, "not from a matrix"),
        (panel, {"region": "2:1-100"}, "no variant in 2:1-100"),
        (panel, {"samples": ["S0"]}, "monomorphic"),
        (panel, {}, "more than 2 variants"),
    ]:
        with pytest.raises(InputError, match=message):
            read_ld(path, **options)
    monkeypatch.undo()
    with pytest.raises(InputError, match="25 rows but 24 variants"):
        read_ld(tmp_path / "r.npy", variants=LOCUS.table1[1:])


def test_real_files(shared):
    folder = shared / "data/loci"
    ld = read_ld(folder / "muc20_1kg/1kg_eur.bed")
    np.testing.assert_allclose(ld.matrix**2, np.loadtxt(folder / "muc20_1kg/1kg_eur.r2.ld.gz"), atol=1e-5)
    assert ld.panel_size == 379
    with pytest.raises(InputError, match="squared"):
        read_ld(folder / "muc20_1kg/1kg_eur.r2.ld.gz", variants=folder / "muc20_1kg/1kg_eur.bim")
    path = folder / "il6r_ld/1kg_eur_r.tsv.gz"
    ld, expected = read_ld(path), pd.read_csv(path, sep="\t", index_col=0)
    np.testing.assert_allclose(ld.matrix, expected, atol=1e-12)
    assert ld.variants.labels() == expected.index.tolist()
