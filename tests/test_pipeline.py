"""Every kind of input, with every option, gives one answer through Python, `coloc` and `screen`."""

import inspect
import json
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import typer
from genotype_files import record, write_vcf

import colocnb
from colocnb import InputError, Study, coloc_abf, coloc_files, finemap_file, read_ld, read_sumstats, screen
from colocnb.cli.main import app
from colocnb.coloc.settings import Settings
from colocnb.io.ld import LDPanel
from colocnb.workflows.sources import read_weights

LOCUS = colocnb.simulate_locus({20: 12, 60: 8}, {100: 11, 60: -8}, n2=20_000, n_variants=120, n_haplotypes=600, seed=2)
ONE = colocnb.simulate_locus({60: 9}, {60: -7}, n_variants=120, n_haplotypes=600, seed=2)
WEIGHTS = pd.Series(np.random.default_rng(0).uniform(0.2, 3, 120), LOCUS.table1["id"])


def stored(study, trait):
    fit = colocnb.susie_rss(study.z, LOCUS.r, study.n, max_effects=3)
    table = LOCUS.table1[["chrom", "pos", "id", "effect_allele", "other_allele"]].assign(trait=trait)
    return table.assign(**{f"lbf_variable{at + 1}": row for at, row in enumerate(fit.log_bf)})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pipeline")
    tables = {"gwas": LOCUS.table1, "gene": LOCUS.table2.assign(trait="gene"), "one": ONE.table1}
    tables |= {
        "p": LOCUS.table2.drop(columns=["beta", "se"]).assign(trait="gene"),
        "single": ONE.table2.assign(trait="gene"),
    }
    tables |= {"z": tables["gene"].assign(z=lambda t: t.beta / t.se).drop(columns=["beta", "se", "p", "n"])}
    tables |= {
        "odd": LOCUS.table1.rename(columns={"se": "wobble"}).drop(columns="p"),
        "w": WEIGHTS.rename("w").reset_index(),
    }
    tables |= {"lbf1": stored(LOCUS.study1, "protein"), "lbf2": stored(LOCUS.study2, "gene")}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
    tables["gene"].to_parquet(folder / "gene.parquet")
    calls = np.char.add(np.char.add(LOCUS.alleles[:, ::2].astype(str), "|"), LOCUS.alleles[:, 1::2].astype(str))
    rows = zip(LOCUS.table1.itertuples(), calls, strict=True)
    write_vcf(folder / "ld.vcf", [record(v.pos, row, ref=v.other_allele, alt=v.effect_allele) for v, row in rows])
    np.save(folder / "ld.npy", LOCUS.r)
    LOCUS.table1[["chrom", "pos", "id", "effect_allele", "other_allele"]].to_csv(
        folder / "v.tsv", sep="\t", index=False
    )
    (folder / "people.txt").write_text("".join(f"S{at}\n" for at in range(250)))
    place = LOCUS.positions[60]
    (folder / "genes.bed").write_text(f"chr1\t{place - 500}\t{place + 500}\tNEAR\n")
    return folder


@pytest.fixture
def here(folder, monkeypatch):
    monkeypatch.chdir(folder)


def flags(options):
    for name, value in options.items():
        flag = "--" + name.replace("columns", "column").replace("_", "-")
        if isinstance(value, dict):
            yield from (word for role, header in value.items() for word in (flag, f"{role}={header}"))
        else:
            yield from [flag] if value is True else [flag, value]


def in_memory(path1, path2, given):
    """The same analysis by the function that takes studies."""
    given, studies = dict(given), []
    region, either = given.pop("region", None), given.pop("columns", None)
    for number, path in (("1", path1), ("2", path2)):
        facts = {
            name: given.pop(name + number, None) for name in ("trait", "kind", "n", "sd_y", "case_fraction", "columns")
        }
        facts["columns"] = facts["columns"] or (either if path == "odd.tsv" else None)
        studies.append(read_sumstats(path, region=region, **facts))
    panel = {"samples": given.pop("samples", None), "variants": given.pop("ld_variants", None)}
    panel["panel_size"] = given.pop("panel_size", None)
    lds = {
        name[:2] + name[2:].strip("1"): read_ld(given.pop(name), region=region, **panel)
        for name in ("ld", "ld1", "ld2")
        if name in given
    }
    method, rule = given.pop("method", "joint" if lds else "abf"), given.pop("sensitivity", None)
    given |= {name: WEIGHTS for name in ("weights1", "weights2") if name in given}
    result = getattr(colocnb, f"coloc_{method}")(*studies, **lds, **given)
    if rule is None:
        return result.summary
    found = result.sensitivity(rule)
    ranges = [found.describe(at, "p12") for at in range(len(result.pairs))]
    return result.summary.assign(rule=np.where(found.at_used, "holds", "fails"), rule_p12=ranges)


