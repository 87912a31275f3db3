"""tourstop.attach, against the real monitor."""

import json
import os
import pty
import random
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import snapshot, tourstop, wait_for, warning_codes
from python_package import (
    EXAMPLES,
    end_monitor,
    import_tourstop,
    monitor_pid,
    own_monitor,  # noqa: F401
    run_script,
)

ts = import_tourstop()
pytestmark = pytest.mark.filterwarnings("error::tourstop.MonitorWarning")
NAMES = ["a", "b"]


def draws(rows, seed=1):
    return np.random.default_rng(seed).normal(size=(rows, 2))


def test_a_sampler_stops_where_summary_says():
    x, goals = draws(10**6), ["ess>=1000", "mean(a) +- 0.05"]
    with ts.attach(NAMES, until=goals, confidence=0.99) as chain:
        assert any(chain.push(row) for row in np.tile(x, (5, 1)))
    expected = ts.summary(x, NAMES, until=goals, confidence=0.99)
    assert chain.result.met and chain.number == 1
    for key in "draws", "goals", "parameters", "confidence":
        assert chain.result[key] == expected[key]


def test_draws_of_any_kind_arrive_as_their_numbers_and_bad_ones_do_not():
    x = (draws(40) * 9).astype(int)
    good = [
        *(x.astype(dtype) for dtype in ("?", "i1", "i8", "f4", "f2", ">f8", "f8")),
        np.asfortranarray(x, float),
        x[::-2, ::-1],
        x.tolist(),
        x[:0],
    ]
    bad = [
        (ValueError, [1.0]),
        (ValueError, 1.0),
        (ValueError, np.ones(3)),
        (ValueError, np.ones((2, 3))),
        (ValueError, np.ones((1, 1, 2))),
        (ValueError, [[1, 2], [3]]),
        (OverflowError, [10**400, 1]),
        (TypeError, "12"),
        (TypeError, b"12"),
        (TypeError, None),
        (TypeError, [1, "2"]),
        (TypeError, {"a": 1, "b": 2}),
        (TypeError, np.ones(2, complex)),
    ]
    with ts.attach(NAMES, warmup=0) as chain:
        for block in good:
            chain.push(block)
            for row in block:
                chain.push(row)
            for error, draw in bad:
                with pytest.raises(error):
                    chain.push(draw)
        for draw, regen in (x[0], 1.5), (x[0], np.nan), (x, [1]), (x[:2], [1, -1]):
            with pytest.raises(ValueError, match="regen"):
                chain.push(draw, regen=regen)
    sent = np.concatenate([np.array(block, float) for block in good for _ in range(2)])
    assert (chain.result.status, chain.result["received"]) == ("ended", len(sent))
    assert chain.result["parameters"] == ts.summary(sent, NAMES, warmup=0)["parameters"]
    with pytest.raises(ValueError, match="closed"):
        chain.push(x[0])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"until": "ess(aa)>=100"}, ValueError, "the nearest is 'a'"),
        ({"until": "ess"}, ValueError, "ess"),
        ({"chain": 0, "chains": 2}, ValueError, "count from 1"),
        ({"chain": 3, "chains": 2}, ValueError, "no chain 3"),
        ({"record": "here"}, TypeError, "'record' is not an option"),
    ],
)
def test_a_mistake_is_raised_before_anything_starts(options, error, words, private_folders):
    with pytest.raises(error, match=words):
        ts.attach(NAMES, **options)
    assert not monitor_pid(private_folders)


def test_marked_warm_up_never_counts():
    with ts.attach(NAMES) as chain:
        chain.mark_warmup()
        chain.push(draws(70) + 100)
        chain.mark_warmup(False)
        chain.push(draws(200))
    assert (chain.result["warmup"], chain.result["warmup_rule"]) == (70, "marked")
    assert chain.result.parameter("a")["mean"] == pytest.approx(draws(200)[:, 0].mean())


