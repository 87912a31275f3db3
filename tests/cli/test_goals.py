"""Goals, certificates and their mistakes, through `summary`."""

import shlex

import numpy as np
import pytest
from harness import snapshot, tourstop, warning_codes, write_csv


@pytest.fixture
def walk():
    """A chain on 0, 1 and 2 that starts a tour at each 0. Its stationary law is 4:2:1."""
    matrix = np.array([[0.75, 0.25, 0], [0.5, 0.25, 0.25], [0, 0.5, 0.5]])
    np.savetxt("P.csv", matrix, delimiter=",")
    state, rows = 0, []
    for u in np.random.default_rng(1).random(30000):
        state = int(np.searchsorted(matrix[state].cumsum(), u))
        rows.append((state, state == 0))
    return write_csv("walk.csv", ["x", "regen__"], rows)


def test_each_label_holds_the_truth(walk):
    goal = ["--until", "prob(x == 2) +- 0.02"]
    options = {
        "certified": ["--matrix", "P.csv", "--atom", "1"],
        "regenerative": [],
        "asymptotic": ["--regen", "none"],
    }
    for label, extra in options.items():
        (entry,) = snapshot("summary", walk, *goal, *extra, status=0)["goals"]
        assert (entry["guarantee"], entry["state"]) == (label, "met")
        assert entry["lower"] < 1 / 7 < entry["upper"] <= entry["lower"] + 0.04


def test_a_mean_is_certified_only_with_a_range(walk):
    options = [walk, "--until", "mean(x) > 0.4", "--tail", "1.3,0.15"]
    assert snapshot("summary", *options)["goals"][0]["guarantee"] == "regenerative"
    assert snapshot("summary", *options, "--range", "x=0,2")["goals"][0]["guarantee"] == "certified"
    broken = snapshot("summary", *options, "--range", "x=0,1", status=3)
    assert (broken["goals"][0]["guarantee"], broken["goals"][0]["state"]) == (None, "open")
    assert "out-of-range" in warning_codes(broken)


def test_a_false_threshold_is_refuted(walk):
    result = snapshot("summary", walk, "--until", "prob(x>0) < 0.2", "--tail=1.3,0.15", status=3)
    assert (result["status"], result["goals"][0]["state"]) == ("refuted", "refuted")


def test_a_false_certificate_stops_nothing(walk):
    result = snapshot("summary", walk, "--until", "prob(x>0) +- 0.02", "--minorization=0.9")
    assert result["status"] == "ended"
    assert "certificate-refuted" in warning_codes(result)


def test_a_burn_in_is_certified(walk):
    options = [walk, "--reversible", "--tail", "1.3,0.15"]
    loose, tight = snapshot("summary", *options, "--tv", "0.1"), snapshot("summary", *options)
    assert 0 < loose["burn_in"] < tight["burn_in"] <= 33
    assert tight["tv"] == 0.01


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--until", "mena(x) +- 1"], "the nearest is 'mean'"),
        (["--until", "mean(y) +- 1"], "the nearest is 'x'"),
        (["--untill", "ess>1"], "the nearest is --until"),
        (["--tail", "0.5,0.1"], "impossible certificate"),
        (["--drift", "lambda=1.2,K=3,eps=0.2"], "lambda must lie"),
        (["--tail", "2,0.1", "--regen", "none"], "no regenerations"),
        (["--matrix", "P.csv"], "--matrix and --atom go together"),
        (["--matrix", "P.csv", "--atom", "4"], "the matrix has 3 rows"),
        (["--warmup", "25%", "--until", "mean(x) +- 1"], "must be a number of draws"),
        (["--warmup", "soon"], "'soon' is not"),
        (["--confidence", "95"], "between 0 and 1"),
        (["--max-time", "1h30"], "is not a time"),
    ],
)
def test_a_mistake_is_named(walk, options, cause):
    done = tourstop("summary", walk, *options)
    assert done.returncode == 2
    assert cause in done.stderr


def test_the_offered_exclusions_can_be_pasted():
    draws = np.random.default_rng(2).normal(size=(3000, 6))
    draws[5, [1, 2, 3, 5]] = np.nan
    write_csv("a.csv", ["ok", "it's", "bad.1", "bad.2", "part.1", "part.2"], draws)
    blocked = snapshot("summary", "a.csv", "--until", "ess>=500", status=3)
    (advice,) = (w["message"] for w in blocked["warnings"] if w["code"] == "out-of-reach")
    pasted = shlex.split(advice[advice.index("--exclude") :])
    assert pasted[1::2] == ["it's", "bad", "part[2]"]
    assert snapshot("summary", "a.csv", "--until", "ess>=500", *pasted)["status"] == "met"


def test_constants_block_only_a_run_in_which_nothing_moves():
    draws = np.random.default_rng(3).normal(size=(3000, 2))
    draws[:, 1] = 2.5
    write_csv("a.csv", ["x", "fixed"], draws)
    assert snapshot("summary", "a.csv", "--until", "rhat<1.01")["status"] == "met"
    still = snapshot("summary", "a.csv", "--until", "rhat<1.01", "--params", "fixed", status=3)
    assert still["goals"][0]["obstacle"] == "nothing moves"


def test_divergences_make_a_run_suspect_or_end_it():
    draws = np.random.default_rng(4).normal(size=(3000, 2))
    draws[:, 1] = np.arange(3000) % 100 == 50
    write_csv("a.csv", ["x", "divergent__"], draws)
    goal = ["a.csv", "--until", "ess>=500", "--warmup", "0"]
    assert snapshot("summary", *goal, status=3)["status"] == "suspect"
    assert snapshot("summary", *goal, "--allow-divergences", "30", status=0)["status"] == "met"
    limited = snapshot("summary", *goal, "--max-divergences", "2", status=3)
    assert (limited["status"], limited["divergences"]) == ("limit", 3)


def test_past_max_memory_unnamed_columns_keep_mean_and_sd():
    draws = np.random.default_rng(5).normal(size=(1000, 400))
    write_csv("a.csv", [f"x{i}" for i in range(400)], draws)
    result = snapshot("summary", "a.csv", "--until", "ess(x0)>=400", "--max-memory", "8M")
    named, other = result["parameters"][:2]
    assert named["ess_bulk"] >= 400 and other["ess_bulk"] is None
    assert other["mean"] == pytest.approx(draws[result["warmup"] :][: result["draws"], 1].mean())
    assert "memory" in warning_codes(result)
    refused = tourstop("summary", "a.csv", "--until", "ess>=400", "--max-memory", "8M")
    assert refused.returncode == 1 and "--max-memory" in refused.stderr