QUANT, LD, SUSIE = {"kind1": "quant", "kind2": "quant"}, {"ld": "ld.vcf"}, {"ld": "ld.vcf", "method": "susie"}
EVERYWHERE = [{}, {"p1": 2e-4}, {"p2": 3e-5}, {"p12": 2e-6}, {"exact_priors": True}, {"weights1": "w.tsv"}]
EVERYWHERE += [{"weights2": "w.tsv"}, {"coverage": 1 - 1e-9}, {"sensitivity": "H4 > 0.9"}, {"trait2": "gene"}]
WITH_EFFECTS = [{"prior_sd1": 0.05}, {"prior_sd2": 0.4}, {"noise_correlation": 0.3}, {"sd_y1": 2}, {"sd_y2": 0.7}]
WITH_LD = [{"in_sample_ld": True}, {"max_effects": 1}, {"samples": "people.txt"}, {"panel_size": 100}]
CASES = [("gwas.tsv", "gene.tsv", QUANT | more) for more in [*EVERYWHERE, *WITH_EFFECTS, {"n1": 20_000}]]
CASES += [("one.tsv", "single.tsv", QUANT | more) for more in [{}, {"region": f"1:1-{LOCUS.positions[90]}"}]]
CASES += [("gwas.tsv", "gene.tsv", QUANT | LD | more) for more in [*EVERYWHERE, *WITH_EFFECTS, *WITH_LD, {"seed": 3}]]
CASES += [("gwas.tsv", "gene.tsv", SUSIE | more) for more in [*EVERYWHERE, *WITH_LD, {"min_purity": 0.99}]]
CASES += [("lbf1.tsv", "lbf2.tsv", more) for more in [*EVERYWHERE, {"trait1": "protein"}]]
CASES += [
    ("gwas.tsv", "lbf2.tsv", {"kind1": "quant"}),
    ("gwas.tsv", "lbf2.tsv", SUSIE),
    ("gwas.tsv", "gene.parquet", QUANT),
    ("gwas.tsv", "p.tsv", {"case_fraction1": 0.3, "case_fraction2": 0.4}),
    ("gwas.tsv", "z.tsv", QUANT | {"n2": 20_000}),
    ("odd.tsv", "gene.tsv", QUANT | {"columns1": {"se": "wobble"}, "columns2": {"p": ""}}),
    ("odd.tsv", "gene.tsv", QUANT | {"columns": {"se": "wobble"}}),
    ("gwas.tsv", "gene.tsv", QUANT | {"ld1": "ld.vcf", "ld2": "ld.vcf"}),
    ("gwas.tsv", "gene.tsv", QUANT | {"ld": "ld.npy", "ld_variants": "v.tsv"}),
]


def comparable(table):
    table = table.drop(columns="notes")  # they name options as each caller knows them
    table = table.drop(columns="q_value", errors="ignore")  # only a screen has it
    return table.astype(object).where(table.notna() & (table != ""), np.nan).infer_objects()


@pytest.mark.parametrize(
    ("path1", "path2", "options"), CASES, ids=lambda value: "-".join(value) if isinstance(value, dict) else value
)
def test_every_way_in_gives_the_same_rows(here, cli, path1, path2, options):
    expected = comparable(in_memory(path1, path2, options))
    assert expected["PP.H4"].notna().all()
    tables = [coloc_files(path1, path2, **options).summary, screen(path1, path2, **options)]
    for table in tables + [cli(command, path1, path2, *flags(options)).table for command in ("coloc", "screen")]:
        pd.testing.assert_frame_equal(comparable(table), expected, check_dtype=False, rtol=1e-9, atol=1e-300)


def test_those_cases_cover_every_option():
    used = {name for _, _, options in CASES for name in options}
    elsewhere = {"path1", "path2", "output", "signals", "variants", "short", "genes"}  # tested below
    assert used | elsewhere == set(inspect.signature(coloc_files).parameters) >= {one.name for one in fields(Settings)}