def test_chains_in_one_thread_do_not_wait_for_each_other():
    first, second = (ts.attach(NAMES, chain=i, chains=2, warmup=0) for i in (1, 2))
    with first:
        first.push(draws(300))
    assert first.result.status == "running"
    with second:
        second.push(draws(300, seed=2))
    assert first.result == second.result
    assert (first.result.status, first.result["draws"]) == ("ended", 600)


def test_an_exception_marks_the_chain_dead():
    with pytest.raises(ZeroDivisionError), ts.attach(NAMES) as chain:
        chain.push(draws(200))
        raise ZeroDivisionError
    assert "chain-died" in warning_codes(chain.result)


WORKERS = """
import json, multiprocessing, random, sys, tourstop

def sample(number):
    with tourstop.attach(["x"], until="ess>=2000", chain=number, chains=3) as chain:
        rng = random.Random(number)
        while not chain.push([[rng.random()] for _ in range(100)]):
            pass
    return chain.result

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(3) as pool:
        print(json.dumps(pool.map(sample, [1, 2, 3], chunksize=1)))
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_processes_share_one_new_monitor_and_one_decision(method):
    done = run_script(WORKERS, method)
    first, *others = json.loads(done.stdout)
    assert (first["run"], first["status"], first["chains"]) == ("script", "met", 3)
    assert others == [first, first] and not done.stderr


def test_a_forked_child_cannot_disturb_its_parents_chain():
    done = run_script("""
import os, sys, tourstop
with tourstop.attach(["x"], warmup=0) as chain:
    chain.push([[1], [2]])
    if not os.fork():
        assert not chain.push(100) and chain.result is None
        with tourstop.attach(["y"]) as own:
            own.push(5)
        sys.exit(own.result["received"] != 1)
    assert os.wait()[1] == 0
    chain.push(3)
print(chain.result.parameter("x")["mean"])
""")
    assert done.stdout == "2.0\n"


def test_the_monitor_exits_when_idle_and_is_started_again(monkeypatch, private_folders):
    monkeypatch.setenv("TOURSTOP_IDLE_EXIT", "1s")
    for _ in range(2):
        with ts.attach(NAMES) as chain:
            chain.push(draws(5))
        assert chain.result["received"] == 5
        wait_for(lambda: not monitor_pid(private_folders))


@pytest.mark.filterwarnings("ignore::tourstop.MonitorWarning")
def test_a_killed_monitor_is_replaced_and_the_run_goes_on(monkeypatch, private_folders):
    monkeypatch.setattr(ts._chain, "_RESTART", 0.1)
    x = iter(draws(10**4))
    with ts.attach(NAMES, max_draws=50, warmup=0) as chain:
        end_monitor(private_folders)
        wait_for(lambda: chain.push(next(x)))
    assert (chain.result.status, chain.result["draws"]) == ("limit", 50)


def test_an_address_that_does_not_answer_gives_a_warning_and_no_monitor(private_folders):
    address = f"ipc://{private_folders}/nobody"
    with (
        pytest.warns(ts.MonitorWarning, match="no monitor answers"),
        ts.attach(NAMES, address=address) as chain,
    ):
        assert not chain.push(draws(10))
    assert chain.result is None and not monitor_pid(private_folders)


def test_a_monitor_that_cannot_start_is_explained(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", "file")
    with pytest.warns(ts.MonitorWarning) as caught, ts.attach(NAMES) as chain:
        assert not chain.push(draws(10))
    assert "cannot start a monitor" in str(caught[0].message)
    assert "Not a directory" in str(caught[0].message)


ENDLESS = """
import random, time, tourstop
with tourstop.attach(["x"], until="ess>=1e9", run="slow") as chain:
    while not chain.push(random.random()):
        time.sleep(0.001)
