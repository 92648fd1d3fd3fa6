"""The README's headlines are those of the stored results."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
HEADLINES = re.search(r"^## Speed and accuracy(.*?)^## ", (ROOT / "README.md").read_text("utf-8"), re.S | re.M)[1]
TIMINGS = re.findall(r"^\| (.*?) \| ([\d.]+) (m?s) \| ([\d.,]+)x", HEADLINES, re.MULTILINE)


def rounds_to(values, shown):
    return (values - float(shown.replace(",", ""))).abs() <= 0.5 * 10 ** -len(shown.partition(".")[2])


def test_every_row_of_the_speed_table_is_read():
    assert len(TIMINGS) == HEADLINES.count("\n| ") - 1 > 0


@pytest.mark.parametrize(("job", "time", "unit", "ratio"), TIMINGS)
def test_a_time_and_its_ratio_are_those_of_one_stored_benchmark(job, time, unit, ratio):
    stored = pd.concat(pd.read_csv(path, sep="\t") for path in ROOT.glob("benchmarks/results/*.tsv"))
    times = stored["seconds"] * (1000 if unit == "ms" else 1)
    assert (rounds_to(times, time) & rounds_to(stored["ratio"], ratio)).any(), job


def test_the_wrong_calls_are_those_of_the_stored_study():
    claim = re.search(r"On (\d+) hard .*? makes (\d+) wrong calls and R's `coloc.susie` (\d+)", HEADLINES, re.DOTALL)
    rows = pd.read_csv(ROOT / "benchmarks/validation/joint_hard.tsv", sep="\t")
    wrong = rows.query("verdict in ['shared', 'distinct'] and verdict != truth").groupby("program")["loci"].sum()
    loci = rows.query("program == 'joint'")["loci"].sum()
    assert [int(number) for number in claim.groups()] == [loci, wrong["joint"], wrong["R coloc.susie"]]
