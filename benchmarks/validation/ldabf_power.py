"""How well does LD-ABF tell balancing selection from neutrality? Needs slim, pyslim, msprime and scikit-allel.

Run `python -m benchmarks.validation.ldabf_power`, which writes ldabf_power.tsv beside this file.
"""

import subprocess
import tempfile
from pathlib import Path

import allel
import msprime
import numpy as np
import pandas as pd
import pyslim
import tskit

import colocnb
from benchmarks.harness import cached_input

HERE = Path(__file__).parent
SIZE, MUTATION, RECOMBINATION, ADVANTAGE = 10_000, 2.5e-8, 2.5e-8, 0.01
SCALE = 20  # simulate a population this many times smaller, with rates this many times higher
LENGTH, HAPLOTYPES, WINDOW = 10_000, 100, 1000
AGES = (20_000, 100_000, 250_000)  # generations, before rescaling
REPLICATES, NEUTRAL_REPLICATES = 200, 600
STATISTICS = ("LD-ABF (mode)", "LD-ABF (published)", "Sum of r²", "Tajima's D")


def genealogy(age: int, seed: int, frequency: float = 0.5, recombination: float = RECOMBINATION) -> tskit.TreeSequence:
    """Return a sample's genealogy, in rescaled generations. Age 0 is neutral; otherwise LENGTH / 2 is selected."""
    with tempfile.TemporaryDirectory() as folder:
        constants = {
            "SIZE": SIZE // SCALE,
            "LENGTH": LENGTH,
            "RECOMBINATION": recombination * SCALE,
            "ADVANTAGE": ADVANTAGE * SCALE if age else 0,
            "FREQUENCY": frequency,
            "AGE": (age or min(AGES)) // SCALE,
            "OUT": f"'{folder}/out.trees'",
        }
        flags = [part for name, value in constants.items() for part in ("-d", f"{name}={value}")]
        subprocess.run(["slim", "-s", str(seed), *flags, HERE / "balancing.slim"], check=True, capture_output=True)
        trees = tskit.load(f"{folder}/out.trees")
    trees = pyslim.recapitate(
        trees, ancestral_Ne=SIZE // SCALE, recombination_rate=recombination * SCALE, random_seed=seed
    )
    return trees.simplify(np.random.default_rng(seed).choice(trees.samples(), HAPLOTYPES, replace=False))


def simulate(age: int, seed: int, path: Path) -> None:
    """Save the haplotypes of one replicate."""
    trees = genealogy(age, seed)
    neutral = msprime.sim_mutations(trees, rate=MUTATION * SCALE, keep=False, random_seed=seed)
    sites = {int(v.site.position): v.genotypes.copy() for v in neutral.variants() if len(v.alleles) == 2}
    sites |= {int(v.site.position): v.genotypes > 0 for v in trees.variants()}
    positions = sorted(sites)
    np.savez(path, positions=np.add(positions, 1), alleles=np.array([sites[p] for p in positions], dtype=np.int8))


def replicate(age: int, number: int) -> Path:
    """Return the file of a replicate, simulating it on first use."""
    return cached_input(f"slim_{age}_{number}.npz", lambda path: simulate(age, age + number + 1, path))


def score(path: Path) -> pd.DataFrame:
    """Return the four statistics at each variant whose window lies inside the simulated sequence."""
    with np.load(path) as saved:
        alleles, positions = saved["alleles"], saved["positions"]
    haplotypes = colocnb.Haplotypes.from_array(alleles, positions)
    mode, published = (colocnb.ld_abf(haplotypes, window=WINDOW, estimator=name) for name in ("mode", "published"))
    counts = allel.HaplotypeArray(alleles).count_alleles()
    tajima = [allel.tajima_d(counts[abs(positions - pos) <= WINDOW // 2], min_sites=1) for pos in mode.POS]
    table = pd.DataFrame(
        dict(zip(STATISTICS, (mode["LD-ABF"], published["LD-ABF"], mode.sumCorr, tajima), strict=True))
    )
    table[["POS", "MAF"]] = mode[["POS", "MAF"]]
    return table[table.POS.between(WINDOW // 2, LENGTH - WINDOW // 2)]


def auc(selected: np.ndarray, neutral: np.ndarray) -> float:
    """Return the chance that a selected variant outscores a neutral one, with ties counted as half."""
    return float(np.sign(selected[:, None] - neutral).mean() + 1) / 2


def power(selected: np.ndarray, neutral: np.ndarray) -> float:
    """Return the share of selected variants above the 95th percentile of the neutral ones."""
    return float((selected > np.quantile(neutral, 0.95)).mean())


def match(neutral: pd.DataFrame, maf: float, controls_by: str, rng: np.random.Generator) -> pd.DataFrame:
    """Return five neutral variants to compare with a selected one of this frequency."""
    if controls_by == "variant":  # any variants of that frequency, as a percentile compares them
        return neutral[np.isclose(neutral.MAF, maf)].sample(5, random_state=rng)
    loci = neutral[neutral.replicate.isin(rng.choice(NEUTRAL_REPLICATES, 5, replace=False))].sample(
        frac=1, random_state=rng
    )
    return loci.sort_values("MAF", key=lambda f: abs(f - maf), kind="stable").groupby("replicate").head(1)


def compare(age: int, controls_by: str, neutral: pd.DataFrame, rng: np.random.Generator) -> list[dict[str, object]]:
    """Return each statistic's AUC and power, with standard errors from resampling whole replicates."""
    selected = pd.concat(score(replicate(age, number)) for number in range(REPLICATES))
    selected = selected[selected.POS == LENGTH // 2 + 1]
    matched = pd.concat(match(neutral, maf, controls_by, rng) for maf in selected.MAF)
    cases, controls = selected[list(STATISTICS)].to_numpy(), matched[list(STATISTICS)].to_numpy()
    by_replicate = list(matched.groupby("replicate").indices.values())

    def measure(cases: np.ndarray, controls: np.ndarray) -> np.ndarray:
        return np.array([[f(*pair) for pair in zip(cases.T, controls.T, strict=True)] for f in (auc, power)])

    def resample() -> np.ndarray:
        rows = np.concatenate([by_replicate[k] for k in rng.integers(len(by_replicate), size=len(by_replicate))])
        return measure(rng.choice(cases, len(cases)), controls[rows])

    observed, draws = measure(cases, controls), np.array([resample() for _ in range(500)])
    error, gain_error = draws.std(axis=0), (draws[:, 0, :1] - draws[:, 0]).std(axis=0)
    return [
        {"controls_by": controls_by, "age": age, "statistic": name, "selected": len(cases), "neutral": len(controls)}
        | {"auc": observed[0, k], "auc_se": error[0, k], "power": observed[1, k], "power_se": error[1, k]}
        | {"auc_gain": observed[0, 0] - observed[0, k], "auc_gain_se": gain_error[k]}
        for k, name in enumerate(STATISTICS)
    ]


if __name__ == "__main__":
    pool = pd.concat(score(replicate(0, number)).assign(replicate=number) for number in range(NEUTRAL_REPLICATES))
    rows = [
        row for by in ("variant", "locus") for age in AGES for row in compare(age, by, pool, np.random.default_rng(age))
    ]
    pd.DataFrame(rows).to_csv(HERE / "ldabf_power.tsv", sep="\t", index=False, float_format="%.4g")
