"""SuSiE colocalization with a reference panel of 500, beside R: `python -m benchmarks.validation.panel_study`.

R is slow, so its stored rows are kept unless the argument `R` is given.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.validation.panel_loci import LOCI, PEOPLE, locus, r_answers
from colocnb import coloc_susie, finemap_susie
from colocnb.data.ld import LD
from colocnb.data.study import Study

Sets = list[list[np.ndarray]]  # for each trait, the variants of each credible set
Calls = list[tuple[int, int, str]]  # the two leads and the verdict of each pair


def ours(data: dict[str, np.ndarray], in_sample_ld: bool) -> tuple[Sets, Calls]:
    """Run what `colocnb coloc --ld --method susie` runs."""
    names = np.arange(len(data["positions"])).astype(str)
    table = pd.DataFrame(
        {"chrom": "1", "pos": data["positions"], "id": names, "effect_allele": "A", "other_allele": "G"}
    )
    ld, se = LD.from_genotypes(data["panel"], table), PEOPLE**-0.5
    studies = [Study(table.assign(beta=z * se, se=se), n=PEOPLE, sd_y=1) for z in data["z"]]
    fits = [finemap_susie(study, ld, in_sample_ld=in_sample_ld) for study in studies]
    sets = [[np.array(names, int) for names in fit.credible_sets] for fit in fits]
    rows = coloc_susie(*studies, ld, in_sample_ld=in_sample_ld).summary.itertuples()
    return sets, [(int(row.lead1), int(row.lead2), row.verdict) for row in rows]


def theirs(rows: pd.DataFrame) -> tuple[Sets, Calls]:
    """Read R's answer, making a call where a posterior reaches 0.8."""
    listed = [rows[(rows["row"] == "set") & (rows["trait"] == trait)]["members"] for trait in (1, 2)]
    pairs = rows[rows["row"] == "pair"].dropna(subset="H4")
    verdicts = np.select([pairs["H4"] >= 0.8, pairs["H3"] >= 0.8], ["shared", "distinct"], "inconclusive")
    calls = list(zip(pairs["lead1"].astype(int), pairs["lead2"].astype(int), verdicts, strict=True))
    return [[np.array(members.split(), int) for members in sets] for sets in listed], calls


def score(data: dict[str, np.ndarray], sets: Sets, calls: Calls) -> Counter:
    """Count one locus's successes and failures. A signal stands for the causal variant in most LD with its lead."""
    counts, causal = Counter(), [data["causal1"], data["causal2"]]
    for found, variants, z in zip(sets, causal, data["z"], strict=True):
        strong = variants[np.abs(z[variants]) >= 8]
        counts.update(sets=len(found), false_sets=sum(not np.isin(variants, members).any() for members in found))
        counts.update(strong=len(strong), strong_found=sum(any(v in members for members in found) for v in strong))
    shares = bool(set(causal[0]) & set(causal[1]))
    for lead1, lead2, verdict in calls:
        same = causal[0][np.abs(data["r1"][:, lead1]).argmax()] == causal[1][np.abs(data["r2"][:, lead2]).argmax()]
        if verdict in ("shared", "distinct"):
            counts.update({f"{verdict}_calls": 1, f"wrong_{verdict}": int(same != (verdict == "shared"))})
    verdicts = {verdict for _, _, verdict in calls}
    said = "shared" if "shared" in verdicts else "distinct" if verdicts == {"distinct"} else None
    counts.update(right_loci=int(said == ("shared" if shares else "distinct")), no_call_loci=int(said is None))
    counts.update(wrong_loci=int(said == ("distinct" if shares else "shared")))
    return counts


if __name__ == "__main__":
    path, with_r = Path(__file__).with_suffix(".tsv"), "R" in sys.argv[1:]
    rows = [] if with_r else pd.read_csv(path, sep="\t").query("program == 'R coloc.susie'").to_dict("records")
    if with_r:
        batches = (r_answers(first, first + 20) for first in range(0, LOCI, 20))
        from_r = pd.concat(pd.read_csv(batch, sep="\t", dtype={"members": str}) for batch in batches)
    for seed in range(LOCI):
        data = locus(seed)
        answers = {"colocnb": ours(data, False), "colocnb, uncorrected": ours(data, True)}
        if with_r:
            answers["R coloc.susie"] = theirs(from_r[from_r["locus"] == seed])
        facts = {"locus": seed, "variants": len(data["positions"]), "largest_z": round(np.abs(data["z"]).max(), 1)}
        rows += [facts | {"program": name} | score(data, *answer) for name, answer in answers.items()]
    table = pd.DataFrame(rows).fillna(0).convert_dtypes()
    table.sort_values(["locus", "program"], key=lambda column: column.replace("R coloc.susie", "r")).to_csv(
        path, sep="\t", index=False
    )
