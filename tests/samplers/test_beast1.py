"""Stops the real BEAST 1, and has its own tools read what is left."""

import subprocess
from pathlib import Path

from harness import DATA, snapshot, warning_codes
from real_samplers import program


def test_two_chains_are_stopped():
    beast = program("beast-mcmc")
    text = (DATA / "samples/beast1/sim.xml").read_text()
    Path("sim.xml").write_text(text.replace('chainLength="40000"', 'chainLength="2000000000"'))
    command = (beast, "-seed", "{chain}", "-prefix", "chain{chain}.", "sim.xml")
    words = ("--chains", 2, "--until", "ess>=100", "--follow", "chain*.run.log", "--", *command)
    result = snapshot("run", *words, status=0)
    assert (result["status"], result["chains"]) == ("met", 2)
    assert "topology" in warning_codes(result)

    analyse = [program("loganalyser"), "-burnin", "100", "chain1.run.log"]
    assert "kappa" in subprocess.check_output(analyse, text=True, timeout=300)
    annotate = [program("treeannotator"), "-burnin", "100", "chain1.run.trees", "best.tree"]
    subprocess.run(annotate, check=True, timeout=300)
    assert "tree TREE1" in Path("best.tree").read_text()
