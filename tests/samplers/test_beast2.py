"""Stops, resumes and stops the real BEAST 2, and has its own tools read what is left."""

import subprocess
from pathlib import Path

from harness import DATA, snapshot
from real_samplers import program


def logged_states():
    lines = Path("run.log").read_text().splitlines()
    return [int(line.split()[0]) for line in lines if line[:1].isdigit()]


def check_tools(beast):
    # Debian has no launcher for the log analyser.
    jars = Path(beast).resolve().parents[1] / "share/beast2-mcmc/*"
    analyser = ["java", "-cp", jars, "beastfx.app.tools.LogAnalyser"]
    table = subprocess.check_output([*analyser, "run.log"], text=True, timeout=300)
    (kappa,) = [line.split() for line in table.splitlines() if line.startswith("kappa")]
    assert float(kappa[1]) > 0
    Path("best.tree").unlink(missing_ok=True)
    annotate = [program("treeannotator2"), "-burnin", "10", "run.trees", "best.tree"]
    subprocess.run(annotate, check=True, timeout=300)
    assert "tree TREE1" in Path("best.tree").read_text()


def test_stop_resume_and_stop():
    beast = program("beast2-mcmc")
    text = (DATA / "samples/beast2/sim.xml").read_text()
    Path("sim.xml").write_text(text.replace('chainLength="40000"', 'chainLength="2000000000"'))
    follow = ("--follow", "run.log", "--", beast, "-seed")

    first = snapshot("run", "--until", "ess>=100", *follow, 1, "sim.xml", status=0)
    assert any("topology" in warning["message"] for warning in first["warnings"])
    # BEAST itself redraws a last row that its tree file lacks.
    before = "".join(Path("run.log").read_text().splitlines(keepends=True)[:-1])
    count = len(logged_states())
    check_tools(beast)

    goal = ("--until", "ess>=100", "--min-draws", 2 * count)
    second = snapshot("run", "--resume", *goal, *follow, 2, "-resume", "sim.xml", status=0)
    assert (second["status"], second["chains"]) == ("met", 1)
    assert Path("run.log").read_text().startswith(before)
    assert logged_states() == list(range(0, 100 * len(logged_states()), 100))
    assert 2 * count <= second["received"] <= len(logged_states())
    check_tools(beast)
