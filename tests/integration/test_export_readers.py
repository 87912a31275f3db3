"""The real posterior and ArviZ read what export writes, with the commands in the manual."""

import json
import math
import random
import shutil
import subprocess

import pytest
from harness import TOOLS, snapshot, tourstop
from recordings import draws, write_recording

NAMES = ["lp__", "mu", "t[1,1]", "t[2,1]", "t[1,2]", "t[2,2]", "odd"]


@pytest.fixture
def expected():
    """Records three chains of unequal length, and gives the rows that should come out."""
    source = random.Random(1)
    chains = [
        [[*(source.gauss(j, 1) for j in range(6)), -math.inf] for _ in range(length)]
        for length in (200, 230, 210)
    ]
    chains[0][0][-1] = math.nan
    write_recording("fit", NAMES, [draws(i, 1, rows) for i, rows in enumerate(chains)])
    return [rows[:200] for rows in chains]


def answer(*command):
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_posterior(expected):
    assert tourstop("export", "fit", "-o", "draws.csv").returncode == 0
    script = """
        draws <- posterior::as_draws_df(read.csv("draws.csv", check.names = FALSE))
        cat(jsonlite::toJSON(digits = NA, list(
            names = posterior::variables(draws), shape = dim(posterior::as_draws_array(draws)),
            mean = mean(draws[["t[1,2]"]]), odd = format(draws$odd[1:2], trim = TRUE))))"""
    found = answer("Rscript", "-e", script)
    assert (found["names"], found["shape"], found["odd"]) == (NAMES, [200, 3, 7], ["NaN", "-Inf"])
    mean = sum(row[4] for rows in expected for row in rows) / 600
    assert found["mean"] == [pytest.approx(mean, rel=1e-13)]


@pytest.mark.skipif(not (TOOLS / "python").exists(), reason="ArviZ is not installed")
def test_arviz(expected):
    assert tourstop("export", "fit", "-o", "draws-{chain}.csv").returncode == 0
    script = (
        "import arviz, json; fit = arviz.from_cmdstan('draws-*.csv');"
        "print(json.dumps(fit.posterior['t'].values[:, :, 0, 1].tolist()))"
    )
    found = answer(TOOLS / "python" / "bin" / "python", "-c", script)
    assert sorted(found) == sorted([row[4] for row in rows] for rows in expected)


def test_tourstop_itself(expected):
    tourstop("export", "fit", "-o", "draws.csv")
    tourstop("export", "fit", "-o", "draws-{chain}.csv")
    whole, split = (snapshot("summary", name) for name in ("draws.csv", "draws-*.csv"))
    assert whole["chains"] == len(expected)
    assert whole["parameters"] == split["parameters"]
