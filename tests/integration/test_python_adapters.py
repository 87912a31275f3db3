"""Runs the tests in adapters/ under the conda Python, which has the samplers and ArviZ."""

import subprocess
from pathlib import Path

import pytest
from python_package import CONDA_PYTHON, import_tourstop
from real_samplers import conda_environment, program

import_tourstop()


@pytest.mark.parametrize("name", ["arviz", "cmdstanpy", "emcee", "notebook", "numpyro", "pymc"])
def test_against_the_real_library(name):
    path = Path(__file__).parent / "adapters" / f"check_{name}.py"
    command = [program(CONDA_PYTHON), "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider", path]
    assert subprocess.run(command, env=conda_environment()).returncode == 0
