"""The joint model on hard loci, beside R, and its Wald ratios: `python -m benchmarks.validation.joint_study`.

R is slow, so its stored rows are kept unless the argument `R` is given.
"""

import sys
from collections import Counter
from pathlib import Path

import pandas as pd

import colocnb
from benchmarks.validation.joint_loci import CASES, locus, r_verdicts
from colocnb.coloc.configurations import Priors
from colocnb.coloc.quiet_traits import one_is_quiet
from colocnb.coloc.single_variant import abf_signals

BESIDE_R, MANY = range(1000, 1060), range(1000, 2200)  # the method was tuned on seeds below 1000


def answers(case: str, seed: int) -> list[dict]:
    """Return the verdict with and without LD, and whether its Wald ratio's 95% interval holds the truth."""
    made = locus(case, seed)
    one, two, ld = made.studies()
    facts = {"seed": seed, "truth": made.truth, "quiet": one_is_quiet(abf_signals(one), abf_signals(two), Priors())}
    rows = []
    for program, result in (("joint", colocnb.coloc_joint(one, two, ld)), ("abf", colocnb.coloc_abf(one, two))):
        row = result.summary.iloc[0]
        covers = row["wald_low"] <= made.ratio <= row["wald_high"]
        rows.append(facts | {"program": program, "verdict": row["verdict"], "covers": covers})
    return rows


def counted(case: str, seeds: range, with_r: bool) -> pd.DataFrame:
    """Count the loci of each truth, verdict and so on."""
    rows = [row for seed in seeds for row in answers(case, seed)]
    if with_r:
        verdicts = zip(rows[::2], r_verdicts(case, seeds), strict=True)
        rows += [row | {"program": "R coloc.susie", "verdict": verdict, "covers": False} for row, verdict in verdicts]
    columns = ["program", "truth", "verdict", "quiet", "covers"]
    counts = Counter(tuple(row[name] for name in columns) for row in rows)
    table = pd.DataFrame([(*key, count) for key, count in sorted(counts.items())], columns=[*columns, "loci"])
    return table.assign(case=case)


if __name__ == "__main__":
    path, with_r = Path(__file__).with_name("joint_hard.tsv"), "R" in sys.argv[1:]
    kept = [] if with_r else [pd.read_csv(path, sep="\t").query("program == 'R coloc.susie'")]
    pd.concat([*(counted(case, BESIDE_R, with_r) for case in CASES), *kept]).to_csv(path, sep="\t", index=False)
    usual = pd.concat(counted(case, MANY, with_r=False) for case in ("one variant each", "nothing wrong"))
    usual.to_csv(Path(__file__).with_name("joint_usual.tsv"), sep="\t", index=False)
