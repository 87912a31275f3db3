"""While the draws are kept, every figure equals that of R's posterior."""

import csv
import math

import numpy as np
import pytest
from harness import DATA, snapshot
from posterior import autoregressive, cauchy, needs_r, our_figures, their_figures

SAMPLES = DATA / "samples"
# A folder, its chains, and the options that select the draws behind its expected.csv.
CASES = [
    ("cmdstan/normal", "*_?.csv", []),
    ("cmdstan/warmup-thin", "*_?.csv", []),
    ("cmdstan/killed", "*_?.csv", ["--max-draws", "203"]),
    ("cmdstan/nonfinite", "*_?.csv", []),
    ("cmdstan/divergent", "*_?.csv", []),
    ("mrbayes", "*.p", ["--warmup", "25%"]),
    ("beast1", "*.log", ["--warmup", "10%"]),
    ("beast2", "*.log", ["--warmup", "10%"]),
    ("jags", "*chain?.txt", ["--warmup", "0"]),
]


def test_every_expected_file_has_a_case():
    found = {path.parent for path in SAMPLES.rglob("expected.csv")}
    assert found == {SAMPLES / folder for folder, _, _ in CASES}


def right_values_for_a_tiny_scale(expected):
    """edge.5 is sigma times 1e-310, which posterior takes for a constant in three figures."""
    sigma, tiny = expected["sigma"], expected["edge.5"]
    tiny.update(sd=sigma["sd"] * 1e-310, mcse_mean=sigma["mcse_mean"] * 1e-310)
    tiny.update(ess_tail=sigma["ess_tail"])


@pytest.mark.parametrize(("folder", "chains", "options"), CASES)
def test_samples(folder, chains, options):
    with open(SAMPLES / folder / "expected.csv") as file:
        expected = {
            row.pop("variable"): {key: float(x.replace("NA", "nan")) for key, x in row.items()}
            for row in csv.DictReader(file)
        }
    if "edge.5" in expected:
        right_values_for_a_tiny_scale(expected)
    result = snapshot("summary", *options, *sorted((SAMPLES / folder).glob(chains)))
    for ours, (name, theirs) in zip(result["parameters"], expected.items(), strict=True):
        for figure, value in theirs.items():
            wanted = pytest.approx(value, rel=1e-6, abs=0) if math.isfinite(value) else None
            assert ours[figure] == wanted, (name, figure)


@needs_r
def test_awkward_lengths_and_distributions():
    random = np.random.default_rng(1)
    shapes = [(4, 1000, 0.3), (3, 501, 0.95), (1, 77, -0.6), (2, 4, 0), (4, 7, 0), (2, 13, 0.5)]
    shapes += [(2, 5119, 0.999), (9, 1025, 0.99), (40, 60, 0.9)]
    ours, arrays = [], []
    for shape in shapes:
        z = autoregressive(random, *shape)
        repeats = np.maximum.accumulate(
            np.arange(shape[1]) * (random.random(z.shape) < 0.3), axis=1
        )
        columns = {
            "normal": z,
            "cauchy": cauchy(z),
            "counts": np.floor(np.exp(z / 2 + 1)),
            "wide": np.exp(5 * z),
            "rejections": np.take_along_axis(z, repeats, axis=1),
            "apart": z + 3 * np.arange(shape[0])[:, None],
        }
        ours.extend(our_figures(columns))
        arrays.extend(columns.values())
    np.testing.assert_allclose(ours, their_figures(arrays), rtol=1e-7)
