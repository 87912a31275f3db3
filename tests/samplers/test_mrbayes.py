"""Stops the real MrBayes, and has sump and sumt read what is left."""

import subprocess
from pathlib import Path

import pytest
from harness import DATA, snapshot, tourstop
from processes import line_count
from real_samplers import program

GOAL = ("--until", "ess>=100")
FILES = [f"sim.nex.run{run}.{kind}" for run in (1, 2) for kind in "pt"]


@pytest.fixture
def nexus():
    program("mb")
    text = (DATA / "samples/mrbayes/sim.nex").read_text()
    Path("sim.nex").write_text(text.replace("ngen=40000", "ngen=400000000"))
    return Path("sim.nex")


def check_summaries(nexus, folder):
    data = nexus.read_text().split("begin mrbayes;")[0]
    commands = "set nowarnings=yes; lset nst=2 rates=gamma; sump filename=sim.nex;"
    commands += " sumt filename=sim.nex;"
    Path(folder, "sum.nex").write_text(f"{data}begin mrbayes; {commands} end;\n")
    options = {"cwd": folder, "stdin": subprocess.DEVNULL, "text": True, "timeout": 300}
    output = subprocess.check_output(["mb", "sum.nex"], **options)
    assert "Error" not in output
    assert "kappa" in Path(folder, "sim.nex.pstat").read_text()
    assert "tree con_" in Path(folder, "sim.nex.con.tre").read_text()


@pytest.mark.parametrize("command", [("mb", "sim.nex"), ("sh", "-c", "mb sim.nex; :")])
def test_mrbayes_is_answered_and_closes_its_own_files(nexus, command):
    result = snapshot("run", *GOAL, "--follow", "sim.nex.run*.p", "--", *command, status=0)
    assert (result["status"], result["chains"]) == ("met", 2)
    assert any("topology" in warning["message"] for warning in result["warnings"])
    assert "repaired" not in result
    assert line_count(FILES[0]) == line_count(FILES[2])
    check_summaries(nexus, ".")


def test_the_commands_after_mcmc_are_run(nexus):
    nexus.write_text(nexus.read_text().replace("nchains=2;", "nchains=2; sump; sumt;"))
    done = tourstop("run", *GOAL, "--follow", "sim.nex.run*.p", "--", "mb", nexus)
    assert done.returncode == 0
    assert Path("sim.nex.con.tre").exists()


def test_a_mrbayes_that_cannot_be_answered_gets_repaired_copies(nexus):
    command = ("sh", "-c", "exec mb sim.nex < /dev/null")
    result = snapshot("run", *GOAL, "--grace", 1, "--follow", "*.p", "--", *command, status=0)
    assert result["repaired"] == [f"repaired/{name}" for name in FILES]
    assert not Path(FILES[1]).read_text().endswith("end;\n")
    check_summaries(nexus, "repaired")