@pytest.mark.parametrize("base", [QUANT, QUANT | LD, SUSIE], ids=["abf", "joint", "susie"])
def test_no_option_is_ignored(here, base):
    def outcome(more):
        try:
            found = coloc_files("gwas.tsv", "gene.tsv", **base | more)
        except InputError as error:
            return "refused" if f"`{next(iter(more))}=" in str(error) else error
        return found.summary.to_csv() + found.signals.to_csv() + found.variants.to_csv()

    plain = outcome({})
    for more in [*EVERYWHERE[1:-1], *WITH_EFFECTS[:3], *WITH_LD, {"seed": 3}, {"min_purity": 0.999}]:
        if "exact_priors" in more:  # at the usual priors it moves less than a sampler can see
            large = {"p1": 0.02, "p2": 0.02, "p12": 0.002}
            assert outcome(more | large) != outcome(large)
        else:
            assert isinstance(found := outcome(more), str) and found != plain, more


@pytest.mark.parametrize(
    ("command", "function"), [("coloc", coloc_files), ("screen", screen), ("finemap", finemap_file)]
)
def test_a_command_has_the_options_of_its_function(command, function):
    names = {one.name for one in typer.main.get_command(app).commands[command].params}
    names = {name for name in names if not name.startswith("plot")}
    assert names == set(inspect.signature(function).parameters) - {"executor"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("finemap gwas.tsv --ld ld.vcf --p 0.01", "--p is a probability"),
        ("finemap gwas.tsv --kind quant --max-effects 3", "--max-effects does not apply"),
        ("coloc gwas.tsv gene.tsv --method susie", "give --ld"),
        ("coloc gwas.tsv gene.tsv --panel-size 9", "--panel-size does not apply"),
        ("coloc gwas.tsv gene.tsv --sd-y1 1e300 --kind2 quant", "--sd-y1"),
        ("coloc gwas.tsv gene.tsv", "(--kind2 quant or --kind2 cc)"),
        ("coloc gwas.tsv gene.tsv gene.tsv", "none twice"),
        ("coloc gwas.tsv gene.tsv --signals -", "standard output"),
        ("coloc gwas.tsv gene.tsv -o x.tsv --signals x.tsv", "two outputs"),
        ("coloc gwas.tsv single.tsv gene.tsv --variants gene.tsv", "also an input"),
        ("screen gwas.tsv gene.tsv --ld ld.vcf --method abf", "--ld does not apply"),
        ("screen gwas.tsv gene.tsv --flank 100", "--flank does not apply"),
        ("screen gwas.tsv gene.tsv --workers -1", "at least 1"),
    ],
)
def test_refusals_name_the_flag(here, cli, arguments, message):
    done = cli(*arguments.split())
    assert done.status == 2 and message in done.err and "`" + arguments.split()[0] not in done.err


def test_messages_name_an_option_as_python_knows_it(here):
    with pytest.raises(InputError, match='`kind1="quant"`'):
        coloc_files("gwas.tsv", "gene.tsv")
    with pytest.raises(InputError, match='`kind="quant"`'):
        coloc_abf(read_sumstats("gwas.tsv"), read_sumstats("gene.tsv"))
    with pytest.raises(InputError, match="name of a file"):
        screen(ONE.study1, ONE.study2)


def test_weights_follow_their_labels_when_a_table_is_sorted():
    weights = WEIGHTS.reset_index(drop=True)
    expected = coloc_abf(ONE.study1, ONE.study2, weights1=weights.to_numpy()).pp
    by_p = Study(ONE.table1.sort_values("p"), sd_y=1)
    np.testing.assert_allclose(coloc_abf(by_p, ONE.study2, weights1=weights).pp, expected)
    with pytest.raises(InputError, match="row labels"):
        coloc_abf(by_p, ONE.study2, weights1=weights.set_axis(weights.index + 1))


@pytest.mark.parametrize("options", [QUANT, QUANT | LD, SUSIE], ids=["abf", "joint", "susie"])
def test_signals_variants_and_settings_are_written_alike(here, cli, tmp_path, options):
    found = coloc_files("gwas.tsv", ["gene.tsv", "single.tsv"], genes="genes.bed", **options)
    assert found.summary["file2"].unique().tolist() == ["gene.tsv", "single.tsv"]
    for command in ("coloc", "screen"):
        out, signals, variants = (
            tmp_path / f"{command}_{name}" for name in ("out.tsv", "signals.tsv", "variants.parquet")
        )
        outputs = "-o", out, "--signals", signals, "--variants", variants, "--genes", "genes.bed"
        assert cli(command, "gwas.tsv", "gene.tsv", "single.tsv", *flags(options), *outputs).status == 0
        pd.testing.assert_frame_equal(pd.read_parquet(variants), found.variants, check_dtype=False)
        written = pd.read_csv(signals, sep="\t")
        assert written["credible_set"].tolist() == found.signals["credible_set"].tolist()
        np.testing.assert_allclose(written["pp_shared"], found.signals["pp_shared"], atol=1e-300)
        settings = json.loads(out.with_suffix(".tsv.json").read_text())
        assert (settings["version"], settings["path2"]) == (colocnb.__version__, ["gene.tsv", "single.tsv"])
        assert settings["methods"] == found.settings["methods"] and "p1 = 0.0001" in settings["methods"]
        assert b'"seed": 0' in b"".join(pq.read_schema(variants).metadata.values())
        table = pd.read_csv(out, sep="\t")
        assert set(table.loc[table["verdict"] == "shared", "nearest_gene"]) <= {"NEAR"}


