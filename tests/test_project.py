"""Each mistake of the blind project can be found from the student's three files, and the key is right."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import colocnb
from colocnb.course.mistakes import MISTAKES, simulate_case
from colocnb.course.project import _key


def diagnose(table, panel, sd):
    """Name every mistake whose trace shows, and return the table repaired as the key says, or None."""
    haplotypes = panel.set_index("ID").filter(regex=r"^h\d").loc[table["id"]].to_numpy()
    rows = panel.set_index("ID").loc[table["id"]]
    size, z = norm.isf(table["p"] / 2), (table["beta"] / table["se"]).to_numpy()
    found = {}

    def agrees(ratio):
        return np.allclose(abs(ratio), size, atol=0.01)

    if agrees(table["beta"] / np.sqrt(table["se"])):
        found["variances"] = table.assign(se=np.sqrt(table["se"]))
    if (table["beta"] > 0).all() and agrees(np.log(table["beta"]) / table["se"]):
        found["odds ratios"] = table.assign(beta=np.log(table["beta"]))
    unit = np.median(table["se"] * np.sqrt(2 * table["n"] * table["eaf"] * (1 - table["eaf"]))) / sd
    if agrees(z) and abs(unit - 1) > 0.1:
        found["units"] = table.assign(beta=table["beta"] / unit, se=table["se"] / unit)
    counts_alt = table["effect_allele"].to_numpy() == rows["ALT"].to_numpy()
    if np.corrcoef(table["eaf"], np.where(counts_alt, 1, -1) * haplotypes.mean(axis=1))[0, 1] < 0:
        found["swapped alleles"] = table.assign(
            effect_allele=table["other_allele"], other_allele=table["effect_allele"]
        )
    if (table["pos"].to_numpy() != rows["POS"].to_numpy()).any():
        found["another build"] = table.assign(pos=rows["POS"].to_numpy())
    lead = size.argmax()
    r = np.corrcoef(haplotypes)[lead]
    near = (abs(r) > 0.6) & (np.arange(len(r)) != lead)
    if agrees(z) and near.any() and (z[lead] * r[near] * z[near] < 0).all():
        found["one wrong sign"] = table.assign(beta=np.where(np.arange(len(r)) == lead, -1, 1) * table["beta"])
    if len(table) < len(panel):
        found["missing peak" if table["p"].max() > 0.1 else "only significant rows"] = None
    return found


def diagnose_both(tables, panel):
    scales = {"disease": 1 / np.sqrt(0.2 * 0.8), "expression": 1}
    return {
        (study, name): repaired
        for study, sd in scales.items()
        for name, repaired in diagnose(tables[study], panel, sd).items()
    }


def remedied(case, repaired):
    """Return the result of each remedy that the key accepts, with the scale given and with it estimated."""
    attempts = [(repaired, 1), (repaired, None)]
    if case.mistake == "units":
        attempts.append((case.tables["expression"], 40))
    if case.mistake == "another build":  # colocnb matches by rsID
        attempts.append((case.tables[case.spoiled], 1))
    assert len(attempts) == 2 + (" or " in MISTAKES[case.mistake].remedy), "the key accepts a remedy that is not tried"
    for table, sd_y in attempts:
        tables = case.tables | {case.spoiled: table}
        disease = colocnb.Study(tables["disease"], kind="cc", case_fraction=0.2)
        yield colocnb.coloc_abf(disease, colocnb.Study(tables["expression"], kind="quant", sd_y=sd_y)).summary.iloc[0]


def check_deal(case):
    found = diagnose_both(case.tables, case.panel)
    assert list(found) == [(case.spoiled, case.mistake)]
    repaired = found[case.spoiled, case.mistake]
    assert (repaired is None) == MISTAKES[case.mistake].remedy.startswith("None")
    answers = dict(re.findall(r"^- \*\*(.*?):\*\* (.+)", _key("s", case), re.MULTILINE))
    assert {"File", "Mistake", "Trace", "Control", "Remedy", "Consequence", "Range of p12", "A limit"} <= set(answers)
    if repaired is None:
        assert answers["Verdict"].startswith("withhold") and answers["The rows that remain"]
        return
    for result in remedied(case, repaired):
        assert answers["Verdict"].startswith(result["verdict"]) and answers["Figure"]
        if result["verdict"] == "shared":
            assert {"same": "raises", "opposite": "lowers"}[result["direction"]] in answers["Direction"]


@pytest.mark.parametrize("mistake", MISTAKES)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**64))
def test_a_mistake_leaves_its_own_trace_and_every_remedy_gives_the_keys_answer(mistake, seed):
    check_deal(simulate_case(seed, mistake))


def test_a_seed_deals_what_it_did_in_0_2_0():
    """Or a key that is written again would not fit the student's files."""
    deals = [simulate_case([seed, 1, 2]) for seed in range(3)]
    assert [(*case.causal, case.mistake) for case in deals] == [
        ("rs1163", "rs1153", "units"),
        ("rs1209", "rs1183", "odds ratios"),
        ("rs1136", "rs1136", "one wrong sign"),
    ]


