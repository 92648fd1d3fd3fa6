"""`coloc_traits`: any number of traits at one locus. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import colocnb
from colocnb import LD, InputError, Study, coloc_traits, simulate_traits
from colocnb.coloc.chains import Draws
from colocnb.coloc.joint_signals import find_signals

CAUSAL = {"disease": {150: 12}, "protein": {150: -9, 40: 9}, "liver": {40: 8}, "muscle": {40: -8, 260: 9}, "skin": {}}
ACTS_ON = {"disease,protein", "protein,liver,muscle", "muscle"}


@pytest.fixture(scope="module")
def locus():
    return simulate_traits(CAUSAL, seed=1)


@pytest.fixture(scope="module")
def result(locus):
    return coloc_traits(*locus, groups={"gene": ["liver", "muscle", "skin"]}, in_sample_ld=True)


def swapped(table, rows):
    """Count the other allele at some rows."""
    other = table.assign(
        effect_allele=table["other_allele"],
        other_allele=table["effect_allele"],
        beta=-table["beta"],
        eaf=1 - table["eaf"],
    )
    return table.mask(pd.Series(rows, table.index), other, axis=0).drop(columns="z")


def directions(result, acts_on):
    signal = result.signals.set_index("acts_on").loc[acts_on, "signal"]
    return result.effects[result.effects["signal"] == signal].set_index("trait")


def test_each_signal_has_its_causal_variant_and_its_traits(result):
    sets = result.signals.set_index("acts_on")["credible_set"].str.split(",")
    assert set(sets.index) == ACTS_ON
    assert (
        "rs1150" in sets["disease,protein"] and "rs1040" in sets["protein,liver,muscle"] and "rs1260" in sets["muscle"]
    )
    assert result.pair("protein", "gene").verdict == "shared"
    assert result.pair("disease", "gene").verdict == "distinct"
    assert result.pair("disease", "skin").verdict == "trait1_only"


def test_the_tables_agree_with_each_other_and_with_pairs(result):
    grid = result.effects.pivot(index="signal", columns="trait", values="probability")
    assert np.allclose(grid[result.traits], result.signals[result.traits])
    for first, second in [("disease", "protein"), ("liver", "skin"), ("gene", "disease")]:
        assert result.sharing.loc[first, second] == pytest.approx(result.pair(first, second).pp["H4"])
    pair = result.pair("liver", "muscle")
    assert pair.summary.loc[0, ["trait1", "trait2", "direction"]].tolist() == ["liver", "muscle", "opposite"]
    assert set(pair.signals["signal"]) < set(result.signals["signal"])
    assert np.allclose(pair.variants["pip2"], result.variants["muscle"])
    pips = result.variants.set_index("variant").loc["rs1150", result.traits]
    assert (pips > 0.5).tolist() == [150 in causal for causal in CAUSAL.values()]


def test_an_effect_is_that_of_the_allele_named(locus, result):
    row = directions(result, "disease,protein").loc["disease"]
    given = locus[0]["disease"].table.set_index("id").loc[row["variant"]]
    assert row["effect_allele"] == given["effect_allele"]
    assert row["beta"] == pytest.approx(given["beta"])
    assert 0.999999 < row["se"] / given["se"] < 1.01  # a little more, for a second signal that might be there


@pytest.mark.parametrize("with_ld", [True, False])
def test_directions_hold_whichever_allele_each_study_counts(with_ld):
    studies, ld = simulate_traits({"a": {150: 9}, "b": {150: -9}, "c": {150: 9}}, seed=3)
    tables = {name: swapped(study.table, np.full(300, name != "a")) for name, study in studies.items()}
    studies = {name: Study(table, sd_y=1) for name, table in tables.items()}
    effects = coloc_traits(studies, ld if with_ld else None, in_sample_ld=with_ld).effects
    assert effects["effect_allele"].nunique() == 1
    assert "".join(effects["direction"]) in ("+-+", "-+-")


def test_a_variant_is_kept_though_one_study_lacks_it(locus, result):
    studies, ld = locus
    lead = directions(result, "protein,liver,muscle")["variant"].iloc[0]
    gaps = Study(studies["liver"].table.query("id != @lead").drop(columns="z"), sd_y=1)
    found = coloc_traits(studies | {"liver": gaps}, ld, in_sample_ld=True)
    effects = directions(found, "protein,liver,muscle")
    assert len(found.variants) == 300
    assert effects.loc["protein", "variant"] == lead != effects.loc["liver", "variant"]
    assert (
        effects.loc["protein", "direction"] == effects.loc["liver", "direction"] != effects.loc["muscle", "direction"]
    )


def test_without_ld_a_note_says_who_lacks_a_signals_variants(locus):
    studies = locus[0] | {"skin": Study(locus[0]["skin"].table.iloc[:100].drop(columns="z"), sd_y=1)}
    found = coloc_traits({name: studies[name] for name in ("disease", "liver", "skin")})
    assert [note.text[:10] for note in found.notes if "missing from skin;" in note.text] == ["most of S1"]


def test_each_study_may_have_its_own_ld():
    here, ld_here = simulate_traits({"a": {150: 10}, "b": {40: 10}}, seed=1)
    there, ld_there = simulate_traits({"c": {150: 10}}, seed=2)
    names = here["a"].table[["chrom", "pos", "id", "effect_allele", "other_allele"]]
    studies = here | {"c": Study(there["c"].table.drop(columns="z").assign(**names), sd_y=1)}
    lds = {"a": ld_here, "b": ld_here, "c": LD.from_matrix(ld_there.matrix, names)}
    found = coloc_traits(studies, lds, in_sample_ld=True)
    assert set(found.signals["acts_on"]) == {"a,c", "b"}
    assert found.signals.set_index("acts_on").loc["a,c", "lead"] == "rs1150"


def test_a_study_with_no_rows_changes_nothing(locus, result):
    studies, ld = locus
    groups = {"gene": ["liver", "muscle", "skin", "lung"]}
    found = coloc_traits(studies | {"lung": studies["skin"].table.iloc[:0]}, ld, groups=groups, in_sample_ld=True)
    pd.testing.assert_frame_equal(found.signals, result.signals)
    assert "lung: it has no variants here" in repr(found)


def test_a_locus_with_no_signal_has_empty_tables():
    found = coloc_traits(*simulate_traits({"a": {}, "b": {}, "c": {}}), in_sample_ld=True)
    assert found.signals.empty and found.effects.empty and list(found.signals)[-3:] == ["a", "b", "c"]
    assert found.pair("a", "c").verdict == "no_signal"
    assert "No signal in 3 traits" in found._repr_html_() and len(found.plot(ax=Figure()).axes) == 4


@pytest.mark.parametrize("noise", [None, 0.4])
def test_for_two_traits_it_is_coloc_joint(noise):
    studies, ld = simulate_traits({"a": {150: 6}, "b": {150: 3.5, 40: 6}})
    together = coloc_traits(studies, ld, noise_correlation=noise, seed=4).pair("a", "b")
    pair = colocnb.coloc_joint(studies["a"], studies["b"], ld, noise_correlation=noise, seed=4)
    pd.testing.assert_frame_equal(together.summary, pair.summary)


def test_a_table_of_correlations_may_name_only_some_traits(locus):
    table = pd.DataFrame([[0.3, 1], [1, 0.3]], ["skin", "liver"], ["liver", "skin"])
    found = coloc_traits(*locus, noise_correlation=table, in_sample_ld=True)
    assert found.noise_correlation.loc["liver", "skin"] == 0.3 and found.noise_correlation.to_numpy().sum() == 5.6
    assert found.pair("skin", "liver").summary.loc[0, "noise_correlation"] == 0.3


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"groups": {"gene": ["liver", "lung"]}}, "'lung', which is not among the traits"),
        ({"groups": {"liver": ["liver", "skin"]}}, "Rename 'liver'"),
        ({"groups": {"lead": ["liver", "skin"]}}, "Rename 'lead'"),
        ({"groups": {"one": ["liver"], "two": ["liver"]}}, "only one"),
        ({"groups": {"gene": "liver"}}, "must be a list"),
        ({"noise_correlation": -0.5}, "impossible"),
        ({"noise_correlation": np.nan}, "impossible"),
        ({"noise_correlation": np.eye(3)}, "a row and a column for each"),
        ({"noise_correlation": pd.DataFrame(np.eye(2))}, "labelled"),
        ({"ld": {}}, "disease has no LD"),
        ({"ld": None, "max_effects": 2}, "does not use LD"),
        ({"p12": 2}, "impossible"),
        ({"studies": dict.fromkeys(range(201))}, "at most 200"),
        ({"studies": {"a": None}}, "at least two"),
        ({"studies": [1, 2]}, "dict of studies"),
    ],
)
def test_bad_input_is_refused(locus, options, words):
    with pytest.raises(InputError, match=words):
        coloc_traits(**{"studies": locus[0], "ld": locus[1]} | options)


def test_stored_signals_are_refused_with_a_pointer(locus):
    stored = pd.DataFrame({"id": ["rs1150", "rs1151"], "lbf_variable1": [20.0, 1.0]})
    with pytest.raises(InputError, match=r"stored.*fine-mapped already.*coloc_files"):
        coloc_traits(locus[0] | {"stored": stored})


@pytest.mark.parametrize(("names", "words"), [(("liver", "lung"), "'lung'"), (("gene", "liver"), "same trait")])
def test_a_pair_needs_two_names_that_are_apart(result, names, words):
    with pytest.raises(InputError, match=words):
        result.pair(*names)


def test_the_view_says_who_shares_and_keeps_names_as_text(locus):
    studies, ld = locus
    html = coloc_traits({"<b>$x$": studies["disease"], "protein": studies["protein"]}, ld)._repr_html_()
    assert "is shared by &lt;b&gt;$x$ and protein." in html and "<b>$x$" not in html
    assert "1.00 ▲" in html and "1.00 ▼" in html


def test_a_signal_has_one_colour_in_the_grid_and_in_every_panel(result):
    grid, *panels = result.plot(ax=Figure()).axes
    heads = {text.get_text(): text.get_color() for text in grid.texts if text.get_text() in ("S1", "S2", "S3")}
    marks = [
        (line.get_label()[:2], line.get_color()) for ax in panels for line in ax.lines if line.get_label()[0] == "S"
    ]
    assert len(set(heads.values())) == 3 and len(marks) == 6 and set(marks) == set(heads.items())
    assert [label.get_text() for label in grid.get_yticklabels()] == [
        "disease",
        "protein",
        "gene",
        "liver",
        "muscle",
        "skin",
    ]
    assert len({ax.get_xlim() for ax in panels}) == 1


def test_each_kind_of_figure_takes_its_options(result):
    assert len(result.plot("grid", ax=Figure()).axes) == 1
    assert len(result.plot("regional", ax=Figure(), top=2, label="rs1100", region="1:1000000-1100000").axes) == 2
    with pytest.raises(InputError, match="not among the variants"):
        result.plot(ax=Figure(), label="rs1")


def test_a_faint_peak_of_one_trait_does_not_hide_a_broad_signal_of_another():
    broad, faint = [0, *[0.1] * 10], [1, *[0] * 10]  # ten draws have the first, and three the second too
    acts = np.repeat([[True, False], [False, True]], [10, 3], axis=0)
    draws = Draws(10, np.r_[:10, :3], acts, np.array([broad] * 10 + [faint] * 3, np.float32), np.zeros(2, bool))
    (signal,) = find_signals(draws, np.arange(11), 11, lambda _: np.ones(11), np.ones((2, 11)), 0.95)
    assert signal.acts.tolist() == [1, 0] and len(signal.credible_set) == 10
