"""Finds the real samplers, and compiles one small Stan model, once, outside the tree."""

import fcntl
import hashlib
import os
import shutil
import subprocess

import pytest
from harness import TOOLS

CONDA = TOOLS / "python"
CMDSTAN = CONDA / "bin" / "cmdstan"

# `work` slows each draw, so that a test can act while the sampler runs.
MODEL = """
data { int<lower=0> work; }
parameters { real mu; vector[2] theta; }
model { mu ~ normal(3, 1); theta ~ normal(mu, 2); }
generated quantities {
  real noise = normal_rng(0, 1);
  for (i in 1:work) noise = normal_rng(0, 1);
}
"""


def program(name):
    """The path of an installed program. Skips the test, by that name, if there is none."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def conda_environment():
    """The variables under which CmdStan's make files and cmdstanpy work."""
    path = f"{CONDA / 'bin'}:{os.environ['PATH']}"
    compiler = next((CONDA / "bin").glob("*-conda-*-g++"))
    tbb = {"TBB_CXX_TYPE": "gcc", "TBB_INTERFACE_NEW": "true"}
    tbb |= {"TBB_INC": str(CONDA / "include"), "TBB_LIB": str(CONDA / "lib")}
    return os.environ | tbb | {"PATH": path, "CMDSTAN": str(CMDSTAN), "CXX": str(compiler)}


def stan_model(code=MODEL):
    """The compiled model, with its source beside it as model.stan."""
    if not CMDSTAN.is_dir():
        pytest.skip("CmdStan is not installed")
    folder = TOOLS / "models" / hashlib.sha256(code.encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    model = folder / "model"
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not model.exists():
            model.with_suffix(".stan").write_text(code)
            command = ["make", "-C", CMDSTAN, "O=0", "PRECOMPILED_HEADERS=false", model]
            subprocess.run(command, check=True, env=conda_environment())
    return model