def test_a_signal_has_one_name_and_overlapping_sets_keep_their_variants(tmp_path, cli):
    table = pd.DataFrame({"chrom": 1, "pos": [1, 2, 3, 4], "id": list("abcd"), "trait": "g", "lbf_variable1": 0.0})
    table = table.assign(lbf_variable2=[30, 30, 0, 0], lbf_variable3=0.0, lbf_variable6=[0, 20, 20, 0])
    table.to_csv(path := tmp_path / "fine.tsv", sep="\t", index=False)
    mapped = finemap_file(path)
    assert mapped.signals[["signal", "credible_set"]].to_numpy().tolist() == [["L2", "a,b"], ["L6", "b,c"]]
    by_id = mapped.summary.set_index("id").sort_index()
    assert by_id["signal"].tolist() == ["L2", "L2,L6", "L6", ""] and by_id["credible_set"].dropna().tolist() == [
        2,
        2,
        6,
    ]
    assert set(screen(path, path)["signal2"]) == set(coloc_files(path, path).signals["signal"]) == {"L2", "L6"}


def test_a_note_for_every_row_is_given_once(tmp_path, cli):
    ONE.table1.assign(beta=ONE.table1["beta"].mask(ONE.table1.index == 5), p=None).to_csv(gwas := tmp_path / "a.csv")
    genes = pd.concat([ONE.table2.assign(trait="A"), LOCUS.table2.assign(trait="B")])
    genes.to_csv(qtl := tmp_path / "b.csv", index=False)
    for command in ("coloc", "screen"):
        done = cli(command, gwas, qtl, *flags(QUANT))
        assert done.err.count("note for every row: study 1: of 120 rows, 1 dropped") == 1
        assert "dropped" not in done.out and "an analysis with LD (--ld)" not in done.err


@pytest.mark.parametrize("function", [screen, lambda *paths, **options: coloc_files(*paths, **options).summary])
def test_a_tissue_without_the_gene_keeps_a_row_but_a_damaged_one_is_an_error(here, tmp_path, function):
    table = function("one.tsv", ["single.tsv", "lbf1.tsv"], trait2="gene", **QUANT)
    assert table["verdict"].tolist() == ["shared", "unreliable"] and "no variants for trait" in table["notes"][1]
    (cut := tmp_path / "cut.tsv").write_bytes(Path("gene.tsv").read_bytes()[:-40])
    with pytest.raises(InputError, match="truncated"):
        function("one.tsv", ["single.tsv", cut], **QUANT)


@pytest.mark.parametrize("text", ["a\t1.5\nb\t2\n", "My weights\n\nPrior_Weight;note;rsID\n1,5;x;a\n2;y;b\n"])
def test_weights_are_read_with_or_without_a_header(tmp_path, text):
    (path := tmp_path / "w.txt").write_text(text)
    assert read_weights(path).to_dict() == {"a": 1.5, "b": 2}


def test_a_quiet_trait_needs_no_ld_unless_the_joint_model_is_named(here, tmp_path, monkeypatch):
    quiet = colocnb.simulate_locus({60: 9}, {}, n_variants=120, n_haplotypes=600, seed=2).table2
    quiet.assign(trait="quiet").to_csv(path := tmp_path / "quiet.csv", index=False)
    assert coloc_files("one.tsv", path, **QUANT | LD, method="joint")[0].method == "joint"
    expected = coloc_files("one.tsv", path, **QUANT | LD).summary
    monkeypatch.setattr(LDPanel, "read", None)
    pd.testing.assert_frame_equal(screen("one.tsv", path, **QUANT | LD).drop(columns="q_value"), expected)
    assert (expected["method"][0], expected["verdict"][0]) == ("abf", "trait1_only")
