"""A quick cut of each validation of colocalization, recomputed. The guides show the full runs."""

from collections import Counter
from itertools import islice

import numpy as np
import pandas as pd
import pytest

from benchmarks.validation import calibration, joint_calibration, joint_study, panel_study


def standard_errors_off(h4, shared):
    return abs(np.sum(shared - h4)) / np.sqrt(np.sum(h4 * (1 - h4)))


def test_the_joint_model_is_calibrated_on_its_own_prior():
    loci = pd.DataFrame(joint_calibration.region(0, draws=24, gaps=0))
    assert standard_errors_off(loci.h4, loci.shared) < 3 and loci.covering.sum() >= 0.88 * loci.sets.sum()
    assert np.mean((loci.h4 - loci.shared) ** 2) < loci.shared.var() / 2


@pytest.mark.parametrize("case", ["nothing wrong", "N varies", "flipped rows"])
def test_the_joint_model_calls_hard_loci(case):
    loci = joint_study.counted(case, range(1000, 1008), with_r=False).query("program == 'joint'")
    calls = loci[loci.verdict.isin(["shared", "distinct"])]
    right = calls.loci[calls.verdict == calls.truth].sum()
    assert right >= 5 and calls.loci.sum() - right <= 1


def test_the_single_variant_method_is_calibrated():
    loci = pd.DataFrame(islice(calibration.region_rows(0, 50_000), 100)).query("scenario == 'the model'")
    assert standard_errors_off(loci.h4, loci.shared) < 3 and loci.covering.sum() >= 0.85 * loci.sets.sum()


def test_the_panel_correction_stops_susie_inventing_signals():
    loci = [panel_study.locus(seed) for seed in range(3)]
    corrected, trusting = (
        sum((panel_study.score(data, *panel_study.ours(data, in_sample)) for data in loci), Counter())
        for in_sample in (False, True)
    )
    assert (
        corrected["false_sets"] <= 1 < trusting["false_sets"] and corrected["strong_found"] >= corrected["strong"] / 2
    )
