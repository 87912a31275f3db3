"""Figures of the same draws from tourstop and from R's posterior."""

import shutil
import subprocess

import numpy as np
import pytest
from harness import snapshot
from scipy import signal, special

FIGURES = [
    "mean",
    "sd",
    "q5",
    "q50",
    "q95",
    "mcse_mean",
    "mcse_sd",
    "mcse_q5",
    "mcse_q50",
    "mcse_q95",
    "ess_bulk",
    "ess_tail",
    "rhat",
]
SCRIPT = """
suppressMessages(library(posterior))
input <- file("draws.bin", "rb")
levels <- c(0.05, 0.5, 0.95)
while (length(shape <- readBin(input, double(), 2))) {
  x <- matrix(readBin(input, double(), prod(shape)), shape[2])
  cat(sprintf("%.17g", c(mean(x), sd(x), quantile2(x, levels), mcse_mean(x), mcse_sd(x),
                         mcse_quantile(x, levels), ess_bulk(x), ess_tail(x), rhat(x))), "\n")
}
"""
needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")


def autoregressive(random, chains, draws, rho):
    noise = random.normal(size=(chains, draws))
    noise[:, 1:] *= np.sqrt(1 - rho**2)
    return signal.lfilter([1], [1, -rho], noise, axis=1)


def cauchy(normal):
    return np.tan(np.pi * (special.ndtr(normal) - 0.5))


def write_chains(columns):
    """Writes a CSV for each chain. Each column is an array of chains by draws."""
    paths = []
    for chain, rows in enumerate(np.stack(list(columns.values()), axis=2)):
        paths.append(f"chain_{chain + 1}.csv")
        np.savetxt(paths[-1], rows, "%.17g", ",", header=",".join(columns), comments="")
    return paths


def our_figures(columns):
    """A row of FIGURES for each column."""
    result = snapshot("summary", "--warmup", 0, *write_chains(columns))
    return np.array([[entry[name] for name in FIGURES] for entry in result["parameters"]], float)


def their_figures(arrays):
    with open("draws.bin", "wb") as file:
        for draws in arrays:
            np.concatenate([draws.shape, draws.ravel()], dtype=float).tofile(file)
    done = subprocess.run(["Rscript", "-"], input=SCRIPT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.array([line.split() for line in done.stdout.replace("NA", "nan").splitlines()], float)
