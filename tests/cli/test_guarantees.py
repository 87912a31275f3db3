"""Runs the worked examples of docs/guarantees.md as they are written."""

import math
import random
import re
import shlex
import sys
from pathlib import Path

import pytest
from harness import SOURCE, snapshot, warning_codes, write_csv

PAGE = (SOURCE / "docs" / "guarantees.md").read_text()
NODES = [(k + 0.5) / 1000 for k in range(-8000, 8000)]
DENSITY = [math.exp(7 * x - math.exp(x) - x * x / 2) for x in NODES]
TRUTH = sum(d for x, d in zip(NODES, DENSITY, strict=True) if x <= 1) / sum(DENSITY)


@pytest.fixture(autouse=True)
def scripts(private_folders):
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.S):
        Path(name).write_text(code)


def example(label, old="", new=""):
    section = PAGE.split(f"## {label.title()}\n")[1]
    line = re.search(r"```sh\ntourstop (.*)\n", section)[1].replace(old, new)
    return [sys.executable if word == "python3" else word for word in shlex.split(line)]


@pytest.mark.parametrize("label", ["asymptotic", "regenerative", "certified"])
def test_each_example_earns_its_label(label):
    result = snapshot(*example(label), status=0)
    (goal,) = result["goals"]
    assert goal["guarantee"] == label
    assert goal["lower"] <= TRUTH <= goal["upper"]


def test_a_false_bound_never_gives_done():
    result = snapshot(*example("certified", "6.622", "6"), status=3)
    assert (result["status"], result["goals"][0]["guarantee"]) == ("ended", None)
    assert "certificate-refuted" in warning_codes(result)


@pytest.mark.parametrize("row", [500, 1050, 19000])
def test_one_weight_above_the_bound_refutes_it_if_the_run_gets_there(row):
    draws = [(random.Random(k).random(), 0.5 * (k == row), 1) for k in range(20000)]
    path = write_csv("draws.csv", ["x", "log_weight__", "accepted__"], draws)
    rule = ["--regen", "independence:log_bound=0"]
    result = snapshot("summary", path, *rule, "--until", "prob(x < 0.5) +- 0.1")
    assert result["goals"][0]["guarantee"] == ("certified" if row == 19000 else None)
    assert ("certificate-refuted" in warning_codes(result)) == (row < 19000)


def test_a_sampler_reports_its_own_false_bound_as_an_infinite_chance():
    draws = [(random.Random(k).random(), math.inf if k == 50 else 1) for k in range(3000)]
    goal = [write_csv("draws.csv", ["x", "regen__"], draws), "--until", "prob(x < 0.5) +- 0.1"]
    result = snapshot("summary", *goal, "--minorization", "0.5", status=3)
    assert result["goals"][0]["guarantee"] is None
    assert "certificate-refuted" in warning_codes(result)
    assert "not a chance" in snapshot("summary", *goal, status=1)["error"]


@pytest.mark.parametrize(
    ("options", "label"),
    [
        (["atom:k=0"], "regenerative"),
        (["atom:k=9"], "asymptotic"),
        (["atom:k=9", "--minorization", "1e-4"], "certified"),
    ],
)
def test_a_given_atom_is_checked_for_rarity_and_costs_no_draws(options, label):
    path = write_csv("draws.csv", ["k"], [(random.Random(k).randrange(3),) for k in range(3000)])
    result = snapshot("summary", path, "--until", "prob(k < 1) +- 1e-6", "--regen", *options)
    assert (result["goals"][0]["guarantee"], result["draws"]) == (label, 3000)
    assert ("rare-tours" in warning_codes(result)) == (label == "asymptotic")


def test_a_wrong_scale_never_gives_done():
    result = snapshot(*example("regenerative", "scale=1", "scale=0.3"), status=1)
    assert "too long for the given proposal" in result["error"]


def test_rare_tours_fall_back_with_a_warning():
    result = snapshot(*example("regenerative", "scale=1", "scale=1,longest=2"), status=0)
    assert result["goals"][0]["guarantee"] == "asymptotic"
    assert any("too rare" in w["message"] for w in result["warnings"]), warning_codes(result)
