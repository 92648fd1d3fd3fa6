"""Signs that only seem settled: by an id, by frequencies, or by the LD."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sumstats_files import as_written, quantities, remedies

from colocnb import (
    LD,
    InputError,
    Study,
    coloc_abf,
    coloc_files,
    coloc_joint,
    coloc_susie,
    finemap_file,
    read_ld,
    simulate_locus,
)
from colocnb.data.ld_signs import settle_alleles
from colocnb.data.match import match

LOCUS = simulate_locus({30: 12}, {30: 10}, n_variants=100, seed=2)
TABLE, VALUES = LOCUS.table2, quantities(LOCUS.table2)
NAMES, MAJOR = TABLE["id"].tolist(), np.where(TABLE["eaf"] > 0.5, -1, 1)
ALPHABETICAL = np.where(TABLE["effect_allele"] < TABLE["other_allele"], 1, -1)


def row(table, **options):
    return coloc_abf(LOCUS.study1, Study(table, sd_y=1, **options)).summary.iloc[0]


def recoded(table, turn):
    """Count the other allele, correctly, where `turn` is negative."""
    swapped = table.rename(columns={"effect_allele": "other_allele", "other_allele": "effect_allele"})
    swapped = swapped.assign(beta=-table["beta"], eaf=1 - table["eaf"])
    return pd.concat([table[turn > 0], swapped[turn < 0]]).sort_index()


def is_doubted(ld, *tables):
    return any(note.unreliable for note in settle_alleles(ld, [Study(table) for table in tables]).notes)


# Ids and frequencies


def test_only_gtexs_own_ids_say_which_allele_is_counted():
    def tensorqtl(names):
        return pd.DataFrame({"variant_id": names, "slope": TABLE["beta"], "slope_se": TABLE["se"]})

    in_order = recoded(TABLE, -ALPHABETICAL)
    assert row(tensorqtl(VALUES["gtex"]))["direction"] == "same"
    for names in (VALUES["name"], quantities(in_order)["gtex"]):
        found = row(tensorqtl(names))
        assert (found["verdict"], found["direction"]) == ("shared", "")
    assert row(tensorqtl(VALUES["name"]), columns=remedies(found["notes"])[0])["direction"] == "same"


def test_frequencies_of_the_minor_allele_give_a_direction_only_if_the_effects_are_not_its_too():
    directions = {"harmless": [], "harmful": []}
    for seed in range(12):
        locus = simulate_locus({30: 12}, {30: 10}, n_variants=100, seed=seed)
        values = quantities(locus.table2)
        for case, beta in (("harmless", values["beta"]), ("harmful", values["beta1"])):
            study = Study(locus.table2.assign(eaf=values["f1"], beta=beta), sd_y=1)
            directions[case].append(coloc_abf(locus.study1, study).summary["direction"][0])
    assert "opposite" not in directions["harmful"]
    # The two cannot be told apart where every variant of the peak is mirrored.
    assert directions["harmless"].count("same") >= 9


def test_naming_mirrored_frequencies_as_maf_restores_the_direction():
    table = TABLE.assign(eaf=1 - TABLE["eaf"])
    (remedy,) = remedies(row(table)["notes"])
    assert row(table)["direction"] == "" and row(table, columns=dict.fromkeys(remedy, "eaf"))["direction"] == "same"


def test_drift_between_populations_is_not_mirroring():
    rng, ancestral = np.random.default_rng(0), TABLE["eaf"].to_numpy()
    for _ in range(20):  # Balding and Nichols's model, with the F_ST of two continents
        one, two = (Study(TABLE.assign(eaf=rng.beta(6 * ancestral, 6 * (1 - ancestral)))) for _ in range(2))
        found = match(one.variants, two.variants)
        plain = (TABLE["effect_allele"] + TABLE["other_allele"]).isin(["AT", "TA", "CG", "GC"]).to_numpy() == 0
        assert found.oriented and np.count_nonzero(found.sign[plain] == 0) <= 1


def test_two_files_without_signs_are_said_to_have_none(tmp_path):
    for name, table in (("a", LOCUS.table1), ("b", TABLE)):
        table[["id", "p", "eaf", "n"]].to_csv(tmp_path / name, index=False)
    notes = coloc_files(tmp_path / "a", tmp_path / "b", kind1="quant", kind2="quant").summary["notes"][0]
    assert notes.count("have no signs") == 2 and "strand" not in notes


@pytest.mark.parametrize(("quantity", "role"), [("beta", "beta"), ("z", "z")])
def test_signs_under_an_unknown_header_are_pointed_out(quantity, role):
    table = TABLE.drop(columns=["beta", "se"]).assign(distance=TABLE["pos"] - 1_020_000, found=VALUES[quantity])
    (remedy,) = remedies(row(table)["notes"])
    assert remedy == {role: "found"} and row(table, columns=remedy)["direction"] == "same"


def test_a_lead_whose_columns_differ_in_sign_gives_no_direction():
    lead = TABLE["p"] == TABLE["p"].min()
    found = row(TABLE.assign(z=VALUES["z"], beta=TABLE["beta"].mask(lead, -TABLE["beta"])))
    assert (found["verdict"], found["direction"]) == ("shared", "")


def test_alleles_as_digits():
    digits = TABLE.replace({"A": "1", "C": "2", "G": "3", "T": "4"})
    assert row(digits)[["nsnps", "direction"]].tolist() == [100, "same"]
    major_and_minor = TABLE.assign(effect_allele=2, other_allele=1)
    with pytest.raises(InputError, match="alleles do not") as error:
        row(major_and_minor)
    assert row(major_and_minor, columns=remedies(error.value)[0])[["verdict", "direction"]].tolist() == ["shared", ""]


# The LD


def test_a_matrix_without_alleles_is_relied_on_only_if_its_signs_fit():
    doubted = {"the study's": 0, "minor": 0, "neither": 0}
    for seed in range(10):
        locus = simulate_locus({30: 12, 36: -9}, {30: 10, 70: 8}, n_variants=100, seed=seed)
        turn = np.random.default_rng(seed).choice([-1, 1], 100)
        minor = np.where(locus.table1["eaf"] > 0.5, -1, 1)
        codings = {"the study's": turn, "minor": minor, "neither": np.where(np.arange(100) % 5, minor, -minor)}
        for name, signs in codings.items():
            ld = LD.from_matrix(locus.r * np.outer(signs, signs), locus.table1[["id"]])
            doubted[name] += is_doubted(ld, recoded(locus.table1, turn), recoded(locus.table2, turn))
    assert doubted == {"the study's": 0, "minor": 0, "neither": 10}


def test_genotypes_show_a_study_that_counts_other_alleles_than_it_names():
    ld = LD.from_genotypes(LOCUS.alleles[:, ::2] + LOCUS.alleles[:, 1::2], TABLE.drop(columns="eaf"))
    assert is_doubted(ld, TABLE.assign(eaf=VALUES["f1"], beta=VALUES["beta1"]))
    assert not is_doubted(ld, TABLE.assign(eaf=VALUES["f1"]))
    in_order = quantities(recoded(TABLE, -ALPHABETICAL))["name"]
    assert is_doubted(ld, as_written(VALUES, {"beta": "beta", "se": "se"}).assign(variant=in_order))
    assert not is_doubted(ld, as_written(VALUES, {"variant": "name", "beta": "beta", "se": "se"}))


@pytest.fixture
def plink2(tmp_path):
    """A study that counts any allele, and a `ref-based` matrix of which every ninth variant has no ID."""
    names = TABLE["id"].mask(TABLE.index % 9 == 4, ".")
    recoded(TABLE, ALPHABETICAL).to_csv(tmp_path / "study.csv", index=False)
    np.savetxt(path := tmp_path / "m.unphased.vcor1", LOCUS.r)
    (tmp_path / "m.unphased.vcor1.vars").write_text("\n".join(names))
    (tmp_path / "m.log").write_text(f"--r-unphased square ref-based\nMatrix written to {path.name} .")
    listing = as_written(VALUES, {"#CHROM": "chrom", "POS": "pos", "ID": "rsid", "REF": "ref", "ALT": "alt"})
    listing.assign(ID=names).to_csv(tmp_path / "m.pvar", sep="\t", index=False)
    return tmp_path / "study.csv", path, tmp_path / "m.pvar"


def test_a_ref_based_matrix_asks_for_its_pvar(cli, plink2):
    study, matrix, pvar = plink2
    run = cli("finemap", study, "--sd-y", 1, "--ld", matrix)
    assert not run.table["reliable"].any() and "--ld-variants" in run.err
    found = finemap_file(study, sd_y=1, ld=matrix, ld_variants=pvar).summary
    assert found["reliable"].all() and len(found) == 100


def test_a_pvar_with_missing_ids_is_read_in_order(plink2):
    _, matrix, pvar = plink2
    assert read_ld(matrix, variants=pvar).variants.positions.tolist() == TABLE["pos"].tolist()
    with pytest.raises(InputError, match="in its order"):
        read_ld(matrix, variants=pd.read_table(pvar)[::-1])


def counts_alt(ld, table=TABLE):
    """Tell whether LD, matched with a study, has the correlations of the study's effect alleles."""
    found = match(Study(table).variants, ld.variants)
    turned = ld.r(found.rows2, found.rows2) * np.outer(found.sign, found.sign)
    return len(found) == 100 and np.allclose(turned, LOCUS.r, atol=1e-5)


