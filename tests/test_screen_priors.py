"""A screen learns its priors, and its rows are those of `coloc` under them."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from colocnb import LD, coloc_files, screen, simulate_locus
from colocnb.coloc.configurations import Priors
from colocnb.coloc.screen_priors import learned_priors, q_values
from colocnb.workflows import screen as screening

SCALES, PRIORS = {"sd_y1": 1, "sd_y2": 1}, ["p1", "p2", "p12"]
LOCUS = simulate_locus({30: 9}, {}, n_variants=60, seed=4)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A GWAS, and two files of 105 genes each. Of every 21, one shares its variant and two have their own."""
    folder, rng, genes = tmp_path_factory.mktemp("screen"), np.random.default_rng(4), []
    for gene, noise in enumerate(rng.multivariate_normal(np.zeros(60), LOCUS.r, 210, method="eigh")):
        z = noise + (gene % 21 < 3) * 7 * LOCUS.r[30 if gene % 21 == 0 else rng.integers(60)]
        genes.append(LOCUS.table2.drop(columns="p").assign(beta=z * LOCUS.table2["se"], trait=f"G{gene}"))
    genes.append(genes[0].assign(trait="elsewhere", chrom="9"))
    paths = [folder / f"{name}.csv" for name in ("gwas", "liver", "lung")]
    for path, parts in zip(paths, ([LOCUS.table1], genes[:105], genes[105:]), strict=True):
        pd.concat(parts).to_csv(path, index=False)
    return paths[0], paths[1:]


@pytest.fixture(scope="module")
def table(files):
    return screen(*files, **SCALES)


def test_certain_tests_give_their_counts_and_no_tests_give_the_usual_priors():
    found = learned_priors(np.repeat(np.eye(5), [1000, 3000, 2000, 1000, 500], axis=0), 1e8)
    assert (found.p1, found.p2, found.p12) == (4e-5, 3e-5, 5e-6)
    assert learned_priors(np.zeros((0, 5)), 0) == Priors()


def test_a_screen_that_is_all_shared_does_not_presume_so():
    found = learned_priors(np.tile(np.eye(5)[4], (300, 1)), 3e5)
    assert found.p1 == found.p2 == found.p12


@given(st.lists(st.sampled_from([0, 0.5, 1]) | st.floats(0.001, 1), max_size=12))
def test_a_q_value_is_the_mean_error_of_the_rows_at_least_as_good(h4):
    h4 = np.round(h4, 6)
    np.testing.assert_allclose(q_values(h4), [np.mean(1 - h4[h4 >= one]) for one in h4], atol=1e-12)


def test_rows_equal_those_of_coloc_with_the_priors_that_they_carry(files, table):
    (priors,) = table[PRIORS].dropna().drop_duplicates().to_dict("records")
    assert priors["p1"] > 10 * Priors.p1 and table.attrs["settings"].items() >= priors.items()
    alone = coloc_files(files[0], files[1][0], **SCALES, **priors).summary
    pd.testing.assert_frame_equal(table[:105].drop(columns="q_value"), alone, check_exact=True)
    assert {"shared", "distinct", "trait1_only"} <= set(alone["verdict"])
    assert "210 tests" in table.attrs["settings"]["methods"]


def test_it_says_how_many_calls_are_false_and_min_h4_changes_no_q_value(files, table):
    called = table[table["verdict"] == "shared"]
    sentence = f"Expected to be false: {called['q_value'].max() * len(called):.1f} of the {len(called)} called shared."
    short = screen(*files, **SCALES, min_h4=0.8)
    assert sentence in short.attrs["notes"] and short["q_value"].dropna().tolist() == called["q_value"].tolist()


def test_nothing_is_learned_from_few_tests_or_once_any_prior_is_given(files):
    for found in (screen(files[0], files[1][0], **SCALES), screen(*files, **SCALES, p1=1e-4)):
        assert found[PRIORS].iloc[0].tolist() == [1e-4, 1e-4, 1e-5] and "if the priors" in found.attrs["notes"][-2]


def test_chunks_executors_and_resuming_change_nothing(files, table, tmp_path, monkeypatch):
    calls, run_chunk = [], screening.run_chunk

    def interrupted(*arguments):
        if calls.append(1) or len(calls) == 3:
            raise KeyboardInterrupt
        return run_chunk(*arguments)

    with ThreadPoolExecutor(2) as threads:
        assert screen(*files, **SCALES, chunk_size=7, executor=threads).equals(table)
    monkeypatch.setattr(screening, "run_chunk", interrupted)
    options = SCALES | {"output": tmp_path / "out.tsv", "signals": tmp_path / "signals.tsv"}
    with pytest.raises(KeyboardInterrupt):
        screen(*files, **options)
    assert screen(*files, **options).equals(table) and len(calls) == 3 + 2


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_serves_both_readings(files, table, tmp_path):
    os.mkfifo(pipe := tmp_path / "liver.csv")
    threading.Thread(target=pipe.write_bytes, args=[files[1][0].read_bytes()], daemon=True).start()
    found = screen(files[0], [pipe, files[1][1]], **SCALES, signals=tmp_path / "signals.tsv")
    assert found["PP.H4"].equals(table["PP.H4"])


def test_with_ld_the_rows_carry_learned_priors_too(files, table):
    options = SCALES | {"ld": LD.from_matrix(LOCUS.r, LOCUS.table1), "in_sample_ld": True}
    row = screen(*files, **options, workers=1).iloc[0]
    alone = coloc_files(files[0], files[1][0], **options, trait2="G0", **row[PRIORS]).summary.iloc[0]
    assert (row["method"], row["p12"]) == ("joint", table["p12"][0]) and row[alone.index].equals(alone)


def test_fine_mapped_signals_learn_them_too(tmp_path):
    names = "chr1_" + LOCUS.table1["pos"].astype(str) + "_A_G"

    def signal(trait, causal):
        log_bf = 30 * (np.arange(60) == causal)
        return pd.DataFrame({"molecular_trait_id": trait, "region": "r", "variant": names, "lbf_variable1": log_bf})

    signal("D", 30).to_csv(first := tmp_path / "D.lbf_variable.txt", sep="\t", index=False)
    genes = pd.concat(signal(f"G{gene}", 30 if gene < 20 else 5) for gene in range(200))
    genes.to_csv(second := tmp_path / "G.lbf_variable.txt", sep="\t", index=False)
    found = screen(first, second)
    expected = [181 / 22_000, 181 / 22_000, 21 / 112_000]  # the counts plus one, over 12,000 variants plus 1 / p
    assert found[PRIORS].iloc[0].tolist() == pytest.approx(expected, rel=0.03)
