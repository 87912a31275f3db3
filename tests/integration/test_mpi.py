"""The MPI example under the real mpirun."""

import json
import os
import shutil

import pytest
from harness import BUILD, tourstop

PROGRAM = BUILD / "examples" / "mpi"
pytestmark = pytest.mark.skipif(
    not (shutil.which("mpirun") and PROGRAM.exists()), reason="Open MPI is not installed"
)


def test_64_ranks_stop_on_one_decision():
    launcher = ["mpirun", "-n", "64", "--oversubscribe", "--mca", "btl", "self,vader"]
    launcher += ["--mca", "oob_tcp_if_include", "lo"]
    if os.geteuid() == 0:
        launcher.append("--allow-run-as-root")
    done = tourstop(
        *("run", "--json", "--params", "beta", "--until", "mean(beta) +- 0.005", "--"),
        *(*launcher, PROGRAM),
        env=os.environ | {"TOURSTOP_PATIENCE": "120"},
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert (result["status"], result["chains"]) == ("met", 64)
    assert result["goals"][0]["estimate"] == pytest.approx(2.470975, abs=0.01)
    assert "64 of 64 ranks were told to stop" in done.stderr