@pytest.mark.parametrize("alleles", [["effect_allele", "other_allele"], ["effect_allele"]])
def test_labels_with_an_rsid_and_alleles_count_the_first(tmp_path, alleles):
    labels = recoded(TABLE, MAJOR)[["id", *alleles]].agg("_".join, axis=1)
    frame = pd.DataFrame(LOCUS.r * np.outer(MAJOR, MAJOR), labels, labels)
    frame.to_csv(tmp_path / "ld.txt", sep="\t", index_label=False)
    assert counts_alt(read_ld(tmp_path / "ld.txt")) and counts_alt(LD.from_matrix(frame))
    assert counts_alt(LD.from_matrix(frame), TABLE.assign(id=labels))
    assert counts_alt(read_ld(tmp_path / "ld.txt", variants=TABLE[::-1]), TABLE.drop(columns="id"))


def test_a_complete_list_of_pairs_is_a_matrix(tmp_path):
    first, second = np.array(list(combinations(range(100), 2))).T
    variants = as_written(VALUES, {"CHROM": "chrom", "POS": "pos", "ID": "rsid", "MAJ": "a2"})
    pairs = pd.concat(
        [variants.iloc[rows].add_suffix(side).reset_index(drop=True) for side, rows in (("_A", first), ("_B", second))],
        axis=1,
    ).assign(UNPHASED_R=(LOCUS.r * np.outer(MAJOR, MAJOR))[first, second])
    pairs.rename(columns={"CHROM_A": "#CHROM_A"}).to_csv(path := tmp_path / "m.vcor", sep="\t", index=False)
    assert counts_alt(read_ld(path))
    plink1 = pairs.drop(columns=["MAJ_A", "MAJ_B"]).set_axis("CHR_A BP_A SNP_A CHR_B BP_B SNP_B R".split(), axis=1)  # noqa: SIM905
    path.write_text(plink1.to_string(index=False))
    assert counts_alt(settle_alleles(read_ld(path), [LOCUS.study1, LOCUS.study2]))
    plink1.rename(columns=str.lower).iloc[:, ::-1].to_csv(path, index=False)
    np.testing.assert_allclose(abs(read_ld(path).matrix), abs(LOCUS.r), atol=1e-9)
    path.write_text(plink1.rename(columns={"R": "R2"}).to_string(index=False))
    with pytest.raises(InputError, match="r squared"):
        read_ld(path)


