"""Runs the worked examples of docs/guarantees.md as they are written."""

import math
import re
import shlex
import sys
from pathlib import Path

import pytest
from harness import SOURCE, snapshot, warning_codes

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
    result = snapshot(*example("certified", "6.622", "6"), status=1)
    assert "log_bound=6 is refuted" in result["error"]


def test_a_wrong_scale_never_gives_done():
    result = snapshot(*example("regenerative", "scale=1", "scale=0.3"), status=1)
    assert "too long for the given proposal" in result["error"]


def test_rare_tours_fall_back_with_a_warning():
    result = snapshot(*example("regenerative", "scale=1", "scale=1,longest=2"), status=0)
    assert result["goals"][0]["guarantee"] == "asymptotic"
    assert any("too rare" in w["message"] for w in result["warnings"]), warning_codes(result)
