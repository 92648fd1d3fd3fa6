"""The joint model on loci drawn from its own prior: `python -m benchmarks.validation.joint_calibration`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validation.joint_loci import people
from colocnb import LD, Study, coloc_joint
from colocnb.coloc.configurations import Priors
from colocnb.coloc.reweighting import reweighted

REGIONS, DRAWS, PEOPLE = 25, 32, 20_000
PRIORS = Priors(0.002, 0.002, 0.001, exact=True)
FACTORS = (0.1, 10)  # by which the default p12 is changed, at the first few draws of each region


def region(number: int, draws: int = DRAWS, gaps: int = 2) -> list[dict]:
    """Draw category vectors, effects and z-scores from the model, and fit them with exact LD."""
    rng = np.random.default_rng(number)
    pool, _ = people("nothing wrong", 1000 + 4 * number, rng)
    table = pd.DataFrame({"id": np.arange(len(pool)).astype(str), "effect_allele": "A", "other_allele": "G"})
    ld, frequency = replace(LD.from_genotypes(pool, table), panel_size=None), pool.mean(axis=1) / 2
    values, vectors = np.linalg.eigh(ld.matrix)
    se = 1 / np.sqrt(2 * frequency * (1 - frequency) * PEOPLE)
    chances, rows = [1 - PRIORS.p1 - PRIORS.p2 - PRIORS.p12, PRIORS.p1, PRIORS.p2, PRIORS.p12], []
    for draw in range(draws):
        category = rng.choice(4, len(ld), p=chances)
        causal = np.array([np.isin(category, (1, 3)), np.isin(category, (2, 3))])
        noise = rng.normal(size=causal.shape) * np.sqrt(values.clip(0)) @ vectors.T
        z = (causal * rng.normal(scale=0.15 / se, size=causal.shape)) @ ld.matrix + noise
        studies = [Study(table.assign(beta=scores * se, se=se), sd_y=1) for scores in z]
        analysed = partial(coloc_joint, *studies, ld, in_sample_ld=True)
        result = analysed(p1=PRIORS.p1, p2=PRIORS.p2, p12=PRIORS.p12, exact_priors=True)
        sets = [np.array(names.split(","), int) for names in result.signals["credible_set"]]
        row = {"h4": result.pp["H4"], "shared": (category == 3).any(), "sets": len(sets)}
        row["covering"] = sum(category[members].any() for members in sets)
        if draw < gaps:
            usual = analysed().best
            for factor in FACTORS:
                p12 = Priors.p12 * factor
                moved = reweighted(usual.log_weights, usual.counts, Priors(), "p12", np.array([p12]))
                row[f"gap at {factor:g}"] = abs(moved - analysed(p12=p12).best.pp).max()
        rows.append(row)
    return rows


if __name__ == "__main__":
    table = pd.DataFrame([row for number in range(REGIONS) for row in region(number)])
    table.round(3).to_csv(Path(__file__).with_suffix(".tsv"), sep="\t", index=False)