def test_the_written_files_fit_the_keys_and_hold_no_answer(cli, tmp_path):
    (tmp_path / "instructor").mkdir()
    (tmp_path / "instructor/seed.txt").write_text("7")
    assert cli("project", tmp_path, "s1", "s2", "s3").status == 0
    folders = sorted((tmp_path / "students").iterdir())
    assert len({(folder / "panel.tsv").read_text() for folder in folders}) == 3
    assert len({(folder / "project.ipynb").read_text() for folder in folders}) == 1
    for folder in folders:
        tables = {path.stem: pd.read_csv(path, sep="\t") for path in folder.glob("*.tsv")}
        ((study, mistake),) = diagnose_both(tables, tables["panel"])
        key = (tmp_path / "instructor/keys" / f"{folder.name}.md").read_text()
        assert f"{study}.tsv" in key and MISTAKES[mistake].story in key
    nbformat.validate(nbformat.read(folders[0] / "project.ipynb", 4))
    assert len(colocnb.ld_abf(colocnb.read_haplotypes(folders[0] / "panel.tsv"))) > 290
    haplotypes = pd.read_csv(folders[0] / "panel.tsv", sep="\t").filter(regex=r"^h\d")
    np.testing.assert_allclose(colocnb.read_ld(folders[0] / "panel.tsv").matrix, np.corrcoef(haplotypes), atol=1e-6)
    assert "20 marks" in (tmp_path / "instructor/rubric.md").read_text()


def test_two_projects_differ_and_a_late_student_changes_nothing(tmp_path):
    first, _ = (colocnb.write_project(tmp_path / name, ["s1"]) for name in "ab")
    assert len({(tmp_path / name / "students/s1/disease.tsv").read_text() for name in "ab"}) == 2
    (tmp_path / "a/students/s1/project.ipynb").write_text("my report")
    before = {path: path.read_text() for path in first}
    before.pop(lost := tmp_path / "a/instructor/keys/s1.md")
    key = lost.read_text()
    lost.unlink()
    assert len(colocnb.write_project(tmp_path / "a", ["s0", "s1"])) == 6
    assert before == {path: path.read_text() for path in before} and lost.read_text() == key
    (tmp_path / "a/instructor/seed.txt").unlink()
    with pytest.raises(colocnb.InputError, match="would not fit"):
        colocnb.write_project(tmp_path / "a", ["s1"])


@pytest.mark.parametrize(
    ("names", "cause"), [(["a/b"], "cannot name"), ([".."], "cannot name"), (["s1", "S1"], "twice")]
)
def test_bad_names_are_refused(cli, tmp_path, names, cause):
    run = cli("project", tmp_path / "out", *names)
    assert run.status == 2 and cause in run.err and not (tmp_path / "out").exists()