"""


def test_a_terminal_shows_progress_and_ctrl_c_leaves_the_monitor(private_folders):
    pid, terminal = pty.fork()
    if not pid:
        os.execve(sys.executable, [sys.executable, "-c", ENDLESS], os.environ | {"TERM": "xterm"})
    try:
        shown = b""
        while shown.count(b"\rslow: ") < 2:
            shown += os.read(terminal, 4096)
        os.write(terminal, b"\x03")
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGINT
    finally:
        os.close(terminal)
    assert b" draws in " in shown and b"\n" not in shown
    assert snapshot("status", "slow")[0]["chain_states"][0]["state"] == "died"


def test_a_run_can_be_stopped_by_hand_and_is_quiet_off_a_terminal():
    command = [sys.executable, "-c", f"{ENDLESS}print(chain.result.status)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as sampler:
        try:
            wait_for(lambda: tourstop("stop", "slow").returncode == 0)
            assert sampler.communicate(timeout=60)[0] == b"stopped\n"
        finally:
            sampler.kill()


def test_tourstop_run_supplies_the_goals_and_a_script_need_not_close_its_chain():
    code = "import random, tourstop; c = tourstop.attach('x')\n"
    code += "for _ in range(300): c.push(random.random())"
    result = snapshot("run", "--chains=2", "--warmup=0", "--", sys.executable, "-c", code, status=0)
    assert [chain["state"] for chain in result["chain_states"]] == ["ended", "ended"]
    assert result["draws"] == 600


def test_the_gamma_gibbs_rule_is_the_least_ratio_of_densities():
    from scipy.stats import gamma

    for value in 0.2, 1.0, 4.0:
        low, own, high = gamma.pdf(value, 3, scale=1 / np.array([2, 2.5, 4]))
        assert ts.gamma_gibbs_chance(value, 3, 2.5, 2, 4) == pytest.approx(min(low, high) / own)
    assert ts.gamma_gibbs_chance(1, 3, 5, low=2, high=4) == 0
    with pytest.raises(ValueError, match="low <= high"):
        ts.gamma_gibbs_chance(1, 3, 5, 4, 2)


def test_an_independence_step_certifies_a_known_probability():
    rng, early = np.random.default_rng(3), draws(1000)
    step = ts.IndependenceStep(lambda x: -x @ x / 2, early)
    factor = np.array(step.factor)
    assert np.allclose(step.centre, early.mean(0)) and np.allclose(
        factor @ factor.T, np.cov(early.T)
    )
    with pytest.raises(ValueError, match="refuted"):
        step.vouch(step.log_weight([0, 0]) - 1)
    eps = step.vouch(step.log_weight([0, 0]) + 0.6)
    x, density, regen = np.zeros(2), None, 0
    with ts.attach(NAMES, until="prob(a <= 1) +- 0.02", minorization=eps) as chain:
        while not chain.push(x, regen):
            x, density, regen = step.step(x, rng, density)
    (goal,) = chain.result["goals"]
    assert (goal["state"], goal["guarantee"]) == ("met", "certified")
    assert goal["lower"] < 0.841345 < goal["upper"]


def test_an_independence_step_passes_errors_on():
    early = draws(100)[:, 0].tolist()
    with pytest.raises(ZeroDivisionError):
        ts.IndependenceStep(lambda x: 1 / 0, early)
    with pytest.raises(ValueError, match="at least 10 early draws"):
        ts.IndependenceStep(abs, early[:5])
    step = ts.IndependenceStep(lambda x: -x * x / 2, early)
    assert isinstance(step.step(0.0, random.Random(1))[0], float)
    with pytest.raises(ValueError, match="needs 1 values, not 2"):
        step.step([0, 0], random.Random(1))


@pytest.mark.parametrize(
    ("example", "guarantee"),
    [("metropolis", "asymptotic"), ("gibbs", "regenerative"), ("mixed", "certified")],
)
def test_the_examples_meet_their_goals(example, guarantee):
    printed = run_script((EXAMPLES / f"{example}.py").read_text()).stdout
    assert guarantee in printed and "\nmet " in printed and "\nopen " not in printed
