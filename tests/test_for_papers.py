"""The short table, and the figure's flags, axes and colours."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from colocnb import LD, Study, coloc_abf, coloc_susie, simulate_locus

LOCUS = simulate_locus({150: 12}, {150: -9}, seed=3)


@pytest.fixture
def arguments(tmp_path):
    LOCUS.table1.to_csv(tmp_path / "one.csv", index=False)
    LOCUS.table2.to_csv(tmp_path / "two.csv", index=False)
    return tmp_path / "one.csv", tmp_path / "two.csv", "--kind1", "quant", "--kind2", "quant"


@pytest.mark.parametrize("command", ["coloc", "screen"])
def test_the_short_table_has_n_intervals_and_p_values(cli, arguments, tmp_path, command):
    extra = ["--flank", 1_000_000] if command == "screen" else []
    full = cli(command, *arguments, *extra, "--short", tmp_path / "short.tsv").table.iloc[0]
    short = pd.read_csv(tmp_path / "short.tsv", sep="\t").iloc[0]
    own = LOCUS.table2.set_index("id").loc[short["lead_shared"]]
    assert (short["n2"], short["beta2"]) == (own["n"], float(f"{own['beta']:.3g}")) and short.notna().all()
    expected = [own["beta"] - 1.96 * own["se"], full["wald_high"], full["wald_p"], own["p"]]
    np.testing.assert_allclose(short[["beta2_low", "wald_high"]].astype(float), expected[:2], rtol=0.005)
    np.testing.assert_allclose(short[["wald_p", "beta2_p"]].astype(float), expected[2:], rtol=0.05)


def test_the_command_zooms_and_names_a_figure_and_leaves_the_analysis_alone(cli, arguments, tmp_path):
    region = f"1:{LOCUS.positions[140]}-{LOCUS.positions[160]}"
    figure = "--plot", tmp_path / "figure.svg", "--plot-name1", "Cholesterol", "--plot-name2", "$HMGCR"
    plain, texts = cli("coloc", *arguments).out, []
    for zoom in ([], ["--plot-region", region]):
        assert cli("coloc", *arguments, *figure, *zoom).out == plain
        texts.append((tmp_path / "figure.svg").read_text(encoding="utf-8"))
    assert (
        ">Cholesterol<" in texts[1] and ">$HMGCR<" in texts[1] and texts[1].count("<use") < texts[0].count("<use") / 3
    )
    assert "add --plot" in cli("coloc", *arguments, "--plot-region", region).err
    assert "--plot-region" in cli("coloc", *arguments, *figure[:2], "--plot-kind", "posterior", *zoom).err


@pytest.mark.parametrize("first", [LOCUS.table1, LOCUS.table1.drop(columns="chrom")], ids=["one lacks", "both lack"])
def test_panels_share_an_axis_without_chromosomes(first):
    result = coloc_abf(Study(first, sd_y=1), Study(LOCUS.table2.drop(columns="chrom")[100:200], sd_y=1))
    top, bottom = result.plot("regional", ax=Figure()).axes
    low, high = top.get_xlim()
    assert bottom.get_xlim() == (low, high) and low < LOCUS.positions[0] / 1e6 < LOCUS.positions[-1] / 1e6 < high


def test_a_shared_pair_of_signals_has_one_mark_and_others_have_their_own():
    locus = simulate_locus({60: 14, 150: 9}, {150: 13, 240: 9}, n2=20_000, seed=2)
    result = coloc_susie(locus.study1, locus.study2, LD.from_matrix(locus.r, locus.table1), in_sample_ld=True)
    top, bottom = (
        {line.get_label().split()[1]: line.get_marker() for line in ax.lines if line.get_label().startswith("set ")}
        for ax in result.plot(ax=Figure()).axes[1::2]
    )
    one, two = result.best.row["signal1"], result.best.row["signal2"]
    assert one != two and top[one] == bottom[two] and len({*top.values(), *bottom.values()}) == 3
