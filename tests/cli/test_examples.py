"""The example programs, run as their comments say."""

import math
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, LIBEXEC, snapshot


def run(program, *arguments):
    return subprocess.run([program, *arguments], capture_output=True, text=True, timeout=300)


def table(name, *arguments):
    return run(LIBEXEC / name, "--csv", *arguments).stdout


@pytest.mark.parametrize(
    ("name", "goal"),
    [("hmo", "mean(beta1)+-0.05"), ("pump", "mean(beta)+-0.03"), ("trap", "mean(x)+-0.02")],
)
def test_printed_draws_give_the_live_result(name, goal):
    options = ["--seed=5", "--draws=10000"]
    Path("draws.csv").write_text(table(name, *options))
    live = snapshot("run", "--until", goal, "--", LIBEXEC / name, *options, status=0)
    replayed = snapshot("summary", "--until", goal, "draws.csv", status=0)
    assert live["goals"][0]["guarantee"] == "regenerative"
    assert live["goals"] == replayed["goals"]


def test_each_seed_and_chain_has_its_own_stream(monkeypatch):
    options = [["--seed=1"], ["--seed=2"], ["--chain=2"], ["--seed=2", "--chain=2"]]
    tables = [table("hmo", "--draws=3", *chosen) for chosen in options]
    assert len(set(tables)) == 4
    monkeypatch.setenv("TOURSTOP_CHAIN", "2")
    assert table("hmo", "--draws=3") == tables[2]


@pytest.mark.parametrize("argument", ["--seed=many", "--draws=-1", "--sed=1", "7"])
def test_bad_arguments_are_refused(argument):
    done = run(LIBEXEC / "pump", argument)
    assert done.returncode == 2
    assert done.stderr


def test_the_embedded_engine_needs_no_daemon():
    done = run(BUILD / "examples" / "embedded")
    assert done.returncode == 0
    assert done.stdout.startswith("met after")
    assert done.stdout.count("certified") == 2


def test_the_independence_step_is_certified_from_end_to_end():
    nodes = [(k + 0.5) / 100 for k in range(-4000, 4000)]
    density = [
        math.exp(-mu * mu / 50) / math.prod(1 + (y - mu) ** 2 for y in (-3, 1, 4)) for mu in nodes
    ]
    options = ["--chains", "2", "--until", "prob(mu <= 0) +- 0.01"]
    (goal,) = snapshot("run", *options, "--", BUILD / "examples" / "mixed", status=0)["goals"]
    assert goal["guarantee"] == "certified"
    assert goal["lower"] <= sum(density[:4000]) / sum(density) <= goal["upper"]