@pytest.mark.parametrize("elsewhere", [TABLE.assign(pos=TABLE["pos"] + 40_001), TABLE.drop(columns=["chrom", "pos"])])
def test_a_panel_without_rsids_is_matched_through_the_study_on_its_build(tmp_path, elsewhere):
    dosages = LOCUS.alleles[:, ::2] + LOCUS.alleles[:, 1::2]
    named, bare = (LD.from_genotypes(dosages, variants) for variants in (TABLE, TABLE.drop(columns="id")))
    found, expected = (coloc_joint(Study(elsewhere, sd_y=1), LOCUS.study1, ld) for ld in (bare, named))
    assert found.verdict == "shared" and found.pp.equals(expected.pp) and "took the names" in str(found.notes)
    by_susie = coloc_susie(Study(elsewhere, sd_y=1), LOCUS.study1, bare)
    assert by_susie.verdict == "shared" and len(by_susie.match) == 100
    assert all(result.plot().axes[0].has_data() for result in (found, by_susie))
    elsewhere.to_csv(tmp_path / "a.csv", index=False)
    pd.concat([LOCUS.table1.assign(trait=gene) for gene in "AB"]).to_csv(tmp_path / "b.csv", index=False)
    rows = coloc_files(tmp_path / "a.csv", tmp_path / "b.csv", sd_y1=1, sd_y2=1, ld=bare, method="susie").summary
    assert rows[["trait2", "nsnps", "verdict", "direction"]].values.tolist() == [
        [gene, 100, "shared", "same"] for gene in "AB"
    ]
