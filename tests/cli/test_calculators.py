"""The commands bound and chain, against NumPy."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import SANITIZED, TOURSTOP, snapshot, tourstop, warning_codes

PUMP = "lambda=0.61,K=3.05,eps=0.287"


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")


def saved(name, matrix, fmt="%.17g"):
    np.savetxt(name, matrix, delimiter=",", fmt=fmt)
    return name


def typed(name, text):
    Path(name).write_text(text)
    return name


def bounds_of(result):
    return {bound["name"]: bound for bound in result["bounds"]}


def metropolis(law, proposal):
    moves = np.minimum(proposal, proposal.T * law[None, :] / law[:, None])
    np.fill_diagonal(moves, 0)
    return moves + np.diag(1 - moves.sum(axis=1))


def distance(matrix, law, steps):
    return np.abs(np.linalg.matrix_power(matrix, steps) - law).sum(axis=1).max() / 2


def check_mixing(result, matrix, law):
    steps = result["mixing_time"]
    assert distance(matrix, law, steps) <= result["tv"] < distance(matrix, law, steps - 1)
    assert result["distance"] == pytest.approx(distance(matrix, law, steps), abs=1e-9)
    for bound in result["bounds"]:
        if not bound["why_not"]:
            assert bound["distance"] >= bound["exact"] - 1e-12
            assert bound["steps"] >= steps or bound["start"] == "the atom"


@pytest.mark.parametrize(("fall", "dip", "tv"), [(40, 0, 0.01), (300, 0, 0.25), (30, 6, 1e-6)])
def test_a_steep_slow_chain_keeps_its_digits_in_low_rank_powers(fall, dip, tv):
    place = np.linspace(0, 1, 300)
    law = np.exp(-fall * place - dip * np.exp(-(((place - 0.1) / 0.05) ** 2)))
    proposal = np.exp(-(((place[:, None] - place) * 60) ** 2))
    matrix = metropolis(law, proposal / 18)
    name = saved("steep.csv", matrix)
    check_mixing(snapshot("chain", name, "--tv", str(tv)), matrix, law / law.sum())
    for steps in (511, 512, 5001):
        exact = distance(matrix, law / law.sum(), steps)
        at = snapshot("chain", name, "--tv", str(tv), "--at", str(steps))
        assert at["distance"] == pytest.approx(exact, abs=1e-10)


def test_bound_gives_the_figures_of_the_thesis():
    result = snapshot("bound", "--drift", PUMP, "--tv", "0.01")
    assert [result[key] for key in ("rate", "A", "a")] == pytest.approx(
        [0.9135, 1.6066, 0.09044], 1e-4
    )
    assert (result["rounded"]["rate"], result["rounded"]["burn_in"]) == (0.914, 84)
    assert result["burn_in"] == 83
    assert "needs: reversible" in tourstop("bound", "--drift", PUMP).stdout


def test_a_capital_m_is_uniform_drift():
    result = snapshot("bound", "--drift", "lambda=0.5,M=4,eps=0.5,m=2")
    assert [result["rate"], result["J"], result["L"]] == pytest.approx([2**-0.25, 4, 4])


def test_bound_plans_a_run():
    def draws(width):
        return snapshot("bound", "--drift", PUMP, "--until", f"prob(x<=2) +- {width}")["draws"]

    assert 2.5 < draws(0.005) / draws(0.01) < 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bound", "--drift", "lambda=1.25,K=3,eps=0.2"], "1.25"),
        (["bound", "--drift", "lambda=1,K=3,eps=0.2"], "below 1"),
        (["bound", "--drift", "lambda=0.5,M=3,eps=0.2", "--v-start", "7"], "at least 7"),
        (["bound"], "--drift"),
        (["chain"], "--hypercube"),
        (["chain", "--group", "4x6", "--step", "1"], "2 whole numbers"),
        (["chain", "--group", "5", "--step", "1:0.5", "--step", "0:0.4"], "sum to 0.9"),
        (["chain", "--group", "5000x5000", "--step", "1,1"], "limit"),
    ],
)
def test_bad_usage_is_named(arguments, message):
    done = tourstop(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5,0.5\n0.7,0.2\n", "row 2 sums to 0.9"),
        ("0.5,0.5\n1.1,-0.1\n", "row 2, column 2 is negative: -0.1"),
        ("0.5,0.5,0\n0.5,0.5,0\n", "2 rows and 3 columns"),
        ("0.9,0.1\n0.3,0.7\n", "different stationary laws: state 1 has the chance 0.75"),
    ],
)
def test_bad_matrices_are_named(text, message):
    done = tourstop("chain", typed("P.csv", text), "--vs", typed("Q.csv", ".5,.5\n.5,.5"))
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("text", "facts", "refused", "why"),
    [
        (
            "0,1\n1,0",
            {"period": 2, "mixing_time": None, "can_be_dominated": False},
            "spectral",
            "periodic",
        ),
        (
            "1,0\n0,1",
            {"irreducible": False, "stationary": None, "gap": 0},
            "doeblin",
            "closed class",
        ),
        (".5,.5\n0,1", {"stationary": [0, 1], "mixing_time": 2}, "hitting", "not irreducible"),
        (".5,.5,0\n0,.5,.5\n.5,0,.5", {"reversible": False}, "hitting", "not reversible"),
        (".1,.9\n.9,.1", {"reversible": True, "can_be_dominated": True}, "hitting", "negative"),
        (".4,.6\n.1,.9", {"birth_death": True}, "birth_death", "not lazy"),
        (".5,.5,0\n0,.5,.5\n0,0,1", {"gap": 0.5}, "spectral", "not diagonalizable"),
        ("1", {"stationary": [1], "mixing_time": 0}, "hitting", "one state"),
    ],
)
def test_a_theorem_that_does_not_apply_says_why(text, facts, refused, why):
    result = snapshot("chain", typed("P.csv", text))
    assert {key: result[key] for key in facts} == facts
    bound = bounds_of(result)[refused]
    assert (bound["steps"], bound["distance"]) == (None, None)
    assert why in bound["why_not"]


@pytest.mark.parametrize("spread", [1, 15])
def test_a_dense_reversible_chain(spread):
    random = np.random.default_rng(spread)
    law = np.exp(spread * random.normal(size=250))
    law /= law.sum()
    matrix = (metropolis(law, random.dirichlet(np.ones(250), 250)) + np.eye(250)) / 2
    result = snapshot("chain", saved("P.csv", matrix), "--tv", "0.01")
    assert result["reversible"]
    assert result["stationary"] == pytest.approx(law, rel=1e-9, abs=0)
    check_mixing(result, matrix, law)


def test_a_dense_chain_that_is_not_reversible():
    random = np.random.default_rng(3)
    matrix = 0.1 * random.dirichlet(np.ones(90), 90) + 0.9 * np.roll(np.eye(90), 1, axis=1)
    f = random.normal(size=90)
    result = snapshot("chain", saved("P.csv", matrix), "--f", saved("F.csv", f))
    law = np.linalg.matrix_power(matrix, 1024)[0]
    assert result["stationary"] == pytest.approx(law, rel=1e-9)
    assert result["gap"] == pytest.approx(1 - np.sort(abs(np.linalg.eigvals(matrix)))[-2], abs=1e-9)
    check_mixing(result, matrix, law)
    f -= law @ f
    fundamental = np.linalg.inv(np.eye(90) - matrix + law)
    assert result["asymptotic_variance"] == pytest.approx(law @ (f * (2 * fundamental @ f - f)))
    assert result["atom"]["state"] == 1 + np.argmin(np.diag(fundamental) / law)


def test_matrices_typed_to_a_few_decimals_are_compared():
    law = np.array([1, 2, 4, 6]) / 13
    best = metropolis(law, (1 - np.eye(4)) / 3)
    lazy = (2 * best + np.eye(4)) / 3
    files = saved("P.csv", best, "%.3f"), saved("Q.csv", lazy, "%.3f")
    result = snapshot("chain", files[0], "--vs", files[1])
    assert result["reversible"] and result["dominates"] and result["peskun"]
    assert result["witness"] is None and "balanced" in warning_codes(result)
    witness = snapshot("chain", files[1], "--vs", files[0])["witness"]
    result = snapshot("chain", files[1], "--vs", files[0], "--f", saved("F.csv", witness))
    assert result["dominates"] is False
    assert result["asymptotic_variance_vs"] < result["asymptotic_variance"]


def test_dominance_needs_reversibility():
    turning = typed("P.csv", ".5,.5,0\n0,.5,.5\n.5,0,.5")
    result = snapshot("chain", turning, "--vs", typed("Q.csv", "1/3 1/3 1/3\n" * 3))
    assert result["dominates"] is None
    assert result["why_undecided"] == "the first chain is not reversible"


def birth_and_death(states, up, down):
    lines = [f"{i} {i + 1} {up}\n{i + 1} {i} {down}" for i in range(1, states)]
    lines += [f"{i} {i} {1 - up * (i < states) - down * (i > 1)}" for i in range(1, states + 1)]
    header = f"%%MatrixMarket matrix coordinate real general\n{states} {states} {3 * states - 2}\n"
    return typed("P.mtx", header + "\n".join(lines))


def test_a_long_birth_and_death_chain_takes_linear_memory():
    states = 100_000
    command = [TOURSTOP, "chain", "--json", birth_and_death(states, 0.25, 0.25)]
    # The whole matrix would take 80 GB; BLAS reserves most of the 400 MB allowed here.
    done = subprocess.run(
        ["sh", "-c", 'ulimit -d "$0"; exec "$@"', "unlimited" if SANITIZED else "400000", *command],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert result["gap"] == pytest.approx(np.sin(np.pi / 2 / states) ** 2, rel=1e-9, abs=0)
    assert result["hitting_time"] == pytest.approx(2 * 50_000 * 50_001)
    window = 2 * np.log(2 / 0.25) / result["gap"]
    formula = (np.sqrt(result["hitting_time"]) + np.sqrt(window)) ** 2
    bounds = bounds_of(result)
    assert bounds["birth_death_window"]["steps"] == pytest.approx(formula, abs=2)
    assert result["least_mixing_time"] < bounds["birth_death"]["steps"] <= formula + 1
    assert "--max-states" in result["why_no_mixing_time"]


def test_a_biased_walk_whose_law_underflows():
    matrix = np.diag([0.499] * 199, 1) + np.diag([0.001] * 199, -1)
    matrix += np.diag(1 - matrix.sum(axis=1))
    result = snapshot("chain", saved("P.csv", matrix))
    check_mixing(result, matrix, np.array(result["stationary"]))
    assert result["stationary"][-1] == pytest.approx(498 / 499)


def test_too_many_states_are_refused():
    done = tourstop("chain", "--max-states", 2, typed("P.csv", "1/3 1/3 1/3\n" * 3))
    assert done.returncode == 1 and "limit is 2" in done.stderr and "--max-states" in done.stderr


def shift(order, move):
    return np.roll(np.eye(order), move, axis=1)


def test_a_walk_on_a_group_is_its_matrix():
    steps = {(1, 0): 0.3, (0, -1): 0.2, (2, 3): 0.1, (0, 0): 0.4}
    matrix = sum(p * np.kron(shift(5, x), shift(8, y)) for (x, y), p in steps.items())
    words = [f"--step={x},{y}:{p}" for (x, y), p in steps.items()]
    result = snapshot("chain", "--group", "5x8", *words, "--tv", "0.01")
    check_mixing(result, matrix, 1 / 40)
    moduli = np.sort(abs(np.linalg.eigvals(matrix)))[:-1]
    assert (result["reversible"], result["gap"]) == (False, pytest.approx(1 - moduli[-1]))
    expected = np.sqrt(np.sum(moduli ** (2 * result["at"]))) / 2
    assert bounds_of(result)["characters"]["distance"] == pytest.approx(expected)
    assert snapshot("chain", "--group", 6, "--step", 1, "--step", -1)["period"] == 2
    assert not snapshot("chain", "--group", 6, "--step", 2, "--step", 0)["irreducible"]


def test_the_hypercube_is_its_matrix():
    corners = np.arange(128)
    matrix = np.eye(128) / 2 + sum(np.eye(128)[corners ^ (1 << k)] for k in range(7)) / 14
    result = snapshot("chain", "--hypercube", 7, "--tv", "0.05")
    check_mixing(result, matrix, 1 / 128)
    assert [result["gap"], result["drift_gap"]] == pytest.approx([1 / 7, 1 / 14])


def test_a_product_lies_between_its_bounds():
    a, b = np.array([[0.9, 0.1], [0.2, 0.8]]), 0.7 * np.eye(3) + 0.3 * shift(3, 1)
    result = snapshot("chain", saved("A.csv", a), saved("B.csv", b), "--copies", 2, "--tv", 0.05)
    matrix = np.kron(np.kron(a, b), np.kron(a, b))
    exact = snapshot("chain", saved("P.csv", matrix), "--tv", 0.05)
    assert result["least_mixing_time"] <= exact["mixing_time"] <= result["bounds"][0]["steps"]
    assert (result["states"], result["gap"]) == (36, pytest.approx(exact["gap"]))
